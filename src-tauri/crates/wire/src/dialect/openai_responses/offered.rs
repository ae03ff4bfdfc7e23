//! The tools that a Responses request offers: in its list, in namespaces, and in items of its input.

use crate::dialect::content::{add_tools, mentions};
use crate::dialect::openai::read_tool;
use crate::object::{Object, RawJson};
use crate::request::SentTool;

const OFFERING_ITEMS: [&str; 3] = ["additional_tools", "tool_search_output", "configuration_update"];

/// `listed` are those that stand in the request's own list, outside any namespace.
pub fn tools<'a>(body: &Object<'a>, listed: Option<Vec<SentTool<'a>>>) -> Option<Vec<SentTool<'a>>> {
    let items = body.items("input").filter(|item| mentions(*item, &OFFERING_ITEMS)).map(Object::of);
    let items = items.filter(|item| OFFERING_ITEMS.iter().any(|kind| item.is("type", kind)));
    let in_items = items.flat_map(|item| definitions(&item)).flat_map(|tool| [tool].into_iter().chain(members(tool)));
    add_tools(listed, body.items("tools").flat_map(members).chain(in_items).filter_map(read_tool))
}

/// What the provider has stored may offer tools too: a prompt, or the items of earlier responses.
pub fn has_stored_tools(body: &Object) -> bool {
    let searches = || body.objects("tools").any(|tool| tool.is("type", "tool_search"));
    let goes_on = body.has("previous_response_id") || body.has("conversation");
    body.has("prompt") || goes_on && (searches() || body.items("tools").next().is_none())
}

fn definitions<'a>(item: &Object<'a>) -> Vec<RawJson<'a>> {
    let update = item.object("tools").unwrap_or_default();
    let entries = update.objects("add").chain(update.objects("replace"));
    item.items("tools").chain(entries.filter_map(|entry| entry.raw("definition"))).collect()
}

/// The tools in a namespace.
fn members(tool: RawJson<'_>) -> impl Iterator<Item = RawJson<'_>> {
    Object::of(tool).items("tools")
}
