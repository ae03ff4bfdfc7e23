//! A file that is dropped on a chat is imported or attached by what it holds.

use blockstop_app::import::sort_drop;
use blockstop_recording::demo::script::BUNDLED;
use blockstop_wire::Dialect;

use crate::support::client::ASKS;
use crate::support::speak::Reply;
use crate::support::world::{World, run};

fn is_imported(world: &World, name: &str, content: impl AsRef<[u8]>) -> bool {
    world.put(name, content);
    let sorted = sort_drop(vec![world.path(name)]);
    assert_eq!(sorted.import.len() + sorted.attach.len(), 1);
    sorted.attach.is_empty()
}

#[tokio::test]
async fn a_recording_is_imported_whatever_it_is_called() {
    let world = World::new().await;
    for dialect in Dialect::ALL {
        let stream = Reply::text("Reading.").reads("a").speak(dialect).bytes();
        assert!(is_imported(&world, "notes.txt", &stream), "{dialect:?}");
        assert!(is_imported(&world, "cut.md", &stream[..stream.len() * 3 / 4]), "{dialect:?}");
    }
    world.turn("Go").await;
    for format in ["json", "blockstop"] {
        let exported = run(&mut world.command(&["export", &world.id.to_string(), "--format", format])).await;
        assert!(is_imported(&world, "saved.json", exported.out), "{format}: {}", exported.err);
    }
    assert!(is_imported(&world, "browser.json", crate::imports::har().await));
    assert!(is_imported(&world, "request.json", ASKS));
    assert!(is_imported(&world, "demo.toml", BUNDLED[0]));
    assert_eq!(sort_drop(vec![world.path("")]).import.len(), 1);
}

#[tokio::test]
async fn any_other_file_is_attached_whatever_it_is_called() {
    let world = World::new().await;
    for (name, content) in [
        ("notes.har", "Only some notes"),
        ("empty.sse", ""),
        ("package.json", include_str!("mcp/package.json")),
        ("lock.json", include_str!("mcp/package-lock.json")),
        ("Cargo.toml", include_str!("Cargo.toml")),
        ("server.js", include_str!("mcp/booking.js")),
        ("people.json", r#"[{"name": "Ada", "role": "admin"}, {"name": "Bo", "role": "user"}]"#),
        ("app.jsonl", "{\"level\": \"error\", \"message\": \"Disk full\"}\n{\"type\": \"start\"}\n"),
        ("settings.json", r#"{"log": {"level": "debug"}, "model": "a"}"#),
        ("error.json", r#"{"error": "Not found"}"#),
        ("agent.py", include_str!("sdks/bedrock.py")),
        ("manual.md", include_str!("../docs/storage.md")),
        ("paper.blockstop", "%PDF-1.7\n"),
    ] {
        assert!(!is_imported(&world, name, content), "{name}");
    }
}

#[tokio::test]
async fn a_note_or_a_program_that_quotes_a_stream_is_attached_and_a_log_of_one_is_imported() {
    let world = World::new().await;
    let event = r#"data: {"choices": [{"index": 0, "delta": {"content": "Hi"}}]}"#;
    assert!(!is_imported(&world, "meeting.txt", format!("The gateway sends:\n\n{event}\n\nWe will ask why.\n")));
    let stream = String::from_utf8(Reply::text("Hi").speak(Dialect::Anthropic).bytes()).unwrap();
    let among = |line: &str| format!("{}{stream}", line.repeat(40));
    assert!(!is_imported(&world, "parser.test.ts", among("const other = 1;\n")));
    assert!(is_imported(&world, "agent.log", among("INFO waiting\n")));
}
