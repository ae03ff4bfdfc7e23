//! A whole run in a few figures, and a bar for the input of each request.

use blockstop_recording::id::ExchangeId;
use blockstop_recording::thread::tree::RunEntry;
use blockstop_recording::units::tokens;
use blockstop_wire::words::count;
use serde::Serialize;
use ts_rs::TS;

use super::exchange::percent;
use crate::spending::Spending;
use crate::status::Tone;

const MOST_BARS: usize = 24;

#[derive(Debug, Serialize, TS)]
pub struct RunTotals {
    pub figures: Vec<RunFigure>,
    /// The exact counts, and what they leave out.
    pub detail: String,
    pub bars: Vec<RunBar>,
    /// How many exchanges have a warning or an error.
    pub odd: usize,
}

#[derive(Debug, PartialEq, Serialize, TS)]
pub struct RunFigure {
    pub value: String,
    pub label: String,
    pub is_bad: bool,
}

/// One request or, in a long run, the one that stands out among its neighbours.
#[derive(Debug, Serialize, TS)]
pub struct RunBar {
    pub exchange: ExchangeId,
    /// In percent of the highest.
    pub height: u64,
    pub tone: Tone,
    pub title: String,
}

impl RunTotals {
    pub fn of(entries: &[RunEntry]) -> Self {
        let requests: Vec<_> = entries.iter().filter(|entry| !entry.summary.is_non_model).collect();
        let ended = requests.iter().map(|entry| entry.summary).filter(|summary| summary.ending.is_some());
        let spending = Spending::of(ended.map(|summary| (summary.usage, summary.cost)));
        let figure = |value: String, label: &str| RunFigure { value, label: label.into(), is_bad: false };
        let counted = count(requests.len(), "request");
        let (number, noun) = counted.split_once(' ').unwrap_or_default();
        let mut figures = vec![figure(number.into(), noun)];
        if spending.counted > 0 {
            figures
                .push(figure(format!("{} · {}", tokens(spending.input), tokens(spending.output)), "tokens in · out"));
        }
        if spending.cache_read > 0 || spending.cache_write > 0 {
            let label = match spending.cache_write {
                0 => "cached".to_owned(),
                written => format!("cached · {} written", tokens(written)),
            };
            figures.push(figure(format!("{}%", percent(spending.cache_read, spending.input)), &label));
        }
        if spending.priced == spending.counted && spending.priced > 0 {
            figures.push(figure(spending.cost.to_string(), "estimated"));
        } else if spending.priced > 0 {
            figures
                .push(figure(spending.cost.to_string(), &format!("for {} of {}", spending.priced, spending.counted)));
        }
        let states = || requests.iter().flat_map(|entry| &entry.summary.calls).map(|(_, state)| *state);
        let broken = states().filter(|state| state.is_broken()).count();
        match (states().count(), broken) {
            (0, _) => {}
            (calls, 0) => figures.push(figure(calls.to_string(), if calls == 1 { "call" } else { "calls" })),
            (calls, _) => {
                figures.push(RunFigure { is_bad: true, ..figure(format!("{broken} of {calls}"), "calls broken") })
            }
        }
        Self {
            figures,
            detail: spending.view().map_or_default(|view| view.detail),
            bars: bars(&requests),
            odd: entries.iter().filter(|entry| entry.summary.odd).count(),
        }
    }
}

fn bars(requests: &[&RunEntry]) -> Vec<RunBar> {
    let input = |entry: &RunEntry| entry.summary.usage.total_input().unwrap_or(0);
    let highest = requests.iter().map(|entry| input(entry)).max().unwrap_or(0);
    if highest == 0 || requests.len() < 2 {
        return Vec::new();
    }
    let groups = requests.chunks(requests.len().div_ceil(MOST_BARS));
    let shown =
        groups.filter_map(|group| group.iter().max_by_key(|one| (one.summary.broken, one.summary.odd, input(one))));
    let bar = |entry: &&RunEntry| {
        let summary = entry.summary;
        let (tone, finding) = match summary.findings.first() {
            Some(code) if summary.odd => {
                (if summary.broken { Tone::Bad } else { Tone::Live }, format!(", {}", code.name()))
            }
            _ => (Tone::Quiet, String::new()),
        };
        let title = format!("{}: {} in{finding}", summary.source, count(input(entry) as usize, "token"));
        RunBar { exchange: entry.id, height: percent(input(entry), highest), tone, title }
    };
    shown.map(bar).collect()
}
