//! The rules of a Messages request.

use crate::request::{RequestChecks, Rule, Scope, Spelling};

pub const CHECKS: RequestChecks = RequestChecks {
    scope,
    is_vendors_model: |model| model.contains("claude"),
    has_content_blocks: true,
    names: Spelling::of("_-", 128),
    ids: Spelling::of("_-", usize::MAX),
    ..RequestChecks::LENIENT
};

fn scope(rule: Rule, _model: &str) -> Scope {
    use Rule::*;
    match rule {
        CallUnanswered | ResultWithoutCall | IdsDiffer | ResultBeforeCall | MessageBetween | ResultRepeated
        | IdRepeated | IdMissing | NoMessages | WrongRole | BadInput | EmptyInput => Scope::Api,
        ContentBeforeResult | IdReused | BadId | EmptyMessage | BlankText | EmptyErrorResult | ThinkingUnsigned
        | ThinkingChanged | BadToolName | ToolRepeated | ChoiceNotOffered => Scope::Vendor,
        _ => Scope::WhenCited,
    }
}
