//! A long Markdown reply in the window: while it streams, and once it is stored.

use blockstop_wire::Dialect;
use serde_json::json;

use crate::library::sentence;
use crate::measure::{about_to_stream, film, filmed, frame_rates, longest_frame, open, spread, stream};
use crate::support::speak::{Reply, Spoken};
use crate::support::world::World;

const SCROLLED: &str = "document.querySelector('.scroller')?.scrollTop";
const LAST: &str = "That is all";

fn text(bytes: usize) -> String {
    let line = |at| format!("    let value_{at} = compute({:?}, {at}); // {}\n", sentence(2), sentence(4));
    let mut text = String::new();
    while text.len() < bytes {
        let code: String = (0..fastrand::usize(4..40)).map(line).collect();
        text += &format!(
            "## {}\n\n{} **{}** and `{}` {}\n\n",
            sentence(4),
            sentence(50),
            sentence(3),
            sentence(1),
            sentence(40)
        );
        text += &format!(
            "- {}\n- {}\n- {}\n\n```rust\nfn main() {{\n{code}}}\n```\n\n",
            sentence(12),
            sentence(9),
            sentence(14)
        );
    }
    text + LAST
}

/// Texts that are all one block.
fn single_blocks(bytes: usize) -> [(&'static str, String); 4] {
    let block = |start: &str, line: &dyn Fn() -> String| {
        let mut text = start.to_owned();
        while text.len() < bytes {
            text += &line();
        }
        text + LAST
    };
    [
        ("one code block", block("```rust\n", &|| format!("let value = f({:?}); // {}\n", sentence(2), sentence(4)))),
        ("one list", block("", &|| format!("- {} **{}** {}\n", sentence(6), sentence(2), sentence(6)))),
        ("one table", block("| a | b |\n| - | - |\n", &|| format!("| `{}` | {} |\n", sentence(1), sentence(10)))),
        ("one paragraph", block("", &|| format!("{}\n", sentence(15)))),
    ]
}

fn speak(text: &str) -> Spoken {
    let pieces: Vec<_> = text.chars().collect::<Vec<_>>().chunks(12).map(String::from_iter).collect();
    pieces.iter().fold(Reply::new(), |reply, piece| reply.holds(json!({ "content": piece }))).speak(Dialect::OpenaiChat)
}

async fn streamed(text: &str) -> String {
    let (world, spoken) = (World::speaking(Dialect::OpenaiChat).await, speak(text));
    let window = about_to_stream(&world, &spoken).await;
    film(&window, SCROLLED).await;
    stream(&world, &spoken).await;
    window.time("", &format!("document.querySelector('main').textContent.includes({LAST:?})")).await;
    let frames = frame_rates(&filmed(&window).await);
    window.close().await;
    frames
}

/// Opens a stored reply, leaps about in it and leaves it, five times. Each is timed until its end is drawn.
async fn opening(reply: Reply) -> String {
    let mut world = World::new().await;
    world.provider.will_say(reply);
    world.turn("Long").await;
    world.start_over();
    world.provider.will_say(Reply::text("In brief."));
    world.turn("Short").await;
    world.engine.conversations.select(Some(world.id)).unwrap();
    let window = open(&world.home()).await;
    window.sees("main", "In brief.").await;
    let choose = |title: &str| {
        format!(
            "[...document.querySelectorAll('button, a')].find((it) => it.textContent.trim().startsWith({title:?})).click()"
        )
    };
    let shows = |text: &str| format!("document.querySelector('main').textContent.includes({text:?})");
    let mut times = Vec::new();
    film(&window, "0").await;
    for _ in 0..5 {
        times.push(window.time(&choose("Long"), &shows(LAST)).await);
        for part in [fastrand::f64(), 1.0] {
            let leap =
                format!("const it = document.querySelector('.scroller'); it.scrollTop = it.scrollHeight * {part}");
            window.time(&leap, "true").await;
        }
        window.time(&choose("Short"), &shows("In brief.")).await;
    }
    let longest = longest_frame(&filmed(&window).await);
    window.close().await;
    format!("{}; frames: {longest}", spread(times))
}

pub async fn run_opening() {
    for (name, text) in [("prose with code", text(1_000_000))].into_iter().chain(single_blocks(1_000_000)) {
        println!("1 MB of {name}: {}", opening(Reply::text(&text)).await);
    }
    let calls = (0..2000).fold(Reply::new(), |reply, _| reply.reads("in.txt"));
    println!("2,000 calls: {}", opening(calls.reads(LAST)).await);
}

pub async fn run() {
    let text = text(200_000);
    println!("200 KB of prose with code: {}", streamed(&text).await);
    let (world, spoken) = (World::speaking(Dialect::OpenaiChat).await, speak(&text));
    let window = about_to_stream(&world, &spoken).await;
    let typing = async {
        let mut times = Vec::new();
        for _ in 0..16 {
            times.push(window.time("document.execCommand('insertText', false, 'a')", "true").await);
        }
        times
    };
    println!("Typing meanwhile: {}", spread(tokio::join!(stream(&world, &spoken), typing).1));
    window.close().await;
}

pub async fn run_blocks() {
    for (name, text) in single_blocks(100_000) {
        println!("100 KB in {name}: {}", streamed(&text).await);
    }
}
