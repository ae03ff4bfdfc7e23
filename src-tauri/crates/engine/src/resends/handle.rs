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
pub const FAILURES_IN_A_ROW: u32 = 3;

#[derive(Clone, Debug, Default)]
pub struct Progress {
    pub total: u32,
    pub ended: u32,
    /// How many requests of each variant have yet to start. It is empty once the batch is over.
    pub unsent: BTreeMap<VariantId, u32>,
    pub given_up: Vec<VariantId>,
    /// When the last rate limit ends, in milliseconds since 1970.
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
    failures: HashMap<VariantId, u32>,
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
    pub(super) async fn wait_out_rate_limit(&self) {
        loop {
            let not_before = self.state.lock().not_before;
            if not_before <= Instant::now() {
                return;
            }
            sleep_until(not_before).await;
        }
    }

    /// For a request that has met a rate limit. None starts before the delay has passed.
    pub(super) fn put_back(&self, variant: VariantId, delay: Duration) {
        let (state, delay) = (&mut *self.state.lock(), delay.min(LONGEST_WAIT));
        *state.progress.unsent.entry(variant).or_default() += 1;
        state.not_before = state.not_before.max(Instant::now() + delay);
        state.progress.waits_until = state.progress.waits_until.max(now() + delay.as_millis() as i64);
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

    pub(super) fn count(&self, trial: &Trial) {
        let BatchState { progress, failures, .. } = &mut *self.state.lock();
        progress.ended += 1;
        let failures = failures.entry(trial.variant).or_default();
        *failures = if matches!(trial.outcome, Outcome::NoReply(_)) { *failures + 1 } else { 0 };
        let unsent = progress.unsent.entry(trial.variant).or_default();
        if *failures >= FAILURES_IN_A_ROW && *unsent > 0 {
            progress.total -= std::mem::take(unsent);
            progress.given_up.push(trial.variant);
        }
    }
}
