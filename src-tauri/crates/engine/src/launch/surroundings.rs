//! The variables and folders that a program is started with. Its files are only ever read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use blockstop_wire::Dialect;
use serde_json::Value;

use crate::connections::aws::{default_url, profile_endpoint};

#[derive(Clone, Default)]
pub struct Surroundings {
    /// Those that are text, and not blank.
    pub variables: BTreeMap<String, String>,
    pub folder: PathBuf,
    pub home: PathBuf,
    /// Where AWS's SDKs would find the Bedrock runtime, going by all their settings.
    pub bedrock_url: String,
    /// If not, that is only the host of the user's usual region.
    pub is_bedrock_named: bool,
}

impl Surroundings {
    /// This process's own, which a child inherits.
    pub async fn current() -> Self {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .filter(|(_, value)| !value.trim().is_empty());
        let (bedrock_url, is_bedrock_named) = match default_url(Dialect::BedrockConverse).await {
            (named, true) => (named, true),
            (regional, false) => profile_endpoint().await.map_or((regional, false), |named| (named, true)),
        };
        Self {
            variables: variables.collect(),
            folder: std::env::current_dir().unwrap_or_default(),
            home: std::env::home_dir().unwrap_or_default(),
            bedrock_url,
            is_bedrock_named,
        }
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    /// The folder that `variable` names, or else this one in the home folder.
    pub fn settings_folder(&self, variable: &str, usual: &str) -> PathBuf {
        self.variable(variable).map_or_else(|| self.home.join(usual), |named| self.folder.join(named))
    }
}

/// Empty if it cannot be read. A pipe, which secret managers put in a file's place, is left for the program.
pub fn read_text(path: &Path) -> String {
    if path.is_file() { std::fs::read_to_string(path).unwrap_or_default() } else { String::new() }
}

/// Comments are allowed. Null if it is no JSON.
pub fn parse_json(text: &str) -> Value {
    jsonc_parser::parse_to_serde_value(text, &Default::default()).unwrap_or_default()
}
