//! The Anthropic Messages API.

mod decode;
mod encode;
mod error;
mod model;

pub use decode::{decode, recognises, starts_at};
pub use encode::{can_replay, encode, key_headers};
pub use error::{blamed_extra, read_error};
pub use model::can_force_tools;

use super::Vendor;

pub const VENDOR: Vendor = Vendor {
    name: "Anthropic",
    base_url: "https://api.anthropic.com",
    key_variable: "ANTHROPIC_API_KEY",
    model: "claude-sonnet-5-6",
};
