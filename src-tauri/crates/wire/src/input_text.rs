//! A call's input as text to search, in which an escape hides nothing.

use std::ops::Range;

use crate::snapshot::{RowKind, Snapshot};

/// Its keys and values, each after a space.
pub fn input_text(raw: &str) -> String {
    // The snapshot reads objects, and a freeform call's input is a string.
    if let Ok(text) = serde_json::from_str::<String>(raw) {
        return format!(" {text}");
    }
    let decoded =
        |span: Range<usize>| serde_json::from_str::<String>(&raw[span.clone()]).unwrap_or_else(|_| raw[span].into());
    Snapshot::of(raw).rows().iter().fold(String::new(), |mut words, row| {
        let value = match row.kind {
            RowKind::String => decoded(row.value()),
            RowKind::Number | RowKind::Literal => raw[row.value()].to_owned(),
            _ => String::new(),
        };
        let key = if row.key().is_empty() { String::new() } else { decoded(row.key()) };
        words.extend([" ", &key, " ", &value]);
        words
    })
}
