//! The real window. These need Xvfb and WebKitWebDriver, so only `scripts/test` runs them unasked.

use blockstop_app::traffic::capture_list;
use serde_json::json;

use crate::support::browser::{ENTER, Platform, Window};
use crate::support::eventually;
use crate::support::provider::{Answer, End, Provider};
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::{assert_holds, assert_lacks};

crate::test_on_both_platforms!(
    a_snapshot_grows_is_cut_is_retried_and_the_conversation_survives_a_restart,
    a_first_start_has_the_demo_agent_and_shows_interleaved_calls_side_by_side,
    a_key_entered_with_no_keychain_stays_in_memory_and_does_not_follow_a_change_of_host,
    model_markup_stays_text_and_confirming_japanese_does_not_send,
    a_dropped_har_file_opens_on_its_first_broken_call_and_a_finding_leads_to_its_event,
);

pub const SNAPSHOT: &str = "[aria-label=Inspector] [aria-label=Snapshot]";
pub const RAW: &str = "[aria-label=Inspector] [aria-label='Raw input']";
pub const CHAT: &str = "[aria-label=Chat]";

/// Opens the window on the world's conversation.
pub async fn open(world: &World) -> Window {
    open_on(Platform::Desktop, world).await
}

pub async fn open_on(platform: Platform, world: &World) -> Window {
    world.engine.conversations.select(Some(world.id)).unwrap();
    let window = Window::open_on(platform, &world.home()).await;
    window.sees("main", "test-model").await;
    window
}

