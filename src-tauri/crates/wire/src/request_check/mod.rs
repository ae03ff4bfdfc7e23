//! Holds a recorded request against its API's rules.
//!
//! The faults are found as soon as the request is known. Whether each is worth a finding, and how grave it is, depends
//! on the provider's answer, so that is decided later and without the body.

mod content;
mod faults;
mod judge;
mod outline;
mod pairing;
mod path;
mod refusal;
mod rule_text;
mod thinking;
mod tools;
mod turns;

pub use judge::{ProviderAnswer, RequestCheck};
pub use path::span_of;
