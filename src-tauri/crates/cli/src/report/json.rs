//! A response as one line of JSON.

use std::borrow::Cow;
use std::io::{self, Write};

use blockstop_recording::import::imported::Imported;
use blockstop_recording::origin::Form;
use blockstop_recording::untrusted::PrintableJson;
use blockstop_wire::event::Usage;
use blockstop_wire::finding::{Finding, Place};
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::{Ending, Mistake, mistakes};
use blockstop_wire::{Dialect, Json};
use serde::Serialize;

#[derive(Serialize)]
struct JsonReport<'a> {
    file: &'a str,
    dialect: Option<Dialect>,
    /// `None` if the file does not show it.
    ending: Option<Ending>,
    stop_reason: Option<&'a str>,
    text: String,
    calls: Vec<JsonCall<'a>>,
    findings: Vec<JsonFinding>,
    model: Option<&'a str>,
    usage: Usage,
    entry: Option<usize>,
    form: Option<Form>,
    /// Where the response starts in the file.
    line: Option<u32>,
}

#[derive(Serialize)]
struct JsonFinding {
    #[serde(flatten)]
    finding: Finding,
    line: Option<u32>,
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
    mistakes: Vec<Mistake>,
}

pub fn write_json(mut out: impl Write, file: &str, imported: &Imported) -> io::Result<()> {
    let Imported { decoded, entry, origin, .. } = imported;
    let reply = &decoded.reply;
    let findings = reply.findings.iter().map(|finding| {
        let in_file = imported.place_of(finding);
        let place = Place { byte: in_file.map_or(finding.place.byte, |place| place.byte), ..finding.place };
        JsonFinding { finding: Finding { place, ..finding.clone() }, line: in_file.map(|place| place.line) }
    });
    let calls = reply.calls().zip(mistakes(reply)).map(|((block, call), mistakes)| JsonCall {
        mistakes,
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
        dialect: decoded.dialect,
        entry: *entry,
        form: origin.as_ref().map(|origin| origin.form),
        line: imported.line(),
        ending: imported.ending(),
        stop_reason: reply.stop.as_ref().map(|stop| stop.word.as_str()),
        text: reply.text(),
        calls: calls.collect(),
        findings: findings.collect(),
        model: reply.model.as_deref(),
        usage: reply.usage,
    };
    let mut out = PrintableJson::buffered(&mut out);
    serde_json::to_writer(&mut out, &report)?;
    writeln!(out)?;
    out.flush()
}
