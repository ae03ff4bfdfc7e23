//! A capture as HAR, Markdown and HTML, and a finding as a bug report.

use blockstop_engine::saved::capture::RecordingSet;
use blockstop_recording::id::ExchangeId;
use blockstop_view::moment::Seek;
use blockstop_wire::Dialect;
use serde_json::{Value, json};

use crate::share::{export, har_of, import};
use crate::support::agent::AgentRun;
use crate::support::provider::{Answer, End};
use crate::support::speak::Reply;
use crate::support::world::{World, run};
use crate::{assert_holds, assert_lacks};

/// Each reply's calls, ending and the codes of its findings.
async fn judged(world: &World, file: String) -> Vec<Value> {
    world.put("file", file);
    let lines = run(&mut world.command(&["inspect", "--json", "folder/file"])).await.out;
    let verdicts = |line: &str| {
        let report: Value = serde_json::from_str(line).unwrap();
        let codes: Vec<_> = report["findings"].as_array().unwrap().iter().map(|found| &found["code"]).collect();
        json!([report["calls"], report["ending"], codes])
    };
    lines.lines().map(verdicts).collect()
}

fn assert_has(object: &Value, members: &str) {
    members.split(' ').for_each(|member| assert!(!object[member].is_null(), "{member} is not in {object}"));
}

/// The report on the first finding with this code.
fn report(world: &World, exchange: ExchangeId, code: &str) -> String {
    let shared = world.engine.exchanges.get(exchange).unwrap();
    let findings = blockstop_view::inspector::inspect(&shared, Seek::Now, &mut Vec::new()).findings;
    let position = findings.iter().position(|found| found.finding.code.name() == code).expect(code);
    world.client.inspector.bug_report(exchange, position).unwrap()
}

