//! A demo being played: where it stands, and how a presenter moves it.

use std::sync::atomic::{AtomicU32, Ordering};

use blockstop_recording::bundle::DemoInfo;
use blockstop_recording::demo::beat::{Beat, BeatKind};
use blockstop_recording::demo::exchange::DemoExchange;
use blockstop_recording::demo::file::Demo;
use blockstop_recording::demo::history::{messages_of, request_with};
use blockstop_recording::demo::steps::StepPlayer;
use blockstop_recording::exchange::SharedExchange;
use blockstop_recording::id::ExchangeId;
use blockstop_wire::Dialect;
use blockstop_wire::json::Fields;
use blockstop_wire::words::count;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::moment::ExchangeAt;
use crate::spending::{Spending, SpendingView};
use crate::transcript::edits::{EntryEdit, TextFormat, update_entries};
use crate::transcript::entry::Entry;
use crate::transcript::live::demo_entries;

/// Counts across demos, so that no two moments share a number.
static MOMENTS: AtomicU32 = AtomicU32::new(0);

pub struct DemoPlayer {
    pub demo: Demo,
    /// The demo's exchanges, each after any cut of it that the presenter has made, with the position of the exchange itself.
    players: Vec<(StepPlayer, Option<usize>)>,
    /// `None` before the first step.
    at: Position,
    /// Where it is playing to, and the microseconds that have passed since the last step.
    heading: Option<(Position, u64)>,
    /// The chat as the front end has it.
    sent: Vec<Entry>,
}

/// A player, and a step of it.
type Position = Option<(usize, usize)>;

#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum DemoCommand {
    /// Plays to the next beat or, if it is playing already, jumps there.
    Next,
    /// Jumps to the beat before.
    Back,
    /// Jumps to the beat of this number.
    Beat(u16),
    /// Moves by this many fragments.
    Step(i32),
    /// This many microseconds of the recording have passed.
    Tick(u64),
    /// Loses the connection inside the input that is being written, or else the next one, or else the last.
    Cut,
    /// Back to the start, without any cut.
    Reset,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct DemoView {
    pub info: DemoInfo,
    /// The beat that it stands at or is playing to, from 1, and how many there are.
    pub beat: (usize, usize),
    pub label: String,
    /// What happens at the beat, which stands in for an empty caption.
    pub description: String,
    pub caption: String,
    /// Whether the beat is one of the file's, whose caption can be kept.
    pub can_caption: bool,
    pub playing: bool,
    pub can_cut: bool,
    pub tab: DemoTab,
    /// The tokens of the exchange that is on, if it used a cache.
    pub spending: Option<SpendingView>,
    /// The exchange that is on, and the last one that has made a call.
    pub exchange: Option<ExchangeId>,
    pub called: Option<ExchangeId>,
    pub moment: u32,
    /// How many entries the chat has once the edits are made.
    pub length: usize,
    pub edits: Vec<EntryEdit>,
}

/// The inspector's tab that shows the beat best.
#[derive(Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum DemoTab {
    Calls,
    History,
    Findings,
}

impl DemoPlayer {
    pub fn new(demo: Demo) -> Self {
        let mut player = Self { demo, players: Vec::new(), at: None, heading: None, sent: Vec::new() };
        player.command(DemoCommand::Reset);
        player
    }

    pub fn command(&mut self, command: DemoCommand) {
        let heading = self.heading.take();
        match (command, heading) {
            (DemoCommand::Next, Some((to, _))) => self.go(to),
            (DemoCommand::Next, None) => self.heading = Some((self.beat_from(self.after(self.at)), 0)),
            (DemoCommand::Back, _) => {
                let mut beats = std::iter::successors(self.at, |at| self.before(Some(*at)))
                    .filter(|at| self.beat(Some(*at)).is_some());
                // Between two beats, the caption is the later one's. After the last beat, it is still that one's.
                let is_past_last = self.beats_from(self.at).next().is_none();
                let is_at_caption = is_past_last || self.beat(self.at).is_some() && heading.is_none();
                let beat = beats.nth(is_at_caption.into());
                drop(beats);
                self.go(beat);
            }
            (DemoCommand::Beat(number), _) => self.go((0..number).fold(None, |at, _| self.beat_from(self.after(at)))),
            (DemoCommand::Step(by), _) => {
                let step = |at: Position| if by < 0 { self.before(at) } else { self.after(at).or(at) };
                self.go((0..by.unsigned_abs().min(1000)).fold(self.at, |at, _| step(at)));
            }
            (DemoCommand::Tick(micros), Some((to, waited))) => self.play(to, waited.saturating_add(micros)),
            (DemoCommand::Tick(_), None) => {}
            (DemoCommand::Cut, _) => self.cut(),
            (DemoCommand::Reset, _) => {
                let exchanges = self.demo.exchanges.iter().cloned().zip((0..).map(Some)).collect();
                self.load(exchanges, None);
            }
        }
    }

