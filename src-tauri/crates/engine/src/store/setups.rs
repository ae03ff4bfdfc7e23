//! Saved set-ups.

use std::sync::Arc;

use rusqlite::params;

use super::conversations::options_json;
use super::database::{Database, parsed};
use crate::error::Result;
use crate::id::SetupId;
use crate::saved::options::ChatOptions;
use crate::saved::setup::SavedSetup;

pub struct SetupStore {
    pub(super) database: Arc<Database>,
}

impl SetupStore {
    /// Oldest first.
    pub fn all(&self) -> Result<Vec<SavedSetup>> {
        self.database.rows("SELECT id, name, options FROM setups ORDER BY id", [], |row| {
            Ok(SavedSetup { id: row.get(0)?, name: row.get(1)?, options: parsed(row, 2)? })
        })
    }

    pub fn has_prompt(&self, system: &str) -> Result<bool> {
        Ok(self.all()?.iter().any(|setup| setup.options.system == system))
    }

    /// With no `id`, adds one.
    pub fn save(&self, id: Option<SetupId>, name: &str, options: &ChatOptions) -> Result<()> {
        let secrets = &self.database.secrets;
        let values = params![id, secrets.mask(name.to_owned()), options_json(secrets, options)];
        self.database.write(|db| db.execute("REPLACE INTO setups VALUES (?, ?, ?)", values).map(drop))
    }

    pub fn delete(&self, id: SetupId) -> Result<()> {
        self.database.write(|db| db.execute("DELETE FROM setups WHERE id = ?", [id]).map(drop))
    }
}
