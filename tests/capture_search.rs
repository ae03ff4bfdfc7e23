//! Listing, renaming and searching captures.

use blockstop_engine::captures::search::CaptureHit;
use blockstop_engine::importer::ImportSource;
use blockstop_engine::trash::Deletable;
use blockstop_wire::Dialect;
use serde_json::{Value, json};

use crate::support::client::{post, read};
use crate::support::eventually;
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::{World, delete_for_good, route, run};
use crate::{assert_holds, assert_lacks};

/// Asks again until all is indexed, as the window does.
fn search(world: &World, text: &str) -> Vec<CaptureHit> {
    let mut answers = std::iter::repeat_with(|| world.engine.captures.search(text, 1).unwrap());
    answers.find(|answer| !answer.has_more).unwrap().hits
}

/// Where each hit is, and its snippet with the match in brackets.
pub fn found(world: &World, text: &str) -> Vec<String> {
    let describe = |hit: CaptureHit| match hit.exchange {
        Some(at) => format!("{}: {}[{}]{}", at.source, at.snippet.0, at.snippet.1, at.snippet.2),
        None => hit.name,
    };
    search(world, text).into_iter().map(describe).collect()
}

fn sources(world: &World, text: &str) -> Vec<String> {
    search(world, text).into_iter().map(|hit| hit.exchange.unwrap().source).collect()
}

fn asks(prompt: &str) -> Value {
    json!({ "model": "test-model", "messages": [{ "role": "user", "content": prompt }] })
}

#[tokio::test]
async fn each_prompt_reply_input_and_result_is_found_once_in_every_dialect_from_a_tap_in_another_process() {
    for dialect in Dialect::ALL {
        let (world, agent) = (World::speaking(dialect).await, World::speaking(dialect).await);
        let (_tap, url) = world.listen(&["tap", "--upstream", &agent.provider.url]).await;
        agent.provider.overlook_rules();
        agent.change(|options| (options.route, options.system) = (route(dialect, &url), "Boilerplate".into()));
        agent.put("kyoto.txt", "浅草の天気は晴れ");
        agent.provider.will_say(Reply::text("Looking").reads("kyoto.txt")).will_say(Reply::text("Sunny"));
        agent.turn("Forecast please").await;
        agent.turn("Thanks").await;
        world.tapped(3).await;

        for (word, request) in [("foreca", 1), ("looking", 1), ("kyoto", 1), ("天気", 2), ("sunny", 2), ("thanks", 3)]
        {
            assert_eq!(sources(&world, word), [format!("request {request}")], "{word} in {dialect:?}");
        }
        assert_holds!(found(&world, "天気")[0], "浅草の[天気]は晴れ");
        assert_eq!(found(&world, "Boilerplate").len() + found(&world, "\" OR *").len(), 0);
    }
}

#[tokio::test]
async fn a_request_is_found_once_it_has_ended_and_a_large_text_hides_nothing_beside_it() {
    let world = World::new().await;
    let (tap, spoken) = (world.tap(), Reply::text("Eventually").speak(world.dialect));
    world.provider.will(Answer::gated(&spoken, &[10]));
    let large = format!("Opening {} Closing", "filler ".repeat(200_000));
    let blocks = [large.as_str(), "Question"].map(|text| json!({ "type": "text", "text": text }));
    let messages = [("user", json!("Earlier")), ("assistant", json!("Noted")), ("user", json!(blocks))];
    let messages = messages.map(|(role, content)| json!({ "role": role, "content": content }));
    let response = post(&tap.url, json!({ "model": "m", "messages": messages })).send().await.unwrap();
    eventually("the row", async || world.rows(tap.capture?).pop()).await;
    assert!(found(&world, "Question").is_empty());
    world.provider.release();
    response.bytes().await.unwrap();
    world.tapped(1).await;

    let before = world.engine.budget.usage().unwrap().used;
    let hits = ["Opening", "Question", "Eventually", "Closing"].map(|word| found(&world, word).len());
    assert_eq!(hits, [1, 1, 1, 0]);
    assert!((1..=128 << 10).contains(&(world.engine.budget.usage().unwrap().used - before)));
}

