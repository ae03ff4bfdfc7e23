//! Responses that come with their requests, so that each request can be held against the exchanges before it.

use blockstop_wire::finding::Code;

use super::imported::{Imported, Keep, SavedExchange};
use crate::exchange::Exchange;
use crate::thread::tracker::{ExchangeTracker, TrackedRequest};

pub struct ExchangeReader {
    keep: Keep,
    /// Whether the client's faults still have to be found. They may be in the file already.
    judges: bool,
    tracker: ExchangeTracker<usize>,
}

impl ExchangeReader {
    pub fn new(keep: Keep) -> Self {
        Self { keep, judges: true, tracker: ExchangeTracker::default() }
    }

    pub fn judged_already(keep: Keep) -> Self {
        Self { judges: false, ..Self::new(keep) }
    }

    /// `name` is what a sentence calls it.
    pub fn read(&mut self, entry: usize, name: &str, saved: SavedExchange) -> Imported {
        let SavedExchange { mut recording, request: body, runs } = saved;
        let TrackedRequest { request, step, faults, mut failures, pending } =
            self.tracker.read(&recording, &body, |text| text, std::iter::empty());
        if self.judges {
            recording.remarks.extend(faults);
        } else if !step.follows.is_empty() && faults.iter().all(|fault| fault.code != Code::InputChanged) {
            // The file may be from a version that took a schema's default for a change.
            recording.remarks.retain(|remark| remark.code != Code::InputChanged);
        }
        failures.retain(|failure| !recording.remarks.contains(failure));
        recording.remarks.extend(failures);
        let mut exchange = Exchange::new(recording, request.info, runs).checked(request.check);
        self.tracker.begin(entry, name, pending);
        self.tracker.end(entry, name, &mut exchange);
        Imported { entry: Some(entry), step, ..Imported::of(exchange, body, self.keep) }
    }
}
