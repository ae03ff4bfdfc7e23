//! Exports that import again, `serve`, and `curl`.

use blockstop_app::chat::watcher::Watcher;
use blockstop_app::inspector::source::TextSource;
use blockstop_engine::importer::ImportSource;
use blockstop_engine::saved::capture::RecordingSet;
use blockstop_view::moment::Seek;
use blockstop_wire::Dialect;
use serde_json::json;

use crate::support::agent::{AgentRun, Thread};
use crate::support::client::{ASKS, post, read};
use crate::support::isolated;
use crate::support::provider::{Answer, End};
use crate::support::speak::Reply;
use crate::support::world::{World, run};
use crate::{assert_holds, assert_lacks};

fn exported(world: &World, which: RecordingSet) -> String {
    let mut file = Vec::new();
    world.engine.exchanges.export_recordings(which, &mut file).unwrap();
    String::from_utf8(file).unwrap()
}

#[tokio::test]
async fn an_export_imports_as_it_was_and_serves_its_own_chunks_and_endings() {
    for dialect in Dialect::ALL {
        let world = World::speaking(dialect).await;
        let spoken = Reply::text("東京").reads("in.txt").speak(dialect);
        let chunks: Vec<_> = spoken.bytes().chunks(101).map(<[u8]>::to_vec).collect();
        chunks.iter().for_each(|_| world.provider.release());
        world.provider.will(Answer::in_turns(spoken.content_type, &chunks)).will(Answer::cut(&spoken, 200, End::Close));
        world.turn("Go").await;
        world.provider.will(Answer::error(429, "rate_limit_error", "Slow down"));
        world.retry().await;
        let file = exported(&world, RecordingSet::Conversation(world.id));
        world.put("a.blockstop", format!("\u{feff}$ cat a.blockstop\n\n{}", file.replace('\n', "\r\n\r\n")));

        let outcome =
            world.engine.importer.import(ImportSource::Paths(vec![world.path("a.blockstop")]), &|_| ()).unwrap();
        assert_eq!(exported(&world, RecordingSet::Capture(outcome.capture.unwrap())), file, "{:?}", outcome.problems);
        let first = world.rows(outcome.capture.unwrap())[0].id;
        assert_eq!(world.lines(TextSource::Result { exchange: first, block: 1 }, 80), ["old content"]);
        assert_eq!(world.client.inspector.trail(first, 1).unwrap().pop().unwrap().title, "Result sent in request 2");

        let (_serve, url) = world.listen(&["serve", "folder/a.blockstop", "--speed", "0"]).await;
        let mut served = Vec::new();
        for _ in 0..4 {
            served.push(read(post(&url, ASKS)).await);
        }
        assert_eq!(
            served.iter().map(|got| (got.status, got.broken)).collect::<Vec<_>>(),
            [(200, false), (200, true), (429, false), (200, false)]
        );
        assert_eq!((&served[0].chunks, served[1].body()), (&chunks, spoken.bytes()[..200].to_vec()));
        let raw =
            world.command(&["export", "--recording", &first.to_string(), "--format", "raw"]).output().await.unwrap();
        assert_eq!(raw.stdout, spoken.bytes());
    }
}

#[tokio::test]
async fn what_requests_repeat_is_exported_once_and_imports_byte_for_byte() {
    let world = World::new().await;
    let words = |from: usize| (from..from + 500).map(|at| format!("{at}の\"語\" ")).collect::<String>();
    let (mut agent, mut thread) = (AgentRun::default(), Thread::new(&words(0), &["read"], "Go"));
    for turn in 1..=40 {
        agent.calls(&mut thread, "read", json!({ "path": "a" }));
        thread.result(&words(turn * 1000), false);
    }
    let import =
        |text: String| world.engine.importer.import(ImportSource::Text(text), &|_| ()).unwrap().capture.unwrap();
    let bodies = |capture| {
        world.rows(capture).iter().map(|row| world.engine.exchanges.request_body(row.id).unwrap()).collect::<Vec<_>>()
    };
    let first = import(agent.har());
    let file = exported(&world, RecordingSet::Capture(first));
    assert_eq!(file.matches("1250の").count(), 4, "once in each result that has such a number");
    assert!(file.len() < 2 * thread.body.to_string().len(), "{}", file.len());
    assert!(bodies(import(file.clone())) == bodies(first));

    world.put("bad.blockstop", file.replacen("250の", "edited out", 1));
    let output = run(&mut world.command(&["inspect", "folder/bad.blockstop"])).await;
    assert_holds!(output.err, "recording 2", "one was edited or removed");
}

