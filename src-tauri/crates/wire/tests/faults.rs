//! The verdicts and findings for each kind of broken or bent stream.

#![cfg(test)]

use blockstop_wire::finding::Code;
use blockstop_wire::reply::Ending;
use blockstop_wire::{Pipeline, limits};
use serde_json::json;

const START: &str = r#"{"type":"message_start","message":{"id":"m"}}"#;
const END: &str = r#"{"type":"message_stop"}"#;

fn open(index: usize) -> String {
    json!({ "type": "content_block_start", "index": index, "content_block": { "type": "tool_use", "id": "a", "name": "t", "input": {} } }).to_string()
}

/// `literal` is the fragment as a JSON string.
fn spelt(index: usize, literal: &str) -> String {
    format!(
        r#"{{"type":"content_block_delta","index":{index},"delta":{{"type":"input_json_delta","partial_json":{literal}}}}}"#
    )
}

fn fragment(index: usize, text: &str) -> String {
    spelt(index, &json!(text).to_string())
}

fn close(index: usize) -> String {
    json!({ "type": "content_block_stop", "index": index }).to_string()
}

fn stop(reason: &str) -> String {
    json!({ "type": "message_delta", "delta": { "stop_reason": reason } }).to_string()
}

fn sse(events: &[String]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

fn read(body: impl AsRef<[u8]>) -> Pipeline {
    let mut pipeline = Pipeline::default();
    pipeline.push(body.as_ref(), 0);
    pipeline.finish();
    pipeline
}

fn one_call(middle: Vec<String>, reason: &str) -> String {
    sse(&[vec![START.into(), open(0)], middle, vec![close(0), stop(reason), END.into()]].concat())
}

/// Each call's input, or else its verdict and the byte; then the findings' codes.
fn outcome(body: impl AsRef<[u8]>) -> String {
    let pipeline = read(body);
    let calls = pipeline.reply().calls().map(|(_, call)| {
        let verdict = call.verdict.as_ref().unwrap();
        let broken = || format!("{}{}", verdict.name(), verdict.error_at().map_or_default(|at| format!("@{at}")));
        verdict.input().map_or_else(broken, |input| input.json().text().to_owned())
    });
    calls
        .chain(pipeline.reply().findings.iter().map(|finding| finding.code.name().to_owned()))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn each_text_gets_its_verdict_at_its_byte() {
    let nested = |depth: usize| format!("{{\"a\":{}{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1));
    for (fragments, expected) in [
        (&["{\"loc", "ation\": \"", "Tokyo\"}"][..], "{\"location\": \"Tokyo\"}"),
        (&["{\"n\": 12345678901234567890", "12345678901}"], "{\"n\": 1234567890123456789012345678901}"),
        (&["{\"q\": \"book", "keeper\"}"], "{\"q\": \"bookkeeper\"}"),
        (&[], "{}"),
        (&["", " null "], "{}"),
        (&["{\"a\": \"b"], "cut input-cut"),
        (&["{\"a\": tr"], "cut input-cut"),
        (&["{\"a\": \"\\ud83d"], "cut input-cut"),
        (&["{\"東\": Tokyo}"], "invalid@8 invalid-json"),
        (&["{\"a\": 1,}"], "invalid@8 invalid-json"),
        (&["{\"a\": \"b\nc\"}"], "invalid@8 invalid-json"),
        (&["{\"a\": \"\\uZ"], "invalid@9 invalid-json"),
        (&["{\"a\": \"\\ud83d\"}"], "invalid@13 invalid-json"),
        (&["{\"a\": 1e999}"], "invalid@6 invalid-json"),
        (&[" [1]"], "invalid@1 invalid-json"),
        (&["{\"o\": {\"a\": 1,\n \"\\u0061\": 2}}"], "invalid@16 duplicate-key"),
        (&["{\"a\": 1}", "{\"a\": 2}"], "invalid@8 calls-merged"),
        (&["{}", "{\"a\": 1}"], "{\"a\": 1} placeholder-removed"),
        (&["{\"a", "{\"a\": 1", "{\"a\": 1}"], "{\"a\": 1} cumulative-fragments"),
        (&[&nested(100)], &nested(100)),
        (&[&nested(101)], "invalid@104 invalid-json"),
    ] {
        assert_eq!(
            outcome(one_call(fragments.iter().map(|text| fragment(0, text)).collect(), "tool_use")),
            expected,
            "{fragments:?}"
        );
    }
}

#[test]
fn an_empty_input_is_whole_only_once_something_shows_that_it_was_not_cut() {
    assert_eq!(outcome(one_call(vec![], "max_tokens")), "cut token-limit input-cut");
    assert_eq!(outcome(sse(&[START.into(), open(0), close(0)])), "cut connection-dropped input-cut");
    assert_eq!(outcome(sse(&[START.into(), open(0), close(0), open(1)])), "{} cut connection-dropped input-cut");
}

#[test]
fn the_halves_of_a_surrogate_pair_are_joined_and_a_lone_one_is_damage() {
    let halves = |second| vec![spelt(0, r#""{\"a\": \"\ud83d""#), spelt(0, r#""""#), spelt(0, second)];
    assert_eq!(outcome(one_call(halves(r#""\ude00\"}""#), "tool_use")), "{\"a\": \"😀\"}");
    assert_eq!(outcome(one_call(halves(r#""x\"}""#), "tool_use")), "invalid@7 damaged-input");
}

#[test]
fn damaged_bytes_or_a_lost_event_never_give_a_runnable_input() {
    let body = one_call(vec![fragment(0, "{\"a\": \"one"), fragment(0, " tw#o"), fragment(0, "\"}")], "tool_use");
    let damaged: Vec<u8> = body.bytes().map(|byte| if byte == b'#' { 0xFF } else { byte }).collect();
    assert_eq!(outcome(damaged), "invalid@13 damaged-input");
    assert_eq!(outcome(body.replace("#o\"}}", "")), "invalid@10 unreadable-event damaged-input");
    assert_eq!(outcome(body.replace('#', "\u{fffd}")), "{\"a\": \"one tw\u{fffd}o\"}");
}

#[test]
fn interleaved_calls_never_mix() {
    let rest =
        vec![open(1), fragment(0, "{\"a\""), fragment(1, "{\"b\""), fragment(1, ": 2}"), fragment(0, ": 1}"), close(1)];
    assert_eq!(outcome(one_call(rest, "tool_use")), "{\"a\": 1} {\"b\": 2}");
}

#[test]
fn a_restart_cuts_what_came_before_and_a_repeated_start_does_not() {
    let again = |start: &str| vec![fragment(0, "{}"), close(0), start.into(), open(0), fragment(0, "{\"b\": 2}")];
    assert_eq!(
        outcome(one_call(again(&START.replace("\"m\"", "\"n\"")), "tool_use")),
        "cut {\"b\": 2} generation-restarted input-cut"
    );
    assert_eq!(
        outcome(one_call(again(START), "tool_use")),
        "cut {\"b\": 2} start-repeated generation-restarted input-cut"
    );
    assert_eq!(
        outcome(one_call(vec![fragment(0, "{"), START.into(), fragment(0, "}")], "tool_use")),
        "{} start-repeated"
    );
}

#[test]
fn a_block_marked_incomplete_is_cut_even_if_it_parses() {
    let body = one_call(vec![fragment(0, "{}")], "server_timeout")
        .replace("stop\",\"index\":0", "stop\",\"index\":0,\"incomplete\":true");
    assert_eq!(outcome(body), "cut abnormal-stop input-cut");
}

#[test]
fn oddities_are_noted_and_change_nothing() {
    let odd = vec![
        fragment(0, "{}"),
        r#"{"type":"weather","index":"x"}"#.into(),
        "keep-alive".into(),
        r#"{"type":"ping"}"#.into(),
    ];
    assert_eq!(outcome(one_call(odd, "end_turn")), "{} unknown-event unknown-event stop-reason-mismatch");
    assert_eq!(outcome(one_call(vec![], "tool_use").trim_end()), "{} last-event-missing");
}

#[test]
fn a_stream_reads_the_same_however_it_was_saved() {
    let clean = one_call(vec![fragment(0, "{\"a\": \"}\\\"\"}")], "tool_use");
    let lines = clean.replace("data: ", "").replace("\n\n", "\n");
    let array = format!(
        "{:#}",
        serde_json::from_str::<serde_json::Value>(&format!("[{}]", lines.trim().replace('\n', ","))).unwrap()
    );
    let preamble = "[me@box ~]$ curl -iN localhost -d '{\n  \"messages\": [\n    {\"role\": \"user\"}]}'\nHTTP/1.1 200 OK\r\ndate: now\r\n\r\n";
    for saved in [&clean, &clean.replace("data: ", ": note\ndata:"), &lines, &array] {
        for saved in [saved.clone(), saved.replace('\n', "\r\n"), saved.replace('\n', "\r"), format!("\n\n{saved}\n$ ")]
        {
            for before in ["", "\u{feff}", preamble] {
                assert_eq!(outcome(format!("{before}{saved}")), "{\"a\": \"}\\\"\"}", "{before}{saved}");
            }
        }
    }
}

#[test]
fn an_event_or_an_input_past_its_limit_ends_the_stream() {
    let endless = read(format!("data: {START}\n\ndata: {}", "x".repeat(limits::EVENT_BYTES)));
    assert_eq!((endless.reply().ending(), endless.reply().findings[0].code), (Ending::Dropped, Code::LimitExceeded));
    let quarter = fragment(0, &" ".repeat(limits::INPUT_BYTES / 4));
    let body = one_call([vec![quarter; 4], vec![fragment(0, "{}")]].concat(), "tool_use");
    assert_eq!(outcome(body), format!("invalid@{} limit-exceeded limit-exceeded runaway", limits::INPUT_BYTES));
}

#[test]
fn every_code_is_in_the_manual() {
    let page = include_str!("../../../../docs/findings.md");
    assert_eq!(
        Code::ALL.iter().filter(|code| !page.contains(&format!("`{}`", code.name()))).collect::<Vec<_>>(),
        [&Code::Refusal; 0]
    );
}
