//! Makes the command that uses one of our addresses for each of its base URLs. Nothing of the user's is written to.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use blockstop_wire::Dialect;
use serde_json::{Map, Value};
use tempfile::TempDir;
use url::Position;

use super::agents::{claude_code, codex, gemini, opencode};
use super::base_url::{BaseUrl, Setting};
use super::command_line::{Agent, program_at, words_of};
use super::discovery::OUTER_VARIABLE;
use super::surroundings::Surroundings;
use crate::private_files::private_folder;

const PROXY_VARIABLES: [&str; 3] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];

/// A port of 127.0.0.1. Each request's path there starts with the prefix of the base URL that it was made with.
pub struct Address<'a> {
    pub port: u16,
    /// The file of roots with which it can be reached over TLS too.
    pub roots: Option<&'a Path>,
    /// Whether requests go on from there, so that it matters which server a key is for.
    pub forwards: bool,
}

pub struct PointedCommand {
    /// The program, and then its arguments.
    pub words: Vec<OsString>,
    /// Beside those that it inherits.
    pub variables: Vec<(String, OsString)>,
    /// It must outlast the program.
    files: TempDir,
    #[cfg_attr(not(unix), expect(dead_code))]
    forwards: bool,
}

pub fn point(
    command: &[OsString],
    base_urls: &[BaseUrl],
    address: &Address,
    around: &Surroundings,
) -> io::Result<PointedCommand> {
    let files = tempfile::Builder::new().prefix("blockstop-").tempdir()?;
    let mut pointed =
        PointedCommand { words: command.to_vec(), variables: Vec::new(), files, forwards: address.forwards };
    // boto3 sends an API key over TLS alone. Other clients of Bedrock would not trust our certificate.
    let bedrock = Dialect::BedrockConverse.vendor();
    let roots = address.roots.filter(|_| around.variable(bedrock.key_variable).is_some());
    if let Some(roots) = roots {
        pointed.set("AWS_CA_BUNDLE", roots);
    }

    let (mut for_claude, mut for_codex, mut for_opencode) = (Vec::new(), Vec::new(), Vec::new());
    let mut for_inner_taps = Map::new();
    for base_url in base_urls {
        let is_secure = roots.is_some() && base_url.setting == Setting::Variable(bedrock.url_variable);
        let url = replaced(base_url, if is_secure { "https" } else { "http" }, address.port);
        match &base_url.setting {
            Setting::Variable(name) => pointed.set(name, url),
            Setting::ClaudeCode(name) => {
                for_inner_taps.insert(base_url.prefix(), url.as_str().into());
                for_claude.push((*name, url));
            }
            Setting::Codex(key) => {
                for_codex.extend(codex::option(key, &url).map(OsString::from));
                for_inner_taps.insert(base_url.prefix(), url.into());
            }
            Setting::Opencode(provider) => for_opencode.push((provider.as_str(), url)),
        }
    }
    pointed.set(OUTER_VARIABLE, Value::from(for_inner_taps).to_string());
    pointed.give_options(Agent::Codex, for_codex, around)?;
    if !for_claude.is_empty() {
        let path = pointed.folder("settings")?.join("claude.json");
        std::fs::write(&path, claude_code::settings(for_claude))?;
        pointed.give_options(Agent::ClaudeCode, vec!["--settings".into(), path.into()], around)?;
    }
    if !for_opencode.is_empty()
        && let Some(content) = opencode::content(around, for_opencode)
    {
        pointed.set(opencode::CONTENT_VARIABLE, content);
    }
    if let Some(way) = gemini::sign_in(around) {
        pointed.set(gemini::SIGN_IN_VARIABLE, way);
    }
    pointed.bypass_proxy(around);
    Ok(pointed)
}

/// All but the server is kept, so the client sends the same credentials, path and query as before.
fn replaced(base_url: &BaseUrl, scheme: &str, port: u16) -> String {
    let url = &base_url.url;
    let login = &url[Position::BeforeUsername..Position::BeforeHost];
    let path = url.path().trim_end_matches('/');
    format!("{scheme}://{login}127.0.0.1:{port}{}{path}{}", base_url.prefix(), &url[Position::AfterPath..])
}

