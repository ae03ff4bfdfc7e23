//! Sends a recorded request again and again, as it was and in variants, and keeps the replies as a capture. No tool is
//! run, and a request goes only to the connection that its order names.

pub mod batch;
pub mod handle;
pub mod plan;

use std::collections::HashMap;
use std::sync::Arc;

use blockstop_recording::id::ExchangeId;
use blockstop_recording::import::imported::SavedExchange;
use blockstop_recording::resend::original::{Original, ResendError};
use blockstop_recording::resend::variant::{Variant, VariantId};
use parking_lot::Mutex;
use url::Url;

use crate::captures::Captures;
use crate::changes::Changes;
use crate::connections::Connections;
use crate::error::{Error, Result};
use crate::exchanges::Exchanges;
use crate::id::CaptureId;
use crate::store::Store;
use batch::{Batch, OnTrial};
use handle::{BatchHandle, Progress};
use plan::{Order, Plan, Ready};

pub struct Resends {
    pub(crate) store: Arc<Store>,
    pub(crate) changes: Changes,
    pub(crate) connections: Arc<Connections>,
    pub(crate) exchanges: Arc<Exchanges>,
    pub(crate) captures: Arc<Captures>,
    /// The last batch of each resend that this process has sent.
    pub(crate) batches: Mutex<HashMap<CaptureId, Arc<BatchHandle>>>,
}

impl Resends {
    /// A resend of a stored request, with nothing sent yet. If there is such a one already, it is that.
    pub fn begin(&self, recording: ExchangeId) -> Result<CaptureId> {
        let mut unsent = self.store.resends.unsent_from(recording)?.into_iter();
        match unsent.find(|id| !self.captures.hidden.contains(id)) {
            Some(id) => Ok(id),
            None => self.store.resends.add(&self.read_original(recording)?, Some(recording), &[Variant::default()]),
        }
    }

    /// The variants are numbered from 1.
    pub fn create<'a>(&self, original: &Original, variants: impl Iterator<Item = &'a Variant>) -> Result<CaptureId> {
        self.store.resends.add(original, None, &variants.cloned().collect::<Vec<_>>())
    }

    pub fn read_original(&self, recording: ExchangeId) -> Result<Original> {
        let Store { recordings, request_bodies, .. } = &*self.store;
        let previous = |id: &ExchangeId| recordings.previous_of(*id).ok().flatten();
        let earlier = std::iter::successors(previous(&recording), previous)
            .map_while(|id| Some(SavedExchange::of(recordings.get(id).ok()?, request_bodies.get(id).ok()?)));
        let (name, owner) = (recordings.name_of(recording)?, recordings.owner_of(recording)?);
        // An import's exchanges are named after their file, as its capture is.
        let source = if name.ends_with(&owner) { name } else { format!("{name} of {owner}") };
        let (exchange, body) = (self.store.exchanges.decode(recording)?, request_bodies.get(recording)?);
        Ok(Original::of(source, &exchange, body, earlier)?)
    }

    pub fn original(&self, id: CaptureId) -> Result<Original> {
        self.store.resends.original(id)
    }

    pub fn variants(&self, id: CaptureId) -> Result<Vec<(VariantId, Variant)>> {
        self.store.resends.variants(id)
    }

    /// Replies stay with the request that they answered, so changing a variant that has been sent adds another.
    pub fn save_variant(&self, id: CaptureId, replaces: Option<VariantId>, variant: &Variant) -> Result<VariantId> {
        let original = self.original(id)?;
        let request = original.request();
        if let Some(dialect) = request.dialects().first() {
            request.varied(*dialect, &variant.changes).map_err(ResendError::from)?;
        }
        let variants = self.variants(id)?;
        let same = variants.iter().find(|(_, other)| other.changes == variant.changes);
        match (same, replaces) {
            (Some((number, _)), Some(replaced)) if *number == replaced => {
                self.store.resends.set_variant(id, replaced, variant).map(|()| replaced)
            }
            (Some((_, same)), _) => {
                Err(Error::Setting(format!("That is the same request as “{}”. Change something.", same.label())))
            }
            (None, Some(replaced))
                if variants.iter().any(|(other, _)| *other == replaced) && !self.is_used(id, replaced)? =>
            {
                self.store.resends.set_variant(id, replaced, variant).map(|()| replaced)
            }
            (None, _) => self.store.resends.add_variant(id, variant),
        }
    }

    pub fn remove_variant(&self, id: CaptureId, variant: VariantId) -> Result<()> {
        if self.is_used(id, variant)? {
            return Err(Error::Setting("This variant has been sent, so it stays with its replies.".into()));
        }
        self.store.resends.remove_variant(id, variant)
    }

    fn is_used(&self, id: CaptureId, variant: VariantId) -> Result<bool> {
        let is_due = self.progress(id).is_some_and(|progress| progress.unsent.contains_key(&variant));
        Ok(is_due || self.store.resends.was_sent(id, variant)?)
    }

    /// Checks an order and finds its credentials. `explicit` is a base URL that the user has just typed.
    pub async fn prepare(
        &self,
        original: &Original,
        variants: &[(VariantId, Variant)],
        order: &Order,
        explicit: Option<&Url>,
    ) -> Result<Ready> {
        let plan = Plan::of(original, variants, order, &self.connections.get(&order.route)?)?;
        Ok(Ready { plan, destination: self.connections.destination(&order.route, explicit).await? })
    }

    /// Returns at once. `on_trial` is told of each request as it ends, and is dropped when all have.
    pub fn start(&self, capture: CaptureId, ready: Ready, on_trial: OnTrial) -> Result<()> {
        let lock = self.captures.lock(capture)?;
        let batch = Batch {
            store: self.store.clone(),
            changes: self.changes.clone(),
            exchanges: self.exchanges.clone(),
            handle: Arc::new(BatchHandle::new(&ready.plan, self.store.captures.count(capture)?)),
            capture,
            ready,
            on_trial,
        };
        self.store.captures.mark_running(capture)?;
        self.batches.lock().insert(capture, batch.handle.clone());
        tokio::spawn(batch.run(self.captures.clone(), lock));
        Ok(())
    }

    /// Of its last batch in this process.
    pub fn progress(&self, id: CaptureId) -> Option<Progress> {
        self.batches.lock().get(&id).map(|handle| handle.progress())
    }

    /// Returns once their recordings are stored.
    pub async fn stop(&self, which: impl Fn(CaptureId) -> bool) {
        let batches = self.batches.lock().clone();
        let picked = batches.iter().filter(|(id, _)| which(**id));
        futures_util::future::join_all(picked.map(|(_, handle)| handle.stop())).await;
    }
}
