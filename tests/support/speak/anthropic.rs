use serde_json::{Value, json};

use super::{Block, Reply, Spoken, fragments, named_event};

pub fn speak(reply: &Reply) -> Spoken {
    let events = events(reply);
    Spoken {
        content_type: "text/event-stream",
        stop: events.len() - 2,
        events: events.iter().map(named_event).collect(),
    }
}

pub fn events(reply: &Reply) -> Vec<Value> {
    let usage = json!({ "input_tokens": 20, "cache_read_input_tokens": null, "output_tokens": 1 });
    let mut events =
        vec![json!({ "type": "message_start", "message": { "id": "msg_1", "content": [], "usage": usage } })];
    for (index, block) in reply.blocks.iter().enumerate() {
        let (start, deltas) = match block {
            Block::Text(text) => {
                (json!({ "type": "text", "text": "" }), vec![json!({ "type": "text_delta", "text": text })])
            }
            Block::Thinking { text, signature } => (
                json!({ "type": "thinking", "thinking": "" }),
                vec![
                    json!({ "type": "thinking_delta", "thinking": text }),
                    json!({ "type": "signature_delta", "signature": signature }),
                ],
            ),
            Block::Call { id, name, input } => (
                json!({ "type": "tool_use", "id": id, "name": name, "input": {} }),
                fragments(input)
                    .iter()
                    .map(|piece| json!({ "type": "input_json_delta", "partial_json": piece }))
                    .collect(),
            ),
            Block::Verbatim(block) => (block.clone(), Vec::new()),
        };
        events.push(json!({ "type": "content_block_start", "index": index, "content_block": start }));
        events.extend(
            deltas.iter().map(|delta| json!({ "type": "content_block_delta", "index": index, "delta": delta })),
        );
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    events.push(
        json!({ "type": "message_delta", "delta": { "stop_reason": reply.stop }, "usage": { "output_tokens": 30 } }),
    );
    events.push(json!({ "type": "message_stop" }));
    events
}
