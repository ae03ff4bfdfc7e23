//! Freeform calls in a chat, a tap, a demo and the window.

use blockstop_app::export::{ExportFormat, conversation_document};
use blockstop_app::inspector::source::{PageRequest, TextSource};
use blockstop_recording::demo::replace::Replacements;
use blockstop_recording::id::ExchangeId;
use blockstop_view::lines::page::Style;
use blockstop_view::moment::Seek;
use blockstop_wire::Dialect::OpenaiResponses;
use blockstop_wire::Pipeline;
use serde_json::{Value, json};

use crate::support::browser::{ENTER, Platform};
use crate::support::provider::Answer;
use crate::support::world::{World, run};
use crate::window::open_on;
use crate::{assert_holds, assert_lacks};

crate::test_on_both_platforms!(a_patch_grows_as_a_diff_in_its_card_and_in_the_inspector,);

const DIFF: &str = "@@ fn tide()\n-    low()\n+    high(\"C:\\nora\")\n     wait()\n";

fn patch_text() -> String {
    format!("*** Begin Patch\n*** Update File: sea.rs\n{DIFF}*** End Patch")
}

/// A response with one call, whose `text` streams five characters at a time. `item` makes the call from its text.
fn events(delta: &str, text: &str, item: impl Fn(&str) -> Value) -> Vec<Vec<u8>> {
    let about = |name: &str, key: &str, value: Value| json!({ "type": format!("response.{name}"), "output_index": 0, key: value });
    let mut events = vec![json!({ "type": "response.created", "response": { "id": "resp_1" } })];
    events.push(about("output_item.added", "item", item("")));
    events.extend(text.as_bytes().chunks(5).map(|piece| about(delta, "delta", str::from_utf8(piece).unwrap().into())));
    events.push(about("output_item.done", "item", item(text)));
    events.push(json!({ "type": "response.completed", "response": { "id": "resp_1", "output": [item(text)] } }));
    events.iter().map(|event| (OpenaiResponses.api().framed)(&event.to_string())).collect()
}

fn custom(name: &str, text: &str) -> Vec<Vec<u8>> {
    let item = |text: &str| json!({ "type": "custom_tool_call", "call_id": "call_1", "name": name, "input": text });
    events("custom_tool_call_input.delta", text, item)
}

fn operation() -> Vec<Vec<u8>> {
    events("apply_patch_call_operation_diff.delta", DIFF, |diff| {
        let operation = json!({ "type": "update_file", "diff": diff, "path": "sea.rs" });
        json!({ "type": "apply_patch_call", "call_id": "call_1", "operation": operation })
    })
}

async fn after(events: &[Vec<u8>]) -> World {
    let world = World::speaking(OpenaiResponses).await;
    world.provider.overlook_rules();
    world.provider.will(Answer::http(200, "text/event-stream", events.concat()));
    world.turn("Go").await;
    world
}

fn drawn(world: &World, exchange: ExchangeId, columns: usize, until: Option<u32>) -> Vec<(Style, String)> {
    let request = PageRequest { until, ..PageRequest::of(TextSource::Patch { exchange, block: 0 }, columns, 100) };
    world.client.inspector.page(&request).unwrap().lines.iter().map(|line| (line.spans[0].0, line.text())).collect()
}

#[tokio::test]
async fn a_patch_is_drawn_as_a_diff_at_every_moment_in_whichever_form_it_comes() {
    let function =
        |text: &str| json!({ "type": "function_call", "call_id": "call_1", "name": "edit", "arguments": text });
    let in_json = events("function_call_arguments.delta", &json!({ "patch": patch_text() }).to_string(), function);
    for events in [custom("apply_patch", &patch_text()), operation(), in_json] {
        let world = after(&events).await;
        let card = world.calls().await.remove(0);
        assert_eq!((card.glimpse.as_str(), card.patch_bytes.is_some()), ("update sea.rs", true));
        let whole = drawn(&world, card.exchange, 80, None);
        let inside: Vec<_> = whole.iter().filter(|(_, text)| !text.ends_with(" Patch")).cloned().collect();
        let styles = [Style::Heading, Style::Key, Style::Removed, Style::Added, Style::Dim];
        let texts = ["*** Update File: sea.rs"].into_iter().chain(DIFF.lines()).map(String::from);
        assert_eq!(inside, styles.into_iter().zip(texts).collect::<Vec<_>>());
        let narrow = drawn(&world, card.exchange, 16, None);
        for until in 3..events.len() as u32 {
            let so_far = drawn(&world, card.exchange, 80, Some(until));
            assert!(so_far.iter().zip(&whole).all(|((_, part), (_, line))| line.starts_with(part)), "{so_far:?}");
            drawn(&world, card.exchange, 16, Some(until));
        }
        assert_eq!(drawn(&world, card.exchange, 16, None), narrow);
    }
}

