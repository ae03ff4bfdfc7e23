//! One response body, from bytes to reply. Live streams, stored recordings and files all pass here.

use std::ops::Range;

use crate::any_dialect::starts_like_request;
use crate::diagnosis::{self, Context};
use crate::dialect::{Decoder, Dialect, before_dialect, note_damage, read_error};
use crate::event::{Event, FrameKind, FrameLabel, ProviderError, Terminator};
use crate::finding::{Finding, Place};
use crate::frame::{Container, Frame, Framer, FramingError, has_prelude, push_ahead};
use crate::limits;
use crate::reply::{Assembler, EventStamp, LoggedEvent, Reply};
use crate::request::RequestInfo;
use crate::rewind::RecordedEvents;
use crate::words::{excerpt, is_page};

/// How much of a body is kept for saying what it is, should it be no stream.
const HEAD_BYTES: usize = 2048;

#[derive(Default)]
pub struct Pipeline {
    framer: Framer,
    response: Response,
    head: Vec<u8>,
    finished: bool,
    /// Whether a start after a stop begins a new response, as it does in a saved file.
    splits: bool,
    earlier: Vec<DecodedResponse>,
}

/// A finished response from a saved file.
#[derive(Debug)]
pub struct DecodedResponse {
    /// `None` if the stream broke off inside its first event.
    pub dialect: Option<Dialect>,
    pub reply: Reply,
    pub events: usize,
    /// Where its events lie in the file, without whatever stands before and after them.
    pub span: Range<usize>,
}

#[derive(Default)]
struct Response {
    decoder: Option<Decoder>,
    assembler: Assembler,
    log: Vec<LoggedEvent>,
    labels: Vec<&'static str>,
    /// Where its offsets count from.
    start: usize,
    span: Option<Range<usize>>,
    content_events: usize,
    chunks: usize,
    recorded: Option<RecordedEvents>,
}

impl Pipeline {
    /// For a saved file, which may hold several responses one after another.
    pub fn splitting() -> Self {
        Self { splits: true, ..Self::default() }
    }

    /// For a response that may be shown as it stood at an earlier event.
    pub fn rewindable() -> Self {
        Self {
            response: Response { recorded: Some(RecordedEvents::default()), ..Response::default() },
            ..Self::default()
        }
    }

    pub fn recorded_events(&self) -> Option<&RecordedEvents> {
        self.response.recorded.as_ref()
    }

    pub fn container(&self) -> Option<Container> {
        self.framer.progress().container
    }

    /// Reads the next chunk, which arrived `micros` after the request was sent.
    pub fn push(&mut self, bytes: &[u8], micros: u64) {
        if self.finished || self.has_given_up() {
            return;
        }
        self.head.extend(bytes.iter().take(HEAD_BYTES - self.head.len()));
        if self.framer.progress().offset - self.response.start + bytes.len() > limits::RESPONSE_BYTES {
            return self.response.assembler.refuse("The response", limits::RESPONSE_BYTES);
        }
        self.response.chunks += 1;
        if self.response.chunks > limits::RESPONSE_CHUNKS {
            let why = format!("The response came in more than the limit of {} chunks.", limits::RESPONSE_CHUNKS);
            return self.response.assembler.give_up(why);
        }
        let framed = push_ahead(&mut self.framer, bytes, &mut |frame| {
            if self.splits && self.response.is_over_at(frame) {
                let next = Response { start: frame.span.start, ..Response::default() };
                let mut over = std::mem::replace(&mut self.response, next);
                over.finish(frame.span.start, None, None);
                self.earlier.push(over.into_decoded());
            }
            self.response.read(frame, micros);
        });
        match framed {
            Ok(()) => {}
            Err(FramingError::TooLarge) => self.response.assembler.refuse("An event", limits::EVENT_BYTES),
            Err(FramingError::Checksum) => self.response.assembler.reply.corrupt = true,
        }
    }

    /// The body has ended, well or not. Every call has a verdict afterwards.
    pub fn finish(&mut self) {
        self.finish_for(None);
    }

    /// The same, with the request's tools and output limit as evidence for the findings.
    pub fn finish_for(&mut self, request: Option<&RequestInfo>) {
        if !std::mem::replace(&mut self.finished, true) {
            self.response.finish(self.framer.progress().offset, self.framer.progress().unfinished, request);
        }
    }

