//! Reads saved responses through the same pipeline as live ones. It runs nothing and contacts nothing.
//!
//! Each response is handed over as soon as it is whole, so memory follows the largest one, not the file.

pub mod bundle;
mod cassette;
pub mod error;
pub mod exchanges;
pub mod files;
mod har;
mod http;
pub mod imported;
mod json_reader;
pub mod likeness;
mod log;
pub mod recognise;
mod stream;
mod text;
mod transcript;

pub use log::printed_object;
