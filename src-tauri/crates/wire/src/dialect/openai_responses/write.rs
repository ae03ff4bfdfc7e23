//! Writes a reply as Responses events. Each item is repeated whole at its end, so its content is kept until then.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::dialect::api::{InputTransport, Ping, ReplyFormat, WriteEvents, has_stream_flag};
use crate::event::{BlockIndex, BlockStart, Event, Stop, StopKind, Usage};
use crate::json::Json;

#[derive(Default)]
struct Writer {
    id: Option<String>,
    model: Option<String>,
    usage: Usage,
    items: BTreeMap<BlockIndex, Item>,
    sequence_number: u64,
}

struct Item {
    /// No two in a history may have the same.
    id: String,
    index: BlockIndex,
    start: BlockStart,
    text: String,
    signature: Option<String>,
    status: &'static str,
}

/// The name of an event, without its prefix, and its members.
type NamedEvent = (&'static str, Value);

pub const FORMAT: ReplyFormat = ReplyFormat {
    writer: || Box::new(Writer::default()),
    whole,
    is_streamed: has_stream_flag,
    counts_tokens: |_| true,
    ping: Some(Ping::SseComment),
    inputs: InputTransport::Text,
};

impl WriteEvents for Writer {
    fn write(&mut self, event: &Event) -> Vec<String> {
        let named = self.named(event).unwrap_or_default();
        named.into_iter().map(|event| self.numbered(event)).collect()
    }

    fn unknown(&mut self) -> String {
        self.numbered(("future_event", json!({})))
    }
}

/// The last event holds all of the response.
fn whole(events: &[Event]) -> Json {
    let mut writer = Writer::default();
    let last = events.iter().filter_map(|event| writer.named(event)).flatten().last();
    Json::of(&last.map_or_default(|(_, mut members)| members["response"].take()))
}

impl Writer {
    fn numbered(&mut self, (name, members): NamedEvent) -> String {
        let head = json!({ "type": format!("response.{name}"), "sequence_number": self.sequence_number });
        self.sequence_number += 1;
        joined(head, members).to_string()
    }

    fn named(&mut self, event: &Event) -> Option<Vec<NamedEvent>> {
        match event {
            Event::Usage(usage) => {
                self.usage.update(*usage);
                None
            }
            Event::Start { id, model } => {
                self.id = id.clone();
                self.model = model.clone();
                Some(vec![("created", json!({ "response": self.response("in_progress") }))])
            }
            Event::Open { index, kind, .. } => {
                let item = Item {
                    id: format!("item_{}_{index}", self.id.as_deref().unwrap_or_default()),
                    index: *index,
                    start: kind.clone(),
                    text: String::new(),
                    signature: None,
                    status: "in_progress",
                };
                let opening = item.opening();
                self.items.insert(*index, item);
                Some(opening)
            }
            Event::Text { index, piece } => self.delta("output_text.delta", *index, &piece.text()),
            Event::Thinking { index, piece } => self.delta("reasoning_summary_text.delta", *index, &piece.text()),
            Event::Fragment { index, piece } => self.delta("function_call_arguments.delta", *index, &piece.text()),
            Event::Signature { index, signature } => {
                self.items.get_mut(index)?.signature = Some(signature.clone());
                None
            }
            Event::Close { index, incomplete } => {
                let item = self.items.get_mut(index)?;
                item.status = if *incomplete { "incomplete" } else { "completed" };
                Some(item.closing())
            }
            Event::Stop(stop) => Some(vec![self.end(stop)]),
            _ => None,
        }
    }

    fn delta(&mut self, name: &'static str, index: BlockIndex, text: &str) -> Option<Vec<NamedEvent>> {
        let item = self.items.get_mut(&index)?;
        item.text.push_str(text);
        Some(vec![(name, item.about(json!({ "delta": text })))])
    }

    fn end(&self, stop: &Stop) -> NamedEvent {
        let reason = match stop.kind {
            StopKind::Answered | StopKind::Calls | StopKind::Paused => None,
            StopKind::TokenLimit | StopKind::ContextLimit => Some("max_output_tokens"),
            StopKind::Refused => Some("content_filter"),
            StopKind::Other => Some(stop.word.as_str()),
        };
        let status = if reason.is_some() { "incomplete" } else { "completed" };
        let input = self.usage.total_input().unwrap_or(0);
        let output = self.usage.output.unwrap_or(0);
        let mut response = self.response(status);
        response["incomplete_details"] = reason.map(|reason| json!({ "reason": reason })).into();
        response["usage"] = json!({
            "input_tokens": input, "input_tokens_details": { "cached_tokens": self.usage.cache_read.unwrap_or(0) },
            "output_tokens": output, "output_tokens_details": { "reasoning_tokens": 0 },
            "total_tokens": input.saturating_add(output),
        });
        (status, json!({ "response": response }))
    }

    fn response(&self, status: &str) -> Value {
        let output: Vec<_> = self.items.values().map(Item::to_json).collect();
        json!({
            "id": self.id, "object": "response", "created_at": 1, "status": status, "model": self.model,
            "output": output,
        })
    }
}

impl Item {
    fn opening(&self) -> Vec<NamedEvent> {
        let mut item = self.to_json();
        let mut events = Vec::new();
        if matches!(self.start, BlockStart::Text) {
            item["content"] = json!([]);
            events.push(("content_part.added", self.about(json!({ "part": self.text_part() }))));
        }
        events.insert(0, ("output_item.added", json!({ "output_index": self.index, "item": item })));
        events
    }

    fn closing(&self) -> Vec<NamedEvent> {
        let mut events = match self.start {
            BlockStart::Text => vec![
                ("output_text.done", self.about(json!({ "text": self.text }))),
                ("content_part.done", self.about(json!({ "part": self.text_part() }))),
            ],
            BlockStart::Call { .. } => {
                vec![("function_call_arguments.done", self.about(json!({ "arguments": self.text })))]
            }
            BlockStart::Thinking | BlockStart::Opaque { .. } => Vec::new(),
        };
        events.push(("output_item.done", json!({ "output_index": self.index, "item": self.to_json() })));
        events
    }

    /// The members of an event about its content.
    fn about(&self, members: Value) -> Value {
        let mut place = json!({ "item_id": self.id, "output_index": self.index });
        match self.start {
            BlockStart::Text => place["content_index"] = 0.into(),
            BlockStart::Thinking => place["summary_index"] = 0.into(),
            BlockStart::Call { .. } | BlockStart::Opaque { .. } => {}
        }
        joined(place, members)
    }

    fn text_part(&self) -> Value {
        json!({ "type": "output_text", "text": self.text, "annotations": [] })
    }

    fn to_json(&self) -> Value {
        let Self { id, text, status, .. } = self;
        match &self.start {
            BlockStart::Text => {
                let content = [self.text_part()];
                json!({ "type": "message", "id": id, "status": status, "role": "assistant", "content": content })
            }
            BlockStart::Thinking => {
                let summary = json!([{ "type": "summary_text", "text": text }]);
                json!({ "type": "reasoning", "id": id, "summary": summary, "encrypted_content": self.signature })
            }
            BlockStart::Call { id: call_id, name, .. } => json!({
                "type": "function_call", "id": id, "status": status, "call_id": call_id, "name": name, "arguments": text,
            }),
            BlockStart::Opaque { label, .. } => json!({ "type": label, "id": id, "status": status }),
        }
    }
}

/// The members of two objects.
fn joined(mut first: Value, second: Value) -> Value {
    if let (Some(members), Value::Object(more)) = (first.as_object_mut(), second) {
        members.extend(more);
    }
    first
}
