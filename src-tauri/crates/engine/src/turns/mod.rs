//! Turns: starting one, steering it while it runs, and all else that needs a conversation's lock.
//!
//! A turn is a task that holds that lock. `run` is its loop of exchanges, `calls` runs one reply's tools, and `recover`
//! tidies up after a crash.

mod call_queue;
mod calls;
pub mod handle;
mod handover;
pub mod input;
mod recover;
mod resume;
mod run;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use blockstop_recording::branch::StoredExchange;
use blockstop_recording::call_run::CallRun;
use blockstop_recording::clock::now;
use blockstop_recording::id::{ExchangeId, MessageId};
use blockstop_recording::notice::{Notice, NoticeKind};
use blockstop_wire::history::Message;
use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};

use crate::attachment::read_file;
use crate::changes::Changes;
use crate::connections::Connections;
use crate::conversations::attachments::Attachments;
use crate::conversations::edits::Editing;
use crate::error::{Error, Result};
use crate::exchanges::Exchanges;
use crate::id::ConversationId;
use crate::net::faults::FaultInjector;
use crate::next_request::RequestEncoder;
use crate::saved::conversation::Conversation;
use crate::saved::options::ChatOptions;
use crate::store::Store;
use crate::store::locks::{Lock, LockTarget};
use crate::tools::Tools;
use crate::tools::diffs::FileDiff;
use handle::{Phase, TurnCommand, TurnHandle, TurnState};
use handover::Handovers;
use input::{TurnOptions, UserInput};
use recover::recover_turn;
use resume::{halfway, resume_point};
use run::Turn;

pub struct Turns {
    pub(crate) store: Arc<Store>,
    pub(crate) changes: Changes,
    pub(crate) connections: Arc<Connections>,
    pub(crate) attachments: Arc<Attachments>,
    pub(crate) editing: Arc<Editing>,
    pub(crate) exchanges: Arc<Exchanges>,
    pub(crate) requests: Arc<RequestEncoder>,
    pub(crate) tools: Arc<Tools>,
    /// For the next reply of any chat.
    pub injector: FaultInjector,
    pub(crate) running: RunningTurns,
}

/// Those of this process.
#[derive(Default)]
pub(crate) struct RunningTurns {
    handles: Mutex<HashMap<ConversationId, Arc<TurnHandle>>>,
    handovers: Handovers,
    /// Why a turn ended, when the store itself could not take the reason.
    unsaved: Mutex<HashMap<ConversationId, String>>,
}

impl Turns {
    /// Saves the message and starts its turn, stopping one that is running. On an error the message was not saved.
    pub async fn send(
        self: &Arc<Self>,
        id: ConversationId,
        prompt: &UserInput,
        turn_options: TurnOptions,
    ) -> Result<()> {
        let replaced = prompt
            .replaces
            .map(|message| self.store.messages.tree(id)?.get(message).ok_or(Error::NotFound("message")))
            .transpose()?;
        let edit = replaced.map(|replaced| self.editing.of(id, replaced.id)).transpose()?;
        let mut attachments = edit.map_or_default(|edit| edit.attachments);
        if turn_options.files.is_none() {
            attachments.extend(self.store.conversations.get(id)?.attached);
        }
        for path in turn_options.files.iter().flatten() {
            let (attachment, bytes) = read_file(path)?;
            self.store.blobs.add(id, &attachment, &bytes)?;
            attachments.push(attachment);
        }
        if prompt.text.trim().is_empty() && attachments.is_empty() {
            return Err(Error::EmptyPrompt);
        }
        let _handover = self.running.handovers.begin(id).await;
        if prompt.key.as_deref().map(|key| self.store.messages.was_sent(key)).transpose()? == Some(true) {
            return Ok(());
        }
        let lock = self.take_over(id).await?;
        self.start(id, lock, turn_options, |conversation| {
            self.attachments.check(&conversation.options, &attachments)?;
            let parent = replaced.map_or(conversation.head, |replaced| replaced.parent);
            self.store.messages.add_prompt(id, parent, &prompt.text, attachments, prompt.key.as_deref())?;
            if let Some(message) = prompt.replaces {
                // The message is saved, so an edit that stays behind is no reason to refuse its turn.
                let _ = self.editing.end(id, message);
            }
            Ok(())
        })
        .await
    }

    /// Goes on after `exchange`: by sending its request again if it failed, with twice the output limit
    /// if it reached that, or with the next request if the turn only halted. It does nothing unless
    /// that is the latest exchange, so a command that arrives twice acts once.
    pub async fn retry(
        self: &Arc<Self>,
        id: ConversationId,
        exchange: Option<ExchangeId>,
        turn_options: TurnOptions,
    ) -> Result<()> {
        self.retry_after(id, exchange, turn_options, |_| Ok(())).await
    }

    /// Answers a message of the user's again. The earlier answer stays, on its own branch.
    pub async fn regenerate(
        self: &Arc<Self>,
        id: ConversationId,
        prompt: MessageId,
        turn_options: TurnOptions,
    ) -> Result<()> {
        let _handover = self.running.handovers.begin(id).await;
        self.store.messages.tree(id)?.get(prompt).filter(|node| node.by_user).ok_or(Error::NotFound("message"))?;
        if self.turn(id).is_some() {
            return Ok(());
        }
        let lock = self.take_over(id).await?;
        self.start(id, lock, turn_options, |_| self.store.messages.resume_at(id, prompt)).await
    }

