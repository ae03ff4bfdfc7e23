//! Reads one exchange off the network: decodes it, stores it as it grows, and watches the clocks. Turns, resends
//! and a connection's Test all send their requests through [`ExchangeRun::run`].

use std::pin::pin;
use std::time::Duration;

use blockstop_recording::arrival::Arrival;
use blockstop_recording::clock::now;
use blockstop_recording::exchange::Exchange;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::recording::CloseReason;
use futures_util::{Stream, StreamExt};
use parking_lot::Mutex;
use serde::Serialize;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};
use ts_rs::TS;

use crate::error::Result;
use crate::log::log_exchange;
use crate::store::batch::{BATCH_BYTES, FLUSH_EVERY, FlushPosition};
use crate::store::recordings::RecordingStore;

/// How far the stream may run ahead of the disk, since a flush copies all that is new.
const UNWRITTEN_BYTES: usize = 16 << 20;
/// How long an error may still follow a stop reason, or an HTTP error's body its head.
const GRACE: Duration = Duration::from_secs(5);
/// How long a server gets to end the body after its last event.
const LAST_GRACE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    /// How long a silence lasts before the user is told of it, and before it counts as a stall.
    pub warn_after: Duration,
    pub fail_after: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        // Healthy calls have been silent for over five minutes.
        Self { warn_after: Duration::from_secs(15), fail_after: Duration::from_secs(600) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
pub struct Silence {
    /// When content last arrived, in milliseconds since 1970.
    pub since: i64,
    /// Bytes still arrive, but they are only pings.
    pub pings: bool,
    /// How long a silence ends the request.
    pub limit_seconds: u64,
}

/// Whoever has sent the request, and may act while its response is being read.
pub(crate) trait Observer: Send {
    /// Waits for something other than the network, and says whether that ends the exchange. It may be cancelled.
    fn event(&mut self) -> impl Future<Output = Result<Option<CloseReason>>> + Send;

    /// Called after each arrival and each event, with the exchange unlocked.
    fn advanced(&mut self, silence: Option<Silence>);
}

pub(crate) struct ExchangeRun<'a> {
    pub exchange: &'a Mutex<Exchange>,
    /// Where its recording goes, if it is kept.
    pub storage: Option<(&'a RecordingStore, ExchangeId)>,
    pub sent: std::time::Instant,
    pub timeouts: Timeouts,
}

/// Bytes and content have separate clocks, because pings hide stalls.
struct SilenceClocks {
    bytes: Instant,
    content: Instant,
    /// When the oldest bytes that are not in the store arrived.
    unflushed: Option<Instant>,
    silence: Option<Silence>,
}

impl ExchangeRun<'_> {
    /// Returns with the exchange closed and its recording stored.
    pub async fn run(self, arrivals: impl Stream<Item = Arrival>, observer: &mut impl Observer) -> Result<()> {
        let mut flushed = FlushPosition::default();
        let mut writing = JoinSet::new();
        let close = self.read(arrivals, observer, &mut flushed, &mut writing).await;
        writing.join_all().await.into_iter().collect::<Result<()>>()?;
        let exchange = &mut *self.exchange.lock();
        exchange.close(close?);
        log_exchange(self.storage.map(|(_, id)| id), exchange);
        self.storage.map_or(Ok(()), |(recordings, id)| recordings.flush(id, exchange, &mut flushed))
    }

    /// Owns `arrivals`, so the socket closes when this returns.
    async fn read(
        &self,
        arrivals: impl Stream<Item = Arrival>,
        observer: &mut impl Observer,
        flushed: &mut FlushPosition,
        writing: &mut JoinSet<Result<()>>,
    ) -> Result<CloseReason> {
        let mut arrivals = pin!(arrivals);
        let mut clocks =
            SilenceClocks { bytes: Instant::now(), content: Instant::now(), unflushed: None, silence: None };
        let mut alarm = pin!(sleep_until(Instant::now()));
        let mut may_read = true;
        loop {
            tokio::select! {
                biased;
                close = observer.event() => if let Some(close) = close? {
                    return Ok(close);
                },
                Some(Ok(written)) = writing.join_next() => written?,
                () = &mut alarm => {}
                arrival = arrivals.next(), if may_read => {
                    let Some(arrival) = arrival else { return Ok(CloseReason::Ended) };
                    let micros = self.sent.elapsed().as_micros() as u64;
                    if let Some(close) = take_in(&mut self.exchange.lock(), arrival, micros, &mut clocks) {
                        return Ok(close);
                    }
                }
            }
            {
                let exchange = &*self.exchange.lock();
                self.flush_if_due(exchange, &mut clocks, flushed, writing);
                may_read = writing.is_empty() || exchange.cleared() - flushed.bytes < UNWRITTEN_BYTES;
                match self.check_clocks(exchange, &mut clocks) {
                    Ok(next) => alarm.as_mut().reset(next),
                    Err(close) => return Ok(close),
                }
            }
            observer.advanced(clocks.silence);
        }
    }

    /// One batch at a time keeps them in order, and a slow disk holds up neither the stream nor its view.
    fn flush_if_due(
        &self,
        exchange: &Exchange,
        clocks: &mut SilenceClocks,
        flushed: &mut FlushPosition,
        writing: &mut JoinSet<Result<()>>,
    ) {
        let grown = exchange.cleared() - flushed.bytes;
        if clocks.unflushed.take_if(|since| since.elapsed() >= FLUSH_EVERY || grown >= BATCH_BYTES).is_none() {
            return;
        }
        if !writing.is_empty() {
            clocks.unflushed = Some(Instant::now());
        } else if let Some((recordings, id)) = self.storage {
            let recordings = recordings.clone();
            let batch = flushed.next_batch(exchange);
            writing.spawn_blocking(move || recordings.write_batch(id, &batch));
        }
    }

    /// When to look again, or why to give up.
    fn check_clocks(&self, exchange: &Exchange, clocks: &mut SilenceClocks) -> Result<Instant, CloseReason> {
        let warn_after = self.timeouts.warn_after;
        let quiet = clocks.content.elapsed();
        let pings = clocks.bytes > clocks.content && clocks.bytes.elapsed() < warn_after * 2;
        let (patience, close) = match grace(exchange) {
            Some(grace) => (grace.min(self.timeouts.fail_after), CloseReason::HungUp),
            None => (self.timeouts.fail_after, CloseReason::Stalled { seconds: quiet.as_secs(), pings }),
        };
        if quiet >= patience {
            return Err(close);
        }
        let since = clocks.silence.map_or_else(|| now() - quiet.as_millis() as i64, |silence| silence.since);
        clocks.silence = (quiet >= warn_after).then_some(Silence {
            since,
            pings,
            limit_seconds: self.timeouts.fail_after.as_secs(),
        });
        let warning = if quiet < warn_after { clocks.content } else { Instant::now() } + warn_after;
        let flush = clocks.unflushed.map_or(warning, |since| since + FLUSH_EVERY);
        Ok((clocks.content + patience).min(warning).min(flush))
    }
}

fn take_in(exchange: &mut Exchange, arrival: Arrival, micros: u64, clocks: &mut SilenceClocks) -> Option<CloseReason> {
    let before = exchange.pipeline.content_events();
    let is_head = matches!(arrival, Arrival::Head { .. });
    let close = exchange.receive(arrival, micros);
    clocks.bytes = Instant::now();
    clocks.unflushed.get_or_insert(clocks.bytes);
    if is_head || exchange.pipeline.content_events() > before {
        clocks.content = clocks.bytes;
    }
    close
}

/// How long to wait for the end of a body whose outcome is known.
fn grace(exchange: &Exchange) -> Option<Duration> {
    let http_error = !exchange.recording.is_success();
    if exchange.reply().terminator.is_some() {
        Some(LAST_GRACE)
    } else {
        (exchange.reply().stop.is_some() || http_error).then_some(GRACE)
    }
}
