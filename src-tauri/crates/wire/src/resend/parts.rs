//! The parts of a recorded request that a variant may change.

use crate::object::{Object, RawJson};
use crate::read_request::SentRequest;
use crate::request::{Role, SentBlock};

#[derive(Clone, Debug, Default)]
pub struct RequestParts {
    /// Empty if the request names none.
    pub model: String,
    /// The system prompt, in the blocks and messages that it was sent in.
    pub system: Vec<String>,
    /// How many of those come before the conversation.
    opening: usize,
    /// Those that the client runs.
    pub tools: Vec<ToolPart>,
}

#[derive(Clone, Debug)]
pub struct ToolPart {
    pub name: String,
    pub description: String,
    /// `None` for a freeform tool.
    pub schema: Option<String>,
}

impl RequestParts {
    pub(super) fn of(sent: &SentRequest) -> Self {
        let tools = sent.settings.tools.iter().flatten();
        let described = tools.filter(|tool| tool.description.is_some() || tool.schema.is_some());
        let tools = described.map(|tool| ToolPart {
            name: tool.name.clone(),
            description: tool.description.as_deref().unwrap_or_default().to_owned(),
            schema: tool.schema.map(|schema| schema.get().to_owned()),
        });
        Self {
            model: sent.settings.model.clone().unwrap_or_default(),
            system: system_blocks(sent).filter_map(SentBlock::text).map(str::to_owned).collect(),
            opening: sent.history.opening_system().count(),
            tools: tools.collect(),
        }
    }

    /// The parts with `text` in place of all that come before the conversation. It takes the place of the last, where
    /// a cache marker usually is.
    pub fn system_replaced(&self, text: &str) -> Vec<String> {
        let replaced = self.opening.max(1);
        let blanks = std::iter::repeat_n(String::new(), replaced - 1);
        blanks.chain([text.to_owned()]).chain(self.system.iter().skip(replaced).cloned()).collect()
    }
}

pub(super) fn system_blocks<'s, 'a>(sent: &'s SentRequest<'a>) -> impl Iterator<Item = &'s SentBlock<'a>> {
    let messages = sent.history.messages.iter().filter(|message| message.role == Role::System);
    let blocks = sent.history.system.iter().chain(messages.flat_map(|message| &message.blocks));
    blocks.filter(|block| block.text().is_some())
}

/// The object that holds a tool's name and description, which some APIs wrap in another.
pub(super) fn definition_of(tool: RawJson<'_>) -> RawJson<'_> {
    let outer = Object::of(tool);
    let mut inner = outer.members().map(|(_, value)| value).filter(|_| !outer.has("name"));
    inner.find(|value| Object::of(*value).has("name")).unwrap_or(tool)
}
