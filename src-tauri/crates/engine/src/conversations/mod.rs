//! Conversations: making, listing, reading and removing them. What needs a conversation's lock is in `turns`.

pub mod attachments;
pub mod edits;
mod json;
pub mod search;

use std::collections::HashMap;
use std::io::Read;
use std::sync::Arc;

use blockstop_recording::branch::{BranchSlice, MessageWindow, StoredMessage};
use blockstop_recording::clock::now;
use blockstop_recording::id::{ExchangeId, MessageId};
use blockstop_recording::import::error::ImportError;
use blockstop_recording::message_tree::MessageTree;
use blockstop_wire::Json;
use blockstop_wire::history::Message;
use blockstop_wire::media::Contents;

use crate::connections::Connections;
use crate::error::{Error, Result};
use crate::exchanges::Exchanges;
use crate::id::ConversationId;
use crate::saved::connection::Connection;
use crate::saved::conversation::{Conversation, ConversationOverview, ConversationRow, ScrollPosition};
use crate::saved::options::ChatOptions;
use crate::store::Store;
use crate::store::locks::{Lock, LockTarget};
use crate::title::checked_title;
use search::SearchHits;

/// How long a deleted conversation is kept if its program ends before the offer to undo does.
const UNDO_MILLIS: i64 = 60_000;

pub struct Conversations {
    store: Arc<Store>,
    connections: Arc<Connections>,
    exchanges: Arc<Exchanges>,
}

/// While a client holds this, no other is given the same empty chat, in this process or another. They would write over
/// each other's draft, and send each other's files.
pub struct BlankClaim {
    pub id: ConversationId,
    _lock: Option<Lock>,
}

impl Conversations {
    pub(crate) fn new(store: Arc<Store>, connections: Arc<Connections>, exchanges: Arc<Exchanges>) -> Self {
        Self { store, connections, exchanges }
    }

    pub fn get(&self, id: ConversationId) -> Result<Conversation> {
        self.store.conversations.get(id)
    }

    /// The conversation that a message was last added to.
    pub fn latest(&self) -> Result<Option<Conversation>> {
        self.store.conversations.latest()?.map(|id| self.store.conversations.get(id)).transpose()
    }

    pub fn create(&self, options: &ChatOptions) -> Result<ConversationId> {
        self.store.conversations.create(&options.checked()?, false)
    }

    /// An empty chat that no client has open, with a new chat's options. What was typed into it earlier is still there.
    pub fn blank(&self) -> Result<BlankClaim> {
        let inherited = self.inherited_options()?;
        let selected = self.store.conversations.selected()?;
        let mut blanks = self.store.conversations.blanks()?;
        blanks.sort_by_key(|id| Some(*id) != selected);
        for id in blanks {
            if let Some(claim) = self.claim_blank(id)? {
                let mut system = self.get(id)?.options.system;
                // A set-up's prompt was not typed here, and must not outlast the rest of its options.
                if self.store.setups.has_prompt(&system)? {
                    system.clear();
                }
                self.store.conversations.set_options(id, &ChatOptions { system, ..inherited })?;
                return Ok(claim);
            }
        }
        let id = self.store.conversations.create(&inherited, true)?;
        Ok(BlankClaim { id, _lock: self.store.locks.try_lock(LockTarget::Blank(id))? })
    }

    /// `None` if another client has it open.
    pub fn claim_blank(&self, id: ConversationId) -> Result<Option<BlankClaim>> {
        Ok(self.store.locks.try_lock(LockTarget::Blank(id))?.map(|lock| BlankClaim { id, _lock: Some(lock) }))
    }

    /// A new chat takes the model, the folder and the servers of the one that is open, but not its permissions.
    pub(crate) fn inherited_options(&self) -> Result<ChatOptions> {
        // The empty chat stands in for an open one that has been deleted.
        let open = self.store.conversations.selected()?.or(self.store.conversations.blanks()?.first().copied());
        let open = open.map(|id| self.store.conversations.get(id)).transpose()?;
        let ChatOptions { route, model, effort, folder, servers, .. } = open.map_or_default(|open| open.options);
        Ok(ChatOptions { route, model, effort, folder, servers, ..ChatOptions::default() })
    }

    /// Makes `wanted` the conversation that the window opens with; with `None`, says which that is.
    pub fn select(&self, wanted: Option<ConversationId>) -> Result<ConversationId> {
        let selected = self.store.conversations.selected()?;
        let id = wanted.or(selected).map_or_else(|| self.blank().map(|blank| blank.id), Ok)?;
        if Some(id) != selected {
            self.store.conversations.select(id)?;
        }
        Ok(id)
    }

    pub fn set_draft(&self, id: ConversationId, draft: &str) -> Result<()> {
        self.store.conversations.set_draft(id, draft)
    }

    /// `None` is the end.
    pub fn set_scroll(&self, id: ConversationId, place: Option<ScrollPosition>) -> Result<()> {
        self.store.conversations.set_scroll(id, place)
    }

