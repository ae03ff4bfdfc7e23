//! Finds the threads, tokens and cost of a capture that was stored without them, the first time that it is opened.

use std::collections::HashSet;
use std::sync::Arc;

use blockstop_recording::import::exchanges::ExchangeReader;
use blockstop_recording::import::imported::{Imported, Keep, SavedExchange};
use blockstop_recording::summary::ExchangeSummary;
use parking_lot::Mutex;

use crate::error::Result;
use crate::id::CaptureId;
use crate::store::Store;

pub(super) struct Linker {
    store: Arc<Store>,
    begun: Mutex<HashSet<CaptureId>>,
}

impl Linker {
    pub fn new(store: Arc<Store>) -> Self {
        Self { store, begun: Mutex::default() }
    }

    /// It works on a thread of its own. What is cut short is done again after the next start.
    pub fn start(&self, capture: CaptureId) {
        if !self.begun.lock().insert(capture) {
            return;
        }
        let store = self.store.clone();
        let _ = std::thread::Builder::new().name("linker".into()).spawn(move || {
            if let Err(error) = link(&store, capture) {
                tracing::warn!(capture = capture.0, error = <&str>::from(&error), "threads were not found");
            }
        });
    }
}

fn link(store: &Store, capture: CaptureId) -> Result<()> {
    let mut rows = store.captures.changed_since(capture, 0)?;
    rows.sort_unstable_by_key(|row| row.id);
    let mut reader = ExchangeReader::judged_already(Keep::Recordings);
    for (entry, row) in rows.iter().enumerate() {
        let saved = SavedExchange::of(store.recordings.get(row.id)?, store.request_bodies.get(row.id)?);
        let Imported { summary: ExchangeSummary { usage, cost, micros, is_non_model, .. }, step, .. } =
            reader.read(entry, &row.summary.source, saved);
        if row.link.is_none() {
            // Its findings stay those that were stored with it.
            let odd = row.summary.odd && !is_non_model;
            let summary = ExchangeSummary { usage, cost, micros, is_non_model, odd, ..row.summary.clone() };
            store.captures.link(row.id, &summary, &step.renamed(|entry| Some(rows.get(entry)?.id)))?;
        }
    }
    Ok(())
}
