//! The rules of an `/api/chat` request. Ollama hands nearly any history to the model's template.

use crate::object::Object;
use crate::request::{FormFault, RequestChecks, ResultPlace, Rule, Scope, SentMessage};

pub const CHECKS: RequestChecks = RequestChecks {
    scope: |rule, _| if rule == Rule::BadInput { Scope::Api } else { Scope::WhenCited },
    results: ResultPlace::Counted,
    form_fault,
    ..RequestChecks::LENIENT
};

fn form_fault(message: &SentMessage) -> Option<FormFault> {
    let mut functions = Object::of(message.raw).objects("tool_calls").filter_map(|call| call.object("function"));
    let has_string = functions.any(|function| function.text("arguments").is_some());
    has_string.then_some((Rule::BadInput, "has a call whose arguments are a string, not an object"))
}
