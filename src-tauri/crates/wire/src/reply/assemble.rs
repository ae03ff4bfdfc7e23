//! Builds a reply from neutral events. It knows no dialect and no server's quirks.

use foldhash::HashMap;

use super::assembled::Reply;
use super::block::{Block, BlockBody};
use super::call::{Call, WholeInput};
use super::joined::JoinedText;
use super::log::EventStamp;
use crate::event::{BlockIndex, BlockStart, Event, StopKind};
use crate::finding::{Code, Finding, Place};
use crate::input::{CutReason, InputError, Verdict};
use crate::json::{Fields, Json, TextPiece};
use crate::limits;

/// A stream that repeats an oddity a million times should not get a million findings.
const FINDINGS_PER_CODE: usize = 20;
/// What these count for towards [`limits::DECODED_BYTES`].
const FRAME_BYTES: usize = 32;
const ROW_BYTES: usize = 5;
const IMPLIED_BLOCK_BYTES: usize = 1024;

#[derive(Clone, Default)]
pub struct Assembler {
    pub reply: Reply,
    /// Counts the changes that matter to whoever runs the calls: verdicts, voids and the ending.
    pub milestones: u64,
    /// No block before this position has changed since it was last set.
    pub changed_from: usize,
    pub decoded_bytes: usize,
    /// The position of the latest block for each of the stream's indexes.
    positions: HashMap<BlockIndex, usize>,
    /// Calls that closed empty and wait for proof that they were not cut.
    empty: Vec<usize>,
    /// Lists being built, which join their block's fields when it closes.
    lists: HashMap<usize, (&'static str, Vec<Json>)>,
    reported: HashMap<Code, usize>,
    started: bool,
    /// The same start came again, or an event that may have been one was lost, so an index used again means a restart.
    may_have_restarted: bool,
    /// Where the stop reason or the error arrived.
    pub ended_at: Option<Place>,
    now: EventStamp,
    lossy: bool,
    /// Part of this frame was lost, so a block that it opens is damaged too.
    lost_here: bool,
}

impl Assembler {
    pub fn begin_frame(&mut self, now: EventStamp) {
        self.now = now;
        self.lossy = false;
        self.lost_here = false;
        self.decoded_bytes += FRAME_BYTES;
    }

    /// Returns the position of the block that the event concerned.
    pub fn apply(&mut self, event: Event) -> Option<usize> {
        self.take_in(event).inspect(|&position| self.changed_from = self.changed_from.min(position))
    }

