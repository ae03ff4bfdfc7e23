//! Decodes and stores the copy of a tap's traffic. One thread takes the notes of all exchanges in the order in which
//! things happened, which is what lets it hold a request against the reply before it.

use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use blockstop_wire::asked::Asked;
use blockstop_wire::finding::{Code, Remark};
use blockstop_wire::followup::{Ledger, SentBack};
use blockstop_wire::limits;
use blockstop_wire::words::count;
use http::{HeaderMap, Method};
use parking_lot::Mutex;
use url::Url;

use super::News;
use super::decompress::Decompressor;
use crate::attempt::{Attempt, Shared};
use crate::capture::Summary;
use crate::connection::{Arrival, Secrets, readable};
use crate::recording::{Close, Recording, Sent};
use crate::store::{FLUSH_EVERY, Flushed, Lock};
use crate::{AttemptId, CaptureId, Engine, Error, Result};

/// The largest request body that is recorded.
pub const REQUEST_BYTES: usize = 64 << 20;
/// How far the recorder may fall behind before a response is no longer copied.
const BACKLOG_BYTES: usize = 256 << 20;

const NAP: Duration = Duration::from_millis(2);

pub enum Note {
    Request(Box<Copied>),
    Arrival(Arrival, u64),
    /// A chunk was not copied.
    Overflow,
    End(Close),
}

/// A request as it came, credentials and all.
pub struct Copied {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    pub at: i64,
}

/// Sending never waits.
#[derive(Clone)]
pub struct Queue {
    notes: mpsc::Sender<(u64, Note)>,
    serials: Arc<AtomicU64>,
    backlog: Arc<AtomicUsize>,
}

impl Note {
    fn size(&self) -> usize {
        if let Self::Arrival(Arrival::Chunk(bytes), _) = self { bytes.len() } else { 0 }
    }
}

impl Queue {
    pub fn serial(&self) -> u64 {
        self.serials.fetch_add(1, Ordering::Relaxed)
    }

    pub fn send(&self, serial: u64, note: Note) {
        let note =
            if note.size() > 0 && self.backlog.load(Ordering::Relaxed) > BACKLOG_BYTES { Note::Overflow } else { note };
        self.backlog.fetch_add(note.size(), Ordering::Relaxed);
        let _ = self.notes.send((serial, note));
    }
}

struct Recorder {
    engine: Arc<Engine>,
    capture: CaptureId,
    tell: Box<dyn Fn(News) + Send>,
    open: HashMap<u64, Exchange>,
    begun: usize,
    ledger: Ledger<AttemptId>,
    /// The last notice, which is not repeated.
    told: String,
}

struct Exchange {
    id: AttemptId,
    name: String,
    attempt: Shared,
    /// The client's own credentials, which are known for as long as its exchange lasts.
    secrets: Secrets,
    body: Option<Decompressor>,
    flushed: Flushed,
    unflushed: bool,
    followed: bool,
}

pub fn start(
    engine: Arc<Engine>,
    capture: CaptureId,
    lock: Lock,
    tell: Box<dyn Fn(News) + Send>,
) -> Result<(Queue, JoinHandle<()>)> {
    let (notes, inbox) = mpsc::channel();
    let queue = Queue { notes, serials: Arc::default(), backlog: Arc::default() };
    let backlog = queue.backlog.clone();
    let (open, begun, ledger, told) = Default::default();
    let mut recorder = Recorder { engine, capture, tell, open, begun, ledger, told };
    let thread = std::thread::Builder::new().name("tap recorder".into()).spawn(move || {
        recorder.run(&inbox, &backlog);
        recorder.guarded(Recorder::flush);
        recorder.guarded(|recorder| recorder.engine.close_tap(capture, &lock));
    });
    Ok((queue, thread.map_err(|error| Error::Network(error.to_string()))?))
}

