//! Recordings, and all that can be made of them with no socket, runtime or database: exchanges, redaction, the
//! `.blockstop` file, importers and demos.

pub mod arrival;
pub mod branch;
pub mod bundle;
pub mod call_run;
pub mod clock;
pub mod cost;
pub mod decompress;
pub mod demo;
pub mod demo_model;
mod diagnosis;
pub mod exchange;
pub mod failure;
pub mod form;
pub mod har;
pub mod headers;
pub mod id;
pub mod import;
pub mod message_tree;
pub mod notice;
pub mod origin;
pub mod playback;
pub mod recording;
pub mod redact;
pub mod resend;
mod saved_form;
pub mod schema;
pub mod share;
pub mod summary;
pub mod thread;
pub mod tool_use;
pub mod units;
pub mod untrusted;
