//! Resending in the real window.

use crate::resend::{edit_request, har, valid};
use crate::resend_variants::connect;
use crate::runs::import;
use crate::support::browser::{Platform, Window};
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::window::RAW;

crate::test_on_both_platforms!(a_broken_call_is_resent_beside_a_variant_that_fixes_it);

const RECORDED: &str = "section[aria-label='As recorded']";
const FIXED: &str = "section[aria-label='<b>直した</b>']";

async fn a_broken_call_is_resent_beside_a_variant_that_fixes_it(platform: Platform) {
    let world = World::new().await;
    import(&world, har("http://127.0.0.1:9", &edit_request()));
    connect(&world, "Local", &world.provider.url).await;
    let (wrong, right) = (Reply::new().calls("Edit", "{}").speak(world.dialect), valid().speak(world.dialect));
    world.provider.refuses((&wrong).into(), |request| request.text.contains("Replaces text."));
    world.provider.refuses(Answer::gated(&right, &[right.before_stop()]), |_| true);
    let window = Window::open_on(platform, &world.home()).await;
    window.click_on("nav button", "Pasted text").await;
    window.click("Resend").await;
    window.sees(RECORDED, "Not sent yet").await;

    window.click("Add a variant").await;
    window.fill("Description of Edit", "Needs old.").await;
    window.fill("Name", "<b>直した</b>").await;
    assert_eq!(window.audit("a variant's form").await, "");
    window.click("Add").await;
    window.sees("[aria-label='What differs']", "+ Needs old.").await;
    window.fill("Times", "3").await;
    window.click("Where the requests go").await;
    window.click_on("[role=menuitem]", "Local").await;
    window.sees("main .primary", "Send 6 · ≈ $").await;
    assert!(world.provider.requests().is_empty());
    window.click_on("main .primary", "Send 6").await;

    window.sees(RECORDED, "3 of 3").await;
    window.sees("main [role=status]", "3 of 6").await;
    window.click_on(&format!("{FIXED} button.tile"), "").await;
    window.sees(RAW, "a - b").await;
    assert_eq!(window.audit("a resend").await, "");
    world.provider.release();
    world.provider.release();
    window.sees(FIXED, "0 of 2").await;
    window.click("Stop").await;
    window.sees("main .primary", "Send 6").await;
    window.click_on(&format!("{RECORDED} button"), "schema-mismatch").await;
    window.sees("[aria-label=Inspector]", "does not fit its schema").await;
    window.close().await;
}
