//! Saved connections.

use std::sync::Arc;

use rusqlite::params;

use super::conversations::TABLES_WITH_OPTIONS;
use super::database::{Database, parsed, unmasked};
use crate::error::Result;
use crate::id::ConnectionId;
use crate::saved::connection::{Connection, Route, SavedConnection};

#[derive(Clone)]
pub struct ConnectionStore {
    pub(super) database: Arc<Database>,
}

impl ConnectionStore {
    pub fn all(&self) -> Result<Vec<(ConnectionId, SavedConnection)>> {
        self.database
            .rows("SELECT id, saved FROM connections ORDER BY id", [], |row| Ok((row.get(0)?, parsed(row, 1)?)))
    }

    pub fn get(&self, id: ConnectionId) -> Result<SavedConnection> {
        self.database.row("connection", "SELECT saved FROM connections WHERE id = ?", [id], |row| parsed(row, 0))
    }

    /// Each conversation and set-up that used it gets a copy.
    pub fn delete(&self, id: ConnectionId, connection: &Connection) -> Result<()> {
        self.database.write(|db| {
            for table in TABLES_WITH_OPTIONS {
                let copy = "options = json_set(options, '$.route', json(?)) WHERE options ->> '$.route.saved' = ?";
                db.execute(
                    &format!("UPDATE {table} SET {copy}"),
                    params![unmasked(&Route::Named(connection.clone())), id],
                )?;
            }
            db.execute("DELETE FROM connections WHERE id = ?", [id]).map(drop)
        })
    }

    pub fn save(&self, id: Option<ConnectionId>, saved: &SavedConnection) -> Result<ConnectionId> {
        self.database.write(|db| {
            db.query_row("REPLACE INTO connections VALUES (?, ?) RETURNING id", params![id, unmasked(saved)], |row| {
                row.get(0)
            })
        })
    }
}
