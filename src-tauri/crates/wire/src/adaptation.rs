//! The changes that can be made to a request for a server that rejected it. They are stored as they serialise.

use serde::{Deserialize, Serialize};

use crate::media::Attachment;

/// A part of a request that improves the reply, and that a request can do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    EagerInput,
    ForcedChoice,
    Thinking,
    /// Earlier reasoning sent back.
    Reasoning,
    /// Asking for token counts.
    Usage,
    /// `max_tokens`, which most servers want and some reject.
    OldLimitName,
    Cache,
    Effort,
    Images,
    Pdfs,
    Tools,
    /// An output limit, in an API that needs none.
    OutputLimit,
    /// Whatever is sent on the supposition that a Bedrock profile stands for Claude.
    ClaudeProfile,
    Temperature,
}

impl Feature {
    pub(crate) fn of(file: &Attachment) -> Self {
        if file.is_image() { Self::Images } else { Self::Pdfs }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Adaptation {
    Without(Feature),
    /// The highest output limit that the server takes.
    MaxTokens(u32),
    WithoutTool(String),
    WithoutFiles(Vec<Attachment>),
}

/// An adaptation, with the `cause` that its owner knows the rejection by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson<T> {
    pub adaptation: Adaptation,
    pub cause: T,
}
