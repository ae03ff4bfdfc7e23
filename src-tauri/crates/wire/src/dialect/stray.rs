//! Frames that are none of a dialect's events: sentinels, keep-alives, strangers and wreckage.

use super::{Emit, error};
use crate::event::{Event, Terminator};
use crate::finding::Code;
use crate::frame::Frame;
use crate::json::Json;
use crate::words::excerpt;

fn is_ping(frame: &Frame) -> bool {
    frame.data.trim().is_empty() || matches!(frame.kind().as_deref(), Some("ping" | "keepalive" | "keep-alive"))
}

/// A frame that came before any event showed the dialect.
pub fn before_dialect(frame: &Frame, emit: Emit) -> &'static str {
    match Json::parse(frame.data) {
        _ if is_ping(frame) => "ping",
        Err(why) if frame.data.starts_with('{') => lost(&why.to_string(), emit),
        _ => "unknown",
    }
}

/// A frame that did not parse as an event. If it may have been one, the reply may have a hole.
pub(super) fn unparsed(
    frame: &Frame,
    why: &serde_json::Error,
    is_known: impl Fn(&str) -> bool,
    emit: Emit,
) -> &'static str {
    match frame.kind() {
        _ if frame.data.trim() == "[DONE]" => {
            emit(Event::End(Terminator::Done));
            "[DONE]"
        }
        Some(kind) if kind == "error" || !is_known(&kind) => unknown(&kind, frame, emit),
        None if !frame.data.contains(['{', '}']) => unknown("", frame, emit),
        _ => lost(&why.to_string(), emit),
    }
}

/// An event whose name the dialect does not know.
pub(super) fn unknown(name: &str, frame: &Frame, emit: Emit) -> &'static str {
    let (event, label) = match name {
        "error" => (error::event(frame.data, None), "error"),
        _ if is_ping(frame) => (Event::Ping, "ping"),
        _ if frame.damaged => return lost("it holds bytes that are not UTF-8", emit),
        _ => {
            let name = excerpt(if name.is_empty() { frame.data } else { name }, 60);
            (Event::Oddity(Code::UnknownEvent, format!("The event \"{name}\" is not a known one.")), "unknown")
        }
    };
    emit(event);
    label
}

pub(super) fn unknown_block(label: &str) -> Event<'static> {
    Event::Oddity(Code::UnknownBlock, format!("The block type \"{}\" is not a known one.", excerpt(label, 60)))
}

pub(super) fn lost(why: &str, emit: Emit) -> &'static str {
    emit(Event::Lost(why.to_owned()));
    "unreadable"
}

/// Ends a reply that a server sent as one body.
pub(super) fn not_streamed(emit: Emit) -> &'static str {
    emit(Event::Oddity(Code::NotStreamed, "The reply came as one JSON body, not as a stream.".into()));
    emit(Event::End(Terminator::LastEvent));
    "whole reply"
}
