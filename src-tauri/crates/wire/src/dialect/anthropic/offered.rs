//! The tools that a Messages request offers: in its list, and further on in its history.

use crate::dialect::content::{add_tools, mentions};
use crate::object::{Object, RawJson};
use crate::request::SentTool;

pub fn tools<'a>(body: &Object<'a>) -> Option<Vec<SentTool<'a>>> {
    let listed = body.list("tools").map(|tools| tools.filter_map(tool).collect());
    let messages =
        body.items("messages").filter(|message| mentions(*message, &["\"tool_reference\"", "\"tool_addition\""]));
    let blocks = messages.flat_map(|message| Object::of(message).objects("content"));
    add_tools(listed, blocks.flat_map(|block| added_by(&block)))
}

/// The request names a toolset, and the API knows its members. Those of an MCP server are the provider's to run.
pub fn has_toolset(body: &Object) -> bool {
    body.objects("tools")
        .filter_map(|tool| tool.text("type"))
        .any(|kind| kind.contains("toolset") && kind != "mcp_toolset")
}

fn tool(raw: RawJson<'_>) -> Option<SentTool<'_>> {
    let tool = Object::of(raw);
    let name = tool.string("name").or_else(|| tool.string("tool_name"))?;
    Some(SentTool { name, description: tool.text("description"), schema: tool.raw("input_schema"), raw })
}

fn added_by<'a>(block: &Object<'a>) -> Vec<SentTool<'a>> {
    if let Some(added) = block.raw("tool").filter(|_| block.is("type", "tool_addition")) {
        return Vec::from_iter(tool(Object::of(added).raw("definition").unwrap_or(added)));
    }
    // The client's own search lists what it found in a result, and the provider's has it one level down.
    let by_provider = block.object("content").unwrap_or_default();
    let found = block.items("content").chain(by_provider.items("tool_references"));
    found.filter(|part| Object::of(*part).is("type", "tool_reference")).filter_map(tool).collect()
}