    /// The last beat is never hidden, so that the demo ends at one.
    fn load(&mut self, exchanges: Vec<(DemoExchange, Option<usize>)>, at: Position) {
        self.players =
            (1..).zip(exchanges).map(|(number, (recorded, own))| (StepPlayer::new(recorded, number), own)).collect();
        let mut is_last = true;
        for (StepPlayer { recorded, steps, .. }, _) in self.players.iter_mut().rev() {
            for step in steps.iter_mut().rev().filter(|step| step.beat.is_some()) {
                step.beat.take_if(|beat| !is_last && recorded.hidden.contains(&beat.name));
                is_last = false;
            }
        }
        self.at = None;
        self.go(at);
    }

    fn play(&mut self, to: Position, mut waited: u64) {
        let mut at = self.at;
        while let Some((player, step)) = self.after(at).filter(|_| at < to) {
            let Some(left) = waited.checked_sub(self.players[player].0.steps[step].pause) else { break };
            at = Some((player, step));
            waited = left;
        }
        self.go(at);
        self.heading = (at < to).then_some((to, waited));
    }

    fn go(&mut self, to: Position) {
        let player_of = |at: Position| at.map_or(0, |(player, _)| player);
        let from = player_of(self.at.min(to));
        let until = player_of(self.at.max(to));
        for (position, (player, _)) in self.players.iter_mut().enumerate().take(until + 1).skip(from) {
            let step = match to {
                Some((on, step)) if on == position => step,
                Some((on, _)) if on > position => player.steps.len() - 1,
                _ => 0,
            };
            player.seek(step);
        }
        self.at = to;
    }

    fn after(&self, at: Position) -> Position {
        match at {
            None => Some((0, 0)),
            Some((player, step)) if step + 1 < self.players[player].0.steps.len() => Some((player, step + 1)),
            Some((player, _)) => self.players.get(player + 1).map(|_| (player + 1, 0)),
        }
    }

    fn before(&self, at: Position) -> Position {
        match at? {
            (player, 0) => player.checked_sub(1).map(|player| (player, self.players[player].0.steps.len() - 1)),
            (player, step) => Some((player, step - 1)),
        }
    }

    fn beat(&self, at: Position) -> Option<&Beat> {
        at.and_then(|(player, step)| self.players[player].0.steps[step].beat.as_ref())
    }

    fn beats_from(&self, from: Position) -> impl Iterator<Item = (usize, usize)> {
        std::iter::successors(from, |at| self.after(Some(*at))).filter(|at| self.beat(Some(*at)).is_some())
    }

    /// The first beat from here on. The last beat of all takes in the steps that end its stream.
    fn beat_from(&self, from: Position) -> Position {
        let mut beats = self.beats_from(from);
        let end = self.players.last().map(|(last, _)| (self.players.len() - 1, last.steps.len() - 1));
        beats.next().filter(|_| beats.next().is_some()).or(end)
    }

    fn cuttable(&self) -> impl Iterator<Item = (usize, &std::ops::Range<usize>)> {
        let own = self.players.iter().enumerate().filter(|(_, (_, own))| own.is_some());
        own.flat_map(|(at, (player, _))| player.inputs.iter().map(move |steps| (at, steps)))
    }

    fn cut(&mut self) {
        let middle = |(player, steps): (usize, &std::ops::Range<usize>)| (player, steps.start.midpoint(steps.end - 1));
        // At its last fragment an input looks whole, which would blunt the point.
        let here = self.at.filter(|(on, step)| {
            self.cuttable().any(|(player, steps)| player == *on && steps.contains(step) && steps.contains(&(step + 1)))
        });
        let ahead = || self.cuttable().find(|(player, steps)| Some((*player, steps.end)) > self.at).map(middle);
        let Some((on, step)) = here.or_else(ahead).or_else(|| self.cuttable().last().map(middle)) else { return };

        let cut = self.players[on].0.cut_at(step);
        let mut exchanges: Vec<_> = self.players.drain(..).map(|(player, own)| (player.recorded, own)).collect();
        exchanges[on].0.prompt = None;
        exchanges.insert(on, (cut, None));
        self.load(exchanges, self.at.min(Some((on, step))).max(Some((on, 0))));
        let end = self.players[on].0.steps.iter().position(|step| step.ended);
        self.heading = end.map(|end| (Some((on, end)), 0));
    }

    /// The beat whose caption is up, with its number.
    fn current(&self) -> Option<(usize, usize, &Beat)> {
        let from = self.heading.map_or(self.at, |(to, _)| to)?;
        let all = self.players.iter().enumerate().flat_map(|(at, (player, _))| {
            player.steps.iter().enumerate().filter_map(move |(step, it)| Some(((at, step), it.beat.as_ref()?)))
        });
        let mut current = None;
        for (number, (at, beat)) in (1..).zip(all) {
            current = Some((number, at.0, beat));
            if at >= from {
                break;
            }
        }
        current
    }

    /// Returns whether that changed the demo.
    pub fn caption(&mut self, text: &str) -> bool {
        let Some((player, name)) = self.current().map(|(_, player, beat)| (player, beat.name.clone())) else {
            return false;
        };
        let (player, Some(own)) = &mut self.players[player] else { return false };
        for recorded in [&mut player.recorded, &mut self.demo.exchanges[*own]] {
            recorded.captions.insert(name.clone(), text.trim().to_owned());
            recorded.captions.retain(|_, caption| !caption.is_empty());
        }
        true
    }

