//! Findings: what was wrong or odd in a stream, where, and what to do about it.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident $advice:literal)*) => {
        /// The stable name of a kind of finding. `docs/findings.md` lists them all.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Code { $(#[serde(rename = $name)] $variant),* }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            pub fn severity(self) -> Severity {
                match self { $(Self::$variant => Severity::$severity),* }
            }

            pub fn advice(self) -> &'static str {
                match self { $(Self::$variant => $advice),* }
            }
        }
    };
}

codes! {
    ConnectionDropped "connection-dropped" Error
        "Discard the partial reply and send the same request again."
    ProviderError "provider-error" Error
        "Discard the partial reply, and retry only if the error is a passing one."
    LimitExceeded "limit-exceeded" Error
        "Ask for a smaller reply, or check that the URL is a model's."
    InputCut "input-cut" Error
        "Do not run this call, and do not complete its JSON."
    InvalidJson "invalid-json" Error
        "Do not run this call; answer it with an error result so that the model can try again."
    DuplicateKey "duplicate-key" Error
        "Do not run this call, because parsers disagree on which value wins."
    CallsMerged "calls-merged" Error
        "Check whether a gateway gives parallel calls the same index."
    DamagedInput "damaged-input" Error
        "Do not run this call, and look for a proxy that rewrites the stream."
    SchemaMismatch "schema-mismatch" Error
        "Answer the call with an error result, and consider a clearer description or a strict schema."
    MalformedCall "malformed-call" Error
        "Send the request again; if it recurs, simplify the tool's schema or ask for a shorter input."
    RequestInvalid "request-invalid" Error
        "Mend the history before you send it again, since the same request fails every time."
    CallAsText "call-as-text" Warning
        "Do not run it from the text; check that the server's tool parser is on, and that it and the chat template fit this model."
    ToolChoiceIgnored "tool-choice-ignored" Warning
        "Check that the server supports this tool choice; some know only \"any tool\", and some know none."
    MarkupLeaked "markup-leaked" Warning
        "Do not trust this call; check that the server's tool parser fits this model, and update the server."
    EncodedTwice "encoded-twice" Warning
        "Look for a server or gateway that turns JSON into a string once too often."
    Runaway "runaway" Warning
        "A higher output limit will not help; send the request again, with other sampling settings if it recurs."
    InputRepeated "input-repeated" Warning
        "Report it to the makers of the server or gateway, which added the copy; the model's own call was most likely fine."
    FinalOutputDiffers "final-output-differs" Warning
        "Build the reply from the streamed items, not from the last event."
    IndexGap "index-gap" Warning
        "Keep blocks in a map by index, not in a list, or have the gateway count from 0 without gaps."
    LegacyFunctionCall "legacy-function-call" Warning
        "Offer tools in tools, not in functions, or read function_call as well as tool_calls."
    PrintedInPart "printed-in-part" Warning
        "Log each event whole, as JSON on one line, and paste all of them."
    UnknownTool "unknown-tool" Warning
        "Answer the call with an error result that lists the tools."
    TokenLimit "token-limit" Warning
        "Retry with a higher output limit, or ask for less at once."
    ContextLimit "context-limit" Warning
        "Shorten the conversation or start a new one."
    Refusal "refusal" Warning
        "Discard the reply, run none of its calls, and reword the request."
    AbnormalStop "abnormal-stop" Warning
        "Treat the reply as unfinished and run none of its calls."
    StopReasonMismatch "stop-reason-mismatch" Warning
        "Decide whether to run tools from the calls themselves, not from the stop reason."
    GenerationRestarted "generation-restarted" Warning
        "Throw away everything before the restart; a gateway probably retried in mid-stream."
    ModelTakeover "model-takeover" Warning
        "Do not run or replay the calls and thinking that came before it."
    UnreadableEvent "unreadable-event" Warning
        "Look for a proxy that rewrites or truncates the stream."
    DamagedText "damaged-text" Warning
        "Look for a proxy that decodes each network chunk as text on its own."
    PlaceholderRemoved "placeholder-removed" Warning
        "Skip a leading {} when more input follows, or report it to the gateway's makers."
    CumulativeFragments "cumulative-fragments" Warning
        "Keep only the last fragment from this server, or report it to the gateway's makers."
    ArgumentsAsObject "arguments-as-object" Warning
        "Accept an object as well as a string from this server."
    IdMissing "id-missing" Warning
        "Make up an id, and use the same one in the result."
    IdChanged "id-changed" Warning
        "Match fragments to calls by index, not by id."
    IndexMissing "index-missing" Note
        "Start a new call at each new id, and add anything else to the latest."
    IndexReused "index-reused" Warning
        "Start a new call at each new id, even if its index is not new."
    NameLate "name-late" Note
        "Read a call's name only at the finish reason."
    FinalInputDiffers "final-input-differs" Warning
        "Look for a proxy that loses or rewrites events."
    LongSilence "long-silence" Warning
        "Ask for eager input streaming, and allow minutes of silence before timing out."
    ResponseBuffered "response-buffered" Warning
        "Turn off buffering and compression for this route in each proxy on the way."
    OutOfOrder "out-of-order" Warning
        "Check the gateway; a strict client may reject this stream."
    LastEventMissing "last-event-missing" Note
        "Nothing is lost, because the stop reason had arrived."
    StopReasonMissing "stop-reason-missing" Note
        "Treat [DONE] as a normal end, but check each input before you run it."
    StartRepeated "start-repeated" Note
        "Make sure that your client does not reset its state on the repeat."
    InputChanged "input-changed" Warning
        "Send each input back as it arrived; look for rounded numbers, and for added or dropped fields."
    ResultMissing "result-missing" Warning
        "Answer every call in the very next request, with an error result if it was not run."
    HalfCallReplayed "half-call-replayed" Warning
        "Leave a broken reply out of history, or send the call back with the input {} and an error result."
    CacheMissed "cache-missed" Warning
        "Keep all that comes before the newest message the same from one request to the next."
    ToolFailed "tool-failed" Note
        "Read the result; if it recurs, check the tool and its description."
    SignedRequest "signed-request" Warning
        "Start the tap with the same AWS credentials as the program, or use a Bedrock API key."
    NotRecorded "not-recorded" Warning
        "The client got all of it; only this recording falls short."
    NotDecoded "not-decoded" Warning
        "Read the response itself; nothing is known here of its calls or of how it ended."
    FaultInjected "fault-injected" Note
        "What follows from it is no fault of the provider's."
    UnknownEvent "unknown-event" Note
        "Ignore it, or check whether the provider has added a feature."
    UnknownBlock "unknown-block" Note
        "Send it back unchanged with the rest of the reply."
    NotStreamed "not-streamed" Note
        "Ask for a stream, or check whether a gateway ignores that request."
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Finding {
    #[ts(type = "string")]
    pub code: Code,
    pub severity: Severity,
    /// What happened, with the evidence and the cause where they are known.
    pub message: String,
    /// What to do, in one sentence.
    pub advice: &'static str,
    #[serde(flatten)]
    pub place: Place,
    /// The position, among the reply's blocks, of the block it concerns.
    pub block: Option<usize>,
    /// The place in the request that it concerns, such as `messages[2]`.
    pub request_path: Option<String>,
}

/// A finding about the exchange, which has no place in the response and cannot be made again from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExchangeFinding {
    pub code: Code,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request_path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub miss: Option<MissCause>,
}

