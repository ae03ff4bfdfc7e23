//! `blockstop resend`.

use blockstop_wire::Dialect;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use crate::support::agent::{AgentRun, Thread};
use crate::support::provider::{Answer, End, Provider};
use crate::support::sockets::{SocketServer, events, pass, pass_all};
use crate::support::speak::Reply;
use crate::support::world::{Output, World, run};
use crate::support::{client, eventually};
use crate::{assert_holds, assert_lacks};

pub fn edit_request() -> Value {
    let schema = json!({ "type": "object", "properties": { "old": { "type": "string" } }, "required": ["old"] });
    json!({
        "model": "claude-sonnet-4-6", "max_tokens": 100, "stream": true, "system": "Be brief.",
        "tools": [{ "name": "Edit", "description": "Replaces text.", "input_schema": schema }],
        "messages": [{ "role": "user", "content": [{ "type": "text", "text": "Fix calc.py" }] }],
    })
}

/// A HAR file of one request to `url`, whose reply called Edit wrongly.
pub fn har(url: &str, request: &Value) -> String {
    let reply = String::from_utf8(Reply::new().calls("Edit", "{}").speak(Dialect::Anthropic).bytes()).unwrap();
    let headers = [("x-api-key", "sk-from-the-file"), ("anthropic-beta", "edits-1"), ("x-other", "1")];
    let headers = headers.map(|(name, value)| json!({ "name": name, "value": value }));
    let request = json!({ "method": "POST", "url": format!("{url}/v1/messages"), "headers": headers,
                          "postData": { "text": request.to_string() } });
    json!({ "log": { "entries": [{ "request": request, "response": { "status": 200, "content": { "text": reply } } }] } })
        .to_string()
}

