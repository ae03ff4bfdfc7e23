//! Daily chat in the real window, its keychain, and its accessibility.

use std::process::Stdio;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use blockstop_app::export::{ExportFormat, conversation_document};
use blockstop_engine::mcp::config::read_config;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::attachments::png;
use crate::mcp::official;
use crate::support::browser::{CONTROL, ENTER, ESCAPE, Platform, Window};
use crate::support::client::{ASKS, post, read};
use crate::support::provider::{Answer, End, Provider};
use crate::support::speak::Reply;
use crate::support::world::{World, run};
use crate::support::{eventually, isolated, program};
use crate::window::{CHAT, open, open_on};
use crate::{assert_holds, assert_lacks};

crate::test_on_both_platforms!(
    a_chat_is_approved_branched_searched_deleted_and_restored_by_keyboard,
    markup_in_a_reply_a_result_or_a_file_name_loads_and_runs_nothing_in_the_window_or_the_export,
);

async fn a_chat_is_approved_branched_searched_deleted_and_restored_by_keyboard(platform: Platform) {
    let world = World::new().await;
    let long = format!("東京の天気\n\n{}", "A line.\n\n".repeat(80));
    world
        .provider
        .will_say(Reply::new().writes("in.txt", "new"))
        .will_say(Reply::new().writes("b.txt", "b"))
        .will_say(Reply::text(&long));
    let window = open_on(platform, &world).await;
    window.type_message(&format!("Go{ENTER}")).await;
    window.sees("[aria-label='Changes to approve']", "- old content").await;
    window.shortcut("j", "[data-waiting]").await;
    window.press("r").await;
    window.press(&format!("Not that one{ENTER}")).await;
    window.sees("[aria-label='Changes to approve']", "b.txt is new").await;
    assert_holds!(world.results()[0].1, "Not that one");
    window.shortcut("j", "[data-waiting]").await;
    window.press("y").await;
    window.sees("main", "Send").await;
    assert_eq!((world.file("in.txt").unwrap().as_str(), world.file("b.txt").unwrap().as_str()), ("old content", "b"));

    window.command("r").await;
    assert_lacks!(window.sees(CHAT, "2 / 2").await, "天気");
    window.shortcut("k", "[role=combobox]").await;
    window.press("天気").await;
    window.sees("[role=option] mark", "天気").await;
    window.press(ENTER).await;
    window.sees(".found", "東京の天気").await;
    let top = "return document.querySelector('.found')?.getBoundingClientRect().top ?? -1";
    eventually("the hit in view", async || window.script(top).await.as_f64().filter(|top| (0.0..300.0).contains(top)))
        .await;

    window.script("document.querySelector('.scroller').scrollTop = 700").await;
    eventually("the place", async || {
        world.engine.conversations.get(world.id).unwrap().scroll.filter(|place| place.1 < -300)
    })
    .await;
    window.reload().await;
    eventually("the same place", async || {
        (window.script("return document.querySelector('.scroller')?.scrollTop").await.as_f64()? - 700.0)
            .abs()
            .le(&2.0)
            .then_some(())
    })
    .await;

    window.shortcut("k", "[role=combobox]").await;
    window.press(&format!("delete{ENTER}")).await;
    window.sees("main", "Watch each tool call").await;
    window.sees("[role=status]", "Deleted").await;
    window.click("Undo").await;
    window.sees(CHAT, "1 / 2").await;
    window.close().await;
}

