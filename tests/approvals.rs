//! Calls that wait for the user: approvals, and mock tools.

use blockstop_engine::tools::{Mock, Permission};
use blockstop_engine::turn::{Command, Decision};
use blockstop_engine::view::Source;
use serde_json::json;

use crate::assert_holds;
use crate::support::speak::Reply;
use crate::support::world::World;

#[tokio::test]
async fn an_approval_shows_its_diff_and_is_denied_with_a_reason_or_given_for_always() {
    let mut world = World::new().await;
    world.policy.approved.clear();
    world.put("a.txt", "one\ntwo\n");
    let twice = Reply::new().writes("b.txt", "b").writes("c.txt", "c");
    world
        .provider
        .will_say(Reply::new().writes("a.txt", "one\n2\r+ hidden\n"))
        .will_say(twice)
        .will_say(Reply::new().writes("d.txt", "d"));
    world.begin("Go").await;
    let decide = async |position, decision| {
        let call = world.call_is(position, "needs approval").await;
        let diff = world.lines(Source::Diff { attempt: call.attempt, block: call.block }, 80);
        world.engine.command(world.id, Command::Decide { attempt: call.attempt, block: call.block, decision });
        diff
    };
    assert_eq!(
        decide(0, Decision::Deny("Keep that one.".into())).await,
        ["@ a.txt is replaced", "  one", "- two", "+ 2\\r+ hidden"]
    );
    assert_eq!(decide(1, Decision::Always).await, ["@ b.txt is new or empty", "+ b", "@ No line break at the end"]);
    world.idle().await;
    assert!(world.results()[0].1.ends_with("Their reason: Keep that one."));
    assert_eq!(
        ["a.txt", "b.txt", "c.txt", "d.txt"].map(|name| world.file(name).unwrap()),
        ["one\ntwo\n", "b", "c", "d"]
    );
    assert_eq!(world.engine.conversation(world.id).unwrap().options.permissions["write_file"], Permission::Allow);
}

#[tokio::test]
async fn a_mock_tool_gives_its_fixed_answer_or_the_one_that_is_typed() {
    let world = World::new().await;
    let schema = json!({ "type": "object", "required": ["id"] }).to_string();
    let mock = Mock { name: "order".into(), description: "Looks one up".into(), schema, answer: None };
    assert_holds!(
        world.engine.save_mock(Some(Mock { schema: "{\"type\": 7}".into(), ..mock.clone() }), None).unwrap_err(),
        "not a valid one"
    );
    world.engine.save_mock(Some(mock), None).unwrap();
    ["order", "get_weather"].iter().for_each(|tool| world.permit(tool, Permission::Allow));
    assert_holds!(world.call("get_weather", json!({ "location": "Tokyo" })).await.unwrap(), "Mock data");
    assert_holds!(world.call("order", "{}").await.unwrap_err(), "does not fit the schema");
    world.provider.will_say(Reply::new().calls("order", json!({ "id": 7 })));
    world.begin("Go").await;
    let call = world.call_is(2, "needs an answer").await;
    world
        .steer(Command::Decide {
            attempt: call.attempt,
            block: call.block,
            decision: Decision::Answer("Shipped".into()),
        })
        .await;
    assert_eq!(world.results().pop().unwrap(), (false, "Shipped".into()));
}
