//! The port that the program is pointed at. It reads each request whole, and keeps the exchanges in memory.

use std::ffi::OsString;
use std::sync::Arc;

use blockstop_recording::arrival::Arrival;
use blockstop_recording::exchange::Exchange;
use blockstop_recording::headers::readable;
use blockstop_recording::import::exchanges::ExchangeReader;
use blockstop_recording::import::imported::{Imported, Keep, SavedExchange};
use blockstop_recording::recording::{CloseReason, Recording, RequestHead};
use blockstop_recording::redact::keys::KnownKeys;
use blockstop_recording::redact::secrets::Secrets;
use futures_util::{FutureExt, StreamExt, stream};
use http::Method;
use http::request::Parts;
use parking_lot::Mutex;
use tempfile::NamedTempFile;
use tokio::time::Instant;
use url::Url;

use super::side_requests;
use crate::base_url::add_anthropic_version;
use crate::error::{Error, Result};
use crate::launch::isolation::{isolate, needs_tls};
use crate::launch::pointing::PointedCommand;
use crate::launch::surroundings::Surroundings;
use crate::net::loopback::{self, Arrivals, IncomingRequest, LoopbackServer, Port};
use crate::net::{request_body, tls};

pub struct StandIn {
    server: LoopbackServer,
    roots: Option<NamedTempFile>,
    traffic: Arc<Mutex<Traffic>>,
}

#[derive(Default)]
pub struct Traffic {
    /// Those that `answer` took, in the order of their requests.
    exchanges: Vec<(Arc<Mutex<Exchange>>, String)>,
    /// The latest of the others, such as `GET /v1/models`.
    pub side_request: Option<String>,
}

impl StandIn {
    /// `answer` is given the path and the body of each POST. What it leaves gets a stock answer.
    pub fn start(
        port: u16,
        around: &Surroundings,
        answer: impl Fn(&str, &str) -> Option<Arrivals> + Send + Sync + 'static,
    ) -> Result<Self> {
        let mut port = Port::bind(port)?;
        let identity = needs_tls(around).then(tls::identity).transpose();
        let roots;
        (port.tls, roots) = identity.map_err(|error| Error::Network(error.to_string()))?.unzip();
        let traffic = Arc::new(Mutex::new(Traffic::default()));
        let shared = Arc::new((answer, traffic.clone(), Secrets::from_environment()));
        let origin = format!("http://{}", port.address);
        let server = port.serve(move |request: IncomingRequest| {
            if let Some(refusal) = loopback::refuse_websocket(request.headers()) {
                return refusal;
            }
            let (head, body) = request.into_parts();
            let (shared, url) = (shared.clone(), url_of(&origin, &head));
            let answered = async move {
                let (answer, traffic, secrets) = &*shared;
                let (Some(url), Some(body)) = (url, request_body::read(&head.headers, body).await) else {
                    return loopback::error(400, "Blockstop could not read the request, or it is too large.");
                };
                // Answering under the lock keeps the exchanges in the order in which `answer` saw them.
                let mut traffic = traffic.lock();
                let Some(arrivals) = (head.method == Method::POST).then(|| answer(url.path(), &body)).flatten() else {
                    traffic.side_request = Some(format!("{} {}", head.method, url.path()));
                    return side_requests::answer(&head.method, url.path(), &body);
                };
                let keys = secrets.with_request(Some(&url), readable(&head.headers), &body);
                let sent = RequestHead::new(head.method.as_str(), &url, readable(&head.headers));
                traffic.record(sent, body, keys, arrivals)
            };
            answered.flatten_stream().boxed()
        });
        Ok(Self { server, roots, traffic })
    }

    /// The command that has this for its every provider.
    pub fn point(&self, command: &[OsString], around: &Surroundings) -> Result<PointedCommand> {
        let roots = self.roots.as_ref().map(NamedTempFile::path);
        isolate(command, self.server.address.port(), roots, around)
            .map_err(|error| Error::Setting(format!("The command's temporary files could not be written: {error}.")))
    }

    pub async fn close(self) -> Traffic {
        self.server.close().await;
        std::mem::take(&mut self.traffic.lock())
    }
}

fn url_of(origin: &str, request: &Parts) -> Option<Url> {
    let mut url = Url::parse(&format!("{origin}{}", request.uri.path_and_query()?)).ok()?;
    add_anthropic_version(&mut url);
    Some(url)
}

impl Traffic {
    /// Passes `arrivals` on, and keeps a copy without the keys.
    fn record(&mut self, sent: RequestHead, body: String, keys: Arc<KnownKeys>, arrivals: Arrivals) -> Arrivals {
        let body = keys.mask(body);
        let exchange = Arc::new(Mutex::new(Exchange::live(Recording::new(sent), None, keys)));
        self.exchanges.push((exchange.clone(), body));
        let started = Instant::now();
        let copy = move |arrival: Option<Arrival>| {
            let mut exchange = exchange.lock();
            let close = match arrival.clone() {
                Some(arrival) => exchange.receive(arrival, started.elapsed().as_micros() as u64),
                None => Some(CloseReason::Ended),
            };
            if let Some(close) = close.filter(|close| *close != CloseReason::HungUp)
                && exchange.recording.close.is_none()
            {
                exchange.close(close);
            }
            std::future::ready(arrival)
        };
        arrivals.map(Some).chain(stream::iter([None])).filter_map(copy).boxed()
    }

    /// The exchanges, each held against those before it as a tap's are.
    pub fn judged(self) -> impl Iterator<Item = Imported> {
        let mut reader = ExchangeReader::new(Keep::Recordings);
        self.exchanges.into_iter().enumerate().map(move |(at, (exchange, body))| {
            let mut exchange = exchange.lock();
            if exchange.recording.close.is_none() {
                exchange.close(CloseReason::ClientLeft);
            }
            let name = format!("request {}", at + 1);
            let mut judged = reader.read(at, &name, SavedExchange::of(exchange.recording.clone(), body));
            judged.summary.source = name;
            judged
        })
    }
}
