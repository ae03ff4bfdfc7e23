//! What is particular to Gemini's and Ollama's own APIs, in a chat, a tap and a replay.

use blockstop_wire::Dialect::{Gemini, Ollama};
use serde_json::json;

use crate::attachments::png;
use crate::support::client::{ASKS, post, read};
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::{World, run};
use crate::{assert_holds, assert_lacks};

fn pick(world: &World, model: &str) {
    world.change(|options| options.model = Some(model.into()));
}

#[tokio::test]
async fn gemini_is_asked_under_the_base_urls_own_version_or_else_the_usual_one() {
    for (base, start, key, header) in [
        ("", "/v1beta", "key-for-this", "x-goog-api-key"),
        ("/v1beta/", "/v1beta", "key-for-this", "x-goog-api-key"),
        ("/v1/publishers/google", "/v1/publishers/google", "ya29.a-token", "authorization"),
    ] {
        let world = World::speaking(Gemini).await;
        let url = format!("{}{base}?key=in-the-query", world.provider.url);
        let mut chat = world.command(&["chat", "--api", "gemini", "--base-url", &url, "--model", "models/m", "Go"]);
        assert_eq!(run(chat.env("GEMINI_API_KEY", key)).await.out, "Done.\n");
        let request = world.provider.last();
        assert_eq!(request.path, format!("{start}/models/m:streamGenerateContent?key=in-the-query&alt=sse"));
        assert_holds!(request.headers[header], key);
        assert_lacks!(world.stored_bytes(), key, "in-the-query");
    }
}

#[tokio::test]
async fn a_calls_signature_goes_back_on_that_call_and_to_no_other_model() {
    let world = World::speaking(Gemini).await;
    pick(&world, "gemini-3-flash");
    let call = json!({ "functionCall": { "name": "read_file", "args": { "path": "in.txt" } } });
    let signed = json!({ "functionCall": call["functionCall"], "thoughtSignature": "sig-1" });
    world.provider.will_say(
        Reply::new().holds(json!({ "text": "Hm", "thought": true })).holds(signed.clone()).holds(call.clone()),
    );
    world.turn("Go").await;
    let contents = &world.provider.last().body["contents"];
    assert_eq!(contents[1]["parts"], json!([signed, call]));
    let result = json!({ "functionResponse": { "name": "read_file", "response": { "output": "old content" } } });
    assert_eq!(contents[2]["parts"], json!([result, result]));

    pick(&world, "gemini-3-pro");
    world.turn("Again").await;
    let parts = &world.provider.last().body["contents"][1]["parts"];
    assert_eq!((&parts[0]["thoughtSignature"], &parts[1]), (&json!("skip_thought_signature_validator"), &call));
}

#[tokio::test]
async fn a_signature_that_gemini_rejects_is_left_out() {
    let world = World::speaking(Gemini).await;
    world.provider.will_say(Reply::new().holds(json!({ "text": "Hello", "thoughtSignature": "sig-1" })));
    world.turn("Go").await;
    let error =
        json!({ "error": { "code": 400, "message": "Corrupted thought signature.", "status": "INVALID_ARGUMENT" } });
    world
        .provider
        .refuses(Answer::http(400, "application/json", error.to_string()), |request| request.text.contains("sig-1"));
    world.turn("Again").await;
    assert_eq!(world.provider.requests().len(), 3);
    assert_eq!(world.provider.last().body["contents"][1]["parts"], json!([{ "text": "Hello" }]));
}

#[tokio::test]
async fn code_that_gemini_ran_goes_back_with_its_result_in_every_turn() {
    let world = World::speaking(Gemini).await;
    let parts = |code: &str| {
        [json!({ "executableCode": { "code": code } }), json!({ "codeExecutionResult": { "outcome": "OUTCOME_OK" } })]
    };
    for code in ["1", "2"] {
        world.provider.will_say(parts(code).into_iter().fold(Reply::new(), Reply::holds));
        world.turn("Go").await;
    }
    world.turn("Again").await;
    let contents = &world.provider.last().body["contents"];
    assert_eq!([&contents[1]["parts"], &contents[3]["parts"]], [&json!(parts("1")), &json!(parts("2"))]);
}

#[tokio::test]
async fn a_call_that_the_provider_could_not_parse_is_quoted_and_nothing_is_saved() {
    let gemini = json!({ "candidates": [{ "finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": "tide(Hu" }] });
    let ollama = json!({ "error": "error parsing tool call: raw='tide(Hu'" });
    for (dialect, last) in [(Gemini, gemini), (Ollama, ollama)] {
        let world = World::speaking(dialect).await;
        let mut spoken = Reply::text("Narration").speak(dialect);
        spoken.events.truncate(spoken.stop);
        spoken.events.extend([b"\n".to_vec(), (dialect.api().framed)(&last.to_string())]);
        world.provider.will(&spoken);
        world.turn("Go").await;
        assert_holds!(world.notice().await.detail, "tide(Hu");
        assert_lacks!(world.next_body(), "Narration");
    }
}

#[tokio::test]
async fn ollama_gets_an_image_as_bare_base64_and_its_limit_among_the_options() {
    let world = World::speaking(Ollama).await;
    world.put("a.png", png());
    world.put("a.pdf", "%PDF-1.4 body");
    world.engine.attachments.attach_file(world.id, &world.path("a.png")).unwrap();
    assert_holds!(world.engine.attachments.attach_file(world.id, &world.path("a.pdf")).unwrap_err(), "takes no PDFs");
    world.turn("Look").await;
    let request = world.provider.last();
    assert_eq!((request.path.as_str(), &request.body["options"]), ("/api/chat", &json!({ "num_predict": 1000 })));
    assert_holds!(request.body["messages"][0]["images"][0], "\"iVBOR");
}

#[tokio::test]
async fn lines_are_served_as_they_were_and_an_injected_error_gets_a_line_of_its_own() {
    let world = World::new().await;
    let bytes = Reply::text("Narration").reads("a").speak(Ollama).bytes();
    world.put("reply", &bytes);
    let (_serve, url) = world.listen(&["serve", "folder/reply"]).await;
    assert_eq!(read(post(&url, ASKS)).await.body(), bytes);
    let (_serve, url) = world.listen(&["serve", "folder/reply", "--error-at", "1"]).await;
    let served = String::from_utf8(read(post(&url, ASKS)).await.body()).unwrap();
    let lines: Vec<serde_json::Value> = served.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.len() == 2 && lines[1]["error"].is_string(), "{served}");
}
