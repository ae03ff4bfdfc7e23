//! `blockstop inspect`: finds the files, and prints a report or a line of JSON for each response.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use blockstop_engine::import::{self, ImportError};
use blockstop_wire::event::Usage;
use blockstop_wire::finding::Finding;
use blockstop_wire::input::Verdict;
use blockstop_wire::pipeline::Decoded;
use blockstop_wire::reply::Ending;
use blockstop_wire::{Dialect, Json};
use serde::Serialize;
use walkdir::WalkDir;

use crate::{Exit, Outcome, report, tell};

#[derive(clap::Args)]
pub struct Args {
    /// Print one line of JSON for each response
    #[arg(long)]
    json: bool,
    /// Saved streams; a folder means its files, and - standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(args: &Args) -> Outcome {
    let mut out = anstream::AutoStream::auto(io::stdout().lock());
    let mut exit = Exit::Well;
    for given in &args.files {
        let mut files = files_in(given).peekable();
        if files.peek().is_none() {
            tell(&format!("blockstop: {}: the folder has no files", given.display()));
            exit = Exit::Unusable;
        }
        for file in files {
            let name = file
                .as_ref()
                .map_or_else(|error| error.path().unwrap_or(given), PathBuf::as_path)
                .display()
                .to_string();
            let mut written = Ok(());
            let read = file.map_err(|error| io::Error::from(error).into()).and_then(|file| {
                read(&file, |decoded| {
                    exit = exit.max(if decoded.reply.has_errors() { Exit::Failed } else { Exit::Well });
                    written =
                        if args.json { write_json(&name, &decoded) } else { report::write(&mut out, &name, &decoded) };
                })
            });
            written?;
            if let Err(error) = read {
                tell(&format!("blockstop: {name}: {error}"));
                exit = Exit::Unusable;
            }
        }
    }
    Ok(exit)
}

/// A folder's files at any depth, by name, without the hidden ones.
fn files_in(path: &Path) -> Box<dyn Iterator<Item = walkdir::Result<PathBuf>>> {
    if path == Path::new("-") || !path.is_dir() {
        return Box::new([Ok(path.to_owned())].into_iter());
    }
    let walk = WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    let shown = walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let files = shown.filter(|entry| entry.as_ref().map_or(true, |entry| entry.file_type().is_file()));
    Box::new(files.map(|entry| entry.map(walkdir::DirEntry::into_path)))
}

fn read(path: &Path, found: impl FnMut(Decoded)) -> Result<(), ImportError> {
    if path == Path::new("-") {
        return import::read(io::stdin().lock(), found);
    }
    let file = File::open(path)?;
    if file.metadata()?.len() > import::FILE_BYTES {
        return Err(ImportError::TooLarge);
    }
    import::read(file, found)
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
}

fn write_json(file: &str, Decoded { dialect, reply, .. }: &Decoded) -> io::Result<()> {
    let calls = reply.calls().map(|(block, call)| JsonCall {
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
        dialect: *dialect,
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
