//! What differs in a browser: files that travel, several tabs, and a connection that can be lost.

use serde_json::Value;

use crate::support::browser::{ENTER, Platform, TAB, Window};
use crate::support::eventually;
use crate::support::forwarded_port::{ForwardedPort, Link};
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::web::WebServer;
use crate::support::world::World;
use crate::window::{CHAT, SNAPSHOT, open_on};
use crate::{assert_holds, assert_lacks};

const MESSAGE: &str = "[aria-label=Message]";
const STATUS: &str = "[role=status]";

async fn serve(world: &World) -> WebServer {
    world.engine.conversations.select(Some(world.id)).unwrap();
    WebServer::start(world.command(&[])).await
}

#[tokio::test]
#[ignore = "opens Chromium"]
async fn an_upload_is_imported_or_attached_and_a_download_reads_back() {
    let world = World::new().await;
    world.put("agent.har", crate::imports::har().await);
    world.put("notes.txt", "Inside the notes");
    world.put("dropped.txt", "Inside the drop");
    let window = open_on(Platform::Browser, &world).await;

    window.choose_file("Attach files", &world.path("notes.txt")).await;
    window.sees("main footer", "notes.txt").await;
    window.drop_file_on(&world.path("dropped.txt"), "main").await;
    window.sees("main footer", "dropped.txt").await;
    window.type_message(&format!("Read these{ENTER}")).await;
    window.sees(CHAT, "Done.").await;
    assert_holds!(world.provider.last().text, "Inside the notes", "Inside the drop");

    window.click("This chat").await;
    window.click("Export as JSON…").await;
    let exported = std::fs::read_to_string(window.downloaded("Read these.json").await).unwrap();
    assert_holds!(serde_json::from_str::<Value>(&exported).unwrap()["messages"], "Read these", "Done.");

    window.click("Import").await;
    window.choose_file("Choose files…", &world.path("agent.har")).await;
    window.sees("main [aria-selected=true]", "entry 3 of agent.har").await;
    let is_removed = async || (!world.stored_bytes().contains("sk-imported")).then_some(());
    eventually("the upload, which holds a key, to be removed", is_removed).await;

    window.click("Reproduce the capture").await;
    window.click("Export all of it as .blockstop…").await;
    window.drop_file(&window.downloaded("agent.har.blockstop").await).await;
    window.counts("nav .captures button", 2).await;
    window.sees(SNAPSHOT, "path: 7").await;
    window.close().await;
}

#[tokio::test]
#[ignore = "opens Chromium"]
async fn a_folder_is_chosen_by_its_path() {
    let world = World::new().await;
    world.put("project/in.txt", "From the project");
    world.provider.will_say(Reply::new().reads("in.txt"));
    let window = open_on(Platform::Browser, &world).await;
    window.click("Tools").await;
    window.click("Change…").await;
    window.fill("Path", &format!("{}{ENTER}", world.path("missing").display())).await;
    window.sees("[role=dialog] [role=alert]", "missing").await;

    window.fill("Path", &world.path("pro").to_string_lossy()).await;
    window.sees("[aria-label=Folders]", "project").await;
    assert_eq!(window.audit("the folder's dialog").await, "");
    window.press(TAB).await;
    window.sees("[role=combobox]", "project/").await;
    window.press(ENTER).await;
    window.sees("[title=Tools]", "project").await;
    window.type_message(&format!("Go{ENTER}")).await;
    window.sees(CHAT, "Done.").await;
    assert_holds!(world.results()[0].1, "From the project");
    window.close().await;
}

#[tokio::test]
#[ignore = "opens Chromium"]
async fn two_tabs_share_a_live_reply_and_each_keeps_its_own_screen() {
    let mut world = World::new().await;
    world.turn("Other").await;
    world.start_over();
    let spoken = Reply::text("Writing.").writes("a.txt", "new").speak(world.dialect);
    world.provider.will(Answer::gated(&spoken, &[spoken.after("Writing.")]));
    let server = serve(&world).await;
    let window = Window::browse(&server.address).await;
    window.sees("main", "test-model").await;
    window.type_message(&format!("Shared{ENTER}")).await;
    window.sees(CHAT, "Writing.").await;

    window.open_tab(&server.address).await;
    window.sees(CHAT, "Writing.").await;
    world.provider.release();
    window.click("Approve").await;
    window.sees(CHAT, "Done.").await;
    window.click_on("nav button", "Other").await;
    window.sees("main h1", "Other").await;

    window.switch_tab().await;
    window.sees(CHAT, "Done.").await;
    window.reload().await;
    window.sees("main h1", "Shared").await;
    window.switch_tab().await;
    window.reload().await;
    window.sees("main h1", "Other").await;

    window.click("Demos").await;
    window.click_on("[role=dialog] button", "Split mid-key").await;
    window.sees("[aria-label=Demo] [role=status]", "0 of").await;
    window.click("Next").await;
    let beat = window.sees("[aria-label=Demo] [role=status]", "1 of").await;
    window.reload().await;
    window.sees("[aria-label=Demo] [role=status]", &beat).await;
    assert_eq!((world.provider.requests().len(), world.file("a.txt").unwrap().as_str()), (3, "new"));
    window.close().await;
}

