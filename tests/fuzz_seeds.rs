//! Writes the inputs that `scripts/fuzz` starts from, in a folder for each parser under the one that it is given.
#![allow(dead_code, unused_imports, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

// With it here, each build of the workspace shows that the fuzzer still compiles.
#[path = "../fuzz/properties.rs"]
mod properties;
mod support;

use std::path::PathBuf;

use blockstop_recording::demo::file::Demo;
use blockstop_wire::Dialect;
use blockstop_wire::any_dialect::unwrap_event;
use blockstop_wire::frame::Framer;
use serde_json::json;

use support::cassette::{Recorded, Recorder, Style};
use support::print::{events, forms, node};
use support::speak::Reply;

const INPUT: &str = r#"{"a": ["東京\n\ud83d\ude00", -1.5e3, true, null], "b": {}}"#;

/// Events that no reply of the tests' own is spoken in, each list with its dialect.
const RARER: [(Dialect, &str); 3] = [
    (
        Dialect::OpenaiResponses,
        r#"{"type":"response.created","response":{"id":"r","tools":[{"type":"shell","environment":{"type":"local"}}]}}
{"type":"response.output_item.added","output_index":0,"item":{"type":"custom_tool_call","call_id":"a","name":"t"}}
{"type":"response.custom_tool_call_input.delta","output_index":0,"delta":"*** Begin Patch\n+a"}
{"type":"response.custom_tool_call_input.done","output_index":0,"input":"*** Begin Patch\n+a"}
{"type":"response.output_item.added","output_index":1,"item":{"type":"apply_patch_call","call_id":"b"}}
{"type":"response.apply_patch_call_operation_diff.delta","output_index":1,"delta":"-a"}
{"type":"response.output_item.added","output_index":2,"item":{"type":"shell_call","call_id":"c"}}
{"type":"response.shell_call_command.added","output_index":2,"command_index":0,"command":""}
{"type":"response.shell_call_command.delta","output_index":2,"command_index":0,"delta":"ls"}
{"type":"response.output_item.done","output_index":2,"item":{"type":"shell_call","action":{"commands":["ls"]}}}
{"type":"response.completed","response":{"output":[{"type":"apply_patch_call","operation":{"type":"update_file"}}]}}
"#,
    ),
    (
        Dialect::OpenaiChat,
        r#"{"choices":[{"delta":{"tool_calls":[{"index":1,"id":"a","custom":{"name":"t","input":"x"}}]}}]}
{"choices":[{"delta":{"function_call":{"name":"u","arguments":"{}"}},"finish_reason":"function_call"}]}
"#,
    ),
    (
        Dialect::BedrockInvoke,
        r#"{"contentBlockDelta":{"delta":{"text":"a"},"contentBlockIndex":0}}
{"contentBlockStop":{"contentBlockIndex":0}}
{"messageStop":{"stopReason":"end_turn"}}
"#,
    ),
];

