//! Picking, searching and copying values in any source that is drawn as a tree.

use blockstop_wire::snapshot::{Characters, Kind, Snapshot};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Mark, Source};
use crate::view::Until;
use crate::{Engine, Result};

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum Lookup {
    /// The value at this byte.
    At(usize),
    /// One of a text's occurrences, counted round from either end.
    Find(String, i64),
}

#[derive(Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct Node {
    /// The value with its key, or the occurrence.
    pub mark: Mark,
    pub path: String,
    /// Which occurrence it is, from 1, and how many there are.
    pub found: (usize, usize),
}

impl Engine {
    pub fn node(&self, source: Source, until: Until, lookup: &Lookup) -> Result<Option<Node>> {
        self.tree(source, until, |text, snapshot| {
            let (span, found) = match lookup {
                Lookup::At(at) => {
                    let row = snapshot.row_at(*at)?;
                    (snapshot.rows()[row].span().start..snapshot.end_of(row), (1, 1))
                }
                Lookup::Find(wanted, nth) => {
                    let hits = snapshot.find(text, wanted);
                    let nth = nth.checked_rem_euclid(hits.len() as i64)? as usize;
                    (hits[nth].clone(), (nth + 1, hits.len()))
                }
            };
            Some(Node { path: snapshot.path_of(text, snapshot.row_at(span.start)?), mark: span.into(), found })
        })
    }

    /// A string's decoded text, or any other value's JSON as it arrived.
    pub fn value_text(&self, source: Source, until: Until, at: usize) -> Result<String> {
        let value = self.tree(source, until, |text, snapshot| {
            let position = snapshot.row_at(at)?;
            Some(match snapshot.rows()[position] {
                row if row.kind == Kind::String => Characters::of(text, row.value()).map(|(_, char)| char).collect(),
                row => text[row.value().start..snapshot.end_of(position)].to_owned(),
            })
        });
        Ok(value?.unwrap_or_default())
    }

    fn tree<T>(
        &self,
        source: Source,
        until: Until,
        read: impl FnOnce(&str, &Snapshot) -> Option<T>,
    ) -> Result<Option<T>> {
        if let Source::Snapshot { attempt, block } = source {
            return self.at(attempt, until, |scene| {
                scene.call(block).map(|call| call.meant()).and_then(|(text, snapshot)| read(text, snapshot))
            });
        }
        self.document(source).map(|document| read(&document.text, &document.snapshot))
    }
}
