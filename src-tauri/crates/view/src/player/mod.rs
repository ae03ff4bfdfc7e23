//! All that the player draws, worked out ahead, since the file that it comes in has no Rust.
//!
//! A *moment* of a request is how many of its events have arrived, and one more once it has ended. Whatever grows is
//! given once, in full, with how much of it there is at each moment. So the data is in proportion to the streams.

pub mod call;
pub mod file;
pub mod prose;
pub mod request;
mod track;