impl PointedCommand {
    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.into(), value.into()));
    }

    /// For the user alone, since a base URL may hold a password.
    fn folder(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.files.path().join(name);
        private_folder(&path).map(|()| path)
    }

    /// The tap still goes through the proxy. With none in the environment nothing is set, since Python would then stop
    /// asking the system for one.
    fn bypass_proxy(&mut self, around: &Surroundings) {
        let in_either_case = |name: &str| around.variable(name).or_else(|| around.variable(&name.to_lowercase()));
        if PROXY_VARIABLES.into_iter().all(|name| in_either_case(name).is_none()) {
            return;
        }
        for name in ["NO_PROXY", "no_proxy"] {
            match around.variable(name).or_else(|| in_either_case("NO_PROXY")) {
                Some("*") => self.set(name, "*"),
                Some(hosts) => self.set(name, format!("{hosts},127.0.0.1")),
                None => self.set(name, "127.0.0.1"),
            }
        }
    }

    /// Among the command's own words if it is that agent, and else for wherever the command starts it by name.
    fn give_options(&mut self, agent: Agent, options: Vec<OsString>, around: &Surroundings) -> io::Result<()> {
        let words = words_of(&self.words);
        let Some(at) = program_at(&words).filter(|at| Agent::named(&words[*at]) == Some(agent)) else {
            return self.wrap_in_path(agent, &options, around);
        };
        let skipped = if agent == Agent::Codex { codex::options_at(&words[at + 1..]) } else { 0 };
        let at = at + 1 + skipped;
        self.words.splice(at..at, options);
        Ok(())
    }

    /// Puts a script with the agent's name first in `PATH`. For a tap, that adds nothing if the agent is about to read
    /// other settings than we did, since their key may be for another server.
    #[cfg(unix)]
    fn wrap_in_path(&mut self, agent: Agent, options: &[OsString], around: &Surroundings) -> io::Result<()> {
        use std::os::unix::fs::PermissionsExt;

        let Some(path) = around.variable("PATH") else { return Ok(()) };
        let Ok(real) = which::which_in(agent.program(), Some(path), &around.folder) else { return Ok(()) };
        let quote = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        let real = quote(&real.to_string_lossy());
        let options: Vec<_> = words_of(options).iter().map(|word| quote(word)).collect();
        let as_it_is = format!("exec {real} \"$@\"");
        let mut guards = Vec::new();
        let folder = if agent == Agent::Codex { codex::FOLDER_VARIABLE } else { claude_code::FOLDER_VARIABLE };
        for name in ["HOME", folder] {
            let ours = quote(around.variable(name).unwrap_or_default());
            guards.push(format!("[ \"${name}\" = {ours} ] || {as_it_is}"));
        }
        if agent == Agent::Codex {
            guards.push(format!("for word; do case $word in {}) {as_it_is};; esac; done", codex::PROFILE_OPTIONS));
        } else {
            guards.push(format!("[ . -ef {} ] || {as_it_is}", quote(&around.folder.to_string_lossy())));
        }
        let guards = if self.forwards { guards.join("\n") } else { String::new() };
        let script = format!("#!/bin/sh\n{guards}\nexec {real} {} \"$@\"\n", options.join(" "));

        let folder = self.folder("bin")?;
        let file = folder.join(agent.program());
        std::fs::write(&file, script)?;
        std::fs::set_permissions(file, std::fs::Permissions::from_mode(0o700))?;
        self.set("PATH", format!("{}:{path}", folder.display()));
        Ok(())
    }

    /// A batch file could not pass every argument on unchanged.
    #[cfg(not(unix))]
    fn wrap_in_path(&mut self, _: Agent, _: &[OsString], _: &Surroundings) -> io::Result<()> {
        Ok(())
    }
}
