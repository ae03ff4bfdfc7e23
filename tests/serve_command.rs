//! `blockstop serve FILE -- COMMAND`.

use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::client::ASKS;
use crate::support::speak::Reply;
use crate::support::world::{World, run};
use crate::tap_command::put_program;
use crate::{assert_holds, assert_lacks};

/// `ask BODY [PATH]` sends a request to Anthropic's API.
const ASK: &str = r#"ask() { curl -s -d "$1" "$ANTHROPIC_BASE_URL/v1/messages$2"; }"#;

fn served(world: &World, script: &str) -> Command {
    let mut command = world.command(&["serve", "folder/reply", "--", "sh", "-c", &format!("{ASK}\n{script}")]);
    command.env("ASKS", ASKS);
    command
}

async fn with_one_call() -> World {
    let world = World::new().await;
    world.put("reply", Reply::new().reads("in.txt").speak(world.dialect).bytes());
    world
}

fn going_on(path: &str, answer: Value) -> String {
    let call = json!({ "type": "tool_use", "id": "call_0", "name": "read_file", "input": { "path": path } });
    let messages = json!([
        { "role": "user", "content": "Go" }, { "role": "assistant", "content": [call] }, { "role": "user", "content": answer },
    ]);
    json!({ "model": "test-model", "messages": messages }).to_string()
}

#[tokio::test]
async fn each_recording_is_served_once_and_a_finding_or_a_failure_of_the_command_exits_1() {
    let world = with_one_call().await;
    let result = json!([{ "type": "tool_result", "tool_use_id": "call_0", "content": "Asakusa" }]);
    for (next, status, code, said) in [
        (going_on("in.txt", result.clone()), 0, 0, "No findings"),
        (going_on("in.txt", result.clone()), 7, 1, "failed with status 7"),
        (going_on("in", result), 0, 1, "input-changed"),
        (going_on("in.txt", json!("Go on")), 0, 1, "result-missing"),
    ] {
        let script = format!(r#"ask "$ASKS" /count_tokens; ask "$ASKS"; ask "$NEXT"; exit {status}"#);
        let output = run(served(&world, &script).env("NEXT", next)).await;
        assert_eq!((output.code, output.out.matches("read_file").count()), (code, 1), "{}", output.err);
        assert_holds!(output.out, r#"{"input_tokens":"#, "Done.");
        assert_holds!(output.err, "served 1 of 1 recording", "1 request after the last one", said);
    }
}

#[tokio::test]
async fn a_side_request_that_comes_early_gets_its_own_recording() {
    let world = World::new().await;
    let main = ASKS.replacen('{', r#"{"tools": [{"name": "read_file", "input_schema": {}}], "#, 1);
    let entry = |request: &str, text| {
        let body = String::from_utf8(Reply::text(text).speak(world.dialect).bytes()).unwrap();
        json!({
            "request": { "method": "POST", "url": "http://127.0.0.1/v1/messages", "postData": { "text": request } },
            "response": { "status": 200, "content": { "text": body } },
        })
    };
    world.put("reply", json!({ "log": { "entries": [entry(&main, "M"), entry(ASKS, "T")] } }).to_string());
    let output = run(served(&world, r#"ask "$ASKS"; ask "$MAIN""#).env("MAIN", main)).await;
    assert!(output.out.find(r#""T""#).unwrap() < output.out.find(r#""M""#).unwrap(), "{}", output.out);
    assert_holds!(output.err, "served 2 of 2 recordings");
}

#[tokio::test]
async fn the_command_has_none_of_the_users_keys_and_no_base_url_but_ours() {
    let world = with_one_call().await;
    let theirs = &world.provider.url;
    let dotenv = format!("OPENAI_API_BASE={theirs}\nANTHROPIC_BASE_URL={theirs}\nGROQ_API_KEY=real\n");
    std::fs::write(world.root.path().join(".env"), dotenv).unwrap();
    put_program(&world, "bin/codex", r#"echo "codex $*""#);
    let mut command = served(&world, "env; HOME=/elsewhere codex");
    command.env("PATH", format!("{}:{}", world.path("bin").display(), std::env::var("PATH").unwrap()));
    for name in ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"] {
        command.env(name, "real-secret");
    }
    command.env("OPENAI_BASE_URL", theirs).env("GOOGLE_GEMINI_BASE_URL", "no address").env("WEATHER_API_KEY", "own");
    let output = run(command.env("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true")).await;
    assert_lacks!(output.out, "real-secret", &format!("{theirs}\n"), &format!("{theirs}/"));
    for name in ["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "OPENAI_API_BASE", "GOOGLE_GEMINI_BASE_URL"] {
        assert_holds!(output.out, &format!("{name}=http://127.0.0.1:"));
    }
    assert_holds!(output.out, "GROQ_API_KEY=sk-made-up", "OPENAI_API_KEY=sk-made-up", "WEATHER_API_KEY=own");
    assert_holds!(output.out, "ENDPOINT_URLS=false", r#"codex -c openai_base_url="http://127.0.0.1:"#);
    assert_holds!(output.err, "no request to a model");
}

#[tokio::test]
async fn a_placeholder_with_an_error_is_no_half_call_and_a_thread_need_not_repeat_the_call() {
    let world = World::new().await;
    world.put(
        "reply",
        Reply::new().calls("read_file", r#"{"path": "in"#).stops("max_tokens").speak(world.dialect).bytes(),
    );
    let result = json!([{ "type": "tool_result", "tool_use_id": "call_0", "content": "Cut", "is_error": true }]);
    let repaired = going_on("in", result.clone());
    let thread = json!({ "type": "continue", "previous_message_id": "msg_1" });
    let in_thread =
        json!({ "model": "test-model", "thread": thread, "messages": [{ "role": "user", "content": result }] });
    for (next, code) in [(repaired.replace("path", "unparsed"), 0), (in_thread.to_string(), 0), (repaired, 1)] {
        let output = run(served(&world, r#"ask "$ASKS"; ask "$NEXT""#).env("NEXT", &next)).await;
        assert_eq!(output.code, code, "{next}: {}", output.err);
    }
}
