//! What is said of one scenario, from what the examiner saw and from how the agent ended.

use std::path::PathBuf;
use std::time::Duration;

use blockstop_wire::Dialect;
use blockstop_wire::words::{count, excerpt};
use serde::Serialize;

use super::examiner::{Observations, quoted};
use super::fault::Fault;
use super::judge::Handling;
use super::reply::SentReply;
use super::scenario::{Damage, Scenario};
use crate::launch::child::Ended;

const LISTED_TOOLS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    Skipped,
    /// The test is set up wrongly, so nothing is known of the agent.
    Error,
}

#[derive(Debug, Serialize)]
pub struct ScenarioOutcome {
    pub scenario: &'static str,
    pub status: Status,
    /// What the agent did, or why it was not tried.
    pub message: String,
    pub dialect: Option<Dialect>,
    pub seconds: f64,
    /// `None` if it was not run, or had to be ended.
    pub exit_status: Option<i32>,
    pub notes: Vec<String>,
    pub failure: Option<Failure>,
    /// The end of what the agent printed, after a failure or an error.
    pub output: Option<String>,
    pub recording: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub code: &'static str,
    pub sent: Vec<String>,
    pub came_back: Vec<String>,
    pub mistake: &'static str,
    pub fix: &'static str,
}

/// How the agent's run ended.
pub struct RunEnding {
    /// `None` at the timeout.
    pub ended: Option<Ended>,
    pub timeout: Duration,
    /// The last request that was not to a model.
    pub side_request: Option<String>,
}

impl ScenarioOutcome {
    pub fn new(scenario: Scenario, status: Status, message: String) -> Self {
        Self {
            scenario: scenario.name(),
            status,
            message,
            dialect: None,
            seconds: 0.0,
            exit_status: None,
            notes: Vec::new(),
            failure: None,
            output: None,
            recording: None,
        }
    }

    pub(super) fn of(scenario: Scenario, tool: &str, seen: &Observations, ending: &RunEnding) -> Self {
        let exit_status = ending.ended.map(Ended::status);
        let Some(conversation) = &seen.conversation else {
            return Self { exit_status, ..Self::new(scenario, Status::Error, set_up_error(tool, seen, ending)) };
        };
        let last_fault = fault_in_ending(seen, ending);
        let mut outcome = match (conversation.moot, seen.fault.as_ref().or(last_fault.as_ref())) {
            (Some(why), _) => Self::new(scenario, Status::Skipped, why.into()),
            (None, Some(fault)) => Self::failed(scenario, fault, seen, ending),
            (None, None) => Self::new(scenario, Status::Passed, handling(seen, ending)),
        };
        if outcome.status == Status::Passed {
            outcome.notes.extend(seen.caveats.iter().map(|caveat| caveat.text().to_owned()));
            if scenario == Scenario::WholeInput && exit_status != Some(0) {
                outcome.notes.push(format!("Its requests were right, but then the agent {}.", how_it_ended(ending)));
            }
        }
        if let Some(mismatch) = conversation.mismatch.as_ref().filter(|_| scenario == Scenario::WholeInput) {
            outcome.notes.push(format!("The input does not fit the tool's schema: {mismatch}."));
        }
        Self { dialect: Some(conversation.form.answer.dialect), exit_status, ..outcome }
    }

    fn failed(scenario: Scenario, fault: &Fault, seen: &Observations, ending: &RunEnding) -> Self {
        let is_retry = seen.replies.len() > 1;
        let advice = fault.advice(scenario, is_retry);
        let mut sent: Vec<_> = seen.replies.iter().flat_map(describe).collect();
        if let Some(retry) = sent.len().checked_sub(2).filter(|_| is_retry) {
            sent[retry].insert_str(0, "then, to its next request, ");
        }
        let came_back = match seen.awaited() {
            Some(_) => vec![format!("no further request: the agent {}", how_it_ended(ending))],
            None => seen.came_back.clone(),
        };
        let failure = Failure { code: fault.name(), sent, came_back, mistake: advice.mistake, fix: advice.fix };
        Self { failure: Some(failure), ..Self::new(scenario, Status::Failed, fault.problem(is_retry)) }
    }
}

fn fault_in_ending(seen: &Observations, ending: &RunEnding) -> Option<Fault> {
    let awaits_healthy = seen.awaited().is_some_and(|reply| reply.scenario.damage() == Damage::None);
    match ending.ended {
        None => Some(Fault::Hung { timeout: ending.timeout, is_turn_over: seen.awaited().is_none() }),
        Some(Ended::Signalled(signal)) => Some(Fault::Crashed { signal }),
        // An agent that stops after one round of tools has not asked for the second call.
        Some(Ended::Exited(0)) if seen.handlings == [Handling::Refused] => None,
        Some(_) => awaits_healthy.then_some(Fault::GaveUp),
    }
}

fn handling(seen: &Observations, ending: &RunEnding) -> String {
    match (seen.handlings.first(), seen.replies.first().map_or(0, |reply| reply.calls.len())) {
        (None, _) => format!("gave up, and {}", how_it_ended(ending)),
        (Some(Handling::Answered), 1) => "sent the call back with its result".into(),
        (Some(Handling::Answered), _) => "sent each call back with its result".into(),
        (Some(Handling::Retried), _) => "asked again without the broken call".into(),
        (Some(Handling::Refused), _) => "answered with an error result".into(),
    }
}

/// Two lines: the kind of reply, and its first call's fragments.
fn describe(reply: &SentReply) -> [String; 2] {
    let fragments = reply.calls.first().map_or_default(|call| call.fragments.join("┆"));
    let fragments = if fragments.is_empty() { "with no input".into() } else { fragments };
    [reply.scenario.description().into(), format!("{} {}", excerpt(&reply.tool, 80), quoted(&fragments))]
}

fn how_it_ended(ending: &RunEnding) -> String {
    match ending.ended {
        None => format!("was still running after {} s", ending.timeout.as_secs_f64()),
        Some(Ended::Signalled(signal)) => format!("was ended by signal {signal}"),
        Some(ended) => format!("exited with status {}", ended.status()),
    }
}

fn set_up_error(tool: &str, seen: &Observations, ending: &RunEnding) -> String {
    if seen.requests == 0 {
        let instead = ending.side_request.as_ref().map_or_default(|last| format!(", only {}", excerpt(last, 120)));
        return format!(
            "The agent sent Blockstop no request to a model{instead}, and {}. It has to take its base URL from the \
             environment, and its prompt from the command, since it has no standard input.",
            how_it_ended(ending)
        );
    }
    if seen.is_tool_freeform {
        return format!("The tool {tool} takes free text. Name one that takes JSON.");
    }
    if seen.offered.contains(tool) {
        return format!("The agent offers {tool}, but each of its requests forbids a call to it.");
    }
    if seen.offered.is_empty() {
        return format!("The agent sent {}, and offered no tool.", count(seen.requests, "request"));
    }
    let mut names: Vec<_> = seen.offered.iter().map(|name| excerpt(name, 80)).collect();
    names.sort_by_key(|name| !name.to_lowercase().contains(&tool.to_lowercase()));
    let more = if names.len() > LISTED_TOOLS { ", …" } else { "" };
    names.truncate(LISTED_TOOLS);
    format!("The agent offers no tool named {tool}. Give --tool one of these: {}{more}.", names.join(", "))
}
