//! MCP servers, as the settings show and import them.

use std::collections::HashMap;
use std::path::PathBuf;

use blockstop_engine::error::Result;
use blockstop_engine::importer::ImportSource;
use blockstop_engine::mcp::config::{Config, known_configs, read_config, read_config_file};
use blockstop_engine::mcp::oauth::SignIn;
use blockstop_engine::mcp::server::ServerState;
use blockstop_engine::mcp::servers::{ImportedServers, McpServers, ServerInfo};
use blockstop_engine::saved::server::ServerForm;
use blockstop_view::status::{Status, Tone};
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct ServerView {
    pub form: ServerForm,
    pub status: Status,
    /// Exactly what would run, while that waits for the user's consent.
    pub review: Option<String>,
    pub signed_out: bool,
    /// No keychain took its values, so they are gone when the program ends.
    pub in_memory: bool,
    /// Each one's name and description.
    pub tools: Vec<(String, String)>,
    pub log: String,
}

#[derive(Debug, Serialize, TS)]
pub struct KnownConfig {
    pub program: &'static str,
    pub path: PathBuf,
}

pub async fn server_views(servers: &McpServers) -> Vec<ServerView> {
    let view = |server: ServerInfo| ServerView {
        form: server.form,
        status: server_status(&server.state),
        review: server.review,
        signed_out: matches!(server.state, ServerState::SignedOut { .. }),
        in_memory: server.in_memory,
        tools: server.tools.into_iter().map(|tool| (tool.name, tool.description)).collect(),
        log: server.log,
    };
    servers.describe().await.into_iter().map(view).collect()
}

pub fn server_status(state: &ServerState) -> Status {
    let tone = match state {
        ServerState::Unreviewed | ServerState::SignedOut { .. } => Tone::Asking,
        ServerState::Stopped => Tone::Quiet,
        ServerState::Starting { .. } => Tone::Live,
        ServerState::Ready { .. } => Tone::Good,
        ServerState::Failed(_) => Tone::Bad,
    };
    Status::new(tone, state.describe())
}

pub fn configs_on_this_machine() -> Vec<KnownConfig> {
    known_configs().into_iter().map(|(program, path)| KnownConfig { program, path }).collect()
}

pub async fn import_servers(servers: &McpServers, source: ImportSource) -> Result<ImportedServers> {
    let mut config = Config::default();
    match source {
        ImportSource::Text(text) => config = read_config(&text, None)?,
        ImportSource::Paths(paths) => {
            for path in paths {
                match read_config_file(&path) {
                    Ok(Config { forms, left_out }) => {
                        config.forms.extend(forms);
                        config.left_out.extend(left_out);
                    }
                    Err(error) => config.left_out.push(error.to_string()),
                }
            }
        }
    }
    Ok(servers.import(config).await)
}

/// The sign-ins that a client has begun, by their server's name.
#[derive(Default)]
pub struct SignIns(Mutex<HashMap<String, SignIn>>);

impl SignIns {
    /// Returns the page at which the user agrees, if the server asks for that.
    pub async fn begin(&self, servers: &McpServers, name: String, origin: Option<&str>) -> Result<Option<String>> {
        let Some(sign_in) = servers.begin_sign_in(&name, origin).await? else { return Ok(None) };
        let page = sign_in.page().to_owned();
        self.0.lock().insert(name, sign_in);
        Ok(Some(page))
    }

    pub async fn finish(&self, servers: &McpServers, name: &str) -> Result<()> {
        let Some(sign_in) = self.0.lock().remove(name) else { return Ok(()) };
        servers.finish_sign_in(name, sign_in).await
    }
}
