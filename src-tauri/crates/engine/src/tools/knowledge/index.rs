//! The index of every document's passages, and their ranking.

use std::collections::{HashMap, HashSet};

use rusqlite::{Connection, params};

use super::passages::{Format, Passage, passages, title_of};
use super::query::Query;
use crate::search_terms::indexable;

/// A row's id is its document's serial, and then this many bits for its place in that document.
const PASSAGE_BITS: u32 = 24;

const HEADING: &str = "heading";
/// What a term counts for in each place around a passage, and at most in its text.
const AROUND: [(&str, f64); 3] = [("title", 1.0), (HEADING, 1.0), ("context", 0.5)];
const IN_TEXT: f64 = 1.5;
/// What it counts for besides, in a heading that has nothing but the query's terms.
const FILLS_HEADING: f64 = 4.0;
/// A table's rows are about different things, so its words say less of it as a whole.
const IN_TABLE: f64 = 1.1;
/// The most that a term counts for by recurring in a document, so that a page on a subject beats a passing mention.
const IN_DOCUMENT: f64 = 1.5;
/// Two words that stand together as in the query count as a further term, of this weight.
const PAIR: f64 = 0.25;

pub struct PassageIndex {
    database: Connection,
    /// By serial.
    documents: HashMap<i64, Document>,
    next_serial: i64,
}

struct Document {
    id: String,
    passages: Vec<PassageShape>,
}

struct PassageShape {
    has_table: bool,
    /// How many terms the heading right above it has.
    heading_terms: u8,
}

/// A document's best passage.
pub struct Hit {
    pub doc_id: String,
    pub passage: usize,
    /// The query's words that it lacks.
    pub missing: Vec<String>,
}

#[derive(Default)]
struct Scores {
    /// By row.
    passages: HashMap<i64, PassageScore>,
    /// By serial.
    documents: HashMap<i64, f64>,
}

#[derive(Default)]
struct PassageScore {
    /// A bit for each term that it has.
    terms: u64,
    /// The sum of those terms' rarity.
    rarity: f64,
    /// How many of them its heading has, and the sum of their rarity.
    heading_terms: u8,
    heading_rarity: f64,
    score: f64,
}

impl PassageShape {
    fn of(passage: &Passage) -> Self {
        let heading = passage.headings[passage.inherited..].last().and_then(|heading| Query::new(heading));
        Self { has_table: passage.has_table(), heading_terms: heading.map_or(0, |heading| heading.terms.len() as u8) }
    }
}

