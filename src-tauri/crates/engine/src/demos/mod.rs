//! The user's own demos: making them, and the folder that they are kept in.

pub mod draft;
pub mod library;
pub mod maker;
pub mod threads;
