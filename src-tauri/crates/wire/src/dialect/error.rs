//! Providers' errors. Gateways pass one another's on, so every known shape is read in every dialect.

use serde_json::Value;

use crate::event::{Event, ProviderError};

/// Lower case, without underscores.
const RETRYABLE: [&str; 9] = [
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
const PERMANENT: [&str; 2] = ["enforcedspendlimitreached", "insufficientquota"];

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
    let message = message(error);
    let is_any = |words: &[&str]| {
        kinds.iter().any(|kind| words.iter().any(|word| kind.to_lowercase().replace('_', "").contains(word)))
    };
    let status = error["code"].as_u64().or(error["status_code"].as_u64());
    // Ollama's errors have no kind.
    let is_busy = message.as_ref().is_some_and(|message| message.starts_with("server busy"));
    let retryable = is_any(&RETRYABLE) || matches!(status, Some(408 | 429 | 500..600)) || is_busy;
    (!kinds.is_empty() || message.is_some()).then(|| ProviderError {
        kind: kinds.first().unwrap_or(&"an error").to_string(),
        message: message.unwrap_or("no message was given".into()),
        retryable: if is_any(&PERMANENT) { Some(false) } else { retryable.then_some(true) },
        generation: error["failed_generation"].as_str().filter(|text| !text.is_empty()).map(str::to_owned),
    })
}

/// An error inside a stream, which is one whatever its payload looks like.
pub(super) fn event(payload: &str, named: Option<&str>) -> Event<'static> {
    let unread =
        || ProviderError { kind: "an error".into(), message: payload.to_owned(), retryable: None, generation: None };
    Event::Error(read_error(payload, named).unwrap_or_else(unread))
}

/// The server's words, with those of a provider behind it and the parameter that it names.
fn message(error: &Value) -> Option<String> {
    let said = ["message", "Message", "detail"].iter().find_map(|key| error.get(key).filter(|said| !said.is_null()));
    let mut message = match said.unwrap_or(error) {
        Value::String(said) => said.clone(),
        // A validator's list. Each item's `input` repeats the request, and is left out.
        said => {
            let items = said.get("detail").unwrap_or(said).as_array()?.iter().filter_map(|item| {
                let steps = item["loc"].as_array()?.iter().map(|step| step.to_string().replace('"', ""));
                Some(format!("{}: {}", steps.collect::<Vec<_>>().join("."), item["msg"].as_str()?))
            });
            items.collect::<Vec<_>>().join("; ")
        }
    };
    if let Some(raw) = error["metadata"]["raw"].as_str() {
        message = format!("{message}: {}", read_error(raw, None).map_or(raw.to_owned(), |inner| inner.message));
    }
    if let Some(parameter) = error["param"].as_str().filter(|parameter| !message.contains(parameter)) {
        message += &format!(" ({parameter})");
    }
    Some(message).filter(|message| !message.is_empty())
}
