//! The first line of a `.blockstop` file.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub const FORMAT: &str = "blockstop";
pub const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub struct BundleHeader {
    pub format: String,
    pub version: u32,
    /// How many follow, so that a file that was cut short is known to be.
    #[serde(default)]
    pub recordings: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub demo: Option<DemoInfo>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct DemoInfo {
    pub title: String,
    pub about: String,
    /// Its streams were written from a script, not recorded from a model.
    pub scripted: bool,
}

impl BundleHeader {
    pub fn of(recordings: usize) -> Self {
        Self { format: FORMAT.into(), version: VERSION, recordings, demo: None }
    }
}
