//! A long Markdown reply in the window, and the same text in streamdown.

use blockstop_wire::Dialect;
use serde_json::json;

use crate::library::sentence;
use crate::measure::{
    FRAGMENTS_A_SECOND, about_to_stream, cpu_millis, empty_window, film, filmed, frame_rates, spread, stream,
};
use crate::support::program;
use crate::support::speak::Reply;
use crate::support::world::World;

const LAST: &str = "That is all";

fn text() -> String {
    let line = |at| format!("    let value_{at} = compute({:?}, {at}); // {}\n", sentence(2), sentence(4));
    let mut text = String::new();
    while text.len() < 200_000 {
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

pub async fn run() {
    let text = text();
    let pieces: Vec<_> = text.chars().collect::<Vec<_>>().chunks(12).map(String::from_iter).collect();
    let reply = pieces.iter().fold(Reply::new(), |reply, piece| reply.holds(json!({ "content": piece })));
    let spoken = reply.speak(Dialect::OpenaiChat);
    let is_whole = format!("document.querySelector('.markdown, main:only-of-type').textContent.includes({LAST:?})");

    let world = World::speaking(Dialect::OpenaiChat).await;
    let window = about_to_stream(&world, &spoken).await;
    film(&window, "0").await;
    let before = cpu_millis(&window).0;
    stream(&world, &spoken).await;
    window.time("", &is_whole).await;
    let (ours, frames) = (cpu_millis(&window).0 - before, filmed(&window).await);
    let ours_a_frame = ours / frames.len() as f64;
    println!("Blockstop: {}; main thread {ours:.0} ms, {ours_a_frame:.1} a frame", frame_rates(&frames));
    window.close().await;

    let world = World::speaking(Dialect::OpenaiChat).await;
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

    let page = format!(
        "<body style='width: 560px; font: 14px/1.6 sans-serif'><script src='{}'></script>",
        program("../peers/page.js").display()
    );
    for (highlights, name) in [(true, "streamdown"), (false, "streamdown with no highlighting")] {
        let window = empty_window(&world, &format!("<!doctype html><meta charset=utf-8>{page}")).await;
        window.sees("main", "").await;
        film(&window, "0").await;
        let before = cpu_millis(&window).0;
        window.script(&format!("stream({}, {}, {highlights})", json!(text), 12 * FRAGMENTS_A_SECOND)).await;
        tokio::time::sleep(std::time::Duration::from_secs_f64(pieces.len() as f64 / FRAGMENTS_A_SECOND as f64)).await;
        window.time("", &is_whole).await;
        let (theirs, frames) = (cpu_millis(&window).0 - before, filmed(&window).await);
        let a_frame = theirs / frames.len() as f64;
        println!(
            "{name}: {}; main thread {theirs:.0} ms ({:.1}x ours), {a_frame:.1} a frame ({:.1}x)",
            frame_rates(&frames),
            theirs / ours,
            a_frame / ours_a_frame
        );
        window.close().await;
    }
}
