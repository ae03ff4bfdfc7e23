use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::{Block, Reply, Spoken, anthropic, fragments};

const CONTENT_TYPE: &str = "application/vnd.amazon.eventstream";

pub fn frame(headers: &[(&str, &str)], payload: &Value) -> Vec<u8> {
    let header = |(name, value): &(&str, &str)| {
        [&[name.len() as u8], name.as_bytes(), &[7], &(value.len() as u16).to_be_bytes(), value.as_bytes()].concat()
    };
    let (headers, payload): (Vec<u8>, _) = (headers.iter().flat_map(header).collect(), payload.to_string());
    let mut frame =
        [((headers.len() + payload.len() + 16) as u32).to_be_bytes(), (headers.len() as u32).to_be_bytes()].concat();
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame.extend(headers.into_iter().chain(payload.into_bytes()));
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame
}

fn event(name: &str, payload: &Value) -> Vec<u8> {
    frame(&[(":event-type", name), (":message-type", "event")], payload)
}

pub fn invoke(reply: &Reply) -> Spoken {
    let chunk =
        |inner: &Value| event("chunk", &json!({ "bytes": BASE64_STANDARD.encode(inner.to_string()), "p": "ab" }));
    let events: Vec<_> = anthropic::events(reply).iter().map(chunk).collect();
    Spoken { content_type: CONTENT_TYPE, stop: events.len() - 2, events }
}

pub fn converse(reply: &Reply) -> Spoken {
    let mut events = vec![event("messageStart", &json!({ "role": "assistant" }))];
    for (index, block) in reply.blocks.iter().enumerate() {
        let deltas = match block {
            Block::Text(text) => vec![json!({ "text": text })],
            Block::Thinking { text, signature } => vec![
                json!({ "reasoningContent": { "text": text } }),
                json!({ "reasoningContent": { "signature": signature } }),
            ],
            Block::Call { id, name, input } => {
                events.push(event(
                    "contentBlockStart",
                    &json!({ "contentBlockIndex": index, "start": { "toolUse": { "toolUseId": id, "name": name } } }),
                ));
                fragments(input).iter().map(|piece| json!({ "toolUse": { "input": piece } })).collect()
            }
            Block::Verbatim(delta) => vec![delta.clone()],
        };
        events.extend(
            deltas
                .iter()
                .map(|delta| event("contentBlockDelta", &json!({ "contentBlockIndex": index, "delta": delta }))),
        );
        events.push(event("contentBlockStop", &json!({ "contentBlockIndex": index })));
    }
    events.push(event("messageStop", &json!({ "stopReason": reply.stop.replace("refusal", "content_filtered") })));
    events.push(event("metadata", &json!({ "usage": { "inputTokens": 20, "outputTokens": 30 } })));
    Spoken { content_type: CONTENT_TYPE, stop: events.len() - 2, events }
}
