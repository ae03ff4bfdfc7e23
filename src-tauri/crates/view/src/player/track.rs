//! A value over time.

use serde::Serialize;
use ts_rs::TS;

/// Each value with the moment from which it holds.
#[derive(Debug, Serialize, TS)]
pub struct Track<T>(Vec<(u32, T)>);

impl<T> Default for Track<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: PartialEq> Track<T> {
    /// Moments must not go back. Only a change is kept.
    pub fn note(&mut self, moment: u32, value: T) {
        if self.0.last().is_none_or(|(_, last)| *last != value) {
            self.0.push((moment, value));
        }
    }
}
