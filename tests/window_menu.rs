//! The context menu, and the sizes of the inspector's panes.

use serde_json::json;

use crate::support::browser::{CONTROL, ENTER, ESCAPE, Platform, Window};
use crate::support::eventually;
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::window::{CHAT, RAW, SNAPSHOT, open, open_on};

crate::test_on_both_platforms!(
    a_right_click_offers_the_actions_of_what_was_clicked_and_the_keyboard_reaches_them,
    panes_take_the_height_of_their_text_and_a_turn_of_text_alone_shows_it,
);

const ITEMS: &str = "[aria-label='Context menu'] [role=menuitem]";
const MESSAGE: &str = "[aria-label=Message]";
const MENU_KEYS: &str = "\u{e008}\u{e03a}";
const END: &str = "\u{e010}";

async fn right_click(window: &Window, css: &str) {
    let script = format!(
        "const target = document.querySelector({css:?});
         const {{ x, y }} = target.getBoundingClientRect();
         target.dispatchEvent(new MouseEvent('contextmenu', {{ bubbles: true, cancelable: true, clientX: x, clientY: y }}))"
    );
    window.script(&script).await;
}

/// The menu is among the last things that the page loads.
async fn open_menu(window: &Window, css: &str) -> Vec<String> {
    eventually("the menu", async || {
        right_click(window, css).await;
        let items: Vec<_> = window.texts(ITEMS).await.iter().map(|item| item.trim().to_owned()).collect();
        (!items.is_empty()).then_some(items)
    })
    .await
}

async fn a_right_click_offers_the_actions_of_what_was_clicked_and_the_keyboard_reaches_them(platform: Platform) {
    let world = World::new().await;
    world.put("a.txt", "The file's text");
    world.provider.will_say(Reply::new().reads("a.txt")).will_say(Reply::text("See [this](https://example.com/)."));
    world.turn("Go").await;
    let window = open_on(platform, &world).await;
    window.sees(&format!("{CHAT} .card"), "The file's text").await;
    assert_eq!(open_menu(&window, ".card b").await, ["Inspect this call", "Copy the input", "Copy the result"]);
    window.press(ESCAPE).await;
    window.counts(ITEMS, 0).await;
    assert_eq!(open_menu(&window, "main a").await[..3], ["Open the link", "Copy the link", "Copy the reply"]);
    window.press(ESCAPE).await;

    right_click(&window, MESSAGE).await;
    window.counts(ITEMS, if platform == Platform::Browser { 0 } else { 4 }).await;
    window.press(ESCAPE).await;

    open_menu(&window, "nav [aria-current=true]").await;
    window.click("Pin").await;
    window.counts("nav button:has([aria-label=pinned])", 1).await;
    window.script("document.querySelector('nav [aria-current=true]').focus()").await;
    window.press(MENU_KEYS).await;
    window.sees(ITEMS, "Unpin").await;
    window.press(END).await;
    window.sees(&format!("{ITEMS}:focus"), "Delete").await;
    window.press(ENTER).await;
    window.sees("body", "Undo").await;
    window.close().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "opens the real window"]
async fn a_fields_menu_cuts_and_pastes_and_leaves_a_rename_open() {
    let world = World::new().await;
    world.turn("Tokyo").await;
    let window = open(&world).await;
    window.type_message(&format!("Kyoto{CONTROL}a")).await;
    open_menu(&window, MESSAGE).await;
    window.click("Cut").await;
    eventually("the cut", async || (window.texts(MESSAGE).await == [""]).then_some(())).await;

    open_menu(&window, "nav [aria-current=true]").await;
    window.click("Rename").await;
    window.sees("[aria-label=Title]:focus", "Tokyo").await;
    open_menu(&window, "[aria-label=Title]").await;
    window.click("Paste").await;
    window.press(ENTER).await;
    window.sees("nav", "Kyoto").await;
    window.close().await;
}

async fn panes_take_the_height_of_their_text_and_a_turn_of_text_alone_shows_it(platform: Platform) {
    let world = World::new().await;
    world.put("long.txt", "A line\n".repeat(200));
    world.provider.will_say(Reply::new().reads("long.txt"));
    world.turn("Go").await;
    let window = open_on(platform, &world).await;
    let result = "[aria-label=Inspector] [aria-label=Result]";
    window.sees(result, "A line").await;
    let lines = format!(
        "return {}.map((css) => document.querySelector(css).clientHeight / 20)",
        json!([SNAPSHOT, RAW, result])
    );
    eventually("the result to get the height that the input leaves", async || {
        let [snapshot, raw, result]: [f64; 3] = serde_json::from_value(window.script(&lines).await).ok()?;
        (snapshot == 3.0 && raw == 1.0 && result > 10.0).then_some(())
    })
    .await;

    world.provider.will_say(Reply::text("Nothing but words."));
    window.type_message(&format!("And now?{ENTER}")).await;
    window.sees("[aria-label=Inspector] [aria-label=Text]", "Nothing but words.").await;
    window.close().await;
}
