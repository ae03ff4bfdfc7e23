//! Demos: the bundled ones, saving one with text replaced, and playing one.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use blockstop_app::export::{ExportFormat, conversation_document};
use blockstop_app::inspector::source::TextSource;
use blockstop_engine::demos::draft::DemoDraft;
use blockstop_engine::demos::library::DemoFile;
use blockstop_engine::importer::ImportSource;
use blockstop_engine::saved::capture::RecordingSet;
use blockstop_recording::demo::file::Demo;
use blockstop_recording::demo::script::BUNDLED;
use blockstop_view::demo_player::{DemoCommand, DemoPlayer, DemoTab};
use blockstop_wire::Dialect;
use serde_json::{Value, json};

use crate::support::browser::{ENTER, ESCAPE, LEFT, PAGE_DOWN, PAGE_UP, RIGHT};
use crate::support::client::{post, read};
use crate::support::eventually;
use crate::support::provider::{Answer, End};
use crate::support::speak::{Reply, has_raw_inputs};
use crate::support::world::{World, run};
use crate::window::open;
use crate::{assert_holds, assert_lacks};

fn draft(of: RecordingSet, replacements: &[(&str, &str)]) -> DemoDraft {
    let replacements = replacements.iter().map(|(text, with)| (text.to_string(), with.to_string())).collect();
    DemoDraft { replacements, ..DemoDraft::new(of, "Saved") }
}

pub fn file_of(demo: &Demo) -> String {
    let mut file = Vec::new();
    demo.write(&mut file).unwrap();
    String::from_utf8(file).unwrap()
}

/// The file, with whatever base64 there is in it decoded, at any depth.
fn laid_bare(text: &str) -> String {
    let words = text.split('"').filter_map(|word| BASE64_STANDARD.decode(word).ok().filter(|bytes| bytes.len() > 8));
    words.map(|bytes| laid_bare(&String::from_utf8_lossy(&bytes))).chain([text.to_owned()]).collect()
}

pub fn play_beats(show: &mut DemoPlayer, beats: usize) {
    (0..2 * beats).for_each(|_| show.command(DemoCommand::Next));
}

#[tokio::test]
async fn check_plays_all_bundled_demos_and_names_what_is_wrong_with_a_file() {
    let world = World::new().await;
    let all = run(&mut world.command(&["demo", "check"])).await;
    let calls: Vec<_> = all
        .out
        .lines()
        .map(|line| line.split_once("; ").unwrap().1.replace("search_knowledge_base", "search"))
        .collect();
    let expected = [
        "get_weather valid",
        "search valid, get_document valid",
        "search valid, search valid",
        "search cut, search valid",
        "write_file cut, write_file valid",
        "search invalid, search valid",
        "write_file valid",
        "get_weather valid",
        "get_order valid",
    ];
    assert_eq!((all.code, calls), (0, expected.map(String::from).to_vec()), "{}", all.err);

    let file = file_of(&Demo::bundled().nth(1).unwrap().unwrap());
    let script = include_str!("../demos/1-split-mid-key.toml");
    for (text, code, says) in [
        (format!("\u{feff}\r\n{}", file.replace('\n', "\r\n")), 0, "3 requests"),
        (format!("\u{feff}{}", script.replace('\n', "\r\n")), 0, "2 requests, 6 beats"),
        (file[..file.len() - 500].into(), 2, "ends after 2 of 3 recordings"),
        (file[..12].into(), 2, "does not start with a whole .blockstop header"),
        (file.replacen("\"version\":2", "\"version\":3", 1), 2, "update Blockstop"),
        (
            script.replace("stop =", "stopped ="),
            2,
            "no beat \"stopped\"; its beats are prompt, text, input, stop, result",
        ),
        (script.replace("name =", "tool ="), 2, "line 9: unknown field `tool`"),
    ] {
        world.put("demo", text);
        let checked = run(&mut world.command(&["demo", "check", "folder/demo"])).await;
        assert_holds!(checked.out + &checked.err, says);
        assert_eq!(checked.code, code);
    }
}