    fn begun(&self) -> impl DoubleEndedIterator<Item = &StepPlayer> {
        self.players[..self.at.map_or(0, |(player, _)| player + 1)].iter().map(|(player, _)| player)
    }

    /// Whether the text of a reply that failed stays. A retry takes its place.
    fn keeps_text(&self, position: usize) -> bool {
        let is_retried =
            self.at > Some((position, usize::MAX)) && self.players[position + 1].0.recorded.prompt.is_none();
        !is_retried && self.players[position].0.notice.as_ref().is_some_and(|notice| notice.kind.keeps_text())
    }

    /// Says what has changed since it was last asked.
    pub fn view(&mut self) -> DemoView {
        let entries = self.begun().enumerate().flat_map(|(position, player)| {
            let notice = player.notice.as_ref().filter(|_| player.step().ended);
            let kept = (notice.is_some() && player.is_at_last()).then(|| self.keeps_text(position));
            demo_entries(
                player.recorded.prompt.as_deref(),
                ExchangeAt::now(player.exchange.id, &player.exchange.lock()),
                notice,
                kept,
            )
        });
        let entries: Vec<_> = entries.collect();
        let edits = update_entries(&mut self.sent, 0, entries, TextFormat::Markdown);
        let current = self.current();
        let player = current.map(|(_, player, _)| &self.players[player]);
        let beats = self.players.iter().flat_map(|(player, _)| player.beats()).count();
        let usage = self.begun().next_back().map(|player| player.exchange.lock().reply().usage);
        let usage = usage.filter(|usage| usage.cache_read.max(usage.cache_write) > Some(0));
        let caption =
            player.zip(current).and_then(|((player, _), (.., beat))| player.recorded.captions.get(&beat.name));
        DemoView {
            info: self.demo.info.clone(),
            beat: (current.map_or(0, |(number, ..)| number), beats),
            label: current.map_or_default(|(.., beat)| beat.label.clone()),
            description: current.map_or_default(|(.., beat)| beat.description.clone()),
            caption: caption.cloned().unwrap_or_default(),
            can_caption: player.is_some_and(|(_, own)| own.is_some()),
            playing: self.heading.is_some(),
            can_cut: self.cuttable().next().is_some(),
            tab: match self.beat(self.at).map(|beat| beat.kind) {
                Some(BeatKind::History) => DemoTab::History,
                Some(BeatKind::Finding) => DemoTab::Findings,
                _ => DemoTab::Calls,
            },
            spending: usage.and_then(|usage| Spending::of([(usage, None)]).view()),
            exchange: self.begun().next_back().map(|player| player.exchange.id),
            called: self
                .begun()
                .rfind(|player| player.exchange.lock().reply().calls().next().is_some())
                .map(|player| player.exchange.id),
            moment: MOMENTS.fetch_add(1, Ordering::SeqCst),
            length: self.sent.len(),
            edits,
        }
    }

    pub fn exchange(&self, id: ExchangeId) -> Option<SharedExchange> {
        self.players.iter().find(|(player, _)| player.exchange.id == id).map(|(player, _)| player.exchange.clone())
    }

    /// The messages of the request that would be sent next. A demo knows nothing of the rest of it.
    pub fn history(&self) -> String {
        let dialect = self.players.iter().find_map(|(player, _)| player.exchange.lock().pipeline.dialect());
        let dialect = dialect.unwrap_or(Dialect::Anthropic);
        let added = |(position, player)| messages_of(player, dialect, self.keeps_text(position));
        let request = request_with(dialect, None, &self.begun().enumerate().flat_map(added).collect::<Vec<_>>());
        let mut body: Fields = serde_json::from_str(&request.body).unwrap_or_default();
        body.retain(|key, _| key == dialect.history_key());
        blockstop_wire::Json::of(&body).text().to_owned()
    }

    /// Plays to the end, a beat at a time, and says in a line what a room would have seen.
    pub fn rehearse(mut self) -> String {
        let beats = self.view().beat.1;
        for _ in 0..beats {
            self.command(DemoCommand::Next);
            self.command(DemoCommand::Tick(u64::MAX));
        }
        let mut verdicts = Vec::new();
        for player in self.begun() {
            let exchange = player.exchange.lock();
            let calls = exchange.reply().calls();
            verdicts.extend(
                calls.filter_map(|(_, call)| Some(format!("{} {}", call.label(), call.verdict.as_ref()?.name()))),
            );
        }
        let DemoInfo { title, scripted, .. } = &self.demo.info;
        let kind = if *scripted { "scripted" } else { "recorded" };
        let exchanges = count(self.players.len(), "request");
        let calls = if verdicts.is_empty() { "no call".into() } else { verdicts.join(", ") };
        format!("{title} ({kind}): {exchanges}, {}; {calls}", count(beats, "beat"))
    }
}
