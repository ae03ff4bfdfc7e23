//! A request's faults, wherever the request is met: in a tap, in a file, in the store and at a replay.

use blockstop_app::inspector::source::TextSource;
use blockstop_engine::saved::capture::RecordingSet;
use blockstop_view::lines::values::ValueLookup;
use blockstop_view::moment::Seek;
use blockstop_wire::finding::{Finding, Severity};
use serde_json::{Value, json};

use crate::support::browser::{Platform, Window};
use crate::support::client::{post, read};
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::{World, run};
use crate::{assert_holds, assert_lacks};

crate::test_on_both_platforms!(a_click_on_a_finding_marks_its_message_in_the_request,);

/// The model's turn, and what the client sends after it.
fn request(turn: &[Value], next: Value) -> Value {
    let messages = json!([
        { "role": "user", "content": "Go" },
        { "role": "assistant", "content": turn },
        { "role": "user", "content": next },
    ]);
    json!({ "model": "claude-sonnet-4-5", "max_tokens": 900, "system": "Be brief", "messages": messages })
}

fn call(id: &str) -> Value {
    json!({ "type": "tool_use", "id": id, "name": "find", "input": {} })
}

fn result(id: &str) -> Value {
    json!([{ "type": "tool_result", "tool_use_id": id, "content": "Found" }])
}

fn thinking(text: &str, signature: &str) -> Value {
    json!({ "type": "thinking", "thinking": text, "signature": signature })
}

/// Taps a reply with a call and the request that goes on from it, and gives that request's findings from the store.
async fn tapped(world: &World, reply: Reply, request: &Value, answer: Answer) -> Vec<Finding> {
    world.provider.overlook_rules();
    world.provider.will_say(reply).will(answer);
    let tap = world.tap();
    read(post(&tap.url, json!({ "model": "m", "messages": [{ "role": "user", "content": "Go" }] }))).await;
    read(post(&tap.url, request)).await;
    let row = world.tapped(2).await.remove(1);
    let findings = world.client.inspector.view(row.id, Seek::Now).unwrap().findings;
    assert_eq!(row.summary.findings.len(), findings.len(), "the tap and the store agree");
    findings.into_iter().map(|view| view.finding).collect()
}

fn accepts(world: &World) -> Answer {
    Answer::by_event(&Reply::text("Done").speak(world.dialect))
}

#[tokio::test]
async fn thinking_that_went_back_changed_is_named_by_how_it_changed() {
    let (first, second) = (thinking("One", "sig-1"), thinking("Two", "sig-2"));
    for (turn, how) in [
        (vec![first.clone(), second.clone()], None),
        (vec![], Some("without its thinking")),
        (vec![second.clone()], Some("without some of its thinking")),
        (vec![second.clone(), first.clone()], Some("in another order")),
        (vec![thinking("One.", "sig-1"), second.clone()], Some("the text of a thinking block changed")),
        (vec![thinking("One", ""), second.clone()], Some("without the signature")),
    ] {
        let world = World::new().await;
        let reply = Reply::new().thinks("One", "sig-1").thinks("Two", "sig-2").calls_as("a", "find", "{}");
        let sent = request(&[turn, vec![call("a")]].concat(), result("a"));
        let found = tapped(&world, reply, &sent, accepts(&world)).await;
        assert_eq!(found.len(), usize::from(how.is_some()), "{found:?}");
        if let Some(how) = how {
            assert_holds!(found[0].message, "messages[1] sends back the reply in request 1", how);
            assert_eq!(found[0].severity, Severity::Warning);
        }
    }
}

#[tokio::test]
async fn a_missing_result_is_told_once_and_a_refusal_adds_only_its_place() {
    let (reply, sent) = (Reply::new().calls_as("a", "find", "{}"), request(&[call("a")], json!("Never mind")));
    let codes = |found: &[Finding]| found.iter().map(|one| one.code.name()).collect::<Vec<_>>();
    let world = World::new().await;
    let found = tapped(&world, reply.clone(), &sent, accepts(&world)).await;
    assert_eq!((codes(&found), found[0].request_path.as_deref()), (vec!["result-missing"], Some("messages[1]")));

    let world = World::new().await;
    let refusal = Answer::rejection(400, "messages.1: ids were found without `tool_result` blocks");
    let found = tapped(&world, reply, &sent, refusal).await;
    assert_eq!(codes(&found), ["provider-error", "result-missing", "request-invalid"]);
    assert_holds!(found[2].message, "makes the request invalid at messages[1]", "ids were found without");
}

