//! Frames that are none of a dialect's events: `[DONE]`, pings, unknown events and unreadable ones.

use serde_json::value::RawValue;

use super::api::Emit;
use super::error;
use crate::event::{BlockIndex, Event, FrameLabel, Terminator};
use crate::finding::Code;
use crate::frame::Frame;
use crate::json::{Json, TextPiece, piece};
use crate::words::excerpt;

fn is_ping(frame: &Frame) -> bool {
    frame.data.trim().is_empty() || matches!(frame.kind().as_deref(), Some("ping" | "keepalive" | "keep-alive"))
}

/// Damage inside a key makes a member vanish without a parse error, so it counts as a lost event.
pub fn note_damage(frame: &Frame, emit: Emit) {
    if !frame.damaged {
        return;
    }
    emit(Event::Lossy);
    let ends_key = |after: &str| {
        after.split_once('"').is_some_and(|(rest, next)| !rest.ends_with('\\') && next.trim_start().starts_with(':'))
    };
    if frame.data.split(char::REPLACEMENT_CHARACTER).skip(1).any(ends_key) {
        lost("one of its keys holds bytes that are not UTF-8", emit);
    }
}

/// A fragment should be a string, but some gateways send the whole input as an object.
pub(super) fn fragment<'a>(index: BlockIndex, raw: &'a RawValue, emit: Emit) -> Event<'a> {
    let piece = piece(raw).unwrap_or_else(|| {
        emit(as_object());
        TextPiece(raw.get().as_bytes().into())
    });
    Event::Fragment { index, piece }
}

pub(super) fn as_object() -> Event<'static> {
    Event::Deviation(Code::ArgumentsAsObject, "A call's arguments came as an object, not as a string.".into())
}

/// A frame that came before any event showed the dialect.
pub fn before_dialect(frame: &Frame, emit: Emit) -> FrameLabel {
    match Json::parse(frame.data) {
        _ if is_ping(frame) => FrameLabel::PING,
        Err(why) if frame.data.starts_with('{') => lost(&why.to_string(), emit),
        _ => FrameLabel::UNKNOWN,
    }
}

/// A frame that did not parse as an event. If it may have been one, the reply may have a hole.
pub(super) fn unparsed(
    frame: &Frame,
    why: &serde_json::Error,
    is_known: impl Fn(&str) -> bool,
    emit: Emit,
) -> FrameLabel {
    match frame.kind() {
        _ if frame.data.trim() == "[DONE]" => {
            emit(Event::End(Terminator::Done));
            FrameLabel::event("[DONE]")
        }
        Some(kind) if kind == "error" || !is_known(&kind) => unknown(&kind, frame, emit),
        None if !frame.data.contains(['{', '}']) => unknown("", frame, emit),
        _ => lost(&why.to_string(), emit),
    }
}

/// An event whose name the dialect does not know.
pub(super) fn unknown(name: &str, frame: &Frame, emit: Emit) -> FrameLabel {
    let (event, label) = if matches!(name, "error" | "response.error") || frame.name == Some("error") {
        (error::event(frame.data, None), FrameLabel::ERROR)
    } else if is_ping(frame) {
        (Event::Ping, FrameLabel::PING)
    } else if frame.damaged {
        return lost("it holds bytes that are not UTF-8", emit);
    } else {
        let name = excerpt(if name.is_empty() { frame.data } else { name }, 60);
        (Event::Deviation(Code::UnknownEvent, format!("The event \"{name}\" is not a known one.")), FrameLabel::UNKNOWN)
    };
    emit(event);
    label
}

pub(super) fn unknown_block(label: &str) -> Event<'static> {
    Event::Deviation(Code::UnknownBlock, format!("The block type \"{}\" is not a known one.", excerpt(label, 60)))
}

/// Said once of a response whose events are in a format that no decoder reads.
pub(super) fn not_decoded(what: &str, event: &str) -> Event<'static> {
    Event::Deviation(Code::NotDecoded, format!("The response is {what}, which is not decoded: {}", excerpt(event, 120)))
}

pub(super) fn lost(why: &str, emit: Emit) -> FrameLabel {
    emit(Event::Lost(why.to_owned()));
    FrameLabel::UNREADABLE
}

/// Ends a reply that a server sent as one body.
pub(super) fn not_streamed(emit: Emit) -> FrameLabel {
    emit(Event::Deviation(Code::NotStreamed, "The reply came as one JSON body, not as a stream.".into()));
    emit(Event::End(Terminator::LastEvent));
    FrameLabel::WHOLE_REPLY
}
