//! Each reply names its model, and two answers to one prompt can be shown side by side.

use blockstop_app::chat::comparison::{ModelChoice, OtherAnswer, go_on_from, other_answer, regenerate};
use blockstop_app::settings::save_connection;
use blockstop_engine::connections::form::{ConnectionForm, KeyChange};
use blockstop_engine::saved::connection::Route;
use blockstop_view::transcript::entry::Footer;
use blockstop_wire::{Dialect, Json};

use crate::support::provider::{Answer, Provider};
use crate::support::speak::Reply;
use crate::support::world::World;
use crate::{assert_holds, assert_lacks};

async fn footers(world: &World) -> Vec<Footer> {
    world.entries().await.into_iter().filter_map(|entry| entry.footer).collect()
}

fn shown(answer: &OtherAnswer) -> String {
    Json::of(&answer.edits).text().to_owned()
}

#[tokio::test]
async fn another_model_answers_beside_the_first_and_the_chat_goes_on_with_the_one_that_is_picked() {
    let world = World::new().await;
    let (engine, id) = (&world.engine, world.id);
    let home = world.connect("Home", world.dialect, &world.provider.url, "usual").await;
    world.change(|options| (options.route, options.model) = (Route::Saved(home), Some("first".into())));
    world.change(|options| options.max_tokens = Some(500));
    world
        .provider
        .will_say(Reply::new().reads("in.txt"))
        .will_say(Reply::text("**Old** answer"))
        .will_say(Reply::text("Later"));
    world.turn("Question").await;
    world.turn("And then?").await;
    let first = footers(&world).await.remove(0);
    let prompt = first.answers.unwrap();
    assert!(!first.has_alternative && other_answer(engine, id, prompt, None).unwrap().is_none());

    let local = Provider::start(Dialect::Ollama).await;
    local.will_say(Reply::text("New answer"));
    let route = Route::Saved(world.connect("Local", Dialect::Ollama, &local.url, "second").await);
    regenerate(engine, id, prompt, Some(ModelChoice { route, model: None })).await.unwrap();
    world.idle().await;
    assert_eq!(local.last().body["model"], "second");
    assert_lacks!(local.last().text, "Old");
    let [second] = &footers(&world).await[..] else { panic!("the later turn is on the other branch") };
    assert!(second.has_alternative && !second.model.is_empty());

    let other = other_answer(engine, id, prompt, None).unwrap().unwrap();
    assert_holds!(shown(&other), "read_file", r#""tag":"strong""#);
    assert_lacks!(shown(&other), "Question", "New answer", "And then?", "Later");
    assert_eq!((Some(other.reply), other.footer.unwrap().model), (first.reply, first.model));

    go_on_from(engine, id, other.reply).await.unwrap();
    world.turn("Thanks").await;
    assert_holds!(world.provider.last().text, r#""model":"first","max_tokens":500"#, "Later", "Thanks");
    assert_holds!(shown(&other_answer(engine, id, prompt, first.reply).unwrap().unwrap()), "New answer");
}

#[tokio::test]
async fn a_model_that_fails_leaves_the_first_answer_to_go_back_to() {
    let world = World::new().await;
    let (engine, id) = (&world.engine, world.id);
    world.provider.will_say(Reply::text("Old answer")).will(Answer::error(404, "not_found_error", "No such model"));
    world.turn("Question").await;
    let prompt = footers(&world).await[0].answers.unwrap();
    let route = world.header().await.options.route;
    regenerate(engine, id, prompt, Some(ModelChoice { route, model: Some("mistyped".into()) })).await.unwrap();
    world.idle().await;
    assert_holds!(world.notice().await.detail, "No such model");

    let other = other_answer(engine, id, prompt, None).unwrap().unwrap();
    assert_lacks!(shown(&other), "No such model");
    go_on_from(engine, id, other.reply).await.unwrap();
    assert_eq!(world.header().await.model, "test-model");
}

#[tokio::test]
async fn a_reply_is_named_by_the_model_that_answered_and_keeps_that_name() {
    let world = World::new().await;
    let spoken = Reply::text("Hello").speak(world.dialect);
    let stream = String::from_utf8(spoken.events.concat()).unwrap();
    let named = stream.replacen(r#""message":{"#, r#""message":{"model":"fallback-2","#, 1);
    world.provider.will(Answer::http(200, spoken.content_type, named));
    world.turn("Go").await;
    world.change(|options| options.model = Some("another".into()));
    assert_eq!(footers(&world).await[0].model, "fallback-2");
}

#[tokio::test]
async fn a_new_connection_takes_over_an_empty_chat_and_never_one_that_has_a_history_elsewhere() {
    let world = World::new().await;
    world.client.chat.open(Some(world.id)).unwrap();
    let add = async |model: &str| {
        let form = ConnectionForm {
            base_url: world.provider.url.clone(),
            model: model.into(),
            ..ConnectionForm::blank(world.dialect)
        };
        save_connection(&world.client, form, KeyChange::Remove).await.unwrap();
        world.header().await.model
    };
    assert_eq!(add("first").await, "first");
    world.turn("Something private").await;
    assert_eq!(add("second").await, "first");
}
