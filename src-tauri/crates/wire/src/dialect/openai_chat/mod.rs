//! OpenAI's Chat Completions, which many other servers speak with [`quirks`] of their own.

pub(super) mod check;
mod chunk;
pub(super) mod decode;
mod encode;
mod quirks;
mod read;
mod write;

use super::api::{Api, CitationPaths, EventKeys, ModelList, Paths, ResendRules, Vendor, add_system_message};
use super::{anthropic, model_list, openai};
use crate::frame::{self, Container};
use crate::media::MediaLimits;
use crate::request::RequestRules;

const PATH: &str = "/chat/completions";

pub const API: Api = Api {
    name: "openai-chat",
    title: "OpenAI Chat Completions",
    vendor: Vendor {
        name: "OpenAI",
        base_url: "https://api.openai.com/v1",
        key_variable: "OPENAI_API_KEY",
        url_variable: "OPENAI_BASE_URL",
        model: "gpt-6.2-sol",
        owns: |host| host == "https://api.openai.com",
        uses_aws_signing: false,
    },
    paths: Paths {
        version: |_| "",
        for_model: |_| PATH.into(),
        model_in: |_| None,
        reply: &[PATH],
        non_model: &["/embeddings"],
    },
    headers: &[],
    key_headers: quirks::key_headers,
    model_list: Some(ModelList { path: "/models", read: model_list::read }),
    abilities: openai::abilities,

    // Gateways serve Claude in this dialect too, so its models' rules hold.
    rules: RequestRules {
        media: MediaLimits {
            image_bytes: 20_000_000,
            image_side: usize::MAX,
            pdf_bytes: 32_000_000,
            images: 500,
            pdfs: 100,
            total_bytes: 35_000_000,
        },
        takes_images_in_results: |_| false,
        can_replay: encode::can_replay,
        highest_temperature: openai::highest_temperature,
        ..anthropic::API.rules
    },
    reserved_keys: &["messages", "stream"],
    encode: encode::encode,
    reader: read::READER,
    checks: check::CHECKS,
    resend: ResendRules::adding_system(add_system_message),

    container: Container::Sse,
    framed: |event| frame::write::sse(None, event),
    unwrap_event: None,
    undumped_last_event: Some("[DONE]"),
    overloaded: r#"{"error":{"type":"server_error","code":"overloaded","message":"Overloaded"}}"#,
    error_header: None,
    event_keys: EventKeys {
        input: &["arguments", "input"],
        format: &["type", "role", "object", "finish_reason"],
        hidden: &["data", "format", "signature", "thought_signature", "logprobs"],
        prose: &["obfuscation", "text", "content", "reasoning", "reasoning_content"],
        prose_or_input: &[],
        content: &["arguments", "input", "reasoning_content", "thinking", "text", "content", "delta", "message"],
    },
    citations: CitationPaths { title: &[], url: &[], page: &[], quote: &[] },
    recognise: decode::recognise,
    replies: write::FORMAT,
};
