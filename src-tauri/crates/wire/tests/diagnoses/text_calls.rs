//! Calls that are stuck in the text or the reasoning, and text that only looks so.

use blockstop_wire::finding::Code;
use serde_json::json;

use crate::stream::{assert_says, stream};

const HERMES: &str = "<tool_call>\n{\"name\": \"find_ferry\", \"arguments\": {\"to\": \"Texel\"}}\n</tool_call>";
const BARE: &str = r#"{"name": "find_ferry", "arguments": {"to": "Texel"}}"#;

/// Each is a call to `find_ferry` with `Texel` in its input, and a word of what the finding calls its form.
const MARKUPS: [(&str, &str); 37] = [
    (HERMES, "Hermes"),
    (r#"<tool_call>{"arguments": {"name": "x", "to": "Texel"}, "name": "find_ferry"}</tool_call>"#, "Hermes"),
    ("<tool_call>\n{'name': 'find_ferry', 'arguments': {'to': 'Texel'}}\n</tool_call>", "Hermes"),
    (
        "<tool_call>\n<function=find_ferry>\n<parameter=to>\nTexel\n</parameter>\n</function>\n</tool_call>",
        "Qwen3-Coder",
    ),
    ("<function=find_ferry>\n<parameter=to>\nTexel\n</parameter>\n</function>\n</tool_call>", "opening tag is missing"),
    ("<seed:tool_call><function=find_ferry><parameter=to>Texel</parameter></function></seed:tool_call>", "XML"),
    ("<tool_call>find_ferry\n<arg_key>to</arg_key>\n<arg_value>Texel</arg_value>\n</tool_call>", "GLM"),
    ("<tool_call>find_ferry<arg_key>to</arg_key><arg_value>Texel</arg_value></tool_call>", "GLM"),
    (
        "<tool_calls>\n<tool_call>find_ferry<tool_sep>\n<arg_key>to</arg_key><arg_value>Texel</arg_value></tool_call>",
        "Hunyuan",
    ),
    (
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>find_ferry\n```json\n{\"to\": \"Texel\"}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
        "DeepSeek",
    ),
    (
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>find_ferry<｜tool▁sep｜>{\"to\": \"Texel\"}<｜tool▁call▁end｜>",
        "DeepSeek",
    ),
    (
        "<｜DSML｜function_calls>\n<｜DSML｜invoke name=\"find_ferry\">\n<｜DSML｜parameter name=\"to\" string=\"true\">Texel</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>",
        "DSML",
    ),
    (
        "<||DSML||invoke name=\"find_ferry\"><||DSML||parameter name=\"to\">Texel</||DSML||parameter></||DSML||invoke>",
        "DSML",
    ),
    (
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.find_ferry:0<|tool_call_argument_begin|>{\"to\": \"Texel\"}<|tool_call_end|><|tool_calls_section_end|>",
        "Kimi",
    ),
    ("functions.find_ferry:3{\"to\": \"Texel\"}", "Kimi"),
    (
        "<|open|>tools<|sep|><|open|>call tool=\"find_ferry\" index=\"1\"<|sep|><|open|>argument key=\"to\"<|sep|>Texel<|close|>argument<|sep|><|close|>call<|sep|>",
        "Kimi",
    ),
    (r#"[TOOL_CALLS] [{"name": "find_ferry", "arguments": {"to": "Texel"}}]"#, "Mistral"),
    (r#"[TOOL_CALLS]find_ferry[ARGS]{"to": "Texel"}"#, "Mistral"),
    (r#"[TOOL_CALLS]find_ferry{"to": "Texel"}"#, "Mistral"),
    (r#"<|python_tag|>{"name": "find_ferry", "parameters": {"to": "Texel"}}<|eom_id|>"#, "Llama"),
    (r#"<|python_start|>[find_ferry(to="Texel")]<|python_end|>"#, "Llama"),
    (r#"<function=find_ferry>{"to": "Texel"}</function>"#, "Llama"),
    (
        r#"<|start|>assistant<|channel|>commentary to=functions.find_ferry <|constrain|>json<|message|>{"to": "Texel"}<|call|>"#,
        "Harmony",
    ),
    (r#"<|start|>assistant to=functions.find_ferry<|channel|>commentary json<|message|>{"to": "Texel"}"#, "Harmony"),
    (r#"assistantcommentary to=functions.find_ferry json{"to": "Texel"}"#, "stripped"),
    ("to=functions.find_ferry 彩票json\n{\"to\": \"Texel\"}", "Harmony"),
    (
        "<function_calls>\n<invoke name=\"find_ferry\">\n<parameter name=\"to\">Texel</parameter>\n</invoke>\n</function_calls>",
        "Claude",
    ),
    ("<ns:invoke name=\"find_ferry\">\n<ns:parameter name=\"to\">Texel</ns:parameter>\n</ns:invoke>", "Claude"),
    (
        "<minimax:tool_call>\n<invoke name=\"find_ferry\">\n<parameter name=\"to\">Texel</parameter>\n</invoke>\n</minimax:tool_call>",
        "MiniMax",
    ),
    (
        "]<]minimax[>[<tool_call>\n]<]minimax[>[<invoke name=\"find_ferry\">]<]minimax[>[<to>Texel</to>]<]minimax[>[</invoke>",
        "MiniMax",
    ),
    ("<|tool_call>call:find_ferry{to:<|\"|>Texel<|\"|>}<tool_call|>", "Gemma"),
    ("<start_function_call>call:find_ferry{to:<escape>Texel<escape>}<end_function_call>", "Gemma"),
    ("\n```tool_code\nprint(default_api.find_ferry(to=\"Texel\"))\n```", "Gemini"),
    ("print(default_api.find_ferry(to='Texel'))", "Gemini"),
    (r#"<|tool_call|>[{"name": "find_ferry", "arguments": {"to": "Texel"}}]"#, "Granite"),
    (r#"<|tool_call_start|>[find_ferry(to="Texel")]<|tool_call_end|>"#, "Liquid"),
    (r#"<|START_ACTION|>[{"tool_name": "find_ferry", "parameters": {"to": "Texel"}}]<|END_ACTION|>"#, "Cohere"),
];

#[test]
fn each_familys_markup_is_named_with_its_tool_and_makes_no_call() {
    for (markup, form) in MARKUPS {
        for lead in [
            "",
            "The timetable will tell.",
            "Fetching the information you would like:\n",
            "Let me check the format of the timetable:\n\n",
        ] {
            let stream = stream().says(lead).says(markup);
            assert_says(&stream.finding(Code::CallAsText), &["A call to find_ferry", form]);
            assert_eq!((stream.codes().as_str(), stream.reply().calls().count()), ("call-as-text", 0));
        }
        assert_says(
            &stream().thinks("The timetable first.\n").thinks(markup).finding(Code::CallAsText),
            &["reasoning parser"],
        );
    }
}

#[test]
fn a_call_that_is_cut_short_is_found_and_no_cut_makes_a_panic() {
    for (markup, _) in MARKUPS {
        let inside_input = markup.find("Texel").unwrap();
        for (end, _) in markup.char_indices() {
            let codes = stream().says("One moment.\n").says(&markup[..end]).stops("length").codes();
            assert!(end < inside_input || codes == "token-limit call-as-text", "{}: {codes}", &markup[..end]);
        }
    }
}

#[test]
fn markup_that_is_explained_or_quoted_is_healthy() {
    let mut texts = Vec::new();
    for (markup, _) in MARKUPS {
        let line = markup.trim().replace(['\n', '`'], "");
        texts.extend([
            format!("Such a model writes this:\n\n````\n{markup}\n````\n\nThe server then takes it out."),
            format!("Here is an example:\n\n````text\n{markup}\n````"),
            format!("Das Modell schreibt:\n\n{markup}\n\nDer Server liest das."),
            format!("It sends `{line}` and waits."),
            format!("The log has:\n\n> {line}"),
            format!("Your test could be:\n````python\nraw = r'''{markup}'''\n````"),
        ]);
    }
    texts.retain(|text| !stream().says(text).codes().is_empty());
    assert_eq!(texts, [""; 0]);
    for text in [
        "Calls go between <tool_call> and </tool_call> tags, and Mistral uses [TOOL_CALLS] for that.",
        "The opening tag is `<tool_call>`",
        &format!("Tool calling works as follows:\n{HERMES}"),
        &format!("Qwen:\n{HERMES}\nAnd Mistral:\n[TOOL_CALLS][{BARE}]"),
        "<tool_call>{\"name\": \"function_name\", \"arguments\": {}}</tool_call>",
        &format!("Qwen sends {} and then stops.", HERMES.replace('\n', "")),
    ] {
        assert_eq!(stream().says(text).codes(), "", "{text}");
    }
    let shown = format!("A call looks like this:\n```xml\n{HERMES}\n```\nThat is all there is to it.");
    assert_eq!(stream().says(&shown).offering("find_ferry", json!({})).codes(), "");
}

#[test]
fn parameters_that_lost_the_tag_with_the_name_are_a_call_all_the_same() {
    let stream = stream().says("Looking.\n<parameter=to>\nTexel\n</parameter>\n</function>\n</tool_call>");
    assert_says(&stream.finding(Code::CallAsText), &["A call was written", "opening tag is missing"]);
}

#[test]
fn a_mention_does_not_hide_a_later_call_and_the_finding_points_at_that() {
    let stream = stream().says("The `<tool_call>{` tag, yes.\n").says("Here goes.\n<tool_").says(&HERMES[6..]);
    assert_eq!(stream.finding(Code::CallAsText).place.event, 1);
}

#[test]
fn a_call_at_the_end_of_a_huge_text_is_found_at_its_event() {
    let stream = stream().says(&"東京。".repeat(300_000)).says("Now.\n").says(HERMES);
    assert_eq!(stream.finding(Code::CallAsText).place.event, 2);
}

#[test]
fn a_call_that_was_also_made_is_healthy_but_its_lost_sibling_is_not() {
    let made =
        |stream: crate::stream::Stream, to: &str| stream.calls("find_ferry", &[&json!({ "to": to }).to_string()]);
    assert_eq!(made(stream().thinks(HERMES), "Vlieland").codes(), "");
    assert_eq!(made(stream().says(HERMES), "Texel").codes(), "");
    assert_eq!(made(stream().says(HERMES), "Vlieland").codes(), "call-as-text");
    assert_eq!(stream().thinks(HERMES).thinks("\nNo, I know this one.").says("At noon.").codes(), "");
    assert_eq!(stream().says(&format!("<think>{HERMES} No need.</think>At noon.")).codes(), "");
}

#[test]
fn bare_json_and_code_are_calls_only_on_evidence() {
    for text in [
        BARE,
        &format!("```json\n{BARE}\n```"),
        &format!("I'll look it up.\n\n```json\n[{BARE}]\n```"),
        &format!("{BARE}\n{BARE}"),
        &format!("The timetable will tell.\n{BARE}"),
        &format!("<tools>\n{BARE}\n</tools>"),
        r#"{"type": "function", "name": "find_ferry", "parameters": {"to": "Te"#,
        r#"{"tool_calls": [{"id": "1", "function": {"name": "find_ferry", "arguments": "{}"}}]}"#,
        r#"[find_ferry(to="Texel"), find_ferry(to="Ameland")]"#,
        r#"find_ferry{"to": "Texel"}"#,
    ] {
        assert_says(&stream().says(text).finding(Code::CallAsText), &["A call to find_ferry"]);
        assert_eq!(stream().says(text).limit(500).codes(), "", "with no tools: {text}");
    }
    for text in [
        &format!("The timetable will tell.\n```json\n{BARE}\n```"),
        r#"{"tool": "find_ferry", "to": "Texel"}"#,
        r#"find_ferry(to="Texel")"#,
        "<find_ferry>\n<to>Texel</to>\n</find_ferry>",
    ] {
        assert_eq!(stream().says(text).codes(), "", "{text}");
        assert_eq!(stream().says(text).offering("find_ferry", json!({})).codes(), "call-as-text", "{text}");
    }
    for text in [
        r#"{"name": "Texel", "area": 463}"#,
        r#"{"name": "find_ferry", "purpose": "timetables"}"#,
        r#"{"name": "resnet_50", "parameters": {"layers": 50}}"#,
        r#"{"name": "find_ferry", "parameters": {"type": "object", "properties": {}}}"#,
        &format!("{{\"title\": \"Plan\", \"steps\": [\n{BARE}\n]}}"),
        &format!("You can send this:\n```json\n{BARE}\n```"),
        "find_ferry() returns the next sailing.",
    ] {
        assert_eq!(stream().says(text).offering("find_ferry", json!({})).codes(), "", "{text}");
    }
}

#[test]
fn the_cause_follows_the_evidence() {
    let said = || stream().says(HERMES);
    for (stream, cause) in [
        (said(), "tool parser missed it"),
        (said().limit(500), "lists no tools"),
        (said().offering("find_train", json!({})), "no tool of that name"),
        (said().offering("find_ferry", json!({})).forbidding_calls(), "tool choice is none"),
        (said().by("claude-opus-5"), "slip of the model's own"),
        (said().by("openai/gpt-oss-20b"), "tool parser missed it"),
        (stream().says(&HERMES[..55]).stops("length"), "stopped before the call closed"),
    ] {
        assert_says(&stream.finding(Code::CallAsText), &[cause, "“<tool_call> {\"name\": \"find_ferry\""]);
    }
}
