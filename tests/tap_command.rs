//! `blockstop tap -- COMMAND`: how the command runs, and what is left of its run.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use blockstop_app::traffic::capture_list;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

use crate::support::client::ASKS;
use crate::support::eventually;
use crate::support::provider::{Answer, End};
use crate::support::speak::Reply;
use crate::support::world::{World, run, under, wrapped};
use crate::{assert_holds, assert_lacks};

pub const KEY: &str = "sk-of-the-child-0123456789";
/// A line of shell that asks Anthropic's API.
const ASK: &str = r#"curl -sN -H "x-api-key: $KEY" -d "$ASKS" "$ANTHROPIC_BASE_URL/v1/messages""#;

pub fn tapped(world: &World, options: &[&str], command: &[&str]) -> Command {
    world.provider.overlook_rules();
    let mut tap = world.command(&[&["tap"], options, &["--"], command].concat());
    tap.env("KEY", KEY).env("ASKS", ASKS);
    tap
}

fn script(world: &World, script: &str) -> Command {
    tapped(world, &["--upstream", &world.provider.url], &["sh", "-c", script])
}

pub fn put_program(world: &World, name: &str, script: &str) -> String {
    world.put(name, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(world.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    world.path(name).display().to_string()
}

pub fn signal(name: &str, id: &str) {
    assert!(std::process::Command::new("kill").args(["-s", name, "--", id]).status().unwrap().success());
}

#[tokio::test]
async fn the_command_keeps_its_input_output_and_status_and_a_summary_follows() {
    let world = World::new().await;
    let spoken = Reply::new().calls("read_file", r#"{"path": oops}"#).speak(world.dialect);
    world.provider.will(&spoken);
    let agent = put_program(&world, "agent", &format!("cat; echo own >&2; {ASK} >/dev/null; exit 7"));
    let mut command = tapped(&world, &["--upstream", &world.provider.url], &[&agent, "Fix calc.py", "--key", KEY]);
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"typed\n").await.unwrap();
    let output = child.wait_with_output().await.unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(7), &b"typed\n"[..]));

    let err = String::from_utf8(output.stderr).unwrap();
    assert!(err.starts_with("own\n\nBlockstop: agent · Fix calc.py\n"), "{err}");
    assert_holds!(err, "1 request · 1 call · 1 finding", "invalid-json", "read_file", "export --capture 1");
    let capture = capture_list(&world.engine).unwrap().captures.remove(0);
    assert_eq!((&*capture.name, capture.responses, capture.running), ("agent · Fix calc.py", 1, false));
    assert_eq!(world.provider.last().headers["x-api-key"], KEY);
    assert_lacks!(world.stored_bytes(), KEY);
}

#[tokio::test]
async fn a_command_that_cannot_start_or_asks_nothing_leaves_no_capture() {
    let world = World::new().await;
    for (program, code, said) in [
        ("no-such-agent", 127, "no-such-agent was not found"),
        ("folder/in.txt", 126, "in.txt could not be started: Permission denied"),
        ("true", 0, "No request came through the tap"),
    ] {
        let output = run(&mut tapped(&world, &["--upstream", &world.provider.url], &[program])).await;
        assert_eq!((output.code, &*output.out), (code, ""));
        assert_holds!(output.err, said);
    }
    assert_eq!(capture_list(&world.engine).unwrap().captures.len(), 0);
    assert_eq!(run(&mut world.command(&["tap"])).await.code, 2);
}

