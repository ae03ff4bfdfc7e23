//! Sorts a log's entries into exchanges, and hands each over once nothing more can belong to it.
//!
//! Responses may be interleaved. An event goes to the one whose id it names, or else to the one whose prefix is most
//! like its own. A request goes with the next response only if no other request is waiting, since a wrong pair would
//! make false findings.

use std::collections::VecDeque;

use blockstop_wire::event::FrameKind;
use blockstop_wire::probe::ProbedEvent;

use super::entries::{EntryContent, LogEntry};
use super::prefix::Prefix;
use super::response::{LoggedRequest, LoggedResponse, printer_gap};
use super::shapes::{LoggedJson, is_vendor_error};
use crate::origin::FilePlace;

/// How many exchanges, and how many bytes of them, are held for entries that may still come.
const HELD_EXCHANGES: usize = 128;
const HELD_BYTES: usize = 16 << 20;

pub enum LoggedExchange {
    Response(Box<LoggedResponse>),
    RequestAlone(LoggedRequest),
}

pub struct ExchangeSorter {
    held: VecDeque<LoggedExchange>,
    /// Whether bodies are wanted. They are once there are requests to hold them against.
    keeps_bodies: bool,
    /// How many requests have come since a response last began.
    waiting: usize,
    /// The response that took the last event, counted from the back.
    latest: usize,
}

impl ExchangeSorter {
    pub fn new(keeps_bodies: bool) -> Self {
        Self { held: VecDeque::new(), keeps_bodies, waiting: 0, latest: 0 }
    }

    pub fn add(&mut self, LogEntry { content, prefix, place }: LogEntry) {
        match content {
            EntryContent::Event(logged, event) => self.add_event(logged, event, prefix, place),
            EntryContent::Request(logged) => self.add_request(logged, place),
            EntryContent::Done => {
                if let Some(response) = self.likeliest(prefix, |held| held.pipeline.reply().terminator.is_none()) {
                    response.add(b"[DONE]", place);
                }
            }
            // Under another prefix it may be anything, even a key.
            EntryContent::Data { text, is_json } => {
                match self.likeliest(prefix, |held| !held.has_ended() && held.prefix.is_like(prefix)) {
                    Some(response) if is_json => response.add(text, place),
                    Some(response) => response.add_hole(Some(text), place),
                    None => {}
                }
            }
            EntryContent::Unreadable(text) => self.add_hole(Some(text), prefix, place),
            EntryContent::Omission => self.add_hole(None, prefix, place),
        }
    }

    fn add_hole(&mut self, text: Option<&[u8]>, prefix: &[u8], place: FilePlace) {
        if let Some(response) = self.likeliest(prefix, |held| !held.has_ended()) {
            response.add_hole(text, place);
        }
    }

    fn add_request(&mut self, logged: LoggedJson, place: FilePlace) {
        if matches!(self.held.back(), Some(LoggedExchange::RequestAlone(last)) if last.body == logged.json) {
            return;
        }
        let gap = logged.gap.map(|gap| printer_gap(gap, logged.form, place));
        self.push(LoggedExchange::RequestAlone(LoggedRequest { body: logged.json.to_owned(), place, gap }));
        self.keeps_bodies = true;
        self.waiting += 1;
    }

    fn add_event(&mut self, logged: LoggedJson, event: &ProbedEvent, prefix: &[u8], place: FilePlace) {
        if event.kind == FrameKind::Error && !self.is_from_provider(logged.json, prefix) {
            return;
        }
        let latest = self.held.len().checked_sub(self.latest + 1).and_then(|at| self.held.get(at));
        if matches!(latest, Some(LoggedExchange::Response(held)) if held.has_already(logged, event, prefix)) {
            return;
        }
        let is_whole = event.kind == FrameKind::WholeReply;
        let is_named =
            |held: &LoggedResponse| held.is_named_by(event) && (is_whole || !held.is_relayed_as(logged, event, prefix));
        let may_take = |held: &LoggedResponse| match event.kind {
            FrameKind::Error => held.prefix.is_like(prefix) || !held.has_ended() || held.status.is_some(),
            _ if held.dialect != event.dialect || held.is_named_by(event) => false,
            _ if event.id.is_none() => !event.opens || held.id().is_none() && !event.is_bare_start(),
            _ => !is_whole && !event.is_bare_start() && !held.keeps_its_id(),
        };
        let best = |fits: &dyn Fn(&LoggedResponse) -> bool| {
            self.position(prefix, |held| !held.has_ended() && fits(held)).or_else(|| self.position(prefix, fits))
        };
        if let Some(at) = best(&is_named).or_else(|| best(&may_take))
            && let Some(LoggedExchange::Response(response)) = self.held.get_mut(at)
        {
            if response.has_already(logged, event, prefix) {
                return;
            }
            if response.goes_on_with(logged.json, event, prefix) {
                response.add_event(logged, event, prefix, place);
                self.latest = self.held.len() - 1 - at;
                return;
            }
        }
        if event.kind != FrameKind::Ping {
            self.begin(logged, event, prefix, place);
        }
    }

