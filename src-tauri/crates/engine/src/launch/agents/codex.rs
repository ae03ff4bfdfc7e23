//! Codex. It ignores `OPENAI_BASE_URL`, and `-c` outranks its `config.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use blockstop_wire::Dialect;
use toml::{Table, Value};

use crate::launch::base_url::{BaseUrl, CHATGPT, Service, Setting};
use crate::launch::command_line::option_values;
use crate::launch::surroundings::{Surroundings, parse_json, read_text};

pub const FOLDER_VARIABLE: &str = "CODEX_HOME";
/// The options that bring in settings which were not read unless they were in `arguments`.
#[cfg(unix)]
pub const PROFILE_OPTIONS: &str = "-p*|--profile*|--ignore-user-config";
const OWN_KEY: &str = "openai_base_url";

/// `arguments` are Codex's own, if they are known.
pub fn base_urls(around: &Surroundings, arguments: &[String]) -> Vec<BaseUrl> {
    let folder = around.settings_folder(FOLDER_VARIABLE, ".codex");
    let mut files = vec![PathBuf::from("/etc/codex/config.toml")];
    if !arguments.iter().any(|word| word == "--ignore-user-config") {
        files.push(folder.join("config.toml"));
    }
    let profile = option_values(arguments, "-p", "--profile").pop();
    files.extend(profile.map(|name| folder.join(format!("{name}.config.toml"))));
    let layers = files.iter().map(|path| read_text(path));
    let mut urls: BTreeMap<_, _> = layers.flat_map(|text| urls_in(&text.parse().unwrap_or_default())).collect();

    let (service, usual) = if uses_api_key(around, &folder) {
        (Service::Openai, Dialect::OpenaiResponses.vendor().base_url)
    } else {
        (Service::Chatgpt, CHATGPT)
    };
    urls.entry(OWN_KEY.into()).or_insert(usual.into());
    for assignment in option_values(arguments, "-c", "--config") {
        match assignment.parse() {
            Ok(table) => urls.extend(urls_in(&table)),
            // A value that is no TOML is taken as text.
            Err(_) => urls.extend(
                assignment
                    .split_once('=')
                    .and_then(|(key, text)| format!("{key}={}", Value::from(text.trim())).parse().ok())
                    .map_or_default(|table| urls_in(&table)),
            ),
        }
    }
    let base_url = |(key, url): (String, String)| {
        let service = if key == OWN_KEY { service } else { Service::Custom };
        BaseUrl::new(Setting::Codex(key), service, &url, true)
    };
    urls.into_iter().filter_map(base_url).collect()
}

/// By their keys for `-c`, which cannot spell a name with a dot.
fn urls_in(config: &Table) -> Vec<(String, String)> {
    let providers = config.get("model_providers").and_then(Value::as_table).into_iter().flatten();
    let providers = providers.filter(|(name, _)| !name.contains(['.', '=']));
    let urls = providers.map(|(name, provider)| (format!("model_providers.{name}.base_url"), provider.get("base_url")));
    let urls = urls.chain([(OWN_KEY.into(), config.get(OWN_KEY))]);
    urls.filter_map(|(key, url)| Some((key, url?.as_str().filter(|url| !url.is_empty())?.to_owned()))).collect()
}

/// If not, it is signed in with ChatGPT or will offer that first. Both servers are OpenAI's.
fn uses_api_key(around: &Surroundings, folder: &Path) -> bool {
    let saved = parse_json(&read_text(&folder.join("auth.json")));
    let saved_a_key = match saved["auth_mode"].as_str() {
        Some(mode) => mode.eq_ignore_ascii_case("apikey"),
        None if saved.is_null() => around.variable("OPENAI_API_KEY").is_some(),
        None => saved["OPENAI_API_KEY"].is_string(),
    };
    saved_a_key || around.variable("CODEX_API_KEY").is_some()
}

pub fn option(key: &str, url: &str) -> [String; 2] {
    ["-c".into(), format!("{key}={}", Value::from(url))]
}

/// Where among its arguments our options outrank the user's own.
pub fn options_at(arguments: &[String]) -> usize {
    let options = arguments.iter().take_while(|word| *word != "--").enumerate();
    let ends = options.filter_map(|(at, word)| match word.as_str() {
        "-c" | "--config" => Some(at + 2),
        _ if word.starts_with("-c") || word.starts_with("--config=") => Some(at + 1),
        _ => None,
    });
    ends.filter(|end| *end <= arguments.len()).last().unwrap_or(0)
}
