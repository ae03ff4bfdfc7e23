//! Recorded requests, held against their API's rules and the provider's answer.

#![cfg(test)]

use blockstop_wire::finding::{Finding, Severity};
use blockstop_wire::read_request::read_request;
use blockstop_wire::request_check::{ProviderAnswer, RequestCheck, span_of};
use serde_json::{Value, json};

const LOOPBACK: Option<&str> = Some("http://127.0.0.1:9");
const ALONE: ProviderAnswer = ProviderAnswer { host: None, accepted: false, error: None };
const ACCEPTED: ProviderAnswer = ProviderAnswer { host: LOOPBACK, accepted: true, error: None };

fn refused(words: &str) -> ProviderAnswer<'_> {
    ProviderAnswer { host: LOOPBACK, accepted: false, error: Some((400, words)) }
}

fn findings(body: &Value, answer: ProviderAnswer) -> Vec<Finding> {
    let body = body.to_string();
    RequestCheck::of(&read_request("", &body).unwrap()).findings(answer, &[])
}

#[track_caller]
fn assert_finds(body: &Value, answer: ProviderAnswer, path: &str, words: &str) {
    let found = findings(body, answer);
    assert!(found.len() == 1 && found[0].message.contains(words), "{found:#?}");
    assert_eq!(found[0].request_path.as_deref(), Some(path));
    assert_eq!(found[0].severity, if answer.accepted { Severity::Warning } else { Severity::Error });
}

#[track_caller]
fn assert_legal(body: &Value, answer: ProviderAnswer) {
    assert_eq!(findings(body, answer), []);
}

fn user(content: impl Into<Value>) -> Value {
    json!({ "role": "user", "content": content.into() })
}

fn model(content: impl Into<Value>) -> Value {
    json!({ "role": "assistant", "content": content.into() })
}

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn tool_use(id: &str) -> Value {
    json!({ "type": "tool_use", "id": id, "name": "find", "input": {} })
}

fn tool_result(id: &str) -> Value {
    json!({ "type": "tool_result", "tool_use_id": id, "content": "Found" })
}

fn claude(messages: &[Value]) -> Value {
    json!({ "model": "claude-sonnet-4-5", "messages": messages, "tools": [{ "name": "find", "input_schema": {} }] })
}

fn calls(ids: &[&str]) -> Value {
    let call = |id| json!({ "id": id, "type": "function", "function": { "name": "find", "arguments": "{}" } });
    json!({ "role": "assistant", "content": "", "tool_calls": ids.iter().map(call).collect::<Value>() })
}

fn tool(id: &str) -> Value {
    json!({ "role": "tool", "tool_call_id": id, "content": "" })
}

fn chat(model: &str, messages: &[Value]) -> Value {
    json!({ "model": model, "messages": messages, "tools": [{ "type": "function", "function": { "name": "find" } }] })
}

fn item_call(id: &str) -> Value {
    json!({ "type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": "find", "arguments": "{}" })
}

fn item_output(id: &str) -> Value {
    json!({ "type": "function_call_output", "call_id": id, "output": "Found" })
}

fn reasoning(id: &str) -> Value {
    json!({ "type": "reasoning", "id": id, "summary": [] })
}

fn responses(input: &[Value]) -> Value {
    json!({ "model": "gpt-5", "input": input })
}

fn with(mut body: Value, pointer: &str, value: impl Into<Value>) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    body.pointer_mut(parent).unwrap()[key] = value.into();
    body
}

