//! Reads Chat Completions chunks, and a whole completion from a server that did not stream.
//!
//! The format has no blocks, so they are made up here. Calls close only at a finish reason or
//! `[DONE]`, never because their text happens to parse.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::value::RawValue;

use super::chunk::{CallDelta, Choice, Chunk, Delta, Function};
use super::quirks::{self, DeltaHints, Placement, ReasoningDetails, RestartDetector, RoleChunk, StartedCall};
use crate::dialect::api::{Decode, Emit};
use crate::dialect::index_gap::{IndexCounter, Numbering};
use crate::dialect::{error, openai, unknown_frames};
use crate::event::{BlockIndex, BlockStart, Event, FrameLabel, InputForm, StopKind};
use crate::fields;
use crate::finding::Code;
use crate::frame::{Container, Frame};
use crate::json::{Fields, Json, TextPiece, member, members, piece};

const USAGE_KEYS: openai::UsageKeys =
    openai::UsageKeys { input: "prompt_tokens", input_details: "prompt_tokens_details", output: "completion_tokens" };

const NUMBERING: Numbering = Numbering {
    what: "The indices in tool_calls",
    sdks: "The stream helpers of OpenAI's SDKs index a list by position: Python's raises IndexError, and TypeScript's \
           throws when it reads the empty slot.",
};

#[derive(Default)]
struct Chat {
    generation: RestartDetector,
    blocks: BlockIndex,
    /// The text or thinking block that is open.
    prose: Option<(Prose, BlockIndex)>,
    first_thinking: Option<BlockIndex>,
    details: ReasoningDetails,
    refusal: String,
    calls: Vec<StartedCall>,
    /// The block of each call.
    call_blocks: Vec<BlockIndex>,
    closed_calls: usize,
    indices: IndexCounter,
    reported: HashSet<(usize, Code)>,
    /// SDKs do not hand over `[DONE]`, so a dump of their events has none.
    dumped: bool,
    done: bool,
    /// It has been said that this is a text completion.
    is_completion: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Prose {
    Text,
    Thinking { as_reasoning_content: bool },
}

pub fn recognise(frame: &Frame, fields: &Fields) -> Option<Box<dyn Decode>> {
    let is_error =
        member::<Json>(fields, "error").is_some() && !fields.contains_key("type") && !fields.contains_key("object");
    let dumped = frame.container == Container::Json;
    (fields.contains_key("choices") || is_error || member(fields, "object") == Some("error"))
        .then(|| Box::new(Chat::new(dumped)) as _)
}

/// For chunks in an envelope that has no `[DONE]`.
pub fn without_done() -> Box<dyn Decode> {
    Box::new(Chat::new(true))
}

impl Decode for Chat {
    fn decode(&mut self, frame: &Frame, emit: Emit) -> FrameLabel {
        let chunk = match serde_json::from_str::<Chunk>(frame.data) {
            Ok(chunk) => chunk,
            Err(why) => {
                if frame.data.trim() == "[DONE]" {
                    self.done = true;
                    self.close_all(emit);
                    if !self.refusal.is_empty() {
                        emit(openai::stop("refusal".into(), StopKind::Refused, &self.refusal));
                    }
                }
                self.indices.stop();
                return unknown_frames::unparsed(frame, &why, |_| false, emit);
            }
        };
        let usage =
            chunk.usage.map(|usage| members(Some(usage))).or_else(|| member(&members(Some(chunk.x_groq?)), "usage"));
        if chunk.choices.is_none() && chunk.error.is_none() && usage.is_none() {
            return unknown_frames::unknown(&frame.kind().unwrap_or_default(), frame, emit);
        }
        let choice = chunk.choices.unwrap_or_default().into_iter().find(|choice| choice.index.unwrap_or(0) == 0);
        if choice.as_ref().is_some_and(Choice::is_text_completion) {
            if !std::mem::replace(&mut self.is_completion, true) {
                emit(unknown_frames::not_decoded("a text completion", frame.data));
            }
            emit(Event::Progress);
            return FrameLabel::event("not decoded");
        }
        self.identify(chunk.id, chunk.model, choice.as_ref(), emit);
        let mut label = FrameLabel::event("chunk");
        if let Some(usage) = &usage {
            emit(openai::usage(usage, &USAGE_KEYS));
            label = FrameLabel::event("usage");
        }
        let failure = chunk
            .error
            .or(choice.as_ref().and_then(|choice| choice.error))
            .filter(|error| !matches!(error.get(), "{}" | "\"\"" | "false"));
        if let Some(choice) = choice {
            label = self.choice(choice, emit).unwrap_or(label);
        }
        let Some(failure) = failure else { return label };
        emit(error::event(failure.get(), None));
        FrameLabel::ERROR
    }

