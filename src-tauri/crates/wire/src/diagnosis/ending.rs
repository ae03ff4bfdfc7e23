//! Explains how a reply ended.

use super::context::Context;
use super::{dropped, malformed};
use crate::event::StopKind;
use crate::finding::{Code, Finding, Place};
use crate::reply::{Ending, Reply};
use crate::words::{count, excerpt, sentence};

/// `ran_away` says that the reply holds a long repetition, which more room would only have made longer.
pub fn explain(context: &Context, ran_away: bool) -> Vec<Finding> {
    let Context { reply, stopped, end, unfinished, .. } = *context;
    let mut findings = Vec::new();
    if let Some(finding) = malformed::find(context) {
        findings.push(finding);
    } else if let Some((code, message)) = ending(reply, end, unfinished) {
        let place = if reply.ending() == Ending::Dropped { end } else { stopped };
        findings.push(Finding::new(code, message, place, None));
    }
    if let Some(limit) = context.hidden_limit() {
        let limit = count(limit as usize, "token");
        let message = format!("The stop reason says that all is well, but the reply used all of its limit of {limit}.");
        findings.push(Finding::new(Code::TokenLimit, message, stopped, None));
    }
    if reply.ending() == Ending::Finished && reply.terminator.is_none() {
        let how = if reply.corrupt { "a frame failed its checksum" } else { "the body ended without its last event" };
        let message = format!("After the stop reason, {how}.");
        findings.push(Finding::new(Code::LastEventMissing, message, end, None));
    }
    for finding in &mut findings {
        if ran_away && matches!(finding.code, Code::TokenLimit | Code::ContextLimit) {
            finding.advice = "Leave the limit as it is, because a repetition used it up.";
        }
    }
    findings
}

fn ending(reply: &Reply, end: Place, unfinished: Option<usize>) -> Option<(Code, String)> {
    if let Some(error) = &reply.error {
        let said = sentence(&excerpt(&error.message, 500));
        return Some((Code::ProviderError, format!("The provider reported {}: {said}", error.kind)));
    }
    if let Some(why) = &reply.refused {
        return Some((Code::LimitExceeded, why.clone()));
    }
    let Some(kind) = reply.stop_kind() else {
        return Some((Code::ConnectionDropped, dropped::message(reply, end, unfinished)));
    };
    let Some(stop) = &reply.stop else {
        let code = if kind.is_whole() { Code::StopReasonMissing } else { Code::AbnormalStop };
        return Some((code, "The stream ended without giving a stop reason.".into()));
    };
    let word = &stop.word;
    let why = stop.explanation.as_ref().map_or(".".into(), |text| format!(": {}", sentence(&excerpt(text, 500))));
    let has_calls = reply.client_calls().next().is_some();
    Some(match kind {
        StopKind::TokenLimit => (Code::TokenLimit, format!("The reply reached its output limit ({word}).")),
        StopKind::ContextLimit => (Code::ContextLimit, format!("The model's context window is full ({word}).")),
        StopKind::Refused => (Code::Refusal, format!("The provider declined to go on ({word}){why}")),
        StopKind::Other => (Code::AbnormalStop, format!("The reply stopped with the reason {word}{why}")),
        StopKind::Calls if !has_calls => {
            (Code::StopReasonMismatch, format!("The stop reason is {word}, but the reply has no call to run."))
        }
        StopKind::Answered if has_calls => {
            (Code::StopReasonMismatch, format!("The reply has calls to run, but the stop reason is {word}."))
        }
        StopKind::Answered | StopKind::Calls | StopKind::Paused => return None,
    })
}
