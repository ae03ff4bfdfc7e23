//! Runs the calls of one reply.
//!
//! A reading tool starts at its block stop. A changing tool starts only from [`Calls::finish`], which
//! is called only once the reply is in history, and only after its start is in the journal. Order is
//! kept around a change: it waits for every call before it, and every call after it waits for it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use blockstop_wire::event::StopKind;
use blockstop_wire::history::ToolResult;
use blockstop_wire::input::{Input, Verdict};
use blockstop_wire::reply::Call;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::Command;
use crate::attempt::{Attempt, Outcome, Run, Shared, Stage};
use crate::tools::{Admission, Ran, Toolbox};
use crate::{ConversationId, Engine, Result};

/// How long Stop waits to learn the outcome of a tool that is already running.
const STOP_GRACE: Duration = Duration::from_secs(2);

pub struct Calls {
    toolbox: Arc<Toolbox>,
    attempt: Shared,
    sent: Instant,
    running: JoinSet<(usize, Ran)>,
    /// The pipeline's milestones when the calls were last reviewed.
    reviewed: u64,
    /// A run has changed since calls were last started.
    stirred: bool,
}

impl Calls {
    pub fn new(toolbox: Arc<Toolbox>, attempt: Shared) -> Self {
        Self { toolbox, attempt, sent: Instant::now(), running: JoinSet::new(), reviewed: 0, stirred: false }
    }

    /// Since the request was sent.
    pub fn micros(&self) -> u64 {
        self.sent.elapsed().as_micros() as u64
    }

    /// Gives each call that has a verdict its run, and takes it back from one whose verdict changed.
    pub fn review(&mut self) {
        let Attempt { pipeline, runs, .. } = &mut *self.attempt.lock();
        if std::mem::replace(&mut self.reviewed, pipeline.milestones()) == self.reviewed {
            return;
        }
        self.stirred = true;
        let reply = pipeline.reply();
        for (block, call) in reply.calls().filter(|(_, call)| !call.server) {
            let Some(verdict) = &call.verdict else { continue };
            match verdict.input() {
                _ if reply.blocks[block].void => runs.entry(block).or_insert(Run::at(Stage::Waiting)).abandon(),
                Some(input) => drop(runs.entry(block).or_insert_with(|| admit(&self.toolbox, call, input))),
                None => drop(runs.insert(block, Run::at(reject(call, verdict)))),
            }
        }
    }

    pub fn decide(&mut self, command: Command) {
        let Command::Decide { attempt: id, block, approve } = command else { return };
        let mut attempt = self.attempt.lock();
        let ours = attempt.id == id;
        if let Some(run) = attempt.runs.get_mut(&block).filter(|run| ours && matches!(run.stage, Stage::Asking { .. }))
        {
            run.approved = approve;
            run.stage = if approve {
                Stage::Waiting
            } else {
                refused(Outcome::Denied, "The user denied this call, so it was not run.")
            };
            self.stirred = true;
        }
    }

    /// Starts the reading tools whose turn it is, while the reply still streams.
    pub fn start_reading(&mut self) {
        self.review();
        let attempt = self.attempt.lock();
        let reply = attempt.reply();
        let doomed = reply.stop_kind().is_some_and(|stop| !matches!(stop, StopKind::Answered | StopKind::Calls));
        drop(attempt);
        if std::mem::take(&mut self.stirred) && !doomed {
            self.due(false).into_iter().for_each(|block| self.start(block, true));
        }
    }

    /// Waits for a running tool to end, and notes its result. With none running it waits for ever.
    pub async fn collect(&mut self) {
        let Some(Ok((block, ran))) = self.running.join_next().await else { return std::future::pending().await };
        let micros = self.micros();
        let mut attempt = self.attempt.lock();
        let Some(run) = attempt.runs.get_mut(&block).filter(|run| run.stage == Stage::Running) else { return };
        match ran {
            Ran::MustAsk { why } => *run = Run::at(Stage::Asking { why }),
            Ran::Finished(result) => {
                let outcome = if result.is_error { Outcome::Failed } else { Outcome::Ran };
                (run.stage, run.finished) = (Stage::Done { outcome, result }, Some(micros));
            }
        }
        self.stirred = true;
    }

    /// Answers every call that has no result. An approval dies with its attempt.
    pub fn abandon(&mut self) {
        self.review();
        self.attempt.lock().runs.values_mut().for_each(Run::abandon);
    }

