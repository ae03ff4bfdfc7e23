//! A demo's beats: choosing a part of a run, hiding beats, going back, and what is said where there is no caption.

use blockstop_engine::demos::draft::DemoDraft;
use blockstop_engine::saved::capture::RecordingSet;
use blockstop_recording::demo::file::Demo;
use blockstop_view::demo_player::{DemoCommand, DemoPlayer};
use serde_json::json;

use crate::demos::play_beats;
use crate::support::browser::{PAGE_UP, Platform, Window};
use crate::support::client::{post, read};
use crate::support::eventually;
use crate::support::speak::Reply;
use crate::support::world::{World, run};
use crate::{assert_holds, assert_lacks};

const TASK: &str = "Read every file in the attic and say which of them mentions the missing key";

/// A request for a title, and then an agent's three requests around its subagent's one.
async fn tapped_run(world: &World) -> RecordingSet {
    let tap = world.tap();
    let user = |text: &str| json!({ "role": "user", "content": text });
    let round = |id: &str, name: &str, input| {
        let call = json!({ "type": "tool_use", "id": id, "name": name, "input": input });
        let result = json!({ "type": "tool_result", "tool_use_id": id, "content": format!("What {name} found") });
        vec![json!({ "role": "assistant", "content": [call] }), json!({ "role": "user", "content": [result] })]
    };
    let first = vec![user("Find the key")];
    let second = [first.clone(), round("toolu_delegating", "delegate", json!({ "task": TASK }))].concat();
    let third = [second.clone(), round("toolu_unlocking", "unlock", json!({}))].concat();
    let tools = ["delegate", "unlock"].map(|name| json!({ "name": name, "input_schema": { "type": "object" } }));
    let delegating = Reply::text("Asking.").calls_as("toolu_delegating", "delegate", json!({ "task": TASK }));
    let requests = [
        ("Name it", &tools[..0], first.clone(), Reply::text("A title")),
        ("Agent", &tools[..], first, delegating),
        ("Helper", &tools[1..], vec![user(TASK)], Reply::text("In the trunk")),
        ("Agent", &tools[..], second, Reply::text("Opening.").calls_as("toolu_unlocking", "unlock", "{}")),
        ("Agent", &tools[..], third, Reply::text("It is open.")),
    ];
    for (sent, (system, tools, messages, reply)) in (1..).zip(requests) {
        world.provider.will_say(reply);
        let body = json!({ "model": "m", "max_tokens": 9, "system": system, "tools": tools, "messages": messages });
        read(post(&tap.url, body.to_string())).await;
        world.tapped(sent).await;
    }
    RecordingSet::Capture(tap.capture.unwrap())
}

/// The label of each beat, and the history at the end.
fn played(demo: Demo) -> (Vec<String>, String) {
    let mut player = DemoPlayer::new(demo);
    let mut labels = Vec::new();
    for _ in 0..player.view().beat.1 {
        play_beats(&mut player, 1);
        labels.push(player.view().label);
    }
    (labels, player.history())
}

#[tokio::test]
async fn a_thread_leaves_out_subagents_and_side_requests_and_a_range_keeps_its_question() {
    let world = World::new().await;
    let (of, maker) = (tapped_run(&world).await, &world.engine.demo_maker);
    let threads: Vec<_> = maker.threads(of).unwrap().into_iter().map(|it| (it.detail, it.is_main)).collect();
    assert_eq!(threads, [("3 requests".into(), true), ("1 request".into(), false)]);
    let history = |thread, from, to| {
        played(maker.make(&DemoDraft { thread: Some(thread), from, to, ..DemoDraft::new(of, "Part") }).unwrap()).1
    };
    assert_holds!(history(1, None, None), "Find the key", "What delegate found", "It is open.");
    assert_lacks!(history(1, None, None), "A title", "In the trunk");
    assert_holds!(history(2, None, None), TASK, "In the trunk");
    assert_holds!(history(1, Some(4), Some(4)), "Find the key", "Opening.", "What unlock found");
    assert_lacks!(history(1, Some(4), Some(4)), "Asking.", "It is open.");
    let mixed = maker.make(&DemoDraft { from: Some(4), ..DemoDraft::new(of, "All threads") }).unwrap();
    assert_eq!(mixed.exchanges[0].prompt.as_deref(), Some("Find the key"));
}

