//! Turns what was picked in one view into what to highlight in all of them.

use std::ops::Range;

use blockstop_recording::exchange::SharedExchange;
use blockstop_wire::finding::Code;
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::Call;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::lines::page::Mark;
use crate::moment::{ExchangeAt, Until};

#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum Selection {
    Event(u32),
    /// The fragment that holds this byte of a call's raw text, or of a block of text.
    Fragment {
        block: usize,
        at: usize,
    },
    /// A stretch of a call's snapshot.
    Value {
        block: usize,
        mark: Mark,
    },
    /// By its position in the list.
    Finding(usize),
}

#[derive(Debug, Default, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct Highlight {
    pub block: Option<usize>,
    pub raw: Option<Mark>,
    /// It differs from `raw` where a gateway's habit was undone.
    pub snapshot: Option<Mark>,
    pub events: Option<Mark>,
    /// Where the first and the last of those events lie on the timeline.
    pub along: Option<(u64, u64)>,
}

pub fn highlight(shared: &SharedExchange, until: Until, selection: Selection) -> Highlight {
    // Findings are listed whatever the moment.
    let until = until.filter(|_| !matches!(selection, Selection::Finding(_)));
    let exchange = &mut *shared.lock();
    let found = find(ExchangeAt::seek(shared.id, exchange, until), selection).unwrap_or_default();
    let along = found.events.map(|Mark(first, end)| (exchange.along(first), exchange.along(end - 1)));
    Highlight { along, ..found }
}

fn find(moment: ExchangeAt, selection: Selection) -> Option<Highlight> {
    let at_event = |event: u32| Some(Mark(event, event.saturating_add(1)));
    Some(match selection {
        Selection::Event(event) => {
            let block = moment.log.get(event as usize).and_then(|logged| logged.block).map(|block| block as usize);
            let brought = block.and_then(|block| {
                let Some(call) = moment.call(block) else {
                    return piece(moment, block, moment.reply.blocks.get(block)?.arrivals.binary_search(&event).ok()?);
                };
                let [first, end] = [event, event + 1]
                    .map(|event| call.fragments.partition_point(|fragment| fragment.place.event < event));
                (first < end)
                    .then(|| within(block, call, call.fragment_span(first).start..call.fragment_span(end - 1).end))
            });
            Highlight { block, events: at_event(event), ..brought.unwrap_or_default() }
        }
        Selection::Fragment { block, at } => {
            let Some(call) = moment.call(block) else {
                return piece(moment, block, moment.reply.blocks.get(block)?.piece_at(at));
            };
            let fragment = Some(call.fragment_at(at)).filter(|position| *position < call.fragments.len());
            within(block, call, fragment.map_or(0..call.raw.as_str().len(), |position| call.fragment_span(position)))
        }
        Selection::Value { block, mark } => {
            let call = moment.call(block)?;
            within(block, call, mark.0 as usize + skipped(call)..mark.1 as usize + skipped(call))
        }
        Selection::Finding(at) => {
            let finding = moment.reply.findings.get(at).filter(|finding| finding.code.has_place())?;
            let faulty = finding.block.and_then(|block| {
                let call = moment.call(block)?;
                let raw = call.raw.as_str();
                let at = match call.verdict.as_ref()? {
                    Verdict::Invalid(flaw) if flaw.code == finding.code || finding.code == Code::InputRepeated => {
                        flaw.at
                    }
                    Verdict::Cut(_) if finding.code == Code::InputCut => raw.len().saturating_sub(1),
                    _ => return None,
                };
                Some(within(block, call, raw.floor_char_boundary(at)..raw.ceil_char_boundary(at + 1)))
            });
            Highlight { block: finding.block, events: at_event(finding.place.event), ..faulty.unwrap_or_default() }
        }
    })
}

/// The fragment in this position of a block of text or thinking.
fn piece(moment: ExchangeAt, block: usize, position: usize) -> Option<Highlight> {
    let text = moment.reply.blocks.get(block)?;
    let event = *text.arrivals.get(position)?;
    let (raw, events) = (Some(text.piece_span(position).into()), Some(Mark(event, event + 1)));
    Some(Highlight { block: Some(block), raw, events, ..Highlight::default() })
}

/// How much of the raw text lies before the text that the snapshot shows.
fn skipped(call: &Call) -> usize {
    call.raw.as_str().len() - call.effective_input().0.len()
}

fn within(block: usize, call: &Call, raw: Range<usize>) -> Highlight {
    let event = |byte: usize| call.fragments.get(call.fragment_at(byte)).map(|fragment| fragment.place.event);
    let events = event(raw.start).zip(event(raw.end.saturating_sub(1).max(raw.start)));
    let shown = raw.start.saturating_sub(skipped(call))..raw.end.saturating_sub(skipped(call));
    Highlight {
        block: Some(block),
        snapshot: Some(shown.into()),
        raw: Some(raw.into()),
        events: events.map(|(first, last)| Mark(first, last + 1)),
        along: None,
    }
}
