//! Runs the agent once for each scenario, each time against a port of its own.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use blockstop_recording::bundle::{BundleHeader, BundleRecord, BundleWriter};
use blockstop_recording::import::imported::SavedExchange;
use blockstop_recording::redact::secrets::Secrets;
use futures_util::future::{BoxFuture, Shared};
use futures_util::{FutureExt, StreamExt, stream};
use parking_lot::Mutex;

use super::examiner::{Examiner, Observations};
use super::input::TestInput;
use super::outcome::{Failure, RunEnding, ScenarioOutcome, Status};
use super::results::UsualResults;
use super::scenario::{AgentForm, Damage, Scenario};
use crate::launch::surroundings::Surroundings;
use crate::launch::unattended;
use crate::private_files::private_folder;
use crate::stand_in::server::{StandIn, Traffic};

const OUTPUT_LINES: usize = 12;

pub struct AgentTest {
    pub command: Vec<OsString>,
    pub tool: String,
    pub input: Arc<TestInput>,
    /// `whole-input` is run in any case.
    pub scenarios: Vec<Scenario>,
    /// For each run of the agent.
    pub timeout: Duration,
    /// How many may run at once.
    pub jobs: usize,
    /// Where a failure's recording goes. It is made when it is needed.
    pub recordings: PathBuf,
    pub records_passes: bool,
}

/// What the earlier runs have shown of the agent.
#[derive(Clone, Default)]
struct Known {
    form: Option<AgentForm>,
    usual: UsualResults,
    hangs_always: bool,
    /// That of `whole-input`.
    failure: Option<Failure>,
}

struct Runner<'a> {
    test: &'a AgentTest,
    around: Surroundings,
    secrets: Secrets,
    stop: Shared<BoxFuture<'static, ()>>,
}

impl AgentTest {
    /// `tell` is given each outcome, in order. A set-up error in the first scenario is the last. Returns whether it
    /// got to its end before `stop` was ready.
    pub async fn run(
        &self,
        stop: impl Future<Output = ()> + Send + 'static,
        mut tell: impl FnMut(ScenarioOutcome),
    ) -> bool {
        let around = Surroundings::current().await;
        let runner = Runner { test: self, around, secrets: Secrets::from_environment(), stop: stop.boxed().shared() };
        let Some((first, seen)) = runner.run(Scenario::WholeInput, &Known::default()).await else { return false };
        let mut known = Known {
            form: seen.conversation.map(|conversation| conversation.form),
            usual: UsualResults { for_input: seen.result, for_empty_input: None },
            hangs_always: first.exit_status.is_none(),
            failure: first.failure.clone(),
        };
        let is_set_up = first.status != Status::Error;
        tell(first);
        let chosen = Scenario::ALL.iter().filter(|one| is_set_up && self.scenarios.contains(one));
        let (healthy, broken): (Vec<_>, Vec<_>) =
            chosen.filter(|one| **one != Scenario::WholeInput).partition(|one| one.damage() == Damage::None);
        // The broken ones are judged by what the tool answers to the healthy ones.
        for scenarios in [healthy, broken] {
            let (runner, before) = (&runner, &known.clone());
            let runs = scenarios.into_iter().map(|one| runner.run(one, before).map(move |ran| (one, ran)));
            let mut runs = stream::iter(runs).buffered(self.jobs);
            while let Some((scenario, ran)) = runs.next().await {
                let Some((outcome, seen)) = ran else { continue };
                if scenario == Scenario::EmptyInput {
                    known.usual.for_empty_input = seen.result;
                }
                tell(outcome);
            }
        }
        !runner.is_stopped()
    }
}

impl Runner<'_> {
    fn is_stopped(&self) -> bool {
        self.stop.clone().now_or_never().is_some()
    }

    /// `None` if the user stopped the test.
    async fn run(&self, scenario: Scenario, known: &Known) -> Option<(ScenarioOutcome, Observations)> {
        if self.is_stopped() {
            return None;
        }
        let untried = |status, why| (ScenarioOutcome::new(scenario, status, why), Observations::default());
        let moot = known.form.and_then(|form| scenario.why_moot(form)).or(scenario.calls(&self.test.input).err());
        if let Some(why) = moot.or(known.hangs_always.then_some("the agent hangs even on whole-input")) {
            return Some(untried(Status::Skipped, why.into()));
        }
        self.run_agent(scenario, known).await.unwrap_or_else(|why| Some(untried(Status::Error, why)))
    }

    async fn run_agent(
        &self,
        scenario: Scenario,
        known: &Known,
    ) -> Result<Option<(ScenarioOutcome, Observations)>, String> {
        let AgentTest { command, tool, input, timeout, .. } = self.test;
        let examiner = Arc::new(Mutex::new(Examiner::new(scenario, tool.clone(), input.clone(), known.usual.clone())));
        let answer = {
            let examiner = examiner.clone();
            move |path: &str, body: &str| examiner.lock().answer(path, body)
        };
        let server = StandIn::start(0, &self.around, answer).map_err(|error| error.to_string())?;
        let pointed = server.point(command, &self.around).map_err(|error| error.to_string())?;
        let started = Instant::now();
        let limit = tokio::time::timeout(*timeout, self.stop.clone()).map(drop);
        let finished = unattended::run(&pointed, limit).await.map_err(|error| error.to_string())?;
        let seconds = started.elapsed().as_millis() as f64 / 1000.0;
        let mut traffic = server.close().await;
        if self.is_stopped() {
            return Ok(None);
        }

        let seen = std::mem::take(&mut examiner.lock().seen);
        let ending = RunEnding { ended: finished.ended, timeout: *timeout, side_request: traffic.side_request.take() };
        let mut outcome = ScenarioOutcome { seconds, ..ScenarioOutcome::of(scenario, tool, &seen, &ending) };
        // What goes wrong even in the plainest reply is not this scenario's doing.
        if let (Some(failure), Some(first)) = (&mut outcome.failure, &known.failure)
            && failure.code == first.code
        {
            (failure.mistake, failure.fix) = (first.mistake, first.fix);
        }
        let went_wrong = matches!(outcome.status, Status::Failed | Status::Error);
        if went_wrong {
            outcome.output = last_lines(&self.secrets.mask(finished.output));
        }
        if seen.requests > 0 && (went_wrong || self.test.records_passes) {
            let path = self.test.recordings.join(format!("{}.blockstop", scenario.name()));
            match save(traffic, &path) {
                Ok(()) => outcome.recording = Some(path),
                Err(error) => outcome.notes.push(format!("{} could not be written: {error}.", path.display())),
            }
        }
        let quotes =
            outcome.failure.iter_mut().flat_map(|failure| failure.sent.iter_mut().chain(&mut failure.came_back));
        for text in quotes.chain([&mut outcome.message]) {
            *text = self.secrets.mask(std::mem::take(text));
        }
        Ok(Some((outcome, seen)))
    }
}

fn last_lines(output: &str) -> Option<String> {
    let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    (!lines.is_empty()).then(|| lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n"))
}

fn save(traffic: Traffic, path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), private_folder)?;
    let exchanges: Vec<_> = traffic.judged().filter_map(|judged| Some((judged.summary.source, judged.kept?))).collect();
    let mut file = BufWriter::new(File::create(path)?);
    let mut bundle = BundleWriter::begin(&mut file, &BundleHeader::of(exchanges.len()))?;
    for (name, SavedExchange { recording, request, runs }) in exchanges {
        bundle.add(BundleRecord::of(name, recording, runs), request)?;
    }
    file.flush()
}
