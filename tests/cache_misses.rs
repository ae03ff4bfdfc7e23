//! When a request is said to have missed the cache, and what is given as the cause.

use blockstop_recording::import::files::read_responses;
use blockstop_recording::import::imported::Keep;
use blockstop_wire::finding::{Code, Finding, Severity};
use serde_json::{Value, json};

use crate::support::agent::{AgentRun, Thread};
use crate::{assert_holds, assert_lacks};

const SYSTEM: &str = "You help.\nIt is 09:00.\nBe brief.";

fn misses(har: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut take = |imported: blockstop_recording::import::imported::Imported| {
        findings.extend(imported.decoded.reply.findings.into_iter().filter(|found| found.code == Code::CacheMissed));
        true
    };
    read_responses(har.as_bytes(), Keep::Replies, &mut take).unwrap();
    findings
}

/// The finding on a third request, which reads nothing from the cache unless `change` says so.
fn miss_after(change: impl FnOnce(&mut Thread, &mut AgentRun)) -> Option<Finding> {
    let (mut thread, mut run) = (Thread::new(SYSTEM, &["read", "write", "find"], "Go"), AgentRun::default());
    run.cache = (0, 19_000);
    run.calls(&mut thread, "read", json!({}));
    run.cache = (19_000, 1000);
    run.says(thread.result("a long file", false), "Read.");
    run.cache = (0, 20_100);
    change(thread.prompt("More"), &mut run);
    run.says(&mut thread, "Done.");
    let mut found = misses(&run.har());
    assert!(found.len() <= 1, "{found:?}");
    found.pop()
}

#[test]
fn the_first_thing_that_differs_is_named_with_its_place_and_its_cost() {
    type Change = fn(&mut Value);
    let cases: [(Change, &str, Option<&str>); 11] = [
        (
            |body| drop(body["tools"].as_array_mut().unwrap().remove(1)),
            "The tool write was removed since entry 1",
            Some("tools"),
        ),
        (
            |body| body["tools"].as_array_mut().unwrap().insert(0, json!({ "name": "new" })),
            "The tool new was added",
            Some("tools"),
        ),
        (|body| body["tools"].as_array_mut().unwrap().swap(1, 2), "The tool find has had another place", Some("tools")),
        (
            |body| body["tools"][2]["description"] = json!("Finds"),
            "The tool find has had another description",
            Some("tools"),
        ),
        (
            |body| body["system"] = json!(SYSTEM.replace("09:00", "九時")),
            "Line 2 of the system prompt was “It is 09:00.” in entry 1, and is now “It is 九時.”",
            Some("system"),
        ),
        (
            |body| body["system"] = json!(format!("{SYSTEM}\n\nBe kind.")),
            "Line 4 of the system prompt, “Be kind.”, was added",
            Some("system"),
        ),
        (
            |body| body["system"] = json!("You help.\nBe brief."),
            "Line 2 of the system prompt, “It is 09:00.”, was removed",
            Some("system"),
        ),
        (
            |body| body["thinking"] = json!({ "type": "adaptive" }),
            "The setting thinking changed from unset",
            Some("thinking"),
        ),
        (
            |body| body["messages"][2]["content"][0]["content"] = json!("cleared"),
            "messages[2], a tool's result, changed",
            Some("messages[2]"),
        ),
        (
            |body| drop(body["messages"].as_array_mut().unwrap().drain(..2)),
            "dropped 2 messages of entry 1",
            Some("messages[0]"),
        ),
        (|body| drop(body.as_object_mut().unwrap().remove("cache_control")), "has no cache marker", None),
    ];
    for (change, cause, path) in cases {
        let found = miss_after(|thread, _| change(&mut thread.body)).expect(cause);
        assert_holds!(found.message, cause, "20,000 tokens", "The miss cost ≈ $0.069.");
        assert_eq!((found.severity, found.request_path.as_deref()), (Severity::Warning, path), "{cause}");
    }
    let other_model = miss_after(|thread, _| thread.body["model"] = json!("unheard-of")).unwrap();
    assert_holds!(other_model.message, "from claude-sonnet-4-6 in entry 1 to unheard-of");
    assert_lacks!(other_model.message, "$");
    let for_a_title = |thread: &mut Thread| (thread.body["model"], thread.body["tools"]) = (json!("small"), json!([]));
    assert_eq!(miss_after(|thread, _| for_a_title(thread)), None);
}

