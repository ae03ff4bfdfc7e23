//! One thing to draw in a chat.

use blockstop_recording::id::{ExchangeId, MessageId};
use blockstop_recording::message_tree::Fork;
use blockstop_recording::notice::{Notice, NoticeKind};
use blockstop_wire::json::Fields;
use blockstop_wire::media::Attachment;
use serde::Serialize;
use ts_rs::TS;

use crate::call_card::CallCard;
use crate::citations::{self, Citation};
use crate::markdown::Formatted;
use crate::spending::SpendingView;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Entry {
    /// Stays the same when a live block becomes a stored one.
    pub key: String,
    /// The exchange whose reply it is part of.
    pub exchange: Option<ExchangeId>,
    /// `None` while it is live.
    pub message: Option<MessageId>,
    pub item: EntryItem,
    /// On the last entry of a turn that has ended.
    pub footer: Option<Footer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Footer {
    /// The user's message, if it has an answer that could be made again.
    pub answers: Option<MessageId>,
    /// The first message of this answer, and whether the same prompt has another.
    pub reply: Option<MessageId>,
    pub has_alternative: bool,
    /// Those that wrote it, or empty if that is not known.
    pub model: String,
    pub forks: Vec<Fork>,
    /// Of the requests that made this answer.
    pub spending: Option<SpendingView>,
}

impl Entry {
    pub fn new(key: String, exchange: Option<ExchangeId>, item: EntryItem) -> Self {
        Self { key, exchange, message: None, item, footer: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum EntryItem {
    User {
        id: MessageId,
        text: String,
        attachments: Vec<Attachment>,
        fork: Option<Fork>,
    },
    Text {
        text: String,
        citations: Vec<Citation>,
        open: bool,
        /// Empty until the entry is on its way to a front end that draws Markdown.
        #[ts(as = "Vec<crate::markdown::MarkdownBlock>")]
        blocks: Formatted,
    },
    Thinking {
        text: String,
        open: bool,
    },
    Call(CallCard),
    /// A block that is replayed but not interpreted.
    Opaque {
        exchange: ExchangeId,
        block: usize,
        label: String,
    },
    /// A call or a block that came in an import, and so has no recording to inspect.
    Imported {
        label: String,
        text: String,
    },
    /// What is above this is left out of requests.
    Forgotten,
    Notice(NoticeCard),
}

impl EntryItem {
    pub fn text(text: &str, fields: &Fields, open: bool) -> Self {
        Self::Text { text: text.to_owned(), citations: citations::of(fields), open, blocks: Formatted::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct NoticeCard {
    /// The exchange to inspect, and to name in an action.
    pub exchange: Option<ExchangeId>,
    pub title: String,
    pub detail: String,
    /// Something went wrong, as opposed to being stopped or adjusted.
    pub failed: bool,
    pub actions: Vec<NoticeAction>,
    /// The user's message that Edit replaces.
    pub edits: Option<MessageId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum NoticeAction {
    Retry,
    /// A retry, which here doubles the output limit.
    RetryHigher,
    /// A retry, which here sends the next request.
    Resume,
    /// Sends a visible message that asks the model to go on.
    Continue,
    KeepText,
    /// Leaves the oldest messages out, and retries.
    Forget,
    NewChat,
    Edit,
    Settings,
    /// Ends an adaptation that the conversation has learned.
    Undo,
}

pub fn notice_entry(
    exchange: Option<ExchangeId>,
    notice: &Notice,
    actions: Vec<NoticeAction>,
    edits: Option<MessageId>,
) -> Entry {
    let failed = !matches!(notice.kind, NoticeKind::Adjusted | NoticeKind::Stopped | NoticeKind::Halted);
    let card =
        NoticeCard { exchange, title: notice.title.clone(), detail: notice.detail.clone(), failed, actions, edits };
    Entry::new(notice_key(exchange), None, EntryItem::Notice(card))
}

pub fn block_entry(exchange: ExchangeId, block: usize, item: EntryItem) -> Entry {
    Entry::new(format!("a{exchange}.{block}"), Some(exchange), item)
}

pub fn notice_key(exchange: Option<ExchangeId>) -> String {
    format!("n{}", exchange.map_or(0, i64::from))
}

/// Citations split one sentence into several text blocks, which have to be drawn as one.
pub fn joined(blocks: impl Iterator<Item = Entry>) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for mut entry in blocks {
        let EntryItem::Text { text: more, citations: cited, open: still_open, .. } = &mut entry.item else {
            entries.push(entry);
            continue;
        };
        if let Some(EntryItem::Text { text, citations, open, .. }) = entries.last_mut().map(|last| &mut last.item) {
            citations::append(text, citations, more, std::mem::take(cited));
            *open = *still_open;
            continue;
        }
        let own = std::mem::take(cited);
        if !own.is_empty() {
            let said = std::mem::take(more);
            citations::append(more, cited, &said, own);
        }
        entries.push(entry);
    }
    entries
}
