//! Sends a request and yields what comes back. Dropping the stream closes the socket.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use blockstop_wire::request::Request;
use bytes::Bytes;
use futures_util::{Stream, stream};
use parking_lot::Mutex;
use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Response};
use url::{Host, Url};

use super::Destination;
use crate::error::chain;
use crate::recording::{Headers, Sent, pairs};
use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(crate) enum Arrival {
    Head {
        status: u16,
        headers: HeaderMap,
    },
    Chunk(Bytes),
    /// What the fault injector has just done.
    Injected(String),
    /// Nothing follows.
    Failed {
        cause: String,
        connected: bool,
    },
}

pub(crate) fn readable(headers: &HeaderMap) -> impl Iterator<Item = (&str, &str)> {
    headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap_or_default()))
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// Clients by whether they are for loopback and whether they need the trust store, which is slow to load.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clients(Arc<Mutex<HashMap<(bool, bool), Client>>>);

impl Clients {
    pub fn to(&self, url: &Url) -> Result<Client> {
        let mut clients = self.0.lock();
        if let Some(client) = clients.get(&kind_for(url)) {
            return Ok(client.clone());
        }
        let client = build(kind_for(url), same_host_only())?;
        Ok(clients.entry(kind_for(url)).or_insert(client).clone())
    }

    /// One that leaves redirects to whoever is behind it.
    pub fn verbatim(&self, url: &Url) -> Result<Client> {
        build(kind_for(url), Policy::none())
    }
}

fn kind_for(url: &Url) -> (bool, bool) {
    (is_loopback(url), !is_loopback(url) || url.scheme() == "https")
}

fn build((loopback, needs_trust): (bool, bool), redirects: Policy) -> Result<Client> {
    let builder = Client::builder().connect_timeout(CONNECT_TIMEOUT).redirect(redirects);
    let builder = if loopback { builder.no_proxy() } else { builder };
    let builder = if needs_trust { builder } else { builder.tls_certs_only([]) };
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

impl Destination {
    /// Nothing is sent until the stream is polled.
    pub async fn send(&self, request: &Request) -> (Sent, impl Stream<Item = Arrival> + use<>) {
        let (url, mut headers) = (self.url_of(&request.path), self.headers());
        let signature = match &self.signer {
            Some(signer) => signer.sign(&url, &headers, &request.body).await,
            None => Ok(Headers::new()),
        };
        let failure = signature.map(|added| headers.extend(added)).err();
        let sent = Sent::new("POST", &url, pairs(&headers));
        let builder = with_headers(self.client.post(url).body(request.body.clone()), headers);
        let link = failure.map_or(Link::Unsent(Box::new(builder)), Link::Unsigned);
        (sent, link.follow())
    }

    pub(super) fn get(&self, path: &str) -> RequestBuilder {
        with_headers(self.client.get(self.url_of(path)), self.headers())
    }

    fn url_of(&self, path: &str) -> Url {
        let (path, query) = path.split_once('?').map_or((path, self.url.query()), |(path, query)| (path, Some(query)));
        let mut url = self.url.clone();
        url.set_path(&format!("{}{path}", self.url.path().trim_end_matches('/')));
        url.set_query(query);
        url
    }

    /// The user's own headers replace ours of the same name.
    fn headers(&self) -> Headers {
        let api = self.connection.dialect.api();
        let usual =
            [("content-type", "application/json"), ("user-agent", concat!("blockstop/", env!("CARGO_PKG_VERSION")))];
        let usual = usual.iter().chain(api.headers).map(|(name, value)| (*name, value.to_string()));
        let ours = usual.chain(self.entered.key.iter().flat_map(|key| (api.key_headers)(key, &self.connection.host())));
        let kept = ours.filter(|(name, _)| self.entered.headers.iter().all(|(other, _)| other != name));
        kept.map(|(name, value)| (name.to_owned(), value)).chain(self.entered.headers.iter().cloned()).collect()
    }
}

fn with_headers(builder: RequestBuilder, headers: Headers) -> RequestBuilder {
    headers.into_iter().fold(builder, |builder, (name, value)| builder.header(name, value))
}

enum Link {
    Unsigned(Error),
    Unsent(Box<RequestBuilder>),
    Open(Box<Response>),
}

/// Nothing is sent until the stream is polled.
pub(crate) fn arrivals(request: RequestBuilder) -> impl Stream<Item = Arrival> {
    Link::Unsent(Box::new(request)).follow()
}

impl Link {
    fn follow(self) -> impl Stream<Item = Arrival> {
        stream::unfold(Some(self), |link| async { link?.next().await })
    }

    async fn next(self) -> Option<(Arrival, Option<Self>)> {
        let step = match self {
            Self::Unsigned(error) => {
                return Some((Arrival::Failed { cause: error.to_string(), connected: false }, None));
            }
            Self::Unsent(request) => request.send().await.map(|response| {
                let head = Arrival::Head { status: response.status().as_u16(), headers: response.headers().clone() };
                (head, Box::new(response))
            }),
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
