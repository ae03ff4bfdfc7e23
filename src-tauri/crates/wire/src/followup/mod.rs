//! Compares the calls that were on the wire with what a client sends back in its later requests.

mod returned;
mod thinking;
mod tracker;

pub use returned::{ReturnedCall, ReturnedCalls, ReturnedResult, UserPrompt};
pub use tracker::{CallTracker, StreamedCall};
