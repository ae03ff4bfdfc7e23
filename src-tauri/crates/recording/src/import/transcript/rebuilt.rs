//! One response, written out event by event from a transcript's lines.

use std::collections::BTreeMap;

use blockstop_wire::finding::{Code, ExchangeFinding};
use blockstop_wire::json::Fields;
use blockstop_wire::{Dialect, Json};

use super::threads::time_of;
use crate::exchange::Exchange;
use crate::import::imported::{Imported, Keep};
use crate::origin::{FileOrigin, FilePlace, Form, Mark};
use crate::recording::{Recording, RequestHead, ResponseHead};
use crate::thread::link::ThreadStep;

pub struct RebuiltResponse {
    dialect: Dialect,
    started_at: i64,
    status: Option<u16>,
    body: Vec<u8>,
    marks: Vec<Mark>,
    remarks: Vec<ExchangeFinding>,
    pub step: ThreadStep<usize>,
}

/// Turns one agent's lines into responses.
pub trait Rebuild {
    /// Adds to `done` the responses that no later line can add to.
    fn take(&mut self, line: &Fields, place: FilePlace, done: &mut Vec<RebuiltResponse>);

    /// The response that the latest lines were part of.
    fn latest(&mut self) -> Option<&mut RebuiltResponse>;

    /// `is_cut` says that the file ends inside a line.
    fn finish(&mut self, is_cut: bool, done: &mut Vec<RebuiltResponse>);
}

impl RebuiltResponse {
    /// One that starts at this line, and has its date.
    pub fn new(dialect: Dialect, line: &Fields) -> Self {
        let (started_at, step) = (time_of(line).unwrap_or(0), ThreadStep::default());
        Self { dialect, started_at, status: None, body: Vec::new(), marks: Vec::new(), remarks: Vec::new(), step }
    }

    /// One that is an error, as an event or, with a status, as the body of an HTTP error.
    pub fn failed(dialect: Dialect, line: &Fields, place: FilePlace, status: Option<u16>, error: &Fields) -> Self {
        let status = status.filter(|status| (400..600).contains(status));
        let mut response = Self { status, ..Self::new(dialect, line) };
        response.write(place, error);
        if status.is_some() {
            response.body = Json::of(error).text().into();
        }
        response
    }

    pub fn write(&mut self, place: FilePlace, event: &Fields) {
        if self.marks.last().is_none_or(|last| last.place != place) {
            self.marks.push(Mark { offset: self.body.len() as u32, place });
        }
        self.body.extend((self.dialect.api().framed)(Json::of(event).on_one_line().text()));
    }

    /// Adds an event that belongs to the same line as the one before it.
    pub fn append(&mut self, event: &Fields) {
        self.write(self.marks.last().map_or_default(|last| last.place), event);
    }

    pub fn bytes(&self) -> usize {
        self.body.len()
    }

    /// Says what the transcript does not hold of it.
    pub fn falls_short(&mut self, message: String) {
        const MOST: usize = 20;
        if self.remarks.len() < MOST {
            self.remarks.push(ExchangeFinding::new(Code::NotRecorded, message));
        }
    }

    pub fn into_imported(self, form: Form, keep: Keep) -> Imported {
        let head = self.status.map(|status| ResponseHead::new(status, std::iter::empty(), 0));
        let recording = Recording {
            started_at: self.started_at,
            remarks: self.remarks,
            origin: Some(FileOrigin { form, marks: self.marks }),
            ..Recording::saved(RequestHead::default(), head, self.body)
        };
        Imported {
            step: self.step,
            ..Imported::of(Exchange::new(recording, None, BTreeMap::new()), String::new(), keep)
        }
    }
}

/// The provider's own error, where an agent's words about it hold its JSON.
pub fn quoted_error(words: &str) -> Option<Json> {
    let mut values = serde_json::Deserializer::from_str(&words[words.find('{')?..]).into_iter::<Fields>();
    let body = values.next()?.ok()?;
    body.get("error").filter(|error| error.text().starts_with('{')).cloned()
}
