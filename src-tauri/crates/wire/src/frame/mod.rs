//! Splits a body into frames, one for each event, whatever its container and however it is chunked.

mod sse;
mod values;

use std::ops::Range;

use crate::limits;

/// One event's payload.
#[derive(Debug)]
pub struct Frame<'a> {
    /// The name that the container gave it, if any.
    pub name: Option<&'a str>,
    pub data: &'a str,
    /// Where it lies in the body.
    pub span: Range<usize>,
    /// It held bytes that are not UTF-8, which `data` shows as U+FFFD.
    pub damaged: bool,
}

/// An event grew past [`limits::EVENT_BYTES`].
#[derive(Debug)]
pub struct EventTooLarge;

#[derive(Default)]
pub struct Framer {
    container: Container,
    /// The start of a line whose container is not known yet.
    undecided: Vec<u8>,
    offset: usize,
}

#[derive(Default)]
enum Container {
    #[default]
    Unknown,
    /// A line of something else: a shell prompt, an HTTP header, a comment.
    Preamble,
    Sse(Box<sse::Events>),
    Values(values::Values),
}

impl Framer {
    pub fn push(&mut self, mut bytes: &[u8], emit: &mut impl FnMut(Frame)) -> Result<(), EventTooLarge> {
        while let Some(&first) = bytes.first() {
            let used = match &mut self.container {
                Container::Sse(events) => events.push(bytes, self.offset, emit).map(|()| bytes.len())?,
                Container::Values(values) => {
                    let used = values.push(bytes, self.offset, emit)?;
                    if used < bytes.len() {
                        self.container = Container::Unknown;
                    }
                    used
                }
                Container::Preamble => memchr::memchr2(b'\n', b'\r', bytes).map_or(bytes.len(), |end| {
                    self.container = Container::Unknown;
                    end + 1
                }),
                Container::Unknown => {
                    self.undecided.push(first);
                    self.offset += 1;
                    bytes = &bytes[1..];
                    self.decide(emit)?;
                    continue;
                }
            };
            self.offset += used;
            bytes = &bytes[used..];
        }
        Ok(())
    }

    /// Picks the container once the start of a line shows it.
    fn decide(&mut self, emit: &mut impl FnMut(Frame)) -> Result<(), EventTooLarge> {
        const BOM: &[u8] = "\u{feff}".as_bytes();
        const SSE: [&[u8]; 2] = [b"data:", b"event:"];
        let line = self.undecided.as_slice();
        self.container = match line {
            _ if line == BOM || line.trim_ascii().is_empty() => {
                self.undecided.clear();
                return Ok(());
            }
            _ if SSE.contains(&line) => Container::Sse(Box::default()),
            _ if SSE.iter().chain([&BOM]).any(|start| start.starts_with(line)) => return Ok(()),
            // `[user@host]$` and curl's `{ [5 bytes data]` begin like JSON, so look one token further.
            [b'{' | b'[', rest @ ..] if rest.trim_ascii().is_empty() && rest.len() < 256 => return Ok(()),
            [b'{', .., b'"'] | [b'[', .., b'{'] => Container::Values(values::Values::default()),
            [.., b'\n' | b'\r'] => Container::Unknown,
            _ => Container::Preamble,
        };
        let held = std::mem::take(&mut self.undecided);
        if matches!(self.container, Container::Sse(_) | Container::Values(_)) {
            self.offset -= held.len();
            self.push(&held, emit)?;
        }
        Ok(())
    }

    /// How many bytes have been read.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Where an event starts that has begun but not ended.
    pub fn unfinished(&self) -> Option<usize> {
        match &self.container {
            Container::Sse(events) => events.unfinished(),
            Container::Values(values) => values.unfinished(),
            Container::Unknown | Container::Preamble => None,
        }
    }
}

fn check_size(bytes: usize) -> Result<(), EventTooLarge> {
    if bytes > limits::EVENT_BYTES { Err(EventTooLarge) } else { Ok(()) }
}
