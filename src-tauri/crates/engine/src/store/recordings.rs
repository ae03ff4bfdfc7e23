//! Recordings, of chats and captures alike.

use std::sync::Arc;

use blockstop_recording::exchange::Exchange;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::recording::{Chunk, Recording, RequestHead, make_room};
use blockstop_recording::redact::old_keys::add_old_keys;
use rusqlite::types::FromSqlError;
use rusqlite::{Transaction, params};

use super::batch::{FlushPosition, StoredBatch};
use super::database::{Database, parsed};
use super::request_bodies::{RequestBodyStore, SplitRequest};
use crate::error::Result;
use crate::saved::capture::RecordingSet;

#[derive(Clone)]
pub struct RecordingStore {
    pub(super) database: Arc<Database>,
    pub(super) request_bodies: RequestBodyStore,
}

impl RecordingStore {
    /// The size of all recordings.
    pub fn total_bytes(&self) -> Result<u64> {
        self.database.row("total", "SELECT bytes FROM recorded", [], |row| Ok(row.get::<_, i64>(0)? as u64))
    }

    pub(super) fn add(
        &self,
        db: &Transaction,
        recording: &Recording,
        request: &SplitRequest,
    ) -> rusqlite::Result<ExchangeId> {
        let pieces = request.put(db)?;
        let sql = "INSERT INTO recordings (started_at, sent, remarks, origin, request_pieces, bytes, masked_across_events) VALUES (?, ?, ?, ?, ?, ?, 1)";
        let sent = self.database.json(&recording.sent);
        let remarks = self.database.json(&recording.remarks);
        db.prepare_cached(sql)?
            .insert(params![
                recording.started_at,
                sent,
                remarks,
                self.database.json(&recording.origin),
                self.database.json(&pieces),
                request.body.len() as i64
            ])
            .map(ExchangeId::Stored)
    }

    /// Writes what has been cleared since the last flush.
    pub fn flush(&self, id: ExchangeId, exchange: &Exchange, flushed: &mut FlushPosition) -> Result<()> {
        self.write_batch(id, &flushed.next_batch(exchange))
    }

    pub fn write_batch(&self, id: ExchangeId, batch: &Recording) -> Result<()> {
        self.write_packed(id, StoredBatch::batches(batch))
    }

