//! The tap beside `claude-tap` on an agent's run, and the export of a day of such runs.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use tokio::net::{TcpListener, TcpStream};
use tokio::process::{Child, Command};

use crate::coding_agent::{send, thread};
use crate::measure::{cost, percentile, process_millis};
use crate::support::world::{World, under};
use crate::support::{eventually, isolated, program};

const THREADS_A_DAY: u64 = 15;

fn ours(world: &World, port: &str) -> Command {
    let mut tap = world.command(&["tap", "--upstream", &world.provider.url, "--port", port]);
    tap.env("BLOCKSTOP_HOME", world.path("tapped"));
    tap
}

fn theirs(world: &World, port: &str) -> Command {
    let mut peer = isolated(program("../peers/python/bin/claude-tap"), &world.home());
    peer.args(["--tap-no-launch", "--tap-no-live", "--tap-no-open", "--tap-store-stream-events"]);
    peer.args(["--tap-host", "127.0.0.1", "--tap-port", port, "--tap-target", &world.provider.url]);
    peer.env("HOME", world.path("tapped")).env("XDG_DATA_HOME", world.path("tapped"));
    peer.current_dir(world.path("tapped"));
    peer
}

pub async fn run() {
    let mut runs = [(); 2].map(|()| Vec::new());
    for _ in 0..3 {
        let seed = fastrand::u64(1..);
        runs[0].push(one_run(ours, seed).await);
        runs[1].push(one_run(theirs, seed).await);
    }
    for (at, what) in ["Start, ms", "Added wait a request, ms", "CPU time, ms", "Disk, MB"].into_iter().enumerate() {
        let [own, peer] =
            runs.each_ref().map(|runs| percentile(&mut Vec::from_iter(runs.iter().map(|run| run[at])), 50));
        println!("{what}: Blockstop {own:.2}, claude-tap {peer:.2}, {:.1}x", peer / own);
    }
    let world = World::new().await;
    let around = cost(10, || world.command(&["tap", "--upstream", &world.provider.url, "--", "true"])).await;
    println!("blockstop tap -- true: {:.0} ms", around.millis);
}

/// The CPU time leaves the start out, and the disk is what stays once the tap has ended.
async fn one_run(command: fn(&World, &str) -> Command, seed: u64) -> [f64; 4] {
    let world = World::new().await;
    let thread = thread(seed);
    let direct = send(&world, &world.provider.url, &thread).await;
    let began = Instant::now();
    let (tap, url) = start(&world, command).await;
    let started = began.elapsed().as_secs_f64() * 1e3;
    let folder = format!("/proc/{}", tap.id().unwrap());
    let before = process_millis(&folder);
    let tapped = send(&world, &url, &thread).await;
    tokio::time::sleep(Duration::from_secs(2)).await;
    let cpu = process_millis(&folder) - before;
    stop(tap).await;
    [started, tapped - direct, cpu, megabytes(&world.path("tapped"))]
}

pub async fn run_day() {
    let world = World::new().await;
    let (tap, url) = start(&world, ours).await;
    for _ in 0..THREADS_A_DAY {
        send(&world, &url, &thread(fastrand::u64(1..))).await;
    }
    stop(tap).await;
    let in_store = |args: &[&str]| {
        let mut command = world.command(args);
        command.env("BLOCKSTOP_HOME", world.path("tapped"));
        command
    };
    let export = cost(1, || under("exec >folder/day", in_store(&["export", "--capture"]))).await;
    let [store, file] = ["tapped", "day"].map(|name| megabytes(&world.path(name)));
    println!("The store: {store:.1} MB; its export: {file:.1} MB, {:.2}x, in {export}", file / store);
    println!("inspect, that file: {}", cost(1, || in_store(&["inspect", "--json", "folder/day"])).await);
}

async fn start(world: &World, command: fn(&World, &str) -> Command) -> (Child, String) {
    std::fs::create_dir_all(world.path("tapped")).unwrap();
    let address = TcpListener::bind("127.0.0.1:0").await.unwrap().local_addr().unwrap();
    let tap = command(world, &address.port().to_string()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the tap to listen", async || TcpStream::connect(address).await.ok()).await;
    (tap, format!("http://{address}"))
}

async fn stop(mut tap: Child) {
    Command::new("kill").args(["-INT", &tap.id().unwrap().to_string()]).status().await.unwrap();
    tap.wait().await.unwrap();
}

fn megabytes(path: &Path) -> f64 {
    let files = walkdir::WalkDir::new(path).into_iter().flatten().filter(|file| file.file_type().is_file());
    files.map(|file| file.metadata().unwrap().len() as f64).sum::<f64>() / 1e6
}
