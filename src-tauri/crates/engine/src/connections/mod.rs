//! Where requests go, and with which credentials.

pub(crate) mod aws;
pub mod destination;
pub mod form;
mod presets;

use std::sync::Arc;

use blockstop_recording::redact::secrets::key_from_environment;
use blockstop_wire::Dialect;
use blockstop_wire::abilities::{Abilities, ListedModel};
use url::Url;

use crate::base_url::parse_base_url;
use crate::changes::Changes;
use crate::demo_agent::server::{DemoAgent, demo_connection};
use crate::error::{Error, Result};
use crate::hidden::Hidden;
use crate::id::ConnectionId;
use crate::keychain::{EnteredSecrets, KeyOwner, Keychain};
use crate::log::log_file;
use crate::net::client::HttpClients;
use crate::saved::connection::{Connection, Route, SavedConnection};
use crate::saved::options::ChatOptions;
use crate::store::Store;
use destination::Destination;
use form::{ConnectionForm, ConnectionSettings, KeyChange, KeyFacts, ModelList};

pub use aws::default_url;

pub struct Connections {
    store: Arc<Store>,
    changes: Changes,
    keychain: Arc<Keychain>,
    clients: HttpClients,
    demo_agent: DemoAgent,
    pub hidden: Hidden<ConnectionId>,
}

impl Connections {
    pub(crate) fn new(store: Arc<Store>, changes: Changes, keychain: Arc<Keychain>, clients: HttpClients) -> Self {
        Self { store, changes, keychain, clients, demo_agent: Default::default(), hidden: Default::default() }
    }

    pub fn get(&self, route: &Route) -> Result<Connection> {
        match route {
            Route::Demo => demo_connection(),
            Route::Saved(id) => Ok(self.store.connections.get(*id)?.connection),
            Route::Named(connection) => Ok(connection.storable(&self.keychain.secrets)),
        }
    }

    pub fn of(&self, options: &ChatOptions) -> Result<Connection> {
        Ok(options.applied_to(self.get(&options.route)?))
    }

    /// The way to where a request once went, if that is still among the connections. Their models do not count.
    pub fn route_to(&self, used: &Connection) -> Result<Option<Route>> {
        let saved = self.list()?.into_iter().map(|(id, connection)| (Route::Saved(id), connection));
        let mut routes = saved.chain([(Route::Demo, demo_connection()?)]);
        Ok(routes.find(|(_, connection)| connection.is_same_service(used)).map(|(route, _)| route))
    }

    /// The saved connections, oldest first.
    pub fn list(&self) -> Result<Vec<(ConnectionId, Connection)>> {
        Ok(self.listed()?.into_iter().map(|(id, saved)| (id, saved.connection)).collect())
    }

    fn listed(&self) -> Result<Vec<(ConnectionId, SavedConnection)>> {
        let mut connections = self.store.connections.all()?;
        connections.retain(|(id, _)| !self.hidden.contains(id));
        Ok(connections)
    }

    pub async fn settings(&self) -> Result<ConnectionSettings> {
        Ok(ConnectionSettings {
            connections: self.listed()?.into_iter().map(|(id, saved)| ConnectionForm::of(id, saved)).collect(),
            presets: presets::forms(),
            dialects: Dialect::ALL.map(|dialect| (dialect, dialect.api().title)).into(),
            has_keychain: Keychain::has_keychain().await,
            data_folder: self.store.home.display().to_string(),
            log_file: log_file(&self.store.home).display().to_string(),
        })
    }

    pub fn key_facts(&self, form: &ConnectionForm) -> Result<KeyFacts> {
        let host = parse_base_url(&form.base_url).map_or_default(|url| url.origin().ascii_serialization());
        let saved = form.id.map(|id| self.store.connections.get(id)).transpose()?;
        let host_changed = saved.as_ref().is_some_and(|saved| saved.connection.host() != host);
        let in_memory = form.id.is_some_and(|id| self.keychain.is_only_in_memory(KeyOwner::Connection(id), &host));
        let vendor = form.dialect.vendor();
        let variable = key_from_environment(vendor.key_variable).map(|_| vendor.key_variable.to_owned());
        Ok(KeyFacts {
            has_key: !host_changed
                && saved.as_ref().is_some_and(|saved| saved.has_key && (saved.in_keychain || in_memory)),
            in_memory,
            older_in_keychain: in_memory && saved.is_some_and(|saved| saved.in_keychain),
            host_changed,
            is_vendors: (vendor.owns)(&host),
            environment: variable.or(vendor.uses_aws_signing.then(|| "your AWS credentials".into())),
            signs: vendor.uses_aws_signing,
        })
    }

