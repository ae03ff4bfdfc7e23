use serde_json::{Value, json};

use super::{Block, Reply, Spoken, fragments, named_event};

pub fn chat(reply: &Reply) -> Spoken {
    let mut deltas = vec![json!({ "role": "assistant" })];
    let mut calls = 0..;
    for block in &reply.blocks {
        match block {
            Block::Text(text) => deltas.push(json!({ "content": text })),
            Block::Thinking { text, signature } => {
                deltas.push(
                    json!({ "reasoning": text, "reasoning_details": [{ "type": "reasoning.text", "text": text }] }),
                );
                deltas.push(json!({ "reasoning_details": [{ "type": "reasoning.text", "signature": signature }] }));
            }
            Block::Call { id, name, input } => {
                let index = calls.next();
                deltas.push(json!({ "tool_calls": [{ "index": index, "id": id, "function": { "name": name } }] }));
                deltas.extend(
                    fragments(input)
                        .iter()
                        .map(|piece| json!({ "tool_calls": [{ "index": index, "function": { "arguments": piece } }] })),
                );
            }
            Block::Verbatim(delta) => deltas.push(delta.clone()),
        }
    }
    let reasons =
        [("end_turn", "stop"), ("tool_use", "tool_calls"), ("max_tokens", "length"), ("refusal", "content_filter")];
    let reason = reasons.iter().find(|(ours, _)| *ours == reply.stop).map_or(reply.stop, |(_, theirs)| theirs);
    let mut chunks: Vec<_> = deltas
        .iter()
        .map(|delta| json!({ "id": "c", "choices": [{ "index": 0, "delta": delta }] }).to_string())
        .collect();
    chunks.push(json!({ "id": "c", "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }] }).to_string());
    chunks.push(
        json!({ "id": "c", "choices": [], "usage": { "prompt_tokens": 20, "completion_tokens": 30 } }).to_string(),
    );
    chunks.push("[DONE]".into());
    Spoken {
        content_type: "text/event-stream",
        stop: chunks.len() - 3,
        events: chunks.iter().map(|chunk| format!("data: {chunk}\n\n").into()).collect(),
    }
}

pub fn responses(reply: &Reply) -> Spoken {
    let mut events = vec![json!({ "type": "response.created", "response": { "id": "r" } })];
    for (index, block) in reply.blocks.iter().enumerate() {
        let (added, delta, pieces, rest) = match block {
            Block::Text(text) => {
                (json!({ "type": "message" }), "output_text", vec![text.clone()], json!({ "phase": "commentary" }))
            }
            Block::Thinking { text, signature } => {
                let rest =
                    json!({ "summary": [{ "type": "summary_text", "text": text }], "encrypted_content": signature });
                (json!({ "type": "reasoning", "id": "rs" }), "reasoning_summary_text", vec![text.clone()], rest)
            }
            Block::Call { id, name, input } => (
                json!({ "type": "function_call", "call_id": id, "name": name }),
                "function_call_arguments",
                fragments(input),
                json!({ "arguments": input }),
            ),
            Block::Verbatim(item) => (item.clone(), "", Vec::new(), json!({})),
        };
        let done: Value = [&added, &rest].iter().flat_map(|part| part.as_object().unwrap().clone()).collect();
        events.push(json!({ "type": "response.output_item.added", "output_index": index, "item": added }));
        events.extend(
            pieces.iter().map(
                |piece| json!({ "type": format!("response.{delta}.delta"), "output_index": index, "delta": piece }),
            ),
        );
        events.push(json!({ "type": "response.output_item.done", "output_index": index, "item": done }));
    }
    let (status, reason) = match reply.stop {
        "end_turn" | "tool_use" => ("completed", None),
        "max_tokens" => ("incomplete", Some("max_output_tokens")),
        _ => ("incomplete", Some("content_filter")),
    };
    let response = json!({ "status": status, "incomplete_details": { "reason": reason }, "usage": { "input_tokens": 20, "output_tokens": 30 } });
    events.push(json!({ "type": format!("response.{status}"), "response": response }));
    Spoken {
        content_type: "text/event-stream",
        stop: events.len() - 1,
        events: events.iter().map(named_event).collect(),
    }
}
