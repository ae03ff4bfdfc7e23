//! Bedrock's ConverseStream.

mod decode;
mod encode;

use super::{Api, anthropic, bearer, bedrock};

pub const API: Api = Api {
    name: "bedrock-converse",
    title: "Bedrock Converse",
    operation: "/converse-stream",
    vendor: bedrock::VENDOR,
    models_path: None,
    headers: &[],
    key_headers: bearer,
    can_force_tools: anthropic::model::can_force_tools,
    framed: bedrock::framed,
    overloaded: bedrock::OVERLOADED,
    can_replay: encode::can_replay,
    encode: encode::encode,
    recognise: decode::recognise,
};
