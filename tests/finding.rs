//! Finding text within one chat, and the limit on a search of them all.

use blockstop_app::chat::comparison::regenerate;

use crate::support::speak::Reply;
use crate::support::world::World;

fn counts(world: &World, text: &str) -> Vec<usize> {
    world.client.finder.find(world.id, text).unwrap().iter().map(|hit| hit.count).collect()
}

#[tokio::test]
async fn text_is_found_as_it_is_drawn_and_a_call_by_its_input_and_its_result() {
    let world = World::new().await;
    let reply = "A **block** stop, and a [Block\nstop](https://example.com/hidden).\n\n- 東京\n- 都\n\n```rust\nlet ΟΔΟΣ = a.*b;\n```";
    world
        .provider
        .will_say(Reply::new().calls("read_file", r#"{"path": "\u0069n.txt"}"#))
        .will_say(Reply::new().thinks("A block stop", "signed").says(reply));
    world.turn("What is a **block**  stop?").await;
    for (text, wanted) in [
        ("block stop", &[2][..]),
        ("**block** stop", &[1]),
        ("BLOCK", &[1, 2]),
        ("東京", &[1]),
        ("οδος", &[1]),
        ("a.*b", &[1]),
        ("in.txt", &[1]),
        ("old content", &[1]),
        ("東京都", &[]),
        ("hidden", &[]),
        ("rust", &[]),
        (" ", &[]),
    ] {
        assert_eq!(counts(&world, text), wanted, "{text}");
    }
}

#[tokio::test]
async fn all_of_the_current_branch_is_searched_and_no_other() {
    let world = World::new().await;
    for number in 0..45 {
        world.provider.will_say(Reply::text(&format!("Answer {number}.")));
        world.turn(&format!("Question {number}.")).await;
    }
    assert_eq!(counts(&world, "answer").len(), 45);
    let prompt = world.client.finder.find(world.id, "Question 3.").unwrap()[0].message;

    let page = |pages| world.engine.conversations.search("answer", pages).unwrap();
    assert_eq!([1, 2].map(|pages| (page(pages).hits.len(), page(pages).is_cut)), [(40, true), (45, false)]);

    world.provider.will_say(Reply::text("Something else."));
    regenerate(&world.engine, world.id, prompt, None).await.unwrap();
    world.idle().await;
    assert_eq!((counts(&world, "answer").len(), counts(&world, "else").len()), (3, 1));
}
