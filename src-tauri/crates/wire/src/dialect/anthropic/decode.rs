//! Reads Messages events, and a whole message from a server that did not stream.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::envelope::FragmentEnvelope;
use crate::dialect::api::{Decode, Emit};
use crate::dialect::index_gap::{IndexCounter, Numbering};
use crate::dialect::unknown_frames;
use crate::event::{BlockIndex, BlockStart, Event, FrameLabel, Stop, StopKind, Terminator, Usage};
use crate::frame::Frame;
use crate::json::{Fields, Json, TextPiece, member, members, take};

const EVENTS: [&str; 8] = [
    "content_block_delta",
    "content_block_start",
    "content_block_stop",
    "message_start",
    "message_delta",
    "message_stop",
    "message",
    "vertex_event",
];

const INPUT_DELTA: &str = "input_json_delta";

const NUMBERING: Numbering = Numbering {
    what: "Block indices",
    sdks: "The stream helpers of Anthropic's SDKs index a list by position: Python's raises IndexError, and \
           TypeScript's loses the block's deltas, so that a call is left with the input {}.",
};

/// Blocks that we do not interpret, but that are no surprise. So is any `*_tool_result`.
const OPAQUE_BLOCKS: [&str; 5] =
    ["redacted_thinking", "container_upload", "mcp_tool_listing", "compaction", "fallback"];

/// Every event in one shape, so that a frame is parsed once whatever the order of its keys.
#[derive(Deserialize)]
struct Payload<'a> {
    #[serde(rename = "type", borrow, default)]
    kind: Cow<'a, str>,
    index: Option<BlockIndex>,
    #[serde(borrow)]
    delta: Option<Delta<'a>>,
    content_block: Option<&'a RawValue>,
    message: Option<&'a RawValue>,
    usage: Option<&'a RawValue>,
    incomplete: Option<bool>,
}

#[derive(Default, Deserialize)]
struct Delta<'a> {
    #[serde(rename = "type", borrow, default)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    partial_json: Option<&'a RawValue>,
    #[serde(borrow)]
    text: Option<TextPiece<'a>>,
    #[serde(borrow)]
    thinking: Option<TextPiece<'a>>,
    signature: Option<String>,
    citation: Option<&'a RawValue>,
    stop_reason: Option<String>,
    stop_details: Option<&'a RawValue>,
}

#[derive(Default)]
pub struct MessagesDecoder {
    id: Option<String>,
    indices: IndexCounter,
    last_fragment: Option<FragmentEnvelope>,
}

pub fn recognise(frame: &Frame, fields: &Fields) -> Option<Box<dyn Decode>> {
    let known = match frame.kind()?.as_str() {
        // The other dialects have errors too, in other shapes.
        "error" => {
            let has_param = member::<Fields>(fields, "error").is_some_and(|error| error.contains_key("param"));
            fields.contains_key("type")
                && fields.contains_key("error")
                && !fields.contains_key("sequence_number")
                && !has_param
        }
        // A request's own messages can have this type too.
        "message" => fields.contains_key("stop_reason"),
        kind => EVENTS.contains(&kind),
    };
    known.then(|| Box::new(MessagesDecoder::default()) as _)
}

impl Decode for MessagesDecoder {
    fn decode(&mut self, frame: &Frame, emit: Emit) -> FrameLabel {
        if let Some((index, piece)) = self.last_fragment.as_ref().and_then(|envelope| envelope.open(frame.data)) {
            emit(Event::Fragment { index, piece });
            return FrameLabel::event(INPUT_DELTA);
        }
        let payload = match serde_json::from_str::<Payload>(frame.data) {
            Ok(payload) => payload,
            Err(why) => {
                self.indices.stop();
                return unknown_frames::unparsed(frame, &why, |kind| EVENTS.contains(&kind), emit);
            }
        };
        let is_typed = !payload.kind.is_empty();
        let name = if is_typed { payload.kind } else { frame.kind().unwrap_or_default().into() };
        let Some(label) = EVENTS.into_iter().find(|known| *known == name) else {
            return unknown_frames::unknown(&name, frame, emit);
        };
        match (label, payload.index) {
            ("content_block_delta", Some(index)) => {
                let sent = payload.delta.unwrap_or_default();
                if is_typed && sent.kind == INPUT_DELTA {
                    self.last_fragment =
                        sent.partial_json.and_then(|raw| FragmentEnvelope::around(raw, frame.data, index));
                }
                return delta(index, sent, frame, emit);
            }
            ("content_block_start", Some(index)) => {
                self.indices.open(index, &NUMBERING, emit);
                open(index, members(payload.content_block), emit);
            }
            ("content_block_stop", Some(index)) => {
                emit(Event::Close { index, incomplete: payload.incomplete == Some(true) })
            }
            ("message_start", _) => self.start(members(payload.message), emit),
            ("vertex_event", _) => emit(Event::Ping),
            ("message_delta", _) => {
                let delta = payload.delta.unwrap_or_default();
                emit(usage(&members(payload.usage)));
                stop(delta.stop_reason, &members(delta.stop_details), emit);
            }
            ("message_stop", _) => emit(Event::End(Terminator::LastEvent)),
            ("message", _) => {
                message(frame.fields(), emit);
                return unknown_frames::not_streamed(emit);
            }
            _ => return unknown_frames::lost(&format!("{label} has no index"), emit),
        }
        FrameLabel::event(label)
    }

