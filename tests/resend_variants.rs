//! A resend as the window drives it.

use blockstop_app::resend::{ResendChoices, ResendView};
use blockstop_engine::connections::form::{ConnectionForm, KeyChange};
use blockstop_engine::id::CaptureId;
use blockstop_engine::resends::plan::Order;
use blockstop_engine::saved::connection::Route;
use blockstop_engine::trash::Deletable;
use blockstop_recording::resend::variant::VariantId;
use blockstop_view::resend::form::VariantForm;
use blockstop_view::status::Tone;
use serde_json::{Value, json};

use crate::assert_holds;
use crate::resend::{edit_request, har, valid};
use crate::runs::import;
use crate::support::eventually;
use crate::support::provider::{Answer, End, Provider};
use crate::support::speak::Reply;
use crate::support::world::{World, delete_for_good};

pub async fn connect(world: &World, name: &str, url: &str) -> Route {
    let form = ConnectionForm {
        name: name.into(),
        base_url: url.into(),
        model: "the-connections-own".into(),
        extra_body: r#"{"top_k": 1}"#.into(),
        ..ConnectionForm::blank(world.dialect)
    };
    Route::Saved(world.engine.connections.save(form, KeyChange::Keep).await.unwrap())
}

struct Resend {
    world: World,
    id: CaptureId,
    route: Route,
}

impl Resend {
    async fn of(request: &Value) -> Self {
        let world = World::new().await;
        world.provider.overlook_rules();
        let source = import(&world, har("http://127.0.0.1:9", request));
        let recording = world.rows(source)[0].id;
        let id = world.engine.resends.begin(recording).unwrap();
        assert_eq!(world.engine.resends.begin(recording).unwrap(), id);
        // A resend holds its own copy of the request.
        delete_for_good(&world.engine, Deletable::Capture(source)).await;
        Self { route: connect(&world, "Local", &world.provider.url).await, world, id }
    }

    fn view(&self, times: u32) -> ResendView {
        let choices = ResendChoices { route: Some(self.route.clone()), times, left_out: Vec::new() };
        self.world.client.resend.view(self.id, &choices).unwrap()
    }

    fn save(&self, from: Option<VariantId>, change: impl FnOnce(&mut VariantForm)) -> Result<VariantId, String> {
        let mut form = self.world.client.resend.form(self.id, from).unwrap();
        change(&mut form);
        self.world.client.resend.save(self.id, from, form).map_err(|error| error.to_string())
    }

    async fn start(&self, times: u32) -> Result<(), String> {
        let variants = self.view(times).chosen;
        let order = Order { route: self.route.clone(), variants, times, allows_provider_tools: false };
        self.world.client.resend.send(self.id, &order).await.map_err(|error| error.to_string())
    }

    async fn send(&self, times: u32) -> ResendView {
        self.start(times).await.unwrap();
        eventually("the batch", async || Some(self.view(times)).filter(|view| view.progress.is_none())).await
    }
}

#[tokio::test]
async fn variants_stand_side_by_side_with_their_rates_findings_and_inputs() {
    let mut resend = Resend::of(&edit_request()).await;
    let clearer = resend.save(None, |form| form.tools[0].description = "Needs old.".into()).unwrap();
    let provider = &resend.world.provider;
    let wrong = Reply::new().calls("Edit", "{}").speak(resend.world.dialect);
    provider.refuses((&wrong).into(), |request| request.text.contains("Replaces text."));
    for input in [r#"{"old": "a", "n": 1}"#, r#"{"n":1,"old":"a"}"#, r#"{"old": "b"}"#].repeat(2) {
        provider.will_say(Reply::new().calls("Edit", input));
    }
    assert!(resend.view(6).estimate.unwrap().cost.is_some() && provider.requests().is_empty());
    resend.send(6).await;
    assert!(
        provider
            .requests()
            .iter()
            .all(|sent| sent.body["model"] == "claude-sonnet-4-6" && sent.body["top_k"].is_null())
    );

    resend.world.reopen(&resend.world.home());
    let view = resend.view(6);
    let [recorded, changed] = &view.cards[..] else { panic!("{view:?}") };
    assert_eq!((recorded.label.as_str(), recorded.broken, recorded.replies), ("As recorded", 6, 6));
    assert_eq!((recorded.findings[0].name.as_str(), recorded.findings[0].count), ("schema-mismatch", 6));
    assert_eq!((changed.variant, changed.label.as_str(), changed.broken), (clearer, "Description of Edit", 0));
    assert_eq!(changed.comparison.as_ref().unwrap().tone, Tone::Good);
    assert_eq!(changed.outputs.iter().map(|output| output.count).collect::<Vec<_>>(), [4, 2]);
    let difference = &view.variants[1].differences[0];
    assert_eq!(difference.place, "tools › Edit › description");
    assert_eq!(difference.lines.iter().map(|(_, line)| line).collect::<Vec<_>>(), ["- Replaces text.", "+ Needs old."]);
}

