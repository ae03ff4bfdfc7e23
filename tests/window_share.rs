//! The player in Chromium, which can reach nothing but loopback, and Share in the window.

use blockstop_wire::Dialect;
use serde_json::json;

use crate::share::{export, har_of, import};
use crate::support::browser::{ENTER, Platform, Window};
use crate::support::eventually;
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::window::{CHAT, RAW, SNAPSHOT, open_on};
use crate::{assert_holds, assert_lacks};

const MESSAGES: &str = "[aria-label=Messages]";

fn address(world: &World, file: &str) -> String {
    format!("file://{}", world.path(file).display())
}

async fn scrub(window: &Window, position: u32) {
    let slider = "const slider = document.querySelector('[aria-label=Position]')";
    window
        .script(&format!(
            "{slider}; slider.value = {position}; slider.dispatchEvent(new Event('input', {{ bubbles: true }}))"
        ))
        .await;
}

#[tokio::test]
#[ignore = "opens Chromium"]
async fn hostile_text_in_every_field_stays_text_and_loads_nothing() {
    let world = World::new().await;
    let canary = &world.provider.url;
    let hostile = |field: &str| {
        format!(
            "{field}</script></title><img src={canary} onerror=alert(1)><script>top.owned=1</script><!--<script>%DATA%$&\u{2028}"
        )
    };
    let markdown = format!(
        "{}\n\n![a]({canary}/a.png) [link](javascript:top.owned=1) $x<y$\n\n```{}\n<b>code</b>\n```",
        hostile("text"),
        hostile("lang")
    );
    let reply =
        Reply::new().thinks(&hostile("thinking"), "sealed").holds(json!({ "type": hostile("block") })).says(&markdown);
    let reply = reply
        .calls_as("call_1", &hostile("name"), json!({ hostile("key"): hostile("value") }))
        .calls("t", hostile("input"));
    let stream = String::from_utf8(reply.stops("<i>stop</i>").speak(Dialect::Anthropic).bytes()).unwrap();
    let stream = stream.replace(r#""id":"msg_1""#, &format!(r#""id":"msg_1","model":{}"#, json!(hostile("model"))));
    let tools = json!([{ "name": hostile("name"), "description": hostile("description"), "input_schema": {} }]);
    let mut request = json!({ "system": hostile("system"), "tools": tools, "messages": [{ "role": "user", "content": hostile("prompt") }] });
    let first = (request.clone(), 200, stream.into_bytes());
    let call = json!({ "type": "tool_use", "id": "call_1", "name": hostile("name"), "input": {} });
    let result = json!({ "type": "tool_result", "tool_use_id": "call_1", "content": hostile("result") });
    let answer = [json!({ "role": "assistant", "content": [call] }), json!({ "role": "user", "content": [result] })];
    request["messages"].as_array_mut().unwrap().extend(answer);
    let refusal = json!({ "type": "error", "error": { "type": "<u>kind</u>", "message": hostile("error") } });
    import(&world, har_of("/v1/messages", &[first, (request, 500, refusal.to_string().into())]));
    let title = hostile("title");
    let args = ["--capture", "--format", "player", "--with-system-prompt", "--with-tools", "--title", &title];
    world.put("player.html", export(&world, &args).await.out);

    let window = Window::browse(&address(&world, "player.html")).await;
    window.script("addEventListener('securitypolicyviolation', () => (top.owned = 'blocked'))").await;
    window.sees("h1", "title</script></title><img").await;
    window.script("document.querySelectorAll('[aria-expanded=false]').forEach((fold) => fold.click())").await;
    for field in ["prompt", "model", "system", "description", "thinking", "block", "text", "name", "result", "error"] {
        window.sees(MESSAGES, &format!("{field}</script></title><img")).await;
    }
    window.sees(RAW, "input</script>").await;
    window.click_on(&format!("{MESSAGES} button"), "key</script>").await;
    window.sees(SNAPSHOT, "key</script>").await;
    window.sees("[aria-label=Result]", "result</script>").await;
    window.click_on("nav button", "Findings").await;
    window.sees("[aria-label=Findings]", "error</script>").await;
    window.script("document.querySelectorAll('a:not([title^=http])').forEach((link) => link.click())").await;

    let state =
        "return [top.owned ?? null, document.scripts.length, document.querySelectorAll('img, u, [onerror]').length,
        performance.getEntriesByType('resource').filter(({ name }) => !name.startsWith('data:')).length]";
    assert_eq!(window.script(state).await, json!([null, 2, 0, 0]));
    // Even a script that got in could send nothing.
    window.script(&format!("fetch('{canary}').catch(() => undefined)")).await;
    eventually("the request to be blocked", async || {
        (window.script("return top.owned").await == "blocked").then_some(())
    })
    .await;
    assert!(world.provider.requests().is_empty());
    window.close().await;
}

