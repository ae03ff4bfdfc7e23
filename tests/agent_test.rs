//! `blockstop test`: its set-up errors and reports, with Blockstop's own chat and with lines of shell for agents.

use blockstop_wire::Dialect;
use quick_xml::events::Event;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::world::{Output, World, run};
use crate::support::{eventually, program};
use crate::tap_command::signal;
use crate::{assert_holds, assert_lacks};

pub const INPUT: &str = r#"{"path": "notes/東京\tplan.txt", "limit": 120}"#;
/// `ask BODY` sends a request to OpenAI's Chat Completions, and prints the reply.
const ASK: &str = r#"ask() { curl -s -d "$1" "$OPENAI_BASE_URL/chat/completions"; }"#;

pub fn tested(world: &World, options: &[&str], agent: &[&str]) -> Command {
    let mut command = world.command(&[&["test"], options, &["--"], agent].concat());
    command.env("TMPDIR", world.root.path());
    command
}

pub fn outcomes(output: &Output) -> Vec<Value> {
    output.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The names of the scenarios with this status.
pub fn with_status<'a>(outcomes: &'a [Value], status: &str) -> Vec<&'a str> {
    outcomes.iter().filter(|one| one["status"] == status).map(|one| one["scenario"].as_str().unwrap()).collect()
}

/// `$FIRST` is a request that offers `tool`, and `$NEXT` one that answers the call `ID` with the `results`.
fn shell(world: &World, options: &[&str], tool: &str, results: &[&str], script: &str) -> Command {
    let script = format!("{ASK}\n{script}");
    let mut command = tested(world, &[&["--tool", "read", "--input", "{}"], options].concat(), &["sh", "-c", &script]);
    let request = |messages: &[Value]| json!({ "model": "m", "messages": messages, "tools": [{ "type": "function", "function": { "name": tool } }] });
    let call = json!({ "id": "ID", "type": "function", "function": { "name": tool, "arguments": "{}" } });
    let mut messages = vec![json!({ "role": "user", "content": "Go" })];
    command.env("FIRST", request(&messages).to_string());
    messages.push(json!({ "role": "assistant", "tool_calls": [call] }));
    messages.extend(results.iter().map(|text| json!({ "role": "tool", "tool_call_id": "ID", "content": text })));
    command.env("NEXT", request(&messages).to_string());
    command
}

const ONE_ROUND: &str =
    r#"id=$(ask "$FIRST" | grep -o 'call_[A-Za-z0-9]*'); ask "$(printf %s "$NEXT" | sed "s/ID/$id/g")""#;

