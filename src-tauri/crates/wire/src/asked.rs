//! What a recorded request asked for, whichever dialect it is in: enough to check its reply against.

use serde::Deserialize;

use crate::json::{Fields, Json, member};

#[derive(Debug, Default)]
pub struct Asked {
    /// Each tool's name, with its schema if it has one. `None` if the request listed no tools.
    pub tools: Option<Vec<(String, Option<Json>)>>,
    pub max_tokens: Option<u64>,
    pub model: Option<String>,
    /// False only in the default, which stands for a body that is unknown or no model's.
    pub is_to_model: bool,
}

/// Names only what is needed, so that a long history is skipped and not copied.
#[derive(Deserialize)]
struct Body {
    messages: Option<serde::de::IgnoredAny>,
    input: Option<serde::de::IgnoredAny>,
    model: Option<Json>,
    tools: Option<Json>,
    #[serde(rename = "toolConfig")]
    tool_config: Option<Fields>,
    #[serde(rename = "inferenceConfig")]
    inference_config: Option<Fields>,
    max_tokens: Option<Json>,
    max_completion_tokens: Option<Json>,
    max_output_tokens: Option<Json>,
}

impl Asked {
    /// `None` if the body is no request to a model.
    pub fn read(body: &str) -> Option<Self> {
        let body: Body = serde_json::from_str(body).ok()?;
        body.messages.or(body.input.filter(|_| body.model.is_some()))?;
        let tools =
            body.tools.and_then(|tools| tools.read::<Vec<Fields>>()).or_else(|| member(&body.tool_config?, "tools"));
        let limit =
            body.max_completion_tokens.or(body.max_output_tokens).or(body.max_tokens).and_then(|limit| limit.read());
        Some(Self {
            is_to_model: true,
            model: body.model.and_then(|model| model.read()),
            tools: tools.map(|tools| tools.into_iter().filter_map(tool).collect()),
            max_tokens: limit.or_else(|| member(&body.inference_config?, "maxTokens")),
        })
    }
}

fn tool(tool: Fields) -> Option<(String, Option<Json>)> {
    let tool: Fields = member(&tool, "function").or_else(|| member(&tool, "toolSpec")).unwrap_or(tool);
    let schema = member(&tool, "input_schema").or_else(|| member(&tool, "parameters"));
    Some((member(&tool, "name")?, schema.or_else(|| member(&member(&tool, "inputSchema")?, "json"))))
}
