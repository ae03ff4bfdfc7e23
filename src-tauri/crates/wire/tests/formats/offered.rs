//! Every place in which a request can offer a tool.

use blockstop_wire::read_request::read_request_info;
use blockstop_wire::request::RequestInfo;
use serde_json::{Value, json};

fn info(body: Value) -> RequestInfo {
    read_request_info("", &body.to_string()).unwrap()
}

fn names(body: Value) -> Vec<String> {
    info(body).tools.unwrap().into_iter().map(|tool| tool.name).collect()
}

fn function(name: &str) -> Value {
    json!({ "type": "function", "name": name, "parameters": { "type": "object" } })
}

fn namespace(name: &str, tool: Value) -> Value {
    json!({ "type": "namespace", "name": name, "tools": [tool] })
}

#[test]
fn responses_offers_tools_by_type_in_namespaces_and_in_its_input() {
    let tools = json!([{ "type": "apply_patch" }, { "type": "shell" }, { "type": "web_search" }, namespace("sea", function("tide"))]);
    let input = json!([
        { "type": "additional_tools", "role": "developer", "tools": [{ "type": "custom", "name": "query" }] },
        { "role": "user", "content": "What are additional_tools?", "tools": [function("none")] },
        { "type": "tool_search_output", "tools": [function("tide"), namespace("sky", function("wind"))] },
        { "type": "configuration_update", "tools": { "add": [{ "definition": function("rain") }] } },
    ]);
    let offered = names(json!({ "model": "m", "tools": tools, "input": input }));
    assert_eq!(offered, ["apply_patch", "shell", "tide", "query", "wind", "rain"]);
    assert_eq!(names(json!({ "model": "m", "input": [input[0]] })), ["query"]);
}

#[test]
fn a_name_with_another_schema_in_each_namespace_is_held_to_neither() {
    let other = json!({ "type": "function", "name": "get", "parameters": { "required": ["id"] } });
    let tools = [namespace("a", function("get")), namespace("b", other)];
    assert_eq!(info(json!({ "model": "m", "input": "Go", "tools": tools })).tools.unwrap()[0].schema, None);
}

#[test]
fn anthropic_offers_typed_tools_and_those_that_its_history_adds() {
    let found = json!({ "type": "tool_result", "tool_use_id": "t", "content": [{ "type": "tool_reference", "tool_name": "tide" }] });
    let definition = json!({ "name": "wind", "input_schema": {} });
    let addition = json!({ "type": "tool_addition", "tool": { "type": "tool_definition", "definition": definition } });
    let messages = json!([{ "role": "user", "content": [found, addition] }]);
    let body = json!({ "max_tokens": 9, "tools": [{ "type": "bash_20250124", "name": "bash" }], "messages": messages });
    assert_eq!(names(body), ["bash", "tide", "wind"]);
}

#[test]
fn chat_completions_offers_custom_tools_and_legacy_functions() {
    assert_eq!(
        names(json!({ "messages": [], "tools": [{ "type": "custom", "custom": { "name": "query" } }] })),
        ["query"]
    );
    assert_eq!(names(json!({ "messages": [], "functions": [{ "name": "tide" }] })), ["tide"]);
}

#[test]
fn a_toolset_or_a_stored_search_leaves_the_list_of_tools_open() {
    let toolset = |kind: &str| json!({ "max_tokens": 9, "messages": [], "tools": [{ "type": kind }] });
    let going_on = |tool: Value| json!({ "previous_response_id": "resp_1", "input": [], "tools": [tool] });
    let bodies = [
        toolset("browser_toolset_20260801"),
        going_on(json!({ "type": "tool_search", "execution": "client" })),
        toolset("mcp_toolset"),
        going_on(function("tide")),
    ];
    assert_eq!(bodies.map(|body| info(body).has_unlisted_tools), [true, true, false, false]);
}