    fn starts_at(&self, frame: &Frame) -> bool {
        let Ok(chunk) = serde_json::from_str::<Chunk>(frame.data) else { return false };
        let is_other = chunk.id.map(RawValue::get) != self.generation.id();
        let begins = |choice: &Choice| {
            choice.finish_reason.is_none() && choice.delta.as_ref().is_some_and(|delta| delta.role.is_some())
                || choice.delta.is_none() && choice.message.is_some()
        };
        let says = |choice: &Choice| self.done && choice.delta.as_ref().is_some_and(|delta| !delta.is_silent());
        (self.done || is_other)
            && chunk.choices.is_some_and(|choices| choices.iter().any(|choice| begins(choice) || says(choice)))
    }

    fn needs_no_terminator(&self) -> bool {
        self.dumped
    }
}

impl Chat {
    fn new(dumped: bool) -> Self {
        Self { dumped, indices: IndexCounter::at(0), ..Self::default() }
    }

    fn identify(&mut self, id: Option<&RawValue>, model: Option<&RawValue>, choice: Option<&Choice>, emit: Emit) {
        let id = id.map(RawValue::get).filter(|id| *id != "\"\"");
        let role_delta = choice
            .filter(|choice| choice.finish_reason.is_none())
            .and_then(|choice| choice.delta.as_ref())
            .filter(|delta| delta.role.is_some());
        let role = match role_delta {
            None => RoleChunk::NoRole,
            Some(delta) if delta.is_silent() => RoleChunk::RoleAlone,
            Some(_) => RoleChunk::RoleAndContent,
        };
        let begun = self.generation.id().is_some();
        let restarts = self.generation.restarts(id, role, self.calls.len() > self.closed_calls);
        if restarts {
            *self = Self::new(self.dumped);
            self.generation.restarts(id, RoleChunk::RoleAlone, false);
            emit(Event::Restart);
        }
        if let Some(id) = id.filter(|_| restarts || !begun) {
            emit(Event::Start {
                id: serde_json::from_str(id).ok(),
                model: model.and_then(|model| serde_json::from_str(model.get()).ok()),
            });
        }
    }

    fn choice(&mut self, choice: Choice, emit: Emit) -> Option<FrameLabel> {
        // Perplexity sends both members, in a stream and outside one.
        let is_alone = self.dumped && self.blocks == 0 && choice.finish_reason.is_some();
        let whole = choice.message.filter(|_| choice.delta.as_ref().is_none_or(|delta| is_alone && delta.is_silent()));
        let mut label = match whole.map(|message| serde_json::from_str::<Delta>(message.get())) {
            Some(Err(why)) => return Some(unknown_frames::lost(&why.to_string(), emit)),
            Some(Ok(mut message)) => {
                for (index, call) in (0..).zip(message.tool_calls.iter_mut().flatten()) {
                    call.index = Some(index);
                }
                self.delta(message, emit).map(FrameLabel::event)
            }
            None => self.delta(choice.delta.unwrap_or_default(), emit).map(FrameLabel::event),
        };
        if let Some(word) = choice.finish_reason.filter(|word| !matches!(word.as_str(), "" | "null")) {
            self.close_all(emit);
            // OpenRouter turns a provider's word for a malformed call into "error" or even "stop", and passes it on here.
            let native = choice.native_finish_reason.and_then(|raw| serde_json::from_str::<String>(raw.get()).ok());
            let word = native.filter(|native| native.to_lowercase().starts_with("malformed")).unwrap_or(word);
            let kind = match word.to_lowercase().as_str() {
                "stop" | "eos" | "eos_token" => StopKind::Answered,
                "tool_calls" | "function_call" => StopKind::Calls,
                "length" => StopKind::TokenLimit,
                "model_length" => StopKind::ContextLimit,
                "content_filter" => StopKind::Refused,
                passed_on => crate::dialect::anthropic::decode::stop_kind(passed_on),
            };
            emit(openai::stop(word, kind, &self.refusal));
            label = Some(FrameLabel::event("finish_reason"));
        }
        if whole.is_some() {
            self.close_all(emit);
            label = Some(unknown_frames::not_streamed(emit));
        }
        label
    }

