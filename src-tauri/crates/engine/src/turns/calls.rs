//! Runs the calls of one reply.
//!
//! A reading tool starts at its block stop. A changing tool starts only from [`CallRunner::finish`], which
//! is called only once the reply is in history, and only after its start is in the journal.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use blockstop_recording::call_run::{CallOutcome, CallRun, CallStage, Question, Wants};
use blockstop_recording::exchange::{Exchange, SharedExchange};
use blockstop_recording::recording::CloseReason;
use blockstop_wire::event::StopKind;
use blockstop_wire::history::ToolResult;
use blockstop_wire::input::{Input, Verdict};
use blockstop_wire::reply::Call;
use blockstop_wire::unfinished::{CANCELLED, DENIED_BY_USER, DENIED_UNATTENDED, NOT_RUN};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::call_queue::CallQueue;
use super::handle::{Decision, TurnCommand};
use crate::changes::Changes;
use crate::error::Result;
use crate::id::ConversationId;
use crate::saved::options::{ChatOptions, Permission};
use crate::store::Store;
use crate::tools::toolbox::{Admission, ToolOutcome, Toolbox};

/// How long Stop waits to learn the outcome of a tool that is already running.
const STOP_GRACE: Duration = Duration::from_secs(2);
/// Results that come within this of each other are saved together, since each save waits for the disk.
const GATHERING: Duration = Duration::from_millis(10);
/// The others wait for one of these to end.
const MOST_AT_ONCE: usize = 64;

pub struct CallRunner {
    store: Arc<Store>,
    changes: Changes,
    id: ConversationId,
    toolbox: Arc<Toolbox>,
    exchange: SharedExchange,
    pub sent: Instant,
    running: JoinSet<(usize, ToolOutcome)>,
    /// Dropping one cancels its call.
    cancels: HashMap<usize, oneshot::Sender<()>>,
    /// The pipeline's milestones when the calls were last reviewed.
    reviewed: u64,
    queue: CallQueue,
    /// A run has changed since calls were last started.
    dirty: bool,
}

impl CallRunner {
    pub fn new(
        store: Arc<Store>,
        changes: Changes,
        id: ConversationId,
        toolbox: Arc<Toolbox>,
        exchange: SharedExchange,
    ) -> Self {
        *toolbox.diffs.lock() = Default::default();
        Self {
            store,
            changes,
            id,
            toolbox,
            exchange,
            cancels: HashMap::new(),
            sent: Instant::now(),
            running: JoinSet::new(),
            reviewed: 0,
            queue: CallQueue::default(),
            dirty: false,
        }
    }

    /// Since the request was sent.
    pub fn micros(&self) -> u64 {
        self.sent.elapsed().as_micros() as u64
    }

    /// Gives each call that has a verdict its run, and takes it back from one whose verdict changed.
    pub fn review(&mut self) {
        let Exchange { pipeline, runs, .. } = &mut *self.exchange.lock();
        if std::mem::replace(&mut self.reviewed, pipeline.milestones()) == self.reviewed {
            return;
        }
        self.dirty = true;
        let changed_from = pipeline.take_changed_from();
        let mut options = None;
        let reply = pipeline.reply();
        for (block, changed) in reply.blocks.iter().enumerate().skip(changed_from) {
            let Some(call) = changed.call().filter(|call| !call.server) else { continue };
            self.queue.add(block);
            let Some(verdict) = &call.verdict else { continue };
            match verdict.input() {
                _ if changed.void => runs.entry(block).or_insert(CallRun::at(CallStage::Waiting)).abandon(),
                Some(_) if runs.contains_key(&block) => {}
                Some(input) => {
                    runs.insert(block, self.admit(options.get_or_insert_with(|| self.options()), block, call, input));
                }
                None => runs.extend(CallRun::rejected(call).map(|run| (block, run))),
            }
        }
    }

