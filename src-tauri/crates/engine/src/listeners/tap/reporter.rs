//! Tells the user what a tap's threads have to say.

use std::sync::Arc;

use blockstop_recording::id::ExchangeId;
use blockstop_recording::summary::ExchangeSummary;
use blockstop_wire::finding::Finding;
use parking_lot::Mutex;

use crate::captures::Captures;
use crate::captures::notice::TapNotice;
use crate::id::CaptureId;

/// What a tap has to tell while it runs.
pub enum TapEvent {
    Exchange {
        id: ExchangeId,
        summary: Box<ExchangeSummary>,
        findings: Vec<Finding>,
    },
    /// About the disk budget or the store.
    Notice(TapNotice),
}

pub struct Reporter {
    captures: Arc<Captures>,
    capture: CaptureId,
    tell: Mutex<Box<dyn Fn(TapEvent) + Send>>,
}

impl Reporter {
    pub fn new(captures: Arc<Captures>, capture: CaptureId, tell: impl Fn(TapEvent) + Send + 'static) -> Self {
        Self { captures, capture, tell: Mutex::new(Box::new(tell)) }
    }

    pub fn tell(&self, event: TapEvent) {
        self.tell.lock()(event);
    }

    /// The last notice is not repeated.
    pub fn notice(&self, notice: TapNotice) {
        if self.captures.note(self.capture, &notice) {
            self.tell(TapEvent::Notice(notice));
        }
    }
}
