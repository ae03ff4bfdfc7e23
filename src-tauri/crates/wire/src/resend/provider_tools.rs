//! What a request would have the provider do besides answer: search, fetch, run code, call an MCP server.
//!
//! Gateways pass one API's tools on in another's body, so every dialect's forms are looked for in any request. A kind
//! of tool that is not known to be the client's counts as the provider's.

use crate::dialect::mentions;
use crate::object::{Object, RawJson};

/// Members of a body that turn such work on. A stored `prompt` may hold tools, and a `conversation` keeps each reply.
const OPTIONS: [&str; 12] = [
    "mcp_servers",
    "container",
    "web_search_options",
    "search_parameters",
    "enable_search",
    "enable_web_search",
    "enable_web_scraping",
    "compound_custom",
    "plugins",
    "data_sources",
    "conversation",
    "prompt",
];
/// The end of a model's id that has OpenRouter search the web.
pub(super) const SEARCHING_MODEL: &str = ":online";
/// Members that hold more of the request's settings.
const NESTED: [&str; 4] = ["venice_parameters", "toolConfig", "additionalModelRequestFields", "config"];
/// Without their dates.
const CLIENT_TYPES: [&str; 12] = [
    "function",
    "custom",
    "bash",
    "text_editor",
    "memory",
    "computer",
    "computer_use",
    "computer_use_preview",
    "computer_toolset",
    "browser_toolset",
    "apply_patch",
    "local_shell",
];
/// Of a tool with no type: the members that describe one of the client's, in Converse and in Gemini.
const CLIENT_KEYS: [&str; 6] =
    ["toolSpec", "cachePoint", "functionDeclarations", "function_declarations", "computerUse", "computer_use"];

pub(super) struct ProviderTool<'a> {
    pub name: String,
    /// The item or member that offers it.
    pub raw: RawJson<'a>,
}

pub(super) fn provider_tools<'a>(body: &Object<'a>) -> Vec<ProviderTool<'a>> {
    let mut found = Vec::new();
    let nested: Vec<_> = NESTED.iter().filter_map(|key| body.object(key)).collect();
    for settings in [body].into_iter().chain(&nested) {
        let options = settings.members().filter(|(key, value)| is_turned_on(key, *value));
        found.extend(options.map(|(key, raw)| ProviderTool { name: key.to_owned(), raw }));
        add_listed(settings, &mut found);
    }
    // Tools may also be added in the middle of the history.
    for raw in body.items("input").filter(|item| mentions(*item, &["\"tools\"", "\"approve\""])) {
        let item = Object::of(raw);
        let update = item.object("tools").unwrap_or_default();
        if item.is("type", "configuration_update") {
            for entry in update.items("add").chain(update.items("replace")) {
                add_defined(Object::of(entry).raw("definition"), entry, &mut found);
            }
        } else if item.is("type", "additional_tools") || item.is("type", "tool_search_output") {
            add_listed(&item, &mut found);
        } else if item.read("approve") == Some(true) {
            found.push(ProviderTool { name: item.string("type").unwrap_or_default(), raw });
        }
    }
    for message in body.items("messages").filter(|message| mentions(*message, &["\"tool_addition\""])) {
        for block in Object::of(message).items("content") {
            add_defined(Object::of(block).object("tool").and_then(|tool| tool.raw("definition")), block, &mut found);
        }
    }
    found
}

fn is_turned_on(key: &str, value: RawJson) -> bool {
    let is_empty = value.get().starts_with('[') && value.get()[1..].trim_ascii() == "]";
    // A `prompt` that is text is only a prompt.
    let is_text_prompt = key == "prompt" && !value.get().starts_with('{');
    OPTIONS.contains(&key) && !matches!(value.get(), "null" | "false" | "\"off\"") && !is_empty && !is_text_prompt
}

fn add_listed<'a>(owner: &Object<'a>, found: &mut Vec<ProviderTool<'a>>) {
    // Gemini takes one item for a list.
    let lone = owner.raw("tools").filter(|tools| tools.get().starts_with('{'));
    for raw in owner.items("tools").chain(lone) {
        let tool = Object::of(raw);
        if tool.is("type", "namespace") {
            tool.items("tools").for_each(|member| add_defined(Some(member), member, found));
        } else if tool.has("type") || tool.has("name") || tool.has("function") {
            add_defined(Some(raw), raw, found);
        } else {
            let others = tool.members().filter(|(key, value)| !CLIENT_KEYS.contains(key) && value.get() != "null");
            let is_shared = CLIENT_KEYS.iter().any(|key| tool.has(key));
            found.extend(others.map(|(key, value)| ProviderTool {
                name: Object::of(value).string("name").unwrap_or_else(|| key.to_owned()),
                raw: if is_shared { value } else { raw },
            }));
        }
    }
}

fn add_defined<'a>(definition: Option<RawJson<'a>>, raw: RawJson<'a>, found: &mut Vec<ProviderTool<'a>>) {
    let tool = definition.map_or_default(Object::of);
    let Some(dated) = tool.text("type") else { return };
    let kind = dated.trim_end_matches(|char: char| char.is_ascii_digit() || char == '_');
    let is_clients = match kind {
        "shell" => tool.object("environment").is_none_or(|environment| environment.is("type", "local")),
        "tool_search" => tool.is("execution", "client"),
        kind => CLIENT_TYPES.contains(&kind),
    };
    if !is_clients {
        found.push(ProviderTool { name: kind.to_owned(), raw });
    }
}
