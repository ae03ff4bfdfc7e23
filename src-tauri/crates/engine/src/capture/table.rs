//! A capture as a table that filters and groups, handed out a screenful at a time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::summary::Group;
use super::{Summary, Tally};
use crate::view::size;
use crate::{AttemptId, CaptureId, Engine, Result};

const MOST_GROUPS: usize = 100;

#[derive(Debug, Default, Deserialize, TS)]
pub struct Filter {
    pub broken: bool,
    pub finding: Option<String>,
    pub tool: Option<String>,
}

#[derive(Debug, Deserialize, TS)]
#[ts(export)]
pub struct TableRequest {
    pub capture: CaptureId,
    pub filter: Filter,
    pub from: usize,
    pub count: usize,
    pub selected: Option<AttemptId>,
    /// Moves the selection by this many rows.
    pub step: i32,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct Table {
    /// How many rows pass the filter.
    pub total: usize,
    pub from: usize,
    pub rows: Vec<Row>,
    /// The selected row and its position: the one asked for if it passes, else the first broken one, else the first.
    pub selected: Option<(Row, usize)>,
    /// Of the whole capture.
    pub by_finding: Vec<Group>,
    pub by_tool: Vec<Group>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Row {
    pub id: AttemptId,
    pub pinned: bool,
    pub size: String,
    pub summary: Summary,
}

/// The rows of the capture that was last shown. Only those that have changed are read again.
#[derive(Default)]
pub(crate) struct Rows {
    /// The capture, and how many of its rows had been removed.
    of: Option<(CaptureId, u32)>,
    revision: i64,
    rows: BTreeMap<i64, Row>,
}

impl Filter {
    fn passes(&self, summary: &Summary) -> bool {
        (summary.broken || !self.broken)
            && self.finding.as_ref().is_none_or(|name| summary.findings.iter().any(|code| code.name() == name))
            && self.tool.as_ref().is_none_or(|tool| summary.calls.iter().any(|(name, _)| name == tool))
    }
}

impl Engine {
    pub fn table(&self, request: &TableRequest) -> Result<Table> {
        let mut known = self.rows.lock();
        let of = Some((request.capture, self.store.removed_from(request.capture)?));
        if known.of != of {
            *known = Rows { of, ..Rows::default() };
        }
        for (id, revision, pinned, summary) in self.store.captured_since(request.capture, known.revision)? {
            known.revision = known.revision.max(revision);
            known.rows.insert(id.0, Row { id, pinned, size: size(summary.bytes), summary });
        }
        let mut tally = Tally::default();
        known.rows.values().for_each(|row| tally.add(&row.summary));
        let shown: Vec<_> = known.rows.values().filter(|row| request.filter.passes(&row.summary)).collect();
        let asked = shown.iter().position(|row| Some(row.id) == request.selected);
        let stepped = asked.map(|at| at.saturating_add_signed(request.step as isize).min(shown.len() - 1));
        let selected = stepped.or_else(|| shown.iter().position(|row| row.summary.broken)).unwrap_or(0);
        let from = request.from.min(shown.len().saturating_sub(request.count));
        Ok(Table {
            total: shown.len(),
            from,
            rows: shown[from..].iter().take(request.count.min(500)).map(|row| (*row).clone()).collect(),
            selected: shown.get(selected).map(|row| ((*row).clone(), selected)),
            by_finding: tally.by_finding(),
            by_tool: tally.by_tool().into_iter().take(MOST_GROUPS).collect(),
        })
    }
}