    pub async fn save(&self, form: ConnectionForm, key: KeyChange) -> Result<ConnectionId> {
        let (connection, entered) = self.read_form(&form, key).await?;
        let host = connection.host();
        let before = form.id.map(|id| self.store.connections.get(id)).transpose()?;
        let saved = SavedConnection {
            connection,
            has_key: entered.key.is_some(),
            header_names: entered.headers.iter().map(|(name, _)| name.clone()).collect(),
            in_keychain: false,
            uses_environment_key: form.uses_environment_key,
        };
        // Secrets are filed by the id, so a new connection has to be stored first.
        let id = form.id.map_or_else(|| self.store.connections.save(None, &saved), Ok)?;
        let owner = KeyOwner::Connection(id);
        let old = before.map(|before| owner.located_at(before.connection.host(), before.in_keychain));
        let save =
            |in_keychain| self.store.connections.save(Some(id), &SavedConnection { in_keychain, ..saved }).map(drop);
        self.keychain.replace(old, owner, &host, entered, save).await?;
        Ok(id)
    }

    /// Conversations that used it keep its address and model, but lose its secrets.
    pub async fn delete(&self, id: ConnectionId) -> Result<()> {
        let saved = self.store.connections.get(id)?;
        self.store.connections.delete(id, &saved.connection)?;
        self.keychain.clear(KeyOwner::Connection(id), &saved.connection.host(), saved.in_keychain).await;
        Ok(())
    }

    /// Asks the server, and remembers what it says of each model.
    pub async fn list_models(&self, route: &Route) -> Result<Vec<String>> {
        let destination = self.destination(route, None).await?;
        self.remember_models(&destination.connection, destination.models().await)
    }

    /// For a form whose address may be half typed. Its secrets go only to the host of `agreed_url`: the address that the
    /// form began with, or one that the user has since said they may go to. Any other host is asked without them.
    pub async fn list_form_models(&self, form: ConnectionForm, key: KeyChange, agreed_url: &str) -> Result<ModelList> {
        let mut form = ConnectionForm { extra_body: String::new(), ..form.with_any_model() };
        let host = form.connection()?.host();
        if presets::is_unfilled(&host) {
            return Err(Error::BaseUrl("YOUR-RESOURCE stands for the name of your own".into()));
        }
        let is_agreed = parse_base_url(agreed_url).is_ok_and(|url| url.origin().ascii_serialization() == host);
        let has_secrets = matches!(key, KeyChange::Set(_)) || !form.headers.is_empty() || form.uses_environment_key;
        if !is_agreed {
            form = ConnectionForm { headers: Vec::new(), uses_environment_key: false, ..form };
        }
        let listed = match self.prepare_form(&form, if is_agreed { key } else { KeyChange::Remove }).await {
            Ok(destination) => destination.try_models().await.map(|models| (destination.connection, models)),
            Err(Error::NoKey { .. }) => Err("the server wants a key".to_owned()),
            Err(error) => return Err(error),
        };
        let why = match listed {
            Ok((connection, models)) if !models.is_empty() => {
                return Ok(ModelList { models: self.remember_models(&connection, models)?, ..ModelList::default() });
            }
            Ok(_) => "the server has none".to_owned(),
            Err(why) => why,
        };
        Ok(ModelList {
            models: Vec::new(),
            problem: Some(format!("No models are listed: {why}.")),
            needs_consent: (has_secrets && !is_agreed).then_some(host),
        })
    }

    pub fn abilities(&self, connection: &Connection) -> Result<Abilities> {
        let listed: Option<Abilities> = self.store.settings.get(&abilities_setting(connection, &connection.model))?;
        Ok(listed.unwrap_or_default().or(connection.dialect.abilities(&connection.model)))
    }