async fn markup_in_a_reply_a_result_or_a_file_name_loads_and_runs_nothing_in_the_window_or_the_export(
    platform: Platform,
) {
    let world = World::new().await;
    let spy = Provider::start(world.dialect).await;
    spy.overlook_rules();
    let url = &spy.url;
    let markup = format!(
        "<img src={url}/a onerror=window.ran=1><script>window.ran=1</script> ![b]({url}/b) [c](javascript:window.ran=1)"
    );
    let maths = format!("$\\href{{{url}/d}}{{d}} \\includegraphics{{{url}/e}}$ and $x^2$");
    world.put("page.html", &markup);
    world.engine.attachments.attach(world.id, &markup, &BASE64_STANDARD.encode(png())).unwrap();
    world.engine.attachments.attach(world.id, &markup, &BASE64_STANDARD.encode(&markup)).unwrap();
    world
        .provider
        .will_say(Reply::new().reads("page.html"))
        .will_say(Reply::text(&format!("{markup}\n\n{maths}\n\n```rust\nlet a = \"<b>\";\n```")));
    world.turn("").await;
    let window = open_on(platform, &world).await;
    window.sees("[aria-label=Result]", "<img src=").await;
    window.sees(".katex", "x").await;
    assert_eq!(window.sees("pre [style]", "let").await.trim(), "let");
    let harm = "return [window.ran ?? 0, ...[...document.querySelectorAll('body :is(script, iframe, [href]:not([href^=\"#\"]), [src]:not([src^=\"data:image/png\"]))')].map((found) => found.outerHTML)]";
    assert_eq!((window.script(harm).await, window.texts("main img").await.len()), (json!([0]), 1));

    // The export is opened where no turn_options of ours shields it but its own, and that is taken out too.
    let page = conversation_document(&world.engine.conversations, world.id, ExportFormat::Html).unwrap();
    assert_holds!(page, "default-src 'none'");
    let opened = format!(
        "const page = new DOMParser().parseFromString({}, 'text/html');
         return [...page.querySelectorAll('*')].flatMap((element) => [element.localName, ...[...element.attributes].map(({{ name, value }}) => `${{name}}=${{value.slice(0, 11)}}`)])",
        json!(page)
    );
    let parts = window.script(&opened).await.to_string();
    assert_holds!(parts, "src=data:image/");
    assert_lacks!(parts, "script", "onerror", "src=http", "iframe", "\"link\"");
    assert!(spy.requests().is_empty());
    window.close().await;
}

#[tokio::test]
#[ignore = "opens the real window"]
async fn a_second_start_hands_its_file_to_the_first_and_ends() {
    let world = World::new().await;
    world.put("given.sse", Reply::new().reads("handed over").speak(world.dialect).bytes());
    let window = open(&world).await;
    window.press(&format!("{CONTROL}b")).await;
    eventually("the layout", async || world.engine.window.layout().unwrap().sidebar_folded.then_some(())).await;
    // With no display, it would fail if it tried to open a window of its own.
    assert_eq!(run(isolated(program("blockstop-desktop"), &world.home()).arg(world.path("given.sse"))).await.code, 0);
    window.sees("main", "handed over").await;
    window.close().await;
}

