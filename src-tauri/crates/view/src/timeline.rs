//! An exchange along one axis: microseconds if it has timing, else events. Its cost follows the width it is drawn at,
//! not the number of fragments.

use blockstop_recording::exchange::{Exchange, SharedExchange};
use blockstop_recording::id::ExchangeId;
use blockstop_recording::units::duration;
use blockstop_wire::finding::Severity;
use blockstop_wire::reply::{Block, BlockBody};
use blockstop_wire::words::excerpt;
use serde::Serialize;
use ts_rs::TS;

use crate::call_card::call_status;
use crate::moment::ExchangeAt;
use crate::status::Tone;

/// A shorter silence is not drawn as a gap.
const GAP_MICROS: u64 = 300_000;
const MOST_LANES: usize = 200;

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct Timeline {
    pub id: ExchangeId,
    pub timed: bool,
    /// Where the last event lies on the axis, and where the axis ends.
    pub last: u64,
    pub span: u64,
    /// Such as `first token 412 ms · longest gap 640 ms · 38 tokens/s`.
    pub figures: String,
    pub lanes: Vec<Lane>,
    /// Where each finding lies, with its position in the list of them.
    pub findings: Vec<(u64, usize, Severity)>,
}

#[derive(Debug, Serialize, TS)]
pub struct Lane {
    pub block: usize,
    pub label: String,
    pub tone: Tone,
    /// From its start to its stop, or to the last event.
    pub open: (u64, u64),
    /// The columns in which a fragment arrived.
    pub ticks: Vec<u32>,
    pub gaps: Vec<(u64, u64)>,
    /// When its tool ran.
    pub run: Option<(u64, u64)>,
}

pub fn timeline(shared: &SharedExchange, columns: u32) -> Timeline {
    let (id, exchange) = (shared.id, &mut *shared.lock());
    // Whoever is shown a timeline may scrub it.
    if let Some(tape) = exchange.pipeline.recorded_events().filter(|_| exchange.recording.close.is_some()) {
        exchange.seeker.prepare(tape, exchange.pipeline.log().len() as u32);
    }
    let moment = ExchangeAt::now(id, exchange);
    let exchange = moment.exchange;
    let timed = moment.exchange.recording.is_timed();
    let last = exchange.along(u32::MAX);
    // An approval can take hours, which must not squeeze the stream into a corner.
    let runs = exchange.runs.values().filter_map(|run| run.finished.filter(|_| timed)).max().unwrap_or(0);
    let end = last.max(runs.min(last + last / 2)).max(1);
    // While it grows, the axis does so in steps, so that the ticks stand still.
    let span = if moment.is_open() { end.next_power_of_two().max(if timed { 1 << 21 } else { 1 }) } else { end };
    let blocks = moment.reply.blocks.iter().enumerate().take(MOST_LANES);
    let placed = moment.reply.findings.iter().enumerate().filter(|(_, found)| found.code.has_place());
    Timeline {
        id,
        timed,
        last,
        span,
        figures: if timed { figures(exchange) } else { "no timing, so it steps by event".into() },
        lanes: blocks.map(|(position, block)| lane(moment, position, block, span, columns.clamp(1, 4096))).collect(),
        findings: placed.map(|(at, found)| (exchange.along(found.place.event), at, found.severity)).collect(),
    }
}

fn lane(moment: ExchangeAt, position: usize, block: &Block, span: u64, columns: u32) -> Lane {
    let exchange = moment.exchange;
    let (label, tone) = match &block.body {
        BlockBody::Text(_) => ("text", Tone::Quiet),
        BlockBody::Thinking { .. } => ("thinking", Tone::Quiet),
        BlockBody::Opaque { label, .. } => (label.as_str(), Tone::Quiet),
        BlockBody::Call(call) => (call.label(), call_status(moment, position, call).tone),
    };
    let timed = exchange.recording.is_timed();
    let open = (
        exchange.along(block.opened.place.event),
        exchange.along(block.closed.map_or(u32::MAX, |closed| closed.place.event)),
    );
    let column = |event: &u32| (u128::from(exchange.along(*event)) * u128::from(columns - 1) / u128::from(span)) as u32;
    let mut ticks = Vec::new();
    let mut gaps = Vec::new();
    let mut before = open.0;
    let mut rest = block.arrivals.as_slice();
    let mut silence = |from: u64, to: u64| {
        if timed && to.saturating_sub(from) >= GAP_MICROS {
            gaps.push((from, to));
        }
    };
    while let Some(first) = rest.first() {
        let within = rest.partition_point(|event| column(event) <= column(first)).max(1);
        ticks.push(column(first));
        silence(before, exchange.along(*first));
        before = exchange.along(rest[within - 1]);
        rest = &rest[within..];
    }
    silence(before, open.1);
    let run = exchange
        .runs
        .get(&position)
        .filter(|_| timed)
        .and_then(|run| Some((run.started?.min(span), run.finished.unwrap_or(span).min(span))));
    Lane { block: position, label: format!("[{}] {}", block.index, excerpt(label, 40)), tone, open, ticks, gaps, run }
}

fn figures(exchange: &Exchange) -> String {
    let reply = exchange.reply();
    let first =
        reply.blocks.iter().filter_map(|block| block.arrivals.first()).min().map(|event| exchange.along(*event));
    let last = reply.blocks.iter().filter_map(|block| block.arrivals.last()).max().map(|event| exchange.along(*event));
    let times = exchange.pipeline.log().iter().filter(|logged| logged.has_content).map(|logged| logged.micros);
    let times = times.filter(|micros| Some(*micros) >= first);
    let gap = times.clone().zip(times.skip(1)).map(|(before, after)| after.saturating_sub(before)).max();
    // Most providers give the count only at the end, and a rate over a single burst would mean nothing.
    let writing = first.zip(last).map(|(first, last)| last.saturating_sub(first)).filter(|micros| *micros >= 20_000);
    let rate = reply.usage.output.filter(|_| reply.stop.is_some()).zip(writing);
    let figures = [
        first.map(|micros| format!("first token {}", duration(micros))),
        gap.map(|micros| format!("longest gap {}", duration(micros))),
        rate.map(|(tokens, micros)| format!("{:.0} tokens/s", tokens as f64 * 1e6 / micros as f64)),
    ];
    figures.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
