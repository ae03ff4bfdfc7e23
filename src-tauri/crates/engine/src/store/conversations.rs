//! Conversations, connections and the window's place among them.

use rusqlite::params;

use super::{Store, parsed};
use crate::connection::settings::Saved;
use crate::connection::{Connection, Route};
use crate::conversation::{Conversation, Learnt, Options};
use crate::{ConnectionId, ConversationId, Result, now};

impl Store {
    pub fn create_conversation(&self, options: &Options, in_window: bool) -> Result<ConversationId> {
        let sql = "INSERT INTO conversations (updated_at, options, made_in_window) VALUES (?, ?, ?) RETURNING id";
        self.write_lightly(|db| db.query_row(sql, params![now(), self.json(options), in_window], |row| row.get(0)))
    }

    pub fn conversation(&self, id: ConversationId) -> Result<Conversation> {
        let sql = "SELECT title, options, draft, head, in_turn, learnt FROM conversations WHERE id = ?";
        self.row("conversation", sql, [id], |row| {
            Ok(Conversation {
                id,
                title: row.get(0)?,
                options: parsed(row, 1)?,
                draft: row.get(2)?,
                head: row.get(3)?,
                in_turn: row.get(4)?,
                learnt: parsed(row, 5)?,
            })
        })
    }

    /// The conversations that have a message, latest first.
    pub fn titles(&self, most: u32) -> Result<Vec<(ConversationId, String)>> {
        let sql = "SELECT id, title FROM conversations WHERE head NOT NULL ORDER BY updated_at DESC, id DESC LIMIT ?";
        self.rows(sql, [most], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn blank_conversation(&self) -> Result<Option<ConversationId>> {
        Ok(self.rows("SELECT id FROM conversations WHERE head IS NULL AND made_in_window", [], |row| row.get(0))?.pop())
    }

    pub fn conversations_in_turn(&self) -> Result<Vec<ConversationId>> {
        self.rows("SELECT id FROM conversations WHERE in_turn", [], |row| row.get(0))
    }

    pub fn end_turn(&self, id: ConversationId) -> Result<()> {
        // If this is lost, recovery finds nothing to do.
        self.write_lightly(|db| db.execute("UPDATE conversations SET in_turn = 0 WHERE id = ?", [id]))?;
        self.announce();
        Ok(())
    }

    pub fn set_options(&self, id: ConversationId, options: &Options) -> Result<()> {
        self.write(|db| {
            db.execute("UPDATE conversations SET options = ? WHERE id = ?", params![self.json(options), id]).map(drop)
        })
    }

    pub fn set_learnt(&self, id: ConversationId, learnt: &Learnt) -> Result<()> {
        self.write(|db| {
            db.execute("UPDATE conversations SET learnt = ? WHERE id = ?", params![self.json(learnt), id]).map(drop)
        })
    }

    pub fn set_draft(&self, id: ConversationId, draft: &str) -> Result<()> {
        let draft = self.secrets.mask(draft.to_owned());
        self.write_lightly(|db| {
            db.execute("UPDATE conversations SET draft = ? WHERE id = ?", params![draft, id]).map(drop)
        })
    }

    pub fn selected(&self) -> Result<Option<ConversationId>> {
        self.setting("selected")
    }

    pub fn select(&self, id: ConversationId) -> Result<()> {
        self.set_setting("selected", &id)
    }

    pub fn connections(&self) -> Result<Vec<(ConnectionId, Saved)>> {
        self.rows("SELECT id, saved FROM connections ORDER BY id", [], |row| Ok((row.get(0)?, parsed(row, 1)?)))
    }

    pub fn connection(&self, id: ConnectionId) -> Result<Saved> {
        self.row("connection", "SELECT saved FROM connections WHERE id = ?", [id], |row| parsed(row, 0))
    }

    /// Each conversation that used it gets a copy.
    pub fn delete_connection(&self, id: ConnectionId, connection: &Connection) -> Result<()> {
        self.write(|db| {
            let sql = "UPDATE conversations SET options = json_set(options, '$.route', json(?)) WHERE options ->> '$.route.saved' = ?";
            db.execute(sql, params![self.json(&Route::Named(connection.clone())), id])?;
            db.execute("DELETE FROM connections WHERE id = ?", [id]).map(drop)
        })
    }

    pub fn save_connection(&self, id: Option<ConnectionId>, saved: &Saved) -> Result<ConnectionId> {
        self.write(|db| {
            db.query_row("REPLACE INTO connections VALUES (?, ?) RETURNING id", params![id, self.json(saved)], |row| {
                row.get(0)
            })
        })
    }
}
