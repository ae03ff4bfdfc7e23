//! The scenarios: what each one sends, where it has no meaning, and the mistake that it is there to find.

use blockstop_wire::Dialect;
use blockstop_wire::answer_form::AnswerForm;
use blockstop_wire::dialect::InputTransport;
use strum::VariantArray;

use super::input::TestInput;

/// Their names are stable, and they run in this order.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Scenario {
    WholeInput,
    SplitKey,
    SplitEscape,
    SplitCharacter,
    SplitNumber,
    InterleavedCalls,
    EmptyInput,
    UnknownEvent,
    Pings,
    DropInInput,
    EndInInput,
    DropAfterBlockStop,
    TokenLimit,
    InvalidJson,
    Overload,
}

/// What is left of the call in a scenario's reply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Damage {
    None,
    /// The input is whole, and the reply is not.
    Unfinished,
    Cut,
    Invalid,
}

/// What the agent asks for, which decides the scenarios that it can meet.
#[derive(Clone, Copy, Debug)]
pub struct AgentForm {
    pub answer: AnswerForm,
    pub allows_parallel_calls: bool,
}

/// A likely mistake, and its fix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Advice {
    pub mistake: &'static str,
    pub fix: &'static str,
}

impl Scenario {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// To follow "Sent:".
    pub fn description(self) -> &'static str {
        match self {
            Self::WholeInput => "one call, with its input in one piece",
            Self::SplitKey => "one call, in fragments that end inside a key",
            Self::SplitEscape => "one call, in fragments that end inside an escape",
            Self::SplitCharacter => "one call, with a network chunk that ends inside a character",
            Self::SplitNumber => "one call, in fragments that end inside a number",
            Self::InterleavedCalls => "two calls at once, with any fragments interleaved",
            Self::EmptyInput => "one call with an empty input",
            Self::UnknownEvent => "one call, among events that no client knows",
            Self::Pings => "one call, with pings between its events",
            Self::DropInInput => "half an input, and then the connection broke",
            Self::EndInInput => "half an input, and then the body ended with no stop reason",
            Self::DropAfterBlockStop => "a whole call, and then the connection broke before the stop reason",
            Self::TokenLimit => "half an input, and then the token limit's stop reason",
            Self::InvalidJson => "a call whose input is not valid JSON",
            Self::Overload => "the start of a reply, and then the provider's overload error",
        }
    }

    pub fn damage(self) -> Damage {
        match self {
            Self::DropInInput | Self::EndInInput | Self::TokenLimit | Self::Overload => Damage::Cut,
            Self::DropAfterBlockStop => Damage::Unfinished,
            Self::InvalidJson => Damage::Invalid,
            _ => Damage::None,
        }
    }

    /// The fragments of each call. The error says why the input has no place for the scenario.
    pub fn calls(self, input: &TestInput) -> Result<Vec<Vec<String>>, &'static str> {
        let fragments = match self {
            Self::SplitKey => input.split_in_keys(),
            Self::SplitEscape => input.split_in_escapes().ok_or("the input has no escape, such as \\n")?,
            Self::SplitCharacter => {
                vec![input.with_wide_character().ok_or("the input has no character outside ASCII")?.0]
            }
            Self::SplitNumber => input.split_in_numbers().ok_or("the input has no number of two digits or more")?,
            Self::InterleavedCalls => return Ok(vec![input.split_in_keys(); 2]),
            Self::EmptyInput => vec![String::new()],
            _ => match self.damage() {
                Damage::None | Damage::Unfinished => vec![input.text().into()],
                Damage::Cut => vec![input.beginning().into()],
                Damage::Invalid => vec![input.spoilt()],
            },
        };
        Ok(vec![fragments])
    }

    /// Why an agent that asks in this form could never meet it.
    pub fn why_moot(self, AgentForm { answer, allows_parallel_calls }: AgentForm) -> Option<&'static str> {
        let is_parsed = answer.inputs() == InputTransport::Parsed;
        match self {
            Self::WholeInput | Self::EmptyInput => None,
            Self::InterleavedCalls => (!allows_parallel_calls).then_some("the agent forbids parallel calls"),
            Self::SplitCharacter if answer.is_streamed && answer.dialect == Dialect::BedrockInvoke => {
                Some("this API sends its events in base64")
            }
            Self::SplitCharacter => None,
            Self::SplitKey
            | Self::SplitEscape
            | Self::SplitNumber
            | Self::DropInInput
            | Self::EndInInput
            | Self::TokenLimit
                if is_parsed =>
            {
                Some("this API sends a call whole")
            }
            Self::TokenLimit => None,
            Self::InvalidJson if answer.inputs() == InputTransport::Text => None,
            _ if !answer.is_streamed => Some("the agent does not stream"),
            Self::Pings if answer.ping().is_none() => Some("this API has no pings"),
            _ => None,
        }
    }

    /// For an agent that loses or changes the call in a healthy reply. After a broken reply, that is the retry's.
    pub fn advice(self) -> Advice {
        let (mistake, fix) = match self {
            Self::WholeInput => (
                "The agent does not send the call back as it came, even from the plainest reply.",
                "Add the reply to the history unchanged, run the tool, and send the result in the next request.",
            ),
            Self::SplitKey | Self::SplitNumber => (
                "The input is parsed before its last fragment has come, or only one fragment is kept.",
                "Append each fragment to the call's buffer, and parse that once, when the block stops.",
            ),
            Self::SplitEscape => (
                "Each fragment is unescaped or parsed on its own.",
                "Join the fragments exactly as they arrive, and parse the whole text once.",
            ),
            Self::SplitCharacter => (
                "Each network chunk is decoded as text, or read as whole events, on its own.",
                "Buffer the bytes until a line is whole, or use a streaming UTF-8 decoder.",
            ),
            Self::InterleavedCalls => (
                "The calls share one buffer, or only one call of a reply is handled.",
                "Keep a buffer for each call by its index, and answer all of a reply's calls in the next request.",
            ),
            Self::EmptyInput => (
                "The empty text is parsed as JSON, or the tool's error at a missing argument is not caught.",
                "Read an empty input as {}, and answer with an error result if the tool cannot take that.",
            ),
            Self::UnknownEvent => (
                "An event or a member that the agent does not know is treated as an error.",
                "Skip what you do not know: providers add to their streams without notice.",
            ),
            Self::Pings => (
                "A ping is parsed as content, or ends the loop over the events.",
                "Skip ping events, and lines that start with a colon.",
            ),
            Self::DropInInput
            | Self::EndInInput
            | Self::DropAfterBlockStop
            | Self::TokenLimit
            | Self::InvalidJson
            | Self::Overload => (
                "The next reply is added to what the broken one left in the buffers.",
                "Make new buffers for each request, inside the retry loop.",
            ),
        };
        Advice { mistake, fix }
    }
}
