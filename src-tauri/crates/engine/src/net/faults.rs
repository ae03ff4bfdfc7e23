//! The fault injector. It sits on a stream of arrivals, so a chat, a tap and a replay all use this one.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use blockstop_recording::arrival::Arrival;
use blockstop_wire::Pipeline;
use blockstop_wire::frame::Container;
use blockstop_wire::snapshot::Snapshot;
use blockstop_wire::words::count;
use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};
use parking_lot::Mutex;
use serde::Deserialize;
use ts_rs::TS;

use crate::changes::Changes;

/// How much of an input gets through first, so that there is something to see.
const INPUT_BYTES: usize = 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, TS)]
#[ts(export)]
pub struct Faults {
    pub fault: Option<(FaultKind, FaultPoint)>,
    /// Sends one byte at a time.
    pub split: bool,
    /// Waits this long before each chunk.
    pub delay_ms: u32,
    /// Strikes once, and not at every response.
    pub once: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    Cut,
    Stall,
    /// The provider says that it is overloaded. That takes an event of its own, so it waits for one to end.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FaultPoint {
    /// After this many bytes of body.
    Byte(usize),
    /// Inside the first tool input.
    Input,
}

impl Faults {
    pub fn describe(&self) -> String {
        let fault = self.fault.map(|(fault, point)| match point {
            FaultPoint::Byte(bytes) => format!("{} after {}", fault.noun(), count(bytes, "byte")),
            FaultPoint::Input => format!("{} inside a tool input", fault.noun()),
        });
        let split = self.split.then(|| "single bytes".to_owned());
        let delay = (self.delay_ms > 0).then(|| format!("{} ms before each chunk", self.delay_ms));
        [fault, split, delay].into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

impl FaultKind {
    fn noun(self) -> &'static str {
        match self {
            Self::Cut => "a cut",
            Self::Stall => "a stall",
            Self::Error => "a provider error",
        }
    }
}

#[derive(Clone, Default)]
pub struct FaultInjector {
    armed: Arc<Mutex<Option<Faults>>>,
    changes: Changes,
}

impl FaultInjector {
    /// One whose arming and striking the views are told of.
    pub fn announcing(changes: Changes) -> Self {
        Self { armed: Arc::default(), changes }
    }

    /// No fault at all disarms it.
    pub fn arm(&self, faults: Faults) {
        *self.armed.lock() = Some(faults).filter(|faults| Faults { once: false, ..*faults } != Faults::default());
        self.changes.announce_captures();
    }

    pub fn armed(&self) -> Option<Faults> {
        *self.armed.lock()
    }

    /// Whether these faults may still strike: of several responses under way, only one gets those that strike once.
    fn claim(&self, faults: Faults) -> bool {
        let claimed = !faults.once || self.armed.lock().take_if(|armed| *armed == faults).is_some();
        self.changes.announce_captures();
        claimed
    }

    /// What is armed when a successful response begins applies to it.
    pub fn apply(&self, source: impl Stream<Item = Arrival> + Send + 'static) -> BoxStream<'static, Arrival> {
        let faulty = FaultyStream {
            injector: self.clone(),
            source: source.boxed(),
            faults: Default::default(),
            ready: Default::default(),
            read: Default::default(),
            is_inside_line: false,
            decoded: Default::default(),
        };
        stream::unfold(faulty, async |mut faulty| Some((faulty.next().await?, faulty))).boxed()
    }
}

struct FaultyStream {
    injector: FaultInjector,
    source: BoxStream<'static, Arrival>,
    faults: Faults,
    ready: VecDeque<Arrival>,
    /// How much of the body has come from the source.
    read: usize,
    is_inside_line: bool,
    decoded: Pipeline,
}

impl FaultyStream {
    async fn next(&mut self) -> Option<Arrival> {
        while self.ready.is_empty() {
            match self.source.next().await? {
                Arrival::Head { status: status @ 200..300, mut headers }
                    if let Some(faults) = self.injector.armed() =>
                {
                    headers.remove(http::header::CONTENT_LENGTH);
                    self.ready.push_back(Arrival::Head { status, headers });
                    self.begin(faults);
                }
                Arrival::Chunk(bytes) => self.pass(bytes),
                other => self.ready.push_back(other),
            }
        }
        let mut arrival = self.ready.pop_front()?;
        if let Arrival::Chunk(bytes) = &mut arrival {
            if self.faults.split && bytes.len() > 1 {
                self.ready.push_front(Arrival::Chunk(bytes.split_off(1)));
            }
            if self.faults.delay_ms > 0 {
                tokio::time::sleep(Duration::from_millis(self.faults.delay_ms.into())).await;
            } else if self.faults.split {
                // A server writes out what it has only when its body pauses.
                tokio::task::yield_now().await;
            }
        }
        Some(arrival)
    }

