//! `blockstop test` on small agents that use the vendors' own SDKs. boto3 starts fastest, so it has most mistakes.

use serde_json::Value;

use crate::agent_test::{INPUT, outcomes, tested, with_status};
use crate::sdks::python;
use crate::support::world::{World, run};

const AGENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sdks/agent.py");

async fn test(agent: &[&str], options: &[&str]) -> (i32, Vec<Value>) {
    let (world, python) = (World::new().await, python());
    let options = [&["--json", "--jobs", "2", "--tool", "read", "--input", INPUT], options].concat();
    let output = run(&mut tested(&world, &options, &[&[python.to_str().unwrap(), "-B", AGENT], agent].concat())).await;
    (output.code, outcomes(&output))
}

#[tokio::test]
#[ignore = "needs the vendors' SDKs"]
async fn a_careful_agent_passes_on_each_sdk() {
    let some = ["--scenario", "interleaved-calls,unknown-event,pings,end-in-input,token-limit,invalid-json"];
    for (agent, options, passes) in [
        (&["anthropic"][..], &[][..], 15),
        (&["openai-chat"], &some, 7),
        (&["openai-responses"], &some, 7),
        (&["bedrock-converse"], &[], 14),
        (&["bedrock-converse", "does-not-stream"], &[], 5),
        (&["bedrock-converse", "has-ids-of-its-own"], &some, 6),
        (&["bedrock-converse", "tells-of-a-lost-call-later"], &["--scenario", "overload,drop-after-block-stop"], 3),
    ] {
        let (code, outcomes) = test(agent, options).await;
        assert_eq!((code, with_status(&outcomes, "passed").len()), (0, passes), "{agent:?}: {outcomes:#?}");
    }
}

#[tokio::test]
#[ignore = "needs the vendors' SDKs"]
async fn each_mistake_fails_in_its_scenario_and_not_on_a_plain_reply() {
    for (api, mistake, scenarios, code) in [
        ("bedrock-converse", "unescapes-each-fragment", "split-escape", "input-changed"),
        ("anthropic", "decodes-each-chunk", "split-character", "input-changed"),
        ("bedrock-converse", "ends-a-number-early", "split-number", "input-changed"),
        ("bedrock-converse", "shares-a-buffer", "interleaved-calls", "input-changed"),
        ("bedrock-converse", "handles-one-call", "interleaved-calls", "call-dropped"),
        ("bedrock-converse", "parses-empty-text", "empty-input", "gave-up"),
        ("anthropic", "rejects-unknown-events", "unknown-event", "gave-up"),
        ("anthropic", "knows-no-pings", "pings", "gave-up"),
        ("bedrock-converse", "repairs-json", "drop-in-input,token-limit,invalid-json,overload", "half-input-succeeded"),
        ("anthropic", "trusts-the-snapshot", "end-in-input", "half-input-succeeded"),
        ("openai-chat", "falls-back-on-empty", "invalid-json", "half-input-succeeded"),
        ("openai-chat", "replays-half-a-call", "token-limit", "half-call-sent"),
        ("openai-chat", "leaves-a-call-unanswered", "drop-after-block-stop", "result-missing"),
        ("bedrock-converse", "keeps-its-buffers", "drop-in-input,overload", "input-changed"),
        ("bedrock-converse", "keeps-its-calls", "drop-after-block-stop", "stale-call"),
    ] {
        let (status, outcomes) = test(&[api, mistake], &["--scenario", scenarios]).await;
        assert_eq!((status, &*with_status(&outcomes, "failed").join(",")), (1, scenarios), "{mistake}: {outcomes:#?}");
        assert!(outcomes[1..].iter().all(|outcome| outcome["failure"]["code"] == code), "{mistake}: {outcomes:#?}");
    }
}

#[tokio::test]
#[ignore = "needs the vendors' SDKs"]
async fn an_agent_that_waits_for_a_stop_that_never_comes_fails_as_a_hang() {
    let (_, outcomes) =
        test(&["bedrock-converse", "waits-for-the-stop"], &["--scenario", "end-in-input", "--timeout", "10"]).await;
    assert_eq!(with_status(&outcomes, "failed"), ["end-in-input"], "{outcomes:#?}");
    assert_eq!(outcomes[1]["failure"]["code"], "hung");
}
