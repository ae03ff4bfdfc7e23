//! A call at each moment of its request.

use blockstop_recording::call_run::CallRun;
use blockstop_recording::exchange::Exchange;
use blockstop_recording::id::ExchangeId;
use blockstop_wire::reply::{Block, Mistake};
use blockstop_wire::words::excerpt;
use serde::Serialize;
use ts_rs::TS;

use super::track::Track;
use crate::inspector::{CallView, call_view};
use crate::lines::growing::GrowingText;
use crate::moment::ExchangeAt;
use crate::status::{Status, Tone};
use crate::steps::CallStep;

const PATH_CHARS: usize = 80;

#[derive(Debug, Default, Serialize, TS)]
pub struct PlayerCall {
    pub block: usize,
    /// The block of the first of the calls whose fragments were interleaved with this one's.
    pub group: usize,
    pub snapshot_title: &'static str,
    pub raw_title: &'static str,
    pub stage: Track<PlayerCallStage>,
    /// These four change with nearly every fragment.
    pub status: Track<String>,
    pub figures: Track<String>,
    pub glimpse: Track<String>,
    pub path: Track<String>,
    /// The last one that has begun is drawn.
    pub snapshots: Vec<GrowingText>,
    pub raw: GrowingText,
    pub result: Option<PlayerResult>,
    /// The raw text to copy, where it is not drawn just as it is.
    pub exact: Option<String>,
    pub mistakes: Vec<Mistake>,
}

#[derive(Debug, PartialEq, Serialize, TS)]
pub struct PlayerCallStage {
    pub name: String,
    pub tone: Tone,
    /// It has no verdict yet.
    pub growing: bool,
    pub steps: [CallStep; 6],
    pub json: Status,
    pub fault: Option<Status>,
    pub result: Option<Status>,
}

#[derive(Debug, Serialize, TS)]
pub struct PlayerResult {
    pub glimpse: Option<Status>,
    pub drawn: GrowingText,
    /// The text to copy, where it is not drawn just as it is.
    pub exact: Option<String>,
}

impl PlayerCall {
    fn note(&mut self, moment: u32, view: CallView) {
        let CallView { card, steps, json, fault, result, figures, path, .. } = view;
        let (name, tone, growing) = (excerpt(&card.name, PATH_CHARS), card.status.tone, card.growing);
        self.stage.note(moment, PlayerCallStage { name, tone, growing, steps, json, fault, result });
        self.status.note(moment, card.status.text);
        self.figures.note(moment, figures);
        self.glimpse.note(moment, card.glimpse);
        self.path.note(moment, excerpt(&path, PATH_CHARS));
    }
}

/// `views` are those of its end. The reply is played once, and a call is looked at only when it can have changed.
pub(super) fn calls(id: ExchangeId, exchange: &mut Exchange, views: Vec<CallView>) -> Vec<PlayerCall> {
    let end = exchange.pipeline.log().len() as u32 + 1;
    let mut changes = Vec::new();
    for (nth, view) in views.iter().enumerate() {
        changes.extend(changing_events(exchange, view.card.block).map(|event| (event.saturating_add(1), nth)));
    }
    changes.retain(|(moment, _)| *moment < end);
    changes.sort_unstable();
    changes.dedup();

    let mut calls: Vec<_> = views.iter().map(|_| (PlayerCall::default(), end)).collect();
    for (moment, nth) in changes {
        let (block, at) = (views[nth].card.block, ExchangeAt::seek(id, exchange, Some(moment)));
        let Some(call) = at.call(block) else { continue };
        // A script gives its results no time, and one that came early came at the verdict.
        let is_answered = call.verdict.is_some()
            && at.exchange.runs.get(&block).is_some_and(|run| run.early && run.started.is_none());
        let (played, judged) = &mut calls[nth];
        played.note(moment, call_view(ExchangeAt { is_past: !is_answered, ..at }, block, call, 0, Vec::new()));
        if call.verdict.is_some() {
            *judged = moment.min(*judged);
        }
    }

    let finish = |((mut played, judged), mut view): ((PlayerCall, u32), CallView)| {
        let block = view.card.block;
        let call = exchange.reply().blocks.get(block)?.call()?;
        played.block = block;
        played.group = view.group;
        played.raw_title = view.raw_title;
        played.snapshot_title = match (view.is_freeform, view.card.patch_bytes) {
            (false, _) => "Snapshot",
            (true, Some(_)) => "Patch",
            (true, None) => "Text",
        };
        played.mistakes = view.mistakes.take().unwrap_or_default();
        played.snapshots = GrowingText::snapshots(call, judged);
        played.raw = GrowingText::raw_input(call, judged);
        played.exact = exact(call.raw.as_str(), &played.raw);
        played.result = exchange.runs.get(&block).and_then(CallRun::result).map(|result| {
            let drawn = GrowingText::prose(&result.text);
            PlayerResult { glimpse: view.card.result.clone(), exact: exact(&result.text, &drawn), drawn }
        });
        played.note(end, view);
        Some(played)
    };
    calls.into_iter().zip(views).filter_map(finish).collect()
}

/// The next block's start decides an empty input, and a tool may run between any two events.
fn changing_events(exchange: &Exchange, position: usize) -> impl Iterator<Item = u32> {
    let (blocks, log) = (&exchange.reply().blocks, exchange.pipeline.log());
    let opened = |block: &Block| block.opened.place.event;
    let block = &blocks[position];
    let times = exchange.runs.get(&position).into_iter().flat_map(|run| [run.started, run.finished]).flatten();
    let ran = times.map(move |micros| log.partition_point(|logged| logged.micros < micros) as u32);
    let ends =
        [Some(opened(block)), block.closed.map(|closed| closed.place.event), blocks.get(position + 1).map(opened)];
    ends.into_iter().flatten().chain(block.arrivals.iter().copied()).chain(ran)
}

fn exact(text: &str, drawn: &GrowingText) -> Option<String> {
    (drawn.text.replace('↵', "\n") != text).then(|| text.to_owned())
}
