//! One section of a request as a list of headings and texts, in which a heading folds the deeper rows after it.

use std::ops::Range;
use std::time::Instant;

use blockstop_wire::words::excerpt;

pub use super::align::Change;
use super::align::{self, Aligned};
use super::parts::Part;
pub use super::parts::PartKind;

const PREVIEW_CHARS: usize = 240;
/// A text in a message starts folded if it has more.
const SHORT_TEXT_BYTES: usize = 2000;
const SHORT_TEXT_LINES: usize = 24;

pub struct Row {
    /// Marks and folds count in these: each heading takes one, and each text its length and one more.
    pub at: u32,
    pub depth: usize,
    pub change: Change,
    pub body: RowBody,
    /// Where it lies in the request's body, if it does.
    pub span: Range<usize>,
}

pub enum RowBody {
    Heading(Heading),
    Text(String),
    CacheMarker(String),
}

pub struct Heading {
    pub kind: PartKind,
    pub label: String,
    /// The start of what it holds, on one line.
    pub preview: String,
    pub note: String,
    /// `None` if it holds nothing to unfold.
    pub starts_folded: Option<bool>,
    /// The position of the first row that it does not hold.
    pub end: usize,
}

impl Row {
    pub fn end_at(&self) -> u32 {
        match &self.body {
            RowBody::Heading(_) | RowBody::CacheMarker(_) => self.at.saturating_add(1),
            RowBody::Text(text) => self.at.saturating_add(text.len() as u32).saturating_add(1),
        }
    }
}

/// All of them, unfolded, for copying.
pub fn all_text(rows: &[Row]) -> String {
    let mut copy = String::new();
    let mut rest = rows;
    while let [row, ..] = rest {
        let (text, skipped) = match &row.body {
            RowBody::Heading(heading) if row.change == Change::Removed => {
                (None, heading.end - (rows.len() - rest.len()))
            }
            _ if row.change == Change::Removed => (None, 1),
            RowBody::Heading(Heading { kind: PartKind::Setting, starts_folded: None, label, preview, .. }) => {
                (Some(&format!("{label}: {preview}")), 1)
            }
            RowBody::Heading(heading) => (Some(&heading.label), 1),
            RowBody::Text(text) => (Some(text), 1),
            RowBody::CacheMarker(_) => (None, 1),
        };
        for line in text.iter().flat_map(|text| text.split('\n')) {
            copy.extend([&"  ".repeat(row.depth), line, "\n"]);
        }
        rest = &rest[skipped..];
    }
    copy
}

pub(super) fn rows_of(parts: &[Aligned], deadline: Instant) -> Vec<Row> {
    let mut writer = RowWriter { rows: Vec::new(), deadline };
    parts.iter().for_each(|part| writer.part(part, 0, true));
    writer.rows
}

struct RowWriter {
    rows: Vec<Row>,
    deadline: Instant,
}

impl RowWriter {
    fn push(&mut self, depth: usize, change: Change, body: RowBody) {
        let at = self.rows.last().map_or(0, Row::end_at);
        self.rows.push(Row { at, depth, change, body, span: 0..0 });
    }

    /// `is_sent` is false inside a part that only the earlier request had.
    fn part(&mut self, aligned: &Aligned, depth: usize, is_sent: bool) {
        let Aligned { change, part, .. } = *aligned;
        let (first, is_sent) = (self.rows.len(), is_sent && change != Change::Removed);
        let is_short = part.text.len() <= SHORT_TEXT_BYTES && part.text.lines().count() <= SHORT_TEXT_LINES;
        if part.kind == PartKind::Text && !part.text.is_empty() && (is_short || part.label.is_empty()) {
            self.text(aligned, depth, change);
        } else {
            self.headed(aligned, depth, is_sent);
        }
        if !is_sent {
            return;
        }
        if let Some(row) = self.rows.get_mut(first) {
            row.span = part.span.clone();
        }
        if let Some(marker) = &part.cache_marker {
            let life = marker.ttl.as_ref().map_or_default(|ttl| format!(", {}", excerpt(ttl, 10)));
            self.push(depth, Change::Same, RowBody::CacheMarker(format!("cache marker{life}")));
        }
    }

    fn headed(&mut self, aligned: &Aligned, depth: usize, is_sent: bool) {
        let Aligned { change, part, before } = *aligned;
        let (first, preview) = (self.rows.len(), preview(part));
        let is_all_shown =
            part.kind == PartKind::Setting && before.is_none() && part.text.len() < 40 && preview == part.text;
        let label = if part.label.is_empty() { "text".into() } else { part.label.clone() };
        let heading = Heading { kind: part.kind, label, preview, note: part.note.clone(), starts_folded: None, end: 0 };
        self.push(depth, change, RowBody::Heading(heading));
        if !is_all_shown {
            self.text(aligned, depth + 1, Change::Same);
        }
        let inner = match before {
            Some(before) => align::by_content(&before.inner, &part.inner, self.deadline),
            None => Aligned::all(&part.inner, Change::Same),
        };
        inner.iter().for_each(|inner| self.part(inner, depth + 1, is_sent));
        let end = self.rows.len();
        if let RowBody::Heading(heading) = &mut self.rows[first].body {
            let is_schema = part.kind == PartKind::Aside && part.label == "schema";
            let starts_open = change == Change::Changed || is_schema || part.kind == PartKind::Message && is_sent;
            heading.starts_folded = (end > first + 1).then_some(!starts_open);
            heading.end = end;
        }
    }

    /// Its lines are compared if it has an earlier version, and are otherwise all marked with `change`.
    fn text(&mut self, Aligned { part, before, .. }: &Aligned, depth: usize, change: Change) {
        match before.filter(|before| before.text != part.text) {
            Some(before) => {
                for (change, text) in align::lines(&before.text, &part.text, self.deadline) {
                    self.push(depth, change, RowBody::Text(text));
                }
            }
            None if part.text.is_empty() => {}
            None => self.push(depth, change, RowBody::Text(part.text.trim_end_matches('\n').into())),
        }
    }
}

fn preview(part: &Part) -> String {
    if !part.text.is_empty() || part.kind == PartKind::Tool {
        return excerpt(&part.text, PREVIEW_CHARS);
    }
    match part.inner.iter().find(|inner| inner.kind != PartKind::Aside).or(part.inner.first()) {
        Some(inner) if inner.kind == PartKind::Text => preview(inner),
        Some(inner) => excerpt(&format!("{} {}", inner.label, preview(inner)), PREVIEW_CHARS),
        None if matches!(part.kind, PartKind::Message | PartKind::Text) => "(empty)".into(),
        None => String::new(),
    }
}
