//! Decodes and stores the copy of a tap's traffic. One thread takes the notes of all exchanges in the order in which
//! things happened, which is what lets it hold a request against the reply before it.

use std::collections::HashMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use blockstop_recording::arrival::Arrival;
use blockstop_recording::decompress::Decompressor;
use blockstop_recording::exchange::{Exchange, SharedExchange};
use blockstop_recording::headers::readable;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::recording::{CloseReason, Recording, RequestHead};
use blockstop_recording::redact::secrets::Secrets;
use blockstop_recording::summary::ExchangeSummary;
use blockstop_recording::thread::tracker::{ExchangeTracker, OpenExchange, TrackedRequest};
use blockstop_wire::finding::{Code, ExchangeFinding};
use blockstop_wire::words::{count, into_text};

use super::queue::{CopiedEvent, CopiedRequest, Inbox};
use super::reporter::{Reporter, TapEvent};
use crate::captures::Captures;
use crate::captures::budget::DiskBudget;
use crate::captures::notice::TapNotice;
use crate::changes::Changes;
use crate::error::{Error, Result};
use crate::exchanges::{Exchanges, LiveGuard};
use crate::id::CaptureId;
use crate::log::log_exchange;
use crate::net::request_body::{TOO_LARGE, plain_body};
use crate::store::Store;
use crate::store::batch::{BATCH_BYTES, FLUSH_EVERY, FlushPosition};
use crate::store::locks::Lock;

const NAP: Duration = Duration::from_millis(2);

/// What a recorder writes to.
#[derive(Clone)]
pub struct RecorderTargets {
    pub store: Arc<Store>,
    pub changes: Changes,
    pub secrets: Arc<Secrets>,
    pub exchanges: Arc<Exchanges>,
    pub captures: Arc<Captures>,
    pub budget: Arc<DiskBudget>,
}

struct Recorder {
    targets: RecorderTargets,
    capture: CaptureId,
    reporter: Arc<Reporter>,
    /// Wakes the thread that keeps the disk budget, which ends when this is dropped.
    budget: mpsc::SyncSender<()>,
    open: HashMap<u64, TappedExchange>,
    requests: usize,
    other_requests: usize,
    tracker: ExchangeTracker<ExchangeId>,
}

struct TappedExchange {
    id: ExchangeId,
    name: String,
    shared: SharedExchange,
    _live: LiveGuard,
    body: Option<Decompressor>,
    flushed: FlushPosition,
    unflushed: bool,
    /// How long the body was at the last flush.
    flushed_at: usize,
}

/// The thread ends once it has stored all that it was sent.
pub fn start_recorder(
    targets: RecorderTargets,
    capture: CaptureId,
    lock: Lock,
    inbox: Inbox,
    reporter: Reporter,
) -> Result<JoinHandle<()>> {
    let failed = |error: io::Error| Error::Network(error.to_string());
    let reporter = Arc::new(reporter);
    let (budget, wakes) = mpsc::sync_channel(1);
    let keep = {
        let disk_budget = targets.budget.clone();
        let reporter = reporter.clone();
        move || keep_budget(&disk_budget, &reporter, &wakes)
    };
    let keeper = std::thread::Builder::new().name("tap budget".into()).spawn(keep).map_err(failed)?;
    let mut recorder = Recorder {
        targets,
        capture,
        reporter,
        budget,
        open: Default::default(),
        requests: 0,
        other_requests: 0,
        tracker: Default::default(),
    };
    let thread = std::thread::Builder::new().name("tap recorder".into()).spawn(move || {
        recorder.run(&inbox);
        recorder.guarded(Recorder::flush);
        recorder.guarded(|recorder| recorder.targets.captures.close(capture, &lock));
        drop(recorder);
        let _ = keeper.join();
    });
    thread.map_err(failed)
}

/// Removing can take long, and recording must go on meanwhile.
fn keep_budget(budget: &DiskBudget, reporter: &Reporter, wakes: &mpsc::Receiver<()>) {
    while wakes.recv().is_ok() {
        match budget.keep(|| wakes.try_recv() != Err(mpsc::TryRecvError::Disconnected)) {
            Ok(Some(notice)) => reporter.notice(notice),
            Ok(None) => {}
            Err(error) => reporter.notice(TapNotice::BudgetFailed(error.to_string())),
        }
    }
}

