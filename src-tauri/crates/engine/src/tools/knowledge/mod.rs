//! The knowledge base: ranked search of the passages in the folder's text files or, with no folder, in
//! Blockstop's own manual. The index lives in memory and catches up with the folder before each search.

mod index;
pub mod passages;
mod query;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use blockstop_wire::words::{count, excerpt};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::folder::Folder;
use crate::error::Result;
use index::{Hit, PassageIndex};
use passages::{Format, passages, title_of};
use query::Query;

const FILE_BYTES: usize = 8 << 20;
const MOST_RESULTS: u64 = 100;

macro_rules! pages {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/", $name)))),*] };
}

const MANUAL: &[(&str, &str)] = pages!("architecture.md" "browser.md" "chatting.md" "command-line.md" "demos.md" "developing.md" "findings.md" "formatting.md"
    "history.md" "importing.md" "inspecting.md" "mcp.md" "performance.md" "providers.md" "reproducing.md" "resending.md" "runs.md" "sharing.md" "storage.md" "tapping.md" "testing-agents.md" "tools.md");

/// It says what Blockstop is. Its picture cannot be shown, and its list of pages would match any query.
static README: LazyLock<String> = LazyLock::new(|| {
    let lines = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../README.md")).split_inclusive('\n');
    lines.take_while(|line| line.trim() != "## Manual").filter(|line| !line.starts_with("![")).collect()
});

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
    passages: PassageIndex,
    /// With its serial, unless it is no text or too large.
    known: HashMap<String, (Stamp, Option<i64>)>,
}

/// A document's best passage, as the model gets it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SearchResult {
    pub doc_id: String,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    pub snippet: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_words: Vec<String>,
}

impl SearchIndex {
    pub fn search(&self, folder: Option<&Folder>, text: &str, limit: u64) -> Result<String, String> {
        let query = Query::new(text).ok_or("The query has no word to search for.")?;
        let (hits, too_large) =
            self.ranked(folder, &query, limit).map_err(|error| format!("The search failed: {error}."))?;
        let results: Vec<_> = hits.into_iter().filter_map(|hit| SearchResult::of(hit, folder)).collect();
        let mut answer = json!({ "results": results });
        if too_large > 0 {
            answer["note"] = format!("{} over 8 MiB could not be searched.", count(too_large, "file")).into();
        }
        Ok(format!("{answer:#}"))
    }

    /// The best documents, and how many were too large to index.
    fn ranked(&self, folder: Option<&Folder>, query: &Query, limit: u64) -> rusqlite::Result<(Vec<Hit>, usize)> {
        let mut slot = self.0.lock();
        let mut indexed = slot.take().map_or_else(Indexed::new, Ok)?;
        indexed.catch_up(folder)?;
        let indexed = slot.insert(indexed);
        let too_large = indexed.known.values().filter(|((size, _), _)| *size > FILE_BYTES as u64).count();
        Ok((indexed.passages.search(query, limit.min(MOST_RESULTS) as usize)?, too_large))
    }
}

impl Indexed {
    fn new() -> rusqlite::Result<Self> {
        Ok(Self { passages: PassageIndex::new()?, known: HashMap::new() })
    }

    fn catch_up(&mut self, folder: Option<&Folder>) -> rusqlite::Result<()> {
        let mut present = stamps(folder);
        let outdated = self.known.extract_if(|doc_id, (stamp, _)| present.get(doc_id) != Some(stamp));
        let outdated: Vec<_> = outdated.filter_map(|(_, (_, serial))| serial).collect();
        present.retain(|doc_id, _| !self.known.contains_key(doc_id));
        let readable = present.iter().filter(|(_, (size, _))| *size <= FILE_BYTES as u64);
        let texts = readable.filter_map(|(doc_id, _)| Some((doc_id.clone(), document(folder, doc_id).ok()?)));
        let serials = self.passages.change(outdated.into_iter(), texts)?;
        for (doc_id, stamp) in present {
            let serial = serials.get(&doc_id).copied();
            self.known.insert(doc_id, (stamp, serial));
        }
        Ok(())
    }
}

impl SearchResult {
    /// The index keeps no text, so the document is read again.
    fn of(Hit { doc_id, passage, missing }: Hit, folder: Option<&Folder>) -> Option<Self> {
        let text = document(folder, &doc_id).ok()?;
        let mut passages = passages(&text, Format::of(&doc_id));
        let title = title_of(&passages).unwrap_or(&doc_id).to_owned();
        let passage = passages.drain(..).nth(passage)?;
        let section = passage.headings.last().filter(|heading| **heading != title).map(|heading| (*heading).to_owned());
        Some(Self { doc_id, title, section, snippet: passage.text, missing_words: missing })
    }
}

fn stamps(folder: Option<&Folder>) -> HashMap<String, Stamp> {
    let Some(folder) = folder else { return manual().map(|(name, _)| (name.to_owned(), (0, None))).collect() };
    let files = folder.public(|_| true).filter_map(|(path, entry)| {
        let found = entry.metadata().ok().filter(std::fs::Metadata::is_file)?;
        Some((path.into_os_string().into_string().ok()?, (found.len(), found.modified().ok())))
    });
    files.collect()
}

fn document(folder: Option<&Folder>, doc_id: &str) -> Result<String, String> {
    folder.map_or_else(|| manual_page(doc_id).map(str::to_owned), |folder| folder.read_text(doc_id, FILE_BYTES))
}

fn manual() -> impl Iterator<Item = (&'static str, &'static str)> {
    MANUAL.iter().copied().chain([("README.md", README.as_str())])
}

pub fn manual_page(doc_id: &str) -> Result<&'static str, String> {
    let page = manual().find(|(name, _)| *name == doc_id).map(|(_, text)| text);
    page.ok_or_else(|| format!("There is no document \"{}\". Use a doc_id from a search result.", excerpt(doc_id, 200)))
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
