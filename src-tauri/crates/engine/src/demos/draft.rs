//! What a presenter chooses when making a demo, and what there is to choose from.

use std::collections::BTreeSet;

use blockstop_recording::demo::beat::Beat;
use blockstop_recording::demo::exchange::DemoExchange;
use blockstop_recording::demo::replace::Replacements;
use blockstop_recording::demo::steps::StepPlayer;
use blockstop_wire::words::{excerpt, quote};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::saved::capture::RecordingSet;

const LABEL_CHARS: usize = 60;

#[derive(Debug, Deserialize, TS)]
#[ts(export)]
pub struct DemoDraft {
    pub of: RecordingSet,
    pub title: String,
    pub replacements: Vec<(String, String)>,
    /// From 1. `None` is all requests, whatever their thread.
    pub thread: Option<usize>,
    /// The numbers of the first request and the last. `None` leaves that end open.
    pub from: Option<usize>,
    pub to: Option<usize>,
    /// The keys of the exchanges to keep, so that one which came after the preview is not saved unseen. `None` is all.
    pub kept: Option<Vec<String>>,
    /// Each is the id of a beat, or the name of a kind of beat.
    #[serde(default)]
    pub hidden: BTreeSet<String>,
}

/// The requests of a thread, or of all threads.
#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct DemoOutline {
    pub requests: Vec<OutlineRequest>,
    /// The name and the label of each kind of beat that they have.
    pub kinds: Vec<(&'static str, &'static str)>,
}

#[derive(Debug, Serialize, TS)]
pub struct OutlineRequest {
    pub key: String,
    pub number: usize,
    /// Its prompt and its calls, or else the start of its text.
    pub summary: String,
    pub beats: Vec<OutlineBeat>,
}

#[derive(Debug, Serialize, TS)]
pub struct OutlineBeat {
    /// Its request's number and its name, such as `4:input-2`.
    pub id: String,
    pub kind: &'static str,
    pub label: String,
}

impl DemoDraft {
    /// All of it, as it is.
    pub fn new(of: RecordingSet, title: &str) -> Self {
        let (replacements, hidden) = Default::default();
        Self { of, title: title.into(), replacements, thread: None, from: None, to: None, kept: None, hidden }
    }

    pub fn is_in_range(&self, number: usize) -> bool {
        (self.from.unwrap_or(0)..=self.to.unwrap_or(usize::MAX)).contains(&number)
    }

    pub fn hide_beats(&self, number: usize, recorded: &mut DemoExchange) {
        if self.hidden.is_empty() {
            return;
        }
        let is_hidden =
            |beat: &&Beat| self.hidden.contains(beat.kind.name()) || self.hidden.contains(&id(number, beat));
        let player = StepPlayer::new(recorded.clone(), number);
        recorded.hidden = player.beats().filter(is_hidden).map(|beat| beat.name.clone()).collect();
    }
}

impl DemoOutline {
    /// Each exchange comes after its key and its number.
    pub fn of(exchanges: impl Iterator<Item = (String, usize, DemoExchange)>) -> Self {
        let (mut requests, mut kinds) = (Vec::new(), BTreeSet::new());
        for (key, number, recorded) in exchanges {
            // What a demo leaves out has no beat.
            let player = StepPlayer::new(recorded.cleaned(&Replacements::default()).unwrap_or(recorded), number);
            kinds.extend(player.beats().map(|beat| beat.kind));
            let beat =
                |beat: &Beat| OutlineBeat { id: id(number, beat), kind: beat.kind.name(), label: beat.label.clone() };
            requests.push(OutlineRequest {
                key,
                number,
                summary: summary(&player),
                beats: player.beats().map(beat).collect(),
            });
        }
        Self { requests, kinds: kinds.into_iter().map(|kind| (kind.name(), kind.label())).collect() }
    }
}

fn id(number: usize, beat: &Beat) -> String {
    format!("{number}:{}", beat.name)
}

fn summary(player: &StepPlayer) -> String {
    let exchange = player.recorded.decoded();
    let calls: Vec<_> = exchange.reply().calls().map(|(_, call)| call.label()).collect();
    let reply = match calls.as_slice() {
        [] if player.notice.is_some() => "failed".into(),
        [] => exchange.reply().text(),
        _ => calls.join(", "),
    };
    let reply = excerpt(&reply, LABEL_CHARS);
    player
        .recorded
        .prompt
        .as_ref()
        .map_or(reply.clone(), |prompt| format!("{} → {reply}", quote(prompt, LABEL_CHARS / 2)))
}
