//! What the inspector and a call's card say: of a call that never finished, of a drop, of a reply with no call, and of
//! the classic mistakes.

use blockstop_app::inspector::source::TextSource;
use blockstop_engine::turns::handle::TurnCommand;
use blockstop_recording::id::ExchangeId;
use blockstop_view::highlight::Selection;
use blockstop_view::inspector::{CallView, ExchangeView};
use blockstop_view::moment::Seek;
use blockstop_view::readable::request::RequestSection;
use blockstop_view::status::{Status, Tone};
use blockstop_view::steps::StepState;
use blockstop_wire::finding::Severity;
use blockstop_wire::reply::mistakes;
use blockstop_wire::{Dialect, Pipeline};
use serde_json::json;

use crate::support::client::{ASKS, post, read};
use crate::support::provider::{Answer, End};
use crate::support::speak::{Reply, Spoken};
use crate::support::world::{World, run};
use crate::{assert_holds, assert_lacks};

fn view(world: &World, exchange: ExchangeId) -> ExchangeView {
    world.client.inspector.view(exchange, Seek::Now).unwrap()
}

/// The names of the steps that were reached.
fn reached(call: &CallView) -> Vec<&'static str> {
    call.steps.iter().filter(|step| step.state != StepState::Ahead).map(|step| step.name).collect()
}

