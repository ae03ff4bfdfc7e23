//! Captures and their recordings.

use std::sync::Arc;

use blockstop_recording::clock::now;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::import::imported::SavedExchange;
use blockstop_recording::recording::Recording;
use blockstop_recording::resend::trial::Trial;
use blockstop_recording::summary::ExchangeSummary;
use blockstop_recording::thread::added::AddedMessages;
use blockstop_recording::thread::link::ThreadStep;
use rusqlite::{Transaction, params};

use super::batch::StoredBatch;
use super::database::{Database, parsed, unmasked};
use super::exchanges::ExchangeStore;
use super::locks::{Lock, LockTarget, Locks};
use super::recordings::RecordingStore;
use super::request_bodies::{RequestBodyStore, SplitRequest};
use crate::error::{Error, Result};
use crate::id::CaptureId;
use crate::saved::capture::{Capture, Captured};

const ROWS_AT_ONCE: usize = 2000;

#[derive(Clone)]
pub struct CaptureStore {
    pub(super) database: Arc<Database>,
    pub(super) locks: Locks,
    pub(super) exchanges: ExchangeStore,
    pub(super) recordings: RecordingStore,
    pub(super) request_bodies: RequestBodyStore,
}

impl CaptureStore {
    /// With no `capture`, it starts one called `name`, so that no import is ever empty.
    pub fn add_imported(
        &self,
        capture: Option<CaptureId>,
        name: &str,
        summary: &ExchangeSummary,
        mut kept: SavedExchange,
        step: &ThreadStep<ExchangeId>,
    ) -> Result<(CaptureId, ExchangeId)> {
        kept.recording.mask(self.database.secrets.known());
        let request = self.request_bodies.prepare(&kept.request)?;
        let mut batches = StoredBatch::batches(&kept.recording);
        let first = batches.next();
        let (capture, id) = self.database.write_lightly(|db| {
            let capture = capture.map_or_else(|| self.begin_capture(db, name, None), Ok)?;
            let id = self.begin_captured(db, capture, &kept.recording, &request, summary, step)?;
            kept.runs.iter().try_for_each(|(block, run)| self.exchanges.put_run(db, id, *block, run))?;
            first.iter().try_for_each(|packed| self.recordings.add_batch(db, id, packed))?;
            Ok((capture, id))
        })?;
        self.recordings.write_packed(id, batches)?;
        Ok((capture, id))
    }

    /// The lock is taken before the capture is marked as running, so recovery cannot come between.
    pub fn begin_tap(&self, name: &str, upstream: &str) -> Result<(CaptureId, Lock)> {
        let id = self.database.write_captures(|db| self.begin_capture(db, name, Some(upstream)))?;
        let lock = self.locks.try_lock(LockTarget::Capture(id))?.ok_or(Error::Recording)?;
        self.mark_running(id).map(|()| (id, lock))
    }

    /// For whoever holds its lock.
    pub fn mark_running(&self, id: CaptureId) -> Result<()> {
        self.database.write_captures(|db| db.execute("UPDATE captures SET running = 1 WHERE id = ?", [id]).map(drop))
    }

    /// A tap that saw nothing leaves nothing.
    pub fn mark_ended(&self, id: CaptureId) -> Result<()> {
        self.database.write_captures(|db| {
            db.execute("UPDATE captures SET running = 0 WHERE id = ?", [id])?;
            db.execute("DELETE FROM captures WHERE id = ?1 AND revision = 0 AND upstream NOT NULL", [id]).map(drop)
        })
    }

    pub fn running(&self) -> Result<Vec<CaptureId>> {
        self.database.rows("SELECT id FROM captures WHERE running", [], |row| row.get(0))
    }

    pub fn begin_tapped(
        &self,
        capture: CaptureId,
        recording: &Recording,
        request: &str,
        summary: &ExchangeSummary,
        step: &ThreadStep<ExchangeId>,
    ) -> Result<ExchangeId> {
        let request = self.request_bodies.prepare(request)?;
        self.database.write_captures(|db| self.begin_captured(db, capture, recording, &request, summary, step))
    }

