//! `blockstop inspect`, as a process.

#![cfg(test)]

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const WHOLE: &str = r#"data: {"type":"message_start","message":{"id":"m"}}

data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"order","input":{}}}

data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"東\":\n 123456789012345678901234567890}"}}

data: {"type":"content_block_stop","index":0}

data: {"type":"message_delta","delta":{"stop_reason":"tool_use"}}

data: {"type":"message_stop"}

"#;

/// Runs it in a folder that holds `files`, the first of which is also its standard input.
fn inspect(files: &[(&str, &[u8])], args: &[&str]) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    files.iter().for_each(|(name, bytes)| std::fs::write(path(name), bytes).unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_blockstop"));
    command
        .arg("inspect")
        .args(args)
        .current_dir(&folder)
        .env("BLOCKSTOP_HOME", path("home"))
        .env("AWS_EC2_METADATA_DISABLED", "true");
    let output = command.stdin(Stdio::from(std::fs::File::open(path(files[0].0)).unwrap())).output().unwrap();
    assert!(!Path::exists(&path("home")), "inspect stored something");
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
fn each_response_is_one_line_with_its_numbers_exact_in_any_marked_encoding() {
    let utf16: Vec<u8> = format!("\u{feff}{WHOLE}{WHOLE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (code, out, _) = inspect(&[("a.sse", WHOLE.as_bytes()), ("b.sse", &utf16)], &["--json", "-", "."]);
    assert_eq!((code, out.lines().count()), (0, 4));
    for line in out.lines() {
        assert!(line.contains(r#""input":{"東":  123456789012345678901234567890}"#), "{line}");
        assert_eq!(serde_json::from_str::<Value>(line).unwrap()["findings"], json!([]));
    }
}

#[test]
fn the_report_points_at_the_byte_and_keeps_escapes_off_the_terminal() {
    let broken = WHOLE.replace("\\n 123", " \\u001b[2J");
    let (code, out, _) = inspect(&[("a.sse", broken.as_bytes())], &["a.sse"]);
    assert_eq!(code, 1);
    assert!(
        out.contains("\n               {\"東\": \\u{1b}[2J") && out.contains("\n                      ^ byte 8\n"),
        "{out}"
    );
    assert!(out.contains("error invalid-json  event 2"), "{out}");
}

#[test]
fn what_is_no_stream_is_named_and_the_other_files_are_still_read() {
    let files: [(_, &[u8]); 4] =
        [("a", b"<!doctype html>"), ("b", b""), ("c", b"\x1f\x8b\x08\0"), ("d", WHOLE.as_bytes())];
    let (code, out, err) = inspect(&files, &["--json", ".", "missing"]);
    assert_eq!((code, out.lines().count()), (2, 1));
    assert!(
        ["an HTML page", "nothing at all", "gzip", "missing: it cannot be read"]
            .iter()
            .all(|cause| err.contains(cause)),
        "{err}"
    );
}

#[test]
fn a_flaw_after_a_placeholder_is_placed_in_the_raw_text() {
    let item =
        |arguments: &str| json!({ "type": "function_call", "call_id": "c", "name": "t", "arguments": arguments });
    let delta =
        |delta: &str| json!({ "type": "response.function_call_arguments.delta", "output_index": 0, "delta": delta });
    let events = [
        json!({ "type": "response.created", "response": { "id": "r" } }),
        json!({ "type": "response.output_item.added", "output_index": 0, "item": item("") }),
        delta("{}"),
        delta(r#"{"a":"東x"}"#),
        json!({ "type": "response.output_item.done", "output_index": 0, "item": item(r#"{"a":"東y"}"#) }),
        json!({ "type": "response.completed", "response": { "status": "completed" } }),
    ];
    let stream: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    let (code, out, err) = inspect(&[("a.sse", stream.as_bytes())], &["a.sse"]);
    assert!(code == 1 && out.contains("^ byte 11\n"), "{out}{err}");
}

#[test]
fn a_warning_fails_only_when_asked_and_a_note_never_does() {
    let warned = WHOLE.replace(r#""stop_reason":"tool_use""#, r#""stop_reason":"end_turn""#);
    let files = [("warned", warned.as_bytes()), ("noted", WHOLE.trim_end().as_bytes())];
    let runs: [&[_]; 3] = [&["warned"], &["--fail-on", "warning", "warned"], &["--fail-on", "warning", "noted"]];
    assert_eq!(runs.map(|args| inspect(&files, args).0), [0, 1, 0]);
}
