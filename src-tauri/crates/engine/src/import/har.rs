//! HAR files, read one entry at a time. An entry brings its request, and so its tools' schemas.

use std::fmt;
use std::io::{BufReader, Read};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use blockstop_wire::asked::Asked;
use blockstop_wire::json::Piece;
use blockstop_wire::words::count;
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use url::Url;

use super::{Found, ImportError, Imported, Keep};
use crate::attempt::Attempt;
use crate::connection::Secrets;
use crate::recording::{Head, Recording, Sent};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    request: Option<Message>,
    response: Option<Message>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    url: Option<String>,
    /// Browsers write 0 or -1 for a request that failed.
    status: Value,
    headers: Option<Vec<Header>>,
    #[serde(alias = "postData")]
    content: Option<Content>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Header {
    name: String,
    value: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Content {
    #[serde(deserialize_with = "any_text")]
    text: Vec<u8>,
    encoding: Option<String>,
}

/// Binary bodies saved as text can hold half a surrogate pair, which must not fail the whole file.
fn any_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    Ok(Option::<Piece>::deserialize(deserializer)?.unwrap_or_default().0.into_owned())
}

pub fn starts(bytes: &[u8]) -> bool {
    bytes.iter().filter(|byte| !byte.is_ascii_whitespace()).take(8).eq(b"{\"log\":{")
}

pub fn read(source: impl Read, keep: Keep, found: Found) -> Result<(), ImportError> {
    let (mut entries, mut responses, mut bodiless, mut wanted) = (0, 0, 0, true);
    let mut take = |entry: Entry| {
        match exchange(entry, entries, keep) {
            Exchange::Response(imported) => (responses, wanted) = (responses + 1, found(*imported)),
            Exchange::Bodiless => bodiless += 1,
            Exchange::Other => {}
        }
        entries += 1;
        wanted
    };
    let mut json = serde_json::Deserializer::from_reader(BufReader::with_capacity(64 << 10, source));
    match (Walk { path: &["log", "entries"], take: &mut take }).deserialize(&mut json) {
        _ if !wanted => Ok(()),
        Err(error) if error.is_io() => Err(ImportError::Unreadable(error.into())),
        Err(error) => Err(ImportError::DamagedHar(error.to_string())),
        Ok(()) if bodiless > 0 => Err(ImportError::HarWithoutBodies(count(bodiless, "response"))),
        Ok(()) if responses == 0 => {
            Err(ImportError::NoStream(format!("a HAR file of {}, none to a model", count(entries, "request"))))
        }
        Ok(()) => Ok(()),
    }
}

enum Exchange {
    Response(Box<Imported>),
    /// A model answered, but the program that wrote the file did not keep the answer.
    Bodiless,
    Other,
}

fn exchange(entry: Entry, position: usize, keep: Keep) -> Exchange {
    let (mut request, mut response) = (entry.request.unwrap_or_default(), entry.response.unwrap_or_default());
    let (mut body, sent_body) = (response.take_body(), String::from_utf8_lossy(&request.take_body()).into_owned());
    let asked = Asked::read(&sent_body);
    let is_to_model = asked.is_some();
    let url = request.url.as_deref().and_then(|url| Url::parse(url).ok());
    let sent = url.as_ref().map(|url| Sent::new(url, request.headers())).unwrap_or_default();
    let head = response
        .status
        .as_u64()
        .and_then(|status| u16::try_from(status).ok())
        .filter(|status| *status > 0)
        .map(|status| Head::new(status, response.headers(), 0));
    if body.is_empty() && head.as_ref().is_some_and(Head::is_success) {
        return if is_to_model { Exchange::Bodiless } else { Exchange::Other };
    }

    // The entry's own credentials may be echoed in its bodies.
    let secrets = Secrets::default();
    request.headers().for_each(|(name, value)| secrets.learn_named(name, value));
    url.iter().flat_map(Url::query_pairs).for_each(|(name, value)| secrets.learn_named(&name, &value));
    secrets.mask_bytes(&mut body);

    let (pipeline, recording) = Attempt::decode(Recording::saved(sent, head, body), asked.unwrap_or_default());
    // Any web service may answer with an error, so without content only the request can show that it was a model.
    let has_content = !pipeline.reply().blocks.is_empty() || pipeline.reply().stop.is_some();
    let failed = pipeline.reply().error.is_some() || recording.body.is_empty() || pipeline.looks_like().is_none();
    if !(has_content || is_to_model && failed) {
        return Exchange::Other;
    }
    let kept = (keep == Keep::Recordings).then(|| (recording, secrets.mask(sent_body)));
    Exchange::Response(Box::new(Imported { decoded: pipeline.into_last(), entry: Some(position), kept }))
}

impl Message {
    fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.headers.iter().flatten().map(|header| (header.name.as_str(), header.value.as_str().unwrap_or_default()))
    }

    fn take_body(&mut self) -> Vec<u8> {
        let Content { text, encoding } = self.content.take().unwrap_or_default();
        let packed = || text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>();
        encoding
            .filter(|encoding| encoding == "base64")
            .and_then(|_| BASE64_STANDARD.decode(packed()).ok())
            .unwrap_or(text)
    }
}

/// Descends through the members that `path` names, then hands over each item of the list there.
struct Walk<'a> {
    path: &'a [&'a str],
    take: &'a mut dyn FnMut(Entry) -> bool,
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a log with a list of entries")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(key) = members.next_key::<String>()? {
            match self.path {
                [wanted, path @ ..] if *wanted == key => members.next_value_seed(Walk { path, take: self.take })?,
                _ => members.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(entry) = entries.next_element()? {
            if !(self.take)(entry) {
                return Err(de::Error::custom("no more is wanted"));
            }
        }
        Ok(())
    }
}
