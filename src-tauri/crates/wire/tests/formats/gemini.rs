//! Gemini's replies, in each form that they are sent and saved in.

use blockstop_wire::any_dialect::cited_sources;
use blockstop_wire::event::{StopKind, Usage};
use blockstop_wire::finding::Code;
use blockstop_wire::json::member;
use blockstop_wire::reply::{BlockBody, Ending, Reply};
use blockstop_wire::{Dialect, Pipeline};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::streams::{self, calls, codes, framed, read_bytes, with};

fn chunk(part: Value) -> Value {
    json!({ "candidates": [{ "content": { "role": "model", "parts": [part] } }], "responseId": "r" })
}

fn finish(reason: impl Into<Value>) -> Value {
    json!({ "candidates": [{ "finishReason": reason.into() }], "responseId": "r" })
}

fn call(members: Value) -> Value {
    chunk(json!({ "functionCall": members }))
}

fn opening() -> Value {
    call(json!({ "name": "plan", "willContinue": true }))
}

fn argument(path: &str, value: Value) -> Value {
    call(json!({ "partialArgs": [with(&value, "jsonPath", path)], "willContinue": true }))
}

fn piece(path: &str, text: &str) -> Value {
    argument(path, json!({ "stringValue": text, "willContinue": true }))
}

fn number(path: &str, number: u64) -> Value {
    argument(path, json!({ "numberValue": number }))
}

fn read(chunks: &[Value]) -> Reply {
    streams::read(Dialect::Gemini, chunks)
}

fn streamed(arguments: Vec<Value>) -> Vec<Value> {
    [vec![opening()], arguments, vec![call(json!({})), finish("STOP")]].concat()
}

fn responses(file: &str) -> Vec<Reply> {
    let mut pipeline = Pipeline::splitting();
    pipeline.push(file.as_bytes(), 0);
    let earlier = pipeline.take_earlier();
    earlier.into_iter().chain([pipeline.into_last()]).map(|response| response.reply).collect()
}

fn lines(chunks: &[Value]) -> String {
    chunks.iter().map(|chunk| format!("{chunk}\n")).collect()
}

#[test]
fn calls_with_no_id_that_end_in_stop_are_healthy_in_every_container() {
    let chunks = [
        chunk(json!({ "text": "On it." })),
        call(json!({ "name": "tide", "args": { "port": "Hull" } })),
        call(json!({ "name": "clock" })),
        finish("STOP"),
    ];
    let sse = String::from_utf8(framed(Dialect::Gemini, &chunks)).unwrap();
    let wrapped = chunks.clone().map(|chunk| json!({ "response": chunk, "traceId": "t" }));
    for body in [sse.replace('\n', "\r\n"), lines(&chunks), format!("{:#}", json!(chunks)), lines(&wrapped)] {
        let reply = read_bytes(body.as_bytes(), 5);
        assert_eq!(calls(&reply), [("tide", json!({ "port": "Hull" })), ("clock", json!({}))], "{body}");
        assert_eq!((reply.stop_kind(), codes(&reply), reply.text()), (Some(StopKind::Calls), vec![], "On it.".into()));
    }
}

#[test]
fn what_the_python_sdk_prints_is_read_like_the_wire() {
    let part = json!({
        "text": null, "thought": null, "inline_data": null, "thought_signature": "c2ln",
        "function_call": { "id": null, "name": "tide", "args": { "port": "Hull" }, "partial_args": null, "will_continue": null },
    });
    let empty = json!({ "text": "", "function_call": null, "executable_code": null });
    let printed = json!({
        "sdk_http_response": null, "prompt_feedback": null, "response_id": "r", "model_version": "m",
        "candidates": [{ "content": { "parts": [part, empty] }, "finish_reason": "STOP", "index": null }],
        "usage_metadata": { "prompt_token_count": 50, "cached_content_token_count": 30, "candidates_token_count": 4, "thoughts_token_count": 6, "tool_use_prompt_token_count": null },
    });
    let reply = read(&[printed]);
    assert_eq!(
        (calls(&reply), codes(&reply), reply.blocks.len()),
        (vec![("tide", json!({ "port": "Hull" }))], vec![], 1)
    );
    assert_eq!(reply.usage, Usage { input: Some(20), cache_read: Some(30), output: Some(10), ..Usage::default() });
}

