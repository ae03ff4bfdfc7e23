//! The demo agent's loopback server.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use blockstop_recording::arrival::Arrival;
use blockstop_recording::demo::script::ScriptEnding;
use blockstop_recording::demo::speak::speak;
use blockstop_recording::demo_model::DEMO_MODEL;
use blockstop_wire::Dialect;
use futures_util::{FutureExt, StreamExt, stream};
use http_body_util::{BodyExt, Collected, Limited};
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use url::Url;

use super::replies::replies_to;
use crate::base_url::parse_base_url;
use crate::error::Result;
use crate::net::loopback::{self, Arrivals, IncomingRequest, LoopbackServer, Port};
use crate::saved::connection::Connection;

pub const DEMO_LABEL: &str = "Demo agent · scripted";

/// It has no port, because signed thinking must stay valid when the server moves to another.
pub fn demo_connection() -> Result<Connection> {
    let connection = Connection::new(Dialect::Anthropic, &parse_base_url("http://127.0.0.1")?, DEMO_MODEL, None)?;
    Ok(Connection { name: "Demo agent".into(), ..connection })
}

/// Starts on first use.
#[derive(Default)]
pub struct DemoAgent(OnceCell<LoopbackServer>);

/// How often each request has been failed, so that its retry gets the script's next reply.
type Failures = Arc<Mutex<HashMap<u64, usize>>>;

impl DemoAgent {
    pub async fn url(&self) -> Result<Url> {
        let failures = Failures::default();
        let start = async || {
            Port::bind(0)
                .map(|port| port.serve(move |request| answer(failures.clone(), request).flatten_stream().boxed()))
        };
        parse_base_url(&self.0.get_or_try_init(start).await?.url())
    }
}

async fn answer(failures: Failures, request: IncomingRequest) -> Arrivals {
    let path = request.uri().path().to_owned();
    let Ok(request) = Limited::new(request.into_body(), 32 << 20).collect().await.map(Collected::to_bytes) else {
        return loopback::error(413, "The request is larger than 32 MiB.");
    };
    let tries = replies_to(&path, &String::from_utf8_lossy(&request));
    let mut digest = DefaultHasher::new();
    request.hash(&mut digest);
    let failed = failures.lock().remove(&digest.finish()).unwrap_or(0);
    let reply = tries.into_iter().nth(failed).unwrap_or_default();
    if reply.ends != ScriptEnding::Normally {
        failures.lock().insert(digest.finish(), failed + 1);
    }

    let events = speak(&reply, Dialect::Anthropic, request.len() / 4).into_iter();
    let lost = Arrival::Failed { cause: "the script drops the connection here".into(), connected: true };
    let lost = (reply.ends == ScriptEnding::Dropped).then_some((Duration::from_millis(900), lost));
    let body = stream::iter(events.map(|(pause, event)| (pause, Arrival::Chunk(event.into()))).chain(lost));
    let body = body.then(|(pause, arrival)| tokio::time::sleep(pause).map(|()| arrival));
    stream::iter([loopback::head(200, "text/event-stream")]).chain(body).boxed()
}
