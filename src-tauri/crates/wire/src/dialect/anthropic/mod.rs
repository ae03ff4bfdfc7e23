//! The Anthropic Messages API, which Vertex AI serves too.

pub(super) mod check;
pub(super) mod decode;
pub(super) mod encode;
mod envelope;
pub(super) mod model;
mod offered;
pub(super) mod read;
pub(super) mod write;

use super::api::{
    Api, AuthHeaders, CitationPaths, EventKeys, ModelList, Paths, ResendRules, Vendor, bearer, named_sse,
};
use super::{bedrock, model_list, vertex};
use crate::fields;
use crate::frame::Container;
use crate::media::MediaLimits;
use crate::request::RequestRules;

const HOST: &str = "https://api.anthropic.com";
const PATH: &str = "/v1/messages";
pub const VERSION: &str = "2026-10-21";

pub const API: Api = Api {
    name: "anthropic",
    title: "Anthropic Messages",
    vendor: Vendor {
        name: "Anthropic",
        base_url: HOST,
        key_variable: "ANTHROPIC_API_KEY",
        url_variable: "ANTHROPIC_BASE_URL",
        model: "claude-sonnet-5-6",
        owns: |host| host == HOST,
        uses_aws_signing: false,
    },
    paths: Paths {
        version: |_| "",
        for_model: |_| PATH.into(),
        model_in: vertex::model_in,
        reply: &[PATH, vertex::STREAM, vertex::WHOLE],
        non_model: &["/count_tokens", vertex::COUNT_TOKENS],
    },
    headers: &[("anthropic-version", VERSION)],
    key_headers,
    model_list: Some(ModelList { path: "/v1/models?limit=1000", read: model_list::read }),
    abilities: |model| model::abilities(model).unwrap_or_default(),

    rules: RequestRules {
        media: MediaLimits {
            image_bytes: 7_500_000,
            image_side: 8000,
            pdf_bytes: 22_000_000,
            images: 100,
            pdfs: 100,
            total_bytes: 22_000_000,
        },
        can_force_tools: model::can_force_tools,
        // The version that we ask for refuses it, which only a server of other models overlooks.
        highest_temperature: |model| (!model.contains("claude")).then_some(1.0),
        model_behind: bedrock::model_behind,
        share_reasoning: model::share_reasoning,
        takes_images_in_results: |_| true,
        can_replay: encode::can_replay,
    },
    reserved_keys: &["messages", "stream"],
    encode: encode::encode,
    reader: read::READER,
    checks: check::CHECKS,
    resend: ResendRules {
        kept_headers: &["anthropic-version", "anthropic-beta"],
        foreign_keys: &["anthropic_version"],
        ..ResendRules::adding_system(|body, text| body.extend(fields! { "system": text }))
    },

    container: Container::Sse,
    framed,
    unwrap_event: None,
    undumped_last_event: None,
    overloaded: r#"{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}"#,
    error_header: None,
    event_keys: EventKeys {
        input: &["partial_json", "input"],
        format: &["type", "role", "stop_reason"],
        hidden: &["data", "signature", "encrypted_content", "encrypted_index"],
        prose: &["text", "thinking", "content"],
        prose_or_input: &[],
        content: &["content_block", "partial_json", "input", "thinking", "text", "content", "delta", "message"],
    },
    citations: CitationPaths {
        title: &["/title", "/document_title"],
        url: &["/url", "/source"],
        page: &["/start_page_number"],
        quote: &["/cited_text"],
    },
    recognise: decode::recognise,
    replies: write::FORMAT,
};

fn key_headers(key: &str, host: &str) -> AuthHeaders {
    let mut headers = bearer(key, host);
    // Some compatible servers know only the older header.
    if host != HOST {
        headers.push(("x-api-key", key.to_owned()));
    }
    headers
}

/// A dump of InvokeModel's events counts as this dialect, and may still have each event in its chunk.
fn framed(event: &str) -> Vec<u8> {
    let inner = bedrock::payload(event).and_then(|(_, chunk)| bedrock::unwrap_chunk(chunk));
    named_sse(&inner.map_or(event.into(), String::from_utf8_lossy_owned))
}
