//! What a data folder's one window keeps there: its lock, its layout, and word from a second start.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::store::{Lock, Locked};
use crate::{Engine, Error, Result};

/// A second start leaves the files that it was given in a file with this ending.
pub(crate) const SUMMONS: &str = "summons";

/// Widths are shares of the window's.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(export)]
pub struct Layout {
    pub sidebar: f64,
    pub inspector: f64,
    pub sidebar_folded: bool,
    pub inspector_folded: bool,
}

impl Default for Layout {
    fn default() -> Self {
        Self { sidebar: 0.156, inspector: 0.43, sidebar_folded: false, inspector_folded: false }
    }
}

/// Held for as long as the window is open.
pub struct WindowClaim {
    _lock: Lock,
}

impl Engine {
    /// `None` if there is a window already. That one is then asked to come forward and to open `files`.
    pub fn claim_window(&self, files: &[PathBuf]) -> Result<Option<WindowClaim>> {
        if let Some(lock) = self.store.try_lock(Locked::Window)? {
            return Ok(Some(WindowClaim { _lock: lock }));
        }
        let summon = || {
            let file = tempfile::NamedTempFile::new_in(self.home())?;
            serde_json::to_writer(&file, files)?;
            file.persist(self.home().join(format!("{}.{SUMMONS}", std::process::id()))).map_err(|failed| failed.error)
        };
        summon().map(|_| None).map_err(|cause| Error::DataFolder { path: self.home().to_owned(), cause })
    }

    pub fn layout(&self) -> Result<Layout> {
        Ok(self.store.setting("layout")?.unwrap_or_default())
    }

    pub fn set_layout(&self, layout: &Layout) -> Result<()> {
        self.store.set_setting("layout", layout)
    }
}
