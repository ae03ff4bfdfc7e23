//! What became of one call: its journal entry, and the question that it puts to the user.

use std::sync::atomic::{AtomicU32, Ordering};

use blockstop_wire::history::ToolResult;
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::Call;
use blockstop_wire::unfinished::{NOT_RUN, Unfinished};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::form::Form;

/// The journal entry of one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallRun {
    pub stage: CallStage,
    /// Whether it was approved by the user, as opposed to allowed by its permission.
    pub approved: bool,
    /// Microseconds since the request was sent.
    pub started: Option<u64>,
    pub finished: Option<u64>,
    /// It started while the reply was still streaming.
    pub early: bool,
    /// How far its server says it has come.
    #[serde(skip)]
    pub progress: Option<String>,
    /// What its server asks the user.
    #[serde(skip)]
    pub form: Option<Box<Form>>,
}

/// What an MCP server says of a call that is running.
pub enum CallNews {
    Progress(String),
    Form(Option<Form>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallStage {
    Asking(Question),
    /// Cleared to run, and waiting for its turn.
    Waiting,
    Running,
    Done {
        outcome: CallOutcome,
        result: ToolResult,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Question {
    pub why: String,
    pub wants: Wants,
    /// Tells a call's question from an earlier one in the same words.
    #[serde(default)]
    pub serial: u32,
    /// There is a diff of what the call would write.
    #[serde(default)]
    pub has_diff: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Wants {
    /// For this call, or for the tool from now on.
    Approval,
    /// For this call alone.
    Once,
    /// The result itself.
    Answer,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallOutcome {
    Ran,
    Failed,
    Cut,
    Invalid,
    NoSuchTool,
    SchemaMismatch,
    Denied,
    NotRun,
    Unknown,
}

/// A number that nothing else in this process has been given.
pub fn next_serial() -> u32 {
    static SERIAL: AtomicU32 = AtomicU32::new(1);
    SERIAL.fetch_add(1, Ordering::Relaxed)
}

impl Question {
    pub fn new(why: &str, wants: Wants) -> Self {
        Self { why: why.into(), wants, serial: next_serial(), has_diff: false }
    }
}

impl CallOutcome {
    /// Whether the model wrote a call that could not be run as it stood.
    pub fn is_malformed(self) -> bool {
        matches!(self, Self::Cut | Self::Invalid | Self::NoSuchTool | Self::SchemaMismatch)
    }
}

impl CallRun {
    pub fn at(stage: CallStage) -> Self {
        Self { stage, approved: false, started: None, finished: None, early: false, progress: None, form: None }
    }

    /// One that ran and gave this result.
    pub fn answered(result: ToolResult) -> Self {
        Self::at(CallStage::Done {
            outcome: if result.is_error { CallOutcome::Failed } else { CallOutcome::Ran },
            result,
        })
    }

    pub fn not_run() -> Self {
        Self::at(CallStage::Done { outcome: CallOutcome::NotRun, result: ToolResult::not_run() })
    }

    /// For a call that is cut or invalid. The result names the cause and the place, and quotes none of the input.
    pub fn rejected(call: &Call) -> Option<Self> {
        let outcome = match call.verdict.as_ref()? {
            Verdict::Valid(_) => return None,
            Verdict::Cut(_) => CallOutcome::Cut,
            Verdict::Invalid(_) => CallOutcome::Invalid,
        };
        let whole = if call.is_freeform() { "its whole text" } else { "one whole JSON object" };
        let why = format!("The input {}. {NOT_RUN} Make it again with {whole}.", call.fault()?);
        Some(Self::at(CallStage::Done { outcome, result: ToolResult::error(why) }))
    }

    pub fn outcome(&self) -> Option<CallOutcome> {
        match self.stage {
            CallStage::Done { outcome, .. } => Some(outcome),
            _ => None,
        }
    }

    pub fn result(&self) -> Option<&ToolResult> {
        match &self.stage {
            CallStage::Done { result, .. } => Some(result),
            _ => None,
        }
    }

    pub fn hear(&mut self, news: CallNews) {
        match news {
            CallNews::Progress(progress) => self.progress = Some(progress),
            CallNews::Form(form) => self.form = form.map(Box::new),
        }
    }

    /// The form that it waits for.
    pub fn open_form(&self) -> Option<&Form> {
        self.form.as_deref().filter(|_| self.stage == CallStage::Running)
    }

    /// Whether it cannot go on without the user's approval or answer.
    pub fn is_asking(&self) -> bool {
        matches!(self.stage, CallStage::Asking(_)) || self.open_form().is_some()
    }

    /// Answers a call that its turn will not get to. It is never run again on its own.
    pub fn abandon(&mut self) {
        self.stage = match self.stage {
            CallStage::Done { .. } => return,
            CallStage::Running => {
                CallStage::Done { outcome: CallOutcome::Unknown, result: ToolResult::outcome_unknown() }
            }
            CallStage::Asking { .. } | CallStage::Waiting => Self::not_run().stage,
        };
    }

    /// The same, when it was the user who ended the turn.
    pub fn stop(&mut self) {
        if self.stage == CallStage::Running {
            self.stage = CallStage::Done { outcome: CallOutcome::Unknown, result: ToolResult::stopped() };
        }
        self.abandon();
    }

    /// Why its result is not its tool's own, unless that is a failure.
    pub fn unfinished(&self) -> Option<Unfinished> {
        match self.outcome()? {
            CallOutcome::Denied => Some(Unfinished::Denied),
            CallOutcome::NotRun => Some(Unfinished::NotRun),
            // Our own tool has answered, in whatever words.
            CallOutcome::Failed if self.started.is_some() => None,
            _ => self.result()?.unfinished(),
        }
    }

    /// Another program gave the result, so whether it checked the call or asked its user is not known.
    pub fn was_only_observed(&self) -> bool {
        let was_ours = self.started.is_some() || self.approved || self.early;
        !was_ours && matches!(self.outcome(), Some(CallOutcome::Ran | CallOutcome::Failed))
    }
}
