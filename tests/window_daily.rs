//! What a daily user reaches for in the window: find, set-ups, two answers side by side, and the appearance.

use blockstop_engine::window::{Appearance, TextSize, Theme};

use crate::support::browser::{ENTER, ESCAPE, PAGE_UP, Platform, Window};
use crate::support::eventually;
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::window::{CHAT, open_on};
use crate::{assert_holds, assert_lacks};

crate::test_on_both_platforms!(
    find_reaches_a_message_that_is_not_on_the_page_and_go_to_latest_comes_all_the_way_back,
    a_setup_is_saved_and_starts_a_chat_and_another_model_answers_beside_it,
    the_theme_and_the_text_size_outlast_a_reload,
    a_chat_that_waits_for_approval_has_its_own_mark_and_one_key_leads_there,
    a_chat_goes_on_following_when_its_end_shrinks_and_grows_and_stops_for_the_user,
);

const AT_END: &str =
    "((at) => at.scrollHeight - at.scrollTop - at.clientHeight < 8)(document.querySelector('.scroller'))";

async fn holds(window: &Window, condition: &str) {
    eventually(condition, async || (window.script(&format!("return {condition}")).await == true).then_some(())).await;
}

async fn find_reaches_a_message_that_is_not_on_the_page_and_go_to_latest_comes_all_the_way_back(platform: Platform) {
    let world = World::new().await;
    for number in 0..90 {
        let rare = if number % 80 == 2 { "A **rare** 言葉." } else { "" };
        world.provider.will_say(Reply::text(&format!("Answer {number}.\n\n{}{rare}", "A line.\n\n".repeat(30))));
        world.turn(&format!("Question {number}.")).await;
    }
    let window = open_on(platform, &world).await;
    assert_lacks!(window.sees(CHAT, "Answer 89.").await, "Answer 2.");
    window.shortcut("f", "[role=search] input").await;
    window.press("rare 言葉").await;
    window.sees("[role=search]", "2 of 2").await;
    window.press(ENTER).await;
    window.sees("[role=search]", "1 of 2").await;
    let marked = "[...CSS.highlights.get('current-match') ?? []].some((range) => String(range) === 'rare 言葉' \
        && range.startContainer.parentElement.closest('.entry').textContent.includes('Answer 2.') \
        && range.getBoundingClientRect().top > 48 && range.getBoundingClientRect().bottom < innerHeight)";
    holds(&window, marked).await;
    window.press(ESCAPE).await;
    holds(&window, "CSS.highlights.size === 0 && document.activeElement.ariaLabel === 'Message'").await;

    window.click("Go to the latest").await;
    window.sees(CHAT, "Answer 89.").await;
    holds(&window, AT_END).await;

    window.shortcut("k", "[role=combobox]").await;
    window.press("answer").await;
    window.click_on("[role=option]", "Show more hits in chats").await;
    window.sees("#palette", "80 shown").await;
    window.close().await;
}

async fn a_setup_is_saved_and_starts_a_chat_and_another_model_answers_beside_it(platform: Platform) {
    let world = World::new().await;
    world.change(|options| options.system = "Be brief.".into());
    world.turn("An earlier chat").await;
    let models = Answer::http(200, "application/json", r#"{"data": [{"id": "another-model"}]}"#);
    world.provider.refuses(models, |request| request.path.contains("/models"));
    world.provider.will_say(Reply::text("First answer")).will_say(Reply::text("Second answer"));
    let window = open_on(platform, &world).await;
    window.click_on("main header button", "test-model").await;
    window.fill("Temperature", "0.3").await;
    window.click("Save as a set-up…").await;
    window.press(&format!("短く{ENTER}")).await;
    window.sees("main header", "短く · test-model").await;
    window.press(ESCAPE).await;

    window.click("New").await;
    window.sees("main", "Start from a set-up").await;
    window.click("短く").await;
    window.sees("main header", "短く · test-model").await;
    window.type_message(&format!("Question{ENTER}")).await;
    window.sees(CHAT, "First answer").await;
    assert_holds!(world.provider.last().text, "Be brief.", r#""temperature":0.3"#);

    window.click_on("[title='Regenerate with another model']", "").await;
    window.sees("#models", "another-model").await;
    window.press(&format!("another{ENTER}")).await;
    window.sees("[aria-label='The current answer']", "Second answer").await;
    window.sees("[aria-label='The other answer']", "First answer").await;
    window.sees("main header", "another-model").await;
    window.click_on("[aria-label='The other answer'] button:enabled", "Go on with this one").await;
    assert_lacks!(window.sees(CHAT, "1 / 2").await, "Second answer");
    window.sees("main header", "短く · test-model").await;
    window.close().await;
}

async fn the_theme_and_the_text_size_outlast_a_reload(platform: Platform) {
    let world = World::new().await;
    let window = open_on(platform, &world).await;
    window.click("Settings").await;
    window.click("Appearance").await;
    window.click("Dark").await;
    window.click("Larger").await;
    let chosen = Appearance { theme: Theme::Dark, text_size: TextSize::Larger };
    eventually("the choice", async || (world.engine.window.appearance().unwrap() == chosen).then_some(())).await;
    window.reload().await;
    let shown = "getComputedStyle(document.body).backgroundColor === 'rgb(16, 18, 22)' \
        && [...document.querySelectorAll('textarea')].some((box) => getComputedStyle(box).fontSize === '18px')";
    holds(&window, shown).await;
    window.close().await;
}

async fn a_chat_that_waits_for_approval_has_its_own_mark_and_one_key_leads_there(platform: Platform) {
    let world = World::new().await;
    world.provider.will_say(Reply::new().writes("in.txt", "new"));
    let window = open_on(platform, &world).await;
    window.type_message(&format!("Go{ENTER}")).await;
    window.counts("nav [aria-label='waiting for you']", 1).await;
    window.click("New").await;
    window.sees("main", "Watch each tool call").await;
    window.counts("nav [aria-label=running]", 0).await;
    window.command("j").await;
    window.sees("[aria-label='Changes to approve']", "- old content").await;
    window.click("Stop").await;
    window.counts("nav [aria-label='waiting for you']", 0).await;
    window.close().await;
}

async fn a_chat_goes_on_following_when_its_end_shrinks_and_grows_and_stops_for_the_user(platform: Platform) {
    let world = World::new().await;
    let long = "A line\n".repeat(40);
    world
        .provider
        .will_say(Reply::text(&long).writes("a.txt", &long))
        .will_say(Reply::text(&long).writes("b.txt", &long));
    let window = open_on(platform, &world).await;
    window.type_message(&format!("Go{ENTER}")).await;
    window.sees("[aria-label='Changes to approve']", "a.txt is new").await;
    let reflow = "const log = document.querySelector('.log'); log.style.marginBottom = '-200px'; \
        void log.parentElement.scrollTop; log.style.marginBottom = ''";
    window.script(reflow).await;
    window.shortcut("j", "[data-waiting]").await;
    window.press("y").await;
    window.sees("[aria-label='Changes to approve']", "b.txt is new").await;
    holds(&window, AT_END).await;

    window.script("document.querySelector('.scroller').focus()").await;
    window.press(PAGE_UP).await;
    window.counts("[aria-label='Go to the latest']", 1).await;
    window.close().await;
}
