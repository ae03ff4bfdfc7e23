//! One exchange, cut into steps. Seeking to a step feeds the exchange's own bytes to a real exchange, as far as that step.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::{AtomicU32, Ordering};

use blockstop_wire::event::StopKind;
use blockstop_wire::reply::{BlockBody, Reply};

use super::beat::{Beat, BeatKind};
use super::exchange::DemoExchange;
use crate::call_run::{CallOutcome, CallRun, CallStage, Question, Wants};
use crate::demo_model::DEMO_MODEL;
use crate::exchange::{Exchange, SharedExchange};
use crate::failure::{Provider, explain_failure};
use crate::id::ExchangeId;
use crate::notice::Notice;
use crate::recording::{CloseReason, Recording};

/// In microseconds: the longest that a room is kept waiting, and the pause between steps that have no timing.
const LONGEST_PAUSE: u64 = 1_500_000;
const USUAL_PAUSE: u64 = 60_000;

static NEXT_ID: AtomicU32 = AtomicU32::new(1);

pub struct StepPlayer {
    pub recorded: DemoExchange,

    pub steps: Vec<DemoStep>,
    pub exchange: SharedExchange,
    /// What the chat says once it has ended, unless its reply is whole.
    pub notice: Option<Notice>,
    /// Where each event ends in the body, and when it arrived.
    ends: Vec<(usize, u64)>,
    /// The step at which each call gets its result.
    answered: HashMap<usize, usize>,
    /// For each call, the steps at which its input has begun and its block has not stopped.
    pub inputs: Vec<std::ops::Range<usize>>,
    current: usize,
}

pub struct DemoStep {
    /// How many events have arrived.
    events: usize,
    pub ended: bool,
    /// Before it, in microseconds.
    pub pause: u64,
    pub beat: Option<Beat>,
}

pub struct Caption {
    /// How many events have arrived at its beat. `None` is after the end.
    pub events: Option<usize>,
    pub text: String,
}

impl StepPlayer {
    pub fn new(recorded: DemoExchange, number: usize) -> Self {
        let id = ExchangeId::Demo(NEXT_ID.fetch_add(1, Ordering::SeqCst));
        let whole = recorded.decoded();
        let provider = Provider { service: "The provider", model: DEMO_MODEL };
        let notice = explain_failure(&whole, number, provider).map(|failure| failure.notice);
        let log = whole.pipeline.log();
        let starts = log.iter().skip(1).map(|next| next.span.start as usize).chain([recorded.recording.body.len()]);
        let ends = starts.zip(log).map(|(end, logged)| (end, logged.micros)).collect();
        let exchange = SharedExchange::new(id, Some(number), unplayed(&recorded));
        let mut player = Self {
            recorded,
            steps: Default::default(),
            exchange,
            notice,
            ends,
            answered: Default::default(),
            inputs: Default::default(),
            current: 0,
        };
        player.lay_out(whole.reply());
        player
    }

