//! Reads servers from the config of Claude Desktop, Cursor or VS Code.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use blockstop_wire::words::quote;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::saved::server::ServerForm;

const CONFIG_BYTES: u64 = 16 << 20;
const URL_KEYS: [&str; 3] = ["url", "serverUrl", "httpUrl"];
/// As clients spell the two that are supported, without case or punctuation.
const TRANSPORTS: [&str; 5] = ["stdio", "local", "http", "streamablehttp", "remote"];

#[derive(Debug, Default)]
pub struct Config {
    pub forms: Vec<ServerForm>,
    /// A sentence for each entry that cannot be used. It holds up none of the others.
    pub left_out: Vec<String>,
}

/// The config files of other programs that exist on this machine, each with its program's name.
pub fn known_configs() -> Vec<(&'static str, PathBuf)> {
    let known = [
        ("Claude Desktop", dirs::config_dir(), "Claude/claude_desktop_config.json"),
        ("Cursor", dirs::home_dir(), ".cursor/mcp.json"),
        ("VS Code", dirs::config_dir(), "Code/User/mcp.json"),
    ];
    known
        .into_iter()
        .filter_map(|(name, base, file)| Some((name, base?.join(file))))
        .filter(|(_, path)| path.is_file())
        .collect()
}

pub fn read_config_file(path: &Path) -> Result<Config> {
    let named = |why: String| Error::Setting(format!("{}: {why}", path.display()));
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).and_then(|file| file.take(CONFIG_BYTES).read_to_end(&mut bytes));
    file.map_err(|cause| named(format!("it cannot be read: {cause}.")))?;
    let folder = path.canonicalize().ok().and_then(|path| Some(path.parent()?.to_owned())).unwrap_or_default();
    let workspace = if folder.ends_with(".vscode") || folder.ends_with(".cursor") {
        folder.parent()
    } else {
        Some(folder.as_path())
    };
    read_config(&encoding_rs::UTF_8.decode(&bytes).0, workspace).map_err(|error| named(error.to_string()))
}

/// It may be a whole file, only its list of servers, or one `"name": {…}` from that list.
pub fn read_config(text: &str, workspace: Option<&Path>) -> Result<Config> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let text = if text.starts_with('"') { format!("{{{text}\n}}") } else { text.to_owned() };
    let config: Value = jsonc_parser::parse_to_serde_value(&text, &Default::default())
        .map_err(|why| Error::Setting(format!("The config is not JSON: {why}.")))?;
    let listed = ["/mcpServers", "/servers", "/mcp/servers"].iter().find_map(|path| config.pointer(path));
    let is_server = |entry: &Value| ["command"].iter().chain(&URL_KEYS).any(|key| !entry[key].is_null());
    let entries = listed.unwrap_or(&config).as_object().into_iter().flatten();
    let mut read = Config::default();
    for (name, entry) in entries.filter(|(_, entry)| listed.is_some() || is_server(entry)) {
        match form(name, entry, workspace) {
            Ok(form) => read.forms.push(form),
            Err(error) => read.left_out.push(error.to_string()),
        }
    }
    if read.forms.is_empty() && read.left_out.is_empty() && !listed.is_some_and(Value::is_object) {
        return Err(Error::Setting("The config names no server. It should have \"mcpServers\" or \"servers\".".into()));
    }
    Ok(read)
}

fn form(name: &str, entry: &Value, workspace: Option<&Path>) -> Result<ServerForm> {
    let refuse = |why: &str| Error::Setting(format!("The server \"{name}\" cannot be used: {why}."));
    let text = |value: &Value| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        workspace.map_or(text.clone(), |folder| text.replace("${workspaceFolder}", &folder.to_string_lossy()))
    };
    let url = URL_KEYS.iter().find_map(|key| entry[key].as_str());
    let values_key = if url.is_some() { "headers" } else { "env" };
    let transport = ["type", "transport", "transportType"].iter().find_map(|key| entry[key].as_str());
    let transport = transport.map(|name| name.replace(['-', '_'], "").to_lowercase());
    let target = match (url, entry["command"].as_str()) {
        _ if entry["disabled"] == true => return Err(refuse("the config says that it is disabled")),
        _ if transport.as_deref() == Some("sse") => {
            return Err(refuse("it uses the retired HTTP+SSE transport; give its Streamable HTTP address"));
        }
        _ if let Some(other) = transport.as_deref().filter(|name| !TRANSPORTS.contains(name)) => {
            return Err(refuse(&format!("its transport {} is neither stdio nor Streamable HTTP", quote(other, 40))));
        }
        _ if !entry[values_key].is_null() && !entry[values_key].is_object() => {
            return Err(refuse(&format!("its \"{values_key}\" must be an object")));
        }
        _ if !entry["envFile"].is_null() => {
            return Err(refuse("it has an envFile, which is not read; move the values to \"env\""));
        }
        _ if !entry["args"].is_null() && !entry["args"].is_array() => {
            return Err(refuse("its \"args\" must be a list"));
        }
        (Some(url), _) => url.to_owned(),
        // Cursor lets the arguments stand in the command.
        (None, Some(line)) if entry["args"].is_null() && line.contains(' ') && !Path::new(line).exists() => {
            text(&entry["command"])
        }
        (None, Some(_)) => {
            let words: Vec<_> = [&entry["command"]]
                .into_iter()
                .chain(entry["args"].as_array().into_iter().flatten())
                .map(text)
                .collect();
            shlex::try_join(words.iter().map(String::as_str)).map_err(|_| refuse("its command holds a NUL"))?
        }
        (None, None) => return Err(refuse("it has neither a \"command\" nor a \"url\"")),
    };
    let values = entry[values_key].as_object().into_iter().flatten();
    let form = ServerForm {
        name: name.to_owned(),
        is_http: url.is_some(),
        target,
        folder: Some(&entry["cwd"]).filter(|folder| folder.is_string()).map_or_default(text),
        values: values.filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.clone(), text(value))).collect(),
        ..ServerForm::default()
    };
    form.check().map(|()| form)
}

