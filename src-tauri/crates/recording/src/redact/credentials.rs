//! Takes the credentials out of a request by where they stand, whether or not their values are known keys.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Match, Regex};

use crate::headers::Headers;

pub const MASK: &str = "***";
pub const SIGNED: &str = "AWS4-HMAC-SHA256";
/// The only headers whose values are kept. One ending in `-` stands for all that start with it.
const HARMLESS_HEADERS: &[&str] = &[
    "accept",
    "accept-encoding",
    "accept-language",
    "amz-sdk-",
    "anthropic-beta",
    "anthropic-dangerous-direct-browser-access",
    "anthropic-organization-id",
    "anthropic-ratelimit-",
    "anthropic-version",
    "anthropic-workspace-id",
    "apim-request-id",
    "cache-control",
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "date",
    "openai-beta",
    "openai-organization",
    "openai-processing-ms",
    "openai-project",
    "openai-version",
    "originator",
    "request-id",
    "retry-after",
    "retry-after-ms",
    "sec-fetch-",
    "sec-websocket-extensions",
    "sec-websocket-version",
    "server",
    "transfer-encoding",
    "upgrade",
    "user-agent",
    "x-amz-content-sha256",
    "x-amz-date",
    "x-amz-user-agent",
    "x-amzn-bedrock-",
    "x-amzn-errortype",
    "x-amzn-requestid",
    "x-app",
    "x-client-request-id",
    "x-goog-api-client",
    "x-goog-user-project",
    "x-ms-client-request-id",
    "x-ms-region",
    "x-ms-useragent",
    "x-openrouter-title",
    "x-ratelimit-",
    "x-request-id",
    "x-should-retry",
    "x-stainless-",
    "x-title",
];

/// The only query parameters whose values a recording keeps.
const HARMLESS_PARAMETERS: [&str; 5] = ["after_id", "alt", "api-version", "beta", "limit"];

fn is_harmless(header: &str) -> bool {
    HARMLESS_HEADERS.iter().any(|known| header == *known || known.ends_with('-') && header.starts_with(known))
}

pub fn harmless<'a>(headers: impl Iterator<Item = (&'a str, &'a str)>) -> Headers {
    let kept = headers.map(|(name, value)| {
        let name = name.to_ascii_lowercase();
        let value = match name.as_str() {
            "location" | "http-referer" => with_harmless_query(value),
            "authorization" if let Some((scheme @ ("Bearer" | "Basic" | SIGNED), _)) = value.split_once(' ') => {
                format!("{scheme} {MASK}")
            }
            _ if is_harmless(&name) => value.to_owned(),
            _ => MASK.to_owned(),
        };
        (name, value)
    });
    kept.collect()
}

pub fn with_harmless_query(url: &str) -> String {
    masked_query(url, &HARMLESS_PARAMETERS)
}

pub fn without_query_values(url: &str) -> String {
    masked_query(url, &[])
}

fn masked_query(url: &str, kept: &[&str]) -> String {
    let Some((before, query)) = url.split_once('?') else { return url.to_owned() };
    let masked = query.split('&').map(|pair| match pair.split_once('=') {
        Some((name, _)) if kept.contains(&name) => pair.to_owned(),
        Some((name, _)) => format!("{name}={MASK}"),
        None => MASK.to_owned(),
    });
    format!("{before}?{}", masked.collect::<Vec<_>>().join("&"))
}

/// The name of a member that holds a credential, and then its value. It starts with a literal, which is fast to find.
static CREDENTIAL_FIELD: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let names = "api[_-]?key|x-api-key|authorization|authorization_token|access_token|client_secret|password";
    Regex::new(&format!(r#""(?i-u:{names})"\s*:\s*("(?:[^"\\]|\\.)*")"#)).ok()
});

/// The values, with their quotes.
fn credential_values(body: &str) -> impl Iterator<Item = Match<'_>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let field = CREDENTIAL_FIELD.as_ref()?.captures_at(body, from)?;
            let (start, value) = (field.get_match().start(), field.get(1)?);
            if body[..start].trim_end().ends_with(['{', ',']) {
                from = value.end();
                return Some(value);
            }
            from = start + 1;
        }
    })
}

pub fn credential_fields(body: &str) -> impl Iterator<Item = String> {
    credential_values(body).filter_map(|value| serde_json::from_str(value.as_str()).ok())
}

/// A request body with the values of its credential fields masked.
pub fn without_credential_fields(body: &str) -> Cow<'_, str> {
    let (mut masked, mut done) = (String::new(), 0);
    for value in credential_values(body) {
        masked.extend([&body[done..value.start()], "\"", MASK, "\""]);
        done = value.end();
    }
    if done == 0 { body.into() } else { (masked + &body[done..]).into() }
}

#[cfg(test)]
mod tests {
    use url::Url;

    use super::*;
    use crate::recording::RequestHead;

    #[test]
    fn only_listed_header_and_query_values_are_kept() {
        let url = Url::parse("http://127.0.0.1/v1?key=abc&bare&alt=sse").unwrap();
        let sent =
            RequestHead::new("POST", &url, [("X-Custom", "abc"), ("Content-Type", "application/json")].into_iter());
        assert_eq!(sent.url, "http://127.0.0.1/v1?key=***&***&alt=sse");
        assert_eq!(
            sent.headers,
            [("x-custom".into(), "***".into()), ("content-type".into(), "application/json".into())]
        );
    }

    #[test]
    fn credential_fields_are_masked_but_text_about_them_is_not() {
        let body = r#"{"API_KEY": "a\"b", "text": "{\"password\": \"shown\"}"}"#;
        assert_eq!(without_credential_fields(body), r#"{"API_KEY": "***", "text": "{\"password\": \"shown\"}"}"#);
    }
}
