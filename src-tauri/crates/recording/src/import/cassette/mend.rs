//! Undoes what saving and scrubbing do to a stream's framing, so that neither is taken for a fault of the stream's.

use blockstop_wire::frame::{self, Framer};
use memchr::memmem;
use serde::de::IgnoredAny;

/// The lengths and checksum before a Bedrock frame's headers, and the checksum after its payload.
const PRELUDE_BYTES: usize = 12;
const CHECKSUM_BYTES: usize = 4;
/// A frame's first header lies within this much of it.
const HEAD_BYTES: usize = 128;
const NAME_HEADERS: [&[u8]; 2] = [b":event-type", b":exception-type"];
const OTHER_HEADERS: [&[u8]; 2] = [b":content-type", b":message-type"];

pub struct MendedBody {
    pub bytes: Vec<u8>,
    /// Where each event starts and, last of all, where the body ends.
    pub offsets: Vec<EventOffset>,
}

#[derive(Clone, Copy)]
pub struct EventOffset {
    pub mended: usize,
    pub saved: usize,
}

/// An error follows "because".
pub fn mend(mut bytes: Vec<u8>) -> Result<MendedBody, &'static str> {
    if find_headers(&bytes).is_some() {
        return reframe(&bytes);
    }
    end_last_event(&mut bytes);
    let mut starts = Vec::new();
    // The decoder meets the same fault, and reports it.
    let _ = Framer::default().push(&bytes, &mut |frame| starts.push(frame.span.start));
    // A line that is no field is found before the event that it interrupts.
    starts.sort_unstable();
    let offsets = starts.into_iter().chain([bytes.len()]).map(|at| EventOffset { mended: at, saved: at }).collect();
    Ok(MendedBody { bytes, offsets })
}

/// A block scalar, a recorder and an editor may each strip the blank line that ends the last event of SSE.
fn end_last_event(body: &mut Vec<u8>) {
    let text = body.trim_ascii_end();
    let line = &text[memchr::memrchr2(b'\n', b'\r', text).map_or(0, |at| at + 1)..];
    let Some(data) = line.strip_prefix(b"data:").map(<[u8]>::trim_ascii) else { return };
    let is_whole = data == b"[DONE]" || serde_json::from_slice::<IgnoredAny>(data).is_ok();
    if is_whole && ![&b"\n\n"[..], b"\r\n\r\n", b"\r\r"].iter().any(|end| body.ends_with(end)) {
        body.extend_from_slice(if body.ends_with(b"\n") { b"\n" } else { b"\n\n" });
    }
}

/// A scrubber that replaces an id leaves a frame's checksum wrong, and often its length. Such a frame is written again
/// from its headers and its JSON.
fn reframe(saved: &[u8]) -> Result<MendedBody, &'static str> {
    let (mut bytes, mut offsets, mut at) = (Vec::with_capacity(saved.len()), Vec::new(), 0);
    while at < saved.len() {
        let rest = &saved[at..];
        offsets.push(EventOffset { mended: bytes.len(), saved: at });
        let (length, event) = (frame::length(rest).ok().flatten(), find_event(rest));
        // Checking a length that reaches far past the payload would read the same bytes again for each frame.
        let fitting = length.filter(|length| event.is_none_or(|(.., end)| *length <= end + HEAD_BYTES));
        if let Some(sound) = fitting.and_then(|length| rest.get(..length)).filter(|it| frame::readable(it).is_some()) {
            bytes.extend_from_slice(sound);
            at += sound.len();
        } else if let Some((name, payload, end)) = event {
            bytes.extend(frame::write::binary(name, payload));
            at += end + CHECKSUM_BYTES;
        } else if length.map_or(rest.len() < PRELUDE_BYTES, |length| length > rest.len()) {
            // The stream itself broke off, unless this is the rest of a checksum that was saved as text.
            bytes.extend(rest.iter().filter(|_| rest[0] <= 1));
            break;
        } else {
            return Err("its frames were altered beyond repair after they were recorded");
        }
    }
    offsets.push(EventOffset { mended: bytes.len(), saved: saved.len() });
    Ok(MendedBody { bytes, offsets })
}

/// The first event's name, its payload, and where that ends.
fn find_event(bytes: &[u8]) -> Option<(&str, &str, usize)> {
    let (mut rest, mut name) = (&bytes[find_headers(bytes)?..], None);
    while let Some((key, value, after)) = header(rest) {
        if NAME_HEADERS.contains(&key) {
            name = Some(value);
        }
        rest = after;
    }
    let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    let (payload, after) = rest.split_at(values.byte_offset());
    Some((str::from_utf8(name?).ok()?, str::from_utf8(payload).ok()?, bytes.len() - after.len()))
}

fn find_headers(bytes: &[u8]) -> Option<usize> {
    let bytes = &bytes[..bytes.len().min(HEAD_BYTES)];
    let starts = NAME_HEADERS.iter().chain(&OTHER_HEADERS).filter_map(|key| memmem::find(bytes, key)?.checked_sub(1));
    starts.filter(|start| header(&bytes[*start..]).is_some()).min()
}

/// A header whose value is a string, and what follows it.
fn header(bytes: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let (length, rest) = bytes.split_first()?;
    let (key, [7, high, low, rest @ ..]) = rest.split_at_checked(usize::from(*length))? else { return None };
    let (value, rest) = rest.split_at_checked(usize::from(u16::from_be_bytes([*high, *low])))?;
    key.starts_with(b":").then_some((key, value, rest))
}