#[tokio::test]
async fn a_command_that_is_killed_in_mid_reply_leaves_what_had_come() {
    let world = World::new().await;
    let spoken = Reply::new().writes("a.txt", "some longer content").speak(world.dialect);
    world.provider.will(Answer::cut(&spoken, spoken.before_stop(), End::Hang));
    let mut tap = script(&world, &format!("echo $$; exec {ASK} >/dev/null")).spawn().unwrap();
    let id = BufReader::new(tap.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap();
    eventually("the call to show while the command runs", async || {
        let capture = capture_list(&world.engine).unwrap().captures.pop().filter(|capture| capture.running)?;
        world.rows(capture.id).pop().filter(|row| !row.summary.calls.is_empty())
    })
    .await;
    signal("KILL", &id);
    let output = tap.wait_with_output().await.unwrap();
    assert_eq!(output.status.code(), Some(137));
    assert_holds!(String::from_utf8_lossy(&output.stderr), "ended by signal 9", "1 request · 1 call", "client");
    assert_eq!(world.tapped(1).await[0].summary.ending.as_deref(), Some("dropped"));
    world.provider.hung_up().await;
}

/// It asks once, waits, and at a signal names it, asks again and ends.
fn outlasting_signals(world: &World) -> String {
    let trap = r#"for s in INT TERM HUP; do trap "echo got $s; ask; exit 5" $s; done"#;
    let waits = "ask; echo ready; while :; do sleep 0.05 & wait; done";
    put_program(world, "agent", &format!("ask() {{ {ASK} >/dev/null; }}; {trap}; {waits}"))
}

#[tokio::test]
async fn a_signal_to_the_tap_reaches_the_command_and_the_tap_goes_on() {
    let world = World::new().await;
    let agent = outlasting_signals(&world);
    for (name, group) in [("TERM", ""), ("HUP", ""), ("INT", ""), ("INT", "-")] {
        let tap = tapped(&world, &["--upstream", &world.provider.url], &[&agent]);
        let mut tap = wrapped("env", &["--default-signal", "setsid"], tap).spawn().unwrap();
        let mut lines = BufReader::new(tap.stdout.take().unwrap()).lines();
        assert_eq!(lines.next_line().await.unwrap().unwrap(), "ready");
        signal(name, &format!("{group}{}", tap.id().unwrap()));
        assert_eq!(lines.next_line().await.unwrap().unwrap(), format!("got {name}"));
        assert_eq!(lines.next_line().await.unwrap(), None);
        let output = tap.wait_with_output().await.unwrap();
        assert_eq!(output.status.code(), Some(5));
        assert_holds!(String::from_utf8_lossy(&output.stderr), "2 requests · 0 calls · no findings");
    }
}

#[tokio::test]
async fn on_a_terminal_ctrl_c_belongs_to_the_command() {
    let world = World::new().await;
    let agent = outlasting_signals(&world);
    let on_terminal = format!("test -t 0 && test -t 1 && test -t 2 && exec {agent}");
    let tap = tapped(&world, &["--upstream", &world.provider.url], &["sh", "-c", &on_terminal]);
    let tap = wrapped("env", &["--default-signal"], tap);
    let mut terminal = under(r#"f() { SHELL=bash exec script -qec "exec ${*@Q}" /dev/null; }; f"#, tap);
    let mut terminal = terminal.stdin(Stdio::piped()).spawn().unwrap();
    let mut screen = BufReader::new(terminal.stdout.take().unwrap());
    let mut text = String::new();
    screen.read_line(&mut text).await.unwrap();
    assert_eq!(text.trim(), "ready");
    terminal.stdin.as_mut().unwrap().write_all(b"\x03").await.unwrap();
    screen.read_to_string(&mut text).await.unwrap();
    assert_eq!((terminal.wait().await.unwrap().code(), text.matches("got INT").count()), (Some(5), 1), "{text}");
    assert_holds!(text, "2 requests");
}

#[tokio::test]
async fn a_shell_sees_the_command_stop_and_be_interrupted_as_it_would_without_the_tap() {
    let world = World::new().await;
    let shell = r#"set -m; "$@" 'kill -TSTP $$; echo resumed'; echo stopped; fg >/dev/null
        set +m; "$@" 'echo ready; exec sleep 600'; echo "went on""#;
    let tap = tapped(&world, &["--upstream", &world.provider.url], &["sh", "-c"]);
    let tap = wrapped("env", &["--default-signal", "bash", "-c", shell, "bash"], tap);
    let mut terminal = under(r#"f() { SHELL=bash exec script -qec "exec ${*@Q}" /dev/null; }; f"#, tap);
    let mut terminal = terminal.stdin(Stdio::piped()).spawn().unwrap();
    let (mut screen, mut text) = (BufReader::new(terminal.stdout.take().unwrap()), String::new());
    let read = async {
        while screen.read_line(&mut text).await.unwrap() > 0 && !text.contains("ready") {}
        terminal.stdin.as_mut().unwrap().write_all(b"\x03").await.unwrap();
        screen.read_to_string(&mut text).await.unwrap();
    };
    tokio::time::timeout(std::time::Duration::from_secs(60), read).await.unwrap();
    assert_holds!(text.split_once("stopped").unwrap().1, "resumed", "ready");
    assert_lacks!(text, "went on");
}

#[tokio::test]
async fn with_no_terminal_the_command_does_not_outlive_a_killed_tap() {
    let world = World::new().await;
    let tap = script(&world, &format!("{ASK} >/dev/null; echo ready; exec sleep 600"));
    let mut tap = wrapped("setsid", &[], tap).spawn().unwrap();
    let mut lines = BufReader::new(tap.stdout.take().unwrap()).lines();
    lines.next_line().await.unwrap();
    tap.kill().await.unwrap();
    let ended = tokio::time::timeout(std::time::Duration::from_secs(60), lines.next_line()).await;
    assert_eq!(ended.unwrap().unwrap(), None);
}

#[tokio::test]
async fn an_upstream_that_is_down_is_named_once_in_the_summary() {
    let world = World::new().await;
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let down = socket.local_addr().unwrap().to_string();
    let options = ["--upstream", &format!("http://{down}")];
    let output = run(&mut tapped(&world, &options, &["sh", "-c", &format!("{ASK}; {ASK}")])).await;
    assert_eq!(output.code, 52, "curl's status for no answer");
    assert_holds!(output.err, "2 requests", "request 1 and 1 more", "could not be reached", &down, "refused");
    assert!(world.tapped(2).await.iter().all(|row| row.summary.broken));
}
