//! Reads Gemini's chunks. A whole response is a stream of one, and no event follows the finish reason.

use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::chunk::{Candidate, Chunk, FunctionCall, Part, lenient};
use super::partial_args::{InputEnd, PartialInput};
use super::read::{self, OtherPart, SIGNATURE};
use super::stop;
use crate::call_id::made_up;
use crate::dialect::api::{Decode, Emit};
use crate::dialect::blocks::{Blocks, Prose};
use crate::dialect::{error, unknown_frames};
use crate::event::{BlockIndex, BlockStart, Event, FrameKind, FrameLabel, Stop, Usage};
use crate::frame::{Container, Frame};
use crate::json::{Fields, Json, TextPiece, member, piece};
use crate::object::Object;

#[derive(Default)]
struct Gemini {
    /// A checksum of the first chunk.
    first: Option<u32>,
    /// As its JSON.
    id: Option<String>,
    usage: Usage,
    blocks: Blocks,
    /// The latest text or thinking block that has a signature.
    signed: Option<BlockIndex>,
    last_text: Option<BlockIndex>,
    /// The call whose arguments are still coming.
    streaming: Option<StreamingCall>,
    /// The id of the latest call that Gemini runs itself.
    server_call: Option<String>,
    /// By their text, since chunks repeat them.
    sources: IndexMap<String, Json>,
}

struct StreamingCall {
    index: BlockIndex,
    id: Option<String>,
    name: String,
    input: PartialInput,
}

pub fn recognise(frame: &Frame, fields: &Fields) -> Option<Box<dyn Decode>> {
    const KEYS: [&str; 6] =
        ["candidates", "response", "promptFeedback", "prompt_feedback", "usageMetadata", "usage_metadata"];
    if !KEYS.iter().any(|key| fields.contains_key(*key)) {
        return None;
    }
    let chunk = Chunk::parse(frame.data).ok()?;
    let speaks = |candidate: &Candidate| !candidate.parts().is_empty() || candidate.finish_reason.is_some();
    // Embeddings and caches have a `usageMetadata` too, but no `responseId`.
    let is_ours = chunk.candidates.iter().flatten().any(speaks)
        || chunk.prompt_feedback.is_some()
        || chunk.usage().is_some() && (chunk.id().is_some() || chunk.candidates.is_some());
    is_ours.then(|| Box::new(Gemini::default()) as _)
}

impl Decode for Gemini {
    fn decode(&mut self, frame: &Frame, emit: Emit) -> FrameLabel {
        let chunk = match Chunk::parse(frame.data) {
            Ok(chunk) => chunk,
            Err(why) => return unknown_frames::unparsed(frame, &why, |_| false, emit),
        };
        if !chunk.is_response() {
            return unknown_frames::unknown(&frame.kind().unwrap_or_default(), frame, emit);
        }
        let is_first = self.identify(&chunk, frame, emit);
        if let Some(usage) = chunk.usage().filter(|usage| *usage != Usage::default()) {
            self.usage.update(usage);
            emit(Event::Usage(usage));
        }
        let mut label = FrameLabel::event("chunk");
        let mut stop = stop::of_prompt(chunk.prompt_feedback);
        if let Some(candidate) = chunk.first_candidate() {
            for part in candidate.parts() {
                label = self.part(part, emit).unwrap_or(label);
                if label.kind == FrameKind::Unreadable {
                    break;
                }
            }
            self.sources.extend(candidate.sources().map(|source| (source.text().to_owned(), source)));
            stop = stop.or(stop::of_candidate(candidate, self.blocks.client_calls > 0));
        }
        if let Some(stop) = stop {
            self.stop(stop, emit);
            let is_whole = is_first && frame.container == Container::Json;
            label = if is_whole { FrameLabel::WHOLE_REPLY } else { FrameLabel::event("finish") };
        }
        let Some(failure) = chunk.error else { return label };
        emit(error::event(failure.get(), None));
        FrameLabel::ERROR
    }

