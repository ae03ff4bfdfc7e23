//! Bedrock's InvokeModelWithResponseStream: a model's own body and events, in an envelope. The chat speaks Anthropic's.

mod decode;
mod encode;
mod read;

use super::api::{Api, EventKeys, Paths, ReplyFormat, ResendRules, bearer};
use super::{anthropic, bedrock};
use crate::frame::Container;
use crate::media::MediaLimits;
use crate::request::RequestRules;

const OPERATION: &str = "/invoke-with-response-stream";

pub const API: Api = Api {
    name: "bedrock-invoke",
    title: "Bedrock InvokeModel",
    vendor: bedrock::VENDOR,
    paths: Paths {
        version: |_| "",
        for_model: |model| bedrock::path(model, OPERATION),
        model_in: bedrock::model_in,
        reply: &[OPERATION, bedrock::INVOKE],
        non_model: &[bedrock::COUNT_TOKENS],
    },
    headers: &[("x-amzn-bedrock-accept", "application/json")],
    key_headers: bearer,
    model_list: None,

    rules: RequestRules {
        media: MediaLimits {
            image_bytes: 3_750_000,
            image_side: 8000,
            pdf_bytes: 13_000_000,
            images: 100,
            pdfs: 100,
            total_bytes: 13_000_000,
        },
        highest_temperature: anthropic::model::highest_temperature,
        ..anthropic::API.rules
    },
    encode: encode::encode,
    reader: read::READER,
    resend: ResendRules { foreign_keys: &[], ..anthropic::API.resend },

    container: Container::Binary,
    framed: encode::framed,
    unwrap_event: Some(|name, payload| if name == "chunk" { bedrock::unwrap_chunk(payload) } else { None }),
    overloaded: bedrock::OVERLOADED,
    error_header: Some(bedrock::ERROR_HEADER),
    event_keys: EventKeys { prose: &["p", "text", "thinking", "content"], ..anthropic::API.event_keys },
    recognise: decode::recognise,
    replies: ReplyFormat { is_streamed: |path, _| path.ends_with(OPERATION), ..anthropic::API.replies },
    ..anthropic::API
};
