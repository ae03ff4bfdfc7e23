//! The chat as a flat list of things to draw: the current branch of history, with the failed attempts
//! beside it, then the attempt that is live.

use std::collections::HashMap;

use blockstop_wire::history::{Content, Message, Part};
use blockstop_wire::reply::Body;
use serde::Serialize;
use ts_rs::TS;

use super::CallCard;
use super::scene::Scene;
use crate::attempt::Run;
use crate::notice::{Kind, Notice};
use crate::store::{StoredAttempt, StoredMessage};
use crate::{AttemptId, MessageId};

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Entry {
    /// Stays the same when a live block becomes a stored one.
    pub key: String,
    /// The attempt whose reply it is part of.
    pub attempt: Option<AttemptId>,
    pub item: Item,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum Item {
    User {
        id: MessageId,
        text: String,
    },
    Text {
        text: String,
        open: bool,
    },
    Thinking {
        text: String,
        open: bool,
    },
    Call(CallCard),
    /// A block that is replayed but not interpreted.
    Opaque {
        attempt: AttemptId,
        block: usize,
        label: String,
    },
    Notice(NoticeCard),
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct NoticeCard {
    /// The attempt to inspect, and to name in an action.
    pub attempt: Option<AttemptId>,
    pub title: String,
    pub detail: String,
    /// Something went wrong, as opposed to being stopped or adjusted.
    pub failed: bool,
    pub actions: Vec<Action>,
    /// The user's message that Edit replaces.
    pub edits: Option<MessageId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Retry,
    /// A retry, which here doubles the output limit.
    RetryHigher,
    /// A retry, which here sends the next request.
    Resume,
    /// Sends a visible message that asks the model to go on.
    Continue,
    KeepText,
    Edit,
    Settings,
}

/// `in_turn` says that a turn is running, here or elsewhere, so an open end is no interruption.
pub(crate) fn stored(
    branch: &[StoredMessage],
    attempts: &[StoredAttempt],
    runs: &HashMap<(AttemptId, usize), Run>,
    in_turn: bool,
) -> Vec<Entry> {
    let mut children: HashMap<MessageId, Vec<&StoredAttempt>> = HashMap::new();
    attempts.iter().for_each(|attempt| children.entry(attempt.parent).or_default().push(attempt));
    let latest = attempts.last().map(|latest| latest.id);
    // Every message since the last reply could be the one that a provider rejects.
    let unanswered = branch.iter().rposition(|stored| stored.attempt.is_some()).unwrap_or(0);
    let mut entries = Vec::new();
    let mut prompt = None;
    let mut answering: Option<&StoredAttempt> = None;
    for (position, stored) in branch.iter().enumerate() {
        let next = branch.get(position + 1);
        let card = |attempt: &StoredAttempt, kept: bool, prompt| {
            let notice = attempt.notice.as_ref()?;
            let mut actions =
                if next.is_none() && Some(attempt.id) == latest { actions(notice, kept) } else { Vec::new() };
            if next.is_some() && position >= unanswered && !kept {
                actions.push(Action::Edit);
            }
            Some(notice_entry(Some(attempt.id), notice, actions, prompt))
        };
        match (&stored.message, stored.attempt) {
            (Message::User { text }, _) => {
                prompt = Some(stored.id);
                entries.push(Entry {
                    key: format!("m{}", stored.id),
                    attempt: None,
                    item: Item::User { id: stored.id, text: text.clone() },
                });
            }
            (Message::Assistant { parts, .. }, Some(attempt)) => entries.extend(reply(attempt, parts, runs)),
            _ => {}
        }
        if next.is_none_or(|next| next.attempt != stored.attempt) {
            entries.extend(answering.take().and_then(|attempt| card(attempt, true, prompt)));
        }
        for attempt in children.get(&stored.id).into_iter().flatten() {
            if next.is_some_and(|next| next.attempt == Some(attempt.id)) {
                answering = Some(attempt);
            } else {
                entries.extend(card(attempt, false, prompt));
            }
        }
    }
    let open_end = branch.last().is_some_and(|last| !matches!(last.message, Message::Assistant { paused: false, .. }));
    let offers_way_on =
        matches!(entries.last(), Some(Entry { item: Item::Notice(card), .. }) if !card.actions.is_empty());
    if open_end && !offers_way_on && !in_turn {
        let entry = notice_entry(latest, &Notice::interrupted(), vec![Action::Resume, Action::Edit], prompt);
        entries.push(Entry { key: "interrupted".into(), ..entry });
    }
    entries
}

fn actions(notice: &Notice, kept: bool) -> Vec<Action> {
    use Action::{Continue, Edit, KeepText, Resume, Retry, RetryHigher, Settings};
    let mut actions = match notice.kind {
        Kind::Halted => return vec![Resume, Edit],
        Kind::Failed if notice.has_text && !kept => vec![Retry, Edit, KeepText],
        Kind::Failed | Kind::Stopped => vec![Retry, Edit],
        Kind::Misconfigured => vec![Retry, Edit, Settings],
        Kind::TokenLimit => vec![RetryHigher, Edit],
        Kind::ContextLimit => vec![Edit],
        Kind::Declined => vec![Edit, Retry],
        Kind::Adjusted => Vec::new(),
    };
    if kept {
        actions.insert(0, Continue);
    }
    actions
}

fn notice_entry(attempt: Option<AttemptId>, notice: &Notice, actions: Vec<Action>, edits: Option<MessageId>) -> Entry {
    let failed = !matches!(notice.kind, Kind::Adjusted | Kind::Stopped | Kind::Halted);
    let card =
        NoticeCard { attempt, title: notice.title.clone(), detail: notice.detail.clone(), failed, actions, edits };
    Entry { key: notice_key(attempt), attempt: None, item: Item::Notice(card) }
}

fn block_entry(attempt: AttemptId, block: usize, item: Item) -> Entry {
    Entry { key: format!("a{attempt}.{block}"), attempt: Some(attempt), item }
}

fn reply(attempt: AttemptId, parts: &[Part], runs: &HashMap<(AttemptId, usize), Run>) -> Vec<Entry> {
    if parts.iter().all(|part| matches!(&part.content, Content::Text(text) if text.trim().is_empty())) {
        let empty = Notice::halted("The reply was empty", "The model ended its turn without saying anything.");
        return vec![Entry {
            key: format!("e{attempt}"),
            attempt: Some(attempt),
            ..notice_entry(Some(attempt), &empty, Vec::new(), None)
        }];
    }
    joined(parts.iter().map(|Part { block, content, .. }| {
        let item = match content {
            Content::Text(text) => Item::Text { text: text.clone(), open: false },
            Content::Thinking { text, .. } => Item::Thinking { text: text.clone(), open: false },
            Content::Call { name, input, .. } => {
                Item::Call(CallCard::stored(attempt, *block, name, input.text(), runs.get(&(attempt, *block))))
            }
            Content::Opaque { label, .. } => Item::Opaque { attempt, block: *block, label: label.clone() },
        };
        block_entry(attempt, *block, item)
    }))
}

pub(crate) fn live(scene: Scene) -> Vec<Entry> {
    let attempt = scene.attempt;
    let standing = scene.reply.blocks.iter().enumerate().filter(|(_, block)| !block.void);
    joined(standing.map(|(position, block)| {
        let open = block.closed.is_none() && scene.is_open();
        let item = match &block.body {
            Body::Text(text) => Item::Text { text: text.as_str().to_owned(), open },
            Body::Thinking { text, .. } => Item::Thinking { text: text.as_str().to_owned(), open },
            Body::Call(call) => Item::Call(CallCard::at(scene, position, call)),
            Body::Opaque { label, .. } => Item::Opaque { attempt: attempt.id, block: position, label: label.clone() },
        };
        block_entry(attempt.id, position, item)
    }))
}

/// Citations split one sentence into several text blocks, which have to be drawn as one.
fn joined(blocks: impl Iterator<Item = Entry>) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for entry in blocks {
        match (entries.last_mut().map(|last| &mut last.item), &entry.item) {
            (Some(Item::Text { text, open }), Item::Text { text: more, open: still_open }) => {
                text.push_str(more);
                *open = *still_open;
            }
            _ => entries.push(entry),
        }
    }
    entries
}

pub(super) fn notice_key(attempt: Option<AttemptId>) -> String {
    format!("n{}", attempt.map_or(0, |attempt| attempt.0))
}
