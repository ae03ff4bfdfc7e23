//! Conversations, and the list of them.

use std::sync::Arc;

use blockstop_recording::clock::now;
use blockstop_recording::id::MessageId;
use blockstop_recording::redact::secrets::Secrets;
use blockstop_wire::media::Attachment;
use rusqlite::{ToSql, params};

use super::database::{Database, parsed, unmasked};
use crate::error::Result;
use crate::id::ConversationId;
use crate::saved::connection::Route;
use crate::saved::conversation::{Conversation, ConversationOverview, ConversationRow, ScrollPosition};
use crate::saved::learned::LearnedLimits;
use crate::saved::options::ChatOptions;

pub(super) const TABLES_WITH_OPTIONS: [&str; 2] = ["conversations", "setups"];

#[derive(Clone)]
pub struct ConversationStore {
    pub(super) database: Arc<Database>,
}

impl ConversationStore {
    pub fn create(&self, options: &ChatOptions, in_window: bool) -> Result<ConversationId> {
        let sql = "INSERT INTO conversations (updated_at, options, made_in_window) VALUES (?, ?, ?) RETURNING id";
        self.database.write_lightly(|db| {
            db.query_row(sql, params![now(), options_json(&self.database.secrets, options), in_window], |row| {
                row.get(0)
            })
        })
    }

    pub fn get(&self, id: ConversationId) -> Result<Conversation> {
        let sql = "SELECT title, options, draft, head, in_turn, learnt, attached, place, pinned, remembers_from FROM conversations WHERE id = ?";
        self.database.row("conversation", sql, [id], |row| {
            Ok(Conversation {
                id,
                title: row.get(0)?,
                options: parsed(row, 1)?,
                draft: row.get(2)?,
                head: parsed(row, 3)?,
                in_turn: row.get(4)?,
                learned: parsed(row, 5)?,
                attached: parsed(row, 6)?,
                scroll: parsed(row, 7)?,
                pinned: row.get(8)?,
                remembers_from: parsed(row, 9)?,
            })
        })
    }

    /// The empty chats that clients have made, latest first.
    pub fn blanks(&self) -> Result<Vec<ConversationId>> {
        let sql = "SELECT id FROM conversations WHERE head IS NULL AND made_in_window AND deleted_at IS NULL ORDER BY id DESC";
        self.database.rows(sql, [], |row| row.get(0))
    }

    pub fn in_turn(&self) -> Result<Vec<ConversationId>> {
        self.database.rows("SELECT id FROM conversations WHERE in_turn", [], |row| row.get(0))
    }

    pub fn end_turn(&self, id: ConversationId) -> Result<()> {
        // If this is lost, recovery finds nothing to do.
        self.database.write_lightly(|db| db.execute("UPDATE conversations SET in_turn = 0 WHERE id = ?", [id]))?;
        self.database.changes.announce();
        Ok(())
    }

    pub fn set_options(&self, id: ConversationId, options: &ChatOptions) -> Result<()> {
        self.update(id, "options = ?2", options_json(&self.database.secrets, options))
    }

    /// Of every conversation and every set-up, in one transaction.
    pub fn change_options(&self, change: impl Fn(&mut ChatOptions)) -> Result<()> {
        self.database.write(|db| {
            for table in TABLES_WITH_OPTIONS {
                let mut all = db.prepare(&format!("SELECT id, options FROM {table}"))?;
                let all = all.query_map([], |row| Ok((row.get(0)?, parsed(row, 1)?)))?;
                for (id, before) in all.collect::<rusqlite::Result<Vec<(i64, ChatOptions)>>>()? {
                    let mut options = before.clone();
                    change(&mut options);
                    if options != before {
                        db.execute(
                            &format!("UPDATE {table} SET options = ? WHERE id = ?"),
                            params![options_json(&self.database.secrets, &options), id],
                        )?;
                    }
                }
            }
            Ok(())
        })
    }

    pub fn set_learned(&self, id: ConversationId, learned: &LearnedLimits) -> Result<()> {
        self.update(id, "learnt = ?2", unmasked(learned))
    }

    pub fn set_attached(&self, id: ConversationId, attached: &[Attachment]) -> Result<()> {
        self.update(id, "attached = ?2", self.database.json(&attached))
    }

    pub fn move_head(&self, id: ConversationId, head: MessageId) -> Result<()> {
        self.update(id, "head = ?2", head.0)
    }

    pub fn remember_from(&self, id: ConversationId, message: Option<MessageId>) -> Result<()> {
        self.update(id, "remembers_from = ?2", message.map(|id| id.0))
    }

