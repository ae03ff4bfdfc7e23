//! Where requests go, and with which key.

mod http;
mod keys;
mod retry;
mod secrets;
pub mod settings;

use blockstop_wire::Dialect;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use url::Url;

pub(crate) use http::{Arrival, Clients};
pub(crate) use keys::Keys;
pub(crate) use retry::retry_delay;
pub(crate) use secrets::Secrets;

use crate::{ConnectionId, Engine, Error, Result, demo};

pub const DEFAULT_MAX_TOKENS: u32 = 16_384;

/// A configured provider. It holds no credential.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Connection {
    pub dialect: Dialect,
    #[ts(type = "string")]
    pub base_url: Url,
    pub model: String,
    pub max_tokens: u32,
}

/// Which connection a conversation uses.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    #[default]
    Demo,
    Saved(ConnectionId),
    /// One that was named on the command line.
    Named(Connection),
}

/// A connection that is ready to send. It lives for one turn and is never stored.
pub(crate) struct Destination {
    pub connection: Connection,
    /// The base URL to use, with any query that the stored one leaves out.
    pub url: Url,
    pub key: Option<String>,
    pub client: reqwest::Client,
}

impl Connection {
    /// Leaves out the URL's user, password and query, which may be credentials.
    pub fn new(dialect: Dialect, url: &Url, model: &str, max_tokens: u32) -> Result<Self> {
        if model.trim().is_empty() {
            return Err(Error::Setting("The model is empty. Enter its id.".into()));
        }
        if max_tokens == 0 {
            return Err(Error::Setting("The output limit must be at least 1 token.".into()));
        }
        let base_url = parse_base_url(&format!("{}{}", url.origin().ascii_serialization(), url.path()))?;
        Ok(Self { dialect, base_url, model: model.trim().to_owned(), max_tokens })
    }

    /// The scheme, host and port: what a key and a signature belong to.
    pub fn host(&self) -> String {
        self.base_url.origin().ascii_serialization()
    }

    pub fn is_vendors(&self) -> bool {
        self.host() == self.dialect.vendor().base_url
    }

    /// The vendor's name, or else the host's.
    pub fn service(&self) -> &str {
        if self.is_vendors() { self.dialect.vendor().name } else { self.base_url.authority() }
    }

    pub fn label(&self) -> String {
        format!("{} · {}", self.service(), self.model)
    }
}

pub fn parse_base_url(text: &str) -> Result<Url> {
    let text = text.trim();
    if !["http://", "https://"].iter().any(|scheme| text.to_ascii_lowercase().starts_with(scheme)) {
        return Err(Error::BaseUrl("it must start with https:// or http://".into()));
    }
    let url = Url::parse(text).map_err(|error| Error::BaseUrl(error.to_string()))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::BaseUrl("it holds a user name or password; give the credential as the key instead".into()));
    }
    Ok(url)
}

impl Engine {
    pub fn connection(&self, route: &Route) -> Result<Connection> {
        match route {
            Route::Demo => demo::connection(),
            Route::Saved(id) => Ok(self.store.connection(*id)?.connection),
            Route::Named(connection) => Ok(connection.clone()),
        }
    }

    /// `explicit` is a base URL that the user has just typed, which is what lets a key from the
    /// environment go to a host other than the vendor's.
    pub(crate) async fn destination(&self, route: &Route, explicit: Option<&Url>) -> Result<Destination> {
        let connection = self.connection(route)?;
        let variable = connection.dialect.vendor().key_variable;
        let from_environment =
            |opted_in: bool| keys::from_environment(variable).filter(|_| opted_in || connection.is_vendors());
        let saved_key = async |id, saved: settings::Saved| {
            let entered = self.keys.get(id, &connection.host(), saved.key_in_keychain).await?;
            Ok::<_, Error>(entered.or(from_environment(saved.uses_environment_key)))
        };
        let mut url = connection.base_url.clone();
        let key = match route {
            Route::Demo => {
                url = self.demo.url().await?;
                None
            }
            Route::Saved(id) => saved_key(*id, self.store.connection(*id)?).await?,
            Route::Named(_) => {
                url.set_query(explicit.and_then(Url::query));
                url.query_pairs().for_each(|(_, value)| self.keys.secrets.learn(&value));
                // A saved key may go wherever its own connection would send it.
                let twin = self
                    .store
                    .connections()?
                    .into_iter()
                    .find(|(_, saved)| saved.connection.host() == connection.host());
                match (from_environment(explicit.is_some()), twin) {
                    (None, Some((id, saved))) => saved_key(id, saved).await?,
                    (key, _) => key,
                }
            }
        };
        if key.is_none() && connection.is_vendors() {
            return Err(Error::NoKey { host: connection.host(), variable });
        }
        key.as_deref().map(keys::check).transpose()?;
        Ok(Destination { client: self.clients.to(&url)?, connection, url, key })
    }
}
