//! The `blockstop` command. Results go to standard output, progress and errors to standard error.

mod chat;
mod export;
mod inspect;
mod progress;
mod report;

use std::io::{self, Write};
use std::process::ExitCode;

use blockstop_engine::untrusted::printable;
use clap::Parser;

/// A chat client with a live tool-call inspector.
#[derive(Parser)]
#[command(name = "blockstop", version, after_help = EXIT_STATUS)]
enum Command {
    /// Decode saved streams, and say what is wrong with them
    Inspect(inspect::Args),
    /// Run one turn of a conversation
    Chat(chat::Args),
    /// Print a conversation, or the request that it would send next
    Export(export::Args),
}

const EXIT_STATUS: &str =
    "Exit status: 0 all well; 1 the stream or the turn failed; 2 wrong usage or unreadable input.";

/// The exit status. Of several, the worst stands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Well = 0,
    Failed = 1,
    Unusable = 2,
}

/// Why a command could not do its work.
type Outcome = Result<Exit, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Inspect(args) => inspect::run(&args),
        Command::Chat(args) => chat::run(args),
        Command::Export(args) => export::run(&args),
    };
    let exit = outcome.unwrap_or_else(|error| {
        // A reader such as `head` has simply seen enough.
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            tell(&format!("blockstop: {error}"));
        }
        Exit::Unusable
    });
    ExitCode::from(exit as u8)
}

/// Writes a line to standard error.
fn tell(line: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(line));
}
