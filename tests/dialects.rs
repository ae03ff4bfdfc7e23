//! Each dialect spoken live, and conversations that move between them.

use blockstop_app::chat::header::TokenCounts;
use blockstop_app::chat::watcher::Watcher;
use blockstop_engine::saved::connection::{Connection, Route};
use blockstop_wire::Dialect::{self, BedrockConverse, BedrockInvoke, Ollama, OpenaiChat, OpenaiResponses};
use blockstop_wire::request::ToolChoice;
use serde_json::json;

use crate::support::provider::{Answer, Provider};
use crate::support::speak::{Reply, frame, has_raw_inputs};
use crate::support::world::{World, route, run};
use crate::{assert_holds, assert_lacks};

fn configure(world: &World, change: impl FnOnce(&mut Connection)) {
    world.change(|options| {
        if let Route::Named(connection) = &mut options.route {
            change(connection);
        }
    });
}

#[tokio::test]
async fn thinking_and_parallel_calls_made_in_one_dialect_give_a_valid_request_in_every_other() {
    let input = r#"{"path": "in.txt", "n": 123456789012345678901234567890}"#;
    let reply = Reply::new()
        .thinks("Ponder", "sig-1")
        .says("Narration")
        .calls_as("functions.read:0", "read_file", input)
        .calls("read_file", "{oops}");
    for (from, to) in Dialect::ALL.into_iter().flat_map(|from| Dialect::ALL.map(|to| (from, to))) {
        let world = World::speaking(from).await;
        world.provider.will_say(reply.clone());
        world.turn("Go").await;
        let signatures = usize::from(from != Ollama);
        assert_holds!(world.provider.last().text, "Ponder", "old content");
        assert_eq!(world.provider.last().text.contains("sig-1"), signatures == 1);
        assert_eq!(
            Watcher::new(&world.engine, world.id).next().await.unwrap().header.unwrap().tokens,
            Some(TokenCounts { input: 20, cached: 0, output: 30 }),
            "{from:?}"
        );

        let other = Provider::start(to).await;
        other.will_say(reply.clone());
        world.change(|options| options.route = route(to, &other.url));
        world.turn("Elsewhere").await;
        let first = &other.requests()[0].text;
        let flaw = if has_raw_inputs(&from) { "invalid at byte 1" } else { "invalid at byte 0" };
        assert_holds!(first, "Narration", "old content", "123456789012345678901234567890", flaw);
        assert_lacks!(first, "sig-1", "Ponder", "oops");

        world.change(|options| options.route = route(from, &world.provider.url));
        world.turn("Back").await;
        assert_eq!(world.provider.last().text.matches("sig-1").count(), signatures, "{from:?} by way of {to:?}");
    }
}

