//! The outcomes of `blockstop test`, for a person: a row as each scenario ends, and then each failure in full.

use std::io::{self, Write};
use std::time::Duration;

use blockstop_engine::agent_test::outcome::{ScenarioOutcome, Status};
use blockstop_engine::agent_test::run::AgentTest;
use blockstop_recording::untrusted::printable;
use blockstop_wire::words::excerpt;

use super::styles::{BAD, BOLD, DIM, GOOD, ODD};

pub fn write_heading(out: &mut impl Write, test: &AgentTest) -> io::Result<()> {
    let call = printable(&format!("{} {}", test.tool, excerpt(test.input.text(), 120)));
    writeln!(out, "Calling {BOLD}{call}{BOLD:#}, with a timeout of {} s for each run.\n", test.timeout.as_secs_f64())
}

pub fn write_row(out: &mut impl Write, outcome: &ScenarioOutcome) -> io::Result<()> {
    let (style, status, message) = match outcome.status {
        Status::Passed => (GOOD, "✓ passed", &*outcome.message),
        Status::Failed => (BAD, "✗ failed", &*outcome.message),
        Status::Skipped => (DIM, "- skipped", &*outcome.message),
        Status::Error => (BAD, "! error", "the test is not set up right"),
    };
    let time = if outcome.status == Status::Skipped { String::new() } else { format!("{:.1} s", outcome.seconds) };
    let (name, message) = (outcome.scenario, printable(&excerpt(message, 120)));
    writeln!(out, "  {name:<22} {style}{status:<9}{style:#} {DIM}{time:>7}{DIM:#}  {message}")
}

pub fn write_details(out: &mut impl Write, outcomes: &[ScenarioOutcome], took: Duration) -> io::Result<()> {
    let mut notes: Vec<(&String, Vec<&str>)> = Vec::new();
    for (note, name) in outcomes.iter().flat_map(|one| one.notes.iter().map(|note| (note, one.scenario))) {
        match notes.iter_mut().find(|(other, _)| *other == note) {
            Some((_, names)) => names.push(name),
            None => notes.push((note, vec![name])),
        }
    }
    for (note, names) in notes {
        writeln!(out, "\n{ODD}Note{ODD:#} {DIM}{}{DIM:#}\n  {}", names.join(", "), printable(note))?;
    }
    // A set-up error itself goes to standard error.
    for outcome in outcomes.iter().filter(|outcome| outcome.failure.is_some() || outcome.output.is_some()) {
        writeln!(out, "\n{BAD}✗ {}{BAD:#}", outcome.scenario)?;
        details(outcome).lines().try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    let with = |status| outcomes.iter().filter(|outcome| outcome.status == status).count();
    let [passed, failed, skipped, errors] = [Status::Passed, Status::Failed, Status::Skipped, Status::Error].map(with);
    let style = if failed + errors > 0 { BAD } else { GOOD };
    let errors = if errors > 0 { format!(", {errors} not set up") } else { String::new() };
    let api =
        outcomes.iter().find_map(|outcome| outcome.dialect).map_or_default(|one| format!(" · {}", one.api().title));
    let counts = format!("{passed} passed, {failed} failed, {skipped} skipped{errors}");
    writeln!(out, "\n{style}{counts}{style:#}{api} · {:.1} s", took.as_secs_f64())?;
    if outcomes.iter().any(|outcome| outcome.recording.is_some()) {
        writeln!(out, "{DIM}Open a recording in the window, or with `blockstop inspect FILE`.{DIM:#}")?;
    }
    Ok(())
}

/// All that is known of a failure or an error, as plain text.
pub fn details(outcome: &ScenarioOutcome) -> String {
    let mut parts = Vec::new();
    if let Some(failure) = &outcome.failure {
        parts.push(("Problem", outcome.message.clone()));
        parts.push(("Sent", failure.sent.join("\n")));
        parts.push(("Came back", failure.came_back.join("\n")));
        parts.push(("Likely mistake", failure.mistake.into()));
        parts.push(("Fix", failure.fix.into()));
    }
    parts.extend(
        outcome.output.as_ref().map(|output| ("Agent's output", anstream::adapter::strip_str(output).to_string())),
    );
    parts.extend(outcome.recording.as_ref().map(|path| ("Recording", path.display().to_string())));
    let indent = format!("\n{:16}", "");
    let labelled = parts.iter().map(|(label, text)| format!("{label:<16}{}\n", printable(text).replace('\n', &indent)));
    labelled.collect()
}
