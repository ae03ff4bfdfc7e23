//! Logs and prints: text in which a model's events stand among other things, as JSON or as an SDK printed them.
//!
//! Lines flow one way: `scan` finds literals, `entries` says which are events or requests, and `exchanges` sorts those
//! into responses. Each response becomes a plain dump of its events, with marks that lead back to the file.

mod entries;
mod exchanges;
mod keys;
mod literal;
mod prefix;
mod print;
mod response;
mod scan;
mod shapes;

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};

use blockstop_wire::limits::EVENT_BYTES;

use super::error::ImportError;
use super::exchanges::ExchangeReader;
use super::imported::{Imported, Keep, OnImported, SavedExchange};
use crate::origin::{FileOrigin, FilePlace, Form, Mark};
use crate::recording::{CloseReason, Recording, RequestHead, ResponseHead};
use crate::redact::secrets::Secrets;
use crate::saved_form::allow_for_form;
use entries::{EntryContent, EntryReader, LogEntry, OnEntry};
use exchanges::{ExchangeSorter, LoggedExchange};
use response::{LoggedRequest, LoggedResponse};
pub use shapes::is_log_record;

/// Returns whether it found any exchange.
pub fn read(source: impl Read, keep: Keep, found: OnImported) -> Result<bool, ImportError> {
    let secrets = Secrets::default();
    let mut lines = LineReader::new(source, &secrets);
    let mut sorter = ExchangeSorter::new(keep == Keep::Recordings);
    let mut importer = LogImporter { reader: ExchangeReader::new(keep), secrets: &secrets, exchanges: 0 };
    let mut first_unreadable = None;
    let failure = loop {
        let mut has_news = false;
        let more = lines.read_line(&mut |entry| {
            has_news = true;
            if !secrets.known().is_empty() {
                sorter.keep_bodies();
            }
            if matches!(entry.content, EntryContent::Unreadable(_)) {
                first_unreadable.get_or_insert(entry.place.line);
            }
            sorter.add(entry);
        });
        while has_news && let Some(exchange) = sorter.take_settled() {
            if !importer.import(exchange).is_none_or(&mut *found) {
                return Ok(true);
            }
        }
        match more {
            Ok(true) => {}
            Ok(false) => break None,
            Err(error) => break Some(error),
        }
    };
    sorter.into_rest().filter_map(|exchange| importer.import(exchange)).all(found);
    let unreadable = first_unreadable.filter(|_| importer.exchanges == 0).map(ImportError::UnreadableEvents);
    failure.or(unreadable).map_or(Ok(importer.exchanges > 0), Err)
}

/// What the start of a file holds, for telling a log from a plain stream.
#[derive(Default)]
pub struct LogSurvey {
    /// Events, requests and `[DONE]`.
    pub entries: usize,
    pub has_omission: bool,
    pub secrets: Secrets,
}

pub fn survey(start: &[u8]) -> LogSurvey {
    let secrets = Secrets::default();
    let (mut lines, mut survey) = (LineReader::new(start, &secrets), LogSurvey::default());
    let mut count = |entry: LogEntry| match entry.content {
        EntryContent::Omission => survey.has_omission |= survey.entries > 0,
        EntryContent::Unreadable(_) | EntryContent::Data { .. } => {}
        EntryContent::Event(..) | EntryContent::Request(_) | EntryContent::Done => survey.entries += 1,
    };
    while lines.read_line(&mut count).unwrap_or(false) {}
    LogSurvey { secrets, ..survey }
}

struct LineReader<'a, R> {
    source: BufReader<R>,
    line: Vec<u8>,
    /// Of the next line.
    place: FilePlace,
    entries: EntryReader,
    secrets: &'a Secrets,
}

impl<'a, R: Read> LineReader<'a, R> {
    fn new(source: R, secrets: &'a Secrets) -> Self {
        let source = BufReader::with_capacity(64 << 10, source);
        Self {
            source,
            line: Vec::new(),
            place: FilePlace { line: 1, byte: 0 },
            entries: EntryReader::default(),
            secrets,
        }
    }

