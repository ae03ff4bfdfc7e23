//! Starting, memory and idling, against a Tauri window that holds only a text box.

use std::time::Duration;

use crate::library::{sentence, stocked};
use crate::measure::{cpu_millis, megabytes, percentile};
use crate::support::browser::{ENTER, Window};
use crate::support::eventually;
use crate::support::program;
use crate::support::speak::Reply;
use crate::support::world::World;

const EMPTY: &str = "<!doctype html><textarea autofocus></textarea><script>requestAnimationFrame(() => performance.mark('usable'))</script>";

/// From the launch to a mark that the page makes.
async fn millis_to(mark: &str, window: &Window) -> f64 {
    let time = format!("return performance.timeOrigin + performance.getEntriesByName({mark:?})[0]?.startTime");
    // Asking earlier would take turns with the page's own work.
    tokio::time::sleep(Duration::from_millis(500)).await;
    eventually(mark, async || window.script(&time).await.as_f64()).await - window.launched
}

/// Its memory, and the share of one core that it uses, in percent.
async fn idle(window: &Window) -> (f64, f64) {
    tokio::time::sleep(Duration::from_secs(10)).await;
    let before = cpu_millis(window).1;
    tokio::time::sleep(Duration::from_secs(10)).await;
    (megabytes(window), (cpu_millis(window).1 - before) / 100.0)
}

pub async fn run() {
    let world = stocked().await;
    world.engine.conversations.select(Some(world.engine.conversations.latest().unwrap().unwrap().id)).unwrap();
    let (mut ours, mut drawn, mut theirs) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..11 {
        let window = Window::of(&crate::support::program("blockstop-desktop"), &world.home(), &[]).await;
        ours.push(millis_to("usable", &window).await);
        drawn.push(millis_to("drawn", &window).await);
        window.close().await;
        let window = empty_window(&world).await;
        theirs.push(millis_to("usable", &window).await);
        window.close().await;
    }
    let [ours, drawn, theirs] = [ours, drawn, theirs].map(|mut times| percentile(&mut times, 50));
    println!(
        "Start, into the longest of 10,000 conversations: {ours:.0} ms, {:.2}x the empty window's {theirs:.0}; all drawn at {drawn:.0} ms",
        ours / theirs
    );

    let window = empty_window(&world).await;
    let (base, cpu) = idle(&window).await;
    println!("The empty window, idle: {base:.0} MB, {cpu:.2}% of a core");
    window.close().await;

    let world = World::new().await;
    world.engine.conversations.select(Some(world.id)).unwrap();
    let window = Window::open(&world.home()).await;
    let (memory, cpu) = idle(&window).await;
    println!("Idle: {memory:.0} MB, {:.2}x; {cpu:.2}% of a core", memory / base);
    for turn in 0..200 {
        let answer = format!(
            "{}\n\n- **{}**\n\n```py\nprint({:?})\n```\n\nAnswer {turn}.",
            sentence(80),
            sentence(5),
            sentence(3)
        );
        world
            .provider
            .will_say(Reply::new().says(&sentence(10)).reads("in.txt"))
            .will_say(Reply::text(&answer))
            .forget();
        window.type_message(&format!("Go{ENTER}")).await;
        window.sees(".entry:last-child:has(.footer)", &format!("Answer {turn}.")).await;
    }
    let (memory, cpu) = idle(&window).await;
    println!("After 200 turns: {memory:.0} MB, {:.2}x; {cpu:.2}% of a core", memory / base);
    window.close().await;
}

/// A window with nothing of Blockstop's in it, drawn in the same way.
async fn empty_window(world: &World) -> Window {
    world.put("page.html", EMPTY);
    let url = format!("file://{}", world.path("page.html").display());
    let variables = [("PAGE", url.as_str()), ("WEBKIT_DISABLE_DMABUF_RENDERER", "1")];
    Window::of(&program("empty-window"), &world.home(), &variables).await
}
