//! Stock answers to what an agent asks beside its replies. Each has the members of every API, since clients skip
//! those that they do not know.

use blockstop_recording::arrival::Arrival;
use futures_util::{StreamExt, stream};
use http::Method;
use serde_json::{Value, json};

use crate::net::loopback::{self, Arrivals};

const MODEL: &str = "blockstop-test";

pub fn answer(method: &Method, path: &str, body: &str) -> Arrivals {
    let (parent, last) = path.trim_end_matches('/').rsplit_once('/').unwrap_or_default();
    let last_in_lower_case = last.to_ascii_lowercase();
    let tokens = body.len() / 4;
    let answer = match (method.as_str(), last) {
        ("GET", "models" | "tags") => {
            json!({ "object": "list", "data": [model(MODEL)], "models": [model(MODEL)], "has_more": false })
        }
        ("GET", id) if parent.ends_with("/models") => model(id),
        ("POST", "show") => json!({ "capabilities": ["completion", "tools"], "model_info": {} }),
        ("POST", "conversations") => json!({ "id": "conv_test", "object": "conversation", "created_at": 1 }),
        ("POST", _) if last_in_lower_case.contains("tokens") => {
            json!({ "input_tokens": tokens, "inputTokens": tokens, "totalTokens": tokens })
        }
        // A client that looks whether the server is there.
        ("HEAD", _) => json!({}),
        ("GET", _) if parent.is_empty() => json!({}),
        _ => return loopback::error(404, "Blockstop stands in for the provider, and has no answer to this request."),
    };
    stream::iter([loopback::head(200, "application/json"), Arrival::Chunk(answer.to_string().into())]).boxed()
}

fn model(id: &str) -> Value {
    json!({
        "id": id, "name": id, "model": id, "display_name": id, "type": "model", "object": "model",
        "owned_by": "blockstop", "created": 1, "created_at": "1970-01-01T00:00:01Z",
    })
}
