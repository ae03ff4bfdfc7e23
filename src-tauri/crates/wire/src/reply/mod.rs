//! What an attempt assembled. A reply is data even when it failed: the partial blocks stay.

mod assemble;
mod call;
mod diagnose;
mod joined;
mod mistakes;
mod pace;

use serde::Serialize;

pub(crate) use assemble::Assembler;
pub use call::{Call, Fragment, Habit};
pub use joined::Joined;
pub use mistakes::Mistake;

use crate::event::{Index, ProviderError, Stop, StopKind, Terminator, Usage};
use crate::finding::{Finding, Place, Severity};
use crate::json::Fields;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub id: Option<String>,
    pub model: Option<String>,
    /// In the order they opened. A block's position here is its local key.
    pub blocks: Vec<Block>,
    pub usage: Usage,
    pub stop: Option<Stop>,
    pub terminator: Option<Terminator>,
    pub error: Option<ProviderError>,
    /// Why reading was given up, if a size limit was passed.
    pub refused: Option<String>,
    /// A frame failed its checksum, so the stream ends there.
    pub corrupt: bool,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub index: Index,
    pub body: Body,
    /// The provider's own members, kept for replay.
    pub fields: Fields,
    pub opened: Moment,
    /// The number of each event that brought it a piece of text or input.
    pub arrivals: Vec<u32>,
    pub closed: Option<Moment>,
    /// A restart or a takeover set this block aside: it is shown, but never run or saved.
    pub void: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Text(Joined),
    Thinking { text: Joined, signature: Option<String> },
    Call(Box<Call>),
    Opaque { label: String, answers: Option<String>, reasoning: bool },
}

/// Where and when an event arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moment {
    pub place: Place,
    /// Since the request was sent. Zero throughout in a recording with no timing.
    pub micros: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Finished,
    Dropped,
    Error,
}

impl Reply {
    pub fn ending(&self) -> Ending {
        if self.error.is_some() {
            Ending::Error
        } else if self.refused.is_none() && (self.stop.is_some() || self.terminator.is_some()) {
            Ending::Finished
        } else {
            Ending::Dropped
        }
    }

    /// How a finished reply stopped.
    pub fn stop_kind(&self) -> Option<StopKind> {
        let unsaid = if self.terminator == Some(Terminator::Done) { StopKind::Answered } else { StopKind::Other };
        (self.ending() == Ending::Finished).then(|| self.stop.as_ref().map_or(unsaid, |stop| stop.kind))
    }

    /// The text of all text blocks, with no separators.
    pub fn text(&self) -> String {
        self.texts().map(|(_, text)| text).collect()
    }

    /// Each text block that stands, with its position.
    pub fn texts(&self) -> impl Iterator<Item = (usize, &str)> {
        self.blocks.iter().enumerate().filter_map(|(position, block)| match &block.body {
            Body::Text(text) if !block.void => Some((position, text.as_str())),
            _ => None,
        })
    }

    /// Whether it says anything but white space.
    pub fn has_text(&self) -> bool {
        self.texts().any(|(_, text)| !text.trim().is_empty())
    }

    /// Each call, void ones too, with the position of its block.
    pub fn calls(&self) -> impl DoubleEndedIterator<Item = (usize, &Call)> {
        self.blocks.iter().enumerate().filter_map(|(position, block)| Some((position, block.call()?)))
    }

    /// The calls that are ours to answer.
    pub fn client_calls(&self) -> impl DoubleEndedIterator<Item = (usize, &Call)> {
        self.calls().filter(|(position, call)| !call.server && !self.blocks[*position].void)
    }

    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Error)
    }
}

impl Block {
    pub fn call(&self) -> Option<&Call> {
        match &self.body {
            Body::Call(call) => Some(call),
            _ => None,
        }
    }

    fn call_mut(&mut self) -> Option<&mut Call> {
        match &mut self.body {
            Body::Call(call) => Some(call),
            _ => None,
        }
    }

    fn joined_mut(&mut self) -> Option<&mut Joined> {
        match &mut self.body {
            Body::Text(text) | Body::Thinking { text, .. } => Some(text),
            Body::Call(call) => Some(&mut call.raw),
            Body::Opaque { .. } => None,
        }
    }
}
