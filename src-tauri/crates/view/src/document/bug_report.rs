//! One finding as a short report for a maintainer. Of the request it has only the model's name and a path.

use blockstop_recording::demo::replace::without_hidden_values;
use blockstop_recording::exchange::Exchange;
use blockstop_recording::share::filter::{FindingFilter, without_accounts};
use blockstop_recording::share::setup::{SetupChoice, WithheldPhrases};
use blockstop_recording::untrusted::printable;
use blockstop_wire::finding::{Code, Finding};
use blockstop_wire::input::Verdict;
use blockstop_wire::read_request::read_request;
use blockstop_wire::reply::{BlockBody, Call};
use blockstop_wire::request::{Role, SentBlock};
use blockstop_wire::words::{count, excerpt};

use super::markdown::{escaped, fenced};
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
        filter.withheld = WithheldPhrases::of(request, choice);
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
            parts.push(format!("{caption}:\n\n{}", fenced(&printable(&without_accounts(&text)))));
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
    let block = finding.block.and_then(|block| reply.blocks.get(block));
    let event = |event: usize| {
        let text = without_hidden_values(&events::data(exchange, event));
        (format!("Event {event} of {}", log.len()), window(&text, 0, EVENT_BYTES))
    };
    let here = (finding.place.event as usize).min(log.len() - 1);
    match (finding.code, call, block.map(|block| &block.body)) {
        (_, Some(call), _)
            if let Some(at) = call.verdict.as_ref().and_then(Verdict::error_at)
                && is_about_input(finding.code) =>
        {
            let around = window(call.raw.as_str(), at.saturating_sub(AROUND_BYTES), 2 * AROUND_BYTES);
            vec![(format!("The input around byte {at}"), around)]
        }
        (Code::InputCut | Code::Runaway, Some(call), _) => {
            vec![("The end of the input".into(), end_of(call.raw.as_str()))]
        }
        (Code::Runaway, _, Some(BlockBody::Text(text) | BlockBody::Thinking { text, .. })) => {
            vec![("The end of the text".into(), end_of(text.as_str()))]
        }
        (code, Some(call), _) if is_about_input(code) => {
            vec![("The input".into(), window(call.raw.as_str(), 0, 4 * AROUND_BYTES))]
        }
        // The message quotes the markup, of which one event holds only a piece.
        (Code::CallAsText, ..) => Vec::new(),
        // What is wrong with these shows only beside what came before.
        (Code::IdChanged | Code::IndexReused | Code::CumulativeFragments | Code::OutOfOrder | Code::IndexGap, ..)
            if here > 0 =>
        {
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

fn end_of(text: &str) -> String {
    window(text, text.len().saturating_sub(2 * AROUND_BYTES), 2 * AROUND_BYTES)
}

fn window(text: &str, from: usize, bytes: usize) -> String {
    let (start, end) = (text.floor_char_boundary(from), text.ceil_char_boundary(from + bytes));
    let more = |is_more| if is_more { "…" } else { "" };
    format!("{}{}{}", more(start > 0), &text[start..end], more(end < text.len()))
}
