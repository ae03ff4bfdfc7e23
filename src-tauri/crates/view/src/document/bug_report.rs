//! One finding as a short report for a maintainer. Of the request it has only the model's name and a path.

use blockstop_recording::demo::replace::without_hidden_values;
use blockstop_recording::exchange::Exchange;
use blockstop_recording::share::filter::{FindingFilter, without_accounts, without_addresses};
use blockstop_recording::share::setup::{SetupChoice, WithheldPhrases};
use blockstop_recording::untrusted::{fenced, printable};
use blockstop_wire::call_id::is_made_up;
use blockstop_wire::finding::{Code, Finding};
use blockstop_wire::input::Verdict;
use blockstop_wire::read_request::read_request;
use blockstop_wire::reply::{Call, Reply};
use blockstop_wire::request::{Role, SentBlock};
use blockstop_wire::words::{count, excerpt};

use super::markdown::escaped;
use super::sections::severity_name;
use crate::lines::events;

/// How much of an input or a text is shown on each side of its fault.
const AROUND_BYTES: usize = 60;
const EVENT_BYTES: usize = 600;

/// `None` if the exchange has no finding at that position.
pub fn bug_report(exchange: &Exchange, position: usize, request_body: &str) -> Option<String> {
    let (reply, recording) = (exchange.reply(), &exchange.recording);
    let finding = reply.findings.get(position)?;
    let choice = SetupChoice::default();
    let request = read_request(&recording.sent.path(), request_body);
    let mut filter = FindingFilter { choice, withheld: WithheldPhrases::default() };
    if let Some(request) = &request {
        filter.withheld = WithheldPhrases::of(request, reply, choice);
        // A model may rightly repeat the user's words in its input, but a server's error must not.
        if reply.error.is_some() {
            let prompts = request.history.messages.iter().filter(|message| message.role == Role::User);
            let texts = prompts.flat_map(|message| &message.blocks).filter_map(SentBlock::text);
            texts.for_each(|text| filter.withheld.add(text));
        }
    }

    let call = finding.block.and_then(|block| reply.blocks.get(block)?.call());
    let dialect = exchange.pipeline.dialect().or(request.as_ref().map(|request| request.dialect));
    let model = reply.model.as_deref().or(exchange.request.as_ref().and_then(|request| request.model.as_deref()));
    let facts = [
        ("API", dialect.map(|dialect| dialect.api().title.to_owned())),
        ("Model", model.map(without_accounts)),
        ("HTTP status", recording.head.as_ref().map(|head| head.status.to_string())),
        ("Stop reason", reply.stop.as_ref().map(|stop| stop.word.clone())),
        ("Call", call.map(describe)),
        ("In the request", finding.request_path.clone()),
    ];
    let facts =
        facts.into_iter().filter_map(|(name, fact)| Some(format!("- {name}: {}", escaped(&excerpt(&fact?, 200)))));

    let mut parts = vec![
        format!("### {}: `{}`", severity_name(finding.severity), finding.code.name()),
        escaped(&filter.message(exchange, finding)),
        facts.collect::<Vec<_>>().join("\n"),
    ];
    for (caption, text) in excerpts(exchange, finding, call) {
        if !text.trim().is_empty() && !filter.withheld.are_in(&text) {
            let text = if finding.code == Code::ProviderError { without_addresses(&text, None) } else { text };
            parts.push(format!("{caption}:\n\n{}", fenced("", &printable(&without_accounts(&text)))));
        }
    }
    parts.push(format!("Advice: {}", escaped(finding.advice)));
    parts.push(format!("Found by Blockstop {}.\n", env!("CARGO_PKG_VERSION")));
    parts.retain(|part| !part.is_empty());
    Some(parts.join("\n\n"))
}

fn describe(call: &Call) -> String {
    let verdict = call.verdict.as_ref().map_or("still open", Verdict::name);
    let [bytes, fragments] = [count(call.raw.as_str().len(), "byte"), count(call.fragments.len(), "fragment")];
    format!("{}, {verdict}, {bytes} in {fragments}", excerpt(call.label(), 80))
}

/// Each with its caption.
fn excerpts(exchange: &Exchange, finding: &Finding, call: Option<&Call>) -> Vec<(String, String)> {
    let (reply, log) = (exchange.reply(), exchange.pipeline.log());
    if !finding.code.has_place() || log.is_empty() {
        return Vec::new();
    }
    let event = |event: usize| {
        let text = without_hidden_values(&events::data(exchange, event));
        (format!("Event {event}"), window(&text, 0, EVENT_BYTES))
    };
    let here = (finding.place.event as usize).min(log.len() - 1);
    match (finding.code, call) {
        (_, Some(call))
            if let Some(at) = call.verdict.as_ref().and_then(Verdict::error_at)
                && is_about_input(finding.code) =>
        {
            let around = window(call.raw.as_str(), at.saturating_sub(AROUND_BYTES), 2 * AROUND_BYTES);
            vec![(format!("The input around byte {at}"), around)]
        }
        (Code::InputCut, Some(call)) => {
            let raw = call.raw.as_str();
            vec![(
                "The end of the input".into(),
                window(raw, raw.len().saturating_sub(2 * AROUND_BYTES), 2 * AROUND_BYTES),
            )]
        }
        (code, Some(call)) if is_about_input(code) => {
            vec![("The input".into(), window(call.raw.as_str(), 0, 4 * AROUND_BYTES))]
        }
        // The message quotes the markup or the loop, of which one event holds only a piece.
        (Code::CallAsText | Code::Runaway, _) => Vec::new(),
        (Code::IdMissing | Code::IndexMissing, _) if let Some(opened) = opening(reply, finding) => {
            vec![event(opened)]
        }
        // What is wrong with these shows only beside another event.
        (Code::CumulativeFragments, Some(call)) => {
            let filled = call.fragments.iter().filter(|fragment| fragment.end > 0);
            filled.take(2).map(|fragment| event(fragment.place.event as usize)).collect()
        }
        (Code::IdChanged | Code::IndexReused | Code::OutOfOrder | Code::IndexGap, _) if here > 0 => {
            vec![event(here - 1), event(here)]
        }
        _ => vec![event(here)],
    }
}

fn is_about_input(code: Code) -> bool {
    use Code::{CallsMerged, DamagedInput, DuplicateKey, EncodedTwice, InputRepeated, InvalidJson};
    matches!(code, CallsMerged | DamagedInput | DuplicateKey | EncodedTwice | InputRepeated | InvalidJson)
        || matches!(code, Code::MarkupLeaked | Code::PlaceholderRemoved | Code::SchemaMismatch)
}

/// The event that began the call which the finding names.
fn opening(reply: &Reply, finding: &Finding) -> Option<usize> {
    let mut begun = reply.calls().map(|(block, call)| (reply.blocks[block].opened.place.event, call));
    let (event, _) = match finding.code {
        Code::IdMissing => begun.find(|(_, call)| is_made_up(&call.id))?,
        _ => begun.rfind(|(event, _)| *event <= finding.place.event)?,
    };
    Some(event as usize)
}

fn window(text: &str, from: usize, bytes: usize) -> String {
    let (start, end) = (text.floor_char_boundary(from), text.ceil_char_boundary(from + bytes));
    let more = |is_more| if is_more { "…" } else { "" };
    format!("{}{}{}", more(start > 0), &text[start..end], more(end < text.len()))
}
