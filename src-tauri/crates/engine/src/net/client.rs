//! Sends a request and yields what comes back. Dropping the stream closes the socket.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use blockstop_recording::arrival::Arrival;
use futures_util::{Stream, stream};
use parking_lot::Mutex;
use reqwest::redirect::Policy;
use reqwest::{Certificate, Client, RequestBuilder, Response};
use url::Url;

use crate::base_url::is_loopback;
use crate::error::{Error, Result, chain};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Clients by whether they are for loopback and whether they need the trust store, which is slow to load.
#[derive(Clone, Debug, Default)]
pub struct HttpClients(Arc<Mutex<HashMap<(bool, bool), Client>>>);

impl HttpClients {
    pub fn to(&self, url: &Url) -> Result<Client> {
        let mut clients = self.0.lock();
        if let Some(client) = clients.get(&kind_for(url)) {
            return Ok(client.clone());
        }
        let client = build(kind_for(url), same_host_only(), Vec::new())?;
        Ok(clients.entry(kind_for(url)).or_insert(client).clone())
    }
}

/// One that leaves redirects to whoever is behind it. It trusts the certificates in these files beside the system's.
pub fn verbatim_client(url: &Url, roots: &[PathBuf]) -> Result<Client> {
    let read = |path| Certificate::from_pem_bundle(&std::fs::read(path).ok()?).ok();
    build(kind_for(url), Policy::none(), roots.iter().filter_map(read).flatten().collect())
}

fn kind_for(url: &Url) -> (bool, bool) {
    (is_loopback(url), !is_loopback(url) || url.scheme() == "https")
}

fn build((loopback, needs_trust): (bool, bool), redirects: Policy, roots: Vec<Certificate>) -> Result<Client> {
    let builder = Client::builder().connect_timeout(CONNECT_TIMEOUT).redirect(redirects);
    let builder = if loopback { builder.no_proxy() } else { builder };
    let builder = if needs_trust { builder.tls_certs_merge(roots) } else { builder.tls_certs_only([]) };
    builder.build().map_err(|error| Error::Network(chain(&error)))
}

/// A key goes to its own host only, and a POST is repeated only where the status asks for that.
fn same_host_only() -> Policy {
    Policy::custom(|hop| {
        let same = hop.previous().first().is_some_and(|first| first.origin() == hop.url().origin());
        if same && matches!(hop.status().as_u16(), 307 | 308) && hop.previous().len() <= 5 {
            hop.follow()
        } else {
            hop.stop()
        }
    })
}

enum Transfer {
    Unsent(Box<RequestBuilder>),
    Answered(Box<reqwest::Result<Response>>),
    Open(Box<Response>),
}

/// Nothing is sent until the stream is polled.
pub fn arrivals(request: RequestBuilder) -> impl Stream<Item = Arrival> {
    Transfer::Unsent(Box::new(request)).arrivals()
}

/// For a request that has been sent.
pub fn arrivals_of(answer: reqwest::Result<Response>) -> impl Stream<Item = Arrival> {
    Transfer::Answered(Box::new(answer)).arrivals()
}

impl Transfer {
    fn arrivals(self) -> impl Stream<Item = Arrival> {
        stream::unfold(Some(self), |transfer| async { transfer?.next().await })
    }

    async fn next(self) -> Option<(Arrival, Option<Self>)> {
        let with_head = |response: Response| {
            let head = Arrival::Head { status: response.status().as_u16(), headers: response.headers().clone() };
            (head, Box::new(response))
        };
        let step = match self {
            Self::Unsent(request) => request.send().await.map(with_head),
            Self::Answered(answer) => answer.map(with_head),
            Self::Open(mut response) => {
                response.chunk().await.transpose()?.map(|chunk| (Arrival::Chunk(chunk), response))
            }
        };
        Some(match step {
            Ok((arrival, response)) => (arrival, Some(Self::Open(response))),
            Err(error) => {
                (Arrival::Failed { connected: !error.is_connect(), cause: chain(&error.without_url()) }, None)
            }
        })
    }
}