fn main() {
    let root = PathBuf::from(std::env::args_os().nth(1).unwrap());
    let mut written = 0;
    let mut seed = |parsers: &[&str], bytes: &[u8]| {
        for parser in parsers {
            std::fs::create_dir_all(root.join(parser)).unwrap();
            std::fs::write(root.join(parser).join(written.to_string()), bytes).unwrap();
            written += 1;
        }
    };
    seed(&["snapshot"], INPUT.as_bytes());
    seed(&["markdown"], include_bytes!("../docs/formatting.md"));
    let calls = Reply::new().thinks("Hm", "sig").says("Yes").calls("t", INPUT).calls("u", "");
    // Twelve characters make a fragment, so the placeholder is one by itself.
    let habit = Reply::new().calls("t", format!("{:12}{INPUT}", "{}"));
    let replies = [calls, habit, Reply::text("No").stops("max_tokens")];
    for (dialect, reply) in Dialect::ALL.into_iter().flat_map(|it| replies.iter().map(move |reply| (it, reply))) {
        let (body, mut dump) = (reply.speak(dialect).bytes(), String::new());
        let line = &mut |frame: &blockstop_wire::frame::Frame| match (dialect, frame.name) {
            (Dialect::BedrockInvoke, _) => dump += &(unwrap_event(frame.name, frame.data).unwrap().event + "\n"),
            (Dialect::BedrockConverse, Some(name)) => dump += &format!("{{\"{name}\": {}}}\n", frame.data),
            _ => dump += &format!("{}\n", frame.data),
        };
        Framer::default().push(&body, line).unwrap();
        let request = json!({ "messages": [], "tools": [{ "name": "t", "input_schema": { "required": ["c"] } }] });
        let request = json!({ "url": "http://127.0.0.1/v1/messages", "postData": { "text": request.to_string() } });
        let entry = json!({ "request": request, "response": { "status": 200, "content": { "text": dump } } });
        seed(&["framing", "import"], &body);
        seed(&["framing", "import", dialect.name()], dump.as_bytes());
        seed(&[dialect.name()], dialect.api().overloaded.as_bytes());
        seed(&["import"], json!({ "log": { "entries": [entry] } }).to_string().as_bytes());
    }
    for dialect in Dialect::ALL {
        let events = events(&Reply::new().calls("t", INPUT).speak(dialect).bytes());
        forms(&events).iter().for_each(|(_, log)| seed(&["import"], log.as_bytes()));
        seed(&["import"], events.iter().map(|event| node(event, 2) + "\n...\n").collect::<String>().as_bytes());
    }
    for (recorder, dialect) in Recorder::ALL.into_iter().flat_map(|it| Dialect::ALL.map(|dialect| (it, dialect))) {
        let exchange = [Recorded::of(replies[0].speak(dialect).bytes())];
        for style in Style::ALL.into_iter().filter(|_| recorder.can_save(&exchange[0].body)) {
            seed(&["import"], recorder.write(style, &exchange).as_bytes());
        }
    }
    seed(
        &["import"],
        b"interactions:\n- request: &a {uri: /chat}\n  response: {<<: *a, parsed_body: {choices: [*a]}}\n",
    );
    let (call, result) = (
        json!({ "type": "tool_use", "id": "a", "name": "t", "input": {} }),
        json!({ "type": "tool_result", "tool_use_id": "b" }),
    );
    let messages =
        [json!({ "id": "m", "role": "assistant", "content": [call] }), json!({ "role": "user", "content": [result] })];
    let lines =
        messages.each_ref().map(|message| format!("{}\n", json!({ "type": message["role"], "message": message })));
    seed(&["import"], lines.concat().as_bytes());
    let item = json!({ "type": "function_call", "call_id": "a", "name": "t", "arguments": INPUT });
    seed(&["import"], json!({ "type": "response_item", "payload": item }).to_string().as_bytes());
    let request = json!({ "url": "http://127.0.0.1/v1/messages", "postData": { "text": json!({ "messages": messages }).to_string() } });
    let refusal = json!({ "status": 400, "content": { "text": "messages.1.content.0: unexpected `tool_use_id`" } });
    seed(
        &["import"],
        json!({ "log": { "entries": [{ "request": request, "response": refusal }] } }).to_string().as_bytes(),
    );
    for (dialect, events) in RARER {
        seed(&["import", dialect.name()], events.as_bytes());
    }
    let argument = |path: &str| json!({ "jsonPath": path, "stringValue": "x", "willContinue": true });
    let parts = json!([
        { "functionCall": { "name": "t", "partialArgs": (["$.a[1]", "$['b c'].d", "$.a[0]"].map(argument)) } },
        { "functionCall": {}, "thoughtSignature": "sig" },
        { "executableCode": { "code": "1" } },
        { "codeExecutionResult": { "output": "1" } },
    ]);
    let candidate = json!({ "content": { "parts": parts }, "finishReason": "MALFORMED_FUNCTION_CALL" });
    seed(&["gemini", "import"], json!({ "response": { "candidates": [candidate] } }).to_string().as_bytes());
    seed(
        &["ollama", "import"],
        br#"{"response":"A","done":false}
{"error":"error parsing tool call: raw='{'"}"#,
    );
    seed(&["blockstop"], include_bytes!("fixtures/2.blockstop"));
    seed(&["blockstop"], include_bytes!("../demos/1-split-mid-key.toml"));
    seed(&["blockstop"], include_bytes!("../demos/4-network-drop.toml"));
    for demo in Demo::bundled() {
        let mut file = Vec::new();
        demo.unwrap().write(&mut file).unwrap();
        seed(&["blockstop", "import"], &file);
    }
}