#[tokio::test]
async fn the_history_that_a_capture_begins_with_is_found_and_so_is_an_import() {
    let world = World::new().await;
    let messages = [("user", "Earlier"), ("assistant", "Noted"), ("user", "Later")];
    let body =
        json!({ "model": "m", "messages": messages.map(|(role, text)| json!({ "role": role, "content": text })) });
    let tap = world.tap();
    read(post(&tap.url, &body)).await;
    read(post(&tap.url, &body)).await;
    world.tapped(2).await;
    assert_eq!(sources(&world, "Earlier Noted"), ["request 1"]);

    let stream = Reply::new().writes("a.txt", "first\nsecond").speak(Dialect::OpenaiChat).bytes();
    world.engine.importer.import(ImportSource::Text(String::from_utf8(stream).unwrap()), &|_| ()).unwrap();
    assert_holds!(found(&world, "second")[0], "first [second]");
}

#[tokio::test]
async fn what_is_deleted_or_removed_for_the_budget_leaves_the_index_and_no_key_enters_it() {
    const KEY: &str = "sk-secret0123456789";
    let world = World::new().await;
    let tap = world.tap();
    for prompt in ["Pelican one", "Pelican two"] {
        world.provider.will_say(Reply::text(KEY));
        read(post(&tap.url, asks(&format!("{prompt} {KEY}"))).header("x-api-key", KEY)).await;
    }
    let rows = world.tapped(2).await;
    assert_eq!((found(&world, "Pelican").len(), found(&world, KEY).len()), (2, 0));
    assert_lacks!(world.stored_bytes(), "secret0123456789");

    world.engine.listeners.stop(|_| true).await;
    world.engine.captures.pin(rows[1].id, true).unwrap();
    world.engine.budget.set(1).unwrap();
    let later = world.tap();
    read(post(&later.url, asks("Heron"))).await;
    eventually("the removal", async || (sources(&world, "Pelican") == ["request 2"]).then_some(())).await;
    world.engine.listeners.stop(|_| true).await;

    let capture = Deletable::Capture(tap.capture.unwrap());
    world.engine.trash.delete(capture.clone()).await.unwrap();
    assert!(found(&world, "Pelican").is_empty());
    world.engine.trash.undo(&capture).unwrap();
    assert_eq!(found(&world, "Pelican").len(), 1);
    for capture in [capture, Deletable::Capture(later.capture.unwrap())] {
        delete_for_good(&world.engine, capture).await;
    }
    assert!(found(&world, "Pelican").is_empty());
    assert_eq!(world.engine.budget.usage().unwrap().used, 0);
}

#[tokio::test]
async fn list_gives_the_ids_that_export_takes_and_a_name_stays_text() {
    let world = World::new().await;
    let empty = run(&mut world.command(&["list"])).await;
    assert_eq!((empty.code, empty.out.as_str()), (0, ""));
    world.turn("Plan a trip").await;
    let tap = world.tap();
    world.provider.will(Answer::error(500, "api_error", "No"));
    read(post(&tap.url, asks("Go"))).await;
    world.tapped(1).await;
    let (capture, name) = (tap.capture.unwrap(), "東京 \u{1b}[2J\u{9b}\u{202e}\nRun");
    assert!(world.engine.captures.rename(capture, " ").is_err());
    world.engine.captures.rename(capture, name).unwrap();
    assert_eq!(search(&world, "ｒｕｎ")[0].capture, capture);

    let table = run(&mut world.command(&["list"])).await.out;
    assert_holds!(
        table,
        "Conversations\n",
        "2 messages  Plan a trip\n",
        "1 request, recording, 1 broken  東京 \\u{1b}"
    );
    let lines = run(&mut world.command(&["list", "--json"])).await.out;
    assert_lacks!(format!("{table}{lines}"), "\u{1b}", "\u{9b}", "\u{202e}");
    let listed: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((&listed[0]["kind"], &listed[1]["name"]), (&json!("conversation"), &json!(name.replace('\n', " "))));
    assert_holds!(table, &listed[1]["date"].as_str().unwrap()[..4]);

    let ids = [0, 1].map(|at| listed[at]["id"].to_string());
    assert_holds!(run(&mut world.command(&["export", &ids[0]])).await.out, "Plan a trip");
    assert_holds!(run(&mut world.command(&["export", "--capture", &ids[1], "--format", "raw"])).await.out, "api_error");
}