#[tokio::test]
async fn a_damaged_or_newer_file_is_named_as_such_and_a_credential_in_one_is_dropped() {
    let world = World::new().await;
    world.provider.will_say(Reply::new().reads("in.txt"));
    world.turn("Go").await;
    let file = exported(&world, RecordingSet::Conversation(world.id));
    for (changed, says) in [
        (file.replace("\"version\":2", "\"version\":3"), "version 3"),
        (file[..file.len() - 40].to_owned(), "ends after 1 of 2 recordings"),
        (file.replace("message_stop", "stop"), "chunks do not add up"),
        (file.repeat(2), "more follows"),
    ] {
        world.put("bad.blockstop", changed);
        let output = run(&mut world.command(&["inspect", "folder/bad.blockstop"])).await;
        assert_eq!(output.code, 2);
        assert_holds!(output.err, says);
    }
    let planted = file.replace("[\"content-type\",", "[\"x-api-key\",\"sk-planted-0123456789\"],[\"content-type\",");
    assert!(world.engine.importer.import(ImportSource::Text(planted), &|_| ()).unwrap().capture.is_some());
    assert_lacks!(world.stored_bytes(), "sk-planted-0123456789");
}

#[tokio::test]
async fn a_saved_stream_is_served_byte_for_byte_and_a_dump_as_the_stream_it_was() {
    let world = World::new().await;
    let stream = Reply::new().reads("a").speak(world.dialect).bytes();
    let commented =
        [b": hello\n\nevent: ping\ndata: {\"type\": \"ping\"}\n\n", stream.as_slice(), b": bye\n\n"].concat();
    let dump: Vec<_> = stream.split(|byte| *byte == b'\n').filter_map(|line| line.strip_prefix(b"data: ")).collect();
    let with_headers = [b"HTTP/1.1 200 OK\r\nset-cookie: a\r\n\r\n", stream.as_slice()].concat();
    for (file, wanted) in [(&commented, &commented), (&dump.join(&b'\n'), &stream), (&with_headers, &stream)] {
        world.put("saved", file);
        let (_serve, url) = world.listen(&["serve", "folder/saved"]).await;
        assert_eq!(String::from_utf8(read(post(&url, ASKS)).await.body()), String::from_utf8(wanted.clone()));
    }
}

#[tokio::test]
async fn the_curl_command_sends_the_same_request_with_the_key_from_a_variable() {
    let world = World::new().await;
    let tap = world.tap();
    let body = json!({ "messages": ["it's $(touch pwned) `id` \\n 東京", "x".repeat(300_000)] });
    read(post(&tap.url, &body).header("x-api-key", "sk-first-0123456789").header("anthropic-beta", "a'b")).await;
    let exchange = world.tapped(1).await[0].id;
    world.put("again.sh", world.client.inspector.curl(exchange).unwrap());
    let output = run(isolated("sh", &world.home())
        .arg("again.sh")
        .current_dir(world.path(""))
        .env("ANTHROPIC_API_KEY", "second"))
    .await;
    let again = world.provider.last();
    assert_eq!((output.code, world.provider.requests().len(), world.file("pwned")), (0, 2, None), "{}", output.err);
    assert!(again.body == body && again.headers["x-api-key"] == "second" && again.headers["anthropic-beta"] == "a'b");
}

#[tokio::test]
async fn a_request_shows_what_changed_and_a_folder_ends_with_the_tables_summary() {
    let world = World::new().await;
    world.provider.will_say(Reply::new().reads("in.txt"));
    world.turn("Go").await;
    let exchanges = Watcher::new(&world.engine, world.id).next().await.unwrap().header.unwrap().exchanges;
    let changes = world.lines(TextSource::Changes { exchange: exchanges[1].id }, 200);
    assert!(
        changes[0] == "@ Since request 1" && changes.len() < 40 && changes.iter().all(|line| !line.starts_with('-')),
        "{changes:?}"
    );
    assert!(changes.iter().any(|line| line.starts_with('+') && line.ends_with("\"content\": \"old content\"")));
    assert_eq!(
        world.client.inspector.trail(exchanges[0].id, 0).unwrap().pop().unwrap().title,
        "Result sent in request 2"
    );
    assert!(world.client.inspector.view(exchanges[0].id, Seek::Now).unwrap().findings.is_empty());

    for (name, input) in [("a", "{}"), ("b", "{\"x\": 1,}"), ("c", "{}")] {
        world.put(&format!("many/{name}.sse"), Reply::new().calls("lookup", input).speak(world.dialect).bytes());
    }
    let output = run(&mut world.command(&["inspect", "folder/many"])).await;
    let summary =
        "3 responses, 1 broken\n\nBy finding\n  invalid-json  1 response\n\nBy tool\n  lookup  3 calls: 1 invalid\n";
    assert!(output.out.ends_with(summary), "{}", output.out);
}