    pub fn decide(&mut self, command: TurnCommand) -> Result<()> {
        if command == TurnCommand::Reconsider {
            let blocks: Vec<_> = self.exchange.lock().runs.keys().copied().collect();
            let options = self.options();
            blocks.into_iter().for_each(|block| self.dirty |= self.reconsider(&options, block));
        }
        let TurnCommand::Decide { exchange: id, block, decision } = command else { return Ok(()) };
        let micros = self.micros();
        let mut exchange = self.exchange.lock();
        let name = exchange
            .reply()
            .blocks
            .get(block)
            .and_then(|block| block.call())
            .filter(|_| self.exchange.id == id)
            .map(|call| call.name.clone());
        let Some((name, run)) = name.zip(exchange.runs.get_mut(&block)) else { return Ok(()) };
        let wants = if let CallStage::Asking(question) = &run.stage { Some(question.wants) } else { None };
        self.dirty = true;
        match (decision, wants) {
            (Decision::Cancel, _) => drop(self.cancels.remove(&block)),
            (Decision::Deny(why), Some(_)) => {
                let why = Some(why.trim())
                    .filter(|why| !why.is_empty())
                    .map_or_default(|why| format!(" Their reason: {why}"));
                run.stage = refused(CallOutcome::Denied, &format!("{DENIED_BY_USER}{why}"));
            }
            (Decision::Unattended, Some(_)) => {
                run.stage = refused(CallOutcome::Denied, DENIED_UNATTENDED);
            }
            (Decision::Answer(text), Some(Wants::Answer)) => {
                let stage = CallStage::Done { outcome: CallOutcome::Ran, result: ToolResult::ok(text) };
                *run = CallRun { approved: true, started: Some(micros), finished: Some(micros), ..CallRun::at(stage) };
            }
            (Decision::Once, Some(Wants::Approval | Wants::Once)) => {
                (run.stage, run.approved) = (CallStage::Waiting, true)
            }
            (Decision::Always, Some(Wants::Approval)) => {
                run.stage = CallStage::Waiting;
                run.approved = true;
                let Exchange { pipeline, runs, .. } = &mut *exchange;
                for (other, _) in pipeline.reply().client_calls().filter(|(_, call)| call.name == name) {
                    let asking = runs.get_mut(&other).filter(
                        |run| matches!(&run.stage, CallStage::Asking(question) if question.wants == Wants::Approval),
                    );
                    if let Some(run) = asking {
                        run.stage = CallStage::Waiting;
                    }
                }
                let mut options = self.options()?;
                options.permissions.insert(name, Permission::Allow);
                self.store.conversations.set_options(self.id, &options)?;
            }
            _ => {}
        }
        if exchange.runs[&block].outcome() == Some(CallOutcome::Denied) {
            self.withdraw(block, &mut exchange.runs);
        }
        Ok(())
    }

    /// The conversation's options are read whenever calls are admitted or started, so that a change holds from the next.
    fn options(&self) -> Result<ChatOptions> {
        Ok(self.store.conversations.get(self.id)?.options)
    }

    fn admit(&self, options: &Result<ChatOptions>, block: usize, call: &Call, input: &Input) -> CallRun {
        let admission = match options {
            Ok(options) => self.toolbox.admit(options, block, &call.name, input),
            Err(error) => Admission::Refused(CallOutcome::NotRun, format!("{NOT_RUN} {error}")),
        };
        match admission {
            Admission::Allowed => CallRun::at(CallStage::Waiting),
            Admission::Approved => CallRun { approved: true, ..CallRun::at(CallStage::Waiting) },
            Admission::Ask(question) => CallRun::at(CallStage::Asking(question)),
            Admission::Refused(outcome, why) => CallRun::at(refused(outcome, &why)),
        }
    }

    /// Admits a call that has not started once more, if its permission is now tighter. Returns whether it was.
    fn reconsider(&self, options: &Result<ChatOptions>, block: usize) -> bool {
        let Exchange { pipeline, runs, .. } = &mut *self.exchange.lock();
        let (Some(call), Some(run)) = (pipeline.reply().blocks[block].call(), runs.get(&block)) else { return false };
        let Some(input) = call.verdict.as_ref().and_then(Verdict::input) else { return false };
        let is_tighter = match (&run.stage, options.as_ref().map(|options| self.toolbox.permit(options, &call.name))) {
            (CallStage::Running | CallStage::Done { .. }, _) => false,
            (_, Ok(Admission::Refused(..)) | Err(_)) => true,
            (CallStage::Waiting, Ok(Admission::Ask(_))) => !run.approved,
            _ => false,
        };
        if is_tighter {
            self.withdraw(block, runs);
            runs.insert(block, self.admit(options, block, call, input));
        }
        is_tighter
    }

