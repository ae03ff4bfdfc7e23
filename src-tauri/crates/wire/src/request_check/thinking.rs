//! Thinking goes back with its signature, and with what it led to.

use std::collections::HashMap;

use super::faults::{Faults, RequestFault, shown};
use super::pairing::name_of;
use super::turns::{Turns, has_results};
use crate::read_request::SentRequest;
use crate::request::{Role, Rule, SentBlock, SentContent, SentMessage};

/// `item_ids` has one for each message.
pub(super) fn check(request: &SentRequest, turns: &Turns, item_ids: &[Option<String>], faults: &mut Faults) {
    let mut seen: HashMap<&str, usize> = HashMap::new();
    for (position, (message, id)) in turns.messages.iter().zip(item_ids).enumerate() {
        if message.blocks.iter().any(is_unsigned) {
            faults.add_at(Rule::ThinkingUnsigned, position, id.as_deref().unwrap_or_default(), |path| {
                format!("A thinking block in {path} has no signature.")
            });
        }
        let Some(id) = id.as_deref().filter(|id| !id.is_empty()) else { continue };
        if let Some(earlier) = seen.insert(id, position) {
            faults.add(Rule::ItemRepeated, |faults| {
                let (first, second) = (faults.path(earlier), faults.path(position));
                let message = format!("{second} has the id {}, which {first} has already.", shown(id));
                RequestFault::new(Rule::ItemRepeated, second, message).beside(first).naming(id)
            });
        }
        // An item with no role stands for one that the provider has stored.
        let next = turns.messages.get(position + 1).map(|next| next.role);
        if has_thinking(message) && !matches!(next, Some(Role::Assistant | Role::Unknown)) {
            faults.add_at(Rule::ReasoningAlone, position, id, |path| {
                format!(
                    "The reasoning item {} in {path} is not followed by the message or call that it led to.",
                    shown(id)
                )
            });
        }
    }

    // Only the steps since the user last spoke are checked, and of parallel calls only the first is signed.
    let is_prompt = |message: &SentMessage| message.role == Role::User && !has_results(message);
    let prompt = turns.messages.iter().rposition(is_prompt);
    for calls in turns.calls.chunk_by(|one, next| turns.turn_of(one) == turns.turn_of(next)) {
        let call = &calls[0];
        if Some(call.message) > prompt && !(request.dialect.api().checks.is_signed_call)(call.block) {
            faults.add_at(Rule::CallUnsigned, call.message, name_of(call), |path| {
                format!("The call to {} in {path} has no thought signature.", shown(name_of(call)))
            });
        }
        let turn = turns.numbers.partition_point(|number| *number < turns.turn_of(call))..=call.message;
        if !turns.messages[turn].iter().any(has_thinking) {
            faults.add_at(Rule::ReasoningLeftOut, call.message, &call.id, |path| {
                format!("The call to {} in {path} comes without the reasoning that led to it.", shown(name_of(call)))
            });
        }
    }
}

fn is_unsigned(block: &SentBlock) -> bool {
    matches!(&block.content, SentContent::Thinking { signature, .. } if signature.as_ref().is_none_or(String::is_empty))
}

fn has_thinking(message: &SentMessage) -> bool {
    let is_thinking = |block: &SentBlock| {
        matches!(block.content, SentContent::Thinking { .. } | SentContent::Opaque { reasoning: true, .. })
    };
    message.blocks.iter().any(is_thinking)
}
