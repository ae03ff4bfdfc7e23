//! `blockstop serve FILE -- COMMAND`. The command has the terminal to itself, and the findings come once it has ended.

use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::Arc;

use blockstop_engine::launch::child::{self, Ended};
use blockstop_engine::launch::surroundings::Surroundings;
use blockstop_engine::stand_in::recorded::{RecordedAnswers, RecordingUsage};
use blockstop_engine::stand_in::server::StandIn;
use blockstop_recording::untrusted::printable;
use blockstop_wire::finding::{Code, Finding};
use blockstop_wire::words::count;

use crate::exit::{Exit, Outcome};
use crate::report::styles::{BAD, BOLD, DIM, GOOD, ODD};

pub async fn run(command: &[OsString], answers: RecordedAnswers, port: u16) -> Outcome {
    let around = Surroundings::current().await;
    let answers = Arc::new(answers);
    let answer = {
        let answers = answers.clone();
        move |path: &str, body: &str| answers.answer(path, body)
    };
    let server = StandIn::start(port, &around, answer)?;
    let ended = child::run(&server.point(command, &around)?).await?;

    // A mistake stays in the history, and each later request would show it again.
    let mut findings: Vec<(String, Finding)> = Vec::new();
    for exchange in server.close().await.judged() {
        for finding in exchange.decoded.reply.findings {
            let is_against_it = finding.code.blames_client() || finding.code == Code::RequestInvalid;
            if is_against_it && findings.iter().all(|(_, earlier)| earlier.message != finding.message) {
                findings.push((exchange.summary.source.clone(), finding));
            }
        }
    }
    let _ = write_summary(&mut anstream::stderr(), answers.usage(), &findings, ended);
    ended.pass_on();
    Ok(if ended == Ended::Exited(0) && findings.is_empty() { Exit::Well } else { Exit::Failed })
}

fn write_summary(
    out: &mut impl Write,
    RecordingUsage { served, unused, beyond }: RecordingUsage,
    findings: &[(String, Finding)],
    ended: Ended,
) -> io::Result<()> {
    writeln!(out, "\n{BOLD}Blockstop served {served} of {}{BOLD:#}", count(served + unused, "recording"))?;
    if served + beyond == 0 {
        writeln!(out, "  {ODD}The command sent Blockstop no request to a model, so nothing was tested.{ODD:#}")?;
    } else if findings.is_empty() {
        writeln!(out, "  {GOOD}No findings against the command.{GOOD:#}")?;
    }
    if beyond > 0 {
        writeln!(out, "  {DIM}{} after the last one got a reply with no call.{DIM:#}", count(beyond, "request"))?;
    }
    for (source, Finding { code, message, advice, .. }) in findings {
        writeln!(out, "  {BAD}✗ {}{BAD:#}  {DIM}{source}{DIM:#}", code.name())?;
        writeln!(out, "    {}\n    {DIM}{advice}{DIM:#}", printable(message))?;
    }
    match ended {
        Ended::Exited(0) => Ok(()),
        ended => writeln!(out, "  {BAD}✗ The command failed with status {}.{BAD:#}", ended.status()),
    }
}
