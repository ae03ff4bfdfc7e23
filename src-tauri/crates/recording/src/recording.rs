//! One HTTP exchange as it happened, without its credentials. A live reply is a recording that is
//! still growing.

use std::ops::Range;
use std::sync::Arc;

use blockstop_wire::any_dialect::{ErrorHeader, error_header, model_in_path};
use blockstop_wire::finding::ExchangeFinding;
use blockstop_wire::limits;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::clock::now;
use crate::headers::{Headers, pairs};
use crate::origin::FileOrigin;
use crate::redact::credentials::{SIGNED, harmless, with_harmless_query};
use crate::redact::keys::KnownKeys;
use crate::redact::stream::Redactor;

const SHORT_BYTES: usize = 1 << 20;
const ROOMY_BYTES: usize = 32 << 20;
/// A response at the limit, and the chunk that takes it past.
const FULL_BYTES: usize = limits::RESPONSE_BYTES + (2 << 20);

#[derive(Clone, Debug)]
pub struct Recording {
    /// Milliseconds since 1970, or 0 if that is not known.
    pub started_at: i64,
    pub sent: RequestHead,
    pub head: Option<ResponseHead>,
    pub body: Vec<u8>,
    pub chunks: Vec<Chunk>,
    pub close: Option<CloseReason>,
    pub remarks: Vec<ExchangeFinding>,
    /// `None` unless it was imported from a file of another program's.
    pub origin: Option<FileOrigin>,
}

/// The request but for its body, which only the store keeps. Empty for a bare imported response.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RequestHead {
    pub method: String,
    pub url: String,
    pub headers: Headers,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResponseHead {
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
pub enum CloseReason {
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
    /// The client behind a tap hung up.
    ClientLeft,
    /// The user pressed Cut connection.
    Cut,
    /// The user pressed Stop, or stopped the tap.
    Stopped,
    /// Blockstop quit or crashed.
    Interrupted,
    /// The file that it was read from holds the request alone.
    NotSaved,
    /// The file that it was read from holds a response that no decoder can read.
    NotDecoded,
}

impl Recording {
    pub fn new(sent: RequestHead) -> Self {
        Self {
            started_at: now(),
            sent,
            head: None,
            body: Vec::new(),
            chunks: Vec::new(),
            close: None,
            remarks: Vec::new(),
            origin: None,
        }
    }

    /// One with no request and no date, whose body is still to be pushed.
    pub fn bare(head: Option<ResponseHead>, close: CloseReason) -> Self {
        Self { started_at: 0, head, close: Some(close), ..Self::new(RequestHead::default()) }
    }

    /// One that was read from a file, and so has no timing.
    pub fn saved(sent: RequestHead, head: Option<ResponseHead>, body: Vec<u8>) -> Self {
        let chunks = vec![Chunk { end: body.len() as u32, micros: 0 }];
        Self { sent, chunks, body, ..Self::bare(head, CloseReason::Ended) }
    }

    pub fn is_timed(&self) -> bool {
        self.chunks.last().is_some_and(|last| last.micros > 0)
    }

    pub fn push(&mut self, bytes: &[u8], micros: u64) {
        make_room(&mut self.body, bytes.len());
        self.body.extend_from_slice(bytes);
        self.chunks.push(Chunk { end: self.body.len() as u32, micros });
    }

    /// Masks keys in all of it but the body.
    pub fn mask_heads(&mut self, keys: &KnownKeys) {
        let headers = self.sent.headers.iter_mut().chain(self.head.iter_mut().flat_map(|head| &mut head.headers));
        for text in headers.map(|(_, value)| value).chain([&mut self.sent.url]) {
            *text = keys.mask(std::mem::take(text));
        }
    }

    /// For one that is whole.
    pub fn mask(&mut self, keys: Arc<KnownKeys>) {
        self.mask_heads(&keys);
        Redactor::new(keys).finish(&mut self.body);
    }

    pub fn is_past_limit(&self) -> bool {
        self.body.len() > limits::RESPONSE_BYTES || self.chunks.len() > limits::RESPONSE_CHUNKS
    }

    /// Whether the body is a reply rather than an HTTP error.
    pub fn is_success(&self) -> bool {
        self.head.as_ref().is_none_or(ResponseHead::is_success)
    }

    /// The position of the chunk that held this byte of the body.
    pub fn chunk_at(&self, byte: usize) -> usize {
        self.chunks.partition_point(|chunk| chunk.end as usize <= byte)
    }

    /// Such as `7` or `7 to 9`. One that was read from a file has no chunks to speak of.
    pub fn chunks_of(&self, bytes: &Range<usize>) -> Option<String> {
        let [first, last] = [bytes.start, bytes.end.saturating_sub(1)].map(|byte| self.chunk_at(byte));
        self.is_timed().then(|| if first < last { format!("{first} to {last}") } else { first.to_string() })
    }
}

/// Lets a long body grow in two moves. Room that is never touched costs nothing, while each move needs the old room
/// and the new at once, and doubling would end at twice the limit.
pub fn make_room(body: &mut Vec<u8>, more: usize) {
    let needed = body.len() + more;
    if needed > body.capacity() && (SHORT_BYTES..=FULL_BYTES).contains(&needed) {
        let room = if needed <= ROOMY_BYTES { ROOMY_BYTES } else { FULL_BYTES };
        // Where the system refuses that much, the body grows as usual.
        let _ = body.try_reserve_exact(room - body.len());
    }
}

impl CloseReason {
    /// Whether there is no response to judge, and so no ending.
    pub fn lacks_response(&self) -> bool {
        matches!(self, Self::NotSaved | Self::NotDecoded)
    }
}

impl RequestHead {
    pub fn new<'a>(method: &str, url: &Url, headers: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let url = format!(
            "{}{}",
            url.origin().ascii_serialization(),
            &url[url::Position::BeforePath..url::Position::AfterQuery]
        );
        Self { method: method.to_owned(), url: with_harmless_query(&url), headers: harmless(headers) }
    }

    /// One from a file, which may have been written by anything.
    pub fn cleaned(self) -> Self {
        Url::parse(&self.url).map_or_default(|url| Self::new(&self.method, &url, pairs(&self.headers)))
    }

    pub fn path(&self) -> String {
        Url::parse(&self.url).map_or_default(|url| url.path().to_owned())
    }

    pub fn model_in_path(&self) -> Option<String> {
        model_in_path(&self.path())
    }

    /// Whether it is a WebSocket's handshake, or a message under that handshake's headers.
    pub fn is_for_websocket(&self) -> bool {
        self.headers.iter().any(|(name, value)| name == "upgrade" && value.eq_ignore_ascii_case("websocket"))
    }

    pub fn is_signed(&self) -> bool {
        self.headers.iter().any(|(name, value)| name == "authorization" && value.starts_with(SIGNED))
    }
}

impl ResponseHead {
    pub fn new<'a>(status: u16, headers: impl Iterator<Item = (&'a str, &'a str)>, micros: u64) -> Self {
        Self { status, headers: harmless(headers), micros }
    }

    pub fn cleaned(self) -> Self {
        Self::new(self.status, pairs(&self.headers), self.micros)
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn error_header(&self) -> Option<ErrorHeader<'_>> {
        error_header(|name| self.header(name))
    }

    /// The kind of error, where a header names it.
    pub fn error_kind(&self) -> Option<&str> {
        self.error_header().map(|header| header.kind)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
    }
}
