//! Deleting with undo. A deleted thing is only hidden until its offer to undo ends, so Undo has nothing to rebuild,
//! and a crash brings it back.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use tokio::task::AbortHandle;
use ts_rs::TS;

use crate::blocking::blocking;
use crate::captures::Captures;
use crate::changes::Changes;
use crate::connections::Connections;
use crate::conversations::Conversations;
use crate::demos::library::DemoLibrary;
use crate::error::{Error, Result};
use crate::id::{CaptureId, ConnectionId, ConversationId, SetupId};
use crate::listeners::Listeners;
use crate::mcp::servers::McpServers;
use crate::resends::Resends;
use crate::saved::connection::Route;
use crate::setups::Setups;
use crate::tools::mocks::MockTools;
use crate::turns::Turns;

const UNDO_FOR: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum Deletable {
    Conversation(ConversationId),
    Capture(CaptureId),
    Connection(ConnectionId),
    Server(String),
    Mock(String),
    Demo(PathBuf),
    Setup(SetupId),
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct Deletion {
    pub item: Deletable,
    pub name: String,
    /// Why it could not be removed when its offer ended. It is back in its list.
    pub failure: Option<String>,
}

pub struct Trash {
    pub(crate) changes: Changes,
    pub(crate) conversations: Arc<Conversations>,
    pub(crate) turns: Arc<Turns>,
    pub(crate) captures: Arc<Captures>,
    pub(crate) listeners: Arc<Listeners>,
    pub(crate) resends: Arc<Resends>,
    pub(crate) connections: Arc<Connections>,
    pub(crate) servers: Arc<McpServers>,
    pub(crate) mocks: Arc<MockTools>,
    pub(crate) demos: Arc<DemoLibrary>,
    pub(crate) setups: Arc<Setups>,
    /// Oldest first.
    pub(crate) entries: Mutex<Vec<TrashEntry>>,
    /// Held while an entry is removed for good, so that quitting waits for that.
    pub(crate) removing: tokio::sync::Mutex<()>,
}

pub(crate) struct TrashEntry {
    deletion: Deletion,
    /// Ends the offer to undo when its time is up. It is taken when the offer ends.
    timer: Option<AbortHandle>,
}

impl Trash {
    /// Those that can still be undone, and those that failed. Oldest first.
    pub fn deletions(&self) -> Vec<Deletion> {
        let entries = self.entries();
        let shown = entries.iter().filter(|entry| entry.timer.is_some() || entry.deletion.failure.is_some());
        shown.map(|entry| entry.deletion.clone()).collect()
    }

    /// Hides it, stops whatever of it runs, and removes it for good unless [`Self::undo`] comes first.
    pub async fn delete(self: &Arc<Self>, item: Deletable) -> Result<()> {
        if self.holds(&item) {
            return Ok(());
        }
        let Some(name) = self.hide(&item).await? else { return Ok(()) };
        self.forget(&item);
        let (trash, due) = (Arc::downgrade(self), item.clone());
        let timer = tokio::spawn(async move {
            tokio::time::sleep(UNDO_FOR).await;
            if let Some(trash) = trash.upgrade() {
                // In a task of its own, since finishing aborts this one.
                tokio::spawn(async move { trash.finish(&due).await });
            }
        });
        let deletion = Deletion { item, name, failure: None };
        self.entries().push(TrashEntry { deletion, timer: Some(timer.abort_handle()) });
        self.announce();
        Ok(())
    }

    pub fn undo(&self, item: &Deletable) -> Result<()> {
        self.end_offer(item).ok_or(Error::UndoEnded)?;
        self.forget(item);
        self.restore(item).inspect(|()| self.announce())
    }

    /// Ends the offer to undo and removes the item for good, or dismisses the failure to do so.
    pub async fn finish(&self, item: &Deletable) {
        // Removing something else may take long.
        let _removing = if self.holds(item) { Some(self.removing.lock().await) } else { None };
        if !self.end_offer(item) {
            self.forget(item);
            return self.announce();
        }
        self.announce();
        match self.remove_for_good(item).await {
            Ok(()) => self.forget(item),
            Err(error) => {
                let _ = self.restore(item);
                if let Some(entry) = self.entries().iter_mut().find(|entry| entry.deletion.item == *item) {
                    entry.deletion.failure = Some(error.to_string());
                }
            }
        }
        self.announce();
    }

    /// Ends every offer, as quitting does.
    pub async fn empty(&self) {
        let items: Vec<_> = self.entries().iter().map(|entry| entry.deletion.item.clone()).collect();
        for item in items {
            self.finish(&item).await;
        }
    }

    /// Returns its name, or `None` if it is gone already.
    async fn hide(&self, item: &Deletable) -> Result<Option<String>> {
        let name = match item {
            Deletable::Conversation(id) => {
                self.turns.delete_conversation(*id).await?;
                self.conversations.get(*id)?.title
            }
            Deletable::Capture(id) => {
                self.listeners.stop(|listener| listener.capture == Some(*id)).await;
                self.resends.stop(|capture| capture == *id).await;
                self.captures.lock(*id)?;
                // Stopping a tap that saw nothing has removed its capture.
                let Some(capture) = self.captures.list()?.into_iter().find(|capture| capture.id == *id) else {
                    return Ok(None);
                };
                self.captures.hidden.hide(*id);
                capture.name
            }
            Deletable::Connection(id) => {
                let label = self.connections.get(&Route::Saved(*id))?.label();
                self.connections.hidden.hide(*id);
                label
            }
            Deletable::Server(name) => {
                self.servers.withdraw(name).await?;
                name.clone()
            }
            Deletable::Mock(name) => {
                self.mocks.hidden.hide(name.clone());
                name.clone()
            }
            Deletable::Demo(path) => {
                let title = self.demos.own(path)?.title;
                self.demos.hidden.hide(path.clone());
                title
            }
            Deletable::Setup(id) => {
                let name = self.setups.get(*id)?.name;
                self.setups.hidden.hide(*id);
                name
            }
        };
        Ok(Some(name))
    }

    fn restore(&self, item: &Deletable) -> Result<()> {
        match item {
            Deletable::Conversation(id) => self.conversations.undelete(*id)?,
            Deletable::Capture(id) => self.captures.hidden.show(id),
            Deletable::Connection(id) => self.connections.hidden.show(id),
            Deletable::Server(name) => self.servers.restore(name),
            Deletable::Mock(name) => self.mocks.hidden.show(name),
            Deletable::Demo(path) => self.demos.hidden.show(path),
            Deletable::Setup(id) => self.setups.hidden.show(id),
        }
        Ok(())
    }

    async fn remove_for_good(&self, item: &Deletable) -> Result<()> {
        match item {
            Deletable::Conversation(id) => return blocking(|| self.conversations.purge(*id)),
            Deletable::Server(name) => return self.servers.erase(name).await,
            Deletable::Capture(id) => blocking(|| self.captures.delete(*id))?,
            Deletable::Connection(id) => self.connections.delete(*id).await?,
            Deletable::Mock(name) => self.mocks.save(None, Some(name))?,
            Deletable::Demo(path) => self.demos.delete(path)?,
            Deletable::Setup(id) => self.setups.delete(*id)?,
        }
        // Its id or its name may be given out again.
        self.restore(item)
    }

    /// A mock or a server that is saved under a deleted one's name has ended that one's offer.
    fn entries(&self) -> MutexGuard<'_, Vec<TrashEntry>> {
        let mut entries = self.entries.lock();
        entries.retain(|entry| {
            let is_replaced = match &entry.deletion.item {
                Deletable::Mock(name) => !self.mocks.hidden.contains(name),
                Deletable::Server(name) => !self.servers.is_withdrawn(name),
                _ => false,
            };
            entry.timer.as_ref().filter(|_| is_replaced).map(AbortHandle::abort).is_none()
        });
        entries
    }

    fn holds(&self, item: &Deletable) -> bool {
        self.entries().iter().any(|entry| entry.deletion.item == *item && entry.deletion.failure.is_none())
    }

    /// Returns whether there was one.
    fn end_offer(&self, item: &Deletable) -> bool {
        let timer =
            self.entries().iter_mut().find(|entry| entry.deletion.item == *item).and_then(|entry| entry.timer.take());
        timer.inspect(AbortHandle::abort).is_some()
    }

    fn forget(&self, item: &Deletable) {
        self.end_offer(item);
        self.entries().retain(|entry| entry.deletion.item != *item);
    }

    /// What is hidden shows in a conversation's view and in the sidebar alike.
    fn announce(&self) {
        self.changes.announce();
        self.changes.announce_captures();
    }
}
