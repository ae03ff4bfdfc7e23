//! Remembers the calls of each reply until a request brings them back, and says what the client did wrong.
//!
//! Many conversations may share one tap, and some servers give every call the same id. So a call that comes back
//! is matched by its input too, and what an earlier request already held counts as old history.

use std::collections::{HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};

use super::returned::{ReturnedCall, ReturnedCalls, ReturnedResult};
use super::thinking::{self, ThinkingDigest};
use crate::difference::first_difference;
use crate::finding::{Code, ExchangeFinding};
use crate::input::Verdict;
use crate::reply::{Call, Reply};
use crate::words::excerpt;

/// Past these, the oldest replies are no longer waited on, and the memory of old history starts again.
const OPEN_REPLIES: usize = 2000;
const OPEN_BYTES: usize = 16 << 20;
const HISTORY_CALLS: usize = 1 << 18;

/// The replies whose calls have not come back yet, each under its owner's key.
pub struct CallTracker<K> {
    open: VecDeque<PendingReply<K>>,
    history: HashSet<u64>,
    hasher: RandomState,
}

impl<K> Default for CallTracker<K> {
    fn default() -> Self {
        Self { open: VecDeque::new(), history: HashSet::new(), hasher: RandomState::new() }
    }
}

struct PendingReply<K> {
    key: K,
    /// What a sentence calls it, such as `request 4`.
    name: String,
    id: Option<String>,
    calls: Vec<StreamedCall>,
    thinking: Vec<ThinkingDigest>,
}

impl<K> PendingReply<K> {
    /// Where calls need no id, the reply that a request goes on from gets the ids that its calls have there.
    fn take_ids_from(&mut self, request: &ReturnedCalls, mask: impl Fn(String) -> String) -> bool {
        let names = self.calls.iter().map(|seen| (seen.id.as_str(), seen.name.as_str()));
        let Some(returned) = request.ending_with(names, |at| mask(self.calls[at].input.clone())) else { return false };
        for (seen, returned) in self.calls.iter_mut().zip(returned) {
            seen.id.clone_from(&returned.id);
        }
        true
    }

    /// The client's faults in going on from it.
    fn faults(&self, request: &ReturnedCalls) -> Vec<ExchangeFinding> {
        let faults = self.calls.iter().filter_map(|seen| {
            let returned = request.latest(&seen.id);
            let request_path = returned.map(|returned| request.path(returned.message));
            Some(ExchangeFinding { request_path, ..seen.fault(returned, &self.name)? })
        });
        faults.chain(self.thinking_fault(request)).collect()
    }

    /// Whether it becomes a finding depends on the provider's answer.
    fn thinking_fault(&self, request: &ReturnedCalls) -> Option<ExchangeFinding> {
        let sent = request.thinking.as_ref()?;
        self.calls.iter().find_map(|seen| request.latest(&seen.id)).filter(|call| call.message >= sent.start)?;
        let how = thinking::change(&self.thinking, &sent.blocks)?;
        let path = request.path(sent.start);
        let message = format!("{path} sends back the reply in {} {how}.", self.name);
        Some(ExchangeFinding { request_path: Some(path), ..ExchangeFinding::new(Code::RequestInvalid, message) })
    }
}

/// A call as it was on the wire.
pub struct StreamedCall {
    id: String,
    name: String,
    input: String,
    is_valid: bool,
    /// It came as `null`, which stands for `{}`, so it may go back as either.
    was_null: bool,
    /// For a sentence.
    verdict: &'static str,
    void: bool,
}

impl<K: PartialEq> CallTracker<K> {
    /// Replaces what was noted under the same key.
    pub fn note(&mut self, key: K, name: String, reply: &Reply) {
        self.open.retain(|open| open.key != key);
        let ours = reply.calls().filter(|(_, call)| !call.server);
        let calls: Vec<_> = ours.map(|(block, call)| StreamedCall::of(call, reply.blocks[block].void)).collect();
        if !calls.is_empty() {
            let thinking = ThinkingDigest::of_reply(reply);
            self.open.push_back(PendingReply { key, name, id: reply.id.clone(), calls, thinking });
        }
        let size = |open: &PendingReply<K>| open.calls.iter().map(|call| call.input.len()).sum::<usize>();
        let mut bytes: usize = self.open.iter().map(size).sum();
        while self.open.len() > OPEN_REPLIES || bytes > OPEN_BYTES && self.open.len() > 1 {
            bytes -= self.open.pop_front().map_or(0, |oldest| size(&oldest));
        }
    }

