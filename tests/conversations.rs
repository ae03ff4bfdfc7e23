//! Daily use: branches, search, attachments, options, approvals, and the list of conversations.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use blockstop_engine::MessageId;
use blockstop_engine::capture::Material;
use blockstop_engine::export::Format;
use blockstop_engine::tools::{Mock, Permission};
use blockstop_engine::turn::{Command, Decision, Prompt};
use blockstop_engine::view::{Action, Entry, Item, Reach, Source};
use blockstop_wire::Dialect;
use blockstop_wire::abilities::Effort;
use serde_json::json;

use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::{World, route, run};
use crate::{assert_holds, assert_lacks};

pub fn png() -> Vec<u8> {
    BASE64_STANDARD
        .decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==")
        .unwrap()
}

async fn entries(world: &World, reach: Reach) -> Vec<Entry> {
    let mut watcher = world.engine.watch_within(world.id, reach);
    watcher.next().await.unwrap();
    watcher.entries().to_vec()
}

fn texts(entries: &[Entry]) -> Vec<&str> {
    entries
        .iter()
        .filter_map(|entry| {
            if let Item::User { text, .. } | Item::Text { text, .. } = &entry.item { Some(text.as_str()) } else { None }
        })
        .collect()
}

async fn say(world: &World, prompt: &str, reply: &str) {
    world.provider.will_say(Reply::text(reply));
    world.turn(prompt).await;
}

#[tokio::test]
async fn editing_and_regenerating_make_branches_that_can_be_moved_between() {
    let world = World::new().await;
    say(&world, "One", "First").await;
    say(&world, "Two", "Second").await;
    world.provider.will_say(Reply::text("First again"));
    world.engine.regenerate(world.id, MessageId(1), world.policy.clone()).await.unwrap();
    world.idle().await;
    assert_lacks!(world.provider.last().text, "First", "Two");
    let shown = entries(&world, Reach::default()).await;
    let fork = shown[1].footer.clone().unwrap().forks.remove(0);
    assert_eq!((texts(&shown), fork.way, fork.after), (vec!["One", "First again"], (2, 2), None));

    world.engine.switch_to(world.id, fork.before.unwrap()).await.unwrap();
    assert_eq!(texts(&entries(&world, Reach::default()).await), ["One", "First", "Two", "Second"]);
    let edit = Prompt { text: "Two, edited".into(), key: None, replaces: Some(MessageId(3)) };
    world.engine.send(world.id, &edit, world.policy.clone()).await.unwrap();
    world.idle().await;
    assert!(
        matches!(&world.items().await[2], Item::User { fork: Some(fork), .. } if fork.before == Some(MessageId(3)))
    );
    assert_lacks!(world.provider.last().text, "Second", "again");

    // A regeneration that fails still leads back to the answers that there were.
    world.provider.will(Answer::error(500, "api_error", "Down"));
    world.engine.regenerate(world.id, MessageId(1), world.policy.clone()).await.unwrap();
    world.idle().await;
    let fork = entries(&world, Reach::default()).await.pop().unwrap().footer.unwrap().forks.remove(0);
    assert_eq!((fork.way, fork.before), ((3, 3), Some(MessageId(5))));
}

