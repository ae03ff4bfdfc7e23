//! The Request tab's readable form, and what it marks as changed.

use blockstop_app::inspector::source::{PageRequest, TextSource};
use blockstop_recording::id::ExchangeId;
use blockstop_view::lines::page::{Line, Mark};
use blockstop_view::readable::request::RequestSection::{self, Messages, Settings, System, Tools};
use blockstop_wire::Dialect;
use serde_json::{Value, json};

use crate::support::browser::{ENTER, Platform, Window};
use crate::support::client::{client, read};
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::{assert_holds, assert_lacks};

crate::test_on_both_platforms!(a_long_request_reads_folds_and_leads_to_its_changes,);

/// With each run of spaces as one.
fn lines(world: &World, exchange: ExchangeId, section: RequestSection) -> Vec<String> {
    let lines = world.lines(TextSource::Sent { exchange, section }, 100);
    lines.iter().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

fn changes(world: &World, exchange: ExchangeId) -> Vec<String> {
    let outline = world.client.inspector.request_outline(exchange, "").unwrap();
    outline.sections.into_iter().map(|section| section.changes).collect()
}

/// Sends the requests through a tap, and gives the last.
async fn tapped(world: &World, path: &str, requests: &[Value]) -> ExchangeId {
    let tap = world.tap();
    for (sent, request) in requests.iter().enumerate() {
        read(client().post(format!("{}{path}", tap.url)).body(request.to_string())).await;
        world.tapped(sent + 1).await;
    }
    world.tapped(requests.len()).await.pop().unwrap().id
}

fn tool(name: &str, description: &str) -> Value {
    json!({ "name": name, "description": description, "input_schema": { "type": "object", "required": ["id"] } })
}

fn said(role: &str, content: impl Into<Value>) -> Value {
    json!({ "role": role, "content": content.into() })
}

fn marked(text: &str) -> Value {
    json!([{ "type": "text", "text": text, "cache_control": { "type": "ephemeral", "ttl": "1h" } }])
}

#[tokio::test]
async fn a_chats_request_reads_alike_in_every_dialect() {
    for dialect in Dialect::ALL {
        let world = World::speaking(dialect).await;
        world.change(|options| options.system = "Be brief.\nBe kind.".into());
        world.provider.will_say(Reply::new().reads("in.txt").calls("read_file", r#"{"no":1}"#));
        world.turn("Read 東京").await;
        let last = ExchangeId::Stored(2);
        let [tools, system, messages, settings] =
            [Tools, System, Messages, Settings].map(|section| lines(&world, last, section).join("\n"));
        assert_holds!(tools, "read_file", "called 2×, 1 broken");
        assert_holds!(system, "\nBe brief.\nBe kind.");
        assert_holds!(messages, "\nRead 東京\n", "+ assistant", "call read_file path: \"in.txt\"");
        assert_holds!(messages, "result of read_file old content");
        assert_holds!(settings, "test-model");
        assert_lacks!(settings + &messages, "Be brief");
        let changed = changes(&world, last);
        assert_eq!([&changed[0], &changed[1], &changed[3]], [""; 3], "{dialect:?}");
        assert!(changed[2].ends_with(" new") && !changed[2].contains(','), "{dialect:?}: {changed:?}");
    }
}

#[tokio::test]
async fn each_change_is_marked_in_place_and_a_moved_cache_marker_is_none() {
    let world = World::new().await;
    world.provider.will_say(Reply::new().calls_as("toolu_of_the_edit", "Edit", "{}"));
    let call = json!([{ "type": "tool_use", "id": "toolu_of_the_edit", "name": "Edit", "input": {} }]);
    let image = json!({ "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": "AAAA" } });
    let result = json!([{ "type": "tool_result", "tool_use_id": "toolu_of_the_edit", "content": "No id", "is_error": true }, image]);
    let prompt = "<system-reminder>Secret context</system-reminder>\nFix it";
    let first = json!({
        "model": "m", "max_tokens": 9, "system": "One\nIt is Monday\nThree",
        "tools": [tool("Ask", "Asks"), tool("Edit", "Edits"), tool("Find", "Finds"), tool("Write", "Writes")],
        "messages": [said("user", marked(prompt)), said("assistant", "Sure"), said("user", "Old"), said("assistant", "Yes"), said("user", "Go")],
    });
    let second = json!({
        "model": "m", "max_tokens": 10, "system": marked("One\nIt is Tuesday\nThree"),
        "tools": [tool("Edit", "Edits"), tool("Find", "Finds more"), tool("New", "Is new"), tool("Ask", "Asks")],
        "messages": [said("user", prompt), said("assistant", "Sure"), said("user", "Go"), said("assistant", call), said("user", result)],
    });
    let last = tapped(&world, "/v1/messages", &[first, second]).await;
    let summary =
        ["1 added, 1 changed, 1 moved, 1 removed", "1 line added, 1 line removed", "2 new, 2 dropped", "1 changed"];
    assert_eq!(changes(&world, last), summary);
    let [tools, system, messages, settings] =
        [Tools, System, Messages, Settings].map(|section| lines(&world, last, section));
    assert_holds!(
        tools.join("\n"),
        "Edit Edits called 1×, 1 broken\n",
        "- Finds\n+ Finds more\n",
        "- Write Writes removed"
    );
    assert_holds!(tools.join("\n"), "+ New Is new added", "~ Ask Asks moved");
    assert_eq!(system[1..], ["One", "- It is Monday", "+ It is Tuesday", "Three", "── cache marker, 1h ──"]);
    assert_eq!(messages[1..3], ["context Secret context 14 B", "Fix it"]);
    assert!(messages[0].starts_with("user #0"), "{messages:?}");
    assert_holds!(messages.join("\n"), "- user Old dropped", "result of Edit No id failed", "file image/png 3 B");
    assert_eq!(settings, ["model \"m\"", "~ max_tokens changed", "- 9", "+ 10"]);

    for (path, section, text) in
        [("messages[2]", Messages, "user"), ("system", System, "Monday"), ("tools[2].name", Tools, "New")]
    {
        let place = world.client.inspector.request_outline(last, path).unwrap().found.unwrap();
        let mut request = PageRequest::of(TextSource::Sent { exchange: last, section: place.section }, 100, 500);
        request.viewport.mark = Some(Mark(place.at, place.at + 1));
        let page = world.client.inspector.page(&request).unwrap();
        assert_eq!(place.section, section);
        assert_holds!(Line::text(&page.lines[page.marked.unwrap()]), text);
    }
    let copy = world.client.inspector.source_text(TextSource::Sent { exchange: last, section: Tools }, None).unwrap();
    assert_holds!(copy, "Find\n  Finds more\n", "\"required\"");
    assert_lacks!(copy, "Write");
}

#[tokio::test]
async fn a_request_that_goes_on_from_a_stored_response_has_dropped_nothing() {
    let world = World::speaking(Dialect::OpenaiResponses).await;
    let tools = json!([{ "type": "function", "name": "find", "parameters": {} }]);
    let first = json!({ "model": "m", "tools": tools, "input": [said("developer", "Be brief"), said("user", "Go")] });
    let goes_on = json!({ "model": "m", "previous_response_id": "r", "input": [said("user", "More")] });
    let last = tapped(&world, "/v1/responses", &[first, goes_on.clone(), goes_on]).await;
    let second = world.tapped(3).await[1].id;
    assert_eq!(changes(&world, second)[..3], ["", "", "1 new"]);
    assert_eq!(changes(&world, last)[..3], ["", "", "1 new"]);
}

#[tokio::test]
async fn a_cache_point_is_a_marker_and_a_body_for_no_model_has_no_sections() {
    let world = World::speaking(Dialect::BedrockConverse).await;
    let point = json!({ "cachePoint": { "type": "default" } });
    let request = json!({ "system": [{ "text": "Be brief" }, point], "messages": [said("user", json!([{ "text": "Go" }, point]))] });
    let last = tapped(&world, "/model/m/converse-stream", &[json!(["odd"]), request]).await;
    assert_eq!(lines(&world, last, System)[1..], ["Be brief", "── cache marker ──"]);
    assert_eq!(lines(&world, last, Messages)[1..], ["Go", "── cache marker ──"]);
    assert_eq!(lines(&world, last, Settings), ["model \"m\""]);
    assert_eq!(changes(&world, world.tapped(2).await[0].id), [""; 0]);
}

async fn a_long_request_reads_folds_and_leads_to_its_changes(platform: Platform) {
    const TOOLS: &str = "[aria-label='Tools of the request']";
    const MESSAGES: &str = "[aria-label='Messages of the request']";
    let world = World::new().await;
    let roles = ["user", "assistant"];
    let messages: Vec<_> =
        (0..2001).map(|number| said(roles[number % 2], format!("<b>Message {number}</b>"))).collect();
    let tools: Vec<_> = (0..300).map(|number| tool(&format!("tool_{number}"), "Works\nin detail")).collect();
    let first = json!({ "model": "m", "tools": tools, "messages": messages[..1999] });
    let mut second = json!({ "model": "m", "tools": tools, "messages": messages });
    second["tools"].as_array_mut().unwrap().remove(200);
    tapped(&world, "/v1/messages", &[first, second]).await;
    let window = Window::open_on(platform, &world.home()).await;
    window.click_on("nav .captures button", "").await;
    window.click("Table").await;
    window.click("Request").await;
    window.click_on("main [role=option]:last-child", "").await;
    window.sees(MESSAGES, "<b>Message 2000</b>").await;
    window.sees(&format!("{TOOLS} .removed"), "tool_200").await;
    assert!(window.texts("aside [role=treeitem]").await.len() < 200);

    window.click_on(&format!("{TOOLS} [role=treeitem]"), "tool_201").await;
    window.sees(TOOLS, "\"required\"").await;
    assert_eq!(window.audit("a readable request").await, "");
    window.press(ENTER).await;
    window.counts(&format!("{TOOLS} [aria-expanded=true]"), 0).await;
    for (css, text) in [(TOOLS, "tool_200"), (MESSAGES, "#1999")] {
        window.click("Next change").await;
        window.sees(&format!("{css} [aria-selected=true]"), text).await;
    }
    window.click_on("aside [role=radio]", "Changes since").await;
    window.sees("[aria-label='Request changes']", "tool_200").await;
    window.click("JSON").await;
    window.sees("[aria-label='Request body']", "tool_0").await;
    window.close().await;
}
