//! Other people's requests to Gemini and Ollama, in which calls need no id.

use blockstop_wire::Dialect;
use blockstop_wire::finding::Code;
use blockstop_wire::followup::{CallTracker, ReturnedCalls};
use blockstop_wire::read_request::{read_request, read_request_info};
use blockstop_wire::request_check::{ProviderAnswer, RequestCheck};
use serde_json::{Value, json};

use crate::streams::read_bytes;

fn results(path: &str, body: &Value) -> Vec<(Option<String>, Option<String>)> {
    let calls = ReturnedCalls::read(path, &body.to_string()).calls;
    calls.into_iter().map(|call| (call.input, call.result.map(|result| result.text))).collect()
}

fn answered(input: &str, result: &str) -> (Option<String>, Option<String>) {
    (Some(input.into()), Some(result.into()))
}

#[test]
fn gemini_results_go_to_their_calls_by_name_and_then_by_order_in_either_spelling() {
    let call = |name: &str, n: u64| json!({ "functionCall": { "name": name, "args": { "n": n } } });
    let result =
        |name: &str, text: &str| json!({ "functionResponse": { "name": name, "response": { "result": text } } });
    let body = json!({ "contents": [
        { "parts": { "text": "Go" } },
        { "role": "model", "parts": [call("a", 1), call("b", 2), call("a", 3)] },
        { "role": "function", "parts": [result("b", "two"), result("a", "one"), result("a", "three"), result("a", "extra")] },
    ] });
    let snake =
        body.to_string().replace("functionCall", "function_call").replace("functionResponse", "function_response");
    let expected = [
        answered(r#"{"n":1}"#, "one"),
        answered(r#"{"n":2}"#, "two"),
        answered(r#"{"n":3}"#, "three"),
        (None, Some("extra".into())),
    ];
    for body in [json!({ "model": "m", "request": body }), serde_json::from_str(&snake).unwrap(), body] {
        assert_eq!(results("", &body), expected);
    }
}

#[test]
fn ollama_results_that_name_nothing_go_by_order_and_its_calls_tell_it_from_chat_completions() {
    let call = |n: u64| json!({ "function": { "name": "a", "arguments": { "n": n } } });
    let body = json!({ "model": "m", "tools": [{ "type": "function", "function": { "name": "a" } }], "messages": [
        { "role": "assistant", "content": "", "tool_calls": [call(1), call(2)] },
        { "role": "tool", "content": "one" },
        { "role": "tool", "content": "two" },
    ] });
    for path in ["", "/api/chat"] {
        assert_eq!(read_request(path, &body.to_string()).unwrap().dialect, Dialect::Ollama);
        assert_eq!(results(path, &body), [answered(r#"{"n":1}"#, "one"), answered(r#"{"n":2}"#, "two")]);
    }
}

#[test]
fn the_model_and_the_limit_are_found_wherever_the_request_has_them() {
    let gemini = json!({ "contents": [{ "parts": [] }], "generation_config": { "max_output_tokens": 9 } });
    for (path, body, limit) in [
        ("/v1beta/models/m:generateContent", gemini.clone(), Some(9)),
        ("/v1/projects/p/locations/l/publishers/google/models/m:streamGenerateContent", gemini.clone(), Some(9)),
        ("/v1internal:streamGenerateContent", json!({ "model": "m", "request": gemini }), Some(9)),
        ("/api/generate", json!({ "model": "m", "prompt": "Go", "options": { "num_predict": 9 } }), Some(9)),
        ("/api/chat", json!({ "model": "m", "messages": [], "options": { "num_predict": -1 } }), None),
    ] {
        let info = read_request_info(path, &body.to_string()).unwrap();
        assert_eq!((info.model.as_deref(), info.max_tokens), (Some("m"), limit), "{path}");
    }
    for other in [json!({ "query": "q", "contents": { "text": true } }), json!({ "model": "m", "prompt": "A cat" })] {
        assert_eq!(read_request_info("", &other.to_string()), None);
    }
}

#[test]
fn an_openapi_schema_is_read_as_the_json_schema_that_it_means() {
    let parameters = json!({ "type": "OBJECT", "properties": {
        "type": { "type": "STRING", "enum": ["A"], "nullable": true },
        "floors": { "type": 5, "min_items": "1", "items": { "type": "INTEGER", "enum": ["1", "2"] } },
        "next": { "ref": "#/defs/room", "nullable": true },
    }, "defs": { "room": { "type": "TYPE_UNSPECIFIED" } } });
    let body = json!({ "contents": [{ "parts": [] }], "tools": { "function_declarations": [{ "name": "a", "parameters": parameters }] } });
    let schema = read_request_info("", &body.to_string()).unwrap().tools.unwrap().remove(0).schema.unwrap();
    let expected = json!({ "type": "object", "properties": {
        "type": { "type": ["string", "null"], "enum": ["A", null] },
        "floors": { "type": "array", "minItems": 1, "items": { "type": "integer", "enum": [1, 2] } },
        "next": { "anyOf": [{ "$ref": "#/$defs/room" }, { "type": "null" }] },
    }, "$defs": { "room": {} } });
    assert_eq!(schema.read(), Some(expected));
}

fn gemini_call(id: Option<&str>, n: u64) -> Value {
    json!({ "functionCall": { "id": id, "name": "a", "args": { "n": n } } })
}

fn gemini_history(calls: &[Value], results: usize) -> String {
    let result = json!({ "functionResponse": { "name": "a", "response": {} } });
    let contents = [("user", vec![json!({ "text": "Go" })]), ("model", calls.into()), ("user", vec![result; results])];
    json!({ "contents": contents.map(|(role, parts)| json!({ "role": role, "parts": parts })) }).to_string()
}

#[test]
fn calls_are_followed_by_their_inputs_whichever_side_has_no_ids_and_no_stranger_is_blamed() {
    for (served, sent) in [(None, None), (None, Some("the-clients")), (Some("the-servers"), None)] {
        let mut tracker = CallTracker::default();
        for n in [1, 2, 3] {
            let body =
                json!({ "candidates": [{ "content": { "parts": [gemini_call(served, n)] }, "finishReason": "STOP" }] });
            tracker.note(n, String::new(), &read_bytes(body.to_string().as_bytes(), 99));
        }
        let mut followed = |n, results| {
            let request = ReturnedCalls::read("", &gemini_history(&[gemini_call(sent, n)], results));
            let faults = tracker.check(&request, |text| text).into_iter();
            faults
                .map(|(key, faults)| (key, faults.iter().map(|fault| fault.code).collect()))
                .collect::<Vec<(_, Vec<_>)>>()
        };
        assert_eq!(followed(2, 1), [(2, vec![])]);
        assert_eq!(followed(9, 1), []);
        assert_eq!(followed(1, 0), [(1, vec![Code::ResultMissing])]);
    }
}

#[test]
fn gemini_wants_as_many_results_as_calls_and_from_its_third_generation_a_signature() {
    let faults = |model: &str, body: &str| {
        let request = read_request(&format!("/v1beta/models/{model}:generateContent"), body).unwrap();
        let findings = RequestCheck::of(&request).findings(ProviderAnswer::default(), &[]);
        findings.into_iter().map(|finding| finding.request_path.unwrap()).collect::<Vec<_>>()
    };
    let calls = [gemini_call(None, 1), gemini_call(None, 2)];
    assert!(faults("gemini-2.5-pro", &gemini_history(&calls, 2)).is_empty());
    assert_eq!(faults("gemini-2.5-pro", &gemini_history(&calls, 1)), ["contents[2]"]);
    assert_eq!(faults("gemini-3-pro", &gemini_history(&calls, 2)), ["contents[1]"]);
}

#[test]
fn ollamas_refusal_of_arguments_in_a_string_is_tied_to_their_message() {
    let call = json!({ "function": { "name": "a", "arguments": "{}" } });
    let body =
        json!({ "messages": [{ "role": "assistant", "tool_calls": [call] }, { "role": "tool", "content": "ok" }] });
    let error = Some((400, "json: cannot unmarshal string into Go struct field function.arguments"));
    let check = RequestCheck::of(&read_request("/api/chat", &body.to_string()).unwrap());
    let findings = check.findings(ProviderAnswer { error, ..ProviderAnswer::default() }, &[]);
    assert!(
        matches!(&findings[..], [only] if only.message.contains("not an object. The provider refused")),
        "{findings:?}"
    );
}
