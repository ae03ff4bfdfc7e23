//! `blockstop test`: the options, and the three forms of its report.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use blockstop_engine::agent_test::input::TestInput;
use blockstop_engine::agent_test::outcome::{ScenarioOutcome, Status};
use blockstop_engine::agent_test::run::AgentTest;
use blockstop_engine::agent_test::scenario::Scenario;
use blockstop_engine::launch::child::Ended;
use blockstop_recording::untrusted::PrintableJson;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::exit::{Exit, Outcome};
use crate::report::{junit, scenarios};
use crate::terminal::{interrupted, tell};

pub const ABOUT: &str = "\
The agent really runs the tool, many times: twice in one reply, with {} and, if it is careless, with a repaired \
beginning of the input. Name a tool that only reads.

Blockstop stands in for the agent's provider, runs COMMAND once for each scenario of awkward and broken streams, and \
judges it by the requests that come back.";

pub const EXIT_STATUS: &str = "Exit status: 0 no scenario failed; 1 one did; 2 wrong usage, or the agent never offered \
the tool.";

#[derive(clap::Args)]
pub struct Args {
    /// The tool to call, which should only read. No other is called
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    tool: String,
    /// An input that works for it, or @FILE. With an escape, a character outside ASCII and a number in it, no split is
    /// skipped
    #[arg(long, value_name = "JSON")]
    input: String,
    /// Print a line of JSON for each scenario
    #[arg(long)]
    json: bool,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Run only this one, after whole-input. Repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = scenario())]
    scenario: Vec<Scenario>,
    /// How long one run of the agent may take before it fails as a hang
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    timeout: Duration,
    /// How many copies of the agent may run at once
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// Keep the recording of every scenario here. Without it, those of failures go into a new temporary folder
    #[arg(long, value_name = "DIR")]
    recordings: Option<PathBuf>,
    /// The agent, with a prompt. It has no standard input, and must end by itself
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

fn scenario() -> impl TypedValueParser<Value = Scenario> {
    PossibleValuesParser::new(Scenario::ALL.iter().map(|one| one.name())).try_map(|name| name.parse::<Scenario>())
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.trim_suffix('s').parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.filter(|seconds| !seconds.is_zero()).ok_or("give a number of seconds, more than 0".into())
}

#[tokio::main]
pub async fn run(args: &Args) -> Outcome {
    let input = TestInput::read(&args.input).map_err(|why| format!("--input cannot be used: {why}."))?;
    // Made now, so that a wrong path costs no run and an earlier report cannot pass for this one.
    let mut report = args.junit.as_deref().map(create).transpose()?;
    let temporary = || std::env::temp_dir().join(format!("blockstop-test-{:012x}", fastrand::u64(..1 << 48)));
    let test = AgentTest {
        command: args.command.clone(),
        tool: args.tool.clone(),
        input: Arc::new(input),
        scenarios: if args.scenario.is_empty() { Scenario::ALL.into() } else { args.scenario.clone() },
        timeout: args.timeout,
        jobs: args.jobs.get(),
        recordings: args.recordings.clone().unwrap_or_else(temporary),
        records_passes: args.recordings.is_some(),
    };

    let mut out = anstream::stdout();
    let mut written = if args.json { Ok(()) } else { scenarios::write_heading(&mut out, &test) };
    let (started, mut outcomes) = (Instant::now(), Vec::new());
    let note = |outcome: ScenarioOutcome| {
        if written.is_ok() {
            written = if args.json { write_json(&outcome) } else { scenarios::write_row(&mut out, &outcome) };
        }
        outcomes.push(outcome);
    };
    let is_complete = test.run(interrupted()?, note).await;
    if let Some(file) = &mut report {
        junit::write(file, &outcomes, is_complete)?;
    }
    written?;
    if !args.json {
        scenarios::write_details(&mut out, &outcomes, started.elapsed())?;
    }
    if !is_complete {
        tell("blockstop: The test was interrupted.");
        return Ok(Exit::Of(Ended::Interrupted.status()));
    }
    let with = |status| outcomes.iter().filter(move |outcome| outcome.status == status);
    with(Status::Error).for_each(|error| tell(&format!("blockstop: {}", error.message)));
    Ok(match (with(Status::Failed).next(), with(Status::Error).next()) {
        (Some(_), _) => Exit::Failed,
        (None, Some(_)) => Exit::Unusable,
        (None, None) => Exit::Well,
    })
}

fn create(path: &Path) -> Result<File, String> {
    let file = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| File::create(path));
    file.map_err(|error| format!("{} cannot be written: {error}.", path.display()))
}

fn write_json(outcome: &ScenarioOutcome) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    let mut out = PrintableJson::buffered(&mut stdout);
    serde_json::to_writer(&mut out, outcome)?;
    writeln!(out).and_then(|()| out.flush())
}