#[test]
fn a_pause_is_the_cause_only_if_it_outlasts_the_cache() {
    let after = |seconds| miss_after(|_, run| run.seconds += seconds).unwrap();
    assert_holds!(after(400).message, "7 minutes had passed since entry 1, and the cache is kept for 5 minutes");
    assert_holds!(after(400).advice, "lifetime");
    assert_holds!(after(200).message, "Nothing in the prefix differs");
    let both = miss_after(|thread, run| (thread.body["system"], run.seconds) = (json!("Other"), 9000)).unwrap();
    assert_holds!(both.message, "Line 1 of the system prompt", "may have expired anyway: 2 hours");
}

#[test]
fn a_hit_a_small_shortfall_and_a_failed_request_in_between_are_no_miss() {
    assert_eq!(miss_after(|_, run| run.cache = (20_000, 100)), None);
    assert_eq!(
        miss_after(|thread, run| (thread.messages()[0]["content"], run.cache) = (json!("Run"), (18_000, 2100))),
        None
    );
    let retried = |cache| {
        miss_after(|thread, run| {
            run.is_overloaded(thread);
            run.cache = cache;
        })
    };
    assert_eq!(retried((20_000, 100)), None);
    assert_holds!(retried((0, 20_100)).unwrap().message, "from entry 1");
}

#[test]
fn an_automatic_cache_is_held_only_to_what_it_has_shown() {
    let on_model = |model: &str, steps: &[(&str, u64)]| {
        let mut messages = vec![json!(null), json!({ "role": "user", "content": "Go" })];
        let entries = steps.iter().enumerate().map(|(at, (system, cached))| {
            messages[0] = json!({ "role": "system", "content": system });
            let request = json!({ "model": model, "messages": messages }).to_string();
            let message = json!({ "role": "assistant", "content": format!("This is answer {at}, which is long enough to be known.") });
            messages.extend([message.clone(), json!({ "role": "user", "content": "More" })]);
            let usage = json!({ "prompt_tokens": 8000, "completion_tokens": 5, "prompt_tokens_details": { "cached_tokens": cached } });
            let reply = json!({ "object": "chat.completion", "choices": [{ "index": 0, "message": message, "finish_reason": "stop" }], "usage": usage });
            json!({
                "request": { "method": "POST", "url": "http://127.0.0.1:9/v1/chat/completions", "postData": { "text": request } },
                "response": { "status": 200, "content": { "text": reply.to_string() } },
            })
        });
        let found = misses(&json!({ "log": { "entries": Vec::from_iter(entries) } }).to_string());
        Vec::from_iter(found.into_iter().map(|found| (found.severity, found.request_path)))
    };
    let severities = |steps: &[(&str, u64)]| on_model("gpt-4.1", steps);
    assert_eq!(on_model("local", &[("A", 0), ("B", 0)]), [(Severity::Note, Some("messages[0]".into()))]);
    assert_eq!(severities(&[("A", 0), ("A", 0), ("A", 0)]), []);
    assert_eq!(severities(&[("A", 0), ("A", 7900), ("A", 0)]), [(Severity::Note, None)]);
    assert_eq!(severities(&[("A", 0), ("B", 0)]), [(Severity::Warning, Some("messages[0]".into()))]);
}

#[test]
fn only_what_lies_before_the_last_marker_can_be_the_cause_and_that_marker_sets_the_lifetime() {
    let miss = |first_marks_message: bool, pause: u32| {
        let (mut thread, mut run) = (Thread::new("", &[], "Go"), AgentRun::default());
        thread.body.as_object_mut().unwrap().remove("cache_control");
        let marked = |text: &str, ttl: &str| json!([{ "type": "text", "text": text, "cache_control": { "type": "ephemeral", "ttl": ttl } }]);
        thread.body["system"] = marked(SYSTEM, "1h");
        if first_marks_message {
            thread.messages()[0]["content"] = marked("Go", "5m");
        }
        run.cache = (0, 20_000);
        run.says(&mut thread, "This answer is long enough to be known again.");
        thread.messages()[0]["content"] = json!(if first_marks_message { "Go" } else { "Reworded" });
        run.seconds += pause;
        run.says(thread.prompt("More"), "Done.");
        misses(&run.har()).remove(0).message
    };
    assert_holds!(miss(false, 4000), "67 minutes had passed", "kept for 60 minutes");
    assert_holds!(miss(true, 900), "kept for 5 minutes");
    assert_holds!(miss(true, 0), "The last cache marker stands earlier");
}

#[test]
fn requests_that_share_their_examples_are_no_thread() {
    let mut run = AgentRun::default();
    run.cache = (0, 9000);
    for answer in ["positive", "This example's answer is long enough to pass for a unique one."] {
        for item in ["Fine", "Good", "Lovely"] {
            let mut thread = Thread::new(SYSTEM, &[], "Great");
            thread.messages().push(json!({ "role": "assistant", "content": answer }));
            run.says(thread.prompt(item), answer);
        }
    }
    assert_eq!(misses(&run.har()), []);
}
