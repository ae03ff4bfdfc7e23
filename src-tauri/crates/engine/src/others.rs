//! Keeps up with other programs that use the same data folder, such as a tap in a terminal.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use notify::{RecursiveMode, Watcher};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::window::SUMMONS;
use crate::{Engine, Result};

const PAUSE: Duration = Duration::from_millis(100);

impl Engine {
    /// Takes in what another process has written, or has left unfinished.
    pub fn refresh(&self) -> Result<()> {
        self.take_in_writes()?;
        self.recover_abandoned()
    }

    /// Takes in each write soon after it happens, and sleeps while there is none. It returns only if the folder
    /// cannot be watched, which leaves [`Self::refresh`]. `summoned` is given the files of each second start.
    pub async fn follow_others(
        self: Arc<Self>,
        summoned: impl Fn(Vec<PathBuf>) + Send + 'static,
    ) -> notify::Result<()> {
        let written = Arc::new(Notify::new());
        let wake = written.clone();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let Some(event) = event.ok().filter(|event| event.kind.is_modify() || event.kind.is_create()) else {
                return;
            };
            wake.notify_one();
            for path in event.paths.iter().filter(|path| path.extension().is_some_and(|ending| ending == SUMMONS)) {
                if let Ok(files) = std::fs::read(path)
                    && std::fs::remove_file(path).is_ok()
                {
                    summoned(serde_json::from_slice(&files).unwrap_or_default());
                }
            }
        })?;
        watcher.watch(self.home(), RecursiveMode::NonRecursive)?;
        loop {
            written.notified().await;
            // A write shows only once it has been synced, which changes no file, so look once more after a lull.
            let mut busy = true;
            while busy {
                sleep(PAUSE).await;
                let _ = self.take_in_writes();
                busy = timeout(10 * PAUSE, written.notified()).await.is_ok();
            }
            let _ = self.take_in_writes();
        }
    }

    fn take_in_writes(&self) -> Result<()> {
        self.store.notice_other_writers(|| self.replayed.forget_unsettled())
    }
}
