//! What a request asks for, in neutral terms, and the HTTP that a dialect makes of it.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::dialect::Dialect;
use crate::history::{Message, Origin};
use crate::json::Json;

#[derive(Clone, Copy)]
pub struct Prompt<'a> {
    pub dialect: Dialect,
    /// The destination's scheme, host and port.
    pub host: &'a str,
    pub model: &'a str,
    pub max_tokens: u32,
    pub system: Option<&'a str>,
    pub tools: &'a [ToolSpec],
    pub choice: &'a ToolChoice,
    pub parallel: bool,
    pub history: &'a [Message],
    /// Optional fields that this server has rejected.
    pub without: &'a [Extra],
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub schema: Json,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ToolChoice {
    #[default]
    Auto,
    Any,
    Tool(String),
}

/// A part of a request that improves the reply, and that a request can do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extra {
    EagerInput,
    ForcedChoice,
    Thinking,
    /// Earlier reasoning sent back.
    Reasoning,
}

pub struct Request {
    /// To follow the base URL's own path.
    pub path: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
    /// The extras that the body holds.
    pub extras: Vec<Extra>,
    /// What a reply to it is bound to.
    pub origin: Origin,
}
