//! The bytes of attachments and of images in results. Each conversation has its own, so they go when it does.

use blockstop_wire::media::Attachment;
use rusqlite::{Transaction, params};

use super::Store;
use crate::{ConversationId, Result};

impl Store {
    pub fn add_blob(&self, id: ConversationId, about: &Attachment, bytes: &[u8]) -> Result<()> {
        self.write(|db| self.put_blob(db, id, about, bytes))
    }

    pub(super) fn put_blob(
        &self,
        db: &Transaction,
        id: ConversationId,
        about: &Attachment,
        bytes: &[u8],
    ) -> rusqlite::Result<()> {
        let masked = about.is_text().then(|| self.secrets.mask(String::from_utf8_lossy(bytes).into_owned()));
        let bytes = masked.as_ref().map_or(bytes, String::as_bytes);
        db.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)", params![about.digest, id, bytes]).map(drop)
    }

    pub fn blob(&self, digest: &str) -> Result<Vec<u8>> {
        self.row("attachment", "SELECT bytes FROM blobs WHERE digest = ? LIMIT 1", [digest], |row| row.get(0))
    }
}
