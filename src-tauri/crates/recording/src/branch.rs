//! The part of a conversation's current branch that is shown. Opening one reads only that, however long it is.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use blockstop_wire::event::Usage;
use blockstop_wire::history::Message;
use blockstop_wire::request::LeftOutFile;
use serde::Deserialize;
use ts_rs::TS;

use crate::call_run::CallRun;
use crate::cost::Cost;
use crate::id::{ExchangeId, MessageId};
use crate::message_tree::{MessageNode, MessageTree};
use crate::notice::Notice;

/// How many messages are shown beyond each end that was asked for.
const MARGIN: usize = 24;

pub struct StoredMessage {
    pub id: MessageId,
    pub exchange: Option<ExchangeId>,
    pub message: Message,
}

pub struct StoredExchange {
    pub id: ExchangeId,
    pub number: usize,
    /// The last message of the history that it sent.
    pub parent: MessageId,
    /// What its connection is called.
    pub service: String,
    /// The one that answered, or else the one that was asked.
    pub model: String,
    /// `None` until it has been settled.
    pub usage: Option<Usage>,
    pub cost: Option<Cost>,
    pub notice: Option<Notice>,
    pub left_out: Vec<LeftOutFile>,
}

/// A stretch of the current branch, in whole turns.
pub struct BranchSlice {
    pub tree: MessageTree,
    pub messages: Vec<StoredMessage>,
    /// Those that were sent after one of the messages, with their journals.
    pub exchanges: Vec<StoredExchange>,
    pub runs: HashMap<ExchangeId, BTreeMap<usize, CallRun>>,
    /// The rejections whose adaptations still hold.
    pub adapted_to: Vec<ExchangeId>,
    /// The conversation's last, on whichever branch.
    pub latest: Option<StoredExchange>,
    pub remembers_from: Option<MessageId>,
    pub at_start: bool,
    pub at_end: bool,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, TS)]
#[ts(export)]
pub struct MessageWindow {
    /// `None` is the end of the branch.
    pub from: Option<MessageId>,
    pub to: Option<MessageId>,
}

impl MessageWindow {
    pub fn whole() -> Self {
        Self { from: Some(MessageId(0)), to: None }
    }

    /// In whole turns. An end that has come to lie at the branch's stays there as that grows, and the start stays put.
    pub fn within(&mut self, branch: &[MessageNode]) -> Range<usize> {
        let position =
            |id: Option<MessageId>| id.map_or(branch.len(), |id| branch.partition_point(|node| node.id < id));
        self.from = self.from.or(branch.last().map(|last| last.id));
        let before = branch.iter().take(position(self.from).saturating_sub(MARGIN) + 1);
        let start = before.enumerate().rfind(|(_, node)| node.by_user).map_or(0, |(at, _)| at);
        let mut after = branch.iter().enumerate().skip(position(self.to).max(start) + MARGIN);
        let end = after.find(|(_, node)| node.by_user).map(|(at, _)| at);
        self.to = end.and(self.to);
        start..end.unwrap_or(branch.len())
    }
}
