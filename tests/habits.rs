//! What is undone, and what is found, in the streams of compatible servers.

use blockstop_wire::{Dialect, Pipeline};
use serde_json::{Value, json};

use crate::support::speak::{Reply, Spoken};

/// `micros` says when each event arrives.
fn read(spoken: &Spoken, micros: impl Fn(usize) -> u64) -> Pipeline {
    let mut pipeline = Pipeline::default();
    spoken.events.iter().enumerate().for_each(|(position, event)| pipeline.push(event, micros(position)));
    pipeline.finish();
    pipeline
}

/// Each call as `id:name=input`, then the findings' codes.
fn outcome(pipeline: &Pipeline) -> String {
    let calls = pipeline.reply().calls().map(|(_, call)| {
        let verdict = call.verdict.as_ref().unwrap();
        format!("{}:{}={}", call.id, call.name, verdict.input().map_or(verdict.name(), |input| input.json().text()))
    });
    calls
        .chain(pipeline.reply().findings.iter().map(|finding| finding.code.name().to_owned()))
        .collect::<Vec<_>>()
        .join(" ")
}

fn delta(index: impl Into<Value>, id: &str, name: &str, arguments: impl Into<Value>) -> Value {
    json!({ "tool_calls": [{ "index": index.into(), "id": id, "function": { "name": name, "arguments": arguments.into() } }] })
}