    pub fn rename(&self, id: ConversationId, title: &str) -> Result<()> {
        self.store.conversations.rename(id, &checked_title(title)?)
    }

    pub fn pin(&self, id: ConversationId, pinned: bool) -> Result<()> {
        self.store.conversations.pin(id, pinned)
    }

    pub fn remember_all(&self, id: ConversationId) -> Result<()> {
        self.store.conversations.remember_from(id, None)
    }

    /// The next request holds again what was left out because of this exchange's rejection.
    pub fn undo_adaptation(&self, id: ConversationId, exchange: ExchangeId) -> Result<()> {
        let mut learned = self.store.conversations.get(id)?.learned;
        learned.lessons.retain(|lesson| lesson.cause != exchange);
        self.store.conversations.set_learned(id, &learned)
    }

    pub(crate) fn undelete(&self, id: ConversationId) -> Result<()> {
        self.store.conversations.set_deleted(id, None)
    }

    /// Removes a deleted conversation for good, with its recordings and files.
    pub(crate) fn purge(&self, id: ConversationId) -> Result<()> {
        let _lock = self.store.locks.try_lock(LockTarget::Conversation(id))?.ok_or(Error::Busy)?;
        self.exchanges.forget_recent();
        self.store.removal.purge_conversation(id)?;
        self.store.edits.forget_purged(id)
    }

    pub(crate) fn purge_forgotten(&self) -> Result<()> {
        self.store.conversations.deleted_before(now() - UNDO_MILLIS)?.into_iter().try_for_each(|id| {
            self.purge(id).or_else(|error| if matches!(error, Error::Busy) { Ok(()) } else { Err(error) })
        })
    }

    /// Those that have a message: pinned ones first, then the latest.
    pub fn list(&self, most: u32) -> Result<Vec<ConversationRow>> {
        self.store.conversations.listed(most)
    }

    /// The same, all of them, with their dates and sizes.
    pub fn overviews(&self) -> Result<Vec<ConversationOverview>> {
        self.store.conversations.overviews()
    }

    pub fn search(&self, text: &str, pages: u32) -> Result<SearchHits> {
        search::search(&self.store, text, pages)
    }

    pub fn tree(&self, id: ConversationId) -> Result<MessageTree> {
        self.store.messages.tree(id)
    }

    /// The connection that a reply came from, with the model that was asked. An imported one has none.
    pub fn connection_of(&self, reply: MessageId) -> Result<Option<Connection>> {
        let exchange = self.store.messages.get(reply)?.exchange;
        exchange.map(|exchange| self.store.exchanges.connection_of(exchange)).transpose()
    }

    /// A message never changes, so those in `known` are not read again.
    pub fn slice(
        &self,
        conversation: &Conversation,
        window: &mut MessageWindow,
        known: Vec<StoredMessage>,
    ) -> Result<BranchSlice> {
        let store = &self.store;
        let tree = store.messages.tree(conversation.id)?;
        let branch = tree.branch(conversation.head);
        let shown = window.within(&branch);
        let ids: Vec<_> = branch[shown.clone()].iter().map(|node| node.id).collect();
        let mut known: HashMap<_, _> = known.into_iter().map(|stored| (stored.id, stored)).collect();
        let messages = ids.iter().map(|id| known.remove(id).map_or_else(|| store.messages.get(*id), Ok));
        let exchanges = store.exchanges.after(&ids)?;
        let runs = exchanges.iter().map(|exchange| Ok((exchange.id, store.exchanges.runs_of(exchange.id)?)));
        let learned = conversation.learned.about(&self.connections.of(&conversation.options)?);
        Ok(BranchSlice {
            tree,
            messages: messages.collect::<Result<_>>()?,
            runs: runs.collect::<Result<_>>()?,
            exchanges,
            adapted_to: learned.lessons.iter().map(|lesson| lesson.cause).collect(),
            latest: store.exchanges.latest(conversation.id)?,
            remembers_from: conversation.remembers_from,
            at_start: shown.start == 0,
            at_end: shown.end == branch.len(),
        })
    }

    /// All of the current branch.
    pub fn messages(&self, conversation: &Conversation) -> Result<Vec<Message>> {
        Ok(self.store.messages.branch(conversation.head)?.into_iter().map(|stored| stored.message).collect())
    }

    /// The files in these messages.
    pub fn contents(&self, messages: &[Message]) -> Result<Contents> {
        self.store.blobs.contents(messages)
    }

    pub fn export_json(&self, id: ConversationId) -> Result<String> {
        Ok(Json::of(&json::export_json(&self.store, id)?).text().to_owned())
    }

    pub(crate) fn import_json(&self, source: impl Read) -> Result<Result<ConversationId, ImportError>> {
        json::import_json(&self.store, self.inherited_options()?, source)
    }
}
