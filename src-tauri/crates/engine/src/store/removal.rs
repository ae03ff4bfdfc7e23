//! Removes captures, conversations and traffic past the budget, in transactions so short that nobody waits for one.
//!
//! What is to go is marked first. Each unit of work then leaves the store whole, so anyone can finish a removal.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::{OptionalExtension, Params, Transaction, params};

use super::database::Database;
use crate::error::Result;
use crate::id::{CaptureId, ConversationId};

/// A step ends after this long, or after so many units, since its commit takes time too.
const STEP: Duration = Duration::from_millis(12);
const STEP_UNITS: usize = 256;
/// Long enough for a waiting process to try again.
const PAUSE: Duration = Duration::from_millis(4);
/// A tap's latest exchanges are never removed, so that it stays of use however full the budget is.
const LATEST_KEPT: u32 = 10;
const HIGHEST_WORTH: u32 = 2;

/// Whether there was anything to do.
type DidWork = rusqlite::Result<bool>;

#[derive(Clone)]
pub struct Removal {
    pub(super) database: Arc<Database>,
}

impl Removal {
    pub fn delete_capture(&self, id: CaptureId) -> Result<()> {
        self.database.write_captures(|db| db.execute("UPDATE captures SET purged = 1 WHERE id = ?", [id]))?;
        self.finish_removals()
    }

    /// Does nothing unless it is deleted.
    pub fn purge_conversation(&self, id: ConversationId) -> Result<()> {
        let sql = "UPDATE conversations SET purged = 1, head = NULL WHERE id = ? AND deleted_at NOT NULL";
        if self.database.write(|db| db.execute(sql, [id]))? > 0 {
            self.finish_removals()?;
            self.database.changes.announce();
        }
        Ok(())
    }

    /// Removes the least valuable unpinned tap traffic until recordings fit in `room`, none is left, or `go_on` says
    /// not to. Returns how many exchanges that was.
    pub fn remove_traffic(&self, room: u64, go_on: impl Fn() -> bool) -> Result<usize> {
        let (mut removed, mut announced) = (0, 0);
        loop {
            let has_more = self.step(|db| {
                if remove_marked(db)? {
                    return Ok(true);
                }
                let found = discard_least_valuable(db, room)?;
                removed += usize::from(found);
                Ok(found || shrink_file(db)?)
            })?;
            if std::mem::replace(&mut announced, removed) < removed {
                self.database.changes.announce_captures();
            }
            if !has_more || !go_on() {
                return Ok(removed);
            }
        }
    }

    pub(super) fn has_unfinished_removals(&self) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM discarded) OR EXISTS (SELECT 1 FROM captures WHERE purged)
            OR EXISTS (SELECT 1 FROM conversations WHERE purged)
            OR EXISTS (SELECT 1 FROM piece_uses WHERE uses = 0 AND kept_until = 0)";
        self.database.row("answer", sql, [], |row| row.get(0))
    }

    pub(super) fn finish_removals(&self) -> Result<()> {
        while self.step(|db| Ok(remove_marked(db)? || shrink_file(db)?))? {}
        Ok(())
    }

    /// One transaction, and then a pause for others if there is more to do.
    fn step(&self, mut unit: impl FnMut(&Transaction) -> DidWork) -> Result<bool> {
        let has_more = self.database.write_lightly(|db| {
            let began = Instant::now();
            for _ in 0..STEP_UNITS {
                if !unit(db)? {
                    return Ok(false);
                }
                if began.elapsed() >= STEP {
                    break;
                }
            }
            Ok(true)
        })?;
        if has_more {
            std::thread::sleep(PAUSE);
        }
        Ok(has_more)
    }
}

/// No piece may go while a request that uses it is uncounted, so counting comes first.
fn remove_marked(db: &Transaction) -> DidWork {
    Ok(count_uses(db)?
        || remove_pieces(db)?
        || remove_discarded(db)?
        || take_capture_apart(db)?
        || take_conversation_apart(db)?)
}

fn count_uses(db: &Transaction) -> DidWork {
    let Some(id) = find(db, "SELECT max(id) FROM recordings WHERE id <= (SELECT up_to FROM uncounted)", [])? else {
        return Ok(false);
    };
    let sql = "INSERT INTO piece_uses (piece, uses)
        SELECT value, 1 FROM recordings, json_each(request_pieces) WHERE recordings.id = ?
        ON CONFLICT DO UPDATE SET uses = uses + 1";
    change(db, sql, [id])?;
    change(db, "UPDATE uncounted SET up_to = ? - 1", [id])
}

fn remove_pieces(db: &Transaction) -> DidWork {
    let sql = "SELECT piece FROM piece_uses WHERE uses = 0 AND kept_until < unixepoch() LIMIT 1";
    let Some(id) = find(db, sql, [])? else { return Ok(false) };
    change(db, "DELETE FROM pieces WHERE id = ?", [id])
}

fn remove_discarded(db: &Transaction) -> DidWork {
    let Some(id) = find(db, "SELECT min(id) FROM discarded", [])? else { return Ok(false) };
    Ok(change(db, "DELETE FROM batches WHERE id = (SELECT min(id) FROM batches WHERE recording = ?)", [id])?
        || change(db, "DELETE FROM recordings WHERE id = ?", [id])?)
}

