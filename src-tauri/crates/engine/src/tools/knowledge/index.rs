//! The index of every document's passages, and their ranking.

use std::collections::HashMap;

use rusqlite::{Connection, params};

use super::passages::{Format, passages};
use super::query::Query;
use crate::search_terms::indexable;

/// A row's id is its document's serial, and then this many bits for its place in that document.
const PASSAGE_BITS: u32 = 24;
/// What a document's second-best passage adds to its best, so that a page on the subject beats a passing mention.
const SECOND_PASSAGE: f64 = 0.25;

pub struct PassageIndex {
    database: Connection,
    /// By serial: each one's id, and how many passages it has.
    documents: HashMap<i64, (String, i64)>,
    next_serial: i64,
}

/// A document's best passage.
pub struct Hit {
    pub doc_id: String,
    pub passage: usize,
    /// The query's words that it lacks.
    pub missing: Vec<String>,
}

/// What is known of one passage.
#[derive(Clone, Copy, Default)]
struct Evidence {
    /// A bit for each term that it has.
    terms: u64,
    /// The sum of those terms' rarity.
    rarity: f64,
    bm25: f64,
    has_whole: bool,
}

/// The members are in the order of their weight.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Rank {
    has_whole: bool,
    has_all: bool,
    score: f64,
}