#[test]
fn each_way_of_numbering_and_naming_calls_is_read() {
    for (deltas, expected) in [
        (
            vec![delta(1, "a", "t", "{"), delta(2, "b", "t", "{\"b\""), delta(1, "", "", "}"), delta(2, "", "", ":2}")],
            r#"a:t={} b:t={"b":2} index-gap"#,
        ),
        (vec![delta(0, "a", "t", "{"), delta(0, "a", "t", "}")], "a:t={}"),
        (vec![delta(0, "a", "t", "{}"), delta(1, "a", "t", "{}")], "a:t={} a:t={}"),
        (vec![delta(0, "a", "t", "{}"), delta(0, "b", "t", "{}")], "a:t={} b:t={} index-reused"),
        (
            vec![delta((), "a", "t", "{"), delta((), "", "", "}"), delta((), "b", "u", "{}")],
            "a:t={} b:u={} index-missing index-missing",
        ),
        (
            vec![delta((), "", "t", "{}"), delta((), "", "t", "{}")],
            "call_0:t={} call_1:t={} index-missing index-missing id-missing id-missing",
        ),
        (vec![delta(0, "a", "t", "{"), delta(0, "b", "", " "), delta(0, "c", "t", "}")], "a:t={ } id-changed"),
        (vec![delta(0, "a", "", ""), delta(0, "", "get_", ""), delta(0, "", "it", "{}")], "a:get_it={} name-late"),
        (vec![delta(-1, "a", "t", "{"), delta(-1, "", "", "}")], "a:t={} index-missing"),
        (vec![delta(0, "a", "t", ""), delta(0, "b", "t", "{}"), delta(0, "c", "t", "")], "a:t={} id-changed"),
        (
            vec![delta(0, "", "t", ""), delta(0, "", "u", "{}")],
            "call_0:t={} call_1:u={} index-reused id-missing id-missing",
        ),
        (vec![delta(0, "", "t", "{"), delta(0, "a", "", "}")], "a:t={}"),
        (vec![delta(0, "a", "t", "{"), delta(1, "", "", "}")], "a:t={} out-of-order"),
        (vec![delta(0, "a", "t", json!({ "n": 1 }))], r#"a:t={"n":1} arguments-as-object"#),
        (vec![delta(0, "a", "t", "{}"), delta(0, "", "", "{\"n\":1}")], r#"a:t={"n":1} placeholder-removed"#),
        (vec![delta(0, "a", "t", "{\"n\":1}"), delta(0, "", "", "{\"n\":2}")], "a:t=invalid calls-merged"),
        (vec![json!({ "function_call": { "name": "t", "arguments": "{}" } })], "call_0:t={} legacy-function-call"),
    ] {
        let spoken = deltas.into_iter().fold(Reply::new(), Reply::holds).stops("tool_use").speak(Dialect::OpenaiChat);
        assert_eq!(outcome(&read(&spoken, |_| 0)), expected);
    }
}

#[test]
fn a_generation_that_restarts_is_abandoned_in_every_dialect() {
    // Nothing in Ollama's lines tells one generation from another.
    for dialect in Dialect::ALL.into_iter().filter(|dialect| *dialect != Dialect::Ollama) {
        let mut spoken = Reply::text("Second").calls("u", "{}").speak(dialect);
        let first = Reply::text("First").calls("t", "{\"a long\": \"input\"}").speak(dialect);
        let renamed = |event: &Vec<u8>| {
            String::from_utf8(event.clone()).map_or(event.clone(), |text| text.replace("d\":\"c\"", "d\":\"b\"").into())
        };
        spoken.events.splice(..0, first.events[..first.stop - 2].iter().map(renamed));
        let pipeline = read(&spoken, |_| 0);
        assert_eq!(
            outcome(&pipeline).replace("start-repeated ", ""),
            "call_1:t=cut call_1:u={} generation-restarted input-cut",
            "{dialect:?}"
        );
        assert_eq!(pipeline.reply().text(), "Second");
    }
}

#[test]
fn a_lost_fragment_is_caught_by_the_final_arguments() {
    let mut spoken = Reply::new().calls("t", r#"{"a": "one two three four five six"}"#).speak(Dialect::OpenaiResponses);
    spoken.events.remove(3);
    assert_eq!(outcome(&read(&spoken, |_| 0)), "call_0:t=invalid final-input-differs damaged-input");
    spoken.events.drain(2..4);
    assert_eq!(outcome(&read(&spoken, |_| 0)), r#"call_0:t={"a": "one two three four five six"}"#);
}

#[test]
fn silence_and_buffering_are_found_and_an_even_pace_is_quiet() {
    let spoken = Reply::new().calls("t", json!({ "a": "x".repeat(400) })).speak(Dialect::Anthropic);
    let found = |micros: fn(usize) -> u64| {
        read(&spoken, micros)
            .reply()
            .findings
            .iter()
            .map(|found| (found.code.name(), found.place.event))
            .collect::<Vec<_>>()
    };
    assert_eq!(found(|event| 2_000_000 + event as u64 * 20_000), []);
    assert_eq!(found(|event| if event < 9 { 1 } else { 16_000_000 }), [("long-silence", 9)]);
    assert_eq!(found(|event| 3_000_000 + event as u64), [("response-buffered", 3)]);
}

#[test]
fn each_call_says_which_client_mistakes_would_break_on_it() {
    let breaking = |reply: Reply| {
        let mistakes = blockstop_wire::reply::mistakes(read(&reply.speak(Dialect::Anthropic), |_| 0).reply());
        mistakes
            .into_iter()
            .map(|three| three.iter().map(|mistake| mistake.breaks).collect::<Vec<_>>())
            .collect::<Vec<_>>()
    };
    assert_eq!(breaking(Reply::new().calls("t", "{}")), [[false, false, false]]);
    assert_eq!(breaking(Reply::new().calls("t", "")), [[false, false, true]]);
    assert_eq!(
        breaking(Reply::new().reads("a long path").calls("t", "{}")),
        [[true, true, false], [false, true, false]]
    );
}

#[test]
fn no_single_damaged_byte_gives_a_different_runnable_input() {
    let input = r#"{"a":"one two three four five six"}"#;
    for dialect in Dialect::ALL {
        let spoken = Reply::new().calls("t", input).speak(dialect);
        for at in 0..spoken.bytes().len() {
            let mut damaged = spoken.bytes();
            damaged[at] = 0xFF;
            let pipeline = read(&Spoken { events: vec![damaged], ..spoken }, |_| 0);
            let named = pipeline.reply().calls().filter(|(_, call)| call.name == "t");
            for runnable in named.filter_map(|(_, call)| call.verdict.as_ref()?.input()) {
                assert_eq!(runnable.json().text(), input, "{dialect:?} at {at}");
            }
        }
    }
}

#[test]
fn an_error_in_any_servers_shape_voids_the_reply_and_so_does_a_limit_that_a_later_reason_hides() {
    let finish = |reason| format!("data: {}", json!({ "choices": [{ "finish_reason": reason }] }));
    for (event, code) in [
        (r#"data: {"object": "error", "message": "m", "type": "InternalServerError"}"#.to_owned(), "provider-error"),
        (r#"error: {"code": 500, "message": "m", "type": "server_error"}"#.into(), "provider-error"),
        (r#"{"error": {"message": "m"}}"#.into(), "provider-error"),
        (finish("length"), "token-limit"),
    ] {
        let mut spoken = Reply::new().calls("t", "{}").speak(Dialect::OpenaiChat);
        spoken.events.insert(spoken.stop, format!("{event}\n\n").into());
        let pipeline = read(&spoken, |_| 0);
        assert_eq!(outcome(&pipeline), format!("call_0:t={{}} {code}"));
        assert!(!pipeline.reply().stop_kind().is_some_and(|kind| kind.is_whole()));
    }
}

#[test]
fn curls_progress_meter_between_events_changes_nothing() {
    let mut spoken = Reply::new().calls("t", r#"{"a": "one two three"}"#).speak(Dialect::OpenaiChat);
    spoken.events[..=spoken.stop]
        .iter_mut()
        .for_each(|event| drop(event.splice(..0, *b"\r100   922    0 --:--:--   922")));
    assert_eq!(outcome(&read(&spoken, |_| 0)), r#"call_0:t={"a": "one two three"}"#);
}

#[test]
fn a_call_that_only_the_final_response_has_is_read_once() {
    let call = |id| json!({ "type": "function_call", "call_id": id, "name": "t", "arguments": "{}" });
    let completed =
        json!({ "type": "response.completed", "response": { "output": [call("renamed"), call("unseen")] } });
    let mut spoken = Reply::new().calls("t", "{}").speak(Dialect::OpenaiResponses);
    spoken.events[spoken.stop] = format!("data: {completed}\n\n").into();
    assert_eq!(outcome(&read(&spoken, |_| 0)), "call_0:t={} unseen:t={} final-output-differs out-of-order");
}