impl Recorder {
    fn run(&mut self, inbox: &mpsc::Receiver<(u64, Note)>, backlog: &AtomicUsize) {
        let mut due: Option<Instant> = None;
        loop {
            let received = match due {
                // While traffic flows it naps, because waking a thread that waits would cost each chunk a system call.
                Some(_) => inbox.try_recv(),
                None => inbox.recv().map_err(Into::into),
            };
            match received {
                Ok((serial, note)) => {
                    backlog.fetch_sub(note.size(), Ordering::Relaxed);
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
        self.notice(format!("Traffic still passes, but some of it was not recorded. {why}"));
        false
    }

    fn notice(&mut self, notice: String) {
        if self.told != notice {
            self.engine.tap_notices.lock().insert(self.capture, notice.clone());
            self.engine.store.announce_captures();
            (self.tell)(News::Notice(notice.clone()));
            self.told = notice;
        }
    }

    fn take(&mut self, serial: u64, note: Note) -> Result<()> {
        let (arrival, micros) = match note {
            Note::Request(request) => return self.begin(serial, *request),
            Note::Overflow => return self.give_up(serial, "it came faster than it could be stored"),
            Note::End(close) => return self.end(serial, close),
            Note::Arrival(arrival, micros) => (arrival, micros),
        };
        match self.open.get_mut(&serial).map(|exchange| exchange.receive(arrival, micros)) {
            Some(Err(why)) => self.give_up(serial, &why.to_string()),
            Some(Ok(Some(close @ (Close::Broken { .. } | Close::Unreachable { .. })))) => self.end(serial, close),
            _ => {
                self.engine.notify();
                Ok(())
            }
        }
    }

    fn begin(&mut self, serial: u64, Copied { method, url, headers, body, at }: Copied) -> Result<()> {
        let secrets = Secrets::of_request(Some(&url), readable(&headers));
        let mut recording =
            Recording { started_at: at, ..Recording::new(Sent::new(method.as_str(), &url, readable(&headers))) };
        let body = Decompressor::of(&headers, REQUEST_BYTES)
            .and_then(|mut plain| plain.push(body.into()))
            .unwrap_or_else(|why| {
                recording.remarks.push(Remark {
                    code: Code::NotRecorded,
                    message: format!("The request's body is left out: {why}."),
                });
                Default::default()
            });
        let body = String::from_utf8_lossy(&body);
        secrets.learn_fields(&body);
        let body = secrets.mask(body.into_owned());
        recording.sent.mask(&secrets);
        if recording.sent.is_signed() {
            let message =
                "The request is signed with SigV4 for the tap's address, so AWS will reject its signature.".into();
            recording.remarks.push(Remark { code: Code::SignedRequest, message });
        }

        // A client may go on as soon as it has the last event, or has given up, before the connection ends.
        let sent_back = SentBack::read(&body);
        for exchange in self.open.values().filter(|exchange| !exchange.followed) {
            let attempt = exchange.attempt.lock();
            if attempt.reply().calls().any(|(_, call)| sent_back.latest(&call.id).is_some()) {
                self.ledger.note(exchange.id, exchange.name.clone(), attempt.reply());
            }
        }
        let followed = self.ledger.check(&sent_back, |text| secrets.mask(text));
        self.open
            .values_mut()
            .for_each(|exchange| exchange.followed |= followed.iter().any(|(id, _)| *id == exchange.id));
        recording.remarks.extend(followed.iter().flat_map(|(_, faults)| faults.clone()));

        self.begun += 1;
        let name = format!("exchange {}", self.begun);
        let mut attempt =
            Attempt::new(AttemptId(0), 0, recording, Asked::read(&body).unwrap_or_default(), BTreeMap::new());
        let follows: Vec<_> = followed.iter().map(|(id, faults)| (*id, !faults.is_empty())).collect();
        let id = self.engine.store.begin_tapped(
            self.capture,
            &attempt.recording,
            &body,
            &attempt.summary(&name),
            &follows,
        )?;
        attempt.id = id;
        let attempt = Arc::new(Mutex::new(attempt));
        self.engine.tapped.lock().insert(id, attempt.clone());
        let exchange = Exchange {
            id,
            name,
            attempt,
            secrets,
            body: None,
            flushed: Flushed::default(),
            unflushed: false,
            followed: false,
        };
        self.open.insert(serial, exchange);
        Ok(())
    }

    fn give_up(&mut self, serial: u64, why: &str) -> Result<()> {
        if let Some(exchange) = self.open.get(&serial) {
            let recording = &mut exchange.attempt.lock().recording;
            let message = format!("The response is left out after {}: {why}.", count(recording.body.len(), "byte"));
            recording.remarks.push(Remark { code: Code::NotRecorded, message });
        }
        self.end(serial, Close::HungUp)
    }

    fn end(&mut self, serial: u64, close: Close) -> Result<()> {
        let Some(mut exchange) = self.open.remove(&serial) else { return Ok(()) };
        exchange.attempt.lock().close(close);
        let stored = exchange.flush(&self.engine);
        self.engine.tapped.lock().remove(&exchange.id);
        let attempt = exchange.attempt.lock();
        if !exchange.followed {
            self.ledger.note(exchange.id, exchange.name.clone(), attempt.reply());
        }
        let mask = |text| self.engine.keys.secrets.mask(exchange.secrets.mask(text));
        let mut findings = attempt.reply().findings.clone();
        findings.iter_mut().for_each(|finding| finding.message = mask(std::mem::take(&mut finding.message)));
        (self.tell)(News::Exchange { id: exchange.id, summary: stored?, findings });
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        for exchange in self.open.values_mut().filter(|exchange| exchange.unflushed) {
            exchange.flush(&self.engine)?;
        }
        self.engine.keep_budget()?.into_iter().for_each(|notice| self.notice(notice));
        Ok(())
    }
}

impl Exchange {
    fn receive(&mut self, arrival: Arrival, micros: u64) -> std::io::Result<Option<Close>> {
        self.unflushed = true;
        let mut attempt = self.attempt.lock();
        match (arrival, &mut self.body) {
            (Arrival::Chunk(bytes), Some(body)) => Ok(attempt.receive(Arrival::Chunk(body.push(bytes)?), micros)),
            (Arrival::Head { status, headers }, _) => {
                let body = Decompressor::of(&headers, limits::RESPONSE_BYTES);
                attempt.receive(Arrival::Head { status, headers }, micros);
                attempt.recording.head.iter_mut().for_each(|head| self.secrets.mask_headers(&mut head.headers));
                self.body = Some(body?);
                Ok(None)
            }
            (arrival, _) => Ok(attempt.receive(arrival, micros)),
        }
    }

    fn flush(&mut self, engine: &Engine) -> Result<Summary> {
        let attempt = &mut *self.attempt.lock();
        self.unflushed = false;
        engine.store.flush(self.id, &mut attempt.recording, &mut self.flushed, Some(&self.secrets))?;
        let summary = attempt.summary(&self.name).masked(&self.secrets);
        engine.store.set_summary(self.id, &summary).map(|()| summary)
    }
}
