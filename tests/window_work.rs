//! Typed text and deleted things, none of which may be lost.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use blockstop_app::chat::watcher::Watcher;
use blockstop_app::servers::server_views;
use blockstop_app::traffic::capture_list;
use blockstop_engine::connections::form::{ConnectionForm, KeyChange};
use blockstop_engine::demos::draft::DemoDraft;
use blockstop_engine::importer::ImportSource;
use blockstop_engine::mcp::config::read_config;
use blockstop_engine::saved::capture::RecordingSet;
use blockstop_engine::saved::connection::Route;
use blockstop_engine::saved::options::{ChatOptions, Permission};
use blockstop_engine::tools::mocks::MockTool;
use blockstop_engine::trash::Deletable;
use blockstop_recording::branch::MessageWindow;
use blockstop_wire::request::ToolChoice;
use serde_json::{Value, json};

use crate::support::browser::{CONTROL, ENTER, ESCAPE, Platform, Window};
use crate::support::eventually;
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::window::{CHAT, open, open_on};
use crate::{assert_holds, assert_lacks};

crate::test_on_both_platforms!(
    a_double_click_acts_once_and_each_delete_has_its_own_undo_through_a_reload,
    typed_text_outlasts_a_turn_moving_on_a_shortcut_and_a_change_of_chat,
    an_edit_shows_the_attachments_that_it_sends_and_outlasts_a_change_of_chat,
);

const MESSAGE: &str = "[aria-label=Message]";
const OFFERS: &str = "[aria-label=Deleted] [role=status]";
const SERVER: &str = r#""files": {"command": "true", "env": {"GREETING": "hello"}}"#;

fn options(world: &World) -> ChatOptions {
    world.engine.conversations.get(world.id).unwrap().options
}

