//! What the window asks for, and the lines that it gets.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A range of bytes of a source's text, or of events.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Mark(pub u32, pub u32);

impl From<Range<usize>> for Mark {
    fn from(range: Range<usize>) -> Self {
        Self(range.start as u32, range.end as u32)
    }
}

impl Mark {
    pub fn holds(self, at: u32) -> bool {
        (self.0..self.1).contains(&at)
    }
}

#[derive(Debug, Default, Deserialize, TS)]
pub struct Viewport {
    pub columns: usize,
    /// `None` asks for the last lines.
    pub from: Option<usize>,
    pub count: usize,
    pub mark: Option<Mark>,
    /// Narrows a mark of events to those that brought a fragment of this call, since others may lie between them.
    pub marked_call: Option<usize>,
    pub filter: PageFilter,
}

/// What the user has hidden.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, TS)]
pub struct PageFilter {
    /// A byte of each folded value's key, or its first byte if it has no key.
    pub folded: Vec<u32>,
    pub events: EventFilter,
}

/// An empty text passes every event.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, TS)]
pub struct EventFilter {
    pub block: Option<u32>,
    pub kind: Option<String>,
    pub text: String,
}

#[derive(Debug, Default, Serialize, TS)]
#[ts(export)]
pub struct Page {
    pub total: usize,
    pub from: usize,
    pub lines: Vec<Line>,
    /// The line on which the mark begins.
    pub marked: Option<usize>,
    /// A few words about the whole source.
    pub note: String,
}

#[derive(Debug, Default, PartialEq, Serialize, TS)]
pub struct Line {
    pub indent: usize,
    pub spans: Vec<Span>,
    /// The value being written ends on this line.
    pub open: bool,
    /// Whether the value that starts here is folded, if it can be.
    pub folded: Option<bool>,
}

/// A style, a text, the byte or the event that it starts at, and whether it is within the mark.
#[derive(Debug, PartialEq, Serialize, TS)]
pub struct Span(pub Style, pub String, pub u32, pub bool);

impl Line {
    pub fn text(&self) -> String {
        self.spans.iter().fold(" ".repeat(self.indent), |text, span| text + &span.1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    Plain,
    Key,
    String,
    Number,
    Literal,
    Dim,
    /// Not in the text: a bracket that is still to come, or the sign for a line break.
    Ghost,
    /// A character that would be invisible, spelt as an escape.
    Escape,
    Bad,
    /// Every other fragment.
    Odd,
    Newest,
    Added,
    Removed,
    Changed,
    /// A result that is an error, or a count of broken calls.
    Failed,
    /// The line of a patch that names a file, or the role of a message.
    Heading,
}

impl Viewport {
    /// The lines asked for, out of `total`.
    pub fn page(&self, total: usize, line: impl FnMut(usize) -> Line) -> Page {
        let count = self.count.min(500);
        let from = self.from.unwrap_or(total).min(total.saturating_sub(count));
        Page { total, from, lines: (from..total.min(from + count)).map(line).collect(), ..Page::default() }
    }
}
