//! `blockstop inspect`: finds the files, and prints a report or a line of JSON for each response.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use blockstop_recording::import::files::ImportFiles;
use blockstop_recording::import::imported::Keep;
use blockstop_recording::summary::CaptureTally;
use blockstop_wire::finding::Severity;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::exit::{Exit, Outcome};
use crate::report;
use crate::terminal::tell;

#[derive(clap::Args)]
pub struct Args {
    /// Print one line of JSON for each response
    #[arg(long)]
    json: bool,
    /// Exit with 1 if a finding is at least this grave
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "error")]
    fail_on: FailOn,
    /// Saved streams, HAR or .blockstop files; a folder means its files, and - standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Error,
    Warning,
}

/// Below this, the work is over before a progress bar could be read.
const BAR_FROM_BYTES: u64 = 4 << 20;

pub fn run(args: &Args) -> Outcome {
    let files = ImportFiles::list(&args.files);
    // It is drawn only if standard error is a terminal.
    let bar = if files.bytes >= BAR_FROM_BYTES { ProgressBar::new(files.bytes) } else { ProgressBar::hidden() };
    let bar = bar
        .with_style(ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}")?)
        .with_finish(ProgressFinish::AndClear);
    let failing = match args.fail_on {
        FailOn::Error => Severity::Error,
        FailOn::Warning => Severity::Warning,
    };
    let shares_screen = io::stdout().is_terminal();
    let (mut exit, mut tally) = (Exit::Well, CaptureTally::default());
    for file in files.files {
        let name = file.path.display().to_string();
        let mut written = Ok(());
        let read = ImportFiles::read(file, Keep::Replies, &|bytes| bar.inc(bytes), &mut |imported| {
            let fails = imported.decoded.reply.findings.iter().any(|finding| finding.severity >= failing);
            exit = exit.max(if fails { Exit::Failed } else { Exit::Well });
            if !args.json {
                tally.add(&imported.summary_in(&name));
            }
            let write = || {
                if args.json {
                    report::write_json(io::stdout().lock(), &name, &imported)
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