    fn withdraw(&self, block: usize, runs: &mut BTreeMap<usize, CallRun>) {
        let is_asking = |other| runs.get(&other).is_some_and(|run| matches!(run.stage, CallStage::Asking(_)));
        let changed = self.toolbox.diffs.lock().withdraw(block, is_asking);
        if let Some(CallRun { stage: CallStage::Asking(question), .. }) =
            changed.and_then(|changed| runs.get_mut(&changed))
        {
            *question = Question { has_diff: question.has_diff, ..Question::new(&question.why, question.wants) };
        }
        // The window keeps a diff until the store's revision changes.
        self.changes.announce();
    }

    /// Starts the reading tools whose turn it is, while the reply still streams.
    pub fn start_reading(&mut self) {
        self.review();
        let exchange = self.exchange.lock();
        let reply = exchange.reply();
        let doomed = reply.stop_kind().is_some_and(|stop| !matches!(stop, StopKind::Answered | StopKind::Calls));
        drop(exchange);
        if std::mem::take(&mut self.dirty) && !doomed {
            self.due(false).into_iter().for_each(|block| self.start(block, true));
        }
    }

    /// Waits for a running tool to end, and notes the results of all that have. With none running it waits for ever.
    pub async fn collect(&mut self) {
        let Some(Ok(first)) = self.running.join_next().await else { return std::future::pending().await };
        self.note(first);
        while let Some(Ok(ended)) = self.running.try_join_next() {
            self.note(ended);
        }
    }

    async fn collect_until(&mut self, still_running: usize) {
        while self.running.len() > still_running {
            self.collect().await;
        }
    }

    fn note(&mut self, (block, ran): (usize, ToolOutcome)) {
        let micros = self.micros();
        let Exchange { pipeline, runs, .. } = &mut *self.exchange.lock();
        let Some(run) = runs.get_mut(&block).filter(|run| run.stage == CallStage::Running) else { return };
        match ran {
            ToolOutcome::MustAsk(question) => {
                *run = CallRun::at(CallStage::Asking(question));
                self.changes.announce();
            }
            ToolOutcome::Lost(why) => {
                let result = ToolResult::error(format!(
                    "{why} Its outcome is unknown, so check its effect before repeating it."
                ));
                run.stage = CallStage::Done { outcome: CallOutcome::Unknown, result };
                run.finished = Some(micros);
                let name = pipeline.reply().blocks[block].call().map_or("", |call| &call.name);
                let question = self.toolbox.note_unanswered(name);
                // The reply's later calls to that tool were cleared before this was known.
                if let Some(question) = question {
                    for (later, _) in pipeline.reply().client_calls().filter(|(_, call)| call.name == name) {
                        if let Some(run) = runs.get_mut(&later).filter(|run| run.stage == CallStage::Waiting) {
                            *run = CallRun::at(CallStage::Asking(question.clone()));
                        }
                    }
                }
            }
            ToolOutcome::Finished(result) => {
                run.stage = CallRun::answered(result).stage;
                run.finished = Some(micros);
            }
        }
        self.dirty = true;
    }

    /// Answers every call that has no result. An approval dies with its exchange.
    pub fn abandon(&mut self) {
        self.review();
        let Exchange { recording, runs, .. } = &mut *self.exchange.lock();
        let is_stopped = recording.close == Some(CloseReason::Stopped);
        runs.values_mut().for_each(if is_stopped { CallRun::stop } else { CallRun::abandon });
    }

