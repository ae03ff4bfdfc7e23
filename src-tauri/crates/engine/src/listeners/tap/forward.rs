//! Passes one exchange through, unchanged and unbuffered. It parses nothing.

use std::sync::{Arc, Weak};

use futures_util::StreamExt;
use http::{Method, header};
use http_body_util::BodyExt;
use hyper::body::Body;
use url::Url;

use super::hop::end_to_end;
use super::queue::{ExchangeCopier, Queue};
use super::response_copy::copied;
use super::socket::Upgrade;
use crate::net::client::arrivals;
use crate::net::faults::FaultInjector;
use crate::net::loopback::{self, Arrivals, IncomingRequest};

pub struct Proxy {
    /// The upstream's scheme, host and port, and the path that its API lies under.
    pub host: String,
    pub path: String,
    pub client: reqwest::Client,
    pub queue: Queue,
    pub injector: FaultInjector,
    /// Gone once the tap is being stopped.
    pub running: Weak<()>,
}

impl Proxy {
    pub fn forward(&self, request: IncomingRequest) -> Arrivals {
        let (mut parts, body) = request.into_parts();
        let Some(url) = self.url_of(&parts.uri) else {
            return loopback::error(400, "The tap is no general proxy. Use its address as the base URL.");
        };
        if let Some(upgrade) = Upgrade::asked_by(&mut parts) {
            return upgrade.forward(&self.client, url, parts.headers, self.queue.clone(), self.running.clone());
        }
        let mut headers = end_to_end(parts.headers);
        let is_post = parts.method == Method::POST;
        if is_post && self.injector.armed().is_some_and(|faults| faults.fault.is_some()) {
            // A place in the stream can only be found if it is not compressed.
            headers.remove(header::ACCEPT_ENCODING);
        }
        let line = Arc::new(self.queue.open(&parts.method, &url, &headers));
        let mut builder = self.client.request(parts.method, url).headers(headers);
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

        let upstream = if is_post { self.injector.apply(arrivals(builder)) } else { arrivals(builder).boxed() };
        copied(upstream, line, self.running.clone())
    }

    /// A client may leave the upstream's own path out of its base URL, or have it there.
    fn url_of(&self, uri: &http::Uri) -> Option<Url> {
        let asked = uri.path_and_query().filter(|asked| uri.host().is_none() && asked.path().starts_with('/'))?;
        let has_path =
            asked.path().strip_prefix(&self.path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        Url::parse(&format!("{}{}{asked}", self.host, if has_path { "" } else { &self.path })).ok()
    }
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
