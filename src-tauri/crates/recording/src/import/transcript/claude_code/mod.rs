//! Claude Code's saved conversations, and what it prints with `--output-format stream-json`.

mod messages;
mod open_message;

pub use messages::ClaudeCode;
