//! Which stretch of a branch is shown. Opening a conversation reads only that, however long the branch is.

use std::ops::Range;

use serde::Deserialize;
use ts_rs::TS;

use crate::MessageId;
use crate::conversation::Twig;

/// How many messages are shown beyond each end that was asked for.
const MARGIN: usize = 24;

#[derive(Clone, Copy, Debug, Default, Deserialize, TS)]
#[ts(export)]
pub struct Reach {
    /// `None` is the end of the branch.
    pub from: Option<MessageId>,
    pub to: Option<MessageId>,
    /// How many conversations to list.
    pub listed: u32,
}

impl Reach {
    /// In whole turns. An end that has come to lie at the branch's stays there as that grows, and the start stays put.
    pub(super) fn within(&mut self, branch: &[Twig]) -> Range<usize> {
        let position =
            |id: Option<MessageId>| id.map_or(branch.len(), |id| branch.partition_point(|twig| twig.id < id));
        self.from = self.from.or(branch.last().map(|last| last.id));
        let before = branch.iter().take(position(self.from).saturating_sub(MARGIN) + 1);
        let start = before.enumerate().rfind(|(_, twig)| twig.by_user).map_or(0, |(at, _)| at);
        let mut after = branch.iter().enumerate().skip(position(self.to).max(start) + MARGIN);
        let end = after.find(|(_, twig)| twig.by_user).map(|(at, _)| at);
        self.to = end.and(self.to);
        start..end.unwrap_or(branch.len())
    }
}
