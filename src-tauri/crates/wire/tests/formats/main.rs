//! Calls and streams beyond the plain function call: freeform ones, other hosts' envelopes, and what breaks SDKs.

#![allow(clippy::unwrap_used)]

mod envelopes;
mod freeform;
mod offered;
mod sdk_breaks;
mod streams;