    fn take_in(&mut self, event: Event) -> Option<usize> {
        let lossy = self.lossy;
        self.decoded_bytes += event.decoded_bytes();
        match event {
            Event::Start { id, model } => self.start(id, model),
            Event::Open { index, kind, fields } => return Some(self.open(index, kind, fields)),
            Event::Text { index, piece } => return Some(self.append(index, BlockStart::Text, &piece)),
            Event::Thinking { index, piece } => return Some(self.append(index, BlockStart::Thinking, &piece)),
            Event::Fragment { index, piece } => return Some(self.fragment(index, &piece)),
            Event::Signature { index, signature: latest } => {
                let position = self.content_block(index, BlockStart::Thinking);
                if let BlockBody::Thinking { signature, text } = &mut self.reply.blocks[position].body {
                    *signature = Some(latest).filter(|latest| !latest.is_empty());
                    if lossy {
                        text.mark_hole();
                    }
                }
                return Some(position);
            }
            Event::Rename { index, id, name } => {
                let position = self.known(index)?;
                let call = self.reply.blocks[position].call_mut().filter(|call| call.verdict.is_none())?;
                call.id = id;
                call.name = name;
                return Some(position);
            }
            Event::Form { index, form } => {
                let position = self.known(index)?;
                self.reply.blocks[position].call_mut()?.form = form;
                return Some(position);
            }
            Event::Hosted { index } => {
                let position = self.known(index)?;
                self.reply.blocks[position].call_mut()?.server = true;
                self.changed_from = 0;
                self.milestones += 1;
            }
            Event::FinalInput { index, text } => {
                let position = self.known(index)?;
                self.reply.blocks[position].call_mut()?.set_whole_input(WholeInput { text, lossy, last: true });
                return Some(position);
            }
            Event::RewrittenInput { index, text } => {
                let position = self.fragment(index, &text.into());
                self.reply.blocks[position].call_mut()?.keep_last_fragment();
                return Some(position);
            }
            Event::Amend { index, fields } => {
                let position = self.known(index)?;
                self.reply.blocks[position].fields.extend(fields);
                return Some(position);
            }
            Event::Push { index, list, item } => {
                let position = self.known(index)?;
                let begun =
                    || (list, crate::json::member(&self.reply.blocks[position].fields, list).unwrap_or_default());
                self.lists.entry(position).or_insert_with(begun).1.push(item);
                return Some(position);
            }
            Event::Close { index, incomplete } => return self.close(index, incomplete),
            Event::Restart => {
                self.restart();
                self.started = false;
            }
            Event::Lossy => self.lossy = true,
            Event::Takeover => self.take_over(),
            Event::Usage(usage) => self.reply.usage.update(usage),
            // A gateway's closing chunk must not make a reply whole that a limit or a refusal has voided.
            Event::Stop(_) if self.reply.stop.as_ref().is_some_and(|first| !first.kind.is_whole()) => {}
            Event::Stop(stop) => {
                self.settle_empty(stop.kind.is_whole());
                self.reply.stop = Some(stop);
                self.mark_end();
            }
            Event::End(terminator) => {
                self.reply.terminator.get_or_insert(terminator);
                self.settle_empty(self.reply.stop_kind().is_some_and(StopKind::is_whole));
                self.milestones += 1;
            }
            Event::Error(error) => {
                self.reply.error.get_or_insert(error);
                self.mark_end();
            }
            Event::Ping | Event::Progress => {}
            Event::Deviation(code, message) => self.report(code, message, None),
            Event::Lost(why) => {
                self.may_have_restarted = true;
                self.lost_here = true;
                let open = self.reply.blocks.iter_mut().filter(|block| block.closed.is_none());
                open.filter_map(Block::joined_mut).for_each(JoinedText::mark_hole);
                self.report(Code::UnreadableEvent, format!("An event could not be read: {why}."), None);
            }
        }
        None
    }

    /// Ends the reply where the body ended.
    pub fn finish(&mut self) {
        self.changed_from = 0;
        self.settle_empty(false);
        for position in 0..self.reply.blocks.len() {
            self.join_list(position);
        }
        for call in self.reply.blocks.iter_mut().filter_map(Block::call_mut) {
            if call.verdict.is_none() {
                call.end_text();
                call.verdict = Some(Verdict::Cut(CutReason::NeverClosed));
            }
        }
        self.milestones += 1;
    }

    /// Gives up on the response because it passed a size limit.
    pub fn refuse(&mut self, what: &str, limit: usize) {
        self.give_up(format!("{what} is larger than the limit of {} MiB.", limit >> 20));
    }

    pub fn give_up(&mut self, why: String) {
        self.reply.refused.get_or_insert(why);
        self.milestones += 1;
    }

    fn mark_end(&mut self) {
        self.ended_at = Some(self.now.place);
        self.milestones += 1;
    }

    fn start(&mut self, id: Option<String>, model: Option<String>) {
        if self.started && (id != self.reply.id || self.reply.terminator.is_some()) {
            self.restart();
        } else if self.started {
            self.may_have_restarted = !self.reply.blocks.is_empty();
            self.report(Code::StartRepeated, "The start of the message was sent twice.".into(), None);
        }
        self.started = true;
        self.reply.id = id;
        self.reply.model = model;
    }

