//! The little of a request that is kept beside its reply: enough to check the reply against.

use super::openapi::as_json_schema;
use super::sent::{SentSettings, ToolPolicy};
use super::spec::ToolChoice;
use crate::finding::Code;
use crate::json::Json;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RequestInfo {
    pub model: Option<String>,
    pub max_tokens: Option<u64>,
    /// `None` if the request has no list of tools.
    pub tools: Option<Vec<OfferedTool>>,
    /// The model may call tools that the request does not name.
    pub has_unlisted_tools: bool,
    /// Its tool choice is "none".
    pub forbids_calls: bool,
    /// Otherwise, the call that it demands.
    pub choice: ToolChoice,
    /// Deviations that this client expects, so that they are only notes.
    pub expected: Vec<Code>,
    /// It asks for no output.
    pub is_warm_up: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OfferedTool {
    pub name: String,
    pub schema: Option<Json>,
}

impl From<SentSettings<'_>> for RequestInfo {
    fn from(settings: SentSettings) -> Self {
        let tools = settings.tools.map(|tools| {
            tools
                .into_iter()
                .map(|tool| OfferedTool { name: tool.name, schema: tool.schema.and_then(as_json_schema) })
                .collect()
        });
        Self {
            model: settings.model,
            max_tokens: settings.max_tokens,
            tools,
            has_unlisted_tools: settings.has_unlisted_tools,
            forbids_calls: settings.tool_policy == ToolPolicy::Forbidden,
            choice: match settings.tool_policy {
                ToolPolicy::Allowed { choice, .. } => choice,
                ToolPolicy::Forbidden => ToolChoice::Auto,
            },
            expected: settings.expected,
            is_warm_up: settings.is_warm_up,
        }
    }
}