pub fn valid() -> Reply {
    Reply::new().calls("Edit", r#"{"old": "a - b"}"#)
}

async fn world_with(request: &Value) -> World {
    let world = World::new().await;
    world.provider.overlook_rules();
    world.put("a.har", har("http://127.0.0.1:9", request));
    world
}

fn command(world: &World, args: &[&str]) -> tokio::process::Command {
    world.command(&[&["resend", "--api", world.dialect.name(), "--base-url", &world.provider.url], args].concat())
}

async fn resend(world: &World, args: &[&str]) -> Output {
    run(&mut command(world, args)).await
}

fn json_lines(output: &Output) -> Vec<Value> {
    output.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[tokio::test]
async fn a_chats_request_goes_again_byte_for_byte_in_every_api_and_no_tool_runs() {
    for dialect in Dialect::ALL {
        let world = World::speaking(dialect).await;
        world.turn("Go").await;
        let recorded = world.provider.last();
        world.provider.start_over().will_say(Reply::new().writes("out.txt", "x"));
        let output = resend(&world, &["--recording", "1", "--times", "2", "--json"]).await;
        assert_eq!((output.code, json_lines(&output).len()), (0, 2), "{dialect:?} {}", output.err);
        for request in world.provider.requests() {
            assert_eq!((&request.path, &request.text), (&recorded.path, &recorded.text));
        }
        assert_eq!((world.provider.requests().len(), world.file("out.txt")), (2, None));

        let changes = ["--model", "other", "--system", "東京", "--description", "write_file=Writes \"it\"."];
        assert_eq!(resend(&world, &[&["--recording", "1"], &changes[..]].concat()).await.code, 0);
        let sent = world.provider.last();
        let read = blockstop_wire::read_request::read_request(&sent.path, &sent.text).unwrap();
        let tool = read.settings.tools.iter().flatten().find(|tool| tool.name == "write_file").unwrap();
        assert_eq!(tool.description.as_deref(), Some("Writes \"it\"."));
        assert_eq!(read.history.system_prompt().as_deref(), Some("東京"), "{dialect:?}");
        assert_eq!(read.settings.model.as_deref(), Some("other"), "{dialect:?}");
    }
}

#[tokio::test]
async fn each_model_gets_the_patched_request_so_many_times_and_nothing_else_is_sent() {
    let world = world_with(&edit_request()).await;
    let patch = r#"{"temperature": 0.10, "system": null, "seed": 12345678901234567890123}"#;
    let output =
        resend(&world, &["folder/a.har", "--times", "3", "--model", "one", "--model", "two", "--patch", patch]).await;
    assert_eq!(output.code, 0, "{}", output.err);
    let requests = world.provider.requests();
    let sent = |model| requests.iter().filter(|request| request.body["model"] == model).count();
    assert_eq!((sent("one"), sent("two"), requests.len()), (3, 3, 6));
    for request in requests {
        assert_holds!(request.text, r#""temperature":0.10,"seed":12345678901234567890123"#, "Fix calc.py");
        assert_lacks!(request.text, "Be brief");
    }
    assert_holds!(output.out, "0 of 3 broken", "Likely under 57%", "3× no call", "No clear difference");
    assert_holds!(run(&mut world.command(&["list"])).await.out, "6 requests", "Resend of Edit");
    let markdown = run(&mut world.command(&["export", "--capture", "--format", "markdown"])).await.out;
    assert_eq!(markdown.matches("(two · temperature 0.10 · No system").count(), 3, "{markdown}");
}

#[tokio::test]
async fn nothing_goes_to_the_recorded_host_and_only_the_bodys_own_headers_come_from_the_file() {
    let (world, recorded_host) = (World::new().await, Provider::start(Dialect::Anthropic).await);
    world.put("a.har", har(&recorded_host.url, &edit_request()));
    let mut unnamed = world.command(&["resend", "folder/a.har"]);
    let output = run(unnamed.env("ANTHROPIC_BASE_URL", &world.provider.url)).await;
    assert_eq!(output.code, 2);
    assert_holds!(output.err, "--connection");
    let other_api = ["resend", "folder/a.har", "--api", "openai-chat", "--base-url", &world.provider.url];
    let output = run(&mut world.command(&other_api)).await;
    assert_eq!(output.code, 2);
    assert_holds!(output.err, "Anthropic Messages", "--api anthropic");
    assert!(world.provider.requests().is_empty() && world.engine.captures.list().unwrap().is_empty());

    let key = "sk-ant-the-users-own-key-0123456789";
    assert_eq!(run(command(&world, &["folder/a.har"]).env("ANTHROPIC_API_KEY", key)).await.code, 0);
    let headers = world.provider.last().headers;
    assert_eq!((headers["x-api-key"].as_str(), headers["anthropic-beta"].as_str()), (key, "edits-1"));
    assert!(!headers.contains_key("x-other") && recorded_host.requests().is_empty());
    assert_lacks!(world.stored_bytes(), key, "sk-from-the-file");
}

#[tokio::test]
async fn a_broken_reply_fails_the_command_and_a_rate_limit_is_only_waited_out() {
    let world = world_with(&edit_request()).await;
    let limit = || Answer::error(429, "rate_limit_error", "Slow down");
    let in_stream =
        "event: error\ndata: {\"type\":\"error\",\"error\":{\"type\":\"rate_limit_error\",\"message\":\"No\"}}\n\n";
    let begun = valid().speak(world.dialect).events[..3].concat();
    let in_stream =
        Answer::http(200, "text/event-stream", [&begun, in_stream.as_bytes()].concat()).header("retry-after-ms", "1");
    world.provider.will(limit()).will_say(valid()).will(in_stream).will(limit()).will_say(valid()).will_say(valid());
    let output = resend(&world, &["folder/a.har", "--times", "3", "--json"]).await;
    assert_eq!((output.code, world.provider.requests().len()), (0, 6), "{}", output.err);
    assert_eq!(json_lines(&output).iter().filter(|line| line["calls"][0]["verdict"] == "valid").count(), 3);
    assert_eq!(json_lines(&output).len(), 3);
    assert_holds!(output.err, "0 of 3 broken", "Not counted: 3 rate limits");
    assert_eq!(world.engine.captures.list().unwrap()[0].broken, 0);

    let spoken = valid().speak(world.dialect);
    for (answer, said) in [
        (Answer::from(&Reply::new().calls("Edit", "{}").speak(world.dialect)), "schema-mismatch"),
        ((&Reply::new().calls("Edt", "{}").speak(world.dialect)).into(), "unknown-tool"),
        (
            (&Reply::text(r#"<tool_call>{"name": "Edit", "arguments": {}}</tool_call>"#).speak(world.dialect)).into(),
            "call-as-text",
        ),
        ((&Reply::text("I will edit it.").stops("tool_use").speak(world.dialect)).into(), "stop-reason-mismatch"),
        ((&Reply::new().stops("max_tokens").speak(world.dialect)).into(), "token-limit"),
        (Answer::cut(&spoken, spoken.before_stop(), End::Close), "connection-dropped"),
    ] {
        world.provider.start_over().will(answer).will_say(valid());
        let output = resend(&world, &["folder/a.har", "--times", "2"]).await;
        assert_eq!((output.code, world.provider.requests().len()), (1, 2), "{said}");
        assert_holds!(output.out, "1 of 2 broken", &format!("1× {said}"));
    }
    let output = resend(&world, &["folder/a.har", "--patch", r#"{"tool_choice": {"type": "any"}}"#]).await;
    assert_eq!(output.code, 1);
    assert_holds!(output.out, "1 of 1 broken", "no call");
}

#[tokio::test]
async fn a_request_that_keeps_being_refused_is_given_up_and_has_no_rate() {
    for answer in
        [Answer::error(401, "authentication_error", "Bad key"), Answer::error(429, "insufficient_quota", "Bad key")]
    {
        let world = world_with(&edit_request()).await;
        world.provider.refuses(answer, |_| true);
        let output = resend(&world, &["folder/a.har", "--times", "100"]).await;
        assert_eq!(output.code, 1);
        assert!((3..=6).contains(&world.provider.requests().len()));
        assert_holds!(output.out, "no reply", "Bad key", "The rest were not sent");
        assert_lacks!(output.out, "broken");
    }
}

#[tokio::test]
async fn a_passing_overload_costs_only_the_requests_that_met_it() {
    let world = world_with(&edit_request()).await;
    let spoken = valid().speak(world.dialect);
    let overloaded = Answer::error(529, "overloaded_error", "Overloaded");
    for _ in 0..4 {
        world.provider.will(overloaded.clone().held());
    }
    let child = command(&world, &["folder/a.har", "--times", "8"]).spawn().unwrap();
    eventually("a few requests", async || (world.provider.requests().len() == 4).then_some(())).await;
    world.provider.refuses((&spoken).into(), |_| true);
    (0..4).for_each(|_| world.provider.release());
    assert_holds!(
        String::from_utf8(child.wait_with_output().await.unwrap().stdout).unwrap(),
        "0 of 4 broken",
        "4× no reply"
    );
}

#[tokio::test]
async fn a_har_from_a_gateway_and_with_no_response_body_still_gives_its_request() {
    let world = World::new().await;
    let mut file: Value = serde_json::from_str(&har("http://127.0.0.1:9", &edit_request())).unwrap();
    file["log"]["entries"][0]["request"]["url"] = "http://127.0.0.1:9/proxy/llm".into();
    file["log"]["entries"][0]["response"]["content"] = json!({});
    world.put("a.har", file.to_string());
    assert_eq!(resend(&world, &["folder/a.har"]).await.code, 0);
    let sent = world.provider.last();
    assert_eq!((sent.path.as_str(), sent.headers["anthropic-beta"].as_str()), ("/v1/messages", "edits-1"));
    resend(&world, &["folder/a.har", "--anthropic-beta", "other-2"]).await;
    assert_eq!(world.provider.last().headers["anthropic-beta"], "other-2");
}

#[tokio::test]
async fn tools_that_the_provider_runs_are_refused_unless_removed_or_allowed() {
    let mut request = edit_request();
    request["mcp_servers"] = json!([{ "type": "url", "url": "http://127.0.0.1:9/mcp", "name": "shop" }]);
    let world = world_with(&request).await;
    let fetch = r#"{"mcp_servers": null, "tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]}"#;
    for (args, named) in [(&["folder/a.har"][..], "mcp_servers"), (&["folder/a.har", "--patch", fetch], "web_fetch")] {
        let output = resend(&world, args).await;
        assert_eq!((output.code, world.provider.requests().len()), (2, 0));
        assert_holds!(output.err, named, "--without-provider-tools");
    }
    for (args, sent) in [
        (&["--patch", r#"{"mcp_servers": null}"#][..], edit_request()),
        (&["--without-provider-tools"], edit_request()),
        (&["--allow-provider-tools"], request.clone()),
    ] {
        assert_eq!(resend(&world, &[&["folder/a.har"], args].concat()).await.code, 0);
        assert_eq!(world.provider.last().body, sent);
    }
}

#[tokio::test]
async fn what_cannot_be_resent_is_refused_with_its_cause() {
    let (world, mut agent) = (world_with(&edit_request()).await, AgentRun::default());
    let mut thread = Thread::new("", &["read"], "First");
    agent.calls(&mut thread, "read", json!({ "path": 1 }));
    agent.says(thread.result("Second", false), "Done");
    world.put("two.har", agent.har());
    world.put("reply.sse", valid().speak(world.dialect).bytes());
    for (args, cause) in [
        (&["folder/two.har"][..], "2 requests, so pick one with --entry; the broken ones are 0"),
        (&["folder/two.har", "--entry", "2"], "no entry 2"),
        (&["folder/reply.sse"], "only a response"),
        (&["--recording", "7"], "no such recording"),
        (&["folder/a.har", "--times", "51", "--model", "a", "--model", "b"], "102 requests"),
        (&["folder/a.har", "--times", "0"], "at least once"),
        (&["folder/a.har", "--patch", "[]"], "one JSON object"),
        (&["folder/a.har", "--patch", r#"{"messages": []}"#], "set by Blockstop"),
        (&["folder/a.har", "--description", "Write=x"], "no tool named Write"),
    ] {
        let output = resend(&world, args).await;
        assert_eq!(output.code, 2, "{args:?}");
        assert_holds!(output.err, cause);
    }
    assert!(world.provider.requests().is_empty() && world.engine.captures.list().unwrap().is_empty());
    resend(&world, &["folder/two.har", "--entry", "1"]).await;
    assert_holds!(world.provider.last().text, "Second");
    world.put("body.json", format!("\u{feff}\r\n{:#}\r\n", edit_request()).replace('\n', "\r\n"));
    assert_eq!(resend(&world, &["folder/body.json"]).await.code, 0);
    assert_eq!(world.provider.last().body, edit_request());
}

#[tokio::test]
async fn a_request_from_a_websocket_goes_with_the_history_that_it_left_out() {
    let (world, upstream) = (World::speaking(Dialect::OpenaiResponses).await, SocketServer::start().await);
    let tap = world.tap_to(&upstream.url);
    let (mut agent, mut server, _) = upstream.open(&format!("{}/v1/responses", tap.url), &[]).await;
    let first = json!({ "type": "response.create", "model": "m", "store": false, "input": "Read it" });
    let result = json!({ "type": "function_call_output", "call_id": "call_0", "output": "Its text" });
    let second = json!({ "type": "response.create", "model": "m", "previous_response_id": "r1", "input": [result] });
    for (request, id, reply) in [(first, "r1", Reply::new().reads("a.txt")), (second, "r2", Reply::text("Done"))] {
        pass(&mut agent, &mut server, Message::text(request.to_string())).await;
        pass_all(&mut server, &mut agent, &events(id, &reply)).await;
    }
    let last = world.tapped(2).await[1].id.to_string();
    world.put("run.blockstop", run(&mut world.command(&["export", "--capture", "1"])).await.out);
    world.provider.overlook_rules();
    for source in [&["--recording", &last][..], &["folder/run.blockstop", "--entry", "1"]] {
        let output = resend(&world, source).await;
        assert_eq!(output.code, 0, "{}", output.err);
        let body = world.provider.last().body;
        let [asked, call, answered] = body["input"].as_array().unwrap().as_slice() else { panic!("{body}") };
        assert_eq!((&asked["content"], &call["call_id"], answered), (&json!("Read it"), &json!("call_0"), &result));
        assert!(body["previous_response_id"].is_null() && body["type"].is_null() && body["stream"] == true, "{body}");
    }
}

#[tokio::test]
async fn a_resend_that_is_killed_leaves_its_open_requests_stopped_and_not_broken() {
    let world = World::new().await;
    let tap = world.tap();
    client::read(client::post(&tap.url, edit_request())).await;
    let recording = world.tapped(1).await[0].id.to_string();
    let spoken = valid().speak(world.dialect);
    world.provider.start_over().refuses(Answer::cut(&spoken, spoken.before_stop(), End::Hang), |_| true);
    let mut child = command(&world, &["--recording", &recording, "--times", "9"]).spawn().unwrap();
    eventually("a few requests", async || (world.provider.requests().len() == 4).then_some(())).await;
    child.kill().await.unwrap();
    world.engine.external_writes.refresh().unwrap();
    let resend = world.engine.captures.list().unwrap().remove(0);
    assert_eq!((resend.is_resend, resend.running, resend.requests, resend.broken), (true, false, 4, 0));
}
