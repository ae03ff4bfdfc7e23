//! Writes recordings as a HAR 1.2 file, one entry at a time. `import/har.rs` reads it back.

use std::io::{self, Write};

use aws_smithy_types::date_time::{DateTime, Format};
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use http::StatusCode;
use serde_json::{Value, json};
use url::Url;

use crate::headers::Headers;
use crate::recording::{CloseReason, Recording};

/// HAR wants an address, and a response that was imported alone has none.
const UNKNOWN_URL: &str = "http://unknown.invalid/";
const HTTP_VERSION: &str = "HTTP/1.1";

pub struct HarWriter<'a> {
    out: &'a mut dyn Write,
    is_empty: bool,
}

impl<'a> HarWriter<'a> {
    pub fn begin(out: &'a mut dyn Write) -> io::Result<Self> {
        let creator = json!({ "name": "Blockstop", "version": env!("CARGO_PKG_VERSION") });
        write!(out, r#"{{"log":{{"version":"1.2","creator":{creator},"entries":["#)?;
        Ok(Self { out, is_empty: true })
    }

    pub fn add(&mut self, recording: &Recording, request_body: &str) -> io::Result<()> {
        let separator = if std::mem::take(&mut self.is_empty) { "" } else { "," };
        write!(self.out, "{separator}\n{}", entry(recording, request_body))
    }

    pub fn end(self) -> io::Result<()> {
        writeln!(self.out, "\n]}}}}")
    }
}

fn entry(recording: &Recording, request_body: &str) -> Value {
    let waited = recording.head.as_ref().map_or(0, |head| head.micros);
    let received = recording.chunks.last().map_or(0, |last| last.micros).saturating_sub(waited);
    let millis = |micros: u64| micros as f64 / 1000.0;
    let date = |millis| DateTime::from_millis(millis).fmt(Format::DateTime);
    json!({
        "startedDateTime": date(recording.started_at).or_else(|_| date(0)).unwrap_or_default(),
        "time": millis(waited + received),
        "request": request(recording, request_body),
        "response": response(recording),
        "cache": {},
        "timings": { "send": 0, "wait": millis(waited), "receive": millis(received) },
    })
}

fn request(recording: &Recording, body: &str) -> Value {
    let sent = &recording.sent;
    let url = Url::parse(&sent.url).ok();
    let query: Headers = url.iter().flat_map(|url| url.query_pairs().into_owned()).collect();
    let mut request = json!({
        "method": if sent.method.is_empty() { "POST" } else { &sent.method },
        "url": url.as_ref().map_or(UNKNOWN_URL, Url::as_str),
        "httpVersion": HTTP_VERSION,
        "cookies": [],
        "headers": listed(&sent.headers),
        "queryString": listed(&query),
        "headersSize": -1,
        "bodySize": body.len(),
    });
    if !body.is_empty() {
        let kind = sent.headers.iter().find(|(name, _)| name == "content-type").map(|(_, value)| value.as_str());
        request["postData"] = json!({ "mimeType": kind.unwrap_or("application/json"), "text": body });
    }
    request
}

fn response(recording: &Recording) -> Value {
    let (head, body) = (recording.head.as_ref(), &recording.body);
    let header = |name| head.and_then(|head| head.header(name)).unwrap_or_default();
    let mut content = json!({ "size": body.len(), "mimeType": header("content-type") });
    // A short binary frame can happen to be UTF-8, but always has a zero in its length.
    match str::from_utf8(body).ok().filter(|text| !text.contains('\0')) {
        Some(text) => content["text"] = text.into(),
        None => {
            content["text"] = BASE64_STANDARD.encode(body).into();
            content["encoding"] = "base64".into();
        }
    }
    // Browsers write 0 for a request that got no answer.
    let status = head.map_or(if body.is_empty() { 0 } else { 200 }, |head| head.status);
    let reason = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    json!({
        "status": status,
        "statusText": reason.unwrap_or_default(),
        "httpVersion": HTTP_VERSION,
        "cookies": [],
        "headers": head.map_or_default(|head| listed(&head.headers)),
        "content": content,
        "redirectURL": header("location"),
        "headersSize": -1,
        "bodySize": -1,
        "_close": recording.close.as_ref().unwrap_or(&CloseReason::Interrupted),
    })
}

fn listed(pairs: &Headers) -> Vec<Value> {
    pairs.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect()
}
