//! History's messages. Only the holder of a conversation's lock adds one or moves its head.

use std::sync::Arc;

use blockstop_recording::branch::StoredMessage;
use blockstop_recording::clock::now;
use blockstop_recording::id::{ExchangeId, MessageId};
use blockstop_recording::message_tree::{MessageNode, MessageTree};
use blockstop_wire::history::Message;
use blockstop_wire::media::Attachment;
use blockstop_wire::words::excerpt;
use rusqlite::{Row, Transaction, params};

use super::blobs::BlobStore;
use super::conversations::options_json;
use super::database::{Database, parsed};
use crate::error::Result;
use crate::id::ConversationId;
use crate::saved::options::ChatOptions;
use crate::search_terms::indexable;
use crate::searchable::searchable;

pub struct MatchingMessage {
    pub conversation: ConversationId,
    pub title: String,
    pub id: MessageId,
    pub message: Message,
}

#[derive(Clone)]
pub struct MessageStore {
    pub(super) database: Arc<Database>,
    pub(super) blobs: BlobStore,
}

impl MessageStore {
    /// The messages from the first down to `head`.
    pub fn branch(&self, head: Option<MessageId>) -> Result<Vec<StoredMessage>> {
        let sql = "WITH RECURSIVE branch (id) AS (SELECT ? UNION SELECT parent FROM messages JOIN branch USING (id))
                   SELECT id, attempt, body FROM messages WHERE id IN branch ORDER BY id";
        self.database.rows(sql, [head.map(|id| id.0)], stored)
    }

    pub fn tree(&self, id: ConversationId) -> Result<MessageTree> {
        let sql =
            "SELECT id, parent, by_user FROM messages INDEXED BY messages_as_tree WHERE conversation = ? ORDER BY id";
        self.database
            .rows(sql, [id], |row| {
                Ok(MessageNode { id: parsed(row, 0)?, parent: parsed(row, 1)?, by_user: row.get(2)? })
            })
            .map(MessageTree::new)
    }

    pub fn get(&self, id: MessageId) -> Result<StoredMessage> {
        self.database.row("message", "SELECT id, attempt, body FROM messages WHERE id = ?", [id.0], stored)
    }

    /// Every message of a conversation, on whichever branch, in the order in which they were written.
    pub fn with_parents(&self, id: ConversationId) -> Result<Vec<(StoredMessage, Option<MessageId>)>> {
        let sql = "SELECT id, attempt, body, parent FROM messages WHERE conversation = ? ORDER BY id";
        self.database.rows(sql, [id], |row| Ok((stored(row)?, parsed(row, 3)?)))
    }

    /// A whole conversation at once. A message's parent and `head` are positions in `messages`, parents first.
    pub fn add_conversation(
        &self,
        title: &str,
        options: &ChatOptions,
        messages: &[(Message, Option<usize>)],
        head: usize,
        files: &[(Attachment, Vec<u8>)],
    ) -> Result<ConversationId> {
        self.database.write(|db| {
            let sql = "INSERT INTO conversations (title, renamed, updated_at, options, made_in_window) VALUES (?, 1, ?, ?, 0) RETURNING id";
            let id = db.query_row(sql, params![self.database.secrets.mask(title.to_owned()), now(), options_json(&self.database.secrets, options)], |row| row.get(0))?;
            files.iter().try_for_each(|(about, bytes)| self.blobs.put(db, id, about, bytes))?;
            let mut move_head = db.prepare("UPDATE conversations SET head = ? WHERE id = ?")?;
            let mut added: Vec<MessageId> = Vec::new();
            for (message, parent) in messages {
                move_head.execute(params![parent.and_then(|parent| added.get(parent)).map(|id| id.0), id])?;
                added.push(self.append(db, id, message, None)?);
            }
            move_head.execute(params![added.get(head).map(|id| id.0), id])?;
            Ok(id)
        })
    }

    pub fn was_sent(&self, send_key: &str) -> Result<bool> {
        Ok(!self.database.rows("SELECT 1 FROM messages WHERE send_key = ?", [send_key], |_| Ok(()))?.is_empty())
    }

    /// Begins a turn with the user's message, as a child of `parent`.
    pub fn add_prompt(
        &self,
        id: ConversationId,
        parent: Option<MessageId>,
        text: &str,
        attachments: Vec<Attachment>,
        send_key: Option<&str>,
    ) -> Result<()> {
        let named = attachments.first().filter(|_| text.trim().is_empty()).map_or(text, |file| &file.name);
        let title = excerpt(&self.database.secrets.mask(named.to_owned()), 80);
        self.database.write(|db| {
            let sql = "UPDATE conversations SET head = ?1, in_turn = 1, title = iif(?1 IS NULL AND NOT renamed, ?2, title), 
                attached = (SELECT json_group_array(json(value)) FROM json_each(attached) WHERE NOT instr(?5, value ->> 'digest')),
                       draft = iif(trim(draft) = trim(?3), '', draft) WHERE id = ?4";
            db.execute(sql, params![parent.map(|id| id.0), title, text, id, self.database.json(&attachments)])?;
            let message = self.append(db, id, &Message::User { text: text.to_owned(), attachments }, None)?;
            db.execute("UPDATE messages SET send_key = ? WHERE id = ?", params![send_key, message.0]).map(drop)
        })
    }

    /// Begins a turn that goes on from `head` with no new message.
    pub fn resume_at(&self, id: ConversationId, head: MessageId) -> Result<()> {
        self.database.write(|db| {
            db.execute("UPDATE conversations SET head = ?, in_turn = 1 WHERE id = ?", params![head.0, id]).map(drop)
        })
    }

    pub(super) fn append(
        &self,
        db: &Transaction,
        id: ConversationId,
        message: &Message,
        exchange: Option<ExchangeId>,
    ) -> rusqlite::Result<MessageId> {
        let sql = "INSERT INTO messages (conversation, parent, created_at, attempt, by_user, body)
                   SELECT id, head, ?, ?, ?, ? FROM conversations WHERE id = ? RETURNING id";
        let by_user = matches!(message, Message::User { .. });
        let added: i64 = db.prepare_cached(sql)?.query_row(
            params![now(), exchange.and_then(ExchangeId::row), by_user, self.database.json(message), id],
            |row| row.get(0),
        )?;
        let words = indexable(&self.database.secrets.mask(searchable(message)));
        db.prepare_cached("INSERT INTO words (rowid, text) VALUES (?, ?)")?.execute(params![added, words])?;
        db.prepare_cached("UPDATE conversations SET head = ?, updated_at = ? WHERE id = ?")?.execute(params![
            added,
            now(),
            id
        ])?;
        Ok(MessageId(added))
    }

    /// Newest first.
    pub fn matching(&self, expression: &str, most: u32) -> Result<Vec<MatchingMessage>> {
        let sql = "SELECT conversation, title, messages.id, messages.body
            FROM words CROSS JOIN messages ON messages.id = words.rowid CROSS JOIN conversations ON conversations.id = conversation
            WHERE words MATCH ? AND deleted_at IS NULL ORDER BY words.rowid DESC LIMIT ?";
        self.database.rows(sql, params![expression, most], |row| {
            Ok(MatchingMessage {
                conversation: row.get(0)?,
                title: row.get(1)?,
                id: parsed(row, 2)?,
                message: parsed(row, 3)?,
            })
        })
    }
}

fn stored(row: &Row) -> rusqlite::Result<StoredMessage> {
    Ok(StoredMessage { id: parsed(row, 0)?, exchange: parsed(row, 1)?, message: parsed(row, 2)? })
}
