//! The way from the traffic to the recorder. Sending never waits: what the backlog has no room for is left out.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use blockstop_recording::arrival::Arrival;
use blockstop_recording::clock::now;
use blockstop_recording::recording::CloseReason;
use blockstop_wire::finding::ExchangeFinding;
use bytes::Bytes;
use http::{HeaderMap, Method};
use parking_lot::Mutex;
use url::Url;

use super::backlog::{Backlog, BacklogShare, CopyKind};
use crate::error::Result;
use crate::net::request_body::{REQUEST_BYTES, TOO_LARGE};

/// An exchange's headers keep the buffers alive that they were read into.
const EXCHANGE_BYTES: usize = 32 << 10;
const NOTE_BYTES: usize = 256;
pub const TOO_FAST: &str = "it came faster than it could be stored";

pub enum CopiedEvent {
    Request(Box<CopiedRequest>),
    Arrival(Arrival, u64),
    /// The rest of the response was not copied, and why.
    LeftOut(&'static str),
    End(CloseReason),
}

pub struct Queued {
    pub serial: u64,
    pub note: CopiedEvent,
    _share: Option<BacklogShare>,
}

/// A request as it came, credentials and all.
pub struct CopiedRequest {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    /// Or why it is left out.
    pub body: Result<(Vec<u8>, BacklogShare), &'static str>,
    pub at: i64,
    /// What the tap itself has to say about it.
    pub remarks: Vec<ExchangeFinding>,
}

#[derive(Clone)]
pub struct Queue {
    notes: mpsc::Sender<Queued>,
    serials: Arc<AtomicU64>,
    backlog: Backlog,
    /// Whether a whole exchange has been left out.
    has_missed: Arc<AtomicBool>,
}

pub struct Inbox {
    pub notes: mpsc::Receiver<Queued>,
    pub has_missed: Arc<AtomicBool>,
}

pub fn channel() -> (Queue, Inbox) {
    let (sender, notes) = mpsc::channel();
    let has_missed = Arc::<AtomicBool>::default();
    let queue =
        Queue { notes: sender, serials: Arc::default(), backlog: Backlog::default(), has_missed: has_missed.clone() };
    (queue, Inbox { notes, has_missed })
}

impl Queue {
    pub fn open(&self, method: &Method, url: &Url, headers: &HeaderMap) -> ExchangeCopier {
        let share = self.backlog.take(CopyKind::Exchange, EXCHANGE_BYTES);
        let mut request = None;
        if share.is_some() {
            let body = self.backlog.take(CopyKind::Exchange, 0).map(|share| (Vec::new(), share)).ok_or(TOO_FAST);
            let method = method.clone();
            let url = url.clone();
            let headers = headers.clone();
            request = Some(CopiedRequest { method, url, headers, body, at: now(), remarks: Vec::new() });
        } else {
            self.miss();
        }
        ExchangeCopier {
            serial: self.serials.fetch_add(1, Ordering::Relaxed),
            queue: self.clone(),
            sent: Instant::now(),
            state: Mutex::new(LineState { request, share }),
        }
    }

    /// Tells the recorder that a whole exchange is left out.
    pub fn miss(&self) {
        self.has_missed.store(true, Ordering::Relaxed);
    }

    pub fn backlog(&self) -> Backlog {
        self.backlog.clone()
    }
}

/// Makes room for `needed` bytes in a copy, or says why there is none.
pub fn reserve(
    copy: &mut Vec<u8>,
    share: &mut BacklogShare,
    kind: CopyKind,
    needed: usize,
) -> Result<(), &'static str> {
    if needed > REQUEST_BYTES {
        return Err(TOO_LARGE);
    }
    if needed > copy.capacity() {
        let capacity = needed.max(2 * copy.capacity()).min(REQUEST_BYTES);
        if !share.grow(kind, capacity - copy.capacity()) {
            return Err(TOO_FAST);
        }
        copy.reserve_exact(capacity - copy.len());
    }
    Ok(())
}

/// One exchange's way to the recorder.
pub struct ExchangeCopier {
    serial: u64,
    queue: Queue,
    sent: Instant,
    state: Mutex<LineState>,
}

struct LineState {
    /// Until it has been handed over.
    request: Option<CopiedRequest>,
    /// Goes with the last note, after which nothing is copied.
    share: Option<BacklogShare>,
}

impl ExchangeCopier {
    /// `expected` is the body's declared length, or 0.
    pub fn upload(&self, bytes: &[u8], expected: usize) {
        let Some(CopiedRequest { body: copy, .. }) = &mut self.state.lock().request else { return };
        let Ok((body, share)) = copy else { return };
        match reserve(body, share, CopyKind::RequestBody, (body.len() + bytes.len()).max(expected)) {
            Ok(()) => body.extend_from_slice(bytes),
            Err(why) => *copy = Err(why),
        }
    }

    pub fn leave_out_body(&self, why: &'static str) {
        if let Some(request) = &mut self.state.lock().request {
            request.body = Err(why);
        }
    }

    /// It must come before [`Self::begin`].
    pub fn remark(&self, finding: ExchangeFinding) {
        if let Some(request) = &mut self.state.lock().request {
            request.remarks.push(finding);
        }
    }

    /// Called when the request is whole, and before each later note in case the answer has overtaken it.
    pub fn begin(&self) {
        let mut state = self.state.lock();
        if let Some(request) = state.request.take() {
            self.send(CopiedEvent::Request(Box::new(request)), None);
        }
    }

    pub fn download(&self, arrival: &Arrival) {
        self.begin();
        if self.state.lock().share.is_none() {
            return;
        }
        let micros = self.sent.elapsed().as_micros() as u64;
        let Arrival::Chunk(bytes) = arrival else {
            return self.send(CopiedEvent::Arrival(arrival.clone(), micros), None);
        };
        match self.queue.backlog.take(CopyKind::ResponseBody, bytes.len() + NOTE_BYTES) {
            // A chunk of a few bytes would otherwise keep the whole buffer alive that it was read into.
            Some(share) => {
                self.send(CopiedEvent::Arrival(Arrival::Chunk(Bytes::copy_from_slice(bytes)), micros), Some(share))
            }
            None => self.end_with(CopiedEvent::LeftOut(TOO_FAST)),
        }
    }

    pub fn end_with(&self, last: CopiedEvent) {
        self.begin();
        if let Some(share) = self.state.lock().share.take() {
            self.send(last, Some(share));
        }
    }

    fn send(&self, note: CopiedEvent, share: Option<BacklogShare>) {
        let _ = self.queue.notes.send(Queued { serial: self.serial, note, _share: share });
    }
}
