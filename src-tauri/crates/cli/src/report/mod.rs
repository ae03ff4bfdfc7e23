//! What the commands print.

mod json;
pub mod junit;
pub mod resend;
mod response;
pub mod run;
pub mod scenarios;
pub mod styles;

pub use json::write_json;
pub use response::{write, write_exchange, write_tally};