impl Recorder {
    fn run(&mut self, inbox: &Inbox) {
        let mut due: Option<Instant> = None;
        loop {
            let received = match due {
                // While traffic flows it naps, because waking a thread that waits would cost each chunk a system call.
                Some(_) => inbox.notes.try_recv(),
                None => inbox.notes.recv().map_err(Into::into),
            };
            match received {
                Ok(queued) => {
                    let (serial, note) = (queued.serial, queued.note);
                    if !self.guarded(|recorder| recorder.take(serial, note)) {
                        self.guarded(|recorder| recorder.give_up(serial, "it could not be decoded or stored"));
                    }
                    due.get_or_insert_with(|| Instant::now() + FLUSH_EVERY);
                }
                Err(mpsc::TryRecvError::Empty) => std::thread::sleep(NAP),
                Err(mpsc::TryRecvError::Disconnected) => return,
            }
            if due.take_if(|due| *due <= Instant::now()).is_some() {
                self.guarded(Self::flush);
                if inbox.has_missed.swap(false, Ordering::Relaxed) {
                    self.report_loss("Requests came faster than they could be stored.");
                }
            }
        }
    }

    /// Returns whether it went well.
    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> bool {
        let why = match catch_unwind(AssertUnwindSafe(|| work(self))) {
            Ok(Ok(())) => return true,
            Ok(Err(error)) => error.to_string(),
            Err(_) => "Blockstop failed while decoding.".into(),
        };
        self.report_loss(&why);
        false
    }

    fn report_loss(&self, why: &str) {
        self.reporter.notice(TapNotice::NotRecorded(why.into()));
    }

    fn take(&mut self, serial: u64, note: CopiedEvent) -> Result<()> {
        let (arrival, micros) = match note {
            CopiedEvent::Request(request) => return self.begin(serial, *request),
            CopiedEvent::LeftOut(why) => return self.give_up(serial, why),
            CopiedEvent::End(close) => return self.end(serial, close),
            CopiedEvent::Arrival(arrival, micros) => (arrival, micros),
        };
        match self.open.get_mut(&serial).map(|exchange| exchange.receive(&self.targets.store, arrival, micros)) {
            Some(Err(why)) => self.give_up(serial, &why.to_string()),
            Some(Ok(Some(close @ (CloseReason::Broken { .. } | CloseReason::Unreachable { .. })))) => {
                self.end(serial, close)
            }
            _ => {
                self.targets.changes.wake();
                Ok(())
            }
        }
    }

    fn begin(&mut self, serial: u64, request: CopiedRequest) -> Result<()> {
        let CopiedRequest { method, url, headers, body, at, remarks } = request;
        let mut recording =
            Recording { started_at: at, ..Recording::new(RequestHead::new(method.as_str(), &url, readable(&headers))) };
        let (body, _share) = match body {
            Ok((body, share)) => (plain_body(&headers, body), Some(share)),
            Err(why) => (Err(io::Error::other(why)), None),
        };
        let body = into_text(body.unwrap_or_else(|why| {
            let message = format!("The request's body is left out: {why}.");
            recording.remarks.push(ExchangeFinding::new(Code::NotRecorded, message));
            Vec::new()
        }));
        // The client's own credentials are known for as long as its exchange lasts.
        let keys = self.targets.secrets.with_request(Some(&url), readable(&headers), &body);
        let body = keys.mask(body);
        recording.remarks.extend(remarks);

        let open =
            self.open.values().map(|open| OpenExchange { key: open.id, name: &open.name, exchange: &open.shared });
        let TrackedRequest { request, step, faults, failures, pending } =
            self.tracker.read(&recording, &body, |text| keys.mask(text), open);
        recording.remarks.extend(faults.into_iter().chain(failures));
        let exchange = Exchange::live(recording, request.info, keys).checked(request.check);
        let name = self.next_name(&exchange);
        let summary = ExchangeSummary::of(&name, &exchange);
        let id = self.targets.store.captures.begin_tapped(self.capture, &exchange.recording, &body, &summary, &step)?;
        self.tracker.begin(id, &name, pending);
        let exchange = SharedExchange::new(id, None, exchange);
        let _live = self.targets.exchanges.go_live(exchange.clone());
        let exchange = TappedExchange {
            id,
            name,
            shared: exchange,
            _live,
            body: None,
            flushed: FlushPosition::default(),
            unflushed: false,
            flushed_at: 0,
        };
        self.open.insert(serial, exchange);
        Ok(())
    }

