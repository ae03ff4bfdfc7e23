//! The conversation that a client has open.

pub mod comparison;
pub mod finder;
pub mod header;
pub mod notices;
pub mod open;
pub mod options;
pub mod setups;
pub mod watcher;
