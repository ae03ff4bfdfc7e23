//! The list of a recording's events, one line each.

use blockstop_wire::words::excerpt;

use super::wrap::{Line, Style};
use super::{Page, PageRequest};
use crate::attempt::Attempt;

/// One event's bytes. Past the last event come those that are part of none.
pub fn bytes(attempt: &Attempt, event: usize) -> &[u8] {
    let (log, body) = (attempt.pipeline.log(), &attempt.recording.body);
    let rest = log.last().map_or(0, |last| last.span.end as usize)..body.len();
    let span = log.get(event).map_or(rest, |logged| logged.span.start as usize..logged.span.end as usize);
    body.get(span).unwrap_or_default().trim_ascii()
}

pub fn page(attempt: &Attempt, request: &PageRequest) -> Page {
    let (log, recording) = (attempt.pipeline.log(), &attempt.recording);
    let has_rest = recording.close.is_some() && !bytes(attempt, log.len()).is_empty();
    let total = log.len() + usize::from(has_rest);
    let digits = total.to_string().len();
    request.page(total, |event| {
        let logged = log.get(event);
        let label =
            logged.map_or(if recording.is_success() { "unfinished" } else { "error body" }, |logged| logged.label);
        let seconds =
            recording.micros_at(logged.map_or(u32::MAX, |logged| logged.span.end.saturating_sub(1))) as f64 / 1e6;
        let block = logged.and_then(|logged| attempt.reply().blocks.get(logged.block? as usize));
        let index = block.map(|block| block.index.to_string()).unwrap_or_default();
        let style = match label {
            "error" | "error body" | "unfinished" | "unreadable" => Style::Bad,
            _ if block.is_some_and(|block| block.call().is_some()) => Style::Number,
            _ => Style::Key,
        };
        let data = bytes(attempt, event);
        let data = String::from_utf8_lossy(&data[..data.len().min(2000)]);
        let spans = vec![
            (Style::Dim, format!("{event:>digits$} {seconds:>7.3} {index:>2} ")),
            (style, format!("{label:<20}")),
            (Style::Plain, excerpt(telling_part(&data), request.columns.min(400))),
        ];
        Line { spans, ..Line::default() }
    })
}

/// Skips to the first nested object, past the envelope that the other columns already show.
fn telling_part(data: &str) -> &str {
    let json = data.find('{').map_or(data, |start| &data[start..]);
    let inner = json.get(1..).and_then(|rest| rest.find('{')).map_or(json, |at| &json[at + 1..]);
    let typed = inner.strip_prefix("{\"type\":\"").and_then(|rest| rest.split_once("_delta\","));
    typed
        .filter(|(kind, _)| !kind.contains('"'))
        .map_or(inner, |(_, rest)| rest.trim_end().trim_end_matches([' ', '}']))
}