#[test]
fn each_way_of_parting_a_call_from_its_result_is_one_finding_at_its_message() {
    let go = || user("Go");
    for (messages, path, words) in [
        (vec![go(), calls(&["a", "b"]), tool("a"), go()], "messages[1]", "The call b in messages[1] has no result"),
        (vec![go(), calls(&["a", "b"])], "messages[1]", "The calls a, b in"),
        (vec![go(), model("Hm"), tool("a")], "messages[2]", "no call before it has that id"),
        (
            vec![go(), calls(&["a", "b"]), model("Wait"), tool("a"), tool("b")],
            "messages[2]",
            "stands between the call a",
        ),
        (vec![go(), calls(&["a", "b"]), tool("a"), go(), tool("b")], "messages[3]", "its result in messages[4]"),
        (vec![go(), tool("a"), calls(&["a"])], "messages[1]", "comes before its call in messages[2]"),
        (vec![go(), calls(&["a"]), tool("b")], "messages[2]", "answers b, which is no call's id, and the call a"),
        (vec![go(), calls(&["a"]), tool("a"), tool("a")], "messages[3]", "messages[2] has answered already"),
        (vec![go(), calls(&["a", "a"]), tool("a"), tool("a")], "messages[1]", "Two calls in messages[1] have the id a"),
    ] {
        assert_finds(&chat("qwen3", &messages), ALONE, path, words);
        assert_finds(&chat("qwen3", &messages), ACCEPTED, path, words);
    }
}

#[test]
fn a_messages_request_is_held_to_its_own_rules() {
    let (asks, answers) = (|id| model([tool_use(id)]), |id| user([tool_result(id)]));
    let step = claude(&[user("Go"), asks("a"), answers("a")]);
    let unsigned = json!({ "type": "thinking", "thinking": "Hm", "signature": "" });
    let failed = json!({ "type": "tool_result", "tool_use_id": "a", "is_error": true, "content": "" });
    let twice = json!([{ "name": "find", "input_schema": {} }, { "name": "find", "input_schema": {} }]);
    for (body, path, words) in [
        (claude(&[user("Go"), asks("a"), user([text("So"), tool_result("a")])]), "messages[2]", "Text comes before"),
        (claude(&[user("Go"), asks("a"), user("So"), answers("a")]), "messages[2]", "Text in messages[2] comes"),
        (claude(&[user("Go"), asks("a"), user("So"), model("Hm"), answers("a")]), "messages[2]", "stands between"),
        (claude(&[user("Go"), asks("a"), answers("a"), asks("a"), answers("a")]), "messages[3]", "has already"),
        (claude(&[user("Go"), asks("find:0"), answers("find:0")]), "messages[1]", "holds ':'"),
        (claude(&[user("Go"), model(json!([])), user("Go")]), "messages[1]", "has no content"),
        (claude(&[user([text(" \n")])]), "messages[0]", "empty or blank"),
        (claude(&[]), "messages", "is empty"),
        (with(step.clone(), "/system", [text("")]), "system[0]", "empty or blank"),
        (with(step.clone(), "/messages/1/content", [unsigned, tool_use("a")]), "messages[1]", "has no signature"),
        (with(step.clone(), "/messages/2/content", [failed]), "messages[2]", "marked as an error"),
        (with(step.clone(), "/messages/1/content/0/input", "{}"), "messages[1]", "is no JSON object"),
        (with(step.clone(), "/tools/0/name", "files.find"), "tools[0]", "holds '.'"),
        (with(step.clone(), "/tools", twice), "tools[1]", "which tools[0] has already"),
        (with(step.clone(), "/tool_choice", json!({ "type": "tool", "name": "other" })), "tools", "forces a call"),
    ] {
        assert_finds(&body, ALONE, path, words);
    }
}

#[test]
fn a_converse_request_is_pointed_at_in_its_own_terms() {
    let asks = model([json!({ "toolUse": { "toolUseId": "a.1", "name": "find", "input": {} } })]);
    let answers = user([json!({ "toolResult": { "toolUseId": "a.1", "content": [{ "text": "Found" }] } })]);
    let body = json!({ "messages": [user([json!({ "text": "Go" })]), asks, answers] });
    assert_finds(&body, ALONE, "messages[1]", "offers no tools");
    let tools = |name| json!({ "tools": [{ "cachePoint": {} }, { "toolSpec": { "name": name } }] });
    assert_legal(&with(body.clone(), "/toolConfig", tools("find")), ALONE);
    assert_finds(&with(body, "/toolConfig", tools("my find")), ALONE, "toolConfig.tools[1]", "holds ' '");
}

