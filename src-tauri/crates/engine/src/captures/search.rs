//! Search over the names and the contents of captures. Each search first indexes a little of what is not indexed yet.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use blockstop_recording::exchange::Exchange;
use blockstop_recording::id::ExchangeId;
use blockstop_wire::read_request::read_request;
use serde::Serialize;
use ts_rs::TS;

use crate::error::Result;
use crate::id::CaptureId;
use crate::saved::capture::Capture;
use crate::search_hits::{HitLimit, Snippet, snippet};
use crate::search_terms::{all_of, fold_case};
use crate::searchable::searchable_exchange;
use crate::store::Store;
use crate::store::capture_index::{MatchingExchange, UnindexedExchange};

/// How long a search indexes before it answers.
const INDEXING: Duration = Duration::from_millis(150);
/// One transaction takes this many exchanges, or fewer if they have this much text.
const STEP_EXCHANGES: u32 = 64;
const STEP_BYTES: usize = 128 << 10;

#[derive(Debug, Default, Serialize, TS)]
#[ts(export)]
pub struct CaptureHits {
    pub hits: Vec<CaptureHit>,
    /// Another page would give more.
    pub is_cut: bool,
    /// Some exchanges have not been searched yet. Asking again goes on with them.
    pub has_more: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct CaptureHit {
    pub capture: CaptureId,
    pub name: String,
    /// `None` if it was the name that matched.
    pub exchange: Option<ExchangeHit>,
}

#[derive(Debug, Serialize, TS)]
pub struct ExchangeHit {
    pub id: ExchangeId,
    /// Such as `request 2`.
    pub source: String,
    pub snippet: Snippet,
}

/// Names first, then exchanges with every word, newest first.
pub(super) fn search(store: &Store, among: &[Capture], text: &str, pages: u32) -> Result<CaptureHits> {
    let Some(expression) = all_of(text) else { return Ok(CaptureHits::default()) };
    // A full disk keeps the index from growing, and need not keep anyone from searching it.
    let has_more = index_some(store).unwrap_or_else(|error| {
        tracing::warn!(error = <&str>::from(&error), "captures could not be indexed");
        false
    });
    let hit = |capture: &Capture, exchange| CaptureHit { capture: capture.id, name: capture.name.clone(), exchange };
    let wanted = fold_case(text.trim());
    let named = among.iter().filter(|capture| fold_case(&capture.name).contains(&wanted));
    let mut limit = HitLimit::of_pages(pages);
    let mut hits = limit.titles(|most| Ok(named.take(most as usize).map(|capture| hit(capture, None)).collect()))?;
    let ids: Vec<_> = among.iter().map(|capture| capture.id).collect();
    for MatchingExchange { capture, id, source, text: found } in
        limit.contents(|most| store.capture_index.matching(&expression, &ids, most))?
    {
        let exchange = ExchangeHit { id, source, snippet: snippet(&found, text) };
        hits.extend(among.iter().find(|other| other.id == capture).map(|capture| hit(capture, Some(exchange))));
    }
    Ok(CaptureHits { hits, is_cut: limit.is_reached, has_more })
}

/// Returns whether any are left.
fn index_some(store: &Store) -> Result<bool> {
    let until = Instant::now() + INDEXING;
    loop {
        let waiting = store.capture_index.unindexed(STEP_EXCHANGES)?;
        if waiting.is_empty() || Instant::now() >= until {
            return Ok(!waiting.is_empty());
        }
        let (mut texts, mut bytes) = (Vec::new(), 0);
        for exchange in waiting {
            // One that cannot be read has nothing to be found by, and must not hold up the rest for ever.
            let text = text_of(store, &exchange).unwrap_or_default();
            bytes += text.len();
            texts.push((exchange.id, text));
            if bytes >= STEP_BYTES || Instant::now() >= until {
                break;
            }
        }
        store.capture_index.add(texts)?;
    }
}

fn text_of(store: &Store, exchange: &UnindexedExchange) -> Result<String> {
    let (recording, body) = (store.recordings.get(exchange.id)?, store.request_bodies.get(exchange.id)?);
    let messages = read_request(&recording.sent.path(), &body).map_or_default(|sent| sent.history.messages);
    let decoded = Exchange::new(recording, None, BTreeMap::new());
    Ok(searchable_exchange(&messages, decoded.reply(), exchange.is_first_of_capture))
}
