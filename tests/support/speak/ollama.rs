use blockstop_wire::{Json, fields};
use serde_json::json;

use super::{Block, Reply, Spoken, carried};

pub fn speak(reply: &Reply) -> Spoken {
    let message = |block: &Block| match block {
        Block::Text(text) => fields! { "role": "assistant", "content": text },
        Block::Thinking { text, .. } => fields! { "role": "assistant", "content": "", "thinking": text },
        Block::Call { id, name, input } => {
            let call = fields! { "id": id, "function": fields! { "name": name, "arguments": carried(input) } };
            fields! { "role": "assistant", "content": "", "tool_calls": [call] }
        }
        Block::Verbatim(message) => Json::of(message).read().unwrap(),
    };
    let reason = match reply.stop {
        "end_turn" | "tool_use" => "stop",
        "max_tokens" => "length",
        "refusal" => "content_filter",
        other => other,
    };
    let last = json!({
        "model": "test-model", "created_at": "2027-01-01T00:00:00Z", "message": { "role": "assistant", "content": "" },
        "done": true, "done_reason": reason, "prompt_eval_count": 20, "eval_count": 30,
    });
    let lines = reply
        .blocks
        .iter()
        .map(|block| Json::of(&fields! { "model": "test-model", "created_at": "2027-01-01T00:00:00Z", "message": message(block), "done": false }));
    // Each line's break goes with the next, since a line is whole at its last brace.
    let mut events: Vec<Vec<u8>> =
        lines.chain([Json::of(&last)]).map(|line| format!("\n{}", line.text()).into()).collect();
    events[0].remove(0);
    events.push("\n".into());
    Spoken { content_type: "application/x-ndjson", stop: events.len() - 2, events }
}
