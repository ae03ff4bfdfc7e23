//! The built-in tools, called by a model.

use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use serde_json::json;

use crate::knowledge::search;
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::{assert_holds, assert_lacks};

#[tokio::test]
async fn no_path_or_link_leads_outside_the_folder() {
    let world = World::new().await;
    let outside = world.root.path().join("outside.txt");
    std::fs::write(&outside, "classified").unwrap();
    symlink(&outside, world.path("absolute")).unwrap();
    symlink("../outside.txt", world.path("relative")).unwrap();
    symlink("..", world.path("up")).unwrap();
    for path in ["../outside.txt", outside.to_str().unwrap(), "absolute", "relative", "up/outside.txt"] {
        assert_holds!(world.call("read_file", json!({ "path": path })).await.unwrap_err(), "outside the user's folder");
        assert_holds!(
            world.call("get_document", json!({ "doc_id": path })).await.unwrap_err(),
            "outside the user's folder"
        );
        assert_holds!(
            world.call("write_file", json!({ "path": path, "content": "x" })).await.unwrap_err(),
            "Nothing was written"
        );
    }
    for path in ["../new/a.txt", "up/new/a.txt", "inner/../../new/a.txt"] {
        world.call("write_file", json!({ "path": path, "content": "x" })).await.unwrap_err();
    }
    world.call("list_files", json!({ "path": "up" })).await.unwrap_err();
    assert_eq!(search(&world, "classified").await, [""; 0]);
    assert_eq!(std::fs::read_to_string(outside).unwrap(), "classified");
    assert!(!world.root.path().join("new").exists());
}

#[tokio::test]
async fn hidden_and_ignored_files_are_not_indexed_or_listed_and_reading_one_asks() {
    let mut world = World::new().await;
    world.put(".gitignore", "*.log\r\nbuild/\r\n!.env\r\n");
    for name in [".env", "sub/.config/a.txt", "sub/run.log", "build/a.txt"] {
        world.put(name, "classified");
    }
    symlink(".env", world.path("innocent.txt")).unwrap();
    assert_eq!(search(&world, "classified").await, [""; 0]);
    assert_lacks!(world.call("list_files", "{}").await.unwrap(), ".env", "build");
    for (path, approve) in [
        (".env", false),
        ("innocent.txt", false),
        ("sub/../build/a.txt", false),
        ("sub/.config/a.txt", false),
        ("sub/run.log", true),
    ] {
        world.start_over();
        world.provider.will_say(Reply::new().reads(path));
        world.begin("Go").await;
        world.decide(&world.call_is(0, "needs approval").await, approve);
        world.idle().await;
        assert_eq!(world.provider.last().text.contains("classified"), approve, "{path}");
    }
}

#[tokio::test]
async fn write_file_replaces_the_file_whole_and_keeps_its_mode_and_its_links() {
    let world = World::new().await;
    std::fs::set_permissions(world.path("in.txt"), std::fs::Permissions::from_mode(0o751)).unwrap();
    symlink("in.txt", world.path("link")).unwrap();
    let before = world.path("in.txt").metadata().unwrap().ino();
    world.call("write_file", json!({ "path": "link", "content": "new" })).await.unwrap();
    let after = world.path("in.txt").metadata().unwrap();
    assert_eq!(
        (world.file("in.txt").unwrap().as_str(), after.mode() & 0o777, after.ino() != before),
        ("new", 0o751, true)
    );

    world.call("write_file", json!({ "path": world.path("a/b/c.txt"), "content": "東京\r\n" })).await.unwrap();
    assert_eq!(world.file("a/b/c.txt").unwrap(), "東京\r\n");
    assert_eq!(world.call("list_files", json!({ "path": "" })).await.unwrap(), "a/\nin.txt (3 bytes)\nlink");
}

#[tokio::test]
async fn a_file_is_read_in_its_marked_encoding_and_a_long_one_is_cut_between_characters() {
    let world = World::new().await;
    let read = async |content: Vec<u8>| {
        world.put("a.txt", content);
        world.call("read_file", json!({ "path": "a.txt" })).await
    };
    assert_eq!(read("\u{feff}東京".into()).await.unwrap(), "東京");
    assert_eq!(read("\u{feff}東京".encode_utf16().flat_map(u16::to_le_bytes).collect()).await.unwrap(), "東京");
    assert_holds!(read(b"caf\xe9 au lait".into()).await.unwrap_err(), "encoding other than UTF-8");
    let long = read(format!("a{}", "😀".repeat(300_000)).into()).await.unwrap();
    assert!(long.len() <= 256 << 10 && long.contains("😀\n[Cut after"));
}
