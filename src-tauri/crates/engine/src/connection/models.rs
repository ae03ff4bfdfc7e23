//! A server's list of models, and what each can do.

use std::time::Duration;

use blockstop_wire::abilities::Abilities;
use serde_json::Value;

use super::{Connection, Destination, Route};
use crate::{Engine, Result};

impl Destination {
    /// None if the server lists none.
    pub(super) async fn models(&self) -> Vec<(String, Abilities)> {
        let listed = async {
            let request = self.get(self.connection.dialect.api().models_path?).timeout(Duration::from_secs(10));
            let listing: Value = serde_json::from_slice(&request.send().await.ok()?.bytes().await.ok()?).ok()?;
            let models = listing["data"].as_array()?.iter();
            Some(
                models.filter_map(|model| Some((model["id"].as_str()?.to_owned(), Abilities::listed(model)))).collect(),
            )
        };
        listed.await.unwrap_or_default()
    }
}

fn setting(connection: &Connection, model: &str) -> String {
    format!("abilities of {model} at {}", connection.base_url)
}

impl Engine {
    /// Asks the server, and remembers what it says of each model.
    pub async fn list_models(&self, route: &Route) -> Result<Vec<String>> {
        let destination = self.destination(route, None).await?;
        self.remember_models(&destination.connection, destination.models().await)
    }

    pub(super) fn remember_models(
        &self,
        connection: &Connection,
        models: Vec<(String, Abilities)>,
    ) -> Result<Vec<String>> {
        let telling = models.iter().filter(|(_, abilities)| *abilities != Abilities::default());
        self.store.set_settings(telling.map(|(model, abilities)| (setting(connection, model), abilities)))?;
        self.store.announce();
        Ok(models.into_iter().map(|(model, _)| model).collect())
    }

    pub(crate) fn abilities(&self, connection: &Connection) -> Result<Abilities> {
        let listed: Option<Abilities> = self.store.setting(&setting(connection, &connection.model))?;
        Ok(listed.unwrap_or_default().or(Abilities::of(connection.dialect, &connection.model)))
    }
}
