//! The knowledge base: which passage a search finds, and how the demo agent quotes it.

use serde_json::{Value, json};

use crate::support::world::{World, run};
use crate::{assert_holds, assert_lacks};

async fn results(world: &World, query: &str) -> Vec<Value> {
    let answer = world.call("search_knowledge_base", json!({ "query": query })).await.unwrap();
    serde_json::from_str::<Value>(&answer).unwrap()["results"].as_array().unwrap().clone()
}

pub async fn search(world: &World, query: &str) -> Vec<String> {
    results(world, query).await.iter().map(|hit| hit["doc_id"].as_str().unwrap().to_owned()).collect()
}

async fn demo_answer(world: &World, prompt: &str) -> String {
    run(&mut world.command(&["chat", "--folder", "folder", prompt])).await.out
}

#[tokio::test]
async fn search_ranks_finds_japanese_and_follows_changes() {
    let world = World::new().await;
    world.put("refunds.md", "# Refund policy\n\nIntro.\n\nRefunds are paid within 14 days.");
    world.put("misc.txt", format!("{} One refund is mentioned here.", "Other words. ".repeat(50)));
    world.put("docs/旅.md", "東京の天気は晴れです。ＡＰＩで猫");
    world.put("image.bin", b"refund\0\xff");
    assert_eq!(search(&world, "how are refunds paid?").await, ["refunds.md", "misc.txt"]);
    assert_holds!(world.results().pop().unwrap().1, "Refund policy", "within 14 days");
    for query in ["天気", "東京の天気を教えて", "猫", "晴", "api"] {
        assert_eq!(search(&world, query).await, ["docs/旅.md"], "{query}");
    }
    assert_eq!(search(&world, "\"intro* NEAR( -body:x").await, ["refunds.md"]);

    std::fs::remove_file(world.path("refunds.md")).unwrap();
    world.put("in.txt", "A refund, newly added.");
    assert_eq!(search(&world, "refund").await, ["in.txt", "misc.txt"]);
    let inexact = r#"{"query": "refund", "limit": 123456789012345678901234567890}"#;
    assert_holds!(world.call("search_knowledge_base", inexact).await.unwrap_err(), "never rounded");
}

#[tokio::test]
async fn with_no_folder_the_knowledge_base_is_the_manual() {
    let world = World::new().await;
    world.change(|options| options.folder = None);
    let best = &results(&world, "block stop").await[0];
    assert_holds!(format!("{} {}", best["section"], best["snippet"]).to_lowercase(), "block stop");
    assert_holds!(world.call("get_document", json!({ "doc_id": "tools.md" })).await.unwrap(), "write_file");
    assert_holds!(world.call("read_file", json!({ "path": "in.txt" })).await.unwrap_err(), "picked no folder");
}

#[tokio::test]
async fn a_phrase_comes_before_all_its_words_and_those_before_some() {
    let world = World::new().await;
    world.put("some.md", "# Otters\n\nOtter, otter, otter.");
    world.put("all.md", "An otter is no sea lion. The sea is not where this otter lives.");
    world.put("phrase.md", format!("{}We saw sea otters.", "A long day out. ".repeat(20)));
    world.put("none.md", "What is it that they are, and where is it? See [this](sea-otter.md).");
    assert_eq!(search(&world, "Where is the sea otter?").await, ["phrase.md", "all.md", "some.md"]);
    let missing = |hits: Vec<Value>| json!(hits.iter().map(|hit| &hit["missing_words"]).collect::<Vec<_>>());
    assert_eq!(missing(results(&world, "sea otter").await), json!([null, null, ["sea"]]));
    assert_eq!(missing(results(&world, "\"sea otter\"").await)[1], json!(["sea otter"]));
    assert_eq!(search(&world, "what is it").await[0], "none.md");
}

#[tokio::test]
async fn a_passage_is_found_by_the_headings_above_it() {
    let world = World::new().await;
    let animal = |name, food| format!("## {name}\n\nIt swims.\n\n### Food\n\n{food}\n\n");
    world.put("zoo.md", format!("# Zoo\n\n{}{}", animal("Seal", "Herring."), animal("Otter", "Clams.")));
    let best = &results(&world, "food of an otter").await[0];
    assert_eq!(best, &json!({ "doc_id": "zoo.md", "title": "Zoo", "section": "Food", "snippet": "Clams." }));
}

#[tokio::test]
async fn a_section_named_after_the_subject_beats_a_mention_and_a_longer_heading() {
    let world = World::new().await;
    world.put("a.md", "# Diary\n\n## Otter toys for sale\n\nAn otter toy. Another otter toy.");
    world.put("b.md", "# Animals\n\n## The otter\n\nIt lives in rivers.");
    assert_eq!(search(&world, "what is an otter?").await, ["b.md", "a.md"]);
}

#[tokio::test]
async fn japanese_is_ranked_by_its_words_and_not_by_its_particles() {
    let world = World::new().await;
    world.put("a.md", "# 規定\n\n## 休暇\n\n有給休暇は前日までに申請します。\n\n## 経費\n\n経費の申請は月末までです。");
    world.put("b.md", "メールについて教えてください。これはどうですか。");
    world.put("c.md", "ツールの設定。りんごの値段。");
    let hits = results(&world, "経費の申請について教えてください").await;
    assert_eq!((hits.len(), &hits[0]["section"], &hits[0]["missing_words"]), (1, &json!("経費"), &Value::Null));
    for query in ["ツール", "りんごについて"] {
        assert_eq!(search(&world, query).await, ["c.md"], "{query}");
    }
}

#[tokio::test]
async fn the_demo_agent_quotes_a_table_with_its_header_and_code_as_code() {
    let world = World::new().await;
    let rows: String = (0..200).map(|row| format!("| part{row} | {row} mm |\n")).collect();
    world.put("parts.md", format!("# Parts\n\n## Sizes\n\n| Name | Size |\n| --- | --- |\n{rows}"));
    world.put("tide.py", "# The tide\ndef height():\n    return 2\n");
    let (table, code, nearest) = tokio::join!(
        demo_answer(&world, "Search my files for part150"),
        demo_answer(&world, "tide height"),
        demo_answer(&world, "tide zebra"),
    );
    assert_holds!(table, "From **Parts › Sizes** (`parts.md`):\n\n> | Name | Size |\n> | --- | --- |\n");
    assert_holds!(table, "\n> | part150 | 150 mm |\n");
    assert_lacks!(table, "part1 ", "part199");
    assert_holds!(code, "From `tide.py`:\n\n```py\n# The tide\ndef height():\n    return 2\n```");
    assert_holds!(nearest, "lacks “zebra”");
}
