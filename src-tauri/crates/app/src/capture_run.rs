//! A capture as a run, handed out a screenful at a time. Only the replies on that screen are decoded.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use blockstop_engine::Engine;
use blockstop_engine::error::{Error, Result};
use blockstop_engine::id::CaptureId;
use blockstop_engine::saved::capture::Captured;
use blockstop_recording::id::ExchangeId;
use blockstop_view::run::exchange::{Answer, RunPrompt, RunReply};
use blockstop_view::run::outline::{ExchangePart, OutlineRow, RowKind, RunOutline};
use blockstop_view::run::rows::{RunItem, RunRow};
use blockstop_view::run::totals::RunTotals;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::capture_rows::CaptureRows;

const MOST_ROWS: usize = 100;

#[derive(Debug, Deserialize, TS)]
#[ts(export)]
pub struct RunPageRequest {
    pub capture: CaptureId,
    /// The keys of the asides that are open.
    pub open: Vec<String>,
    pub around: RunPlace,
    pub count: usize,
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RunPlace {
    Row(usize),
    /// The asides that it lies in are opened.
    Exchange(ExchangeId),
    /// Like `Exchange`, for the one that the agent is at.
    Latest,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct RunPage {
    pub total: usize,
    pub from: usize,
    /// The position of the row that was asked for.
    pub around: usize,
    pub rows: Vec<RunRow>,
    pub open: Vec<String>,
    /// It is false for responses that have nothing to do with each other, which a table shows better.
    pub has_threads: bool,
    /// The exchange that was sought. With none, the page's first with an error, or else its first.
    pub selected: Option<ExchangeId>,
    pub totals: RunTotals,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct NextFinding {
    pub exchange: ExchangeId,
    pub about_request: bool,
}

pub struct CaptureRun {
    engine: Arc<Engine>,
    rows: Arc<CaptureRows>,
    /// The exchanges of the last page, by their rows' keys.
    drawn: Mutex<HashMap<String, RunItem>>,
}

impl CaptureRun {
    pub fn new(engine: Arc<Engine>, rows: Arc<CaptureRows>) -> Self {
        Self { engine, rows, drawn: Mutex::default() }
    }

    pub fn page(&self, request: RunPageRequest) -> Result<RunPage> {
        let known = self.rows.of(request.capture)?;
        let captured: Vec<_> = known.values().collect();
        let entries: Vec<_> = (captured.iter()).map(|row| row.entry()).collect();
        let outline = RunOutline::of(&entries);
        let mut open: HashSet<_> = request.open.into_iter().collect();
        let sought = match request.around {
            RunPlace::Exchange(id) => entries.binary_search_by_key(&id, |entry| entry.id).ok(),
            RunPlace::Latest => outline.latest(),
            RunPlace::Row(_) => None,
        };
        open.extend(sought.map_or_default(|at| outline.asides_around(at)));
        let all = outline.rows(&|_, key| open.contains(key));
        let around = match request.around {
            RunPlace::Row(at) => at,
            _ => sought.and_then(|at| RunOutline::position(&all, at)).unwrap_or(0),
        };
        let (around, count) = (around.min(all.len().saturating_sub(1)), request.count.min(MOST_ROWS));
        let from = around.saturating_sub(count / 3).min(all.len().saturating_sub(count));

        let mut drawn = self.drawn.lock();
        let mut before = std::mem::take(&mut *drawn);
        let mut rows = Vec::new();
        for row in all[from..].iter().take(count) {
            let key = row.key(&entries);
            let item = match self.item(row, &captured, before.remove(&key)) {
                // The disk budget has just removed it.
                Err(Error::NotFound(_)) => continue,
                item => item?,
            };
            drawn.insert(key.clone(), item.clone());
            rows.push(RunRow { key, depth: row.depth, item });
        }
        let on_page = all[from..].iter().take(count).filter(|row| matches!(row.kind, RowKind::Exchange { .. }));
        let on_page = on_page.map(|row| &entries[row.at]);
        let usual = on_page.min_by_key(|entry| !entry.summary.broken).or(entries.first());
        let selected = sought.map(|at| &entries[at]).or(usual);
        Ok(RunPage {
            total: all.len(),
            from,
            around,
            rows,
            open: open.into_iter().collect(),
            has_threads: outline.has_threads(),
            selected: selected.map(|entry| entry.id),
            totals: RunTotals::of(&entries),
        })
    }

    /// The nearest exchange with a warning or an error, going round at the end.
    pub fn next_finding(
        &self,
        capture: CaptureId,
        from: Option<ExchangeId>,
        backwards: bool,
    ) -> Result<Option<NextFinding>> {
        let known = self.rows.of(capture)?;
        let mut odd = known.values().filter(|row| row.summary.odd);
        let found = if backwards {
            odd.clone().rfind(|row| Some(row.id) < from).or(odd.next_back())
        } else {
            odd.clone().find(|row| Some(row.id) > from).or(odd.next())
        };
        Ok(found.map(|row| {
            let about_request = row.summary.findings.first().is_some_and(|gravest| gravest.is_about_request());
            NextFinding { exchange: row.id, about_request }
        }))
    }

    fn item(&self, row: &OutlineRow, captured: &[&Captured], before: Option<RunItem>) -> Result<RunItem> {
        let Captured { id, revision, ref summary, .. } = *captured[row.at];
        let (part, answer) = match row.kind {
            RowKind::Thread { number, extent } => return Ok(RunItem::thread(number, extent, summary)),
            RowKind::Aside { kind, extent, is_open } => return Ok(RunItem::aside(kind, extent, summary, is_open)),
            RowKind::Exchange { part, answered_by } => (part, answered_by.map(|at| captured[at])),
        };
        let version = format!("{revision} {part:?} {:?}", answer.map(|answer| answer.id));
        if let Some(same) =
            before.filter(|item| matches!(item, RunItem::Exchange { version: old, .. } if *old == version))
        {
            return Ok(same);
        }
        let Engine { captures, exchanges, .. } = &*self.engine;
        let prompt = if part == ExchangePart::Reply { None } else { RunPrompt::of(captures.added_by(id)?) };
        if part == ExchangePart::Prompt {
            return Ok(RunItem::Exchange { id, version, prompt, reply: None });
        }
        let exchange = if summary.odd { exchanges.peek(id)? } else { exchanges.peek_reply(id)? };
        let results = answer.map(|answer| captures.added_by(answer.id)).transpose()?.unwrap_or_default().results;
        let answer = answer.map(|answer| Answer { summary: &answer.summary, results: &results });
        Ok(RunItem::Exchange { id, version, prompt, reply: Some(RunReply::of(&exchange, summary, answer)) })
    }
}
