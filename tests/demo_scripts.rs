//! Scripts: what is said about a wrong one, and the findings that a right one leads to.

use blockstop_recording::demo::file::Demo;
use blockstop_view::demo_player::{DemoPlayer, DemoTab};
use blockstop_wire::Dialect;

use crate::demos::{file_of, play_beats};
use crate::support::world::{World, run};
use crate::{assert_holds, assert_lacks};

const CALL_IN_TEXT: &str = include_str!("../demos/8-call-in-text.toml");
const CACHE_MISS: &str = include_str!("../demos/9-cache-miss.toml");

fn read(script: &str) -> Demo {
    Demo::read(script.as_bytes()).map_err(|error| error.to_string()).unwrap()
}

/// The findings that are on show at each beat for one, once the demo has been through its file.
fn findings_shown(script: &str) -> Vec<String> {
    let mut player = DemoPlayer::new(read(&file_of(&read(script))));
    let mut shown = Vec::new();
    for _ in 0..player.view().beat.1 {
        play_beats(&mut player, 1);
        let view = player.view();
        let exchange = player.exchange(view.exchange.unwrap()).unwrap();
        if view.tab == DemoTab::Findings {
            shown.extend(
                exchange.lock().reply().findings.iter().map(|it| format!("{}: {}", it.code.name(), it.message)),
            );
        }
    }
    shown
}

#[test]
fn a_mistake_in_a_script_gets_its_line_and_its_likely_fix() {
    let top = "title = 'T'\n";
    let reply = "title = 'T'\n[[reply]]\nprompt = 'p'\n";
    let call = "title = 'T'\n[[reply]]\nprompt = 'p'\n[[reply.call]]\nname = 'n'\n";
    for (start, mistake, line, fix) in [
        ("", "[[reply]]", 1, "Start the script with `title"),
        ("", "title = The weather", 1, "straight quotes"),
        (top, "[reply]", 2, "`[[reply]]`, with double brackets"),
        (top, "[[replies]]", 2, "Did you mean `reply`?"),
        (top, "say = 'x'", 2, "Put a line `[[reply]]` above it"),
        (top, "api = 'antropic'", 2, "Did you mean `anthropic`?"),
        (reply, "text = 'x'", 4, "Did you mean `say`?"),
        (reply, "about = 'x'", 4, "above the first `[[reply]]`"),
        (reply, "ends = 'drop'", 4, "Did you mean `dropped`?"),
        (reply, "say: 'x'", 4, "with an equals sign"),
        (reply, "say = 'a\nb'", 5, "several lines"),
        (reply, "say = \"C:\\dir\"", 4, "single quotes"),
        (reply, "prompt = 'q'", 4, "start a new `[[reply]]`"),
        (reply, "[[call]]", 4, "Write `[[reply.call]]`"),
        (reply, "[[reply.captions]]", 4, "single brackets"),
        (call, "", 4, "Give the call an input"),
        (call, "input = {\"a\": 1}", 6, "JSON goes in single quotes"),
        (call, "input = \"{\"a\": 1}\"", 6, "single quotes"),
        (call, "arguments = '{}'", 6, "Did you mean `input`?"),
        (call, "input = '{}'\napproval = 'true'", 7, "without quotes"),
        (call, "input = '{}'\ncaptions.stop = 'x'", 7, "move it above `[[reply.call]]`"),
        (reply, "captions.promt = 'x'", 4, "Did you mean `prompt`?"),
        (reply, "hide = [\n'prompt',\n'thinking']", 6, "needs a `think`"),
        (reply, "[[reply]]\n[reply.captions]\n\nstop = 'x'", 7, "needs a `[[reply.call]]`"),
        (call, "input = '{}'\n[reply.captions]\ninput = 'x'\nresult = 'x'", 9, "needs a `result`"),
        (call, "input = '{}'\n[reply.captions]\nstop-2 = 'x'", 8, "another `[[reply.call]]`"),
    ] {
        let error = Demo::read(format!("{start}{mistake}").as_bytes()).err().unwrap().to_string();
        assert_holds!(error, &format!("line {line}:"), fix);
    }
}

#[test]
fn the_call_in_the_text_is_found_in_the_stream_itself() {
    assert_holds!(findings_shown(CALL_IN_TEXT).concat(), "call-as-text: A call to get_weather");
    let renamed = CALL_IN_TEXT.replace("get_weather", "forecast");
    assert_holds!(findings_shown(&renamed).concat(), "A call to forecast");
}

#[test]
fn the_cache_miss_and_its_cause_follow_from_the_requests_in_every_api_with_a_cache() {
    for dialect in Dialect::ALL.into_iter().filter(|dialect| *dialect != Dialect::Ollama) {
        let shown = findings_shown(&format!("api = '{}'\n{}", dialect.name(), CACHE_MISS.replace("09:42", "10:15")));
        assert_eq!(shown.len(), 1, "{dialect:?}: {shown:?}");
        assert_holds!(shown[0], "cache-missed: Line 2 of the system prompt", "09:41", "10:15", "request 2");
    }
    let unchanged = findings_shown(&CACHE_MISS.replace("09:42", "09:41")).concat();
    assert_holds!(unchanged, "Nothing in the prefix differs");
    assert_lacks!(unchanged, "system prompt");
}

#[tokio::test]
async fn the_player_of_a_script_names_the_cause_of_its_cache_miss() {
    let world = World::new().await;
    world.put("miss.toml", CACHE_MISS);
    let player = run(&mut world.command(&["export", "--demo", "folder/miss.toml", "--format", "player"])).await;
    assert_holds!(player.out, "cache-missed", "The time is 09:41.");
}