    /// Runs the calls of a committed reply until each has its result in history. Returns the command
    /// that cut that short, if one did.
    pub async fn finish(&mut self, inbox: &mut mpsc::UnboundedReceiver<TurnCommand>) -> Result<Option<TurnCommand>> {
        let mut open: Vec<_> = self
            .exchange
            .lock()
            .runs
            .iter()
            .filter(|(_, run)| run.outcome().is_none())
            .map(|(block, _)| *block)
            .collect();
        let mut interruption = None;
        loop {
            let due = self.due(true);
            self.journal_answered(&mut open)?;
            if open.is_empty() {
                return Ok(interruption);
            }
            for block in due {
                let exchange = self.exchange.lock();
                if exchange.reply().blocks[block].call().is_some_and(|call| self.toolbox.changes(&call.name)) {
                    let starting = CallRun {
                        stage: CallStage::Running,
                        started: Some(self.micros()),
                        ..exchange.runs[&block].clone()
                    };
                    self.store.exchanges.journal(self.id, self.exchange.id, &[(block, &starting)])?;
                }
                drop(exchange);
                self.start(block, false);
            }
            self.changes.wake();
            tokio::select! {
                biased;
                command = inbox.recv() => match command.unwrap_or(TurnCommand::Quit) {
                    command @ (TurnCommand::Stop | TurnCommand::Quit) => {
                        interruption = Some(command);
                        self.wind_down().await;
                    }
                    command => self.decide(command)?,
                },
                () = self.collect() => drop(timeout(GATHERING, self.collect_until(0)).await),
            }
        }
    }

    /// Puts the results that `open` calls have into history, and takes those calls off the list.
    fn journal_answered(&self, open: &mut Vec<usize>) -> Result<()> {
        let exchange = self.exchange.lock();
        let answered = open.extract_if(.., |block| exchange.runs[block].outcome().is_some());
        let answered: Vec<_> = answered.map(|block| (block, &exchange.runs[&block])).collect();
        if answered.is_empty() { Ok(()) } else { self.store.exchanges.journal(self.id, self.exchange.id, &answered) }
    }

    async fn wind_down(&mut self) {
        // One that waits for a form would not end by itself.
        let asking = self.exchange.lock().runs.values().filter_map(CallRun::open_form).count();
        let _ = timeout(STOP_GRACE, self.collect_until(asking)).await;
        self.running.shutdown().await;
        self.exchange.lock().runs.values_mut().for_each(CallRun::stop);
    }

    /// The calls that may start now.
    fn due(&mut self, committed: bool) -> Vec<usize> {
        loop {
            let room = MOST_AT_ONCE.saturating_sub(self.running.len());
            let next = self.queue.next(&self.exchange.lock(), &self.toolbox, committed, room);
            if next.is_empty() {
                return next;
            }
            let options = self.options();
            if next.iter().filter(|block| self.reconsider(&options, **block)).count() == 0 {
                return next;
            }
        }
    }

    fn start(&mut self, block: usize, early: bool) {
        let micros = self.micros();
        let Exchange { pipeline, runs, .. } = &mut *self.exchange.lock();
        let call = pipeline.reply().blocks[block].call();
        let input = call.and_then(|call| Some((call.name.clone(), call.verdict.as_ref()?.input()?.clone())));
        let (Some(run), Some((name, input))) = (runs.get_mut(&block), input) else { return };
        run.stage = CallStage::Running;
        run.started = Some(micros);
        run.early = early;
        let changes = self.changes.clone();
        let exchange = self.exchange.clone();
        let tell = Arc::new(move |news| {
            exchange.lock().runs.entry(block).and_modify(|run| run.hear(news));
            changes.wake();
        });
        let work = self.toolbox.clone().run(block, name, input, run.approved, tell);
        let (cancel, cancelled) = oneshot::channel();
        self.cancels.insert(block, cancel);
        self.running.spawn(async move {
            tokio::select! {
                ran = work => (block, ran),
                _ = cancelled => (block, ToolOutcome::Lost(CANCELLED.into())),
            }
        });
    }
}

fn refused(outcome: CallOutcome, why: &str) -> CallStage {
    CallStage::Done { outcome, result: ToolResult::error(why) }
}