async fn a_snapshot_grows_is_cut_is_retried_and_the_conversation_survives_a_restart(platform: Platform) {
    let world = World::new().await;
    let content = "Asakusa early, then the river walk and the museums in Ueno";
    let spoken = Reply::text("I'll save the **plan**.").writes("plan.md", content).speak(world.dialect);
    let gates = ["Asak", "river", "museums"].map(|word| spoken.after(&word[..4]));
    world.provider.will(Answer::gated(&spoken, &gates)).will(&spoken).will_say(Reply::text("Saved."));
    let window = open_on(platform, &world).await;
    window.type_message(&format!("Plan my trip{ENTER}")).await;

    let mut states = vec![window.sees(SNAPSHOT, "Asak").await];
    for word in ["rive", "muse"] {
        assert_lacks!(states.last().unwrap(), word);
        world.provider.release();
        states.push(window.sees(SNAPSHOT, word).await);
    }
    assert!(states.is_sorted_by(|before, after| before.len() < after.len()));
    window.sees(RAW, r#"{"path":"plan.md","content":"Asak"#).await;
    window.reload().await;
    assert_eq!(window.sees(SNAPSHOT, "muse").await, states[2]);

    window.click("Cut connection").await;
    world.provider.hung_up().await;
    assert_holds!(window.sees(CHAT, "lost its connection").await, "into write_file", "No file was changed");
    window.click("History").await;
    assert_lacks!(window.sees("[aria-label='Next request']", "Plan my trip").await, "Asak");
    assert_eq!(world.provider.requests().len(), 1);

    window.click("Retry").await;
    window.sees("[aria-label='Changes to approve']", "Ueno").await;
    window.click("Input").await;
    window.sees("[aria-label='Input to approve']", "Ueno\"").await;
    assert_eq!(world.file("plan.md"), None);
    window.click("Approve").await;
    window.sees(CHAT, "Saved.").await;
    window.sees("main", "Send").await;
    assert_eq!(world.file("plan.md").unwrap(), content);
    window.type_message("A draft").await;
    eventually("the draft", async || {
        (world.engine.conversations.get(world.id).unwrap().draft == "A draft").then_some(())
    })
    .await;
    let before = window.sees(CHAT, "Saved.").await;
    window.close().await;

    let window = open_on(platform, &world).await;
    assert_eq!(window.sees(CHAT, "Saved.").await, before);
    window.sees("[aria-label=Message]", "A draft").await;
    window.click("Inspect").await;
    window.sees("[aria-label=Inspector]", "its block never stopped").await;
    assert_eq!(window.sees(SNAPSHOT, "muse").await, states[2]);
    assert_eq!(world.provider.requests().len(), 3);
    window.close().await;
}

async fn a_first_start_has_the_demo_agent_and_shows_interleaved_calls_side_by_side(platform: Platform) {
    let root = tempfile::tempdir().unwrap();
    let window = Window::open_on(platform, &root.path().join("home")).await;
    window.sees("main", "Demo agent · scripted").await;
    assert_eq!(window.script("return document.activeElement.getAttribute('aria-label')").await, "Message");
    window.click("Run two searches at once: the snapshot tree, and keychain storage").await;
    let both = async || {
        Some(window.texts(RAW).await).filter(|raw| raw.len() == 2 && raw[0].contains("snap") && raw[1].contains("keyc"))
    };
    let both = eventually("both calls", both).await;
    assert!(!both[0].contains("key") && !both[1].contains("snap"));
    window.sees(CHAT, "has these sections").await;
    window.close().await;
}

async fn a_key_entered_with_no_keychain_stays_in_memory_and_does_not_follow_a_change_of_host(platform: Platform) {
    let world = World::new().await;
    let other = Provider::start(world.dialect).await;
    let window = Window::open_on(platform, &world.home()).await;
    for (provider, key) in [(&world.provider, Some("sk-window-0123456789")), (&other, None)] {
        window.click("Settings").await;
        window.fill("Base URL", &provider.url).await;
        if let Some(key) = key {
            window.fill("API key", key).await;
            window.click("Extra headers and body fields").await;
            window.click("Add a header").await;
            window.fill("Header name", "X-Team").await;
            window.fill("Header value", "header-value-1").await;
        } else {
            window.click("Save").await;
            window.sees("[role=dialog]", "The header x-team needs a value").await;
            window.click("Remove the header").await;
        }
        window.sees("[role=dialog]", "in memory only").await;
        window.click("Save").await;
        window.sees("main", &provider.url["http://".len()..]).await;
        eventually("the dialog to close", async || window.texts("[role=dialog]").await.is_empty().then_some(())).await;
        window.type_message(&format!("Hello{ENTER}")).await;
        let request = eventually("the request", async || provider.requests().pop()).await;
        assert_eq!(request.headers.get("x-api-key").map(String::as_str), key);
        assert_eq!(request.headers.get("x-team").map(String::as_str), key.and(Some("header-value-1")));
    }
    window.close().await;
    assert_lacks!(world.stored_bytes(), "sk-window-0123456789", "header-value-1");
}

async fn model_markup_stays_text_and_confirming_japanese_does_not_send(platform: Platform) {
    let world = World::new().await;
    let markup = "<img src=x onerror=alert(1)> ![leak](http://127.0.0.1:9/a) &amp; `<b>`\n\n<script>1</script>";
    let spoken = Reply::text(markup).calls("<i>name</i>", json!({ "<u>": "<s>" })).speak(world.dialect);
    world.provider.will(Answer::cut(&spoken, spoken.before_stop(), End::Hang));
    let window = open_on(platform, &world).await;
    window.type_message("tenki").await;
    let confirm = "const box = document.querySelector('textarea');
        box.dispatchEvent(new CompositionEvent('compositionend', { bubbles: true }));
        box.dispatchEvent(new KeyboardEvent('keydown', { key: 'Enter', keyCode: 229, bubbles: true }));";
    window.script(confirm).await;
    window.type_message(&format!(" desu{ENTER}")).await;
    assert_holds!(
        window.sees(CHAT, "<i>name</i>").await,
        "<img src=x onerror=alert(1)> Image: leak & <b>",
        "<script>1</script>"
    );
    window.sees(SNAPSHOT, "<u>: \"<s>\"").await;
    assert!(window.texts("body :is(img, script, u, s)").await.is_empty());
    assert_eq!(world.provider.requests()[0].body["messages"][0]["content"][0]["text"], "tenki desu");
    window.close().await;
}

#[tokio::test]
#[ignore = "opens the real window"]
async fn an_unwritable_data_folder_is_named_and_the_prompt_outlasts_it() {
    let root = tempfile::tempdir().unwrap();
    let home = root.path().join("home");
    std::fs::write(&home, "a file in the way").unwrap();
    let window = Window::open(&home).await;
    window.type_message(&format!("My prompt{ENTER}")).await;
    window.sees("[role=alert]", "home cannot be written").await;
    std::fs::remove_file(&home).unwrap();
    window.click("Try again").await;
    window.sees("main", "Demo agent").await;
    window.sees("[aria-label=Message]", "My prompt").await;
    window.sees("nav", "Ctrl K").await;
    window.close().await;
}

async fn a_dropped_har_file_opens_on_its_first_broken_call_and_a_finding_leads_to_its_event(platform: Platform) {
    let world = World::new().await;
    world.put("agent.har", crate::imports::har().await);
    let window = Window::open_on(platform, &world.home()).await;
    window.drop_file(&world.path("agent.har")).await;
    window.sees("main [aria-selected=true]", "entry 3 of agent.har").await;
    window.sees("[aria-label=Inspector]", "does not fit its schema: at /path").await;
    window.sees(SNAPSHOT, "path: 7").await;
    window.click("Request").await;
    window.sees("[aria-label='Messages of the request']", "user").await;
    window.click("JSON").await;
    window.sees("[aria-label='Request body']", "test-model").await;
    let place = window.sees("main li button:last-child", "Event 3").await;
    window.click(&place).await;
    window.sees("[aria-label='Event bytes']", "content_block_stop").await;

    window.click("Delete").await;
    window.sees("main", "Demo agent").await;
    window.click("Dismiss").await;
    eventually("the capture to go", async || capture_list(&world.engine).unwrap().captures.is_empty().then_some(()))
        .await;
    window.close().await;
}
