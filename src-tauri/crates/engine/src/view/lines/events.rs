//! The list of a recording's events, one line each.

use blockstop_wire::dialect::unwrapped;
use blockstop_wire::frame::readable;
use blockstop_wire::words::excerpt;

use super::wrap::{Line, Style};
use super::{Page, PageRequest};
use crate::attempt::Attempt;

/// The members that hold an event's content, the most telling first.
const TELLING: [&str; 12] = [
    "content_block",
    "item",
    "start",
    "partial_json",
    "arguments",
    "input",
    "reasoning_content",
    "thinking",
    "text",
    "content",
    "delta",
    "message",
];

/// One event's bytes. Past the last event come those that are part of none.
fn bytes(attempt: &Attempt, event: usize) -> &[u8] {
    let (log, body) = (attempt.pipeline.log(), &attempt.recording.body);
    let rest = log.last().map_or(0, |last| last.span.end as usize)..body.len();
    body.get(log.get(event).map_or(rest, |logged| logged.span.start as usize..logged.span.end as usize))
        .unwrap_or_default()
}

/// A binary frame is shown as its headers and its payload, then the event that the payload wraps.
pub fn text(attempt: &Attempt, event: usize) -> String {
    let bytes = bytes(attempt, event);
    let Some((headers, payload)) = readable(bytes) else {
        return String::from_utf8_lossy(bytes.trim_ascii()).into_owned();
    };
    let inner = unwrapped(&payload).map(|inner| format!("\n\n{}", String::from_utf8_lossy(&inner)));
    format!("{headers}{payload}{}", inner.unwrap_or_default())
}

pub fn all_text(attempt: &Attempt) -> String {
    let by_event =
        || (0..=attempt.pipeline.log().len()).map(|event| text(attempt, event)).collect::<Vec<_>>().join("\n\n");
    if readable(bytes(attempt, 0)).is_some() {
        by_event()
    } else {
        String::from_utf8_lossy(&attempt.recording.body).into_owned()
    }
}

pub fn page(attempt: &Attempt, request: &PageRequest) -> Page {
    let (log, recording) = (attempt.pipeline.log(), &attempt.recording);
    let has_rest = recording.close.is_some() && !bytes(attempt, log.len()).trim_ascii().is_empty();
    let total = log.len() + usize::from(has_rest);
    let digits = total.to_string().len();
    request.page(total, |event| {
        let logged = log.get(event);
        let label =
            logged.map_or(if recording.is_success() { "unfinished" } else { "error body" }, |logged| logged.label);
        let micros = recording.micros_at(logged.map_or(u32::MAX, |logged| logged.span.end.saturating_sub(1)));
        let time = if recording.is_timed() { format!("{:>7.3} s ", micros as f64 / 1e6) } else { String::new() };
        let block = logged.and_then(|logged| attempt.reply().blocks.get(logged.block? as usize));
        let index = block.map(|block| format!("#{}", block.index)).unwrap_or_default();
        let style = match label {
            "error" | "error body" | "unfinished" | "unreadable" => Style::Bad,
            _ if block.is_some_and(|block| block.call().is_some()) => Style::Number,
            _ => Style::Key,
        };
        let spans = vec![
            (Style::Dim, format!("{event:>digits$} {time}{index:>3} ")),
            (style, label.to_owned()),
            (Style::Plain, " ".repeat(19_usize.saturating_sub(label.len()) + 1)),
            (Style::Plain, excerpt(telling_part(&text(attempt, event)), request.columns.min(400))),
        ];
        Line { spans, ..Line::default() }
    })
}

/// Skips the envelope, which the other columns already show.
fn telling_part(event: &str) -> &str {
    let start = &event[..event.floor_char_boundary(4000)];
    let json = start.rsplit("\n\n").next().unwrap_or(start);
    let json = json.find('{').map_or(json, |at| &json[at..]);
    let members = TELLING.iter().filter_map(|key| Some(json.split_once(&format!("\"{key}\":"))?.1.trim_start()));
    let Some(rest) = members.into_iter().find(|rest| !rest.starts_with("null") && !rest.starts_with("[]")) else {
        return json;
    };
    let mut values = serde_json::Deserializer::from_str(rest).into_iter::<&serde_json::value::RawValue>();
    values.next().and_then(Result::ok).map_or(rest, |value| value.get())
}