#[tokio::test]
async fn a_finding_marks_its_message_and_comes_through_an_export_unchanged() {
    let world = World::new().await;
    let reply = Reply::new().thinks("One", "sig-1").calls_as("a", "find", "{}");
    let sent = request(&[thinking("Other", "sig-1"), call("a")], result("a"));
    let found = tapped(&world, reply, &sent, Answer::rejection(400, "messages.1.content.0: Invalid `signature`")).await;
    assert_holds!(found[1].message, "text of a thinking block changed", "refused it for that");

    let exchange = world.tapped(2).await[1].id;
    let source = TextSource::Request { exchange };
    let lookup = ValueLookup::Path(found[1].request_path.clone().unwrap());
    let mark = world.client.inspector.find_value(source, None, &lookup).unwrap().unwrap().mark;
    assert_eq!(sent.to_string()[mark.0 as usize..mark.1 as usize], sent["messages"][1].to_string());

    let mut file = Vec::new();
    world.engine.exchanges.export_recordings(RecordingSet::One(exchange), &mut file).unwrap();
    world.put("one.blockstop", file);
    let output = run(&mut world.command(&["inspect", "--json", "folder/one.blockstop"])).await;
    let report: Value = serde_json::from_str(&output.out).unwrap();
    assert_eq!((output.code, &report["findings"][1]["message"]), (1, &json!(found[1].message)));
    assert_eq!(report["findings"].as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn a_count_of_tokens_is_not_judged() {
    let world = World::new().await;
    world.provider.overlook_rules();
    world.provider.will(Answer::http(200, "application/json", r#"{"input_tokens": 9}"#));
    let url = format!("{}/v1/messages/count_tokens", world.tap().url);
    read(crate::support::client::client().post(url).body(request(&[call("a")], json!("So")).to_string())).await;
    assert_eq!(world.tapped(1).await[0].summary.findings, []);
}

#[tokio::test]
async fn a_replay_answers_a_bad_request_and_tells_what_a_provider_would_refuse() {
    let key = "sk-replayed-0123456789";
    let (world, (tell, told)) = (World::new().await, std::sync::mpsc::channel());
    let spoken = Reply::text("Done").speak(world.dialect).bytes();
    world.put("reply.sse", &spoken);
    let played = blockstop_recording::playback::Playback::from_file(world.path("reply.sse")).unwrap();
    let served = move |_, findings| drop(tell.send(findings));
    let replay = blockstop_engine::listeners::replay::replay(played, 0, 0.0, Default::default(), served).unwrap();
    let got = read(post(&replay.about().url, request(&[call(key)], json!("So"))).header("x-api-key", key)).await;
    let findings: Vec<Finding> = told.try_recv().unwrap();
    assert_eq!(got.body(), spoken);
    assert_holds!(format!("{findings:?}"), "in messages[1] has no result");
    assert_lacks!(format!("{findings:?}"), key);
}

async fn a_click_on_a_finding_marks_its_message_in_the_request(platform: Platform) {
    let world = World::new().await;
    let mut sent = request(&[call("far-down")], json!("Never mind"));
    sent["system"] = "A line of the prompt.\n".repeat(300).into();
    let sent = format!(r#"{{"system": {}, "messages": {}}}"#, sent["system"], sent["messages"]);
    let request = json!({ "url": "http://127.0.0.1:9/v1/messages", "postData": { "text": sent } });
    let refusal = json!({ "error": { "message": "messages.1: ids were found without `tool_result` blocks" } });
    let response = json!({ "status": 400, "content": { "text": refusal.to_string() } });
    world.put("a.har", json!({ "log": { "entries": [{ "request": request, "response": response }] } }).to_string());
    let window = Window::open_on(platform, &world.home()).await;
    window.drop_file(&world.path("a.har")).await;
    window.click_on("main li button", "Show messages[1]").await;
    window.sees("[aria-label='Messages of the request'] [aria-selected=true]", "#1").await;
    window.sees("[aria-label='Findings about the request']", "request-invalid").await;
    window.click("JSON").await;
    window.sees("[aria-label='Request body'] .marked", "far-down").await;
    assert_lacks!(window.texts("[aria-label='Request body'] .marked").await.concat(), "Never mind");
    window.close().await;
}

#[tokio::test]
async fn a_request_alone_gets_errors_unless_it_was_printed_in_part() {
    let world = World::new().await;
    world.put("whole.json", format!("{:#}", request(&[call("a")], json!("So"))));
    let printed = "{ model: 'claude-sonnet-4-5', system: 'Be brief', messages: [ { role: 'assistant', content: [Array] }, \
        { role: 'user', content: [ { type: 'tool_result', tool_use_id: 'a' } ] } ] }";
    world.put("printed.txt", printed);
    let whole = run(&mut world.command(&["inspect", "folder/whole.json"])).await;
    assert_eq!(whole.code, 1);
    assert_holds!(whole.out, "error request-invalid  messages[1]", "The API answers 400");
    let printed = run(&mut world.command(&["inspect", "folder/printed.txt"])).await;
    assert_holds!(printed.out, "printed-in-part");
    assert_lacks!(printed.out, "request-invalid");
}
