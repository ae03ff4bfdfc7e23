//! A conversation but for its messages.

use blockstop_recording::id::MessageId;
use blockstop_wire::media::Attachment;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::learned::LearnedLimits;
use super::options::ChatOptions;
use crate::id::ConversationId;

/// Where the chat is scrolled to: a message, and how many pixels its top is below the view's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct ScrollPosition(pub MessageId, pub i32);

#[derive(Clone, Debug)]
pub struct Conversation {
    pub id: ConversationId,
    pub title: String,
    pub options: ChatOptions,
    pub draft: String,
    /// The files that wait for the next message.
    pub attached: Vec<Attachment>,
    pub scroll: Option<ScrollPosition>,
    pub pinned: bool,
    /// Messages before this one are left out of requests, on the branches that hold it.
    pub remembers_from: Option<MessageId>,
    /// The last message of the current branch.
    pub head: Option<MessageId>,
    /// A turn began and has not recorded its end.
    pub in_turn: bool,
    pub learned: LearnedLimits,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ConversationRow {
    pub id: ConversationId,
    pub title: String,
    pub pinned: bool,
}

pub struct ConversationOverview {
    pub id: ConversationId,
    pub title: String,
    /// Milliseconds since 1970.
    pub updated_at: i64,
    /// On all branches.
    pub messages: u32,
    pub pinned: bool,
    pub in_turn: bool,
}
