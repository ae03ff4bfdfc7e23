//! Calls whose input is text, a patch operation or a shell action.

use blockstop_wire::Dialect::{self, OpenaiChat, OpenaiResponses};
use blockstop_wire::event::StopKind;
use blockstop_wire::finding::Code;
use blockstop_wire::followup::{CallTracker, ReturnedCalls};
use blockstop_wire::history::{Message, ToolResult};
use blockstop_wire::json::Fields;
use blockstop_wire::media::Contents;
use blockstop_wire::reply::{Reply, mistakes};
use blockstop_wire::request::{EncodedRequest, RequestSpec, ToolChoice};
use serde_json::{Value, json};

use crate::streams::*;

fn custom(text: &str) -> Value {
    json!({ "type": "custom_tool_call", "id": "ct_1", "call_id": "call_1", "name": "query", "input": text })
}

fn custom_events(pieces: &[&str]) -> Vec<Value> {
    let item = custom(&pieces.concat());
    let mut events = vec![added(0, &custom(""))];
    events.extend(pieces.iter().map(|piece| event("custom_tool_call_input.delta", 0, json!({ "delta": piece }))));
    events.extend([event("custom_tool_call_input.done", 0, json!({ "input": item["input"] })), done(0, &item)]);
    responding(events, json!([item]))
}

fn patch(diff: &str) -> Value {
    let operation = json!({ "type": "update_file", "diff": diff, "path": "tide.txt" });
    json!({ "type": "apply_patch_call", "id": "ap_1", "call_id": "call_2", "operation": operation })
}

fn patch_events() -> Vec<Value> {
    let item = patch("@@\n-low\n+\"high\" 🌊\n");
    let deltas = ["@@\n-lo", "w\n+\"hi", "gh\" 🌊\n"];
    let mut events = vec![added(0, &patch(""))];
    events.extend(deltas.map(|delta| event("apply_patch_call_operation_diff.delta", 0, json!({ "delta": delta }))));
    events.push(done(0, &item));
    responding(events, json!([item]))
}

fn shell() -> Value {
    let action = json!({ "commands": ["ls -l", "pwd", "id"], "max_output_length": 900, "timeout_ms": null });
    json!({ "type": "shell_call", "id": "sh_1", "call_id": "call_3", "action": action })
}

fn shell_events() -> Vec<Value> {
    let command = |step: &str, index: u64, text: &str| {
        let key = if step == "delta" { "delta" } else { "command" };
        event(&format!("shell_call_command.{step}"), 0, json!({ "command_index": index, key: text }))
    };
    let events = vec![
        added(0, &with(&shell(), "action", json!({ "commands": [], "max_output_length": null }))),
        command("added", 0, ""),
        command("delta", 0, "ls"),
        command("delta", 0, " -l"),
        command("done", 0, "ls -l"),
        command("added", 1, ""),
        command("done", 1, "pwd"),
        command("added", 2, "i"),
        command("delta", 2, "d"),
        command("done", 2, "id"),
        done(0, &shell()),
    ];
    responding(events, json!([shell()]))
}

fn local_shell() -> Value {
    let action = json!({ "type": "exec", "command": ["ls"], "env": {} });
    json!({ "type": "local_shell_call", "id": "ls_1", "call_id": "call_4", "action": action })
}

fn whole(body: &Value) -> Reply {
    read_bytes(body.to_string().as_bytes(), usize::MAX)
}

fn all_four() -> Value {
    json!([custom("pick *\n"), patch("+a\n"), shell(), local_shell()])
}

#[test]
fn a_custom_calls_text_stands_exactly_whatever_it_looks_like() {
    let texts: [&[&str]; 6] =
        [&["pick ", "* from tides\n"], &["{\"a\":", " oops"], &["{}", "{}"], &["null"], &[" \n"], &[]];
    for pieces in texts {
        let reply = read(OpenaiResponses, &custom_events(pieces));
        assert_eq!(calls(&reply), [("query", json!(pieces.concat()))]);
        assert_eq!((codes(&reply), reply.stop_kind()), (vec![], Some(StopKind::Calls)), "{pieces:?}");
        assert!(mistakes(&reply)[0].is_empty());
    }
}

