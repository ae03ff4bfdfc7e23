//! Reads Chat Completions chunks, and a whole completion from a server that did not stream.
//!
//! The format has no blocks, so they are made up here. Calls close only at a finish reason or
//! `[DONE]`, never because their text happens to parse.

use std::borrow::Cow;
use std::collections::HashSet;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::habits::{self, Begun, Clues, Details};
use crate::dialect::{Decode, Dialect, Emit, error, openai, stray};
use crate::event::{Event, Index, Opening, StopKind};
use crate::fields;
use crate::finding::Code;
use crate::frame::{Container, Frame};
use crate::json::{Fields, Json, Piece, member, members, piece};

#[derive(Default)]
struct Chat {
    /// The completion's id, and how many chunks in a row have had it.
    id: Option<(String, usize)>,
    blocks: Index,
    /// The text or thinking block that is open.
    prose: Option<(Prose, Index)>,
    first_thinking: Option<Index>,
    details: Details,
    refusal: String,
    calls: Vec<Begun>,
    /// The block of each call.
    call_blocks: Vec<Index>,
    closed_calls: usize,
    reported: HashSet<(usize, Code)>,
    /// SDKs do not hand over `[DONE]`, so a dump of their events has none.
    dumped: bool,
    done: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Prose {
    Text,
    Thinking { as_reasoning_content: bool },
}

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    model: Option<&'a RawValue>,
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<&'a RawValue>,
    x_groq: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    index: Option<u64>,
    #[serde(borrow)]
    delta: Option<Delta<'a>>,
    message: Option<&'a RawValue>,
    finish_reason: Option<String>,
    error: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct Delta<'a> {
    #[serde(borrow)]
    role: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
    refusal: Option<String>,
    reasoning_content: Option<&'a RawValue>,
    reasoning: Option<&'a RawValue>,
    reasoning_details: Option<&'a RawValue>,
    tool_calls: Option<Vec<CallDelta<'a>>>,
    function_call: Option<Function<'a>>,
}

#[derive(Default, Deserialize)]
struct CallDelta<'a> {
    index: Option<u64>,
    id: Option<String>,
    #[serde(borrow)]
    function: Option<Function<'a>>,
    extra_content: Option<Json>,
}

#[derive(Default, Deserialize)]
struct Function<'a> {
    name: Option<String>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

pub fn recognise(frame: &Frame, fields: &Fields) -> Option<Box<dyn Decode>> {
    let is_error =
        member::<Json>(fields, "error").is_some() && !fields.contains_key("type") && !fields.contains_key("object");
    let dumped = frame.container == Container::Json;
    (fields.contains_key("choices") || is_error).then(|| Box::new(Chat { dumped, ..Chat::default() }) as _)
}

impl Decode for Chat {
    fn dialect(&self) -> Dialect {
        Dialect::OpenaiChat
    }

    fn decode(&mut self, frame: &Frame, emit: Emit) -> &'static str {
        let chunk = match serde_json::from_str::<Chunk>(frame.data) {
            Ok(chunk) => chunk,
            Err(why) => {
                if frame.data.trim() == "[DONE]" {
                    self.done = true;
                    self.close_all(emit);
                }
                return stray::unparsed(frame, &why, |_| false, emit);
            }
        };
        let usage =
            chunk.usage.map(|usage| members(Some(usage))).or_else(|| member(&members(Some(chunk.x_groq?)), "usage"));
        if chunk.choices.is_none() && chunk.error.is_none() && usage.is_none() {
            return stray::unknown(&frame.kind().unwrap_or_default(), frame, emit);
        }
        let choice = chunk.choices.unwrap_or_default().into_iter().find(|choice| choice.index.unwrap_or(0) == 0);
        let has_role = choice.as_ref().and_then(|choice| choice.delta.as_ref()?.role).is_some();
        self.identify(chunk.id, chunk.model, has_role, emit);
        let mut label = if usage.is_some() { "usage" } else { "chunk" };
        usage.iter().for_each(|usage| {
            emit(openai::usage(usage, ["prompt_tokens", "prompt_tokens_details", "completion_tokens"]))
        });
        let failure = chunk.error.or(choice.as_ref().and_then(|choice| choice.error));
        if let Some(choice) = choice {
            label = self.choice(choice, emit).unwrap_or(label);
        }
        let Some(failure) = failure else { return label };
        emit(error::event(failure.get(), None));
        "error"
    }

    fn starts_at(&self, frame: &Frame) -> bool {
        let Ok(chunk) = serde_json::from_str::<Chunk>(frame.data) else { return false };
        let is_other = chunk.id.map(RawValue::get) != self.id.as_ref().map(|(id, _)| id.as_str());
        let begins = |choice: &Choice| {
            choice.finish_reason.is_none() && choice.delta.as_ref().is_some_and(|delta| delta.role.is_some())
                || choice.delta.is_none() && choice.message.is_some()
        };
        (self.done || is_other) && chunk.choices.is_some_and(|choices| choices.iter().any(begins))
    }

    fn needs_no_terminator(&self) -> bool {
        self.dumped
    }
}

impl Chat {
    /// Some servers give each chunk a new id, so only a steady id that changes along with a role is a restart.
    fn identify(&mut self, id: Option<&RawValue>, model: Option<&RawValue>, has_role: bool, emit: Emit) {
        let Some(id) = id.map(RawValue::get).filter(|id| *id != "\"\"") else { return };
        match &mut self.id {
            Some((known, steady)) if known == id => return *steady += 1,
            Some((_, steady)) if *steady < 2 || !has_role => return self.id = Some((id.to_owned(), 1)),
            Some(_) => *self = Self { dumped: self.dumped, ..Self::default() },
            None => {}
        }
        self.id = Some((id.to_owned(), 1));
        emit(Event::Start {
            id: serde_json::from_str(id).ok(),
            model: model.and_then(|model| serde_json::from_str(model.get()).ok()),
        });
    }

