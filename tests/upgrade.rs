//! What released versions wrote. The store of format 2 holds a conversation with thinking, a call, two files and a
//! compressed reply; and, with a key in fragments, a whole reply, a dropped one and a tap's capture.

use blockstop_app::chat::watcher::Watcher;
use blockstop_app::inspector::source::TextSource;
use blockstop_app::traffic::capture_list;
use blockstop_engine::id::ConversationId;
use blockstop_engine::importer::ImportSource;
use blockstop_engine::saved::capture::RecordingSet;
use blockstop_recording::id::ExchangeId;
use sha2::{Digest, Sha256};

use crate::capture_search::found;
use crate::masking::decoded;
use crate::support::world::{World, route};
use crate::{assert_holds, assert_lacks};

async fn released() -> World {
    released_with(|_| {}).await
}

async fn released_with(change: impl FnOnce(&mut [u8])) -> World {
    let mut world = World::new().await;
    world.reopen(&world.root.path().join("elsewhere"));
    std::fs::remove_dir_all(world.home()).unwrap();
    std::fs::create_dir(world.home()).unwrap();
    let mut database = zstd::decode_all(&include_bytes!("fixtures/2.db.zst")[..]).unwrap();
    change(&mut database);
    std::fs::write(world.home().join("blockstop.db"), database).unwrap();
    world.reopen(&world.home());
    world
}

fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..8])
}

/// The digests are those of what version 0.1 exported from the same store.
#[tokio::test]
async fn requests_in_hashed_pieces_and_compressed_replies_open_byte_for_byte() {
    let world = released().await;
    let digests = [1, 2].map(ExchangeId::Stored).map(|exchange| {
        [TextSource::Request { exchange }, TextSource::Events { exchange }]
            .map(|source| digest(&world.client.inspector.source_text(source, None).unwrap()))
    });
    assert_eq!(digests, [["095498b8d9afaf65", "d63eca3cfe7ece2d"], ["17eaa613d56683a0", "cfde1d1301cf92c1"]]);
    let next = world.engine.requests.next_body(ConversationId(1), None).unwrap();
    assert_holds!(next, "signed-once", "iVBORw0KGgo");
    assert_eq!(digest(&next), "060869733633fdae");
    assert_eq!(world.engine.conversations.search("weather", 1).unwrap().hits[0].conversation, ConversationId(1));
    assert_eq!(capture_list(&world.engine).unwrap().captures[0].responses, 2);
}

#[tokio::test]
async fn an_old_chat_is_priced_by_the_model_that_it_asked_for() {
    let (asked, priced) = (b"claude-sonnet-5-6", b"claude-sonnet-4-6");
    let world = released_with(|database| {
        while let Some(at) = database.windows(asked.len()).position(|bytes| bytes == asked) {
            database[at..at + asked.len()].copy_from_slice(priced);
        }
    })
    .await;
    let header = Watcher::new(&world.engine, ConversationId(1)).next().await.unwrap().header.unwrap();
    let spending = header.spending.unwrap();
    assert_eq!((spending.tokens.as_str(), spending.cost.as_deref()), ("40 in · 60 out", Some("≈ $0.0010")));
}

#[tokio::test]
async fn a_new_request_shares_the_pieces_of_an_old_one() {
    let mut world = released().await;
    world.id = ConversationId(1);
    world.change(|options| {
        (options.route, options.model) = (route(world.dialect, &world.provider.url), Some("claude-sonnet-5-6".into()))
    });
    world.change(|options| options.max_tokens = Some(16_384));
    let before = world.engine.budget.usage().unwrap().used;
    world.turn("Go").await;
    let (added, sent) = (world.engine.budget.usage().unwrap().used - before, world.provider.last().text.len() as u64);
    assert!(added < sent, "{added} bytes for a request of {sent}");
}

#[tokio::test]
async fn a_key_that_was_stored_in_fragments_is_shown_and_exported_masked_without_being_known() {
    let world = released().await;
    for exchange in [3, 4, 5].map(ExchangeId::Stored) {
        assert_holds!(decoded(&world.engine, exchange), "Your key is ", "***!KEY!");
        let mut exported = Vec::new();
        world.engine.exchanges.export_recordings(RecordingSet::One(exchange), &mut exported).unwrap();
        let shown = world.client.inspector.source_text(TextSource::Events { exchange }, None).unwrap();
        assert_lacks!(String::from_utf8(exported).unwrap() + &shown, "abc", "345");
    }
}

#[tokio::test]
async fn an_old_capture_is_dated_and_found_by_its_content_but_not_by_its_key() {
    let world = released().await;
    assert!(capture_list(&world.engine).unwrap().captures[0].created_at > 0);
    let hits = found(&world, "Your key is").concat();
    assert_holds!(hits, "[Your key is]", "***!KEY!");
    assert_lacks!(hits, "abc", "345");
}

#[tokio::test]
async fn old_thinking_is_not_sent_to_another_vendors_model() {
    let mut world = released().await;
    world.id = ConversationId(1);
    world.change(|options| options.model = Some("kimi-k2".into()));
    assert_lacks!(world.next_body(), "signed-once");
}

/// The digests are those of the bodies that the agent sent.
#[tokio::test]
async fn a_file_of_version_2_gives_its_requests_back_byte_for_byte() {
    let world = World::new().await;
    let file = ImportSource::Text(include_str!("fixtures/2.blockstop").into());
    let rows = world.rows(world.engine.importer.import(file, &|_| ()).unwrap().capture.unwrap());
    let bodies = rows.iter().map(|row| digest(&world.engine.exchanges.request_body(row.id).unwrap()));
    assert_eq!(Vec::from_iter(bodies), ["9533b446016d9703", "89922f04e600ae42", "2e77b826c3b37fa0"]);
}
