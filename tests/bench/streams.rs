//! One long input on the command line: against the peers, and in each dialect. And one reply of many calls.

use blockstop_wire::Dialect;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::measure::{call, cost, percentile};
use crate::support::program;
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::{World, run as output};

pub async fn run() {
    for shape in ["string", "rows"] {
        let mut before = None;
        for bytes in [100_000, 1_000_000, 10_000_000] {
            let world = World::new().await;
            world.put("stream", call(shape, bytes).speak(world.dialect).bytes());
            let ours = cost(9, || world.command(&["inspect", "--json", "folder/stream"])).await;
            let growth = before.replace(ours.millis).map(|before| format!(", {:.1}x the last", ours.millis / before));
            println!("inspect, {} KB {shape}: {ours}{}", bytes / 1000, growth.unwrap_or_default());
            // The SDKs would take many minutes over a megabyte.
            for peer in &["jsonriver", "Anthropic SDK", "Vercel AI SDK"][..if bytes > 100_000 { 1 } else { 3 }] {
                let script = program("../peers/partial-json.js");
                let timed = output(Command::new("node").arg(script).arg(peer).arg(world.path("stream"))).await;
                let millis: f64 = timed.out.trim().parse().expect(&timed.err);
                println!("    {peer}: {millis:.0} ms, {:.1}x ours", millis / ours.millis);
            }
            // It takes quadratic time over one long string.
            if shape == "rows" {
                let modem = cost(9, || {
                    let mut peer = Command::new(program("../peer/jsonmodem-peer"));
                    peer.arg("stream").current_dir(world.path(""));
                    peer
                });
                let modem = modem.await;
                println!("    jsonmodem: {modem}, {:.1}x ours", modem.millis / ours.millis);
            }
        }
    }

    for dialect in Dialect::ALL {
        let world = World::speaking(dialect).await;
        let spoken = call("string", 1_000_000).speak(dialect);
        world.put("stream", spoken.bytes());
        let inspect = cost(9, || world.command(&["inspect", "--json", "folder/stream"])).await;
        println!("inspect, 1 MB string in {}, {} MB: {inspect}", dialect.name(), spoken.bytes().len() / 1_000_000);
    }
    tool_start().await;
}

pub async fn run_calls() {
    for calls in [200, 2000, 20_000] {
        let world = World::new().await;
        world.put("note.txt", "A note.");
        let spoken = (0..calls).fold(Reply::new(), |reply, _| reply.reads("note.txt")).speak(world.dialect);
        world.put("stream", spoken.bytes());
        world.provider.overlook_rules();
        let inspect = cost(3, || world.command(&["inspect", "folder/stream"])).await;
        let chat = cost(3, || {
            world.provider.will(&spoken).forget();
            world.chat(&["Go"])
        });
        let chat = chat.await;
        let export = cost(3, || world.command(&["export", "--format", "html"])).await;
        println!("{calls} calls: inspect {inspect}; chat {chat}; its export {export}");
    }
}

/// Of the latest conversation.
async fn first_recording(world: &World) -> Value {
    let file = output(&mut world.command(&["export", "--format", "blockstop"])).await.out;
    serde_json::from_str(file.lines().nth(1).unwrap()).unwrap()
}

/// From the arrival of the chunk with the block stop, by the recording's own clock.
async fn tool_start() {
    let mut micros = Vec::new();
    for _ in 0..20 {
        let world = World::new().await;
        let input = json!({ "query": "otters ".repeat(1430) });
        let spoken = Reply::new().calls("search_knowledge_base", input).speak(world.dialect);
        let stop = spoken.after("content_block_stop");
        world.provider.will(Answer::gated(&spoken, &[stop - spoken.events[spoken.stop - 1].len(), stop]));
        let mut chat = world.chat(&["Go"]).spawn().unwrap();
        for _ in 0..2 {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
            world.provider.release();
        }
        chat.wait().await.unwrap();
        let record = first_recording(&world).await;
        let chunk = record["chunks"].as_array().unwrap().iter().find(|chunk| chunk[0] == stop).unwrap();
        micros.push(record["runs"]["0"]["started"].as_f64().unwrap() - chunk[1].as_f64().unwrap());
    }
    let [median, worst] = [50, 100].map(|percent| percentile(&mut micros, percent) / 1e3);
    println!("From block stop to a reading tool's start, 10 KB: median {median:.2} ms, worst {worst:.2} ms");
}
