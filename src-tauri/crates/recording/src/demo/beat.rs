//! The steps at which playing halts, and what a room is told at one that has no caption.

use blockstop_wire::event::StopKind;
use blockstop_wire::finding::Severity;
use blockstop_wire::reply::{Call, Reply};
use blockstop_wire::words::{count, excerpt};

use crate::call_run::{CallOutcome, CallRun};
use crate::notice::Notice;

const NAME_CHARS: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum BeatKind {
    Prompt,
    Thinking,
    Text,
    Block,
    Input,
    Stop,
    Result,
    Finding,
    End,
    History,
}

impl BeatKind {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Prompt => "Prompt",
            Self::Thinking => "Thinking",
            Self::Text => "Text",
            Self::Block => "Other block",
            Self::Input => "Input",
            Self::Stop => "Block stop",
            Self::Result => "Result",
            Self::Finding => "Finding",
            Self::End => "Failure",
            Self::History => "History",
        }
    }
}

pub struct Beat {
    pub kind: BeatKind,
    /// What its caption goes by, such as `stop` or `result-2`.
    pub name: String,
    pub label: String,
    /// What happens at it, in a sentence or two.
    pub description: String,
}

impl Beat {
    fn new(kind: BeatKind, description: impl Into<String>) -> Self {
        Self { kind, name: kind.name().into(), label: kind.label().into(), description: description.into() }
    }

    fn of_call(kind: BeatKind, call: &Call, description: String) -> Self {
        Self { label: format!("{} of {}", kind.label(), tool(call)), ..Self::new(kind, description) }
    }

    pub fn prompt() -> Self {
        Self::new(BeatKind::Prompt, "The user's message goes to the model.")
    }

    pub fn thinking(reply: &Reply, position: usize) -> Self {
        let description = match next_tool(reply, position) {
            Some(tool) => format!("The model thinks, and decides to call {tool}."),
            None => "The model thinks before it answers.".into(),
        };
        Self::new(BeatKind::Thinking, description)
    }

    pub fn text(reply: &Reply, position: usize) -> Self {
        let description = match next_tool(reply, position) {
            Some(tool) => format!("The model speaks to the user before it calls {tool}."),
            None if reply.client_calls().next().is_some() => "The model adds a few words after its call.".into(),
            None if position + 1 == reply.blocks.len() && reply.stop_kind() == Some(StopKind::Answered) => {
                "The model answers. It has made no call, so the turn ends.".into()
            }
            None => "The model begins its answer.".into(),
        };
        Self::new(BeatKind::Text, description)
    }

    pub fn block(label: &str) -> Self {
        let label = excerpt(label, NAME_CHARS);
        let description = format!("The provider sends a block of its own: {label}.");
        Self { label, ..Self::new(BeatKind::Block, description) }
    }

    pub fn input(call: &Call) -> Self {
        let arrival = match call.fragments.len() {
            0 | 1 => "all at once".into(),
            fragments => format!("in {}", count(fragments, "fragment")),
        };
        let description = match call.raw.as_str() {
            "" => format!("The model calls {}, with no input.", tool(call)),
            _ => format!("The model calls {}. Its input arrives {arrival}.", tool(call)),
        };
        Self::of_call(BeatKind::Input, call, description)
    }

    pub fn stop(call: &Call) -> Self {
        let description = match call.fault() {
            Some(fault) => format!("The block stops, but the input of {} {fault}.", tool(call)),
            None => format!("The block stops. Only now is the input of {} known to be whole.", tool(call)),
        };
        Self::new(BeatKind::Stop, description)
    }

    pub fn result(call: &Call, run: Option<&CallRun>) -> Self {
        let tool = tool(call);
        let lines = run.and_then(CallRun::result).map_or(0, |result| result.text.trim().lines().count());
        let unfinished = run.and_then(CallRun::unfinished);
        let description = match run.and_then(CallRun::outcome).filter(|_| call.fault().is_none()) {
            Some(CallOutcome::Ran) if lines > 1 => format!("{tool} returns {} for the model.", count(lines, "line")),
            Some(CallOutcome::Ran) => format!("{tool} has run, and its result goes back to the model."),
            Some(CallOutcome::Denied | CallOutcome::Failed | CallOutcome::Unknown) if let Some(why) = unfinished => {
                format!("The call to {tool} is {}, and the model is told so.", why.name())
            }
            Some(CallOutcome::Failed) => format!("The call to {tool} fails, and the error goes back to the model."),
            Some(CallOutcome::Unknown) => format!("Nobody knows whether {tool} finished, and the model is told so."),
            Some(CallOutcome::SchemaMismatch) => {
                format!("The input does not fit the schema of {tool}, so the model gets an error back.")
            }
            Some(CallOutcome::NoSuchTool) => format!("There is no tool {tool}, so the model gets an error back."),
            _ => format!("{tool} is not run. The model gets an error in place of a result."),
        };
        Self::of_call(BeatKind::Result, call, description)
    }

    /// For the first warning or error of a whole reply that is not about a call, whose own beats show those.
    pub fn finding(reply: &Reply) -> Option<Self> {
        let is_call = |block: usize| reply.blocks.get(block).is_some_and(|block| block.call().is_some());
        let mut findings = reply.findings.iter();
        let finding = findings.find(|it| it.severity > Severity::Note && !it.block.is_some_and(is_call))?;
        let description = format!("The reply has ended, and Blockstop reports {}.", finding.code.name());
        Some(Self::new(BeatKind::Finding, description))
    }

    pub fn end(notice: &Notice) -> Self {
        Self { label: notice.title.clone(), ..Self::new(BeatKind::End, format!("{}.", notice.title)) }
    }

    pub fn history() -> Self {
        Self::new(BeatKind::History, "This is what the model is sent next.")
    }
}

fn tool(call: &Call) -> String {
    excerpt(call.label(), NAME_CHARS)
}

/// The one that the next few blocks call.
fn next_tool(reply: &Reply, position: usize) -> Option<String> {
    reply.blocks[position..].iter().take(16).find_map(|block| block.call()).map(tool)
}
