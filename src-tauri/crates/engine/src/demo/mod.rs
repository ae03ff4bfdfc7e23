//! The demo agent: a scripted loopback server that speaks real Anthropic SSE, so that it goes through
//! the same HTTP path, pipeline and tools as a model. No model is involved.

mod agent;
mod speak;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use blockstop_wire::Dialect;
use futures_util::{FutureExt, StreamExt, stream};
use http_body_util::{BodyExt, Collected, Limited};
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use url::Url;

pub use agent::suggestions;

use crate::Result;
use crate::connection::{Arrival, Connection, DEFAULT_MAX_TOKENS, parse_base_url};
use crate::listen::loopback::{self, Answer, Port, Request};

pub const LABEL: &str = "Demo agent · scripted";

/// It has no port, because signed thinking must stay valid when the server moves to another.
pub fn connection() -> Result<Connection> {
    Connection::new(Dialect::Anthropic, &parse_base_url("http://127.0.0.1")?, "scripted-demo", DEFAULT_MAX_TOKENS)
}

/// Starts on first use.
#[derive(Default)]
pub struct Server(OnceCell<loopback::Server>);

/// The requests whose connection has been dropped, so that the retry of each succeeds.
type Dropped = Arc<Mutex<HashSet<u64>>>;

impl Server {
    pub async fn url(&self) -> Result<Url> {
        let dropped = Dropped::default();
        let start = async || {
            Port::bind(0)
                .map(|port| port.serve(move |request| answer(dropped.clone(), request).flatten_stream().boxed()))
        };
        parse_base_url(&self.0.get_or_try_init(start).await?.url())
    }
}

async fn answer(dropped: Dropped, request: Request) -> Answer {
    let Ok(request) = Limited::new(request.into_body(), 32 << 20).collect().await.map(Collected::to_bytes) else {
        return loopback::error(413, "The request is larger than 32 MiB.");
    };
    let mut script = agent::reply_to(&serde_json::from_slice(&request).unwrap_or_default());
    if script.drops {
        let mut digest = DefaultHasher::new();
        request.hash(&mut digest);
        let mut dropped = dropped.lock();
        script.drops = !dropped.remove(&digest.finish()) && dropped.insert(digest.finish());
    }
    let body = stream::iter(speak::perform(&script, request.len())).then(async |beat| {
        tokio::time::sleep(beat.pause).await;
        let lost = || Arrival::Failed { cause: "the script drops the connection here".into(), connected: true };
        beat.event.map_or_else(lost, |event| Arrival::Chunk(event.into()))
    });
    stream::iter([loopback::head(200, "text/event-stream")]).chain(body).boxed()
}
