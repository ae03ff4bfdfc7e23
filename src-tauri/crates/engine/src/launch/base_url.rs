//! One setting through which a program finds an API.

use blockstop_wire::Dialect;
use blockstop_wire::dialect::vertex;
use url::Url;

use crate::base_url::parse_base_url;

pub const CHATGPT: &str = "https://chatgpt.com/backend-api/codex";
pub const CODE_ASSIST: &str = "https://cloudcode-pa.googleapis.com";

/// Whose API a setting is for, and so whose key goes with it.
#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Service {
    Anthropic,
    Openai,
    /// Codex, signed in with a ChatGPT account.
    Chatgpt,
    Gemini,
    /// The Gemini CLI, signed in with a Google account.
    CodeAssist,
    Vertex,
    Ollama,
    Bedrock,
    /// A provider that the user has added to an agent.
    Custom,
}

impl Service {
    /// Whether this is its vendor's own host, whatever the scheme and port.
    pub fn owns(self, url: &Url) -> bool {
        let host = format!("https://{}", url.host_str().unwrap_or_default().trim_end_matches('.'));
        let dialect = match self {
            Self::Anthropic => Dialect::Anthropic,
            Self::Openai => Dialect::OpenaiChat,
            Self::Gemini => Dialect::Gemini,
            Self::Ollama => Dialect::Ollama,
            Self::Bedrock => Dialect::BedrockConverse,
            Self::Chatgpt => return CHATGPT.strip_prefix(&host).is_some_and(|path| path.starts_with('/')),
            Self::CodeAssist => return host == CODE_ASSIST,
            Self::Vertex => return vertex::owns(&host),
            Self::Custom => return false,
        };
        (dialect.vendor().owns)(&host)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Variable(&'static str),
    /// A key of Codex's configuration.
    Codex(String),
    /// A variable in Claude Code's settings, which outrank the environment.
    ClaudeCode(&'static str),
    /// The id of a provider in opencode's configuration.
    Opencode(String),
}

#[derive(Debug)]
pub struct BaseUrl {
    pub setting: Setting,
    pub service: Service,
    /// What the program would use on its own.
    pub url: Url,
    /// Nobody named it, so the program would have picked among its vendor's regions.
    pub is_usual: bool,
    /// Whether its clients want `/v1` in it, as OpenAI's do. The others add that themselves.
    pub holds_version: bool,
}

impl BaseUrl {
    /// `None` if `url` is no HTTP address.
    pub fn new(setting: Setting, service: Service, url: &str, holds_version: bool) -> Option<Self> {
        // Unlike a connection's, it may hold a password, which stays with the program.
        let url = Url::parse(url.trim()).ok()?;
        parse_base_url(&url.origin().ascii_serialization()).ok()?;
        Some(Self { setting, service, url, is_usual: false, holds_version })
    }

    /// The first part of the path of each request that is made with it. No two settings have the same.
    pub fn prefix(&self) -> String {
        let name = match &self.setting {
            // Google's Python SDK drops the project from its paths unless the base URL ends like Vertex AI's own.
            Setting::Variable("GOOGLE_VERTEX_BASE_URL") => "aiplatform.googleapis.com".into(),
            Setting::Variable(name) => name.trim_suffix("_BASE_URL").to_lowercase(),
            Setting::Codex(key) => format!("codex.{}", key.trim_suffix("_base_url")),
            Setting::ClaudeCode(name) => format!("claude.{}", name.trim_suffix("_BASE_URL").to_lowercase()),
            Setting::Opencode(provider) => format!("opencode.{provider}"),
        };
        format!("/{}", url::form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>())
    }
}

/// A setting that is not replaced, since the program's key might then go to another server than it does now.
#[derive(Debug, PartialEq)]
pub struct Untouched {
    pub variable: &'static str,
    pub because: String,
}
