//! Holds each request of a tap or a file against the exchanges before it.

use std::collections::HashSet;
use std::hash::Hash;

use blockstop_wire::any_dialect::is_non_model_path;
use blockstop_wire::finding::{Code, ExchangeFinding};
use blockstop_wire::followup::{CallTracker, ReturnedCalls};
use blockstop_wire::read_request::{SentRequest, read_request};
use blockstop_wire::words::{excerpt, without_cut_word};

use super::added::AddedMessages;
use super::candidate::RequestFacts;
use super::chain::{LinkedRequest, Threads};
use super::link::ThreadStep;
use crate::cost::estimate;
use crate::exchange::{CheckedRequest, Exchange, SharedExchange};
use crate::recording::Recording;

const MOST_FAILURES: usize = 20;

/// `K` names an exchange.
pub struct ExchangeTracker<K> {
    calls: CallTracker<K>,
    threads: Threads<K>,
    /// Those whose calls came back before their connection ended.
    followed_early: HashSet<K>,
}

/// An exchange whose connection has not ended.
pub struct OpenExchange<'a, K> {
    pub key: K,
    pub name: &'a str,
    pub exchange: &'a SharedExchange,
}

pub struct TrackedRequest<K> {
    pub request: CheckedRequest,
    pub step: ThreadStep<K>,
    /// What the client did wrong with earlier calls.
    pub faults: Vec<ExchangeFinding>,
    /// One for each new result that is an error.
    pub failures: Vec<ExchangeFinding>,
    pub pending: PendingRequest,
}

/// A request that has been read, and has no key yet.
pub struct PendingRequest(Option<RequestFacts>);

impl<K> Default for ExchangeTracker<K> {
    fn default() -> Self {
        Self { calls: CallTracker::default(), threads: Threads::default(), followed_early: HashSet::new() }
    }
}

impl<K: Copy + Eq + Hash> ExchangeTracker<K> {
    /// `mask` does to a call's input what has been done to the credentials in `body`.
    pub fn read<'a>(
        &mut self,
        recording: &Recording,
        body: &str,
        mask: impl Fn(String) -> String,
        open: impl Iterator<Item = OpenExchange<'a, K>>,
    ) -> TrackedRequest<K> {
        let path = recording.sent.path();
        let sent = read_request(&path, body);
        let mut tracked = TrackedRequest {
            request: CheckedRequest::default(),
            step: ThreadStep::default(),
            faults: Vec::new(),
            failures: Vec::new(),
            pending: PendingRequest(None),
        };
        // A count of tokens holds a history too, but nothing goes on from it.
        if let Some(sent) = sent.as_ref().filter(|_| !is_non_model_path(&path)) {
            let returned = ReturnedCalls::of(sent);
            self.check_calls(&returned, mask, open, &mut tracked);
            self.link(sent, &returned, recording, &mut tracked);
        }
        TrackedRequest { request: CheckedRequest::of(sent), ..tracked }
    }

    /// `name` is what a sentence calls the exchange.
    pub fn begin(&mut self, key: K, name: &str, pending: PendingRequest) {
        if let Some(request) = pending.0 {
            self.threads.add(key, name.to_owned(), request);
        }
    }

    /// Takes in an exchange that has closed, and adds the finding if it missed the cache.
    pub fn end(&mut self, key: K, name: &str, exchange: &mut Exchange) {
        if !self.followed_early.remove(&key) {
            self.calls.note(key, name.to_owned(), exchange.reply());
        }
        self.threads.note(key, exchange.reply());
        let Some(mut miss) = self.threads.cache_miss(key) else { return };
        let due = miss.with_hit.and_then(|usage| estimate(exchange, &usage));
        if let Some((paid, due)) = due.and_then(|due| Some((estimate(exchange, &exchange.reply().usage)?, due))) {
            miss.finding.message += &format!(" The miss cost {}.", paid - due);
        }
        exchange.remark_once(miss.finding);
    }

    fn check_calls<'a>(
        &mut self,
        returned: &ReturnedCalls,
        mask: impl Fn(String) -> String,
        open: impl Iterator<Item = OpenExchange<'a, K>>,
        tracked: &mut TrackedRequest<K>,
    ) {
        // A client may go on as soon as it has the last event, or has given up, before the connection ends.
        let mut noted = HashSet::new();
        for OpenExchange { key, name, exchange } in open {
            let exchange = exchange.lock();
            let reply = exchange.reply();
            let is_returned = !self.followed_early.contains(&key) && returned.goes_on_from(reply);
            if is_returned {
                self.calls.note(key, name.to_owned(), reply);
                noted.insert(key);
            }
            if is_returned || reply.stop.is_some() || reply.error.is_some() {
                self.threads.note(key, reply);
            }
        }
        for (key, faults) in self.calls.check(returned, mask) {
            if noted.contains(&key) {
                self.followed_early.insert(key);
            }
            tracked.step.follows.push((key, faults.iter().any(|fault| fault.code.blames_client())));
            tracked.faults.extend(faults);
        }
    }

    fn link(
        &mut self,
        sent: &SentRequest,
        returned: &ReturnedCalls,
        recording: &Recording,
        tracked: &mut TrackedRequest<K>,
    ) {
        let LinkedRequest { link, new_from, facts } = self.threads.link(sent, recording);
        let (added, positions) = match new_from {
            Some(from) => AddedMessages::after(sent, from),
            None => (AddedMessages::opening(sent), Vec::new()),
        };
        let failures = added.results.iter().zip(positions).filter(|(one, _)| one.failed && one.unfinished().is_none());
        for (result, position) in failures.take(MOST_FAILURES) {
            let call = match returned.latest(&result.id).map(|call| call.label()) {
                Some(name) if !name.is_empty() => format!("the call to {name}"),
                _ => "a call".to_owned(),
            };
            let message = format!(
                "The client's result for {call} is an error: “{}”",
                without_cut_word(excerpt(&result.text, 160))
            );
            let request_path = Some(format!("{}[{position}]", sent.dialect.history_key()));
            tracked.failures.push(ExchangeFinding { request_path, ..ExchangeFinding::new(Code::ToolFailed, message) });
        }
        (tracked.step.link, tracked.step.added) = (link, added);
        tracked.pending = PendingRequest(Some(facts));
    }
}
