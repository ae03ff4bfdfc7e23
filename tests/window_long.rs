//! A reply that is too long to draw at once.

use serde_json::Value;

use crate::support::browser::{ENTER, Platform, Window};
use crate::support::eventually;
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::window::open_on;
use crate::{assert_holds, assert_lacks};

crate::test_on_both_platforms!(
    a_long_text_is_drawn_only_near_the_view_yet_all_of_it_is_found_and_selected,
    a_long_table_has_one_header_and_columns_that_line_up,
    any_of_a_thousand_calls_can_be_reached_in_the_chat_and_the_inspector,
);

async fn showing(platform: Platform, world: &World, reply: Reply) -> Window {
    world.provider.will_say(reply);
    world.turn("Go").await;
    open_on(platform, world).await
}

async fn until(window: &Window, what: &str, script: &str) {
    eventually(what, async || (window.script(&format!("return {script}")).await == Value::Bool(true)).then_some(()))
        .await;
}

async fn a_long_text_is_drawn_only_near_the_view_yet_all_of_it_is_found_and_selected(platform: Platform) {
    let section =
        |at: usize| format!("## Part {at}.\n\n{}\n\n- **天気{at}。**\n\n", "Some words. ".repeat(20 + at % 7 * 10));
    let world = World::new().await;
    let window = showing(platform, &world, Reply::text(&(0..400).map(section).collect::<String>())).await;
    window.sees("main h2:last-of-type", "Part 399.").await;
    assert_lacks!(window.texts("main h2").await.concat(), "Part 200.");

    let select = "getSelection().selectAllChildren(document.querySelector('.markdown'))";
    window.script(select).await;
    until(&window, "all of it selected", "String(getSelection()).split('天気').length === 401").await;
    window.script("getSelection().removeAllRanges()").await;

    window.shortcut("f", "[role=search] input").await;
    window.press("天気200。").await;
    let marked = "[...CSS.highlights.get('current-match') ?? []][0]";
    let is_shown = format!(
        "{marked}?.startContainer.parentElement.localName === 'strong' &&
         {marked}.getBoundingClientRect().top > 0 && {marked}.getBoundingClientRect().bottom < innerHeight"
    );
    until(&window, "the match, drawn and in view", &is_shown).await;
    window.press(ENTER).await;
    window.sees("[role=search]", "1 of 1").await;

    // Pages above it are drawn on the way up, and it must move only as far as the view does.
    let climb = format!(
        "const view = document.querySelector('.scroller'), page = {marked}.startContainer.parentElement.closest('[data-part]');
         const top = () => page.getBoundingClientRect().top, from = top();
         const frames = async () => {{ for (let n = 0; n < 4; n++) await new Promise(requestAnimationFrame) }};
         return (async () => {{
           for (let n = 0; n < 4; n++) {{ view.dispatchEvent(new WheelEvent('wheel', {{ deltaY: -500 }})); view.scrollTop -= 500; await frames() }}
           return top() - from;
         }})()"
    );
    let moved = window.script(&climb).await.as_f64().unwrap();
    assert!((moved - 2000.0).abs() < 8.0, "{moved}");
    assert_lacks!(window.texts("main h2").await.concat(), "Part 350.");
    window.close().await;
}

async fn a_long_table_has_one_header_and_columns_that_line_up(platform: Platform) {
    let row = |at: usize| format!("| {} | row {at}. |\n", "wide ".repeat(1 + at / 100));
    let table = format!("| Name | Place |\n| - | - |\n{}", (0..1000).map(row).collect::<String>());
    let world = World::new().await;
    let window = showing(platform, &world, Reply::text(&table)).await;
    window.sees("main td", "row 999.").await;
    window.script("document.querySelector('.scroller').scrollTop = 0").await;
    window.sees("main td", "row 0.").await;
    assert_eq!(window.texts("main th").await, ["Name", "Place"]);
    let lefts = "[...document.querySelectorAll('main td:last-child')].map((cell) => cell.getBoundingClientRect().left)";
    assert_eq!(window.script(&format!("return new Set({lefts}).size")).await, 1);
    window.close().await;
}

async fn any_of_a_thousand_calls_can_be_reached_in_the_chat_and_the_inspector(platform: Platform) {
    let world = World::new().await;
    let reply = (0..1000).fold(Reply::new(), |reply, at| reply.reads(&format!("file{at}.txt")));
    let window = showing(platform, &world, reply).await;
    window.sees("main .card", "file999.txt").await;
    assert!(window.texts("main .card").await.len() < 100);
    window.script("document.querySelector('.scroller').scrollTop = 0").await;
    window.click_on("main .card button", "file1.txt").await;
    window.sees("[aria-label='Raw input']", "file1.txt").await;
    window.click("950 later").await;
    window.sees("[aria-label='Raw input']", "file50.txt").await;
    assert_holds!(window.texts(".chips").await.concat(), "50 earlier", "#51", "900 later");
    window.close().await;
}
