//! Reads Ollama's lines. A call comes whole, and a whole response is a stream of one line.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::dialect::api::{Decode, Emit};
use crate::dialect::blocks::{Blocks, Prose};
use crate::dialect::{error, unknown_frames};
use crate::event::{BlockStart, Event, FrameLabel, Stop, StopKind, Terminator, Usage};
use crate::fields;
use crate::frame::Frame;
use crate::json::{Fields, TextPiece, member, piece};

#[derive(Default)]
struct Ollama {
    started: bool,
    blocks: Blocks,
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    model: Option<&'a RawValue>,
    message: Option<Message<'a>>,
    /// `/api/generate` has these in place of a message.
    response: Option<&'a RawValue>,
    thinking: Option<&'a RawValue>,
    tool_calls: Option<Vec<ToolCall<'a>>>,
    image: Option<&'a RawValue>,
    done: Option<bool>,
    done_reason: Option<String>,
    prompt_eval_count: Option<&'a RawValue>,
    eval_count: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    thinking: Option<&'a RawValue>,
    tool_calls: Option<Vec<ToolCall<'a>>>,
}

#[derive(Deserialize)]
struct ToolCall<'a> {
    id: Option<String>,
    #[serde(borrow)]
    function: Function<'a>,
}

#[derive(Deserialize)]
struct Function<'a> {
    name: Option<String>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

pub fn recognise(_: &Frame, fields: &Fields) -> Option<Box<dyn Decode>> {
    let has_content = || {
        member::<Fields>(fields, "message")
            .is_some_and(|message| message.contains_key("role") || message.contains_key("content"))
            || fields.get("response").is_some_and(|response| response.text().starts_with('"'))
    };
    (member::<bool>(fields, "done").is_some() && has_content() || is_error(fields))
        .then(|| Box::new(Ollama::default()) as _)
}

/// With no line before it, only its words tell an error from another server's.
pub fn is_error(fields: &Fields) -> bool {
    member::<String>(fields, "error").is_some_and(|said| said.starts_with("error parsing tool call"))
}

impl Decode for Ollama {
    fn decode(&mut self, frame: &Frame, emit: Emit) -> FrameLabel {
        let line = match serde_json::from_str::<Line>(frame.data) {
            Ok(line) => line,
            Err(why) => return unknown_frames::unparsed(frame, &why, |_| false, emit),
        };
        if let Some(failure) = line.error.filter(|error| error.get() != "\"\"") {
            emit(error::event(failure.get(), None));
            return FrameLabel::ERROR;
        }
        if line.done.is_none() && line.message.is_none() && line.response.is_none() {
            return unknown_frames::unknown(&frame.kind().unwrap_or_default(), frame, emit);
        }
        let is_first = !std::mem::replace(&mut self.started, true);
        if is_first {
            emit(Event::Start { id: None, model: line.model.and_then(|model| serde_json::from_str(model.get()).ok()) });
        }
        let generated = Message { content: line.response, thinking: line.thinking, tool_calls: line.tool_calls };
        let label = self.message(line.message.unwrap_or(generated), emit);
        if let Some(image) = line.image {
            let block = BlockStart::Opaque { label: "image".into(), answers: None, reasoning: false };
            self.blocks.add(block, fields! { "data": image }, emit);
        }
        if line.done != Some(true) {
            return FrameLabel::event(label);
        }
        let count = |raw: Option<&RawValue>| raw?.get().parse().ok();
        emit(Event::Usage(Usage {
            input: count(line.prompt_eval_count),
            output: count(line.eval_count),
            ..Usage::default()
        }));
        self.stop(line.done_reason, emit);
        if is_first { FrameLabel::WHOLE_REPLY } else { FrameLabel::event("done") }
    }

    fn has_one_shape(&self) -> bool {
        true
    }

    /// Nothing follows a response's last line.
    fn starts_at(&self, frame: &Frame) -> bool {
        serde_json::from_str::<Line>(frame.data).is_ok_and(|line| line.done.is_some() || line.error.is_some())
    }
}

impl Ollama {
    /// Returns what to call the line.
    fn message(&mut self, message: Message, emit: Emit) -> &'static str {
        let mut label = "chunk";
        for (kind, raw, name) in
            [(Prose::Thinking, message.thinking, "thinking"), (Prose::Text, message.content, "content")]
        {
            if let Some(text) = raw.and_then(piece).filter(|text| !text.0.is_empty()) {
                self.blocks.say(kind, text, emit);
                label = name;
            }
        }
        for ToolCall { id, function } in message.tool_calls.unwrap_or_default() {
            let index = self.blocks.open_call(id, function.name.unwrap_or_default(), emit);
            if let Some(arguments) = function.arguments {
                emit(Event::Fragment { index, piece: TextPiece(arguments.get().as_bytes().into()) });
            }
            emit(Event::Close { index, incomplete: false });
            label = "tool_calls";
        }
        label
    }

    /// `stop` ends a reply with calls as well as one without, and older versions give no reason.
    fn stop(&mut self, reason: Option<String>, emit: Emit) {
        self.blocks.close_prose(emit);
        let word = reason.filter(|reason| !reason.is_empty()).unwrap_or("done".into());
        let kind = match word.as_str() {
            "stop" | "done" if self.blocks.client_calls > 0 => StopKind::Calls,
            "stop" | "done" | "load" | "unload" => StopKind::Answered,
            "tool_calls" => StopKind::Calls,
            "length" => StopKind::TokenLimit,
            "content_filter" => StopKind::Refused,
            _ => StopKind::Other,
        };
        emit(Event::Stop(Stop { word, kind, explanation: None }));
        emit(Event::End(Terminator::LastEvent));
    }
}
