//! A file of bare responses: SSE, Bedrock frames, a dump of events, or a whole JSON body.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::sync::mpsc;

use blockstop_wire::Pipeline;
use blockstop_wire::asked::Asked;
use blockstop_wire::frame::{Batch, Framer};
use blockstop_wire::pipeline::Decoded;

use super::{Found, ImportError, Imported, Keep, Kept};
use crate::AttemptId;
use crate::attempt::Attempt;
use crate::capture::Summary;
use crate::recording::{Head, Recording, Sent};

const CHUNK_BYTES: usize = 256 << 10;
/// How much is kept for reading an HTTP error from, should the file be no stream.
const START_BYTES: usize = 64 << 10;
/// How many chunks the framer may be ahead of the decoder.
const AHEAD: usize = 4;

pub fn read(source: impl Read, keep: Keep, found: Found) -> Result<(), ImportError> {
    let mut pipeline = Pipeline::splitting();
    let mut unclaimed = (keep == Keep::Recordings).then(Unclaimed::default);
    let mut start = Vec::new();
    let went_on = framed_ahead(source, |batch| {
        unclaimed.iter_mut().for_each(|unclaimed| unclaimed.bytes.extend_from_slice(&batch.chunk));
        start.extend(batch.chunk.iter().take(START_BYTES - start.len()));
        pipeline.push_framed(&batch);
        let goes_on = pipeline.take_earlier().into_iter().all(|decoded| found(imported(decoded, &mut unclaimed)));
        if goes_on && !pipeline.has_given_up() { ControlFlow::Continue(()) } else { ControlFlow::Break(goes_on) }
    })?;
    if went_on == ControlFlow::Break(false) {
        return Ok(());
    }
    if let Some(other) = pipeline.looks_like() {
        found(http_error(&String::from_utf8_lossy(&start)).ok_or(ImportError::NoStream(other))?);
        return Ok(());
    }
    found(imported(pipeline.into_last(), &mut unclaimed));
    Ok(())
}

/// Finding events costs about as much as decoding them, so once a file proves long that is done on a second thread.
fn framed_ahead<T>(mut source: impl Read, mut take: impl FnMut(Batch) -> ControlFlow<T>) -> io::Result<ControlFlow<T>> {
    let mut next_chunk = || {
        let mut chunk = vec![0; CHUNK_BYTES];
        source.read(&mut chunk).map(|length| chunk.truncate(length)).map(|()| chunk)
    };
    let (mut framer, mut chunk) = (Framer::default(), next_chunk()?);
    while chunk.len() < CHUNK_BYTES {
        let is_end = chunk.is_empty();
        let flow = take(framer.batch(chunk));
        if flow.is_break() || is_end {
            return Ok(flow);
        }
        chunk = next_chunk()?;
    }
    std::thread::scope(|threads| {
        let ((chunks, unframed), (framed, batches)) = (mpsc::channel(), mpsc::channel());
        let frame = move || unframed.into_iter().try_for_each(|chunk| framed.send(framer.batch(chunk)).ok());
        std::thread::Builder::new().spawn_scoped(threads, frame)?;
        let mut waiting = 0;
        loop {
            let length = chunk.len();
            waiting += usize::from(chunks.send(chunk).is_ok());
            // After a short read, the next one may be long in coming.
            let due = waiting.saturating_sub(if length == CHUNK_BYTES { AHEAD } else { 0 });
            let flow = batches.iter().take(due).try_for_each(&mut take);
            if flow.is_break() || length == 0 {
                return Ok(flow);
            }
            (waiting, chunk) = (waiting - due, next_chunk()?);
        }
    })
}

/// What `curl -i` saved of an error whose body alone does not show that it is one.
fn http_error(text: &str) -> Option<Imported> {
    let mut lines = text.lines();
    let status = lines
        .find_map(|line| line.strip_prefix("HTTP/")?.split(' ').nth(1)?.parse().ok().filter(|status| *status >= 400))?;
    let head = Head::new(status, lines.by_ref().map_while(|line| line.split_once(": ")), 0);
    let recording = Recording::saved(Sent::default(), Some(head), lines.collect::<Vec<_>>().join("\n").into());
    Some(Imported::of(
        Attempt::new(AttemptId(0), 0, recording, Asked::default(), BTreeMap::new()),
        String::new(),
        Keep::Recordings,
    ))
}

/// The bytes that have been read and belong to no finished response yet.
#[derive(Default)]
struct Unclaimed {
    bytes: Vec<u8>,
    /// Where they start in the file.
    start: usize,
}

/// Only the stream's own lines are kept. A shell's prompt or the headers on top of them may hold a key.
fn imported(decoded: Decoded, unclaimed: &mut Option<Unclaimed>) -> Imported {
    let kept = unclaimed.as_mut().map(|Unclaimed { bytes, start }| {
        let (from, to) =
            (decoded.span.start.saturating_sub(*start), decoded.span.end.saturating_sub(*start).min(bytes.len()));
        let before = bytes[..from.min(to)].split_inclusive(is_line_end).rev().take_while(is_filler);
        let from = from - before.map(<[u8]>::len).sum::<usize>();
        // The blank line that ends the headers is theirs.
        let from =
            from + bytes[from.min(to)..to].iter().take_while(|byte| *start + from > 0 && is_line_end(byte)).count();
        let to = to + bytes[to..].split_inclusive(is_line_end).take_while(is_filler).map(<[u8]>::len).sum::<usize>();
        *start += to;
        Kept::of(Recording::saved(Sent::default(), None, bytes.drain(..to).skip(from).collect()), String::new())
    });
    let summary =
        Summary::of("", &decoded.reply, kept.as_ref().map_or(decoded.span.len(), |kept| kept.recording.body.len()));
    Imported { decoded, entry: None, summary, follows: Vec::new(), kept }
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