#[tokio::test]
async fn replies_stay_with_the_request_and_the_connection_that_they_came_from() {
    let mut resend = Resend::of(&edit_request()).await;
    let variant = resend.save(None, |form| form.model = "one".into()).unwrap();
    assert_eq!(resend.save(Some(variant), |form| form.model = "two".into()), Ok(variant));
    resend.send(1).await;
    assert_eq!(resend.save(Some(variant), |form| form.name = "東京".into()), Ok(variant));
    assert!(resend.world.engine.resends.remove_variant(resend.id, variant).is_err());
    let copy = resend.save(Some(variant), |form| form.model = "three".into()).unwrap();
    resend.world.engine.resends.remove_variant(resend.id, copy).unwrap();

    let other = Provider::start(resend.world.dialect).await;
    resend.route = connect(&resend.world, "Other", &other.url).await;
    let cards: Vec<_> = resend.send(2).await.cards.into_iter().map(|card| (card.about, card.replies)).collect();
    let wanted =
        [("claude-sonnet-4-6 · Local", 1), ("claude-sonnet-4-6 · Other", 2), ("two · Local", 1), ("two · Other", 2)];
    assert_eq!(cards, wanted.map(|(about, replies)| (about.to_owned(), replies)));
}

#[tokio::test]
async fn a_form_keeps_only_what_was_edited_and_says_what_is_wrong() {
    let mut request = edit_request();
    request["tools"][0]["input_schema"]["required"] = json!([]);
    let resend = Resend::of(&request).await;
    assert_holds!(resend.save(None, |_| ()).unwrap_err(), "same request as “As recorded”");
    assert_holds!(resend.save(None, |form| form.options = "{".into()).unwrap_err(), "one JSON object");
    assert_holds!(resend.save(None, |form| form.tools[0].schema = Some("[]".into())).unwrap_err(), "schema of Edit");
    let long = "[\"old\"], \"maximum\": 123456789012345678901234567890";
    let edit =
        |form: &mut VariantForm| form.tools[0].schema = form.tools[0].schema.as_ref().map(|it| it.replace("[]", long));
    resend.save(None, edit).unwrap();
    resend.send(1).await;
    assert_eq!(resend.world.provider.requests().iter().filter(|sent| sent.text.contains(long)).count(), 1);
    assert_holds!(resend.view(51).refusal.unwrap(), "102 requests");
}

#[tokio::test]
async fn a_few_go_at_once_and_stop_or_delete_ends_them_without_counting_them() {
    let resend = Resend::of(&edit_request()).await;
    let (provider, engine) = (&resend.world.provider, &resend.world.engine);
    let spoken = valid().speak(resend.world.dialect);
    provider.refuses(Answer::cut(&spoken, spoken.before_stop(), End::Hang), |_| true);
    let sent = async |count| eventually("requests", async || (provider.requests().len() == count).then_some(())).await;
    resend.start(10).await.unwrap();
    sent(4).await;
    assert_holds!(resend.start(10).await.unwrap_err(), "Stop it first");
    let card = resend.view(10).cards.remove(0);
    assert!(card.unsent == 6 && card.tiles.iter().all(|tile| tile.status.tone == Tone::Live));
    engine.resends.stop(|_| true).await;
    let view = resend.view(10);
    assert!(view.progress.is_none() && provider.requests().len() == 4);
    assert_eq!((view.cards[0].tiles.len(), view.cards[0].replies, view.cards[0].unsent), (4, 0, 0));

    resend.start(10).await.unwrap();
    sent(8).await;
    delete_for_good(engine, Deletable::Capture(resend.id)).await;
    assert_eq!((provider.requests().len(), engine.budget.usage().unwrap().used), (8, 0));
}

#[tokio::test]
async fn a_long_prompt_is_sent_once_before_the_rest_and_a_rate_limit_holds_them_all() {
    let mut request = edit_request();
    request["system"] = "Be brief. ".repeat(1000).into();
    let resend = Resend::of(&request).await;
    let provider = &resend.world.provider;
    provider.will(Answer::error(429, "rate_limit_error", "Slow down").header("retry-after-ms", "3600000"));
    resend.start(10).await.unwrap();
    eventually("the wait", async || resend.view(10).progress.filter(|progress| progress.waits_until > 0)).await;
    resend.world.engine.resends.stop(|_| true).await;
    assert_eq!(provider.requests().len(), 1);
}

#[tokio::test]
async fn the_providers_tools_are_left_out_at_one_click() {
    let mut request = edit_request();
    request["tools"].as_array_mut().unwrap().push(json!({ "type": "web_search_20250305", "name": "web_search" }));
    let resend = Resend::of(&request).await;
    let view = resend.view(1);
    assert_eq!(view.provider_tools, ["web_search"]);
    assert_holds!(resend.start(1).await.unwrap_err(), "web_search");
    assert_eq!(resend.world.client.resend.leave_out_provider_tools(resend.id, &view.chosen).unwrap(), []);
    assert_eq!(resend.send(1).await.variants[0].differences[0].lines[0].1, "- web_search");
    assert_eq!(resend.world.provider.last().body, edit_request());
}
