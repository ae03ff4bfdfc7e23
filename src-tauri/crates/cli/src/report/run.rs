//! The summary of a tapped command's run.

use std::io::{self, Write};

use blockstop_engine::id::CaptureId;
use blockstop_engine::launch::base_url::Untouched;
use blockstop_engine::listeners::tap::reporter::TapEvent;
use blockstop_recording::untrusted::printable;
use blockstop_view::spending::{Spending, SpendingView};
use blockstop_wire::finding::{Finding, Severity};
use blockstop_wire::words::{count, excerpt};

use super::styles::{BAD, BOLD, DIM, GOOD, ODD};

const LISTED: usize = 8;
const MESSAGE_CHARS: usize = 400;

#[derive(Default)]
pub struct RunReport {
    /// To a model or not.
    exchanges: usize,
    calls: usize,
    /// Of the requests to a model.
    spending: Spending,
    /// Warnings and errors, listed or not.
    findings: usize,
    /// The gravest first.
    listed: Vec<Listed>,
    /// The latest of each kind.
    notices: Vec<(&'static str, String)>,
}

struct Listed {
    finding: Finding,
    /// Such as `request 4`.
    first_in: String,
    times: usize,
}

impl RunReport {
    pub fn add(&mut self, event: TapEvent) {
        match event {
            TapEvent::Notice(notice) => {
                let kind = <&str>::from(&notice);
                self.notices.retain(|(other, _)| *other != kind);
                self.notices.push((kind, notice.to_string()));
            }
            TapEvent::Exchange { summary, findings, .. } => {
                self.exchanges += 1;
                if !summary.is_non_model {
                    self.spending.add(summary.usage, summary.cost);
                }
                self.calls += summary.calls.len();
                for finding in findings.into_iter().filter(|finding| finding.severity > Severity::Note) {
                    self.list(finding, &summary.source);
                }
            }
        }
    }

    fn list(&mut self, finding: Finding, source: &str) {
        self.findings += 1;
        match self.listed.iter_mut().find(|listed| listed.finding.message == finding.message) {
            Some(listed) => listed.times += 1,
            None => {
                let at = self.listed.partition_point(|listed| listed.finding.severity >= finding.severity);
                self.listed.insert(at, Listed { finding, first_in: source.into(), times: 1 });
                self.listed.truncate(LISTED);
            }
        }
    }

    pub fn write(
        &self,
        out: &mut impl Write,
        name: &str,
        capture: Option<CaptureId>,
        untouched: &[Untouched],
    ) -> io::Result<()> {
        writeln!(out, "\n{BOLD}Blockstop: {name}{BOLD:#}")?;
        if self.exchanges == 0 && self.notices.is_empty() {
            writeln!(out, "  No request came through the tap, so nothing was saved.")?;
            writeln!(out, "  If the program did call a model, its base URL is set in its own code or settings.")?;
        } else {
            self.write_counts(out)?;
            self.write_findings(out)?;
        }
        for Untouched { variable, because } in untouched {
            let line = format!("{variable} was not tapped, because {because}.");
            writeln!(out, "  {}", printable(&line))?;
        }
        if !untouched.is_empty() {
            writeln!(out, "  {DIM}Name the server with --upstream to tap it.{DIM:#}")?;
        }
        for (_, notice) in &self.notices {
            writeln!(out, "  {ODD}{}{ODD:#}", printable(notice))?;
        }
        if let Some(capture) = capture.filter(|_| self.exchanges > 0) {
            writeln!(out, "  Open it under Captures in the window, or in a browser with `blockstop web`.")?;
            writeln!(out, "  {DIM}`blockstop export --capture {capture}` writes it as a file.{DIM:#}")?;
        }
        Ok(())
    }

    fn write_counts(&self, out: &mut impl Write) -> io::Result<()> {
        let findings = match self.listed.first().map(|gravest| gravest.finding.severity) {
            None => format!("{GOOD}no findings{GOOD:#}"),
            Some(Severity::Error) => format!("{BAD}{}{BAD:#}", count(self.findings, "finding")),
            Some(_) => format!("{ODD}{}{ODD:#}", count(self.findings, "finding")),
        };
        writeln!(out, "  {} · {} · {findings}", count(self.spending.requests, "request"), count(self.calls, "call"))?;
        let Some(SpendingView { tokens, cost, .. }) = self.spending.view() else { return Ok(()) };
        let cost = cost.map_or_else(|| "no known price".into(), |cost| format!("{cost}, estimated"));
        writeln!(out, "  Tokens: {tokens} · {cost}")
    }

    fn write_findings(&self, out: &mut impl Write) -> io::Result<()> {
        for Listed { finding, first_in, times } in &self.listed {
            let (style, mark) = if finding.severity == Severity::Error { (BAD, '✗') } else { (ODD, '!') };
            let again = if *times > 1 { format!(" and {} more", times - 1) } else { String::new() };
            writeln!(out, "  {style}{mark} {}{style:#}  {DIM}{first_in}{again}{DIM:#}", finding.code.name())?;
            writeln!(out, "    {}", printable(&excerpt(&finding.message, MESSAGE_CHARS)))?;
        }
        match self.findings - self.listed.iter().map(|listed| listed.times).sum::<usize>() {
            0 => Ok(()),
            rest => writeln!(out, "  {DIM}… {}{DIM:#}", count(rest, "more finding")),
        }
    }
}
