//! History: what the model is sent. It is neutral, append-only and holds only finished things.
//!
//! These types are stored as they serialise, so a change to them needs a store migration.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::event::StopKind;
use crate::input::Verdict;
use crate::json::{Fields, Json};
use crate::media::Attachment;
use crate::reply::{Block, BlockBody, Reply};
use crate::unfinished::{TURN_ENDED, TURN_STOPPED, Unfinished};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    User {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        attachments: Vec<Attachment>,
    },
    /// `paused` says that the provider has more to add when the reply is sent back.
    Assistant { origin: Origin, parts: Vec<Part>, paused: bool },
    /// Answers a call of the latest assistant message, named by its part's `block`.
    Result { block: usize, result: ToolResult },
}

/// History knows a dialect only by its name, since the dialects are built on history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct DialectName(pub Cow<'static, str>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub dialect: DialectName,
    /// The scheme, host and port that answered.
    pub host: String,
    /// A digest of all that the request put before this reply. A signature is bound to it.
    pub prefix: String,
    /// The model that was asked, or empty if that is not known.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub model: String,
}

impl Origin {
    /// For a reply whose provider's own fields go to nobody.
    pub fn unbound(dialect: impl Into<DialectName>) -> Self {
        Self { dialect: dialect.into(), host: String::new(), prefix: String::new(), model: String::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// The position of its block in the reply: the local key, since providers reuse ids.
    pub block: usize,
    pub content: Content,
    /// The provider's own members, replayed only to their origin.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub fields: Fields,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Text(String),
    Thinking {
        text: String,
        signature: Option<String>,
    },
    /// `input` is an object, or a string for a freeform call.
    Call {
        id: String,
        name: String,
        server: bool,
        input: Json,
    },
    Opaque {
        label: String,
        answers: Option<String>,
        reasoning: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub text: String,
    pub is_error: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Attachment>,
}

impl ToolResult {
    pub fn ok(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_error: false, images: Vec::new() }
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::ok(text) }
    }

    /// Providers reject an empty result.
    pub(crate) fn text_or_placeholder(&self) -> &str {
        if self.text.trim().is_empty() { "(empty)" } else { &self.text }
    }

    /// For a dialect that has no flag for errors.
    pub(crate) fn text_with_error_prefix(&self) -> String {
        format!("{}{}", if self.is_error { "Error: " } else { "" }, self.text_or_placeholder())
    }

    pub fn not_run() -> Self {
        Self::error(TURN_ENDED)
    }

    pub fn stopped() -> Self {
        Self::error(format!("{TURN_STOPPED} Check its effect before repeating it."))
    }

    pub fn unfinished(&self) -> Option<Unfinished> {
        Unfinished::of(&self.text, Some(self.is_error))
    }

    pub fn outcome_unknown() -> Self {
        Self::error(
            "Outcome unknown: the turn ended after this call had started. Check its effect before repeating it.",
        )
    }
}

impl Message {
    pub fn attachments(&self) -> &[Attachment] {
        match self {
            Self::User { attachments, .. } => attachments,
            Self::Result { result, .. } => &result.images,
            Self::Assistant { .. } => &[],
        }
    }

    /// A reply that ended normally. A call that is not valid goes in with the input `{}`.
    pub fn whole(reply: &Reply, origin: Origin) -> Self {
        let standing = reply.blocks.iter().enumerate().filter(|(_, block)| !block.void);
        let parts = standing.filter_map(|(position, block)| {
            Some(Part { block: position, content: finished(block)?, fields: block.fields.clone() })
        });
        Self::Assistant { origin, parts: parts.collect(), paused: reply.stop_kind() == Some(StopKind::Paused) }
    }

    /// The plain text of a reply that did not, unless it is blank.
    pub fn text_only(reply: &Reply, dialect: impl Into<DialectName>) -> Option<Self> {
        let origin = Origin::unbound(dialect);
        let part =
            |(block, text): (usize, &str)| Part { block, content: Content::Text(text.into()), fields: Fields::new() };
        let parts: Vec<_> = reply.texts().map(part).collect();
        reply.has_text().then_some(Self::Assistant { origin, parts, paused: false })
    }

    /// The results at the start of `messages`, each with the local key of its call.
    pub fn results<'a>(messages: impl IntoIterator<Item = &'a Self>) -> impl Iterator<Item = (usize, &'a ToolResult)> {
        messages.into_iter().map_while(|message| match message {
            Self::Result { block, result } => Some((*block, result)),
            _ => None,
        })
    }

    /// The local keys of the calls that need a result.
    pub fn client_calls(&self) -> impl Iterator<Item = usize> {
        let parts = match self {
            Self::Assistant { parts, .. } => parts.as_slice(),
            _ => &[],
        };
        parts.iter().filter(|part| matches!(part.content, Content::Call { server: false, .. })).map(|part| part.block)
    }
}

fn finished(block: &Block) -> Option<Content> {
    let closed = block.closed.is_some();
    Some(match &block.body {
        BlockBody::Text(text) => Content::Text(text.as_str().into()),
        BlockBody::Thinking { text, signature } => {
            let signature = signature.clone().filter(|_| closed && text.damaged_at().is_none());
            Content::Thinking { text: text.as_str().into(), signature }
        }
        BlockBody::Call(call) => {
            let input = call.verdict.as_ref().and_then(Verdict::input);
            let input = input.map_or_else(Json::empty_object, |input| input.json().clone());
            Content::Call { id: call.id.clone(), name: call.name.clone(), server: call.server, input }
        }
        BlockBody::Opaque { label, answers, reasoning } if closed => {
            Content::Opaque { label: label.clone(), answers: answers.clone(), reasoning: *reasoning }
        }
        BlockBody::Opaque { .. } => return None,
    })
}
