//! What a page's requests do to the chat that it has open.

use blockstop_app::client::Client;
use blockstop_app::request::dispatch;
use blockstop_engine::saved::options::ChatOptions;
use serde_json::{Value, json};

use crate::support::provider::{Answer, End};
use crate::support::speak::Reply;
use crate::support::world::World;

async fn ask(client: &Client, name: &str, args: Value) {
    dispatch(client, &blockstop_wire::Json::of(&json!({ "name": name, "args": args }))).await.unwrap();
}

async fn tab(world: &World) -> Client {
    let client = Client::new(world.engine.clone());
    ask(&client, "openConversation", json!({ "id": world.id })).await;
    client
}

fn options(world: &World) -> ChatOptions {
    world.engine.conversations.get(world.id).unwrap().options
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_mock_is_allowed_and_saving_it_again_leaves_its_permission_alone() {
    let world = World::new().await;
    let client = tab(&world).await;
    let mock = json!({ "name": "sky", "description": "Made up", "schema": r#"{"type": "object"}"#, "answer": "Blue" });
    ask(&client, "saveMock", json!({ "mock": mock, "replaces": null })).await;
    assert_eq!(json!(options(&world).permissions), json!({ "sky": "allow" }));

    let change = json!({ "permission": { "tools": ["sky"], "permission": "deny" } });
    ask(&client, "changeOption", json!({ "id": world.id, "change": change })).await;
    ask(&client, "saveMock", json!({ "mock": mock, "replaces": "sky" })).await;
    assert_eq!(json!(options(&world).permissions), json!({ "sky": "deny" }));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_imported_server_is_offered_by_agreeing_to_it_and_not_by_a_later_restart() {
    let world = World::new().await;
    let client = tab(&world).await;
    ask(&client, "importServers", json!({ "source": { "text": r#""files": {"command": "true"}"# } })).await;
    assert!(options(&world).servers.is_empty());
    ask(&client, "restartServer", json!({ "name": "files" })).await;
    assert!(options(&world).servers.contains("files"));

    let change = json!({ "server": { "name": "files", "offered": false } });
    ask(&client, "changeOption", json!({ "id": world.id, "change": change })).await;
    ask(&client, "restartServer", json!({ "name": "files" })).await;
    assert!(options(&world).servers.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn continue_in_two_tabs_sends_one_message() {
    let world = World::new().await;
    let spoken = Reply::text("Half of a long answer").speak(world.dialect);
    world.provider.will(Answer::cut(&spoken, spoken.before_stop(), End::Close));
    world.turn("Go").await;
    let exchange = world.notice().await.exchange;
    world.engine.turns.keep_text(world.id, exchange.unwrap()).await.unwrap();
    for client in [tab(&world).await, tab(&world).await] {
        ask(&client, "continueReply", json!({ "id": world.id, "exchange": exchange })).await;
        world.idle().await;
    }
    assert_eq!(world.provider.requests().len(), 2);
    assert_eq!(world.provider.last().text.matches("Continue from where you stopped.").count(), 1);
}
