//! Follows one conversation and says what changed since it was last asked. A front end asks when it is
//! ready to draw, so a burst of a thousand events costs it one patch.

use std::sync::Arc;
use std::time::Duration;

use blockstop_engine::Engine;
use blockstop_engine::error::Result;
use blockstop_engine::id::ConversationId;
use blockstop_engine::saved::conversation::ConversationRow;
use blockstop_engine::turns::handle::Phase;
use blockstop_recording::branch::{MessageWindow, StoredMessage};
use blockstop_recording::id::ExchangeId;
use blockstop_view::moment::ExchangeAt;
use blockstop_view::spending::Spending;
use blockstop_view::transcript::edits::{EntryEdit, TextFormat, update_entries};
use blockstop_view::transcript::entry::{Entry, notice_key};
use blockstop_view::transcript::live::live_entries;
use blockstop_view::transcript::stored::stored_entries;
use serde::Serialize;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use ts_rs::TS;

use super::header::{ChatHeader, chat_header};

/// A reply of thousands of blocks takes a while to draw, and holds up its stream meanwhile. So the next patch waits this
/// many times as long, which keeps drawing to a share of the time however long the reply grows.
const REST_FACTOR: u32 = 5;
const MANY_BLOCKS: usize = 200;

pub struct Watcher {
    engine: Arc<Engine>,
    id: ConversationId,
    changed: watch::Receiver<()>,
    loaded: Option<LoadedAt>,
    elsewhere: bool,
    rest: Duration,
    format: TextFormat,
    window: MessageWindow,
    /// How many conversations to list.
    listed: u32,
    /// What the front end holds: the stored entries, then the live ones.
    entries: Vec<Entry>,
    stored: usize,
    /// Those that are shown. A message never changes, so each is read once.
    messages: Vec<StoredMessage>,
    /// The sum of the requests up to the one with that number. One that has ended never changes either.
    spending: Spending,
    spent_through: usize,
    header: Option<ChatHeader>,
    titles: Option<Vec<ConversationRow>>,
}

/// A part that is `None` has not changed.
#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct Patch {
    pub header: Option<ChatHeader>,
    pub conversations: Option<Vec<ConversationRow>>,
    /// The conversations in which this program is running a turn.
    pub busy: Vec<ConversationId>,
    /// Those of them that wait for the user.
    pub asking: Vec<ConversationId>,
    /// Changes when captures, taps or armed faults do.
    pub captures: u64,
    pub phase: Phase,
    /// The exchange that is streaming or running its calls. Its entries may yet be void.
    pub live: Option<ExchangeId>,
    /// Why the last turn could not be saved.
    pub problem: Option<String>,
    /// How many entries there are once the edits are made.
    pub length: usize,
    pub edits: Vec<EntryEdit>,
}

/// How things stood when the store was last read.
#[derive(Clone, Copy, PartialEq)]
struct LoadedAt {
    revision: u64,
    live: Option<ExchangeId>,
    in_turn: bool,
}

impl Watcher {
    /// Follows the end of a conversation, with no list of the others. Its first patch holds everything.
    pub fn new(engine: &Arc<Engine>, id: ConversationId) -> Self {
        let mut changed = engine.changes.subscribe();
        changed.mark_changed();
        Self {
            engine: engine.clone(),
            id,
            changed,
            loaded: None,
            elsewhere: false,
            rest: Duration::ZERO,
            format: TextFormat::Markdown,
            window: MessageWindow::default(),
            listed: 0,
            entries: Vec::new(),
            stored: 0,
            messages: Vec::new(),
            spending: Spending::default(),
            spent_through: 0,
            header: None,
            titles: None,
        }
    }

    /// Shows that part of the conversation, and lists so many others.
    pub fn within(self, window: MessageWindow, listed: u32) -> Self {
        Self { window, listed, ..self }
    }

    pub fn formatted_as(self, format: TextFormat) -> Self {
        Self { format, ..self }
    }

    /// The chat as of the last patch.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Waits until something may have changed. It can be cancelled without losing anything.
    pub async fn next(&mut self) -> Result<Patch> {
        if !self.rest.is_zero() {
            let _ = timeout(self.rest, self.engine.turns.idle(self.id)).await;
        }
        self.rest = Duration::ZERO;
        // The sender lives in the engine, which we hold.
        let _ = self.changed.changed().await;
        let began = Instant::now();
        let (turns, changes) = (&self.engine.turns, &self.engine.changes);
        // The turn is read before the store: it lets go of an exchange only after storing it.
        let turn = turns.state(self.id);
        let live = turn.as_ref().and_then(|turn| turn.exchange.as_ref());
        let mut patch = Patch {
            header: None,
            conversations: None,
            captures: changes.captures_revision(),
            busy: turns.busy(),
            asking: turns.asking(),
            phase: turn.as_ref().map_or(Phase::Idle, |turn| turn.phase),
            live: live.map(|live| live.id),
            problem: turns.problem(self.id),
            length: 0,
            edits: Vec::new(),
        };
        let now = Some(LoadedAt { revision: changes.revision(), live: patch.live, in_turn: turn.is_some() });
        let (mut from, mut fresh) = (self.stored, Vec::new());
        if self.loaded != now {
            fresh = self.load(&mut patch, turn.is_some())?;
            self.loaded = now;
            self.stored = fresh.len();
            from = 0;
        }
        if self.elsewhere {
            patch.phase = Phase::Elsewhere;
        }
        if let Some(live) = live.filter(|_| self.window.to.is_none()) {
            let exchange = live.lock();
            fresh.extend(live_entries(ExchangeAt::now(live.id, &exchange)));
            if exchange.reply().blocks.len() > MANY_BLOCKS {
                self.rest = began.elapsed() * REST_FACTOR;
            }
        }
        patch.edits = update_entries(&mut self.entries, from, fresh, self.format);
        patch.length = self.entries.len();
        Ok(patch)
    }

    fn load(&mut self, patch: &mut Patch, ours: bool) -> Result<Vec<Entry>> {
        let conversations = &self.engine.conversations;
        let conversation = conversations.get(self.id)?;
        let slice = conversations.slice(&conversation, &mut self.window, std::mem::take(&mut self.messages))?;
        let is_open = conversation.in_turn && patch.problem.is_none();
        self.elsewhere = is_open && !ours && self.engine.turns.state(self.id).is_none();
        let mut entries = stored_entries(&slice, ours || is_open);
        if let Some(live) = patch.live {
            let notice = notice_key(Some(live));
            entries.retain(|entry| entry.exchange != Some(live) && entry.key != notice);
        }
        for exchange in self.engine.exchanges.settled_after(self.id, self.spent_through)? {
            self.spending.add(exchange.usage.unwrap_or_default(), exchange.cost);
            self.spent_through = exchange.number;
        }
        patch.header = changed(&mut self.header, chat_header(&self.engine, &conversation, &slice, &self.spending)?);
        patch.conversations = changed(&mut self.titles, conversations.list(self.listed)?);
        self.messages = slice.messages;
        Ok(entries)
    }
}

fn changed<T: Clone + PartialEq>(sent: &mut Option<T>, now: T) -> Option<T> {
    (sent.as_ref() != Some(&now)).then(|| sent.insert(now).clone())
}
