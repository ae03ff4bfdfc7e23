//! The tap: a reverse proxy to the upstreams of its `routes`. `forward` moves the bytes and only ever queues a copy
//! of them; `recorder` decodes and stores that copy on a thread of its own, so nothing it does can touch
//! the traffic.

mod backlog;
mod forward;
mod hop;
mod queue;
mod resign;
mod response_copy;
mod signature;
mod socket;

use std::sync::Arc;

use blockstop_wire::Dialect;
use recorder::{RecorderTargets, start_recorder};
use reporter::{Reporter, TapEvent};
use routes::{Route, Routes};
use url::Url;

use crate::base_url::{is_loopback, parse_base_url};
use crate::error::{Error, Result};
use crate::listeners::listener::Listener;
use crate::net::client::HttpClients;
use crate::net::faults::FaultInjector;
use crate::net::loopback::Port;

pub(crate) mod recorder;
pub mod reporter;
pub mod routes;

/// What a tap forwards, and what its capture says of it.
pub struct TapPlan {
    /// With none, it is named after its port.
    pub name: Option<String>,
    /// Where it forwards to, for the user to read.
    pub upstream: String,
    pub routes: Routes,
}

impl TapPlan {
    /// The whole port, to one upstream.
    pub fn to(upstream: &str) -> Result<Self> {
        let upstream = parse_upstream(upstream)?;
        let route = Route::only(&upstream);
        route.client().map_err(Error::Setting)?;
        Ok(Self { name: None, upstream: upstream.into(), routes: Routes(vec![route]) })
    }
}

pub fn parse_upstream(upstream: &str) -> Result<Url> {
    let upstream = parse_base_url(upstream)?;
    if upstream.query().is_some() {
        return Err(Error::BaseUrl(
            "it has a query, and the tap adds nothing of its own; let the client send it".into(),
        ));
    }
    Ok(upstream)
}

pub(super) fn start_tap(
    targets: RecorderTargets,
    clients: &HttpClients,
    TapPlan { name, upstream, routes }: TapPlan,
    port: u16,
    injector: FaultInjector,
    tell: impl Fn(TapEvent) + Send + 'static,
) -> Result<Listener> {
    let port = Port::bind(port)?;
    let number = port.address.port();
    let mut hosts = routes.0.iter().filter_map(|route| Url::parse(&route.host).ok());
    if hosts.any(|host| is_loopback(&host) && host.port_or_known_default() == Some(number)) {
        return Err(Error::BaseUrl("it is the tap's own address".into()));
    }
    let name = targets.secrets.mask(name.unwrap_or_else(|| format!("Tap on :{number}")));
    let (capture, lock) = targets.store.captures.begin_tap(&name, &upstream)?;
    let ((queue, inbox), running) = (queue::channel(), Arc::new(()));
    let resigner = resign::Resigner::new(number, clients.clone(), targets.secrets.clone());
    let reporter = Reporter::new(targets.captures.clone(), capture, tell);
    let recorder = start_recorder(targets, capture, lock, inbox, reporter)?;

    let (dialects, path) = match &routes.0[..] {
        [only] => {
            let dialects = Dialect::ALL.into_iter().filter(|dialect| (dialect.vendor().owns)(&only.host));
            (dialects.collect(), only.path.clone())
        }
        _ => (Vec::new(), String::new()),
    };
    let does = format!("Forwards to {}", upstream.trim_end_matches('/'));
    let proxy = Arc::new(forward::Proxy {
        routes,
        resigner,
        queue,
        injector: injector.clone(),
        running: Arc::downgrade(&running),
    });
    let mut listener = Listener::start(port, injector, does, &dialects, &path, move |request| proxy.forward(request))?;
    listener.about.capture = Some(capture);
    listener.recorder = Some(recorder);
    listener.running = running;
    Ok(listener)
}
