//! WebSockets through the tap. The client and the upstream shake hands with each other, and all frames pass as bytes.

mod messages;
mod relay;
mod responses;

use std::sync::{Arc, Weak};

use blockstop_recording::arrival::Arrival;
use blockstop_recording::recording::CloseReason;
use blockstop_wire::Dialect;
use futures_util::{FutureExt, StreamExt, stream};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use relay::{SocketCopy, relay};
use responses::Handshake;
use url::Url;

use super::hop::end_to_end;
use super::queue::{CopiedEvent, Queue};
use super::response_copy::copied;
use crate::net::client::arrivals_of;
use crate::net::loopback::{Arrivals, asks_for_websocket};

/// A client that waits to be let through.
pub struct Upgrade(OnUpgrade);

impl Upgrade {
    pub fn asked_by(request: &mut Parts) -> Option<Self> {
        let is_asked = request.method == Method::GET && asks_for_websocket(&request.headers);
        if is_asked { request.extensions.remove().map(Self) } else { None }
    }

    /// After a 101, the arrivals end when the socket does.
    pub fn forward(
        self,
        client: &reqwest::Client,
        url: Url,
        headers: HeaderMap,
        queue: Queue,
        running: Weak<()>,
    ) -> Arrivals {
        let mut sent = switching(headers);
        let is_responses = Dialect::for_path(url.path()) == Some(Dialect::OpenaiResponses);
        if is_responses {
            // Each compressed message leans on those before it, so one that is left out would lose all the rest.
            sent.remove(header::SEC_WEBSOCKET_EXTENSIONS);
        }
        let line = Arc::new(queue.open(&Method::GET, &url, &sent));
        let answer = client.get(url.clone()).headers(sent.clone()).send().map(move |answer| {
            let response = match answer {
                Ok(response) if response.status() == StatusCode::SWITCHING_PROTOCOLS => response,
                refused => return copied(arrivals_of(refused).boxed(), line, running),
            };
            let answered = switching(response.headers().clone());
            let head = Arrival::Head { status: response.status().as_u16(), headers: answered.clone() };
            let copy = if is_responses {
                Some(SocketCopy::new(queue, Handshake { url, sent, answered }, running))
            } else {
                line.download(&head);
                line.end_with(CopiedEvent::End(CloseReason::Ended));
                None
            };
            let open = async move {
                if let (Ok(client), Ok(server)) = tokio::join!(self.0, response.upgrade()) {
                    relay(TokioIo::new(client), server, copy).await;
                }
                None
            };
            stream::iter([head]).chain(stream::once(open).filter_map(std::future::ready)).boxed()
        });
        answer.flatten_stream().boxed()
    }
}

/// The headers for the next hop, with the two that a handshake needs on each.
fn switching(headers: HeaderMap) -> HeaderMap {
    let mut headers = end_to_end(headers);
    headers.insert(header::CONNECTION, HeaderValue::from_static("Upgrade"));
    headers.insert(header::UPGRADE, HeaderValue::from_static("websocket"));
    headers
}
