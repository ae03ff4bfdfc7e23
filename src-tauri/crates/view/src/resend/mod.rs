//! A resend: its variants side by side, how each differs from the recording, and what more would cost.

pub mod card;
pub mod differences;
pub mod estimate;
pub mod form;
mod rate;
