//! Puts one event into its container, for whatever stands in for a provider.

use aws_smithy_eventstream::frame::write_message_to;
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};

/// The content type of a stream of [`line`]s.
pub const JSON_LINES: &str = "application/x-ndjson";

pub fn sse(name: Option<&str>, data: &str) -> Vec<u8> {
    let name = name.map_or_default(|name| format!("event: {}\n", name.replace(['\r', '\n'], " ")));
    format!("{name}data: {}\n\n", data.replace(['\r', '\n'], " ")).into_bytes()
}

pub fn sse_comment(text: &str) -> Vec<u8> {
    format!(": {}\n\n", text.replace(['\r', '\n'], " ")).into_bytes()
}

pub fn line(data: &str) -> Vec<u8> {
    (data.replace(['\r', '\n'], " ") + "\n").into_bytes()
}

/// Nothing if the name or the payload is too long for a frame.
pub fn binary(name: &str, payload: &str) -> Vec<u8> {
    let kind = if name.ends_with("Exception") { "exception" } else { "event" };
    let headers =
        [(format!(":{kind}-type"), name), (":content-type".into(), "application/json"), (":message-type".into(), kind)];
    let headers = headers.map(|(name, value)| Header::new(name, HeaderValue::String(value.to_owned().into())));
    let mut frame = Vec::new();
    write_message_to(&Message::new_from_parts(headers.into(), payload.to_owned()), &mut frame)
        .map_or(Vec::new(), |()| frame)
}
