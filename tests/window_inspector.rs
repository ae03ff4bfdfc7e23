//! What the inspector shows and follows.

use blockstop_app::traffic::capture_list;
use blockstop_engine::demos::draft::DemoDraft;
use blockstop_engine::demos::library::DemoFile;
use blockstop_engine::saved::capture::RecordingSet;
use blockstop_view::demo_player::DemoCommand;
use blockstop_view::moment::Seek;
use serde_json::{Value, json};

use crate::support::browser::{ENTER, Platform};
use crate::support::client::{ASKS, post, read};
use crate::support::eventually;
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::window::{CHAT, SNAPSHOT, open, open_on};
use crate::window_debugger::offered_url;
use crate::{assert_holds, assert_lacks};

crate::test_on_both_platforms!(a_change_of_tab_keeps_the_request_and_a_value_marks_only_its_own_calls_events,);

const EVENTS: &str = "[aria-label='Event list']";

#[tokio::test(flavor = "multi_thread")]
async fn a_demo_of_a_capture_ticks_only_the_steps_that_are_known() {
    let world = World::new().await;
    let tap = world.tap();
    let tools = json!([{ "name": "t", "input_schema": { "type": "object", "required": ["id"] } }]);
    let call = |id: &str, input: Value| json!({ "type": "tool_use", "id": id, "name": "t", "input": input });
    let result = |id: &str| json!({ "type": "tool_result", "tool_use_id": id, "content": "Fine" });
    let messages = [
        json!({ "role": "user", "content": "Go" }),
        json!({ "role": "assistant", "content": [call("call_0", json!({ "id": 1 })), call("call_1", json!({ "no": 1 }))] }),
        json!({ "role": "user", "content": [result("call_0"), result("call_1")] }),
    ];
    world.provider.will_say(Reply::new().calls("t", r#"{"id":1}"#).calls("t", r#"{"no":1}"#));
    for (exchanges, sent) in [(1, 1), (2, 3)] {
        read(post(&tap.url, json!({ "model": "test-model", "tools": tools, "messages": messages[..sent] }))).await;
        world.tapped(exchanges).await;
    }
    let of = RecordingSet::Capture(tap.capture.unwrap());
    let path = world.engine.demos.keep(&world.engine.demo_maker.make(&DemoDraft::new(of, "Tapped")).unwrap(), None);
    world.client.demo.play(Some(DemoFile::Path(path.unwrap()))).unwrap();

    let mut last = Vec::new();
    for _step in 0..40 {
        let Some(exchange) = world.client.demo.command(DemoCommand::Step(1)).unwrap().called else { continue };
        let calls = world.client.inspector.view(exchange, Seek::Now).unwrap().calls;
        last =
            calls.iter().map(|call| json!(call.steps[3..].iter().map(|step| step.state).collect::<Vec<_>>())).collect();
        assert!(last.iter().all(|states| states[0] != "passed" && states[1] != "passed"), "{last:?}");
    }
    assert_eq!(json!(last), json!([["unknown", "unknown", "passed"], ["failed", "unknown", "passed"]]));
}

async fn a_change_of_tab_keeps_the_request_and_a_value_marks_only_its_own_calls_events(platform: Platform) {
    let world = World::new().await;
    let mut spoken = Reply::new().reads(&"a".repeat(24)).reads(&"b".repeat(24)).speak(world.dialect);
    // Each call has a start, three fragments and a stop.
    let (first, second) = spoken.events[1..11].split_at(5);
    let interleaved: Vec<_> = first.iter().zip(second).flat_map(|(a, b)| [a.clone(), b.clone()]).collect();
    spoken.events.splice(1..11, interleaved);
    world.provider.will(&spoken);
    world.turn("Go").await;
    let window = open_on(platform, &world).await;
    window.sees(SNAPSHOT, "aaaa").await;
    window.click("Events").await;
    window.sees(EVENTS, "message_stop").await;
    assert_holds!(window.texts("[title='Which request to inspect']").await.concat(), "Request 1");

    window.click("Calls").await;
    window.click_on(&format!("{SNAPSHOT} span"), "aaaa").await;
    window.sees(&format!("{SNAPSHOT} .marked"), "aaaa").await;
    window.click("Events").await;
    let marked = format!("{EVENTS} [aria-selected=true]");
    window.sees(&marked, "aaaa").await;
    assert_lacks!(window.texts(&marked).await.concat(), "bb");
    window.close().await;
}

#[tokio::test]
#[ignore = "opens the real window"]
async fn the_chat_goes_on_updating_after_a_request_for_its_patch_has_failed() {
    let world = World::new().await;
    let window = open(&world).await;
    let fail_once = "const real = window.fetch;
        window.fetch = (url, options) => {
            if (!String(options?.body).includes('nextPatch')) return real(url, options);
            [window.fetch, window.failed] = [real, true];
            return Promise.resolve(new Response('Refused', { headers: { 'Tauri-Response': 'error', 'Content-Type': 'text/plain' } }));
        }";
    window.script(fail_once).await;
    window.type_message(&format!("Go{ENTER}")).await;
    eventually("the failure", async || (window.script("return window.failed").await == true).then_some(())).await;
    window.sees(CHAT, "Done.").await;
    window.counts("[role=alert]", 0).await;
    window.close().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "opens the real window"]
async fn a_step_holds_a_taps_view_and_deleting_its_capture_in_traffic_frees_the_inspector() {
    let world = World::new().await;
    world.provider.will_say(Reply::new().reads("the chat's own"));
    world.turn("Go").await;
    world.provider.overlook_rules();
    let window = open(&world).await;
    window.click("Tap").await;
    window.fill("Upstream", &world.provider.url).await;
    window.fill("Port", &format!("0{ENTER}")).await;
    let url = offered_url(&window).await;
    let exchange = async |path: &str| {
        world.provider.will_say(Reply::new().reads(path));
        read(post(&url, ASKS)).await;
    };
    exchange("first").await;
    window.sees(SNAPSHOT, "first").await;
    window.click("Step back").await;
    exchange("second").await;
    window.counts("[aria-label=Run] .card", 2).await;
    window.sees("main", "Follow the latest").await;
    assert_holds!(window.texts(SNAPSHOT).await.concat(), "first");
    window.click("End").await;
    window.sees(SNAPSHOT, "second").await;

    let traffic = async {
        loop {
            exchange("busy").await;
        }
    };
    let delete = async {
        window.sees(SNAPSHOT, "busy").await;
        window.click("Delete").await;
        window.sees(SNAPSHOT, "the chat's own").await;
    };
    tokio::select! { () = traffic => {}, () = delete => {} }
    window.click("Dismiss").await;
    eventually("the capture to go", async || capture_list(&world.engine).unwrap().captures.is_empty().then_some(()))
        .await;
    window.click("Events").await;
    window.sees(EVENTS, "message_stop").await;
    window.counts("[role=alert]", 0).await;
    window.close().await;
}
