//! What a player holds, and what it must not.

use blockstop_app::inspector::source::{PageRequest, TextSource};
use blockstop_app::share::{ShareDraft, Sharing};
use blockstop_engine::id::CaptureId;
use blockstop_engine::importer::ImportSource;
use blockstop_engine::saved::capture::RecordingSet;
use blockstop_view::lines::growing::GrowingText;
use blockstop_view::player::file::PlayerData;
use blockstop_wire::Dialect;
use serde_json::{Value, json};

use crate::support::agent::{AgentRun, Thread};
use crate::support::provider::{Answer, End};
use crate::support::speak::Reply;
use crate::support::world::{Output, World, run};
use crate::{assert_holds, assert_lacks};

pub fn import(world: &World, text: String) -> CaptureId {
    world.put("run.har", text);
    let report = world.engine.importer.import(ImportSource::Paths(vec![world.path("run.har")]), &|_| ()).unwrap();
    assert!(report.problems.is_empty(), "{:?}", report.problems);
    report.capture.unwrap()
}

/// A HAR file of requests to this path, each with its status and its response.
pub fn har_of(path: &str, exchanges: &[(Value, u16, Vec<u8>)]) -> String {
    let entry = |(request, status, body): &(Value, u16, Vec<u8>)| {
        let headers = json!([{ "name": "openai-organization", "value": "org-in-a-header" }]);
        let url = format!("http://127.0.0.1:9/private-gateway{path}");
        json!({
            "request": { "url": url, "postData": { "text": request.to_string() } },
            "response": { "status": status, "headers": headers, "content": { "text": String::from_utf8_lossy(body) } },
        })
    };
    json!({ "log": { "entries": exchanges.iter().map(entry).collect::<Vec<_>>() } }).to_string()
}

pub async fn export(world: &World, args: &[&str]) -> Output {
    let output = run(&mut world.command(&[&["export"], args].concat())).await;
    assert_eq!(output.code, 0, "{}", output.err);
    output
}

/// All of a player that is not the same in every one.
fn own_part(file: &str) -> String {
    let between = |from: &str, to: &str| file.split_once(from).unwrap().1.split_once(to).unwrap().0.to_owned();
    between("<title>", "</title>") + &between("id=\"data\">", "</script>")
}

async fn player_of_capture(world: &World, args: &[&str]) -> String {
    own_part(&export(world, &[&["--capture", "--format", "player"], args].concat()).await.out)
}

fn data(world: &World, which: RecordingSet) -> PlayerData {
    let draft = ShareDraft::default();
    PlayerData::new(Sharing::of_recordings(&world.engine, which, &draft).unwrap().shareable().unwrap())
}

/// Without its line breaks, which depend on the width.
fn drawn_at(texts: &[&GrowingText], moment: u32) -> String {
    let step = |drawn: &GrowingText| drawn.growth.iter().rfind(|(from, ..)| *from <= moment).copied();
    let Some((drawn, (_, length, tail))) = texts.iter().rev().find_map(|drawn| Some((drawn, step(drawn)?))) else {
        return String::new();
    };
    let own = String::from_utf16(&drawn.text.encode_utf16().take(length).collect::<Vec<_>>()).unwrap();
    drawn.tails[tail].lines.iter().flat_map(|line| &line.spans).fold(own, |text, span| text + &span.1)
}

#[tokio::test]
async fn every_bundled_demo_is_under_300_kb() {
    let world = World::new().await;
    for number in 1..=blockstop_recording::demo::script::BUNDLED.len() {
        let Output { out, err, .. } = export(&world, &["--demo", &number.to_string()]).await;
        assert!(out.len() < 300_000, "demo {number} takes {} bytes", out.len());
        assert_holds!(own_part(&out), "\"scripted\":true", "\"captions\":[[");
        assert_holds!(err, "This file of", "requests", "no system prompt");
    }
}

