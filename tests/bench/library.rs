//! Search and opening, with 10,000 conversations and one of 5,000 messages, timed in the window from the key or the
//! click to the frame that shows the answer.

use std::time::Instant;

use blockstop_engine::Engine;
use blockstop_engine::id::ConversationId;
use blockstop_engine::importer::ImportSource;
use serde_json::{Value, json};

use crate::measure::{open, spread};
use crate::support::world::World;

/// Common words are much more common than rare ones, as in real text.
pub fn sentence(words: usize) -> String {
    const JAPANESE: [&str; 6] = ["東京の天気", "会議の予定", "料理の作り方", "旅行計画", "請求書", "京都駅"];
    let word = |_| match fastrand::u8(..20) {
        0 => fastrand::choice(JAPANESE).unwrap().to_owned(),
        1..4 => "the".to_owned(),
        _ => format!("w{}", 20_000_f64.powf(fastrand::f64()) as u32),
    };
    (0..words).map(word).collect::<Vec<_>>().join(" ")
}

pub fn add(engine: &Engine, title: &str, turns: usize) -> ConversationId {
    let turn = |_| {
        let text = format!(
            "{}\n\n- **{}**\n- {}\n\n```py\nprint({:?})\n```",
            sentence(60),
            sentence(3),
            sentence(12),
            sentence(3)
        );
        let parts = json!([{ "block": 0, "content": { "text": text } }]);
        [
            json!({ "user": { "text": sentence(15) } }),
            json!({ "assistant": { "origin": { "dialect": "anthropic", "host": "", "prefix": "" }, "paused": false, "parts": parts } }),
        ]
    };
    let file = json!({ "format": "blockstop-conversation", "version": 1, "title": title, "messages": (0..turns).flat_map(turn).collect::<Value>() });
    engine.importer.import(ImportSource::Text(file.to_string()), &|_| ()).unwrap().conversation.unwrap()
}

pub async fn stocked() -> World {
    let world = World::new().await;
    for at in 0..10_000 {
        add(&world.engine, &format!("Chat {at} {}", sentence(4)), 3);
    }
    add(&world.engine, "The long one", 2500);
    world
}

pub async fn run() {
    let started = Instant::now();
    let world = stocked().await;
    println!("Stocked in {:.0} s", started.elapsed().as_secs_f64());
    let window = open(&world.home()).await;
    window.sees("nav", "The long one").await;
    let (mut long, mut others) = (Vec::new(), Vec::new());
    for at in 9970..9980 {
        for (times, title) in [(&mut others, format!("Chat {at}")), (&mut long, "The long one".into())] {
            let click = format!(
                "[...document.querySelectorAll('nav button')].find((chat) => chat.title.startsWith({title:?})).click()"
            );
            times.push(
                window.time(&click, &format!("document.querySelector('h1').textContent.includes({title:?})")).await,
            );
        }
    }
    println!("Opening a short conversation: {}\nOpening the one of 5,000 messages: {}", spread(others), spread(long));
    window.shortcut("f", "[role=search] input").await;
    let mut finds = Vec::new();
    for text in ["the", "天気", "w19", "w2 the", "京", "w777", "print", "w12", "請求書 the", "e"] {
        let typing = format!(
            "const box = document.querySelector('[role=search] input'); window.was = document.querySelector('[role=search]').textContent; box.value = {text:?}; box.dispatchEvent(new Event('input', {{ bubbles: true }}))"
        );
        finds.push(window.time(&typing, "document.querySelector('[role=search]').textContent !== window.was").await);
    }
    println!("Finding in that one: {}, of {finds:.0?}", spread(finds.clone()));
    window.click("Stop finding").await;
    window.shortcut("k", "[role=combobox]").await;
    let mut searches = Vec::new();
    for text in ["the", "w1", "天気", "w2 w3 the", "w19", "京", "w777", "東京の天気 w5", "w12", "請求書 the w1"]
    {
        let typing = format!(
            "const box = document.querySelector('[role=combobox]'); window.was = document.querySelector('#palette .small')?.textContent; box.value = {text:?}; box.dispatchEvent(new Event('input', {{ bubbles: true }}))"
        );
        searches
            .push(window.time(&typing, "document.querySelector('#palette .small')?.textContent !== window.was").await);
    }
    println!("Searching: {}, of {searches:.0?}", spread(searches.clone()));
    window.close().await;
}
