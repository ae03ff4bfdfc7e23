//! A capture read as conversations: its threads, with what is no part of them set apart, and its totals.

pub mod exchange;
pub mod outline;
pub mod rows;
pub mod totals;
