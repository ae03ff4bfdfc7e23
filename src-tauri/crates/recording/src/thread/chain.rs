//! Links each request to the earlier exchange that it goes on from, by what it holds and never by its connection.
//!
//! The surest sign is a history that starts with an earlier request's and goes on with its reply. Agents also prune
//! and reword old messages, so the reply alone will do, and the history alone too.

use std::collections::VecDeque;

use blockstop_wire::cache::{CacheMiss, CachePrefix};
use blockstop_wire::read_request::SentRequest;
use blockstop_wire::reply::Reply;
use blockstop_wire::request::Digest;

use super::added::AddedMessages;
use super::candidate::{Candidate, ReplyFacts, RequestFacts, SummaryRequest, Task};
use super::link::Link;
use super::turns::ModelTurns;
use crate::recording::Recording;

/// Past these, the oldest exchanges are forgotten, and a request that goes on from one starts a thread.
const MOST_EXCHANGES: usize = 2000;
const MOST_BYTES: usize = 32 << 20;
/// How many exchanges back a subagent's call or a compaction's summary is looked for.
const RECENT: usize = 256;
/// A task this long is not in a prompt by chance.
const UNIQUE_TASK_BYTES: usize = 60;

pub struct Threads<K> {
    exchanges: VecDeque<Candidate<K>>,
    /// The serial of the first of `exchanges`.
    forgotten: usize,
    bytes: usize,
}

pub struct LinkedRequest<K> {
    pub link: Link<K>,
    /// The position of its first message that the thread did not have. `None` if all is new.
    pub new_from: Option<usize>,
    pub facts: RequestFacts,
}

/// How well a request goes on from an earlier exchange. The members are in the order of their weight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// Where that exchange's reply stands in the request.
    position: usize,
    holds_reply: bool,
    holds_history: bool,
    has_same_system: bool,
    serial: usize,
}

impl<K> Default for Threads<K> {
    fn default() -> Self {
        Self { exchanges: VecDeque::new(), forgotten: 0, bytes: 0 }
    }
}

impl<K: Copy + PartialEq> Threads<K> {
    pub fn link(&mut self, request: &SentRequest, recording: &Recording) -> LinkedRequest<K> {
        let prefix = CachePrefix::of(request);
        // One for each start of the history, from the empty one.
        let mut histories = vec![Digest::default()];
        for (at, message) in prefix.messages.iter().enumerate() {
            histories.push(Digest::of((histories[at], message)));
        }
        let mut facts = RequestFacts {
            system: prefix.system_digest(),
            history: histories[prefix.messages.len()],
            continues: request.settings.continues.clone(),
            conversation: request.conversation(),
            messages: prefix.messages.len(),
            tools: request.settings.tools.as_ref().map_or(0, Vec::len),
            started_at: recording.started_at,
            summary: SummaryRequest::of(request, &recording.sent.path()),
            previous: None,
            cached: None,
            prefix,
        };
        let (link, new_from) = self.find_link(request, &facts, &histories);
        if let Link::Continues(serial) | Link::Retries(serial) = link {
            self.go_on_from(serial, &mut facts, request);
        }
        if let Link::Continues(serial) | Link::Retries(serial) | Link::Compacted(serial) = link {
            self.exchanges[serial - self.forgotten].is_followed = true;
        }
        LinkedRequest { link: link.renamed(|serial| Some(self.get(serial)?.key)), new_from, facts }
    }

    pub fn add(&mut self, key: K, name: String, mut request: RequestFacts) {
        if let Some(last) = self.exchanges.back().filter(|_| request.previous.is_none() && !request.prefix.is_partial) {
            request.prefix.share_with(&last.request.prefix);
        }
        let bytes = request.prefix.own_bytes();
        self.exchanges.push_back(Candidate { key, name, request, reply: None, is_followed: false, bytes });
        self.bytes += bytes;
        while self.exchanges.len() > MOST_EXCHANGES || self.bytes > MOST_BYTES && self.exchanges.len() > 2 {
            self.bytes -= self.exchanges.pop_front().map_or(0, |oldest| oldest.bytes);
            self.forgotten += 1;
        }
    }

    /// Replaces what was noted of that exchange's reply.
    pub fn note(&mut self, key: K, reply: &Reply) {
        if let Some(exchange) = self.exchanges.iter_mut().rfind(|exchange| exchange.key == key) {
            exchange.reply = Some(ReplyFacts::of(reply, exchange.request.summary));
        }
    }

    pub fn cache_miss(&self, key: K) -> Option<CacheMiss> {
        let exchange = self.exchanges.iter().rfind(|exchange| exchange.key == key)?;
        let (earlier, change) = exchange.request.cached.as_ref()?;
        CacheMiss::between(self.get(*earlier)?.as_cached()?, exchange.as_cached()?, change.as_ref())
    }

    fn find_link(
        &self,
        request: &SentRequest,
        facts: &RequestFacts,
        histories: &[Digest],
    ) -> (Link<usize>, Option<usize>) {
        if let Some(serial) = self.failed_twin(facts) {
            return (Link::Retries(serial), Some(request.history.messages.len()));
        }
        let is_continued = |earlier: &Candidate<K>| match (&facts.continues, &facts.conversation) {
            (Some(_), _) => earlier.reply.as_ref().is_some_and(|reply| reply.id == facts.continues),
            (None, Some(_)) => earlier.request.conversation == facts.conversation,
            (None, None) => false,
        };
        if let Some((serial, _)) = self.latest_first().find(|(_, earlier)| is_continued(earlier)) {
            return (Link::Continues(serial), Some(0));
        }
        let fit = self.best_fit(request, facts, histories);
        if !fit.is_some_and(|fit| fit.holds_reply && fit.holds_history)
            && let Some(serial) = self.summary_in(request, facts)
        {
            return (Link::Compacted(serial), None);
        }
        if let Some(fit) = fit {
            return (Link::Continues(fit.serial), Some(facts.prefix.first_message + fit.position));
        }
        let start = Link::Starts { has_tools: facts.tools > 0, is_first: self.exchanges.is_empty() };
        (self.task_of(request, facts).map_or(start, Link::Subagent), None)
    }