    fn lay_out(&mut self, reply: &Reply) {
        // By event: the beats that it makes, each with the call whose result it is, if any.
        let mut beats: BTreeMap<u32, Vec<_>> = BTreeMap::new();
        let mut late = Vec::new();
        for (position, block) in reply.blocks.iter().enumerate() {
            let last = block.arrivals.last().copied().unwrap_or(block.opened.place.event);
            let mut mark = |event, beat, answers| beats.entry(event).or_default().push((beat, answers));
            match &block.body {
                BlockBody::Text(_) => mark(last, Beat::text(reply, position), None),
                BlockBody::Thinking { .. } => mark(last, Beat::thinking(reply, position), None),
                BlockBody::Opaque { label, .. } => mark(last, Beat::block(label), None),
                BlockBody::Call(call) => {
                    mark(last, Beat::input(call), None);
                    let stop = block.closed.map(|closed| closed.place.event);
                    if let Some(stop) = stop {
                        mark(stop, Beat::stop(call), None);
                    }
                    let is_valid = call.verdict.as_ref().is_some_and(|verdict| verdict.input().is_some());
                    let run = self.recorded.runs.get(&position);
                    let result = Beat::result(call, run);
                    match (run, stop) {
                        _ if call.server || block.void => {}
                        (Some(run), Some(stop)) if run.early && is_valid => mark(stop, result, Some(position)),
                        (None, _) if is_valid => {}
                        _ => late.push((result, position)),
                    }
                }
            }
        }

        self.push(0, false, self.recorded.prompt.is_some().then(Beat::prompt));
        let arrivals = reply.blocks.iter().flat_map(|block| block.arrivals.iter().chain([&block.opened.place.event]));
        for event in arrivals.chain(beats.keys()).copied().collect::<BTreeSet<_>>() {
            let events = (event as usize + 1).min(self.ends.len());
            let Some(made) = beats.remove(&event) else {
                self.push(events, false, None);
                continue;
            };
            for (beat, answers) in made {
                self.answered.extend(answers.map(|block| (block, self.steps.len())));
                self.push(events, false, Some(beat));
            }
        }

        let events = self.ends.len();
        if let Some(end) = self.notice.as_ref().map(Beat::end) {
            self.push(events, true, Some(end));
            self.push(events, true, Some(Beat::history()));
        } else {
            self.push(events, true, Beat::finding(reply));
            for (beat, block) in late.into_iter().filter(|_| reply.stop_kind() != Some(StopKind::Paused)) {
                self.answered.insert(block, self.steps.len());
                self.push(events, true, Some(beat));
            }
        }

        let mut counts = HashMap::new();
        for beat in self.steps.iter_mut().filter_map(|step| step.beat.as_mut()) {
            if let nth @ 2.. = *counts.entry(beat.kind).and_modify(|nth| *nth += 1).or_insert(1) {
                beat.name += &format!("-{nth}");
            }
        }

        let step_of = |event: u32| self.steps.partition_point(|step| step.events <= event as usize && !step.ended);
        let inputs = reply.client_calls().map(|(position, _)| &reply.blocks[position]).map(|block| {
            let first = block.arrivals.first().copied().unwrap_or(block.opened.place.event);
            step_of(first)..step_of(block.closed.map_or(u32::MAX, |closed| closed.place.event))
        });
        self.inputs = inputs.filter(|steps| !steps.is_empty()).collect();
    }

    fn push(&mut self, events: usize, ended: bool, beat: Option<Beat>) {
        let time = |events: usize| events.checked_sub(1).map_or(0, |last| self.ends[last].1);
        let gap = time(events).saturating_sub(self.steps.last().map_or(0, |last| time(last.events)));
        let pause = if self.recorded.recording.is_timed() { gap.min(LONGEST_PAUSE) } else { USUAL_PAUSE };
        self.steps.push(DemoStep { events, ended, pause, beat });
    }

    /// The hidden ones too.
    pub fn beats(&self) -> impl Iterator<Item = &Beat> {
        self.steps.iter().filter_map(|step| step.beat.as_ref())
    }

    /// Those of beats that fall on one event are joined.
    pub fn captions(&self) -> Vec<Caption> {
        let mut captions: Vec<Caption> = Vec::new();
        for step in &self.steps {
            let Some(text) = step.beat.as_ref().and_then(|beat| self.recorded.captions.get(&beat.name)) else {
                continue;
            };
            let events = (!step.ended).then_some(step.events);
            match captions.last_mut().filter(|last| last.events == events) {
                Some(last) => last.text += &format!(" {text}"),
                None => captions.push(Caption { events, text: text.clone() }),
            }
        }
        captions
    }

    pub fn step(&self) -> &DemoStep {
        &self.steps[self.current]
    }

    pub fn is_at_last(&self) -> bool {
        self.current + 1 == self.steps.len()
    }

