//! All that is done with an agent's run, of 100 requests and of 1,000: on the command line, and on the page.

use std::time::Instant;

use serde_json::json;

use crate::library::sentence;
use crate::measure::{cost, open, opening_times, print_scaled, spread};
use crate::support::agent::{AgentRun, Thread};
use crate::support::browser::Window;
use crate::support::cassette::{Recorded, Recorder, Style};
use crate::support::program;
use crate::support::speak::Reply;
use crate::support::world::{World, under};

const CARD: &str = "[aria-label=Run] .card";

/// Its requests grow from 30 KB, and start again after `steps`.
fn agent_run(exchanges: usize, steps: usize) -> AgentRun {
    let (mut run, system) = (AgentRun::default(), sentence(5000));
    for _ in 0..exchanges / steps {
        let mut thread = Thread::new(&system, &["read", "write"], &sentence(20));
        for step in 0..steps as u64 {
            run.cache = (9000 + 100 * step, 100);
            if step % 10 == 9 {
                run.says(&mut thread, &format!("{}\n\n- **{}**", sentence(80), sentence(5)));
                thread.prompt(&sentence(20));
            } else {
                run.calls(&mut thread, "read", json!({ "path": sentence(4) }));
                thread.result(&sentence(60), step % 17 == 0);
            }
        }
    }
    run
}

/// As Claude Code keeps one.
fn transcript(replies: usize) -> String {
    let round = |at| {
        let call =
            json!({ "type": "tool_use", "id": format!("t{at}"), "name": "Read", "input": { "path": sentence(4) } });
        let reply = json!({ "id": format!("m{at}"), "model": "m", "content": [call], "stop_reason": "tool_use" });
        let result = json!({ "type": "tool_result", "tool_use_id": format!("t{at}"), "content": sentence(600) });
        let lines = [("assistant", reply), ("user", json!({ "role": "user", "content": [result] }))];
        lines
            .map(|(kind, message)| format!("{}\n", json!({ "parentUuid": null, "type": kind, "message": message })))
            .concat()
    };
    (0..replies).map(round).collect()
}

pub async fn run() {
    print_scaled(times(100).await, times(1000).await);

    let world = World::new().await;
    let chat = r#"BLOCKSTOP_HOME=$(mktemp -d -p .) exec "$0" chat --base-url "$ANTHROPIC_BASE_URL" --model m --folder folder Go"#;
    let options = ["test", "--tool", "read_file", "--input", r#"{"path": "in.txt"}"#, "--", "sh", "-c", chat];
    let tested = cost(1, || world.command(&[&options[..], &[program("blockstop").to_str().unwrap()]].concat()));
    println!("blockstop test, of blockstop chat: {}", tested.await);
}

async fn times(requests: usize) -> Vec<(&'static str, f64)> {
    let (world, mut times) = (World::new().await, Vec::new());
    let recorded = |_| Recorded::of(Reply::text(&sentence(300)).reads("a").speak(world.dialect).bytes());
    world
        .put("cassette.yaml", Recorder::Vcrpy.write(Style::SingleQuoted, &Vec::from_iter((0..requests).map(recorded))));
    world.put("session.jsonl", transcript(requests));
    world.put("one.har", agent_run(requests, requests).har());
    world.put("threads.har", agent_run(requests, 50).har());

    let window = open(&world.home()).await;
    for (what, name) in [
        ("Importing a cassette", "cassette.yaml"),
        ("Importing a transcript", "session.jsonl"),
        ("Importing one thread's HAR file", "one.har"),
        ("Importing a HAR file of threads of 50", "threads.har"),
    ] {
        let started = Instant::now();
        window.drop_file(&world.path(name)).await;
        window.sees("h1", name).await;
        times.push((what, started.elapsed().as_secs_f64() * 1e3));
    }
    for (name, taken) in opening_times(&window, ["one.har", "threads.har"], CARD).await {
        println!("Opening {name} of {requests}: {}", spread(taken));
    }
    let tab = "[...document.querySelectorAll('[role=tab]')].find((tab) => tab.textContent.includes('Request')).click()";
    let shown = "document.querySelector('[role=tabpanel][aria-label=Request] .line')";
    times.push(("Showing a request", window.time(tab, shown).await));
    window.close().await;

    for (what, args) in [
        ("inspect, the cassette", &["inspect", "folder/cassette.yaml"][..]),
        ("inspect, the transcript", &["inspect", "folder/session.jsonl"]),
        ("inspect, the HAR file of threads", &["inspect", "folder/threads.har"]),
        ("list", &["list"]),
        ("Exporting the threads as .blockstop", &["export", "--capture"]),
        ("Exporting them as HAR", &["export", "--capture", "--format=har"]),
        ("Exporting them as HTML", &["export", "--capture", "--format=html"]),
        ("Saving them as a demo", &["demo", "save", "--capture"]),
        ("Exporting them as a player", &["export", "--capture", "--format=player"]),
    ] {
        times.push((what, cost(1, || under("exec >folder/out.html", world.command(args))).await.millis));
    }
    let player = format!("file://{}", world.path("out.html").display());
    let browser = Window::browse(&player).await;
    let started = Instant::now();
    browser.visit(&player).await;
    browser.sees("nav", "Findings").await;
    times.push(("Opening that player in Chromium", started.elapsed().as_secs_f64() * 1e3));
    browser.close().await;
    times
}