#[test]
fn an_operation_or_an_action_grows_with_its_deltas_and_ends_as_its_final_item() {
    for (events, name, key, grown) in [
        (
            patch_events(),
            "apply_patch",
            "operation",
            r#"{"type":"update_file","path":"tide.txt","diff":"@@\n-low\n+\"hi"#,
        ),
        (shell_events(), "shell", "action", r#"{"commands":["ls"#),
    ] {
        let reply = read(OpenaiResponses, &events);
        assert_eq!(calls(&reply), [(name, events[events.len() - 2]["item"][key].clone())]);
        assert_eq!((codes(&reply), reply.client_calls().count()), (vec![], 1));
        let so_far = read(OpenaiResponses, &events[..4]);
        assert_eq!(so_far.calls().next().unwrap().1.raw.as_str(), grown);
    }
}

#[test]
fn a_call_that_never_closes_or_is_marked_incomplete_is_cut() {
    for mut events in [custom_events(&["pick ", "*"]), patch_events(), shell_events()] {
        let closing = events.len() - 2;
        assert_eq!(calls(&read(OpenaiResponses, &events[..closing]))[0].1, "cut");
        events[closing]["item"]["status"] = "incomplete".into();
        let reply = read(OpenaiResponses, &events);
        assert_eq!((&calls(&reply)[0].1, codes(&reply)), (&json!("cut"), vec![Code::InputCut]));
    }
}

#[test]
fn a_call_that_lost_a_delta_is_invalid() {
    for (mut events, lost) in [(custom_events(&["pick", " ", "*"]), 3), (patch_events(), 3), (shell_events(), 4)] {
        events.remove(lost);
        let reply = read(OpenaiResponses, &events);
        assert_eq!(calls(&reply)[0].1, "invalid");
        assert_eq!(codes(&reply), [Code::FinalInputDiffers, Code::DamagedInput]);
    }
}

#[test]
fn a_completed_response_closes_a_call_that_lacks_its_own_end() {
    for mut events in [custom_events(&["pick *"]), patch_events(), shell_events()] {
        let expected = read(OpenaiResponses, &events);
        events.remove(events.len() - 2);
        assert_eq!(calls(&read(OpenaiResponses, &events)), calls(&expected));
    }
}

#[test]
fn a_pair_of_surrogates_split_between_two_deltas_of_a_diff_is_joined() {
    let mut events = patch_events();
    events[3]["delta"] = "w\n+\"high\" HIGH".into();
    events[4]["delta"] = "LOW\n".into();
    let body = String::from_utf8(framed(OpenaiResponses, &events)).unwrap();
    let reply = read_bytes(body.replace("HIGH", r"\ud83c").replace("LOW", r"\udf0a").as_bytes(), 5);
    assert_eq!(calls(&reply)[0].1["diff"], "@@\n-low\n+\"high\" 🌊\n");
}

#[test]
fn a_whole_response_gives_each_kind_of_call() {
    let (items, reply) = (all_four(), whole(&response(all_four())));
    let expected = [("query", "input"), ("apply_patch", "operation"), ("shell", "action"), ("local_shell", "action")];
    let expected: Vec<_> =
        expected.iter().enumerate().map(|(at, (name, key))| (*name, items[at][key].clone())).collect();
    assert_eq!((calls(&reply), codes(&reply)), (expected, vec![Code::NotStreamed]));
}

#[test]
fn a_shell_that_the_provider_hosts_is_not_the_clients_to_run() {
    let container = json!({ "type": "container_reference", "container_id": "c_1" });
    let output = json!({ "type": "shell_call_output", "id": "so_1", "call_id": "call_3", "output": [] });
    for (body, client_calls) in [
        (response(json!([with(&shell(), "environment", container.clone())])), 0),
        (with(&response(json!([shell()])), "tools", json!([{ "type": "shell", "environment": container }])), 0),
        (response(json!([shell(), output])), 0),
        (response(json!([with(&shell(), "environment", json!({ "type": "local" }))])), 1),
    ] {
        let reply = whole(&body);
        assert_eq!((reply.calls().count(), reply.client_calls().count()), (1, client_calls), "{body}");
        assert_eq!(codes(&reply), [Code::NotStreamed]);
    }
}

fn chat_custom() -> Reply {
    let delta = |call: Value| chunk(json!({ "tool_calls": [call] }), None);
    let events = [
        delta(json!({ "index": 0, "id": "call_1", "type": "custom", "custom": { "name": "query", "input": "" } })),
        delta(json!({ "index": 0, "custom": { "input": "pick {" } })),
        delta(json!({ "index": 0, "custom": { "input": "*\n" } })),
        chunk(json!({}), Some("tool_calls")),
    ];
    read(OpenaiChat, &events)
}

#[test]
fn chat_completions_has_custom_calls_too() {
    let call = json!({ "id": "call_1", "type": "custom", "custom": { "name": "query", "input": "pick {*\n" } });
    let body = json!({ "choices": [{ "message": { "tool_calls": [call] }, "finish_reason": "tool_calls" }] });
    for reply in [chat_custom(), whole(&body)] {
        assert_eq!(calls(&reply), [("query", json!("pick {*\n"))]);
        assert!(!reply.has_errors());
    }
}

fn encode(dialect: Dialect, history: &[Message]) -> EncodedRequest {
    dialect.encode(&RequestSpec {
        host: "http://127.0.0.1:1",
        model: "m",
        max_tokens: None,
        max_output: None,
        temperature: None,
        system: None,
        effort: None,
        tools: &[],
        choice: &ToolChoice::Auto,
        parallel: true,
        history,
        contents: &Contents::default(),
        extra_body: &Fields::new(),
        adaptations: &[],
    })
}

/// The request that goes on from `reply`, with an error result for each call.
fn next_request(reply: &Reply, from: Dialect, to: Dialect) -> String {
    let mut history = vec![Message::User { text: "Go".into(), attachments: Vec::new() }];
    history.push(Message::whole(reply, encode(from, &history).origin));
    history.extend(reply.client_calls().map(|(block, _)| Message::Result { block, result: ToolResult::error("No.") }));
    encode(to, &history).body
}

fn faults(reply: &Reply, request: &str) -> Vec<Code> {
    let mut tracker = CallTracker::default();
    tracker.note(1, "request 1".into(), reply);
    let followed = tracker.check(&ReturnedCalls::read("", request), |text| text);
    followed[0].1.iter().map(|fault| fault.code).collect()
}

#[test]
fn each_kind_of_call_goes_back_to_its_provider_as_it_came_with_a_result_of_its_kind() {
    let reply = whole(&response(all_four()));
    let request = next_request(&reply, OpenaiResponses, OpenaiResponses);
    let sent = &serde_json::from_str::<Value>(&request).unwrap()["input"];
    for (at, item) in all_four().as_array().unwrap().iter().enumerate() {
        for key in ["type", "call_id", "name", "input", "operation", "action"] {
            assert_eq!(sent[1 + at][key], item[key]);
        }
        assert_eq!(sent[5 + at]["type"], format!("{}_output", item["type"].as_str().unwrap()));
    }
    assert_eq!(faults(&reply, &request), []);

    let request = next_request(&chat_custom(), OpenaiChat, OpenaiChat);
    assert!(request.contains(r#""type":"custom","custom":{"name":"query","input":"pick {*\n"}"#), "{request}");
    assert_eq!(faults(&chat_custom(), &request), []);
}

#[test]
fn another_provider_gets_free_text_inside_an_object() {
    let request = next_request(&whole(&response(all_four())), OpenaiResponses, Dialect::Anthropic);
    assert!(request.contains(r#""input":{"input":"pick *\n"}"#), "{request}");
}

#[test]
fn a_client_is_blamed_for_changed_text_and_a_missing_result_but_not_for_dropping_a_null() {
    let reply = whole(&response(all_four()));
    let request = next_request(&reply, OpenaiResponses, OpenaiResponses);
    for (from, to, expected) in [
        (r"pick *\n", "pick *", vec![Code::InputChanged]),
        ("ls -l", "ls", vec![Code::InputChanged]),
        ("apply_patch_call_output", "other_output", vec![Code::ResultMissing]),
        (r#","timeout_ms":null"#, "", vec![]),
    ] {
        assert!(request.contains(from));
        assert_eq!(faults(&reply, &request.replace(from, to)), expected, "{from}");
    }
}
