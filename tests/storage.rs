//! The data folder when it is full, read-only, damaged, newer, shared, or from the first release.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use blockstop_app::client::Client;
use blockstop_app::export::{ExportFormat, conversation_document};
use blockstop_app::inspector::source::TextSource;
use blockstop_app::traffic::capture_list;
use blockstop_engine::Engine;
use blockstop_engine::id::ConversationId;
use blockstop_engine::trash::Deletable;
use blockstop_recording::demo::file::Demo;
use blockstop_recording::id::ExchangeId;
use blockstop_view::demo_player::DemoPlayer;

use crate::assert_holds;
use crate::support::client::{post, read};
use crate::support::speak::Reply;
use crate::support::world::{World, delete_for_good, run, under};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");

/// With one turn in it, and no engine that has it open.
async fn stocked() -> World {
    let mut world = World::new().await;
    world.turn("Earlier prompt").await;
    world.reopen(&world.root.path().join("elsewhere"));
    world
}

#[tokio::test]
async fn a_disk_that_fills_at_any_point_says_so_changes_no_file_and_loses_nothing() {
    let noise: String = std::iter::repeat_with(fastrand::alphanumeric).take(300_000).collect();
    for room in [1, 40, 200, 600, 1000] {
        let world = stocked().await;
        world.provider.start_over().will_say(Reply::new().writes("out.txt", &noise));
        let chat = world.chat(&["--continue", "--allow", "write_file", "First prompt"]);
        let full = run(&mut under(&format!("trap '' XFSZ; ulimit -f {room}; exec"), chat)).await;
        assert_holds!(full.err, "The database", "disk");
        assert_eq!((full.code > 0, world.file("out.txt")), (true, None), "{room}");

        let was_refused = full.err.contains("neither sent nor saved:\nFirst prompt");
        world.provider.start_over();
        assert_eq!(run(&mut world.chat(&["--continue", "Second prompt"])).await.code, 0);
        assert_holds!(
            world.provider.last().text,
            "Earlier prompt",
            "Done.",
            if was_refused { "" } else { "First prompt" }
        );
    }
}