    /// The last request that was the same, if it failed. Its system prompt may have held another time of day.
    fn failed_twin(&self, facts: &RequestFacts) -> Option<usize> {
        let (serial, twin) = self.latest_first().find(|(_, Candidate { request, .. })| {
            (request.history, &request.continues, &request.conversation, request.tools)
                == (facts.history, &facts.continues, &facts.conversation, facts.tools)
        })?;
        (twin.reply.as_ref()?.failed && !twin.is_followed).then_some(serial)
    }

    fn best_fit(&self, request: &SentRequest, facts: &RequestFacts, histories: &[Digest]) -> Option<Fit> {
        let turns = ModelTurns::of(&request.history.messages[facts.prefix.first_message..]);
        let fit = |(serial, earlier): (usize, &Candidate<K>)| {
            let length = earlier.request.prefix.messages.len();
            let holds_history = !earlier.request.prefix.is_partial
                && (1..facts.prefix.messages.len()).contains(&length)
                && histories[length] == earlier.request.history;
            let mark = earlier.reply.as_ref().and_then(|reply| reply.mark);
            let places = mark.map_or(&[][..], |mark| turns.holding(mark));
            let has_same_system = earlier.request.system == facts.system;
            let (position, holds_reply) = if holds_history {
                (length, places.binary_search(&length).is_ok())
            } else {
                let (position, is_unique) = (*places.last()?, mark?.is_unique);
                let (theirs, ours) = (&earlier.request.prefix.messages, &facts.prefix.messages);
                // An example in both prompts may read just like the reply.
                let was_there = theirs.get(position) == ours.get(position);
                let has_same_prompt = position > 0 && theirs.last() == ours.get(position - 1);
                let has_same_shape = position == length && length > 1 && theirs.first() == ours.first();
                let is_sure = is_unique || has_same_system && (has_same_prompt || has_same_shape);
                (is_sure && !was_there).then_some((position, true))?
            };
            // Two agents may be given the same prompt, and each go its own way.
            (holds_reply || has_same_system).then_some(Fit {
                position,
                holds_reply,
                holds_history,
                has_same_system,
                serial,
            })
        };
        self.latest_first().filter_map(fit).max()
    }

    fn summary_in(&self, request: &SentRequest, facts: &RequestFacts) -> Option<usize> {
        let is_summary = |earlier: &Candidate<K>| {
            let RequestFacts { summary, messages, .. } = earlier.request;
            summary != SummaryRequest::None
                && !earlier.is_followed
                && messages > facts.messages
                && earlier.reply.as_ref().is_some_and(|reply| summary.is_held_by(reply, request))
        };
        self.latest_first().take(RECENT).find(|(_, earlier)| is_summary(earlier)).map(|(serial, _)| serial)
    }

    /// The exchange with a call whose text this request has as its prompt.
    fn task_of(&self, request: &SentRequest, facts: &RequestFacts) -> Option<usize> {
        let prompts = AddedMessages::opening(request).prompts;
        let gave_task = |earlier: &Candidate<K>| {
            // The same agent may be asked again for what it has just looked up.
            let is_other_agent = earlier.request.system != facts.system || earlier.request.tools != facts.tools;
            let is_task = |task: &Task, prompt: &String| {
                let is_long = task.bytes >= UNIQUE_TASK_BYTES;
                (2 * task.bytes >= prompt.len() || is_long && facts.tools > 0)
                    && (is_other_agent || is_long && !earlier.is_followed)
                    && prompt.contains(&task.start)
            };
            let mut tasks = earlier.reply.iter().flat_map(|reply| &reply.tasks);
            earlier.request.prefix.messages.first() != facts.prefix.messages.first()
                && tasks.any(|task| prompts.iter().any(|prompt| is_task(task, prompt)))
        };
        self.latest_first().take(RECENT).find(|(_, earlier)| gave_task(earlier)).map(|(serial, _)| serial)
    }

    fn go_on_from(&self, serial: usize, facts: &mut RequestFacts, request: &SentRequest) {
        let Some(previous) = self.get(serial) else { return };
        facts.previous = Some(serial);
        facts.prefix.share_with(&previous.request.prefix);
        if facts.prefix.is_partial {
            facts.messages += previous.request.messages + 1;
        }
        // A request that failed before it was read left the cache as it was.
        let mut thread = std::iter::successors(Some(serial), |serial| self.get(*serial)?.request.previous);
        let has_no_reply =
            |one: &Candidate<K>| one.reply.as_ref().is_some_and(|reply| reply.failed && reply.usage.is_none());
        facts.cached = thread.find(|serial| !self.get(*serial).is_some_and(has_no_reply)).and_then(|serial| {
            let earlier =
                self.get(serial).filter(|earlier| !facts.prefix.is_for_other_agent(&earlier.request.prefix))?;
            Some((serial, facts.prefix.change_since(&earlier.request.prefix, &earlier.name, request)))
        });
    }

    fn get(&self, serial: usize) -> Option<&Candidate<K>> {
        self.exchanges.get(serial.checked_sub(self.forgotten)?)
    }

    fn latest_first(&self) -> impl Iterator<Item = (usize, &Candidate<K>)> {
        self.exchanges.iter().enumerate().rev().map(|(at, exchange)| (self.forgotten + at, exchange))
    }
}
