//! MCP, against the official servers and some of our own on the official SDKs. `scripts/test` installs them.

use std::process::Stdio;

use blockstop_app::servers::server_views;
use blockstop_engine::Engine;
use blockstop_engine::mcp::config::{Config, read_config};
use blockstop_engine::mcp::server::ServerState;
use blockstop_engine::saved::options::Permission;
use blockstop_engine::saved::server::ServerForm;
use blockstop_engine::trash::Deletable;
use blockstop_engine::turns::handle::{Decision, TurnCommand};
use blockstop_recording::call_run::Wants;
use blockstop_view::status::Tone;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use crate::support::speak::Reply;
use crate::support::world::{World, delete_for_good, run};
use crate::support::{eventually, isolated};
use crate::{assert_holds, assert_lacks};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/mcp");

pub fn official(name: &str) -> String {
    format!("{HERE}/node_modules/@modelcontextprotocol/server-{name}/dist/index.js")
}

/// One of ours, over stdio.
pub fn own(name: &str) -> Value {
    json!({ "command": "node", "args": [format!("{HERE}/{name}.js")] })
}

pub fn awkward(world: &World) -> Value {
    json!({ "command": "node", "args": [format!("{HERE}/awkward.js"), world.path("notes")] })
}

pub async fn listening(world: &World, args: &[&str]) -> (Child, String) {
    let mut child = isolated("node", &world.home())
        .args(args)
        .current_dir(HERE)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    loop {
        if let Some(port) = lines.next_line().await.unwrap().expect("the server ended").strip_prefix("port ") {
            tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
            return (child, format!("http://127.0.0.1:{port}/mcp"));
        }
    }
}

/// Saves it as the server `s`, starts it, and allows all its tools.
pub async fn add(world: &World, entry: Value, timeout_seconds: u32) {
    pick(world, entry, timeout_seconds).await;
    restart(world, "s").await;
    allow_all(world);
}

/// With a time-out of two seconds.
pub async fn add_everything(world: &World, over_http: bool) -> Option<Child> {
    if !over_http {
        add(world, json!({ "command": "node", "args": [official("everything")] }), 2).await;
        return None;
    }
    let (child, url) =
        listening(world, &["--import", "./loopback.js", &official("everything"), "streamableHttp"]).await;
    add(world, json!({ "url": url }), 2).await;
    Some(child)
}

async fn pick(world: &World, entry: Value, timeout_seconds: u32) -> ServerForm {
    let form = read_config(&json!({ "s": entry }).to_string(), None).unwrap().forms.remove(0);
    world.engine.servers.save(ServerForm { timeout_seconds, ..form.clone() }, None).await.unwrap();
    world.change(|options| options.servers = ["s".into()].into());
    form
}

pub async fn restart(world: &World, name: &str) {
    world.engine.servers.restart(name).await.unwrap();
    started(world).await;
}

/// Waits until no server is starting.
pub async fn started(world: &World) {
    let is_done = async || server_views(&world.engine.servers).await.iter().all(|view| view.status.tone != Tone::Live);
    eventually("the start", async || is_done().await.then_some(())).await;
}

pub fn allow_all(world: &World) {
    let tools = world.engine.tools.catalog(&world.engine.conversations.get(world.id).unwrap().options).unwrap();
    tools.iter().for_each(|tool| world.permit(&tool.spec.name, Permission::Allow));
}