    /// Older models give every chunk a finish reason, and not every server gives ids, or a new one each time.
    fn starts_at(&self, frame: &Frame) -> bool {
        let Ok(chunk) = Chunk::parse(frame.data) else { return false };
        let is_again = self.first == Some(checksum(frame.data));
        if is_again || chunk.id().is_some_and(|id| Some(id) != self.id.as_deref()) {
            return true;
        }
        let is_silent = |part: &&RawValue| {
            lenient::<Part>(Some(part)).is_some_and(|part| part.text.is_some_and(|text| text.get() == "\"\""))
        };
        let speaks = chunk.first_candidate().is_some_and(|candidate| !candidate.parts().iter().all(is_silent));
        let usage = chunk.usage().unwrap_or_default();
        let has_other_prompt = usage.total_input().zip(self.usage.total_input()).is_some_and(|(new, old)| new != old);
        let counts_on =
            self.blocks.client_calls == 0 && self.usage.output.is_some() && usage.output > self.usage.output;
        self.first.is_none() && chunk.is_response()
            || stop::of_prompt(chunk.prompt_feedback).is_some()
            || speaks && (has_other_prompt || chunk.id().is_none() && !counts_on)
    }

    fn has_one_shape(&self) -> bool {
        true
    }

    fn needs_no_terminator(&self) -> bool {
        true
    }
}

impl Gemini {
    /// Returns whether the chunk begins a generation.
    fn identify(&mut self, chunk: &Chunk, frame: &Frame, emit: Emit) -> bool {
        if chunk.id().zip(self.id.as_deref()).is_some_and(|(new, old)| new != old) {
            *self = Self::default();
            emit(Event::Restart);
        }
        if self.id.is_none() {
            self.id = chunk.id().map(str::to_owned);
        }
        let is_first = self.first.is_none();
        if is_first {
            self.first = Some(checksum(frame.data));
            let id = chunk.id().and_then(|id| serde_json::from_str(id).ok());
            emit(Event::Start { id, model: lenient(chunk.model_version) });
        }
        is_first
    }

    fn part(&mut self, raw: &RawValue, emit: Emit) -> Option<FrameLabel> {
        let part = match serde_json::from_str::<Part>(raw.get()) {
            Ok(part) => part,
            Err(why) => return Some(unknown_frames::lost(&why.to_string(), emit)),
        };
        let signature = lenient::<String>(part.thought_signature).filter(|signature| !signature.is_empty());
        let kind = if part.thought == Some(true) { Prose::Thinking } else { Prose::Text };
        let text = part.text.and_then(piece).unwrap_or_default();
        let is_empty = text.0.is_empty();
        if let Some(call) = part.function_call {
            if !is_empty {
                self.prose(kind, text, None, emit);
            }
            self.call(call, signature, emit);
            return Some(FrameLabel::event("functionCall"));
        }
        if !is_empty {
            self.prose(kind, text, signature, emit);
            return Some(FrameLabel::event(if kind == Prose::Text { "text" } else { "thought" }));
        }
        let object = Object::parse(raw.get()).unwrap_or_default();
        match (read::other_part(&object), signature) {
            (Some(other), _) => self.other(other, read::whole_part(&object), emit),
            // A stream's last part is often nothing but the signature of the text before it.
            (None, Some(signature)) if self.blocks.open_prose(kind).is_some_and(|open| self.signed != Some(open)) => {
                self.prose(kind, text, Some(signature), emit)
            }
            (None, Some(_)) => {
                let block = BlockStart::Opaque { label: SIGNATURE.into(), answers: None, reasoning: true };
                self.blocks.add(block, read::whole_part(&object), emit);
            }
            (None, None) => {}
        }
        None
    }

    fn prose(&mut self, kind: Prose, text: TextPiece, signature: Option<String>, emit: Emit) {
        // Two signed parts must not go back as one.
        if signature.is_some() && self.signed.is_some() && self.signed == self.blocks.open_prose(kind) {
            self.blocks.close_prose(emit);
        }
        let index = self.blocks.say(kind, text, emit);
        if kind == Prose::Text {
            self.last_text = Some(index);
        }
        let Some(signature) = signature else { return };
        self.signed = Some(index);
        emit(match kind {
            Prose::Text => Event::Amend { index, fields: read::signed(&signature) },
            Prose::Thinking => Event::Signature { index, signature },
        });
    }