    fn delta(&mut self, delta: Delta, emit: Emit) -> Option<&'static str> {
        let mut label = delta.role.map(|_| "role");
        let said = |raw| piece(raw).filter(|piece| !piece.0.is_empty());
        let mut text = delta.content.and_then(said);
        let mut thinking = delta.reasoning_content.and_then(said).map(|piece| (true, piece));
        thinking = thinking.or_else(|| Some((false, delta.reasoning.and_then(said)?)));
        if let Some(parts) =
            delta.content.filter(|_| text.is_none()).and_then(|raw| serde_json::from_str::<Vec<Fields>>(raw.get()).ok())
        {
            let quirks::ContentParts { thinking: thought, text: spoken } = quirks::content_parts(&parts);
            thinking = (!thought.is_empty()).then(|| (false, thought.into()));
            text = (!spoken.is_empty()).then(|| spoken.into());
        }
        if let Some((as_reasoning_content, piece)) = thinking {
            let index = self.prose(Prose::Thinking { as_reasoning_content }, emit);
            emit(Event::Thinking { index, piece });
            label = Some("reasoning");
        }
        for detail in delta
            .reasoning_details
            .and_then(|raw| serde_json::from_str::<Vec<Fields>>(raw.get()).ok())
            .unwrap_or_default()
        {
            if self.first_thinking.is_none() {
                self.prose(Prose::Thinking { as_reasoning_content: false }, emit);
            }
            self.details.add(detail);
            label = Some("reasoning");
        }
        if let Some(piece) = text {
            let index = self.prose(Prose::Text, emit);
            emit(Event::Text { index, piece });
            label = Some("content");
        }
        if let Some(refusal) = delta.refusal.filter(|refusal| !refusal.is_empty()) {
            self.refusal += &refusal;
            label = Some("refusal");
        }
        // Some gateways send the same call in both members.
        let has_calls = delta.tool_calls.as_ref().is_some_and(|calls| !calls.is_empty());
        let legacy = delta.function_call.filter(|_| !has_calls).map(|function| CallDelta {
            index: Some(0),
            function: Some(function),
            is_legacy: true,
            ..CallDelta::default()
        });
        for call in delta.tool_calls.into_iter().flatten().chain(legacy) {
            self.call(call, emit);
            label = Some("tool_calls");
        }
        label
    }

