//! The list of dialects. Each has a folder that describes it as an [`Api`]: it decodes replies (`decode.rs`), encodes
//! requests (`encode.rs`), reads requests back (`read.rs`) and writes replies (`write.rs`).

mod anthropic;
mod api;
pub mod bedrock;
mod bedrock_converse;
mod bedrock_invoke;
mod blocks;
mod content;
mod error;
mod gemini;
mod index_gap;
mod model_list;
mod ollama;
mod openai;
mod openai_chat;
mod openai_responses;
mod pairing;
mod rejection;
mod unknown_frames;
pub mod vertex;
mod whole_calls;
mod whole_reply;

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use api::{Api, AuthHeaders, InputTransport, ModelList, Vendor};
pub(crate) use api::{CitationPaths, EventKeys, Ping};
use api::{Decode, WriteEvents};
pub(crate) use content::mentions;
pub use error::read_error;
pub(crate) use openai::expected_deviations;
pub use openai_responses::{chain as responses_chain, socket as responses_socket};
pub use rejection::{Rejection, is_overflow, is_throttle};
pub(crate) use rejection::{RejectionCause, rejection_causes};
pub(crate) use unknown_frames::{before_dialect, note_damage};

use crate::abilities::{Abilities, Effort};
use crate::event::Event;
use crate::frame::Frame;
use crate::history::DialectName;
use crate::json::{Json, merge};
use crate::request::{EncodedRequest, Features, RequestSpec, adapt};

macro_rules! dialects {
    ($($variant:ident => $folder:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
        #[serde(rename_all = "kebab-case")]
        pub enum Dialect { $($variant),* }

        impl Dialect {
            pub const ALL: [Self; [$(Self::$variant),*].len()] = [$(Self::$variant),*];

            pub fn api(self) -> &'static Api {
                match self { $(Self::$variant => &$folder::API),* }
            }
        }
    };
}

// Of two that could both have sent an event or a request, the earlier is taken.
dialects! {
    Anthropic => anthropic,
    BedrockInvoke => bedrock_invoke,
    BedrockConverse => bedrock_converse,
    OpenaiChat => openai_chat,
    OpenaiResponses => openai_responses,
    Gemini => gemini,
    Ollama => ollama,
}

impl Dialect {
    pub fn name(self) -> &'static str {
        self.api().name
    }

    pub fn vendor(self) -> &'static Vendor {
        &self.api().vendor
    }

    /// The key of the list of messages in a request's body.
    pub fn history_key(self) -> &'static str {
        self.api().reader.history_key
    }

    /// The dialect that a request to this path is in.
    pub fn for_path(path: &str) -> Option<Self> {
        let path = path.split_once('?').map_or(path, |(path, _)| path);
        if vertex::is_anothers_raw_path(path) {
            return None;
        }
        Self::ALL.into_iter().find(|dialect| dialect.api().paths.reply.iter().any(|end| path.ends_with(end)))
    }

    /// All of a request's path, from the base URL's and one of this dialect's.
    pub fn path_under(self, base_path: &str, path: &str) -> String {
        format!("{}{}{path}", base_path.trim_end_matches('/'), (self.api().paths.version)(base_path))
    }

    /// What a model takes, as far as its id tells.
    pub fn abilities(self, model: &str) -> Abilities {
        match (self.api().rules.model_behind)(model) {
            // Which model stands behind the id is only a guess, so its limits are left unknown.
            Some(_) => Abilities { efforts: Some(Effort::USUAL.into()), ..Abilities::default() },
            None => (self.api().abilities)(model),
        }
    }

    /// `None` if the model takes no temperature in this API, or none along with a thinking effort that it `has_effort`.
    pub fn highest_temperature(self, model: &str, has_effort: bool) -> Option<f64> {
        let rules = &self.api().rules;
        let model = (rules.model_behind)(model).unwrap_or(model);
        (rules.highest_temperature)(model).filter(|_| !(has_effort && model.contains("claude")))
    }

    pub fn encode(self, spec: &RequestSpec) -> EncodedRequest {
        let api = self.api();
        let adapted = adapt(spec, self.into(), &api.rules);
        let mut features = Features::of(spec, &adapted);
        let mut body = (api.encode)(spec, &adapted, &mut features);
        merge(&mut body, spec.extra_body);
        EncodedRequest {
            path: (api.paths.for_model)(spec.model),
            body: Json::of(&body).text().to_owned(),
            features: features.used,
            max_tokens: features.max_tokens,
            tools: adapted.tools.iter().map(|tool| tool.name.clone()).collect(),
            origin: adapted.origin,
            files: adapted.files,
            left_out: adapted.left_out,
        }
    }

    pub fn reply_writer(self) -> ReplyWriter {
        self.reply_writer_within(self)
    }

    /// One whose events go in the frames of `envelope`.
    pub(crate) fn reply_writer_within(self, envelope: Self) -> ReplyWriter {
        ReplyWriter { framed: envelope.api().framed, state: (self.api().replies.writer)() }
    }

    /// The decoder for a response whose first known event is this frame.
    pub(crate) fn recognise(frame: &Frame) -> Option<Decoder> {
        let fields = frame.fields();
        // The earlier dialects take any error for their own.
        let dialects = if ollama::decode::is_error(&fields) { &[Self::Ollama][..] } else { &Self::ALL };
        dialects.iter().find_map(|&dialect| {
            let state = (dialect.api().recognise)(frame, &fields)?;
            let dialect = state.counts_as().and_then(|name| name.parse().ok()).unwrap_or(dialect);
            Some(Decoder { dialect, state })
        })
    }
}

impl FromStr for Dialect {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|dialect| dialect.name() == name);
        known.ok_or_else(|| format!("the dialects are: {}", Self::ALL.map(Self::name).join(", ")))
    }
}

impl From<Dialect> for DialectName {
    fn from(dialect: Dialect) -> Self {
        Self(dialect.name().into())
    }
}

pub(crate) struct Decoder {
    pub dialect: Dialect,
    pub state: Box<dyn Decode>,
}

/// Writes one reply as its provider would stream it: text, thinking and the client's calls, with counts and a stop.
///
/// It takes events in the order of a healthy stream. `Usage` goes before the `Start` or the `Stop` that reports it.
pub struct ReplyWriter {
    framed: fn(&str) -> Vec<u8>,
    state: Box<dyn WriteEvents>,
}

impl ReplyWriter {
    /// The frames that say this event, which may be none.
    pub fn write(&mut self, event: &Event) -> Vec<Vec<u8>> {
        self.state.write(event).iter().map(|event| (self.framed)(event)).collect()
    }

    /// The frame of an event that no client knows.
    pub fn unknown(&mut self) -> Vec<u8> {
        (self.framed)(&self.state.unknown())
    }
}
