//! What a data folder's one window keeps there: its lock, its layout, its appearance, and word from a second start.

use std::path::PathBuf;
use std::sync::Arc;

use notify::RecommendedWatcher;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::error::{Error, Result};
use crate::external_writes::watch_writes;
use crate::store::Store;
use crate::store::locks::{Lock, LockTarget};

/// A second start leaves the files that it was given in a file with this ending.
pub const OPEN_REQUEST: &str = "summons";

/// Widths are shares of the window's.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(export)]
pub struct PaneLayout {
    pub sidebar: f64,
    pub inspector: f64,
    pub sidebar_folded: bool,
    pub inspector_folded: bool,
}

impl Default for PaneLayout {
    fn default() -> Self {
        Self { sidebar: 0.156, inspector: 0.43, sidebar_folded: false, inspector_folded: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Appearance {
    pub theme: Theme,
    pub text_size: TextSize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Theme {
    #[default]
    System,
    Light,
    Dark,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum TextSize {
    Small,
    #[default]
    Medium,
    Large,
    Larger,
    Largest,
}

/// Held for as long as the window is open.
pub struct WindowClaim {
    _lock: Lock,
}

pub struct WindowState {
    store: Arc<Store>,
}

impl WindowState {
    pub fn new(store: Arc<Store>) -> Self {
        Self { store }
    }

    /// `None` if there is a window already. That one is then asked to come forward and to open `files`.
    pub fn claim(&self, files: &[PathBuf]) -> Result<Option<WindowClaim>> {
        if let Some(lock) = self.store.locks.try_lock(LockTarget::Window)? {
            return Ok(Some(WindowClaim { _lock: lock }));
        }
        let ask = || {
            let file = tempfile::NamedTempFile::new_in(&self.store.home)?;
            serde_json::to_writer(&file, files)?;
            file.persist(self.store.home.join(format!("{}.{OPEN_REQUEST}", std::process::id())))
                .map_err(|failed| failed.error)
        };
        ask().map(|_| None).map_err(|cause| Error::DataFolder { path: self.store.home.clone(), cause })
    }

    pub fn layout(&self) -> Result<PaneLayout> {
        Ok(self.store.settings.get("layout")?.unwrap_or_default())
    }

    pub fn set_layout(&self, layout: &PaneLayout) -> Result<()> {
        self.store.settings.set("layout", layout)
    }

    pub fn appearance(&self) -> Result<Appearance> {
        Ok(self.store.settings.get("appearance")?.unwrap_or_default())
    }

    pub fn set_appearance(&self, appearance: &Appearance) -> Result<()> {
        self.store.settings.set("appearance", appearance)
    }

    /// `on_open` is given the files of each second start, for as long as the watcher is kept.
    pub fn follow_second_starts(
        &self,
        on_open: impl Fn(Vec<PathBuf>) + Send + 'static,
    ) -> notify::Result<RecommendedWatcher> {
        watch_writes(&self.store.home, move |path| {
            if path.extension().is_some_and(|ending| ending == OPEN_REQUEST)
                && let Ok(files) = std::fs::read(path)
                && std::fs::remove_file(path).is_ok()
            {
                on_open(serde_json::from_slice(&files).unwrap_or_default());
            }
        })
    }
}
