//! A recording turned back into what came off the socket, so that it can be served again.

use std::path::PathBuf;

use blockstop_wire::any_dialect::is_non_model_path;
use blockstop_wire::event::FrameKind;
use blockstop_wire::frame::Container;
use blockstop_wire::frame::write::JSON_LINES;
use blockstop_wire::read_request::read_request_info;
use blockstop_wire::reply::Ending;
use blockstop_wire::{Dialect, Pipeline};
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, header};

use crate::arrival::Arrival;
use crate::import::error::ImportError;
use crate::import::files::ImportFiles;
use crate::import::imported::Keep;
use crate::recording::{CloseReason, Recording};
use crate::redact::credentials::MASK;

/// A response that is ready to be played.
pub struct Playback {
    pub dialect: Option<Dialect>,
    /// Each with the microseconds after the request at which it is due.
    pub arrivals: Vec<(u64, Arrival)>,
    pub stalls: bool,
    /// What it was the answer to.
    pub request: RequestKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RequestKind {
    /// Such as a count of tokens.
    NonModel,
    WarmUp,
    WithTools,
    WithoutTools,
    Unknown,
}

impl RequestKind {
    /// Each is empty if it is not known.
    pub fn of(path: &str, body: &str) -> Self {
        match read_request_info(path, body) {
            _ if is_non_model_path(path) => Self::NonModel,
            Some(request) if request.is_warm_up => Self::WarmUp,
            Some(request) if request.tools.as_ref().is_some_and(|tools| !tools.is_empty()) => Self::WithTools,
            Some(_) => Self::WithoutTools,
            None if path.is_empty() || Dialect::for_path(path).is_some() => Self::Unknown,
            None => Self::NonModel,
        }
    }

    pub fn wants_reply(self) -> bool {
        !matches!(self, Self::NonModel | Self::WarmUp)
    }
}

impl Playback {
    pub fn from_file(path: PathBuf) -> Result<Vec<Self>, ImportError> {
        let mut played = Vec::new();
        ImportFiles::read(path.into(), Keep::Recordings, &|_| (), &mut |imported| {
            played.extend(imported.kept.and_then(|kept| {
                let request = match RequestKind::of(&kept.recording.sent.path(), &kept.request) {
                    // A reply shows that it was a model's, whatever its path.
                    RequestKind::NonModel if !imported.decoded.reply.blocks.is_empty() => RequestKind::Unknown,
                    kind => kind,
                };
                Some(Self { request, ..Self::of(kept.recording)? })
            }));
            true
        })?;
        Ok(played)
    }

    /// `None` for an exchange that was no POST.
    pub fn of(recording: Recording) -> Option<Self> {
        if !matches!(recording.sent.method.as_str(), "" | "POST") {
            return None;
        }
        let mut pipeline = Pipeline::default();
        pipeline.push(&recording.body, 0);
        let container = pipeline.container().unwrap_or(Container::Json);
        let dialect = pipeline.dialect();
        let is_whole = pipeline.log().last().is_some_and(|last| last.kind == FrameKind::WholeReply);
        let (content_type, chunks) =
            match dialect.filter(|_| recording.head.is_none() && container == Container::Json && !is_whole) {
                Some(dialect) if dialect.api().container != Container::Json => {
                    (dialect.api().container.content_type(), from_dump(&recording.body, &pipeline, dialect))
                }
                Some(_) if is_in_lines(&recording.body, &pipeline) => (JSON_LINES, own_chunks(&recording, &pipeline)),
                Some(dialect) => (JSON_LINES, from_dump(&recording.body, &pipeline, dialect)),
                None => (container.content_type(), own_chunks(&recording, &pipeline)),
            };
        let (micros, status) = recording.head.as_ref().map_or((0, 200), |head| (head.micros, head.status));
        let answered = recording.head.is_some() || !recording.body.is_empty();
        let head = answered.then(|| (micros, Arrival::Head { status, headers: headers(&recording, content_type) }));
        let mut arrivals: Vec<_> =
            head.into_iter().chain(chunks.into_iter().map(|(due, bytes)| (due, Arrival::Chunk(bytes)))).collect();
        let (breaks, stalls) = match recording.close {
            Some(CloseReason::Broken { .. } | CloseReason::Unreachable { .. }) => (true, false),
            Some(CloseReason::Stalled { .. }) => (false, true),
            Some(CloseReason::Ended | CloseReason::HungUp) => (false, false),
            _ => (pipeline.reply().ending() == Ending::Dropped && !pipeline.reply().is_undecoded(), false),
        };
        if breaks {
            arrivals.push((0, Arrival::Failed { cause: "the recording breaks off here".into(), connected: true }));
        }
        Some(Self { dialect, arrivals, stalls, request: RequestKind::Unknown })
    }

    /// As a client would receive it.
    pub fn body(self) -> Vec<u8> {
        let chunks = self.arrivals.into_iter().filter_map(|(_, arrival)| match arrival {
            Arrival::Chunk(bytes) => Some(bytes),
            _ => None,
        });
        chunks.collect::<Vec<_>>().concat()
    }
}

/// With no timing there are no chunks to speak of either, so each event goes on its own.
fn own_chunks(recording: &Recording, pipeline: &Pipeline) -> Vec<(u64, Bytes)> {
    let ends: Vec<_> = if recording.is_timed() {
        recording.chunks.iter().map(|chunk| (chunk.micros, chunk.end as usize)).collect()
    } else {
        pipeline.log().iter().skip(1).map(|next| (0, next.span.start as usize)).collect()
    };
    let mut rest = Bytes::from(recording.body.clone());
    let length = recording.body.len();
    let chunks = ends
        .into_iter()
        .chain([(0, length)])
        .map(|(micros, end)| (micros, rest.split_to(end.min(length).saturating_sub(length - rest.len()))));
    chunks.filter(|(_, bytes)| !bytes.is_empty()).collect()
}

/// Whether each event has a line to itself.
fn is_in_lines(body: &[u8], pipeline: &Pipeline) -> bool {
    let lines = body.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    lines.zip(pipeline.log()).all(|(line, logged)| line.len() == logged.span.len())
}

/// No SDK reads a dump, so its events go back into the container that they came in.
fn from_dump(dump: &[u8], pipeline: &Pipeline, dialect: Dialect) -> Vec<(u64, Bytes)> {
    let events =
        pipeline.log().iter().filter_map(|logged| dump.get(logged.span.start as usize..logged.span.end as usize));
    let lacks_end = pipeline.reply().stop.is_some() && pipeline.reply().terminator.is_none();
    let last = dialect.api().undumped_last_event.filter(|_| lacks_end);
    let events = events.map(String::from_utf8_lossy).chain(last.map(Into::into));
    events.map(|event| (0, (dialect.api().framed)(&event).into())).collect()
}

fn headers(recording: &Recording, content_type: &'static str) -> HeaderMap {
    const OF_THE_TRANSFER: [&str; 5] =
        ["connection", "content-encoding", "content-length", "date", "transfer-encoding"];
    let recorded = recording.head.iter().flat_map(|head| &head.headers);
    let kept = recorded.filter(|(name, value)| !value.contains(MASK) && !OF_THE_TRANSFER.contains(&name.as_str()));
    let mut headers: HeaderMap = kept
        .filter_map(|(name, value)| Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?)))
        .collect();
    headers.entry(header::CONTENT_TYPE).or_insert(HeaderValue::from_static(content_type));
    headers
}
