//! What the inspector draws.

use blockstop_app::chat::watcher::Watcher;
use blockstop_app::inspector::source::{PageRequest, TextSource};
use blockstop_view::lines::page::Viewport;
use blockstop_view::moment::Seek;
use blockstop_view::transcript::edits::EntryEdit;
use serde_json::json;

use crate::assert_holds;
use crate::support::eventually;
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::World;

#[tokio::test]
async fn a_growing_snapshot_shows_its_open_value_and_ends_like_one_laid_out_at_once() {
    let mut world = World::new().await;
    let input = json!({ "days": [{ "plan": "Rainy, so the museums in Ueno\n東京の天気は晴れです\u{202e}", "n": -1.5 }, null], "": {} });
    let spoken = Reply::new().calls("plan", &input).speak(world.dialect);
    let gates: Vec<_> = (3..spoken.stop).map(|event| spoken.events[..event].concat().len()).collect();
    world.provider.will(Answer::gated(&spoken, &gates));
    world.begin("Go").await;
    let exchange = world.call_is(0, "writing input · 12 B").await.exchange;
    let (tree, raw) = (TextSource::Snapshot { exchange, block: 0 }, TextSource::Raw { exchange, block: 0 });
    assert_eq!(world.lines(tree, 30), ["{", "  days: [", "    {", "      p", "    }", "  ]", "}"]);
    for fragments in 2..=gates.len() {
        world.provider.release();
        let call = || world.client.inspector.view(exchange, Seek::Now).unwrap().calls.remove(0);
        eventually("the fragment", async || call().figures.starts_with(&format!("{fragments} ")).then_some(())).await;
        assert!(fragments != 3 || call().path == "days[0].plan");
        assert!(world.lines(tree, 30).len() > 6 && !world.lines(raw, 30).is_empty());
    }
    world.provider.release();
    world.idle().await;

    let page = |world: &World, source| world.client.inspector.page(&last_lines(source, 30, 99)).unwrap().lines;
    let grown = [page(&world, tree), page(&world, raw)];
    world.reopen(&world.home());
    assert_eq!([page(&world, tree), page(&world, raw)], grown);
    let expected = [
        "      plan: \"Rainy, so the ",
        "        museums in Ueno↵",
        "        東京の天気は晴れです",
        "        \\u{202e}\"",
        "      n: -1.5",
    ];
    assert_eq!(world.lines(tree, 30)[3..8], expected);
    assert_eq!(world.lines(raw, 1000), [input.to_string().replace('\u{202e}', "\\u{202e}")]);
    let events = world.lines(TextSource::Events { exchange }, 100);
    assert_eq!(events.len(), spoken.events.len());
    assert_holds!(events[2], "input_json_delta", "days");
    assert_eq!(
        world.client.inspector.source_text(TextSource::Events { exchange }, None).unwrap().into_bytes(),
        spoken.bytes()
    );
}

#[tokio::test]
async fn a_megabyte_input_runs_whole_while_patches_and_pages_stay_small() {
    let world = World::new().await;
    let content = "let line = \"東京\";\n".repeat(45_000);
    world.provider.will_say(Reply::new().writes("big.txt", &content));
    let mut watcher = Watcher::new(&world.engine, world.id);
    world.begin("Go").await;
    loop {
        let patch = watcher.next().await.unwrap();
        assert!(patch.edits.iter().all(|edit: &EntryEdit| serde_json::to_string(edit).unwrap().len() < 1000));
        if patch.busy.is_empty() {
            break;
        }
    }
    assert!(world.file("big.txt").unwrap() == content);
    let source = TextSource::Snapshot { exchange: world.calls().await[0].exchange, block: 0 };
    let page = world.client.inspector.page(&last_lines(source, 80, 40)).unwrap();
    assert_eq!((page.total, page.lines.len()), (45_004, 40));
}

fn last_lines(source: TextSource, columns: usize, count: usize) -> PageRequest {
    PageRequest { source, until: None, viewport: Viewport { columns, count, from: None, ..Viewport::default() } }
}
