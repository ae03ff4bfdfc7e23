//! A temperature is sent only when it is set, and only where the API and the model take one.

use blockstop_view::transcript::entry::NoticeAction;
use blockstop_wire::Dialect::{
    self, Anthropic, BedrockConverse, BedrockInvoke, Gemini, Ollama, OpenaiChat, OpenaiResponses,
};
use blockstop_wire::abilities::Effort;
use serde_json::json;

use crate::support::provider::Answer;
use crate::support::world::{World, run};
use crate::{assert_holds, assert_lacks};

const OLD_CLAUDE: &str = "us.anthropic.claude-haiku-4-5";

async fn world(dialect: Dialect, model: &str, effort: Option<Effort>) -> World {
    let world = World::speaking(dialect).await;
    world.change(|options| (options.model, options.effort) = (Some(model.into()), effort));
    world
}

#[tokio::test]
async fn it_is_unset_at_first_and_then_goes_where_its_api_has_it_within_the_models_range() {
    for (dialect, model, pointer, sent) in [
        (Anthropic, "qwen3", "/temperature", 1.0),
        (BedrockInvoke, OLD_CLAUDE, "/temperature", 1.0),
        (BedrockConverse, "amazon.nova-pro-v1:0", "/inferenceConfig/temperature", 1.0),
        (OpenaiChat, "llama3", "/temperature", 1.3),
        (OpenaiResponses, "gpt-4.1", "/temperature", 1.3),
        (Gemini, "gemini-2.5-pro", "/generationConfig/temperature", 1.3),
        (Ollama, "llama3", "/options/temperature", 1.3),
    ] {
        let world = world(dialect, model, None).await;
        world.turn("Go").await;
        assert_lacks!(world.provider.last().text, "temperature");
        world.change(|options| options.temperature = Some(1.3));
        world.turn("Again").await;
        assert_eq!(world.provider.last().body.pointer(pointer), Some(&json!(sent)), "{model}");
        assert_eq!(world.header().await.temperature, Some(sent));
    }
}

#[tokio::test]
async fn a_model_that_would_refuse_it_is_neither_offered_nor_sent_one() {
    for (dialect, model, effort) in [
        (Anthropic, "claude-haiku-4-5", None),
        (BedrockInvoke, "us.anthropic.claude-opus-5", None),
        (BedrockConverse, OLD_CLAUDE, Some(Effort::Low)),
        (OpenaiChat, "openai/gpt-6-luna", None),
        (OpenaiChat, "anthropic/claude-sonnet-5-6", None),
        (OpenaiResponses, "o4-mini", None),
    ] {
        let world = world(dialect, model, effort).await;
        world.change(|options| options.temperature = Some(0.5));
        world.turn("Go").await;
        assert_lacks!(world.provider.last().text, "temperature");
        assert_eq!(world.header().await.highest_temperature, None, "{model}");
    }
}

#[tokio::test]
async fn a_server_that_rejects_it_is_asked_again_without_and_the_chat_says_so() {
    let world = world(OpenaiChat, "kimi", None).await;
    let rejection = Answer::rejection(400, "Unsupported value: 'temperature' does not support 0.2 with this model.");
    world.provider.refuses(rejection, |request| request.text.contains("temperature"));
    world.change(|options| options.temperature = Some(0.2));
    world.turn("Go").await;
    assert_eq!(world.provider.requests().len(), 2);
    let notice = world.notice().await;
    assert_holds!(format!("{} {}", notice.title, notice.detail), "without a temperature");
    assert_eq!(notice.actions, [NoticeAction::Undo]);
}

#[tokio::test]
async fn the_command_line_refuses_one_that_the_model_would() {
    let world = World::speaking(OpenaiChat).await;
    for typed in ["2.5", "NaN"] {
        let refused = run(&mut world.chat(&["--temperature", typed, "Go"])).await;
        assert_holds!(refused.err, "test-model takes a temperature from 0 to 2");
        assert_eq!((refused.code, world.provider.requests().len()), (2, 0));
    }
    assert_eq!(run(&mut world.chat(&["--temperature", "0", "Go"])).await.code, 0);
    assert_eq!(world.provider.last().body["temperature"], json!(0.0));
}
