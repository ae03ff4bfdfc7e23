//! Full-text search over titles, messages and tool inputs, on every branch.

use blockstop_recording::id::MessageId;
use serde::Serialize;
use ts_rs::TS;

use crate::error::Result;
use crate::id::ConversationId;
use crate::search_hits::{MOST_HITS, MOST_TITLES, Snippet, snippet};
use crate::search_terms::all_of;
use crate::searchable::searchable;
use crate::store::Store;
use crate::store::messages::MatchingMessage;

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct SearchHit {
    pub conversation: ConversationId,
    pub title: String,
    /// `None` if it was the title that matched.
    pub message: Option<MessageId>,
    pub snippet: Snippet,
}

/// Titles first, then messages with every word, newest first.
pub(super) fn search(store: &Store, text: &str) -> Result<Vec<SearchHit>> {
    let Some(expression) = all_of(text) else { return Ok(Vec::new()) };
    let titled = store.conversations.titled(text.trim(), MOST_TITLES)?.into_iter();
    let titled = titled.map(|(conversation, title)| SearchHit {
        conversation,
        title,
        message: None,
        snippet: Default::default(),
    });
    let found = store.messages.matching(&expression, MOST_HITS)?.into_iter().map(
        |MatchingMessage { conversation, title, id, message }| SearchHit {
            conversation,
            title,
            message: Some(id),
            snippet: snippet(&searchable(&message), text),
        },
    );
    Ok(titled.chain(found).collect())
}