/// Fills in `${env:NAME}`, `${NAME}` and `${userHome}`. It is done at each start, so no such value is stored.
pub fn expand(text: &str) -> Result<String, String> {
    static VARIABLE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\$\{(\w+:)?([\w.-]+)\}").ok());
    let mut missing = None;
    let fill = |found: &Captures| {
        let value = match (found.get(1).map(|kind| kind.as_str()), &found[2]) {
            (None, "userHome") => dirs::home_dir().map(|home| home.to_string_lossy().into_owned()),
            (None | Some("env:"), name) => std::env::var(name).ok(),
            _ => None,
        };
        value.unwrap_or_else(|| missing.insert(found[0].to_owned()).clone())
    };
    let expanded = VARIABLE.as_ref().map_or(text.into(), |variable| variable.replace_all(text, fill)).into_owned();
    missing.map_or(Ok(expanded), |name| {
        Err(format!("{name} has no value. Put the value in its place, or set that variable."))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_clients_config_and_a_part_of_one_give_the_same_server() {
        let entry = r#""files": { /* local */ "command": "npx", "args": ["-y", "my files", 7,], "env": {"PORT": 1}, }"#;
        let shapes = [
            "{\"mcpServers\": {@,}}",
            "\u{feff}// VS Code\r\n{\"inputs\": [], \"servers\": {@}}",
            "{\"mcp\": {\"servers\": {@}}}",
            "{@}",
            "@,",
        ];
        for shape in shapes {
            let form = read_config(&shape.replace('@', entry), None).unwrap().forms.remove(0);
            assert_eq!(
                (form.words().unwrap(), form.values),
                (["npx", "-y", "my files", "7"].map(String::from).into(), vec![("PORT".into(), "1".into())])
            );
        }
    }

    #[test]
    fn a_bad_entry_is_named_with_its_cause_and_leaves_the_others() {
        for (entry, says) in [
            (r#"{"url": "http://127.0.0.1", "type": "sse"}"#, "retired"),
            (r#"{"url": "http://127.0.0.1", "transport": "SSE"}"#, "retired"),
            (r#"{"url": "ws://127.0.0.1", "type": "ws"}"#, "“ws” is neither"),
            (r#"{"url": "127.0.0.1"}"#, "must start with"),
            (r#"{"command": "a", "envFile": ".env"}"#, "envFile"),
            (r#"{"command": "a", "args": "b"}"#, "must be a list"),
            (r#"{"command": "a", "env": ["B=1"]}"#, "must be an object"),
            (r#"{"command": "a 'b"}"#, "not closed"),
            (r#"{"command": "a", "disabled": true}"#, "disabled"),
            ("{}", "neither"),
            ("7", "neither"),
        ] {
            let last = r#"{"url": "http://127.0.0.1", "type": "streamable-http"}"#;
            let config = format!(r#"{{"servers": {{"a": {{"command": "a"}}, "bad": {entry}, "z": {last}}}}}"#);
            let Config { forms, left_out } = read_config(&config, None).unwrap();
            assert_eq!(forms.iter().map(|form| &form.name).collect::<Vec<_>>(), ["a", "z"], "{entry}");
            assert!(matches!(&left_out[..], [why] if why.contains("\"bad\"") && why.contains(says)), "{left_out:?}");
        }
    }

    #[test]
    fn what_cannot_be_used_is_named() {
        for (config, says) in [("{\"a\": 1}", "names no server"), ("{\n\"a\": }", "line 2")] {
            assert!(read_config(config, None).unwrap_err().to_string().contains(says), "{config}");
        }
        assert!(expand("Bearer ${input:token}").unwrap_err().starts_with("${input:token} has no value"));
    }
}
