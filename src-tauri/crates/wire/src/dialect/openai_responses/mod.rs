//! OpenAI's Responses API, used statelessly: nothing is stored there, and every item is sent back.

mod decode;
mod encode;

use super::{Api, openai_chat};

pub const API: Api = Api {
    name: "openai-responses",
    title: "OpenAI Responses",
    can_replay: encode::can_replay,
    encode: encode::encode,
    recognise: decode::recognise,
    ..openai_chat::API
};
