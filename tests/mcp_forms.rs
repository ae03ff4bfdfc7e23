//! The forms that an MCP server puts to the user in the middle of a call, in the current protocol and in the older.

use std::process::Stdio;
use std::time::Duration;

use blockstop_app::servers::server_views;
use blockstop_engine::trash::Deletable;
use blockstop_engine::turns::handle::TurnCommand;
use blockstop_recording::form::{FieldProblems, FieldValues, Form, FormAnswer};
use blockstop_view::status::Tone;
use serde_json::json;
use tokio::io::AsyncWriteExt;

use crate::mcp::{add, add_everything, listening, own};
use crate::support::eventually;
use crate::support::speak::Reply;
use crate::support::world::{World, run, under};
use crate::{assert_holds, assert_lacks};

pub fn values(entered: &[(&str, &[&str])]) -> FieldValues {
    let owned = |values: &[&str]| values.iter().map(|value| value.to_string()).collect();
    entered.iter().map(|(name, values)| (name.to_string(), owned(values))).collect()
}

fn accept(world: &World, form: &Form, entered: &[(&str, &[&str])]) -> FieldProblems {
    world.engine.servers.calls.answer(form.serial, &FormAnswer::Accept(values(entered)))
}

/// Waits until a call in the chat shows a form whose message starts so.
async fn form(world: &World, message: &str) -> Form {
    let look = async || {
        let asking = world.calls().await.into_iter().filter(|call| call.status.tone == Tone::Asking);
        asking.filter_map(|call| call.form).find(|form| form.message.starts_with(message))
    };
    *eventually(message, look).await
}

async fn ask(world: &World, tool: &str, message: &str) -> Form {
    world.provider.will_say(Reply::new().calls(tool, "{}"));
    world.begin("Go").await;
    form(world, message).await
}

