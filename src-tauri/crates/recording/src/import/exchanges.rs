//! Responses that come with their requests, so that each request can be held against the replies before it.

use blockstop_wire::followup::{CallTracker, ReturnedCalls};
use blockstop_wire::read_request::read_request;
use blockstop_wire::request_check::RequestCheck;

use super::imported::{Imported, Keep, SavedExchange};
use crate::exchange::Exchange;

pub struct ExchangeReader {
    keep: Keep,
    /// Whether the client's faults still have to be found. They may be in the file already.
    judges: bool,
    tracker: CallTracker<usize>,
}

impl ExchangeReader {
    pub fn new(keep: Keep) -> Self {
        Self { keep, judges: true, tracker: CallTracker::default() }
    }

    pub fn judged_already(keep: Keep) -> Self {
        Self { judges: false, ..Self::new(keep) }
    }

    /// `name` is what a sentence calls it.
    pub fn read(
        &mut self,
        entry: usize,
        name: String,
        SavedExchange { mut recording, request, runs }: SavedExchange,
    ) -> Imported {
        let sent = read_request(&recording.sent.path(), &request);
        let followed = self.tracker.check(&sent.as_ref().map_or_default(ReturnedCalls::of), |text| text);
        recording.remarks.extend(followed.iter().filter(|_| self.judges).flat_map(|(_, faults)| faults.clone()));
        let check = sent.as_ref().map(RequestCheck::of);
        let exchange = Exchange::new(recording, sent.map(|sent| sent.settings.into()), runs).checked(check);
        self.tracker.note(entry, name, exchange.reply());
        let follows = followed
            .into_iter()
            .map(|(entry, faults)| (entry, faults.iter().any(|fault| fault.code.blames_client())))
            .collect();
        Imported { entry: Some(entry), follows, ..Imported::of(exchange, request, self.keep) }
    }
}
