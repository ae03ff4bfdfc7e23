//! Walks the rows of an input, and knows the way to each.

use std::ops::{ControlFlow, Range};

use crate::reply::Call;
use crate::snapshot::{Characters, Row, RowKind};
use crate::words::excerpt;

#[derive(Clone)]
pub enum Step {
    /// Where the key lies in the text, with its quotes.
    Key(Range<usize>),
    Index(usize),
}

/// One member or item of an input, at any depth.
pub struct Member<'a> {
    pub text: &'a str,
    pub row: &'a Row,
    pub path: &'a [Step],
    /// How much of the raw text lies before `text`.
    skipped: usize,
}

impl Member<'_> {
    /// With its quotes and escapes, as far as it arrived. `None` if it is no string.
    pub fn raw_string(&self) -> Option<&str> {
        (self.row.kind == RowKind::String).then(|| &self.text[self.row.value()])
    }

    /// Where the value starts in the call's raw text.
    pub fn value_start(&self) -> usize {
        self.skipped + self.row.value().start
    }

    /// Where this byte of the decoded value lies in the call's raw text.
    pub fn raw_offset(&self, decoded: usize) -> usize {
        let mut read = 0;
        let found = Characters::of(self.text, self.row.value()).find(|(_, char)| {
            read += char.len_utf8();
            read > decoded
        });
        found.map_or(self.value_start(), |(at, _)| self.skipped + at)
    }

    /// Such as `days[1].plan`.
    pub fn label(&self) -> String {
        let steps = self.path.iter().map(|step| match step {
            Step::Key(key) => format!(".{}", decode(&self.text[key.clone()])),
            Step::Index(index) => format!("[{index}]"),
        });
        excerpt(steps.collect::<String>().trim_prefix("."), 120)
    }
}

/// What a JSON string holds, as far as it arrived.
pub fn decode(raw: &str) -> String {
    serde_json::from_str(raw).unwrap_or_else(|_| Characters::of(raw, 0..raw.len()).map(|(_, char)| char).collect())
}

pub fn visit_members<T>(call: &Call, mut visit: impl FnMut(Member) -> ControlFlow<T>) -> Option<T> {
    let (text, snapshot) = call.effective_input();
    let skipped = call.raw.as_str().len() - text.len();
    let mut path: Vec<Step> = Vec::new();
    for row in snapshot.rows() {
        let depth = usize::from(row.depth);
        if depth == 0 || matches!(row.kind, RowKind::ObjectEnd | RowKind::ArrayEnd) {
            continue;
        }
        let step = match path.get(depth - 1) {
            _ if !row.key().is_empty() => Step::Key(row.key()),
            Some(Step::Index(before)) => Step::Index(before + 1),
            _ => Step::Index(0),
        };
        path.truncate(depth - 1);
        path.push(step);
        if let ControlFlow::Break(found) = visit(Member { text, row, path: &path, skipped }) {
            return Some(found);
        }
    }
    None
}