async fn result(world: &World) -> String {
    world.idle().await;
    world.results().pop().unwrap().1
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn an_older_servers_form_outlasts_the_time_out_and_is_checked_against_its_schema() {
    for over_http in [false, true] {
        let world = World::new().await;
        let _child = add_everything(&world, over_http).await;
        let asked = ask(&world, "s__trigger-elicitation-request", "Please provide").await;
        let titles: Vec<_> = asked.fields[12].choices.iter().map(|choice| choice.title.as_str()).collect();
        assert_eq!((asked.server.as_str(), asked.fields[0].name.as_str(), titles[0]), ("s", "name", "Cats"));
        tokio::time::sleep(Duration::from_secs(3)).await;

        let wrong: [(_, &[_]); 4] =
            [("email", &["no"]), ("birthdate", &["2027-02-30"]), ("integer", &["101"]), ("legacyTitledEnum", &["x"])];
        assert_eq!(
            json!(accept(&world, &asked, &wrong)),
            json!({
                "name": "Fill this in.",
                "email": "Enter an email address.",
                "birthdate": "Enter a date such as 2027-01-31.",
                "integer": "Enter a whole number, 1 to 100.",
                "legacyTitledEnum": "Choose one.",
                "titledMultipleSelectEnum": "Choose 1 to 3.",
                "untitledMultipleSelectEnum": "Choose 1 to 3.",
            })
        );
        let right: [(_, &[_]); 5] = [
            ("name", &["東京"]),
            ("check", &["false"]),
            ("integer", &["7"]),
            ("titledMultipleSelectEnum", &["fish-2", "fish-3"]),
            ("untitledMultipleSelectEnum", &["Bass"]),
        ];
        assert_eq!(accept(&world, &asked, &right), FieldProblems::new());
        assert_holds!(result(&world).await, "Name: 東京", "terms: false", "\"integer\": 7", "fish-3");

        for (answer, heard) in [(FormAnswer::Decline, "declined"), (FormAnswer::Cancel, "cancelled")] {
            let next = ask(&world, "s__trigger-elicitation-request", "Please provide").await;
            accept(&world, &asked, &right);
            world.engine.servers.calls.answer(next.serial, &answer);
            assert_holds!(result(&world).await, heard);
        }
        world.engine.quit().await;
    }
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn a_current_server_gets_each_answer_with_its_own_state_over_both_transports() {
    for over_http in [false, true] {
        let world = World::new().await;
        let (_child, url) = listening(&world, &["booking.js", "http"]).await;
        add(&world, if over_http { json!({ "url": url }) } else { own("booking") }, 2).await;
        assert_holds!(server_views(&world.engine.servers).await[0].status.text, "2026-07-28");
        let table = ask(&world, "s__book", "Who").await;
        tokio::time::sleep(Duration::from_secs(3)).await;
        accept(&world, &table, &[("name", &["Ada"]), ("guests", &["3"]), ("seats", &[]), ("unasked", &["x"])]);
        accept(&world, &form(&world, "Book it?").await, &[]);
        assert_eq!(result(&world).await, r#"{"name":"Ada","guests":3} accept"#);

        world.engine.servers.calls.answer(ask(&world, "s__book", "Who").await.serial, &FormAnswer::Decline);
        assert_eq!(result(&world).await, "decline");
        world.engine.quit().await;
    }
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn stop_takes_a_form_away_and_a_late_answer_goes_nowhere() {
    for (server, tool, message) in [("booking", "s__book", "Who"), ("older", "s__first", "First")] {
        let world = World::new().await;
        add(&world, own(server), 60).await;
        let asked = ask(&world, tool, message).await;
        world.steer(TurnCommand::Stop).await;
        accept(&world, &asked, &[("name", &["Too late"]), ("word", &["Too late"])]);
        assert_eq!(world.calls().await[0].form, None);
        if server == "older" {
            let heard = async || server_views(&world.engine.servers).await.pop().filter(|it| !it.log.is_empty());
            assert_eq!(eventually("the server to hear", heard).await.log, "First: cancel");
        }
        world.turn("Again").await;
        assert!(world.results()[0].0);
        assert_lacks!(world.stored_bytes(), "Too late");
        world.engine.quit().await;
    }
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn calls_that_run_together_each_show_a_form_and_get_their_own_answer() {
    let world = World::new().await;
    add(&world, own("older"), 60).await;
    world.provider.will_say(Reply::new().calls("s__first", "{}").calls("s__second", "{}"));
    world.begin("Go").await;
    let (first, second) = (form(&world, "First").await, form(&world, "Second").await);
    assert!(first.call_is_guessed || second.call_is_guessed);
    accept(&world, &second, &[("word", &["two"])]);
    world.call_is(1, "ran").await;
    accept(&world, &form(&world, "First").await, &[("word", &["one"])]);
    world.idle().await;
    assert_eq!(world.results(), [(false, "one".into()), (false, "two".into())]);
    world.engine.quit().await;
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn the_time_out_runs_again_once_a_form_is_answered_or_withdrawn() {
    let world = World::new().await;
    add(&world, own("older"), 2).await;
    accept(&world, &ask(&world, "s__hang", "Then silence").await, &[]);
    assert_holds!(result(&world).await, "timed out");
    assert_holds!(world.call("s__impatient", "{}").await.unwrap_err(), "timed out");
    assert_holds!(world.call("s__nested", "{}").await.unwrap_err(), "cannot show this form", "“word”");
    world.engine.quit().await;
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn an_answer_does_not_start_a_server_that_was_deleted_meanwhile() {
    let world = World::new().await;
    add(&world, own("booking"), 60).await;
    let asked = ask(&world, "s__book", "Who").await;
    world.engine.trash.delete(Deletable::Server("s".into())).await.unwrap();
    accept(&world, &asked, &[("name", &["Ada"])]);
    assert_holds!(result(&world).await, "changed or deleted");
}

fn chat(world: &World, tool: &str) -> tokio::process::Command {
    world.put("mcp.json", json!({ "s": own("booking") }).to_string());
    world.provider.will_say(Reply::new().calls(tool, "{}"));
    world.chat(&["--mcp-config", "folder/mcp.json", "--allow", tool, "Go"])
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn with_no_terminal_a_form_is_cancelled_and_a_server_cannot_ask_for_ever() {
    let world = World::new().await;
    let output = run(&mut chat(&world, "s__book")).await;
    assert_holds!(output.err, "The server s asks “Who is the table for?", "no terminal");
    assert_eq!((output.code, result(&world).await.as_str()), (0, "cancel"));
    run(&mut chat(&world, "s__nag")).await;
    assert_holds!(result(&world).await, "20 times");
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn a_terminal_is_asked_each_field_until_it_fits() {
    let world = World::new().await;
    let in_terminal = r#"f() { SHELL=bash exec script -qec "exec ${*@Q}" /dev/null; }; f"#;
    let mut terminal = under(in_terminal, chat(&world, "s__book")).stdin(Stdio::piped()).spawn().unwrap();
    let mut keyboard = terminal.stdin.take().unwrap();
    keyboard.write_all(b"y\n\nAda\n9\n\n2\ny\nd\n").await.unwrap();
    let output = tokio::time::timeout(Duration::from_secs(60), terminal.wait_with_output()).await.unwrap().unwrap();
    let shown = String::from_utf8(output.stdout).unwrap();
    assert_holds!(shown, "The server s asks:", "Fill this in.", "Enter a whole number, 1 to 8.", "2. outside");
    assert_lacks!(shown, "needs no answer");
    assert_eq!(result(&world).await, r#"{"name":"Ada","guests":2,"seats":"outside"} decline"#);
}
