//! The knowledge base: ranked full-text search over the folder's text files or, with no folder, over
//! Blockstop's own manual. The index lives in memory and catches up with the folder before each search.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use blockstop_wire::words::{count, excerpt};
use parking_lot::Mutex;
use rusqlite::{Connection, params};
use serde_json::json;

use super::folder::Folder;
use crate::error::Result;
use crate::search_terms::{SearchQuery, fold_case, indexable};

const FILE_BYTES: usize = 8 << 20;
const MOST_RESULTS: u64 = 100;

macro_rules! pages {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/", $name)))),*] };
}

const MANUAL: &[(&str, &str)] = pages!("architecture.md" "browser.md" "chatting.md" "command-line.md" "demos.md" "developing.md" "findings.md" "formatting.md"
    "history.md" "importing.md" "inspecting.md" "mcp.md" "performance.md" "providers.md" "reproducing.md" "resending.md" "runs.md" "sharing.md" "storage.md" "tapping.md" "testing-agents.md" "tools.md");

/// The index of the folder that was last used.
#[derive(Default)]
pub struct SearchIndexes(Mutex<(Option<PathBuf>, Arc<SearchIndex>)>);

impl SearchIndexes {
    pub fn of(&self, folder: Option<&Path>) -> Arc<SearchIndex> {
        let mut last = self.0.lock();
        if last.0.as_deref() != folder {
            *last = (folder.map(Path::to_owned), Arc::default());
        }
        last.1.clone()
    }
}

#[derive(Default)]
pub struct SearchIndex(Mutex<Option<Indexed>>);

/// A document's size and modification time, which say whether it needs indexing again.
type Stamp = (u64, Option<SystemTime>);

struct Indexed {
    database: Connection,
    /// With its row, unless it is no text or too large.
    known: HashMap<String, (Stamp, Option<i64>)>,
}

impl SearchIndex {
    pub fn search(&self, folder: Option<&Folder>, text: &str, limit: u64) -> Result<String, String> {
        let query = SearchQuery::new(text);
        if query.terms.is_empty() {
            return Err("The query has no word to search for.".into());
        }
        let (found, too_large) =
            self.ranked(folder, &query, limit).map_err(|error| format!("The search failed: {error}."))?;
        let results = found.iter().filter_map(|doc_id| {
            let text = document(folder, doc_id).ok()?;
            Some(json!({ "doc_id": doc_id, "title": title(doc_id, &text), "snippet": snippet(&text, &query) }))
        });
        let mut answer = json!({ "results": results.collect::<Vec<_>>() });
        if too_large > 0 {
            answer["note"] = format!("{} over 8 MiB could not be searched.", count(too_large, "file")).into();
        }
        Ok(format!("{answer:#}"))
    }

    /// The best documents, and how many were too large to index.
    fn ranked(
        &self,
        folder: Option<&Folder>,
        query: &SearchQuery,
        limit: u64,
    ) -> rusqlite::Result<(Vec<String>, usize)> {
        let mut slot = self.0.lock();
        let mut indexed = slot.take().map_or_else(Indexed::new, Ok)?;
        indexed.catch_up(folder)?;
        let indexed = slot.insert(indexed);
        let sql =
            "SELECT doc_id FROM documents WHERE documents MATCH ? ORDER BY bm25(documents, 0, 4, 1), doc_id LIMIT ?";
        let mut statement = indexed.database.prepare(sql)?;
        let found =
            statement.query_map(params![query.expression(), limit.min(MOST_RESULTS) as i64], |row| row.get(0))?;
        let too_large = indexed.known.values().filter(|((size, _), _)| *size > FILE_BYTES as u64).count();
        Ok((found.collect::<rusqlite::Result<_>>()?, too_large))
    }
}

