//! What stands where in a request: enough to find the place that a provider's words name, once the body is gone.

use super::faults::shown;
use crate::read_request::SentRequest;
use crate::request::{Role, SentBlock, SentContent};

pub(super) struct Outline {
    history_key: &'static str,
    messages: Vec<MessageOutline>,
    has_tools: bool,
    has_system: bool,
}

struct MessageOutline {
    role: Role,
    blocks: Vec<&'static str>,
    /// Its own, and those of its calls.
    ids: Vec<String>,
}

/// A place in the request, and what is there.
pub(super) struct NamedPlace {
    pub path: String,
    pub what: String,
}

impl Outline {
    /// `item_ids` has one for each message.
    pub fn of(request: &SentRequest, item_ids: Vec<Option<String>>) -> Self {
        let call_id = |block: &SentBlock| match &block.content {
            SentContent::Call { id, .. } => id.clone(),
            _ => None,
        };
        let messages = request.history.messages.iter().zip(item_ids).map(|(message, id)| MessageOutline {
            role: message.role,
            blocks: message.blocks.iter().map(kind).collect(),
            ids: id.into_iter().chain(message.blocks.iter().filter_map(call_id)).collect(),
        });
        Self {
            history_key: request.dialect.history_key(),
            messages: messages.collect(),
            has_tools: request.settings.tools.is_some(),
            has_system: !request.history.system.is_empty(),
        }
    }

    /// `None` if the request has no such place.
    pub fn at(&self, path: &str) -> Option<NamedPlace> {
        let (list, rest) = path.split_once('[')?;
        let what = match list {
            _ if list == self.history_key => {
                self.messages.get(rest.split(']').next()?.parse::<usize>().ok()?)?.describe()
            }
            "tools" | "toolConfig.tools" if self.has_tools => "a tool's definition".into(),
            "system" if self.has_system => "part of the system prompt".into(),
            _ => return None,
        };
        Some(NamedPlace { path: path.to_owned(), what })
    }

    /// The first message with an id that passes.
    pub fn with_id(&self, is_named: impl Fn(&str) -> bool) -> Option<NamedPlace> {
        self.messages.iter().enumerate().find_map(|(position, message)| {
            let id = message.ids.iter().find(|id| is_named(id))?;
            let what = format!("{} and the id {}", message.describe(), shown(id));
            Some(NamedPlace { path: format!("{}[{position}]", self.history_key), what })
        })
    }
}

impl MessageOutline {
    fn describe(&self) -> String {
        let whose = match self.role {
            Role::System => "a system message",
            Role::User => "the user's message",
            Role::Assistant => "the model's message",
            Role::Tool => "a tool's message",
            Role::Unknown => "a message of no known role",
        };
        let mut kinds: Vec<&str> = Vec::new();
        for kind in &self.blocks {
            if !kinds.contains(kind) {
                kinds.push(kind);
            }
        }
        format!("{whose} with {}", if kinds.is_empty() { "no content".into() } else { kinds.join(", ") })
    }
}

fn kind(block: &SentBlock) -> &'static str {
    match block.content {
        SentContent::Text(_) => "text",
        SentContent::Thinking { .. } | SentContent::Opaque { reasoning: true, .. } => "thinking",
        SentContent::Call { .. } => "a call",
        SentContent::Result { .. } => "a result",
        SentContent::File(_) => "a file",
        SentContent::Opaque { .. } => "a block of another kind",
    }
}