    /// Ends it without a word on how it ended, for a body that is missing or in no known API.
    pub fn leave_unjudged(&mut self) {
        self.finished = true;
        self.response.assembler.reply.findings.clear();
    }

    /// Finishes a response whose status says that its body is an error, not a reply. `named` is the kind
    /// of error that a header gave.
    pub fn fail(&mut self, status: u16, body: &str, named: Option<&str>) {
        let message = if is_page(body) { "an HTML page".into() } else { excerpt(body, 200) };
        let mut error = read_error(body, named).unwrap_or(ProviderError {
            kind: String::new(),
            message,
            retryable: None,
            generation: None,
        });
        error.kind = format!("HTTP {status} {}", error.kind.trim_start_matches("an error")).trim().to_owned();
        self.response.assembler.apply(Event::Error(error));
        self.finish();
    }

    /// Whether nothing more will be read, because of a size limit or a bad checksum.
    pub fn has_given_up(&self) -> bool {
        self.reply().refused.is_some() || self.reply().corrupt
    }

    pub fn reply(&self) -> &Reply {
        &self.response.assembler.reply
    }

    /// Adds findings that take more than the body to make.
    pub fn add_findings(&mut self, findings: Vec<Finding>) {
        self.response.assembler.reply.findings.extend(findings);
    }

    pub fn findings_mut(&mut self) -> &mut Vec<Finding> {
        &mut self.response.assembler.reply.findings
    }

    /// Whether this event of a dump would begin another response.
    pub fn is_over_at(&self, json: &str) -> bool {
        self.response.is_over_at(&Frame::dumped(json))
    }

    /// Whether an event has begun and not ended.
    pub fn is_inside_event(&self) -> bool {
        self.framer.progress().unfinished.is_some()
    }

    /// Adds what only the connection can tell to the finding about a drop.
    pub fn explain_drop(&mut self, why: &str) {
        diagnosis::dropped::add_cause(&mut self.response.assembler.reply, why);
    }

    /// For a reply that has all its findings, and that the user ended.
    pub fn mark_stopped(&mut self) {
        diagnosis::dropped::mark_stopped(&mut self.response.assembler.reply);
    }

    /// Each label in the log, once.
    pub fn labels(&self) -> &[&'static str] {
        &self.response.labels
    }

    pub fn log(&self) -> &[LoggedEvent] {
        &self.response.log
    }

    /// `None` until an event of a known dialect has arrived.
    pub fn dialect(&self) -> Option<Dialect> {
        self.response.dialect()
    }

    /// Grows when a block opens or gets its verdict, and when the reply ends.
    pub fn milestones(&self) -> u64 {
        self.response.assembler.milestones
    }

    /// The first block that may have changed since the last call, so that a reply of many is not gone through each time.
    pub fn take_changed_from(&mut self) -> usize {
        let assembler = &mut self.response.assembler;
        std::mem::replace(&mut assembler.changed_from, assembler.reply.blocks.len())
    }

    /// Grows with every event but a ping.
    pub fn content_events(&self) -> usize {
        self.response.content_events
    }

    /// The responses that a splitting pipeline has finished since the last call.
    pub fn take_earlier(&mut self) -> Vec<DecodedResponse> {
        std::mem::take(&mut self.earlier)
    }

    pub fn into_last(mut self) -> DecodedResponse {
        self.finish();
        self.response.into_decoded()
    }

    /// What the body is, if it is not even the beginning of a stream.
    pub fn looks_like(&self) -> Option<String> {
        let head = String::from_utf8_lossy(&self.head);
        let head = head.trim_start_matches('\u{feff}').trim();
        let lower = head.to_ascii_lowercase();
        let only_pings = self.log().iter().all(|logged| logged.kind == FrameKind::Ping);
        let begun = !self.log().is_empty()
            || self.framer.progress().unfinished.is_some() && (!self.reply().corrupt || has_prelude(&self.head));
        let magic: [(&[u8], _); 4] =
            [(b"\x1f\x8b", "gzip data"), (b"PK\x03", "a zip archive"), (b"%PDF", "a PDF"), (b"\x89PNG", "an image")];
        Some(match head {
            _ if self.dialect().is_some() || self.reply().refused.is_some() => return None,
            "" => "nothing at all".into(),
            _ if let Some((_, what)) = magic.iter().find(|(start, _)| self.head.starts_with(start)) => (*what).into(),
            _ if lower.contains("<html") || lower.contains("<!doctype html") || is_page(head) => "an HTML page".into(),
            _ if only_pings && begun => return None,
            _ if self.head.contains(&0) => "binary data, or UTF-16 with no byte-order mark".into(),
            _ if starts_like_request(head) => "a request, not its response".into(),
            _ if !self.log().is_empty() => format!("events or JSON of no known API (\"{}\")", excerpt(head, 80)),
            _ => format!("plain text (\"{}\")", excerpt(head, 80)),
        })
    }
}