fn is_alive(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn the_everything_server_gives_text_images_structure_and_progress_over_both_transports() {
    for over_http in [false, true] {
        let world = World::new().await;
        let _child = add_everything(&world, over_http).await;
        assert_eq!(server_views(&world.engine.servers).await[0].status.text, "Running, on protocol 2025-11-25.");
        assert_eq!(world.call("s__echo", json!({ "message": "東京" })).await.unwrap(), "Echo: 東京");
        assert_eq!(
            world
                .call("s__get-structured-content", json!({ "location": "Chicago" }))
                .await
                .unwrap()
                .matches("temperature")
                .count(),
            1
        );
        assert_holds!(
            world.call("s__get-sum", r#"{"a": 123456789012345678901234567890, "b": 1}"#).await.unwrap_err(),
            "/a",
            "never rounded"
        );

        // Longer than the time-out, which its progress restarts.
        world
            .provider
            .will_say(Reply::new().calls("s__trigger-long-running-operation", json!({ "duration": 3, "steps": 6 })));
        world.begin("Go").await;
        world.call_is(3, "running · 50%").await;
        world.idle().await;
        assert_holds!(world.results().pop().unwrap().1, "completed");

        world.provider.will_say(Reply::new().calls("s__get-tiny-image", "{}"));
        world.turn("Go").await;
        let sent = world.provider.last().body["messages"].as_array().unwrap().last().unwrap()["content"][0]["content"]
            [1]
        .clone();
        let shown = world.engine.attachments.image_url(&world.calls().await[4].images[0]).unwrap();
        assert_eq!(shown, format!("data:image/png;base64,{}", sent["source"]["data"].as_str().unwrap()));
        world.engine.quit().await;
    }
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn the_filesystem_server_reads_at_block_stop_writes_after_the_end_and_asks_for_both() {
    let world = World::new().await;
    let config =
        json!({ "mcpServers": { "fs": { "command": "node", "args": [official("filesystem"), world.path("")] } } });
    world.engine.servers.import(read_config(&config.to_string(), None).unwrap()).await;
    world.change(|options| options.servers = ["fs".into()].into());
    world.turn("Not reviewed yet").await;
    let view = server_views(&world.engine.servers).await.remove(0);
    assert!(view.tools.is_empty() && view.review.unwrap().contains("server-filesystem"));
    restart(&world, "fs").await;

    let reply = Reply::new().calls("fs__read_text_file", json!({ "path": world.path("in.txt") }));
    let spoken =
        reply.calls("fs__write_file", json!({ "path": world.path("out.txt"), "content": "new" })).speak(world.dialect);
    world.provider.will(crate::support::provider::Answer::gated(&spoken, &[spoken.before_stop()]));
    world.begin("Go").await;
    for call in [0, 1] {
        world.decide(&world.call_is(call, "needs approval").await, true);
    }
    world.call_is(0, "ran at block stop").await;
    assert_eq!((world.call_is(1, "approved").await.running, world.file("out.txt")), (false, None));
    world.provider.release();
    world.idle().await;
    // Its structured content holds the text once more.
    assert_eq!([world.results().remove(0).1, world.file("out.txt").unwrap()], ["old content", "new"]);
    world.engine.quit().await;
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn a_crash_or_a_hang_fails_its_call_and_repeating_it_is_the_users_decision() {
    let world = World::new().await;
    add(&world, awkward(&world), 3).await;
    assert_eq!(server_views(&world.engine.servers).await[0].status.text, "Running, on protocol 2026-07-28.");
    assert_holds!(world.call("s__crash", "{}").await.unwrap_err(), "exited during the call", "outcome is unknown");
    eventually("its stderr", async || {
        server_views(&world.engine.servers)
            .await
            .pop()
            .filter(|view| view.log.contains("out of luck") && view.status.tone == Tone::Bad)
    })
    .await;
    assert_eq!(world.call("s__a_dotted_name", "{}").await.unwrap(), "found");

    world.provider.will_say(Reply::new().calls("s__hang", "{}")).will_say(Reply::new().calls("s__hang", "{}"));
    world.begin("Go").await;
    let again = world.call_is(3, "needs approval").await;
    assert_holds!(world.results().pop().unwrap().1, "timed out", "3 seconds");
    let notes = async |wanted: &str| {
        eventually(wanted, async || world.file("notes").filter(|notes| notes.replace('\n', " ") == wanted)).await
    };
    notes("started cancelled ").await;
    assert_eq!(again.asks.as_ref().unwrap().wants, Wants::Once);
    world.decide(&again, true);
    notes("started cancelled started ").await;
    world.steer(TurnCommand::Decide { exchange: again.exchange, block: again.block, decision: Decision::Cancel }).await;
    notes("started cancelled started cancelled ").await;
    assert_holds!(world.results().pop().unwrap().1, "The user cancelled", "outcome is unknown");
    let tones: Vec<_> = world.calls().await.iter().rev().take(2).map(|call| call.status.tone).collect();
    assert_eq!(tones, [Tone::Quiet, Tone::Bad], "the one that timed out is a failure, and the cancelled one is none");
    world.engine.quit().await;
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn a_call_that_was_cleared_asks_after_an_unknown_outcome_and_a_deleted_server_stays_down() {
    let world = World::new().await;
    add(&world, awkward(&world), 30).await;
    world.provider.will_say(Reply::new().calls("s__crash", "{}").calls("s__crash", "{}"));
    world.begin("Go").await;
    let second = world.call_is(1, "needs approval").await;
    world.engine.trash.delete(Deletable::Server("s".into())).await.unwrap();
    world.decide(&second, true);
    world.idle().await;
    assert_holds!(world.results()[1].1, "changed or deleted");
}

#[tokio::test]
async fn a_saved_or_imported_server_is_there_after_a_restart_though_it_never_ran() {
    let world = World::new().await;
    let form = |name: &str| ServerForm { name: name.into(), target: "true".into(), ..ServerForm::default() };
    world.engine.servers.save(form("saved"), None).await.unwrap();
    world.engine.servers.import(Config { forms: vec![form("imported")], ..Config::default() }).await;
    let states = Engine::open(&world.home()).unwrap().servers.states();
    assert_eq!(states, [("imported".into(), ServerState::Unreviewed), ("saved".into(), ServerState::Stopped)]);
}

#[tokio::test]
async fn a_server_that_cannot_be_reached_is_explained_in_plain_words() {
    let world = World::new().await;
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let servers = json!({ "web": { "url": format!("http://{closed}/mcp") }, "local": { "command": "false" } });
    world.put("mcp.json", json!({ "mcpServers": servers }).to_string());
    let output = run(&mut world.chat(&["--mcp-config", world.path("mcp.json").to_str().unwrap(), "Go"])).await;
    assert_holds!(output.err, "could not be reached", "refused", "did not start");
    assert_lacks!(output.err, "rmcp::");
}

#[tokio::test]
async fn picks_follow_a_renamed_server_and_end_with_it_and_saving_is_no_review() {
    let world = World::new().await;
    let form = read_config(r#""old": {"command": "true"}"#, None).unwrap().forms.remove(0);
    world.engine.servers.import(Config { forms: vec![form.clone()], ..Config::default() }).await;
    world.change(|options| options.servers = ["old".into()].into());
    world.permit("old__tool", Permission::Allow);
    let picks = || {
        world.engine.conversations.get(world.id).map(|it| json!([it.options.servers, it.options.permissions])).unwrap()
    };

    world.engine.servers.save(ServerForm { name: "new".into(), ..form }, Some("old")).await.unwrap();
    assert_eq!(picks(), json!([["new"], { "new__tool": "allow" }]));
    assert_holds!(server_views(&world.engine.servers).await[0].status.text, "review");
    delete_for_good(&world.engine, Deletable::Server("new".into())).await;
    assert_eq!(picks(), json!([[], {}]));
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn a_flood_on_stderr_is_drained_into_a_bounded_log() {
    let world = World::new().await;
    add(&world, awkward(&world), 60).await;
    assert_eq!(world.call("s__chatter", "{}").await.unwrap(), "said it all");
    assert_eq!(server_views(&world.engine.servers).await[0].log.lines().count(), 500);
    world.engine.quit().await;
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn no_child_or_grandchild_outlives_the_program_however_it_ends() {
    for killed in [false, true] {
        let world = World::new().await;
        world.put("mcp.json", format!("// Mine\n{{\"mcpServers\": {{\"s\": {},}},}}", awkward(&world)));
        let last = Reply::text("Done.").speak(world.dialect);
        world
            .provider
            .will_say(Reply::new().calls("s__breed", "{}"))
            .will(crate::support::provider::Answer::gated(&last, &[10]));
        let mut chat = world.chat(&["--mcp-config", "folder/mcp.json", "--allow", "s__breed", "Go"]).spawn().unwrap();
        eventually("the result", async || (world.provider.requests().len() == 2).then_some(())).await;
        let (_, pids) = world.results().remove(0);
        assert!(pids.split(' ').all(is_alive), "{pids}");
        if killed {
            chat.kill().await.unwrap();
        } else {
            world.provider.release();
            assert!(chat.wait().await.unwrap().success());
        }
        eventually("both to end", async || (!pids.split(' ').any(is_alive)).then_some(())).await;
    }
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn a_server_gets_the_login_shells_path_and_its_own_variables_but_none_of_ours() {
    let world = World::new().await;
    let node = run(isolated("sh", &world.home()).args(["-c", "command -v node"])).await.out;
    world.put("bin/launch", format!("#!/bin/sh\nexec {} {}", node.trim(), official("everything")));
    world
        .put("shell", format!("#!/bin/sh\necho Welcome\nPATH={}:$PATH exec sh -c \"$2\"", world.path("bin").display()));
    run(isolated("chmod", &world.home()).arg("+x").args([world.path("bin/launch"), world.path("shell")])).await;
    let servers = json!({ "s": { "command": "launch", "env": { "MODE": "${env:OUTER}", "S_TOKEN": "token-0123456789" } }, "gone": { "command": "no-such-program" } });
    world.put("mcp.json", json!({ "servers": servers }).to_string());
    world.provider.will_say(Reply::new().calls("s__get-env", "{}").calls("s__echo", json!({ "message": "a" })));
    let mut chat = world.chat(&["--mcp-config", "folder/mcp.json", "--allow", "s__get-env", "Go"]);
    let ours = [("ANTHROPIC_API_KEY", "sk-ours-0123456789"), ("PYTHONHOME", "/bundle"), ("OUTER", "from outside")];
    let output = run(chat.envs(ours).env("SHELL", world.path("shell"))).await;
    assert_holds!(
        output.err,
        "Server s: launch",
        "The command no-such-program was not found",
        "--allow s__echo approves it"
    );
    let results = world.results();
    assert_holds!(results[0].1, "from outside", "folder/bin", "S_TOKEN");
    assert_lacks!(results[0].1, "ANTHROPIC_API_KEY", "PYTHONHOME");
    assert_lacks!(world.stored_bytes(), "token-0123456789");
    assert!(results[1].0 && output.code == 0);
}

/// `current.js` as the server `s`, over `stdio`, or over HTTP with answers in `json` or `sse`.
async fn add_current(world: &World, transport: &str) -> Option<Child> {
    if transport == "stdio" {
        add(world, json!({ "command": "node", "args": [format!("{HERE}/current.js"), "0"] }), 60).await;
        return None;
    }
    let (child, url) = listening(world, &["current.js", "http", transport]).await;
    add(world, json!({ "url": url }), 60).await;
    Some(child)
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn a_huge_result_is_cut_over_each_transport() {
    for transport in ["stdio", "json", "sse"] {
        let world = World::new().await;
        let _child = add_current(&world, transport).await;
        let result = world.call("s__flood", json!({ "mib": 17 })).await.expect(transport);
        assert!(result.starts_with("xxx") && result.ends_with("limited to 256 KiB.]"), "{transport}");
        world.engine.quit().await;
    }
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn a_change_of_tools_is_noticed_in_the_current_protocol() {
    for transport in ["stdio", "sse"] {
        let world = World::new().await;
        let _child = add_current(&world, transport).await;
        assert_eq!(server_views(&world.engine.servers).await[0].status.text, "Running, on protocol 2026-07-28.");
        assert_eq!(world.call("s__grow", "{}").await.unwrap(), "grown");
        eventually(transport, async || {
            server_views(&world.engine.servers).await.pop().filter(|it| it.tools.len() == 3)
        })
        .await;
        world.engine.quit().await;
    }
}

#[tokio::test]
async fn a_server_that_hangs_at_start_holds_up_no_message_and_no_change_to_it() {
    let world = World::new().await;
    let form = pick(&world, json!({ "command": "sleep", "args": ["300"] }), 60).await;
    let all = async {
        world.turn("One").await;
        world.turn("Two").await;
        assert_eq!(world.provider.requests().len(), 2);
        assert_eq!(server_views(&world.engine.servers).await[0].status.text, "Starting…");
        world.engine.servers.restart("s").await.unwrap();
        world.engine.servers.save(form, Some("s")).await.unwrap();
        world.engine.servers.restart("s").await.unwrap();
        world.begin("Three").await;
        delete_for_good(&world.engine, Deletable::Server("s".into())).await;
        world.idle().await;
    };
    tokio::time::timeout(std::time::Duration::from_secs(60), all).await.expect("something waited for the start");
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn a_slow_server_comes_up_after_the_message_has_gone() {
    let world = World::new().await;
    // Longer than the client waits before it takes a silent server for an old one.
    pick(&world, json!({ "command": "node", "args": [format!("{HERE}/current.js"), "10500"] }), 60).await;
    world.turn("Go").await;
    assert_lacks!(world.provider.last().text, "s__grow");
    started(&world).await;
    assert_holds!(server_views(&world.engine.servers).await[0].status.text, "Running");
    allow_all(&world);
    assert_eq!(world.call("s__grow", "{}").await.unwrap(), "grown");
    world.engine.quit().await;
}
