//! The demo agent: a scripted loopback server that speaks real Anthropic SSE, so that it goes through
//! the same HTTP path, pipeline and tools as a model. No model is involved.

mod agent;
mod speak;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::response::IntoResponse;
use axum::routing::post;
use axum::serve::ListenerExt;
use blockstop_wire::Dialect;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::OnceCell;
use url::Url;

pub use agent::suggestions;

use crate::connection::{Connection, DEFAULT_MAX_TOKENS, parse_base_url};
use crate::{Error, Result};

pub const LABEL: &str = "Demo agent · scripted";

/// It has no port, because signed thinking must stay valid when the server moves to another.
pub fn connection() -> Result<Connection> {
    Connection::new(Dialect::Anthropic, &parse_base_url("http://127.0.0.1")?, "scripted-demo", DEFAULT_MAX_TOKENS)
}

/// Starts on first use.
#[derive(Default)]
pub struct Server(OnceCell<Url>);

/// The requests whose connection has been dropped, so that the retry of each succeeds.
type Dropped = Arc<Mutex<HashSet<u64>>>;

impl Server {
    pub async fn url(&self) -> Result<Url> {
        let start = async || {
            let failed =
                |error: io::Error| Error::Network(format!("the demo agent cannot listen on loopback: {error}"));
            let listener = TcpListener::bind("127.0.0.1:0").await.map_err(failed)?;
            let url = parse_base_url(&format!("http://{}", listener.local_addr().map_err(failed)?))?;
            let routes = Router::new().route("/v1/messages", post(answer)).layer(DefaultBodyLimit::max(32 << 20));
            let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
            tokio::spawn(axum::serve(listener, routes.with_state(Dropped::default())).into_future());
            Ok(url)
        };
        self.0.get_or_try_init(start).await.cloned()
    }
}

async fn answer(State(dropped): State<Dropped>, request: Bytes) -> impl IntoResponse {
    let mut script = agent::reply_to(&serde_json::from_slice(&request).unwrap_or_default());
    if script.drops {
        let mut digest = DefaultHasher::new();
        request.hash(&mut digest);
        let mut dropped = dropped.lock();
        script.drops = !dropped.remove(&digest.finish()) && dropped.insert(digest.finish());
    }
    let body = stream::iter(speak::perform(&script, request.len())).then(async |beat| {
        tokio::time::sleep(beat.pause).await;
        beat.event.ok_or_else(|| io::Error::other("the script drops the connection here"))
    });
    ([("content-type", "text/event-stream")], Body::from_stream(body))
}
