//! A capture as a table that filters and groups, handed out a screenful at a time.

use std::sync::Arc;

use blockstop_engine::error::Result;
use blockstop_engine::id::CaptureId;
use blockstop_engine::saved::capture::Captured;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::summary::{CallState, CaptureTally, ExchangeSummary, TallyGroup};
use blockstop_recording::units::size;
use blockstop_view::status::Tone;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::capture_rows::CaptureRows;

const MOST_GROUPS: usize = 100;

#[derive(Debug, Default, Deserialize, TS)]
pub struct CaptureFilter {
    pub broken: bool,
    pub finding: Option<String>,
    pub tool: Option<String>,
}

#[derive(Debug, Deserialize, TS)]
#[ts(export)]
pub struct CapturePageRequest {
    pub capture: CaptureId,
    pub filter: CaptureFilter,
    pub from: usize,
    pub count: usize,
    pub selected: Option<ExchangeId>,
    /// Moves the selection by this many rows.
    pub step: i32,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct CapturePage {
    /// How many rows pass the filter.
    pub total: usize,
    pub from: usize,
    pub rows: Vec<CaptureRow>,
    /// The selected row and its position: the one asked for if it passes, else the first broken one, else the first.
    pub selected: Option<(CaptureRow, usize)>,
    /// Of the whole capture.
    pub by_finding: Vec<TallyGroup>,
    pub by_tool: Vec<TallyGroup>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct CaptureRow {
    pub id: ExchangeId,
    pub pinned: bool,
    pub size: String,
    pub tone: Tone,
    /// The gravest finding, where no call shows what is wrong.
    pub finding: Option<&'static str>,
    pub summary: ExchangeSummary,
}

impl CaptureRow {
    fn of(row: &Captured) -> Self {
        let (id, pinned, summary) = (row.id, row.pinned, row.summary.clone());
        let tone = match summary {
            ExchangeSummary { broken: true, .. } => Tone::Bad,
            ExchangeSummary { ending: None, .. } => Tone::Live,
            ExchangeSummary { odd: true, .. } => Tone::Quiet,
            _ => Tone::Good,
        };
        let calls_are_valid = summary.calls.iter().all(|(_, state)| *state == CallState::Valid);
        let finding = summary.findings.first().filter(|_| summary.odd && calls_are_valid).map(|code| code.name());
        Self { id, pinned, size: size(summary.bytes), tone, finding, summary }
    }
}

impl CaptureFilter {
    fn passes(&self, summary: &ExchangeSummary) -> bool {
        (summary.broken || !self.broken)
            && self.finding.as_ref().is_none_or(|name| summary.findings.iter().any(|code| code.name() == name))
            && self.tool.as_ref().is_none_or(|tool| summary.calls.iter().any(|(name, _)| name == tool))
    }
}

pub struct CaptureTable {
    rows: Arc<CaptureRows>,
}

impl CaptureTable {
    pub fn new(rows: Arc<CaptureRows>) -> Self {
        Self { rows }
    }

    pub fn page(&self, request: &CapturePageRequest) -> Result<CapturePage> {
        let known = self.rows.of(request.capture)?;
        let mut tally = CaptureTally::default();
        known.values().for_each(|row| tally.add(&row.summary));
        let shown: Vec<_> = known.values().filter(|row| request.filter.passes(&row.summary)).collect();
        let asked = shown.iter().position(|row| Some(row.id) == request.selected);
        let stepped = asked.map(|at| at.saturating_add_signed(request.step as isize).min(shown.len() - 1));
        let selected = stepped.or_else(|| shown.iter().position(|row| row.summary.broken)).unwrap_or(0);
        let from = request.from.min(shown.len().saturating_sub(request.count));
        Ok(CapturePage {
            total: shown.len(),
            from,
            rows: shown[from..].iter().take(request.count.min(500)).map(|row| CaptureRow::of(row)).collect(),
            selected: shown.get(selected).map(|row| (CaptureRow::of(row), selected)),
            by_finding: tally.by_finding(),
            by_tool: tally.by_tool().into_iter().take(MOST_GROUPS).collect(),
        })
    }
}
