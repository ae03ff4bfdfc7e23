//! Demos: runs of an agent that are kept in a file and played to a room.
//!
//! A demo is only prompts, streams and results. This crate can reach no tool and no socket, which is why a file from
//! anyone is safe to play.

pub mod beat;
pub mod exchange;
pub mod file;
pub mod history;
pub mod perform;
pub mod replace;
pub mod script;
pub mod script_error;
pub mod speak;
pub mod steps;
