//! Responses, written for a person: one in full, one in a line, or many in a summary.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use blockstop_recording::id::ExchangeId;
use blockstop_recording::import::imported::Imported;
use blockstop_recording::origin::FilePlace;
use blockstop_recording::summary::{CaptureTally, ExchangeSummary};
use blockstop_recording::units::size;
use blockstop_recording::untrusted::printable;
use blockstop_view::lines::page::{self, Viewport};
use blockstop_view::lines::pages;
use blockstop_view::lines::wrap::LineLayout;
use blockstop_view::patch::Patch;
use blockstop_wire::finding::{Finding, Severity};
use blockstop_wire::input::Verdict;
use blockstop_wire::pipeline::DecodedResponse;
use blockstop_wire::reply::{BlockBody, Call, Ending, Mistake, NaiveParse, mistakes};
use blockstop_wire::words::{count, excerpt};

use super::styles::{BAD, BOLD, DIM, GOOD, ODD};

const WIDTH: usize = 96;
const PATCH_LINES: usize = 20;

pub fn write(out: &mut impl Write, file: &str, imported: &Imported) -> io::Result<()> {
    let DecodedResponse { dialect, reply, events, .. } = &imported.decoded;
    let file = &match (imported.line(), imported.entry) {
        (Some(line), _) => format!("{file}, line {line}"),
        (None, Some(entry)) => format!("{file}, entry {entry}"),
        (None, None) => file.to_owned(),
    };
    let mut mistakes = mistakes(reply).into_iter();
    let (style, ending) = match (imported.ending(), &reply.stop) {
        (None, _) => (ODD, imported.summary.ending.clone().unwrap_or_default()),
        (Some(Ending::Finished), Some(stop)) => {
            (if stop.kind.is_whole() { GOOD } else { ODD }, format!("finished: {}", stop.word))
        }
        (Some(Ending::Finished), None) => (GOOD, "finished".into()),
        (Some(Ending::Dropped), _) if reply.was_stopped => (DIM, "stopped".into()),
        (Some(Ending::Dropped), _) => (BAD, "dropped".into()),
        (Some(Ending::Error), _) => (BAD, "provider error".into()),
    };
    let tokens = reply
        .usage
        .total_input()
        .zip(reply.usage.output)
        .map(|(read, written)| format!("{} in, {written} out", count(read as usize, "token")));
    let model = reply.model.clone().or(Some(imported.summary.model.clone()).filter(|model| !model.is_empty()));
    let events = (!imported.lacks_response).then(|| count(*events, "event"));
    let facts = [dialect.map(|dialect| dialect.name().to_owned()), model, events, tokens];
    writeln!(out, "{BOLD}{}{BOLD:#}  {style}{}{style:#}", printable(file), short(&ending))?;
    writeln!(out, "{DIM}{}{DIM:#}", printable(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")))?;
    if let Some(origin) = &imported.origin {
        writeln!(out, "{DIM}{}{DIM:#}", origin.form.describe())?;
    }
    writeln!(out)?;
    for block in &reply.blocks {
        write!(out, "{DIM}{:>3}{}{DIM:#}  ", block.index, if block.void { " (void)" } else { "" })?;
        match &block.body {
            BlockBody::Text(text) => writeln!(out, "text      {}", short(text.as_str()))?,
            BlockBody::Thinking { text, .. } => writeln!(out, "thinking  {DIM}{}{DIM:#}", short(text.as_str()))?,
            BlockBody::Opaque { label, .. } => writeln!(out, "block     {}", short(label))?,
            BlockBody::Call(call) => {
                write_call(out, call, reply.is_stopped_in(call))?;
                write_mistakes(out, mistakes.next().as_ref().map_or(&[], |mistakes| mistakes))?;
            }
        }
    }
    if !reply.blocks.is_empty() {
        writeln!(out)?;
    }
    if reply.findings.is_empty() {
        writeln!(out, "{GOOD}No findings.{GOOD:#}\n")?;
    }
    reply.findings.iter().try_for_each(|finding| write_finding(out, finding, imported.place_of(finding)))
}

pub fn write_exchange(
    out: &mut impl Write,
    id: ExchangeId,
    summary: &ExchangeSummary,
    findings: &[Finding],
) -> io::Result<()> {
    let (style, mark) = if summary.broken {
        (BAD, '✗')
    } else if summary.odd {
        (ODD, '!')
    } else {
        (GOOD, '✓')
    };
    let calls: Vec<_> = summary.calls.iter().map(|(name, state)| format!("{name} {}", state.name())).collect();
    let facts =
        [summary.model.clone(), calls.join(", "), size(summary.bytes), summary.ending.clone().unwrap_or_default()];
    let facts = short(&facts.into_iter().filter(|fact| !fact.is_empty()).collect::<Vec<_>>().join(" · "));
    writeln!(
        out,
        "{style}{mark}{style:#} {BOLD}{}{BOLD:#}  {facts}  {DIM}recording {id}{DIM:#}",
        printable(&summary.source)
    )?;
    findings
        .iter()
        .try_for_each(|finding| writeln!(out, "    {}: {}", finding.code.name(), printable(&finding.message)))
}

pub fn write_tally(out: &mut impl Write, tally: &CaptureTally) -> io::Result<()> {
    let (style, broken) = if tally.broken > 0 { (BAD, tally.broken.to_string()) } else { (GOOD, "none".into()) };
    writeln!(out, "{BOLD}{}{BOLD:#}, {style}{broken} broken{style:#}", count(tally.responses, "response"))?;
    for (heading, groups) in [("By finding", tally.by_finding()), ("By tool", tally.by_tool())] {
        let width = groups.iter().map(|group| group.name.chars().count()).max().unwrap_or(0);
        groups.first().map_or(Ok(()), |_| writeln!(out, "\n{DIM}{heading}{DIM:#}"))?;
        for group in groups {
            let style = if group.bad { BAD } else { Style::new() };
            writeln!(out, "  {style}{:width$}{style:#}  {}", printable(&group.name), group.text)?;
        }
    }
    Ok(())
}

fn write_call(out: &mut impl Write, call: &Call, is_stopped: bool) -> io::Result<()> {
    let (raw, Some(verdict)) = (call.raw.as_str(), &call.verdict) else {
        return writeln!(
            out,
            "call      {BOLD}{}{BOLD:#}  {ODD}not judged{ODD:#}\n{:15}{}",
            short(call.label()),
            "",
            short(call.raw.as_str())
        );
    };
    let (style, state) = match verdict {
        _ if is_stopped => (DIM, "stopped"),
        Verdict::Valid(_) => (GOOD, verdict.name()),
        _ => (BAD, verdict.name()),
    };
    let size = format!("{}, {}", count(call.fragments.len(), "fragment"), count(raw.len(), "byte"));
    let server = if call.server { ", run by the provider" } else { "" };
    let (name, id) = (short(call.label()), short(&call.id));
    writeln!(out, "call      {BOLD}{name}{BOLD:#}  {style}{state}{style:#}  {DIM}{size}{server}  {id}{DIM:#}")?;
    let at = match verdict {
        Verdict::Valid(_) if Patch::of(call).is_some() => return write_patch(out, call),
        Verdict::Valid(input) => return writeln!(out, "{:15}{}", "", short(input.json().text())),
        Verdict::Cut(_) => raw.len(),
        Verdict::Invalid(flaw) => flaw.at,
    };
    let start = raw.floor_char_boundary(at.saturating_sub(60));
    let end = raw.floor_char_boundary(at + 24);
    let shown = |text: &str| printable(&one_line(text));
    let before = format!("{}{}", if start > 0 { "…" } else { "" }, shown(&raw[start..at]));
    writeln!(out, "{:15}{before}{BAD}{}{BAD:#}{}", "", shown(&raw[at..end]), if end < raw.len() { "…" } else { "" })?;
    writeln!(
        out,
        "{:pad$}{style}^ byte {at}{style:#}",
        "",
        pad = 15 + unicode_width::UnicodeWidthStr::width(before.as_str())
    )
}

fn write_patch(out: &mut impl Write, call: &Call) -> io::Result<()> {
    let viewport = Viewport { columns: WIDTH, from: Some(0), count: PATCH_LINES, ..Viewport::default() };
    let page = pages::patch(call, &mut LineLayout::default(), &viewport);
    for line in &page.lines {
        let style = match line.spans.first().map(|span| span.0) {
            Some(page::Style::Added) => GOOD,
            Some(page::Style::Removed) => AnsiColor::Red.on_default(),
            Some(page::Style::Heading) => BOLD,
            _ => DIM,
        };
        writeln!(out, "{:15}{style}{}{style:#}", "", printable(&line.text()))?;
    }
    match page.total - page.lines.len() {
        0 => Ok(()),
        rest => writeln!(out, "{:15}{DIM}… {}{DIM:#}", "", count(rest, "more line")),
    }
}

fn write_mistakes(out: &mut impl Write, mistakes: &[Mistake]) -> io::Result<()> {
    if mistakes.is_empty() {
        return Ok(());
    }
    let breaking: Vec<_> =
        mistakes.iter().filter(|mistake| mistake.breaks).map(|mistake| mistake.name.to_lowercase()).collect();
    let list = if breaking.is_empty() { "none".into() } else { breaking.join(", ") };
    writeln!(out, "{:15}{DIM}Client mistakes that would break on it: {list}{DIM:#}", "")?;
    for NaiveParse { text, wrong_text, outcome } in mistakes.iter().filter_map(|mistake| mistake.naive.as_ref()) {
        let parsed = printable(&one_line(&format!("{text}{wrong_text}")));
        writeln!(out, "{:17}{DIM}`{parsed}` gives {outcome}{DIM:#}", "")?;
    }
    Ok(())
}

fn one_line(text: &str) -> String {
    text.replace('\n', "\\n").replace('\t', "\\t")
}

fn write_finding(out: &mut impl Write, finding: &Finding, in_file: Option<FilePlace>) -> io::Result<()> {
    let (style, severity) = match finding.severity {
        Severity::Error => (BAD, "error"),
        Severity::Warning => (ODD, "warning"),
        Severity::Note => (BOLD, "note"),
    };
    let place = match in_file {
        Some(FilePlace { line, .. }) => format!("event {}, line {line}", finding.place.event),
        None if finding.code.has_place() => format!("event {}, byte {}", finding.place.event, finding.place.byte),
        None => printable(finding.request_path.as_deref().unwrap_or_default()),
    };
    writeln!(out, "{style}{severity}{style:#} {BOLD}{}{BOLD:#}  {DIM}{place}{DIM:#}", finding.code.name())?;
    writeln!(out, "  {}\n  {DIM}{}{DIM:#}\n", printable(&finding.message), finding.advice)
}

fn short(text: &str) -> String {
    printable(&excerpt(text, WIDTH))
}