#[tokio::test]
#[ignore = "opens the real window"]
async fn a_key_and_a_servers_secret_make_the_round_trip_through_a_real_secret_service() {
    const KEY: &str = "sk-keychain-0123456789";
    let world = World::new().await;
    let script = "mkdir -p $HOME/.cache; printf password | gnome-keyring-daemon --unlock --foreground --components=secrets >/dev/null &
        until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetNameOwner string:org.freedesktop.secrets >/dev/null; do kill -0 $! || exit; sleep 0.1; done
        echo $DBUS_SESSION_BUS_ADDRESS; read -r _; kill $!";
    let mut session = isolated("dbus-run-session", &world.home());
    session
        .args(["--", "sh", "-c", script])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(false);
    let mut session = session.spawn().unwrap();
    let bus = BufReader::new(session.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap();

    let window = Window::open_with(&world.home(), &[("DBUS_SESSION_BUS_ADDRESS", &bus)]).await;
    window.click("Settings").await;
    window.sees("[role=dialog]", "It goes to the system keychain").await;
    window.fill("Base URL", &world.provider.url).await;
    window.fill("API key", &format!("{KEY}{ENTER}")).await;
    window.sees("main", &world.provider.url["http://".len()..]).await;
    window.click("Settings").await;
    window.click("MCP servers").await;
    let config = json!({ "mcpServers": { "s": { "command": "node", "args": [official("everything")], "env": { "GREETING": "hello-from-the-keychain" } } } });
    window.fill("Or paste a config", &config.to_string()).await;
    window.click("Import these").await;
    window.sees("[role=dialog] pre", "GREETING=hello-from-the-keychain").await;
    window.click("Run this command").await;
    window.sees("[role=dialog]", "Running, on protocol").await;
    window.press(ESCAPE).await;
    window.type_message(&format!("Hello{ENTER}")).await;
    window.sees(CHAT, "Done.").await;
    window.close().await;
    assert_lacks!(world.stored_bytes(), KEY, "hello-from-the-keychain");

    // With the keychain out of reach, a new key is used from memory, and the saved one is not lost for it.
    let window = Window::open(&world.home()).await;
    window.click("Settings").await;
    window.fill("API key", &format!("sk-refused-0123456789{ENTER}")).await;
    window.sees("[role=dialog]", "The older one stays").await;
    // Under another host nothing would lead to the old key any more, so that save is refused whole.
    window.fill("Base URL", "http://127.0.0.1:9").await;
    window.fill("API key", &format!("sk-elsewhere-0123456789{ENTER}")).await;
    window.sees("[role=dialog]", "Nothing was changed").await;
    window.press(ESCAPE).await;
    window.counts("[role=dialog]", 0).await;
    window.type_message(&format!("Once more{ENTER}")).await;
    eventually("the request", async || world.provider.last().text.contains("Once more").then_some(())).await;
    assert_eq!(world.provider.last().headers["x-api-key"], "sk-refused-0123456789");
    eventually("the turn to end", async || {
        (window.texts(CHAT).await.concat().matches("Done.").count() == 2).then_some(())
    })
    .await;
    window.sees("main", "Send").await;
    window.close().await;

    world.provider.will_say(Reply::new().calls("s__get-env", "{}"));
    let output = run(world
        .command(&["chat", "--continue", "--allow", "s__get-env", "Again"])
        .env("DBUS_SESSION_BUS_ADDRESS", &bus))
    .await;
    assert_eq!((output.code, world.provider.last().headers["x-api-key"].as_str()), (0, KEY), "{}", output.err);
    assert_holds!(world.results()[0].1, "hello-from-the-keychain");
    session.wait().await.unwrap();
}

#[tokio::test]
#[ignore = "opens the real window"]
async fn axe_finds_nothing_serious_on_any_main_screen_in_either_theme() {
    for theme in ["Adwaita", "Adwaita:dark"] {
        let world = World::new().await;
        let reply = Reply::new()
            .thinks("Hm", "sig")
            .says("# Plan\n\n| a |\n| - |\n| [b](http://127.0.0.1:9) |\n\n```py\nprint('a')  # b\n```")
            .reads("in.txt");
        let spoken = reply.writes("in.txt", "new").speak(world.dialect);
        world.provider.will(Answer::cut(&spoken, spoken.before_stop() - 200, End::Close)).will(&spoken);
        world.engine.servers.import(read_config(r#""files": {"command": "npx"}"#, None).unwrap()).await;
        world.engine.conversations.select(Some(world.id)).unwrap();
        let window = Window::open_with(&world.home(), &[("GTK_THEME", theme)]).await;
        let mut faults = window.audit("the empty chat").await;
        window.type_message(&format!("Go{ENTER}")).await;
        window.sees("[aria-label='Changes to approve']", "+ new").await;
        faults += &window.audit("an approval after a failure").await;
        window.click("Approve").await;
        window.sees(CHAT, "Done.").await;
        for (button, css, text) in [
            ("Events", "[aria-label='Event list']", "message_stop"),
            ("Request", "[aria-label='Messages of the request']", "Go"),
            ("JSON", "[aria-label='Request body']", "test-model"),
            ("History", "[aria-label='Next request']", "Done."),
            ("Tools", "[role=dialog]", "read_file"),
            ("Model and system prompt", "[role=dialog]", "System prompt"),
            ("Make the next response fail", "[role=dialog]", "Arm"),
            ("Tap", "[role=dialog]", "Upstream"),
            ("Import", "[role=dialog]", "Choose files"),
        ] {
            window.click(button).await;
            window.sees(css, text).await;
            faults += &window.audit(button).await;
            window.press(ESCAPE).await;
        }
        window.shortcut("k", "[role=combobox]").await;
        faults += &window.audit("the palette").await;
        window.press(ESCAPE).await;
        window.click("Settings").await;
        for (page, text) in [
            ("Connections", "Base URL"),
            ("MCP servers", "Run this command"),
            ("Mock tools", "get_weather"),
            ("Storage", "Disk budget"),
        ] {
            window.click(page).await;
            window.sees("[role=dialog]", text).await;
            faults += &window.audit(page).await;
        }
        window.press(ESCAPE).await;
        world.provider.will_say(Reply::new().calls("t", "{\"a\": x}"));
        read(post(&world.tap().url, ASKS)).await;
        window.click_on("nav button", "Tap on :").await;
        window.sees("main", "invalid-json").await;
        faults += &window.audit("a run").await;
        window.click("Table").await;
        window.sees("main", "Do not run this call").await;
        faults += &window.audit("a capture").await;
        assert!(faults.is_empty(), "{theme}:\n{faults}");
        window.close().await;
    }
}