    pub(super) fn write_packed<'a>(
        &self,
        id: ExchangeId,
        mut batches: impl Iterator<Item = StoredBatch<'a>>,
    ) -> Result<()> {
        batches.try_for_each(|packed| self.database.write_lightly(|db| self.add_batch(db, id, &packed)))
    }

    pub(super) fn add_batch(&self, db: &Transaction, id: ExchangeId, packed: &StoredBatch) -> rusqlite::Result<()> {
        let StoredBatch { of, chunks, body, compressed, is_last } = packed;
        let chunks =
            chunks.iter().flat_map(|chunk| chunk.end.to_le_bytes().into_iter().chain(chunk.micros.to_le_bytes()));
        let close = of.close.as_ref().filter(|_| *is_last);
        db.prepare_cached("UPDATE recordings SET head = ?, close = ?, remarks = ? WHERE id = ?")?.execute(params![
            self.database.json(&of.head),
            self.database.json(&close),
            self.database.json(&of.remarks),
            id.row()
        ])?;
        db.prepare_cached("INSERT INTO batches (recording, chunks, bytes, compressed) VALUES (?, ?, ?, ?)")?
            .execute(params![
                id.row(),
                chunks.collect::<Vec<u8>>(),
                compressed.as_deref().unwrap_or(body),
                compressed.is_some()
            ])
            .map(drop)
    }

    pub fn get(&self, id: ExchangeId) -> Result<Recording> {
        let mut recording = self.database.row(
            "recording",
            "SELECT sent, head, close, started_at, remarks, origin FROM recordings WHERE id = ?",
            [id.row()],
            |row| {
                Ok(Recording {
                    head: parsed(row, 1)?,
                    close: parsed(row, 2)?,
                    started_at: row.get(3)?,
                    remarks: parsed(row, 4)?,
                    origin: parsed(row, 5)?,
                    ..Recording::new(parsed(row, 0)?)
                })
            },
        )?;
        let batches: Vec<i64> =
            self.database
                .rows("SELECT id FROM batches WHERE recording = ? ORDER BY id", [id.row()], |row| row.get(0))?;
        for batch in batches {
            let sql = "SELECT chunks, bytes, compressed FROM batches WHERE id = ? AND recording = ?";
            let (mut bytes, is_compressed): (Vec<u8>, bool) =
                self.database.row("recording", sql, params![batch, id.row()], |row| {
                    let (chunks, _) = row.get_ref(0)?.as_blob()?.as_chunks::<12>();
                    recording.chunks.extend(chunks.iter().map(|&[a, b, c, d, ref micros @ ..]| Chunk {
                        end: u32::from_le_bytes([a, b, c, d]),
                        micros: u64::from_le_bytes(*micros),
                    }));
                    Ok((row.get(1)?, row.get(2)?))
                })?;
            if is_compressed {
                bytes =
                    zstd::decode_all(&bytes[..]).map_err(|error| rusqlite::Error::from(FromSqlError::other(error)))?;
            }
            make_room(&mut recording.body, bytes.len());
            recording.body.extend_from_slice(&bytes);
        }
        self.mask_old_fragments(id, &mut recording)?;
        Ok(recording)
    }

    pub fn request_head(&self, id: ExchangeId) -> Result<RequestHead> {
        self.database.row("recording", "SELECT sent FROM recordings WHERE id = ?", [id.row()], |row| parsed(row, 0))
    }

    pub fn ids(&self, which: RecordingSet) -> Result<Vec<ExchangeId>> {
        let (sql, id) = match which {
            RecordingSet::One(id) => return Ok(vec![id]),
            RecordingSet::Capture(id) => ("SELECT id FROM captured WHERE capture = ? ORDER BY id", id.0),
            RecordingSet::Conversation(id) => ("SELECT id FROM attempts WHERE conversation = ? ORDER BY id", id.0),
        };
        self.database.rows(sql, [id], |row| parsed(row, 0))
    }

    /// What a sentence calls a recording, such as `request 2`.
    pub fn name_of(&self, id: ExchangeId) -> Result<String> {
        let sql = "SELECT summary ->> 'source' FROM captured WHERE id = ?1 UNION SELECT 'request ' || number FROM attempts WHERE id = ?1";
        self.database.row("recording", sql, [id.row()], |row| row.get(0))
    }

    /// The name of the capture or the chat that it is in.
    pub fn owner_of(&self, id: ExchangeId) -> Result<String> {
        let sql = "SELECT name FROM captured JOIN captures ON captures.id = capture WHERE captured.id = ?1 UNION
            SELECT title FROM attempts JOIN conversations ON conversations.id = conversation WHERE attempts.id = ?1";
        self.database.row("recording", sql, [id.row()], |row| row.get(0))
    }

    /// The recording whose request carried this one's results back.
    pub fn follower_of(&self, id: ExchangeId) -> Result<Option<ExchangeId>> {
        let sql = "SELECT follower FROM captured WHERE id = ?1 UNION
            SELECT min(later.id) FROM attempts AS this JOIN attempts AS later USING (conversation)
                JOIN messages AS last ON last.id = later.parent LEFT JOIN messages AS earlier ON earlier.id = last.parent
                WHERE this.id = ?1 AND later.id > ?1 AND ?1 IN (last.attempt, earlier.attempt)";
        Ok(self
            .database
            .rows(sql, [id.row()], |row| parsed::<Option<ExchangeId>>(row, 0))?
            .into_iter()
            .flatten()
            .next())
    }

    /// The last one before it in its thread, or in its chat.
    pub fn previous_of(&self, id: ExchangeId) -> Result<Option<ExchangeId>> {
        let sql = "SELECT coalesce(
            (SELECT earlier.id FROM captured AS this JOIN captured AS earlier
                ON earlier.id = coalesce(this.link ->> 'continues', this.link ->> 'retries', this.link ->> 'compacted')
                WHERE this.id = ?1),
            (SELECT max(id) FROM attempts WHERE id < ?1 AND conversation = (SELECT conversation FROM attempts WHERE id = ?1)))";
        self.database.row("recording", sql, [id.row()], |row| parsed(row, 0))
    }

    pub(super) fn mask_old_fragments(&self, id: ExchangeId, recording: &mut Recording) -> Result<()> {
        let sql = "SELECT masked_across_events FROM recordings WHERE id = ?";
        if self.database.row("recording", sql, [id.row()], |row| row.get(0))? {
            return Ok(());
        }
        let mut copies: Vec<String> =
            self.database.rows("SELECT body FROM messages WHERE attempt = ?", [id.row()], |row| row.get(0))?;
        if copies.is_empty()
            && let Some(follower) = self.follower_of(id)?
        {
            copies.push(self.request_bodies.get(follower)?);
        }
        let mut keys = self.database.secrets.known();
        add_old_keys(Arc::make_mut(&mut keys), &recording.body, &copies.concat());
        recording.mask(keys);
        Ok(())
    }
}
