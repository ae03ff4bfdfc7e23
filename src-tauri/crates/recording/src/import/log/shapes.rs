//! What a log's JSON is, if it is no whole event: a request, a part of a chunk, or the log's own record.

use blockstop_wire::json::{Fields, member};
use blockstop_wire::read_request::read_request;
use blockstop_wire::request::Role;
use serde_json::{Value, json};

use crate::origin::Form;

#[derive(Clone, Copy)]
pub struct LoggedJson<'a> {
    pub json: &'a str,
    /// [`Form::Log`] if it was JSON already.
    pub form: Form,
    /// The class that it was printed as, or nothing.
    pub class: &'a [u8],
    pub gap: Option<&'a str>,
}

/// A structured log's own lines have an `error` too.
pub fn is_log_record(json: &str) -> bool {
    let fields: Fields = serde_json::from_str(json).unwrap_or_default();
    ["level", "severity", "msg", "time", "timestamp", "ts"].iter().any(|key| fields.contains_key(*key))
}

/// Whether an error has a message and a kind, as a provider's does and a tool's rarely.
pub fn is_vendor_error(json: &str) -> bool {
    let fields: Fields = serde_json::from_str(json).unwrap_or_default();
    let error: Fields = member(&fields, "error").unwrap_or(fields);
    error.contains_key("message") && ["type", "code", "status", "param"].iter().any(|key| error.contains_key(*key))
}

pub struct PartOfChunk {
    pub chunk: String,
    pub gap: Option<&'static str>,
    /// It is all of its reply.
    pub is_last: bool,
}

/// Many programs print only the choice of a Chat Completions chunk, its delta, or the message of a response.
pub fn as_chunk(LoggedJson { json, class, .. }: LoggedJson) -> Option<PartOfChunk> {
    let fields: Fields = serde_json::from_str(json).ok()?;
    if fields.contains_key("finish_reason") && (fields.contains_key("delta") || fields.contains_key("message")) {
        return Some(PartOfChunk { chunk: format!(r#"{{"choices":[{json}]}}"#), gap: None, is_last: false });
    }
    if !fields.contains_key("tool_calls") {
        return None;
    }
    if class.ends_with(b"Delta") {
        let gap = Some("the delta of a chunk, without its finish reason");
        return Some(PartOfChunk { chunk: format!(r#"{{"choices":[{{"delta":{json}}}]}}"#), gap, is_last: false });
    }
    let mut message: Value =
        serde_json::from_str(json).ok().filter(|message: &Value| message["role"] == "assistant")?;
    let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
    for (index, call) in calls.filter_map(Value::as_object_mut).enumerate() {
        call.insert("index".into(), index.into());
    }
    Some(PartOfChunk { chunk: json!({ "choices": [{ "delta": message }] }).to_string(), gap: None, is_last: true })
}

/// Frameworks keep lists of `messages` too, in shapes of their own.
pub fn is_request(LoggedJson { json, gap, .. }: LoggedJson) -> bool {
    read_request("", json).is_some_and(|request| {
        let has_role = request.history.messages.iter().any(|message| message.role != Role::Unknown);
        has_role || gap.is_some() && request.settings.model.is_some()
    })
}

/// Whether two texts are one event, apart from spacing and the nulls that an SDK adds.
pub fn is_same_event(ours: &[u8], theirs: &[u8]) -> bool {
    fn drop_nulls(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(drop_nulls),
            Value::Object(members) => {
                members.retain(|_, member| !member.is_null());
                members.values_mut().for_each(drop_nulls);
            }
            _ => {}
        }
    }
    let parsed = |json: &[u8]| {
        let mut value = serde_json::from_slice(json).ok()?;
        drop_nulls(&mut value);
        Some(value)
    };
    ours == theirs || parsed(ours).is_some_and(|ours| Some(ours) == parsed(theirs))
}