    fn update(&self, id: ConversationId, assignment: &'static str, value: impl ToSql) -> Result<()> {
        self.database.write(|db| {
            db.execute(&format!("UPDATE conversations SET {assignment} WHERE id = ?1"), params![id, value]).map(drop)
        })
    }

    pub fn set_scroll(&self, id: ConversationId, place: Option<ScrollPosition>) -> Result<()> {
        self.database.write_lightly(|db| {
            db.execute("UPDATE conversations SET place = ? WHERE id = ?", params![self.database.json(&place), id])
                .map(drop)
        })
    }

    pub fn set_draft(&self, id: ConversationId, draft: &str) -> Result<()> {
        let draft = self.database.secrets.mask(draft.to_owned());
        self.database.write_lightly(|db| {
            db.execute("UPDATE conversations SET draft = ? WHERE id = ?", params![draft, id]).map(drop)
        })
    }

    pub fn selected(&self) -> Result<Option<ConversationId>> {
        let sql = "SELECT id FROM conversations WHERE id = (SELECT CAST(value AS INTEGER) FROM settings WHERE name = 'selected') AND deleted_at IS NULL";
        Ok(self.database.rows(sql, [], |row| row.get(0))?.pop())
    }

    pub fn select(&self, id: ConversationId) -> Result<()> {
        self.database
            .write_lightly(|db| db.execute("REPLACE INTO settings VALUES ('selected', ?)", [unmasked(&id)]).map(drop))
    }

    /// The conversations that have a message: pinned ones first, then the latest.
    pub fn listed(&self, most: u32) -> Result<Vec<ConversationRow>> {
        let sql = "SELECT id, title, pinned FROM conversations WHERE head NOT NULL AND deleted_at IS NULL
            ORDER BY pinned DESC, updated_at DESC, id DESC LIMIT ?";
        self.database
            .rows(sql, [most], |row| Ok(ConversationRow { id: row.get(0)?, title: row.get(1)?, pinned: row.get(2)? }))
    }

    /// In the order of [`Self::listed`].
    pub fn overviews(&self) -> Result<Vec<ConversationOverview>> {
        let sql = "SELECT id, title, updated_at, (SELECT count(*) FROM messages WHERE conversation = conversations.id), pinned, in_turn
            FROM conversations WHERE head NOT NULL AND deleted_at IS NULL ORDER BY pinned DESC, updated_at DESC, id DESC";
        self.database.rows(sql, [], |row| {
            Ok(ConversationOverview {
                id: row.get(0)?,
                title: row.get(1)?,
                updated_at: row.get(2)?,
                messages: row.get(3)?,
                pinned: row.get(4)?,
                in_turn: row.get(5)?,
            })
        })
    }

    pub fn latest(&self) -> Result<Option<ConversationId>> {
        let sql = "SELECT id FROM conversations WHERE head NOT NULL AND deleted_at IS NULL ORDER BY updated_at DESC, id DESC LIMIT 1";
        Ok(self.database.rows(sql, [], |row| row.get(0))?.pop())
    }

    pub fn titled(&self, text: &str, most: u32) -> Result<Vec<(ConversationId, String)>> {
        let sql = "SELECT id, title FROM conversations WHERE head NOT NULL AND deleted_at IS NULL AND instr(lower(title), lower(?))
            ORDER BY pinned DESC, updated_at DESC LIMIT ?";
        self.database.rows(sql, params![text, most], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn rename(&self, id: ConversationId, title: &str) -> Result<()> {
        self.update(id, "title = ?2, renamed = 1", self.database.secrets.mask(title.to_owned()))
    }

    pub fn pin(&self, id: ConversationId, pinned: bool) -> Result<()> {
        self.update(id, "pinned = ?2", pinned)
    }

    /// One whose purge has begun cannot come back.
    pub fn set_deleted(&self, id: ConversationId, at: Option<i64>) -> Result<()> {
        self.update(id, "deleted_at = iif(purged, deleted_at, ?2)", at)
    }

    pub fn deleted_before(&self, time: i64) -> Result<Vec<ConversationId>> {
        self.database.rows("SELECT id FROM conversations WHERE deleted_at < ?", [time], |row| row.get(0))
    }
}

/// Of the options, only the system prompt is text to mask.
pub fn options_json(secrets: &Secrets, options: &ChatOptions) -> String {
    let mut options = ChatOptions { system: secrets.mask(options.system.clone()), ..options.clone() };
    if let Route::Named(connection) = &mut options.route {
        *connection = connection.storable(secrets);
    }
    unmasked(&options)
}