#[tokio::test]
async fn blockstops_own_chat_passes_and_what_has_no_meaning_in_its_api_is_skipped_by_name() {
    let whole = ["split-key", "split-escape", "split-number", "pings", "drop-in-input", "end-in-input", "token-limit"];
    for (dialect, skipped) in
        [(Dialect::BedrockInvoke, &["split-character"][..]), (Dialect::Gemini, &whole), (Dialect::Ollama, &whole)]
    {
        let world = World::new().await;
        world.put("東京\t.txt", "Asakusa");
        let chat = format!(
            r#"BLOCKSTOP_HOME=$(mktemp -d) exec "$0" chat --api {} --base-url "${{{}:?}}" --model m --folder folder Go"#,
            dialect.name(),
            dialect.vendor().url_variable
        );
        let options = ["--json", "--jobs", "3", "--tool", "read_file", "--input", r#"{"path": "東京\t.txt"}"#];
        let output =
            run(&mut tested(&world, &options, &["sh", "-c", &chat, program("blockstop").to_str().unwrap()])).await;
        let outcomes = outcomes(&output);
        assert_eq!((output.code, outcomes.len()), (0, 15), "{}{}", output.out, output.err);
        let mut left_out = with_status(&outcomes, "skipped");
        left_out.retain(|name| *name != "split-number" || skipped.contains(name));
        assert_eq!(left_out, skipped);
        assert_eq!((&outcomes[0]["dialect"], &outcomes[0]["notes"]), (&json!(dialect), &json!([])));
    }
}

#[tokio::test]
async fn an_agent_that_cannot_be_tested_is_a_set_up_error() {
    let world = World::new().await;
    for (tool, script, said) in [
        ("read", "echo No key >&2; exit 3", "no request to a model, and exited with status 3"),
        ("read", r#"curl -s "$OPENAI_BASE_URL/models""#, "only GET /openai/v1/models"),
        ("mark_read", r#"ask "$FIRST" | grep -q tool_calls && touch called"#, "one of these: mark_read."),
        ("read", r#"ask '{"model": "m", "messages": []}'"#, "1 request, and offered no tool"),
    ] {
        let output = run(&mut shell(&world, &["--junit", "out/junit.xml"], tool, &[], script)).await;
        assert_eq!(output.code, 2, "{script}");
        assert_holds!(output.err, said);
        assert_holds!(std::fs::read_to_string(world.root.path().join("out/junit.xml")).unwrap(), r#"errors="1""#);
    }
    assert!(!world.root.path().join("called").exists());
    let output = run(&mut tested(&world, &["--tool", "read", "--input", "{}"], &["no-such-agent"])).await;
    assert_eq!(output.code, 2);
    assert_holds!(output.err, "no-such-agent was not found");
}

#[tokio::test]
async fn side_requests_and_a_prefix_on_the_tools_name_do_not_disturb_a_scenario() {
    let world = World::new().await;
    let title = r#"ask '{"model": "m", "messages": [{"role": "user", "content": "Go"}]}' | grep -q Done"#;
    let count = r#"curl -s -d "$FIRST" "$ANTHROPIC_BASE_URL/v1/messages/count_tokens" | grep -q input_tokens"#;
    let between = format!(r#"{title}; {count}; ask "$(echo "$FIRST" | sed s/Go/Summarise/)" | grep -q Done;"#);
    let script = format!("set -e; {title}; {count}; {}", ONE_ROUND.replacen("; ask", &format!("; {between} ask"), 1));
    let options = ["--json", "--scenario", "empty-input,split-character,pings"];
    let output = run(&mut shell(&world, &options, "mcp__files__read", &["Asakusa"], &script)).await;
    let outcomes = outcomes(&output);
    assert_eq!(with_status(&outcomes, "passed"), ["whole-input", "empty-input"], "{}", output.out);
    assert_holds!(outcomes[1]["message"], "the input has no character outside ASCII");
    assert_holds!(outcomes[3]["message"], "the agent does not stream");
    assert_eq!((output.code, &outcomes[0]["exit_status"]), (0, &json!(0)));
}

#[tokio::test]
async fn a_failure_is_explained_and_recorded_without_keys_and_its_junit_is_xml_whatever_the_text() {
    let (world, key) = (World::new().await, "sk-of-the-user-0123456789");
    let hostile = format!("]]></failure>&\u{1b}[31m\u{0}\u{ffff} {key}");
    let script = format!(r#"{ONE_ROUND}; printf '\n<&\001\033[1m\377 %s\n' "$OPENAI_API_KEY""#);
    let options = ["--scenario", "whole-input", "--junit", "junit.xml"];
    let output = run(shell(&world, &options, "read", &["One", &hostile], &script).env("OPENAI_API_KEY", key)).await;
    assert_eq!(output.code, 1, "{}", output.out);
    assert_holds!(output.out, "more than one result", "Sent  ", "Came back", "Likely mistake", "Fix  ", "sk-made-up");
    assert_lacks!(output.out, key, "\u{1b}");

    let recording = output.out.lines().find_map(|line| line.trim().strip_prefix("Recording")).unwrap().trim();
    assert_holds!(run(&mut world.command(&["inspect", recording])).await.out, "entry 1", "request-invalid");
    assert_lacks!(std::fs::read_to_string(recording).unwrap(), key);

    let junit = std::fs::read_to_string(world.root.path().join("junit.xml")).unwrap();
    assert!(!junit.contains(|char: char| char.is_control() && char != '\n' || char == '\u{ffff}'), "{junit}");
    let mut reader = quick_xml::Reader::from_str(&junit);
    let events = std::iter::from_fn(|| Some(reader.read_event().unwrap()).filter(|event| *event != Event::Eof));
    assert_eq!(events.filter(|event| matches!(event, Event::Start(_))).count(), 4, "{junit}");
    assert_holds!(junit, r#"failures="1""#, r#"type="result-repeated""#, "&lt;/failure&gt;");
}

#[tokio::test]
async fn an_agent_that_drops_a_healthy_call_loops_or_crashes_fails() {
    let world = World::new().await;
    let endless = format!(r#"{ONE_ROUND}; while ask "$FIRST" | grep -q Done; do :; done"#);
    for (script, code) in [
        (r#"ask "$FIRST""#, "gave-up"),
        (r#"ask "$FIRST"; ask "$FIRST""#, "call-dropped"),
        (r#"ask "$FIRST"; kill -s KILL $$"#, "crashed"),
        (&endless, "looped"),
    ] {
        let output = run(&mut shell(&world, &["--json", "--scenario", "whole-input"], "read", &["One"], script)).await;
        assert_eq!((output.code, &outcomes(&output)[0]["failure"]["code"]), (1, &json!(code)), "{}", output.out);
    }
}

/// An agent that asks once, and then waits with a helper that outlasts a request to terminate.
const HANGS: &str = r#"ask "$FIRST"; sh -c 'trap "" TERM; echo $$ >folder/helper; exec sleep 600' & wait"#;

async fn assert_helper_ends(world: &World) {
    let stat = format!("/proc/{}/stat", world.file("helper").unwrap().trim());
    let has_ended = || std::fs::read_to_string(&stat).ok().is_none_or(|stat| stat.contains(") Z "));
    eventually("the helper to end", async || has_ended().then_some(())).await;
}

#[tokio::test]
async fn a_hang_fails_at_the_timeout_and_ends_all_that_the_agent_started() {
    let world = World::new().await;
    let output = run(&mut shell(&world, &["--json", "--timeout", "3"], "read", &[], HANGS)).await;
    let outcomes = outcomes(&output);
    assert_eq!((output.code, &outcomes[0]["failure"]["code"]), (1, &json!("hung")));
    assert_holds!(outcomes[0]["message"], "timeout of 3 s");
    assert_eq!(with_status(&outcomes, "skipped").len(), 14);
    assert_helper_ends(&world).await;
}

#[tokio::test]
async fn ctrl_c_ends_the_agent_and_leaves_a_report_that_does_not_pass() {
    let world = World::new().await;
    let mut test =
        shell(&world, &["--junit", "folder/junit.xml", "--timeout", "600"], "read", &[], HANGS).spawn().unwrap();
    eventually("the helper", async || world.file("helper").filter(|id| id.ends_with('\n'))).await;
    signal("INT", &test.id().unwrap().to_string());
    assert_eq!(test.wait().await.unwrap().code(), Some(130));
    assert_holds!(world.file("junit.xml").unwrap(), r#"errors="1""#, "interrupted");
    assert_helper_ends(&world).await;
}

#[tokio::test]
async fn the_help_warns_first_that_the_tool_is_really_run() {
    let help = run(&mut World::new().await.command(&["test", "--help"])).await.out;
    assert_holds!(help.split("\n\n").next().unwrap(), "really runs the tool", "only reads");
}
