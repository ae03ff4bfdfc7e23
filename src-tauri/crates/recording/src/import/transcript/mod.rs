//! The JSON Lines in which coding agents keep their conversations.
//!
//! An agent saves what it made of a reply, and not the reply. Each is written out again as the events of its API, so
//! that it goes through the same pipeline, and each event is marked with the line that it came from.

mod claude_code;
mod codex;
mod lines;
mod reader;
mod rebuilt;
mod signs;
mod threads;

pub use reader::read;
pub use signs::{Agent, agent_of};
