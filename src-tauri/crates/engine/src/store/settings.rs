//! Small values that belong to no conversation.

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Store, parsed};
use crate::Result;

impl Store {
    pub fn setting<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.rows("SELECT value FROM settings WHERE name = ?", [name], |row| parsed(row, 0))?.pop())
    }

    pub fn set_setting(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write_lightly(|db| {
            db.execute("REPLACE INTO settings VALUES (?, ?)", params![name, self.json(value)]).map(drop)
        })
    }
}
