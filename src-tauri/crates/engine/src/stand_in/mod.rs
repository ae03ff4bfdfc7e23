//! Stands in for every provider of a program that Blockstop runs. Nothing is forwarded, and nothing is stored.

pub mod recorded;
pub(crate) mod scripted;
pub mod server;
mod side_requests;
