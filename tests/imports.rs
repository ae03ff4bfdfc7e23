//! Saved responses, read by `blockstop inspect` and imported as captures.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use blockstop_app::chat::watcher::Watcher;
use blockstop_app::inspector::source::TextSource;
use blockstop_app::traffic::capture_list;
use blockstop_engine::importer::ImportSource;
use blockstop_engine::trash::Deletable;
use blockstop_view::moment::Seek;
use blockstop_wire::Dialect;
use serde_json::{Value, json};

use crate::support::speak::Reply;
use crate::support::world::{World, delete_for_good, run};
use crate::{assert_holds, assert_lacks};

const KEY: &str = "sk-imported-0123456789";

async fn inspect(world: &World, file: &str) -> (i32, Vec<Value>, String) {
    let output = run(&mut world.command(&["inspect", "--json", &format!("folder/{file}")])).await;
    (output.code, output.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect(), output.err)
}

fn codes(report: &Value) -> Vec<&str> {
    report["findings"].as_array().unwrap().iter().map(|finding| finding["code"].as_str().unwrap()).collect()
}

fn entry(request: &str, status: u16, body: &[u8]) -> Value {
    let content = std::str::from_utf8(body).map_or_else(
        |_| json!({ "text": BASE64_STANDARD.encode(body), "encoding": "base64" }),
        |text| json!({ "text": text }),
    );
    let headers = json!([{ "name": "Authorization", "value": format!("Bearer {KEY}") }, { "name": "Cookie", "value": "cookie-value" }]);
    let request = json!({ "url": "http://me:url-password@127.0.0.1:9/v1?key=query-value", "headers": headers, "postData": { "text": request } });
    json!({ "request": request, "response": { "status": status, "headers": headers, "content": content } })
}

/// In each dialect, a healthy exchange and one whose input fails its schema; and what else a browser logs.
pub async fn har() -> String {
    let mut entries = vec![entry("", 200, b"<html>"), entry("{}", 500, br#"{"error": "not from a model"}"#)];
    for dialect in Dialect::ALL {
        let world = World::speaking(dialect).await;
        world.turn("Go").await;
        let replies = [Reply::new().reads("a"), Reply::new().calls("read_file", r#"{"path": 7}"#)];
        entries.extend(replies.map(|reply| entry(&world.provider.last().text, 200, &reply.speak(dialect).bytes())));
    }
    entries.push(entry(
        r#"{"messages": [{"role": "user", "content": "Go"}], "api_key": "field-value"}"#,
        401,
        json!({ "error": { "message": format!("Bad key {KEY}") } }).to_string().as_bytes(),
    ));
    format!("\u{feff}{:#}", json!({ "log": { "version": "1.2", "pages": [], "entries": entries } }))
}

#[tokio::test]
async fn a_har_file_gives_each_models_response_checked_against_its_own_request() {
    let world = World::new().await;
    let har = har().await;
    world.put("a.har", &har);
    let (code, reports, _) = inspect(&world, "a.har").await;
    assert_eq!((code, reports.len(), &reports[0]["entry"]), (1, 15, &json!(2)));
    for (pair, dialect) in reports.chunks(2).zip(Dialect::ALL) {
        assert_eq!(
            (pair[0]["dialect"].as_str(), codes(&pair[0]), codes(&pair[1])),
            (Some(dialect.name()), vec![], vec!["schema-mismatch"])
        );
        assert_holds!(pair[1]["findings"][0]["message"], "at /path");
    }
    assert_eq!((&reports[14]["ending"], codes(&reports[14])), (&json!("error"), vec!["provider-error"]));
    assert_lacks!(reports[14], KEY);

    world.put("cut.har", &har[..har.len() - 300]);
    let (code, reports, err) = inspect(&world, "cut.har").await;
    assert_eq!((code, reports.len(), err.contains("cut short")), (2, 14, true));
}

#[tokio::test]
async fn an_import_becomes_a_capture_with_no_credential_and_runs_nothing() {
    let world = World::new().await;
    world.put("all/a.har", har().await);
    world.put("all/notes.txt", "Not a stream");
    for dialect in Dialect::ALL {
        let on_top =
            format!("$ curl -i -H 'x-api-key: {KEY}' localhost\r\nHTTP/2 200\r\nset-cookie: cookie-value\r\n\r\n");
        let one = [on_top.into_bytes(), Reply::new().writes("out.txt", "new").speak(dialect).bytes()].concat();
        let text = !dialect.vendor().uses_aws_signing;
        world.put(&format!("all/{}", dialect.name()), one.repeat(if text { 2 } else { 1 }));
    }
    let outcome = world.engine.importer.import(ImportSource::Paths(vec![world.path("all")]), &|_| ()).unwrap();
    assert_eq!(
        outcome.problems,
        ["notes.txt: it is not a model's response; it looks like plain text (\"Not a stream\")."]
    );
    let capture = capture_list(&world.engine).unwrap().captures.remove(0);
    assert_eq!((capture.name.as_str(), capture.responses, capture.broken), ("all", 27, 8));

    for response in world.rows(capture.id) {
        let view = world.client.inspector.view(response.id, Seek::Now).unwrap();
        assert_eq!(
            (!view.findings.is_empty(), view.calls.len()),
            (response.summary.broken, response.summary.calls.len()),
            "{response:?}"
        );
        assert!(
            view.calls.is_empty()
                || world.lines(TextSource::Events { exchange: response.id }, 120).concat().contains("path")
        );
    }
    assert_lacks!(world.stored_bytes(), KEY, "cookie-value", "query-value", "url-password", "field-value");
    assert_eq!((world.file("out.txt"), world.provider.requests().len()), (None, 0));

    world.turn("Kept").await;
    delete_for_good(&world.engine, Deletable::Capture(capture.id)).await;
    let exchange = Watcher::new(&world.engine, world.id).next().await.unwrap().header.unwrap().exchanges[0].id;
    assert!(
        capture_list(&world.engine).unwrap().captures.is_empty()
            && world.client.inspector.source_text(TextSource::Request { exchange }, None).unwrap()
                == world.provider.last().text
    );
}

#[tokio::test]
async fn a_limit_that_the_stop_reason_hides_is_found() {
    let world = World::new().await;
    let request =
        json!({ "messages": [], "max_tokens": 30, "tools": [{ "name": "t", "input_schema": { "required": ["a"] } }] })
            .to_string();
    let entries = [("t", "{}"), ("t", "{\"a\": \"cu"), ("other", "{}")]
        .map(|(name, input)| entry(&request, 200, &Reply::new().calls(name, input).speak(Dialect::OpenaiChat).bytes()));
    world.put("a.har", json!({ "log": { "entries": entries } }).to_string());
    let (_, reports, _) = inspect(&world, "a.har").await;
    assert_eq!(
        reports.iter().map(codes).collect::<Vec<_>>(),
        [["token-limit", "schema-mismatch"], ["token-limit", "input-cut"], ["token-limit", "unknown-tool"]]
    );
}