#[tokio::test]
async fn hidden_beats_still_play_and_the_last_one_still_halts() {
    let world = World::new().await;
    tapped_run(&world).await;
    let save = async |more: &str| {
        let words: Vec<_> = "demo save --capture --thread 1".split(' ').chain(more.split_whitespace()).collect();
        run(&mut world.command(&words)).await
    };
    assert_holds!(save("--list").await.out, "Thread 1  Agent: “Find the key”", "Request 4  unlock\n  4:text 4:input");
    let whole = played(Demo::read(save("").await.out.as_bytes()).unwrap());
    let (labels, history) = played(Demo::read(save("--hide text,stop --hide 2:input").await.out.as_bytes()).unwrap());
    assert_eq!(labels, ["Prompt", "Result of delegate", "Input of unlock", "Result of unlock", "Text"]);
    assert_eq!((whole.0.len(), whole.1), (10, history));
    for (wrong, says) in [("--hide 2:inptu", "no beat “2:inptu”"), ("--from 5 --to 4", "no request from 5 to 4")] {
        let refused = save(wrong).await;
        assert_holds!(refused.err, says);
        assert_eq!((refused.code, refused.out.as_str()), (2, ""));
    }
}

#[tokio::test]
#[ignore = "opens Chromium"]
async fn the_dialog_saves_the_thread_the_range_and_the_beats_that_were_chosen() {
    const LIST: &str = "[aria-label='What is in it']";
    const STAGE: &str = "footer[aria-label=Demo]";
    let world = World::new().await;
    tapped_run(&world).await;
    let window = Window::open_on(Platform::Browser, &world.home()).await;
    window.click_on("nav button", &world.engine.captures.list().unwrap()[0].name).await;
    window.click("Reproduce the capture").await;
    window.click("Save as demo…").await;
    assert_lacks!(window.sees(LIST, "It is open.").await, "In the trunk", "A title");
    window.click("First request").await;
    window.click("4 · unlock").await;
    window.sees("[aria-label='Beats of request 4']", "Prompt").await;
    window.click("Input").await;
    window.click("Result of unlock").await;
    assert_eq!(window.audit("choosing a part of a run").await, "");
    window.click("Save and play").await;
    window.sees(STAGE, "0 of 4").await;
    eventually("the dialog to close", async || window.texts(".modal").await.is_empty().then_some(())).await;
    window.press(&" ".repeat(10)).await;
    window.sees(STAGE, "4 of 4").await;
    window.press(PAGE_UP).await;
    window.sees(STAGE, "3 of 4 · Block stop").await;
    window.close().await;
}

#[test]
fn back_always_shows_the_beat_before_the_one_on_show() {
    for demo in Demo::bundled() {
        let mut player = DemoPlayer::new(demo.unwrap());
        let beats = player.view().beat.1;
        play_beats(&mut player, beats + 1);
        for beat in (0..beats).rev() {
            player.command(DemoCommand::Back);
            assert_eq!(player.view().beat.0, beat);
            player.command(DemoCommand::Next);
            player.command(DemoCommand::Back);
            assert_eq!(player.view().beat.0, beat);
        }
    }
}

#[tokio::test]
async fn a_beat_with_no_caption_says_what_happens() {
    let world = World::new().await;
    world.provider.will_say(Reply::text("Looking.").reads("absent.txt"));
    world.turn("Go").await;
    let demo = world.engine.demo_maker.make(&DemoDraft::new(RecordingSet::Conversation(world.id), "Plain")).unwrap();
    let mut player = DemoPlayer::new(demo);
    for says in ["user's message", "before it calls read_file", "fragments", "whole", "read_file fails", "turn ends"] {
        play_beats(&mut player, 1);
        assert_holds!(player.view().description, says);
    }
}

#[tokio::test]
async fn a_call_that_failed_its_check_is_still_a_finding_in_the_demo() {
    let world = World::new().await;
    world.provider.will_say(Reply::new().calls("read_file", "{}").calls("no_such", "{}"));
    world.turn("Go").await;
    let saved = run(&mut world.command(&["demo", "save"])).await;
    let demo = Demo::read(saved.out.as_bytes()).unwrap();
    let codes: Vec<_> = demo.exchanges[0].decoded().reply().findings.iter().map(|found| found.code.name()).collect();
    assert_eq!(codes, ["schema-mismatch", "unknown-tool"]);
}