    fn other(&mut self, part: OtherPart, fields: Fields, emit: Emit) {
        let block = match part {
            OtherPart::ServerCall { id, name, input } => {
                // History wants such an id to be unique in a conversation.
                let serial = || format!("{:08x}", checksum(&format!("{:?}{:?}{input}", self.first, self.server_call)));
                let id = id.unwrap_or_else(|| made_up(serial()));
                self.server_call = Some(id.clone());
                BlockStart::Call { id, name, server: true, input: Some(input.to_owned()) }
            }
            OtherPart::ServerResult { label, id } => {
                BlockStart::Opaque { label, answers: id.or_else(|| self.server_call.clone()), reasoning: false }
            }
            OtherPart::Media(label) => {
                BlockStart::Opaque { label, answers: None, reasoning: member(&fields, "thought") == Some(true) }
            }
            OtherPart::Unknown(label) => {
                emit(unknown_frames::unknown_block(&label));
                BlockStart::Opaque { label, answers: None, reasoning: false }
            }
        };
        self.blocks.add(block, fields, emit);
    }

    fn call(&mut self, part: FunctionCall, signature: Option<String>, emit: Emit) {
        let is_bare = part.name.is_none() && part.args.is_none() && part.partial_args.is_none();
        let mut call = match self.streaming.take() {
            Some(open) if open.goes_on_in(&part) => open,
            // The end of a call that its last argument has ended already.
            None if is_bare && self.blocks.client_calls > 0 => return,
            earlier => {
                if let Some(earlier) = earlier {
                    earlier.end_unannounced(true, emit);
                }
                let name = part.name.unwrap_or_default();
                let index = self.blocks.open_call(part.id.clone(), name.clone(), emit);
                StreamingCall { index, id: part.id, name, input: PartialInput::default() }
            }
        };
        let index = call.index;
        if let Some(signature) = signature {
            emit(Event::Amend { index, fields: read::signed(&signature) });
        }
        let arguments = part.partial_args.unwrap_or_default();
        let continues = part.will_continue == Some(true);
        match part.args.map(RawValue::get) {
            Some(args) if call.input.is_empty() && arguments.is_empty() && !continues => {
                emit(Event::Fragment { index, piece: TextPiece(args.as_bytes().into()) })
            }
            Some(args) if args != "{}" => emit(Event::FinalInput { index, text: args.to_owned() }),
            _ => {}
        }
        let added = arguments.iter().try_for_each(|it| call.input.add(it).map(|text| add_fragment(index, text, emit)));
        if let Err(why) = added {
            emit(Event::Lost(why));
        }
        if continues || !arguments.is_empty() && call.input.is_inside_value() {
            self.streaming = Some(call);
        } else {
            call.end(emit);
        }
    }

    fn stop(&mut self, stop: Stop, emit: Emit) {
        if let Some(call) = self.streaming.take() {
            call.end_unannounced(stop.kind.is_whole(), emit);
        }
        if let Some(index) = self.last_text {
            for (_, item) in self.sources.drain(..) {
                emit(Event::Push { index, list: "citations", item });
            }
        }
        self.blocks.close_prose(emit);
        emit(Event::Stop(stop));
    }
}

impl StreamingCall {
    /// Only a call's first part needs its name, but a gateway may repeat it.
    fn goes_on_in(&self, part: &FunctionCall) -> bool {
        let ends = part.will_continue != Some(true) && part.args.is_none();
        match (&part.id, &self.id, part.name.as_deref()) {
            (Some(id), Some(ours), _) => id == ours,
            (.., None | Some("")) => true,
            (.., Some(name)) => name == self.name && (part.partial_args.is_some() || ends),
        }
    }

    fn end(self, emit: Emit) {
        let index = self.index;
        match self.input.end() {
            Ok(InputEnd::Rest(text)) => add_fragment(index, text, emit),
            Ok(InputEnd::Rewritten(text)) => emit(Event::RewrittenInput { index, text }),
            Err(why) => emit(Event::Lost(why)),
        }
        emit(Event::Close { index, incomplete: false });
    }

    /// The part that ends a call may be missing. The next call or a normal stop stands in, but not inside a string.
    fn end_unannounced(self, is_normal: bool, emit: Emit) {
        if is_normal && !self.input.is_inside_value() {
            self.end(emit);
        }
    }
}

fn add_fragment(index: BlockIndex, text: String, emit: Emit) {
    if !text.is_empty() {
        emit(Event::Fragment { index, piece: text.into() });
    }
}

fn checksum(text: &str) -> u32 {
    crc32fast::hash(text.as_bytes())
}
