//! What the store keeps, as types. Their serde names are part of its format.

pub mod capture;
pub mod connection;
pub mod conversation;
pub mod edit;
pub mod learned;
pub mod options;
pub mod server;
pub mod setup;