#[tokio::test]
async fn a_read_only_damaged_or_newer_database_is_named_and_left_as_it_is() {
    type Spoil = fn(&mut Vec<u8>) -> u32;
    let cases: [(Spoil, &str); 4] = [
        (|_| 0o400, "readonly"),
        (|bytes| (bytes[..16].fill(b'x'), 0o600).1, "not a database"),
        (|bytes| (bytes[20_000..].fill(0xff), 0o600).1, "malformed"),
        (|bytes| (bytes[63] = 9, 0o600).1, "newer Blockstop"),
    ];
    for (spoil, says) in cases {
        let world = stocked().await;
        let path = world.home().join("blockstop.db");
        let mut bytes = std::fs::read(&path).unwrap();
        let mode = spoil(&mut bytes);
        std::fs::write(&path, &bytes).unwrap();
        std::fs::set_permissions(&path, PermissionsExt::from_mode(mode)).unwrap();
        // Root writes to anything, unless it gives that up.
        let is_root = path.metadata().unwrap().uid() == 0;
        let plainly =
            if is_root { "exec setpriv --bounding-set=-dac_override --inh-caps=-dac_override" } else { "exec" };
        let refused = run(&mut under(plainly, world.chat(&["--continue", "First prompt"]))).await;
        assert_holds!(refused.err, "The database", says, "neither sent nor saved:\nFirst prompt");
        assert!(refused.code > 0 && std::fs::read(&path).unwrap() == bytes, "{says}");
        assert_eq!(world.provider.requests().len(), 1);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_windows_engine_and_several_commands_write_at_once_and_only_the_owner_can_read_it() {
    let world = World::new().await;
    let commands = (0..6).map(|at| under("umask 0; exec", world.chat(&[&format!("Command {at}")])).spawn().unwrap());
    let commands: Vec<_> = commands.collect();
    for at in 0..20 {
        world.turn(&format!("Window {at}")).await;
    }
    for mut command in commands {
        assert!(command.wait().await.unwrap().success());
    }
    let found = ["Command", "Window", "Done"].map(|word| world.engine.conversations.search(word, 1).unwrap().hits);
    assert_eq!(found.map(|hits| hits.iter().filter(|hit| hit.message.is_some()).count()), [6, 20, 26]);

    let draft = serde_json::json!({ "of": { "conversation": world.id }, "title": "A", "replacements": [] });
    world
        .engine
        .demos
        .keep(&world.engine.demo_maker.make(&serde_json::from_value(draft).unwrap()).unwrap(), None)
        .unwrap();
    let open = std::process::Command::new("find").arg(world.home()).args(["-perm", "/077"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&open.stdout), "");
}

#[tokio::test]
async fn a_long_recording_takes_little_room_and_comes_back_exactly() {
    let world = World::new().await;
    let spoken = Reply::text(&"A long answer. ".repeat(20_000)).speak(world.dialect);
    world.provider.will(&spoken);
    world.turn("Go").await;
    let reopened = Engine::open(&world.home()).unwrap();
    assert!(reopened.budget.usage().unwrap().used < spoken.bytes().len() as u64 / 5);
    assert!(
        Client::new(reopened.clone())
            .inspector
            .source_text(TextSource::Events { exchange: ExchangeId::Stored(1) }, None)
            .unwrap()
            .into_bytes()
            == spoken.bytes()
    );
}

/// These files were written by version 0.1, and are never written again.
#[tokio::test]
async fn a_database_and_files_of_version_1_open_whole() {
    let (world, fixtures) = (World::new().await, Path::new(FIXTURES));
    let home = world.root.path().join("old");
    std::fs::create_dir(&home).unwrap();
    std::fs::copy(fixtures.join("1.db"), home.join("blockstop.db")).unwrap();
    let engine = Engine::open(&home).unwrap();
    let text = |name| std::fs::read_to_string(fixtures.join(name)).unwrap();
    let parsed = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    let id = ConversationId(1);
    assert_eq!(
        parsed(&conversation_document(&engine.conversations, id, ExportFormat::Json).unwrap()),
        parsed(&text("1.json"))
    );
    assert_holds!(engine.requests.next_body(id, None).unwrap(), "東京", "tool_result", "Be brief");
    assert_eq!(engine.conversations.search("東京", 1).unwrap().hits.len(), 1);
    assert_eq!(
        Client::new(engine.clone())
            .inspector
            .source_text(TextSource::Raw { exchange: ExchangeId::Stored(1), block: 1 }, None)
            .unwrap(),
        r#"{"query": "what a dropped conn"#
    );
    assert_eq!(
        capture_list(&engine).unwrap().captures.iter().map(|it| (it.responses, it.broken)).collect::<Vec<_>>(),
        [(1, 1)]
    );

    let inspected = run(&mut world.command(&["inspect", "--json", &format!("{FIXTURES}/1.blockstop")])).await.out;
    let verdicts: Vec<_> = inspected.lines().take(3).map(|line| parsed(line)["calls"][0]["verdict"].clone()).collect();
    assert_eq!(verdicts, ["cut", "valid", "valid"]);
    let rehearsed = DemoPlayer::new(Demo::open(&fixtures.join("1-demo.blockstop")).unwrap()).rehearse();
    assert_holds!(rehearsed, "search_knowledge_base cut, search_knowledge_base valid, get_document valid");
}

#[tokio::test]
async fn a_removal_from_an_older_database_takes_only_what_nothing_else_uses() {
    let mut world = World::new().await;
    let home = world.root.path().join("old");
    std::fs::create_dir(&home).unwrap();
    std::fs::copy(Path::new(FIXTURES).join("1.db"), home.join("blockstop.db")).unwrap();
    world.reopen(&home);
    let request =
        || world.client.inspector.source_text(TextSource::Request { exchange: ExchangeId::Stored(1) }, None).unwrap();
    let (before, tap) = (request(), world.tap());
    read(post(&tap.url, &before)).await;
    world.tapped(1).await;
    for capture in capture_list(&world.engine).unwrap().captures {
        delete_for_good(&world.engine, Deletable::Capture(capture.id)).await;
        assert!(request() == before);
    }
    delete_for_good(&world.engine, Deletable::Conversation(ConversationId(1))).await;
    assert_eq!(world.engine.budget.usage().unwrap().used, 0);
}
