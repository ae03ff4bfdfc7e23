//! Responses over a WebSocket: each request and its events are one exchange.

use blockstop_app::capture_table::CaptureRow;
use blockstop_app::inspector::source::TextSource;
use blockstop_view::moment::Seek;
use blockstop_wire::Dialect;
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::protocol::CloseFrame;
use tokio_tungstenite::tungstenite::{Error, Message};

use crate::support::client::{client, read};
use crate::support::sockets::{Socket, SocketServer, connect, events, pass, pass_all};
use crate::support::speak::Reply;
use crate::support::world::{Output, World, run};
use crate::support::{isolated, program};
use crate::tap::codes;
use crate::{assert_holds, assert_lacks};

const SDK_KEY: &str = "sk-official-0123456789";

struct Tapped {
    world: World,
    upstream: SocketServer,
    url: String,
    client: Socket,
    server: Socket,
}

impl Tapped {
    async fn new(query: &str, headers: &[(&'static str, &str)]) -> Self {
        let (world, upstream) = (World::speaking(Dialect::OpenaiResponses).await, SocketServer::start().await);
        let url = format!("{}/v1/responses{query}", world.tap_to(&upstream.url).url);
        let (client, server, _) = upstream.open(&url, headers).await;
        Self { world, upstream, url, client, server }
    }

    async fn reconnect(&mut self) {
        (self.client, self.server, _) = self.upstream.open(&self.url, &[]).await;
    }

    /// Sends a request with these members beside the usual ones, and returns it.
    async fn ask(&mut self, members: Value) -> Value {
        let mut request = json!({ "type": "response.create", "model": "test-model", "input": "Go" });
        request.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
        pass_all(&mut self.client, &mut self.server, std::slice::from_ref(&request)).await;
        request
    }

    async fn answer(&mut self, events: &[Value]) {
        pass_all(&mut self.server, &mut self.client, events).await;
    }

    fn findings(&self, row: &CaptureRow) -> String {
        let view = self.world.client.inspector.view(row.id, Seek::Now).unwrap();
        view.findings.iter().map(|found| found.finding.message.as_str()).collect()
    }

    fn request(&self, row: &CaptureRow) -> String {
        self.world.engine.exchanges.request_body(row.id).unwrap()
    }

    fn stream(&self, row: &CaptureRow) -> String {
        self.world.client.inspector.source_text(TextSource::Events { exchange: row.id }, None).unwrap()
    }
}

fn in_lane(lane: &str, mut events: Vec<Value>) -> Vec<Value> {
    events.iter_mut().for_each(|event| event["stream_id"] = lane.into());
    events
}

#[tokio::test]
async fn a_healthy_run_with_a_warm_up_has_an_exchange_for_each_request_and_no_finding() {
    let mut tap = Tapped::new("", &[("user-agent", "agent/1")]).await;
    let warm_up = tap.ask(json!({ "generate": false, "input": [] })).await;
    tap.answer(&events("r0", &Reply::new())).await;
    let first = tap.ask(json!({ "previous_response_id": "r0" })).await;
    let mut reply = events("r1", &Reply::new().calls_as("call_1", "read_file", json!({ "path": "東京.txt" })));
    let limits = json!({ "type": "codex.rate_limits", "used": 3 });
    reply.insert(1, limits.clone());
    tap.answer(&[vec![limits.clone()], reply, vec![limits]].concat()).await;
    let result = json!({ "type": "function_call_output", "call_id": "call_1", "output": "text" });
    let second = tap.ask(json!({ "previous_response_id": "r1", "input": [result] })).await;
    tap.answer(&events("r2", &Reply::text("Done"))).await;

    let rows = tap.world.tapped(3).await;
    for (row, (request, ending)) in rows.iter().zip([(warm_up, "warm-up"), (first, "completed"), (second, "completed")])
    {
        assert_eq!((codes(row), row.summary.ending.as_deref()), (vec![], Some(ending)));
        assert_eq!((tap.request(row), row.summary.model.as_str()), (request.to_string(), "test-model"));
        assert_holds!(format!("{:?}", tap.world.engine.exchanges.request_head(row.id)), "agent/1");
    }
    assert_eq!(tap.world.lines(TextSource::Raw { exchange: rows[1].id, block: 0 }, 80), [r#"{"path":"東京.txt"}"#]);
    assert_holds!(tap.stream(&rows[1]), "codex.rate_limits");
    let exchange = tap.world.engine.exchanges.get(rows[1].id).unwrap();
    assert!(exchange.lock().recording.is_timed());
    assert_eq!(exchange.lock().recording.head.as_ref().unwrap().header("x-request-id"), Some("handshake-1"));
}

#[tokio::test]
async fn a_request_that_goes_on_from_a_response_without_its_result_is_named() {
    let mut tap = Tapped::new("", &[]).await;
    tap.ask(json!({})).await;
    tap.answer(&events("r1", &Reply::new().reads("a.txt").reads("b.txt"))).await;
    let first = tap.world.engine.exchanges.get(tap.world.tapped(1).await[0].id).unwrap();
    let id = first.lock().reply().calls().next().unwrap().1.id.clone();
    let result = json!({ "type": "function_call_output", "call_id": id, "output": "text" });
    tap.ask(json!({ "previous_response_id": "r1", "input": [result] })).await;
    tap.answer(&events("r2", &Reply::text("Done"))).await;

    let rows = tap.world.tapped(2).await;
    assert_eq!(codes(&rows[1]), ["result-missing"]);
    assert_holds!(tap.findings(&rows[1]), "request 1");
}

#[tokio::test]
async fn an_error_event_ends_its_own_exchange_and_the_socket_goes_on() {
    let mut tap = Tapped::new("", &[]).await;
    let error = json!({ "type": "rate_limit_error", "message": "Slow down" });
    tap.ask(json!({})).await;
    tap.answer(&[json!({ "type": "error", "status": 429, "error": error })]).await;
    tap.ask(json!({})).await;
    tap.ask(json!({})).await;
    let failed = json!({ "type": "response.failed", "response": { "id": "r1", "status": "failed" } });
    tap.answer(&events("r1", &Reply::text("Half"))[..3]).await;
    tap.answer(&[json!({ "type": "error", "error": error }), failed]).await;
    tap.answer(&events("r2", &Reply::text("Whole"))).await;

    let rows = tap.world.tapped(3).await;
    let read: Vec<_> = rows.iter().map(|row| (row.summary.ending.as_deref().unwrap(), codes(row))).collect();
    assert_eq!(read, [("HTTP 429", vec!["provider-error"]), ("error", vec!["provider-error"]), ("completed", vec![])]);
    assert_holds!(tap.findings(&rows[0]), "Slow down");
}

#[tokio::test]
async fn a_socket_that_ends_in_mid_response_is_a_drop_that_says_who_ended_it() {
    let mut tap = Tapped::new("", &[]).await;
    let half = &events("r1", &Reply::new().writes("a.txt", "some longer content"))[..3];
    let close = Message::Close(Some(CloseFrame { code: 1011.into(), reason: "Restarting".into() }));
    for ending in 0..4 {
        tap.reconnect().await;
        tap.ask(json!({})).await;
        tap.answer(half).await;
        match ending {
            0 => pass(&mut tap.server, &mut tap.client, close.clone()).await,
            1 => pass(&mut tap.client, &mut tap.server, close.clone()).await,
            2 => tokio::io::AsyncWriteExt::shutdown(tap.server.get_mut()).await.unwrap(),
            _ => tap.world.engine.listeners.stop(|_| true).await,
        }
        tap.world.tapped(ending + 1).await;
    }
    let causes = ["with code 1011 (Restarting)", "the client that hung up", "without closing it", "user stopped it"];
    for (row, cause) in tap.world.tapped(4).await.iter().zip(causes) {
        assert_eq!(codes(row), ["connection-dropped", "input-cut"]);
        assert_holds!(tap.findings(row), cause);
    }
}

#[tokio::test]
async fn lanes_are_kept_apart_and_a_steered_response_gets_a_successor() {
    let mut tap = Tapped::new("", &[]).await;
    tap.ask(json!({ "stream_id": "a" })).await;
    tap.ask(json!({ "stream_id": "b" })).await;
    let mut first = in_lane("a", events("r1", &Reply::text("Alpha")));
    first.last_mut().unwrap()["response"]["incomplete_details"]["reason"] = "steered".into();
    let steer = json!({ "type": "response.steer", "previous_response_id": "r1", "input": "Shorter" });
    pass_all(&mut tap.client, &mut tap.server, std::slice::from_ref(&steer)).await;
    for (one, other) in first.into_iter().zip(in_lane("b", events("r2", &Reply::text("Beta")))) {
        tap.answer(&[other, one]).await;
    }
    tap.answer(&in_lane("a", events("r3", &Reply::text("Gamma")))).await;

    let rows = tap.world.tapped(3).await;
    let words = ["Alpha", "Beta", "Gamma"];
    for (row, word) in rows.iter().zip(words) {
        assert_eq!(words.map(|any| tap.stream(row).contains(any)), words.map(|any| any == word));
        assert_eq!(codes(row), [""; 0]);
    }
    assert_eq!(tap.request(&rows[2]), steer.to_string());
}

#[tokio::test]
async fn a_message_too_large_to_record_passes_and_costs_only_its_own_exchange() {
    let mut tap = Tapped::new("", &[]).await;
    let huge = |kind: &str| Message::text(format!(r#"{{"type":"{kind}","input":"{}"}}"#, "x".repeat(65 << 20)));
    pass(&mut tap.client, &mut tap.server, huge("response.create")).await;
    tap.answer(&events("r1", &Reply::text("One"))).await;
    tap.ask(json!({})).await;
    tap.answer(&events("r2", &Reply::text("Two"))[..4]).await;
    pass(&mut tap.server, &mut tap.client, huge("response.completed")).await;
    tap.ask(json!({})).await;
    tap.answer(&events("r3", &Reply::text("Three"))).await;

    let rows = tap.world.tapped(3).await;
    assert_holds!(tap.findings(&rows[0]), "request's body is left out: it is larger");
    assert_holds!(tap.findings(&rows[1]), "response is left out after", "it is larger");
    assert_eq!(codes(&rows[2]), [""; 0]);
    assert_holds!(tap.stream(&rows[2]), "Three");
}

#[tokio::test]
async fn no_key_of_the_handshake_or_of_a_message_is_stored() {
    const KEYS: [&str; 5] =
        ["sk-bearer-0123456789", "query-0123456789", "sk-proto-0123456789", "listed-0123456789", "field-0123456789"];
    let bearer = format!("Bearer {}", KEYS[0]);
    let protocols = format!("responses, openai-insecure-api-key.{}, token, {}", KEYS[2], KEYS[3]);
    let headers = [("authorization", bearer.as_str()), ("sec-websocket-protocol", &protocols)];
    let mut tap = Tapped::new(&format!("?key={}", KEYS[1]), &headers).await;
    let echo = format!("Bad {}", KEYS.join(" "));
    tap.ask(json!({ "input": echo, "api_key": KEYS[4] })).await;
    tap.answer(&events("r1", &Reply::new().writes("keys.txt", &echo).says(&echo))).await;
    tap.ask(json!({ "api_key": KEYS[4] })).await;
    let close = Message::Close(Some(CloseFrame { code: 1008.into(), reason: echo.into() }));
    pass(&mut tap.server, &mut tap.client, close).await;

    let rows = tap.world.tapped(2).await;
    let all = tap.world.stored_bytes() + &tap.findings(&rows[1]) + &tap.stream(&rows[0]);
    assert_holds!(all, "Bad sk-****");
    assert_lacks!(all, KEYS[0], KEYS[1], KEYS[2], KEYS[3], KEYS[4]);
}

#[tokio::test]
async fn an_exchange_from_a_socket_is_exported_served_and_sent_again_like_any_other() {
    let mut tap = Tapped::new("", &[("authorization", "Bearer sk-first-0123456789")]).await;
    tap.ask(json!({ "stream_id": "a" })).await;
    tap.answer(&in_lane("a", events("r1", &Reply::new().reads("in.txt")))).await;
    let (world, row) = (&tap.world, &tap.world.tapped(1).await[0]);

    world.put("run.blockstop", run(&mut world.command(&["export", "--capture"])).await.out);
    let inspected = run(&mut world.command(&["inspect", "--fail-on", "warning", "folder/run.blockstop"])).await;
    assert_eq!(inspected.code, 0, "{}{}", inspected.out, inspected.err);
    assert_holds!(inspected.out, "read_file");

    let (_serve, served) = world.listen(&["serve", "folder/run.blockstop"]).await;
    let url = format!("{served}/v1/responses");
    assert!(matches!(connect(&url, &[]).await, Err(Error::Http(refusal)) if refusal.status() == 426));
    assert_eq!(read(client().post(url).body("{}")).await.body(), tap.stream(row).into_bytes());

    world.provider.overlook_rules();
    let curl = world.client.inspector.curl(row.id).unwrap().replace(&tap.upstream.url, &world.provider.url);
    let output = run(isolated("sh", &world.home()).args(["-c", &curl]).env("OPENAI_API_KEY", "second")).await;
    assert_eq!(output.code, 0, "{}", output.err);
    let again = world.provider.last();
    assert_eq!(again.body, json!({ "model": "test-model", "input": "Go", "stream": true }));
    assert_eq!(
        (&*again.headers["authorization"], &*again.headers["content-type"]),
        ("Bearer second", "application/json")
    );
    assert!(!again.headers.contains_key("upgrade"));
}

/// Runs OpenAI's SDK under `tap --`, against a server that answers with these events.
async fn sdk_under_tap(world: &World, reply: &[Value], args: &[&str]) -> Output {
    let upstream = SocketServer::start().await;
    let mut command = world.command(&["tap", "--upstream", &upstream.url, "--"]);
    command.arg(program("blockstop").parent().unwrap().with_file_name("sdks/bin/python"));
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/sdks/responses_socket.py")).args(args);
    let serve = async {
        let (mut server, asked) = upstream.accept().await;
        assert_holds!(asked, "uri: /v1/responses", SDK_KEY);
        while let Some(Ok(message)) = server.next().await {
            for event in reply.iter().filter(|_| message.is_text()) {
                server.send(event.to_string().into()).await.unwrap();
            }
        }
    };
    tokio::join!(run(command.env("OPENAI_API_KEY", SDK_KEY)), serve).0
}

#[tokio::test]
#[ignore = "needs the vendors' SDKs"]
async fn the_official_sdk_run_as_a_command_reads_what_the_server_sent() {
    let (world, reply) = (World::new().await, events("r1", &Reply::text("東京").reads("in.txt")));
    let output = sdk_under_tap(&world, &reply, &[]).await;
    assert_eq!(output.code, 0, "{}", output.err);
    assert!(output.out.lines().eq(reply.iter().map(|event| event["type"].as_str().unwrap())), "{}", output.out);
    let row = &world.tapped(1).await[0];
    assert_eq!((codes(row), row.summary.calls[0].0.as_str()), (vec![], "read_file"));
    assert_lacks!(world.stored_bytes(), SDK_KEY);
}

#[tokio::test]
#[ignore = "needs the vendors' SDKs"]
async fn a_command_that_is_killed_in_mid_response_leaves_what_had_come() {
    let (world, reply) = (World::new().await, events("r1", &Reply::new().writes("a.txt", "some longer content")));
    let output = sdk_under_tap(&world, &reply[..3], &["response.function_call_arguments.delta"]).await;
    assert_eq!(output.code, 128 + 9, "{}", output.err);
    let row = &world.tapped(1).await[0];
    assert_eq!(codes(row), ["connection-dropped", "input-cut"]);
    let view = world.client.inspector.view(row.id, Seek::Now).unwrap();
    assert_holds!(view.findings[0].finding.message, "the client that hung up");
}
