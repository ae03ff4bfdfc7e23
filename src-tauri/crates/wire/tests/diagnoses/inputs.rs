//! What is wrong inside a call's name or input.

use blockstop_wire::Pipeline;
use blockstop_wire::finding::{Code, Severity};
use serde_json::json;

use crate::stream::{assert_says, stream};

#[test]
fn markup_in_a_name_is_quoted() {
    for (name, leak) in [
        ("find<|channel|>commentary", "“<|channel|>”"),
        ("find</arg_value>", "“</arg_value>”"),
        ("[TOOL_CALLS]find", "“[TOOL_CALLS]”"),
        ("findcommentary", "“commentary”"),
        ("functions.find:0", "“:0”"),
    ] {
        assert_says(&stream().calls(name, &["{}"]).offering("find", json!({})).finding(Code::MarkupLeaked), &[leak]);
    }
    assert_eq!(stream().calls("to_json", &["{}"]).offering("find", json!({})).codes(), "");
}

#[test]
fn markup_that_a_parser_left_in_a_value_is_found_where_it_arrived() {
    for leak in [
        "</｜DSML｜parameter",
        "\n</parameter>\n</function>",
        "</arg_value><arg_key>day</arg_key>",
        "</to>\n<parameter name=\"day\">Monday",
        "</to>\n</invoke>",
        "\n<parameter=day>\nMonday",
        "<|call|>",
        "<|end|><|start|>assistant",
        "<|\"|>",
        "<｜tool▁call▁end｜>",
    ] {
        let literal = json!(leak).to_string();
        for rest in [literal.clone(), literal.replace('<', "\\u003c")] {
            let stream = stream().calls("find", &[r#"{"legs": [{}, {"to": "Texel"#, &rest[1..], "}]}"]);
            let finding = stream.finding(Code::MarkupLeaked);
            assert_says(&finding, &["legs[1].to", leak.split_whitespace().next().unwrap(), "JSON is valid"]);
            assert_eq!(finding.place.event, 2, "{leak}");
        }
    }
    assert_eq!(stream().calls("find", &[r#"{"to</arg_key>": 1}"#]).codes(), "markup-leaked");
    assert_eq!(stream().calls("find", &["{\"to\": 1}", "\n</tool_call>"]).codes(), "invalid-json markup-leaked");
}

#[test]
fn a_value_that_is_about_markup_is_healthy() {
    for input in [
        json!({ "content": "# Parsing\n\nA call ends with `</tool_call>`, and a turn with <|im_end|>.\n" }),
        json!({ "content": "<tool_call>\n{}\n</tool_call>" }),
        json!({ "content": "<|im_start|>user\nHello<|im_end|>\n<|im_start|>assistant\n" }),
        json!({ "content": "<job>\n<parameter name=\"a\">1</parameter>\n<parameter name=\"b\">2</parameter>" }),
        json!({ "content": "END = \"</tool_call>\"\nSTART = '<parameter='" }),
        json!({ "content": "PROMPT = f\"Describe {n}<|image|><|pad|>\"\nrun(PROMPT)" }),
        json!({ "content": "# Skips `<think>`, and also `a</arg_key><arg_key>b`." }),
        json!({ "command": "grep -rn '<|channel|>' src" }),
        json!({ "pattern": "</tool_call>" }),
        json!({ "title": "The parser drops </think>" }),
        json!({ "stop": ["<|im_end|>"], "ids": { "<|im_end|>": 2 } }),
    ] {
        assert_eq!(stream().calls("write", &[&input.to_string()]).codes(), "", "{input}");
    }
}

#[test]
fn an_input_that_is_encoded_twice_is_a_warning_and_is_not_decoded() {
    let twice = json!(r#"{"to": "Texel"}"#).to_string();
    for input in [&twice, &json!(twice).to_string(), twice.trim_matches('"')] {
        let stream = stream().calls("find", &[input]);
        assert_eq!(stream.codes(), "invalid-json encoded-twice");
        assert_eq!(stream.finding(Code::EncodedTwice).severity, Severity::Warning);
    }
    assert_eq!(stream().calls("find", &["\"Texel\""]).codes(), "invalid-json");
}

#[test]
fn the_schema_decides_how_odd_a_string_with_json_inside_is() {
    let call = || stream().calls("find", &[r#"{"trip": [{"note": "[see below]", "#, r#""legs": "[1, 2]"}]}"#]);
    let severity = |legs| {
        let item = json!({ "properties": { "legs": legs } });
        let trip = json!({ "type": "array", "items": { "$ref": "#/$defs/item" } });
        let schema = json!({ "properties": { "trip": trip }, "$defs": { "item": item } });
        call().offering("find", schema).reply().findings.first().map(|finding| finding.severity)
    };
    assert_eq!(severity(json!({ "anyOf": [{ "type": "array" }, { "type": "null" }] })), Some(Severity::Warning));
    assert_eq!(severity(json!({ "type": ["array", "string"] })), None);
    assert_eq!(severity(json!({ "type": "STRING" })), None);
    assert_eq!(severity(json!({ "$ref": "#/$defs/item/properties/legs" })), Some(Severity::Note));
    let finding = call().finding(Code::EncodedTwice);
    assert_says(&finding, &["trip[0].legs", "JSON array", "“[1, 2]”"]);
    assert_eq!((finding.severity, finding.place.event), (Severity::Note, 2));
}

#[test]
fn an_input_that_comes_again_is_no_merger_and_stays_invalid() {
    for fragments in [
        [r#"{"to": "#, r#""Texel"}"#, r#"{"to":"Texel"}"#],
        [r#"{"to": "#, r#""Texel"}"#, r#""{\"to\":\"Texel\"}""#],
        [r#"{"to": "#, r#""Tex"#, r#"{"to":"Texel"}"#],
    ] {
        let stream = stream().calls("find", &fragments);
        assert_eq!((stream.codes().as_str(), stream.finding(Code::InputRepeated).place.event), ("input-repeated", 3));
        assert_eq!(stream.reply().calls().next().unwrap().1.verdict.as_ref().unwrap().name(), "invalid");
    }
    assert_eq!(stream().calls("find", &[r#"{"to": "#, "1}", r#"{"to": 2}"#]).codes(), "calls-merged");
}

#[test]
fn invalid_json_is_explained_by_what_is_there() {
    for (input, parts) in [
        (r#"{"to": 1, 'day': 2}"#, ["byte 10: a key is in single quotes", "“'day': 2}”"]),
        (r#"{"to": 'Texel'}"#, ["a string is in single quotes", "“'Texel'}”"]),
        (r#"{"to": [1,]}"#, ["a comma comes before", "“]}”"]),
        (r#"day": 2}"#, ["lacks its opening {\"", "first fragment"]),
        (r#""day": 2}"#, ["lacks its opening {,", "first fragment"]),
        (r#": 2}"#, ["lacks its beginning", "first fragment"]),
    ] {
        assert_says(&stream().calls("find", &[input]).finding(Code::InvalidJson), &parts);
    }
}

#[test]
fn a_freeform_input_gets_no_diagnosis_as_json() {
    let codes = |input: &str| {
        let item = json!({ "type": "custom_tool_call", "call_id": "c", "name": "note", "input": input });
        let body = json!({ "object": "response", "id": "r", "status": "completed", "output": [item] });
        let mut pipeline = Pipeline::default();
        pipeline.push(body.to_string().as_bytes(), 0);
        pipeline.finish();
        pipeline.reply().findings.iter().map(|finding| finding.code).collect::<Vec<_>>()
    };
    assert_eq!(codes(r#""{\"to\": 1}""#), [Code::NotStreamed]);
    assert_eq!(codes("Texel<|call|>"), [Code::NotStreamed, Code::MarkupLeaked]);
}
