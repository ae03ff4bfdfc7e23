//! `blockstop inspect`: finds the files, and prints a report or a line of JSON for each response.

use std::borrow::Cow;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use blockstop_engine::capture::Tally;
use blockstop_engine::import::{Files, Imported, Keep};
use blockstop_wire::event::Usage;
use blockstop_wire::finding::Finding;
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::{Ending, Mistake};
use blockstop_wire::{Dialect, Json};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::{Exit, Outcome, report, tell};

#[derive(clap::Args)]
pub struct Args {
    /// Print one line of JSON for each response
    #[arg(long)]
    json: bool,
    /// Saved streams, HAR or .blockstop files; a folder means its files, and - standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

/// Below this, the work is over before a progress bar could be read.
const BAR_FROM_BYTES: u64 = 4 << 20;

pub fn run(args: &Args) -> Outcome {
    let files = Files::list(&args.files);
    // It is drawn only if standard error is a terminal.
    let bar = if files.bytes >= BAR_FROM_BYTES { ProgressBar::new(files.bytes) } else { ProgressBar::hidden() };
    let bar = bar
        .with_style(ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}")?)
        .with_finish(ProgressFinish::AndClear);
    let shares_screen = io::stdout().is_terminal();
    let (mut exit, mut tally) = (Exit::Well, Tally::default());
    for file in files.paths {
        let name = file.0.display().to_string();
        let mut written = Ok(());
        let read = Files::read(file, Keep::Replies, &|bytes| bar.inc(bytes), &mut |imported| {
            exit = exit.max(if imported.decoded.reply.has_errors() { Exit::Failed } else { Exit::Well });
            if !args.json {
                tally.add(&imported.summary_in(&name));
            }
            let write = || {
                if args.json {
                    write_json(&name, &imported)
                } else {
                    report::write(&mut anstream::stdout().lock(), &name, &imported)
                }
            };
            written = if shares_screen { bar.suspend(write) } else { write() };
            written.is_ok()
        });
        written?;
        if let Err(error) = read {
            bar.suspend(|| tell(&format!("blockstop: {name}: {error}")));
            exit = Exit::Unusable;
        }
    }
    bar.finish_and_clear();
    if tally.responses > 1 || tally.responses > 0 && args.files.iter().any(|path| path.is_dir()) {
        report::write_tally(&mut anstream::stdout().lock(), &tally)?;
    }
    Ok(exit)
}

#[derive(Serialize)]
struct JsonReport<'a> {
    file: &'a str,
    dialect: Option<Dialect>,
    ending: Ending,
    stop_reason: Option<&'a str>,
    text: String,
    calls: Vec<JsonCall<'a>>,
    findings: &'a [Finding],
    model: Option<&'a str>,
    usage: Usage,
    entry: Option<usize>,
}

#[derive(Serialize)]
struct JsonCall<'a> {
    id: &'a str,
    name: &'a str,
    server: bool,
    verdict: Option<&'static str>,
    raw: &'a str,
    input: Option<Cow<'a, Json>>,
    error_at: Option<usize>,
    block: usize,
    fragments: usize,
    mistakes: [Mistake; 3],
}

fn write_json(file: &str, Imported { decoded, entry, .. }: &Imported) -> io::Result<()> {
    let reply = &decoded.reply;
    let calls = reply.calls().zip(reply.mistakes()).map(|((block, call), mistakes)| JsonCall {
        mistakes,
        id: &call.id,
        name: &call.name,
        server: call.server,
        verdict: call.verdict.as_ref().map(Verdict::name),
        raw: call.raw.as_str(),
        input: call.verdict.as_ref().and_then(Verdict::input).map(|input| input.json().on_one_line()),
        error_at: call.verdict.as_ref().and_then(Verdict::error_at),
        block,
        fragments: call.fragments.len(),
    });
    let report = JsonReport {
        file,
        dialect: decoded.dialect,
        entry: *entry,
        ending: reply.ending(),
        stop_reason: reply.stop.as_ref().map(|stop| stop.word.as_str()),
        text: reply.text(),
        calls: calls.collect(),
        findings: &reply.findings,
        model: reply.model.as_deref(),
        usage: reply.usage,
    };
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    serde_json::to_writer(&mut out, &report)?;
    writeln!(out)?;
    out.flush()
}
