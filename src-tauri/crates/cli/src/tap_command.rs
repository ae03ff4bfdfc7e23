//! `blockstop tap -- COMMAND`. The command has the terminal to itself, and the summary comes once it has ended.

use std::ffi::OsString;
use std::sync::Arc;

use blockstop_engine::Engine;
use blockstop_engine::launch::child::{self, Ended};
use blockstop_engine::launch::discovery::discover;
use blockstop_engine::launch::pointing::{Address, point};
use blockstop_engine::launch::surroundings::Surroundings;
use blockstop_engine::launch::tapping::plan;
use blockstop_engine::listeners::tap::parse_upstream;
use blockstop_engine::net::faults::FaultInjector;
use parking_lot::Mutex;

use crate::exit::{Exit, Outcome};
use crate::outlet::NonBlockingOutput;
use crate::report::run::RunReport;
use crate::terminal::{interrupted, tell};

pub async fn run(command: &[OsString], upstream: Option<&str>, port: u16, injector: FaultInjector) -> Outcome {
    let upstream = upstream.map(parse_upstream).transpose()?;
    let engine = Engine::open_default()?;
    let around = Surroundings::current().await;
    let discovered = discover(command, &around, upstream.as_ref());
    let plan = plan(command, &discovered.base_urls, upstream.as_ref(), &around);
    let name = plan.name.clone().unwrap_or_default();
    let report = Arc::new(Mutex::new(RunReport::default()));
    let note = {
        let report = report.clone();
        move |event| report.lock().add(event)
    };
    let listener = engine.listeners.tap_as_planned(plan, port, injector, note)?;
    let about = listener.about();

    let address = Address { port: about.port, roots: listener.roots(), forwards: true };
    let ended = match point(command, &discovered.base_urls, &address, &around) {
        Ok(pointed) => child::run(&pointed).await.map_err(|error| (error.to_string(), Exit::Of(error.status()))),
        Err(error) => Err((format!("The command's temporary files could not be written: {error}."), Exit::Unusable)),
    };
    let exit = ended.as_ref().map_or_else(|(_, exit)| *exit, |ended| Exit::Of(ended.status()));
    tokio::select! {
        () = listener.close() => {}
        // Returning would wait for the backlog to be stored, and the next start closes the capture.
        () = interrupted()? => std::process::exit(exit.status()),
    }
    match ended {
        Ok(ended) => {
            let err = NonBlockingOutput::to(anstream::stderr())?;
            if let Ended::Signalled(number) = ended {
                err.tell(&format!("\nThe command was ended by signal {number}."));
            }
            err.write(|out| report.lock().write(out, &name, about.capture, &discovered.untouched));
            err.flush().await;
            ended.pass_on();
        }
        Err((why, _)) => tell(&format!("blockstop: {why}")),
    }
    Ok(exit)
}