    /// Leaves about the older half of what the model sees out of requests, in whole turns, and tries again.
    pub async fn forget_oldest(
        self: &Arc<Self>,
        id: ConversationId,
        exchange: Option<ExchangeId>,
        turn_options: TurnOptions,
    ) -> Result<()> {
        self.retry_after(id, exchange, turn_options, |conversation| {
            self.store.conversations.remember_from(id, Some(halfway(&self.store, conversation)?))
        })
        .await
    }

    /// Makes a branch that holds this message the current one, unless that does already.
    pub async fn switch_to(&self, id: ConversationId, message: MessageId) -> Result<()> {
        let _handover = self.running.handovers.begin(id).await;
        let tree = self.store.messages.tree(id)?;
        let head = self.store.conversations.get(id)?.head;
        tree.get(message).ok_or(Error::NotFound("message"))?;
        if tree.branch(head).iter().any(|node| node.id == message) {
            return Ok(());
        }
        if self.turn(id).is_some() {
            return Err(Error::Setting(
                "That is on another branch, and a reply is streaming on this one. Stop it, or wait for it.".into(),
            ));
        }
        let _lock = self.take_over(id).await?;
        self.store.conversations.move_head(id, tree.latest_under(message))
    }

    /// Puts the plain text of the latest, failed exchange into history.
    pub async fn keep_text(&self, id: ConversationId, exchange: ExchangeId) -> Result<()> {
        let _handover = self.running.handovers.begin(id).await;
        let _lock = self.take_over(id).await?;
        let head = self.store.conversations.get(id)?.head;
        let latest =
            self.store.exchanges.latest(id)?.filter(|latest| latest.id == exchange && Some(latest.parent) == head);
        let Some(latest) =
            latest.filter(|latest| latest.notice.as_ref().is_some_and(|notice| notice.kind == NoticeKind::Failed))
        else {
            return Ok(());
        };
        let dialect = self.store.exchanges.connection_of(latest.id)?.dialect;
        let text = Message::text_only(self.exchanges.get(exchange)?.lock().reply(), dialect);
        text.map_or(Ok(()), |text| self.store.exchanges.keep_reply(id, exchange, &text))
    }

    /// A turn that is running keeps the options that it started with, except for what its tools may do.
    pub fn set_options(&self, id: ConversationId, options: &ChatOptions) -> Result<()> {
        let before = self.store.conversations.get(id)?;
        if before.options.max_tokens != options.max_tokens {
            self.store.conversations.set_learned(id, &before.learned.without_raised_limit())?;
        }
        let unchanged = before.options.folder == options.folder;
        self.store.conversations.set_options(id, &if unchanged { options.clone() } else { options.checked()? })?;
        self.command(id, TurnCommand::Reconsider);
        Ok(())
    }

    /// Does nothing if no turn is running, or if the command no longer applies.
    pub fn command(&self, id: ConversationId, command: TurnCommand) {
        if let Some(turn) = self.turn(id) {
            let _ = turn.commands.send(command);
        }
    }

    /// Waits until this process is running no turn in the conversation.
    pub async fn idle(&self, id: ConversationId) {
        if let Some(turn) = self.turn(id) {
            turn.ended().await;
        }
    }

    /// `None` unless this process is running a turn in the conversation.
    pub fn state(&self, id: ConversationId) -> Option<TurnState> {
        self.turn(id).map(|turn| turn.state.lock().clone())
    }

    /// The conversations in which this process is running a turn.
    pub fn busy(&self) -> Vec<ConversationId> {
        self.running.handles.lock().keys().copied().collect()
    }

    /// Those of them that cannot go on without an answer from the user.
    pub fn asking(&self) -> Vec<ConversationId> {
        let asks = |id: &ConversationId| {
            let exchange = self.state(*id).and_then(|state| state.exchange);
            exchange.is_some_and(|live| live.lock().runs.values().any(CallRun::is_asking))
        };
        self.busy().into_iter().filter(asks).collect()
    }

    /// Why the last turn could not be saved.
    pub fn problem(&self, id: ConversationId) -> Option<String> {
        self.running.unsaved.lock().get(&id).cloned()
    }

    /// What a call that waits to write a file would change.
    pub fn waiting_write(&self, exchange: ExchangeId, block: usize) -> Option<FileDiff> {
        let is_its =
            |turn: &&Arc<TurnHandle>| turn.state.lock().exchange.as_ref().is_some_and(|live| live.id == exchange);
        let turn = self.running.handles.lock().values().find(is_its).cloned()?;
        turn.toolbox.diffs.lock().get(block).cloned()
    }

    /// Ends every turn, leaving each call answered.
    pub(crate) async fn quit(&self) {
        let busy = self.busy();
        busy.iter().for_each(|id| self.command(*id, TurnCommand::Quit));
        for id in busy {
            self.idle(id).await;
        }
    }

