//! Recorded requests, made ready to be sent again.

#![cfg(test)]

use blockstop_wire::resend::{ChangeError, RecordedRequest, RequestChanges, ToolChange, VariedRequest};
use blockstop_wire::{Dialect, Json};
use serde_json::{Value, json};

const MESSAGES: &str = "/v1/messages";
const CHAT: &str = "/v1/chat/completions";
const RESPONSES: &str = "/v1/responses";
const GEMINI: &str = "/v1beta/models/g:streamGenerateContent";
const CONVERSE: &str = "/model/m/converse-stream";

fn vary(path: &str, body: impl ToString, changes: &RequestChanges) -> VariedRequest {
    let body = &body.to_string();
    let request = RecordedRequest { path, body };
    request.varied(request.dialects()[0], changes).unwrap()
}

fn varied_body(path: &str, body: &Value, changes: &RequestChanges) -> Value {
    serde_json::from_str(&vary(path, body, changes).body).unwrap()
}

fn system(parts: &[&str]) -> RequestChanges {
    RequestChanges { system: Some(parts.iter().map(|part| part.to_string()).collect()), ..Default::default() }
}

#[test]
fn what_is_not_changed_keeps_its_text() {
    let body = "{ \"model\" : \"m\",\r\n \"n\": 123456789012345678901234567890, \"messages\": [{\"content\": \"\\ud83d\"}],\
        \"tools\": [{\"name\": \"t\", \"input_schema\": {\"maximum\": 1e400}}] }";
    assert_eq!(vary(MESSAGES, body, &RequestChanges::default()).body, body);
    let tools = vec![ToolChange { name: "t".into(), description: Some("東\"京".into()), schema: None }];
    let described = body.replace("{\"name\"", "{\"description\":\"東\\\"京\",\"name\"");
    assert_eq!(vary(MESSAGES, body, &RequestChanges { tools, ..Default::default() }).body, described);
}

#[test]
fn a_recorded_path_picks_the_operation_and_the_model_but_leads_nowhere_else() {
    let (messages, contents) = (json!({ "messages": [] }), json!({ "contents": [{ "parts": [] }] }));
    let generate = json!({ "model": "m", "prompt": "Hi", "options": {} });
    for (recorded, body, sent) in [
        ("/gateway/../admin/v1/messages", &messages, MESSAGES),
        ("/openai/deployments/d/chat/completions", &messages, "/chat/completions"),
        ("/model/..%2Fadmin%3Fx/converse", &messages, "/model/..%2Fadmin%3Fx/converse"),
        ("/model/m/invoke", &messages, "/model/m/invoke"),
        ("/v1/projects/p/publishers/google/models/g:generateContent", &contents, "/models/g:generateContent"),
        (GEMINI, &contents, "/models/g:streamGenerateContent?alt=sse"),
        ("/api/generate", &generate, "/api/generate"),
    ] {
        assert_eq!(vary(recorded, body, &RequestChanges::default()).path, sent);
    }
    let upward = RecordedRequest { path: "", body: r#"{"modelId": "..", "messages": [], "toolConfig": {}}"# };
    assert_eq!(upward.varied(Dialect::BedrockConverse, &Default::default()).unwrap_err(), ChangeError::NoModel);
}

#[test]
fn another_services_form_of_a_request_becomes_the_apis_own() {
    let vertex = json!({ "anthropic_version": "vertex-2023-10-16", "messages": [] });
    let path = "/v1/projects/p/locations/l/publishers/anthropic/models/claude-x:streamRawPredict";
    assert_eq!(vary(path, &vertex, &Default::default()).path, MESSAGES);
    assert_eq!(varied_body(path, &vertex, &Default::default()), json!({ "messages": [], "model": "claude-x" }));
    let inner = json!({ "contents": [{ "parts": [] }] });
    let wrapped =
        vary("/v1internal:streamGenerateContent", json!({ "model": "g", "request": inner }), &Default::default());
    assert_eq!((wrapped.body, wrapped.model), (inner.to_string(), "g".into()));
}

#[test]
fn a_body_with_no_path_may_go_to_any_api_that_it_fits_as_well() {
    let dialects = |body: Value| RecordedRequest { path: "", body: &body.to_string() }.dialects();
    let plain = dialects(json!({ "model": "m", "max_tokens": 5, "messages": [] }));
    assert!(plain.contains(&Dialect::Anthropic) && plain.contains(&Dialect::OpenaiChat));
    assert!(!dialects(json!({ "max_tokens": 5, "system": "", "messages": [] })).contains(&Dialect::OpenaiChat));
    assert_eq!(dialects(json!({ "weather": 1 })), []);
}

#[test]
fn each_part_of_a_system_prompt_keeps_its_place_and_a_blank_one_goes() {
    let marked = |text: &str| json!({ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } });
    let body = json!({ "system": [marked("a"), marked("b")], "messages": [] });
    assert_eq!(varied_body(MESSAGES, &body, &system(&[" ", "B"]))["system"], json!([marked("B")]));
    let (user, developer) =
        (json!({ "role": "user", "content": "Hi" }), json!({ "role": "developer", "content": "b" }));
    let body = json!({ "model": "m", "instructions": "a", "input": [developer, user] });
    let wanted = json!({ "model": "m", "instructions": "A", "input": [user] });
    assert_eq!(varied_body(RESPONSES, &body, &system(&["A"])), wanted);
}

