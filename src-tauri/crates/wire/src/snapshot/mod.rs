//! A tool input so far, for display only. Nothing turns a snapshot into a runnable input.
//!
//! It is a flat list of rows that point into the raw text. Rows are only ever appended, and only the
//! last one grows, so a view can pick up where it left off.

mod node;
mod parse;
mod string;

use std::ops::Range;

pub use parse::SyntaxError;
pub use string::Characters;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A key whose value has not begun.
    Pending,
    Object,
    Array,
    ObjectEnd,
    ArrayEnd,
    String,
    Number,
    /// `true`, `false` or `null`.
    Literal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub depth: u8,
    pub kind: Kind,
    start: u32,
    key_end: u32,
    value_start: u32,
    end: u32,
}

impl Row {
    pub fn is_container(&self) -> bool {
        matches!(self.kind, Kind::Object | Kind::Array)
    }

    /// The whole row in the raw text, from its key to the end of its value or bracket.
    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The key with its quotes, as far as it has arrived. Empty outside objects.
    pub fn key(&self) -> Range<usize> {
        self.start as usize..self.key_end as usize
    }

    /// The value as far as it has arrived; for a container, its bracket alone.
    pub fn value(&self) -> Range<usize> {
        self.value_start as usize..self.end as usize
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    rows: Vec<Row>,
    open: Vec<Container>,
    state: parse::State,
    /// How much of the raw text has been read.
    read: usize,
    error: Option<SyntaxError>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Container {
    row: usize,
    children: usize,
}

impl Snapshot {
    pub fn of(raw: &str) -> Self {
        let mut snapshot = Self::default();
        snapshot.advance(raw);
        snapshot
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The first byte that no JSON text could have there. Reading stops at it.
    pub fn error(&self) -> Option<SyntaxError> {
        self.error
    }

    /// The rows of the objects and arrays that have not closed, outermost first.
    pub fn open_containers(&self) -> impl DoubleEndedIterator<Item = &Row> + ExactSizeIterator {
        self.open.iter().map(|container| &self.rows[container.row])
    }

    /// The path of the value being written, such as `days[1].plan`.
    pub fn open_path(&self, raw: &str) -> String {
        let leaf = self.rows.len().checked_sub(1).filter(|_| self.is_inside_row());
        let children = self.open.iter().skip(1).map(|container| container.row).chain(leaf);
        let mut path = String::new();
        for (parent, child) in self.open.iter().zip(children) {
            if self.rows[parent.row].kind == Kind::Array {
                path += &format!("[{}]", parent.children.saturating_sub(1));
            } else {
                path.extend((!path.is_empty()).then_some('.'));
                path.extend(Characters::of(raw, self.rows[child].key()).map(|(_, char)| char).take(60));
            }
        }
        path
    }
}
