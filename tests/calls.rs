//! When a call starts, in what order, and who decides.

use blockstop_engine::saved::options::Permission;
use blockstop_engine::turns::handle::TurnCommand;
use blockstop_view::transcript::entry::NoticeAction;
use blockstop_wire::Dialect;

use crate::support::provider::{Answer, End};
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::{assert_holds, assert_lacks};

async fn asking() -> World {
    let mut world = World::new().await;
    world.turn_options.approved.clear();
    world
}

#[tokio::test]
async fn a_reading_tool_runs_at_block_stop_and_a_changing_one_waits_for_the_stop_reason() {
    let world = World::new().await;
    let spoken = Reply::new().reads("in.txt").writes("out.txt", "new").speak(world.dialect);
    world.provider.will(Answer::gated(&spoken, &[spoken.before_stop()]));
    world.begin("Go").await;
    world.call_is(0, "ran at block stop").await;
    world.call_is(1, "approved · waits").await;
    assert_eq!(world.file("out.txt"), None);
    assert_lacks!(world.next_body(), "in.txt");

    world.put("in.txt", "changed after the block stop");
    world.provider.release();
    world.idle().await;
    assert_eq!(world.file("out.txt").unwrap(), "new");
    assert_eq!(world.results()[0], (false, "old content".into()));
}

#[tokio::test]
async fn order_is_kept_around_a_change() {
    let world = World::new().await;
    world.provider.will_say(
        Reply::new().reads("in.txt").writes("in.txt", "one").reads("in.txt").writes("in.txt", "two").reads("in.txt"),
    );
    world.turn("Go").await;
    let read: Vec<_> = world.results().into_iter().step_by(2).map(|(_, text)| text).collect();
    assert_eq!(read, ["old content", "one", "two"]);
}

#[tokio::test]
async fn a_change_waits_for_an_earlier_call_that_is_still_asking() {
    let world = World::new().await;
    world.permit("read_file", Permission::Ask);
    world.provider.will_say(Reply::new().reads("in.txt").writes("in.txt", "new"));
    world.begin("Go").await;
    let read = world.call_is(0, "needs approval").await;
    world.call_is(1, "approved · waits").await;
    world.decide(&read, true);
    world.idle().await;
    assert_eq!((world.results()[0].1.as_str(), world.file("in.txt").unwrap().as_str()), ("old content", "new"));
}

#[tokio::test]
async fn a_denial_is_an_error_result_and_the_turn_goes_on() {
    let world = asking().await;
    world.permit("read_file", Permission::Deny);
    world.provider.will_say(Reply::new().writes("out.txt", "new").reads("in.txt"));
    world.begin("Go").await;
    world.decide(&world.call_is(0, "needs approval").await, false);
    world.idle().await;
    assert!(world.results().iter().all(|(is_error, text)| *is_error && text.contains("not run")));
    assert_eq!((world.results().len(), world.file("out.txt")), (2, None));
}

#[tokio::test]
async fn an_approval_dies_with_its_exchange() {
    let world = asking().await;
    let spoken = Reply::new().writes("out.txt", "first").speak(world.dialect);
    world
        .provider
        .will(Answer::cut(&spoken, spoken.before_stop(), End::Hang))
        .will_say(Reply::new().writes("out.txt", "second"));
    world.begin("Go").await;
    let first = world.call_is(0, "needs approval").await;
    world.decide(&first, true);
    world.call_is(0, "approved").await;
    world.steer(TurnCommand::Cut).await;

    world.engine.turns.retry(world.id, Some(first.exchange), world.turn_options.clone()).await.unwrap();
    let second = world.call_is(0, "needs approval").await;
    assert_eq!(
        world.engine.exchanges.call_input(second.exchange, second.block).unwrap(),
        r#"{"path":"out.txt","content":"second"}"#
    );
    world.decide(&first, true);
    world.decide(&second, false);
    world.idle().await;
    assert_eq!(world.file("out.txt"), None);
}

#[tokio::test]
async fn stop_a_new_message_and_quitting_each_answer_an_open_call() {
    for way in ["stop", "message", "quit"] {
        let world = asking().await;
        world.provider.will_say(Reply::new().writes("out.txt", "new"));
        world.begin("Go").await;
        crate::support::eventually("the commit", async || world.next_body().contains("out.txt").then_some(())).await;
        match way {
            "stop" => world.steer(TurnCommand::Stop).await,
            "quit" => world.engine.quit().await,
            _ => {}
        }
        world.turn("Something else").await;
        assert_holds!(world.results()[0].1, "Not run");
        assert_eq!((world.provider.requests().len(), world.file("out.txt")), (2, None), "{way}");
    }
}

