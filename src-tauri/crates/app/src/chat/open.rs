//! Which conversation a client has open, and the watcher that answers its requests for a patch.

use std::sync::Arc;

use blockstop_engine::Engine;
use blockstop_engine::conversations::BlankClaim;
use blockstop_engine::error::Result;
use blockstop_engine::id::{ConversationId, SetupId};
use blockstop_engine::saved::connection::Route;
use blockstop_engine::saved::conversation::{Conversation, ScrollPosition};
use blockstop_engine::saved::edit::MessageEdit;
use blockstop_engine::saved::options::ChatOptions;
use blockstop_recording::branch::MessageWindow;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::watch;
use ts_rs::TS;

use super::options::{MOST_OUTPUT_TOKENS, OptionChange};
use super::watcher::{Patch, Watcher};

pub struct OpenChat {
    engine: Arc<Engine>,
    id: Mutex<Option<ConversationId>>,
    claim: Mutex<Option<BlankClaim>>,
    watcher: tokio::sync::Mutex<Option<Watcher>>,
    /// Counts the watchers, so that a page that has moved on, or been reloaded, stops being answered.
    serial: watch::Sender<u32>,
}

/// A conversation as the user left it.
#[derive(Debug, Serialize, TS)]
pub struct OpenedConversation {
    pub id: ConversationId,
    pub draft: String,
    pub edit: Option<MessageEdit>,
    pub scroll: Option<ScrollPosition>,
}

impl OpenChat {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self {
            engine,
            id: Mutex::default(),
            claim: Mutex::default(),
            watcher: Default::default(),
            serial: watch::Sender::default(),
        }
    }

    /// With no `wanted`, the one that was open last, unless that is an empty chat in which another client may be typing.
    pub fn open(&self, wanted: Option<ConversationId>) -> Result<OpenedConversation> {
        let conversations = &self.engine.conversations;
        let mut id = conversations.select(wanted)?;
        if !self.claim_if_empty(id)? && wanted.is_none() {
            id = conversations.select(Some(self.blank()?))?;
        }
        let Conversation { draft, scroll, .. } = conversations.get(id)?;
        *self.id.lock() = Some(id);
        Ok(OpenedConversation { id, draft, edit: self.engine.editing.open(id)?, scroll })
    }

    /// A new chat takes after the one that this client has open, whichever another has opened since.
    pub fn blank(&self) -> Result<ConversationId> {
        self.engine.conversations.select(*self.id.lock())?;
        let mut claim = self.claim.lock();
        *claim = None;
        Ok(claim.insert(self.engine.conversations.blank()?).id)
    }

    pub fn set_draft(&self, id: ConversationId, draft: &str) -> Result<()> {
        // After a reload, the page's earlier client may not have let go of the chat when this one opened it.
        if *self.id.lock() == Some(id) {
            self.claim_if_empty(id)?;
        }
        self.engine.conversations.set_draft(id, draft)
    }

    /// For a client that has gone, though some request of its own may still be running.
    pub fn close(&self) {
        self.stop_watching();
        *self.claim.lock() = None;
    }

    /// Returns false if it is empty and another client has it.
    fn claim_if_empty(&self, id: ConversationId) -> Result<bool> {
        let conversations = &self.engine.conversations;
        let is_empty = conversations.get(id)?.head.is_none();
        let mut claim = self.claim.lock();
        claim.take_if(|held| held.id != id);
        if is_empty && claim.is_none() {
            *claim = conversations.claim_blank(id)?;
        }
        Ok(!is_empty || claim.is_some())
    }

    /// Whether the open conversation has no message yet.
    pub fn is_empty(&self) -> bool {
        self.conversation().is_some_and(|open| open.head.is_none())
    }

    pub fn is_with_demo_agent(&self) -> bool {
        self.conversation().is_some_and(|open| open.options.route == Route::Demo)
    }

    /// It does nothing if no conversation is open.
    pub fn change_open(&self, change: OptionChange) -> Result<()> {
        self.conversation().map_or(Ok(()), |open| self.change_option(open.id, change))
    }

    pub fn change_option(&self, id: ConversationId, change: OptionChange) -> Result<()> {
        let Engine { connections, conversations, .. } = &*self.engine;
        let mut options = conversations.get(id)?.options;
        let abilities = connections.of(&options).and_then(|connection| connections.abilities(&connection));
        let most_output = abilities.ok().and_then(|abilities| abilities.max_output);
        let picks_server = matches!(change, OptionChange::Server { offered: true, .. });
        change.apply(&mut options, most_output.unwrap_or(MOST_OUTPUT_TOKENS));
        self.engine.turns.set_options(id, &options)?;
        if picks_server {
            self.start_servers(options);
        }
        Ok(())
    }

    /// Replaces all of the conversation's options. Returns its system prompt, if that is now kept nowhere.
    pub fn use_setup(&self, id: ConversationId, setup: SetupId) -> Result<Option<String>> {
        let Engine { conversations, setups, turns, .. } = &*self.engine;
        let (before, options) = (conversations.get(id)?.options.system, setups.get(setup)?.options);
        let is_lost = !before.trim().is_empty() && !setups.has_prompt(&before)?;
        turns.set_options(id, &options)?;
        self.start_servers(options);
        Ok(is_lost.then_some(before))
    }

    /// Servers that are newly picked start at once, so that their tools show.
    fn start_servers(&self, options: ChatOptions) {
        let servers = self.engine.servers.clone();
        tokio::spawn(async move { servers.start(&options).await });
    }

    fn conversation(&self) -> Option<Conversation> {
        let id = (*self.id.lock())?;
        self.engine.conversations.get(id).ok()
    }

    /// Replaces the watcher, and returns the new one's serial.
    pub async fn watch(&self, id: ConversationId, window: MessageWindow, listed: u32) -> u32 {
        let watcher = Watcher::new(&self.engine, id).within(window, listed);
        let own = self.stop_watching();
        let mut slot = self.watcher.lock().await;
        if *self.serial.borrow() == own {
            *slot = Some(watcher);
        }
        own
    }

    /// Ends any request for a patch. Returns the next watcher's serial.
    fn stop_watching(&self) -> u32 {
        let mut next = 0;
        self.serial.send_modify(|serial| {
            *serial += 1;
            next = *serial;
        });
        next
    }

    /// `None` once that watcher has been replaced.
    pub async fn next_patch(&self, serial: u32) -> Result<Option<Patch>> {
        let mut replaced = self.serial.subscribe();
        let mut slot = self.watcher.lock().await;
        let Some(watcher) = slot.as_mut() else { return Ok(None) };
        tokio::select! {
            biased;
            _ = replaced.wait_for(|current| *current != serial) => Ok(None),
            patch = watcher.next() => patch.map(Some),
        }
    }
}
