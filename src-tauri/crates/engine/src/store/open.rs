//! Opens the database and brings it up to date. After a failure nothing has been written to it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use blockstop_recording::clock::now;
use rusqlite::Connection;
use rusqlite_migration::{M, Migrations};

use super::checkpoint::{Checkpointer, LOG_BYTES};
use crate::error::{Error, Result};
use crate::private_files::{private_file, private_folder};

const MIGRATIONS: &[M] = &[
    M::up(include_str!("1.sql")),
    M::up(include_str!("2.sql")),
    M::up(include_str!("3.sql")),
    M::up(include_str!("4.sql")),
    M::up(include_str!("5.sql")),
    M::up(include_str!("6.sql")),
    M::up(include_str!("7.sql")),
    M::up(include_str!("8.sql")),
];
const FILE: &str = "blockstop.db";
/// SQLite's own waiting backs off to a tenth of a second, and would miss the pauses between another's transactions.
const RETRY_AFTER: Duration = Duration::from_millis(1);
const RETRIES: i32 = 10_000;

pub fn open(home: &Path) -> Result<(PathBuf, Connection, Checkpointer)> {
    let (home, _opening) = prepare(home).map_err(|cause| Error::DataFolder { path: home.to_owned(), cause })?;
    let path = home.join(FILE);
    let database = connect(&path, MIGRATIONS)?;
    let checkpointer =
        Checkpointer::open(&path).map_err(|cause| Error::DatabaseUnusable { path, cause: cause.to_string() })?;
    Ok((home, database, checkpointer))
}

/// Also takes a lock, so that two programs starting at once do not both migrate.
fn prepare(home: &Path) -> io::Result<(PathBuf, File)> {
    ["locks", "webview"].iter().try_for_each(|folder| private_folder(&home.join(folder)))?;
    let opening = private_file(&home.join("locks/open"))?;
    opening.lock()?;
    // Closing any handle on a database drops this process's SQLite locks, so leave an existing one be.
    if !home.join(FILE).exists() {
        private_file(&home.join(FILE))?;
    }
    Ok((home.canonicalize()?, opening))
}

fn connect(path: &Path, migrations: &[M]) -> Result<Connection> {
    let unusable =
        |cause: &dyn std::error::Error| Error::DatabaseUnusable { path: path.to_owned(), cause: cause.to_string() };
    let (mut database, found) = version(path).map_err(|error| unusable(&error))?;
    if found > migrations.len() {
        return Err(Error::DatabaseNewer { path: path.to_owned(), found, known: migrations.len() });
    }
    if (1..migrations.len()).contains(&found) {
        tracing::info!(from = found, to = migrations.len(), "migrating the store");
        let backup = path.with_extension(format!("format-{found}.{}.db", now()));
        private_file(&backup).map_err(|error| unusable(&error))?;
        database.execute("VACUUM INTO ?", [backup.to_string_lossy()]).map_err(|error| unusable(&error))?;
    }
    // These two can only be chosen for a new file, and setting them writes to any other.
    let new = if found == 0 { "PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL;" } else { "" };
    database
        .execute_batch(&format!(
            "{new} PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = FAST"
        ))
        .map_err(|error| unusable(&error))?;
    // Otherwise a long statement spills its undo log, with the text in it, to the system's temporary folder.
    database.pragma_update(None, "temp_store", "MEMORY").map_err(|error| unusable(&error))?;
    // SQLite's own checkpoint holds the store, so it is only for when writes leave ours no gap to finish in.
    database
        .execute_batch(&format!("PRAGMA journal_size_limit = {LOG_BYTES}; PRAGMA wal_autocheckpoint = 2000"))
        .map_err(|error| unusable(&error))?;
    database.set_prepared_statement_cache_capacity(96);
    Migrations::from_slice(migrations).to_latest(&mut database).map_err(|error| unusable(&error))?;
    Ok(database)
}

fn version(path: &Path) -> rusqlite::Result<(Connection, usize)> {
    let mut database = Connection::open(path)?;
    database.busy_handler(Some(|tries| {
        std::thread::sleep(RETRY_AFTER);
        tries < RETRIES
    }))?;
    let found: u32 = database.pragma_query_value(None, "user_version", |row| row.get(0))?;
    Ok((database, found as usize))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TWO: &[M] = &[M::up("CREATE TABLE a (x); INSERT INTO a VALUES (7)"), M::up("DROP TABLE a")];

    #[test]
    fn a_migration_backs_up_first() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(FILE);
        connect(&path, &TWO[..1]).unwrap();
        connect(&path, TWO).unwrap();
        let mut files = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
        let backup = files.find(|file| file.to_string_lossy().contains("format-1")).unwrap();
        assert_eq!(Connection::open(backup).unwrap().query_row("SELECT x FROM a", [], |row| row.get(0)), Ok(7));
    }

    #[test]
    fn a_newer_or_damaged_database_is_refused_and_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(FILE);
        connect(&path, TWO).unwrap();
        let before = std::fs::read(&path).unwrap();
        assert!(matches!(connect(&path, &TWO[..1]), Err(Error::DatabaseNewer { found: 2, known: 1, .. })));
        assert_eq!(std::fs::read(&path).unwrap(), before);

        std::fs::write(&path, "x".repeat(5000)).unwrap();
        assert!(connect(&path, TWO).unwrap_err().to_string().contains("not a database"));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "x".repeat(5000));
    }
}