    pub fn begin_trial(
        &self,
        capture: CaptureId,
        recording: &Recording,
        request: &str,
        summary: &ExchangeSummary,
        trial: &Trial,
    ) -> Result<ExchangeId> {
        let request = self.request_bodies.prepare(request)?;
        self.database.write_lightly(|db| {
            let id = self.begin_captured(db, capture, recording, &request, summary, &ThreadStep::default())?;
            self.put_trial(db, id, trial).map(|()| id)
        })
    }

    pub fn end_trial(&self, id: ExchangeId, summary: &ExchangeSummary, trial: &Trial) -> Result<()> {
        self.database
            .write_captures(|db| self.put_trial(db, id, trial).and_then(|()| self.put_summary(db, id, summary)))
    }

    pub fn count(&self, id: CaptureId) -> Result<u32> {
        self.database.row("capture", "SELECT count(*) FROM captured WHERE capture = ?", [id], |row| row.get(0))
    }

    pub fn set_summary(&self, id: ExchangeId, summary: &ExchangeSummary) -> Result<()> {
        self.database.write_captures(|db| self.put_summary(db, id, summary))
    }

    /// For a row that was stored with no link.
    pub fn link(&self, id: ExchangeId, summary: &ExchangeSummary, step: &ThreadStep<ExchangeId>) -> Result<()> {
        self.database.write_captures(|db| self.put_step(db, id, step).and_then(|()| self.put_summary(db, id, summary)))
    }

    pub fn added_by(&self, id: ExchangeId) -> Result<AddedMessages> {
        let sql = "SELECT added FROM added_messages WHERE id = ?";
        Ok(self.database.rows(sql, [id.row()], |row| parsed(row, 0))?.pop().unwrap_or_default())
    }

    pub fn pin(&self, id: ExchangeId, pinned: bool) -> Result<()> {
        self.database.write_captures(|db| {
            db.execute("UPDATE captured SET pinned = ? WHERE id = ?", params![pinned, id.row()])?;
            touch(db, id)
        })
    }

    pub fn rename(&self, id: CaptureId, name: &str) -> Result<()> {
        let name = self.database.secrets.mask(name.to_owned());
        self.database
            .write_captures(|db| db.execute("UPDATE captures SET name = ? WHERE id = ?", params![name, id]).map(drop))
    }

    pub fn all(&self) -> Result<Vec<Capture>> {
        let sql = "SELECT captures.id, name, count(capture), total(broken), upstream, running, removed, created_at,
                count(capture) - (SELECT count(*) FROM captured WHERE capture = captures.id AND non_model),
                EXISTS (SELECT 1 FROM resends WHERE capture = captures.id)
            FROM captures LEFT JOIN captured ON capture = captures.id WHERE NOT purged
            GROUP BY captures.id ORDER BY captures.id DESC";
        self.database.rows(sql, [], |row| {
            Ok(Capture {
                id: row.get(0)?,
                name: row.get(1)?,
                created_at: row.get(7)?,
                responses: row.get(2)?,
                requests: row.get(8)?,
                broken: row.get::<_, f64>(3)? as u32,
                upstream: row.get(4)?,
                is_resend: row.get(9)?,
                running: row.get(5)?,
                removed: row.get::<_, u32>(6)? as usize,
                notices: Vec::new(),
            })
        })
    }

    pub fn removed_from(&self, id: CaptureId) -> Result<u32> {
        self.database.row("capture", "SELECT removed FROM captures WHERE id = ? AND NOT purged", [id], |row| row.get(0))
    }

    pub fn changed_since(&self, id: CaptureId, revision: i64) -> Result<Vec<Captured>> {
        let sql = "SELECT id, revision, pinned, summary, link, trial FROM captured WHERE capture = ? AND revision > ?
            ORDER BY revision LIMIT ?";
        let mut all: Vec<Captured> = Vec::new();
        loop {
            let after = all.last().map_or(revision, |last| last.revision);
            let some = self.database.rows(sql, params![id, after, ROWS_AT_ONCE as i64], |row| {
                Ok(Captured {
                    id: parsed(row, 0)?,
                    revision: row.get(1)?,
                    pinned: row.get(2)?,
                    summary: parsed(row, 3)?,
                    link: parsed(row, 4)?,
                    trial: parsed(row, 5)?,
                })
            })?;
            let is_last = some.len() < ROWS_AT_ONCE;
            all.extend(some);
            if is_last {
                return Ok(all);
            }
        }
    }