    /// Only requests to a model count as the run's.
    fn next_name(&mut self, exchange: &Exchange) -> String {
        if exchange.is_non_model_request() {
            self.other_requests += 1;
            format!("other request {}", self.other_requests)
        } else {
            self.requests += 1;
            format!("request {}", self.requests)
        }
    }

    fn give_up(&mut self, serial: u64, why: &str) -> Result<()> {
        if let Some(exchange) = self.open.get(&serial) {
            let recording = &mut exchange.shared.lock().recording;
            let message = format!("The response is left out after {}: {why}.", count(recording.body.len(), "byte"));
            recording.remarks.push(ExchangeFinding::new(Code::NotRecorded, message));
        }
        self.end(serial, CloseReason::HungUp)
    }

    fn end(&mut self, serial: u64, close: CloseReason) -> Result<()> {
        let Some(mut exchange) = self.open.remove(&serial) else { return Ok(()) };
        exchange.shared.lock().close(close);
        self.tracker.end(exchange.id, &exchange.name, &mut exchange.shared.lock());
        let stored = exchange.flush(&self.targets.store);
        let ended = exchange.shared.lock();
        log_exchange(Some(exchange.id), &ended);
        let findings = ended.reply().findings.clone();
        self.reporter.tell(TapEvent::Exchange { id: exchange.id, summary: Box::new(stored?), findings });
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        // First, since a full disk is when it is needed most.
        let _ = self.budget.try_send(());
        for exchange in self.open.values_mut().filter(|exchange| exchange.unflushed) {
            exchange.flush(&self.targets.store)?;
        }
        Ok(())
    }
}

impl TappedExchange {
    fn receive(&mut self, store: &Store, arrival: Arrival, micros: u64) -> io::Result<Option<CloseReason>> {
        self.unflushed = true;
        match (arrival, &mut self.body) {
            (Arrival::Chunk(bytes), Some(body)) => {
                body.push(bytes, |plain| {
                    let exchange = &mut *self.shared.lock();
                    exchange.take_chunk(&plain, micros);
                    if exchange.recording.is_past_limit() {
                        return Err(io::Error::other(TOO_LARGE));
                    }
                    // A flush copies all that is new, so that must stay small.
                    if exchange.recording.body.len() - self.flushed_at >= 4 * BATCH_BYTES {
                        self.flushed_at = exchange.recording.body.len();
                        let stored = store.recordings.flush(self.id, exchange, &mut self.flushed);
                        stored.map_err(|_| io::Error::other("it could not be stored"))?;
                    }
                    Ok(())
                })?;
                Ok(None)
            }
            (Arrival::Head { status, headers }, _) => {
                let body = Decompressor::of(&headers);
                let mut exchange = self.shared.lock();
                exchange.receive(Arrival::Head { status, headers }, micros);
                self.body = Some(body?);
                Ok(None)
            }
            (arrival, _) => Ok(self.shared.lock().receive(arrival, micros)),
        }
    }

    fn flush(&mut self, store: &Store) -> Result<ExchangeSummary> {
        let exchange = &mut *self.shared.lock();
        self.unflushed = false;
        self.flushed_at = exchange.recording.body.len();
        store.recordings.flush(self.id, exchange, &mut self.flushed)?;
        let summary = ExchangeSummary::priced(&self.name, exchange);
        store.captures.set_summary(self.id, &summary).map(|()| summary)
    }
}