    fn restart(&mut self) {
        for block in &mut self.reply.blocks {
            block.void = true;
            if let Some(call) = block.call_mut() {
                call.verdict = Some(Verdict::Cut(CutReason::Abandoned));
            }
        }
        self.positions.clear();
        self.changed_from = 0;
        (self.reply.stop, self.reply.terminator, self.reply.usage) = Default::default();
        self.may_have_restarted = false;
        self.ended_at = None;
        self.milestones += 1;
        self.report(Code::GenerationRestarted, "A second generation began inside the same response.".into(), None);
    }

    fn take_over(&mut self) {
        self.settle_empty(false);
        let mut any = false;
        for block in &mut self.reply.blocks {
            let voided = match &block.body {
                BlockBody::Call(call) => !call.server,
                BlockBody::Thinking { .. } | BlockBody::Opaque { reasoning: true, .. } => true,
                BlockBody::Text(_) | BlockBody::Opaque { .. } => false,
            };
            block.void |= voided;
            any |= voided;
        }
        if any {
            self.changed_from = 0;
            self.milestones += 1;
            self.report(Code::ModelTakeover, "Another model took over in mid-reply.".into(), None);
        }
    }

    fn open(&mut self, index: BlockIndex, kind: BlockStart, fields: Fields) -> usize {
        if let Some(&earlier) = self.positions.get(&index) {
            if self.may_have_restarted {
                self.restart();
            } else if !matches!(&kind, BlockStart::Opaque { .. }) {
                self.report(Code::OutOfOrder, format!("Block {index} was opened a second time."), Some(earlier));
            }
        }
        let void = self.reply.terminator.is_some();
        if void {
            self.report(Code::OutOfOrder, format!("Block {index} came after the last event, and was set aside."), None);
        }
        self.settle_empty(true);
        let body = match kind {
            BlockStart::Text => BlockBody::Text(JoinedText::default()),
            BlockStart::Thinking => BlockBody::Thinking { text: JoinedText::default(), signature: None },
            BlockStart::Call { id, name, server, input } => {
                let mut call = Call::new(id, name, server);
                call.set_whole_input(WholeInput { text: input.unwrap_or_default(), lossy: self.lossy, last: false });
                BlockBody::Call(Box::new(call))
            }
            BlockStart::Opaque { label, answers, reasoning } => BlockBody::Opaque { label, answers, reasoning },
        };
        let position = self.reply.blocks.len();
        self.reply.blocks.push(Block {
            index,
            body,
            fields,
            opened: self.now,
            arrivals: Vec::new(),
            piece_ends: Vec::new(),
            closed: None,
            void,
        });
        if self.lost_here
            && let Some(text) = self.reply.blocks[position].joined_mut()
        {
            text.mark_hole();
        }
        self.positions.insert(index, position);
        self.milestones += 1;
        position
    }

    fn known(&mut self, index: BlockIndex) -> Option<usize> {
        let position = self.positions.get(&index).copied();
        if position.is_none() {
            self.report(Code::OutOfOrder, format!("An event refers to block {index}, which was never opened."), None);
        }
        position
    }

    /// The block that content of this kind belongs to. One is opened if the stream never did.
    fn content_block(&mut self, index: BlockIndex, kind: BlockStart) -> usize {
        let fits = |position: &usize| {
            matches!(
                (&self.reply.blocks[*position].body, &kind),
                (BlockBody::Text(_), BlockStart::Text)
                    | (BlockBody::Thinking { .. }, BlockStart::Thinking)
                    | (BlockBody::Call(_), BlockStart::Call { .. })
            )
        };
        if let Some(position) = self.positions.get(&index).copied().filter(fits) {
            return position;
        }
        self.report(Code::OutOfOrder, format!("Content arrived for block {index} without a matching start."), None);
        self.positions.remove(&index);
        self.decoded_bytes += IMPLIED_BLOCK_BYTES;
        self.open(index, kind, Fields::new())
    }

