//! Starts a server's process with a clean environment, and sees to it that nothing it starts outlives Blockstop.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use blockstop_recording::headers::Headers;
use rmcp::transport::TokioChildProcess;
use tokio::process::{ChildStderr, Command};
use tokio::sync::OnceCell;

use super::config::expand;
use super::server::MESSAGE_BYTES;
use crate::error::Result;
use crate::saved::server::ServerForm;
use crate::watchdog::Watchdog;

/// All that a server inherits, besides `PATH`. So it gets no provider's key and none of a bundle's own variables.
const INHERITED: [&str; 30] = [
    "HOME",
    "LANG",
    "LC_ALL",
    "LOGNAME",
    "SHELL",
    "TERM",
    "TMPDIR",
    "TZ",
    "USER",
    "XDG_RUNTIME_DIR",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "NODE_EXTRA_CA_CERTS",
    "SSL_CERT_FILE",
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATHEXT",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "USERNAME",
    "USERPROFILE",
];

pub async fn spawn(
    form: &ServerForm,
    values: &Headers,
) -> Result<(TokioChildProcess, Option<ChildStderr>, Watchdog), String> {
    let words: Vec<_> = form.words().unwrap_or_default().iter().map(|word| expand(word)).collect::<Result<_, _>>()?;
    let (name, args) = words.split_first().ok_or("Its command is empty.")?;
    let folder = PathBuf::from(if form.folder.is_empty() { ".".into() } else { expand(&form.folder)? });
    let given = values.iter().find(|(name, _)| name == "PATH").map(|(_, path)| OsString::from(path));
    let mut path = given.clone().or_else(|| std::env::var_os("PATH")).unwrap_or_default();
    // A launcher gives a program neither a terminal nor the PATH that the user's shell sets up.
    if given.is_none() && (std::env::var_os("TERM").is_none() || which::which_in(name, Some(&path), &folder).is_err()) {
        let both = login_path().await.iter().chain([&path]).flat_map(std::env::split_paths);
        path = std::env::join_paths(both).unwrap_or(path);
    }
    let program = which::which_in(name, Some(&path), &folder)
        .map_err(|_| format!("The command {name} was not found. Install it, or give its full path."))?;
    let mut command = Command::new(program);
    let inherited = INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    command.args(args).current_dir(&folder).env_clear().envs(inherited).envs(values.iter().cloned()).env("PATH", path);
    let failed =
        |error: std::io::Error| format!("The command {name} could not be started in {}: {error}.", folder.display());
    let (process, stderr) = TokioChildProcess::builder(command)
        .max_line_length(MESSAGE_BYTES)
        .stderr(Stdio::piped())
        .spawn()
        .map_err(failed)?;
    let watchdog = Watchdog::over(process.id()).map_err(failed)?;
    Ok((process, stderr, watchdog))
}

async fn login_path() -> &'static Option<OsString> {
    static PATH: OnceCell<Option<OsString>> = OnceCell::const_new();
    let ask = async || {
        let mut shell = Command::new(std::env::var_os("SHELL")?);
        // Version managers are set up for interactive shells, but one of those would take over a terminal.
        let has_terminal = std::env::var_os("TERM").is_some() || std::io::stdin().is_terminal();
        let flags = if has_terminal { "-lc" } else { "-ilc" };
        shell.args([flags, "echo; printenv PATH"]).stdin(Stdio::null()).kill_on_drop(true);
        let printed = tokio::time::timeout(Duration::from_secs(5), shell.output()).await.ok()?.ok()?.stdout;
        String::from_utf8_lossy(&printed).lines().rfind(|line| line.starts_with('/')).map(OsString::from)
    };
    PATH.get_or_init(ask).await
}
