//! The replies of Ollama's own API.

use blockstop_wire::event::StopKind;
use blockstop_wire::finding::Code;
use blockstop_wire::reply::{BlockBody, Ending, Reply};
use blockstop_wire::{Dialect, Pipeline};
use serde_json::{Value, json};

use crate::streams::{self, calls, codes, framed, with};

fn line(message: Value) -> Value {
    json!({ "model": "m", "message": with(&message, "role", "assistant"), "done": false })
}

fn last(reason: &str) -> Value {
    with(&with(&line(json!({ "content": "" })), "done", true), "done_reason", reason)
}

fn read(lines: &[Value]) -> Reply {
    streams::read(Dialect::Ollama, lines)
}

#[test]
fn calls_with_object_arguments_and_no_id_are_healthy_streamed_or_whole() {
    let call = |name: &str, input| json!({ "function": { "name": name, "arguments": input } });
    let message = json!({ "thinking": "Hm", "tool_calls": [call("tide", json!({ "port": "Hull" })), call("clock", Value::Null)] });
    for lines in [vec![line(message.clone()), last("stop")], vec![with(&line(message), "done", true)]] {
        let reply = read(&lines);
        assert_eq!(calls(&reply), [("tide", json!({ "port": "Hull" })), ("clock", json!({}))]);
        assert_eq!((reply.stop_kind(), codes(&reply)), (Some(StopKind::Calls), vec![]));
        assert!(matches!(&reply.blocks[0].body, BlockBody::Thinking { text, .. } if text.as_str() == "Hm"));
    }
}

#[test]
fn a_generated_completion_is_text_with_its_counts_and_its_limit() {
    let end = json!({ "response": "", "done": true, "done_reason": "length", "prompt_eval_count": 3, "eval_count": 9 });
    let reply = read(&[json!({ "model": "m", "response": "Once", "done": false }), end]);
    assert_eq!((reply.text(), codes(&reply)), ("Once".into(), vec![Code::TokenLimit]));
    assert_eq!((reply.usage.input, reply.usage.output), (Some(3), Some(9)));
}

#[test]
fn only_an_error_of_the_tool_parser_is_a_malformed_call() {
    let long = format!("error parsing tool call: raw='{{\"a\":\"{}', err=unexpected end", "word ".repeat(400));
    for (said, code, quote) in [
        (long.as_str(), Code::MalformedCall, "before it is whole"),
        ("XML syntax error on line 3: unexpected EOF", Code::MalformedCall, "line 3"),
        ("the model runner has stopped", Code::ProviderError, "runner"),
    ] {
        let reply = read(&[line(json!({ "content": "So" })), json!({ "error": said })]);
        assert_eq!((reply.ending(), codes(&reply)), (Ending::Error, vec![code]));
        assert!(reply.findings[0].message.contains(quote), "{:?}", reply.findings);

        let mut refused = Pipeline::default();
        refused.fail(500, &json!({ "error": said }).to_string(), None);
        assert_eq!(codes(refused.reply()), [code]);
    }
}

#[test]
fn a_file_is_split_after_each_last_line_and_each_error() {
    let (text, error) = (line(json!({ "content": "A" })), json!({ "error": "error parsing tool call: raw='{'" }));
    let mut pipeline = Pipeline::splitting();
    pipeline.push(&framed(Dialect::Ollama, &[text.clone(), last("stop"), error, text.clone(), last("stop"), text]), 0);
    let earlier = pipeline.take_earlier();
    let endings: Vec<_> =
        earlier.into_iter().chain([pipeline.into_last()]).map(|it| (it.dialect, it.reply.ending())).collect();
    let expected = [Ending::Finished, Ending::Error, Ending::Finished, Ending::Dropped];
    assert_eq!(endings, expected.map(|ending| (Some(Dialect::Ollama), ending)));
}
