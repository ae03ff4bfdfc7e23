//! Writes a reply as Chat Completions chunks.

use serde_json::{Value, json};

use crate::dialect::api::{InputTransport, Ping, ReplyFormat, WriteEvents, has_stream_flag};
use crate::dialect::whole_calls::WholeCall;
use crate::dialect::whole_reply::WholeReply;
use crate::event::{BlockIndex, BlockStart, Event, Stop, StopKind, Usage};
use crate::json::Json;

const DONE: &str = "[DONE]";

#[derive(Default)]
struct Writer {
    id: Option<String>,
    model: Option<String>,
    usage: Usage,
    /// The block of each call. The format numbers calls, not blocks.
    calls: Vec<BlockIndex>,
}

pub const FORMAT: ReplyFormat = ReplyFormat {
    writer: || Box::new(Writer::default()),
    whole,
    is_streamed: has_stream_flag,
    counts_tokens: |body| {
        body.object("stream_options").is_some_and(|options| options.read("include_usage") == Some(true))
    },
    ping: Some(Ping::SseComment),
    inputs: InputTransport::Text,
};

impl WriteEvents for Writer {
    fn write(&mut self, event: &Event) -> Vec<String> {
        let delta = match event {
            Event::Usage(usage) => {
                self.usage.update(*usage);
                return Vec::new();
            }
            Event::Start { id, model } => {
                self.id = id.clone();
                self.model = model.clone();
                json!({ "role": "assistant", "content": "" })
            }
            Event::Open { index, kind: BlockStart::Call { id, name, .. }, .. } => {
                let function = json!({ "name": name, "arguments": "" });
                let call = json!({ "index": self.calls.len(), "id": id, "type": "function", "function": function });
                self.calls.push(*index);
                json!({ "tool_calls": [call] })
            }
            Event::Text { piece, .. } => json!({ "content": piece.text() }),
            Event::Thinking { piece, .. } => json!({ "reasoning_content": piece.text() }),
            Event::Fragment { index, piece } => {
                let call = self.calls.iter().rposition(|block| block == index);
                json!({ "tool_calls": [{ "index": call, "function": { "arguments": piece.text() } }] })
            }
            Event::Stop(stop) => return vec![self.delta(json!({}), Some(finish_reason(stop)))],
            Event::End(_) if self.usage == Usage::default() => return vec![DONE.into()],
            Event::End(_) => return vec![self.chunk(json!([]), usage(self.usage)), DONE.into()],
            _ => return Vec::new(),
        };
        vec![self.delta(delta, None)]
    }

    fn unknown(&mut self) -> String {
        self.delta(json!({ "future_member": {} }), None)
    }
}

impl Writer {
    fn delta(&self, delta: Value, finish_reason: Option<&str>) -> String {
        self.chunk(json!([{ "index": 0, "delta": delta, "finish_reason": finish_reason }]), Value::Null)
    }

    fn chunk(&self, choices: Value, usage: Value) -> String {
        let chunk = json!({
            "id": self.id, "object": "chat.completion.chunk", "created": 1, "model": self.model, "choices": choices,
            "usage": usage,
        });
        chunk.to_string()
    }
}

fn whole(events: &[Event]) -> Json {
    let reply = WholeReply::of(events);
    let call = |call: &WholeCall| json!({ "id": call.id, "type": "function", "function": { "name": call.name, "arguments": call.text } });
    let mut message = json!({ "role": "assistant", "content": reply.text });
    if !reply.calls.is_empty() {
        message["tool_calls"] = reply.calls.iter().map(call).collect();
    }
    let choice = json!({ "index": 0, "message": message, "finish_reason": finish_reason(&reply.stop) });
    Json::of(&json!({
        "id": reply.id, "object": "chat.completion", "created": 1, "model": reply.model, "choices": [choice],
        "usage": usage(reply.usage),
    }))
}

fn finish_reason(stop: &Stop) -> &str {
    match stop.kind {
        StopKind::Answered | StopKind::Paused => "stop",
        StopKind::Calls => "tool_calls",
        StopKind::TokenLimit | StopKind::ContextLimit => "length",
        StopKind::Refused => "content_filter",
        StopKind::Other => &stop.word,
    }
}

fn usage(usage: Usage) -> Value {
    let (input, output) = (usage.total_input().unwrap_or(0), usage.output.unwrap_or(0));
    let mut counts =
        json!({ "prompt_tokens": input, "completion_tokens": output, "total_tokens": input.saturating_add(output) });
    if let Some(cached) = usage.cache_read {
        counts["prompt_tokens_details"] = json!({ "cached_tokens": cached });
    }
    counts
}