    fn choice(&mut self, choice: Choice, emit: Emit) -> Option<&'static str> {
        let whole = choice.message.filter(|_| choice.delta.is_none());
        let mut label = match whole.map(|message| serde_json::from_str::<Delta>(message.get())) {
            Some(Err(why)) => return Some(stray::lost(&why.to_string(), emit)),
            Some(Ok(mut message)) => {
                (0..).zip(message.tool_calls.iter_mut().flatten()).for_each(|(index, call)| call.index = Some(index));
                self.delta(message, emit)
            }
            None => self.delta(choice.delta.unwrap_or_default(), emit),
        };
        if let Some(word) = choice.finish_reason.filter(|word| !matches!(word.as_str(), "" | "null")) {
            self.close_all(emit);
            let kind = match word.to_lowercase().as_str() {
                "stop" | "eos" | "eos_token" => StopKind::Answered,
                "tool_calls" | "function_call" => StopKind::Calls,
                "length" => StopKind::TokenLimit,
                "model_length" => StopKind::ContextLimit,
                "content_filter" => StopKind::Refused,
                passed_on => crate::dialect::anthropic::decode::stop_kind(passed_on),
            };
            emit(openai::stop(word, kind, &self.refusal));
            label = Some("finish_reason");
        }
        if whole.is_some() {
            self.close_all(emit);
            label = Some(stray::not_streamed(emit));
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
            let (thought, spoken) = habits::content_parts(&parts);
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
        let legacy = delta.function_call.map(|function| CallDelta {
            index: Some(0),
            function: Some(function),
            ..CallDelta::default()
        });
        for call in delta.tool_calls.into_iter().flatten().chain(legacy) {
            self.call(call, emit);
            label = Some("tool_calls");
        }
        label
    }

    fn call(&mut self, delta: CallDelta, emit: Emit) {
        let Function { name, arguments } = delta.function.unwrap_or_default();
        let as_object = arguments.filter(|raw| !raw.get().starts_with('"'));
        let fragment = as_object.map(|raw| Piece(Cow::Borrowed(raw.get().as_bytes()))).or_else(|| piece(arguments?));
        let (id, name) = (delta.id.unwrap_or_default(), name.unwrap_or_default());
        let clues = Clues {
            index: delta.index,
            id: &id,
            name: &name,
            arguments: fragment.as_ref().map_or(&[], |piece| &piece.0),
        };
        if id.is_empty() && name.is_empty() && clues.arguments.is_empty() && delta.extra_content.is_none() {
            return;
        }
        let (known, habit) = habits::place(&self.calls, clues);
        let position = known.unwrap_or(self.calls.len());
        if known.is_none() {
            let kind = Opening::Call { id: id.clone(), name: name.clone(), server: false, input: None };
            let block = self.open(kind, Fields::new(), emit);
            self.call_blocks.push(block);
            self.calls.push(Begun { index: delta.index, id: id.clone(), name: name.clone(), last: None });
        }
        let (call, index) = (&mut self.calls[position], self.call_blocks[position]);
        call.last = clues.arguments.trim_ascii_end().last().copied().or(call.last);
        if habit == Some(Code::NameLate) || call.id.is_empty() && !id.is_empty() {
            if habit == Some(Code::NameLate) {
                call.name = if name.starts_with(&call.name) { name.clone() } else { format!("{}{name}", call.name) };
            }
            if call.id.is_empty() {
                call.id.clone_from(&id);
            }
            emit(Event::Rename { index, id: call.id.clone(), name: call.name.clone() });
        }
        for habit in habit.into_iter().chain(as_object.map(|_| Code::ArgumentsAsObject)) {
            self.report(position, habit, emit);
        }
        delta
            .extra_content
            .into_iter()
            .for_each(|extra| emit(Event::Amend { index, fields: fields! { "extra_content": extra } }));
        fragment.into_iter().for_each(|piece| emit(Event::Fragment { index, piece }));
    }

    fn report(&mut self, position: usize, habit: Code, emit: Emit) {
        if self.reported.insert((position, habit)) {
            emit(Event::Oddity(habit, habits::describe(habit, &self.calls[position].name)));
        }
    }

    /// The open block of this kind, opened now if there is none.
    fn prose(&mut self, kind: Prose, emit: Emit) -> Index {
        if let Some((_, index)) = self.prose.filter(|(open, _)| *open == kind) {
            return index;
        }
        let index = match kind {
            Prose::Text => self.open(Opening::Text, Fields::new(), emit),
            Prose::Thinking { as_reasoning_content } => {
                let fields = if as_reasoning_content {
                    fields! { "came_as": "reasoning_content" }
                } else {
                    Fields::new()
                };
                self.first_thinking.get_or_insert(self.blocks);
                self.open(Opening::Thinking, fields, emit)
            }
        };
        self.prose = Some((kind, index));
        index
    }

    fn open(&mut self, kind: Opening, fields: Fields, emit: Emit) -> Index {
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
            let (call, index) = (&self.calls[position], self.call_blocks[position]);
            if call.id.is_empty() {
                emit(Event::Rename { index, id: format!("call_{position}"), name: call.name.clone() });
                self.report(position, Code::IdMissing, emit);
            }
            emit(Event::Close { index, incomplete: false });
        }
    }
}