impl Indexed {
    fn new() -> rusqlite::Result<Self> {
        let database = Connection::open_in_memory()?;
        database.execute_batch(
            "CREATE VIRTUAL TABLE documents USING fts5(doc_id UNINDEXED, title, body, tokenize = 'porter unicode61',
             content = '', contentless_delete = 1, contentless_unindexed = 1)",
        )?;
        Ok(Self { database, known: HashMap::new() })
    }

    fn catch_up(&mut self, folder: Option<&Folder>) -> rusqlite::Result<()> {
        let mut present = stamps(folder);
        let transaction = self.database.transaction()?;
        let outdated = self.known.extract_if(|doc_id, (stamp, _)| present.get(doc_id) != Some(stamp));
        for row in outdated.filter_map(|(_, (_, row))| row) {
            transaction.prepare_cached("DELETE FROM documents WHERE rowid = ?")?.execute([row])?;
        }
        present.retain(|doc_id, _| !self.known.contains_key(doc_id));
        for (doc_id, stamp) in present {
            let text = (stamp.0 <= FILE_BYTES as u64).then(|| document(folder, &doc_id).ok()).flatten();
            let row = text.map(|text| {
                let heading = indexable(&format!("{doc_id} {}", title(&doc_id, &text)));
                let mut insert = transaction.prepare_cached("INSERT INTO documents VALUES (?, ?, ?)")?;
                insert.insert(params![doc_id, heading, indexable(&text)])
            });
            self.known.insert(doc_id, (stamp, row.transpose()?));
        }
        transaction.commit()
    }
}

fn stamps(folder: Option<&Folder>) -> HashMap<String, Stamp> {
    let Some(folder) = folder else { return MANUAL.iter().map(|(name, _)| ((*name).to_owned(), (0, None))).collect() };
    let files = folder.public(|_| true).filter_map(|(path, entry)| {
        let found = entry.metadata().ok().filter(std::fs::Metadata::is_file)?;
        Some((path.into_os_string().into_string().ok()?, (found.len(), found.modified().ok())))
    });
    files.collect()
}

fn document(folder: Option<&Folder>, doc_id: &str) -> Result<String, String> {
    folder.map_or_else(|| manual_page(doc_id).map(str::to_owned), |folder| folder.read_text(doc_id, FILE_BYTES))
}

pub fn manual_page(doc_id: &str) -> Result<&'static str, String> {
    let page = MANUAL.iter().find(|(name, _)| *name == doc_id).map(|(_, text)| *text);
    page.ok_or_else(|| format!("There is no document \"{}\". Use a doc_id from a search result.", excerpt(doc_id, 200)))
}

/// A Markdown heading on the first line, or else the file's name.
fn title(doc_id: &str, text: &str) -> String {
    excerpt(text.trim_start().lines().next().and_then(|line| line.strip_prefix("# ")).unwrap_or(doc_id), 120)
}

/// The passage with the most of the query's terms in it, where a rarer term counts for more.
fn snippet(text: &str, query: &SearchQuery) -> String {
    const CHARS: usize = 400;
    let lines: Vec<_> = text.lines().collect();
    let paragraphs = lines.split(|line| line.trim().is_empty() || line.starts_with("# ") || line.starts_with("##"));
    let paragraphs: Vec<Vec<char>> = paragraphs.map(|lines| lines.join(" ").chars().collect()).collect();
    let passages: Vec<String> =
        paragraphs.iter().flat_map(|chars| chars.chunks(CHARS)).map(String::from_iter).collect();
    let folded: Vec<_> = passages.iter().map(|passage| fold_case(passage)).collect();
    let mut scores = vec![0.0; passages.len()];
    for term in &query.terms {
        let holders: Vec<_> = (0..folded.len()).filter(|at| folded[*at].contains(term.as_str())).collect();
        holders.iter().for_each(|at| scores[*at] += (1.0 + passages.len() as f64 / holders.len() as f64).ln());
    }
    let best = passages.iter().zip(scores).rev().max_by(|(_, a), (_, b)| a.total_cmp(b));
    excerpt(best.map_or(text, |(passage, _)| passage), CHARS)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_holds_every_page_of_the_docs() {
        let docs = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs")).unwrap();
        let names = docs.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut pages: Vec<_> = names.filter(|name| name.ends_with(".md")).collect();
        pages.sort();
        assert_eq!(pages, super::MANUAL.iter().map(|(name, _)| *name).collect::<Vec<_>>());
    }
}
