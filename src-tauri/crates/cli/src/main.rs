//! The `blockstop` command. Results go to standard output, progress and errors to standard error.

mod chat;
mod connection;
mod demo;
mod exit;
mod export;
mod inspect;
mod list;
mod listen;
mod outlet;
mod progress;
mod questions;
mod report;
mod resend;
mod serve_command;
mod servers;
mod share;
mod tap_command;
mod terminal;
mod test_command;
mod web;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use exit::{EXIT_STATUS, Exit, Outcome};
use terminal::tell;

/// Decoding makes a few small allocations for each event, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A chat client with a live tool-call inspector.
#[derive(Parser)]
#[command(name = "blockstop", version, after_help = EXIT_STATUS)]
enum Command {
    /// Decode saved streams, and say what is wrong with them
    Inspect(inspect::Args),
    /// Run one turn of a conversation
    Chat(Box<chat::Args>),
    /// Send a recorded request again, to see how often it breaks
    Resend(Box<resend::Args>),
    /// List conversations and captures, with their ids
    List(list::Args),
    /// Print a conversation, the request that it would send next, recordings, or a player of them
    Export(export::Args),
    /// Record another program's requests to its providers, as in `blockstop tap -- claude`
    Tap(listen::TapArgs),
    /// Answer requests with a recording, or test a command against one
    Serve(listen::ServeArgs),
    /// Test an agent against bad streams. It really runs the tool that you name, so name one that only reads
    #[command(long_about = test_command::ABOUT, after_help = test_command::EXIT_STATUS)]
    Test(test_command::Args),
    /// Check a demo, or make one
    #[command(subcommand)]
    Demo(demo::Args),
    /// Serve the window's page to a browser, on loopback
    Web(web::Args),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Inspect(args) => inspect::run(&args),
        Command::Chat(args) => chat::run(&args),
        Command::Resend(args) => resend::run(&args),
        Command::List(args) => list::run(&args),
        Command::Export(args) => export::run(&args),
        Command::Tap(args) => listen::tap(&args),
        Command::Serve(args) => listen::serve(&args),
        Command::Test(args) => test_command::run(&args),
        Command::Demo(args) => demo::run(&args),
        Command::Web(args) => web::run(&args),
        Command::Completions { shell } => completions(shell),
    };
    let exit = outcome.unwrap_or_else(|error| {
        // A reader such as `head` has simply seen enough.
        let cause = match error.downcast_ref() {
            Some(blockstop_engine::error::Error::Export(cause)) => Some(cause),
            _ => error.downcast_ref::<io::Error>(),
        };
        if cause.is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            tell(&format!("blockstop: {error}"));
        }
        Exit::Unusable
    });
    // Only Windows has statuses that do not fit.
    u8::try_from(exit.status()).map_or_else(|_| std::process::exit(exit.status()), ExitCode::from)
}

fn completions(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "blockstop", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Exit::Well)
}
