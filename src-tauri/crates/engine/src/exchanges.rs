//! Every exchange by its id, whether it is live or stored.

use std::collections::{HashMap, VecDeque};
use std::io::Write;
use std::sync::Arc;

use blockstop_recording::branch::StoredExchange;
use blockstop_recording::bundle::{BundleHeader, BundleRecord, BundleWriter};
use blockstop_recording::exchange::{Exchange, SharedExchange};
use blockstop_recording::har::HarWriter;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::playback::Playback;
use blockstop_recording::recording::RequestHead;
use blockstop_recording::thread::observed::observed_runs;
use blockstop_recording::tool_use::ToolUse;
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::Block;
use parking_lot::Mutex;

use crate::error::{Error, Result};
use crate::id::ConversationId;
use crate::saved::capture::RecordingSet;
use crate::store::Store;

/// Decoding a long one again takes a moment, so the last few that were looked at are kept.
const RECENT: usize = 3;

pub struct Exchanges {
    store: Arc<Store>,
    /// Those that this process is reading off the network.
    live: Mutex<HashMap<ExchangeId, SharedExchange>>,
    recent: Mutex<VecDeque<SharedExchange>>,
}

impl Exchanges {
    pub(crate) fn new(store: Arc<Store>) -> Self {
        Self { store, live: Default::default(), recent: Default::default() }
    }

    pub fn get(&self, id: ExchangeId) -> Result<SharedExchange> {
        if let Some(known) = self.live(id).or_else(|| self.recent.lock().iter().find(|recent| recent.id == id).cloned())
        {
            return Ok(known);
        }
        let loaded = self.store.exchanges.load(id)?;
        self.keep_recent(loaded.clone());
        Ok(loaded)
    }

    /// Gives the valid calls of a capture's exchange the results that its client has sent back.
    pub fn add_observed_results(&self, shared: &SharedExchange) -> Result<()> {
        let lacks_results = |exchange: &Exchange| exchange.runs.is_empty() && exchange.recording.close.is_some();
        if shared.number.is_some() || shared.id.row().is_none() || !lacks_results(&shared.lock()) {
            return Ok(());
        }
        let Some(follower) = self.follower_of(shared.id)? else { return Ok(()) };
        let body = self.request_body(follower)?;
        let mut exchange = shared.lock();
        let mut runs = observed_runs(&exchange, &body);
        runs.retain(|(block, _)| exchange.reply().blocks[*block].call().is_some_and(|call| call.fault().is_none()));
        exchange.runs.extend(runs);
        Ok(())
    }

    /// For a view that passes over many, which must not push out those that the inspector keeps.
    pub fn peek(&self, id: ExchangeId) -> Result<SharedExchange> {
        self.live(id).map_or_else(|| self.store.exchanges.load(id), Ok)
    }

    /// Like [`Self::peek`], but a stored one's request is not read, so its findings may be wrong.
    pub fn peek_reply(&self, id: ExchangeId) -> Result<SharedExchange> {
        if let Some(live) = self.live(id) {
            return Ok(live);
        }
        let exchange = Exchange::new(self.store.recordings.get(id)?, None, self.store.exchanges.runs_of(id)?);
        Ok(SharedExchange::new(id, None, exchange))
    }

    /// A stored one, for the caller alone.
    pub fn decode(&self, id: ExchangeId) -> Result<Exchange> {
        self.store.exchanges.decode(id)
    }

    pub fn request_head(&self, id: ExchangeId) -> Result<RequestHead> {
        self.store.recordings.request_head(id)
    }

    pub fn request_body(&self, id: ExchangeId) -> Result<String> {
        self.store.request_bodies.get(id)
    }

    /// What a sentence calls it, such as `request 2`.
    pub fn name_of(&self, id: ExchangeId) -> Result<String> {
        self.store.recordings.name_of(id)
    }

    /// The one whose request carried this one's results back.
    pub fn follower_of(&self, id: ExchangeId) -> Result<Option<ExchangeId>> {
        self.store.recordings.follower_of(id)
    }

    /// The last one before it in its thread, or in its chat.
    pub fn previous_of(&self, id: ExchangeId) -> Result<Option<ExchangeId>> {
        self.store.recordings.previous_of(id)
    }

    /// The calls of the whole chat or capture that this one is in.
    pub fn tool_use_around(&self, id: ExchangeId) -> Result<ToolUse> {
        self.store.exchanges.tool_use_around(id)
    }