#[tokio::test]
async fn each_dialect_has_its_path_its_key_and_its_tool_choice() {
    let model = "arn:aws:bedrock:us-west-2:1:profile/m-v1:0";
    let encoded = "/model/arn%3Aaws%3Abedrock%3Aus-west-2%3A1%3Aprofile%2Fm-v1%3A0";
    for (dialect, path, choice) in [
        (
            BedrockInvoke,
            format!("{encoded}/invoke-with-response-stream"),
            r#""tool_choice":{"type":"tool","name":"read_file"}"#,
        ),
        (BedrockConverse, format!("{encoded}/converse-stream"), r#""toolChoice":{"tool":{"name":"read_file"}}"#),
        (
            OpenaiChat,
            "/chat/completions".into(),
            r#""tool_choice":{"type":"function","function":{"name":"read_file"}}"#,
        ),
        (OpenaiResponses, "/responses".into(), r#""tool_choice":{"type":"function","name":"read_file"}"#),
    ] {
        let world = World::speaking(dialect).await;
        let url = format!("{}/base/", world.provider.url);
        let mut chat = world.command(&[
            "chat",
            "--api",
            dialect.name(),
            "--base-url",
            &url,
            "--model",
            model,
            "--folder",
            "folder",
            "--tool-choice",
            "read_file",
            "Go",
        ]);
        let output =
            run(chat.env(dialect.vendor().key_variable, "key-for-this").env("ANTHROPIC_API_KEY", "key-for-another"))
                .await;
        let request = world.provider.last();
        assert_eq!(
            (output.out.as_str(), request.path, request.headers["authorization"].as_str()),
            ("Done.\n", format!("/base{path}"), "Bearer key-for-this")
        );
        assert_holds!(request.text, choice);
        assert_lacks!(format!("{:?}", request.headers), "key-for-another");
    }
}

#[tokio::test]
async fn a_limit_or_a_filter_changes_nothing_in_any_dialect() {
    for (dialect, (reason, keeps_text)) in
        Dialect::ALL.into_iter().flat_map(|dialect| [(dialect, ("max_tokens", true)), (dialect, ("refusal", false))])
    {
        let world = World::speaking(dialect).await;
        world.provider.will_say(Reply::text("Narration").writes("out.txt", "new").stops(reason));
        world.turn("Go").await;
        world.turn("Again").await;
        assert_eq!(
            (world.provider.last().text.contains("Narration"), world.file("out.txt")),
            (keeps_text, None),
            "{dialect:?}"
        );
    }
}

#[tokio::test]
async fn errors_are_named_and_retried_by_their_kind() {
    let exception =
        |kind| frame(&[(":exception-type", kind), (":message-type", "exception")], &json!({ "message": "Said so" }));
    let data = |event: serde_json::Value| format!("data: {event}\n\n").into_bytes();
    let failed = |code| {
        data(
            json!({ "type": "response.failed", "response": { "status": "failed", "error": { "code": code, "message": "Said so" } } }),
        )
    };
    for (dialect, event, cause, requests) in [
        (BedrockInvoke, exception("throttlingException"), "throttlingException: Said so", 2),
        (BedrockConverse, exception("validationException"), "validationException: Said so", 1),
        (
            BedrockConverse,
            frame(&[(":message-type", "error"), (":error-code", "Odd"), (":error-message", "Said so")], &json!({})),
            "Odd: Said so",
            1,
        ),
        (BedrockInvoke, exception("throttlingException").iter().map(|byte| byte ^ 1).collect(), "checksum", 2),
        (OpenaiChat, data(json!({ "error": { "code": 502, "message": "Said so" } })), "Said so", 2),
        (
            OpenaiChat,
            data(json!({ "error": { "code": "invalid_value", "message": "Said so" } })),
            "invalid_value: Said so",
            1,
        ),
        (OpenaiResponses, failed("server_error"), "server_error: Said so", 2),
        (
            OpenaiResponses,
            data(json!({ "type": "error", "code": "insufficient_quota", "message": "Said so" })),
            "insufficient_quota",
            1,
        ),
    ] {
        let mut world = World::speaking(dialect).await;
        world.turn_options.retries = 1;
        let mut spoken = Reply::new().writes("out.txt", "new").speak(dialect);
        spoken.events.insert(spoken.stop, event);
        world.provider.will(&spoken);
        world.turn("Go").await;
        assert_holds!(world.notice().await.detail, cause);
        assert_eq!((world.provider.requests().len(), world.file("out.txt")), (requests, None), "{cause}");
    }
    for (dialect, answer, cause) in [
        (
            OpenaiChat,
            Answer::http(400, "application/json", r#"[{"error": {"code": 400, "message": "In a list"}}]"#),
            "In a list",
        ),
        (OpenaiResponses, Answer::error(429, "insufficient_quota", "No credit"), "No credit"),
        (
            BedrockConverse,
            Answer::http(403, "application/json", r#"{"Message": "Denied"}"#)
                .header("x-amzn-errortype", "AccessDeniedException"),
            "Denied",
        ),
    ] {
        let mut world = World::speaking(dialect).await;
        world.turn_options.retries = 1;
        world.provider.will(answer);
        world.turn("Go").await;
        assert_holds!(world.notice().await.detail, cause);
        assert_eq!(world.provider.requests().len(), 1);
    }
}

#[tokio::test]
async fn a_whole_json_body_is_read_in_each_dialect() {
    let arguments = r#"{"path": "in.txt"}"#;
    let call = json!({ "id": "a", "type": "function", "function": { "name": "read_file", "arguments": arguments } });
    let tool_use = json!({ "toolUse": { "toolUseId": "a", "name": "read_file", "input": { "path": "in.txt" } } });
    let items = json!([{ "type": "message", "content": [{ "type": "output_text", "text": "Narration" }] }, { "type": "function_call", "call_id": "a", "name": "read_file", "arguments": arguments }]);
    for (dialect, body) in [
        (
            OpenaiChat,
            json!({ "choices": [{ "message": { "content": "Narration", "tool_calls": [call] }, "finish_reason": "tool_calls" }] }),
        ),
        (OpenaiResponses, json!({ "object": "response", "status": "completed", "error": null, "output": items })),
        (
            BedrockConverse,
            json!({ "metrics": {}, "output": { "message": { "content": [{ "text": "Narration" }, tool_use] } }, "stopReason": "tool_use" }),
        ),
    ] {
        let world = World::speaking(dialect).await;
        world.provider.will(Answer::http(200, "application/json", format!("{body:#}")));
        world.turn("Go").await;
        assert_holds!(world.provider.last().text, "Narration", "old content");
    }
}

#[tokio::test]
async fn each_compatible_server_gets_what_it_demands() {
    let sent_to = async |model: &str| {
        let world = World::speaking(OpenaiChat).await;
        configure(&world, |connection| connection.model = model.into());
        let signature =
            json!({ "tool_calls": [{ "index": 0, "extra_content": { "google": { "thought_signature": "sig-1" } } }] });
        world
            .provider
            .will_say(Reply::new().reads("in.txt"))
            .will_say(Reply::new().holds(json!({ "reasoning_content": "Ponder" })).reads("in.txt").holds(signature));
        world.provider.will(Answer::error(400, "invalid_request_error", "No"));
        world.turn("Go").await;
        world.provider.will(Answer::error(400, "invalid_request_error", "No"));
        world.turn("Again").await;
        world.provider.last().body["messages"].clone()
    };
    let messages = sent_to("deepseek-chat").await;
    assert_eq!([&messages[1]["reasoning_content"], &messages[3]["reasoning_content"]], ["", "Ponder"]);
    let messages = sent_to("gemini-pro").await;
    let signatures = [1, 3].map(|at| &messages[at]["tool_calls"][0]["extra_content"]["google"]["thought_signature"]);
    assert_eq!(signatures, ["skip_thought_signature_validator", "sig-1"]);
    let messages = sent_to("mistral-large").await;
    assert_eq!((messages[2]["tool_call_id"].as_str().unwrap().len(), &messages[5]["role"]), (9, &json!("assistant")));
}

#[tokio::test]
async fn fields_that_a_server_rejects_are_dropped_or_renamed_and_the_users_own_are_merged_in() {
    let world = World::speaking(OpenaiChat).await;
    configure(&world, |connection| {
        connection.extra_body =
            r#"{"seed": 12345678901234567890123, "stream_options": {"own": 1}, "tool_choice": null}"#.into()
    });
    world.change(|options| options.choice = ToolChoice::Any);
    world.provider.will(Answer::error(
        400,
        "invalid_request_error",
        "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
    ));
    world.provider.will(Answer::error(422, "invalid_request_error", "stream_options.include_usage: extra_forbidden"));
    world.turn("Go").await;
    assert_holds!(
        world.provider.requests()[0].text,
        r#""stream_options":{"include_usage":true,"own":1}"#,
        "\"max_tokens\""
    );
    assert_holds!(world.provider.last().text, r#""max_completion_tokens":1000"#, "12345678901234567890123");
    assert_lacks!(world.provider.last().text, "include_usage", "tool_choice");
}
