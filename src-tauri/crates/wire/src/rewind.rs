//! The reply as it stood after any one event.
//!
//! Decoding is most of a stream's cost, so the neutral events are kept on a tape and handed to a fresh assembler.
//! That makes an earlier state exact by construction: it is what the same assembler had at the time.

use crate::event::{Event, Index};
use crate::json::Piece;
use crate::reply::{Assembler, Moment, Reply};

#[derive(Default)]
pub struct Tape {
    steps: Vec<Step>,
    /// The pieces, end to end.
    text: Vec<u8>,
}

enum Step {
    Frame(Moment),
    Piece { rebuild: for<'a> fn(Index, Piece<'a>) -> Event<'a>, index: Index, length: u32 },
    Other(Box<Event<'static>>),
}

impl Tape {
    pub(crate) fn begin_frame(&mut self, now: Moment) {
        self.steps.push(Step::Frame(now));
    }

    pub(crate) fn record(&mut self, event: &Event) {
        let (rebuild, index, piece): (for<'a> fn(Index, Piece<'a>) -> Event<'a>, _, _) = match event {
            Event::Text { index, piece } => (|index, piece| Event::Text { index, piece }, index, piece),
            Event::Thinking { index, piece } => (|index, piece| Event::Thinking { index, piece }, index, piece),
            Event::Fragment { index, piece } => (|index, piece| Event::Fragment { index, piece }, index, piece),
            other => return self.steps.push(Step::Other(Box::new(other.clone().into_owned()))),
        };
        self.text.extend_from_slice(&piece.0);
        self.steps.push(Step::Piece { rebuild, index: *index, length: piece.0.len() as u32 });
    }
}

/// A copy of the reply is put by after every so many events, up to a number that keeps them within tens of megabytes.
const MARK_EVERY: u32 = 16_384;
const MOST_MARKS: usize = 12;
const MARKED_BYTES: usize = 2 << 20;

/// A place on one tape. Moving costs the events from the last mark before the place sought.
#[derive(Default)]
pub struct Playhead {
    at: Position,
    marks: Vec<Position>,
}

#[derive(Clone, Default)]
struct Position {
    assembler: Assembler,
    /// How many events, steps and bytes of the tape have been played.
    events: u32,
    steps: usize,
    text: usize,
}

impl Playhead {
    /// Moves to where this many events had arrived.
    pub fn seek(&mut self, tape: &Tape, events: u32) {
        let mark = self.marks.iter().rfind(|mark| mark.events <= events);
        if events < self.at.events || mark.is_some_and(|mark| mark.events > self.at.events) {
            self.at = mark.cloned().unwrap_or_default();
        }
        for next in (1..=MOST_MARKS as u32).skip(self.marks.len()).map(|nth| nth * MARK_EVERY) {
            self.at.advance(tape, next.min(events));
            if self.at.events != next || self.at.text > MARKED_BYTES {
                break;
            }
            self.marks.push(self.at.clone());
        }
        self.at.advance(tape, events);
    }

    /// Puts the marks by ahead of need, so that even the first seek is short.
    pub fn prepare(&mut self, tape: &Tape, events: u32) {
        if self.marks.is_empty() && events > MARK_EVERY {
            self.seek(tape, events.min(MOST_MARKS as u32 * MARK_EVERY));
        }
    }

    pub fn reply(&self) -> &Reply {
        &self.at.assembler.reply
    }
}

impl Position {
    fn advance(&mut self, tape: &Tape, events: u32) {
        while let Some(step) = tape.steps.get(self.steps) {
            match step {
                Step::Frame(_) if self.events >= events => return,
                Step::Frame(now) => {
                    self.assembler.begin_frame(*now);
                    self.events += 1;
                }
                Step::Piece { rebuild, index, length } => {
                    let piece = &tape.text[self.text..][..*length as usize];
                    self.assembler.apply(rebuild(*index, Piece(piece.into())));
                    self.text += piece.len();
                }
                Step::Other(event) => drop(self.assembler.apply((**event).clone())),
            }
            self.steps += 1;
        }
    }
}
