//! OpenAI's Responses API, used statelessly: nothing is stored there, and every item is sent back.

mod call_kind;
pub mod chain;
mod check;
mod decode;
mod encode;
mod final_output;
mod item;
mod object_input;
mod offered;
mod read;
pub mod socket;
mod write;

use super::api::{Api, CitationPaths, EventKeys, Paths, ResendRules, named_sse};
use super::openai_chat;
use crate::fields;
use crate::request::RequestRules;

const PATH: &str = "/responses";

pub const API: Api = Api {
    name: "openai-responses",
    title: "OpenAI Responses",
    paths: Paths {
        version: |_| "",
        for_model: |_| PATH.into(),
        model_in: |_| None,
        reply: &[PATH],
        non_model: &["/input_tokens"],
    },

    rules: RequestRules { takes_images_in_results: |_| true, can_replay: encode::can_replay, ..openai_chat::API.rules },
    reserved_keys: &["input", "stream"],
    encode: encode::encode,
    reader: read::READER,
    checks: check::CHECKS,
    resend: ResendRules::adding_system(|body, text| body.extend(fields! { "instructions": text })),

    framed: named_sse,
    undumped_last_event: None,
    overloaded: r#"{"type":"error","sequence_number":0,"error":{"type":"server_error","code":"server_error","message":"Overloaded"}}"#,
    event_keys: EventKeys {
        input: &["arguments", "input"],
        format: &["type", "role", "object", "status"],
        hidden: &[
            "result",
            "partial_image_b64",
            "metadata",
            "prompt",
            "format",
            "encrypted_content",
            "logprobs",
            "instructions",
            "tools",
            "user",
            "prompt_cache_key",
            "safety_identifier",
        ],
        prose: &["obfuscation", "text", "content"],
        prose_or_input: &["delta"],
        content: &["item", "arguments", "input", "diff", "command", "text", "content", "delta", "message"],
    },
    citations: CitationPaths { title: &["/title", "/filename"], url: &["/url"], page: &[], quote: &[] },
    recognise: decode::recognise,
    replies: write::FORMAT,
    ..openai_chat::API
};
