//! Resends of 10 requests and of 100, which is the most, beside a script on the Anthropic SDK, and then in the window.

use crate::library::sentence;
use crate::measure::{cost, open, opening_times, spread};
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::support::{isolated, program};

const SCRIPT: &str = "
import anthropic, concurrent.futures, json, sys
client, body = anthropic.Anthropic(base_url=sys.argv[1], api_key='none'), json.load(open(sys.argv[2]))
del body['stream']
def send(_):
    with client.messages.stream(**body) as stream:
        return stream.get_final_message()
list(concurrent.futures.ThreadPoolExecutor(4).map(send, range(int(sys.argv[3]))))";

pub async fn run() {
    let world = World::new().await;
    world.provider.overlook_rules();
    let reply = Reply::text(&sentence(30)).writes("a.md", &sentence(200)).speak(world.dialect);
    world.provider.refuses(Answer::by_event(&reply), |_| true);
    let python = program("../peers/python/bin/python");
    for (name, messages, times) in [("short.json", 1, "10"), ("many.json", 1, "100"), ("long.json", 1001, "100")] {
        let message =
            |at: usize| serde_json::json!({ "role": (["user", "assistant"][at % 2]), "content": sentence(160) });
        let tools = serde_json::json!([{ "name": "write_file", "input_schema": { "required": ["path"] } }]);
        let messages: Vec<_> = (0..messages).map(message).collect();
        let body = serde_json::json!({
            "model": "claude-sonnet-4-6", "max_tokens": 1000, "stream": true, "tools": tools, "messages": messages,
        });
        world.put(name, body.to_string());
        let run = |program: &std::path::Path, args: &[&str]| {
            world.provider.forget();
            let mut command = isolated(program, &world.home());
            command.args(args).arg(&world.provider.url).arg(name).current_dir(world.path(""));
            command
        };
        let ours = cost(3, || run(&program("blockstop"), &["resend", "--times", times, "--json", "--base-url"])).await;
        let theirs = cost(3, || {
            let mut script = run(&python, &["-c", SCRIPT]);
            script.arg(times);
            script
        })
        .await;
        println!(
            "{times} requests of {} KB: {:.0} ms, {:.0} MB; the SDK {:.0} ms, {:.0} MB",
            body.to_string().len().div_ceil(1000),
            ours.millis,
            ours.megabytes,
            theirs.millis,
            theirs.megabytes
        );
    }
    let window = open(&world.home()).await;
    window.sees("nav", "Resend of short.json").await;
    for (name, times) in opening_times(&window, ["long.json", "many.json"], ".tile").await {
        println!("Opening the resend of {name}: {}", spread(times));
    }
    window.close().await;
}
