//! opencode. A provider's `baseURL` outranks the environment, and `OPENCODE_CONFIG_CONTENT` outranks its files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::launch::base_url::{BaseUrl, Service, Setting};
use crate::launch::surroundings::{Surroundings, parse_json, read_text};

pub const CONTENT_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";

pub fn base_urls(around: &Surroundings) -> Vec<BaseUrl> {
    let texts = config_files(around).into_iter().map(|path| read_text(&path));
    let mut urls = BTreeMap::new();
    for config in texts.chain(around.variable(CONTENT_VARIABLE).map(str::to_owned)).map(|text| parse_json(&text)) {
        for (id, provider) in config["provider"].as_object().into_iter().flatten() {
            urls.extend(provider["options"]["baseURL"].as_str().map(|url| (id.clone(), url.to_owned())));
        }
    }
    let base_url = |(id, url): (String, String)| {
        let url = match url.strip_circumfix("{env:", '}') {
            Some(name) => around.variable(name)?,
            None => Some(url.as_str()).filter(|url| !url.contains('{'))?,
        };
        let service = match id.as_str() {
            "anthropic" => Service::Anthropic,
            "openai" => Service::Openai,
            "amazon-bedrock" => Service::Bedrock,
            _ => Service::Custom,
        };
        BaseUrl::new(Setting::Opencode(id), service, url, service != Service::Bedrock)
    };
    urls.into_iter().filter_map(base_url).collect()
}

/// The later outrank the earlier.
fn config_files(around: &Surroundings) -> Vec<PathBuf> {
    let both = |folder: PathBuf| ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name));
    let users = around.settings_folder("XDG_CONFIG_HOME", ".config").join("opencode");
    let mut project: Vec<_> = around.folder.ancestors().collect();
    if let Some(top) = project.iter().position(|folder| folder.join(".git").exists()) {
        project.truncate(top + 1);
    }
    let named = |variable| around.variable(variable).map(|path| around.folder.join(path));

    let mut files = vec![users.join("config.json")];
    files.extend(both(users));
    files.extend(named("OPENCODE_CONFIG"));
    files.extend(project.iter().rev().flat_map(|folder| both(folder.into())));
    files.extend(project.iter().chain([&around.home.as_path()]).flat_map(|folder| both(folder.join(".opencode"))));
    files.extend(named("OPENCODE_CONFIG_DIR").into_iter().flat_map(both));
    files
}

/// The user's own content, with these providers' base URLs. `None` if theirs cannot be added to.
pub fn content(around: &Surroundings, providers: Vec<(&str, String)>) -> Option<String> {
    let mut content = around.variable(CONTENT_VARIABLE).map_or(Value::Object(Map::new()), parse_json);
    for (id, url) in providers {
        let mut options = content.as_object_mut()?;
        for key in ["provider", id, "options"] {
            options = options.entry(key).or_insert(Map::new().into()).as_object_mut()?;
        }
        options.insert("baseURL".into(), url.into());
    }
    Some(content.to_string())
}