    /// The replies that a request goes on from, each with the client's faults in doing so.
    /// `mask` does to an input what has been done to the request's credentials.
    pub fn check(
        &mut self,
        request: &ReturnedCalls,
        mask: impl Fn(String) -> String,
    ) -> Vec<(K, Vec<ExchangeFinding>)> {
        if self.history.len() > HISTORY_CALLS {
            self.history.clear();
        }
        self.open.iter_mut().rev().any(|open| open.take_ids_from(request, &mask));
        let named =
            self.open.iter_mut().flat_map(|open| &mut open.calls).filter(|seen| request.latest(&seen.id).is_some());
        named.for_each(|seen| seen.input = mask(std::mem::take(&mut seen.input)));
        let continued = self.open.iter().rposition(|open| open.id.is_some() && open.id == request.continues);
        let mut followed: Vec<_> = continued.and_then(|at| self.open.remove(at)).into_iter().collect();
        let mut ids: HashSet<_> = followed.iter().flat_map(|open| &open.calls).map(|call| call.id.clone()).collect();
        let waiting: HashSet<_> = self.open.iter().flat_map(|open| &open.calls).map(|call| call.id.clone()).collect();
        for returned in request.calls.iter().rev() {
            let is_new = self.history.insert(self.hasher.hash_one((&returned.id, &returned.input)));
            if !waiting.contains(&returned.id) || ids.contains(&returned.id) {
                continue;
            }
            let holds = |open: &PendingReply<K>, exactly: bool| {
                open.calls.iter().any(|seen| seen.id == returned.id && (!exactly || seen.change(returned).is_none()))
            };
            let exact = self.open.iter().rposition(|open| holds(open, true));
            let at = exact.or_else(|| self.open.iter().rposition(|open| is_new && holds(open, false)));
            ids.insert(returned.id.clone());
            if let Some(open) = at.and_then(|at| self.open.remove(at)) {
                ids.extend(open.calls.iter().map(|call| call.id.clone()));
                followed.push(open);
            }
        }
        let judge = |open: PendingReply<K>| {
            let faults = open.faults(request);
            (open.key, faults)
        };
        followed.into_iter().rev().map(judge).collect()
    }
}

impl StreamedCall {
    pub fn of(call: &Call, void: bool) -> Self {
        let verdict = call.verdict.as_ref().map_or("cut", Verdict::name);
        Self {
            id: call.id.clone(),
            name: excerpt(call.label(), 80),
            input: call.as_returned(),
            is_valid: matches!(call.verdict, Some(Verdict::Valid(_))),
            was_null: call.raw.as_str().trim() == "null",
            verdict,
            void,
        }
    }

    fn change(&self, returned: &ReturnedCall) -> Option<String> {
        returned.input.as_ref().filter(|input| !(self.was_null && input.trim() == "null"))?;
        returned.change_from(&self.input)
    }

    /// What the client did wrong with this call, which was part of `reply`.
    pub fn fault(&self, returned: Option<&ReturnedCall>, reply: &str) -> Option<ExchangeFinding> {
        let call = format!("the call to {} in {reply}", self.name);
        let finding = |code, message| Some(ExchangeFinding::new(code, message));
        let Some(returned) = returned else {
            let owed = self.is_valid && !self.void;
            return finding(Code::ResultMissing, format!("The client left out {call}, and its result."))
                .filter(|_| owed);
        };
        if !self.is_valid {
            let emptied =
                returned.input.as_ref().is_none_or(|input| input == "\"\"" || first_difference(input, "{}").is_none());
            // Some clients hand a broken call to a tool of their own, whose very result is the complaint.
            let is_refused = !returned.name.is_empty() && returned.label() != self.name
                || returned.result.as_ref().is_none_or(|result| result.is_error != Some(false));
            let how = match (emptied, self.change(returned), &returned.result) {
                (false, None, _) => Some("as it was"),
                (false, Some(_), _) if is_refused && returned.has_placeholder_for(&self.input) => None,
                (false, Some(_), _) => Some("with a repaired input"),
                (true, _, Some(ReturnedResult { is_error: Some(false), .. })) => {
                    Some("as a success with an empty input")
                }
                (true, ..) => None,
            };
            if let Some(how) = how {
                let message = format!("The client sent back {call} {how}, though it was {}.", self.verdict);
                return finding(Code::HalfCallReplayed, message);
            }
        } else if let Some(place) = self.change(returned) {
            let place = if place.is_empty() { "the top level".into() } else { excerpt(&place, 120) };
            return finding(
                Code::InputChanged,
                format!("The client sent back {call} with its input changed at {place}."),
            );
        }
        finding(Code::ResultMissing, format!("The client sent no result for {call}."))
            .filter(|_| returned.result.is_none())
    }
}
