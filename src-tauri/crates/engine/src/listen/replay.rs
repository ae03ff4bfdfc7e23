//! Answers each POST with a recording, in its own chunks and at its own pace.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use blockstop_wire::frame::Container;
use blockstop_wire::reply::Ending;
use blockstop_wire::words::count;
use blockstop_wire::{Dialect, Pipeline};
use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, stream};
use http::{HeaderMap, HeaderName, HeaderValue, Method, header};
use http_body_util::BodyExt;
use tokio::time::{Instant, sleep_until};

use super::Listener;
use super::loopback::{self, Answer, Port};
use crate::capture::Recordings;
use crate::connection::Arrival;
use crate::fault::Injector;
use crate::import::{Files, ImportError, Keep};
use crate::recording::{Close, MASK, Recording};
use crate::{Engine, Error, Result};

/// A response that is ready to be played.
pub struct Played {
    dialect: Option<Dialect>,
    /// Each with the microseconds after the request at which it is due.
    arrivals: Vec<(u64, Arrival)>,
    stalls: bool,
}

impl Played {
    pub fn from_file(path: PathBuf) -> Result<Vec<Self>, ImportError> {
        let mut played = Vec::new();
        Files::read((path, None), Keep::Recordings, &|_| (), &mut |imported| {
            played.extend(imported.kept.and_then(|kept| Self::of(kept.recording)));
            true
        })?;
        Ok(played)
    }

    /// `None` for an exchange that was no POST.
    pub(crate) fn of(recording: Recording) -> Option<Self> {
        if !matches!(recording.sent.method.as_str(), "" | "POST") {
            return None;
        }
        let mut pipeline = Pipeline::default();
        pipeline.push(&recording.body, 0);
        let (mut container, dialect) = (pipeline.container().unwrap_or(Container::Json), pipeline.dialect());
        let is_whole = pipeline.log().last().is_some_and(|last| last.label == "whole reply");
        let chunks = match dialect.filter(|_| recording.head.is_none() && container == Container::Json && !is_whole) {
            Some(dialect) => {
                container = if dialect.vendor().signs { Container::Binary } else { Container::Sse };
                from_dump(&recording.body, &pipeline, dialect)
            }
            None => own_chunks(&recording, &pipeline),
        };
        let (micros, status) = recording.head.as_ref().map_or((0, 200), |head| (head.micros, head.status));
        let answered = recording.head.is_some() || !recording.body.is_empty();
        let head = answered.then(|| (micros, Arrival::Head { status, headers: headers(&recording, container) }));
        let mut arrivals: Vec<_> =
            head.into_iter().chain(chunks.into_iter().map(|(due, bytes)| (due, Arrival::Chunk(bytes)))).collect();
        let (breaks, stalls) = match recording.close {
            Some(Close::Broken { .. } | Close::Unreachable { .. }) => (true, false),
            Some(Close::Stalled { .. }) => (false, true),
            Some(Close::Ended | Close::HungUp) => (false, false),
            _ => (pipeline.reply().ending() == Ending::Dropped, false),
        };
        arrivals.extend(
            breaks.then(|| (0, Arrival::Failed { cause: "the recording breaks off here".into(), connected: true })),
        );
        Some(Self { dialect, arrivals, stalls })
    }

    /// As a client would receive it.
    pub(crate) fn body(self) -> Vec<u8> {
        let chunks = self.arrivals.into_iter().filter_map(|(_, arrival)| match arrival {
            Arrival::Chunk(bytes) => Some(bytes),
            _ => None,
        });
        chunks.collect::<Vec<_>>().concat()
    }

    /// A `speed` of 0 leaves out the pauses.
    pub(crate) fn play(self: Arc<Self>, speed: f64) -> Answer {
        let (started, stalls) = (Instant::now(), self.stalls);
        let arrivals = stream::iter(0..self.arrivals.len()).then(move |at| {
            let (micros, arrival) = self.arrivals[at].clone();
            let due = Duration::try_from_secs_f64(micros as f64 / 1e6 / speed)
                .ok()
                .and_then(|wait| started.checked_add(wait));
            async move {
                if let Some(due) = due.filter(|due| *due > Instant::now()) {
                    sleep_until(due).await;
                }
                arrival
            }
        });
        if stalls { arrivals.chain(stream::pending()).boxed() } else { arrivals.boxed() }
    }
}