#[tokio::test]
async fn a_har_file_is_valid_and_imports_with_the_same_verdicts() {
    for dialect in Dialect::ALL {
        let world = World::speaking(dialect).await;
        let whole = Reply::text("東京").reads("in.txt").calls("read_file", r#"{"path": 7}"#).calls("t", "{oops}");
        let spoken = Reply::new().calls_as("call_9", "t", json!({ "a": "b".repeat(200) })).speak(dialect);
        world.provider.will_say(whole).will(Answer::cut(&spoken, spoken.before_stop() / 2, End::Close));
        world.turn("Go").await;
        for answer in [Answer::cut(&spoken, 0, End::Close), Answer::rejection(400, "No")] {
            world.provider.will(answer);
            world.retry().await;
        }

        let har = export(&world, &["--format", "har"]).await.out;
        let log = &serde_json::from_str::<Value>(&har).unwrap()["log"];
        assert_eq!(log["version"], "1.2");
        assert_has(&log["creator"], "name version");
        for entry in log["entries"].as_array().unwrap() {
            assert_has(entry, "startedDateTime time cache");
            assert_has(&entry["timings"], "send wait receive");
            assert_has(&entry["request"], "method url httpVersion cookies headers queryString headersSize bodySize");
            assert_has(
                &entry["response"],
                "status statusText httpVersion cookies headers redirectURL headersSize bodySize",
            );
            assert_has(&entry["response"]["content"], "size mimeType text");
        }
        let is_binary = matches!(dialect, Dialect::BedrockConverse | Dialect::BedrockInvoke);
        assert_eq!(log["entries"][0]["response"]["content"]["encoding"] == "base64", is_binary, "{dialect:?}");

        let before = judged(&world, export(&world, &["--format", "blockstop"]).await.out).await;
        assert_eq!(before.len(), 4);
        assert_eq!(judged(&world, har).await, before, "{dialect:?}");
    }
}

#[tokio::test]
async fn a_request_with_no_response_comes_back_from_har_unjudged() {
    let world = World::new().await;
    import(&world, crate::support::client::ASKS.into());
    let again = judged(&world, export(&world, &["--capture", "--format", "har"]).await.out).await;
    assert_eq!((again.len(), &again[0][1]), (1, &Value::Null));
}

#[tokio::test]
async fn a_capture_reads_as_a_document_in_which_all_content_stays_text() {
    let world = World::new().await;
    import(&world, AgentRun::eventful().har());
    let markdown = export(&world, &["--capture", "--format", "markdown", "--title", "<b>Sum</b>"]).await.out;
    assert_holds!(markdown, "> Fix the sum", "## Request 3 (subagent)", "Call read (valid):", "It is **gone**.");
    assert_holds!(markdown, "Error result:\n\n```\n<b>No such file</b>\n```", "Warning cache-missed");
    assert_lacks!(markdown, "# <b>", "It is Monday", "You mend code");

    let html = export(&world, &["--capture", "--format", "html", "--with-system-prompt"]).await.out;
    assert_holds!(html, "&lt;b&gt;No such file", "<strong>gone</strong>", "You mend code.");
    assert_lacks!(html, "<b>", "<script", "It is Monday");

    let misplaced = run(&mut world.command(&["export", "--capture", "--format", "har", "--replace", "a", "b"])).await;
    assert_eq!((misplaced.code, misplaced.out.as_str()), (2, ""));
}

#[tokio::test]
async fn a_markdown_export_loads_no_image_and_has_no_link_that_runs() {
    let world = World::new().await;
    world.provider.will_say(Reply::text("![a](http://x.test/a.png) [b](JavaScript:go()) [c](c.md) `![d](d)` Hi![e]"));
    world.turn("![f](http://x.test/f.png)").await;
    let markdown = export(&world, &[]).await.out;
    assert_holds!(markdown, r"\![a](http://x.test/a.png) [b\](JavaScript:go()) [c](c.md) `![d](d)`", r"> \![f](");
}

#[tokio::test]
async fn a_bug_report_has_the_cause_and_a_short_excerpt_and_no_prompt() {
    const PROMPT: &str = "Tell nobody about the quokka that lives in the server room.";
    let world = World::new().await;
    let request = json!({ "model": "small-1", "instructions": "Guard the wombat.", "input": PROMPT });
    let padding = "x".repeat(5000);
    let input = format!(r#"{{"far": "{padding}", "near": ```oops, "after": "{padding}"}}"#);
    let broken = Reply::new().calls("find", input).speak(Dialect::OpenaiResponses).bytes();
    let limited =
        String::from_utf8(Reply::text("Hi").stops("max_tokens").speak(Dialect::OpenaiResponses).bytes()).unwrap();
    let echoing =
        limited.replace(r#""incomplete_details""#, r#""instructions":"Guard the wombat.","incomplete_details""#);
    let refusal = json!({ "error": { "message": format!("Cannot take '{PROMPT}'") } }).to_string();
    let exchanges = [(200, broken), (200, echoing.into()), (400, refusal.into())];
    let capture =
        import(&world, har_of("/v1/responses", &exchanges.map(|(status, body)| (request.clone(), status, body))));
    let ids: Vec<_> =
        world.engine.demo_maker.list(RecordingSet::Capture(capture)).unwrap().iter().flat_map(|it| it.id).collect();

    let reports = [(ids[0], "invalid-json"), (ids[1], "token-limit"), (ids[2], "provider-error")];
    let [invalid, limit, error] = reports.map(|(id, code)| report(&world, id, code));
    assert_holds!(
        invalid,
        "### Error: `invalid-json`",
        "- API: OpenAI Responses",
        "- Model: small-1",
        "- Call: find, invalid"
    );
    assert_holds!(invalid, "The input around byte 5020:\n\n````\n…xxx", "\"near\": ```oops");
    assert_holds!(limit, "max_output_tokens", "\"instructions\":\"removed\"");
    assert_holds!(error, "- HTTP status: 400");
    for text in [invalid, limit, error] {
        assert!(text.len() < 1200, "{text}");
        assert_lacks!(text, "quokka", "wombat", "127.0.0.1", "private-gateway");
    }
}
