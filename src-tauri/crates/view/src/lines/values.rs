//! Picking, searching and copying values in any source that is drawn as a tree.

use blockstop_wire::request_check::span_of;
use blockstop_wire::snapshot::{Characters, RowKind, Snapshot};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::page::Mark;

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum ValueLookup {
    /// The value at this byte.
    At(usize),
    /// One of a text's occurrences, counted round from either end.
    Find(String, i64),
    /// The value at a path such as `messages[2]`.
    Path(String),
}

#[derive(Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct FoundValue {
    /// The value with its key, or the occurrence.
    pub mark: Mark,
    pub path: String,
    /// Which occurrence it is, from 1, and how many there are.
    pub found: (usize, usize),
}

pub fn find_value(text: &str, snapshot: &Snapshot, lookup: &ValueLookup) -> Option<FoundValue> {
    let (span, found) = match lookup {
        ValueLookup::At(at) => {
            let row = snapshot.row_at(*at)?;
            (snapshot.rows()[row].span().start..snapshot.end_of(row), (1, 1))
        }
        ValueLookup::Path(path) => return find_value(text, snapshot, &ValueLookup::At(span_of(text, path)?.start)),
        ValueLookup::Find(wanted, nth) => {
            let hits = snapshot.find(text, wanted);
            let nth = nth.checked_rem_euclid(hits.len() as i64)? as usize;
            (hits[nth].clone(), (nth + 1, hits.len()))
        }
    };
    Some(FoundValue { path: snapshot.path_of(text, snapshot.row_at(span.start)?), mark: span.into(), found })
}

/// A string's decoded text, or any other value's JSON as it arrived.
pub fn value_text(text: &str, snapshot: &Snapshot, at: usize) -> Option<String> {
    let position = snapshot.row_at(at)?;
    Some(match snapshot.rows()[position] {
        row if row.kind == RowKind::String => Characters::of(text, row.value()).map(|(_, char)| char).collect(),
        row => text[row.value().start..snapshot.end_of(position)].to_owned(),
    })
}
