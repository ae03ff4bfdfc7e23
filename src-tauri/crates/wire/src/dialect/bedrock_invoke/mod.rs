//! Bedrock's InvokeModelWithResponseStream: Anthropic's body and events, in an envelope.

mod decode;
mod encode;

pub use decode::unwrapped;

use super::{Api, anthropic, bearer, bedrock};

pub const API: Api = Api {
    name: "bedrock-invoke",
    title: "Bedrock InvokeModel",
    operation: "/invoke-with-response-stream",
    vendor: bedrock::VENDOR,
    models_path: None,
    headers: &[("x-amzn-bedrock-accept", "application/json")],
    key_headers: bearer,
    can_force_tools: anthropic::model::can_force_tools,
    framed: encode::framed,
    overloaded: bedrock::OVERLOADED,
    can_replay: anthropic::encode::can_replay,
    encode: encode::encode,
    recognise: decode::recognise,
};
