//! Passes one exchange through, unchanged and unbuffered. Only a request that is to be signed again is held, until
//! its body is whole.

use std::sync::{Arc, Weak};

use blockstop_recording::arrival::Arrival;
use blockstop_wire::finding::{Code, ExchangeFinding};
use futures_util::{StreamExt, stream};
use http::request::Parts;
use http::{HeaderMap, HeaderName, HeaderValue, Method, header};
use http_body_util::{BodyExt, Limited};
use hyper::body::{Body, Incoming};

use super::hop::end_to_end;
use super::queue::{ExchangeCopier, Queue};
use super::resign::{NotSigned, Resigner};
use super::response_copy::copied;
use super::routes::{Routes, Target, Unrouted};
use super::signature::is_signed;
use super::socket::Upgrade;
use crate::net::client::arrivals;
use crate::net::faults::FaultInjector;
use crate::net::loopback::{self, Arrivals, IncomingRequest};
use crate::net::request_body::REQUEST_BYTES;

pub struct Proxy {
    pub routes: Routes,
    pub resigner: Resigner,
    pub queue: Queue,
    pub injector: FaultInjector,
    /// Gone once the tap is being stopped.
    pub running: Weak<()>,
}

impl Proxy {
    pub fn forward(self: &Arc<Self>, request: IncomingRequest) -> Arrivals {
        let (mut parts, body) = request.into_parts();
        let target = match self.routes.target(&parts) {
            Ok(target) => target,
            Err(Unrouted(status, why)) => return loopback::error(status, &why),
        };
        if let Some(upgrade) = Upgrade::asked_by(&mut parts) {
            return upgrade.forward(
                &target.client,
                target.url,
                parts.headers,
                self.queue.clone(),
                self.running.clone(),
            );
        }
        let mut headers = end_to_end(parts.headers.clone());
        if parts.method == Method::POST && self.injector.armed().is_some_and(|faults| faults.fault.is_some()) {
            // A place in the stream can only be found if it is not compressed.
            headers.remove(header::ACCEPT_ENCODING);
        }
        if is_signed(&headers) {
            return stream::once(self.clone().forward_signed(parts, body, target, headers)).flatten().boxed();
        }
        let line = Arc::new(self.queue.open(&parts.method, &target.url, &headers));
        let mut builder = target.client.request(parts.method.clone(), target.url).headers(headers);
        if body.is_end_stream() {
            line.begin();
        } else {
            let upload = RequestCopy { line: line.clone(), expected: body.size_hint().lower() as usize };
            let body = body.into_data_stream().inspect(move |read| {
                if let Ok(bytes) = read {
                    upload.copy(bytes);
                }
            });
            builder = builder.body(reqwest::Body::wrap_stream(body));
        }
        copied(self.send(&parts.method, builder), line, self.running.clone())
    }

    async fn forward_signed(
        self: Arc<Self>,
        parts: Parts,
        body: Incoming,
        target: Target,
        mut headers: HeaderMap,
    ) -> Arrivals {
        let body = Limited::new(body, REQUEST_BYTES).collect().await.ok().map(|body| body.to_bytes());
        let signed = match &body {
            Some(body) if target.signs => self.resigner.resign(&parts, body, &target.url, &mut headers).await,
            Some(_) => Err(NotSigned::OtherService),
            None => Err(NotSigned::Unread),
        };
        let body = body.unwrap_or_default();
        let line = Arc::new(self.queue.open(&parts.method, &target.url, &headers));
        line.upload(&body, body.len());
        let mut refusal = None;
        if let Err(why) = signed {
            let message = if why.passes_unchanged() {
                format!("The request went on with a signature for the tap's address, which AWS rejects, because {why}.")
            } else {
                refusal.insert(format!("Blockstop's tap did not send this signed request on, because {why}.")).clone()
            };
            line.remark(ExchangeFinding::new(Code::SignedRequest, message));
        }
        line.begin();
        let answer = match refusal {
            Some(message) => access_denied(&format!("{message} {}", Code::SignedRequest.advice())),
            None => {
                let builder = target.client.request(parts.method.clone(), target.url).headers(headers);
                self.send(&parts.method, builder.body(body))
            }
        };
        copied(answer, line, self.running.clone())
    }

    fn send(&self, method: &Method, request: reqwest::RequestBuilder) -> Arrivals {
        if method == Method::POST { self.injector.apply(arrivals(request)) } else { arrivals(request).boxed() }
    }
}

/// As Bedrock says it, so that its SDKs show the message and do not retry.
fn access_denied(message: &str) -> Arrivals {
    let headers = HeaderMap::from_iter([
        (header::CONTENT_TYPE, HeaderValue::from_static("application/json")),
        (HeaderName::from_static("x-amzn-errortype"), HeaderValue::from_static("AccessDeniedException")),
    ]);
    let body = serde_json::json!({ "message": message }).to_string();
    stream::iter([Arrival::Head { status: 403, headers }, Arrival::Chunk(body.into())]).boxed()
}

struct RequestCopy {
    line: Arc<ExchangeCopier>,
    expected: usize,
}

impl RequestCopy {
    fn copy(&self, bytes: &[u8]) {
        self.line.upload(bytes, self.expected);
    }
}

impl Drop for RequestCopy {
    fn drop(&mut self) {
        self.line.begin();
    }
}
