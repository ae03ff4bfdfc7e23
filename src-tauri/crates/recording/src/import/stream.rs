//! A file of bare responses: SSE, Bedrock frames, a dump of events, or a whole JSON body.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;

use blockstop_wire::Pipeline;
use blockstop_wire::pipeline::DecodedResponse;

use super::error::ImportError;
use super::imported::{Imported, Keep, OnImported, SavedExchange};
use crate::cost::PriceBasis;
use crate::exchange::Exchange;
use crate::origin::{FileOrigin, Form};
use crate::recording::{Recording, RequestHead, ResponseHead, make_room};
use crate::summary::ExchangeSummary;

const CHUNK_BYTES: usize = 1 << 20;
/// How much is kept for reading an HTTP error from, should the file be no stream.
const START_BYTES: usize = 64 << 10;

pub fn read(mut source: impl Read, keep: Keep, found: OnImported) -> Result<(), ImportError> {
    let mut pipeline = Pipeline::splitting();
    let mut pending = (keep == Keep::Recordings).then(PendingBytes::default);
    let mut start = Vec::new();
    let mut buffer = vec![0; START_BYTES];
    while !pipeline.has_given_up() {
        let chunk = source.read(&mut buffer).map(|length| &buffer[..length])?;
        if chunk.is_empty() {
            break;
        }
        if let Some(PendingBytes { bytes, .. }) = &mut pending {
            make_room(bytes, chunk.len());
            bytes.extend_from_slice(chunk);
        }
        start.extend(chunk.iter().take(START_BYTES - start.len()));
        pipeline.push(chunk, 0);
        if !pipeline.take_earlier().into_iter().all(|decoded| found(imported(decoded, &mut pending))) {
            return Ok(());
        }
        // Most files are short, and a folder may hold thousands.
        if chunk.len() == buffer.len() {
            buffer.resize(CHUNK_BYTES, 0);
        }
    }
    if let Some(other) = pipeline.looks_like() {
        found(http_error(&String::from_utf8_lossy(&start)).ok_or(ImportError::NoStream(other))?);
        return Ok(());
    }
    found(imported(pipeline.into_last(), &mut pending));
    Ok(())
}

/// What `curl -i` saved of an error whose body alone does not show that it is one.
fn http_error(text: &str) -> Option<Imported> {
    let mut lines = text.lines();
    let status = lines
        .find_map(|line| line.strip_prefix("HTTP/")?.split(' ').nth(1)?.parse().ok().filter(|status| *status >= 400))?;
    let head = ResponseHead::new(status, lines.by_ref().map_while(|line| line.split_once(": ")), 0);
    let recording = Recording::saved(RequestHead::default(), Some(head), lines.collect::<Vec<_>>().join("\n").into());
    Some(Imported::of(Exchange::new(recording, None, BTreeMap::new()), String::new(), Keep::Recordings))
}

/// The bytes that have been read and belong to no finished response yet.
#[derive(Default)]
struct PendingBytes {
    bytes: Vec<u8>,
    /// Where they start in the file.
    start: usize,
}

/// Only the stream's own lines are kept. A shell's prompt or the headers on top of them may hold a key.
fn imported(decoded: DecodedResponse, pending: &mut Option<PendingBytes>) -> Imported {
    let origin = FileOrigin::unmarked(Form::Stream);
    let kept = pending.as_mut().map(|PendingBytes { bytes, start }| {
        let from = decoded.span.start.saturating_sub(*start);
        let to = decoded.span.end.saturating_sub(*start).min(bytes.len());
        let before = bytes[..from.min(to)].split_inclusive(is_line_end).rev().take_while(is_filler);
        let from = from - before.map(<[u8]>::len).sum::<usize>();
        // The blank line that ends the headers is theirs.
        let from =
            from + bytes[from.min(to)..to].iter().take_while(|byte| *start + from > 0 && is_line_end(byte)).count();
        let to = to + bytes[to..].split_inclusive(is_line_end).take_while(is_filler).map(<[u8]>::len).sum::<usize>();
        *start += to;
        let recording = Recording::saved(RequestHead::default(), None, take(bytes, from..to));
        SavedExchange::of(Recording { origin: Some(origin.clone()), ..recording }, String::new())
    });
    let bytes = kept.as_ref().map_or(decoded.span.len(), |kept| kept.recording.body.len());
    let model = decoded.reply.model.as_deref().filter(|_| kept.is_some());
    let basis = model.map(|model| PriceBasis { model, url: "", dialect: decoded.dialect, started_at: 0 });
    let cost = basis.and_then(|basis| basis.estimate(&decoded.reply.usage));
    let imported = Imported::bare(decoded, bytes, origin);
    Imported { kept, summary: ExchangeSummary { cost, ..imported.summary }, ..imported }
}

/// Removes all up to the end of `span`, and returns what was in it. A long one is not copied.
fn take(bytes: &mut Vec<u8>, span: Range<usize>) -> Vec<u8> {
    if span.len() <= CHUNK_BYTES {
        return bytes.drain(..span.end).skip(span.start).collect();
    }
    let rest = bytes.split_off(span.end);
    bytes.drain(..span.start);
    std::mem::replace(bytes, rest)
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// A line of SSE that is outside the events of any dialect: a blank, a comment or a ping.
fn is_filler(line: &&[u8]) -> bool {
    let is_ping = [&b"event:"[..], b"data:"].iter().any(|field| line.starts_with(field))
        && line.len() < 40
        && line.windows(4).any(|word| word == b"ping");
    line.iter().all(is_line_end)
        || line.starts_with(b":")
        || line.starts_with(b"retry:")
        || line.starts_with(b"id:")
        || is_ping
}