fn mock(name: &str) -> MockTool {
    MockTool { name: name.into(), description: "Made up".into(), schema: r#"{"type": "object"}"#.into(), answer: None }
}

/// One of each kind. The world's conversation uses the connection, the server and the mock.
async fn one_of_each(world: &World) -> [Deletable; 6] {
    let engine = &world.engine;
    let form = ConnectionForm {
        base_url: world.provider.url.clone(),
        model: "m".into(),
        ..ConnectionForm::blank(world.dialect)
    };
    let connection = engine.connections.save(form, KeyChange::Keep).await.unwrap();
    world.change(|options| options.route = Route::Saved(connection));
    world.turn("Go").await;
    engine.servers.import(read_config(r#""files": {"command": "true"}"#, None).unwrap()).await;
    world.change(|options| options.servers = ["files".into()].into());
    ["files__read", "get_weather"].iter().for_each(|tool| world.permit(tool, Permission::Deny));
    let stream = String::from_utf8(Reply::text("Hi").speak(world.dialect).bytes()).unwrap();
    let capture = engine.importer.import(ImportSource::Text(stream), &|_| ()).unwrap().capture.unwrap();
    let draft = DemoDraft::new(RecordingSet::Capture(capture), "Mine");
    [
        Deletable::Capture(capture),
        Deletable::Connection(connection),
        Deletable::Server("files".into()),
        Deletable::Mock("get_weather".into()),
        Deletable::Demo(engine.demos.keep(&engine.demo_maker.make(&draft).unwrap(), None).unwrap()),
        Deletable::Conversation(world.id),
    ]
}

/// How many things each list has, without the bundled demos.
async fn listed(world: &World) -> [usize; 6] {
    let engine = &world.engine;
    let patch = Watcher::new(engine, world.id).within(MessageWindow::default(), 10).next().await;
    [
        capture_list(engine).unwrap().captures.len(),
        engine.connections.list().unwrap().len(),
        server_views(&engine.servers).await.len(),
        engine.mocks.list().unwrap().len(),
        engine.demos.list().iter().filter(|demo| demo.info.title == "Mine").count(),
        patch.map_or(0, |patch| patch.conversations.unwrap().len()),
    ]
}

#[tokio::test]
async fn everything_that_is_deleted_comes_back_whole_until_its_own_offer_ends() {
    let mut world = World::new().await;
    let items = one_of_each(&world).await;
    let before = options(&world);
    for item in items.iter().chain(&items) {
        world.engine.trash.delete(item.clone()).await.unwrap();
    }
    assert_eq!((listed(&world).await, world.engine.trash.deletions().len()), ([0; 6], 6));
    items.iter().for_each(|item| world.engine.trash.undo(item).unwrap());
    assert_eq!((listed(&world).await, options(&world)), ([1; 6], before));

    for item in &items[..5] {
        world.engine.trash.delete(item.clone()).await.unwrap();
    }
    world.engine.trash.empty().await;
    assert_holds!(world.engine.trash.undo(&items[0]).unwrap_err(), "too late");
    world.engine = blockstop_engine::Engine::open(&world.home()).unwrap();
    assert_eq!(listed(&world).await, [0, 0, 0, 0, 0, 1]);
    assert!(options(&world).permissions.is_empty() && options(&world).servers.is_empty());
}

#[tokio::test]
async fn a_delete_that_fails_when_its_offer_ends_says_so() {
    let world = World::new().await;
    let [.., demo, _] = one_of_each(&world).await;
    world.engine.trash.delete(demo.clone()).await.unwrap();
    let Deletable::Demo(path) = &demo else { unreachable!() };
    std::fs::remove_file(path).unwrap();
    std::fs::create_dir(path).unwrap();
    world.engine.trash.finish(&demo).await;
    assert_holds!(world.engine.trash.deletions()[0].failure.clone().unwrap(), "cannot be written");
    world.engine.trash.finish(&demo).await;
    assert!(world.engine.trash.deletions().is_empty());
}

#[tokio::test]
async fn a_successor_inherits_nothing_from_a_deleted_mock_or_server_and_outlives_its_offer() {
    let world = World::new().await;
    let [_, _, server, weather, ..] = one_of_each(&world).await;
    world.engine.trash.delete(server).await.unwrap();
    world.engine.trash.delete(weather).await.unwrap();
    world.engine.mocks.save(Some(mock("get_weather")), None).unwrap();
    world.engine.servers.import(read_config(r#""files": {"command": "false"}"#, None).unwrap()).await;
    assert!(world.engine.trash.deletions().is_empty());
    world.engine.trash.empty().await;
    assert!(options(&world).permissions.is_empty() && options(&world).servers.is_empty());
    assert_eq!(world.engine.mocks.list().unwrap(), [mock("get_weather")]);
    assert_eq!(server_views(&world.engine.servers).await[0].form.target, "false");
}

#[tokio::test]
async fn each_chats_permission_and_tool_choice_follow_a_renamed_mock_and_end_with_it() {
    let mut world = World::new().await;
    let mut chats = Vec::new();
    for permission in [Permission::Deny, Permission::Ask] {
        world.start_over();
        world.permit("get_weather", permission);
        world.change(|options| options.choice = ToolChoice::Tool("get_weather".into()));
        chats.push(world.id);
    }
    let settings = || -> Value {
        let options = chats.iter().map(|id| world.engine.conversations.get(*id).unwrap().options);
        options.map(|options| json!([options.permissions, options.choice])).collect()
    };
    world.engine.mocks.save(Some(mock("sky")), Some("get_weather")).unwrap();
    assert_eq!(settings(), json!([[{ "sky": "deny" }, { "tool": "sky" }], [{ "sky": "ask" }, { "tool": "sky" }]]));
    world.engine.mocks.save(None, Some("sky")).unwrap();
    assert_eq!(settings(), json!([[{}, "auto"], [{}, "auto"]]));
}

#[tokio::test]
async fn a_new_chat_takes_the_open_ones_model_and_folder_and_the_default_permissions() {
    let mut world = World::new().await;
    let (open, wanted) = (world.id, options(&world));
    world.id = world.engine.conversations.blank().unwrap().id;
    world.permit("write_file", Permission::Allow);
    world.change(|options| (options.model, options.system) = (Some("old".into()), "Typed".into()));
    world.engine.conversations.select(Some(open)).unwrap();
    world.id = world.engine.conversations.blank().unwrap().id;
    assert_eq!(options(&world), ChatOptions { system: "Typed".into(), ..wanted });
}

async fn switch_to(window: &Window, title: &str) {
    window.click_on("nav button", title).await;
    window.sees("main h1", title).await;
}

/// Leaves a chat called "Other" beside the world's own.
async fn with_another_chat() -> World {
    let mut world = World::new().await;
    world.turn("Other").await;
    world.start_over();
    world
}

async fn a_double_click_acts_once_and_each_delete_has_its_own_undo_through_a_reload(platform: Platform) {
    let world = with_another_chat().await;
    world.turn("First").await;
    let window = open_on(platform, &world).await;
    window.click("Settings").await;
    window.fill("Base URL", &world.provider.url).await;
    window.fill("API key", "sk-undone-0123456789").await;
    window.script("const form = document.querySelector('form'); form.requestSubmit(); form.requestSubmit()").await;
    window.counts("[role=dialog]", 0).await;
    assert_eq!(world.engine.connections.list().unwrap().len(), 1);

    world.engine.mocks.save(Some(mock("second")), None).unwrap();
    window.click("Settings").await;
    window.click("Delete").await;
    window.click("Mock tools").await;
    window.sees("[role=dialog] nav", "second").await;
    window.click("Delete").await;
    window.sees("[role=dialog] input", "second").await;
    // The second half of a double click finds the next tool's Delete in that place.
    let second_click = "document.querySelector('form footer button')
        .dispatchEvent(new MouseEvent('click', { detail: 2, bubbles: true }))";
    window.script(second_click).await;
    window.counts(OFFERS, 2).await;
    window.reload().await;
    window.counts(OFFERS, 2).await;
    assert_holds!(window.sees(OFFERS, "get_weather").await, "Undo");
    assert_eq!(window.audit("the offers to undo").await, "");
    for left in [1, 0] {
        window.press(&format!("{CONTROL}z")).await;
        window.counts(OFFERS, left).await;
    }
    window.type_message(&format!("Again{ENTER}")).await;
    eventually("the request", async || world.provider.last().text.contains("Again").then_some(())).await;
    assert_eq!(world.provider.last().headers["x-api-key"], "sk-undone-0123456789");
    window.close().await;
}

async fn typed_text_outlasts_a_turn_moving_on_a_shortcut_and_a_change_of_chat(platform: Platform) {
    let world = with_another_chat().await;
    let spoken = Reply::text("Writing.").writes("a.txt", "a").speak(world.dialect);
    world.provider.will(Answer::gated(&spoken, &[spoken.after("Writing.")]));
    let window = open_on(platform, &world).await;
    window.type_message(&format!("First{ENTER}")).await;
    window.sees(CHAT, "Writing.").await;
    window.click("Model and system prompt").await;
    window.fill("System prompt", "Be brief").await;
    world.provider.release();
    window.sees(CHAT, "Approve").await;
    window.press(", please").await;
    window.fill("Model", "typed-model").await;
    window.press(&format!("{CONTROL}]")).await;
    window.sees("main h1", "Other").await;
    assert_eq!(
        (options(&world).system, options(&world).model),
        ("Be brief, please".into(), Some("typed-model".into()))
    );

    switch_to(&window, "First").await;
    window.fill("A reason to deny it", "Not that file").await;
    switch_to(&window, "Other").await;
    switch_to(&window, "First").await;
    window.click("Deny").await;
    window.sees(CHAT, "Done.").await;
    assert_holds!(world.results()[0].1, "Not that file");
    window.close().await;
}

#[tokio::test]
#[ignore = "opens the real window"]
async fn a_form_in_settings_outlasts_a_change_of_tab_or_row() {
    let world = World::new().await;
    world.engine.mocks.save(Some(mock("second")), None).unwrap();
    world.permit("get_weather", Permission::Deny);
    let window = open(&world).await;
    window.click("Settings").await;
    window.fill("Base URL", &world.provider.url).await;
    window.click("MCP servers").await;
    window.fill("Or paste a config", SERVER).await;
    window.click("Mock tools").await;
    window.sees("[role=dialog] input", "get_weather").await;
    window.fill("Name", "sky").await;
    window.click("second").await;
    window.click("Connections").await;
    window.sees("[role=dialog] input", &world.provider.url).await;
    window.click("MCP servers").await;
    window.sees("[role=dialog] textarea", "GREETING").await;
    window.click("Mock tools").await;
    window.click_on("[role=dialog] nav button", "get_weather").await;
    window.click("Save").await;
    window.sees("[role=dialog]", "Saved.").await;
    assert_eq!(json!(options(&world).permissions), json!({ "sky": "deny" }));
    window.close().await;
}

async fn an_edit_shows_the_attachments_that_it_sends_and_outlasts_a_change_of_chat(platform: Platform) {
    let world = with_another_chat().await;
    for name in ["kept.txt", "removed.txt"] {
        world.engine.attachments.attach(world.id, name, &BASE64_STANDARD.encode(format!("Inside {name}"))).unwrap();
    }
    world.turn("First").await;
    let window = open_on(platform, &world).await;
    window.sees(CHAT, "Done.").await;
    window.type_message(&format!("A draft{CONTROL}e")).await;
    window.sees(MESSAGE, "First").await;
    window.type_message(", edited").await;
    window.sees("main footer", "kept.txt").await;
    window.click("Remove removed.txt").await;
    switch_to(&window, "Other").await;
    window.press(ESCAPE).await;
    switch_to(&window, "First").await;
    window.reload().await;
    window.sees(MESSAGE, "First, edited").await;
    window.type_message(ENTER).await;
    window.sees(CHAT, "2 / 2").await;
    window.sees(MESSAGE, "A draft").await;
    eventually("the request", async || world.provider.last().text.contains("edited").then_some(())).await;
    assert_holds!(world.provider.last().text, "Inside kept.txt");
    assert_lacks!(world.provider.last().text, "removed.txt");
    assert_eq!(world.engine.editing.open(world.id).unwrap(), None);
    window.close().await;
}
