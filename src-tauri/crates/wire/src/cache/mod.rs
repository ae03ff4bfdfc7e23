//! Prompt caches: what a request's cached prefix is made of, and why a later request missed it.

mod miss;
mod prefix;

pub use miss::{CacheMiss, CachedRequest};
pub use prefix::{CachePrefix, PrefixChange};
