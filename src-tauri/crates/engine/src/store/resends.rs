//! A resend's request and its variants. Its replies are its capture's recordings.

use std::sync::Arc;

use blockstop_recording::id::ExchangeId;
use blockstop_recording::redact::credentials::without_credential_fields;
use blockstop_recording::resend::original::Original;
use blockstop_recording::resend::variant::{Variant, VariantId};
use rusqlite::{Transaction, params};

use super::captures::CaptureStore;
use super::database::{Database, parsed};
use crate::error::Result;
use crate::id::CaptureId;

#[derive(Clone)]
pub struct ResendStore {
    pub(super) database: Arc<Database>,
    pub(super) captures: CaptureStore,
}

impl ResendStore {
    /// The variants are numbered from 1.
    pub fn add(&self, original: &Original, from: Option<ExchangeId>, variants: &[Variant]) -> Result<CaptureId> {
        let body = self.database.secrets.mask(without_credential_fields(&original.body).into_owned());
        self.database.write_captures(|db| {
            let id = self.captures.begin_capture(db, &self.database.secrets.mask(original.title()), None)?;
            let values = params![id, from.and_then(ExchangeId::row), self.database.json(original), body];
            db.execute("INSERT INTO resends VALUES (?, ?, ?, ?)", values)?;
            variants.iter().try_for_each(|variant| self.insert_variant(db, id, variant).map(drop))?;
            Ok(id)
        })
    }

    /// Those that were made from this recording, and have sent nothing.
    pub fn unsent_from(&self, recording: ExchangeId) -> Result<Vec<CaptureId>> {
        let sql =
            "SELECT id FROM resends JOIN captures ON id = capture WHERE recording = ? AND revision = 0 AND NOT purged";
        self.database.rows(sql, [recording.row()], |row| row.get(0))
    }

    pub fn original(&self, id: CaptureId) -> Result<Original> {
        let sql = "SELECT original, body FROM resends WHERE capture = ?";
        self.database.row("resend", sql, [id], |row| Ok(Original { body: row.get(1)?, ..parsed(row, 0)? }))
    }

    pub fn variants(&self, id: CaptureId) -> Result<Vec<(VariantId, Variant)>> {
        let sql = "SELECT number, variant FROM variants WHERE capture = ? ORDER BY number";
        self.database.rows(sql, [id], |row| Ok((parsed(row, 0)?, parsed(row, 1)?)))
    }

    pub fn was_sent(&self, id: CaptureId, variant: VariantId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM captured WHERE capture = ? AND trial ->> 'variant' = ?)";
        self.database.row("variant", sql, params![id, variant.0], |row| row.get(0))
    }

    pub fn add_variant(&self, id: CaptureId, variant: &Variant) -> Result<VariantId> {
        self.database.write_captures(|db| self.insert_variant(db, id, variant))
    }

    pub fn set_variant(&self, id: CaptureId, number: VariantId, variant: &Variant) -> Result<()> {
        let sql = "UPDATE variants SET variant = ? WHERE capture = ? AND number = ?";
        self.database.write_captures(|db| db.execute(sql, params![self.database.json(variant), id, number.0]).map(drop))
    }

    pub fn remove_variant(&self, id: CaptureId, number: VariantId) -> Result<()> {
        let sql = "DELETE FROM variants WHERE capture = ? AND number = ?";
        self.database.write_captures(|db| db.execute(sql, params![id, number.0]).map(drop))
    }

    fn insert_variant(&self, db: &Transaction, id: CaptureId, variant: &Variant) -> rusqlite::Result<VariantId> {
        let sql = "INSERT INTO variants SELECT ?1, coalesce(max(number), 0) + 1, ?2 FROM variants WHERE capture = ?1
            RETURNING number";
        db.query_row(sql, params![id, self.database.json(variant)], |row| parsed(row, 0))
    }
}