    fn call(&mut self, delta: CallDelta, emit: Emit) {
        let custom = delta.custom.filter(|custom| custom.name.is_some() || custom.input.is_some());
        let is_custom = custom.is_some();
        let Function { name, arguments, input } = custom.or(delta.function).unwrap_or_default();
        let arguments = if is_custom { input } else { arguments };
        let as_object = arguments.filter(|raw| !raw.get().starts_with('"'));
        let fragment =
            as_object.map(|raw| TextPiece(Cow::Borrowed(raw.get().as_bytes()))).or_else(|| piece(arguments?));
        let id = delta.id.unwrap_or_default();
        let name = name.unwrap_or_default();
        // Some gateways send -1 where they have no index.
        let numbered = delta.index.filter(|index| *index >= 0);
        let hints = DeltaHints {
            index: numbered,
            id: &id,
            name: &name,
            arguments: fragment.as_ref().map_or(&[], |piece| &piece.0),
        };
        if id.is_empty() && name.is_empty() && hints.arguments.is_empty() && delta.extra_content.is_none() {
            return;
        }
        let Placement { call: known, quirk } = quirks::place(&self.calls, hints);
        let position = known.unwrap_or(self.calls.len());
        if known.is_none() {
            let kind = BlockStart::Call { id: id.clone(), name: name.clone(), server: false, input: None };
            match numbered {
                // With no name, it is the rest of a call whose start was not saved.
                Some(index) if !name.is_empty() || !id.is_empty() => {
                    self.indices.open(index.unsigned_abs(), &NUMBERING, emit)
                }
                _ => self.indices.stop(),
            }
            let block = self.open(kind, Fields::new(), emit);
            if is_custom {
                emit(Event::Amend { index: block, fields: fields! { "type": "custom" } });
                emit(Event::Form { index: block, form: InputForm::Text });
            }
            self.call_blocks.push(block);
            self.calls.push(StartedCall {
                index: numbered,
                id: id.clone(),
                name: name.clone(),
                is_legacy: delta.is_legacy,
                ..StartedCall::default()
            });
        }
        let call = &mut self.calls[position];
        let index = self.call_blocks[position];
        call.note(hints);
        if quirk == Some(Code::NameLate) || call.id.is_empty() && !id.is_empty() {
            if quirk == Some(Code::NameLate) {
                call.name = if name.starts_with(&call.name) { name.clone() } else { format!("{}{name}", call.name) };
            }
            if call.id.is_empty() {
                call.id.clone_from(&id);
            }
            emit(Event::Rename { index, id: call.id.clone(), name: call.name.clone() });
        }
        for quirk in quirk.into_iter().chain(as_object.map(|_| Code::ArgumentsAsObject)) {
            self.report(position, quirk, emit);
        }
        if known.is_none() && delta.is_legacy {
            self.report(position, Code::LegacyFunctionCall, emit);
        }
        if let Some(extra) = delta.extra_content {
            emit(Event::Amend { index, fields: fields! { "extra_content": extra } });
        }
        if let Some(piece) = fragment {
            emit(Event::Fragment { index, piece });
        }
    }

    fn report(&mut self, position: usize, quirk: Code, emit: Emit) {
        if self.reported.insert((position, quirk)) {
            emit(Event::Deviation(quirk, quirks::describe(quirk, &self.calls[position].name)));
        }
    }

    /// The open block of this kind, opened now if there is none.
    fn prose(&mut self, kind: Prose, emit: Emit) -> BlockIndex {
        if let Some((_, index)) = self.prose.filter(|(open, _)| *open == kind) {
            return index;
        }
        let index = match kind {
            Prose::Text => self.open(BlockStart::Text, Fields::new(), emit),
            Prose::Thinking { as_reasoning_content } => {
                let fields = if as_reasoning_content {
                    fields! { "came_as": "reasoning_content" }
                } else {
                    Fields::new()
                };
                self.first_thinking.get_or_insert(self.blocks);
                self.open(BlockStart::Thinking, fields, emit)
            }
        };
        self.prose = Some((kind, index));
        index
    }

    fn open(&mut self, kind: BlockStart, fields: Fields, emit: Emit) -> BlockIndex {
        self.close_prose(emit);
        emit(Event::Open { index: self.blocks, kind, fields });
        self.blocks += 1;
        self.blocks - 1
    }

    fn close_prose(&mut self, emit: Emit) {
        if let Some((_, index)) = self.prose.take() {
            emit(Event::Close { index, incomplete: false });
        }
    }

    fn close_all(&mut self, emit: Emit) {
        self.close_prose(emit);
        if let (Some(index), Some(details)) = (self.first_thinking, self.details.take()) {
            emit(Event::Amend { index, fields: fields! { "reasoning_details": details } });
        }
        for position in std::mem::replace(&mut self.closed_calls, self.calls.len())..self.calls.len() {
            let call = &self.calls[position];
            let index = self.call_blocks[position];
            if call.id.is_empty() {
                emit(Event::Rename { index, id: format!("call_{position}"), name: call.name.clone() });
                if !call.is_legacy {
                    self.report(position, Code::IdMissing, emit);
                }
            }
            emit(Event::Close { index, incomplete: false });
        }
    }
}
