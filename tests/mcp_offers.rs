//! The prompts and resources of MCP servers.

use blockstop_engine::mcp::config::read_config;
use blockstop_engine::mcp::offers::{OfferContent, OfferId, OfferPick};
use serde_json::json;

use crate::mcp::{add, add_everything, own};
use crate::mcp_forms::values;
use crate::support::world::World;
use crate::{assert_holds, assert_lacks};

fn pick(id: OfferId, entered: &[(&str, &[&str])]) -> OfferPick {
    OfferPick { server: "s".into(), id, title: "Picked".into(), values: values(entered) }
}

async fn fetch(world: &World, id: OfferId, entered: &[(&str, &[&str])]) -> Result<OfferContent, String> {
    world.engine.servers.offers_of("s").unwrap().fetch(&pick(id, entered)).await.map_err(|error| error.to_string())
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn the_everything_server_lists_and_gives_prompts_resources_and_templates_over_both_transports() {
    for over_http in [false, true] {
        let world = World::new().await;
        let _child = add_everything(&world, over_http).await;
        let list = world.engine.servers.offers_of("s").unwrap().list().await.unwrap();
        assert_eq!(list.problems, [""; 0]);
        let offer = |title: &str| list.offers.iter().find(|offer| offer.title == title).expect(title);

        let prompt = offer("Arguments Prompt");
        let fields: Vec<_> = prompt.fields.iter().map(|field| (field.name.as_str(), field.required)).collect();
        assert_eq!(fields, [("city", true), ("state", false)]);
        let asked = fetch(&world, prompt.id.clone(), &[("city", &["東京"]), ("state", &[""])]).await.unwrap();
        assert_eq!(asked.text, "What's weather in 東京?");
        assert_holds!(fetch(&world, prompt.id.clone(), &[]).await.unwrap_err(), "The server s refused", "city");

        let entered: [(_, &[_]); 2] = [("resourceType", &["Text"]), ("resourceId", &["4"])];
        let embedding = fetch(&world, offer("Resource Prompt").id.clone(), &entered).await.unwrap();
        assert_holds!(embedding.files[0].preview.clone().unwrap(), "Resource 4");
        let blob = fetch(&world, offer("Dynamic Blob Resource").id.clone(), &[("resourceId", &["7"])]).await.unwrap();
        assert_eq!(blob.files[0].attachment.name, "demo://resource/dynamic/blob/7");

        let file = fetch(&world, offer("architecture.md").id.clone(), &[]).await.unwrap().files.remove(0);
        world.turn("Not yet").await;
        let heading = file.preview.as_deref().unwrap().lines().next().unwrap();
        assert_lacks!(world.provider.last().text, heading);
        world.engine.attachments.attach(world.id, &file.attachment.name, &file.base64).unwrap();
        world.turn("Read it").await;
        assert_holds!(world.provider.last().text, heading);
        world.engine.quit().await;
    }
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn suggestions_follow_a_suggestion_that_was_taken_and_nothing_that_was_typed() {
    let world = World::new().await;
    add_everything(&world, false).await;
    let suggest = async |department: &str| {
        let pick = pick(OfferId::Prompt("completable-prompt".into()), &[("department", &[department])]);
        let offers = world.engine.servers.offers_of("s").unwrap();
        offers.suggest(&pick, &["department".into(), "name".into()]).await.unwrap()
    };
    assert_eq!(suggest("Sales").await["name"], ["David", "Eve", "Frank"]);
    // The server would have narrowed them down to one, had it heard this.
    assert_eq!(suggest("Sal").await["department"].len(), 4);
    world.engine.quit().await;
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn a_current_servers_prompt_hides_nothing_and_its_resource_holds_no_key() {
    let world = World::new().await;
    let mut entry = own("booking");
    entry["env"] = json!({ "BOOKING_TOKEN": "token-0123456789" });
    add(&world, entry, 60).await;
    let list = world.engine.servers.offers_of("s").unwrap().list().await.unwrap();
    let [review, menu, table] = <[_; 3]>::try_from(list.offers).unwrap().map(|offer| offer.id);

    let review = fetch(&world, review, &[("dish", &["soba"])]).await.unwrap();
    assert_eq!(review.text, "User: Review the soba.\\u{e0041}\n\nAssistant: Gladly.");
    assert_holds!(review.left_out[0], "cannot be attached");
    let menu = fetch(&world, menu, &[]).await.unwrap().files.remove(0).preview.unwrap();
    assert_holds!(menu, "天ぷら");
    assert_lacks!(menu, "token-0123456789");
    let table = fetch(&world, table, &[("name", &["../a b"])]).await.unwrap().files.remove(0);
    assert_eq!(table.preview.unwrap(), "The table at booking://tables/..%2Fa%20b");
    world.engine.quit().await;
}

#[tokio::test]
#[ignore = "needs the MCP servers"]
async fn a_question_outside_a_call_is_cancelled_and_a_server_with_only_tools_offers_nothing() {
    let world = World::new().await;
    add(&world, own("older"), 60).await;
    let nosy = fetch(&world, OfferId::Resource("older://nosy".into()), &[]).await.unwrap();
    assert_eq!(nosy.files[0].preview.as_deref(), Some("cancel"));
    world.engine.quit().await;

    let world = World::new().await;
    add(&world, own("awkward"), 60).await;
    let list = world.engine.servers.offers_of("s").unwrap().list().await.unwrap();
    assert!(list.offers.is_empty() && list.problems.is_empty(), "{list:?}");
    world.engine.quit().await;
}

#[tokio::test]
async fn listing_does_not_run_a_server_that_the_user_has_not_reviewed() {
    let world = World::new().await;
    let config = json!({ "s": { "command": "touch", "args": [world.path("ran")] } });
    world.engine.servers.import(read_config(&config.to_string(), None).unwrap()).await;
    assert_holds!(world.engine.servers.offers_of("s").unwrap().list().await.unwrap_err().to_string(), "review");
    assert_eq!(world.file("ran"), None);
}