/// With no timing there are no chunks to speak of either, so each event goes on its own.
fn own_chunks(recording: &Recording, pipeline: &Pipeline) -> Vec<(u64, Bytes)> {
    let ends: Vec<_> = if recording.is_timed() {
        recording.chunks.iter().map(|chunk| (chunk.micros, chunk.end as usize)).collect()
    } else {
        pipeline.log().iter().skip(1).map(|next| (0, next.span.start as usize)).collect()
    };
    let (mut rest, length) = (Bytes::from(recording.body.clone()), recording.body.len());
    let chunks = ends
        .into_iter()
        .chain([(0, length)])
        .map(|(micros, end)| (micros, rest.split_to(end.min(length).saturating_sub(length - rest.len()))));
    chunks.filter(|(_, bytes)| !bytes.is_empty()).collect()
}

/// No SDK reads a dump, so its events go back into the container that they came in.
fn from_dump(dump: &[u8], pipeline: &Pipeline, dialect: Dialect) -> Vec<(u64, Bytes)> {
    let events =
        pipeline.log().iter().filter_map(|logged| dump.get(logged.span.start as usize..logged.span.end as usize));
    let lacks_end =
        pipeline.reply().stop.is_some() && pipeline.reply().terminator.is_none() && dialect == Dialect::OpenaiChat;
    let events = events.map(String::from_utf8_lossy).chain(lacks_end.then(|| "[DONE]".into()));
    events.map(|event| (0, (dialect.api().framed)(&event).into())).collect()
}

fn headers(recording: &Recording, container: Container) -> HeaderMap {
    const OF_THE_TRANSFER: [&str; 5] =
        ["connection", "content-encoding", "content-length", "date", "transfer-encoding"];
    let recorded = recording.head.iter().flat_map(|head| &head.headers);
    let kept = recorded.filter(|(name, value)| !value.contains(MASK) && !OF_THE_TRANSFER.contains(&name.as_str()));
    let mut headers: HeaderMap = kept
        .filter_map(|(name, value)| Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?)))
        .collect();
    headers.entry(header::CONTENT_TYPE).or_insert(HeaderValue::from_static(container.content_type()));
    headers
}

/// Several responses are played in turn, and then from the first again. `served` is told of each, from 0.
pub fn replay(
    played: Vec<Played>,
    port: u16,
    speed: f64,
    injector: Injector,
    served: impl Fn(usize) + Send + Sync + 'static,
) -> Result<Listener> {
    if played.is_empty() {
        return Err(Error::NotFound("response to serve"));
    }
    let does = format!("Answers with {}", count(played.len(), "recording"));
    let dialects: Vec<_> =
        Dialect::ALL.into_iter().filter(|dialect| played.iter().any(|one| one.dialect == Some(*dialect))).collect();
    let (played, requests, faults): (Vec<_>, _, _) =
        (played.into_iter().map(Arc::new).collect(), AtomicUsize::new(0), injector.clone());
    Listener::start(Port::bind(port)?, injector, does, (&dialects, ""), move |request| {
        if request.method() != Method::POST {
            return loopback::error(405, "Blockstop answers only a POST with its recording.");
        }
        let turn = requests.fetch_add(1, Ordering::SeqCst) % played.len();
        served(turn);
        let one = played[turn].clone();
        // Closing a socket with a request still unread would reset it, and lose bytes of the answer.
        let read = request.into_body().into_data_stream().count();
        faults.apply(read.map(move |_| one.play(speed)).flatten_stream())
    })
}

impl Engine {
    pub fn played(&self, which: Recordings) -> Result<Vec<Played>> {
        let ids = self.store.recording_ids(which)?;
        ids.into_iter().filter_map(|id| self.store.recording(id).map(Played::of).transpose()).collect()
    }
}
