//! The chat as a flat list of things to draw: the current branch of history, with the failed exchanges
//! beside it, then the exchange that is live.

pub mod edits;
pub mod entry;
pub mod find;
pub mod live;
pub mod stored;
