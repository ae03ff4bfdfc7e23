//! Runs another program with its API traffic sent to one of our addresses. `discovery` finds the base URLs that it
//! would use, `pointing` replaces them, and `child` runs it. Only `tapping` knows of the tap.

mod agents;
pub mod base_url;
pub mod child;
mod command_line;
pub mod discovery;
pub mod name;
pub mod pointing;
pub mod surroundings;
pub mod tapping;
mod variables;
