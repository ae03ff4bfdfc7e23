//! History as it has been fitted to a destination, which is what a dialect's encoder is given.

use std::borrow::Cow;

use serde::Serialize;

use super::encoded::{LeftOutFile, SentFile};
use super::spec::ToolSpec;
use crate::history::{Origin, ToolResult};
use crate::json::{Fields, Json};
use crate::media::Attachment;

pub struct Adapted<'a> {
    /// Alternating, starting with the user.
    pub messages: Vec<AdaptedMessage<'a>>,
    /// The tools on offer. If there are none but the history has calls, these are placeholders that must
    /// not be called, because providers reject calls to tools that a request does not define.
    pub tools: Vec<ToolSpec>,
    /// They are no placeholders.
    pub offers_tools: bool,
    /// The id that tells what the model takes, which for an alias is not the one that is sent.
    pub known_model: &'a str,
    pub can_force_tools: bool,
    /// What a reply to this request is bound to.
    pub origin: Origin,
    pub files: Vec<SentFile>,
    pub left_out: Vec<LeftOutFile>,
}

pub struct AdaptedMessage<'a> {
    pub by_user: bool,
    pub entries: Vec<AdaptedBlock<'a>>,
}

/// `fields` are present only when the destination is their origin. The names of variants and fields go into
/// [`Origin::prefix`], so changing one outdates every stored signature.
#[derive(Serialize)]
pub enum AdaptedBlock<'a> {
    Text { text: Cow<'a, str>, fields: Option<&'a Fields> },
    Thinking { text: &'a str, signature: Option<&'a str>, fields: &'a Fields },
    Call { id: String, name: String, server: bool, input: Cow<'a, Json>, fields: Option<&'a Fields> },
    Opaque { fields: &'a Fields, reasoning: bool },
    Result { id: String, result: Cow<'a, ToolResult>, images: Vec<File<'a>> },
    File(File<'a>),
}

/// An image or a PDF that the destination takes.
#[derive(Serialize)]
pub struct File<'a> {
    pub about: &'a Attachment,
    #[serde(skip)]
    pub base64: &'a str,
}

impl AdaptedBlock<'_> {
    pub fn is_reasoning(&self) -> bool {
        matches!(self, Self::Thinking { .. } | Self::Opaque { reasoning: true, .. })
    }
}

impl AdaptedMessage<'_> {
    /// Reasoning is rejected when nothing follows it.
    pub(crate) fn without_trailing_reasoning(&self) -> &[AdaptedBlock<'_>] {
        &self.entries[..self.entries.iter().rposition(|entry| !entry.is_reasoning()).map_or(0, |last| last + 1)]
    }
}

impl Adapted<'_> {
    /// The messages as `{role, content}`, with each entry encoded as one block.
    pub(crate) fn by_role(&self, block: impl Fn(&AdaptedBlock) -> Fields) -> Vec<Fields> {
        self.by_role_ending(block, |_| ())
    }

    /// `end` may change the blocks of the last message.
    pub(crate) fn by_role_ending(
        &self,
        block: impl Fn(&AdaptedBlock) -> Fields,
        end: impl Fn(&mut Vec<Fields>),
    ) -> Vec<Fields> {
        let encode = |(at, message): (usize, &AdaptedMessage)| {
            let mut content: Vec<_> = message.without_trailing_reasoning().iter().map(&block).collect();
            if at + 1 == self.messages.len() {
                end(&mut content);
            }
            crate::fields! { "role": if message.by_user { "user" } else { "assistant" }, "content": content }
        };
        self.messages.iter().enumerate().map(encode).collect()
    }
}
