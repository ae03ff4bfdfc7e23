//! Groups a request's messages into turns, as its API does, and finds the client's calls and their results.

use crate::object::Object;
use crate::request::{ResultPlace, Role, SentBlock, SentContent, SentMessage};

/// A call or a result.
#[derive(Clone, Debug)]
pub(super) struct PairHalf<'a> {
    /// Empty if it has none.
    pub id: String,
    /// The position of its message.
    pub message: usize,
    pub block: &'a SentBlock<'a>,
}

pub(super) struct Turns<'a> {
    pub messages: &'a [SentMessage<'a>],
    /// For each message, the number of its turn. A result belongs in the turn after its call's.
    pub numbers: Vec<usize>,
    pub calls: Vec<PairHalf<'a>>,
    pub results: Vec<PairHalf<'a>>,
}

impl<'a> Turns<'a> {
    pub fn of(messages: &'a [SentMessage<'a>], place: ResultPlace) -> Self {
        let mut turns = Self { messages, numbers: Vec::new(), calls: Vec::new(), results: Vec::new() };
        let mut last: Option<&SentMessage> = None;
        let mut number = 0;
        for (position, message) in messages.iter().enumerate() {
            let is_aside = place != ResultPlace::NextMessages && message.role == Role::System;
            if !is_aside {
                let goes_on = last.replace(message).is_some_and(|last| match place {
                    ResultPlace::NextMessages => has_results(last) && has_results(message),
                    _ => (last.role == Role::Assistant) == (message.role == Role::Assistant),
                });
                number += usize::from(!goes_on);
            }
            turns.numbers.push(number);
            for block in &message.blocks {
                turns.take(position, message, block);
            }
        }
        turns
    }

    fn take(&mut self, position: usize, message: &SentMessage, block: &'a SentBlock<'a>) {
        let half = |id: &Option<String>| PairHalf { id: id.clone().unwrap_or_default(), message: position, block };
        match &block.content {
            SentContent::Call { id: None, .. } | SentContent::Result { id: None, .. } if is_legacy(message) => {}
            SentContent::Call { id, server: false, .. } => self.calls.push(half(id)),
            SentContent::Result { id, .. } => self.results.push(half(id)),
            _ => {}
        }
    }

    pub fn turn_of(&self, half: &PairHalf) -> usize {
        self.numbers[half.message]
    }
}

pub(super) fn is_result(block: &SentBlock) -> bool {
    matches!(block.content, SentContent::Result { .. })
}

pub(super) fn has_results(message: &SentMessage) -> bool {
    message.blocks.iter().any(is_result)
}

/// Calls from before there were ids need no result, nor their results a call.
fn is_legacy(message: &SentMessage) -> bool {
    let sent = Object::of(message.raw);
    sent.has("function_call") || sent.is("role", "function")
}
