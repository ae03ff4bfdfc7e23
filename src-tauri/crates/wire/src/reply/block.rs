//! One block of a reply: text, thinking, a call, or something of the provider's own.

use std::ops::Range;

use super::call::Call;
use super::joined::JoinedText;
use super::log::EventStamp;
use crate::event::BlockIndex;
use crate::json::Fields;

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub index: BlockIndex,
    pub body: BlockBody,
    /// The provider's own members, kept for replay.
    pub fields: Fields,
    pub opened: EventStamp,
    /// The number of each event that brought it a piece of text or input.
    pub arrivals: Vec<u32>,
    /// For text and thinking, where the piece of each of those events ends.
    pub piece_ends: Vec<u32>,
    pub closed: Option<EventStamp>,
    /// A restart or a takeover set this block aside: it is shown, but never run or saved.
    pub void: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum BlockBody {
    Text(JoinedText),
    Thinking { text: JoinedText, signature: Option<String> },
    Call(Box<Call>),
    Opaque { label: String, answers: Option<String>, reasoning: bool },
}

impl Block {
    pub fn call(&self) -> Option<&Call> {
        match &self.body {
            BlockBody::Call(call) => Some(call),
            _ => None,
        }
    }

    /// Its text or its thinking.
    pub fn prose(&self) -> Option<&str> {
        match &self.body {
            BlockBody::Text(text) | BlockBody::Thinking { text, .. } => Some(text.as_str()),
            _ => None,
        }
    }

    /// Where the piece of text or thinking in this position lies.
    pub fn piece_span(&self, position: usize) -> Range<usize> {
        let end = |position: usize| self.piece_ends.get(position).map_or(0, |end| *end as usize);
        position.checked_sub(1).map_or(0, end)..end(position)
    }

    /// The position of the piece that holds this byte of its text or thinking.
    pub fn piece_at(&self, byte: usize) -> usize {
        self.piece_ends.partition_point(|end| *end as usize <= byte)
    }

    pub(super) fn call_mut(&mut self) -> Option<&mut Call> {
        match &mut self.body {
            BlockBody::Call(call) => Some(call),
            _ => None,
        }
    }

    pub(super) fn joined_mut(&mut self) -> Option<&mut JoinedText> {
        match &mut self.body {
            BlockBody::Text(text) | BlockBody::Thinking { text, .. } => Some(text),
            BlockBody::Call(call) => Some(&mut call.raw),
            BlockBody::Opaque { .. } => None,
        }
    }
}
