//! Google's `generateContent`, as the Gemini API, Vertex AI and the Gemini CLI's Code Assist serve it.

mod check;
mod chunk;
mod decode;
mod encode;
mod json_path;
mod model;
mod partial_args;
mod read;
mod stop;
mod write;

use super::api::{Api, AuthHeaders, CitationPaths, EventKeys, ModelList, Paths, ResendRules, Vendor, bearer};
use crate::fields;
use crate::frame::{self, Container};
use crate::media::MediaLimits;
use crate::request::RequestRules;

const HOST: &str = "https://generativelanguage.googleapis.com";

pub const API: Api = Api {
    name: "gemini",
    title: "Gemini",
    vendor: Vendor {
        name: "Gemini",
        base_url: HOST,
        key_variable: "GEMINI_API_KEY",
        url_variable: "GOOGLE_GEMINI_BASE_URL",
        model: "gemini-3.8-flash",
        owns: |host| host == HOST,
        uses_aws_signing: false,
    },
    paths: Paths {
        version: version_after,
        for_model: model::path,
        model_in: model::in_path,
        reply: &[":streamGenerateContent", ":generateContent"],
        non_model: &[":countTokens", ":computeTokens", ":embedContent", ":batchEmbedContents", "/cachedContents"],
    },
    headers: &[],
    key_headers,
    model_list: Some(ModelList { path: "/models?pageSize=1000", read: model::read_list }),
    abilities: model::abilities,

    rules: RequestRules {
        // A request may hold 20 MB, files in base64 included.
        media: MediaLimits {
            image_bytes: 14_000_000,
            image_side: usize::MAX,
            pdf_bytes: 14_000_000,
            images: 3000,
            pdfs: 1000,
            total_bytes: 14_000_000,
        },
        can_force_tools: |_| true,
        highest_temperature: |_| Some(2.0),
        model_behind: |_| None,
        share_reasoning: |_, _| false,
        takes_images_in_results: model::is_third_or_later,
        can_replay: encode::can_replay,
    },
    reserved_keys: &["contents"],
    encode: encode::encode,
    reader: read::READER,
    checks: check::CHECKS,
    resend: ResendRules {
        wrapper: Some("request"),
        foreign_keys: &["model", "session_id"],
        ..ResendRules::adding_system(|body, text| {
            body.extend(fields! { "systemInstruction": fields! { "parts": [fields! { "text": text }] } });
        })
    },

    container: Container::Sse,
    framed: |event| frame::write::sse(None, event),
    unwrap_event: None,
    undumped_last_event: None,
    overloaded: r#"{"error":{"code":503,"message":"Overloaded","status":"UNAVAILABLE"}}"#,
    error_header: None,
    event_keys: EventKeys {
        input: &["args"],
        format: &["role", "finishReason", "blockReason", "modality", "mimeType"],
        hidden: &["thoughtSignature", "thought_signature", "data", "searchEntryPoint", "continuationToken"],
        prose: &["text", "stringValue"],
        prose_or_input: &[],
        content: &["partialArgs", "args", "functionCall", "text", "finishMessage", "finishReason", "message"],
    },
    citations: CitationPaths {
        title: &["/web/title", "/retrievedContext/title", "/maps/title", "/title"],
        url: &["/web/uri", "/retrievedContext/uri", "/maps/uri", "/uri"],
        page: &[],
        quote: &["/retrievedContext/text"],
    },
    recognise: decode::recognise,
    replies: write::FORMAT,
};

/// Google's SDKs take a base URL with no version. Vertex AI's has one, in front of the project and the publisher.
fn version_after(base_path: &str) -> &'static str {
    let is_version = |segment: &str| matches!(segment, "v1" | "v1alpha" | "v1beta" | "v1beta1");
    if base_path.split('/').any(is_version) { "" } else { "/v1beta" }
}

/// Vertex AI also takes an OAuth access token.
fn key_headers(key: &str, host: &str) -> AuthHeaders {
    if key.starts_with("ya29.") { bearer(key, host) } else { vec![("x-goog-api-key", key.to_owned())] }
}
