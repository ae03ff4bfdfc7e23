//! What the user has chosen for one conversation.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use blockstop_wire::abilities::{Abilities, Effort};
use blockstop_wire::request::ToolChoice;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::connection::{Connection, Route};
use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(export)]
pub struct ChatOptions {
    pub route: Route,
    /// In place of the connection's own.
    pub model: Option<String>,
    pub max_tokens: Option<u32>,
    pub system: String,
    pub effort: Option<Effort>,
    /// It is sent only to a model that takes one.
    pub temperature: Option<f64>,
    /// The MCP servers whose tools it offers, by name.
    pub servers: BTreeSet<String>,
    /// The folder that the built-in tools work in.
    pub folder: Option<PathBuf>,
    /// Where it differs from the tool's default.
    pub permissions: BTreeMap<String, Permission>,
    pub parallel: bool,
    /// Applies to a turn's first request.
    pub choice: ToolChoice,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Permission {
    Allow,
    Ask,
    /// The model sees the tool, and its calls are refused.
    Deny,
    /// The model does not see the tool.
    Off,
}

impl Default for ChatOptions {
    fn default() -> Self {
        Self {
            route: Route::Demo,
            model: None,
            max_tokens: None,
            system: String::new(),
            effort: None,
            temperature: None,
            servers: BTreeSet::new(),
            folder: None,
            permissions: BTreeMap::new(),
            parallel: true,
            choice: ToolChoice::Auto,
        }
    }
}

impl ChatOptions {
    /// `connection` with this conversation's own model and limit.
    pub fn applied_to(&self, connection: Connection) -> Connection {
        let model = self
            .model
            .as_deref()
            .map(str::trim)
            .filter(|model| !model.is_empty())
            .map_or(connection.model.clone(), str::to_owned);
        Connection {
            model,
            max_tokens: self.max_tokens.filter(|most| *most > 0).or(connection.max_tokens),
            ..connection
        }
    }

    /// The thinking effort, if the model offers it.
    pub fn effort_for(&self, abilities: &Abilities) -> Option<Effort> {
        self.effort.filter(|effort| abilities.efforts.as_ref().is_none_or(|efforts| efforts.contains(effort)))
    }

    /// `None` if the model takes no temperature with these options.
    pub fn highest_temperature(&self, connection: &Connection, abilities: &Abilities) -> Option<f64> {
        let highest = connection.dialect.highest_temperature(&connection.model, self.effort_for(abilities).is_some());
        highest.filter(|_| self.route != Route::Demo && !abilities.refuses_temperature)
    }

    /// The temperature that is sent. It may have been chosen for a model with a wider range.
    pub fn temperature_for(&self, connection: &Connection, abilities: &Abilities) -> Option<f64> {
        Some(self.temperature?.min(self.highest_temperature(connection, abilities)?))
    }

    /// Changes to another connection, which ends what was chosen for the one before.
    pub fn set_route(&mut self, route: Route) {
        (self.route, self.model, self.max_tokens) = (route, None, None);
    }

    /// Tools are known here by name. What is set for each one that `moves` goes to its new name, or ends if it has none.
    pub fn move_tools(&mut self, moves: impl Fn(&str) -> bool, new_name: impl Fn(&str) -> Option<String>) {
        let moved: Vec<_> = self.permissions.extract_if(.., |tool, _| moves(tool)).collect();
        self.permissions
            .extend(moved.into_iter().filter_map(|(tool, permission)| Some((new_name(&tool)?, permission))));
        if let ToolChoice::Tool(tool) = &self.choice
            && moves(tool)
        {
            self.choice = new_name(tool).map_or_default(ToolChoice::Tool);
        }
    }

    /// With its folder made absolute, so that it means the same from any working directory.
    pub fn checked(&self) -> Result<Self> {
        let folder = self.folder.as_ref().map(|path| {
            let path = &expand_home(path);
            let resolved = path.read_dir().and_then(|_| path.canonicalize());
            let storable = resolved.and_then(|path| match path.to_str() {
                Some(_) => Ok(path),
                None => Err(std::io::Error::other("its path is not UTF-8")),
            });
            storable.map_err(|cause| Error::ToolFolder { path: path.clone(), cause })
        });
        Ok(Self { folder: folder.transpose()?, ..self.clone() })
    }
}

/// A typed path may start with `~`, as in a shell.
pub fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}