/// Why a request missed the cache.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MissCause {
    Tools,
    System,
    Settings,
    Messages,
    Expired,
    NoMarker,
    Unknown,
    /// The provider caches by itself, and promises no hit.
    BestEffort,
    /// The prefix changed, but nothing shows that the server has a cache.
    Unproven,
}

impl MissCause {
    fn advice(self) -> &'static str {
        match self {
            Self::Tools => {
                "Tools come first in the cached prefix, so keep their list fixed, and refuse a call instead of removing its tool."
            }
            Self::System => "Keep the system prompt fixed, and put what changes in the newest message.",
            Self::Settings => {
                "Keep the model and this setting fixed within a thread, where the cache is worth more than the change."
            }
            Self::Messages => "Only add to the history, or change it rarely and much at once.",
            Self::Expired => "Ask for a longer cache lifetime, if such pauses are usual.",
            Self::NoMarker => "Put a cache marker on the last message of every request.",
            Self::Unknown => {
                "Look for a gateway that changes accounts or drops cache markers, and for more than 20 new blocks since the last marker."
            }
            Self::Unproven => "If this server caches prompts, keep all that comes before the newest message the same.",
            Self::BestEffort => {
                "An automatic cache misses now and then; if it often does, send a cache key where the API has one."
            }
        }
    }
}

impl ExchangeFinding {
    pub fn new(code: Code, message: String) -> Self {
        Self { code, message, request_path: None, miss: None }
    }
}

impl Code {
    /// Whether the client mishandled an earlier call.
    pub fn blames_client(self) -> bool {
        matches!(self, Self::InputChanged | Self::ResultMissing | Self::HalfCallReplayed)
    }

    /// Whether its event and byte mean anything. A [`ExchangeFinding`]'s do not.
    pub fn has_place(self) -> bool {
        !self.is_about_request()
            && !matches!(self, Self::NotRecorded | Self::NotDecoded | Self::PrintedInPart | Self::FaultInjected)
    }

    pub fn is_about_request(self) -> bool {
        self.blames_client()
            || matches!(self, Self::SignedRequest | Self::RequestInvalid | Self::CacheMissed | Self::ToolFailed)
    }
}

impl From<&ExchangeFinding> for Finding {
    fn from(finding: &ExchangeFinding) -> Self {
        let usual = Self::new(finding.code, finding.message.clone(), Place::default(), None);
        Self {
            request_path: finding.request_path.clone(),
            severity: if matches!(finding.miss, Some(MissCause::BestEffort | MissCause::Unproven)) {
                Severity::Note
            } else {
                usual.severity
            },
            advice: finding.miss.map_or(usual.advice, MissCause::advice),
            ..usual
        }
    }
}

/// A spot in a response body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, TS)]
pub struct Place {
    /// The event's position in the response, from 0.
    pub event: u32,
    /// Where that event starts in the body.
    pub byte: u32,
}

impl Finding {
    pub fn new(code: Code, message: String, place: Place, block: Option<usize>) -> Self {
        Self { code, severity: code.severity(), message, advice: code.advice(), place, block, request_path: None }
    }

    /// With one more sentence.
    pub fn adding(self, sentence: &str) -> Self {
        Self { message: format!("{} {sentence}", self.message), ..self }
    }

    /// For a cause that its code's usual advice does not fit.
    pub fn advised(self, advice: &'static str) -> Self {
        Self { advice, ..self }
    }
}
