//! The tap: a reverse proxy to one upstream. `forward` moves the bytes and only ever queues a copy of them;
//! `recorder` decodes and stores that copy on a thread of its own, so nothing it does can touch the traffic.

mod backlog;
mod forward;
mod hop;
mod queue;
mod response_copy;
mod socket;

use std::sync::Arc;

use blockstop_wire::Dialect;
use recorder::{RecorderTargets, start_recorder};
use reporter::{Reporter, TapEvent};

use crate::base_url::{is_loopback, parse_base_url};
use crate::error::{Error, Result};
use crate::listeners::listener::Listener;
use crate::net::client::HttpClients;
use crate::net::faults::FaultInjector;
use crate::net::loopback::Port;

pub(crate) mod recorder;
pub mod reporter;

pub(super) fn start_tap(
    targets: RecorderTargets,
    clients: &HttpClients,
    upstream: &str,
    port: u16,
    injector: FaultInjector,
    tell: impl Fn(TapEvent) + Send + 'static,
) -> Result<Listener> {
    let upstream = parse_base_url(upstream)?;
    if upstream.query().is_some() {
        return Err(Error::BaseUrl(
            "it has a query, and the tap adds nothing of its own; let the client send it".into(),
        ));
    }
    let port = Port::bind(port)?;
    if is_loopback(&upstream) && upstream.port_or_known_default() == Some(port.address.port()) {
        return Err(Error::BaseUrl("it is the tap's own address".into()));
    }
    let client = clients.verbatim(&upstream)?;
    let (capture, lock) =
        targets.store.captures.begin_tap(&format!("Tap on :{}", port.address.port()), upstream.as_str())?;
    let ((queue, inbox), running) = (queue::channel(), Arc::new(()));
    let reporter = Reporter::new(targets.captures.clone(), capture, tell);
    let recorder = start_recorder(targets, capture, lock, inbox, reporter)?;

    let host = upstream.origin().ascii_serialization();
    let path = upstream.path().trim_end_matches('/').to_owned();
    let dialects: Vec<_> = Dialect::ALL.into_iter().filter(|dialect| (dialect.vendor().owns)(&host)).collect();
    let does = format!("Forwards to {host}{path}");
    let proxy = forward::Proxy {
        host,
        path: path.clone(),
        client,
        queue,
        injector: injector.clone(),
        running: Arc::downgrade(&running),
    };
    let mut listener = Listener::start(port, injector, does, &dialects, &path, move |request| proxy.forward(request))?;
    listener.about.capture = Some(capture);
    listener.recorder = Some(recorder);
    listener.running = running;
    Ok(listener)
}
