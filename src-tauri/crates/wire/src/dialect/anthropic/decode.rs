//! Reads Messages events, and a whole message from a server that did not stream.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::error::read_error;
use crate::event::{Event, Index, Opening, ProviderError, Stop, StopKind, Terminator, Usage};
use crate::finding::Code;
use crate::frame::Frame;
use crate::json::{Fields, Json, Piece, member, members, take};
use crate::words::excerpt;

const EVENTS: [&str; 9] = [
    "content_block_delta",
    "content_block_start",
    "content_block_stop",
    "message_start",
    "message_delta",
    "message_stop",
    "ping",
    "error",
    "message",
];

/// Blocks that we do not interpret, but that are no surprise. So is any `*_tool_result`.
const OPAQUE_BLOCKS: [&str; 5] =
    ["redacted_thinking", "container_upload", "mcp_tool_listing", "compaction", "fallback"];

/// Every event in one shape, so that a frame is parsed once whatever the order of its keys.
#[derive(Deserialize)]
struct Payload<'a> {
    #[serde(rename = "type", borrow, default)]
    kind: Cow<'a, str>,
    index: Option<Index>,
    #[serde(borrow)]
    delta: Option<Delta<'a>>,
    content_block: Option<&'a RawValue>,
    message: Option<&'a RawValue>,
    usage: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    incomplete: Option<bool>,
}

#[derive(Default, Deserialize)]
struct Delta<'a> {
    #[serde(rename = "type", borrow, default)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    partial_json: Option<Piece<'a>>,
    #[serde(borrow)]
    text: Option<Piece<'a>>,
    #[serde(borrow)]
    thinking: Option<Piece<'a>>,
    signature: Option<String>,
    citation: Option<&'a RawValue>,
    stop_reason: Option<String>,
    stop_details: Option<&'a RawValue>,
}

/// What a frame says it is, even if the rest of it is not as expected.
fn kind(frame: &Frame) -> Option<String> {
    let fields: Fields = serde_json::from_str(frame.data).unwrap_or_default();
    let error = member::<Json>(&fields, "error").map(|_| "error");
    member(&fields, "type").or(frame.name.or(error).map(str::to_owned))
}

pub fn recognises(frame: &Frame) -> bool {
    kind(frame).is_some_and(|kind| EVENTS.contains(&kind.as_str()))
}

pub fn starts_at(frame: &Frame) -> bool {
    matches!(kind(frame).as_deref(), Some("message_start" | "message"))
}

pub fn decode(frame: &Frame, emit: &mut dyn FnMut(Event)) -> &'static str {
    let payload = match serde_json::from_str::<Payload>(frame.data) {
        Ok(payload) => payload,
        Err(error) => return unexpected(frame, &error, emit),
    };
    let name = match payload.kind.as_ref() {
        "" => frame.name.or(payload.error.map(|_| "error")).unwrap_or_default(),
        kind => kind,
    };
    let Some(label) = EVENTS.into_iter().find(|known| *known == name) else {
        return unknown(name, frame, emit);
    };
    match (label, payload.index) {
        ("content_block_delta", Some(index)) => return delta(index, payload.delta.unwrap_or_default(), frame, emit),
        ("content_block_start", Some(index)) => open(index, members(payload.content_block), emit),
        ("content_block_stop", Some(index)) => {
            emit(Event::Close { index, incomplete: payload.incomplete == Some(true) })
        }
        ("message_start", _) => message(members(payload.message), emit),
        ("message_delta", _) => {
            let delta = payload.delta.unwrap_or_default();
            emit(usage(&members(payload.usage)));
            stop(delta.stop_reason, &members(delta.stop_details), emit);
        }
        ("message_stop", _) => emit(Event::End(Terminator::LastEvent)),
        ("message", _) => {
            message(serde_json::from_str(frame.data).unwrap_or_default(), emit);
            emit(Event::Oddity(Code::NotStreamed, "The reply came as one JSON body, not as a stream.".into()));
            emit(Event::End(Terminator::LastEvent));
        }
        ("ping", _) => emit(Event::Ping),
        ("error", _) => emit(error(frame)),
        _ => emit(Event::Lost(format!("{label} has no index"))),
    }
    label
}

/// A frame that is not JSON of the usual shape.
fn unexpected(frame: &Frame, why: &serde_json::Error, emit: &mut dyn FnMut(Event)) -> &'static str {
    let data = frame.data.trim();
    let (event, label) = match kind(frame).as_deref() {
        _ if data == "[DONE]" => (Event::End(Terminator::Done), "[DONE]"),
        Some("error") => (error(frame), "error"),
        Some("ping") => (Event::Ping, "ping"),
        None if data.is_empty() => (Event::Ping, "ping"),
        Some(kind) if !EVENTS.contains(&kind) => return unknown(kind, frame, emit),
        None if !data.contains(['{', '}']) => return unknown("", frame, emit),
        _ => (Event::Lost(why.to_string()), "unreadable"),
    };
    emit(event);
    label
}

