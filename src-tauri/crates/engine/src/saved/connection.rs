//! A configured provider, and which one a conversation uses.

use blockstop_recording::failure::Provider;
use blockstop_recording::redact::secrets::Secrets;
use blockstop_wire::Dialect;
use blockstop_wire::json::Fields;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use url::Url;

use crate::base_url::parse_base_url;
use crate::error::{Error, Result};
use crate::id::ConnectionId;

/// A configured provider. It holds no credential.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Connection {
    pub dialect: Dialect,
    #[ts(type = "string")]
    pub base_url: Url,
    pub model: String,
    /// `None` leaves the output limit to the server, where the API allows that.
    pub max_tokens: Option<u32>,
    /// What the user calls it, or empty.
    pub name: String,
    /// A JSON object that is merged into each request's body, or empty.
    pub extra_body: String,
    /// The AWS profile to sign with, or empty for the usual order.
    pub aws_profile: String,
}

/// Which connection a conversation uses.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    #[default]
    Demo,
    Saved(ConnectionId),
    /// One that was named on the command line, or one that has since been deleted from the settings.
    Named(Connection),
}

/// A connection as it is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedConnection {
    pub connection: Connection,
    pub has_key: bool,
    pub header_names: Vec<String>,
    /// Whether the keychain took the key and the headers' values.
    pub in_keychain: bool,
    /// The user has agreed to send the environment's credentials to this host.
    pub uses_environment_key: bool,
}

impl Connection {
    /// Leaves out the URL's query, which may hold a credential.
    pub fn new(dialect: Dialect, url: &Url, model: &str, max_tokens: Option<u32>) -> Result<Self> {
        if model.trim().is_empty() {
            return Err(Error::Setting("The model is empty. Enter its id.".into()));
        }
        if max_tokens == Some(0) {
            return Err(Error::Setting("The output limit must be at least 1 token.".into()));
        }
        let base_url = parse_base_url(&format!("{}{}", url.origin().ascii_serialization(), url.path()))?;
        Ok(Self {
            dialect,
            base_url,
            model: model.trim().to_owned(),
            max_tokens,
            name: Default::default(),
            extra_body: Default::default(),
            aws_profile: Default::default(),
        })
    }

    /// The scheme, host and port: what a key and a signature belong to.
    pub fn host(&self) -> String {
        self.base_url.origin().ascii_serialization()
    }

    /// Whether the two differ in nothing but what a conversation may choose for itself.
    pub fn is_same_service(&self, other: &Self) -> bool {
        *self == Self { model: self.model.clone(), max_tokens: self.max_tokens, ..other.clone() }
    }

    pub fn is_vendors(&self) -> bool {
        (self.dialect.vendor().owns)(&self.host())
    }

    /// Its own name, or else the vendor's or the host's.
    pub fn service(&self) -> &str {
        match self.name.as_str() {
            "" if self.is_vendors() => self.dialect.vendor().name,
            "" => self.base_url.authority(),
            name => name,
        }
    }

    pub fn provider(&self) -> Provider<'_> {
        Provider { service: self.service(), model: &self.model }
    }

    pub fn label(&self) -> String {
        format!("{} · {}", self.service(), self.model)
    }

    /// With no key in its base URL.
    pub fn storable(&self, secrets: &Secrets) -> Self {
        Self { base_url: secrets.hidden_in_path(&self.base_url), ..self.clone() }
    }

    pub fn extra_fields(&self) -> Fields {
        serde_json::from_str(&self.extra_body).unwrap_or_default()
    }
}
