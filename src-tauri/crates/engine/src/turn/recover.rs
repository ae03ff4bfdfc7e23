//! Closes a turn whose program died. It only ever touches a conversation whose lock it holds, and it
//! runs no tool.

use blockstop_wire::history::Message;

use crate::attempt::{Run, Stage};
use crate::notice::{self, Notice};
use crate::recording::Close;
use crate::store::{Lock, Locked, Settlement};
use crate::{ConversationId, Engine, Result};

impl Engine {
    pub(crate) fn recover_abandoned(&self) -> Result<()> {
        for id in self.store.conversations_in_turn()? {
            if let Some(lock) = self.store.try_lock(Locked::Conversation(id))? {
                self.recover(id, &lock)?;
            }
        }
        for id in self.store.running_taps()? {
            if let Some(lock) = self.store.try_lock(Locked::Capture(id))? {
                self.close_tap(id, &lock)?;
            }
        }
        Ok(())
    }

    pub(super) fn recover(&self, id: ConversationId, _held: &Lock) -> Result<()> {
        let conversation = self.store.conversation(id)?;
        if !conversation.in_turn {
            return Ok(());
        }
        self.replayed.clear();
        if let Some(unsettled) = self.store.latest_attempt(id)?.filter(|latest| latest.usage.is_none()) {
            let mut attempt = self.store.replay(unsettled.id)?;
            attempt.close(Close::Interrupted);
            let notice = notice::failure(&attempt, &unsettled.connection)
                .map_or_else(Notice::interrupted, |failure| failure.notice);
            self.store.settle(id, &attempt, Settlement { reply: None, notice: Some(&notice) })?;
        }

        let branch = self.store.branch(conversation.head)?;
        let answered: Vec<_> =
            Message::results(branch.iter().rev().map(|stored| &stored.message)).map(|(block, _)| block).collect();
        if let Some(reply) = branch.iter().nth_back(answered.len())
            && let Some(attempt) = reply.attempt
        {
            let mut journal = self.store.runs_of(attempt)?;
            for block in reply.message.client_calls().filter(|block| !answered.contains(block)) {
                let mut run = journal.remove(&block).unwrap_or(Run::at(Stage::Waiting));
                run.abandon();
                self.store.journal(id, attempt, &[(block, &run)])?;
            }
        }
        self.store.end_turn(id)
    }
}
