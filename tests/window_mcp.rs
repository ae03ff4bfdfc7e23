//! MCP forms, prompts and resources, a form's list of models, and drops, in the window and in a browser.

use crate::mcp::{add, own};
use crate::model_lists::listing;
use crate::support::browser::{ENTER, ESCAPE, Platform, Window};
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::window::{CHAT, open_on};
use crate::{assert_holds, assert_lacks};

crate::test_on_both_platforms!(
    a_servers_form_keeps_what_was_typed_and_is_sent_only_when_it_fits,
    a_prompt_and_a_resource_are_seen_before_they_are_sent,
    a_connections_models_are_listed_with_no_test_and_stay_when_none_matches,
    a_drop_goes_by_its_content_except_on_the_composer,
);

const FORM: &str = "[aria-label='Form of s']";
const OFFERS: &str = "section[aria-label='Prompts and resources']";

async fn open_with_server(platform: Platform, world: &World) -> Window {
    add(world, own("booking"), 60).await;
    world.engine.quit().await;
    open_on(platform, world).await
}

async fn a_servers_form_keeps_what_was_typed_and_is_sent_only_when_it_fits(platform: Platform) {
    let world = World::new().await;
    world.provider.will_say(Reply::new().calls("s__book", "{}"));
    let window = open_with_server(platform, &world).await;
    window.type_message(&format!("A table{ENTER}")).await;
    assert_holds!(window.sees(FORM, "The server s asks").await, "<img src=x onerror=alert(1)> **Now**");
    window.click("outside").await;
    window.click("Accept").await;
    window.sees(FORM, "Fill this in.").await;
    assert_eq!(window.audit("a form").await, "");
    window.press("Ada").await;

    window.command("n").await;
    window.counts(FORM, 0).await;
    window.click_on("nav button", "A table").await;
    window.sees(FORM, "Who").await;
    if matches!(platform, Platform::Browser) {
        window.reload().await;
    }
    window.click("Accept").await;
    window.sees(FORM, "Book it?").await;
    window.click("Decline").await;
    window.sees(CHAT, "Done.").await;
    assert_eq!(world.results()[0].1, r#"{"name":"Ada","guests":2,"seats":"outside"} decline"#);
    window.close().await;
}

async fn a_prompt_and_a_resource_are_seen_before_they_are_sent(platform: Platform) {
    let world = World::new().await;
    let window = open_with_server(platform, &world).await;
    window.sees("main footer", "tools").await;
    window.type_message("/review").await;
    window.sees(OFFERS, "Write a review").await;
    let mut faults = window.audit("the prompts").await;
    window.press(ENTER).await;
    window.sees(OFFERS, "Required").await;
    window.press(&format!("soba{ENTER}")).await;
    window.sees(OFFERS, "Review the soba.").await;
    window.press(ENTER).await;
    window.counts(OFFERS, 0).await;

    window.click("Prompts and resources").await;
    window.click_on("[role=option]", "Today's menu").await;
    window.sees(OFFERS, "天ぷら").await;
    faults += &window.audit("a resource").await;
    window.click("Attach").await;
    window.sees("main footer [aria-label=Files]", "Today's menu").await;
    assert_eq!((faults.as_str(), world.provider.requests().len()), ("", 0));
    window.type_message(ENTER).await;
    window.sees(CHAT, "Done.").await;
    assert_holds!(world.provider.last().text, "Review the soba.", "天ぷら");
    assert_lacks!(world.provider.last().text, "/review");

    window.type_message("/").await;
    window.sees(OFFERS, "Today's menu").await;
    window.type_message(&format!("etc/hosts{ENTER}")).await;
    window.sees(CHAT, "/etc/hosts").await;
    window.close().await;
}

async fn a_connections_models_are_listed_with_no_test_and_stay_when_none_matches(platform: Platform) {
    let world = World::new().await;
    world.provider.will(listing(&["small", "large"]));
    let window = open_on(platform, &world).await;
    window.click("Settings").await;
    window.fill("Base URL", &world.provider.url).await;
    window.fill("API key", "sk-typed-0123456789").await;
    window.fill("Model", "other").await;
    window.sees("[role=status]", "None of these has that name").await;
    window.counts("[role=option]", 2).await;
    window.press(ESCAPE).await;
    window.fill("Model", "LAR").await;
    window.counts("[role=option]", 1).await;
    window.click_on("[role=option]", "large").await;
    window.click("Save").await;
    window.sees("main header", "large").await;
    assert_lacks!(format!("{:?}", world.provider.requests()[0].headers), "sk-typed");
    window.close().await;
}

async fn a_drop_goes_by_its_content_except_on_the_composer(platform: Platform) {
    let world = World::new().await;
    world.put("saved.json", crate::imports::har().await);
    world.put("notes.har", "Only some notes");
    let window = open_on(platform, &world).await;
    window.drop_file(&world.path("notes.har")).await;
    window.sees("main footer", "notes.har").await;
    window.drop_file_on(&world.path("saved.json"), "[aria-label=Message]").await;
    window.sees("main footer", "saved.json").await;
    window.counts("nav .captures button", 0).await;
    window.drop_file_on(&world.path("saved.json"), "main").await;
    window.sees("nav .captures", "saved.json").await;
    window.close().await;
}