    pub fn is_answered(&self, block: usize) -> bool {
        self.answered.get(&block).is_some_and(|step| *step <= self.current)
    }

    pub fn seek(&mut self, to: usize) {
        let exchange = &mut *self.exchange.lock();
        if to < self.current {
            *exchange = unplayed(&self.recorded);
            self.current = 0;
        }
        let (whole, step) = (&self.recorded.recording, &self.steps[to]);
        let rest = step.ended.then(|| (whole.body.len(), whole.chunks.last().map_or(0, |last| last.micros)));
        for (end, micros) in self.ends[self.steps[self.current].events..step.events].iter().copied().chain(rest) {
            if let Some(bytes) = whole.body.get(exchange.recording.body.len()..end).filter(|bytes| !bytes.is_empty()) {
                exchange.take_chunk(bytes, micros);
            }
        }
        if let Some(close) = whole.close.clone().filter(|_| step.ended) {
            exchange.close(close);
        }
        self.current = to;
        exchange.runs = self.runs(exchange.reply());
    }

    /// Every result is the file's, or else the one that a call which cannot be run always gets.
    fn runs(&self, reply: &Reply) -> BTreeMap<usize, CallRun> {
        let ended = self.step().ended;
        let runs = reply.client_calls().filter_map(|(block, call)| {
            let run = match (CallRun::rejected(call), self.recorded.runs.get(&block)) {
                _ if call.verdict.is_none() => return None,
                (Some(rejected), _) => rejected,
                (_, Some(run)) if self.is_answered(block) => run.clone(),
                _ if ended && self.notice.is_some() => CallRun::not_run(),
                // Waiting would say that it had passed its schema and its permission.
                (_, Some(run)) if run.was_only_observed() || run.outcome().is_some_and(CallOutcome::is_malformed) => {
                    return None;
                }
                (_, Some(run)) if !ended && (run.approved || run.outcome() == Some(CallOutcome::Denied)) => {
                    let why = "The user was asked here. In a replay, nothing runs.".into();
                    CallRun::at(CallStage::Asking(Question { why, wants: Wants::Once, serial: 0, has_diff: false }))
                }
                (_, run) => CallRun::at(if run?.early { CallStage::Running } else { CallStage::Waiting }),
            };
            Some((block, run))
        });
        runs.collect()
    }

    /// The same exchange, with its connection cut right after this step.
    pub fn cut_at(&self, step: usize) -> DemoExchange {
        let mut recorded = self.recorded.clone();
        let ends = &self.ends[..self.steps[step].events];
        recorded.recording =
            Recording { close: Some(CloseReason::Cut), remarks: Vec::new(), ..emptied(&self.recorded) };
        for (end, micros) in ends {
            let bytes = self.recorded.recording.body.get(recorded.recording.body.len()..*end).unwrap_or_default();
            recorded.recording.push(bytes, *micros);
        }
        let reached: Vec<_> = self.steps[..=step].iter().filter_map(|step| Some(&step.beat.as_ref()?.name)).collect();
        recorded.captions.retain(|name, _| reached.contains(&name));
        let captions = [
            (BeatKind::End, "The connection is gone in mid-input. The call is marked cut, and its tool has not run."),
            (BeatKind::History, "History holds nothing of that reply, so the same request can simply be sent again."),
        ];
        for (kind, caption) in captions {
            recorded.captions.insert(kind.name().into(), caption.into());
            recorded.hidden.remove(kind.name());
        }
        recorded
    }
}

fn emptied(recorded: &DemoExchange) -> Recording {
    let Recording { head, remarks, sent, .. } = &recorded.recording;
    Recording { head: head.clone(), remarks: remarks.clone(), ..Recording::new(sent.clone()) }
}

fn unplayed(recorded: &DemoExchange) -> Exchange {
    Exchange::new(emptied(recorded), None, BTreeMap::new())
}
