//! Claude on Vertex AI, and the families of model behind Bedrock's InvokeModel.

use blockstop_wire::Dialect::{self, Anthropic, BedrockConverse, BedrockInvoke};
use blockstop_wire::any_dialect::is_non_model_path;
use blockstop_wire::event::StopKind;
use blockstop_wire::finding::Code;
use blockstop_wire::read_request::{read_request, read_request_info};
use serde_json::{Value, json};

use crate::streams::*;

const VERTEX: &str = "/v1/projects/p/locations/l/publishers";

#[test]
fn a_request_to_claude_on_vertex_is_anthropics_and_has_its_model_in_the_path() {
    let body = json!({ "anthropic_version": "vertex-2023-10-16", "max_tokens": 9, "messages": [] }).to_string();
    for operation in ["streamRawPredict", "rawPredict"] {
        let request = read_request(&format!("{VERTEX}/anthropic/models/claude-x%402026:{operation}"), &body).unwrap();
        assert_eq!((request.dialect, request.settings.model.as_deref()), (Anthropic, Some("claude-x@2026")));
    }
    assert_eq!(read_request("", &body).unwrap().dialect, Anthropic);
    assert!(is_non_model_path(&format!("{VERTEX}/anthropic/models/count-tokens:rawPredict")));
    assert_eq!(Dialect::for_path(&format!("{VERTEX}/mistralai/models/m:rawPredict")), None);
}

#[test]
fn a_vertex_event_is_no_finding() {
    let own = json!({ "type": "vertex_event" });
    let stop = json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" } });
    let events =
        [own.clone(), json!({ "type": "message_start", "message": {} }), own, stop, json!({ "type": "message_stop" })];
    assert_eq!(codes(&read(Anthropic, &events)), []);
}

fn nova() -> Vec<Value> {
    let delta =
        |index: u64, delta: Value| json!({ "contentBlockDelta": { "delta": delta, "contentBlockIndex": index } });
    let stop = |index: u64| json!({ "contentBlockStop": { "contentBlockIndex": index } });
    let start = json!({ "start": { "toolUse": { "toolUseId": "t1", "name": "tide" } }, "contentBlockIndex": 2 });
    vec![
        json!({ "messageStart": { "role": "assistant" } }),
        delta(0, json!({ "text": "Look" })),
        stop(0),
        delta(1, json!({ "text": "ing." })),
        stop(1),
        json!({ "contentBlockStart": start }),
        delta(2, json!({ "toolUse": { "input": "{\"at\":1}" } })),
        stop(2),
        json!({ "messageStop": { "stopReason": "tool_use" } }),
        json!({ "metadata": { "usage": { "inputTokens": 5, "outputTokens": 7, "cacheReadInputTokenCount": 3 } } }),
    ]
}

#[test]
fn novas_events_are_read_inside_chunks_with_its_tokens_as_one_text() {
    let reply = read(BedrockInvoke, &nova());
    assert_eq!(reply.texts().collect::<Vec<_>>(), [(0, "Looking.")]);
    assert_eq!((calls(&reply), codes(&reply)), (vec![("tide", json!({ "at": 1 }))], vec![]));
    assert_eq!((reply.stop_kind(), reply.usage.total_input()), (Some(StopKind::Calls), Some(8)));
    assert_eq!(codes(&read(BedrockInvoke, &nova()[..7])), [Code::ConnectionDropped, Code::InputCut]);
}

#[test]
fn a_request_in_novas_own_format_is_read_as_converses() {
    let messages = json!([{ "role": "user", "content": [{ "text": "Go" }] }]);
    let body =
        json!({ "schemaVersion": "messages-v1", "inferenceConfig": { "max_new_tokens": 9 }, "messages": messages });
    for path in ["/model/nova/invoke", "/model/nova/invoke-with-response-stream"] {
        assert_eq!(read_request(path, &body.to_string()).unwrap().dialect, BedrockConverse);
        let info = read_request_info(path, &body.to_string()).unwrap();
        assert_eq!((info.model.as_deref(), info.max_tokens), (Some("nova"), Some(9)));
    }
}

#[test]
fn chat_completion_chunks_are_read_inside_chunks_and_need_no_done() {
    let reply = read(BedrockInvoke, &[chunk(json!({ "content": "High." }), None), chunk(json!({}), Some("stop"))]);
    assert_eq!((reply.text(), codes(&reply)), ("High.".into(), vec![]));
}

#[test]
fn another_familys_reply_is_said_to_be_not_decoded_and_nothing_else() {
    for event in [
        json!({ "outputText": "High", "index": 0 }),
        json!({ "generation": "High", "generation_token_count": 1, "stop_reason": "stop" }),
        json!({ "outputs": [{ "text": "High", "stop_reason": "stop" }] }),
        json!({ "type": "completion", "completion": "High", "stop_reason": null }),
        json!({ "choices": [{ "text": "High", "stop_reason": "stop" }] }),
    ] {
        let whole = read_bytes(event.to_string().as_bytes(), 3);
        for reply in [read(BedrockInvoke, &[event.clone(), event.clone()]), whole] {
            assert_eq!(codes(&reply), [Code::NotDecoded], "{event}");
            assert!(reply.is_undecoded() && reply.findings[0].message.contains("High"));
        }
    }
}

#[test]
fn an_exception_is_an_error_whatever_the_family() {
    let events = [json!({ "unheard": "of" }), json!({ "throttlingException": { "message": "Slow down." } })];
    assert_eq!(codes(&read(BedrockInvoke, &events)), [Code::NotDecoded, Code::ProviderError]);
}