#[tokio::test]
async fn a_broken_input_is_saved_as_an_empty_one_and_its_result_quotes_none_of_it() {
    for (input, cause) in [
        (r#"{"path": "out.txt", "content": SECRET}"#, "invalid at byte 31"),
        (r#"{"path": "out.txt", "content": "SECRET"#, "cut after 38 bytes"),
        (r#"{"path": "out.txt", "content": "SECRET", "path": "b"}"#, "byte 41: a key is used twice"),
        (r#"["SECRET"]"#, "not a JSON object"),
    ] {
        let world = World::new().await;
        assert_holds!(world.call("write_file", input).await.unwrap_err(), cause);
        assert_lacks!(world.provider.last().text, "SECRET");
        assert_eq!(world.provider.last().body["messages"][1]["content"][0]["input"].to_string(), "{}");
        assert_eq!(world.file("out.txt"), None);
    }
}

#[tokio::test]
async fn a_call_that_fails_its_schema_or_names_no_tool_keeps_its_input_and_gets_an_error() {
    let world = World::new().await;
    assert_holds!(world.call("write_file", r#"{"path": 7, "content": ""}"#).await.unwrap_err(), "at /path", "string");
    assert_holds!(world.provider.last().text, r#"{"path": 7, "content": ""}"#);
    assert_holds!(world.call("write_file", "").await.unwrap_err(), "\"path\" is a required property");
    assert_holds!(world.call("web.search:now", "{}").await.unwrap_err(), "No tool named", "read_file");
    assert_holds!(world.call("get_weather", r#"{"location": "Tokyo"}"#).await.unwrap_err(), "No tool named");
}

#[tokio::test]
async fn the_model_tries_a_broken_call_again_three_times_at_most() {
    let world = World::new().await;
    for _ in 0..9 {
        world.provider.will_say(Reply::new().calls("read_file", "{oops}"));
    }
    world.turn("Go").await;
    assert_eq!(world.provider.requests().len(), 4);
    assert_eq!(world.notice().await.actions, [NoticeAction::Resume, NoticeAction::Edit]);
}

#[tokio::test]
async fn after_fifty_rounds_the_user_is_asked() {
    let world = World::new().await;
    for _ in 0..51 {
        world.provider.will_say(Reply::new().reads("in.txt"));
    }
    world.turn("Go").await;
    assert_eq!(
        (world.provider.requests().len(), world.notice().await.title.as_str()),
        (50, "This turn has taken 50 rounds")
    );
    world.retry().await;
    assert_eq!(world.results().len(), 51);
}

#[tokio::test]
async fn a_change_is_voided_by_what_follows_its_block_stop() {
    let spoken = Reply::new().writes("out.txt", "new").speak(Dialect::Anthropic);
    let late = r#"{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"more"}}"#;
    let restart = r#"{"type":"message_start","message":{"id":"msg_2"}}"#;
    let takeover = r#"{"type":"content_block_start","index":1,"content_block":{"type":"fallback"}}"#;
    let error = r#"{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}"#;
    let (before, after) = (spoken.before_stop(), spoken.after_stop());
    for (event, at) in [(late, before), (restart, before), (takeover, before), (error, before), (error, after)] {
        let world = World::new().await;
        let mut body = spoken.bytes();
        body.splice(at..at, format!("data: {event}\n\n").into_bytes());
        world.provider.will(Answer::http(200, spoken.content_type, body));
        world.turn("Go").await;
        world.turn("Again").await;
        assert_eq!(world.file("out.txt"), None, "{event}");
        assert_lacks!(world.provider.last().text, "out.txt");
    }
}

#[tokio::test]
async fn among_hundreds_of_calls_each_is_answered_once_and_order_is_kept_around_a_change() {
    let world = World::new().await;
    world.permit("write_file", Permission::Allow);
    let reads = |reply: Reply| (0..150).fold(reply, |reply, _| reply.reads("in.txt"));
    world.provider.will_say(reads(reads(Reply::new()).writes("in.txt", "new")));
    world.turn("Go").await;
    let results: Vec<_> = world.results().into_iter().map(|(_, text)| text).collect();
    assert_eq!(
        (&results[..150], &results[151..]),
        (&["old content"; 150].map(String::from)[..], &["new"; 150].map(String::from)[..])
    );
}
