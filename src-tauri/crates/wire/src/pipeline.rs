//! One response body, from bytes to reply. Live streams, stored recordings and files all pass here.

use std::ops::Range;

use crate::dialect::{Decoder, Dialect};
use crate::event::Event;
use crate::finding::Place;
use crate::frame::{Frame, Framer};
use crate::limits;
use crate::reply::{Assembler, Moment, Reply};
use crate::words::excerpt;

/// How much of a body is kept for saying what it is, should it be no stream.
const HEAD_BYTES: usize = 2048;

#[derive(Default)]
pub struct Pipeline {
    framer: Framer,
    response: Response,
    head: Vec<u8>,
    finished: bool,
    /// Whether a start after a terminator begins a new response, as it does in a saved file.
    splits: bool,
    earlier: Vec<Decoded>,
}

/// A finished response from a saved file.
#[derive(Debug)]
pub struct Decoded {
    /// `None` if the stream broke off inside its first event.
    pub dialect: Option<Dialect>,
    pub reply: Reply,
    pub events: usize,
}

/// Where one event lies in the body, and what it was.
#[derive(Clone, Debug, PartialEq)]
pub struct Logged {
    pub span: Range<u32>,
    pub label: &'static str,
    /// The position of the block it concerned.
    pub block: Option<u32>,
}

#[derive(Default)]
struct Response {
    decoder: Option<Decoder>,
    assembler: Assembler,
    log: Vec<Logged>,
    /// Where it starts in the body.
    start: usize,
    content_events: usize,
}

impl Pipeline {
    /// For a saved file, which may hold several responses one after another.
    pub fn splitting() -> Self {
        Self { splits: true, ..Self::default() }
    }

    /// Reads the next chunk, which arrived `micros` after the request was sent.
    pub fn push(&mut self, bytes: &[u8], micros: u64) {
        if self.finished || self.reply().refused.is_some() {
            return;
        }
        self.head.extend(bytes.iter().take(HEAD_BYTES - self.head.len()));
        if self.framer.offset() - self.response.start + bytes.len() > limits::RESPONSE_BYTES {
            return self.response.assembler.refuse("The response", limits::RESPONSE_BYTES);
        }
        let framed = self.framer.push(bytes, &mut |frame| {
            if self.splits && self.response.is_over_at(&frame) {
                let next = Response { start: frame.span.start, ..Response::default() };
                let mut over = std::mem::replace(&mut self.response, next);
                over.finish(frame.span.start, None);
                self.earlier.push(over.into_decoded());
            }
            self.response.read(&frame, micros);
        });
        if framed.is_err() {
            self.response.assembler.refuse("An event", limits::EVENT_BYTES);
        }
    }

    /// The body has ended, well or not. Every call has a verdict afterwards.
    pub fn finish(&mut self) {
        if !std::mem::replace(&mut self.finished, true) {
            self.response.finish(self.framer.offset(), self.framer.unfinished());
        }
    }

    pub fn reply(&self) -> &Reply {
        &self.response.assembler.reply
    }

    pub fn log(&self) -> &[Logged] {
        &self.response.log
    }

    /// `None` until an event of a known dialect has arrived.
    pub fn dialect(&self) -> Option<Dialect> {
        self.response.decoder.as_ref().map(Decoder::dialect)
    }

    /// Grows when a block opens or gets its verdict, and when the reply ends.
    pub fn milestones(&self) -> u64 {
        self.response.assembler.milestones
    }

    /// Grows with every event but a ping.
    pub fn content_events(&self) -> usize {
        self.response.content_events
    }

    /// The responses that a splitting pipeline has finished since the last call.
    pub fn take_earlier(&mut self) -> Vec<Decoded> {
        std::mem::take(&mut self.earlier)
    }

    /// The last response, or what the body looks like if it held none.
    pub fn into_last(mut self) -> Result<Decoded, String> {
        self.finish();
        self.looks_like().map_or_else(|| Ok(self.response.into_decoded()), Err)
    }

    /// What the body is, if it is not even the beginning of a stream.
    pub fn looks_like(&self) -> Option<String> {
        let head = String::from_utf8_lossy(&self.head);
        let head = head.trim_start_matches('\u{feff}').trim();
        let lower = head.to_ascii_lowercase();
        let cut_early = self.log().is_empty() && self.framer.unfinished().is_some();
        Some(match head {
            _ if self.dialect().is_some() || self.reply().refused.is_some() => return None,
            "" => "nothing at all".into(),
            _ if lower.contains("<html") || lower.contains("<!doctype html") || head.starts_with('<') => {
                "an HTML page".into()
            }
            _ if cut_early => return None,
            _ if self.head.starts_with(b"\x1f\x8b") => "gzip data".into(),
            _ if self.head.contains(&0) => "binary data".into(),
            _ if !self.log().is_empty() => format!("events or JSON of no known API (\"{}\")", excerpt(head, 80)),
            _ => format!("plain text (\"{}\")", excerpt(head, 80)),
        })
    }
}

impl Response {
    fn is_over_at(&self, frame: &Frame) -> bool {
        self.assembler.reply.terminator.is_some()
            && self.decoder.as_ref().is_some_and(|decoder| decoder.starts_at(frame))
    }

    fn read(&mut self, frame: &Frame, micros: u64) {
        if self.assembler.reply.refused.is_some() {
            return;
        }
        let span = (frame.span.start - self.start) as u32..(frame.span.end - self.start) as u32;
        let now = Moment { place: Place { event: self.log.len() as u32, byte: span.start }, micros };
        if self.decoder.is_none() {
            self.decoder = Decoder::recognising(frame);
        }
        let mut block = None;
        let label = self.decoder.as_mut().map_or("unknown", |decoder| {
            decoder.decode(frame, &mut |event| {
                self.content_events += usize::from(!matches!(event, Event::Ping));
                block = self.assembler.apply(event, now, frame.damaged).or(block);
            })
        });
        self.log.push(Logged { span, label, block: block.map(|position| position as u32) });
    }

    fn finish(&mut self, end: usize, unfinished: Option<usize>) {
        let byte = (unfinished.unwrap_or(end) - self.start) as u32;
        self.assembler.finish(Place { event: self.log.len() as u32, byte }, unfinished.map(|start| end - start));
    }

    fn into_decoded(self) -> Decoded {
        let dialect = self.decoder.as_ref().map(Decoder::dialect);
        Decoded { dialect, reply: self.assembler.reply, events: self.log.len() }
    }
}
