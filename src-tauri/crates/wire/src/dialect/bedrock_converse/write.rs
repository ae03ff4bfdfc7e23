//! Writes a reply as Converse events.

use serde_json::{Value, json};

use crate::dialect::anthropic;
use crate::dialect::api::{InputTransport, ReplyFormat, WriteEvents};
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
    is_streamed: |path, _| path.ends_with("-stream"),
    counts_tokens: |_| true,
    ping: None,
    inputs: InputTransport::TextIfStreamed,
};

impl WriteEvents for Writer {
    fn write(&mut self, event: &Event) -> Vec<String> {
        let written = match event {
            Event::Usage(usage) => {
                self.usage.update(*usage);
                return Vec::new();
            }
            Event::Start { .. } => json!({ "messageStart": { "role": "assistant" } }),
            // Text and reasoning have no start.
            Event::Open { index, kind: BlockStart::Call { id, name, .. }, .. } => {
                let start = json!({ "toolUse": { "toolUseId": id, "name": name } });
                json!({ "contentBlockStart": { "contentBlockIndex": index, "start": start } })
            }
            Event::Text { index, piece } => delta(*index, json!({ "text": piece.text() })),
            Event::Thinking { index, piece } => delta(*index, json!({ "reasoningContent": { "text": piece.text() } })),
            Event::Signature { index, signature } => {
                delta(*index, json!({ "reasoningContent": { "signature": signature } }))
            }
            Event::Fragment { index, piece } => delta(*index, json!({ "toolUse": { "input": piece.text() } })),
            Event::Close { index, .. } => json!({ "contentBlockStop": { "contentBlockIndex": index } }),
            Event::Stop(stop) => json!({ "messageStop": { "stopReason": stop_reason(stop) } }),
            Event::End(_) => json!({ "metadata": { "usage": usage(self.usage), "metrics": { "latencyMs": 0 } } }),
            _ => return Vec::new(),
        };
        vec![written.to_string()]
    }

    fn unknown(&mut self) -> String {
        json!({ "futureEvent": {} }).to_string()
    }
}

fn whole(events: &[Event]) -> Json {
    let reply = WholeReply::of(events);
    let mut content = vec![fields! { "text": reply.text }];
    for call in &reply.calls {
        let input = call.input().unwrap_or_else(Json::empty_object);
        content.push(fields! { "toolUse": fields! { "toolUseId": call.id, "name": call.name, "input": input } });
    }
    Json::of(&fields! {
        "output": fields! { "message": fields! { "role": "assistant", "content": content } },
        "stopReason": stop_reason(&reply.stop), "usage": usage(reply.usage), "metrics": json!({ "latencyMs": 0 }),
    })
}

fn stop_reason(stop: &Stop) -> &str {
    if stop.kind == StopKind::Refused { "content_filtered" } else { anthropic::write::stop_reason(stop) }
}

fn usage(usage: Usage) -> Value {
    let (input, output) = (usage.input.unwrap_or(0), usage.output.unwrap_or(0));
    let total = usage.total_input().unwrap_or(0).saturating_add(output);
    let counts = json!({ "inputTokens": input, "outputTokens": output, "totalTokens": total });
    usage.with_cache_counts(counts, "cacheReadInputTokens", "cacheWriteInputTokens")
}

fn delta(index: BlockIndex, delta: Value) -> Value {
    json!({ "contentBlockDelta": { "contentBlockIndex": index, "delta": delta } })
}