    /// Returns whether there was one.
    fn read_line(&mut self, found: OnEntry) -> Result<bool, ImportError> {
        self.line.clear();
        let length = self.source.by_ref().take(EVENT_BYTES as u64 + 1).read_until(b'\n', &mut self.line)?;
        if length == 0 || length > EVENT_BYTES {
            self.entries.finish(found);
            return if length == 0 { Ok(false) } else { Err(ImportError::LongLine(self.place.line)) };
        }
        let text = match self.line.contains(&0x1b) {
            true => Cow::Owned(anstream::adapter::strip_bytes(&self.line).into_vec()),
            false => Cow::Borrowed(&self.line),
        };
        let text = text.trim_suffix(b"\n").trim_suffix(b"\r");
        // A web page indents with no-break spaces, which are as long as two plain ones.
        let rest = str::from_utf8(text).map_or(text, |text| text.trim_start_matches([' ', '\u{a0}']).as_bytes());
        let indent = &text[..text.len() - rest.len()];
        let text: Cow<[u8]> =
            if indent.is_ascii() { text.into() } else { [&b" ".repeat(indent.len()), rest].concat().into() };
        // What a model wrote is never a key of the user's.
        let mut is_of_model = self.entries.is_open();
        self.entries.push(&text, self.place, true, &mut |entry| {
            is_of_model |= !matches!(entry.content, EntryContent::Request(_));
            found(entry);
        });
        if !is_of_model {
            keys::learn_keys(&text, self.secrets);
        }
        self.place = FilePlace { line: self.place.line + 1, ..self.place.advanced(length as u32) };
        Ok(true)
    }
}

struct LogImporter<'a> {
    reader: ExchangeReader,
    secrets: &'a Secrets,
    exchanges: usize,
}

impl LogImporter<'_> {
    /// `None` for what only looked like an event.
    fn import(&mut self, exchange: LoggedExchange) -> Option<Imported> {
        let imported = match exchange {
            LoggedExchange::RequestAlone(LoggedRequest { body, place, gap }) => {
                let recording = Recording {
                    origin: Some(FileOrigin { form: Form::Request, marks: vec![Mark { offset: 0, place }] }),
                    remarks: gap.into_iter().collect(),
                    ..Recording::bare(None, CloseReason::NotSaved)
                };
                self.with_request(recording, body)
            }
            LoggedExchange::Response(response) if response.says_nothing() => return None,
            LoggedExchange::Response(response) => self.response(*response),
        };
        self.exchanges += 1;
        Some(imported)
    }

    fn response(&mut self, response: LoggedResponse) -> Imported {
        let gap = response.gap();
        let LoggedResponse { mut pipeline, body, bytes, origin, request, status, .. } = response;
        let Some(body) = body else {
            pipeline.finish();
            pipeline.add_findings(gap.iter().map(Into::into).collect());
            allow_for_form(Some(origin.form), &mut pipeline);
            return Imported { entry: Some(self.exchanges), ..Imported::bare(pipeline.into_last(), bytes, origin) };
        };
        drop(pipeline);
        let head = status.map(|status| ResponseHead::new(status, std::iter::empty(), 0));
        let recording = Recording {
            origin: Some(origin),
            remarks: gap.into_iter().collect(),
            ..Recording::saved(RequestHead::default(), head, body)
        };
        self.with_request(recording, request.map_or_default(|request| request.body))
    }

    fn with_request(&mut self, mut recording: Recording, request: String) -> Imported {
        let keys = self.secrets.with_request(None, std::iter::empty(), &request);
        recording.mask(keys.clone());
        let line = recording.origin.as_ref().and_then(|origin| origin.place(0)).unwrap_or_default().line;
        let saved = SavedExchange::of(recording, keys.mask(request));
        self.reader.read(self.exchanges, &format!("the response at line {line}"), saved)
    }
}

/// The JSON for one object as Python or JavaScript writes it. `None` if it is neither, or some of it was left out.
pub fn printed_object(text: &str) -> Option<String> {
    print::read(text, literal::LiteralKind::Object).filter(|print| print.gap.is_none()).map(|print| print.json)
}