impl PassageIndex {
    pub fn new() -> rusqlite::Result<Self> {
        let database = Connection::open_in_memory()?;
        database.execute_batch(
            "CREATE VIRTUAL TABLE passages USING fts5(context, heading, body, tokenize = 'porter unicode61',
             content = '', contentless_delete = 1)",
        )?;
        Ok(Self { database, documents: HashMap::new(), next_serial: 0 })
    }

    /// Removes documents by their serial, and adds others by their id and text. Returns the serials of those.
    pub fn change(
        &mut self,
        removed: impl Iterator<Item = i64>,
        added: impl Iterator<Item = (String, String)>,
    ) -> rusqlite::Result<HashMap<String, i64>> {
        let transaction = self.database.unchecked_transaction()?;
        let mut delete = transaction.prepare("DELETE FROM passages WHERE rowid = ?")?;
        for serial in removed {
            for passage in 0..self.documents.remove(&serial).map_or(0, |(_, count)| count) {
                delete.execute([serial << PASSAGE_BITS | passage])?;
            }
        }
        let mut insert =
            transaction.prepare("INSERT INTO passages (rowid, context, heading, body) VALUES (?, ?, ?, ?)")?;
        let mut serials = HashMap::new();
        for (doc_id, text) in added {
            let serial = self.next_serial;
            self.next_serial += 1;
            let name = doc_id.rsplit_once('.').map_or(doc_id.as_str(), |(name, _)| name);
            let mut count = 0;
            for passage in passages(&text, Format::of(&doc_id)) {
                // A heading, like the file's name, speaks most for the passage right under it.
                let (mut context, mut heading) = (passage.headings, Vec::new());
                heading.extend(context.drain(passage.inherited..));
                if count == 0 {
                    heading.push(&doc_id)
                } else {
                    context.push(name)
                }
                let [context, heading, body] =
                    [context.join("\n"), heading.join("\n"), without_link_targets(&passage.text)]
                        .map(|text| indexable(&text));
                insert.execute(params![serial << PASSAGE_BITS | count, context, heading, body])?;
                count += 1;
            }
            serials.insert(doc_id.clone(), serial);
            self.documents.insert(serial, (doc_id, count));
        }
        drop((delete, insert));
        transaction.commit().map(|()| serials)
    }

    pub fn search(&self, query: &Query, limit: usize) -> rusqlite::Result<Vec<Hit>> {
        let (evidence, rarity) = self.evidence(query)?;
        // By document: its best passage, and the score of its second best.
        let mut best: HashMap<i64, (Rank, i64, f64)> = HashMap::new();
        for (row, found) in &evidence {
            let has_all = found.terms.count_ones() as usize == query.terms.len();
            let score = found.bm25 * (found.rarity / rarity).powi(2);
            let rank = Rank { has_whole: found.has_whole, has_all, score };
            let Some((top, top_row, second)) = best.get_mut(&(row >> PASSAGE_BITS)) else {
                best.insert(row >> PASSAGE_BITS, (rank, *row, 0.0));
                continue;
            };
            if (rank, -row) > (*top, -*top_row) {
                (*second, *top, *top_row) = (second.max(top.score), rank, *row);
            } else {
                *second = second.max(score);
            }
        }
        let ranked = best.into_iter().filter_map(|(serial, (rank, row, second))| {
            let score = rank.score + SECOND_PASSAGE * second.min(rank.score);
            Some((Rank { score, ..rank }, &self.documents.get(&serial)?.0, row))
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_by(|(a, a_id, _), (b, b_id, _)| {
            let by_kind = (b.has_whole, b.has_all).cmp(&(a.has_whole, a.has_all));
            by_kind.then(b.score.total_cmp(&a.score)).then(a_id.cmp(b_id))
        });
        let hit = |(_, doc_id, row): (Rank, &String, i64)| Hit {
            doc_id: doc_id.clone(),
            passage: (row % (1 << PASSAGE_BITS)) as usize,
            missing: missing_words(query, evidence[&row].terms),
        };
        Ok(ranked.into_iter().take(limit).map(hit).collect())
    }

    /// By row, with the rarity of all the terms together.
    fn evidence(&self, query: &Query) -> rusqlite::Result<(HashMap<i64, Evidence>, f64)> {
        let sql = "SELECT rowid, -bm25(passages, 1, 4, 1) FROM passages WHERE passages MATCH ?";
        let mut statement = self.database.prepare_cached(sql)?;
        let mut matches = |expression: &str| -> rusqlite::Result<Vec<(i64, f64)>> {
            statement.query_map([expression], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
        };
        let passages = self.documents.values().map(|(_, count)| count).sum::<i64>() as f64;
        let (mut evidence, mut all_rarity) = (HashMap::<i64, Evidence>::new(), 0.0);
        for (bit, term) in query.terms.iter().enumerate() {
            let rows = matches(&term.expression)?;
            let rarity = (1.0 + passages / rows.len().max(1) as f64).ln();
            all_rarity += rarity;
            for (row, bm25) in rows {
                let found = evidence.entry(row).or_default();
                found.terms |= 1 << bit;
                found.rarity += rarity;
                found.bm25 += bm25;
            }
        }
        for pair in &query.pairs {
            for (row, bm25) in matches(pair)? {
                evidence.entry(row).and_modify(|found| found.bm25 += bm25 / 2.0);
            }
        }
        if let Some(whole) = &query.whole {
            for (row, _) in matches(whole)? {
                evidence.entry(row).and_modify(|found| found.has_whole = true);
            }
        }
        Ok((evidence, all_rarity))
    }
}

/// Those of which no piece is among the terms that were found.
fn missing_words(query: &Query, found: u64) -> Vec<String> {
    let terms: Vec<_> = query.terms.iter().enumerate().map(|(bit, term)| (&term.word, found >> bit & 1 == 1)).collect();
    let words = terms.chunk_by(|(one, _), (next, _)| one == next);
    words.filter(|pieces| pieces.iter().all(|(_, is_found)| !is_found)).map(|pieces| pieces[0].0.clone()).collect()
}

/// A link to a page on a subject does not make a passage one about it.
fn without_link_targets(text: &str) -> String {
    let mut pieces = text.split("](");
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let link = piece.split_once(')').filter(|(target, _)| target.starts_with('#') || target.contains(".md"));
        kept.extend([" ", link.map_or(piece, |(_, rest)| rest)]);
    }
    kept
}
