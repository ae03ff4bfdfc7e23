//! Turns what was picked in one view into what to highlight in all of them.

use std::ops::Range;

use blockstop_wire::input::Verdict;
use blockstop_wire::reply::Call;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::scene::Scene;
use super::{Mark, Until};
use crate::{AttemptId, Engine, Result};

#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum Pick {
    Event(u32),
    /// The fragment that holds this byte of a call's raw text.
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
pub struct Link {
    pub block: Option<usize>,
    pub raw: Option<Mark>,
    /// It differs from `raw` where a gateway's habit was undone.
    pub snapshot: Option<Mark>,
    pub events: Option<Mark>,
    /// Where the first and the last of those events lie on the timeline.
    pub along: Option<(u64, u64)>,
}

impl Engine {
    pub fn link(&self, id: AttemptId, until: Until, pick: Pick) -> Result<Link> {
        // Findings are listed whatever the moment.
        let until = until.filter(|_| !matches!(pick, Pick::Finding(_)));
        self.at(id, until, |scene| {
            let link = find(scene, pick).unwrap_or_default();
            let along = link.events.map(|Mark(first, end)| (scene.attempt.along(first), scene.attempt.along(end - 1)));
            Link { along, ..link }
        })
    }
}

fn find(scene: Scene, pick: Pick) -> Option<Link> {
    let at_event = |event: u32| Some(Mark(event, event.saturating_add(1)));
    Some(match pick {
        Pick::Event(event) => {
            let block = scene.log.get(event as usize).and_then(|logged| logged.block).map(|block| block as usize);
            let brought = block.and_then(|block| {
                let call = scene.call(block)?;
                let [first, end] = [event, event + 1]
                    .map(|event| call.fragments.partition_point(|fragment| fragment.place.event < event));
                (first < end)
                    .then(|| within(block, call, call.fragment_span(first).start..call.fragment_span(end - 1).end))
            });
            Link { block, events: at_event(event), ..brought.unwrap_or_default() }
        }
        Pick::Fragment { block, at } => {
            let call = scene.call(block)?;
            let fragment = Some(call.fragment_at(at)).filter(|position| *position < call.fragments.len());
            within(block, call, fragment.map_or(0..call.raw.as_str().len(), |position| call.fragment_span(position)))
        }
        Pick::Value { block, mark } => {
            let call = scene.call(block)?;
            within(block, call, mark.0 as usize + skipped(call)..mark.1 as usize + skipped(call))
        }
        Pick::Finding(at) => {
            let finding = scene.reply.findings.get(at).filter(|finding| finding.code.has_place())?;
            let faulty = finding.block.and_then(|block| {
                let call = scene.call(block)?;
                let raw = call.raw.as_str();
                let at = match call.verdict.as_ref()? {
                    Verdict::Invalid(flaw) if flaw.code == finding.code => flaw.at,
                    Verdict::Cut(_) => raw.len().saturating_sub(1),
                    _ => return None,
                };
                Some(within(block, call, raw.floor_char_boundary(at)..raw.ceil_char_boundary(at + 1)))
            });
            Link { block: finding.block, events: at_event(finding.place.event), ..faulty.unwrap_or_default() }
        }
    })
}

/// How much of the raw text lies before the text that the snapshot shows.
fn skipped(call: &Call) -> usize {
    call.raw.as_str().len() - call.meant().0.len()
}

fn within(block: usize, call: &Call, raw: Range<usize>) -> Link {
    let event = |byte: usize| call.fragments.get(call.fragment_at(byte)).map(|fragment| fragment.place.event);
    let events = event(raw.start).zip(event(raw.end.saturating_sub(1).max(raw.start)));
    let shown = raw.start.saturating_sub(skipped(call))..raw.end.saturating_sub(skipped(call));
    Link {
        block: Some(block),
        snapshot: Some(shown.into()),
        raw: Some(raw.into()),
        events: events.map(|(first, last)| Mark(first, last + 1)),
        along: None,
    }
}
