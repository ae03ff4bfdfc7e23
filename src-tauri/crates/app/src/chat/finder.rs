//! Finding text in the whole of a conversation's current branch, of which the page holds only a part.

use std::sync::Arc;

use blockstop_engine::Engine;
use blockstop_engine::error::Result;
use blockstop_engine::id::ConversationId;
use blockstop_recording::branch::MessageWindow;
use blockstop_recording::id::MessageId;
use blockstop_view::transcript::find::{FindHit, FindIndex};
use parking_lot::Mutex;

pub struct Finder {
    engine: Arc<Engine>,
    /// With the message that its branch ends in. Each key that is typed searches it again.
    index: Mutex<Option<(MessageId, FindIndex)>>,
}

impl Finder {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self { engine, index: Mutex::default() }
    }

    /// Oldest first.
    pub fn find(&self, id: ConversationId, text: &str) -> Result<Vec<FindHit>> {
        let conversations = &self.engine.conversations;
        let conversation = conversations.get(id)?;
        let mut known = self.index.lock();
        let Some(head) = conversation.head.filter(|_| !text.is_empty()) else { return Ok(Vec::new()) };
        let index = match known.take() {
            Some((indexed, index)) if indexed == head => index,
            _ => FindIndex::of(&conversations.slice(&conversation, &mut MessageWindow::whole(), Vec::new())?),
        };
        Ok(known.insert((head, index)).1.find(text))
    }
}
