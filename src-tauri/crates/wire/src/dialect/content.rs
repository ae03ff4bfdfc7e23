//! What most APIs' requests have in common: messages with a `role`, whose content is a string or a list of blocks.

use foldhash::HashMap;

use crate::difference::first_difference;
use crate::object::{Items, Object, RawJson, text};
use crate::request::{Role, SentBlock, SentContent, SentTool};

pub fn role(message: &Object) -> Role {
    match message.text("role").as_deref() {
        Some("system" | "developer") => Role::System,
        Some("user") => Role::User,
        Some("assistant") => Role::Assistant,
        Some("tool" | "function") => Role::Tool,
        _ => Role::Unknown,
    }
}

/// A string is one text block. Anything else that is no list is taken for one block.
pub fn blocks<'a>(content: Option<RawJson<'a>>, read: impl Fn(RawJson<'a>) -> SentBlock<'a>) -> Vec<SentBlock<'a>> {
    let Some(content) = content else { return Vec::new() };
    match (text(content), Items::of(content)) {
        (Some(text), _) => vec![SentBlock::new(SentContent::Text(text), content)],
        (None, Some(items)) => items.map(read).collect(),
        (None, None) => vec![read(content)],
    }
}

/// A quick way to pass over the many messages that cannot hold a rare block.
pub fn mentions(raw: RawJson, words: &[&str]) -> bool {
    words.iter().any(|word| memchr::memmem::find(raw.get().as_bytes(), word.as_bytes()).is_some())
}

/// Adds the tools that are offered outside the request's own list. A name that stands for two schemas, as it may in
/// two namespaces, is left with none, since a call could fit either.
pub fn add_tools<'a>(
    listed: Option<Vec<SentTool<'a>>>,
    added: impl Iterator<Item = SentTool<'a>>,
) -> Option<Vec<SentTool<'a>>> {
    let mut added = added.peekable();
    if added.peek().is_none() {
        return listed;
    }
    let mut tools = listed.unwrap_or_default();
    let mut positions: HashMap<_, _> = tools.iter().enumerate().map(|(at, tool)| (tool.name.clone(), at)).collect();
    for tool in added {
        let position = *positions.entry(tool.name.clone()).or_insert(tools.len());
        match tools.get_mut(position) {
            None => tools.push(tool),
            Some(known) => {
                let schemas = known.schema.zip(tool.schema);
                if schemas.is_some_and(|(one, other)| first_difference(one.get(), other.get()).is_some()) {
                    known.schema = None;
                }
            }
        }
    }
    Some(tools)
}
