//! Request bodies, which are split by content so that what requests share is stored once, compressed.

use std::ops::Range;
use std::sync::Arc;

use blockstop_recording::id::ExchangeId;
use blockstop_recording::redact::credentials::without_credential_fields;
use blockstop_wire::words::into_text;
use fastcdc::v2020::FastCDC;
use rusqlite::types::FromSqlError;
use rusqlite::{OptionalExtension, Transaction, params};
use sha2::{Digest, Sha256};
use zstd::bulk::{Compressor, Decompressor};

use super::batch::BATCH_BYTES;
use super::database::{Database, parsed};
use crate::error::Result;

const USUAL_PIECE_BYTES: usize = 4 << 10;
const LONGEST_PIECE_BYTES: usize = 64 << 10;
const PIECES_AT_ONCE: usize = BATCH_BYTES / USUAL_PIECE_BYTES;

/// A masked body, and its pieces. Making one takes no lock.
pub struct SplitRequest {
    pub body: String,
    pieces: Vec<BodyPiece>,
}

struct BodyPiece {
    span: Range<usize>,
    digest: [u8; 32],
}

impl SplitRequest {
    /// Stores the pieces that are new, and returns the ids of all.
    pub fn put(&self, db: &Transaction) -> rusqlite::Result<Vec<i64>> {
        self.put_some(db, &self.pieces)
    }

    fn put_some(&self, db: &Transaction, pieces: &[BodyPiece]) -> rusqlite::Result<Vec<i64>> {
        let mut find = db.prepare_cached("SELECT id FROM pieces WHERE digest = ?")?;
        let mut insert = db.prepare_cached("INSERT INTO pieces (digest, bytes, compressed) VALUES (?, ?, ?)")?;
        let mut compressor = Compressor::default();
        let put = |BodyPiece { span, digest }: &BodyPiece| {
            if let Some(known) = find.query_row([digest], |row| row.get(0)).optional()? {
                return Ok(known);
            }
            let plain = &self.body.as_bytes()[span.clone()];
            let packed = compressor.compress(plain).ok().filter(|packed| packed.len() < plain.len() * 3 / 4);
            insert.insert(params![digest, packed.as_deref().unwrap_or(plain), packed.is_some()])
        };
        pieces.iter().map(put).collect()
    }
}

#[derive(Clone)]
pub struct RequestBodyStore {
    pub(super) database: Arc<Database>,
}

impl RequestBodyStore {
    fn split_request(&self, body: &str) -> SplitRequest {
        let body = self.database.secrets.mask(without_credential_fields(body).into_owned());
        let pieces = FastCDC::new(body.as_bytes(), 1 << 10, USUAL_PIECE_BYTES, LONGEST_PIECE_BYTES).map(|piece| {
            let span = piece.offset..piece.offset + piece.length;
            BodyPiece { digest: Sha256::digest(&body.as_bytes()[span.clone()]).into(), span }
        });
        SplitRequest { pieces: pieces.collect(), body }
    }

    /// Splits a body, and stores all but the first of its pieces ahead of the recording if there are many.
    pub(super) fn prepare(&self, body: &str) -> Result<SplitRequest> {
        let request = self.split_request(body);
        for pieces in request.pieces.chunks(PIECES_AT_ONCE).skip(1) {
            self.database.write_lightly(|db| request.put_some(db, pieces))?;
        }
        Ok(request)
    }

    pub fn get(&self, id: ExchangeId) -> Result<String> {
        let sql = "SELECT request_pieces FROM recordings WHERE id = ?";
        let ids: Vec<i64> = self.database.rows(sql, [id.row()], |row| parsed(row, 0))?.pop().unwrap_or_default();
        let sql = "SELECT bytes, compressed FROM json_each(?) AS list JOIN pieces ON pieces.id = list.value ORDER BY list.key";
        let mut body = Vec::new();
        let (mut decompressor, mut plain) = (Decompressor::default(), Vec::with_capacity(LONGEST_PIECE_BYTES));
        for ids in ids.chunks(PIECES_AT_ONCE) {
            self.database.rows(sql, [self.database.json(&ids)], |row| {
                let mut bytes = row.get_ref(0)?.as_blob()?;
                if row.get(1)? {
                    decompressor.decompress_to_buffer(bytes, &mut plain).map_err(FromSqlError::other)?;
                    bytes = &plain;
                }
                body.extend_from_slice(bytes);
                Ok(())
            })?;
        }
        // The id of a piece that has been removed meanwhile may be another's by now.
        if !ids.is_empty() {
            self.database.row("recording", "SELECT 1 FROM recordings WHERE id = ?", [id.row()], |_| Ok(()))?;
        }
        Ok(into_text(body))
    }
}