#[test]
fn a_responses_request_needs_each_reasoning_items_sequel_and_each_item_once() {
    let go = || user("Go");
    assert_finds(&responses(&[go(), reasoning("rs_1"), go()]), ALONE, "input[1]", "is not followed by");
    assert_finds(&responses(&[go(), reasoning("rs_1"), reasoning("rs_1"), model("Hm")]), ALONE, "input[2]", "already");
    assert_finds(&responses(&[go(), item_call("a"), item_output("fc_a")]), ALONE, "input[2]", "answers fc_a");
    assert_finds(&responses(&[go(), item_output("a")]), ALONE, "input[1]", "no call before it");
}

#[test]
fn what_an_api_allows_is_not_held_against_a_request() {
    let go = || user("Go");
    let searched = json!({ "type": "server_tool_use", "id": "s", "name": "web_search", "input": {} });
    let running = with(tool_result("a"), "/status", "running");
    let old_call = json!({ "role": "assistant", "function_call": { "name": "find", "arguments": "{}" } });
    let patch = json!({ "type": "custom_tool_call", "call_id": "a", "name": "patch", "input": "*** Begin" });
    for body in [
        claude(&[go(), model("It is")]),
        claude(&[go(), model("")]),
        claude(&[go(), model([searched])]),
        claude(&[
            go(),
            go(),
            model([tool_use("a")]),
            model([tool_use("b")]),
            user([tool_result("b")]),
            user([tool_result("a")]),
            go(),
        ]),
        claude(&[go(), model([tool_use("a")]), user([running]), model("Waiting"), user([tool_result("a")])]),
        chat("gpt-4o", &[go(), calls(&["a"]), tool("a"), calls(&["a"]), tool("a")]),
        chat("gpt-4o", &[go(), old_call, json!({ "role": "function", "name": "find", "content": "Found" })]),
        with(responses(&[item_output("a")]), "/previous_response_id", "resp_1"),
        with(responses(&[item_output("a")]), "/conversation", "conv_1"),
        responses(&[go(), json!({ "type": "item_reference", "id": "fc_a" }), item_output("a")]),
        responses(&[go(), reasoning("rs_1"), item_call("a"), go(), item_output("a")]),
        responses(&[go(), patch, json!({ "type": "custom_tool_call_output", "call_id": "a", "output": "" })]),
    ] {
        assert_legal(&body, ALONE);
    }
}

#[test]
fn a_vendors_own_rule_holds_for_another_server_only_when_that_server_cites_it() {
    let named = |model| with(chat(model, &[user("Go")]), "/tools/0/function/name", "files.find");
    assert_finds(&named("gpt-4o"), ALONE, "tools[0]", "OpenAI answers 400");
    assert_finds(&named("gpt-4o"), ACCEPTED, "tools[0]", "This server accepted it");
    assert_legal(&named("llama3.1"), ALONE);
    assert_legal(&named("llama3.1"), ACCEPTED);
    assert_finds(&named("llama3.1"), refused("Invalid function name given"), "tools[0]", "refused it for that");

    let step = chat("gpt-4o", &[user("Go"), calls(&["a"]), tool("a")]);
    let arguments = |value: Value| with(step.clone(), "/messages/1/tool_calls/0/function/arguments", value);
    assert_finds(&arguments(json!("{\"a\": ")), ALONE, "messages[1]", "is not JSON");
    assert_legal(&arguments(json!("{\"a\": ")), ACCEPTED);
    assert_finds(&arguments(json!({})), ALONE, "messages[1]", "not a string");
    assert_finds(&chat("gpt-4o", &[user("Go"), calls(&[]), user("Go")]), ALONE, "messages[1]", "empty list");
}

#[test]
fn a_refusal_is_tied_to_the_fault_that_it_names_and_to_no_other() {
    let body = chat("gpt-4o", &[user("Go"), calls(&["call_one"]), calls(&["call_two"]), user("Go")]);
    let found = findings(&body, refused("These ids did not have response messages: call_two"));
    let tied: Vec<_> = found.iter().map(|one| (one.request_path.as_deref(), one.message.contains("refused"))).collect();
    assert_eq!(tied, [(Some("messages[2]"), true), (Some("messages[1]"), false)]);
    let found = findings(&body, refused("Unsupported value: 'temperature'"));
    assert!(found.len() == 2 && found.iter().all(|one| !one.message.contains("temperature")), "{found:#?}");

    let prefilled = claude(&[user("Go"), model("It is")]);
    assert_finds(&prefilled, refused("This model takes no prefill."), "messages[1]", "The last message");
    let stored = with(responses(&[user("Go")]), "/previous_response_id", "resp_1");
    assert_finds(&stored, refused("No tool output found for function call call_1."), "input", "stored history");
}

