//! The rules of a Chat Completions request. Most of OpenAI's own do not hold on compatible servers.

use crate::dialect::openai;
use crate::object::Object;
use crate::request::{FormFault, RequestChecks, ResultPlace, Role, Rule, Scope, SentContent, SentMessage, Spelling};

pub const CHECKS: RequestChecks = RequestChecks {
    scope,
    is_vendors_model,
    results: ResultPlace::NextMessages,
    names: Spelling::of("_-", 128),
    ids: Spelling { most: 40, ..Spelling::ANY },
    // Gemini is served in this dialect too.
    is_signed_call: |call| call.fields.contains_key("extra_content"),
    form_fault,
    ..RequestChecks::LENIENT
};

fn scope(rule: Rule, _model: &str) -> Scope {
    use Rule::*;
    match rule {
        CallUnanswered | ResultWithoutCall | IdsDiffer | ResultBeforeCall | MessageBetween | ResultRepeated
        | IdRepeated | NoMessages => Scope::Api,
        IdMissing | BadId | EmptyMessage | EmptyCallList | InputNotText | BadToolName | BadCallName
        | ChoiceNotOffered => Scope::Vendor,
        BadInput => Scope::ManyServers,
        _ => Scope::WhenCited,
    }
}

fn is_vendors_model(model: &str) -> bool {
    let model = model.trim_prefix("ft:").trim_prefix("chat");
    (model.starts_with("gpt-") && !model.starts_with("gpt-oss")) || openai::is_reasoning_model(model)
}

fn form_fault(message: &SentMessage) -> Option<FormFault> {
    if message.role != Role::Assistant {
        return None;
    }
    if !message.blocks.iter().any(|block| matches!(block.content, SentContent::Call { .. })) {
        let is_empty = Object::of(message.raw).list("tool_calls")?.next().is_none();
        return is_empty.then_some((Rule::EmptyCallList, "has an empty list of tool_calls"));
    }
    let mut functions = Object::of(message.raw).objects("tool_calls").filter_map(|call| call.object("function"));
    functions.find_map(|function| openai::arguments_fault(&function))
}
