//! Bytes in, replies and findings out; history in, requests out.
//!
//! Nothing here does I/O or reads a clock, so every cut and every split of a stream is a plain
//! unit test. A body flows one way: [`frame`] → [`dialect`] → [`event`] → [`reply`], driven by
//! [`Pipeline`].

pub mod abilities;
pub mod adaptation;
pub mod adapter;
pub mod answer_form;
pub mod any_dialect;
pub mod cache;
pub mod call_id;
mod defaults;
pub mod diagnosis;
pub mod dialect;
pub mod difference;
pub mod event;
pub mod finding;
pub mod followup;
pub mod frame;
pub mod history;
pub mod input;
pub mod input_text;
pub mod json;
pub mod limits;
pub mod media;
mod object;
pub mod pipeline;
pub mod probe;
pub mod read_request;
pub mod reply;
pub mod request;
pub mod request_check;
pub mod resend;
pub mod rewind;
pub mod snapshot;
pub mod unfinished;
pub mod words;

pub use dialect::Dialect;
pub use json::Json;
pub use object::RawJson;
pub use pipeline::Pipeline;
