//! Conversations as the window shows them: branches, search, long ones, citations, and the list of them.

use blockstop_app::chat::watcher::Watcher;
use blockstop_engine::importer::ImportSource;
use blockstop_engine::trash::Deletable;
use blockstop_engine::turns::input::UserInput;
use blockstop_recording::branch::MessageWindow;
use blockstop_recording::id::MessageId;
use blockstop_view::transcript::entry::{Entry, EntryItem};
use serde_json::json;

use crate::assert_lacks;
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::World;

async fn entries(world: &World, reach: MessageWindow) -> Vec<Entry> {
    let mut watcher = Watcher::new(&world.engine, world.id).within(reach, 0);
    watcher.next().await.unwrap();
    watcher.entries().to_vec()
}

fn texts(entries: &[Entry]) -> Vec<&str> {
    entries
        .iter()
        .filter_map(|entry| {
            if let EntryItem::User { text, .. } | EntryItem::Text { text, .. } = &entry.item {
                Some(text.as_str())
            } else {
                None
            }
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
    world.engine.turns.regenerate(world.id, MessageId(1), world.turn_options.clone()).await.unwrap();
    world.idle().await;
    assert_lacks!(world.provider.last().text, "First", "Two");
    let shown = entries(&world, MessageWindow::default()).await;
    let fork = shown[1].footer.clone().unwrap().forks.remove(0);
    assert_eq!((texts(&shown), fork.way, fork.after), (vec!["One", "First again"], (2, 2), None));

    world.engine.turns.switch_to(world.id, fork.before.unwrap()).await.unwrap();
    assert_eq!(texts(&entries(&world, MessageWindow::default()).await), ["One", "First", "Two", "Second"]);
    let edit = UserInput { text: "Two, edited".into(), key: None, replaces: Some(MessageId(3)) };
    world.engine.turns.send(world.id, &edit, world.turn_options.clone()).await.unwrap();
    world.idle().await;
    assert!(
        matches!(&world.items().await[2], EntryItem::User { fork: Some(fork), .. } if fork.before == Some(MessageId(3)))
    );
    assert_lacks!(world.provider.last().text, "Second", "again");

    // A regeneration that fails still leads back to the answers that there were.
    world.provider.will(Answer::error(500, "api_error", "Down"));
    world.engine.turns.regenerate(world.id, MessageId(1), world.turn_options.clone()).await.unwrap();
    world.idle().await;
    let fork = entries(&world, MessageWindow::default()).await.pop().unwrap().footer.unwrap().forks.remove(0);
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
            .conversations
            .search(text, 1)
            .unwrap()
            .hits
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
    world.engine.conversations.rename(first, "Forecast").unwrap();
    assert_eq!(world.engine.conversations.search("foreca", 1).unwrap().hits[0].conversation, first);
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
    world.id =
        world.engine.importer.import(ImportSource::Text(file.to_string()), &|_| ()).unwrap().conversation.unwrap();
    let end = entries(&world, MessageWindow::default()).await;
    assert!(end.len() < 40 && texts(&end).ends_with(&["Question 199", "Answer"]));
    let hit = world.engine.conversations.search("Question 77", 1).unwrap().hits[0].message;
    let head = Watcher::new(&world.engine, world.id)
        .within(MessageWindow { from: hit, to: hit }, 0)
        .next()
        .await
        .unwrap()
        .header
        .unwrap();
    let around = entries(&world, MessageWindow { from: hit, to: hit }).await;
    assert!(
        around.len() < 60 && texts(&around).contains(&"Question 77") && head.earlier.is_some() && head.later.is_some()
    );
    assert!(entries(&world, MessageWindow { from: head.earlier, to: hit }).await.len() > around.len());
}

#[tokio::test]
async fn a_deleted_conversation_comes_back_whole_until_it_is_purged() {
    let mut world = World::new().await;
    world.put("notes.txt", "attached-words");
    world.engine.attachments.attach_file(world.id, &world.path("notes.txt")).unwrap();
    say(&world, "Secretive plans", "Noted").await;
    let (doomed, before) = (world.id, world.items().await);
    world.start_over();
    world.turn("Other").await;
    let listed = async |world: &World| {
        let patch = Watcher::new(&world.engine, world.id).within(MessageWindow::default(), 9).next().await.unwrap();
        patch.conversations.unwrap().into_iter().map(|listed| listed.title).collect::<Vec<_>>()
    };
    world.engine.conversations.pin(doomed, true).unwrap();
    assert_eq!(listed(&world).await, ["Secretive plans", "Other"]);
    world.engine.trash.delete(Deletable::Conversation(doomed)).await.unwrap();
    assert!(
        listed(&world).await == ["Other"] && world.engine.conversations.search("Noted", 1).unwrap().hits.is_empty()
    );
    world.engine.trash.undo(&Deletable::Conversation(doomed)).unwrap();
    world.engine.trash.finish(&Deletable::Conversation(doomed)).await;
    let other = std::mem::replace(&mut world.id, doomed);
    assert_eq!(world.items().await, before);
    let used = world.engine.budget.usage().unwrap().used;
    world.engine.trash.delete(Deletable::Conversation(doomed)).await.unwrap();
    world.engine.trash.finish(&Deletable::Conversation(doomed)).await;
    assert!(world.engine.conversations.get(doomed).is_err() && world.engine.budget.usage().unwrap().used < used);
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
    assert_eq!(Watcher::new(&world.engine, world.id).next().await.unwrap().busy, [first]);
    world.provider.release();
    world.id = first;
    world.idle().await;
    assert_eq!(texts(&entries(&world, MessageWindow::default()).await), ["First", "Slow one"]);
}

#[tokio::test]
async fn citations_are_numbered_in_the_text_and_listed_after_it() {
    let world = World::new().await;
    let cited = |url: &str| json!({ "type": "text", "text": "It rains. ", "citations": [{ "url": url, "title": "Met", "cited_text": "Rain" }] });
    world.provider.will_say(Reply::text("Well. ").holds(cited("http://127.0.0.1:9/a")).holds(cited("javascript:1")));
    world.turn("Go").await;
    let EntryItem::Text { text, citations, .. } = world.items().await.remove(1) else { panic!("no text") };
    assert_eq!(
        (text.as_str(), citations[0].link.is_some(), &citations[1].link),
        ("Well. It rains.⁽¹⁾ It rains.⁽²⁾ ", true, &None)
    );
}
