//! Times the release programs, as `scripts/bench` runs it. It asserts nothing about time.

#![allow(dead_code, unused_imports, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod library;
#[path = "../support/mod.rs"]
mod support;
mod tap;

use std::process::Stdio;
use std::time::{Duration, Instant};

use blockstop_wire::Dialect;
use serde_json::json;
use support::browser::{ENTER, Window};
use support::provider::Answer;
use support::speak::Reply;
use support::world::World;

#[tokio::main]
async fn main() {
    let only = std::env::args().nth(1);
    let wanted = |part: &str| only.as_deref().is_none_or(|only| only == part);
    if wanted("streams") {
        streams().await;
    }
    if wanted("imports") {
        imports().await;
    }
    if wanted("library") {
        library::run().await;
    }
    if wanted("tap") {
        tap::run().await;
    }
    if wanted("window") {
        window().await;
    }
}

/// A call whose input is one long string, or many short rows.
fn call(shape: &str, bytes: usize) -> Reply {
    let words = ["let", "return", "\"quoted\"", "東京", "données", "{x}", "path\\to", "42"];
    let word = || fastrand::choice(words).unwrap();
    let line = |_| format!("{}\n", [(); 7].map(|()| word()).join(" "));
    let row =
        |id| json!({ "id": id, "name": word(), "score": f64::from(fastrand::u16(..1000)) / 1e3, "tags": ["a", "b"] });
    match shape {
        "string" => Reply::new().writes("out.txt", &(0..bytes / 49).map(line).collect::<String>()),
        _ => Reply::new().calls("table", json!({ "rows": (0..bytes / 60).map(row).collect::<Vec<_>>() })),
    }
}

/// The best wall time of three runs, and the peak memory that GNU time reports.
async fn measure(mut command: impl FnMut() -> tokio::process::Command) -> String {
    let (mut best, mut peak) = (Duration::MAX, 0.0);
    for _ in 0..3 {
        let inner = command();
        let inner = inner.as_std();
        let mut timed = tokio::process::Command::new("time");
        timed
            .args(["-f", "%M"])
            .arg(inner.get_program())
            .args(inner.get_args())
            .current_dir(inner.get_current_dir().unwrap());
        timed.env_clear().envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let started = Instant::now();
        let output =
            timed.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap().wait_with_output().await.unwrap();
        best = best.min(started.elapsed());
        peak = String::from_utf8_lossy(&output.stderr).lines().last().unwrap().parse::<f64>().unwrap() / 1024.0;
    }
    format!("{} ms, {peak:.0} MB", best.as_millis())
}

async fn streams() {
    let sizes = [("string", 100_000), ("string", 10_000_000), ("rows", 1_000_000)]
        .map(|(shape, bytes)| (Dialect::Anthropic, shape, bytes));
    for (dialect, shape, bytes) in Dialect::ALL.map(|dialect| (dialect, "string", 1_000_000)).into_iter().chain(sizes) {
        let world = World::speaking(dialect).await;
        let spoken = call(shape, bytes).speak(dialect);
        world.put("stream", spoken.bytes());
        let inspect = measure(|| world.command(&["inspect", "--json", "folder/stream"])).await;
        let chat = measure(|| {
            world.provider.will(&spoken);
            world.chat(&["--allow", "write_file", "Go"])
        });
        let (name, body) = (dialect.name(), spoken.bytes().len() as f64 / 1e6);
        println!("{name}, {} KB {shape}, {body:.1} MB body: inspect {inspect}; chat {}", bytes / 1000, chat.await);
    }
}

async fn imports() {
    let world = World::new().await;
    world.turn("Go").await;
    let body = String::from_utf8(call("string", 16_000).speak(world.dialect).bytes()).unwrap();
    (0..1000).for_each(|file| world.put(&format!("many/{file}.sse"), &body));
    let request = json!({ "url": world.provider.url, "postData": { "text": world.provider.last().text } });
    let entry = json!({ "request": request, "response": { "status": 200, "content": { "text": body } } }).to_string();
    let entries = 200_000_000 / entry.len();
    world.put("big.har", format!("{{\"log\": {{\"entries\": [{}]}}}}", vec![entry; entries].join(",")));
    println!(
        "1,000 streams, {} MB: {}",
        body.len() / 1000,
        measure(|| world.command(&["inspect", "--json", "folder/many"])).await
    );
    println!(
        "200 MB HAR, {entries} entries: {}",
        measure(|| world.command(&["inspect", "--json", "folder/big.har"])).await
    );

    let window = Window::open(&world.home()).await;
    let started = Instant::now();
    window.drop_file(&world.path("big.har")).await;
    window.sees("main", "responses").await;
    println!("The same HAR, imported in the window: {:.1} s", started.elapsed().as_secs_f64());
    window.close().await;
}

/// Streams at a steady rate, and records the gap between each frame and the next.
async fn window() {
    const RECORD: &str = "window.gaps = []; let last; requestAnimationFrame(function frame(now) {
        if (last) gaps.push(now - last); last = now; requestAnimationFrame(frame) })";
    let paragraph = "## Part\n\nSome **bold** and `code` in a [line](http://127.0.0.1:9).\n\n- one\n- two\n\n```rs\nlet a = 1;\n```\n\n";
    let text: Vec<char> = paragraph.repeat(50_000 / paragraph.len()).chars().collect();
    let markdown =
        text.chunks(12).fold(Reply::new(), |reply, piece| reply.holds(json!({ "content": String::from_iter(piece) })));
    for (name, reply, a_second) in [
        ("1 MB string", call("string", 1_000_000), 8000),
        ("1 MB of rows", call("rows", 1_000_000), 8000),
        ("50 KB of Markdown", markdown, 500),
    ] {
        let world = World::speaking(Dialect::OpenaiChat).await;
        let spoken = reply.speak(world.dialect);
        let ends = spoken.events.chunks(a_second / 100).scan(0, |end, events| {
            *end += events.concat().len();
            Some(*end)
        });
        let gates: Vec<_> = ends.collect();
        world.provider.will(Answer::gated(&spoken, &gates));
        world.engine.select(Some(world.id)).unwrap();
        let window = Window::open(&world.home()).await;
        window.type_message(&format!("Go{ENTER}")).await;
        tokio::time::sleep(Duration::from_secs(1)).await;
        window.script(RECORD).await;
        let mut beat = tokio::time::interval(Duration::from_millis(10));
        for _ in gates {
            beat.tick().await;
            world.provider.release();
        }
        let gaps: Vec<f64> = serde_json::from_value(window.script("return gaps").await).unwrap();
        let rate = |gaps: &[f64]| 1000.0 * gaps.len() as f64 / gaps.iter().sum::<f64>();
        let total: f64 = gaps.iter().sum();
        let times: Vec<_> = gaps.iter().scan(0.0, |time, gap| Some(std::mem::replace(time, *time + gap))).collect();
        let [a, b, c] = [1.0, 2.0, 3.0].map(|quarter| times.partition_point(|time| *time < total * quarter / 4.0));
        let rates = [&gaps[..a], &gaps[a..b], &gaps[b..c], &gaps[c..]].map(rate);
        let longest = gaps.iter().copied().fold(0.0, f64::max);
        println!(
            "{name}, {a_second} fragments a second: {rates:.0?} frames a second by quarter, longest {longest:.0} ms"
        );
        window.close().await;
    }
}