#[test]
fn a_new_system_prompt_takes_the_last_opening_parts_place_and_leaves_later_ones() {
    let message = |role: &str, text: &str| json!({ "role": role, "content": text });
    let messages = [message("system", "a"), message("developer", "b"), message("user", "Hi"), message("system", "c")];
    let body = json!({ "messages": messages }).to_string();
    assert_eq!(RecordedRequest { path: CHAT, body: &body }.parts().system_replaced("new"), ["", "new", "c"]);
}

#[test]
fn a_patched_model_goes_where_its_api_takes_it() {
    let changes = RequestChanges { patch: blockstop_wire::fields! { "model": "new" }, ..Default::default() };
    let body = json!({ "messages": [] });
    let sent = vary(CONVERSE, &body, &changes);
    assert_eq!((sent.path.as_str(), sent.body), ("/model/new/converse-stream", body.to_string()));
    assert_eq!(varied_body(CHAT, &body, &changes)["model"], "new");
}

#[test]
fn a_change_to_a_tool_that_is_not_there_is_refused() {
    let body = json!({ "model": "m", "input": [], "tools": [{ "type": "custom", "name": "patch" }] }).to_string();
    let refusal = |name: &str| {
        let tools = vec![ToolChange { name: name.into(), description: None, schema: Some(Json::empty_object()) }];
        let changes = RequestChanges { tools, ..Default::default() };
        RecordedRequest { path: RESPONSES, body: &body }.varied(Dialect::OpenaiResponses, &changes).unwrap_err()
    };
    assert_eq!(refusal("edit"), ChangeError::NoTool("edit".into()));
    assert_eq!(refusal("patch"), ChangeError::NoSchema("patch".into()));
}

#[test]
fn the_providers_tools_are_found_wherever_they_stand_and_only_they_are_removed() {
    let typed = |kinds: &[&str]| Value::from_iter(kinds.iter().map(|kind| json!({ "type": kind, "name": "n" })));
    let ours = ["custom", "bash_20250124", "text_editor_20250728", "memory_20250818", "browser_toolset_20260801"];
    let theirs = ["web_fetch_20250910", "code_execution_20250825", "bash_code_execution", "not_yet_invented"];
    let declared = json!({ "functionDeclarations": [{ "name": "f" }] });
    let (spec, contents) = (json!({ "toolSpec": { "name": "f" } }), json!([{ "parts": [] }]));
    let added = |tools: Value| json!([{ "type": "additional_tools", "role": "developer", "tools": tools }]);
    let hosted_shell = json!({ "type": "shell", "environment": { "type": "container_auto" } });
    for (path, body, names, without) in [
        (
            MESSAGES,
            json!({ "messages": [], "tools": typed(&[&theirs[..], &ours].concat()), "mcp_servers": [{ "url": "u" }] }),
            "bash_code_execution code_execution mcp_servers not_yet_invented web_fetch",
            json!({ "messages": [], "tools": typed(&ours) }),
        ),
        (
            CHAT,
            json!({ "web_search_options": {}, "messages": [], "tools": typed(&["web_search"]), "tool_choice": "auto" }),
            "web_search web_search_options",
            json!({ "messages": [] }),
        ),
        (
            RESPONSES,
            json!({ "model": "m", "input": added(typed(&["mcp", "apply_patch"])), "conversation": "c",
                    "tools": [hosted_shell, { "type": "shell" }] }),
            "conversation mcp shell",
            json!({ "model": "m", "input": added(typed(&["apply_patch"])), "tools": [{ "type": "shell" }] }),
        ),
        (
            CHAT,
            json!({ "model": "m:online", "messages": [], "venice_parameters": { "enable_web_search": "on" } }),
            ":online enable_web_search",
            json!({ "model": "m", "messages": [], "venice_parameters": {} }),
        ),
        (
            RESPONSES,
            json!({ "model": "m", "input": [{ "type": "mcp_approval_response", "approve": true }],
                    "tools": [{ "type": "web_search" }, { "type": "shell" }], "tool_choice": { "type": "web_search" } }),
            "mcp_approval_response web_search",
            json!({ "model": "m", "input": [], "tools": [{ "type": "shell" }] }),
        ),
        (
            GEMINI,
            json!({ "contents": contents, "tools": [{ "google_search": {} }, { "urlContext": {}, "functionDeclarations": [{ "name": "f" }] }] }),
            "google_search urlContext",
            json!({ "contents": contents, "tools": [declared] }),
        ),
        (
            CONVERSE,
            json!({ "messages": [], "toolConfig": { "tools": [spec, { "systemTool": { "name": "nova_grounding" } }] } }),
            "nova_grounding",
            json!({ "messages": [], "toolConfig": { "tools": [spec] } }),
        ),
    ] {
        assert_eq!(vary(path, &body, &RequestChanges::default()).provider_tools.join(" "), names);
        let changes = RequestChanges { without_provider_tools: true, ..Default::default() };
        assert_eq!(varied_body(path, &body, &changes), without);
        assert_eq!(vary(path, &without, &RequestChanges::default()).provider_tools, [""; 0]);
    }
}
