//! The rules of a Responses request. A result may come any number of items after its call.

use crate::dialect::{openai, openai_chat};
use crate::object::Object;
use crate::request::{FormFault, RequestChecks, ResultPlace, Role, Rule, Scope, SentContent, SentMessage, Spelling};

pub const CHECKS: RequestChecks = RequestChecks {
    scope,
    results: ResultPlace::NextTurn,
    ids: Spelling { most: 64, ..Spelling::ANY },
    stored_history_keys: &["previous_response_id", "conversation"],
    item_id,
    is_signed_call: |_| true,
    form_fault,
    ..openai_chat::check::CHECKS
};

fn scope(rule: Rule, _model: &str) -> Scope {
    use Rule::*;
    match rule {
        CallUnanswered | ResultWithoutCall | IdsDiffer | ResultBeforeCall | IdRepeated => Scope::Api,
        ItemRepeated | IdMissing | BadId | ReasoningAlone | InputNotText | BadToolName | BadCallName => Scope::Vendor,
        BadInput => Scope::ManyServers,
        _ => Scope::WhenCited,
    }
}

fn item_id(item: &SentMessage) -> Option<String> {
    // Only the model's items come with ids, and the others may be large.
    (item.role == Role::Assistant).then(|| Object::of(item.raw).string("id")).flatten()
}

fn form_fault(item: &SentMessage) -> Option<FormFault> {
    let is_call = matches!(item.blocks.first()?.content, SentContent::Call { .. });
    let call = is_call.then(|| Object::of(item.raw)).filter(|call| call.is("type", "function_call"))?;
    openai::arguments_fault(&call)
}
