//! Anthropic's errors, which have one shape in an HTTP body and inside a stream.

use serde_json::Value;

use crate::event::ProviderError;
use crate::request::Extra;

pub fn read_error(body: &str) -> Option<ProviderError> {
    let body: Value = serde_json::from_str(body).ok()?;
    let error = body.get("error").unwrap_or(&body);
    let kind = error["type"].as_str().filter(|kind| *kind != "error");
    let message = error["message"].as_str().or(error.as_str());
    let passing = match (kind, error["details"]["error_code"].as_str()) {
        (_, Some("enforced_spend_limit_reached")) => Some(false),
        (Some("overloaded_error" | "api_error" | "timeout_error" | "rate_limit_error"), _) => Some(true),
        _ => None,
    };
    kind.or(message).map(|_| ProviderError {
        kind: kind.unwrap_or("an error").to_owned(),
        message: message.unwrap_or("no message was given").to_owned(),
        passing,
    })
}

pub fn blamed_extra(message: &str, sent: &[Extra]) -> Option<Extra> {
    [
        (Extra::EagerInput, "eager_input_streaming"),
        (Extra::ForcedChoice, "tool_choice"),
        (Extra::Reasoning, "signature"),
        (Extra::Reasoning, "`thinking`"),
        (Extra::Thinking, "thinking"),
    ]
    .into_iter()
    .find_map(|(extra, word)| (sent.contains(&extra) && message.contains(word)).then_some(extra))
}
