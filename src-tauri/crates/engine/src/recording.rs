//! One HTTP exchange as it happened, without its credentials. A live reply is a recording that is
//! still growing.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use url::Url;

const MASK: &str = "***";

/// The only headers whose values are kept. One ending in `-` stands for all that start with it.
const HARMLESS_HEADERS: [&str; 23] = [
    "accept",
    "anthropic-beta",
    "anthropic-ratelimit-",
    "anthropic-version",
    "cache-control",
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "date",
    "request-id",
    "retry-after",
    "retry-after-ms",
    "server",
    "transfer-encoding",
    "user-agent",
    "x-amz-date",
    "x-amzn-bedrock-",
    "x-amzn-errortype",
    "x-amzn-requestid",
    "x-ratelimit-",
    "x-request-id",
    "x-should-retry",
];

pub type Headers = Vec<(String, String)>;

#[derive(Debug)]
pub struct Recording {
    pub sent: Sent,
    pub head: Option<Head>,
    pub body: Vec<u8>,
    pub chunks: Vec<Chunk>,
    pub close: Option<Close>,
}

/// The request but for its body, which only the store keeps. Empty for a bare imported response.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sent {
    pub url: String,
    pub headers: Headers,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Head {
    pub status: u16,
    pub headers: Headers,
    pub micros: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chunk {
    /// Where it ends in the body.
    pub end: u32,
    /// When it arrived, since the request was sent.
    pub micros: u64,
}

/// How the connection ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Close {
    /// The server ended the body.
    Ended,
    Unreachable {
        cause: String,
    },
    Broken {
        cause: String,
    },
    Stalled {
        seconds: u64,
        pings: bool,
    },
    /// We hung up, because there was nothing more worth reading.
    HungUp,
    /// The user pressed Cut connection.
    Cut,
    /// The user pressed Stop.
    Stopped,
    /// Blockstop quit or crashed.
    Interrupted,
}

impl Recording {
    pub fn new(sent: Sent) -> Self {
        Self { sent, head: None, body: Vec::new(), chunks: Vec::new(), close: None }
    }

    /// One that was read from a file, and so has no timing.
    pub fn saved(sent: Sent, head: Option<Head>, body: Vec<u8>) -> Self {
        Self { sent, head, chunks: vec![Chunk { end: body.len() as u32, micros: 0 }], body, close: Some(Close::Ended) }
    }

    pub fn is_timed(&self) -> bool {
        self.chunks.last().is_some_and(|last| last.micros > 0)
    }

    pub fn push(&mut self, bytes: &[u8], micros: u64) {
        self.body.extend_from_slice(bytes);
        self.chunks.push(Chunk { end: self.body.len() as u32, micros });
    }

    /// Whether the body is a reply rather than an HTTP error.
    pub fn is_success(&self) -> bool {
        self.head.as_ref().is_none_or(Head::is_success)
    }

    /// When this byte of the body arrived.
    pub fn micros_at(&self, byte: u32) -> u64 {
        let position = self.chunks.partition_point(|chunk| chunk.end <= byte);
        self.chunks.get(position).or(self.chunks.last()).map_or(0, |chunk| chunk.micros)
    }
}

impl Sent {
    pub fn new<'a>(url: &Url, headers: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let url = format!(
            "{}{}",
            url.origin().ascii_serialization(),
            &url[url::Position::BeforePath..url::Position::AfterQuery]
        );
        Self { url: without_query_values(&url), headers: harmless(headers) }
    }
}

impl Head {
    pub fn new<'a>(status: u16, headers: impl Iterator<Item = (&'a str, &'a str)>, micros: u64) -> Self {
        Self { status, headers: harmless(headers), micros }
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The kind of error, where a header names it as Bedrock's does.
    pub fn error_kind(&self) -> Option<&str> {
        self.header("x-amzn-errortype")?.split(':').next()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
    }
}

fn is_harmless(header: &str) -> bool {
    HARMLESS_HEADERS.iter().any(|known| header == *known || known.ends_with('-') && header.starts_with(known))
}

fn harmless<'a>(headers: impl Iterator<Item = (&'a str, &'a str)>) -> Headers {
    let kept = headers.map(|(name, value)| {
        let name = name.to_ascii_lowercase();

        let value = match name.as_str() {
            "location" => without_query_values(value),
            _ if is_harmless(&name) => value.to_owned(),
            _ => MASK.to_owned(),
        };
        (name, value)
    });
    kept.collect()
}

fn without_query_values(url: &str) -> String {
    let Some((before, query)) = url.split_once('?') else { return url.to_owned() };
    let masked =
        query.split('&').map(|pair| pair.split_once('=').map_or(MASK.to_owned(), |(name, _)| format!("{name}={MASK}")));
    format!("{before}?{}", masked.collect::<Vec<_>>().join("&"))
}

/// A request body with the values of its credential fields masked.
pub fn without_credential_fields(body: &str) -> Cow<'_, str> {
    static FIELD: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let names = "api[_-]?key|x-api-key|authorization|authorization_token|access_token|client_secret|password";
        Regex::new(&format!(r#"([{{,]\s*"(?i-u:{names})"\s*:\s*)"(?:[^"\\]|\\.)*""#)).ok()
    });
    FIELD.as_ref().map_or(Cow::Borrowed(body), |field| field.replace_all(body, format!("$1\"{MASK}\"")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_listed_header_values_and_no_query_values_are_kept() {
        let url = Url::parse("http://127.0.0.1/v1?key=abc&bare").unwrap();
        let sent = Sent::new(&url, [("X-Custom", "abc"), ("Content-Type", "application/json")].into_iter());
        assert_eq!(sent.url, "http://127.0.0.1/v1?key=***&***");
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
