//! What the tap holds against a client that sends a call back.

use blockstop_app::capture_table::{CaptureFilter, CapturePageRequest};
use blockstop_view::moment::Seek;
use blockstop_view::trail::JumpTarget;
use blockstop_wire::Dialect;
use serde_json::{Value, json};

use crate::assert_holds;
use crate::support::client::{ASKS, post, read};
use crate::support::speak::{Reply, has_raw_inputs};
use crate::support::world::World;
use crate::tap::codes;

/// A request that sends `call_0` back, as each API spells it.
fn sending_back(dialect: Dialect, input: &str, result: Option<bool>) -> String {
    let call = match dialect {
        Dialect::OpenaiChat => {
            json!({ "role": "assistant", "tool_calls": [{ "id": "call_0", "function": { "arguments": input } }] })
        }
        Dialect::OpenaiResponses => json!({ "type": "function_call", "call_id": "call_0", "arguments": input }),
        Dialect::BedrockConverse => {
            json!({ "role": "assistant", "content": [{ "toolUse": { "toolUseId": "call_0", "input": "INPUT" } }] })
        }
        Dialect::Gemini => {
            json!({ "role": "model", "parts": [{ "functionCall": { "id": "call_0", "name": "lookup", "args": "INPUT" } }] })
        }
        Dialect::Ollama => {
            json!({ "role": "assistant", "tool_calls": [{ "id": "call_0", "function": { "name": "lookup", "arguments": "INPUT" } }] })
        }
        _ => json!({ "role": "assistant", "content": [{ "type": "tool_use", "id": "call_0", "input": "INPUT" }] }),
    };
    let result = result.map(|is_error| match dialect {
        Dialect::Gemini => {
            let response = json!({ if is_error { "error" } else { "output" }: "the answer" });
            json!({ "parts": [{ "functionResponse": { "name": "lookup", "response": response } }] })
        }
        Dialect::Ollama => json!({ "role": "tool", "content": "the answer" }),
        Dialect::OpenaiChat => json!({ "role": "tool", "tool_call_id": "call_0", "content": "the answer" }),
        Dialect::OpenaiResponses => json!({ "type": "function_call_output", "call_id": "call_0", "output": "the answer" }),
        Dialect::BedrockConverse => {
            let status = if is_error { "error" } else { "success" };
            json!({ "content": [{ "toolResult": { "toolUseId": "call_0", "status": status, "content": [{ "text": "the answer" }] } }] })
        }
        _ => json!({ "content": [{ "type": "tool_result", "tool_use_id": "call_0", "is_error": is_error, "content": "the answer" }] }),
    });
    let history: Value = [call].into_iter().chain(result).collect();
    json!({ "model": "m", dialect.history_key(): history }).to_string().replace("\"INPUT\"", input)
}

#[tokio::test]
async fn what_a_client_does_to_a_call_is_a_finding_against_its_next_request() {
    const WHOLE: &str = r#"{"id": 1234567890123456789, "ratio": 1.0}"#;
    const HALF: &str = r#"{"id": 12"#;
    let cases: [(&str, &str, Option<bool>, &[&str]); 5] = [
        (WHOLE, r#"{"ratio":1,"id":1234567890123456789}"#, Some(false), &[]),
        (WHOLE, r#"{"id": 1234567890123456800, "ratio": 1.0}"#, Some(false), &["input-changed"]),
        (WHOLE, WHOLE, None, &["result-missing"]),
        (HALF, r#"{"id": 12}"#, Some(false), &["half-call-replayed"]),
        (HALF, "{}", Some(true), &[]),
    ];
    for dialect in Dialect::ALL {
        let world = World::speaking(dialect).await;
        let tap = world.tap();
        for (on_wire, returned, result, _) in cases {
            world.provider.will_say(Reply::new().calls("lookup", on_wire));
            read(post(&tap.url, ASKS)).await;
            // The second time it is old history.
            read(post(&tap.url, sending_back(dialect, returned, result))).await;
            read(post(&tap.url, sending_back(dialect, returned, result))).await;
        }
        let rows = world.tapped(15).await;
        // These histories are too bare to be valid, which is another matter.
        let codes = |row| {
            Vec::from_iter(codes(row).into_iter().filter(|code| !["request-invalid", "tool-failed"].contains(code)))
        };
        for (rows, (.., wanted)) in rows.chunks(3).zip(cases) {
            assert_eq!(
                (codes(&rows[1]), rows[1].summary.broken, codes(&rows[2])),
                (wanted.to_vec(), !wanted.is_empty(), vec![]),
                "{dialect:?}"
            );
        }
        let finding = world.client.inspector.view(rows[4].id, Seek::Now).unwrap().findings.remove(0).finding;
        assert_holds!(finding.message, "lookup in request 4", "changed at /id");
        let trail = world.client.inspector.trail(rows[3].id, 0).unwrap();
        let titles: Vec<_> = trail.iter().map(|step| step.title.as_str()).collect();
        let mut steps = vec![
            "Block start",
            "First fragment",
            "Last fragment",
            "Block stop",
            "Outcome",
            "input-changed",
            "Result sent in request 5",
        ];
        // Its input is one fragment.
        steps.retain(|step| dialect != Dialect::Ollama || *step != "Last fragment");
        assert_eq!(titles, steps);
        assert_eq!(trail[steps.len() - 1].leads_to, Some(JumpTarget::Request(rows[4].id, "call_0".into())));
        assert_holds!(trail[steps.len() - 1].detail, "the answer");

        let filter = CaptureFilter { broken: true, tool: Some("lookup".into()), finding: None };
        let table = world
            .client
            .table
            .page(&CapturePageRequest {
                capture: tap.capture.unwrap(),
                filter,
                from: 0,
                count: 9,
                selected: None,
                step: 0,
            })
            .unwrap();
        let broken = if has_raw_inputs(&dialect) { "5 calls: 2 cut" } else { "5 calls: 2 invalid" };
        assert_eq!((table.total, table.by_tool[0].text.as_str()), (2, broken));
    }
}

#[tokio::test]
async fn blockstops_own_turns_give_the_tap_nothing_to_blame() {
    for dialect in Dialect::ALL {
        let world = World::speaking(dialect).await;
        let tap = world.tap();
        world.change(|options| options.route = crate::support::world::route(dialect, &tap.url));
        world
            .provider
            .will_say(Reply::new().reads("in.txt").calls("read_file", "{\"path\": \"cu"))
            .will_say(Reply::new().reads("other"));
        world.turn("Go").await;
        let rows = world.tapped(3).await;
        assert!(rows.iter().all(|row| row.summary.findings.iter().all(|code| !code.blames_client())), "{rows:?}");
    }
}