    /// Tools and other services answer with an `error` too.
    fn is_from_provider(&self, error: &str, prefix: &[u8]) -> bool {
        let (ours, is_shaped) = (Prefix::of(prefix), is_vendor_error(error));
        let goes_with = |held: &LoggedResponse| held.prefix.is_like(prefix) && (is_shaped || !held.has_ended());
        ours.shows_response()
            || self.position(prefix, goes_with).is_some()
            || self.waiting > 0 && (is_shaped || ours.says_nothing())
    }

    /// From now on, since a key can only be masked in a body that is kept.
    pub fn keep_bodies(&mut self) {
        self.keeps_bodies = true;
    }

    fn begin(&mut self, logged: LoggedJson, event: &ProbedEvent, prefix: &[u8], place: FilePlace) {
        let mut response =
            LoggedResponse::new(logged, event, prefix, self.keeps_bodies || event.kind == FrameKind::Error);
        response.add_event(logged, event, prefix, place);
        let is_whole_request = |last: &mut LoggedExchange| match last {
            LoggedExchange::RequestAlone(request) => request.gap.is_none(),
            LoggedExchange::Response(_) => false,
        };
        if std::mem::take(&mut self.waiting) == 1
            && let Some(LoggedExchange::RequestAlone(request)) = self.held.pop_back_if(is_whole_request)
        {
            response.request = Some(request);
        }
        self.push(LoggedExchange::Response(Box::new(response)));
        self.latest = 0;
    }

    fn push(&mut self, exchange: LoggedExchange) {
        self.held.push_back(exchange);
        self.latest += 1;
    }

    /// Among those that `fit`: the one that shares most of this prefix, then the one that was added to last.
    fn position(&self, prefix: &[u8], fits: impl Fn(&LoggedResponse) -> bool) -> Option<usize> {
        let responses = self.held.iter().enumerate().filter_map(|(at, held)| match held {
            LoggedExchange::Response(response) => fits(response).then_some((at, response)),
            LoggedExchange::RequestAlone(_) => None,
        });
        let rank = |(at, response): (usize, &LoggedResponse)| {
            (response.prefix.shared_with(prefix), self.held.len() - 1 - at == self.latest)
        };
        let best = responses.map(|(at, response)| (at, &**response)).max_by(|a, b| rank(*a).cmp(&rank(*b)));
        best.map(|(at, _)| at)
    }

    fn likeliest(&mut self, prefix: &[u8], fits: impl Fn(&LoggedResponse) -> bool) -> Option<&mut LoggedResponse> {
        match self.held.get_mut(self.position(prefix, fits)?)? {
            LoggedExchange::Response(response) => Some(response),
            LoggedExchange::RequestAlone(_) => None,
        }
    }

    /// The oldest exchange, if it need not or cannot be held any longer.
    pub fn take_settled(&mut self) -> Option<LoggedExchange> {
        let is_last = self.held.len() < 2;
        let is_settled = |oldest: &LoggedExchange| match oldest {
            LoggedExchange::Response(response) => {
                // It stays until two more have begun, for a program that goes on to print the assembled reply.
                response.pipeline.reply().terminator.is_some() && self.held.len() > 2
            }
            LoggedExchange::RequestAlone(_) => true,
        };
        if is_last || !is_settled(self.held.front()?) && self.held.len() <= HELD_EXCHANGES && !self.is_full() {
            return None;
        }
        self.held.pop_front()
    }

    /// A response that is still going on is never cut off for its size.
    fn is_full(&self) -> bool {
        let bytes = self.held.iter().map(|held| match held {
            LoggedExchange::Response(response) => {
                response.bytes + response.request.as_ref().map_or(0, |request| request.body.len())
            }
            LoggedExchange::RequestAlone(request) => request.body.len(),
        });
        let is_active = self.latest + 1 == self.held.len();
        !is_active && bytes.sum::<usize>() > HELD_BYTES
    }

    pub fn into_rest(self) -> impl Iterator<Item = LoggedExchange> {
        self.held.into_iter()
    }
}
