//! History's messages. Only the holder of a conversation's lock adds one or moves its head.

use blockstop_wire::history::Message;
use blockstop_wire::words::excerpt;
use rusqlite::{Transaction, params};

use super::{Store, parsed};
use crate::{AttemptId, ConversationId, MessageId, Result, now};

pub struct StoredMessage {
    pub id: MessageId,
    pub attempt: Option<AttemptId>,
    pub message: Message,
}

impl Store {
    /// The messages from the first down to `head`.
    pub fn branch(&self, head: Option<MessageId>) -> Result<Vec<StoredMessage>> {
        let sql = "WITH RECURSIVE branch (id) AS (SELECT ? UNION SELECT parent FROM messages JOIN branch USING (id))
                   SELECT id, attempt, body FROM messages WHERE id IN branch ORDER BY id";
        self.rows(sql, [head], |row| {
            Ok(StoredMessage { id: row.get(0)?, attempt: row.get(1)?, message: parsed(row, 2)? })
        })
    }

    pub fn parent_of(&self, id: ConversationId, message: MessageId) -> Result<Option<MessageId>> {
        self.row(
            "message",
            "SELECT parent FROM messages WHERE id = ? AND conversation = ?",
            params![message, id],
            |row| row.get(0),
        )
    }

    pub fn was_sent(&self, send_key: &str) -> Result<bool> {
        Ok(!self.rows("SELECT 1 FROM messages WHERE send_key = ?", [send_key], |_| Ok(()))?.is_empty())
    }

    /// Begins a turn with the user's message, as a child of `parent`.
    pub fn add_prompt(
        &self,
        id: ConversationId,
        parent: Option<MessageId>,
        text: &str,
        send_key: Option<&str>,
    ) -> Result<()> {
        let title = excerpt(&self.secrets.mask(text.to_owned()), 80);
        self.write(|db| {
            let sql = "UPDATE conversations SET head = ?1, in_turn = 1, title = iif(?1 IS NULL, ?2, title),
                       draft = iif(trim(draft) = trim(?3), '', draft) WHERE id = ?4";
            db.execute(sql, params![parent, title, text, id])?;
            let message = self.append(db, id, &Message::User { text: text.to_owned() }, None)?;
            db.execute("UPDATE messages SET send_key = ? WHERE id = ?", params![send_key, message]).map(drop)
        })
    }

    /// Begins a turn that goes on from `head` with no new message.
    pub fn resume_at(&self, id: ConversationId, head: MessageId) -> Result<()> {
        self.write(|db| {
            db.execute("UPDATE conversations SET head = ?, in_turn = 1 WHERE id = ?", params![head, id]).map(drop)
        })
    }

    pub(super) fn append(
        &self,
        db: &Transaction,
        id: ConversationId,
        message: &Message,
        attempt: Option<AttemptId>,
    ) -> rusqlite::Result<MessageId> {
        let sql = "INSERT INTO messages (conversation, parent, created_at, attempt, body)
                   SELECT id, head, ?, ?, ? FROM conversations WHERE id = ? RETURNING id";
        let added = db.query_row(sql, params![now(), attempt, self.json(message), id], |row| row.get(0))?;
        db.execute("UPDATE conversations SET head = ?, updated_at = ? WHERE id = ?", params![added, now(), id])?;
        Ok(added)
    }
}
