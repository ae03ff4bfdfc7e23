//! How often each tool was called in a chat or a capture.

use std::collections::HashMap;

#[derive(Debug, Default)]
pub struct ToolUse(HashMap<String, CallCounts>);

#[derive(Clone, Copy, Debug, Default)]
pub struct CallCounts {
    pub calls: usize,
    /// Those that could not be run as they stood.
    pub broken: usize,
}

impl ToolUse {
    pub fn add(&mut self, tool: String, is_broken: bool) {
        let counts = self.0.entry(tool).or_default();
        counts.calls += 1;
        counts.broken += usize::from(is_broken);
    }

    pub fn of(&self, tool: &str) -> Option<CallCounts> {
        self.0.get(tool).copied()
    }
}