#[tokio::test]
#[ignore = "opens Chromium"]
async fn a_chat_that_another_tab_deletes_hands_what_was_typed_to_a_new_one() {
    let world = World::new().await;
    world.turn("Doomed").await;
    let server = serve(&world).await;
    let window = Window::browse(&server.address).await;
    window.sees(CHAT, "Done.").await;
    window.type_message("Half typed").await;

    window.open_tab(&server.address).await;
    window.click("This chat").await;
    window.click("Delete").await;
    window.click("Dismiss").await;
    let is_gone = async || world.engine.conversations.get(world.id).err();
    eventually("the chat to go", is_gone).await;
    window.switch_tab().await;
    window.sees("[role=alert]", "has been deleted").await;
    window.sees("main h1", "New chat").await;
    window.sees(MESSAGE, "Half typed").await;
    window.close().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "opens Chromium"]
async fn a_forwarded_port_that_fails_in_mid_reply_loses_and_repeats_nothing() {
    let world = World::new().await;
    let spoken = Reply::text("First").says("Second").says("Third").says("Fourth").speak(world.dialect);
    world.provider.will(Answer::gated(&spoken, &["First", "Second", "Third"].map(|word| spoken.after(word))));
    let server = serve(&world).await;
    let port = ForwardedPort::to(&server).await;
    let window = Window::browse(&port.address).await;
    window.sees("main", "test-model").await;
    window.type_message(&format!("Go{ENTER}")).await;
    window.sees(CHAT, "First").await;

    port.set(Link::OneWay);
    world.provider.release();
    window.type_message("Typed").await;
    let has_draft = async || (!world.engine.conversations.get(world.id).unwrap().draft.is_empty()).then_some(());
    eventually("a request whose answer is lost", has_draft).await;
    port.set(Link::Down);
    window.sees(STATUS, "Reconnecting").await;
    window.type_message(" meanwhile").await;
    assert_lacks!(window.sees(CHAT, "First").await, "Second");
    port.set(Link::Up);
    window.sees(CHAT, "Second").await;

    world.provider.release();
    window.reload().await;
    window.sees(CHAT, "Third").await;
    world.provider.release();
    window.sees("main", "Send").await;
    let chat = window.sees(CHAT, "30 out").await;
    assert_eq!(
        chat.split_whitespace().collect::<Vec<_>>().join(" "),
        "Go FirstSecondThirdFourth test-model 20 in · 30 out"
    );
    assert_eq!(window.sees(MESSAGE, "meanwhile").await, "Typed meanwhile");

    // This request is carried out, and then sent again for want of an answer.
    port.set(Link::OneWay);
    window.click("Regenerate").await;
    eventually("the second reply", async || world.next_body().contains("Done.").then_some(())).await;
    port.set(Link::Down);
    window.sees(STATUS, "Reconnecting").await;
    port.set(Link::Up);
    assert_holds!(window.sees(CHAT, "Done.").await, "2 / 2");
    window.counts("[role=alert]", 0).await;
    assert_eq!(world.provider.requests().len(), 2);
    window.close().await;
}

#[tokio::test]
#[ignore = "opens Chromium"]
async fn a_restarted_server_is_reported_and_what_was_typed_meanwhile_is_kept() {
    let world = World::new().await;
    let server = serve(&world).await;
    let port = server.port();
    let window = Window::browse(&server.address).await;
    window.sees("main", "test-model").await;
    server.stop().await;
    window.sees(STATUS, "Reconnecting").await;
    window.type_message("Not saved yet").await;

    let server = WebServer::start_on(world.command(&[]), port).await;
    window.sees("[role=alert]", "This address no longer works").await;
    window.sees(MESSAGE, "Not saved yet").await;
    assert_eq!(window.audit("an address that has expired").await, "");
    window.visit(&server.address).await;
    window.sees(MESSAGE, "Not saved yet").await;
    window.close().await;
}
