//! Streams that are read here, but that the vendors' SDKs reject or misread.

use blockstop_wire::Dialect::{self, Anthropic, BedrockInvoke, OpenaiChat, OpenaiResponses};
use blockstop_wire::finding::Code;
use blockstop_wire::reply::Reply;
use serde_json::{Value, json};

use crate::streams::*;

fn function(number: u64) -> Value {
    let (id, call_id) = (format!("fc_{number}"), format!("call_{number}"));
    json!({ "type": "function_call", "id": id, "call_id": call_id, "name": "tide", "arguments": "{\"at\":1}" })
}

/// A reply with one call at each index.
fn numbered(dialect: Dialect, indices: &[u64]) -> Vec<Value> {
    let indices = indices.iter().copied();
    match dialect {
        OpenaiResponses => responding(
            indices.clone().flat_map(|at| [added(at, &function(at)), done(at, &function(at))]).collect(),
            indices.map(function).collect(),
        ),
        OpenaiChat => {
            let call = |at| json!({ "index": at, "id": format!("call_{at}"), "function": { "name": "tide", "arguments": "{\"at\":1}" } });
            let calls = indices.map(|at| chunk(json!({ "tool_calls": [call(at)] }), None));
            calls.chain([chunk(json!({}), Some("tool_calls"))]).collect()
        }
        _ => {
            let mut events = vec![json!({ "type": "message_start", "message": { "id": "msg_1", "content": [] } })];
            for at in indices {
                let block =
                    json!({ "type": "tool_use", "id": format!("call_{at}"), "name": "tide", "input": { "at": 1 } });
                events.push(json!({ "type": "content_block_start", "index": at, "content_block": block }));
                events.push(json!({ "type": "content_block_stop", "index": at }));
            }
            events.push(json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" } }));
            events
        }
    }
}

fn said(reply: &Reply, code: Code) -> Vec<&str> {
    reply.findings.iter().filter(|found| found.code == code).map(|found| found.message.as_str()).collect()
}

#[test]
fn the_first_gap_in_the_indices_is_named_and_the_calls_are_still_read() {
    for dialect in [Anthropic, BedrockInvoke, OpenaiChat, OpenaiResponses] {
        for (indices, gap) in
            [(&[0, 1, 2][..], None), (&[0, 2, 5], Some("skip from 0 to 2")), (&[1], Some("start at 1"))]
        {
            let reply = read(dialect, &numbered(dialect, indices));
            assert_eq!(calls(&reply), vec![("tide", json!({ "at": 1 })); indices.len()]);
            let said = said(&reply, Code::IndexGap);
            assert_eq!(said.len(), gap.iter().len(), "{dialect:?} {indices:?}");
            assert!(gap.is_none_or(|gap| said[0].contains(gap) && said[0].contains("IndexError")), "{said:?}");
        }
    }
}

#[test]
fn a_stream_saved_without_its_start_has_no_gap_and_no_other_final_output() {
    for dialect in [Anthropic, OpenaiResponses] {
        let reply = read(dialect, &numbered(dialect, &[0, 1])[3..]);
        assert!(
            !codes(&reply).iter().any(|code| matches!(code, Code::IndexGap | Code::FinalOutputDiffers)),
            "{dialect:?}"
        );
    }
}

fn message(text: &str) -> Value {
    json!({ "type": "message", "id": "msg_1", "content": [{ "type": "output_text", "text": text }] })
}

fn ending_with(output: Value) -> Reply {
    let items = [message("Looking."), function(1)];
    let events = (0..).zip(&items).flat_map(|(at, item)| [added(at, item), done(at, item)]);
    read(OpenaiResponses, &responding(events.collect(), output))
}

#[test]
fn a_final_output_that_is_not_what_streamed_is_named_with_the_difference() {
    let (text, call) = (message("Looking."), function(1));
    for (output, evidence) in [
        (json!([]), "lacks the call to tide"),
        (json!([call]), "lacks the message item"),
        (json!([text, with(&call, "call_id", "other")]), r#"call_id "other", but it streamed with "call_1""#),
        (json!([text, with(&call, "id", "other")]), "raise an error"),
        (json!([with(&text, "id", "other"), call]), r#"id "other", but it streamed with "msg_1""#),
        (json!([text, with(&call, "name", "wind")]), r#"name "wind""#),
        (json!([text, with(&call, "arguments", "{}")]), r#"input "{}""#),
        (json!([message("Look"), call]), r#"text "Look""#),
        (json!([text, call, function(2)]), "never streamed"),
    ] {
        let reply = ending_with(output);
        assert!(
            matches!(said(&reply, Code::FinalOutputDiffers)[..], [said] if said.contains(evidence)),
            "{:?}",
            reply.findings
        );
        assert_eq!(calls(&reply)[0], ("tide", json!({ "at": 1 })));
    }
}

#[test]
fn a_final_output_that_says_the_same_or_that_sdks_make_up_for_is_healthy() {
    let (text, call) = (message("Looking."), function(1));
    let reasoning = json!({ "type": "reasoning", "id": "rs_1" });
    for output in
        [json!([text, with(&call, "arguments", "{ \"at\": 1 }")]), json!([reasoning, text, call]), Value::Null]
    {
        assert_eq!(codes(&ending_with(output)), []);
    }
}

#[test]
fn a_call_in_function_call_is_read_and_named_once() {
    let pieces =
        [json!({ "name": "tide", "arguments": "" }), json!({ "arguments": "{\"at\"" }), json!({ "arguments": ":1}" })];
    let mut events = Vec::from(pieces.map(|piece| chunk(json!({ "function_call": piece }), None)));
    events.push(chunk(json!({}), Some("function_call")));
    let message = json!({ "function_call": { "name": "tide", "arguments": "{\"at\":1}" } });
    let whole = json!({ "choices": [{ "message": message, "finish_reason": "function_call" }] });
    for events in [events, vec![whole]] {
        let reply = read(OpenaiChat, &events);
        assert_eq!(calls(&reply), [("tide", json!({ "at": 1 }))]);
        assert_eq!((said(&reply, Code::LegacyFunctionCall).len(), said(&reply, Code::IdMissing).len()), (1, 0));
    }
}

#[test]
fn a_call_in_both_members_is_one_call() {
    let mut events = numbered(OpenaiChat, &[0]);
    let delta = &mut events[0]["choices"][0]["delta"];
    delta["function_call"] = delta["tool_calls"][0]["function"].clone();
    let reply = read(OpenaiChat, &events);
    assert_eq!(calls(&reply), [("tide", json!({ "at": 1 }))]);
    assert!(said(&reply, Code::LegacyFunctionCall).is_empty());
}
