//! The rules of a Gemini request. It counts a turn's results, and asks for no ids.

use super::model;
use super::read::SIGNATURE;
use crate::request::{RequestChecks, ResultPlace, Rule, Scope, Spelling};

pub const CHECKS: RequestChecks = RequestChecks {
    scope,
    results: ResultPlace::Counted,
    names: Spelling { starts_with_letter: true, ..Spelling::of("_.:-", 128) },
    stored_history_keys: &["cachedContent", "cached_content"],
    is_signed_call: |call| call.fields.contains_key(SIGNATURE),
    ..RequestChecks::LENIENT
};

fn scope(rule: Rule, model: &str) -> Scope {
    use Rule::*;
    match rule {
        CountsDiffer | ResultWithoutCall | MessageBetween | StartsWithCall | NoMessages | EmptyMessage | BadInput
        | BadToolName | ToolRepeated => Scope::Api,
        CallUnsigned if model::is_third_or_later(model) => Scope::Api,
        _ => Scope::WhenCited,
    }
}
