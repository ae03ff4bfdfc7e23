//! Runs another program with its API traffic sent to one of our addresses. `discovery` finds the base URLs that it
//! would use, `pointing` replaces them, and `child` or `unattended` runs it. Only `tapping` knows of the tap,
//! and `isolation` is for a port that forwards nothing.

mod agents;
pub mod base_url;
pub mod child;
mod command_line;
pub mod discovery;
pub mod isolation;
pub mod name;
pub mod pointing;
pub mod surroundings;
pub mod tapping;
pub mod unattended;
mod variables;