    fn begin(&mut self, faults: Faults) {
        if faults.fault.is_some() || self.injector.claim(faults) {
            self.faults = faults;
            let pace = Faults { fault: None, ..faults }.describe();
            if !pace.is_empty() {
                self.ready.push_back(Arrival::Injected(pace));
            }
            self.pass(Bytes::new());
        }
    }

    fn pass(&mut self, mut bytes: Bytes) {
        let struck = self.faults.fault.and_then(|(fault, point)| Some((fault, self.find(fault, point, &bytes)?)));
        let claimed = struck.filter(|_| self.injector.claim(self.faults));
        self.faults.fault.take_if(|_| struck.is_some());
        if let Some((_, at)) = claimed {
            bytes.truncate(at.saturating_sub(self.read));
        }
        self.read += bytes.len();
        self.is_inside_line = bytes.last().map_or(self.is_inside_line, |last| *last != b'\n');
        if !bytes.is_empty() {
            self.ready.push_back(Arrival::Chunk(bytes));
        }
        let Some((fault, _)) = claimed else { return };
        self.ready.push_back(Arrival::Injected(format!("{} after {}", fault.noun(), count(self.read, "byte"))));
        self.source = match (fault, self.decoded.dialect().map(|dialect| dialect.api())) {
            (FaultKind::Stall, _) => stream::pending().boxed(),
            (FaultKind::Error, Some(api)) => {
                let mut event = (api.framed)(api.overloaded);
                // A line of JSON is whole before its break has come.
                if api.container == Container::Json && self.is_inside_line {
                    event.insert(0, b'\n');
                }
                stream::iter([Arrival::Chunk(event.into())]).boxed()
            }
            _ => stream::iter([Arrival::Failed { cause: "a fault was injected".into(), connected: true }]).boxed(),
        };
    }

    /// Where in the body the fault strikes, if that is no later than the end of this chunk.
    fn find(&mut self, fault: FaultKind, point: FaultPoint, chunk: &[u8]) -> Option<usize> {
        if let (FaultKind::Cut | FaultKind::Stall, FaultPoint::Byte(at)) = (fault, point) {
            return (at <= self.read + chunk.len()).then_some(at);
        }
        let known = self.decoded.log().len();
        self.decoded.push(chunk, 0);
        let log = self.decoded.log();
        let (api, container) = (self.decoded.dialect()?.api(), self.decoded.container()?);
        // An event's span stops before the line breaks that end it.
        let end_of = |event: usize| {
            let end = log[event].span.end as usize;
            let rest = chunk
                .get(end.saturating_sub(self.read)..)
                .filter(|_| container != Container::Binary)
                .unwrap_or_default();
            end.max(self.read) + rest.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count()
        };
        let (event, ends_input) = match point {
            // A whole body or an array has no place for an error event.
            _ if fault == FaultKind::Error && container != api.container => return None,
            FaultPoint::Byte(at) => return (known..log.len()).map(end_of).find(|end| *end >= at),
            FaultPoint::Input => self.first_input()?,
        };
        let span = log[event].span.start as usize..log[event].span.end as usize;
        Some(match fault {
            FaultKind::Error if ends_input && span.start >= self.read => span.start,
            FaultKind::Cut | FaultKind::Stall if ends_input => span.start.midpoint(span.end),
            _ => end_of(event),
        })
    }

    /// The first event by which some of an input has come, and whether that is already all of it.
    fn first_input(&self) -> Option<(usize, bool)> {
        let reply = self.decoded.reply();
        let begun = reply.client_calls().filter_map(|(block, call)| {
            let raw = call.raw.as_str();
            let is_whole = |end: u32| Snapshot::of(&raw[..end as usize]).is_complete();
            let enough =
                call.fragments.iter().find(|fragment| fragment.end as usize >= INPUT_BYTES || is_whole(fragment.end));
            let carried =
                (call.verdict.is_some() && !raw.is_empty()).then_some((reply.blocks[block].opened.place.event, true));
            enough.map(|fragment| (fragment.place.event, is_whole(fragment.end))).or(carried)
        });
        begun.min().map(|(event, whole)| (event as usize, whole))
    }
}
