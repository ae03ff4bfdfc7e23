//! Pages of lines. The window asks for the lines it can see, at its width in columns, so drawing costs
//! the same for a 30 MB input as for a short one.
//!
//! A layout is the list of places where lines start. It is extended as its text grows, never redone, and an earlier
//! moment uses the start of it.

mod bytes;
mod diff;
pub mod events;
pub mod growing;
pub mod page;
pub mod pages;
pub mod request;
mod text;
mod tree;
pub mod values;
pub mod wrap;
