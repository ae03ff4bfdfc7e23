//! Ends a process group that would otherwise outlive Blockstop.

use tokio::process::Child;

/// Ends the whole group once its own input closes, which it does however Blockstop ends.
pub struct Watchdog(Option<Child>);

impl Watchdog {
    #[cfg(unix)]
    pub fn over(group: Option<u32>) -> std::io::Result<Self> {
        use std::process::Stdio;

        const SCRIPT: &str = r#"read -r _; kill -s TERM -- "-$0" || exit
            for _ in 1 2 3 4 5 6 7 8 9 10; do sleep 0.05; kill -s 0 -- "-$0" || exit; done; kill -s KILL -- "-$0""#;
        let watch = |group: u32| {
            let mut shell = tokio::process::Command::new("/bin/sh");
            shell.args(["-c", SCRIPT, &group.to_string()]).env_clear().env("PATH", "/usr/bin:/bin").process_group(0);
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
        };
        group.map(watch).transpose().map(Self)
    }

    /// An MCP server is in a job object, which the system ends with this process.
    #[cfg(not(unix))]
    pub fn over(_: Option<u32>) -> std::io::Result<Self> {
        Ok(Self(None))
    }

    /// Waiting closes its input.
    pub async fn end_group(self) {
        if let Some(mut watchdog) = self.0 {
            let _ = watchdog.wait().await;
        }
    }

    /// Leaves the group as it is.
    #[cfg(unix)]
    pub async fn dismiss(self) {
        if let Some(mut watchdog) = self.0 {
            let _ = watchdog.kill().await;
        }
    }
}