#[tokio::test]
async fn search_finds_words_japanese_and_tool_inputs_on_any_branch() {
    let mut world = World::new().await;
    say(&world, "明日の東京の天気は？", "晴れです。Résumé attached.").await;
    let first = world.id;
    world.start_over();
    world.provider.will_say(Reply::new().calls("read_file", r#"{"path": "line\nquarterly \u4eac\u90fd.txt"}"#));
    world.turn("Open the report").await;
    let found = |text: &str| {
        world
            .engine
            .search(text)
            .unwrap()
            .into_iter()
            .filter(|hit| hit.message.is_some())
            .map(|hit| (hit.conversation == first, hit.snippet.1))
            .collect::<Vec<_>>()
    };
    for (text, in_first, marked) in [
        ("天気", true, "天気"),
        ("東京の天", true, "東京の天"),
        ("晴", true, "晴"),
        ("京都", false, "京都"),
        ("QUARTER", false, "quarter"),
        ("ｒｅｐｏｒｔ open", false, "report"),
        ("résumé", true, "Résumé"),
    ] {
        assert_eq!(found(text), [(in_first, marked.to_owned())], "{text}");
    }
    for text in ["天東", "report 天気", "\"", "a* OR NEAR(", "nquarterly", ""] {
        assert_eq!(found(text), [], "{text}");
    }
    world.engine.rename(first, "Forecast").unwrap();
    assert_eq!(world.engine.search("foreca").unwrap()[0].conversation, first);
}

#[tokio::test]
async fn a_long_conversation_is_shown_a_stretch_at_a_time() {
    let mut world = World::new().await;
    let turn = |at: usize| {
        let origin = json!({ "dialect": "anthropic", "host": "", "prefix": "" });
        [
            json!({ "user": { "text": format!("Question {at}") } }),
            json!({ "assistant": { "origin": origin, "paused": false, "parts": [{ "block": 0, "content": { "text": "Answer" } }] } }),
        ]
    };
    let file = json!({ "format": "blockstop-conversation", "version": 1, "title": "Long", "messages": (0..200).flat_map(turn).collect::<Vec<_>>() });
    world.id = world.engine.import(Material::Text(file.to_string()), &|_| ()).unwrap().conversation.unwrap();
    let end = entries(&world, Reach::default()).await;
    assert!(end.len() < 40 && texts(&end).ends_with(&["Question 199", "Answer"]));
    let hit = world.engine.search("Question 77").unwrap()[0].message;
    let head = world
        .engine
        .watch_within(world.id, Reach { from: hit, to: hit, listed: 0 })
        .next()
        .await
        .unwrap()
        .head
        .unwrap();
    let around = entries(&world, Reach { from: hit, to: hit, listed: 0 }).await;
    assert!(
        around.len() < 60 && texts(&around).contains(&"Question 77") && head.earlier.is_some() && head.later.is_some()
    );
    assert!(entries(&world, Reach { from: head.earlier, to: hit, listed: 0 }).await.len() > around.len());
}

#[tokio::test]
async fn a_deleted_conversation_comes_back_whole_until_it_is_purged() {
    let mut world = World::new().await;
    world.put("notes.txt", "attached-words");
    world.engine.attach_file(world.id, &world.path("notes.txt")).unwrap();
    say(&world, "Secretive plans", "Noted").await;
    let (doomed, before) = (world.id, world.items().await);
    world.start_over();
    world.turn("Other").await;
    let listed = async |world: &World| {
        let patch = world.engine.watch_within(world.id, Reach { listed: 9, ..Reach::default() }).next().await.unwrap();
        patch.conversations.unwrap().into_iter().map(|listed| listed.title).collect::<Vec<_>>()
    };
    world.engine.pin_conversation(doomed, true).unwrap();
    assert_eq!(listed(&world).await, ["Secretive plans", "Other"]);
    world.engine.delete_conversation(doomed).await.unwrap();
    assert!(listed(&world).await == ["Other"] && world.engine.search("Noted").unwrap().is_empty());
    world.engine.undelete(doomed).unwrap();
    world.engine.purge(doomed).unwrap();
    let other = std::mem::replace(&mut world.id, doomed);
    assert_eq!(world.items().await, before);
    let used = world.engine.budget().unwrap().used;
    world.engine.delete_conversation(doomed).await.unwrap();
    world.engine.purge(doomed).unwrap();
    assert!(world.engine.conversation(doomed).is_err() && world.engine.budget().unwrap().used < used);
    world.id = other;
    assert_eq!(world.items().await.len(), 2);
}

#[tokio::test]
async fn several_conversations_stream_at_once() {
    let mut world = World::new().await;
    let (first, spoken) = (world.id, Reply::text("Slow one").speak(world.dialect));
    world.provider.will(Answer::gated(&spoken, &[spoken.before_stop()]));
    world.begin("First").await;
    crate::support::eventually("the request", async || world.provider.requests().pop()).await;
    world.start_over();
    say(&world, "Second", "Quick one").await;
    assert_eq!(world.engine.watch(world.id).next().await.unwrap().busy, [first]);
    world.provider.release();
    world.id = first;
    world.idle().await;
    assert_eq!(texts(&entries(&world, Reach::default()).await), ["First", "Slow one"]);
}

#[tokio::test]
async fn attachments_go_in_each_dialects_own_form_and_survive_export_and_import() {
    for dialect in Dialect::ALL {
        let mut world = World::speaking(dialect).await;
        world.put("a.png", png());
        world.put("my report.v2.pdf", "%PDF-1.4 body");
        world.put("notes.txt", "\u{feff}東京\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        ["a.png", "my report.v2.pdf", "notes.txt"]
            .iter()
            .for_each(|name| world.engine.attach_file(world.id, &world.path(name)).unwrap());
        world.provider.will_say(Reply::new().reads("in.txt"));
        world.turn("").await;
        let sent = world.provider.last().text;
        let forms = match dialect {
            Dialect::BedrockConverse => [r#""format":"png""#, r#""name":"my-report-v2-pdf-1""#],
            Dialect::OpenaiChat => [r#""url":"data:image/png;base64,iVBOR"#, r#""filename":"my report.v2.pdf""#],
            Dialect::OpenaiResponses => ["input_image", "input_file"],
            _ => [r#""media_type":"image/png""#, r#""type":"document""#],
        };
        assert_holds!(
            sent,
            forms[0],
            forms[1],
            &BASE64_STANDARD.encode("%PDF-1.4 body"),
            r#"<file name=\"notes.txt\">\n東京"#
        );
        assert!(world.engine.conversation(world.id).unwrap().attached.is_empty());

        let (file, next) = (world.engine.export(world.id, Format::Json).unwrap(), world.next_body());
        world.engine.select(Some(world.id)).unwrap();
        world.put("chat.json", &file);
        world.id =
            world.engine.import(Material::Paths(vec![world.path("chat.json")]), &|_| ()).unwrap().conversation.unwrap();
        assert_eq!((world.engine.export(world.id, Format::Json).unwrap(), world.next_body()), (file, next));
        assert!(matches!(&world.items().await[1], Item::Imported { text, .. } if text.ends_with("old content")));
    }
}

#[tokio::test]
async fn a_file_past_a_limit_is_refused_and_one_that_a_later_model_rejects_blocks_nothing() {
    let world = World::new().await;
    world.put("big.png", [png(), vec![0; 4_000_000]].concat());
    world.put("a.zip", b"PK\x03\x04\0\0");
    assert_holds!(
        world.engine.attach_file(world.id, &world.path("a.zip")).unwrap_err(),
        "a.zip cannot be attached",
        "nor UTF-8 text"
    );
    world.engine.attach_file(world.id, &world.path("big.png")).unwrap();
    world.provider.will(Answer::error(400, "invalid_request_error", "This model does not support image input"));
    world.turn("Look").await;
    assert_holds!(world.provider.last().text, "big.png is left out");
    assert_holds!(world.notice().await.detail, "without images");

    let bedrock = World::speaking(Dialect::BedrockConverse).await;
    world.change(|options| options.route = route(bedrock.dialect, &bedrock.provider.url));
    assert_holds!(
        world.engine.attach_file(world.id, &world.path("big.png")).unwrap_err(),
        "images of up to 3.75 MB, and big.png has 4 MB"
    );
    world.turn("Again").await;
    assert_holds!(bedrock.provider.last().text, "big.png is left out");
}

#[tokio::test]
async fn a_conversation_has_its_own_prompt_model_limit_and_effort_and_is_cached() {
    for (dialect, model, wanted) in [
        (
            Dialect::Anthropic,
            "claude-sonnet-5-6",
            &[r#""output_config":{"effort":"high"}"#, r#""cache_control":{"type":"ephemeral"},"system""#][..],
        ),
        (Dialect::Anthropic, "claude-haiku-4-5", &[r#""thinking":{"type":"enabled","budget_tokens":2500}"#]),
        (Dialect::BedrockInvoke, "us.anthropic.claude-opus-5", &[r#""text":"Go","cache_control""#]),
        (
            Dialect::BedrockConverse,
            "us.anthropic.claude-opus-5",
            &[r#""outputConfig":{"effort":"high"}"#, r#"{"text":"Go"},{"cachePoint""#],
        ),
        (Dialect::OpenaiChat, "gpt-6-luna", &[r#""reasoning_effort":"high""#]),
        (Dialect::OpenaiResponses, "gpt-6-luna", &[r#""reasoning":{"summary":"auto","effort":"high"}"#]),
    ] {
        let world = World::speaking(dialect).await;
        world.change(|options| {
            (options.model, options.max_tokens, options.effort, options.system) =
                (Some(model.into()), Some(5000), Some(Effort::High), "Be brief.".into())
        });
        world.turn("Go").await;
        let request = world.provider.last();
        [model, "5000", "Be brief."]
            .iter()
            .chain(wanted)
            .for_each(|part| assert_holds!(format!("{} {}", request.path, request.text), part));
    }
}

#[tokio::test]
async fn what_is_offered_follows_the_servers_own_list_of_models() {
    let world = World::new().await;
    let effort = json!({ "supported": true, "medium": { "supported": false }, "max": { "supported": true } });
    let model = json!({ "id": "test-model", "max_input_tokens": 9000, "max_tokens": 500, "capabilities": { "effort": effort, "image_input": { "supported": false } } });
    world.provider.will(Answer::http(200, "application/json", json!({ "data": [model] }).to_string()));
    assert_eq!(world.engine.list_models(&route(world.dialect, &world.provider.url)).await.unwrap(), ["test-model"]);
    world.turn("Go").await;
    let head = world.engine.watch(world.id).next().await.unwrap().head.unwrap();
    assert_eq!(
        (head.abilities.efforts.unwrap(), head.abilities.context, head.tokens),
        (vec![Effort::Low, Effort::High, Effort::Max], Some(9000), Some((20, 0, 30)))
    );
    assert_eq!(world.provider.last().body["max_tokens"], 500);
    assert_holds!(
        world.engine.attach(world.id, "a.png", &BASE64_STANDARD.encode(png())).unwrap_err(),
        "takes no file of that kind"
    );
}

#[tokio::test]
async fn a_change_of_system_prompt_leaves_out_the_thinking_that_it_outdates() {
    let world = World::new().await;
    world.provider.will_say(Reply::new().thinks("Hm", "signed-once").says("Yes"));
    world.turn("One").await;
    assert_holds!(world.next_body(), "signed-once");
    world.change(|options| options.system = "New".into());
    assert_lacks!(world.next_body(), "signed-once");
}

#[tokio::test]
async fn an_overflow_is_named_and_goes_on_without_the_oldest_turns() {
    let world = World::new().await;
    for at in 0..4 {
        world.provider.will_say(Reply::new().reads("in.txt"));
        world.turn(&format!("Turn {at}")).await;
    }
    world.provider.will(Answer::error(
        400,
        "invalid_request_error",
        "prompt is too long: 200512 tokens > 200000 maximum",
    ));
    world.turn("Last").await;
    let notice = world.notice().await;
    assert!(notice.title.ends_with("did not fit the context window") && notice.actions[0] == Action::Forget);
    world.engine.forget_oldest(world.id, notice.attempt, world.policy.clone()).await.unwrap();
    world.idle().await;
    assert_lacks!(world.provider.last().text, "Turn 0", "Turn 1");
    assert_holds!(world.provider.last().text, "Turn 3", "Last");
    assert!(world.items().await.contains(&Item::Forgotten));
    world.engine.remember_all(world.id).unwrap();
    assert_holds!(world.next_body(), "Turn 0");
}

#[tokio::test]
async fn an_approval_shows_its_diff_and_is_denied_with_a_reason_or_given_for_always() {
    let mut world = World::new().await;
    world.policy.approved.clear();
    world.put("a.txt", "one\ntwo\n");
    let twice = Reply::new().writes("b.txt", "b").writes("c.txt", "c");
    world
        .provider
        .will_say(Reply::new().writes("a.txt", "one\n2\r+ hidden\n"))
        .will_say(twice)
        .will_say(Reply::new().writes("d.txt", "d"));
    world.begin("Go").await;
    let decide = async |position, decision| {
        let call = world.call_is(position, "needs approval").await;
        let diff = world.lines(Source::Diff { attempt: call.attempt, block: call.block }, 80);
        world.engine.command(world.id, Command::Decide { attempt: call.attempt, block: call.block, decision });
        diff
    };
    assert_eq!(
        decide(0, Decision::Deny("Keep that one.".into())).await,
        ["@ a.txt is replaced", "  one", "- two", "+ 2\\r+ hidden"]
    );
    assert_eq!(decide(1, Decision::Always).await, ["@ b.txt is new or empty", "+ b", "@ No line break at the end"]);
    world.idle().await;
    assert!(world.results()[0].1.ends_with("Their reason: Keep that one."));
    assert_eq!(
        ["a.txt", "b.txt", "c.txt", "d.txt"].map(|name| world.file(name).unwrap()),
        ["one\ntwo\n", "b", "c", "d"]
    );
    assert_eq!(world.engine.conversation(world.id).unwrap().options.permissions["write_file"], Permission::Allow);
}

#[tokio::test]
async fn a_mock_tool_gives_its_fixed_answer_or_the_one_that_is_typed() {
    let world = World::new().await;
    let schema = json!({ "type": "object", "required": ["id"] }).to_string();
    let mock = Mock { name: "order".into(), description: "Looks one up".into(), schema, answer: None };
    assert_holds!(
        world.engine.save_mock(Some(Mock { schema: "{\"type\": 7}".into(), ..mock.clone() }), None).unwrap_err(),
        "not a valid one"
    );
    world.engine.save_mock(Some(mock), None).unwrap();
    ["order", "get_weather"].iter().for_each(|tool| world.permit(tool, Permission::Allow));
    assert_holds!(world.call("get_weather", json!({ "location": "Tokyo" })).await.unwrap(), "Mock data");
    assert_holds!(world.call("order", "{}").await.unwrap_err(), "does not fit the schema");
    world.provider.will_say(Reply::new().calls("order", json!({ "id": 7 })));
    world.begin("Go").await;
    let call = world.call_is(2, "needs an answer").await;
    world
        .steer(Command::Decide {
            attempt: call.attempt,
            block: call.block,
            decision: Decision::Answer("Shipped".into()),
        })
        .await;
    assert_eq!(world.results().pop().unwrap(), (false, "Shipped".into()));
}

#[tokio::test]
async fn citations_are_numbered_in_the_text_and_listed_after_it() {
    let world = World::new().await;
    let cited = |url: &str| json!({ "type": "text", "text": "It rains. ", "citations": [{ "url": url, "title": "Met", "cited_text": "Rain" }] });
    world.provider.will_say(Reply::text("Well. ").holds(cited("http://127.0.0.1:9/a")).holds(cited("javascript:1")));
    world.turn("Go").await;
    let Item::Text { text, citations, .. } = world.items().await.remove(1) else { panic!("no text") };
    assert_eq!(
        (text.as_str(), citations[0].link.is_some(), &citations[1].link),
        ("Well. It rains.⁽¹⁾ It rains.⁽²⁾ ", true, &None)
    );
}

#[tokio::test]
async fn a_root_that_only_the_systems_store_has_is_trusted_and_its_lack_is_named() {
    let world = World::new().await;
    let (_, line) = world.tap().settings.into_iter().find(|(vendor, _)| *vendor == "Bedrock").unwrap();
    let values: Vec<_> = line.split(' ').filter_map(|pair| Some(pair.split_once('=')?.1)).collect();
    let chat = || world.command(&["chat", "--base-url", values[0], "--retries", "0", "Go"]);
    assert_holds!(run(&mut chat()).await.err, "could not connect", "invalid peer certificate");
    assert_eq!(run(chat().env("SSL_CERT_FILE", values[1])).await.out, "Done.\n");
}
