//! Finds the tool that the user has named among those that a request offers.

use blockstop_wire::request::{SentSettings, SentTool, ToolChoice, ToolPolicy};

/// What agents put between an MCP server's name and its tool's. A single underscore also joins the words of a name,
/// and `file` must never lead to `delete_file`.
const PREFIX_ENDS: [&str; 4] = ["__", ".", ":", "/"];

/// `None` unless the model could answer this request with a call to it.
pub fn callable<'a, 'b>(wanted: &str, request: &'a SentSettings<'b>) -> Option<&'a SentTool<'b>> {
    let tools = request.tools.as_ref()?;
    let has_prefix = |tool: &&SentTool| {
        tool.name.strip_suffix(wanted).is_some_and(|prefix| PREFIX_ENDS.iter().any(|end| prefix.ends_with(end)))
    };
    let mut prefixed = tools.iter().filter(has_prefix);
    let only_prefixed = prefixed.next().filter(|_| prefixed.next().is_none());
    let tool = tools.iter().find(|tool| tool.name == wanted).or(only_prefixed)?;
    let is_allowed = match &request.tool_policy {
        ToolPolicy::Forbidden => false,
        ToolPolicy::Allowed { choice: ToolChoice::Tool(forced), .. } => *forced == tool.name,
        ToolPolicy::Allowed { .. } => true,
    };
    // A request for one token only tries the key, or fills the cache.
    let wants_reply = !request.is_warm_up && request.max_tokens.is_none_or(|most| most > 1);
    (is_allowed && wants_reply && !takes_free_text(tool)).then_some(tool)
}

pub fn takes_free_text(tool: &SentTool) -> bool {
    let definition = || serde_json::from_str::<serde_json::Value>(tool.raw.get()).unwrap_or_default();
    tool.schema.is_none() && definition()["type"] == "custom"
}
