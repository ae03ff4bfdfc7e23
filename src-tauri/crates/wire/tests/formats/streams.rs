//! Writes streams event by event, and reads them whole, split and cut.

use blockstop_wire::finding::Code;
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::Reply;
use blockstop_wire::{Dialect, Pipeline};
use serde_json::{Value, json};

pub fn framed(dialect: Dialect, events: &[Value]) -> Vec<u8> {
    events.iter().flat_map(|event| (dialect.api().framed)(&event.to_string())).collect()
}

pub fn read_bytes(body: &[u8], chunk_size: usize) -> Reply {
    let mut pipeline = Pipeline::default();
    body.chunks(chunk_size).for_each(|chunk| pipeline.push(chunk, 0));
    pipeline.into_last().reply
}

/// Also checks that no split of the body changes the reply, and that no cut gives a call another input.
pub fn read(dialect: Dialect, events: &[Value]) -> Reply {
    let body = framed(dialect, events);
    let whole = read_bytes(&body, usize::MAX);
    for size in [1, 2, 7, 64] {
        assert!(read_bytes(&body, size) == whole, "in chunks of {size}");
    }
    for end in 0..body.len() {
        let cut = read_bytes(&body[..end], usize::MAX);
        for ((_, call), (_, whole_call)) in cut.calls().zip(whole.calls()) {
            let is_cut = matches!(call.verdict, Some(Verdict::Cut(_)));
            assert!(is_cut || call.verdict == whole_call.verdict, "cut at {end}: {:?}", call.verdict);
        }
    }
    whole
}

pub fn codes(reply: &Reply) -> Vec<Code> {
    reply.findings.iter().map(|finding| finding.code).collect()
}

/// Each call's name, and its input or else its verdict.
pub fn calls(reply: &Reply) -> Vec<(&str, Value)> {
    let outcome =
        |verdict: &Verdict| verdict.input().map_or(verdict.name().into(), |input| input.json().read().unwrap());
    reply.calls().map(|(_, call)| (call.name.as_str(), outcome(call.verdict.as_ref().unwrap()))).collect()
}

/// A Responses event about one item.
pub fn event(name: &str, index: u64, mut members: Value) -> Value {
    members["type"] = format!("response.{name}").into();
    members["output_index"] = index.into();
    members
}

pub fn added(index: u64, item: &Value) -> Value {
    event("output_item.added", index, json!({ "item": item }))
}

pub fn done(index: u64, item: &Value) -> Value {
    event("output_item.done", index, json!({ "item": item }))
}

pub fn response(output: Value) -> Value {
    json!({ "id": "resp_1", "object": "response", "status": "completed", "output": output })
}

/// `events` between the first and the last event of a response.
pub fn responding(events: Vec<Value>, output: Value) -> Vec<Value> {
    let created = json!({ "type": "response.created", "response": { "id": "resp_1", "output": [] } });
    [vec![created], events, vec![json!({ "type": "response.completed", "response": response(output) })]].concat()
}

pub fn with(item: &Value, key: &str, value: impl Into<Value>) -> Value {
    let mut item = item.clone();
    item[key] = value.into();
    item
}

pub fn chunk(delta: Value, finish_reason: Option<&str>) -> Value {
    json!({ "id": "c", "choices": [{ "index": 0, "delta": delta, "finish_reason": finish_reason }] })
}