    fn append(&mut self, index: BlockIndex, kind: BlockStart, piece: &TextPiece) -> usize {
        let position = self.content_block(index, kind);
        let block = &mut self.reply.blocks[position];
        if let Some(text) = block.joined_mut().filter(|_| !piece.0.is_empty()) {
            text.push(piece, self.lossy);
            let end = text.as_str().len() as u32;
            block.arrivals.push(self.now.place.event);
            block.piece_ends.push(end);
        }
        position
    }

    fn fragment(&mut self, index: BlockIndex, piece: &TextPiece) -> usize {
        let nameless = BlockStart::Call { id: String::new(), name: String::new(), server: false, input: None };
        let position = self.content_block(index, nameless);
        let block = &mut self.reply.blocks[position];
        block.arrivals.push(self.now.place.event);
        let is_closed = block.closed.is_some();
        let Some(call) = block.call_mut() else { return position };
        let late = is_closed && !call.is_blank(&piece.0);
        let at = call.raw.as_str().len();
        if at + piece.0.len() > limits::INPUT_BYTES {
            call.verdict =
                Some(Verdict::Invalid(InputError { code: Code::LimitExceeded, at, problem: "it is too large" }));
            self.refuse("A tool input", limits::INPUT_BYTES);
            return position;
        }
        let rows = call.snapshot.rows().len();
        call.push(piece, self.lossy, self.now);
        self.decoded_bytes += (call.snapshot.rows().len() - rows) * ROW_BYTES;
        if late && call.verdict.as_ref().and_then(Verdict::error_at).is_none() {
            let problem = "more input arrived after the block had stopped";
            call.verdict = Some(Verdict::Invalid(InputError { code: Code::DamagedInput, at, problem }));
            self.milestones += 1;
        }
        position
    }

    fn close(&mut self, index: BlockIndex, incomplete: bool) -> Option<usize> {
        let position = self.known(index)?;
        if self.reply.blocks[position].closed.is_some() {
            self.report(Code::OutOfOrder, format!("Block {index} was stopped twice."), Some(position));
            return Some(position);
        }
        self.join_list(position);
        let is_followed = self.reply.calls().next_back().is_some_and(|(last, _)| last > position);
        let block = &mut self.reply.blocks[position];
        block.closed = Some(self.now);
        match &mut block.body {
            BlockBody::Call(call) if call.verdict.is_none() => {
                let rows = call.snapshot.rows().len();
                call.close(incomplete);
                self.decoded_bytes += (call.snapshot.rows().len() - rows) * ROW_BYTES;
                if is_followed {
                    call.settle_empty(true);
                }
                if call.verdict.is_none() {
                    self.empty.push(position);
                }
            }
            BlockBody::Call(_) => {}
            BlockBody::Text(text) => text.finish(),
            BlockBody::Thinking { .. } | BlockBody::Opaque { .. } => block.void |= incomplete,
        }
        if let Some(stop) = &self.reply.stop {
            self.settle_empty(stop.kind.is_whole());
        }
        self.milestones += 1;
        Some(position)
    }

    fn join_list(&mut self, position: usize) {
        if let Some((list, items)) = self.lists.remove(&position) {
            self.reply.blocks[position].fields.insert(list.to_owned(), Json::of(&items));
        }
    }

    fn settle_empty(&mut self, whole: bool) {
        for position in self.empty.drain(..) {
            self.changed_from = self.changed_from.min(position);
            if let Some(call) = self.reply.blocks[position].call_mut() {
                call.settle_empty(whole);
            }
        }
    }

    fn report(&mut self, code: Code, message: String, block: Option<usize>) {
        let count = self.reported.entry(code).or_default();
        *count += 1;
        if *count <= FINDINGS_PER_CODE {
            self.reply.findings.push(Finding::new(code, message, self.now.place, block));
        }
    }
}
