//! Finding and renaming a capture in the real window.

use serde_json::json;

use crate::support::browser::{ENTER, ESCAPE, Platform, Window};
use crate::support::client::{post, read};
use crate::support::speak::Reply;
use crate::support::world::World;

crate::test_on_both_platforms!(a_hit_opens_its_request_and_the_capture_is_renamed_while_it_records);

const SEARCH: &str = "[role=combobox]";
const HITS: &str = "#palette [role=option]";

async fn a_hit_opens_its_request_and_the_capture_is_renamed_while_it_records(platform: Platform) {
    let world = World::new().await;
    let tap = world.tap();
    let ask = async |reply: &str| {
        world.provider.will_say(Reply::text(reply));
        read(post(&tap.url, json!({ "model": "m", "messages": [{ "role": "user", "content": "Go" }] }))).await;
    };
    for reply in ["First", "<b>浅草</b>は晴れ", "Third"] {
        ask(reply).await;
    }
    world.tapped(3).await;
    let window = Window::open_on(platform, &world.home()).await;
    window.sees("nav .captures", "Tap on").await;
    window.shortcut("k", SEARCH).await;
    window.press("浅草").await;
    window.sees(HITS, "<b>浅草</b>は晴れ").await;
    window.click_on(HITS, "request 2").await;
    window.click("Events").await;
    window.sees("[aria-label=Inspector]", "浅草").await;

    window.shortcut("k", SEARCH).await;
    window.press(&format!("Rename{ENTER}")).await;
    window.fill("Title", "天気 <i>run").await;
    ask("Fourth").await;
    window.counts("nav .captures [title*='4 requests']", 1).await;
    window.press(ENTER).await;
    window.sees("main h1", "天気 <i>run").await;
    window.sees("nav .captures", "天気 <i>run").await;

    window.shortcut("k", SEARCH).await;
    window.press("天気").await;
    window.sees(HITS, "天気 <i>run").await;
    window.press(ESCAPE).await;
    window.close().await;
}
