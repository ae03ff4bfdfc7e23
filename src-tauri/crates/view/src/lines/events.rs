//! The list of a recording's events, one line each.

use std::ops::Range;

use blockstop_recording::exchange::Exchange;
use blockstop_recording::untrusted::printable;
use blockstop_wire::Dialect;
use blockstop_wire::any_dialect::{content_keys, unwrap_event};
use blockstop_wire::event::FrameKind;
use blockstop_wire::frame::{Container, Framer, ReadableFrame, readable};
use blockstop_wire::words::{count, excerpt};

use super::page::{EventFilter, Line, Page, Span, Style, Viewport};
use super::wrap::{Cursor, LineLayout};
use crate::moment::ExchangeAt;

/// A narrower list leaves out the times, and does not line its contents up.
const ROOMY_COLUMNS: usize = 56;
const LABEL_COLUMNS: usize = 19;

/// An event with whatever follows it up to the next, so that no byte is left out. Past the last event come the bytes
/// that are part of none.
pub fn extent(exchange: &Exchange, event: usize) -> Range<usize> {
    let log = exchange.pipeline.log();
    let body = &exchange.recording.body;
    let last = log.last().map_or(0, |last| last.span.end as usize);
    let start = |event: usize| match log.get(event) {
        _ if event == 0 => 0,
        Some(logged) => logged.span.start as usize,
        None if event == log.len() => {
            last + body[last..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count()
        }
        None => body.len(),
    };
    start(event)..start(event.saturating_add(1)).max(start(event))
}

fn bytes(exchange: &Exchange, event: usize) -> &[u8] {
    let span = exchange.pipeline.log().get(event).map(|logged| logged.span.start as usize..logged.span.end as usize);
    exchange.recording.body.get(span.unwrap_or_else(|| extent(exchange, event))).unwrap_or_default()
}

/// A binary frame is shown as its lengths and checksums, its headers and its payload, then the event that the
/// payload wraps.
pub fn text(exchange: &Exchange, event: usize) -> String {
    let bytes = bytes(exchange, event);
    let Some(ReadableFrame { head, name, payload }) = readable(bytes) else {
        return String::from_utf8_lossy(bytes.trim_ascii()).into_owned();
    };
    let inner = unwrap_event(name.as_deref(), &payload).map(|inner| format!("\n\n{}", inner.event));
    format!("{head}{payload}{}", inner.unwrap_or_default())
}

/// What an event carries, without its frame or its envelope.
pub fn data(exchange: &Exchange, event: usize) -> String {
    let mut data = String::new();
    // One that cannot be framed again has nothing to show.
    let _ = Framer::default().push(&[bytes(exchange, event), b"\n\n"].concat(), &mut |frame| {
        data = unwrap_event(frame.name, frame.data).map_or_else(|| frame.data.to_owned(), |inner| inner.event);
    });
    data
}

pub fn all_text(moment: ExchangeAt) -> String {
    let exchange = moment.exchange;
    let events = moment.log.len() + usize::from(!moment.is_past);
    if exchange.pipeline.container() == Some(Container::Binary) {
        return (0..events).map(|event| text(exchange, event)).collect::<Vec<_>>().join("\n\n");
    }
    String::from_utf8_lossy(&exchange.recording.body[..extent(exchange, events).start]).into_owned()
}

/// `matches` holds the events that pass the filter, of those that have been tried against it.
pub fn page(moment: ExchangeAt, matches: &mut LineLayout, viewport: &Viewport) -> Page {
    let exchange = moment.exchange;
    let filter = &viewport.filter.events;
    let wanted = filter.text.to_lowercase();
    let passes = |event: &usize| {
        let logged = &moment.log[*event];
        filter.block.is_none_or(|block| logged.block == Some(block))
            && filter.kind.as_ref().is_none_or(|kind| kind == logged.label)
            && (wanted.is_empty() || text(exchange, *event).to_lowercase().contains(&wanted))
    };
    matches
        .lines
        .extend((matches.length..moment.log.len()).filter(passes).map(|event| Cursor { row: 0, at: event as u32 }));
    matches.length = matches.length.max(moment.log.len());
    let shown = &matches.lines[..matches.lines.partition_point(|event| (event.at as usize) < moment.log.len())];
    let unfiltered = *filter == EventFilter::default();
    let has_rest = unfiltered && !moment.is_open() && !bytes(exchange, moment.log.len()).trim_ascii().is_empty();
    let total = shown.len() + usize::from(has_rest);
    let page = viewport
        .page(total, |at| line(exchange, shown.get(at).map_or(moment.log.len(), |event| event.at as usize), viewport));
    let marked =
        viewport.mark.map(|mark| shown.partition_point(|event| event.at < mark.0).min(total.saturating_sub(1)));
    let note = if unfiltered { String::new() } else { format!("{} of {}", total, count(moment.log.len(), "event")) };
    Page { marked, note, ..page }
}

fn line(exchange: &Exchange, event: usize, viewport: &Viewport) -> Line {
    let log = exchange.pipeline.log();
    let recording = &exchange.recording;
    let logged = log.get(event);
    let (label, is_bad) = match logged {
        Some(logged) => (logged.label, matches!(logged.kind, FrameKind::Error | FrameKind::Unreadable)),
        None if recording.is_success() && !exchange.is_non_model_request() => ("unfinished", true),
        None => ("body", false),
    };
    let is_roomy = viewport.columns >= ROOMY_COLUMNS;
    let time = if recording.is_timed() && is_roomy {
        format!("{:>7.3} s ", exchange.along(event as u32) as f64 / 1e6)
    } else {
        String::new()
    };
    // An event that starts a network chunk is marked, and so is one that is split across several.
    let span = extent(exchange, event);
    let [before, first, last] =
        [span.start.saturating_sub(1), span.start, span.end.saturating_sub(1)].map(|at| recording.chunk_at(at));
    let chunk = if !recording.is_timed() {
        ""
    } else if first != last {
        "┆ "
    } else if before != first || event == 0 {
        "┌ "
    } else {
        "│ "
    };
    let block = logged.and_then(|logged| exchange.reply().blocks.get(logged.block? as usize));
    let index = block.map_or_default(|block| format!("[{}]", block.index));
    let style = if is_bad {
        Style::Bad
    } else if block.is_some_and(|block| block.call().is_some()) {
        Style::Number
    } else {
        Style::Key
    };
    let text = text(exchange, event);
    let content = content_of(&text, exchange.pipeline.dialect());
    let digits = log.len().to_string().len();
    let head = format!("{event:>digits$} {time}{chunk}{index:>3} ");
    let padding = if is_roomy { LABEL_COLUMNS.saturating_sub(label.len()) + 1 } else { 1 };
    // The number takes the columns that the window keeps spare for a tree, so the content is cut alike at every moment.
    let room = viewport.columns.saturating_sub(head.chars().count() - digits + label.len() + padding);
    let spans = [
        (Style::Dim, head),
        (style, label.to_owned()),
        (Style::Plain, " ".repeat(padding)),
        (Style::Plain, printable(&excerpt(content, room.min(400)))),
    ];
    let marked = is_marked(exchange, event as u32, viewport);
    Line { spans: spans.map(|(style, text)| Span(style, text, event as u32, marked)).into(), ..Line::default() }
}

fn is_marked(exchange: &Exchange, event: u32, viewport: &Viewport) -> bool {
    let Some(mark) = viewport.mark.filter(|mark| mark.holds(event)) else { return false };
    match viewport.marked_call.and_then(|block| exchange.reply().blocks.get(block)?.call()) {
        // An event that was itself picked need not be a fragment.
        Some(call) if event != mark.0 => {
            call.fragments.binary_search_by_key(&event, |fragment| fragment.place.event).is_ok()
        }
        _ => true,
    }
}

/// Skips the envelope, which the other columns already show.
fn content_of(event: &str, dialect: Option<Dialect>) -> &str {
    let start = &event[..event.floor_char_boundary(4000)];
    let json = start.rsplit("\n\n").next().unwrap_or(start);
    let json = json.find('{').map_or(json, |at| &json[at..]);
    let members = content_keys(dialect).filter_map(|key| Some(json.split_once(&format!("\"{key}\":"))?.1.trim_start()));
    let Some(rest) = members.into_iter().find(|rest| !rest.starts_with("null") && !rest.starts_with("[]")) else {
        return json;
    };
    let mut values = serde_json::Deserializer::from_str(rest).into_iter::<&serde_json::value::RawValue>();
    values.next().and_then(Result::ok).map_or(rest, |value| value.get())
}
