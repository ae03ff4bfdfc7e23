//! Tokens and their cost, for a request, a reply and a whole chat.

use blockstop_app::chat::watcher::Watcher;
use blockstop_recording::id::ExchangeId;
use blockstop_view::moment::Seek;
use blockstop_view::spending::SpendingView;
use serde_json::{Value, json};

use crate::assert_holds;
use crate::support::browser::Platform;
use crate::support::provider::Answer;
use crate::support::world::World;
use crate::window::{CHAT, open_on};

crate::test_on_both_platforms!(a_reply_its_request_and_its_chat_show_their_cost,);

/// A whole reply that costs 30, 6, 3.75 and 1.65 cents for its four kinds of token, if its model is Sonnet.
fn reply(model: Option<&str>, content: Value) -> Answer {
    let usage = json!({
        "input_tokens": 100_000, "cache_read_input_tokens": 200_000, "cache_creation_input_tokens": 10_000, "output_tokens": 1100,
    });
    let stop = if content["type"] == "text" { "end_turn" } else { "tool_use" };
    let message = json!({ "type": "message", "role": "assistant", "model": model, "content": [content], "stop_reason": stop, "usage": usage });
    Answer::http(200, "application/json", message.to_string())
}

fn text() -> Value {
    json!({ "type": "text", "text": "Hello" })
}

fn line(spending: &Option<SpendingView>) -> String {
    let SpendingView { tokens, cost, .. } = spending.clone().unwrap();
    format!("{tokens} | {}", cost.unwrap_or_default())
}

#[tokio::test]
async fn a_reply_sums_its_requests_and_a_chat_says_which_it_leaves_out() {
    let world = World::new().await;
    let mut watcher = Watcher::new(&world.engine, world.id);
    let call = json!({ "type": "tool_use", "id": "call_0", "name": "read_file", "input": { "path": "in.txt" } });
    world.provider.will(reply(Some("claude-sonnet-4-6"), call)).will(reply(Some("claude-sonnet-4-6"), text()));
    world.turn("Go").await;
    let both = "620k in (400k from cache, 20.0k to cache) · 2.2k out | ≈ $0.83";
    let priced = line(&watcher.next().await.unwrap().header.unwrap().spending);
    assert_eq!(priced, both);
    let one = world.client.inspector.view(ExchangeId::Stored(1), Seek::Now).unwrap().spending;
    assert_eq!(line(&one), "310k in (200k from cache, 10.0k to cache) · 1.1k out | ≈ $0.41");

    world.provider.will(reply(Some("home-made"), text()));
    world.turn("More").await;
    let total = watcher.next().await.unwrap().header.unwrap().spending;
    assert_holds!(line(&total), "930k in", " for 2 of 3 requests");
    let footers: Vec<_> = watcher.entries().iter().filter_map(|entry| entry.footer.as_ref()).collect();
    assert_eq!(line(&footers[0].spending), priced);
    assert_eq!(line(&footers[1].spending), "310k in (200k from cache, 10.0k to cache) · 1.1k out | ");
    assert_eq!(Watcher::new(&world.engine, world.id).next().await.unwrap().header.unwrap().spending, total);
}

async fn a_reply_its_request_and_its_chat_show_their_cost(platform: Platform) {
    let world = World::new().await;
    world.change(|options| options.model = Some("claude-sonnet-4-6".into()));
    world.provider.will(reply(None, text()));
    world.turn("Go").await;
    world.change(|options| options.model = None);
    let window = open_on(platform, &world).await;
    window.sees(CHAT, "≈ $0.41").await;
    assert_holds!(window.sees("main footer", "This chat: 310k in").await, "≈ $0.41");
    assert_holds!(window.sees("aside footer", "200k from cache").await, "≈ $0.41");
    window.close().await;
}
