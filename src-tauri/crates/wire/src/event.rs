//! The neutral vocabulary that every dialect decodes into.
//!
//! A healthy stream is `Start`, then for each block `Open`, its content and `Close` (blocks may
//! interleave), then `Stop` and `End`. The assembler accepts any order and reports departures.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::finding::Code;
use crate::json::{Fields, Json, TextPiece};

/// The number by which a stream refers to a block. A stream may reuse one.
pub type BlockIndex = u64;

#[derive(Clone, Debug)]
pub enum Event<'a> {
    Start {
        id: Option<String>,
        model: Option<String>,
    },
    /// `fields` are the provider's own members, kept for replay.
    Open {
        index: BlockIndex,
        kind: BlockStart,
        fields: Fields,
    },
    Text {
        index: BlockIndex,
        piece: TextPiece<'a>,
    },
    Thinking {
        index: BlockIndex,
        piece: TextPiece<'a>,
    },
    Fragment {
        index: BlockIndex,
        piece: TextPiece<'a>,
    },
    Signature {
        index: BlockIndex,
        signature: String,
    },
    /// A call's id and name, as now known.
    Rename {
        index: BlockIndex,
        id: String,
        name: String,
    },
    /// The call that has just opened does not stream JSON.
    Form {
        index: BlockIndex,
        form: InputForm,
    },
    /// The provider runs this call itself, though its opening did not say so.
    Hosted {
        index: BlockIndex,
    },
    /// A call's whole input, repeated at its end. It stands only if no fragment came.
    FinalInput {
        index: BlockIndex,
        text: String,
    },
    /// A call's whole input, in place of fragments that could not be written in order.
    RewrittenInput {
        index: BlockIndex,
        text: String,
    },
    /// Replaces some of the block's provider fields.
    Amend {
        index: BlockIndex,
        fields: Fields,
    },
    /// Adds to a list among the block's provider fields.
    Push {
        index: BlockIndex,
        list: &'static str,
        item: Json,
    },
    Close {
        index: BlockIndex,
        incomplete: bool,
    },
    /// Another model takes over, which voids the thinking and the client calls so far.
    Takeover,
    /// All so far is abandoned, in a dialect whose `Start` has no id to tell that by.
    Restart,
    /// From here to the end of the frame, U+FFFD may stand for bytes that were not UTF-8.
    Lossy,
    Usage(Usage),
    Stop(Stop),
    End(Terminator),
    Error(ProviderError),
    Ping,
    /// The provider is at work, but says nothing that is new.
    Progress,
    /// A deviation that was tolerated.
    Deviation(Code, String),
    /// An event that could not be read, so any open block may have a hole in it.
    Lost(String),
}

impl Event<'_> {
    /// What it counts for towards [`crate::limits::DECODED_BYTES`].
    #[inline]
    pub(crate) fn decoded_bytes(&self) -> usize {
        match self {
            Self::Text { piece, .. } | Self::Thinking { piece, .. } | Self::Fragment { piece, .. } => piece.0.len(),
            Self::Ping | Self::Progress => 0,
            _ => size_of::<Self>() + self.owned_bytes(),
        }
    }

    fn owned_bytes(&self) -> usize {
        const BLOCK_BYTES: usize = 1024;
        const MEMBER_BYTES: usize = 64;
        let of_fields = |fields: &Fields| -> usize {
            fields.iter().map(|(name, value)| MEMBER_BYTES + name.len() + value.text().len()).sum()
        };
        let of_option = |text: &Option<String>| text.as_ref().map_or(0, String::len);
        match self {
            Self::Start { id, model } => of_option(id) + of_option(model),
            Self::Open { kind, fields, .. } => {
                let opening = match kind {
                    BlockStart::Text | BlockStart::Thinking => 0,
                    BlockStart::Call { id, name, input, .. } => id.len() + name.len() + of_option(input),
                    BlockStart::Opaque { label, answers, .. } => label.len() + of_option(answers),
                };
                BLOCK_BYTES + opening + of_fields(fields)
            }
            Self::Signature { signature: text, .. }
            | Self::FinalInput { text, .. }
            | Self::RewrittenInput { text, .. }
            | Self::Deviation(_, text)
            | Self::Lost(text) => text.len(),
            Self::Rename { id, name, .. } => id.len() + name.len(),
            Self::Amend { fields, .. } => of_fields(fields),
            Self::Push { item, .. } => item.text().len(),
            Self::Stop(stop) => stop.word.len() + of_option(&stop.explanation),
            Self::Error(error) => error.kind.len() + error.message.len() + of_option(&error.generation),
            _ => 0,
        }
    }

    pub fn into_owned(self) -> Event<'static> {
        match self {
            Self::Text { index, piece } => Event::Text { index, piece: piece.into_owned() },
            Self::Thinking { index, piece } => Event::Thinking { index, piece: piece.into_owned() },
            Self::Fragment { index, piece } => Event::Fragment { index, piece: piece.into_owned() },
            Self::Start { id, model } => Event::Start { id, model },
            Self::Open { index, kind, fields } => Event::Open { index, kind, fields },
            Self::Signature { index, signature } => Event::Signature { index, signature },
            Self::Rename { index, id, name } => Event::Rename { index, id, name },
            Self::Form { index, form } => Event::Form { index, form },
            Self::Hosted { index } => Event::Hosted { index },
            Self::FinalInput { index, text } => Event::FinalInput { index, text },
            Self::RewrittenInput { index, text } => Event::RewrittenInput { index, text },
            Self::Amend { index, fields } => Event::Amend { index, fields },
            Self::Push { index, list, item } => Event::Push { index, list, item },
            Self::Close { index, incomplete } => Event::Close { index, incomplete },
            Self::Takeover => Event::Takeover,
            Self::Restart => Event::Restart,
            Self::Lossy => Event::Lossy,
            Self::Usage(usage) => Event::Usage(usage),
            Self::Stop(stop) => Event::Stop(stop),
            Self::End(terminator) => Event::End(terminator),
            Self::Error(error) => Event::Error(error),
            Self::Ping => Event::Ping,
            Self::Progress => Event::Progress,
            Self::Deviation(code, message) => Event::Deviation(code, message),
            Self::Lost(why) => Event::Lost(why),
        }
    }
}

