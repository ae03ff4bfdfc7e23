//! Answers each POST with a recording, in its own chunks and at its own pace.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use blockstop_recording::headers::readable;
use blockstop_recording::playback::Playback;
use blockstop_recording::redact::secrets::Secrets;
use blockstop_wire::Dialect;
use blockstop_wire::any_dialect::is_non_model_path;
use blockstop_wire::finding::Finding;
use blockstop_wire::read_request::read_request;
use blockstop_wire::request_check::{ProviderAnswer, RequestCheck};
use blockstop_wire::words::count;
use futures_util::{FutureExt, StreamExt, stream};
use http::Method;
use http::request::Parts;
use tokio::time::{Instant, sleep_until};

use super::listener::Listener;
use crate::error::{Error, Result};
use crate::net::faults::FaultInjector;
use crate::net::loopback::{self, Arrivals, Port};
use crate::net::request_body;

/// Several responses are played in turn, and then from the first again. `served` is told of each, from 0, and of
/// what a provider would have refused in its request.
pub fn replay(
    playbacks: Vec<Playback>,
    port: u16,
    speed: f64,
    injector: FaultInjector,
    served: impl Fn(usize, Vec<Finding>) + Send + Sync + 'static,
) -> Result<Listener> {
    if playbacks.is_empty() {
        return Err(Error::NotFound("response to serve"));
    }
    let does = format!("Answers with {}", count(playbacks.len(), "recording"));
    let dialects: Vec<_> =
        Dialect::ALL.into_iter().filter(|dialect| playbacks.iter().any(|one| one.dialect == Some(*dialect))).collect();
    let (playbacks, requests, faults): (Vec<_>, _, _) =
        (playbacks.into_iter().map(Arc::new).collect(), AtomicUsize::new(0), injector.clone());
    let served = Arc::new(served);
    Listener::start(Port::bind(port)?, injector, does, &dialects, "", move |request| {
        if let Some(refusal) = loopback::refuse_websocket(request.headers()) {
            return refusal;
        }
        if request.method() != Method::POST {
            return loopback::error(405, "Blockstop answers only a POST with its recording.");
        }
        let turn = requests.fetch_add(1, Ordering::SeqCst) % playbacks.len();
        let one = playbacks[turn].clone();
        let (head, body) = request.into_parts();
        let served = served.clone();
        let answer = async move {
            let body = request_body::read(&head.headers, body).await;
            served(turn, body.map_or_default(|body| faults_in(&head, body)));
            play(one, speed)
        };
        faults.apply(answer.flatten_stream())
    })
}

fn faults_in(head: &Parts, body: String) -> Vec<Finding> {
    let body = Secrets::default().with_request(None, readable(&head.headers), &body).mask(body);
    let request = read_request(head.uri.path(), &body).filter(|_| !is_non_model_path(head.uri.path()));
    request.map_or_default(|request| RequestCheck::of(&request).findings(ProviderAnswer::default(), &[]))
}

/// A `speed` of 0 leaves out the pauses.
pub(crate) fn play(playback: Arc<Playback>, speed: f64) -> Arrivals {
    let (started, stalls) = (Instant::now(), playback.stalls);
    let arrivals = stream::iter(0..playback.arrivals.len()).then(move |at| {
        let (micros, arrival) = playback.arrivals[at].clone();
        let due =
            Duration::try_from_secs_f64(micros as f64 / 1e6 / speed).ok().and_then(|wait| started.checked_add(wait));
        async move {
            if let Some(due) = due.filter(|due| *due > Instant::now()) {
                sleep_until(due).await;
            }
            arrival
        }
    });
    if stalls { arrivals.chain(stream::pending()).boxed() } else { arrivals.boxed() }
}