impl Response {
    fn dialect(&self) -> Option<Dialect> {
        self.decoder.as_ref().map(|decoder| decoder.dialect)
    }

    fn offset(&self, in_file: usize) -> u32 {
        in_file.saturating_sub(self.start) as u32
    }

    fn is_over_at(&self, frame: &Frame) -> bool {
        let Reply { terminator, stop, error, .. } = &self.assembler.reply;
        let stopped = terminator.is_some() || stop.is_some() || error.is_some();
        let in_another_dialect = || {
            Dialect::recognise(frame)
                .is_some_and(|other| Some(other.dialect) != self.dialect() && other.state.starts_at(frame))
        };
        stopped && (self.decoder.as_ref().is_some_and(|decoder| decoder.state.starts_at(frame)) || in_another_dialect())
    }

    fn read(&mut self, frame: &Frame, micros: u64) {
        if self.assembler.reply.refused.is_some() {
            return;
        }
        let span = self.offset(frame.span.start)..self.offset(frame.span.end);
        let now = EventStamp { place: Place { event: self.log.len() as u32, byte: span.start }, micros };
        if self.decoder.is_none() {
            self.decoder = Dialect::recognise(frame);
        }
        self.assembler.begin_frame(now);
        if let Some(recorded) = &mut self.recorded {
            recorded.begin_frame(now);
        }
        let (mut block, mut has_content) = (None, false);
        let mut apply = |event: Event| {
            has_content |= !matches!(event, Event::Ping);
            if let Some(recorded) = &mut self.recorded {
                recorded.record(&event);
            }
            block = self.assembler.apply(event).or(block);
        };
        let FrameLabel { text: label, kind } = match &mut self.decoder {
            Some(decoder) => {
                note_damage(frame, &mut apply);
                decoder.state.decode(frame, &mut apply)
            }
            None => before_dialect(frame, &mut apply),
        };
        if self.decoder.is_some() {
            self.span.get_or_insert(frame.span.clone()).end = frame.span.end;
        }
        self.content_events += usize::from(has_content);
        if self.log.last().is_none_or(|last| !std::ptr::eq(last.label, label)) && !self.labels.contains(&label) {
            self.labels.push(label);
        }
        self.log.push(LoggedEvent {
            span,
            label,
            kind,
            block: block.map(|position| position as u32),
            micros,
            has_content,
        });
        if self.assembler.decoded_bytes >= limits::DECODED_BYTES {
            self.assembler.refuse("The decoded reply", limits::DECODED_BYTES);
        }
    }

    fn finish(&mut self, end: usize, unfinished: Option<usize>, request: Option<&RequestInfo>) {
        let place = Place { event: self.log.len() as u32, byte: self.offset(unfinished.unwrap_or(end)) };
        if self.assembler.reply.stop.is_some()
            && self.decoder.as_ref().is_some_and(|decoder| decoder.state.needs_no_terminator())
        {
            self.assembler.apply(Event::End(Terminator::LastEvent));
        }
        if let Some(start) = unfinished {
            self.span.get_or_insert(start..end).end = end;
        }
        self.assembler.finish();
        let findings = diagnosis::explain(&Context {
            reply: &self.assembler.reply,
            request,
            log: &self.log,
            stopped: self.assembler.ended_at.unwrap_or(place),
            end: place,
            unfinished: unfinished.map(|start| end.saturating_sub(start)),
        });
        self.assembler.reply.findings.extend(findings);
    }

    fn into_decoded(self) -> DecodedResponse {
        DecodedResponse {
            dialect: self.dialect(),
            reply: self.assembler.reply,
            events: self.log.len(),
            span: self.span.unwrap_or_default(),
        }
    }
}