#[test]
fn a_place_that_only_the_provider_names_is_pointed_at_if_the_request_has_it() {
    let body = claude(&[user("Go"), model([tool_use("a")]), user([tool_result("a")])]);
    for (words, path) in [
        ("messages.1.content.0.tool_use.extra: Extra inputs are not permitted", "messages[1].content[0]"),
        ("Unknown parameter: 'messages[2].extra'.", "messages[2]"),
        ("Unknown (messages.[2].role)", "messages[2]"),
        ("#/messages/1/content/0: extraneous key", "messages[1].content[0]"),
        ("Value at 'messages.2.member.content.1.member.x' failed", "messages[1].content[0]"),
        ("{'loc': ('body', 'messages', 2, 'extra')}", "messages[2]"),
        ("tools.0.custom.input_schema: JSON schema is invalid", "tools[0]"),
    ] {
        assert_finds(&body, refused(words), path, "refusal points at");
    }
    for words in
        ["messages.7.content: odd", "contents[1]: odd", "max_tokens: too high", "prompt is too long at messages.1"]
    {
        assert_legal(&body, refused(words));
    }
    assert_legal(&body, ProviderAnswer { error: Some((429, "messages.1 came too fast")), ..refused("") });
    let through_gateway = chat("any", &[user("Go"), model("Hm"), user("Go")]);
    assert_legal(&through_gateway, refused("messages.1.content.0: Invalid `thinking` block"));
    let stale = responses(&[user("Go"), reasoning("rs_123456"), model("Hm"), user("Go")]);
    assert_finds(&stale, refused("Item with id 'rs_123456' not found."), "input[1]", "the id rs_123456");
}

#[test]
fn a_fault_that_recurs_is_told_a_few_times_and_then_counted() {
    let messages: Vec<_> = (0..10_000).map(|nth| calls(&[&format!("call_{nth}")])).collect();
    let found = findings(&chat("gpt-4o", &messages), ALONE);
    assert!(found.len() == 3 && found[2].message.ends_with("9,997 more places."), "{found:#?}");
}

#[test]
fn a_path_leads_as_far_into_the_body_as_it_can() {
    let body = r#" {"messages": [{"content": "a"}, {"content": [1, {"b": 2}]}]}"#;
    let at = |path| span_of(body, path).map(|span| &body[span]);
    assert_eq!(at("messages[1].content[1]"), Some(r#"{"b": 2}"#));
    assert_eq!(at("messages[0].content[0]"), Some(r#""a""#));
    assert_eq!(at("tools[0]"), None);
}

proptest::proptest! {
    #[test]
    fn any_history_that_was_accepted_gets_no_error_and_each_finding_leads_into_the_body(
        picks in proptest::collection::vec((0..6_usize, "[ab]?"), 0..12),
    ) {
        let pick = |forms: &dyn Fn(&str) -> [Value; 6]| -> Vec<Value> {
            picks.iter().map(|(nth, id)| forms(id)[*nth].clone()).collect()
        };
        let system = || json!({ "role": "system", "content": "Be brief" });
        for body in [
            chat("gpt-4o", &pick(&|id| [user(id), model(id), calls(&[id, "a"]), tool(id), system(), json!(7)])),
            responses(&pick(&|id| [user(id), model(id), item_call(id), item_output(id), reasoning(id), system()])),
            claude(&pick(&|id| {
                let both = || [tool_use(id), tool_result(id)];
                [user(id), model([tool_use(id)]), user([tool_result(id)]), user(both()), model(both()), system()]
            })),
        ] {
            assert!(findings(&body, ACCEPTED).iter().all(|found| found.severity == Severity::Warning));
            for found in findings(&body, refused("messages.1: no tool output found")) {
                assert!(span_of(&body.to_string(), &found.request_path.unwrap()).is_some());
            }
        }
    }
}
