//! Reads an InvokeModel request back. It is a Messages request that names its version in the body.

use crate::dialect::anthropic;
use crate::dialect::api::RequestReader;
use crate::object::Object;

pub const READER: RequestReader = RequestReader {
    is_request,
    own_keys: &[
        "anthropic_version",
        "anthropic_beta",
        "max_tokens",
        "system",
        "stop_sequences",
        "output_config",
        "cache_control",
    ],
    ..anthropic::read::READER
};

/// Nova's body is Converse's, and Vertex AI takes a version in the body too.
fn is_request(body: &Object) -> bool {
    let is_for_nova = ["schemaVersion", "inferenceConfig", "toolConfig"].iter().any(|key| body.has(key));
    let is_for_vertex = body.text("anthropic_version").is_some_and(|version| version.starts_with("vertex"));
    body.has("messages") && !is_for_nova && !is_for_vertex
}
