//! `blockstop tap` and `blockstop serve`. With no command to run, each runs until it is interrupted.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use blockstop_app::traffic::{REPLAY_PORT, TAP_PORT};
use blockstop_engine::Engine;
use blockstop_engine::listeners::listener::Listener;
use blockstop_engine::listeners::replay::replay;
use blockstop_engine::listeners::tap::reporter::TapEvent;
use blockstop_engine::net::faults::{FaultInjector, FaultKind, FaultPoint, Faults};
use blockstop_engine::stand_in::recorded::RecordedAnswers;
use blockstop_recording::playback::Playback;
use blockstop_recording::summary::CaptureTally;
use blockstop_recording::untrusted::printable;
use blockstop_wire::finding::Finding;

use crate::exit::{Exit, Outcome};
use crate::outlet::NonBlockingOutput;
use crate::terminal::interrupted;
use crate::{report, serve_command, tap_command};

#[derive(clap::Args)]
pub struct TapArgs {
    /// The server to forward to, as the vendor's SDK takes it. With a command, a vendor's own host gets that vendor's
    /// API alone, and any other gets every API
    #[arg(long, value_name = "URL", required_unless_present = "command")]
    upstream: Option<String>,
    /// The port of 127.0.0.1 to listen on; 0 is any free one [default: 8788, or 0 with a command]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// A program to run with its traffic tapped. Blockstop exits with its status
    #[arg(last = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    faults: FaultArgs,
}

#[derive(clap::Args)]
pub struct ServeArgs {
    /// A .blockstop file, a saved stream or a HAR file. Several responses are played in turn
    file: PathBuf,
    /// The port of 127.0.0.1 to listen on; 0 is any free one [default: 8789, or 0 with a command]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// How many times as fast as it was recorded; 0 sends without pauses
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = speed)]
    speed: f64,
    /// A program to answer with each recording once. Blockstop exits 1 if it fails, or if there is a finding against it
    #[arg(last = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    faults: FaultArgs,
}

#[derive(clap::Args)]
#[command(
    next_help_heading = "Faults (BYTE is a count of the body's bytes, or `input` for inside the first tool input)"
)]
pub struct FaultArgs {
    /// Break the connection there
    #[arg(long, value_name = "BYTE", value_parser = point, group = "fault")]
    cut_at: Option<FaultPoint>,
    /// Send nothing more from there
    #[arg(long, value_name = "BYTE", value_parser = point, group = "fault")]
    stall_at: Option<FaultPoint>,
    /// Send the provider's error for an overload, after the event there
    #[arg(long, value_name = "BYTE", value_parser = point, group = "fault")]
    error_at: Option<FaultPoint>,
    /// Send one byte at a time
    #[arg(long)]
    split: bool,
    /// Wait this many milliseconds before each chunk
    #[arg(long, value_name = "MS", default_value_t = 0)]
    delay: u32,
    /// Strike once, and not at every response
    #[arg(long)]
    once: bool,
}

impl FaultArgs {
    pub fn faults(&self) -> Faults {
        let faults =
            [(FaultKind::Cut, self.cut_at), (FaultKind::Stall, self.stall_at), (FaultKind::Error, self.error_at)];
        let fault = faults.into_iter().find_map(|(fault, point)| Some((fault, point?)));
        Faults { fault, split: self.split, delay_ms: self.delay, once: self.once }
    }

    fn injector(&self) -> FaultInjector {
        let injector = FaultInjector::default();
        injector.arm(self.faults());
        injector
    }
}

fn point(text: &str) -> Result<FaultPoint, String> {
    if text == "input" {
        Ok(FaultPoint::Input)
    } else {
        text.parse().map(FaultPoint::Byte).map_err(|_| "give a number of bytes, or `input`".into())
    }
}

fn speed(text: &str) -> Result<f64, String> {
    text.parse().ok().filter(|speed: &f64| speed.is_finite() && *speed >= 0.0).ok_or("give a number, 0 or more".into())
}

#[tokio::main]
pub async fn tap(args: &TapArgs) -> Outcome {
    match args.upstream.as_deref() {
        Some(upstream) if args.command.is_empty() => tap_alone(upstream, args).await,
        upstream => tap_command::run(&args.command, upstream, args.port.unwrap_or(0), args.faults.injector()).await,
    }
}

async fn tap_alone(upstream: &str, args: &TapArgs) -> Outcome {
    let engine = Engine::open_default()?;
    let tally = Arc::new(Mutex::new(CaptureTally::default()));
    let out = NonBlockingOutput::to(anstream::stdout())?;
    let err = NonBlockingOutput::to(io::stderr())?;
    let print = {
        let (tally, out, err) = (tally.clone(), out.clone(), err.clone());
        move |event| match event {
            TapEvent::Notice(notice) => err.tell(&format!("blockstop: {notice}")),
            TapEvent::Exchange { id, summary, findings } => {
                tally.lock().iter_mut().for_each(|tally| tally.add(&summary));
                out.write(|text| report::write_exchange(text, id, &summary, &findings));
            }
        }
    };
    let listener = engine.listeners.tap(upstream, args.port.unwrap_or(TAP_PORT), args.faults.injector(), print)?;
    let capture = listener.about().capture;
    run(listener, &err).await?;
    let has_traffic = tally.lock().is_ok_and(|tally| {
        if tally.responses > 0 {
            out.write(|text| writeln!(text).and_then(|()| report::write_tally(text, &tally)));
        }
        tally.responses > 0
    });
    out.flush().await;
    if has_traffic && let Some(capture) = capture {
        err.tell(&format!(
            "It is in the window under Captures. `blockstop export --capture {capture}` writes it as a file."
        ));
    }
    err.flush().await;
    Ok(Exit::Well)
}

#[tokio::main]
pub async fn serve(args: &ServeArgs) -> Outcome {
    let played = Playback::from_file(args.file.clone()).map_err(|error| format!("{}: {error}", args.file.display()))?;
    if !args.command.is_empty() && !played.is_empty() {
        let answers = RecordedAnswers::new(played, args.speed, args.faults.injector());
        return serve_command::run(&args.command, answers, args.port.unwrap_or(0)).await;
    }
    let err = NonBlockingOutput::to(io::stderr())?;
    let served = {
        let (err, of) = (err.clone(), played.len());
        move |turn, findings: Vec<Finding>| {
            err.tell(&format!("Answering with recording {} of {of}.", turn + 1));
            for Finding { code, message, .. } in findings {
                err.tell(&format!("    {}: {}", code.name(), printable(&message)));
            }
        }
    };
    run(replay(played, args.port.unwrap_or(REPLAY_PORT), args.speed, args.faults.injector(), served)?, &err).await?;
    err.flush().await;
    Ok(Exit::Well)
}

async fn run(listener: Listener, err: &NonBlockingOutput) -> io::Result<()> {
    let stop = interrupted()?;
    let about = listener.about();
    err.tell(&format!("Listening on {}. {}. Ctrl-C stops it.", about.url, about.does));
    about.settings.iter().for_each(|(_, setting)| err.tell(&format!("  export {setting}")));
    if let Some(faults) = &about.armed {
        err.tell(&format!("Faults: {faults}."));
    }
    stop.await;
    tokio::select! {
        () = listener.stop() => Ok(()),
        // A tap first stores its backlog. Returning would wait for that too, and the next start closes the capture.
        () = interrupted()? => std::process::exit(Exit::Failed.status()),
    }
}
