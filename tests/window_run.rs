//! An agent's run in the real window.

use serde_json::json;

use crate::runs::import;
use crate::support::agent::{AgentRun, Thread};
use crate::support::browser::{Platform, Window};
use crate::support::world::World;
use crate::window::RAW;

crate::test_on_both_platforms!(
    a_run_grows_live_and_its_calls_and_findings_open_in_the_inspector,
    a_long_run_draws_only_what_is_near_and_can_be_scrolled_to_its_end,
);

const RUN: &str = "[aria-label=Run]";
const INSPECTOR: &str = "[aria-label=Inspector]";

async fn a_run_grows_live_and_its_calls_and_findings_open_in_the_inspector(platform: Platform) {
    let world = World::new().await;
    let window = Window::open_on(platform, &world.home()).await;
    let (_tap, url) = world.listen(&["tap", "--upstream", &world.provider.url]).await;
    window.click_on("nav button", "Tap on :").await;
    AgentRun::eventful().send(&world.provider, &url).await;
    window.sees(RUN, "Understood.").await;
    window.sees("[aria-label=Totals]", "≈ $0.10").await;
    window.sees(&format!("{RUN} .failed"), "<b>No such file</b>").await;
    assert_eq!(window.audit("a run").await, "");

    // It is open already if the run was drawn while the subagent was at work.
    let is_open =
        window.texts(&format!("{RUN} [aria-expanded=true]")).await.iter().any(|text| text.contains("Subagent"));
    if !is_open {
        window.click_on(&format!("{RUN} button"), "Subagent").await;
    }
    window.click_on(&format!("{RUN} button"), "test.py").await;
    window.sees(RAW, "test.py").await;
    window.press("n").await;
    window.sees(INSPECTOR, "provider-error").await;
    window.sees(&format!("{RUN} [aria-current=true]"), "Request 5").await;
    window.press("n").await;
    window.sees(INSPECTOR, "The tool write was removed since request 7").await;

    window.click("Table").await;
    window.sees("[aria-label=Responses] [aria-selected=true]", "cache-missed").await;
    window.close().await;
}

async fn a_long_run_draws_only_what_is_near_and_can_be_scrolled_to_its_end(platform: Platform) {
    let (world, mut run) = (World::new().await, AgentRun::default());
    let mut thread = Thread::new("", &["read"], "Go");
    for step in 0..200 {
        run.calls(&mut thread, "read", json!({ "path": format!("file-{step}.") }));
        thread.result("fine", false);
    }
    import(&world, run.har());
    let window = Window::open_on(platform, &world.home()).await;
    window.click_on("nav button", "Pasted text").await;
    window.sees(RUN, "file-0.").await;
    for (share, wanted) in [(0.5, "file-100."), (1.0, "file-199."), (0.0, "file-0.")] {
        window
            .script(&format!("const run = document.querySelector('{RUN}'); run.scrollTop = run.scrollHeight * {share}"))
            .await;
        window.sees(RUN, wanted).await;
        assert!(window.texts(&format!("{RUN} [data-row]")).await.len() < 70);
    }
    window.close().await;
}
