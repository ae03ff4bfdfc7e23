//! The tap, triage and time travel in the real window.

use serde_json::json;

use crate::support::browser::{ENTER, LEFT, Platform, RIGHT, Window};
use crate::support::client::{ASKS, post, read};
use crate::support::eventually;
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::window::{CHAT, RAW, SNAPSHOT, open_on};
use crate::{assert_holds, assert_lacks};

crate::test_on_both_platforms!(
    the_one_broken_call_among_200_tapped_exchanges_is_found_and_stepped_to,
    pausing_a_live_stream_pauses_only_the_view,
);

const MOMENT: &str = "[aria-label=Timeline] .moment";

/// The URL in the line that the window offers to copy.
pub async fn offered_url(window: &Window) -> String {
    window.sees("code", "ANTHROPIC_BASE_URL=").await.split_once('=').unwrap().1.to_owned()
}

async fn the_one_broken_call_among_200_tapped_exchanges_is_found_and_stepped_to(platform: Platform) {
    let world = World::new().await;
    world.provider.overlook_rules();
    let window = Window::open_on(platform, &world.home()).await;
    window.click("Tap").await;
    window.fill("Upstream", &world.provider.url).await;
    window.fill("Port", &format!("0{ENTER}")).await;
    let url = offered_url(&window).await;
    for at in 1..=200 {
        let input =
            json!({ "order": at, "items": [{ "sku": "A-1", "count": 2 }], "note": "leave at the door" }).to_string();
        let input = if at == 137 { input.replace("2}]", "2}}") } else { input };
        world.provider.will_say(Reply::new().calls_as(&format!("call_{at}"), "place_order", input));
        read(post(&url, ASKS)).await;
    }
    window.click("Table").await;
    window.sees("main header", "200 responses").await;
    window.click("1 broken").await;
    eventually("one row", async || {
        (window.texts("[aria-label=Responses] [role=option]").await.len() == 1).then_some(())
    })
    .await;
    window.sees("main", "request 137").await;
    window.sees("[aria-label=Inspector]", "invalid at byte 45").await;

    window.click_on("main li button", "Event 5, byte").await;
    window.sees(MOMENT, "event 5").await;
    assert_eq!(window.sees(&format!("{RAW} .marked"), "}").await, "}");
    let shows = async |wanted: &str| {
        eventually(wanted, async || (window.texts(RAW).await.concat().trim() == wanted).then_some(())).await
    };
    shows(r#"{"order":137,"items":[{"sku":"A-1","count":2}},""#).await;
    window.press(LEFT).await;
    shows(r#"{"order":137,"items":[{"sku":"A-1",""#).await;
    window.press(&RIGHT.repeat(2)).await;
    window.sees(MOMENT, "event 6").await;
    window.click("Events").await;
    window.sees("[aria-label='Event list'] [aria-selected=true]", "2}},").await;

    window.click("Reproduce").await;
    window.click_on("[role=menuitem]", "Serve this recording").await;
    window.fill("Port", &format!("0{ENTER}")).await;
    let served = window.sees("[role=dialog] code", "ANTHROPIC_BASE_URL=").await;
    assert_holds!(
        String::from_utf8(read(post(served.split_once('=').unwrap().1, ASKS)).await.body()).unwrap(),
        "call_137"
    );
    window.close().await;
}

async fn pausing_a_live_stream_pauses_only_the_view(platform: Platform) {
    let world = World::new().await;
    let spoken = Reply::text("Reading.").reads("in.txt").says("Later text.").speak(world.dialect);
    world.provider.will(Answer::gated(&spoken, &[spoken.after("path")]));
    let window = open_on(platform, &world).await;
    window.type_message(&format!("Go{ENTER}")).await;
    window.sees(SNAPSHOT, "in.").await;
    window.click("Pause").await;
    window.sees(CHAT, "as it stood").await;
    world.provider.release();
    eventually("the turn to go on", async || (world.provider.requests().len() == 2).then_some(())).await;
    window.sees("main", "Send").await;
    assert_lacks!(
        window.sees(SNAPSHOT, "in.").await + &window.sees(CHAT, "Reading.").await,
        "txt",
        "Later text.",
        "Done."
    );

    window.click("Play").await;
    window.sees(CHAT, "Done.").await;
    window.click_on(&format!("{SNAPSHOT} span"), "in.txt").await;
    eventually("the link", async || {
        (window.texts(&format!("{RAW} .marked")).await.concat() == r#""path":"in.txt""#).then_some(())
    })
    .await;
    window.close().await;
}

#[tokio::test]
#[ignore = "opens the real window"]
async fn a_tap_in_a_terminal_shows_up_live_in_the_window() {
    let world = World::new().await;
    world.provider.overlook_rules();
    let window = Window::open(&world.home()).await;
    let (_tap, url) = world.listen(&["tap", "--upstream", &world.provider.url]).await;
    window.click_on("nav button", "Tap on :").await;
    let spoken = Reply::new().reads("first/second/third.txt").speak(world.dialect);
    world.provider.will(Answer::gated(&spoken, &[spoken.after("fir")]));
    let reading = tokio::spawn(read(post(&url, ASKS)));
    assert_lacks!(window.sees(SNAPSHOT, "fir").await, "third");
    world.provider.release();
    window.sees(SNAPSHOT, "third.txt").await;
    window.sees("[aria-label=Run]", "third.txt").await;
    assert!(!reading.await.unwrap().broken);
    window.close().await;
}