#[tokio::test]
async fn free_text_never_runs_a_tool_that_takes_json_and_is_kept_as_text() {
    let text = "{\"path\": \"in.txt\"}\n";
    let world = after(&custom("read_file", text)).await;
    let sent = &world.provider.last().text;
    assert_holds!(sent, "custom_tool_call_output", "it is free text");
    assert_lacks!(sent, "old content");

    let exchange = world.calls().await[0].exchange;
    let call = world.client.inspector.view(exchange, Seek::Now).unwrap().calls.remove(0);
    assert_eq!((call.is_freeform, call.mistakes, call.card.patch_bytes), (true, Some(Vec::new()), None));
    assert_eq!(world.lines(TextSource::Snapshot { exchange, block: 0 }, 80), [text.replace('\n', "↵")]);
    let export = conversation_document(&world.engine.conversations, world.id, ExportFormat::Markdown).unwrap();
    assert_holds!(export, text);
}

#[test]
fn a_demo_replaces_a_name_that_follows_a_backslash_in_a_patch() {
    let replacements = Replacements::new(&[("nora".into(), "ann".into())]).unwrap();
    for events in [custom("apply_patch", &patch_text()), operation()] {
        let mut pipeline = Pipeline::default();
        pipeline.push(&replacements.in_stream(&events.concat()).unwrap().concat(), 0);
        let reply = pipeline.into_last().reply;
        assert_holds!(reply.calls().next().unwrap().1.raw.as_str(), "\\ann");
        assert_eq!(reply.findings, []);
    }
}

/// The findings of one exchange in a HAR file, each as its code and its severity.
async fn findings(path: &str, request: Value, response: &str) -> Vec<String> {
    let world = World::new().await;
    let request = json!({ "method": "POST", "url": format!("http://127.0.0.1:1{path}"), "postData": { "text": request.to_string() } });
    let entry = json!({ "request": request, "response": { "status": 200, "content": { "text": response } } });
    world.put("one.har", json!({ "log": { "entries": [entry] } }).to_string());
    let out = run(&mut world.command(&["inspect", "--json", world.path("one.har").to_str().unwrap()])).await.out;
    let report: Value = serde_json::from_str(&out).unwrap();
    let named = |found: &Value| format!("{} {}", found["code"].as_str().unwrap(), found["severity"].as_str().unwrap());
    report["findings"].as_array().unwrap().iter().map(named).filter(|found| found != "not-streamed note").collect()
}

#[tokio::test]
async fn a_deviation_that_the_client_expects_is_only_a_note() {
    let message = json!({ "function_call": { "name": "tide", "arguments": "{}" } });
    let legacy = json!({ "choices": [{ "message": message, "finish_reason": "function_call" }] }).to_string();
    for (offered_in, severity) in [("functions", "note"), ("tools", "warning")] {
        let request = json!({ "messages": [{ "role": "user", "content": "Go" }], offered_in: [{ "name": "tide" }] });
        assert_eq!(findings("/chat/completions", request, &legacy).await, [format!("legacy-function-call {severity}")]);
    }
    let mut events = operation();
    *events.last_mut().unwrap() = br#"data: {"type":"response.completed","response":{"output":[]}}"#.to_vec();
    let emptied = String::from_utf8(events.concat()).unwrap() + "\n\n";
    for (path, severity) in [("/backend-api/codex/responses", "note"), ("/v1/responses", "warning")] {
        let request = json!({ "model": "m", "input": "Go", "tools": [{ "type": "apply_patch" }] });
        assert_eq!(findings(path, request, &emptied).await, [format!("final-output-differs {severity}")]);
    }
}

#[tokio::test]
async fn a_tapped_invoke_body_of_another_family_is_not_decoded_and_an_embedding_is_not_judged() {
    let world = World::new().await;
    let tap = world.tap();
    world.provider.overlook_rules();
    for model in ["other.chat-v1", "other.embed-v1"] {
        world.provider.will(Answer::http(200, "application/json", r#"{"said":"High"}"#));
        let request = reqwest::Client::new().post(format!("{}/model/{model}/invoke", tap.url)).body("{}");
        request.send().await.unwrap().bytes().await.unwrap();
    }
    let endings: Vec<_> = world.tapped(2).await.into_iter().map(|row| row.summary.ending.unwrap()).collect();
    assert_eq!(endings, ["not decoded", "HTTP 200"]);
}

async fn a_patch_grows_as_a_diff_in_its_card_and_in_the_inspector(platform: Platform) {
    const CARD: &str = "[aria-label='Patch of apply_patch']";
    const PANE: &str = "[aria-label=Patch]";
    let world = World::speaking(OpenaiResponses).await;
    world.provider.overlook_rules();
    let events = operation();
    world.provider.will(Answer::in_turns("text/event-stream", &[events[..7].concat(), events[7..].concat()]));
    let window = open_on(platform, &world).await;
    window.type_message(&format!("Raise it{ENTER}")).await;
    for place in [CARD, PANE] {
        window.sees(&format!("{place} .removed"), "low()").await;
        window.counts(&format!("{place} .is-dim"), 0).await;
    }
    world.provider.release();
    for place in [CARD, PANE] {
        window.sees(&format!("{place} .added"), r#"high("C:\nora")"#).await;
    }
    window.click("Tree").await;
    window.sees("[aria-label=Snapshot]", "update_file").await;
    window.close().await;
}
