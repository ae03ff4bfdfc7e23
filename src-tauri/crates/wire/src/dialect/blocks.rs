//! Numbers the blocks of a format that has none, where a run of text or of thinking is one block.

use super::api::Emit;
use crate::call_id::made_up;
use crate::event::{BlockIndex, BlockStart, Event, InputForm};
use crate::json::{Fields, TextPiece};

#[derive(Clone, Copy, PartialEq)]
pub enum Prose {
    Text,
    Thinking,
}

#[derive(Default)]
pub struct Blocks {
    count: BlockIndex,
    prose: Option<(Prose, BlockIndex)>,
    pub client_calls: usize,
}

impl Blocks {
    /// The block of this kind that is open.
    pub fn open_prose(&self, kind: Prose) -> Option<BlockIndex> {
        self.prose.filter(|(open, _)| *open == kind).map(|(_, index)| index)
    }

    pub fn say(&mut self, kind: Prose, piece: TextPiece, emit: Emit) -> BlockIndex {
        let index = self.open_prose(kind).unwrap_or_else(|| {
            let start = if kind == Prose::Text { BlockStart::Text } else { BlockStart::Thinking };
            self.open(start, Fields::new(), emit)
        });
        self.prose = Some((kind, index));
        emit(if kind == Prose::Text { Event::Text { index, piece } } else { Event::Thinking { index, piece } });
        index
    }

    pub fn open(&mut self, kind: BlockStart, fields: Fields, emit: Emit) -> BlockIndex {
        self.close_prose(emit);
        let index = self.count;
        self.count += 1;
        emit(Event::Open { index, kind, fields });
        index
    }

    /// A block that is whole as it arrives.
    pub fn add(&mut self, kind: BlockStart, fields: Fields, emit: Emit) {
        let index = self.open(kind, fields, emit);
        emit(Event::Close { index, incomplete: false });
    }

    pub fn open_call(&mut self, id: Option<String>, name: String, emit: Emit) -> BlockIndex {
        self.client_calls += 1;
        let id = id.filter(|id| !id.is_empty()).unwrap_or_else(|| made_up(self.client_calls));
        let index = self.open(BlockStart::Call { id, name, server: false, input: None }, Fields::new(), emit);
        emit(Event::Form { index, form: InputForm::Values });
        index
    }

    pub fn close_prose(&mut self, emit: Emit) {
        if let Some((_, index)) = self.prose.take() {
            emit(Event::Close { index, incomplete: false });
        }
    }
}
