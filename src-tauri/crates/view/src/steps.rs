//! A call's six steps. Each is named for how it went, so that no name says the opposite of its mark.

use blockstop_recording::call_run::{CallOutcome, CallRun, CallStage, Question, Wants};
use blockstop_wire::event::InputForm;
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::{Block, Call};
use blockstop_wire::unfinished::Unfinished;
use serde::Serialize;
use ts_rs::TS;

use StepState::{Active, Ahead, Ended, Failed, Passed, Unknown};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
pub struct CallStep {
    pub name: &'static str,
    pub state: StepState,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    Ahead,
    Active,
    Passed,
    Failed,
    /// The call went no further, and nothing failed.
    Ended,
    /// It lies behind, and nothing records how it went.
    Unknown,
}

/// How a call compares with the tools that its request offered.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ToolCheck {
    Fits,
    Mismatch,
    NoSuchTool,
}

const BLOCK_STOP: &str = "Block stop";
const APPROVAL: &str = "Approval";
const RESULT: &str = "Result";

const fn step(state: StepState, name: &'static str) -> CallStep {
    CallStep { name, state }
}

/// `is_stopped` says that the user ended its input. `check` is for a call that was not ours to run.
pub(crate) fn steps(
    block: &Block,
    call: &Call,
    is_stopped: bool,
    run: Option<&CallRun>,
    check: Option<ToolCheck>,
) -> [CallStep; 6] {
    let parsed = if call.is_freeform() { "Whole" } else { "Parsed" };
    let (streamed, closed) = (step(Passed, "Streamed"), step(Passed, BLOCK_STOP));
    let unclosed = |streaming| [streaming, step(Ahead, BLOCK_STOP), step(Ahead, parsed)];
    let [streaming, stop, parsed] = match (&call.verdict, block.closed) {
        (None, None) => unclosed(step(Active, "Streaming")),
        (None, Some(_)) => [streamed, closed, step(Active, "Parsing")],
        (_, None) if is_stopped => unclosed(step(Ended, "Stopped")),
        (_, Some(_)) if is_stopped => [streamed, closed, step(Ended, "Stopped")],
        (Some(Verdict::Cut(_)), None) => unclosed(step(Failed, "Cut off")),
        (Some(Verdict::Cut(_)), Some(_)) => [streamed, closed, step(Failed, "Incomplete")],
        (Some(Verdict::Invalid(_)), _) => [streamed, closed, step(Failed, "Invalid")],
        (Some(Verdict::Valid(_)), _) => [streamed, closed, step(Passed, parsed)],
    };
    let (run, check) = if parsed.state == Passed { (run, check) } else { (None, None) };
    let [approval, result] = run.map_or([step(Ahead, APPROVAL), step(Ahead, RESULT)], approval_and_result);
    [streaming, stop, parsed, schema(call, run, check), approval, result]
}

fn schema(call: &Call, run: Option<&CallRun>, check: Option<ToolCheck>) -> CallStep {
    let name = if call.form == InputForm::Json { "Schema" } else { "Known tool" };
    let is_observed = run.is_some_and(CallRun::was_only_observed);
    let check = match run.map(CallRun::outcome) {
        Some(Some(CallOutcome::NoSuchTool)) => Some(ToolCheck::NoSuchTool),
        Some(Some(CallOutcome::SchemaMismatch)) => Some(ToolCheck::Mismatch),
        Some(Some(CallOutcome::NotRun)) if run.is_some_and(|run| !run.approved) => check,
        Some(_) if !is_observed => Some(ToolCheck::Fits),
        _ => check,
    };
    match check {
        Some(ToolCheck::Fits) => step(Passed, name),
        Some(ToolCheck::Mismatch) => step(Failed, "Fails schema"),
        Some(ToolCheck::NoSuchTool) => step(Failed, "No such tool"),
        None if is_observed => step(Unknown, name),
        None => step(Ahead, name),
    }
}

fn approval_and_result(run: &CallRun) -> [CallStep; 2] {
    let cleared = step(Passed, if run.approved { "Approved" } else { "Allowed" });
    let (outcome, result) = match &run.stage {
        CallStage::Asking(Question { wants: Wants::Answer, .. }) => return [cleared, step(Active, "Needs an answer")],
        CallStage::Asking(_) => return [step(Active, "Needs approval"), step(Ahead, RESULT)],
        CallStage::Waiting => return [cleared, step(Active, "Waiting")],
        CallStage::Running => return [cleared, step(Active, "Running")],
        CallStage::Done { outcome, result } => (*outcome, result),
    };
    // Only another program answers a broken call with anything but an error.
    let is_observed = run.was_only_observed() || outcome.is_malformed() && !result.is_error;
    let approval = if is_observed { step(Unknown, APPROVAL) } else { cleared };
    match run.unfinished() {
        _ if outcome.is_malformed() && result.is_error => [step(Ahead, APPROVAL), step(Ahead, RESULT)],
        Some(Unfinished::Denied) => [step(Ended, "Denied"), step(Ahead, RESULT)],
        Some(Unfinished::NotRun) if run.approved => [approval, step(Ended, "Not run")],
        Some(Unfinished::NotRun) => [step(Ahead, APPROVAL), step(Ended, "Not run")],
        Some(Unfinished::Stopped) => [approval, step(Ended, "Stopped")],
        None if outcome == CallOutcome::Unknown => [approval, step(Failed, "No result")],
        None if result.is_error => [approval, step(Failed, "Failed")],
        None => [approval, step(Passed, RESULT)],
    }
}
