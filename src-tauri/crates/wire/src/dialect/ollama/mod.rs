//! Ollama's own API: `/api/chat`, and the replies of `/api/generate`. Its events are lines of JSON.

mod check;
pub(super) mod decode;
mod encode;
pub(super) mod read;
mod write;

use serde_json::Value;

use super::api::{Api, CitationPaths, EventKeys, ModelList, Paths, ResendRules, Vendor, add_system_message, bearer};
use crate::abilities::{Abilities, Effort, ListedModel};
use crate::frame::{self, Container};
use crate::media::MediaLimits;
use crate::request::RequestRules;

const PATH: &str = "/api/chat";

pub const API: Api = Api {
    name: "ollama",
    title: "Ollama",
    // Only the hosted service takes a key.
    vendor: Vendor {
        name: "Ollama",
        base_url: "http://127.0.0.1:11434",
        key_variable: "OLLAMA_API_KEY",
        url_variable: "OLLAMA_HOST",
        model: "gpt-oss:20b",
        owns: |host| host == "https://ollama.com",
        uses_aws_signing: false,
    },
    paths: Paths {
        version: |_| "",
        for_model: |_| PATH.into(),
        model_in: |_| None,
        reply: &[PATH, "/api/generate"],
        non_model: &["/api/embed", "/api/embeddings", "/api/show", "/api/create", "/api/pull"],
    },
    headers: &[],
    key_headers: bearer,
    model_list: Some(ModelList { path: "/api/tags", read: read_models }),
    // Other models think or do not, with no levels.
    abilities: |model| Abilities {
        efforts: model.contains("gpt-oss").then(|| Effort::USUAL.into()),
        ..Abilities::default()
    },

    rules: RequestRules {
        media: MediaLimits {
            image_bytes: 20_000_000,
            image_side: usize::MAX,
            pdf_bytes: 0,
            images: 100,
            pdfs: 0,
            total_bytes: 35_000_000,
        },
        can_force_tools: |_| false,
        highest_temperature: |_| Some(2.0),
        model_behind: |_| None,
        share_reasoning: |_, _| false,
        takes_images_in_results: |_| false,
        can_replay: |_| true,
    },
    reserved_keys: &["messages", "stream"],
    encode: encode::encode,
    reader: read::READER,
    checks: check::CHECKS,
    resend: ResendRules::adding_system(add_system_message),

    container: Container::Json,
    framed: frame::write::line,
    unwrap_event: None,
    undumped_last_event: None,
    overloaded: r#"{"error":"server busy, please try again"}"#,
    error_header: None,
    event_keys: EventKeys {
        input: &["arguments"],
        format: &["role", "done_reason"],
        // `context` is all of the prompt and the reply, in tokens.
        hidden: &["logprobs", "context"],
        prose: &["content", "thinking", "response"],
        prose_or_input: &[],
        content: &["arguments", "thinking", "content", "response", "done_reason", "error"],
    },
    citations: CitationPaths { title: &[], url: &[], page: &[], quote: &[] },
    recognise: decode::recognise,
    replies: write::FORMAT,
};

fn read_models(listing: &Value) -> Vec<ListedModel> {
    let listed = |entry: &Value| {
        let id = entry["model"].as_str().or(entry["name"].as_str())?.to_owned();
        let images = entry["capabilities"].as_array().map(|all| all.contains(&"vision".into()));
        Some(ListedModel { id, abilities: Abilities { images, ..Abilities::default() } })
    };
    listing["models"].as_array().into_iter().flatten().filter_map(listed).collect()
}