    /// `explicit` is a base URL that the user has just typed.
    pub(crate) async fn destination(&self, route: &Route, explicit: Option<&Url>) -> Result<Destination> {
        let connection = self.get(route)?;
        let mut url = connection.base_url.clone();
        let saved = match route {
            Route::Demo => {
                return self.prepare(connection, self.demo_agent.url().await?, EnteredSecrets::default(), false).await;
            }
            Route::Saved(id) => Some((*id, self.store.connections.get(*id)?)),
            Route::Named(_)
                if explicit.is_some() && key_from_environment(connection.dialect.vendor().key_variable).is_some() =>
            {
                None
            }
            Route::Named(_) => {
                self.store.connections.all()?.into_iter().find(|(_, saved)| saved.connection.base_url == url)
            }
        };
        url.set_query(explicit.and_then(Url::query));
        let Some((id, saved)) = saved else {
            return self.prepare(connection, url, EnteredSecrets::default(), explicit.is_some()).await;
        };
        let entered = self.keychain.get(KeyOwner::Connection(id), &connection.host(), saved.in_keychain).await?;
        if let Some(name) = saved.header_names.first().filter(|_| entered.headers.is_empty()) {
            return Err(Error::Setting(format!(
                "The value of the header {name} was held in memory only. Enter it again in Settings."
            )));
        }
        self.prepare(connection, url, entered, explicit.is_some() || saved.uses_environment_key).await
    }

    /// For a form that may not have been saved. It also returns the models that the server lists.
    pub(crate) async fn destination_of_form(
        &self,
        form: &ConnectionForm,
        key: KeyChange,
    ) -> Result<(Destination, Vec<String>)> {
        let destination = self.prepare_form(form, key).await?;
        let models = self.remember_models(&destination.connection, destination.models().await)?;
        Ok((destination, models))
    }

    async fn prepare_form(&self, form: &ConnectionForm, key: KeyChange) -> Result<Destination> {
        let (connection, entered) = self.read_form(form, key).await?;
        let url = connection.base_url.clone();
        self.prepare(connection, url, entered, form.uses_environment_key).await
    }

    async fn prepare(
        &self,
        connection: Connection,
        url: Url,
        entered: EnteredSecrets,
        opted_in: bool,
    ) -> Result<Destination> {
        Destination::prepare(&self.keychain.secrets, &self.clients, connection, url, entered, opted_in).await
    }

    /// The form's connection and secrets. What was entered earlier counts only if the host is the same.
    async fn read_form(&self, form: &ConnectionForm, key: KeyChange) -> Result<(Connection, EnteredSecrets)> {
        let connection = form.connection()?;
        let headers: Vec<_> =
            form.headers.iter().filter(|(name, value)| !name.trim().is_empty() || !value.is_empty()).collect();
        let keeps = matches!(key, KeyChange::Keep) || headers.iter().any(|(_, value)| value.is_empty());
        let mut before = EnteredSecrets::default();
        if let Some(id) = form.id.filter(|_| keeps) {
            let saved = self.store.connections.get(id)?;
            before = self
                .keychain
                .get(
                    KeyOwner::Connection(id),
                    &connection.host(),
                    saved.in_keychain && saved.connection.host() == connection.host(),
                )
                .await?;
        }
        let headers = headers.into_iter().map(|(name, value)| {
            let name = name.trim().to_ascii_lowercase();
            let kept = before.headers.iter().find(|(other, _)| *other == name).map(|(_, value)| value.as_str());
            let value = Some(value.trim()).filter(|value| !value.is_empty()).or(kept);
            Ok((
                name.clone(),
                value.ok_or_else(|| Error::Setting(format!("The header {name} needs a value.")))?.to_owned(),
            ))
        });
        let headers = headers.collect::<Result<_>>()?;
        let key = match key {
            KeyChange::Keep => before.key,
            KeyChange::Remove => None,
            KeyChange::Set(key) => Some(key.trim().to_owned()).filter(|key| !key.is_empty()),
        };
        let entered = EnteredSecrets { key, headers };
        entered.check()?;
        entered.add_to(&self.keychain.secrets);
        Ok((connection.storable(&self.keychain.secrets), entered))
    }

    fn remember_models(&self, connection: &Connection, models: Vec<ListedModel>) -> Result<Vec<String>> {
        let telling = models.iter().filter(|model| model.abilities != Abilities::default());
        self.store.settings.set_all(
            telling.map(|ListedModel { id: model, abilities }| (abilities_setting(connection, model), abilities)),
        )?;
        self.changes.announce();
        Ok(models.into_iter().map(|model| model.id).collect())
    }
}

fn abilities_setting(connection: &Connection, model: &str) -> String {
    format!("abilities of {model} at {}", connection.base_url)
}
