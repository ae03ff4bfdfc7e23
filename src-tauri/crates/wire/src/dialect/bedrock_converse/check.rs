//! The rules of a Converse request. Bedrock has its own, and passes on those of the model behind it.

use crate::dialect::anthropic;
use crate::request::{RequestChecks, Rule, Scope, Spelling};

pub const CHECKS: RequestChecks = RequestChecks {
    scope,
    has_content_blocks: true,
    names: Spelling::of("_-", 64),
    ids: Spelling::of("_.:-", 64),
    ..RequestChecks::LENIENT
};

fn scope(rule: Rule, model: &str) -> Scope {
    use Rule::*;
    let is_claude = (anthropic::check::CHECKS.is_vendors_model)(model);
    match rule {
        CallUnanswered | ResultWithoutCall | IdsDiffer | ResultBeforeCall | MessageBetween | ResultRepeated
        | IdRepeated | IdMissing | BadId | NoMessages | EmptyMessage | BlankText | EmptyErrorResult | WrongRole
        | BadInput | EmptyInput | BadToolName | BadCallName | ToolRepeated | ToolsLeftOut | ChoiceNotOffered => {
            Scope::Api
        }
        ContentBeforeResult | IdReused | ThinkingUnsigned | ThinkingChanged if is_claude => Scope::Api,
        _ => Scope::WhenCited,
    }
}
