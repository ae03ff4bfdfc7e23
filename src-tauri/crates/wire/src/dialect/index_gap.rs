//! Notices the first index that is not its position, which breaks a client that keeps blocks in a list.

use super::api::Emit;
use crate::event::{BlockIndex, Event};
use crate::finding::Code;

/// The words for one API.
pub(super) struct Numbering {
    /// What is numbered, at the start of a sentence.
    pub what: &'static str,
    /// What its vendor's SDKs do at a gap.
    pub sdks: &'static str,
}

/// By default it counts nothing, since in a stream that lacks its start a gap is only what was not saved.
#[derive(Default)]
pub(super) struct IndexCounter {
    next: Option<BlockIndex>,
}

impl IndexCounter {
    pub fn at(next: BlockIndex) -> Self {
        Self { next: Some(next) }
    }

    /// An event was lost, and may have opened a block.
    pub fn stop(&mut self) {
        self.next = None;
    }

    pub fn open(&mut self, index: BlockIndex, numbering: &Numbering, emit: Emit) {
        let Some(next) = self.next else { return };
        if index <= next {
            self.next = Some(next.max(index + 1));
            return;
        }
        self.stop();
        let Numbering { what, sdks } = numbering;
        let gap = match next.checked_sub(1) {
            Some(last) => format!("skip from {last} to {index}"),
            None => format!("start at {index}, not at 0"),
        };
        emit(Event::Deviation(Code::IndexGap, format!("{what} {gap}. {sdks}")));
    }
}