    /// Runs the calls of a committed reply until each has its result in history. Returns the command
    /// that cut that short, if one did.
    pub async fn finish(
        &mut self,
        engine: &Engine,
        id: ConversationId,
        inbox: &mut mpsc::UnboundedReceiver<Command>,
    ) -> Result<Option<Command>> {
        let mut open: Vec<_> = self
            .attempt
            .lock()
            .runs
            .iter()
            .filter(|(_, run)| run.outcome().is_none())
            .map(|(block, _)| *block)
            .collect();
        let mut interruption = None;
        while !open.is_empty() {
            for block in self.due(true) {
                let attempt = self.attempt.lock();
                if attempt.reply().blocks[block].call().is_some_and(|call| self.toolbox.changes(&call.name)) {
                    let starting =
                        Run { stage: Stage::Running, started: Some(self.micros()), ..attempt.runs[&block].clone() };
                    engine.store.journal(id, attempt.id, &[(block, &starting)])?;
                }
                drop(attempt);
                self.start(block, false);
            }
            engine.notify();
            tokio::select! {
                biased;
                command = inbox.recv() => match command.unwrap_or(Command::Quit) {
                    command @ (Command::Stop | Command::Quit) => {
                        interruption = Some(command);
                        self.wind_down().await;
                    }
                    command => self.decide(command),
                },
                () = self.collect() => {}
            }
            let attempt = self.attempt.lock();
            let answered = open.extract_if(.., |block| attempt.runs[block].outcome().is_some());
            let answered: Vec<_> = answered.map(|block| (block, &attempt.runs[&block])).collect();
            if !answered.is_empty() {
                engine.store.journal(id, attempt.id, &answered)?;
            }
        }
        Ok(interruption)
    }

    async fn wind_down(&mut self) {
        let drained = async {
            while !self.running.is_empty() {
                self.collect().await;
            }
        };
        let _ = tokio::time::timeout(STOP_GRACE, drained).await;
        self.abandon();
    }

    /// The calls that may start now.
    fn due(&self, committed: bool) -> Vec<usize> {
        let attempt = self.attempt.lock();
        let mut due = Vec::new();
        let mut first = true;
        for (block, call) in attempt.reply().client_calls() {
            let stage = attempt.runs.get(&block).map(|run| &run.stage);
            if matches!(stage, Some(Stage::Done { .. })) {
                continue;
            }
            let changes = self.toolbox.changes(&call.name);
            if stage == Some(&Stage::Waiting) && (!changes || committed && first) {
                due.push(block);
            }
            if changes {
                break;
            }
            first = false;
        }
        due
    }

    fn start(&mut self, block: usize, early: bool) {
        let micros = self.micros();
        let Attempt { pipeline, runs, .. } = &mut *self.attempt.lock();
        let call = pipeline.reply().blocks[block].call();
        let input = call.and_then(|call| Some((call.name.clone(), call.verdict.as_ref()?.input()?.clone())));
        let (Some(run), Some((name, input))) = (runs.get_mut(&block), input) else { return };
        (run.stage, run.started, run.early) = (Stage::Running, Some(micros), early);
        let (toolbox, approved) = (self.toolbox.clone(), run.approved);
        let work = tokio::task::spawn_blocking(move || toolbox.run(&name, &input, approved));
        self.running
            .spawn(async move { (block, work.await.unwrap_or_else(|_| Ran::Finished(ToolResult::outcome_unknown()))) });
    }
}

fn admit(toolbox: &Toolbox, call: &Call, input: &Input) -> Run {
    let stage = match toolbox.admit(&call.name, input) {
        Admission::Allowed => Stage::Waiting,
        Admission::Approved => return Run { approved: true, ..Run::at(Stage::Waiting) },
        Admission::Ask { why } => Stage::Asking { why },
        Admission::Denied => refused(Outcome::Denied, "The user's settings deny this tool, so it was not run."),
        Admission::NoSuchTool(why) => refused(Outcome::NoSuchTool, &why),
        Admission::Mismatch(why) => refused(Outcome::SchemaMismatch, &why),
    };
    Run::at(stage)
}

/// The result names the cause and the place, and quotes none of the input.
fn reject(call: &Call, verdict: &Verdict) -> Stage {
    let outcome = if matches!(verdict, Verdict::Cut(_)) { Outcome::Cut } else { Outcome::Invalid };
    let fault = call.fault().unwrap_or_default();
    refused(outcome, &format!("The input {fault}. The call was not run. Make it again with one whole JSON object."))
}

fn refused(outcome: Outcome, why: &str) -> Stage {
    Stage::Done { outcome, result: ToolResult::error(why) }
}
