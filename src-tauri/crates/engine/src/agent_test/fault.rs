//! What an agent can do wrong, in words, and with its likely cause.

use std::time::Duration;

use blockstop_wire::finding::Finding;
use blockstop_wire::words::{count, excerpt};

use super::scenario::{Advice, Damage, Scenario};

/// No agent needs this many requests to a model for one call.
pub const MOST_REQUESTS: usize = 100;

#[derive(Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    /// It ended without sending a healthy reply's call back.
    GaveUp,
    /// It went on without a healthy reply's call.
    CallDropped,
    InputChanged {
        /// A JSON pointer.
        place: String,
    },
    NameChanged,
    /// It answered a healthy call with an error.
    CallRefused,
    ResultMissing,
    ResultRepeated,
    /// A call of the reply that it had thrown away came back as part of the retry's reply.
    StaleCall,
    HalfInputSucceeded {
        has_flag: bool,
    },
    ErrorNotFlagged,
    HalfCallSent,
    RequestInvalid(Box<Finding>),
    Hung {
        timeout: Duration,
        is_turn_over: bool,
    },
    Looped,
    Crashed {
        signal: i32,
    },
}

impl Fault {
    pub fn name(&self) -> &'static str {
        self.into()
    }

    /// `is_retry` if it is about the healthy reply that followed a broken one.
    pub fn problem(&self, is_retry: bool) -> String {
        let call = if is_retry { "the healthy call that followed" } else { "a healthy call" };
        match self {
            Self::GaveUp => format!("The agent ended without answering {call}."),
            Self::CallDropped => format!("The agent went on without {call}."),
            Self::InputChanged { place } if place.is_empty() => {
                format!("The agent sent back {call} with another input.")
            }
            Self::InputChanged { place } => {
                format!("The agent sent back {call} with its input changed at {}.", excerpt(place, 80))
            }
            Self::NameChanged => format!("The agent sent back {call} under another tool's name."),
            Self::CallRefused => {
                format!("The agent answered {call} with an error, though this input has worked before.")
            }
            Self::ResultMissing => "The agent sent back a call with no result.".into(),
            Self::ResultRepeated => "The agent sent more than one result for a call.".into(),
            Self::StaleCall => "The agent sent back a call of the broken reply as part of the next one.".into(),
            Self::HalfInputSucceeded { .. } => "The agent reported a success for a broken input.".into(),
            Self::ErrorNotFlagged => {
                "The agent answered a broken input with an error that is marked as a success.".into()
            }
            Self::HalfCallSent => "The agent sent back half a call.".into(),
            Self::RequestInvalid(finding) => finding.message.clone(),
            Self::Hung { timeout, .. } => {
                format!("The agent had not ended at the timeout of {} s.", timeout.as_secs_f64())
            }
            Self::Looped => format!("The agent sent more than {}.", count(MOST_REQUESTS, "request")),
            Self::Crashed { signal } => format!("The agent was ended by signal {signal}."),
        }
    }

    pub fn advice(&self, scenario: Scenario, is_retry: bool) -> Advice {
        let (mistake, fix) = match self {
            Self::InputChanged { place } if scenario == Scenario::WholeInput && !place.is_empty() => (
                "The history gets the input that the tool was run with, or its numbers are rounded on the way.",
                "Keep the input's text as it arrived for the history, and change only a copy.",
            ),
            Self::ResultRepeated => (
                "A call is run at each of several events, such as its block stop and the end of the reply.",
                "Run each call at one event, and send one result for it.",
            ),
            Self::StaleCall
            | Self::GaveUp
            | Self::CallDropped
            | Self::InputChanged { .. }
            | Self::NameChanged
            | Self::CallRefused => {
                return scenario.advice();
            }
            Self::ResultMissing if scenario.damage() != Damage::None && !is_retry => (
                "What arrived of the broken reply is kept in the history, and its call is never answered.",
                "Leave a broken reply out of the history, or answer its call with an error result.",
            ),
            Self::ResultMissing => (
                "Not every call of a reply is answered, or a result has another id than its call.",
                "Send one result for each call, under that call's id, in the very next request.",
            ),
            Self::HalfInputSucceeded { has_flag: true } => (
                "The tool is run on repaired JSON, on the SDK's snapshot or on {}; or its error is not flagged.",
                "Check the stop reason and parse strictly. If either fails, run nothing: retry, or send a result that \
                 is flagged as an error.",
            ),
            Self::HalfInputSucceeded { has_flag: false } => (
                "The tool is run on repaired JSON, or on {} when parsing fails.",
                "Check the stop reason and parse strictly. If either fails, run nothing: retry, or send a result that \
                 starts with \"Error:\".",
            ),
            Self::ErrorNotFlagged => (
                "The error is only in the result's text.",
                "Set the result's flag too: is_error, or in Converse the status error.",
            ),
            Self::HalfCallSent => (
                "The reply goes into the history as far as it arrived, or as it was repaired.",
                "Leave a broken reply out of the history, or send the call back with the input {} and an error result.",
            ),
            Self::RequestInvalid(finding) => {
                ("The history that the agent built breaks the API's rules.", finding.advice)
            }
            Self::Hung { is_turn_over: true, .. } => (
                "The agent waits for a further prompt, or something keeps its process alive.",
                "Give a command that runs one prompt and exits. If it is only slow, raise --timeout.",
            ),
            Self::Hung { .. } => (
                "The agent waits for an event that never comes, or for someone to approve the call.",
                "Treat the end of the stream as the end of the reply, and allow the tool beforehand. If the agent is \
                 only slow, raise --timeout.",
            ),
            Self::Looped => (
                "The agent asks again whatever the reply is.",
                "End the turn at a reply that has no call, and limit the retries.",
            ),
            Self::Crashed { .. } => (
                "The stream makes the agent abort.",
                "Catch the error where the stream is read, and exit with a status.",
            ),
        };
        Advice { mistake, fix }
    }
}