#[tokio::test]
#[ignore = "opens Chromium"]
async fn a_player_scrubs_and_plays_on_a_phone_and_in_a_sandboxed_frame() {
    let world = World::new().await;
    world.put("player.html", export(&world, &["--demo", "4"]).await.out);
    world.put("page.html", "<main><h1>A post</h1><iframe src=player.html sandbox=allow-scripts width=900 height=640>");
    let window = Window::browse(&address(&world, "page.html")).await;
    window.enter_frame().await;
    window.click_on("nav button", "Findings").await;
    window.sees("[aria-label=Findings]", "connection-dropped").await;
    window.click("Calls").await;
    scrub(&window, 4).await;
    window.sees("aside", "will grow here").await;
    assert_lacks!(window.sees(MESSAGES, "I'll").await, "that up.", "Request 2");
    scrub(&window, 10).await;
    let before = window.sees(RAW, "{\"qu").await;
    window.click("Step forward").await;
    let newest = eventually("a fragment", async || {
        let after = window.texts(RAW).await.pop()?;
        after.strip_prefix(&before).filter(|added| !added.is_empty()).map(String::from)
    });
    assert_eq!(vec![newest.await], window.texts(".is-newest").await);

    window.script("const speed = document.querySelector('select'); speed.value = 10; speed.dispatchEvent(new Event('change'))").await;
    window.click("Play").await;
    window.sees(MESSAGES, "and is never sent.").await;
    window.sees(SNAPSHOT, "limit: 3").await;

    window.visit(&address(&world, "player.html")).await;
    window.narrow_to(360).await;
    window.sees(SNAPSHOT, "query: \"what a dropped conn").await;
    window.sees("aside", "cut at byte 30").await;
    window.sees("nav", "Chat").await;
    assert_eq!(window.script("return document.querySelector('main').scrollWidth").await, 360);
    assert_eq!(window.audit("the player").await, "");
    window.close().await;
}

#[tokio::test]
#[ignore = "opens Chromium"]
async fn share_shows_what_the_file_will_hold_and_saves_just_that() {
    let world = World::new().await;
    world.change(|options| options.system = "Guard the wombat.".into());
    world.provider.will_say(Reply::new().writes("a.txt", "For Zorblatt Works"));
    let window = open_on(Platform::Browser, &world).await;
    world.permit("write_file", blockstop_engine::saved::options::Permission::Allow);
    window.type_message(&format!("Write to Zorblatt{ENTER}")).await;
    window.sees(CHAT, "Done.").await;

    window.click("This chat").await;
    window.click("Share…").await;
    let contents = "[aria-label='What is in it']";
    assert_lacks!(window.sees(contents, "For Zorblatt Works").await, "wombat");
    window.fill("Text 1", "zorblatt").await;
    window.fill("Replacement 1", "Example").await;
    window.click("Include the system prompt").await;
    window.click("Keep request 2").await;
    window.sees(contents, "Guard the wombat.").await;
    assert_holds!(window.sees(contents, "left out").await, "For Example Works");
    window.click("Save the file…").await;

    let file = window.downloaded("Write to Example.html").await;
    assert_lacks!(std::fs::read_to_string(&file).unwrap(), "Zorblatt", "Done.");
    window.visit(&format!("file://{}", file.display())).await;
    window.sees(SNAPSHOT, "For Example Works").await;
    window.close().await;
}
