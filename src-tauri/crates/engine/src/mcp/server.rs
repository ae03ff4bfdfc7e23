//! One server: its state, its tools, its log and its secrets. It knows nothing of how it is started.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use blockstop_recording::headers::Headers;
use blockstop_recording::redact::credentials::MASK;
use blockstop_recording::redact::secrets::names_a_credential;
use blockstop_recording::untrusted::printable;
use blockstop_wire::Json;
use blockstop_wire::words::excerpt;
use parking_lot::Mutex;
use rmcp::{Peer, RoleClient};
use tokio::time::Instant;
use url::Url;

use super::causes::request_cause;
use super::config::expand;
use super::running::RunningCalls;
use crate::base_url::parse_base_url;
use crate::changes::Changes;
use crate::error::Result;
use crate::keychain::{EnteredSecrets, KeyOwner, Keychain};
use crate::saved::server::{RemoteTool, SavedServer, ServerForm};
use crate::store::servers::ServerStore;

const LOG_LINES: usize = 500;
/// A message is read whole before its result is cut, so one that is larger than this fails.
pub const MESSAGE_BYTES: usize = 128 << 20;

pub struct McpServer {
    /// Without its values or its URL's query.
    pub form: ServerForm,
    pub tools: Mutex<Vec<RemoteTool>>,
    pub calls: Arc<RunningCalls>,
    pub keychain: Arc<Keychain>,
    secrets: SecretSource,
    state: Mutex<ServerState>,
    log: Mutex<VecDeque<String>>,
    /// A running turn or a start may still hold a server that the user has since edited or deleted.
    retired: AtomicBool,
    saved: ServerStore,
    changes: Changes,
}

pub enum SecretSource {
    Saved {
        in_keychain: bool,
    },
    /// It came from the command line, and nothing of it is stored.
    Given(EnteredSecrets),
}

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
pub enum ServerState {
    /// It was imported, and the user has not agreed to its command yet.
    Unreviewed,
    Stopped,
    Starting {
        since: Instant,
    },
    Ready {
        protocol: String,
    },
    SignedOut {
        challenge: Option<String>,
    },
    Failed(String),
}

impl ServerState {
    pub fn describe(&self) -> String {
        match self {
            Self::Unreviewed => "It waits for you to review it in Settings.".into(),
            Self::Stopped => "It starts when it is needed.".into(),
            Self::Starting { .. } => "Starting…".into(),
            Self::Ready { protocol } => format!("Running, on protocol {protocol}."),
            Self::SignedOut { .. } => "It needs you to sign in.".into(),
            Self::Failed(why) => why.clone(),
        }
    }
}

impl McpServer {
    /// `given` are the secrets of a server from the command line.
    pub fn new(
        server: SavedServer,
        given: Option<EnteredSecrets>,
        calls: Arc<RunningCalls>,
        saved: ServerStore,
        keychain: Arc<Keychain>,
        changes: Changes,
    ) -> Self {
        Self {
            form: server.form,
            tools: Mutex::new(server.tools),
            calls,
            keychain,
            secrets: given.map_or(SecretSource::Saved { in_keychain: server.in_keychain }, SecretSource::Given),
            state: Mutex::new(if server.reviewed { ServerState::Stopped } else { ServerState::Unreviewed }),
            log: Mutex::default(),
            retired: AtomicBool::new(false),
            saved,
            changes,
        }
    }

    pub fn state(&self) -> ServerState {
        self.state.lock().clone()
    }

    pub fn set_state(&self, state: ServerState) {
        tracing::info!(state = <&str>::from(&state), "an MCP server changed state");
        *self.state.lock() = state;
        self.changes.announce();
    }

    /// Returns once its state is another.
    pub async fn left(&self, state: &ServerState) {
        let _ = self.changes.subscribe().wait_for(|()| self.state() != *state).await;
    }

    pub fn is_retired(&self) -> bool {
        self.retired.load(Ordering::SeqCst)
    }

    pub fn set_retired(&self, retired: bool) {
        self.retired.store(retired, Ordering::SeqCst);
    }

    pub fn is_in_keychain(&self) -> bool {
        matches!(self.secrets, SecretSource::Saved { in_keychain: true })
    }

    pub fn log(&self) -> String {
        printable(&self.log.lock().iter().map(String::as_str).collect::<Vec<_>>().join("\n"))
    }

    pub fn clear_log(&self) {
        self.log.lock().clear();
    }

    pub fn note(&self, line: String) {
        let line = self.keychain.secrets.mask(line);
        let mut log = self.log.lock();
        if log.len() == LOG_LINES {
            log.pop_front();
        }
        log.push_back(line);
    }

