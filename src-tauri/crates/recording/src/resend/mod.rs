//! Resending: the request that is sent again, its variants, and what each reply came to.

pub mod file;
pub mod original;
pub mod trial;
pub mod variant;
