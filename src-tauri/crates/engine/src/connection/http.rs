//! Sends a request and yields what comes back. Dropping the stream closes the socket.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use blockstop_wire::request::Request;
use futures_util::{Stream, stream};
use parking_lot::Mutex;
use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Response};
use url::{Host, Url};

use super::Destination;
use crate::error::chain;
use crate::recording::{Headers, Sent};
use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) enum Arrival {
    Head {
        status: u16,
        headers: HeaderMap,
    },
    Chunk(Bytes),
    /// Nothing follows.
    Failed {
        cause: String,
        connected: bool,
    },
}

/// Clients by whether they are for loopback and whether they need the trust store, which is slow to load.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clients(Arc<Mutex<HashMap<(bool, bool), Client>>>);

impl Clients {
    pub fn to(&self, url: &Url) -> Result<Client> {
        let loopback = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        let kind = (loopback, !loopback || url.scheme() == "https");
        let mut clients = self.0.lock();
        if let Some(client) = clients.get(&kind) {
            return Ok(client.clone());
        }
        let builder = Client::builder().connect_timeout(CONNECT_TIMEOUT).redirect(same_host_only());
        let builder = if loopback { builder.no_proxy() } else { builder };
        let builder = if kind.1 { builder } else { builder.tls_certs_only([]) };
        let client = builder.build().map_err(|error| Error::Network(chain(&error)))?;
        Ok(clients.entry(kind).or_insert(client).clone())
    }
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
        let sent = Sent::new(&url, headers.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        let builder = with_headers(self.client.post(url).body(request.body.clone()), headers);
        let link = failure.map_or(Link::Unsent(Box::new(builder)), Link::Unsigned);
        (sent, stream::unfold(Some(link), |link| async { link?.next().await }))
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

impl Link {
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
