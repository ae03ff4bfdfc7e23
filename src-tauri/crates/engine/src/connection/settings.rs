//! What the settings screen shows and saves.

use blockstop_wire::Dialect;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Connection, DEFAULT_MAX_TOKENS, Keys, keys, parse_base_url};
use crate::{ConnectionId, Engine, Error, Result};

/// A connection as it is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Saved {
    pub connection: Connection,
    pub key_in_keychain: bool,
    /// The user has agreed to send the key from the environment to this host.
    pub uses_environment_key: bool,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct Settings {
    pub form: ConnectionForm,
    pub key: KeyPlace,
    pub has_keychain: bool,
    pub vendor_url: &'static str,
    pub key_variable: &'static str,
    pub has_environment_key: bool,
    pub data_folder: String,
}

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct ConnectionForm {
    /// `None` until it is first saved.
    pub id: Option<ConnectionId>,
    pub dialect: Dialect,
    pub base_url: String,
    pub model: String,
    pub max_tokens: u32,
    pub uses_environment_key: bool,
}

/// Where the key that was entered for a connection is now.
#[derive(Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum KeyPlace {
    Nowhere,
    Keychain,
    Memory,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum KeyChange {
    Keep,
    Remove,
    Set(String),
}

impl Engine {
    pub async fn settings(&self) -> Result<Settings> {
        let saved = self.store.connections()?.into_iter().next();
        let dialect = saved.as_ref().map_or(Dialect::Anthropic, |(_, saved)| saved.connection.dialect);
        let vendor = dialect.vendor();
        let key = match &saved {
            Some((_, saved)) if saved.key_in_keychain => KeyPlace::Keychain,
            Some((id, saved)) if self.keys.is_held(*id, &saved.connection.host()) => KeyPlace::Memory,
            _ => KeyPlace::Nowhere,
        };
        let connection = saved.as_ref().map(|(_, saved)| &saved.connection);
        let form = ConnectionForm {
            id: saved.as_ref().map(|(id, _)| *id),
            dialect,
            base_url: connection.map_or(vendor.base_url, |saved| saved.base_url.as_str()).trim_end_matches('/').into(),
            model: connection.map_or(vendor.model, |saved| &saved.model).into(),
            max_tokens: connection.map_or(DEFAULT_MAX_TOKENS, |saved| saved.max_tokens),
            uses_environment_key: saved.as_ref().is_some_and(|(_, saved)| saved.uses_environment_key),
        };
        Ok(Settings {
            form,
            key,
            has_keychain: Keys::has_keychain().await,
            vendor_url: vendor.base_url,
            key_variable: vendor.key_variable,
            has_environment_key: keys::from_environment(vendor.key_variable).is_some(),
            data_folder: self.store.home().display().to_string(),
        })
    }

    /// A change of host clears the connection's key.
    pub async fn save_connection(&self, form: ConnectionForm, key: KeyChange) -> Result<ConnectionId> {
        let url = parse_base_url(&form.base_url)?;
        if url.query().is_some() {
            return Err(Error::BaseUrl("it has a query, which may hold a credential and so cannot be saved".into()));
        }
        if let KeyChange::Set(key) = &key {
            keys::check(key.trim())?;
        }
        let connection = Connection::new(form.dialect, &url, &form.model, form.max_tokens)?;
        let host = connection.host();
        let mut saved = Saved { connection, key_in_keychain: false, uses_environment_key: form.uses_environment_key };
        if let Some(id) = form.id {
            let before = self.store.connection(id)?;
            if matches!(key, KeyChange::Keep) && before.connection.host() == host {
                saved.key_in_keychain = before.key_in_keychain;
            } else {
                self.keys.clear(id, &before.connection.host(), before.key_in_keychain).await;
            }
        }
        let id = self.store.save_connection(form.id, &saved)?;
        if let KeyChange::Set(key) = key
            && !key.trim().is_empty()
        {
            saved.key_in_keychain = self.keys.set(id, &host, key.trim().to_owned()).await;
            self.store.save_connection(Some(id), &saved)?;
        }
        Ok(id)
    }

    /// The saved connections, oldest first.
    pub fn connections(&self) -> Result<Vec<(ConnectionId, Connection)>> {
        Ok(self.store.connections()?.into_iter().map(|(id, saved)| (id, saved.connection)).collect())
    }
}