fn take_capture_apart(db: &Transaction) -> DidWork {
    let Some(capture) = find(db, "SELECT id FROM captures WHERE purged LIMIT 1", [])? else { return Ok(false) };
    match find(db, "SELECT min(id) FROM captured WHERE capture = ?", [capture])? {
        Some(id) => discard(db, "captured", id),
        None => change(db, "DELETE FROM captures WHERE id = ?", [capture]),
    }
}

/// From the latest message back, since messages and exchanges refer only to earlier ones.
fn take_conversation_apart(db: &Transaction) -> DidWork {
    let Some(id) = find(db, "SELECT id FROM conversations WHERE purged LIMIT 1", [])? else { return Ok(false) };
    let Some(message) = find(db, "SELECT max(id) FROM messages WHERE conversation = ?", [id])? else {
        let sql = "DELETE FROM blobs WHERE rowid = (SELECT min(rowid) FROM blobs WHERE conversation = ?)";
        return Ok(change(db, sql, [id])? || change(db, "DELETE FROM conversations WHERE id = ?", [id])?);
    };
    if let Some(exchange) = find(db, "SELECT min(id) FROM attempts WHERE parent = ?", [message])? {
        return discard(db, "attempts", exchange);
    }
    change(db, "DELETE FROM words WHERE rowid = ?", [message])?;
    change(db, "DELETE FROM messages WHERE id = ?", [message])
}

fn discard_least_valuable(db: &Transaction, room: u64) -> DidWork {
    if find(db, "SELECT bytes FROM recorded WHERE bytes > ?", [room as i64])?.is_none() {
        return Ok(false);
    }
    let sql = "SELECT min(oldest) FROM (
            SELECT id AS tap, running,
                (SELECT min(id) FROM captured WHERE capture = captures.id AND worth = ?1 AND pinned = 0) AS oldest
            FROM captures WHERE upstream NOT NULL
        ) WHERE NOT running OR oldest < (SELECT id FROM captured WHERE capture = tap ORDER BY id DESC LIMIT 1 OFFSET ?2)";
    for worth in 0..=HIGHEST_WORTH {
        if let Some(id) = find(db, sql, params![worth, LATEST_KEPT - 1])? {
            let sql =
                "UPDATE captures SET removed = removed + 1 WHERE id = (SELECT capture FROM captured WHERE id = ?)";
            change(db, sql, [id])?;
            return discard(db, "captured", id);
        }
    }
    Ok(false)
}

/// Takes a recording from the table that says what it belongs to.
fn discard(db: &Transaction, table: &'static str, id: i64) -> DidWork {
    change(db, &format!("DELETE FROM {table} WHERE id = ?"), [id])?;
    change(db, "INSERT INTO discarded VALUES (?)", [id])
}

/// Gives a few free pages back to the system. The pragma yields a row for each.
fn shrink_file(db: &Transaction) -> DidWork {
    let pages: Vec<()> =
        db.prepare("PRAGMA incremental_vacuum(2)")?.query_map([], |_| Ok(()))?.collect::<rusqlite::Result<_>>()?;
    Ok(!pages.is_empty())
}

fn find(db: &Transaction, sql: &str, params: impl Params) -> rusqlite::Result<Option<i64>> {
    Ok(db.prepare_cached(sql)?.query_row(params, |row| row.get(0)).optional()?.flatten())
}

fn change(db: &Transaction, sql: &str, params: impl Params) -> DidWork {
    Ok(db.prepare_cached(sql)?.execute(params)? > 0)
}

#[cfg(test)]
mod tests {
    use blockstop_recording::recording::{Recording, RequestHead};
    use blockstop_recording::summary::ExchangeSummary;

    use super::*;
    use crate::store::Store;

    #[test]
    fn a_deletion_that_was_cut_short_stays_hidden_and_is_finished_at_the_next_start() {
        let home = tempfile::tempdir().unwrap();
        let open = || Store::open(home.path(), Default::default(), Default::default()).unwrap();
        let store = open();
        let (capture, _lock) = store.captures.begin_tap("A tap", "http://127.0.0.1:9").unwrap();
        for request in ["one", "two"] {
            store
                .captures
                .begin_tapped(
                    capture,
                    &Recording::new(RequestHead::default()),
                    request,
                    &ExchangeSummary::default(),
                    &Default::default(),
                )
                .unwrap();
        }
        store
            .removal
            .database
            .write(|db| db.execute("UPDATE captures SET purged = 1", []).and_then(|_| remove_marked(db)))
            .unwrap();
        assert!(store.captures.all().unwrap().is_empty() && store.recordings.total_bytes().unwrap() > 0);

        let (_next, began) = (open(), Instant::now());
        while store.removal.has_unfinished_removals().unwrap() && began.elapsed().as_secs() < 60 {
            std::thread::sleep(PAUSE);
        }
        assert_eq!(store.recordings.total_bytes().unwrap(), 0);
    }
}
