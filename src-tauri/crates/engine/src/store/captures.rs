//! Captures and their recordings.

use rusqlite::params;

use super::{Store, parsed};
use crate::capture::{Capture, Captured, Summary};
use crate::recording::Recording;
use crate::{AttemptId, CaptureId, Result, now};

impl Store {
    /// With no `capture`, it starts one called `name`, so that none is ever empty.
    pub fn add_captured(
        &self,
        capture: Option<CaptureId>,
        name: &str,
        summary: &Summary,
        mut recording: Recording,
        request: &str,
    ) -> Result<CaptureId> {
        self.secrets.mask_bytes(&mut recording.body);
        self.write_lightly(|db| {
            let begin = || {
                db.query_row(
                    "INSERT INTO captures (name, created_at) VALUES (?, ?) RETURNING id",
                    params![name, now()],
                    |row| row.get(0),
                )
            };
            let capture = capture.map_or_else(begin, Ok)?;
            let id = AttemptId(self.begin_recording(db, &recording.sent, request)?);
            self.add_batch(db, id, &recording, &recording.chunks, &recording.body)?;
            let sql = "INSERT INTO captured (id, capture, broken, summary) VALUES (?, ?, ?, ?)";
            db.prepare_cached(sql)?.execute(params![id, capture, summary.broken, self.json(summary)])?;
            Ok(capture)
        })
    }

    pub fn captures(&self) -> Result<Vec<Capture>> {
        let sql = "SELECT capture, name, count(*), sum(broken) FROM captured JOIN captures ON capture = captures.id GROUP BY capture ORDER BY capture DESC";
        self.rows(sql, [], |row| {
            Ok(Capture { id: row.get(0)?, name: row.get(1)?, responses: row.get(2)?, broken: row.get(3)? })
        })
    }

    pub fn captured(&self, id: CaptureId) -> Result<Vec<Captured>> {
        let sql = "SELECT id, summary FROM captured WHERE capture = ? ORDER BY id";
        self.rows(sql, [id], |row| Ok(Captured { id: row.get(0)?, summary: parsed(row, 1)? }))
    }

    pub fn delete_capture(&self, id: CaptureId) -> Result<()> {
        self.write(|db| {
            let of_capture = "IN (SELECT id FROM captured WHERE capture = ?)";
            db.execute(&format!("DELETE FROM batches WHERE recording {of_capture}"), [id])?;
            db.execute(&format!("DELETE FROM recordings WHERE id {of_capture}"), [id])?;
            db.execute("DELETE FROM captures WHERE id = ?", [id])?;
            db.execute(
                "DELETE FROM pieces WHERE id NOT IN (SELECT value FROM recordings, json_each(request_pieces))",
                [],
            )
            .map(drop)
        })
    }
}
