//! Full-text search over titles, messages and tool inputs, on every branch.

use blockstop_recording::id::MessageId;
use serde::Serialize;
use ts_rs::TS;

use crate::error::Result;
use crate::id::ConversationId;
use crate::search_hits::{HitLimit, Snippet, snippet};
use crate::search_terms::all_of;
use crate::searchable::searchable;
use crate::store::Store;
use crate::store::messages::MatchingMessage;

#[derive(Debug, Default, Serialize, TS)]
pub struct SearchHits {
    pub hits: Vec<SearchHit>,
    /// Another page would give more.
    pub is_cut: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct SearchHit {
    pub conversation: ConversationId,
    pub title: String,
    /// `None` if it was the title that matched.
    pub message: Option<MessageId>,
    pub snippet: Snippet,
}

/// Titles first, then messages with every word, newest first.
pub(super) fn search(store: &Store, text: &str, pages: u32) -> Result<SearchHits> {
    let Some(expression) = all_of(text) else { return Ok(SearchHits::default()) };
    let mut limit = HitLimit::of_pages(pages);
    let titled = limit.titles(|most| store.conversations.titled(text.trim(), most))?.into_iter();
    let titled = titled.map(|(conversation, title)| SearchHit {
        conversation,
        title,
        message: None,
        snippet: Default::default(),
    });
    let found = limit.contents(|most| store.messages.matching(&expression, most))?.into_iter().map(
        |MatchingMessage { conversation, title, id, message }| SearchHit {
            conversation,
            title,
            message: Some(id),
            snippet: snippet(&searchable(&message), text),
        },
    );
    Ok(SearchHits { hits: titled.chain(found).collect(), is_cut: limit.is_reached })
}
