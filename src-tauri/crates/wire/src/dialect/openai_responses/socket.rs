//! Responses over a WebSocket: what a message is for, and which response it belongs to.

use memchr::memmem;

use crate::object::Object;

const CREATE: &str = "response.create";

/// What a message says about itself.
#[derive(Debug, PartialEq)]
pub struct Envelope {
    pub kind: MessageKind,
    /// The `type`, which is the event's name in a stream.
    pub name: Option<String>,
    /// Its `stream_id`. The requests of one lane are answered in turn, and lanes side by side.
    pub lane: Option<String>,
    pub response_id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MessageKind {
    Request,
    /// More input from the client, which the server may answer with a response that no request asked for.
    Steer,
    FirstEvent,
    Event,
    LastEvent,
    /// With the status that it would have had over HTTP, if it says.
    Error(Option<u16>),
    /// About the connection, such as its rate limits, and no part of a response.
    Other,
    NotJson,
}

impl Envelope {
    pub fn of(message: &str) -> Self {
        let Some(object) = Object::parse(message) else {
            return Self { kind: MessageKind::NotJson, name: None, lane: None, response_id: None };
        };
        let name = object.string("type");
        let kind = match name.as_deref().unwrap_or_default() {
            CREATE => MessageKind::Request,
            "response.steer" => MessageKind::Steer,
            "response.created" => MessageKind::FirstEvent,
            "response.completed" | "response.incomplete" | "response.failed" | "response.cancelled" => {
                MessageKind::LastEvent
            }
            "error" | "response.error" | "" if name.is_some() || object.has("error") => {
                let status = object.read("status").or_else(|| object.read("status_code"));
                MessageKind::Error(status.filter(|status| (400..600).contains(status)))
            }
            name if name.starts_with("response.") && !name.starts_with("response.steer.") => MessageKind::Event,
            _ => MessageKind::Other,
        };
        let response_id = object.object("response").and_then(|response| response.string("id"));
        Self { kind, name, lane: object.string("stream_id"), response_id }
    }
}

/// For a message of which only the start is known.
pub fn starts_like_request(start: &[u8]) -> bool {
    memmem::find(start, format!("\"{CREATE}\"").as_bytes()).is_some()
}

/// The body that asks the same over HTTP.
pub fn as_post_body(message: &str) -> Option<String> {
    let object = Object::parse(message)?;
    let kept = object.members().filter(|(key, _)| !matches!(*key, "type" | "stream_id" | "stream"));
    let members = kept.map(|(key, value)| (key, value.get())).chain([("stream", "true")]);
    let members: Vec<_> = members.map(|(key, value)| format!("{}:{value}", serde_json::Value::from(key))).collect();
    Some(format!("{{{}}}", members.join(",")))
}
