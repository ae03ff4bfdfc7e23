//! Claude Code. The `env` of its settings outranks the environment, and `--settings` outranks that.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::launch::base_url::{BaseUrl, Service, Setting, Untouched};
use crate::launch::surroundings::{Surroundings, parse_json, read_text};

pub const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
const VARIABLES: [(&str, Service); 3] = [
    ("ANTHROPIC_BASE_URL", Service::Anthropic),
    ("ANTHROPIC_BEDROCK_BASE_URL", Service::Bedrock),
    ("ANTHROPIC_VERTEX_BASE_URL", Service::Vertex),
];

/// Each base URL in its settings, and whether it may stay the upstream. A project's may not: Claude Code asks before
/// it trusts a project, and we would send the user's key there without asking.
pub fn base_urls(around: &Surroundings) -> Vec<(BaseUrl, Option<Untouched>)> {
    let users = around.settings_folder(FOLDER_VARIABLE, ".claude").join("settings.json");
    let folders = around.folder.ancestors().take_while(|folder| *folder != around.home);
    let projects = folders
        .flat_map(|folder| ["settings.local.json", "settings.json"].map(|name| folder.join(".claude").join(name)));
    let read = |path: &Path| parse_json(&read_text(path));
    let files: Vec<_> = projects.chain([users.clone()]).map(|path| (read(&path), path)).collect();
    let find = |(variable, service): (&'static str, Service)| {
        let (url, path) =
            files.iter().find_map(|(settings, path)| Some((settings["env"][variable].as_str()?, path)))?;
        let found = BaseUrl::new(Setting::ClaudeCode(variable), service, url, service == Service::Vertex)?;
        let untouched = Untouched { variable, because: format!("{} sets it for Claude Code", path.display()) };
        Some((found, (*path != users).then_some(untouched)))
    };
    VARIABLES.into_iter().filter_map(find).collect()
}

/// The text of a file for `--settings`.
pub fn settings(variables: Vec<(&str, String)>) -> String {
    let env: Map<_, _> = variables.into_iter().map(|(name, url)| (name.to_owned(), Value::from(url))).collect();
    json!({ "env": env }).to_string()
}
