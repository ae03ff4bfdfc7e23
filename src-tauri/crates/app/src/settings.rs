//! Saving a connection, a server or a mock tool, and what that does to the chat that is open.

use blockstop_engine::Engine;
use blockstop_engine::connections::form::{ConnectionForm, KeyChange, KeyFacts};
use blockstop_engine::error::Result;
use blockstop_engine::id::ConnectionId;
use blockstop_engine::mcp::server::ServerState;
use blockstop_engine::saved::connection::Route;
use blockstop_engine::saved::options::Permission;
use blockstop_engine::saved::server::ServerForm;
use blockstop_engine::tools::mocks::MockTool;
use serde::Serialize;
use ts_rs::TS;

use crate::chat::options::OptionChange;
use crate::client::Client;

const MEMORY_ONLY: &str = "in memory only, until you quit";

#[derive(Debug, Serialize, TS)]
pub struct SavedConnection {
    pub id: ConnectionId,
    /// The keychain was promised and did not take the key. The user has to see that.
    pub key_refused: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct KeyStatus {
    pub facts: KeyFacts,
    /// Where the key that was entered earlier is.
    pub about_saved: String,
    /// Where a new key would go.
    pub about_new: String,
}

/// An empty chat takes it, and so does the demo agent's if it is new. No other history is sent anywhere else unasked.
pub async fn save_connection(client: &Client, form: ConnectionForm, key: KeyChange) -> Result<SavedConnection> {
    let connections = &client.engine.connections;
    let id = connections.save(form.clone(), key).await?;
    if client.chat.is_empty() || (form.id.is_none() && client.chat.is_with_demo_agent()) {
        client.chat.change_open(OptionChange::Route(Route::Saved(id)))?;
    }
    let facts = connections.key_facts(&ConnectionForm { id: Some(id), ..form })?;
    let key_refused = facts.older_in_keychain || (facts.in_memory && connections.settings().await?.has_keychain);
    Ok(SavedConnection { id, key_refused })
}

pub async fn key_status(Engine { connections, .. }: &Engine, form: &ConnectionForm) -> Result<KeyStatus> {
    let facts = connections.key_facts(form)?;
    let about_new = about_new_key(&facts, connections.settings().await?.has_keychain);
    Ok(KeyStatus { about_saved: about_saved_key(&facts), about_new, facts })
}

/// Saving starts it. The open chat offers a new one's tools.
pub async fn save_server(client: &Client, mut form: ServerForm, replaces: Option<&str>) -> Result<()> {
    let name = form.name.trim().to_owned();
    form.values.retain(|(name, value)| !name.is_empty() || !value.is_empty());
    client.engine.servers.save(form, replaces).await?;
    client.engine.servers.restart(&name).await?;
    match replaces {
        Some(_) => Ok(()),
        None => client.chat.change_open(OptionChange::Server { name, offered: true }),
    }
}

/// Agreeing to run an imported server also offers its tools in the open chat.
pub async fn restart_server(client: &Client, name: String) -> Result<()> {
    let servers = &client.engine.servers;
    let is_consent = servers.states().contains(&(name.clone(), ServerState::Unreviewed));
    servers.restart(&name).await?;
    if is_consent {
        client.chat.change_open(OptionChange::Server { name, offered: true })?;
    }
    Ok(())
}

/// The open chat allows a new one.
pub fn save_mock(client: &Client, mock: MockTool, replaces: Option<&str>) -> Result<()> {
    let tools = vec![mock.name.clone()];
    client.engine.mocks.save(Some(mock), replaces)?;
    match replaces {
        Some(_) => Ok(()),
        None => client.chat.change_open(OptionChange::Permission { tools, permission: Permission::Allow }),
    }
}

fn about_saved_key(facts: &KeyFacts) -> String {
    if facts.older_in_keychain {
        format!(
            "The system keychain refused the new key, so it is held {MEMORY_ONLY}. The older one stays there. \
             Save to try again."
        )
    } else if facts.in_memory {
        format!("A key is held {MEMORY_ONLY}: no system keychain took it.")
    } else {
        "A key is saved in the system keychain.".into()
    }
}

fn about_new_key(facts: &KeyFacts, has_keychain: bool) -> String {
    let mut note = String::new();
    if facts.host_changed {
        note += "A new host clears the old key and headers. ";
    }
    if has_keychain {
        note += "It goes to the system keychain.";
    } else {
        note += &format!("There is no system keychain here, so it is held {MEMORY_ONLY}.");
    }
    if let Some(environment) = &facts.environment
        && facts.is_vendors
    {
        note += &format!(" Leave it empty to use {environment}.");
    }
    note
}
