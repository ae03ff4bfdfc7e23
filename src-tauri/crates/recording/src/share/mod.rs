//! What may be shown to a stranger: replies, prompts, results and findings, without the request that they came with.

pub mod exchange;
pub mod filter;
pub mod setup;
