//! A file of bare responses: SSE, Bedrock frames, a dump of events, or a whole JSON body.

use std::io::Read;

use blockstop_wire::Pipeline;
use blockstop_wire::asked::Asked;
use blockstop_wire::pipeline::Decoded;

use super::{Found, ImportError, Imported, Keep};
use crate::attempt::Attempt;
use crate::recording::{Head, Recording, Sent};

pub fn read(mut source: impl Read, keep: Keep, found: Found) -> Result<(), ImportError> {
    let mut pipeline = Pipeline::splitting();
    let mut unclaimed = (keep == Keep::Recordings).then(Unclaimed::default);
    let mut start = Vec::new();
    let mut buffer = vec![0; 64 << 10];
    while !pipeline.has_given_up() {
        let length = source.read(&mut buffer)?;
        if length == 0 {
            break;
        }
        unclaimed.iter_mut().for_each(|unclaimed| unclaimed.bytes.extend_from_slice(&buffer[..length]));
        start.extend(&buffer[..length.min(buffer.len() - start.len())]);
        pipeline.push(&buffer[..length], 0);
        if !pipeline.take_earlier().into_iter().all(|decoded| found(imported(decoded, &mut unclaimed))) {
            return Ok(());
        }
    }
    if let Some(other) = pipeline.looks_like() {
        found(http_error(&String::from_utf8_lossy(&start)).ok_or(ImportError::NoStream(other))?);
        return Ok(());
    }
    found(imported(pipeline.into_last(), &mut unclaimed));
    Ok(())
}

/// What `curl -i` saved of an error whose body alone does not show that it is one.
fn http_error(text: &str) -> Option<Imported> {
    let mut lines = text.lines();
    let status = lines
        .find_map(|line| line.strip_prefix("HTTP/")?.split(' ').nth(1)?.parse().ok().filter(|status| *status >= 400))?;
    let head = Head::new(status, lines.by_ref().map_while(|line| line.split_once(": ")), 0);
    let recording = Recording::saved(Sent::default(), Some(head), lines.collect::<Vec<_>>().join("\n").into());
    let (pipeline, recording) = Attempt::decode(recording, Asked::default());
    Some(Imported { decoded: pipeline.into_last(), entry: None, kept: Some((recording, String::new())) })
}

/// The bytes that have been read and belong to no finished response yet.
#[derive(Default)]
struct Unclaimed {
    bytes: Vec<u8>,
    /// Where they start in the file.
    start: usize,
}

/// Only the events are kept. A shell's prompt or the headers on top of them may hold a key.
fn imported(decoded: Decoded, unclaimed: &mut Option<Unclaimed>) -> Imported {
    let kept = unclaimed.as_mut().map(|Unclaimed { bytes, start }| {
        let (from, to) =
            (decoded.span.start.saturating_sub(*start), decoded.span.end.saturating_sub(*start).min(bytes.len()));
        // An SSE event's span stops before the blank line that ends it.
        let to = to + bytes[to..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        *start += to;
        (Recording::saved(Sent::default(), None, bytes.drain(..to).skip(from).collect()), String::new())
    });
    Imported { decoded, entry: None, kept }
}
