//! Threads: which earlier exchange each request goes on from, what it adds, and what that shows of the client.

pub mod added;
mod candidate;
mod chain;
pub mod link;
pub mod observed;
pub mod result;
pub mod tracker;
pub mod tree;
mod turns;