    /// A sentence with the end of its stderr, or nothing.
    pub fn last_words(&self) -> String {
        let log = self.log.lock();
        let telling = log.iter().rev().take(30).find(|line| line.to_lowercase().contains("error"));
        let line = telling.or_else(|| log.iter().rfind(|line| !line.trim().is_empty()));
        line.map_or_default(|line| format!(" Its stderr says: {}", excerpt(line, 300)))
    }

    pub async fn list_tools(&self, peer: &Peer<RoleClient>) -> Result<(), String> {
        let has_tools = peer.peer_info().is_none_or(|info| info.capabilities.tools.is_some());
        let listed = if has_tools { peer.list_all_tools().await } else { Ok(Vec::new()) };
        let tools = listed
            .map_err(|error| format!("It did not list its tools: {}.", request_cause(&error)))?
            .into_iter()
            .map(|tool| {
                let mut schema = (*tool.input_schema).clone();
                // Providers reject a schema that lacks either.
                schema.entry("type").or_insert("object".into());
                schema.entry("properties").or_insert(serde_json::json!({}));
                let description = tool.description.filter(|text| !text.trim().is_empty()).unwrap_or(tool.name.clone());
                let read_only = tool.annotations.and_then(|hints| hints.read_only_hint) == Some(true);
                RemoteTool {
                    name: tool.name.into(),
                    description: description.into(),
                    schema: Json::of(&schema),
                    read_only,
                }
            });
        // A change of order would outdate the cache and signed thinking.
        let mut tools: Vec<_> = tools.collect();
        tools.sort_by(|a, b| a.name.cmp(&b.name));
        tools.dedup_by(|a, b| a.name == b.name);
        if std::mem::replace(&mut *self.tools.lock(), tools.clone()) == tools {
            return Ok(());
        }
        self.save().map_err(|error| error.to_string())
    }

    pub fn save(&self) -> Result<()> {
        let SecretSource::Saved { in_keychain } = self.secrets else { return Ok(()) };
        if self.is_retired() {
            return Ok(());
        }
        let form = self.form.clone();
        let tools = self.tools.lock().clone();
        let reviewed = self.state() != ServerState::Unreviewed;
        self.saved.save(&SavedServer { form, in_keychain, reviewed, tools })
    }

    /// With its values too, since a variable such as `NODE_OPTIONS` can run code and `${…}` can send a key away.
    pub async fn review(&self) -> String {
        let entered = self.entered().await.unwrap_or_default();
        let values = entered.headers.iter().map(|(name, value)| {
            let shown = if names_a_credential(name) && !value.contains("${") { MASK } else { value };
            format!("{name}{}{shown}\n", if self.form.is_http { ": " } else { "=" })
        });
        let folder = Some(&self.form.folder).filter(|folder| !folder.is_empty()).map(|folder| format!("cd {folder}\n"));
        let query = entered.key.iter().filter(|query| query.contains("${")).map(|query| format!("\n?{query}"));
        printable(&folder.into_iter().chain(values).chain([self.form.target.clone()]).chain(query).collect::<String>())
    }

    pub async fn entered(&self) -> Result<EnteredSecrets> {
        match &self.secrets {
            SecretSource::Given(entered) => Ok(entered.clone()),
            SecretSource::Saved { in_keychain } => {
                self.keychain.get(KeyOwner::Server(&self.form.name), &secrets_place(&self.form), *in_keychain).await
            }
        }
    }

    /// The server's URL if it has one, and its headers or its environment, with the secrets and variables filled in.
    pub async fn values(&self) -> Result<(Option<Url>, Headers), String> {
        let entered = self.entered().await.map_err(|error| error.to_string())?;
        if let Some((name, _)) =
            self.form.values.iter().find(|(name, _)| entered.headers.iter().all(|(other, _)| other != name))
        {
            return Err(format!("The value of {name} was held in memory only. Enter it again."));
        }
        let values = entered.headers.into_iter().map(|(name, value)| Ok((name, expand(&value)?)));
        let values: Headers = values.collect::<Result<_, String>>()?;
        values.iter().for_each(|(name, value)| self.keychain.secrets.learn_named(name, value));
        if !self.form.is_http {
            return Ok((None, values));
        }
        let query = self
            .form
            .target
            .split_once('?')
            .map(|_| entered.key.ok_or("Its URL's query was held in memory only. Enter it again."));
        let address = self.form.target.split('?').next().unwrap_or_default();
        let mut url = parse_base_url(&expand(address)?).map_err(|error| error.to_string())?;
        if let Some(query) = query.transpose()? {
            url.set_query(Some(&expand(&query)?));
        }
        url.query_pairs().for_each(|(name, value)| self.keychain.secrets.learn_named(&name, &value));
        Ok((Some(url), values))
    }
}

/// A header is filed under its host, so that it cannot follow a server to another.
pub fn secrets_place(form: &ServerForm) -> String {
    parse_base_url(&form.target)
        .ok()
        .filter(|_| form.is_http)
        .map_or("a command".into(), |url| url.origin().ascii_serialization())
}
