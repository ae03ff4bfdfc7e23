//! What the tests are built from.

pub mod agent;
pub mod browser;
pub mod cassette;
pub mod client;
pub mod forwarded_port;
pub mod print;
pub mod provider;
pub mod rules;
pub mod sigv4;
pub mod sockets;
pub mod speak;
pub mod web;
pub mod world;

use std::path::PathBuf;
use std::time::Duration;

/// Waits for something that should happen soon. The limit only turns a hang into a failure.
pub async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let found = async {
        loop {
            if let Some(found) = look().await {
                return found;
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), found).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// A number from the environment, for a longer run by hand.
pub fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |number| number.parse().unwrap())
}

/// One of the workspace's programs, from the same build as the tests unless `BLOCKSTOP_PROGRAMS` names another.
pub fn program(name: &str) -> PathBuf {
    let folders = match std::env::var_os("BLOCKSTOP_PROGRAMS") {
        Some(folder) => vec![PathBuf::from(folder)],
        // How deep below the programs a test is kept is Cargo's own affair.
        None => std::env::current_exe().unwrap().ancestors().map(PathBuf::from).collect(),
    };
    let found = folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("{name} is not built; run scripts/test"))
}

/// A command that sees none of the developer's keys, proxies or keychain.
pub fn isolated(program: impl AsRef<std::ffi::OsStr>, home: &std::path::Path) -> tokio::process::Command {
    let mut command = tokio::process::Command::new(program);
    command.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH")).kill_on_drop(true);
    command
        .env("BLOCKSTOP_HOME", home)
        .env("HOME", home.with_file_name("user"))
        .env("AWS_EC2_METADATA_DISABLED", "true");
    command.env("DBUS_SESSION_BUS_ADDRESS", "disabled:").env("LANG", "C.UTF-8").stdin(std::process::Stdio::null());
    command
}

#[macro_export]
macro_rules! assert_holds {
    ($text:expr, $($part:expr),+ $(,)?) => {{
        let text = $text.to_string();
        $(assert!(text.contains($part), "{:?} is not in: {text}", $part);)+
    }};
}

#[macro_export]
macro_rules! assert_lacks {
    ($text:expr, $($part:expr),+ $(,)?) => {{
        let text = $text.to_string();
        $(assert!(!text.contains($part), "{:?} is in: {text}", $part);)+
    }};
}
