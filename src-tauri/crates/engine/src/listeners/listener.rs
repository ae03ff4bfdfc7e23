//! A loopback server that the user has started, and how to point an SDK at it.

use std::path::Path;
use std::sync::Arc;

use blockstop_wire::Dialect;
use blockstop_wire::dialect::Vendor;
use serde::Serialize;
use ts_rs::TS;
use url::Url;

use crate::error::{Error, Result};
use crate::id::CaptureId;
use crate::net::faults::FaultInjector;
use crate::net::loopback::{Arrivals, IncomingRequest, LoopbackServer, Port};
use crate::net::tls;

pub struct Listener {
    /// Dropped before the server, so that a tap can tell its own end from a client's.
    pub(super) running: Arc<()>,
    server: LoopbackServer,
    pub injector: FaultInjector,
    pub(super) about: ListenerInfo,
    /// A tap's recorder, which ends once it has stored all that it was sent.
    pub(super) recorder: Option<std::thread::JoinHandle<()>>,
    roots: Option<tempfile::NamedTempFile>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(export)]
pub struct ListenerInfo {
    pub port: u16,
    pub url: String,
    /// Such as `Forwards to https://…`.
    pub does: String,
    /// For each SDK that it suits, the setting that points that SDK at it.
    pub settings: Vec<(&'static str, String)>,
    /// Where a tap records.
    pub capture: Option<CaptureId>,
    pub armed: Option<String>,
}

impl Listener {
    /// It is for `dialects`, or for all if there are none. `path` is what a base URL needs after the port, if known.
    pub(super) fn start(
        mut port: Port,
        injector: FaultInjector,
        does: String,
        dialects: &[Dialect],
        path: &str,
        answer: impl Fn(IncomingRequest) -> Arrivals + Send + Sync + 'static,
    ) -> Result<Self> {
        let mut vendors: Vec<_> = (if dialects.is_empty() { &Dialect::ALL } else { dialects })
            .iter()
            .map(|dialect| dialect.vendor())
            .collect();
        vendors.dedup_by_key(|vendor| vendor.name);
        let identity = vendors.iter().any(|vendor| vendor.uses_aws_signing).then(tls::identity).transpose();
        let roots;
        (port.tls, roots) = identity.map_err(|error| Error::Network(error.to_string()))?.unzip();
        let assign = |name: &str, value: &str| format!("{name}={}", shlex::try_quote(value).unwrap_or_default());
        let setting = |vendor: &&'static Vendor| {
            let usual = Url::parse(vendor.base_url).map_or_default(|url| url.path().to_owned());
            let address =
                format!("{}{}", port.address, if path.is_empty() { usual.trim_end_matches('/') } else { path });
            let line =
                match roots.as_ref().filter(|_| vendor.uses_aws_signing).map(|roots| roots.path().to_string_lossy()) {
                    Some(roots) => format!(
                        "{} {}",
                        assign(vendor.url_variable, &format!("https://{address}")),
                        assign("AWS_CA_BUNDLE", &roots)
                    ),
                    None => assign(vendor.url_variable, &format!("http://{address}")),
                };
            (vendor.name, line)
        };
        let settings = vendors.iter().map(setting).collect();
        let server = port.serve(answer);
        tracing::info!(port = server.address.port(), "listening");
        let about =
            ListenerInfo { port: server.address.port(), url: server.url(), does, settings, capture: None, armed: None };
        Ok(Self { running: Arc::default(), server, injector, about, recorder: None, roots })
    }

    pub fn about(&self) -> ListenerInfo {
        ListenerInfo { armed: self.injector.armed().map(|faults| faults.describe()), ..self.about.clone() }
    }

    /// The file of roots that a client has to trust to speak TLS to it.
    pub fn roots(&self) -> Option<&Path> {
        self.roots.as_ref().map(|file| file.path())
    }

    /// What is still open counts as stopped by the user.
    pub async fn stop(mut self) {
        self.running = Arc::default();
        self.close().await;
    }

    /// For when its clients have ended. What is still open counts as left by them.
    pub async fn close(self) {
        self.server.close().await;
        if let Some(recorder) = self.recorder {
            let _ = tokio::task::spawn_blocking(|| recorder.join()).await;
        }
    }
}