    pub(crate) fn recover_abandoned(&self) -> Result<()> {
        for id in self.store.conversations.in_turn()? {
            if let Some(lock) = self.store.locks.try_lock(LockTarget::Conversation(id))? {
                recover_turn(&self.store, &self.exchanges, id, &lock)?;
            }
        }
        Ok(())
    }

    /// Hides it until it is brought back or purged.
    pub(crate) async fn delete_conversation(&self, id: ConversationId) -> Result<()> {
        let _handover = self.running.handovers.begin(id).await;
        let _lock = self.take_over(id).await?;
        self.store.conversations.set_deleted(id, Some(now()))
    }

    /// `prepare` runs only if the retry does.
    async fn retry_after(
        self: &Arc<Self>,
        id: ConversationId,
        exchange: Option<ExchangeId>,
        turn_options: TurnOptions,
        prepare: impl FnOnce(&Conversation) -> Result<()>,
    ) -> Result<()> {
        let _handover = self.running.handovers.begin(id).await;
        let latest = self.store.exchanges.latest(id)?;
        if latest.as_ref().map(|latest| latest.id) != exchange || self.turn(id).is_some() {
            return Ok(());
        }
        let lock = self.take_over(id).await?;
        self.start(id, lock, turn_options, |conversation| {
            let Some(head) = resume_point(&self.store, conversation, latest.as_ref())? else {
                return Err(Error::NotFound("turn to retry"));
            };
            prepare(conversation)?;
            if let Some(StoredExchange { notice: Some(Notice { kind: NoticeKind::TokenLimit, .. }), usage, .. }) =
                latest
            {
                let connection = self.connections.of(&conversation.options)?;
                let mut learned = conversation.learned.about(&connection);
                learned.raise_limit(&connection, usage.and_then(|usage| usage.output));
                self.store.conversations.set_learned(id, &learned)?;
            }
            self.store.messages.resume_at(id, head)
        })
        .await
    }

    fn turn(&self, id: ConversationId) -> Option<Arc<TurnHandle>> {
        self.running.handles.lock().get(&id).cloned()
    }

    /// Stops our own turn, takes the lock, and leaves the conversation with every call answered.
    async fn take_over(&self, id: ConversationId) -> Result<Lock> {
        self.command(id, TurnCommand::Stop);
        self.idle(id).await;
        // Another program's recovery holds a lock for a moment, and is no reason to refuse.
        for _ in 0..10 {
            if let Some(lock) = self.store.locks.try_lock(LockTarget::Conversation(id))? {
                recover_turn(&self.store, &self.exchanges, id, &lock)?;
                return Ok(lock);
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Err(Error::Busy)
    }

    /// `begin` is the first write, and runs only once everything that the turn needs is at hand.
    async fn start(
        self: &Arc<Self>,
        id: ConversationId,
        lock: Lock,
        turn_options: TurnOptions,
        begin: impl FnOnce(&Conversation) -> Result<()>,
    ) -> Result<()> {
        let mut conversation = self.store.conversations.get(id)?;
        if let Some(options) = &turn_options.chat_options {
            conversation.options = options.checked()?;
        }
        let mut destination =
            self.connections.destination(&conversation.options.route, turn_options.explicit_url.as_ref()).await?;
        destination.connection = conversation.options.applied_to(destination.connection);
        let toolbox = Arc::new(self.tools.toolbox(id, &conversation.options, &turn_options.approved)?);
        let (commands, inbox) = mpsc::unbounded_channel();
        let (alive, running) = watch::channel(());
        let handle = Arc::new(TurnHandle {
            commands,
            toolbox,
            state: Mutex::new(TurnState { phase: Phase::Streaming { silence: None }, exchange: None }),
            running,
        });
        self.running.handles.lock().insert(id, handle.clone());
        let guard = TurnGuard { turns: self.clone(), id, lock: Some(lock), _alive: alive };
        if turn_options.chat_options.is_some() {
            self.store.conversations.set_options(id, &conversation.options)?;
        }
        self.running.unsaved.lock().remove(&id);
        begin(&conversation)?;
        let turn = Turn {
            store: self.store.clone(),
            changes: self.changes.clone(),
            exchanges: self.exchanges.clone(),
            requests: self.requests.clone(),
            tools: self.tools.clone(),
            injector: self.injector.clone(),
            id,
            options: conversation.options,
            destination,
            turn_options,
            handle,
            inbox,
        };
        tokio::spawn(async move {
            if let Err(error) = turn.run().await {
                tracing::error!(conversation = id.0, error = <&str>::from(&error), "a turn could not be saved");
                guard.turns.running.unsaved.lock().insert(id, error.to_string());
            }
            drop(guard);
        });
        Ok(())
    }
}

/// Lets go of a conversation however its turn ends.
struct TurnGuard {
    turns: Arc<Turns>,
    id: ConversationId,
    lock: Option<Lock>,
    _alive: watch::Sender<()>,
}

impl Drop for TurnGuard {
    fn drop(&mut self) {
        let mut handles = self.turns.running.handles.lock();
        self.lock = None;
        handles.remove(&self.id);
        self.turns.changes.wake();
    }
}
