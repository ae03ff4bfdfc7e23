//! The tools that a Messages request offers: in its list, and further on in its history.

use crate::dialect::content::{add_tools, mentions};
use crate::object::Object;
use crate::request::SentTool;

pub fn tools<'a>(body: &Object<'a>) -> Option<Vec<SentTool<'a>>> {
    let listed = body.list("tools").map(|tools| tools.map(Object::of).filter_map(|sent| tool(&sent)).collect());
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

fn tool<'a>(tool: &Object<'a>) -> Option<SentTool<'a>> {
    let name = tool.string("name").or_else(|| tool.string("tool_name"))?;
    Some(SentTool { name, description: tool.text("description"), schema: tool.raw("input_schema") })
}

fn added_by<'a>(block: &Object<'a>) -> Vec<SentTool<'a>> {
    if let Some(added) = block.object("tool").filter(|_| block.is("type", "tool_addition")) {
        return Vec::from_iter(tool(&added.object("definition").unwrap_or(added)));
    }
    // The client's own search lists what it found in a result, and the provider's has it one level down.
    let by_provider = block.object("content").unwrap_or_default();
    let found = block.objects("content").chain(by_provider.objects("tool_references"));
    found.filter(|part| part.is("type", "tool_reference")).filter_map(|part| tool(&part)).collect()
}
