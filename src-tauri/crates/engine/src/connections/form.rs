//! What the settings screen shows and saves. No secret ever goes back to it.

use blockstop_recording::resend::variant::read_extra_fields;
use blockstop_wire::Dialect;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::base_url::parse_base_url;
use crate::error::{Error, Result};
use crate::id::ConnectionId;
use crate::saved::connection::{Connection, SavedConnection};

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct ConnectionSettings {
    pub connections: Vec<ConnectionForm>,
    pub presets: Vec<ConnectionForm>,
    pub dialects: Vec<(Dialect, &'static str)>,
    pub has_keychain: bool,
    pub data_folder: String,
    pub log_file: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ConnectionForm {
    /// `None` until it is first saved.
    pub id: Option<ConnectionId>,
    pub name: String,
    pub dialect: Dialect,
    pub base_url: String,
    pub model: String,
    pub max_tokens: Option<u32>,
    pub uses_environment_key: bool,
    /// An empty value keeps the one that is saved.
    pub headers: Vec<(String, String)>,
    pub extra_body: String,
    pub aws_profile: String,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum KeyChange {
    Keep,
    Remove,
    Set(String),
}

/// Where a form's credentials are, or would come from.
#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct KeyFacts {
    /// A key was entered earlier, and is still there for this host.
    pub has_key: bool,
    /// What was entered earlier is gone when the program ends.
    pub in_memory: bool,
    /// The keychain refused that, and still has what was saved before it.
    pub older_in_keychain: bool,
    pub host_changed: bool,
    pub is_vendors: bool,
    /// What the environment has to offer, as it is called.
    pub environment: Option<String>,
    pub signs: bool,
}

/// The models at a form's address.
#[derive(Debug, Default, Serialize, TS)]
pub struct ModelList {
    pub models: Vec<String>,
    /// Why there are none.
    pub problem: Option<String>,
    /// The host that listed none without the form's secrets, and gets those only if the user says so.
    pub needs_consent: Option<String>,
}

impl ConnectionForm {
    pub fn blank(dialect: Dialect) -> Self {
        Self {
            id: None,
            name: Default::default(),
            dialect,
            base_url: Default::default(),
            model: Default::default(),
            max_tokens: None,
            uses_environment_key: false,
            headers: Default::default(),
            extra_body: Default::default(),
            aws_profile: Default::default(),
        }
    }

    pub fn of(id: ConnectionId, saved: SavedConnection) -> Self {
        let Connection { dialect, base_url, model, max_tokens, name, extra_body, aws_profile } = saved.connection;
        let base_url = base_url.as_str().trim_end_matches('/').to_owned();
        let headers = saved.header_names.into_iter().map(|name| (name, String::new())).collect();
        Self {
            id: Some(id),
            name,
            dialect,
            base_url,
            model,
            max_tokens,
            uses_environment_key: saved.uses_environment_key,
            headers,
            extra_body,
            aws_profile,
        }
    }

    /// With a stand-in for a model that has not been chosen yet.
    pub fn with_any_model(self) -> Self {
        if self.model.trim().is_empty() { Self { model: "unnamed".into(), ..self } } else { self }
    }

    pub fn connection(&self) -> Result<Connection> {
        let url = parse_base_url(&self.base_url)?;
        if url.query().is_some() {
            return Err(Error::BaseUrl("it has a query, which may hold a credential and so cannot be saved".into()));
        }
        let aws_profile = if self.dialect.vendor().uses_aws_signing { self.aws_profile.trim() } else { "" };
        Ok(Connection {
            name: self.name.trim().to_owned(),
            extra_body: checked_body(self.extra_body.trim())?.to_owned(),
            aws_profile: aws_profile.to_owned(),
            ..Connection::new(self.dialect, &url, &self.model, self.max_tokens)?
        })
    }
}

fn checked_body(text: &str) -> Result<&str> {
    let refuse = |why| Error::Setting(format!("The extra body fields cannot be used: {why}."));
    read_extra_fields(text).map(|_| text.trim_prefix('\u{feff}')).map_err(refuse)
}
