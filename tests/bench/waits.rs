//! All else that a user waits for, at a usual size and at ten times that.

use std::time::Instant;

use serde_json::json;

use crate::library::{add, sentence};
use crate::measure::{call, cost, open, print_scaled};
use crate::support::speak::Reply;
use crate::support::world::World;

pub async fn run() {
    print_scaled(times(1).await, times(10).await);
}

async fn times(scale: usize) -> Vec<(&'static str, f64)> {
    let (world, mut times) = (World::new().await, Vec::new());
    world.turn("Go").await;
    let body = String::from_utf8(call("string", 2000).speak(world.dialect).bytes()).unwrap();
    let request = json!({ "url": world.provider.url, "postData": { "text": world.provider.last().text } });
    let entry = json!({ "request": request, "response": { "status": 200, "content": { "text": body } } }).to_string();
    let saved = world.root.path().join("saved");
    std::fs::create_dir_all(saved.join("many")).unwrap();
    (0..1000 * scale).for_each(|file| std::fs::write(saved.join(format!("many/{file}.sse")), &body).unwrap());
    std::fs::write(
        saved.join("big.har"),
        format!("{{\"log\": {{\"entries\": [{}]}}}}", vec![entry; 1000 * scale].join(",")),
    )
    .unwrap();

    let window = open(&world.home()).await;
    let started = Instant::now();
    window.drop_file(&saved.join("big.har")).await;
    window.sees("main", "responses").await;
    times.push(("Importing a HAR of 1,000 entries (29 MB) in the window", started.elapsed().as_secs_f64() * 1e3));
    window.reload().await;
    window.sees("nav", "big.har").await;
    let open = "document.querySelector('nav [title^=\"big.har\"]').click()";
    times.push(("Opening that capture", window.time(open, "document.querySelector('main .reply .card')").await));
    window.close().await;

    add(&world.engine, "Long", 250 * scale);
    (0..10_000 * scale).for_each(|file| world.put(&format!("{}/{file}.md", file % 100), sentence(100)));
    for (what, args) in [
        ("inspect, that HAR", ["inspect", "--json", "saved/big.har"]),
        ("inspect, a folder of 1,000 streams", ["inspect", "--json", "saved/many"]),
        ("Exporting that capture", ["export", "--capture", "--format=blockstop"]),
        ("Saving that capture as a demo, with a replacement", ["demo", "save", "--capture"]),
        ("Exporting 500 messages as HTML", ["export", "--format", "html"]),
        ("Exporting them as JSON", ["export", "--format", "json"]),
    ] {
        let more = if args[0] == "demo" { &["--replace", "quoted", "said"][..] } else { &[] };
        times.push((what, cost(1, || world.command(&[&args, more].concat())).await.millis));
    }
    world.provider.overlook_rules();
    times.push(("A turn after those messages", cost(1, || world.chat(&["--continue", "Go"])).await.millis));
    world.provider.will_say(Reply::new().calls("search_knowledge_base", r#"{"query": "w77 天気"}"#));
    times.push(("A turn that indexes and searches 10,000 files", cost(1, || world.chat(&["Go"])).await.millis));
    times
}
