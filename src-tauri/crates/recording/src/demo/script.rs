//! Scripts: demos as a person writes them, in TOML. `docs/demos.md` describes the format.

use std::collections::BTreeMap;

use blockstop_wire::Dialect;
use serde::Deserialize;
use toml::Spanned;

macro_rules! scripts {
    ($($name:literal)*) => { [$(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../demos/", $name, ".toml"))),*] };
}

pub const BUNDLED: [&str; 9] = scripts!("1-split-mid-key" "2-knowledge-base" "3-two-calls" "4-network-drop"
    "5-out-of-tokens" "6-invalid-json" "7-long-file" "8-call-in-text" "9-cache-miss");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    pub title: String,
    #[serde(default)]
    pub about: String,
    #[serde(default = "default_dialect")]
    pub api: Dialect,
    #[serde(rename = "reply")]
    pub replies: Vec<ScriptReply>,
}

fn default_dialect() -> Dialect {
    Dialect::Anthropic
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScriptReply {
    /// It holds for later replies too, until one gives another.
    pub system: Option<String>,
    pub prompt: Option<String>,
    pub think: String,
    pub say: String,
    /// Several are written at once, with their fragments interleaved.
    #[serde(rename = "call")]
    pub calls: Vec<ScriptCall>,
    pub ends: ScriptEnding,
    pub tokens: Option<ScriptTokens>,
    pub captions: BTreeMap<Spanned<String>, String>,
    pub hide: Vec<Spanned<String>>,
}

/// What the provider reports of the request.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScriptTokens {
    /// Without those that were written to the cache or read from it.
    pub input: u32,
    pub cache_read: u32,
    pub cache_write: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ScriptEnding {
    #[default]
    Normally,
    Dropped,
    OutOfTokens,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScriptCall {
    pub name: String,
    pub input: ScriptInput,
    pub result: Option<String>,
    pub error: Option<String>,
    #[serde(default)]
    pub approval: bool,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "a string, or a list of fragments")]
pub enum ScriptInput {
    Whole(String),
    Fragments(Vec<String>),
}

impl ScriptCall {
    pub fn new(name: &str, input: String) -> Self {
        Self { name: name.to_owned(), input: ScriptInput::Whole(input), result: None, error: None, approval: false }
    }
}

impl Script {
    pub fn read(text: &str) -> Result<Self, toml::de::Error> {
        toml::from_str(text)
    }
}
