//! The search index of captures. An exchange leaves it with its row in `captured`.

use std::sync::Arc;

use blockstop_recording::id::ExchangeId;
use rusqlite::params;

use super::database::{Database, parsed, unmasked};
use crate::error::Result;
use crate::id::CaptureId;
use crate::search_terms::indexable;

#[derive(Clone)]
pub struct CaptureIndex {
    pub(super) database: Arc<Database>,
}

pub struct UnindexedExchange {
    pub id: ExchangeId,
    pub is_first_of_capture: bool,
}

pub struct MatchingExchange {
    pub capture: CaptureId,
    pub id: ExchangeId,
    /// Such as `request 2`.
    pub source: String,
    pub text: String,
}

impl CaptureIndex {
    /// Those that have ended, newest first.
    pub fn unindexed(&self, most: u32) -> Result<Vec<UnindexedExchange>> {
        let sql = "SELECT this.id, this.id = (SELECT min(id) FROM captured WHERE capture = this.capture)
            FROM captured AS this CROSS JOIN recordings USING (id)
            WHERE NOT searchable AND close != 'null' ORDER BY this.id DESC LIMIT ?";
        self.database
            .rows(sql, [most], |row| Ok(UnindexedExchange { id: parsed(row, 0)?, is_first_of_capture: row.get(1)? }))
    }

    /// Passes over one that has been removed meanwhile, or indexed by another program.
    pub fn add(&self, texts: Vec<(ExchangeId, String)>) -> Result<()> {
        let masked = texts.into_iter().map(|(id, text)| (id.row(), self.database.secrets.mask(text)));
        let rows: Vec<_> = masked.map(|(id, text)| (id, indexable(&text), text)).collect();
        self.database.write_lightly(|db| {
            for (id, words, text) in rows {
                let mark = "UPDATE captured SET searchable = 1 WHERE id = ? AND NOT searchable";
                if db.prepare_cached(mark)?.execute([id])? > 0 && !text.is_empty() {
                    db.prepare_cached("INSERT INTO captured_text VALUES (?, ?)")?.execute(params![id, text])?;
                    db.prepare_cached("INSERT INTO captured_words (rowid, text) VALUES (?, ?)")?
                        .execute(params![id, words])?;
                }
            }
            Ok(())
        })
    }

    /// Newest first.
    pub fn matching(&self, expression: &str, among: &[CaptureId], most: u32) -> Result<Vec<MatchingExchange>> {
        let sql = "SELECT capture, captured.id, summary ->> 'source', captured_text.text
            FROM captured_words CROSS JOIN captured ON captured.id = captured_words.rowid CROSS JOIN captured_text USING (id)
            WHERE captured_words MATCH ? AND capture IN (SELECT value FROM json_each(?))
            ORDER BY captured_words.rowid DESC LIMIT ?";
        self.database.rows(sql, params![expression, unmasked(&among), most], |row| {
            Ok(MatchingExchange { capture: row.get(0)?, id: parsed(row, 1)?, source: row.get(2)?, text: row.get(3)? })
        })
    }
}
