//! What a message must hold, whatever stands around it: content, the right role, and calls that are well formed.

use serde::de::IgnoredAny;

use super::faults::{Faults, RequestFault, shown};
use super::pairing::name_of;
use super::path::PathFinder;
use super::turns::{PairHalf, Turns, has_results};
use crate::object::Object;
use crate::read_request::SentRequest;
use crate::request::{RequestChecks, ResultPlace, Role, Rule, SentBlock, SentContent, SentMessage};
use crate::words::excerpt;

/// Members that stand in for a message's content.
const CONTENT_KEYS: [&str; 7] = ["id", "audio", "refusal", "images", "tools", "output_config", "reasoning_details"];

pub(super) fn check(request: &SentRequest, turns: &Turns, faults: &mut Faults) {
    let checks = &request.dialect.api().checks;
    if turns.messages.is_empty() && !request.has_stored_history {
        let key = request.dialect.history_key();
        faults.add(Rule::NoMessages, |_| RequestFault::new(Rule::NoMessages, key.into(), format!("{key} is empty.")));
    }
    let paths = PathFinder::within(request.body);
    // A prompt that is one string may be empty.
    let is_block = |block: &SentBlock| !block.raw.get().starts_with('"');
    for block in request.history.system.iter().filter(|block| is_blank(block) && is_block(block)) {
        faults.add(Rule::BlankText, |_| {
            let path = paths.of(block.raw);
            RequestFault::new(Rule::BlankText, path.clone(), format!("The text of {path} is empty or blank."))
        });
    }
    for (position, message) in turns.messages.iter().enumerate() {
        if let Some((rule, what)) = (checks.form_fault)(message) {
            faults.add_at(rule, position, "", |path| format!("{path} {what}."));
        }
        let is_prefill = message.role == Role::Assistant && position + 1 == turns.messages.len();
        if is_prefill {
            faults.add_at(Rule::Prefill, position, "", |path| format!("The last message, {path}, is the model's own."));
        } else {
            check_not_empty(position, message, faults);
        }
        let is_repeated = position > 0 && turns.messages[position - 1].role == message.role;
        if is_repeated && matches!(message.role, Role::User | Role::Assistant) {
            faults
                .add_at(Rule::RoleRepeated, position, "", |path| format!("{path} has the role of the one before it."));
        }
        if message.role == Role::Assistant && has_results(message) {
            faults.add_at(Rule::WrongRole, position, "", |path| format!("{path} holds a result, but is the model's."));
        }
    }
    for call in &turns.calls {
        check_call(call, checks, faults);
        if turns.messages[call.message].role != Role::Assistant {
            faults.add_at(Rule::WrongRole, call.message, &call.id, |path| {
                format!("{path} holds a call to {}, but is not the model's.", shown(name_of(call)))
            });
        }
    }
    if let Some(call) = turns.calls.first().filter(|call| turns.turn_of(call) == 1 && !request.has_stored_history) {
        faults.add_at(Rule::StartsWithCall, call.message, "", |path| {
            format!("The history starts with the call in {path}, and not with the user.")
        });
    }
}

fn is_blank(block: &SentBlock) -> bool {
    block.text().is_some_and(|text| text.trim_start().is_empty())
}

fn check_not_empty(position: usize, message: &SentMessage, faults: &mut Faults) {
    if message.blocks.is_empty() {
        let sent = Object::of(message.raw);
        if !CONTENT_KEYS.iter().any(|key| sent.has(key)) {
            faults.add_at(Rule::EmptyMessage, position, "", |path| format!("{path} has no content."));
        }
    } else if message.blocks.iter().any(is_blank) {
        faults.add_at(Rule::BlankText, position, "", |path| format!("{path} has text that is empty or blank."));
    }
    for block in &message.blocks {
        if let SentContent::Result { id, parts, is_error: Some(true) } = &block.content
            && parts.iter().all(|part| part.text() == Some(""))
        {
            let id = id.as_deref().unwrap_or_default();
            faults.add_at(Rule::EmptyErrorResult, position, id, |path| {
                format!("The result for {} in {path} is marked as an error, but is empty.", shown(id))
            });
        }
    }
}

fn check_call(call: &PairHalf, checks: &RequestChecks, faults: &mut Faults) {
    let SentContent::Call { name, input, .. } = &call.block.content else { return };
    let (id, position) = (call.id.as_str(), call.message);
    let this = |path: &str| format!("the call to {} in {path}", shown(name));
    if id.is_empty() && checks.results != ResultPlace::Counted {
        faults.add_at(Rule::IdMissing, position, "", |path| format!("There is no id on {}.", this(path)));
    } else if let Some(fault) = checks.ids.fault(id).filter(|_| !id.is_empty()) {
        faults.add_at(Rule::BadId, position, id, |path| format!("The id {} of {} {fault}.", shown(id), this(path)));
    }
    if let Some(fault) = checks.names.fault(name) {
        faults.add_at(Rule::BadCallName, position, name, |path| {
            format!("The name {} of a call in {path} {fault}.", shown(name))
        });
    }
    if input.trim_start().is_empty() {
        faults.add_at(Rule::EmptyInput, position, id, |path| format!("The input of {} is empty.", this(path)));
        return;
    }
    let fault = match serde_json::from_str::<IgnoredAny>(input) {
        Ok(_) if input.trim_start().starts_with('{') => return,
        Ok(_) if Object::of(call.block.raw).text("type").is_some_and(|kind| kind.starts_with("custom")) => return,
        Ok(_) => "is no JSON object",
        Err(_) => "is not JSON",
    };
    faults.add_at(Rule::BadInput, position, id, |path| {
        format!("The input of {} {fault}: {}", this(path), excerpt(input, 80))
    });
}
