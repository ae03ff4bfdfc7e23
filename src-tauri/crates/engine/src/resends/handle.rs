//! What the requests of one batch share, and what others see of it: its progress, its wait, and Stop.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use blockstop_recording::clock::now;
use blockstop_recording::resend::trial::{Outcome, Trial};
use blockstop_recording::resend::variant::VariantId;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::plan::Plan;
use crate::error::{Error, Result};

const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);
/// A variant is given up after so many of its requests in a row have got no reply.
const FAILURES_IN_A_ROW: u32 = 3;

#[derive(Clone, Debug, Default)]
pub struct Progress {
    pub total: u32,
    pub ended: u32,
    /// How many requests of each variant have yet to start. It is empty once the batch is over.
    pub unsent: BTreeMap<VariantId, u32>,
    pub given_up: Vec<VariantId>,
    /// When the last wait for the server ends, in milliseconds since 1970.
    pub waits_until: i64,
    /// Why the batch could not go on.
    pub problem: Option<String>,
    pub is_over: bool,
}

pub(crate) struct BatchHandle {
    state: Mutex<BatchState>,
    phase: watch::Sender<Phase>,
    /// How many requests the capture has.
    numbered: Mutex<u32>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Phase {
    Sending,
    Stopping,
    Over,
}

struct BatchState {
    progress: Progress,
    not_before: Instant,
    failures: HashMap<VariantId, Failures>,
}

/// Requests in a row that got no reply.
#[derive(Clone, Copy)]
struct Failures {
    count: u32,
    last: Instant,
}

impl BatchHandle {
    pub(super) fn new(plan: &Plan, numbered: u32) -> Self {
        let unsent: BTreeMap<_, _> = plan.variants.iter().map(|variant| (variant.id, plan.times)).collect();
        let progress = Progress { total: unsent.values().sum(), unsent, ..Progress::default() };
        let state = BatchState { progress, not_before: Instant::now(), failures: HashMap::new() };
        Self { state: Mutex::new(state), phase: watch::Sender::new(Phase::Sending), numbered: Mutex::new(numbered) }
    }

    pub(super) fn progress(&self) -> Progress {
        self.state.lock().progress.clone()
    }

    pub(super) async fn stop(&self) {
        self.advance_to(Phase::Stopping);
        self.reached(Phase::Over).await;
    }

    fn advance_to(&self, next: Phase) {
        self.phase.send_if_modified(|phase| *phase < next && std::mem::replace(phase, next) < next);
    }

    pub(super) async fn reached(&self, wanted: Phase) {
        let _ = self.phase.subscribe().wait_for(|phase| *phase >= wanted).await;
    }

    /// Another request may meet a rate limit meanwhile, and make the wait longer.
    pub(super) async fn wait_for_server(&self) {
        loop {
            let not_before = self.state.lock().not_before;
            if not_before <= Instant::now() {
                return;
            }
            sleep_until(not_before).await;
        }
    }

    /// For a request that has met a rate limit.
    pub(super) fn put_back(&self, variant: VariantId, delay: Duration) {
        let state = &mut *self.state.lock();
        *state.progress.unsent.entry(variant).or_default() += 1;
        state.hold_for(delay);
    }

    /// False if the variant has been given up.
    pub(super) fn take_turn(&self, variant: VariantId) -> bool {
        let progress = &mut self.state.lock().progress;
        progress.unsent.get_mut(&variant).filter(|unsent| **unsent > 0).map(|unsent| *unsent -= 1).is_some()
    }

    /// `begin` is given the next request's number. No other begins meanwhile, so numbers and ids are in one order.
    pub(super) fn numbering<T>(&self, begin: impl FnOnce(u32) -> Result<T>) -> Result<T> {
        let mut numbered = self.numbered.lock();
        begin(*numbered + 1).inspect(|_| *numbered += 1)
    }

    pub(super) fn fail(&self, error: &Error) {
        self.state.lock().progress.problem.get_or_insert(error.to_string());
        self.advance_to(Phase::Stopping);
    }

    pub(super) fn finish(&self) {
        let progress = &mut self.state.lock().progress;
        (progress.is_over, progress.unsent) = (true, BTreeMap::new());
        self.advance_to(Phase::Over);
    }

    /// `delay` is how long to wait after so many failures before it.
    pub(super) fn count(&self, trial: &Trial, sent: Instant, delay: impl FnOnce(u32) -> Duration) {
        let state = &mut *self.state.lock();
        state.progress.ended += 1;
        let Outcome::NoReply { retryable, .. } = trial.outcome else {
            state.failures.remove(&trial.variant);
            return;
        };
        let before = state.failures.get(&trial.variant).copied();
        // Requests that were out at the same time have met the same passing trouble.
        if retryable && before.is_some_and(|before| sent < before.last) {
            return;
        }
        let count = before.map_or(0, |before| before.count) + 1;
        state.failures.insert(trial.variant, Failures { count, last: Instant::now() });
        let unsent = state.progress.unsent.entry(trial.variant).or_default();
        if count >= FAILURES_IN_A_ROW && *unsent > 0 {
            state.progress.total -= std::mem::take(unsent);
            state.progress.given_up.push(trial.variant);
        } else if retryable {
            state.hold_for(delay(count - 1));
        }
    }
}

impl BatchState {
    /// No request starts before the delay has passed.
    fn hold_for(&mut self, delay: Duration) {
        let delay = delay.min(LONGEST_WAIT);
        self.not_before = self.not_before.max(Instant::now() + delay);
        self.progress.waits_until = self.progress.waits_until.max(now() + delay.as_millis() as i64);
    }
}