#[derive(Clone, Debug)]
pub enum BlockStart {
    Text,
    Thinking,
    /// `input` is what the opening itself carried. It stands only if no fragment follows.
    Call {
        id: String,
        name: String,
        server: bool,
        input: Option<String>,
    },
    /// Shown and replayed, never interpreted. `answers` names the server call it is the result of.
    Opaque {
        label: String,
        answers: Option<String>,
        reasoning: bool,
    },
}

/// How a call's input travels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InputForm {
    /// As pieces of JSON text, which the client joins and parses.
    #[default]
    Json,
    /// As free text, which nobody parses.
    Text,
    /// As an object, some of whose strings stream. The decoder writes the JSON around their pieces.
    Object,
    /// As values that the server has parsed, whole or one at a time.
    Values,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Terminator {
    /// The dialect's last event, which is expected to follow a stop reason.
    LastEvent,
    /// `[DONE]`, which is a normal end even with no stop reason.
    Done,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stop {
    /// The provider's own word.
    pub word: String,
    pub kind: StopKind,
    pub explanation: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopKind {
    Answered,
    Calls,
    /// The reply is whole so far, and continues when it is sent back.
    Paused,
    TokenLimit,
    ContextLimit,
    Refused,
    /// A failure, or a reason that we do not know.
    Other,
}

impl StopKind {
    /// Whether the reply may enter history.
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Answered | Self::Calls | Self::Paused)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ProviderError {
    pub kind: String,
    pub message: String,
    /// Whether the same request may succeed later. `None` leaves that to the HTTP status.
    pub retryable: Option<bool>,
    /// What the model wrote, if the error is about that and has it apart from the message.
    pub generation: Option<String>,
}

/// Token counts. Providers report running totals, so a later figure replaces an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Usage {
    /// Without those that were written to the cache or read from it.
    pub input: Option<u64>,
    pub cache_write: Option<u64>,
    /// Those of `cache_write` that are kept for an hour, at a higher price.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_write_1h: Option<u64>,
    pub cache_read: Option<u64>,
    pub output: Option<u64>,
}

impl Usage {
    pub fn update(&mut self, later: Self) {
        self.input = later.input.or(self.input);
        self.cache_write = later.cache_write.or(self.cache_write);
        self.cache_write_1h = later.cache_write_1h.or(self.cache_write_1h);
        self.cache_read = later.cache_read.or(self.cache_read);
        self.output = later.output.or(self.output);
    }

    /// As it would have been if this many more tokens had been read from the cache.
    pub fn with_cache_hit(self, tokens: u64) -> Self {
        let from_writes = self.cache_write.unwrap_or(0).min(tokens);
        Self {
            input: self.input.map(|input| input.saturating_sub(tokens - from_writes)),
            cache_write: self.cache_write.map(|written| written - from_writes),
            cache_read: Some(self.cache_read.unwrap_or(0).saturating_add(tokens)),
            ..self
        }
    }

    /// Adds the cache's counts that are known to an object of a provider's, under these keys.
    pub(crate) fn with_cache_counts(self, mut object: serde_json::Value, read: &str, write: &str) -> serde_json::Value {
        for (key, tokens) in [(read, self.cache_read), (write, self.cache_write)] {
            if let Some(tokens) = tokens {
                object[key] = tokens.into();
            }
        }
        object
    }

    /// Everything the model read, cached or not.
    pub fn total_input(&self) -> Option<u64> {
        [self.input, self.cache_write, self.cache_read].into_iter().flatten().reduce(u64::saturating_add)
    }
}

/// What a frame turned out to be, apart from the events that it gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameKind {
    /// One of its dialect's own.
    Event,
    Ping,
    Error,
    /// All of a reply, from a server that did not stream.
    WholeReply,
    Unknown,
    Unreadable,
}

/// What a decoder says of a frame, for the list of events.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FrameLabel {
    pub text: &'static str,
    pub kind: FrameKind,
}

impl FrameLabel {
    pub const PING: Self = Self { text: "ping", kind: FrameKind::Ping };
    pub const ERROR: Self = Self { text: "error", kind: FrameKind::Error };
    pub const WHOLE_REPLY: Self = Self { text: "whole reply", kind: FrameKind::WholeReply };
    pub const UNKNOWN: Self = Self { text: "unknown", kind: FrameKind::Unknown };
    pub const UNREADABLE: Self = Self { text: "unreadable", kind: FrameKind::Unreadable };

    pub const fn event(text: &'static str) -> Self {
        Self { text, kind: FrameKind::Event }
    }
}
