//! Writes a reply as Messages events.

use serde_json::{Value, json};

use crate::dialect::api::{InputTransport, Ping, ReplyFormat, WriteEvents, has_stream_flag};
use crate::dialect::whole_reply::WholeReply;
use crate::event::{BlockIndex, BlockStart, Event, Stop, StopKind, Usage};
use crate::fields;
use crate::json::Json;

#[derive(Default)]
struct Writer {
    usage: Usage,
}

pub const FORMAT: ReplyFormat = ReplyFormat {
    writer: || Box::new(Writer::default()),
    whole,
    is_streamed: has_stream_flag,
    counts_tokens: |_| true,
    ping: Some(Ping::Event(r#"{"type":"ping"}"#)),
    inputs: InputTransport::TextIfStreamed,
};

impl WriteEvents for Writer {
    fn write(&mut self, event: &Event) -> Vec<String> {
        let written = match event {
            Event::Usage(usage) => {
                self.usage.update(*usage);
                return Vec::new();
            }
            Event::Start { id, model } => {
                let usage = self.usage.with_cache_counts(
                    json!({ "input_tokens": self.usage.input.unwrap_or(0), "output_tokens": 0 }),
                    "cache_read_input_tokens",
                    "cache_creation_input_tokens",
                );
                let message = json!({
                    "id": id, "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage,
                });
                json!({ "type": "message_start", "message": message })
            }
            Event::Open { index, kind, .. } => {
                let block = match kind {
                    BlockStart::Text => json!({ "type": "text", "text": "" }),
                    BlockStart::Thinking => json!({ "type": "thinking", "thinking": "", "signature": "" }),
                    BlockStart::Call { id, name, .. } => {
                        json!({ "type": "tool_use", "id": id, "name": name, "input": {} })
                    }
                    BlockStart::Opaque { label, .. } => json!({ "type": label }),
                };
                json!({ "type": "content_block_start", "index": index, "content_block": block })
            }
            Event::Text { index, piece } => delta(*index, json!({ "type": "text_delta", "text": piece.text() })),
            Event::Thinking { index, piece } => {
                delta(*index, json!({ "type": "thinking_delta", "thinking": piece.text() }))
            }
            Event::Signature { index, signature } => {
                delta(*index, json!({ "type": "signature_delta", "signature": signature }))
            }
            Event::Fragment { index, piece } => {
                delta(*index, json!({ "type": "input_json_delta", "partial_json": piece.text() }))
            }
            Event::Close { index, .. } => json!({ "type": "content_block_stop", "index": index }),
            Event::Stop(stop) => {
                let usage = json!({ "output_tokens": self.usage.output.unwrap_or(0) });
                json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason(stop) }, "usage": usage })
            }
            Event::End(_) => json!({ "type": "message_stop" }),
            _ => return Vec::new(),
        };
        vec![written.to_string()]
    }

    fn unknown(&mut self) -> String {
        json!({ "type": "future_event" }).to_string()
    }
}

fn whole(events: &[Event]) -> Json {
    let reply = WholeReply::of(events);
    let mut content = vec![fields! { "type": "text", "text": reply.text }];
    for call in &reply.calls {
        let input = call.input().unwrap_or_else(Json::empty_object);
        content.push(fields! { "type": "tool_use", "id": call.id, "name": call.name, "input": input });
    }
    let usage =
        json!({ "input_tokens": reply.usage.input.unwrap_or(0), "output_tokens": reply.usage.output.unwrap_or(0) });
    Json::of(&fields! {
        "id": reply.id, "type": "message", "role": "assistant", "model": reply.model, "content": content,
        "stop_reason": stop_reason(&reply.stop), "stop_sequence": Value::Null, "usage": usage,
    })
}

fn delta(index: BlockIndex, delta: Value) -> Value {
    json!({ "type": "content_block_delta", "index": index, "delta": delta })
}

pub fn stop_reason(stop: &Stop) -> &str {
    match stop.kind {
        StopKind::Answered => "end_turn",
        StopKind::Calls => "tool_use",
        StopKind::Paused => "pause_turn",
        StopKind::TokenLimit => "max_tokens",
        StopKind::ContextLimit => "model_context_window_exceeded",
        StopKind::Refused => "refusal",
        StopKind::Other => &stop.word,
    }
}