    /// A conversation's that have ended, on all of its branches, from the one after `number` on.
    pub fn settled_after(&self, id: ConversationId, number: usize) -> Result<Vec<StoredExchange>> {
        self.store.exchanges.settled_after(id, number)
    }

    /// The exact text that a call would run with.
    pub fn call_input(&self, id: ExchangeId, block: usize) -> Result<String> {
        let exchange = self.get(id)?;
        let exchange = exchange.lock();
        let verdict = exchange.reply().blocks.get(block).and_then(Block::call).and_then(|call| call.verdict.as_ref());
        Ok(verdict.and_then(Verdict::input).ok_or(Error::NotFound("valid call"))?.json().text().to_owned())
    }

    pub fn playbacks(&self, which: RecordingSet) -> Result<Vec<Playback>> {
        let ids = self.store.recordings.ids(which)?;
        ids.into_iter().filter_map(|id| self.store.recordings.get(id).map(Playback::of).transpose()).collect()
    }

    /// Holds one recording in memory at a time, and the last request of each thread.
    pub fn export_recordings(&self, which: RecordingSet, out: &mut dyn Write) -> Result<()> {
        let ids = self.exported_ids(which)?;
        let mut file = BundleWriter::begin(out, &BundleHeader::of(ids.len())).map_err(Error::Export)?;
        ids.into_iter().try_for_each(|id| file.add(self.record(id)?, self.request_body(id)?).map_err(Error::Export))
    }

    /// Holds one recording in memory at a time.
    pub fn export_har(&self, which: RecordingSet, out: &mut dyn Write) -> Result<()> {
        let ids = self.exported_ids(which)?;
        let mut har = HarWriter::begin(out).map_err(Error::Export)?;
        for id in ids {
            har.add(&self.store.recordings.get(id)?, &self.request_body(id)?).map_err(Error::Export)?;
        }
        har.end().map_err(Error::Export)
    }

    /// Tells the length of each body, without decoding any, until `tell` fails.
    pub fn each_size(&self, which: RecordingSet, mut tell: impl FnMut(usize) -> Result<()>) -> Result<()> {
        self.store.recordings.ids(which)?.into_iter().try_for_each(|id| tell(self.store.recordings.get(id)?.body.len()))
    }

    /// The last response's body alone, as it arrived but for any compression and any key in it.
    pub fn export_body(&self, which: RecordingSet, out: &mut dyn Write) -> Result<()> {
        let id = self.store.recordings.ids(which)?.pop().ok_or(Error::NotFound("recording to export"))?;
        out.write_all(&self.store.recordings.get(id)?.body).map_err(Error::Export)
    }

    /// Fails before anything is written if there is none.
    fn exported_ids(&self, which: RecordingSet) -> Result<Vec<ExchangeId>> {
        let ids = self.store.recordings.ids(which)?;
        self.store.recordings.name_of(*ids.first().ok_or(Error::NotFound("recording to export"))?)?;
        Ok(ids)
    }

    fn live(&self, id: ExchangeId) -> Option<SharedExchange> {
        self.live.lock().get(&id).cloned()
    }

    fn record(&self, id: ExchangeId) -> Result<BundleRecord> {
        let store = &self.store;
        Ok(BundleRecord::of(store.recordings.name_of(id)?, store.recordings.get(id)?, store.exchanges.runs_of(id)?))
    }

    /// Views read this very exchange, and not the store's copy, until the guard is dropped.
    pub(crate) fn go_live(self: &Arc<Self>, exchange: SharedExchange) -> LiveGuard {
        let id = exchange.id;
        self.live.lock().insert(id, exchange);
        LiveGuard { exchanges: self.clone(), id }
    }

    pub(crate) fn keep_recent(&self, exchange: SharedExchange) {
        let mut recent = self.recent.lock();
        recent.retain(|other| other.id != exchange.id);
        recent.push_front(exchange);
        recent.truncate(RECENT);
    }

    pub(crate) fn forget_recent(&self) {
        self.recent.lock().clear();
    }

    /// Keeps those that no writer can change: a capture's recordings that have ended.
    pub(crate) fn forget_unsettled(&self) {
        let has_ended =
            |shared: &SharedExchange| shared.try_lock().is_some_and(|exchange| exchange.recording.close.is_some());
        self.recent.lock().retain(|shared| shared.number.is_none() && has_ended(shared));
    }
}

pub(crate) struct LiveGuard {
    exchanges: Arc<Exchanges>,
    id: ExchangeId,
}

impl Drop for LiveGuard {
    fn drop(&mut self) {
        self.exchanges.live.lock().remove(&self.id);
    }
}
