//! What the chat does and says about a reply whose content is at fault.

use blockstop_view::transcript::entry::NoticeAction::{Edit, Retry};
use blockstop_wire::Dialect;
use blockstop_wire::request::ToolChoice;
use serde_json::json;

use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::{assert_holds, assert_lacks};

#[tokio::test]
async fn a_call_in_the_text_is_never_run_and_the_chat_says_why() {
    let world = World::new().await;
    let call = json!({ "name": "write_file", "arguments": { "path": "out.txt", "content": "new" } });
    world.provider.will_say(Reply::text(&format!("<tool_call>{call}</tool_call>")));
    world.turn("Go").await;
    let notice = world.notice().await;
    assert_holds!(notice.title, "not run");
    assert_holds!(notice.detail, "A call to write_file was written in the text");
    assert_eq!((world.file("out.txt"), world.provider.requests().len(), notice.actions), (None, 1, vec![]));
    assert_holds!(world.next_body(), "tool_call");
}

#[tokio::test]
async fn after_a_loop_the_chat_neither_offers_nor_sends_a_higher_limit() {
    let world = World::new().await;
    world.provider.will_say(Reply::text(&"and so on, ".repeat(90)).stops("max_tokens"));
    world.turn("Go").await;
    let (notice, limit) = (world.notice().await, world.provider.last().body["max_tokens"].clone());
    assert_holds!(notice.detail, "90 times", "will not help");
    assert_eq!(notice.actions, [Retry, Edit]);
    world.retry().await;
    assert_eq!((world.provider.requests().len(), &world.provider.last().body["max_tokens"]), (2, &limit));
    assert_lacks!(world.next_body(), "and so on");
}

#[tokio::test]
async fn a_call_that_the_provider_could_not_parse_is_retried_with_the_same_request() {
    let mut world = World::new().await;
    world.turn_options.retries = 1;
    let words = "error parsing tool call: raw='{\"note\": \"this model does not support tools', err=unexpected end";
    for _twice in 0..2 {
        world.provider.will(Answer::rejection(400, words).header("retry-after-ms", "1"));
    }
    world.turn("Go").await;
    let requests = world.provider.requests();
    assert_eq!((requests.len(), &requests[0].text), (2, &requests[1].text));
    assert_holds!(world.notice().await.detail, "could not parse the model's call", "before it is whole");
}

#[tokio::test]
async fn a_reply_with_no_call_is_not_healthy_if_its_tool_choice_demanded_one() {
    let forced = || ToolChoice::Tool("read_file".into());
    for (choice, reply, wanted) in [
        (forced(), Reply::text("I would read it."), &["tool-choice-ignored"][..]),
        (ToolChoice::Any, Reply::text("I would read it."), &["tool-choice-ignored"]),
        (ToolChoice::Auto, Reply::text("I would read it."), &[]),
        (forced(), Reply::new().reads("in.txt"), &[]),
        (forced(), Reply::text("I would").stops("max_tokens"), &["token-limit"]),
    ] {
        let world = World::speaking(Dialect::OpenaiChat).await;
        world.change(|options| options.choice = choice);
        world.provider.will_say(reply);
        world.turn("Go").await;
        let first = world.engine.exchanges.get(world.header().await.exchanges[0].id).unwrap();
        assert_eq!(first.lock().reply().findings.iter().map(|found| found.code.name()).collect::<Vec<_>>(), wanted);
    }
}
