//! The transcripts of Claude Code and Codex.

use blockstop_engine::importer::ImportSource;
use blockstop_recording::import::files::read_responses;
use blockstop_recording::import::imported::{Imported, Keep};
use blockstop_view::moment::Seek;
use blockstop_wire::input::Verdict;
use serde_json::{Value, json};

use crate::masking::{KEY, connect};
use crate::support::world::World;
use crate::{assert_holds, assert_lacks};

const NOON: &str = "2026-03-01T12:00:00.000Z";

fn file(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn import(text: &str) -> Vec<Imported> {
    let mut all = Vec::new();
    let mut keep = |imported| {
        all.push(imported);
        true
    };
    read_responses(text.as_bytes(), Keep::Replies, &mut keep).unwrap();
    all
}

/// Each reply in a line: its text, its calls, how it ended and its findings.
fn replies(text: &str) -> Vec<String> {
    let describe = |imported: &Imported| {
        let reply = &imported.decoded.reply;
        let calls =
            reply.calls().map(|(_, call)| format!("{} {}", call.name, call.verdict.as_ref().map_or("", Verdict::name)));
        let findings = reply.findings.iter().map(|finding| finding.code.name().to_owned());
        let parts = [reply.text()].into_iter().chain(calls).chain(imported.summary.ending.clone()).chain(findings);
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
    };
    import(text).iter().map(describe).collect()
}

fn with(mut line: Value, key: &str, value: impl Into<Value>) -> Value {
    line[key] = value.into();
    line
}

fn block(id: &str, block: Value, stop: Option<&str>) -> Value {
    let usage = json!({ "input_tokens": 40, "output_tokens": if stop.is_some() { 25 } else { 1 } });
    let message = json!({ "id": id, "model": "claude-x", "content": [block], "stop_reason": stop, "usage": usage });
    json!({ "parentUuid": null, "type": "assistant", "message": message, "timestamp": NOON })
}

fn says(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn uses(name: &str, input: Value) -> Value {
    json!({ "type": "tool_use", "id": format!("toolu_{name}"), "name": name, "input": input })
}

fn user(content: Value) -> Value {
    json!({ "parentUuid": null, "type": "user", "message": { "role": "user", "content": content } })
}

fn answered() -> Value {
    user(json!([{ "type": "tool_result", "tool_use_id": "toolu_Read", "content": "Text" }]))
}

fn conversation() -> Vec<Value> {
    vec![
        json!({ "type": "summary", "summary": "Tidying up", "leafUuid": "0" }),
        user(json!("Tidy up")),
        block("one", says("Looking."), None),
        block("one", uses("Read", json!({ "path": "a" })), None),
        answered(),
        with(block("aside", says("From a subagent."), None), "isSidechain", true),
        block("one", uses("List", json!({})), Some("tool_use")),
        block("two", says("Done."), None),
    ]
}

#[test]
fn the_lines_of_one_message_are_one_reply_whatever_stands_between_them() {
    let text = file(&conversation());
    assert_eq!(
        replies(&text),
        ["Looking., Read valid, List valid, tool_use", "From a subagent., end_turn", "Done., end_turn"]
    );
    let first = &import(&text)[0];
    let reply = &first.decoded.reply;
    assert_eq!((reply.model.as_deref(), reply.usage.input, reply.usage.output), (Some("claude-x"), Some(40), Some(25)));
    assert_eq!((first.line(), first.summary.started_at), (Some(3), 1_772_366_400_000));
}

#[test]
fn messages_that_a_gateway_gave_one_id_stay_apart() {
    let again = || block("same", says("Yes."), Some("end_turn"));
    assert_eq!(replies(&file(&[again(), user(json!("Sure?")), again()])), ["Yes., end_turn"; 2]);
    let written_twice = with(again(), "uuid", "1");
    assert_eq!(replies(&file(&[written_twice.clone(), written_twice])), ["Yes., end_turn"]);
}

#[test]
fn an_input_that_was_broken_stays_broken_and_its_finding_points_at_its_line() {
    let unparsed =
        |raw: &str, length: usize| uses("Edit", json!({ "__unparsedToolInput": { "raw": raw, "len": length } }));
    let text = file(&[
        block("one", says("Editing."), None),
        block("one", unparsed(r#"{"a": b}"#, 8), Some("tool_use")),
        block("two", unparsed(r#"{"a": "long"#, 9000), Some("max_tokens")),
    ]);
    let all = import(&text);
    assert_eq!(replies(&text)[0], "Editing., Edit invalid, tool_use, invalid-json");
    let place = all[0].place_of(&all[0].decoded.reply.findings[0]).unwrap();
    assert_eq!((place.line, place.byte as usize), (2, text.find('\n').unwrap() + 1));
    assert_holds!(replies(&text)[1], "Edit cut", "token-limit", "not-recorded");
}

#[test]
fn of_its_own_messages_only_a_failed_request_is_an_exchange() {
    let own = |text: &str| {
        let mut line = block("own", says(text), Some("stop_sequence"));
        line["message"]["model"] = "<synthetic>".into();
        line
    };
    let refusal = r#"API Error: 400 {"type":"error","error":{"type":"invalid_request_error","message":"Not so"}}"#;
    let text = file(&[
        own("No response requested."),
        with(own(refusal), "isApiErrorMessage", true),
        with(own("Request timed out"), "isApiErrorMessage", true),
    ]);
    assert_eq!(replies(&text), ["HTTP 400, provider-error", "error, provider-error"]);
    assert_holds!(import(&text)[0].decoded.reply.findings[0].message, "invalid_request_error: Not so");
}

#[test]
fn a_printed_run_gives_each_reply_once_and_keeps_its_fragments() {
    let event = |event: Value| json!({ "type": "stream_event", "event": event, "parent_tool_use_id": null });
    let fragment = |json: &str| {
        event(
            json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "input_json_delta", "partial_json": json } }),
        )
    };
    let begun = |id: &str| {
        vec![
            event(json!({ "type": "message_start", "message": { "id": id, "content": [] } })),
            event(json!({ "type": "content_block_start", "index": 0, "content_block": uses("Read", json!({})) })),
            fragment(r#"{"path":"#),
        ]
    };
    let ended = vec![
        fragment(r#" "a"}"#),
        block("one", uses("Read", json!({ "path": "a" })), None),
        event(json!({ "type": "content_block_stop", "index": 0 })),
        event(json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" } })),
        answered(),
        event(json!({ "type": "message_stop" })),
    ];
    let broke_off = vec![event(json!({ "type": "message_stop" })), block("three", says("Long"), None)];
    let start = vec![json!({ "type": "system", "subtype": "init" })];
    let end = vec![json!({ "type": "result", "subtype": "success", "stop_reason": "max_tokens" })];
    let text = file(&[start, begun("one"), ended, begun("two"), broke_off, end].concat());
    assert_eq!(
        replies(&text),
        ["Read valid, tool_use", "Read cut, dropped, connection-dropped, input-cut", "Long, max_tokens, token-limit"]
    );
    assert_eq!(import(&text)[0].decoded.reply.calls().next().unwrap().1.fragments.len(), 2);
}

fn entry(kind: &str, payload: Value) -> Value {
    json!({ "timestamp": NOON, "type": kind, "payload": payload })
}

fn function(name: &str, arguments: &str) -> Value {
    json!({ "type": "function_call", "name": name, "arguments": arguments, "call_id": format!("call_{name}") })
}

fn output() -> Value {
    json!({ "type": "function_call_output", "call_id": "call_run", "output": "Ran" })
}

fn message(role: &str, text: &str) -> Value {
    json!({ "type": "message", "role": role, "content": [{ "type": "output_text", "text": text }] })
}

fn counted(total: u64, output: u64) -> Value {
    let last = json!({ "input_tokens": 100, "cached_input_tokens": 60, "output_tokens": output });
    entry(
        "event_msg",
        json!({ "type": "token_count", "info": { "total_token_usage": total, "last_token_usage": last } }),
    )
}

fn rollout() -> Vec<Value> {
    let item = |item| entry("response_item", item);
    vec![
        entry("session_meta", json!({ "id": "0" })),
        item(message("user", "Tidy up")),
        entry("turn_context", json!({ "model": "gpt-x" })),
        item(json!({ "type": "reasoning", "summary": [], "content": null, "encrypted_content": "sealed" })),
        item(function("run", "{}")),
        item(function("list", r#"{"a": b}"#)),
        item(output()),
        counted(1, 11),
        counted(1, 11),
        item(message("assistant", "Done.")),
        counted(2, 22),
        entry("compacted", json!({ "replacement_history": [message("assistant", "Before")] })),
        item(function("wait", "{}")),
        entry("event_msg", json!({ "type": "turn_aborted", "reason": "interrupted" })),
        entry("event_msg", json!({ "type": "error", "message": "unexpected status 429: Slow down" })),
        entry(
            "event_msg",
            json!({ "type": "task_complete", "error": { "message": "unexpected status 429: Slow down" } }),
        ),
    ]
}

#[test]
fn a_rollout_gives_a_reply_for_each_run_of_the_models_items() {
    let text = file(&rollout());
    assert_eq!(
        replies(&text),
        [
            "run valid, list invalid, completed, invalid-json",
            "Done., completed",
            "wait valid, completed",
            "HTTP 429, provider-error"
        ]
    );
    let all = import(&text);
    let first = &all[0].decoded.reply;
    assert_eq!(
        (first.model.as_deref(), first.usage.input, first.usage.cache_read),
        (Some("gpt-x"), Some(40), Some(60))
    );
    assert_eq!(all[0].place_of(&first.findings[0]).unwrap().line, 6);
    assert_eq!(
        all.iter().map(|one| one.decoded.reply.usage.output).collect::<Vec<_>>(),
        [Some(11), Some(22), None, None]
    );
}

#[test]
fn a_reply_that_failed_after_its_reasoning_is_not_shown_as_finished() {
    let thought = entry("response_item", json!({ "type": "reasoning", "summary": [] }));
    let ended = |event| replies(&file(&[thought.clone(), entry("event_msg", event)]));
    assert_eq!(
        ended(json!({ "type": "error", "message": "Gone" })),
        ["dropped, connection-dropped", "error, provider-error"]
    );
    assert_eq!(ended(json!({ "type": "turn_aborted" })), ["completed"]);
}

#[test]
fn older_rollouts_are_read_too() {
    let head = json!({ "id": "0", "timestamp": NOON, "instructions": null });
    let bare =
        [head, json!({ "record_type": "state" }), function("run", "{}"), output(), message("assistant", "Done.")];
    assert_eq!(replies(&file(&bare)), ["run valid, completed", "Done., completed"]);
    assert_eq!(import(&file(&bare))[1].summary.started_at, 1_772_366_400_000);

    let item = |item| entry("response_item", item);
    let counted_first = [
        counted(1, 11),
        item(function("run", "{}")),
        item(output()),
        counted(2, 22),
        item(message("assistant", "Done.")),
    ];
    let counts: Vec<_> = import(&file(&counted_first)).iter().map(|one| one.decoded.reply.usage.output).collect();
    assert_eq!(counts, [Some(11), Some(22)]);
}

#[test]
fn how_the_file_was_saved_changes_nothing() {
    for lines in [conversation(), rollout()] {
        let text = file(&lines);
        for saved in [
            format!("\u{feff}{text}"),
            text.replace('\n', "\r\n"),
            text.replace('\n', "\n\n"),
            format!("$ cat saved.jsonl\n{text}$ "),
            format!("{text}{}", &lines[3].to_string()[..70]),
            text.trim_end().to_owned(),
            lines.iter().map(|line| format!("{line:#}\n")).collect(),
        ] {
            assert_eq!(replies(&saved), replies(&text), "{saved}");
        }
    }
}

#[test]
fn a_file_cut_anywhere_gets_no_finding_for_it() {
    let text = file(&[
        block("one", says("Looking."), Some("tool_use")),
        block("one", uses("Read", json!({})), Some("tool_use")),
    ]);
    for end in text.find('\n').unwrap() + 2..text.len() {
        assert_eq!(import(&text[..end])[0].decoded.reply.findings, [], "{end}");
    }
}

#[test]
fn a_damaged_line_is_said_to_be_unread() {
    let mut lines: Vec<_> = conversation().iter().map(Value::to_string).collect();
    lines[3].truncate(90);
    assert_holds!(import(&lines.join("\n"))[0].decoded.reply.findings[0].message, "Line 4 is damaged");
}

#[tokio::test]
async fn an_imported_transcript_keeps_its_lines_and_no_known_key() {
    let world = World::new().await;
    connect(&world, "").await;
    let text = file(&[user(json!("Go")), block("one", uses("Run", json!({ "key": KEY })), Some("max_tokens"))]);
    let capture = world.engine.importer.import(ImportSource::Text(text), &|_| ()).unwrap().capture.unwrap();
    let view = world.client.inspector.view(world.rows(capture)[0].id, Seek::Now).unwrap();
    assert_holds!(view.findings[0].spot.as_ref().unwrap(), "line 2");
    assert_holds!(view.origin.unwrap(), "Claude Code");
    assert_lacks!(world.stored_bytes(), KEY);
}
