//! A request as people read it: its tools, system prompt, messages and settings, with what changed since an earlier one
//! marked in place. It is worked out once, and `lines` lays out only what is unfolded.

mod align;
mod parts;
pub mod request;
pub mod rows;
mod texts;