impl PassageIndex {
    pub fn new() -> rusqlite::Result<Self> {
        let database = Connection::open_in_memory()?;
        // A larger `hashsize` means fewer segments to merge, which saves a quarter of the time for a large folder.
        database.execute_batch(
            "CREATE VIRTUAL TABLE passages USING fts5(title, heading, context, body, tokenize = 'porter unicode61',
             content = '', contentless_delete = 1);
             INSERT INTO passages (passages, rank) VALUES ('hashsize', 16777216)",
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
            for passage in 0..self.documents.remove(&serial).map_or(0, |document| document.passages.len() as i64) {
                delete.execute([serial << PASSAGE_BITS | passage])?;
            }
        }
        let mut insert = transaction
            .prepare("INSERT INTO passages (rowid, title, heading, context, body) VALUES (?, ?, ?, ?, ?)")?;
        let mut serials = HashMap::new();
        for (doc_id, text) in added {
            let serial = self.next_serial;
            self.next_serial += 1;
            let passages = passages(&text, Format::of(&doc_id));
            let own_title = title_of(&passages);
            let title = format!("{doc_id} {}", own_title.unwrap_or_default());
            for (row, passage) in (serial << PASSAGE_BITS..).zip(&passages) {
                // A heading, like the file's name, speaks most for the passage right under it.
                let (context, heading) = passage.headings.split_at(passage.inherited);
                let name = if place(row) == 0 { doc_id.as_str() } else { "" };
                let heading = format!("{name} {}", heading.join(" "));
                let context = context.iter().filter(|heading| Some(**heading) != own_title).copied();
                let context = context.collect::<Vec<_>>().join(" ");
                let body = without_link_targets(&passage.text);
                let [title, heading, context, body] = [&title, &heading, &context, &body].map(|text| indexable(text));
                insert.execute(params![row, title, heading, context, body])?;
            }
            serials.insert(doc_id.clone(), serial);
            self.documents
                .insert(serial, Document { id: doc_id, passages: passages.iter().map(PassageShape::of).collect() });
        }
        drop((delete, insert));
        transaction.commit().map(|()| serials)
    }

    /// Passages with the whole phrase come first, and then those with every term.
    pub fn search(&self, query: &Query, limit: usize) -> rusqlite::Result<Vec<Hit>> {
        let (mut scores, mut rarity) = (Scores::default(), 0.0);
        for (bit, term) in query.terms.iter().enumerate() {
            rarity += self.score(&term.expression, Some(bit), &mut scores)?;
        }
        for pair in &query.pairs {
            self.score(pair, None, &mut scores)?;
        }
        let with_whole = query.whole.as_deref().map(|whole| self.rows(whole)).transpose()?.unwrap_or_default();
        let ranked = scores.passages.iter().filter(|(_, found)| found.terms != 0).filter_map(|(row, found)| {
            let serial = row >> PASSAGE_BITS;
            let document = self.documents.get(&serial)?;
            let heading_terms = document.passages.get(place(*row))?.heading_terms;
            let filled = f64::from(found.heading_terms.min(heading_terms)) / f64::from(heading_terms.max(1));
            let of_heading = FILLS_HEADING * found.heading_rarity * filled.powi(2);
            let of_document = scores.documents.get(&serial).unwrap_or(&0.0);
            let score = (found.score + of_heading + of_document) * (found.rarity / rarity).powi(2);
            let has_all = found.terms.count_ones() as usize == query.terms.len();
            Some(((has_all, with_whole.contains(row)), score, (&document.id, place(*row), found.terms)))
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_unstable_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)).then_with(|| a.2.cmp(&b.2)));
        let mut seen = HashSet::new();
        let best = ranked.into_iter().map(|(.., found)| found).filter(|(doc_id, ..)| seen.insert(*doc_id)).take(limit);
        let hit = |(doc_id, passage, terms): (&String, _, _)| Hit {
            doc_id: doc_id.clone(),
            passage,
            missing: missing_words(query, terms),
        };
        Ok(best.map(hit).collect())
    }

    /// Adds what an expression finds, and returns its rarity. It is the query's term at `bit`, or else a pair.
    fn score(&self, expression: &str, bit: Option<usize>, scores: &mut Scores) -> rusqlite::Result<f64> {
        let sql = "SELECT rowid, -bm25(passages, 0, 0, 0, 1) FROM passages WHERE passages MATCH ?";
        let mut statement = self.database.prepare_cached(sql)?;
        let rows = statement.query_map([expression], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let rows: Vec<(i64, f64)> = rows.collect::<rusqlite::Result<_>>()?;
        let passages: usize = self.documents.values().map(|document| document.passages.len()).sum();
        let rarity = (1.0 + passages as f64 / rows.len().max(1) as f64).ln();
        let weight = if bit.is_some() { rarity } else { PAIR * rarity };

        // SQLite gives no weight to a term that half of a small folder has, so BM25 only compares one term's passages.
        let strongest = rows.iter().map(|(_, bm25)| *bm25).fold(f64::MIN_POSITIVE, f64::max);
        for rows in rows.chunk_by(|(one, _), (next, _)| one >> PASSAGE_BITS == next >> PASSAGE_BITS) {
            let serial = rows[0].0 >> PASSAGE_BITS;
            let Some(document) = self.documents.get(&serial) else { continue };
            let mentions = rows.iter().filter(|(_, bm25)| *bm25 > 0.0).count() as f64;
            *scores.documents.entry(serial).or_default() += weight * IN_DOCUMENT * mentions / (mentions + 2.0);
            for (row, bm25) in rows {
                let most = if document.passages.get(place(*row)).is_some_and(|shape| shape.has_table) {
                    IN_TABLE
                } else {
                    IN_TEXT
                };
                let found = scores.passages.entry(*row).or_default();
                found.score += weight * most * bm25 / strongest;
                if let Some(bit) = bit {
                    found.terms |= 1 << bit;
                    found.rarity += rarity;
                }
            }
        }
        for (column, worth) in AROUND {
            for row in self.rows(&format!("{column}: {expression}"))? {
                let found = scores.passages.entry(row).or_default();
                found.score += weight * worth;
                if column == HEADING && bit.is_some() {
                    found.heading_terms += 1;
                    found.heading_rarity += rarity;
                }
            }
        }
        Ok(rarity)
    }

    fn rows(&self, expression: &str) -> rusqlite::Result<HashSet<i64>> {
        let mut statement = self.database.prepare_cached("SELECT rowid FROM passages WHERE passages MATCH ?")?;
        statement.query_map([expression], |row| row.get(0))?.collect()
    }
}

/// A row's place among its document's passages.
fn place(row: i64) -> usize {
    (row % (1 << PASSAGE_BITS)) as usize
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
