//! Calls and streams beyond the plain function call: freeform ones, other hosts' envelopes, and what breaks SDKs.

#![allow(clippy::unwrap_used)]

mod envelopes;
mod freeform;
mod gemini;
mod offered;
mod ollama;
mod optional_ids;
mod sdk_breaks;
mod streams;
mod usage;
