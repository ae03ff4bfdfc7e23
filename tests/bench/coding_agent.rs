//! Stands in for a coding agent: a thread of 150 requests that grow to 1 MB, with a cache marker that moves.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use blockstop_wire::Dialect;
use serde_json::{Value, json};

use crate::support::client::{client, read};
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::World;

const REQUESTS: usize = 150;
/// Between a response and the next request.
const TOOL_TIME: Duration = Duration::from_millis(20);

/// Lines of Blockstop's own source, in any order.
fn code(bytes: usize) -> String {
    static LINES: LazyLock<Vec<String>> = LazyLock::new(|| {
        let files = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../src-tauri")).sort_by_file_name();
        let sources = files.into_iter().flatten().filter(|file| file.path().extension() == Some("rs".as_ref()));
        let text: String = sources.map(|file| std::fs::read_to_string(file.path()).unwrap()).collect();
        text.split_inclusive('\n').map(str::to_owned).collect()
    });
    let mut text = String::new();
    while text.len() < bytes {
        text += fastrand::choice(&*LINES).unwrap();
    }
    text
}

/// The requests of one thread, each with its answer.
pub fn thread(seed: u64) -> Vec<(String, Answer)> {
    fastrand::seed(0);
    let schema = json!({ "type": "object", "properties": { "path": { "type": "string" } } });
    let tool = |at| json!({ "name": format!("tool{at}"), "description": code(2000), "input_schema": schema });
    let settings = format!(r#""system":{},"tools":{}"#, json!(code(20_000)), Value::from_iter((0..20).map(tool)));
    fastrand::seed(seed);
    let mut history = String::new();
    let mut last = json!({ "role": "user", "content": [{ "type": "text", "text": code(200) }] });
    let exchange = |turn| {
        let mut marked = last.clone();
        marked["content"][0]["cache_control"] = json!({ "type": "ephemeral" });
        let request = format!(
            r#"{{"model":"claude-sonnet-4-6","messages":[{history}{marked}],{settings},"max_tokens":1000,"stream":true}}"#
        );
        let (id, text, input) = (format!("toolu_{seed}_{turn}"), code(200), json!({ "path": code(200) }));
        let call = json!({ "type": "tool_use", "id": id, "name": "tool0", "input": input });
        history +=
            &format!("{last},{},", json!({ "role": "assistant", "content": [{ "type": "text", "text": text }, call] }));
        let result = json!({ "type": "tool_result", "tool_use_id": id, "content": code(fastrand::usize(..11_000)) });
        last = json!({ "role": "user", "content": [result] });
        (request, Answer::by_event(&Reply::text(&text).calls_as(&id, "tool0", &input).speak(Dialect::Anthropic)))
    };
    (0..REQUESTS).map(exchange).collect()
}

/// Returns the milliseconds that a request took on average.
pub async fn send(world: &World, url: &str, thread: &[(String, Answer)]) -> f64 {
    let (client, mut waited) = (client(), Duration::ZERO);
    world.provider.skip_reading();
    for (body, answer) in thread {
        world.provider.will(answer.clone()).forget();
        let request = client.post(format!("{url}/v1/messages")).header("content-type", "application/json");
        let (request, began) = (request.body(body.clone()), Instant::now());
        assert_eq!(read(request).await.status, 200);
        waited += began.elapsed();
        tokio::time::sleep(TOOL_TIME).await;
    }
    waited.as_secs_f64() * 1e3 / REQUESTS as f64
}
