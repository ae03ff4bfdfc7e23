//! How to reach one MCP server, and the tools that it last listed.

use blockstop_wire::Json;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::base_url::parse_base_url;
use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct ServerForm {
    pub name: String,
    pub is_http: bool,
    /// A URL, or a command line as a shell would split it. No shell runs it.
    pub target: String,
    /// The folder to run it in, or empty.
    pub folder: String,
    /// Its headers, or its environment. An empty value keeps the one that is saved.
    pub values: Vec<(String, String)>,
    /// How long a call may go without an answer or any progress.
    pub timeout_seconds: u32,
}

impl Default for ServerForm {
    fn default() -> Self {
        Self {
            name: Default::default(),
            is_http: false,
            target: Default::default(),
            folder: Default::default(),
            values: Default::default(),
            timeout_seconds: 60,
        }
    }
}

impl ServerForm {
    pub fn check(&self) -> Result<()> {
        let refuse = |why: &str| Err(Error::Setting(format!("The server \"{}\" cannot be used: {why}.", self.name)));
        match self.words() {
            _ if self.name.trim().is_empty() => Err(Error::Setting("The server needs a name.".into())),
            _ if self.timeout_seconds == 0 => refuse("its time-out must be at least a second"),
            _ if self.values.iter().any(|(name, _)| name.is_empty() || name.contains(['=', '\0'])) => {
                refuse("one of its values has no usable name")
            }
            _ if self.is_http && !self.target.starts_with("${") => match parse_base_url(&self.target) {
                Err(Error::BaseUrl(why)) => refuse(&format!("its URL is not valid ({why})")),
                parsed => parsed.map(drop),
            },
            None => refuse("a quote in its command is not closed"),
            Some(words) if words.is_empty() => refuse("its command is empty"),
            Some(_) => Ok(()),
        }
    }

    pub fn words(&self) -> Option<Vec<String>> {
        shlex::split(&self.target)
    }
}

/// A server as it is stored.
#[derive(Serialize, Deserialize)]
pub struct SavedServer {
    pub form: ServerForm,
    pub in_keychain: bool,
    pub reviewed: bool,
    pub tools: Vec<RemoteTool>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct RemoteTool {
    pub name: String,
    pub description: String,
    pub schema: Json,
    pub read_only: bool,
}
