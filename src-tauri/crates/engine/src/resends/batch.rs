//! Sends one batch: a few requests at once, the variants in turn, and all of them waiting out a rate limit.

use std::sync::Arc;

use blockstop_recording::exchange::{Exchange, SharedExchange};
use blockstop_recording::id::ExchangeId;
use blockstop_recording::recording::CloseReason;
use blockstop_recording::resend::trial::{Outcome, Trial};
use blockstop_recording::summary::ExchangeSummary;
use blockstop_wire::read_request::read_request;
use blockstop_wire::request_check::RequestCheck;
use blockstop_wire::resend::VariedRequest;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::handle::{BatchHandle, Phase};
use super::plan::{Plan, PlannedVariant, Ready};
use crate::blocking::blocking;
use crate::captures::Captures;
use crate::changes::Changes;
use crate::error::Result;
use crate::exchanges::Exchanges;
use crate::id::CaptureId;
use crate::net::retry::retry_delay;
use crate::run_exchange::{ExchangeRun, Observer, Silence, Timeouts};
use crate::store::Store;
use crate::store::locks::Lock;

const AT_ONCE: usize = 4;
/// With no advice from the server, the waits add up to two minutes.
const RATE_LIMITS: u32 = 20;
/// A shorter prompt is not cached.
const CACHED_FROM_BYTES: usize = 4096;

pub type OnTrial = Box<dyn Fn(ExchangeId, &ExchangeSummary, &Trial) + Send + Sync>;

pub(super) struct Batch {
    pub store: Arc<Store>,
    pub changes: Changes,
    pub exchanges: Arc<Exchanges>,
    pub handle: Arc<BatchHandle>,
    pub capture: CaptureId,
    pub ready: Ready,
    pub on_trial: OnTrial,
}

impl Batch {
    pub async fn run(self, captures: Arc<Captures>, lock: Lock) {
        let batch = Arc::new(self);
        let Plan { variants, times, .. } = &batch.ready.plan;
        // A prompt is in the provider's cache once a reply to it has begun, so the rest then cost far less.
        let cached: Vec<_> =
            variants.iter().map(|variant| watch::Sender::new(variant.request.body.len() < CACHED_FROM_BYTES)).collect();
        let mut tasks = JoinSet::new();
        for number in 0..variants.len() * *times as usize {
            let (round, at) = (number / variants.len(), number % variants.len());
            if tasks.len() >= AT_ONCE {
                tasks.join_next().await;
            }
            let (batch, cached) = (batch.clone(), cached[at].clone());
            tasks.spawn(async move {
                if round > 0 {
                    let _ = cached.subscribe().wait_for(|cached| *cached).await;
                }
                // Also if this task panics, since others wait for it.
                let cached = SetOnDrop(cached);
                let sent = batch.send_until_answered(&batch.ready.plan.variants[at], &cached.0).await;
                batch.note_failure(sent);
            });
        }
        while tasks.join_next().await.is_some() {}
        batch.note_failure(blocking(|| captures.close(batch.capture, &lock)));
        drop(lock);
        batch.handle.finish();
        batch.changes.announce_captures();
    }

    fn note_failure(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            tracing::warn!(capture = self.capture.0, error = <&str>::from(&error), "a resend could not go on");
            self.handle.fail(&error);
        }
    }

    async fn send_until_answered(&self, variant: &PlannedVariant, cached: &watch::Sender<bool>) -> Result<()> {
        for limits in 0..=RATE_LIMITS {
            tokio::select! {
                biased;
                () = self.handle.reached(Phase::Stopping) => break,
                () = self.handle.wait_for_server() => {}
            }
            if !self.handle.take_turn(variant.id) || self.send(variant, cached, limits).await? {
                break;
            }
        }
        Ok(())
    }

    /// Returns false if it met a rate limit, as it has `limits` times before, and should be sent again.
    async fn send(&self, variant: &PlannedVariant, cached: &watch::Sender<bool>, limits: u32) -> Result<bool> {
        let (Ready { plan, destination }, request) = (&self.ready, &variant.request);
        let (exchange, arrivals) = destination.send(&request.path, &request.body, &plan.headers).await;
        let trial = Trial::open(variant.id, destination.connection.service(), destination.connection.base_url.as_str());
        let (shared, source) = blocking(|| self.begin(exchange, variant, &trial))?;
        let _live = self.exchanges.go_live(shared.clone());
        self.changes.announce_captures();
        let (storage, sent) = (Some((&self.store.recordings, shared.id)), std::time::Instant::now());
        let run = ExchangeRun { exchange: &shared, storage, sent, timeouts: Timeouts::default() };
        run.run(arrivals, &mut TrialObserver { batch: self, exchange: &shared, cached }).await?;

        blocking(|| {
            let exchange = shared.lock();
            let mut trial = trial.ended(&exchange, &request.model, &variant.expected);
            if trial.outcome == Outcome::RateLimited && limits == RATE_LIMITS {
                let cause = format!("{} met a rate limit {limits} times in a row.", trial.service);
                trial.outcome = Outcome::NoReply { cause, retryable: false };
            }
            let delay = |retries| retry_delay(exchange.recording.head.as_ref(), retries);
            let is_answered = trial.outcome != Outcome::RateLimited;
            if is_answered {
                self.handle.count(&trial, sent.into(), delay);
            } else {
                self.handle.put_back(variant.id, delay(limits));
            }
            let summary =
                ExchangeSummary { broken: trial.outcome.is_broken(), ..ExchangeSummary::priced(&source, &exchange) };
            drop(exchange);
            self.store.captures.end_trial(shared.id, &summary, &trial)?;
            // A view may have loaded it from the store before it was live.
            self.exchanges.keep_recent(shared.clone());
            (self.on_trial)(shared.id, &summary, &trial);
            Ok(is_answered)
        })
    }

    /// Stores an exchange that is about to start, and returns it with its name.
    fn begin(&self, exchange: Exchange, variant: &PlannedVariant, trial: &Trial) -> Result<(SharedExchange, String)> {
        let VariedRequest { path, body, .. } = &variant.request;
        let exchange = exchange.checked(read_request(path, body).as_ref().map(RequestCheck::of));
        self.handle.numbering(|number| {
            let summary = ExchangeSummary::of(&format!("request {number} · {}", variant.label), &exchange);
            let id = self.store.captures.begin_trial(self.capture, &exchange.recording, body, &summary, trial)?;
            Ok((SharedExchange::new(id, None, exchange), summary.source))
        })
    }
}

struct SetOnDrop(watch::Sender<bool>);

impl Drop for SetOnDrop {
    fn drop(&mut self) {
        self.0.send_replace(true);
    }
}

struct TrialObserver<'a> {
    batch: &'a Batch,
    exchange: &'a SharedExchange,
    cached: &'a watch::Sender<bool>,
}

impl Observer for TrialObserver<'_> {
    async fn event(&mut self) -> Result<Option<CloseReason>> {
        self.batch.handle.reached(Phase::Stopping).await;
        Ok(Some(CloseReason::Stopped))
    }

    fn advanced(&mut self, _: Option<Silence>) {
        if !*self.cached.borrow() && self.exchange.lock().pipeline.content_events() > 0 {
            self.cached.send_replace(true);
        }
        self.batch.changes.wake();
    }
}