    fn starts_at(&self, frame: &Frame) -> bool {
        matches!(frame.kind().as_deref(), Some("message_start" | "message"))
    }
}

impl MessagesDecoder {
    fn start(&mut self, fields: Fields, emit: Emit) {
        let id = Some(member(&fields, "id").unwrap_or_default());
        if id != self.id {
            self.id = id;
            self.indices =
                IndexCounter::at(member::<Vec<&RawValue>>(&fields, "content").map_or(0, |all| all.len() as u64));
        }
        message(fields, emit);
    }
}

fn message(mut message: Fields, emit: Emit) {
    emit(Event::Start { id: member(&message, "id"), model: member(&message, "model") });
    emit(usage(&member(&message, "usage").unwrap_or_default()));
    for (index, block) in (0..).zip(take::<Vec<Fields>>(&mut message, "content").unwrap_or_default()) {
        open(index, block, emit);
        emit(Event::Close { index, incomplete: false });
    }
    stop(member(&message, "stop_reason"), &member(&message, "stop_details").unwrap_or_default(), emit);
}

fn open(index: BlockIndex, mut fields: Fields, emit: Emit) {
    let label: String = member(&fields, "type").unwrap_or_default();
    let mut content = Vec::new();
    let mut string = |key| take::<String>(&mut fields, key).unwrap_or_default();
    let kind = match label.as_str() {
        "text" => {
            content.push(Event::Text { index, piece: string("text").into() });
            // An empty list only announces citations, and some servers reject it when it comes back.
            fields.retain(|_, value| !matches!(value.text(), "[]" | "null"));
            BlockStart::Text
        }
        "thinking" => {
            content.push(Event::Thinking { index, piece: string("thinking").into() });
            content.push(Event::Signature { index, signature: string("signature") });
            BlockStart::Thinking
        }
        label if label.ends_with("tool_use") => BlockStart::Call {
            id: string("id"),
            name: string("name"),
            server: label != "tool_use",
            input: take::<Json>(&mut fields, "input").map(|input| input.text().to_owned()),
        },
        _ => {
            if label == "fallback" {
                emit(Event::Takeover);
            } else if !OPAQUE_BLOCKS.contains(&label.as_str()) && !label.ends_with("_tool_result") {
                emit(unknown_frames::unknown_block(&label));
            }
            BlockStart::Opaque {
                answers: member(&fields, "tool_use_id"),
                reasoning: label == "redacted_thinking",
                label,
            }
        }
    };
    emit(Event::Open { index, kind, fields });
    content.into_iter().for_each(emit);
}

fn delta(index: BlockIndex, delta: Delta, frame: &Frame, emit: Emit) -> FrameLabel {
    let (label, event) = match delta.kind.as_ref() {
        INPUT_DELTA => (INPUT_DELTA, delta.partial_json.map(|raw| unknown_frames::fragment(index, raw, emit))),
        "text_delta" => ("text_delta", delta.text.map(|piece| Event::Text { index, piece })),
        "thinking_delta" => ("thinking_delta", delta.thinking.map(|piece| Event::Thinking { index, piece })),
        "signature_delta" => {
            ("signature_delta", delta.signature.map(|signature| Event::Signature { index, signature }))
        }
        "citations_delta" => {
            ("citations_delta", delta.citation.map(|item| Event::Push { index, list: "citations", item: item.into() }))
        }
        "compaction_delta" => {
            let mut fields: Fields = member(&frame.fields(), "delta").unwrap_or_default();
            fields.shift_remove("type");
            ("compaction_delta", Some(Event::Amend { index, fields }))
        }
        "" => ("content_block_delta", None),
        other => return unknown_frames::unknown(other, frame, emit),
    };
    emit(event.unwrap_or_else(|| Event::Lost(format!("{label} has no content"))));
    FrameLabel::event(label)
}

fn usage(fields: &Fields) -> Event<'static> {
    Event::Usage(Usage {
        input: member(fields, "input_tokens"),
        cache_write: member(fields, "cache_creation_input_tokens"),
        cache_write_1h: member::<Fields>(fields, "cache_creation")
            .and_then(|by_life| member(&by_life, "ephemeral_1h_input_tokens"))
            .filter(|&tokens| tokens > 0),
        cache_read: member(fields, "cache_read_input_tokens"),
        output: member(fields, "output_tokens"),
    })
}

fn stop(word: Option<String>, details: &Fields, emit: Emit) {
    let Some(word) = word.filter(|word| !word.is_empty()) else { return };
    let explanation = member(details, "explanation").or(member(details, "category"));
    emit(Event::Stop(Stop { kind: stop_kind(&word), word, explanation }));
}

pub fn stop_kind(word: &str) -> StopKind {
    match word {
        "end_turn" | "stop_sequence" => StopKind::Answered,
        "tool_use" => StopKind::Calls,
        "pause_turn" | "compaction" => StopKind::Paused,
        "max_tokens" => StopKind::TokenLimit,
        "model_context_window_exceeded" => StopKind::ContextLimit,
        "refusal" => StopKind::Refused,
        _ => StopKind::Other,
    }
}
