//! What a recorded request held, in neutral terms and borrowed from its text.
//!
//! Nothing is put right here: a result with no call, or a message with no content, stays as it was sent, so that it
//! can be pointed at.

use std::borrow::Cow;

use super::spec::ToolChoice;
use crate::finding::Code;
use crate::json::Fields;
use crate::object::RawJson;

/// All of a request but its history.
#[derive(Debug, Default)]
pub struct SentSettings<'a> {
    pub model: Option<String>,
    pub max_tokens: Option<u64>,
    /// `None` if the request has no list of tools.
    pub tools: Option<Vec<SentTool<'a>>>,
    /// The model may call tools that the request does not name: a toolset's, or those found in an earlier response.
    pub has_unlisted_tools: bool,
    pub tool_policy: ToolPolicy,
    /// Deviations in the reply that this client expects.
    pub expected: Vec<Code>,
    /// The id of the stored response that it goes on from, whose history it need not repeat.
    pub continues: Option<String>,
    /// It asks for no output, and only has the provider read its prompt ahead of time.
    pub is_warm_up: bool,
}

#[derive(Debug)]
pub struct SentTool<'a> {
    pub name: String,
    pub description: Option<Cow<'a, str>>,
    pub schema: Option<RawJson<'a>>,
    /// The JSON that it was read from.
    pub raw: RawJson<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ToolPolicy {
    Allowed { choice: ToolChoice, parallel: bool },
    Forbidden,
}

impl Default for ToolPolicy {
    fn default() -> Self {
        Self::Allowed { choice: ToolChoice::Auto, parallel: true }
    }
}

#[derive(Debug, Default)]
pub struct SentHistory<'a> {
    /// The system prompt, in an API that keeps it apart from the messages.
    pub system: Vec<SentBlock<'a>>,
    /// One for each item of the request's own list, so a position here is the one that a provider's error names.
    pub messages: Vec<SentMessage<'a>>,
}

#[derive(Debug)]
pub struct SentMessage<'a> {
    pub role: Role,
    pub blocks: Vec<SentBlock<'a>>,
    /// The JSON that it was read from.
    pub raw: RawJson<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    System,
    User,
    Assistant,
    /// In an API that gives each result a message of its own.
    Tool,
    /// It names no role that is known.
    Unknown,
}

#[derive(Debug)]
pub struct SentBlock<'a> {
    pub content: SentContent<'a>,
    /// The provider's own members, in the form in which its decoder keeps them for replay.
    pub fields: Fields,
    /// The JSON that it was read from.
    pub raw: RawJson<'a>,
}

#[derive(Debug)]
pub enum SentContent<'a> {
    Text(Cow<'a, str>),
    Thinking {
        text: Cow<'a, str>,
        signature: Option<String>,
    },
    /// `input` is the text that was sent, which need not be JSON. For a freeform call it is a JSON string.
    Call {
        id: Option<String>,
        name: String,
        server: bool,
        input: Cow<'a, str>,
    },
    /// `is_error` is `None` in an API that cannot say.
    Result {
        id: Option<String>,
        parts: Vec<SentBlock<'a>>,
        is_error: Option<bool>,
    },
    File(SentAttachment<'a>),
    /// Never interpreted. `answers` names the server call that it is the result of.
    Opaque {
        label: String,
        answers: Option<String>,
        reasoning: bool,
    },
}

#[derive(Debug)]
pub struct SentAttachment<'a> {
    pub name: Option<String>,
    pub source: FileSource<'a>,
}

#[derive(Debug)]
pub enum FileSource<'a> {
    Inline {
        media_type: String,
        base64: Cow<'a, str>,
    },
    /// A URL, or the id of an upload.
    Reference(String),
}

impl SentHistory<'_> {
    /// The system prompt, wherever the API puts it.
    pub fn system_prompt(&self) -> Option<String> {
        let messages = self.messages.iter().filter(|message| message.role == Role::System);
        let blocks = self.system.iter().chain(messages.flat_map(|message| &message.blocks));
        let texts: Vec<_> = blocks.filter_map(SentBlock::text).collect();
        (!texts.is_empty()).then(|| texts.join("\n\n"))
    }

    /// Its parts that come before the user's first message. A later system message is an agent's reminder.
    pub fn opening_system(&self) -> impl Iterator<Item = &str> {
        let opening = self.messages.iter().take_while(|message| message.role != Role::User);
        let messages = opening.filter(|message| message.role == Role::System);
        self.system.iter().chain(messages.flat_map(|message| &message.blocks)).filter_map(SentBlock::text)
    }
}

impl SentMessage<'_> {
    /// What the user wrote. `None` for a message that is not the user's, or that carries results back.
    pub fn user_text(&self) -> Option<String> {
        let has_results = self.blocks.iter().any(|block| matches!(block.content, SentContent::Result { .. }));
        if self.role != Role::User || has_results {
            return None;
        }
        Some(self.blocks.iter().filter_map(SentBlock::text).collect::<Vec<_>>().join("\n\n"))
    }
}

impl<'a> SentBlock<'a> {
    pub(crate) fn new(content: SentContent<'a>, raw: RawJson<'a>) -> Self {
        Self { content, fields: Fields::new(), raw }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.content {
            SentContent::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The parts of a result on a line each. One that is no text stands as its JSON.
    pub fn join(parts: &[Self]) -> String {
        parts.iter().map(|part| part.text().unwrap_or(part.raw.get())).collect::<Vec<_>>().join("\n")
    }
}

impl SentContent<'_> {
    /// A block that answers nothing and is no reasoning.
    pub(crate) fn opaque(label: String) -> Self {
        Self::Opaque { label, answers: None, reasoning: false }
    }
}