    pub fn unfinished(&self, id: CaptureId) -> Result<Vec<(ExchangeId, ExchangeSummary, Option<Trial>)>> {
        let sql = "SELECT id, summary, trial FROM captured WHERE capture = ? AND worth IS NULL";
        self.database.rows(sql, [id], |row| Ok((parsed(row, 0)?, parsed(row, 1)?, parsed(row, 2)?)))
    }

    pub(super) fn begin_capture(
        &self,
        db: &Transaction,
        name: &str,
        upstream: Option<&str>,
    ) -> rusqlite::Result<CaptureId> {
        let upstream = upstream.map(|upstream| self.database.secrets.mask(upstream.to_owned()));
        let sql = "INSERT INTO captures (name, upstream, created_at) VALUES (?, ?, ?) RETURNING id";
        db.query_row(sql, params![name, upstream, now()], |row| row.get(0))
    }

    fn begin_captured(
        &self,
        db: &Transaction,
        capture: CaptureId,
        recording: &Recording,
        request: &SplitRequest,
        summary: &ExchangeSummary,
        step: &ThreadStep<ExchangeId>,
    ) -> rusqlite::Result<ExchangeId> {
        let id = self.recordings.add(db, recording, request)?;
        db.prepare_cached("INSERT INTO captured (id, capture) VALUES (?, ?)")?.execute(params![id.row(), capture])?;
        for (earlier, cited) in &step.follows {
            db.prepare_cached("UPDATE captured SET follower = ?, cited = ? WHERE id = ?")?.execute(params![
                id.row(),
                cited,
                earlier.row()
            ])?;
        }
        self.put_step(db, id, step)?;
        self.put_summary(db, id, summary).map(|()| id)
    }

    fn put_step(&self, db: &Transaction, id: ExchangeId, step: &ThreadStep<ExchangeId>) -> rusqlite::Result<()> {
        db.prepare_cached("UPDATE captured SET link = ? WHERE id = ?")?
            .execute(params![unmasked(&step.link), id.row()])?;
        if step.added != AddedMessages::default() {
            let sql = "INSERT OR IGNORE INTO added_messages SELECT id, ? FROM captured WHERE id = ?";
            db.prepare_cached(sql)?.execute(params![self.database.json(&step.added), id.row()])?;
        }
        Ok(())
    }

    fn put_trial(&self, db: &Transaction, id: ExchangeId, trial: &Trial) -> rusqlite::Result<()> {
        let sql = "UPDATE captured SET trial = ? WHERE id = ?";
        db.prepare_cached(sql)?.execute(params![self.database.json(trial), id.row()]).map(drop)
    }

    fn put_summary(&self, db: &Transaction, id: ExchangeId, summary: &ExchangeSummary) -> rusqlite::Result<()> {
        let healthy = summary.ending.is_some() && !summary.odd;
        db.prepare_cached("UPDATE captured SET broken = ?, healthy = ?, non_model = ?, summary = ? WHERE id = ?")?
            .execute(params![summary.broken, healthy, summary.is_non_model, self.database.json(summary), id.row()])?;
        touch(db, id)
    }
}

/// Gives a row its capture's next revision.
fn touch(db: &Transaction, id: ExchangeId) -> rusqlite::Result<()> {
    let sql = "UPDATE captures SET revision = revision + 1 WHERE id = (SELECT capture FROM captured WHERE id = ?)";
    db.prepare_cached(sql)?.execute([id.row()])?;
    let sql = "UPDATE captured SET revision = (SELECT revision FROM captures WHERE id = capture) WHERE id = ?";
    db.prepare_cached(sql)?.execute([id.row()]).map(drop)
}
