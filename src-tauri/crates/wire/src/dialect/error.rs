//! Providers' errors. Gateways pass one another's on, so every known shape is read in every dialect.

use serde_json::Value;

use crate::event::{Event, ProviderError};
use crate::request::Extra;

/// Lower case, without underscores.
const PASSING: [&str; 9] = [
    "overloaded",
    "apierror",
    "timeout",
    "ratelimit",
    "servererror",
    "internalserver",
    "throttling",
    "unavailable",
    "modelstreamerror",
];
const LASTING: [&str; 2] = ["enforcedspendlimitreached", "insufficientquota"];

/// Reads an HTTP error's body or an error event. `named` is the kind that a header or a frame gave.
pub fn read_error(body: &str, named: Option<&str>) -> Option<ProviderError> {
    let body: Value = serde_json::from_str(body).unwrap_or_default();
    let body = body.get(0).unwrap_or(&body);
    let error = body.get("error").filter(|error| !error.is_null()).unwrap_or(body);
    let kinds = [
        named,
        error["details"]["error_code"].as_str(),
        error["code"].as_str(),
        error["type"].as_str(),
        error["status"].as_str(),
    ];
    let kinds: Vec<_> = kinds.into_iter().flatten().filter(|kind| *kind != "error").collect();
    let message = ["message", "Message", "detail"].iter().find_map(|key| error[key].as_str()).or(error.as_str());
    let is_any = |words: &[&str]| {
        kinds.iter().any(|kind| words.iter().any(|word| kind.to_lowercase().replace('_', "").contains(word)))
    };
    let status = error["code"].as_u64().or(error["status_code"].as_u64());
    let passing = is_any(&PASSING) || matches!(status, Some(408 | 429 | 500..600));
    kinds.first().copied().or(message).map(|_| ProviderError {
        kind: kinds.first().unwrap_or(&"an error").to_string(),
        message: message.unwrap_or("no message was given").to_owned(),
        passing: if is_any(&LASTING) { Some(false) } else { passing.then_some(true) },
    })
}

/// An error inside a stream, which is one whatever its payload looks like.
pub(super) fn event(payload: &str, named: Option<&str>) -> Event<'static> {
    let unread = || ProviderError { kind: "an error".into(), message: payload.to_owned(), passing: None };
    Event::Error(read_error(payload, named).unwrap_or_else(unread))
}

/// Whether a rejection says that the request does not fit the model's context window.
pub fn is_overflow(message: &str) -> bool {
    const SAYINGS: [&str; 9] = [
        "prompt is too long",
        "input is too long",
        "context_length",
        "context length",
        "context window",
        "context size",
        "context limit",
        "too many tokens",
        "maximum number of tokens",
    ];
    let message = message.to_lowercase();
    SAYINGS.iter().any(|saying| message.contains(saying))
}

/// Which of the extras that were sent a rejection blames.
pub fn blamed_extra(message: &str, sent: &[Extra]) -> Option<Extra> {
    [
        (Extra::EagerInput, "eager_input_streaming"),
        (Extra::EagerInput, "beta"),
        (Extra::ForcedChoice, "tool_choice"),
        (Extra::ForcedChoice, "toolChoice"),
        (Extra::Cache, "cache_control"),
        (Extra::Cache, "cachePoint"),
        (Extra::Cache, "caching"),
        (Extra::Effort, "effort"),
        (Extra::Effort, "output_config"),
        (Extra::Effort, "outputConfig"),
        (Extra::Effort, "budget_tokens"),
        (Extra::Usage, "stream_options"),
        (Extra::OldLimitName, "max_completion_tokens"),
        (Extra::Reasoning, "signature"),
        (Extra::Reasoning, "`thinking`"),
        (Extra::Reasoning, "encrypted"),
        (Extra::Reasoning, "reasoning_content"),
        (Extra::Reasoning, "reasoning_details"),
        (Extra::Thinking, "thinking"),
        (Extra::Thinking, "reasoning"),
        (Extra::Effort, "thinking"),
        (Extra::Pdfs, "PDF"),
        (Extra::Pdfs, "pdf"),
        (Extra::Pdfs, "document"),
        (Extra::Pdfs, "file"),
        (Extra::Images, "image"),
        (Extra::Images, "multimodal"),
        (Extra::Images, "vision"),
    ]
    .into_iter()
    .find_map(|(extra, word)| (sent.contains(&extra) && message.contains(word)).then_some(extra))
}
