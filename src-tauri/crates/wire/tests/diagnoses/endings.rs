//! Why a reply or an input ended early: a limit, a loop, the server's parser, or a call that it could not parse.

use blockstop_wire::Pipeline;
use blockstop_wire::finding::Code;
use serde_json::json;

use crate::stream::{assert_says, stream};

#[test]
fn a_cut_input_is_blamed_on_a_limit_only_if_the_count_reaches_it() {
    let cut = || stream().calls("find", &[r#"{"legs": [7"#]);
    for (stream, parts) in [
        (cut(), ["Either", "count of output tokens"]),
        (cut().used(1).limit(8192), ["Either", "count of output tokens"]),
        (cut().used(4096), ["Either", "4,096 tokens"]),
        (cut().used(4096).limit(32_000), ["Either", "stops at that count"]),
        (cut().used(23), ["tool parser cut it, unless", "will not help"]),
        (cut().used(23).limit(8192), ["far below its limit of 8,192 tokens", "will not help"]),
        (cut().calls("find", &["{}"]), ["Another call follows", "will not help"]),
    ] {
        assert_eq!(stream.codes(), "input-cut");
        assert_says(&stream.finding(Code::InputCut), &parts);
        assert_says(&stream.finding(Code::InputCut), &["lacks only its closing ]}"]);
    }
    for stream in [cut().used(23).limit(23), cut().used(24).limit(23), cut().stops("length")] {
        assert_eq!(stream.codes(), "token-limit input-cut");
        assert!(!stream.finding(Code::InputCut).message.contains("parser"));
    }
    assert_eq!(stream().says("Reasoning may go past it.").used(24).limit(23).codes(), "");
}

#[test]
fn a_loop_is_quoted_from_where_it_starts_and_nothing_advises_a_higher_limit() {
    let input = |rest: &str| stream().calls("find", &["{\"to\": [", rest]);
    let paragraph: String = (0..40).map(|word| format!("word{word} ")).collect();
    for (stream, what, event) in [
        (input(&"\t".repeat(500)), "500 tabs after “{\"to\": [”", 2),
        (input(&" \n\t".repeat(100)), "300 characters of white space", 2),
        (input(&format!("\"a{}", "\\n".repeat(90))), "90 line breaks", 2),
        (input(&format!("{}\"Te", "\"Texel\", ".repeat(60))), "“\"Texel\",” 60 times", 2),
        (input(&format!("\"{}\"]}}", "ha".repeat(400))), "“ha” 400 times", 2),
        (stream().says("So:").says(&"東京へ。".repeat(50_000)), "“東京へ。” 50,000 times", 1),
        (stream().thinks("Hm:").thinks(&paragraph.repeat(5)), "reasoning has “word0 word1", 1),
    ] {
        for stream in [stream.clone().stops("length"), stream.used(900).limit(900)] {
            let runaway = stream.finding(Code::Runaway);
            assert_says(&runaway, &[what, "will not help"]);
            assert_eq!(runaway.place.event, event, "{what}");
            assert_says(&stream.finding(Code::TokenLimit), &["Leave the limit as it is"]);
        }
    }
}

#[test]
fn repetition_that_is_short_or_that_the_model_left_is_healthy() {
    let rows: String = (0..300).map(|row| format!("| {row} | 0 | 0 |\n")).collect();
    assert_eq!(stream().says(&rows).stops("length").codes(), "token-limit");
    assert_eq!(stream().says(&format!("Title\n{}", "=".repeat(120))).stops("length").codes(), "token-limit");
    assert_eq!(stream().says(&"hello ".repeat(100)).codes(), "");
    assert_eq!(stream().says(&"0".repeat(5000)).codes(), "");
    assert_eq!(stream().says(&"I will try again. ".repeat(100)).codes(), "runaway");
    assert_eq!(stream().says(&format!("{} Done.", "hello ".repeat(1000))).codes(), "");
    assert_eq!(stream().calls("fill", &[&json!({ "cells": vec![0; 5000] }).to_string()]).codes(), "");
}

#[test]
fn a_providers_word_that_it_could_not_parse_the_call_is_quoted_with_where_the_call_breaks() {
    for (error, parts) in [
        (
            json!({ "code": "tool_use_failed", "message": "No.", "failed_generation": "<function=find>{\"to\": Texel}</function>" }),
            ["tool_use_failed: No.", "breaks at byte 7, where it reads “Texel}”"],
        ),
        (
            json!({ "code": "tool_use_failed", "message": "No.", "failed_generation": "<function=find{\"to\": 1}</function>" }),
            ["“<function=find{", "JSON is whole"],
        ),
        (json!("error parsing tool call: raw='{\"to\": [1}', err=invalid character"), ["raw=", "breaks at byte 9"]),
        (
            json!({ "message": "Failed to parse input at pos 9: <tool_call>{\"to\": " }),
            ["at pos 9", "ends after 6 bytes"],
        ),
        (json!({ "message": "Failed to parse tool call arguments as JSON" }), ["as JSON", "request's history"]),
        (json!("XML syntax error on line 3: unexpected EOF"), ["could not parse", "line 3"]),
        (json!({ "message": "Model produced invalid sequence as part of ToolUse." }), ["could not parse", "ToolUse"]),
    ] {
        let body = json!({ "error": error }).to_string();
        let (mut streamed, mut refused) = (Pipeline::default(), Pipeline::default());
        streamed.push(format!("data: {body}\n\n").as_bytes(), 0);
        streamed.finish();
        refused.fail(400, &body, None);
        for findings in [&streamed.reply().findings, &refused.reply().findings] {
            assert_eq!(findings.iter().map(|finding| finding.code).collect::<Vec<_>>(), [Code::MalformedCall]);
            assert_says(&findings[0], &parts);
        }
    }
    for word in ["malformed_tool_use", "function_call_filter: MALFORMED_FUNCTION_CALL"] {
        assert_eq!(stream().stops(word).codes(), "malformed-call");
    }
}

#[test]
fn an_error_about_the_request_is_no_malformed_call() {
    for error in [
        json!({ "message": "invalid tool call arguments" }),
        json!({ "message": "Malformed input request: extraneous key" }),
        json!({ "code": "tool_use_failed", "message": "Tool choice is required, but model did not call a tool" }),
    ] {
        let mut pipeline = Pipeline::default();
        pipeline.fail(400, &json!({ "error": error }).to_string(), None);
        assert_eq!(pipeline.reply().findings[0].code, Code::ProviderError, "{error}");
    }
}

#[test]
fn a_gateways_own_finish_reason_does_not_hide_a_malformed_call() {
    let choice = json!({ "delta": {}, "finish_reason": "stop", "native_finish_reason": "MALFORMED_FUNCTION_CALL" });
    let mut pipeline = Pipeline::default();
    pipeline.push(format!("data: {}\n\n", json!({ "choices": [choice] })).as_bytes(), 0);
    pipeline.finish();
    assert_says(&pipeline.reply().findings[0], &["could not parse", "MALFORMED_FUNCTION_CALL"]);
}