/// Nothing that the inspector draws of this exchange is red.
fn assert_calm(world: &World, exchange: ExchangeId) {
    let (view, inspector) = (view(world, exchange), &world.client.inspector);
    let trails: Vec<_> = view.calls.iter().map(|call| inspector.trail(exchange, call.card.block).unwrap()).collect();
    let drawn = json!([view.calls, trails, inspector.timeline(exchange, 100).unwrap()]).to_string();
    assert_lacks!(drawn, r#""tone":"bad""#);
    assert_lacks!(drawn, r#""state":"failed""#);
    assert!(view.findings.iter().all(|found| found.finding.severity == Severity::Note), "{:?}", view.findings);
}

#[tokio::test]
async fn a_denied_call_and_one_that_never_ran_are_no_failures_anywhere() {
    let mut world = World::new().await;
    world.turn_options.approved.clear();
    world.provider.will_say(Reply::new().writes("a.txt", "a").writes("b.txt", "b"));
    world.begin("Go").await;
    let first = world.call_is(0, "needs approval").await;
    world.call_is(1, "needs approval").await;
    world.decide(&first, false);
    world.call_is(0, "denied").await;
    world.steer(TurnCommand::Stop).await;
    world.turn("Again").await;

    assert_calm(&world, first.exchange);
    let calls = view(&world, first.exchange).calls;
    assert_eq!(reached(&calls[0]), ["Streamed", "Block stop", "Parsed", "Schema", "Denied"]);
    assert_eq!(reached(&calls[1]).last(), Some(&"Not run"));
    assert_eq!(calls[0].result, Some(Status::new(Tone::Quiet, "denied")));
    assert_eq!(calls[1].result, Some(Status::new(Tone::Quiet, "not run")));

    let exchange = world.engine.exchanges.follower_of(first.exchange).unwrap().unwrap();
    let sent = world.lines(TextSource::Sent { exchange, section: RequestSection::Messages }, 120).join("\n");
    assert_holds!(sent, "denied · ", "not run · ");
    assert_lacks!(sent, "failed");
    let markdown = run(&mut world.command(&["export", &world.id.to_string(), "--format", "markdown"])).await.out;
    assert_holds!(markdown, "Result (denied)", "Result (not run)");
    assert!(world.results().iter().all(|(is_error, _)| *is_error), "the model must still be told");
}

#[tokio::test]
async fn stop_inside_an_input_is_no_fault_but_a_cut_connection_is() {
    for command in [TurnCommand::Stop, TurnCommand::Cut] {
        let world = World::new().await;
        let spoken = Reply::text("Saving.").writes("plan.md", "Asakusa, then the river").speak(world.dialect);
        world.provider.will(Answer::cut(&spoken, spoken.after("Asak"), End::Hang));
        world.begin("Go").await;
        let exchange = world.call_is(0, "writing input").await.exchange;
        world.steer(command.clone()).await;
        let ExchangeView { calls, findings, .. } = view(&world, exchange);
        let message = &findings[0].finding.message;
        assert_holds!(message, "Lost: the end of the call to write_file", "Kept in this recording: 7 bytes of text");
        assert_eq!((&calls[0].result, &calls[0].card.result), (&None, &None));
        if command == TurnCommand::Stop {
            assert_calm(&world, exchange);
            assert_eq!(reached(&calls[0]), ["Stopped"]);
            assert_holds!(message, "stopped it in Blockstop. Lost:", "Only its text is in the conversation.");
            assert_holds!(world.next_body(), "Saving.");
        } else {
            assert_eq!((reached(&calls[0]), calls[0].card.status.tone), (vec!["Cut off"], Tone::Bad));
            assert_holds!(message, "None of it is in the conversation");
            assert_lacks!(world.next_body(), "Saving.");
        }
    }
}

#[tokio::test]
async fn a_tapped_drop_names_what_arrived_and_claims_nothing_of_its_client() {
    let world = World::new().await;
    let tap = world.tap();
    let spoken = Reply::new().reads("a.txt").writes("plan.md", "Asakusa, then the river").speak(world.dialect);
    let mut messages = Vec::new();
    for (nth, cut) in [spoken.after("Asak"), spoken.events[0].len()].into_iter().enumerate() {
        world.provider.will(Answer::cut(&spoken, cut, End::Close));
        read(post(&tap.url, ASKS)).await;
        let exchange = world.tapped(nth + 1).await[nth].id;
        messages.push(view(&world, exchange).findings.remove(0).finding.message);
    }
    assert_holds!(messages[0], "all of the call to read_file and ", " bytes of the call to write_file.", "cannot show");
    assert_lacks!(messages[0], "conversation");
    assert_holds!(messages[1], "Lost: the whole reply");
}

#[tokio::test]
async fn a_call_that_a_tapped_agents_user_refused_is_denied_and_no_failed_tool() {
    let world = World::new().await;
    let tap = world.tap();
    let refusal = "The user doesn't want to proceed with this tool use.";
    let result = json!({ "type": "tool_result", "tool_use_id": "call_0", "is_error": true, "content": refusal });
    let messages = [
        json!({ "role": "user", "content": "Go" }),
        json!({ "role": "assistant", "content": [{ "type": "tool_use", "id": "call_0", "name": "t", "input": {} }] }),
        json!({ "role": "user", "content": [result] }),
    ];
    let tools = json!([{ "name": "t", "input_schema": { "type": "object" } }]);
    world.provider.will_say(Reply::new().calls("t", "{}"));
    for (exchanges, sent) in [(1, 1), (2, 3)] {
        read(post(&tap.url, json!({ "model": "test-model", "tools": tools, "messages": messages[..sent] }))).await;
        world.tapped(exchanges).await;
    }
    let rows = world.tapped(2).await;
    assert_calm(&world, rows[0].id);
    assert_eq!(view(&world, rows[0].id).calls[0].card.status, Status::new(Tone::Quiet, "denied"));
    assert!(rows.iter().all(|row| row.summary.findings.iter().all(|code| code.name() != "tool-failed")));
}

#[tokio::test]
async fn a_card_shows_the_first_lines_of_its_result_and_only_a_failure_in_red() {
    let world = World::new().await;
    world.put("long.txt", "one\n\ntwo\nthree\nfour\n");
    world.put("a.json", "{\n  \"a\": 1,\n  \"b\": 2\n}");
    world.provider.will_say(Reply::new().reads("long.txt").reads("a.json").reads("missing.txt"));
    world.turn("Go").await;
    let results: Vec<_> = world.calls().await.into_iter().map(|call| call.result.unwrap()).collect();
    assert_eq!(results[0], Status::new(Tone::Quiet, "one\ntwo\nthree …"));
    assert_eq!(results[1], Status::new(Tone::Quiet, r#"{ "a": 1, "b": 2 }"#));
    assert_eq!(results[2].tone, Tone::Bad);
    let failed = world.calls().await.remove(2);
    assert_eq!(reached(&view(&world, failed.exchange).calls[2])[4..], ["Allowed", "Failed"]);
}

#[tokio::test]
async fn a_reply_with_no_call_shows_its_text_whose_fragments_lead_to_their_events() {
    let world = World::new().await;
    let tap = world.tap();
    let text = "A reply that comes in several fragments.";
    world.provider.will_say(Reply::new().thinks("Hm.", "signed").says(text));
    read(post(&tap.url, ASKS)).await;
    let exchange = world.tapped(1).await[0].id;
    let titles: Vec<_> = view(&world, exchange).texts.iter().map(|text| (text.block, text.title)).collect();
    assert_eq!(titles, [(0, "Thinking"), (1, "Text")]);
    assert_eq!(world.lines(TextSource::Text { exchange, block: 1 }, 80), [text]);

    let inspector = &world.client.inspector;
    let fragment = inspector.highlight(exchange, None, Selection::Fragment { block: 1, at: 20 }).unwrap();
    assert!(fragment.raw.unwrap().holds(20));
    let event = fragment.events.unwrap().0;
    assert_eq!(inspector.highlight(exchange, None, Selection::Event(event)).unwrap(), fragment);
    let then = inspector.source_text(TextSource::Text { exchange, block: 1 }, Some(event + 1)).unwrap();
    assert_eq!(then, text[..fragment.raw.unwrap().1 as usize]);
}

/// For each call, what each mistake that breaks would parse, with `|` where it goes wrong, and what it would get.
fn naive(spoken: &Spoken) -> Vec<Vec<String>> {
    let mut pipeline = Pipeline::default();
    pipeline.push(&spoken.bytes(), 0);
    pipeline.finish();
    let calls = mistakes(pipeline.reply()).into_iter().map(|three| {
        assert!(three.iter().all(|mistake| mistake.breaks == mistake.naive.is_some()));
        let parses = three.into_iter().filter_map(|mistake| mistake.naive);
        parses.map(|naive| format!("{}|{} gives {}", naive.text, naive.wrong_text, naive.outcome)).collect()
    });
    calls.collect()
}

/// One fragment of a Chat Completions call for each of these, which start with the call's index.
fn chat_fragments(fragments: &[(usize, &str)]) -> Spoken {
    let event = |choice| format!("data: {}\n\n", json!({ "choices": [choice] })).into_bytes();
    let mut spoken = Reply::new().speak(Dialect::OpenaiChat);
    let fragment = |(at, (index, text)): (usize, &(usize, &str))| {
        let mut call = json!({ "index": index, "function": { "arguments": text } });
        if fragments[..at].iter().all(|(earlier, _)| earlier != index) {
            (call["id"], call["function"]["name"]) = (json!(format!("call_{index}")), json!("t"));
        }
        event(json!({ "index": 0, "delta": { "tool_calls": [call] } }))
    };
    spoken.events = fragments.iter().enumerate().map(fragment).collect();
    spoken.events.push(event(json!({ "index": 0, "delta": {}, "finish_reason": "tool_calls" })));
    spoken
}

#[test]
fn a_classic_mistake_shows_what_its_client_would_parse_and_get() {
    let of = |fragments: &[(usize, &str)]| naive(&chat_fragments(fragments));
    assert_eq!(of(&[(0, r#"{"東"#), (0, r#"京":1}"#)]), [[r#"{"東| gives a parse error at its first fragment"#]]);
    assert_eq!(of(&[(0, "{}"), (0, r#"{"a":1}"#)]), [["{}| gives its first fragment taken for the whole input"]]);
    assert_eq!(
        of(&[(0, r#"{"a":1}"#), (1, r#"{"b":2}"#)]),
        [[r#"{"a":1}|{"b":2} gives a parse error where the second input begins"#]; 2]
    );
    assert_eq!(
        of(&[(0, r#"{"a""#), (1, r#"{"b""#), (0, ":1}"), (1, ":2}")])[1][1],
        r#"{"a"|{"b":1}:2} gives several inputs mixed into one text"#
    );
    assert_eq!(
        of(&[(0, r#"{"a":1}"#), (1, "")]),
        [&[][..], &[r#"|{"a":1} gives another call's input"#, "| gives a parse error, as there is no text"]]
    );
    let long = json!({ "a": "京".repeat(1000) }).to_string();
    let quoted = of(&[(0, &long), (1, &long)]).remove(0).remove(0);
    assert!(quoted.starts_with('…') && quoted.contains("京\"}|{\"a\":\"京") && quoted.len() < 200, "{quoted}");
}
