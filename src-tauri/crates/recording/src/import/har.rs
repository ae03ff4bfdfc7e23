//! HAR files, read one entry at a time. An entry brings its request, and so its tools' schemas.

use std::io::Read;

use aws_smithy_types::date_time::{DateTime, Format};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use blockstop_wire::json::TextPiece;
use blockstop_wire::words::{count, into_text};
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny};
use serde_json::Value;
use url::Url;

use super::error::ImportError;
use super::http::{HttpExchange, HttpReader, HttpRequest, HttpResponse, UnreadableBody};
use super::imported::{Keep, OnImported};
use super::json_reader::{JsonError, JsonReader};
use crate::headers::Headers;
use crate::origin::{FileOrigin, Form};
use crate::recording::CloseReason;

#[derive(Default, Deserialize)]
#[serde(default)]
struct HarEntry {
    #[serde(rename = "startedDateTime")]
    started: Value,
    /// In milliseconds.
    time: Value,
    request: Option<HarMessage>,
    response: Option<HarMessage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HarMessage {
    method: Option<String>,
    url: Option<String>,
    /// Browsers write 0 or -1 for a request that failed.
    status: Value,
    headers: Option<Vec<HarHeader>>,
    #[serde(alias = "postData")]
    content: Option<HarContent>,
    /// How the connection ended, in a file that Blockstop wrote.
    #[serde(rename = "_close")]
    close: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HarHeader {
    name: String,
    value: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HarContent {
    #[serde(deserialize_with = "any_text")]
    text: Vec<u8>,
    encoding: Option<String>,
}

/// Binary bodies saved as text can hold half a surrogate pair, which must not fail the whole file.
fn any_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    Ok(Option::<TextPiece>::deserialize(deserializer)?.unwrap_or_default().0.into_owned())
}

pub fn read(source: Box<dyn Read + '_>, keep: Keep, found: OnImported) -> Result<(), ImportError> {
    let mut entries = 0;
    let mut responses = 0;
    let mut bodiless = 0;
    let mut wanted = true;
    let mut exchanges = HttpReader::new(keep);
    let mut take = |entry: HarEntry| {
        let mut exchange = HttpExchange::from(entry);
        // The program that wrote the file did not keep the answer. Its request can still be read and sent again.
        let is_bodiless = exchange.response.is_success() && exchange.response.body.as_ref().is_ok_and(Vec::is_empty);
        if is_bodiless {
            bodiless += usize::from(exchange.request.is_to_model());
            exchange.response.body = Err(UnreadableBody { why: "the file does not hold it".into(), start: Vec::new() });
        }
        let is_wanted = !is_bodiless || keep == Keep::Recordings && !exchange.request.body.is_empty();
        if is_wanted && let Some(imported) = exchanges.read(entries, exchange) {
            (responses, wanted) = (responses + 1, found(imported));
        }
        entries += 1;
        wanted
    };
    match walk(&mut JsonReader::new(source), &["log", "entries"], &mut take) {
        _ if !wanted => Ok(()),
        Err(JsonError::Unreadable(error)) => Err(ImportError::Unreadable(error)),
        Err(error) => Err(ImportError::DamagedHar(error.to_string())),
        Ok(_) if bodiless > 0 => Err(ImportError::HarWithoutBodies(count(bodiless, "response"))),
        Ok(_) if responses == 0 => {
            Err(ImportError::NoStream(format!("a HAR file of {}, none to a model", count(entries, "request"))))
        }
        Ok(_) => Ok(()),
    }
}

impl From<HarEntry> for HttpExchange {
    fn from(entry: HarEntry) -> Self {
        let started_at = entry
            .started
            .as_str()
            .and_then(|time| DateTime::from_str(time, Format::DateTimeWithOffset).ok()?.to_millis().ok());
        let (mut request, mut response) = (entry.request.unwrap_or_default(), entry.response.unwrap_or_default());
        let mut status = response.status.as_u64().and_then(|code| code.try_into().ok()).filter(|code| *code > 0);
        let body = match (response.take_body(), CloseReason::deserialize(&response.close)) {
            (start, Ok(close)) if close.lacks_response() => {
                Err(UnreadableBody { why: "the file holds none that can be read".into(), start })
            }
            // No byte came, as opposed to none being saved, so it counts as a request that failed.
            (body, Ok(_)) if body.is_empty() => {
                status.take_if(|status| (200..300).contains(status));
                Ok(body)
            }
            (body, _) => Ok(body),
        };
        Self {
            started_at: started_at.unwrap_or(0),
            micros: entry.time.as_f64().map_or(0, |millis| (millis * 1000.0) as u64),
            request: HttpRequest {
                url: request.url.as_deref().and_then(|url| Url::parse(url).ok()),
                headers: request.headers(),
                body: into_text(request.take_body()),
                method: request.method,
            },
            response: HttpResponse { status, headers: response.headers(), body },
            origin: FileOrigin::unmarked(Form::Har),
        }
    }
}

impl HarMessage {
    fn headers(&self) -> Headers {
        let headers = self.headers.iter().flatten();
        headers.map(|header| (header.name.clone(), header.value.as_str().unwrap_or_default().to_owned())).collect()
    }

    fn take_body(&mut self) -> Vec<u8> {
        let HarContent { text, encoding } = self.content.take().unwrap_or_default();
        let packed = || text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>();
        encoding
            .filter(|encoding| encoding == "base64")
            .and_then(|_| BASE64_STANDARD.decode(packed()).ok())
            .unwrap_or(text)
    }
}

/// Descends through the members that `path` names, then hands over each item of the list there, until `take` says no.
fn walk(json: &mut JsonReader, path: &[&str], take: &mut dyn FnMut(HarEntry) -> bool) -> Result<bool, JsonError> {
    let [wanted, deeper @ ..] = path else { return json.each(*b"[]", &mut |json| Ok(take(json.value()?))) };
    json.each(*b"{}", &mut |json| {
        let key: String = json.value()?;
        json.expect(b':')?;
        if key == *wanted { walk(json, deeper, take) } else { json.value().map(|IgnoredAny| true) }
    })
}
