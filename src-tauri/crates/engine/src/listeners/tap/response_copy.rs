//! Queues a copy of a response as it passes, and of how it ended.

use std::sync::{Arc, Weak};

use blockstop_recording::arrival::Arrival;
use blockstop_recording::recording::CloseReason;
use futures_util::StreamExt;
use http::header;

use super::hop::end_to_end;
use super::queue::{CopiedEvent, ExchangeCopier};
use crate::net::loopback::Arrivals;

/// What the client is to get of `upstream`. `running` is gone once the tap is being stopped.
pub fn copied(upstream: Arrivals, line: Arc<ExchangeCopier>, running: Weak<()>) -> Arrivals {
    let mut download = ResponseCopy { line, running, owed: None, ended: false };
    let ended = futures_util::stream::once(async { None });
    let copied = upstream.map(Some).chain(ended).map(move |arrival| download.copy(arrival));
    copied.filter_map(std::future::ready).boxed()
}

struct ResponseCopy {
    line: Arc<ExchangeCopier>,
    running: Weak<()>,
    /// What is left of a declared length. A body that has reached it is never asked for its end.
    owed: Option<usize>,
    ended: bool,
}

impl ResponseCopy {
    /// The copy is queued first, so the recorder has it before any request that the client makes of it.
    fn copy(&mut self, arrival: Option<Arrival>) -> Option<Arrival> {
        let Some(arrival) = arrival else {
            self.ended = true;
            return None;
        };
        self.line.download(&arrival);
        Some(match arrival {
            Arrival::Head { status, headers } => {
                self.owed = headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
                Arrival::Head { status, headers: end_to_end(headers) }
            }
            Arrival::Chunk(ref bytes) => {
                self.owed = self.owed.map(|owed| owed.saturating_sub(bytes.len()));
                arrival
            }
            other => other,
        })
    }
}

impl Drop for ResponseCopy {
    fn drop(&mut self) {
        let close = if self.ended || self.owed == Some(0) {
            CloseReason::Ended
        } else if self.running.strong_count() == 0 {
            CloseReason::Stopped
        } else {
            CloseReason::ClientLeft
        };
        self.line.end_with(CopiedEvent::End(close));
    }
}
