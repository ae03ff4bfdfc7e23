//! Bedrock's ConverseStream.

mod check;
pub(super) mod decode;
mod encode;
mod read;
mod write;

use super::api::{Api, CitationPaths, EventKeys, Paths, ResendRules, bearer};
use super::{anthropic, bedrock};
use crate::fields;
use crate::frame::Container;
use crate::media::MediaLimits;
use crate::request::RequestRules;

const OPERATION: &str = "/converse-stream";

pub const API: Api = Api {
    name: "bedrock-converse",
    title: "Bedrock Converse",
    vendor: bedrock::VENDOR,
    paths: Paths {
        version: |_| "",
        for_model: |model| bedrock::path(model, OPERATION),
        model_in: bedrock::model_in,
        reply: &[OPERATION, "/converse"],
        non_model: &[bedrock::COUNT_TOKENS],
    },
    headers: &[],
    key_headers: bearer,
    model_list: None,
    abilities: anthropic::API.abilities,

    rules: RequestRules {
        media: MediaLimits {
            image_bytes: 3_750_000,
            image_side: 8000,
            pdf_bytes: 4_500_000,
            images: 20,
            pdfs: 5,
            total_bytes: 13_000_000,
        },
        takes_images_in_results: encode::takes_images_in_results,
        can_replay: encode::can_replay,
        highest_temperature: anthropic::model::highest_temperature,
        ..anthropic::API.rules
    },
    reserved_keys: &["messages"],
    encode: encode::encode,
    reader: read::READER,
    checks: check::CHECKS,
    resend: ResendRules {
        foreign_keys: &["modelId"],
        ..ResendRules::adding_system(|body, text| body.extend(fields! { "system": [fields! { "text": text }] }))
    },

    container: Container::Binary,
    framed: bedrock::framed,
    unwrap_event: None,
    undumped_last_event: None,
    overloaded: bedrock::OVERLOADED,
    error_header: Some(bedrock::ERROR_HEADER),
    event_keys: EventKeys {
        input: &["input"],
        format: &["type", "role", "status", "stopReason"],
        hidden: &["signature", "redactedContent", "trace", "metadata", "format"],
        prose: &["p", "text", "content"],
        prose_or_input: &[],
        content: &["start", "input", "text", "content", "delta", "message"],
    },
    citations: CitationPaths {
        title: &["/title"],
        url: &["/source", "/location/web/url"],
        page: &[],
        quote: &["/sourceContent/0/text"],
    },
    recognise: decode::recognise,
    replies: write::FORMAT,
};
