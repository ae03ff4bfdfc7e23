//! The models that a connection's form lists, and where its secrets go for that.

use blockstop_engine::connections::form::{ConnectionForm, KeyChange, ModelList};
use serde_json::json;

use crate::assert_holds;
use crate::support::provider::{Answer, Provider};
use crate::support::world::World;

const KEY: &str = "sk-typed-0123456789";
const TEAM: &str = "team-0123456789";

pub fn listing(models: &[&str]) -> Answer {
    let models: Vec<_> = models.iter().map(|id| json!({ "id": id })).collect();
    Answer::http(200, "application/json", json!({ "data": models }).to_string())
}

fn form_at(world: &World, url: &str) -> ConnectionForm {
    let headers = vec![("x-team".into(), TEAM.into())];
    ConnectionForm { base_url: url.into(), headers, ..ConnectionForm::blank(world.dialect) }
}

async fn list(world: &World, form: ConnectionForm, key: KeyChange, agreed_url: &str) -> ModelList {
    world.engine.connections.list_form_models(form, key, agreed_url).await.unwrap()
}

fn secrets_sent(provider: &Provider) -> usize {
    let headers = format!("{:?}", provider.last().headers);
    [KEY, TEAM].iter().filter(|secret| headers.contains(*secret)).count()
}

#[tokio::test]
async fn a_typed_address_gets_the_forms_secrets_only_once_the_user_agrees() {
    let world = World::new().await;
    let (url, preset) = (&world.provider.url, "http://127.0.0.1:9");
    world.provider.will(listing(&["a", "b"])).will(Answer::error(401, "auth", "No")).will(listing(&["c"]));
    let typed = async |agreed_url| list(&world, form_at(&world, url), KeyChange::Set(KEY.into()), agreed_url).await;

    assert_eq!((typed(preset).await.models, secrets_sent(&world.provider)), (vec!["a".into(), "b".into()], 0));
    let refused = typed(preset).await;
    assert_holds!(refused.problem.unwrap(), "401");
    assert_eq!((refused.needs_consent.as_ref(), secrets_sent(&world.provider)), (Some(url), 0));
    assert_eq!((typed(url).await.models, secrets_sent(&world.provider)), (vec!["c".into()], 2));
    assert!(world.provider.requests().iter().all(|request| request.path.contains("/models")));
}

#[tokio::test]
async fn a_saved_key_lists_its_own_hosts_models_and_no_others() {
    let world = World::new().await;
    let other = Provider::start(world.dialect).await;
    let form = ConnectionForm { model: "a".into(), headers: Vec::new(), ..form_at(&world, &world.provider.url) };
    let id = Some(world.engine.connections.save(form.clone(), KeyChange::Set(KEY.into())).await.unwrap());
    for (provider, secrets) in [(&world.provider, 1), (&other, 0)] {
        provider.will(listing(&["a"]));
        let form = ConnectionForm { id, base_url: provider.url.clone(), ..form.clone() };
        assert_eq!(list(&world, form, KeyChange::Keep, &provider.url).await.models, ["a"]);
        assert_eq!(secrets_sent(provider), secrets);
    }
}