#[tokio::test]
async fn replaced_text_is_nowhere_in_the_file_however_it_was_split_escaped_or_framed() {
    for dialect in Dialect::ALL {
        let world = World::speaking(dialect).await;
        world.put("in.txt", "Owner: Zorblatt Works, 東京支社");
        world.change(|options| options.system = "Secret system prompt".into());
        // Twelve characters to a fragment, so the name is split at every place in turn.
        let content: String = (0..12).map(|shift| format!("{}Zorblatt Works\n", "-".repeat(shift))).collect();
        let escaped = format!(
            r#"{{"path": "C:\\zorblatt works", "content": {}, "b": "\u6771\u4eac\u652f\u793e"}}"#,
            json!(content)
        );
        let dropped = Reply::new().calls("t", r#"{"a": "xxxxxxxxxxZorblatt Works"}"#).speak(dialect);
        let reply = Reply::new().thinks("About ZORBLATT WORKS now", "sealed-thoughts").says("Ask Zorblatt Works.");
        world.provider.will(Answer::cut(&dropped, dropped.events[..dropped.stop.min(4)].concat().len(), End::Close));
        world.turn("Write to Zorblatt Works").await;
        world.provider.will_say(reply.reads("in.txt").calls("t", escaped));
        world.retry().await;

        let draft = draft(RecordingSet::Conversation(world.id), &[("Zorblatt Works", "Example"), ("東京支社", "支店")]);
        let preview = world.engine.demo_maker.preview(&draft).unwrap();
        assert_eq!((preview.problem, preview.found["東京支社"]), (None, 2), "{dialect:?}");
        let file = file_of(&world.engine.demo_maker.make(&draft).unwrap());
        world.put("demo.blockstop", &file);
        let decoded = run(&mut world.command(&["inspect", "--json", "folder/demo.blockstop"])).await.out;
        let everything = (laid_bare(&file) + &decoded).to_lowercase();
        assert_lacks!(everything, "zorb", "latt", "works", "東京", "u6771", "sealed", "secret system", "127.0.0.1");
        let second: Value = serde_json::from_str(decoded.lines().nth(1).unwrap()).unwrap();
        let input =
            json!({ "path": "C:\\Example", "content": content.replace("Zorblatt Works", "Example"), "b": "支店" });
        assert_eq!((&second["text"], &second["calls"][1]["input"]), (&json!("Ask Example."), &input), "{dialect:?}");
    }
}

#[tokio::test]
async fn a_name_is_replaced_however_it_is_wrapped_spaced_or_emphasised() {
    let spellings = [
        ("Zorblatt\nWorks", "Example"),
        ("Zorblatt \r\n> Works", "Example"),
        ("Zorblatt\u{a0}Works", "Example"),
        ("Zorblatt\t\u{3000}Works", "Example"),
        ("Zorblatt&nbsp;Works", "Example"),
        ("Zor-\nblatt Works", "Example"),
        ("Zor\u{ad}bl\u{200b}att\u{202e} Wor\u{2060}ks", "Example"),
        ("**Zorblatt** Works", "**Example**"),
        ("Zorblatt _Works_", "_Example_"),
        ("**Zor**blatt Works", "**Example**"),
        ("Zor`bla`tt Works", "Example"),
        ("**Zorblatt** **Works**", "**Example**"),
        ("*Dear Zorblatt* Works", "*Dear Example*"),
        ("東京\n**支社**", "**支店**"),
        ("Jose\u{301} Ruiz", "Someone"),
    ];
    let (written, replaced) = (spellings.map(|it| it.0).join(", "), spellings.map(|it| it.1).join(", "));
    for dialect in Dialect::ALL {
        let world = World::speaking(dialect).await;
        world.put("in.txt", &written);
        let input = json!({ "a": written }).to_string().replace('\u{a0}', r"\u00a0");
        world.provider.will_say(Reply::text(&written).calls("t", input).reads("in.txt"));
        world.provider.will_say(Reply::text("Ask **Zorblatt**\nWo").stops("max_tokens"));
        world.turn(&written).await;
        let mut save = world.command(&["demo", "save", "--last", "--title", "Saved"]);
        for (text, with) in [("Zorblatt Works", "Example"), ("東京支社", "支店"), ("José Ruiz", "Someone")] {
            save.args(["--replace", text, with]);
        }
        let saved = run(&mut save).await;
        assert_eq!(saved.code, 0, "{dialect:?}: {}", saved.err);
        assert_lacks!(laid_bare(&saved.out), "Zor", "Works", "東京", "Ruiz");
        world.put("demo.blockstop", &saved.out);
        let decoded = run(&mut world.command(&["inspect", "--json", "folder/demo.blockstop"])).await.out;
        let first: Value = serde_json::from_str(decoded.lines().next().unwrap()).unwrap();
        assert_eq!([&first["text"], &first["calls"][0]["input"]["a"]], [&json!(replaced); 2], "{dialect:?}");
    }
}

#[tokio::test]
async fn a_text_that_a_stream_breaks_off_in_is_replaced_in_every_copy_and_nowhere_else() {
    let cut_text = Reply::new().reads("in.txt").says("Ask Filemaker Corpora").stops("max_tokens");
    let cut_call = Reply::new().calls("write_file", r#"{"path": "Filemaker Corpora"#);
    let cut_calls = Dialect::ALL.into_iter().filter(has_raw_inputs).map(|it| (it, cut_call.clone()));
    for (dialect, reply) in Dialect::ALL.map(|it| (it, cut_text.clone())).into_iter().chain(cut_calls) {
        let world = World::speaking(dialect).await;
        world.provider.will_say(reply);
        world.turn("Go").await;
        let demo = world
            .engine
            .demo_maker
            .make(&draft(RecordingSet::Conversation(world.id), &[("Filemaker Corporation", "Example")]));
        let file = laid_bare(&file_of(&demo.unwrap()));
        assert_lacks!(file, "Filem", "maker", "Corp");
        assert_holds!(file, "_file", "Example");
    }
}

#[tokio::test]
async fn only_what_was_previewed_is_saved_and_a_retry_keeps_its_prompt() {
    let world = World::new().await;
    world.provider.will(Answer::error(529, "overloaded_error", "Busy"));
    world.turn("Seen prompt").await;
    world.retry().await;
    let mut draft = draft(RecordingSet::Conversation(world.id), &[]);
    draft.kept = Some(
        world.engine.demo_maker.preview(&draft).unwrap().exchanges.into_iter().skip(1).map(|(key, _)| key).collect(),
    );
    world.turn("Later prompt").await;
    let file = file_of(&world.engine.demo_maker.make(&draft).unwrap());
    assert_holds!(file, "Seen prompt", "Done.");
    assert_lacks!(file, "Later prompt", "Busy");
}

#[tokio::test]
async fn a_replacement_that_cannot_be_made_everywhere_is_refused() {
    let world = World::new().await;
    world.call("t", r#"{"account": 5551234}"#).await.unwrap_err();
    for (text, with, says) in [
        ("index", "x", "the stream's own format"),
        ("5551234", "hidden", "verdict would change"),
        ("account", "my account", "holds \"account\" itself"),
        ("account", "a\"b", "a quote"),
    ] {
        let refusal =
            world.engine.demo_maker.make(&draft(RecordingSet::Conversation(world.id), &[(text, with)])).err().unwrap();
        assert_holds!(refusal, says);
    }
    assert_eq!(world.engine.demos.list().len(), BUNDLED.len());
}

#[tokio::test]
async fn a_tapped_run_gets_its_prompts_and_results_from_what_the_program_sent() {
    let world = World::new().await;
    let tap = world.tap();
    let asked = json!({ "role": "user", "content": "Find it" });
    let called = json!({ "role": "assistant", "content": [{ "type": "tool_use", "id": "call_0", "name": "find", "input": { "a": 1 } }] });
    let answered = json!({ "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "call_0", "content": "Under the mat" }] });
    world
        .provider
        .will(Answer::error(529, "overloaded_error", "Busy"))
        .will_say(Reply::new().calls("find", r#"{"a": 1}"#));
    for (sent, messages) in (1..).zip([json!([asked]), json!([asked]), json!([asked, called, answered])]) {
        read(post(&tap.url, json!({ "model": "m", "messages": messages }).to_string())).await;
        world.tapped(sent).await;
    }
    let mut show = DemoPlayer::new(
        world.engine.demo_maker.make(&draft(RecordingSet::Capture(tap.capture.unwrap()), &[])).unwrap(),
    );
    play_beats(&mut show, 20);
    let history: Value = serde_json::from_str(&show.history()).unwrap();
    let texts = ["/0/content/0/text", "/1/content/0/name", "/2/content/0/content", "/3/content/0/text"];
    assert_eq!(
        texts.map(|path| history["messages"].pointer(path).unwrap().clone()),
        ["Find it", "find", "Under the mat", "Done."]
    );
    assert_eq!(history.to_string().matches("Find it").count(), 1);
}

#[tokio::test]
async fn an_imported_conversation_becomes_a_demo_that_says_it_is_scripted() {
    let world = World::new().await;
    world.call("read_file", r#"{"path": "in.txt"}"#).await.unwrap();
    let exported =
        ImportSource::Text(conversation_document(&world.engine.conversations, world.id, ExportFormat::Json).unwrap());
    let id = world.engine.importer.import(exported, &|_| ()).unwrap().conversation.unwrap();
    let demo = world.engine.demo_maker.make(&draft(RecordingSet::Conversation(id), &[])).unwrap();
    assert_eq!(DemoPlayer::new(demo).rehearse(), "Saved (scripted): 2 requests, 5 beats; read_file valid");
}

#[test]
fn a_cut_at_any_step_of_any_demo_leaves_history_as_it_was_and_the_retry_ends_the_same() {
    let calls = |history: &str| history.matches("toolu_demo_").count();
    for demo in Demo::bundled().map(Result::unwrap) {
        let mut show = DemoPlayer::new(demo);
        play_beats(&mut show, 30);
        let (whole, beats) = (show.history(), show.view().beat);
        assert_eq!(beats.0, beats.1);
        for steps in (0..60).step_by(3) {
            show.command(DemoCommand::Reset);
            show.command(DemoCommand::Step(steps));
            show.command(DemoCommand::Cut);
            show.command(DemoCommand::Next);
            assert_holds!(show.view().label, "lost its connection");
            assert!(calls(&show.history()) < calls(&whole));
            play_beats(&mut show, 1);
            assert_eq!(show.view().tab, DemoTab::History);
            play_beats(&mut show, 30);
            assert_eq!(show.history(), whole);
        }
    }
}

#[tokio::test]
async fn a_caption_goes_into_a_copy_and_never_into_a_file_from_elsewhere() {
    let world = World::new().await;
    let file = file_of(&Demo::bundled().next().unwrap().unwrap());
    world.put("theirs.blockstop", &file);
    let path = world
        .engine
        .importer
        .import(ImportSource::Paths(vec![world.path("theirs.blockstop")]), &|_| ())
        .unwrap()
        .demo
        .unwrap();
    world.client.demo.play(Some(DemoFile::Path(path))).unwrap();
    world.client.demo.command(DemoCommand::Step(1)).unwrap();
    ["First words", "Better words"].into_iter().for_each(|text| drop(world.client.demo.caption(text).unwrap()));

    let demos = world.engine.demos.list();
    world.client.demo.play(Some(demos[0].file.clone())).unwrap();
    let view = world.client.demo.command(DemoCommand::Step(1)).unwrap();
    assert_eq!(
        (demos.len(), view.caption.as_str(), world.file("theirs.blockstop")),
        (BUNDLED.len() + 1, "Better words", Some(file))
    );
    assert_holds!(
        world.client.inspector.source_text(TextSource::Replayed { moment: view.moment }, None).unwrap(),
        "weather in Tokyo"
    );
}

#[tokio::test]
#[ignore = "opens the real window"]
async fn a_chat_is_saved_as_a_demo_played_by_keyboard_cut_and_reset_and_touches_nothing() {
    const REPLAY: &str = "[aria-label=Replay]";
    const STAGE: &str = "footer[aria-label=Demo]";
    let world = World::new().await;
    world
        .provider
        .will_say(Reply::new().says("Writing.").writes("out.txt", "A note for Zorblatt, in several fragments"));
    world.turn("Leave Zorblatt a note").await;
    std::fs::remove_file(world.path("out.txt")).unwrap();
    let window = open(&world).await;

    window.shortcut("k", "[role=combobox]").await;
    window.press(&format!("save as demo{ENTER}")).await;
    window.sees("[aria-label='What is in it']", "A note for Zorblatt").await;
    window.fill("Text 1", "Zorblatt").await;
    window.fill("Replacement 1", "Example").await;
    assert_lacks!(window.sees("[aria-label='What is in it']", "A note for Example").await, "Zorblatt");
    let mut faults = window.audit("saving a demo").await;
    window.click("Save and play").await;
    window.sees("main", "Nothing is sent").await;
    eventually("the dialog to close", async || window.texts(".modal").await.is_empty().then_some(())).await;

    window.press("f ").await;
    window.sees(REPLAY, "Leave Example a note").await;
    assert_eq!((window.texts("nav").await.len(), window.sees("main .replay", "Replay").await.as_str()), (0, "Replay"));
    window.press(PAGE_DOWN).await;
    window.sees(REPLAY, "Writing.").await;
    window.press(&RIGHT.repeat(4)).await;
    window.sees("[aria-label='Raw input']", r#"{"path":"out.txt","content":"A note"#).await;
    window.press(&LEFT.repeat(2)).await;
    eventually("one fragment", async || {
        (window.texts("[aria-label='Raw input']").await.concat().trim() == r#"{"path":"out"#).then_some(())
    })
    .await;

    window.press("c").await;
    window.sees(REPLAY, "You cut it.").await;
    window.sees(REPLAY, "cut · not run").await;
    window.press(" ").await;
    assert_lacks!(window.sees("[aria-label='Next request']", "Leave Example").await, "write_file", "Writing.");
    faults += &window.audit("a demo").await;
    window.press(&" ".repeat(12)).await;
    window.sees(REPLAY, "Done.").await;
    window.sees("[aria-label=Result]", "Wrote").await;
    window.press(&format!("{PAGE_UP}{ESCAPE}e")).await;
    window.fill("Caption", &format!("It ran once{ENTER}")).await;
    window.sees(STAGE, "It ran once").await;

    // From the History tab, where the inspector changes its tab and loses its exchange at once.
    window.press("c").await;
    window.sees(STAGE, "The connection is gone").await;
    window.press(" ").await;
    window.sees("[aria-label='Next request']", "Leave Example").await;
    window.press("r").await;
    window.sees(STAGE, "0 of 6").await;
    window.click("Demos").await;
    window.sees("[role=dialog]", "Leave Example a note").await;
    faults += &window.audit("the demos").await;
    assert_eq!((faults.as_str(), window.texts("[role=alert]").await.len()), ("", 0));
    window.close().await;
    assert_eq!(
        (world.path("").read_dir().unwrap().count(), world.file("in.txt").unwrap().as_str()),
        (1, "old content")
    );
    assert_eq!(world.provider.requests().len(), 2);
}
