//! Starts and stops one server. A start is a task of its own, so it goes on when nobody waits for it, and a stop ends it.

use std::sync::Arc;
use std::time::Duration;

use rmcp::{Peer, RoleClient};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout};

use super::server::{McpServer, ServerState};
use super::session::Session;
use crate::error::Result;
use crate::net::client::HttpClients;

/// How long after a server's start a message still waits for its tools.
pub const MESSAGE_PATIENCE: Duration = Duration::from_secs(5);
const STOP_AGAIN_AFTER: Duration = Duration::from_millis(100);

/// A failure is the state that it leaves the server in.
type Connected = Result<Peer<RoleClient>, ServerState>;

pub struct ServerRunner {
    pub server: Arc<McpServer>,
    clients: HttpClients,
    /// Held while it starts or stops.
    session: tokio::sync::Mutex<Option<Session>>,
    /// Each stop ends the starts that were asked for before it.
    stops: watch::Sender<()>,
}

impl ServerRunner {
    pub fn new(server: Arc<McpServer>, clients: HttpClients) -> Self {
        Self { server, clients, session: Default::default(), stops: Default::default() }
    }

    pub async fn stop(&self) {
        // A start may slip in between the signal and the lock.
        let mut session = loop {
            self.stops.send_replace(());
            if let Ok(session) = timeout(STOP_AGAIN_AFTER, self.session.lock()).await {
                break session;
            }
        };
        if let Some(session) = session.take() {
            session.close().await;
        }
        if self.server.state() != ServerState::Unreviewed {
            self.server.set_state(ServerState::Stopped);
        }
    }

    /// How long a call, a prompt or a resource waits for it to start.
    pub fn patience_to_start(&self) -> Duration {
        Duration::from_secs(self.server.form.timeout_seconds.into()).max(MESSAGE_PATIENCE)
    }

    /// Starts it unless it is running.
    pub async fn connect(self: &Arc<Self>, patience: Duration) -> Connected {
        match timeout(patience, self.spawn_start()).await {
            Ok(Ok(connected)) => connected,
            _ => Err(self.server.state()),
        }
    }

    pub fn spawn_start(self: &Arc<Self>) -> JoinHandle<Connected> {
        let (runner, mut stops) = (self.clone(), self.stops.subscribe());
        if self.server.state() == ServerState::Stopped {
            self.server.set_state(ServerState::Starting { since: Instant::now() });
        }
        tokio::spawn(async move {
            tokio::select! {
                biased;
                _ = stops.changed() => Err(ServerState::Stopped),
                connected = runner.open_session() => connected,
            }
        })
    }

    async fn open_session(&self) -> Connected {
        let mut session = self.session.lock().await;
        if self.server.is_retired() {
            return Err(ServerState::Failed("It was changed or deleted during this turn.".into()));
        }
        match (self.server.state(), &*session) {
            (ServerState::Unreviewed, _) => return Err(ServerState::Unreviewed),
            (ServerState::Ready { .. }, Some(live)) if !live.peer.is_transport_closed() => {
                return Ok(live.peer.clone());
            }
            _ => {}
        }
        if let Some(ended) = session.take() {
            ended.close().await;
        }
        if !matches!(self.server.state(), ServerState::Starting { .. }) {
            self.server.set_state(ServerState::Starting { since: Instant::now() });
        }
        let connected = match Session::open(&self.server, &self.clients).await {
            Ok(opened) => Ok(session.insert(opened).peer.clone()),
            Err(ServerState::Failed(why)) => Err(ServerState::Failed(self.server.keychain.secrets.mask(why))),
            Err(state) => Err(state),
        };
        let state = match &connected {
            Ok(peer) => ServerState::Ready {
                protocol: peer.peer_info().map_or_default(|info| info.protocol_version.to_string()),
            },
            Err(state) => state.clone(),
        };
        self.server.set_state(state);
        connected
    }
}
