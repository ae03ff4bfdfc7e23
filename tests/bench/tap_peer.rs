//! The tap beside `claude-tap`, on an agent's requests: how long they take to start, and to pass a run.

use std::process::Stdio;
use std::time::Instant;

use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use tokio::process::{Child, Command};

use crate::library::sentence;
use crate::measure::{cost, spread};
use crate::support::agent::{AgentRun, Thread};
use crate::support::client::{client, read};
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::support::{eventually, isolated, program};

const REQUESTS: usize = 200;

pub async fn run() {
    let world = World::new().await;
    world.provider.overlook_rules();
    let upstream = world.provider.url.as_str();
    let ours = |port: &str| world.command(&["tap", "--upstream", upstream, "--port", port]);
    let theirs = |port: &str| {
        let python_programs = program("blockstop").parent().unwrap().with_file_name("peers/python/bin");
        let mut peer = isolated(python_programs.join("claude-tap"), &world.home());
        peer.args(["--tap-no-launch", "--tap-no-live", "--tap-no-open", "--tap-store-stream-events"]);
        peer.args(["--tap-host", "127.0.0.1", "--tap-port", port, "--tap-target", upstream]);
        peer.current_dir(world.root.path());
        peer
    };
    println!("Direct: {}", spread(waits(&world, upstream).await));
    for (name, command) in [("blockstop", &ours as &dyn Fn(&str) -> Command), ("claude-tap", &theirs)] {
        let mut starts = Vec::new();
        for _ in 0..5 {
            let began = Instant::now();
            let (mut tap, _) = start(command).await;
            starts.push(began.elapsed().as_secs_f64() * 1e3);
            tap.kill().await.unwrap();
        }
        let (_tap, url) = start(command).await;
        println!("{name}: listens after {}; a request takes {}", spread(starts), spread(waits(&world, &url).await));
    }
    let around = cost(10, || world.command(&["tap", "--upstream", upstream, "--", "true"])).await;
    println!("blockstop tap -- true: {:.0} ms", around.millis);
}

async fn start(command: &dyn Fn(&str) -> Command) -> (Child, String) {
    let address = TcpListener::bind("127.0.0.1:0").await.unwrap().local_addr().unwrap();
    let tap = command(&address.port().to_string()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the tap to listen", async || TcpStream::connect(address).await.ok()).await;
    (tap, format!("http://{address}"))
}

/// The milliseconds that each request of one thread takes, one after the other. They grow from 60 to about 200 KB.
async fn waits(world: &World, url: &str) -> Vec<f64> {
    fastrand::seed(1);
    let (mut thread, mut unsent) = (Thread::new(&sentence(10_000), &["read"], "Go"), AgentRun::default());
    thread.body["stream"] = json!(true);
    let (client, mut waits) = (client(), Vec::new());
    for _ in 0..REQUESTS {
        let input = json!({ "path": sentence(40) });
        world.provider.will(Answer::by_event(&Reply::text("Reading.").calls("read", &input).speak(world.dialect)));
        let request = client.post(format!("{url}/v1/messages")).header("content-type", "application/json");
        let (request, began) = (request.body(thread.body.to_string()), Instant::now());
        assert_eq!(read(request).await.status, 200);
        waits.push(began.elapsed().as_secs_f64() * 1e3);
        unsent.calls(&mut thread, "read", input);
        thread.result(&sentence(40), false);
    }
    waits
}