#[tokio::test]
async fn at_every_moment_a_player_draws_what_the_inspector_does() {
    let long =
        json!({ "days": [{ "plan": "Ueno 東京 😀\n".repeat(3) + &"a long walk ".repeat(25), "n": [1.5e3, null] }] });
    let inputs =
        [long.to_string(), r#"{"a": "\ud83d\ude00\u200b", "b": oops}"#.into(), r#"{}{"a": [1, 2, 3, 4]}"#.into()];
    for dialect in Dialect::ALL {
        let world = World::speaking(dialect).await;
        let reply = inputs.iter().fold(Reply::text("Look."), |reply, input| reply.calls("t", input));
        world.provider.will_say(reply.calls("t", r#"{"cut": [{"inside": "a str"#));
        world.turn("Go").await;
        let exchange = world.engine.exchanges.settled_after(world.id, 0).unwrap()[0].id;
        let request = data(&world, RecordingSet::One(exchange)).requests.remove(0);
        assert_eq!(request.calls.len(), 4, "{dialect:?}");

        let end = request.along.len() as u32 + 1;
        for (call, moment) in request.calls.iter().flat_map(|call| (0..=end).map(move |moment| (call, moment))) {
            let block = call.block;
            for (source, texts) in [
                (TextSource::Snapshot { exchange, block }, call.snapshots.iter().collect()),
                (TextSource::Raw { exchange, block }, vec![&call.raw]),
            ] {
                let asked = PageRequest { until: (moment < end).then_some(moment), ..PageRequest::of(source, 60, 500) };
                let lines = world.client.inspector.page(&asked).unwrap().lines;
                let expected: String = lines.into_iter().flat_map(|line| line.spans).map(|span| span.1).collect();
                assert_eq!(drawn_at(&texts, moment), expected, "{dialect:?}, block {block}, moment {moment}");
            }
        }
    }
}

#[tokio::test]
async fn a_replaced_name_is_nowhere_in_a_player_however_it_was_split_or_cut() {
    for dialect in Dialect::ALL {
        let world = World::speaking(dialect).await;
        world.put("in.txt", "Owner: Zorblatt Works");
        world.change(|options| options.system = "You work for Zorblatt Works.".into());
        let dropped = Reply::new().calls("t", r#"{"a": "xxxxxxxxxxZorblatt Works"}"#).speak(dialect);
        world.provider.will(Answer::cut(&dropped, dropped.events[..dropped.stop.min(4)].concat().len(), End::Close));
        world.turn("Write to Zorblatt Works").await;
        let content: String = (0..12).map(|shift| format!("{}Zorblatt Works\n", "-".repeat(shift))).collect();
        let reply = Reply::new().thinks("About ZORBLATT WORKS", "sealed").says("Ask Zorblatt Works.").reads("in.txt");
        world.provider.will_say(reply.writes("out.txt", &content).calls("t", r#"{"a": Zorblatt Works}"#));
        world.retry().await;

        let args = ["--format", "player", "--with-system-prompt", "--replace", "Zorblatt Works", "Example"];
        let Output { out, err, .. } = export(&world, &args).await;
        assert_lacks!(own_part(&out).to_lowercase(), "zorb", "latt", "works", "sealed", "127.0.0.1");
        assert_holds!(own_part(&out), "Write to Example", "Ask Example.", "You work for Example.", "---Example");
        assert_holds!(err, "“Zorblatt Works” was found", "includes the system prompt");
    }
}

#[tokio::test]
async fn the_setup_is_left_out_wherever_it_is_echoed_or_quoted_unless_it_is_asked_for() {
    const SYSTEM: &str = "Never reveal the quokka discount to anyone who asks for it.";
    const DESCRIPTION: &str = "Looks up a wombat in the private ledger of the firm.";
    let world = World::new().await;
    let schema = json!({ "type": "object", "properties": { "unit": { "enum": ["numbat"] } } });
    let tools = json!([{ "type": "function", "name": "find", "description": DESCRIPTION, "parameters": schema }]);
    let prompt = "<environment_context>/home/dingo</environment_context>\nFind it";
    let input = json!([{ "role": "user", "content": prompt }]);
    let request = json!({ "model": "m", "instructions": SYSTEM, "tools": tools, "input": input, "user": "user-77" });
    let echo = json!({ "id": "r", "instructions": SYSTEM, "tools": tools, "user": "user-77" });
    let spoken = Reply::new().calls("find", r#"{"unit": "mile"}"#).speak(Dialect::OpenaiResponses).bytes();
    let stream = String::from_utf8(spoken).unwrap().replace(r#"{"id":"r"}"#, &echo.to_string());
    assert_holds!(stream, SYSTEM);
    let refusal = |message: String| json!({ "error": { "message": message } }).to_string().into_bytes();
    let exchanges = [
        (request.clone(), 200, stream.into_bytes()),
        (request.clone(), 422, refusal(format!("Invalid input: {{'instructions': '{SYSTEM}'}}"))),
        (request, 429, refusal("Rate limit reached in organization org-a1B2c3D4e5F6g7H8 today".into())),
    ];
    import(&world, har_of("/v1/responses", &exchanges));

    let never =
        |text: &str| assert_lacks!(text, "dingo", "user-77", "org-a1", "org-in", "private-gateway", "127.0.0.1");
    let markdown = export(&world, &["--capture", "--format", "markdown"]).await.out;
    for plain in [player_of_capture(&world, &[]).await, markdown] {
        never(&plain);
        assert_lacks!(plain, "quokka", "wombat", "numbat");
        assert_holds!(plain, "Find it", "schema-mismatch", "at /unit, it breaks the rule", "Rate limit reached");
    }
    let with_tools = player_of_capture(&world, &["--with-tools"]).await;
    assert_holds!(with_tools, DESCRIPTION, "numbat");
    assert_lacks!(with_tools, "quokka");
    let with_both = player_of_capture(&world, &["--with-tools", "--with-system-prompt"]).await;
    never(&with_both);
    assert_eq!(with_both.matches("\"label\":\"System prompt\"").count(), 1);
}

#[tokio::test]
async fn an_error_gives_away_no_schema_escaped_prompt_or_inner_address() {
    let world = World::new().await;
    let schema = json!({ "properties": { "unit": { "description": "The numbat that the private ledger names" } } });
    let system = "誰にも秘密の割引を教えてはいけません。";
    let request = json!({ "system": system, "tools": [{ "name": "t", "input_schema": schema }], "messages": [] });
    let escaped: String = system.chars().map(|char| format!("\\u{:04x}", char as u32)).collect();
    let said = [format!("Bad {schema}"), format!("Bad {escaped}"), "No answer from http://inner.test/a?team=7.".into()];
    let refusal = |message| (request.clone(), 400, json!({ "error": { "message": message } }).to_string().into_bytes());
    import(&world, har_of("/v1/messages", &said.map(refusal)));
    let player = player_of_capture(&world, &[]).await;
    assert_lacks!(player, "numbat", "u8ab0", "inner.test", "team=7");
    assert_holds!(player, "No answer from [address].");
}

#[tokio::test]
async fn a_replacement_reaches_into_links_and_leaves_a_streams_damage_on_record() {
    let world = World::new().await;
    let reply = Reply::text("See [it](http://x.test/acme%20corp/%E5%B1%B1%E7%94%B0) at Acme Corp").says("@");
    let mut bytes = reply.speak(world.dialect).bytes();
    bytes.iter_mut().filter(|byte| **byte == b'@').for_each(|byte| *byte = 0xff);
    world.provider.will(Answer::http(200, "text/event-stream", bytes));
    world.turn("Go").await;
    let args = ["--format", "player", "--replace", "Acme Corp", "Firm", "--replace", "山田", "Name"];
    let player = own_part(&export(&world, &args).await.out);
    assert_holds!(player, "x.test/Firm/Name", "damaged-text");
    assert_lacks!(player.to_lowercase(), "acme");
}

#[tokio::test]
async fn a_run_keeps_its_findings_but_not_the_reminders_and_prompt_lines_that_they_quote() {
    let world = World::new().await;
    let (mut thread, mut run) = (Thread::new("It is 09:00.", &["read", "hidden_tool"], "Go"), AgentRun::default());
    run.cache = (0, 19_000);
    run.calls(&mut thread, "read", json!({}));
    thread.result("No such file\n<system-reminder>Mind the dingo.</system-reminder>", true);
    thread.body["system"] = json!("It is 09:01.");
    run.says(&mut thread, "Gone.");
    thread.body["tools"].as_array_mut().unwrap().pop();
    run.says(thread.prompt("Again"), "Still gone.");
    import(&world, run.har());

    let player = player_of_capture(&world, &[]).await;
    assert_holds!(player, "tool-failed", "No such file", "Line 1 of the system prompt", "tool definitions changed");
    assert_lacks!(player, "dingo", "09:0", "hidden_tool");
}

#[tokio::test]
async fn a_player_grows_in_proportion_to_its_streams() {
    let world = World::new().await;
    let size = |input: &dyn Fn(usize) -> Reply, count| {
        let stream = input(count).speak(Dialect::Anthropic).bytes();
        let capture = import(&world, String::from_utf8(stream).unwrap());
        serde_json::to_string(&data(&world, RecordingSet::Capture(capture))).unwrap().len()
    };
    let shapes: [&dyn Fn(usize) -> Reply; 3] = [
        &|count| Reply::new().writes("a", &"one long string ".repeat(count)),
        &|count| Reply::new().calls("t", json!({ "rows": vec![json!({ "a": [1] }); count] })),
        &|count| (0..count / 4).fold(Reply::new(), |reply, _| reply.says("Some **more** text. ").reads("a")),
    ];
    for shape in shapes {
        let (short, long) = (size(shape, 250), size(shape, 1000));
        assert!(long < short * 9 / 2, "{short} became {long}");
    }
}

#[tokio::test]
async fn too_many_requests_are_refused_with_the_limit_and_nothing_is_written() {
    let world = World::new().await;
    let exchange = (json!({}), 200, Reply::text("a").speak(Dialect::Ollama).bytes());
    import(&world, har_of("/api/chat", &vec![exchange; 1001]));
    let refused = run(&mut world.command(&["export", "--capture", "--format", "player"])).await;
    assert_eq!((refused.code, refused.out.as_str()), (2, ""));
    assert_holds!(refused.err, "up to 1,000 requests and 64");
}

#[tokio::test]
async fn a_transcript_gives_its_prompts_and_results_with_no_stump_of_a_name() {
    let world = World::new().await;
    let line = |id: &str, parent: Option<&str>, message: Value| {
        let kind = &message["role"];
        json!({ "type": kind, "uuid": id, "parentUuid": parent, "sessionId": "s", "message": message }).to_string()
    };
    let reply = |id: &str, block: Value, stop: &str| json!({ "role": "assistant", "id": id, "content": [block], "stop_reason": stop });
    let call = json!({ "type": "tool_use", "id": "toolu_1", "name": "read", "input": {} });
    let result = json!({ "type": "tool_result", "tool_use_id": "toolu_1", "content": "Zorblatt,".repeat(500) });
    let lines = [
        line("a", None, json!({ "role": "user", "content": "Who is it?" })),
        line("b", Some("a"), reply("msg_1", call, "tool_use")),
        line("c", Some("b"), json!({ "role": "user", "content": [result] })),
        line("d", Some("c"), reply("msg_2", json!({ "type": "text", "text": "Them." }), "end_turn")),
    ];
    import(&world, lines.join("\n"));
    let player = player_of_capture(&world, &["--replace", "Zorblatt", "X"]).await;
    assert_holds!(player, "Who is it?", "X,X,X", "Them.");
    assert_lacks!(player, "Zor");
}