fn unknown(name: &str, frame: &Frame, emit: &mut dyn FnMut(Event)) -> &'static str {
    let name = excerpt(if name.is_empty() { frame.data } else { name }, 60);
    emit(if frame.damaged {
        Event::Lost("it holds bytes that are not UTF-8".into())
    } else {
        Event::Oddity(Code::UnknownEvent, format!("The event \"{name}\" is not a known one."))
    });
    "unknown"
}

fn error(frame: &Frame) -> Event<'static> {
    let unread = || ProviderError { kind: "an error".into(), message: frame.data.to_owned(), passing: None };
    Event::Error(read_error(frame.data).unwrap_or_else(unread))
}

fn message(mut message: Fields, emit: &mut dyn FnMut(Event)) {
    emit(Event::Start { id: member(&message, "id"), model: member(&message, "model") });
    emit(usage(&member(&message, "usage").unwrap_or_default()));
    for (index, block) in (0..).zip(take::<Vec<Fields>>(&mut message, "content").unwrap_or_default()) {
        open(index, block, emit);
        emit(Event::Close { index, incomplete: false });
    }
    stop(member(&message, "stop_reason"), &member(&message, "stop_details").unwrap_or_default(), emit);
}

fn open(index: Index, mut fields: Fields, emit: &mut dyn FnMut(Event)) {
    let label: String = member(&fields, "type").unwrap_or_default();
    let mut content = Vec::new();
    let mut string = |key| take::<String>(&mut fields, key).unwrap_or_default();
    let kind = match label.as_str() {
        "text" => {
            content.push(Event::Text { index, piece: string("text").into() });
            // An empty list only announces citations, and some servers reject it when it comes back.
            fields.retain(|_, value| !matches!(value.text(), "[]" | "null"));
            Opening::Text
        }
        "thinking" => {
            content.push(Event::Thinking { index, piece: string("thinking").into() });
            content.push(Event::Signature { index, signature: string("signature") });
            Opening::Thinking
        }
        label if label.ends_with("tool_use") => Opening::Call {
            id: string("id"),
            name: string("name"),
            server: label != "tool_use",
            input: take(&mut fields, "input"),
        },
        _ => {
            if label == "fallback" {
                emit(Event::Takeover);
            } else if !OPAQUE_BLOCKS.contains(&label.as_str()) && !label.ends_with("_tool_result") {
                emit(Event::Oddity(
                    Code::UnknownBlock,
                    format!("The block type \"{}\" is not a known one.", excerpt(&label, 60)),
                ));
            }
            Opening::Opaque { answers: member(&fields, "tool_use_id"), reasoning: label == "redacted_thinking", label }
        }
    };
    emit(Event::Open { index, kind, fields });
    content.into_iter().for_each(emit);
}

fn delta(index: Index, delta: Delta, frame: &Frame, emit: &mut dyn FnMut(Event)) -> &'static str {
    let (label, event) = match delta.kind.as_ref() {
        "input_json_delta" => ("input_json_delta", delta.partial_json.map(|piece| Event::Fragment { index, piece })),
        "text_delta" => ("text_delta", delta.text.map(|piece| Event::Text { index, piece })),
        "thinking_delta" => ("thinking_delta", delta.thinking.map(|piece| Event::Thinking { index, piece })),
        "signature_delta" => {
            ("signature_delta", delta.signature.map(|signature| Event::Signature { index, signature }))
        }
        "citations_delta" => {
            ("citations_delta", delta.citation.map(|item| Event::Push { index, list: "citations", item: item.into() }))
        }
        "compaction_delta" => {
            let whole: Fields = serde_json::from_str(frame.data).unwrap_or_default();
            let mut fields: Fields = member(&whole, "delta").unwrap_or_default();
            fields.shift_remove("type");
            ("compaction_delta", Some(Event::Amend { index, fields }))
        }
        "" => ("content_block_delta", None),
        other => return unknown(other, frame, emit),
    };
    emit(event.unwrap_or_else(|| Event::Lost(format!("{label} has no content"))));
    label
}

fn usage(fields: &Fields) -> Event<'static> {
    Event::Usage(Usage {
        input: member(fields, "input_tokens"),
        cache_write: member(fields, "cache_creation_input_tokens"),
        cache_read: member(fields, "cache_read_input_tokens"),
        output: member(fields, "output_tokens"),
    })
}

fn stop(word: Option<String>, details: &Fields, emit: &mut dyn FnMut(Event)) {
    let Some(word) = word.filter(|word| !word.is_empty()) else { return };
    let kind = match word.as_str() {
        "end_turn" | "stop_sequence" => StopKind::Answered,
        "tool_use" => StopKind::Calls,
        "pause_turn" | "compaction" => StopKind::Paused,
        "max_tokens" => StopKind::TokenLimit,
        "model_context_window_exceeded" => StopKind::ContextLimit,
        "refusal" => StopKind::Refused,
        _ => StopKind::Other,
    };
    let explanation = member(details, "explanation").or(member(details, "category"));
    emit(Event::Stop(Stop { word, kind, explanation }));
}