#[test]
fn partial_arguments_grow_into_the_input_as_they_arrive() {
    let chunks = streamed(vec![
        piece("$.title", "A \"long\""),
        piece("$.title", "\nwalk"),
        argument("$.title", json!({})),
        number("$.legs[0].km[0]", 3),
        number("$.legs[0].km[1]", 4),
        argument("$.legs[1]['is wet']", json!({ "boolValue": false })),
        argument("$.guide", json!({ "nullValue": null })),
    ]);
    let reply = read(&chunks);
    let input = json!({ "title": "A \"long\"\nwalk", "legs": [{ "km": [3, 4] }, { "is wet": false }], "guide": null });
    assert_eq!((calls(&reply), codes(&reply)), (vec![("plan", input)], vec![]));
    let early = read(&chunks[..2]);
    assert_eq!(early.calls().next().unwrap().1.raw.as_str(), r#"{"title":"A \"long\""#);
}

#[test]
fn a_pair_of_surrogates_and_a_long_number_survive_in_partial_arguments() {
    let chunks = streamed(vec![piece("$.a", "HIGH"), piece("$.a", "LOW"), number("$.n", 777)]);
    let body =
        lines(&chunks).replace("HIGH", r"\ud83d").replace("LOW", r"\ude00").replace("777", "12345678901234567890123");
    let reply = read_bytes(body.as_bytes(), 9);
    let input = reply.calls().next().unwrap().1.verdict.as_ref().unwrap().input().unwrap();
    assert_eq!(input.json().text(), r#"{"a":"\ud83d\ude00","n":12345678901234567890123}"#);
}

#[test]
fn a_normal_stop_or_the_next_call_ends_a_call_unless_a_string_is_unfinished() {
    let whole = || ("plan", json!({ "n": 1 }));
    let cut = || ("plan", json!("cut"));
    for (rest, expected) in [
        (vec![finish("STOP")], vec![whole()]),
        (vec![opening(), number("$.n", 1), finish("STOP")], vec![whole(), whole()]),
        (vec![finish("MAX_TOKENS")], vec![cut()]),
        (vec![piece("$.s", "hal"), finish("STOP")], vec![cut()]),
        (vec![], vec![cut()]),
    ] {
        assert_eq!(calls(&read(&[vec![opening(), number("$.n", 1)], rest].concat())), expected);
    }
}

#[test]
fn arguments_out_of_order_give_the_whole_input_and_a_finding() {
    let reply = read(&streamed(vec![piece("$.a", "on"), number("$.b[1]", 2), piece("$.a", "e"), number("$.b[0]", 1)]));
    assert_eq!(
        (calls(&reply), codes(&reply)),
        (vec![("plan", json!({ "a": "one", "b": [1, 2] }))], vec![Code::OutOfOrder])
    );
}

#[test]
fn arguments_that_contradict_each_other_or_leave_a_gap_are_never_run() {
    for second in
        [number("$.a[0]", 2), number("$.a[2]", 2), number("$.a.b", 2), number("$.a[0].b", 2), number("$.a[*]", 2)]
    {
        let reply = read(&streamed(vec![number("$.a[0]", 1), second]));
        assert_eq!(calls(&reply), [("plan", json!("invalid"))]);
        assert!(codes(&reply).contains(&Code::UnreadableEvent));
    }
}

#[test]
fn paths_cannot_make_an_input_of_boundless_size() {
    let deep = (0..3000).map(|at| number(&format!("$.a[{at}]{}", ".a".repeat(90)), 1));
    let reply = read_bytes(lines(&streamed(deep.collect())).as_bytes(), usize::MAX);
    assert_eq!(calls(&reply), [("plan", json!("invalid"))]);
    assert!(reply.findings[0].message.contains("more than 250,000 values"));
}

#[test]
fn each_signature_stays_on_the_part_that_it_came_with() {
    let reply = read(&[
        chunk(json!({ "text": "Hm", "thought": true })),
        chunk(json!({ "text": "One " })),
        chunk(json!({ "text": "", "thoughtSignature": "of-text" })),
        chunk(json!({ "functionCall": { "name": "a" }, "thoughtSignature": "of-call" })),
        call(json!({ "name": "b" })),
        chunk(json!({ "text": "", "thoughtSignature": "alone" })),
        finish("STOP"),
    ]);
    let signatures: Vec<_> = reply.blocks.iter().map(|block| member(&block.fields, "thoughtSignature")).collect();
    assert_eq!(signatures, [None, Some("of-text"), Some("of-call"), None, Some("alone")]);
    assert!(matches!(reply.blocks[0].body, BlockBody::Thinking { .. }) && reply.text() == "One ");
}

#[test]
fn each_way_to_stop_has_its_finding() {
    let saying =
        |reason: Value, said: &str| json!({ "candidates": [{ "finishReason": reason, "finishMessage": said }] });
    let rating = json!({ "category": "HARM_CATEGORY_HARASSMENT", "blocked": true });
    for (last, code, quote) in [
        (finish("MAX_TOKENS"), Code::TokenLimit, "MAX_TOKENS"),
        (finish(2), Code::TokenLimit, "MAX_TOKENS"),
        (finish("RECITATION"), Code::Refusal, "RECITATION"),
        (
            json!({ "candidates": [{ "finishReason": "SAFETY", "safetyRatings": [rating] }] }),
            Code::Refusal,
            "HARASSMENT",
        ),
        (json!({ "promptFeedback": { "blockReason": "BLOCKLIST" } }), Code::Refusal, "prompt itself"),
        (finish("SOMETHING_NEW"), Code::AbnormalStop, "SOMETHING_NEW"),
        (finish("UNEXPECTED_TOOL_CALL"), Code::MalformedCall, "UNEXPECTED_TOOL_CALL"),
        (saying("MALFORMED_FUNCTION_CALL".into(), "tide(port='Hu"), Code::MalformedCall, "tide(port='Hu"),
        (saying(10.into(), "Malformed function call: tide("), Code::MalformedCall, "tide("),
    ] {
        let reply = read(&[last]);
        assert_eq!((reply.ending(), codes(&reply)), (Ending::Finished, vec![code]), "{quote}");
        assert!(reply.findings[0].message.contains(quote), "{:?}", reply.findings);
    }
    let error = json!({ "error": { "code": 503, "message": "Busy", "status": "UNAVAILABLE" } });
    assert_eq!(codes(&read(&[chunk(json!({ "text": "A" })), error])), [Code::ProviderError]);
    assert_eq!(codes(&read(&[finish("FINISH_REASON_UNSPECIFIED")])), [Code::ConnectionDropped]);
}

#[test]
fn what_gemini_runs_draws_or_cites_is_kept_and_is_no_call_of_the_clients() {
    let grounding = json!({ "groundingChunks": [{ "web": { "uri": "http://127.0.0.1/a", "title": "Tides" } }] });
    let reply = read(&[
        chunk(json!({ "executableCode": { "language": "PYTHON", "code": "print(2)" } })),
        chunk(json!({ "codeExecutionResult": { "outcome": "OUTCOME_OK", "output": "2" } })),
        chunk(json!({ "inlineData": { "mimeType": "image/png", "data": "cG5n" } })),
        chunk(json!({ "text": "Two." })),
        json!({ "candidates": [{ "groundingMetadata": grounding }] }),
        json!({ "candidates": [{ "groundingMetadata": grounding, "finishReason": "STOP" }] }),
    ]);
    assert_eq!((reply.stop_kind(), codes(&reply), reply.client_calls().count()), (Some(StopKind::Answered), vec![], 0));
    let id = &reply.calls().next().unwrap().1.id;
    assert!(matches!(&reply.blocks[1].body, BlockBody::Opaque { answers: Some(call), .. } if call == id));
    let titles: Vec<_> =
        cited_sources(&reply.blocks[3].fields).into_iter().map(|source| source.title.unwrap()).collect();
    assert_eq!(titles, ["Tides"]);
    assert_eq!(codes(&read(&[chunk(json!({ "hologram": {} })), finish("STOP")])), [Code::UnknownBlock]);
}

#[test]
fn a_file_is_split_between_responses_and_never_inside_one() {
    let one =
        lines(&[chunk(json!({ "text": "A" })), finish("STOP"), json!({ "usageMetadata": {}, "responseId": "r" })]);
    let other = one.replace("\"r\"", "\"s\"");
    let nameless = one.replace("responseId", "x");
    for file in [one.clone() + &other, one.repeat(2), nameless.clone() + &nameless.replace("\"A\"", "\"B\"")] {
        let replies = responses(&file);
        assert_eq!(
            replies.iter().map(|reply| (reply.text().len(), codes(reply))).collect::<Vec<_>>(),
            [(1, vec![]), (1, vec![])]
        );
    }
    let stopping = |text: &str, tokens: u64| {
        let candidate = json!({ "content": { "parts": [{ "text": text }] }, "finishReason": "STOP" });
        json!({ "candidates": [candidate], "usageMetadata": { "promptTokenCount": 5, "candidatesTokenCount": tokens } })
    };
    let replies = responses(&lines(&[stopping("Every chunk ", 2), stopping("stops.", 4)]));
    assert_eq!((replies.len(), replies[0].text(), codes(&replies[0])), (1, "Every chunk stops.".into(), vec![]));
}

#[test]
fn counts_and_embeddings_are_no_reply() {
    for body in [
        json!({ "totalTokens": 7 }),
        json!({ "embedding": { "values": [0.5] }, "usageMetadata": { "promptTokenCount": 7 } }),
        json!({ "candidates": ["Ann", "Bo"] }),
    ] {
        let mut pipeline = Pipeline::default();
        pipeline.push(body.to_string().as_bytes(), 0);
        assert_eq!(pipeline.dialect(), None, "{body}");
    }
}

/// Each plain value with its path.
fn leaves(path: String, value: &Value, found: &mut Vec<Value>) {
    match value {
        Value::Object(members) => {
            members.iter().for_each(|(key, it)| leaves(format!("{path}[{}]", json!(key)), it, found))
        }
        Value::Array(items) => items.iter().enumerate().for_each(|(at, it)| leaves(format!("{path}[{at}]"), it, found)),
        Value::String(_) => found.push(argument(&path, json!({ "stringValue": value }))),
        Value::Number(_) => found.push(argument(&path, json!({ "numberValue": value }))),
        Value::Bool(_) => found.push(argument(&path, json!({ "boolValue": value }))),
        Value::Null => found.push(argument(&path, json!({ "nullValue": "NULL_VALUE" }))),
    }
}

fn any_input() -> impl Strategy<Value = Value> {
    let plain = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        "(\\PC|\n){0,8}".prop_map(Value::from),
    ];
    let object = |inner| prop::collection::btree_map("\\PC{0,4}", inner, 1..4).prop_map(Value::from_iter);
    let value = plain.prop_recursive(4, 24, 3, move |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 1..4).prop_map(Value::from), object(inner)]
    });
    object(value.boxed())
}

proptest! {
    #[test]
    fn any_input_comes_back_from_its_values_in_any_order(input in any_input(), swaps in any::<Vec<prop::sample::Index>>()) {
        let mut arguments = Vec::new();
        leaves("$".into(), &input, &mut arguments);
        let reply = read_bytes(lines(&streamed(arguments.clone())).as_bytes(), usize::MAX);
        prop_assert_eq!((calls(&reply), codes(&reply)), (vec![("plan", input.clone())], vec![]));
        for swap in swaps.iter().take(3) {
            let other = swap.index(arguments.len());
            arguments.swap(0, other);
        }
        let reply = read_bytes(lines(&streamed(arguments)).as_bytes(), usize::MAX);
        prop_assert_eq!(calls(&reply), [("plan", input)]);
    }
}
