//! What an exchange assembled. A reply is data even when it failed: the partial blocks stay.

mod assemble;
mod assembled;
mod block;
mod call;
mod joined;
mod log;
mod mistakes;

pub(crate) use assemble::Assembler;
pub use assembled::{Ending, Reply};
pub use block::{Block, BlockBody};
pub use call::{Call, Fragment, Quirk};
pub use joined::JoinedText;
pub use log::{EventStamp, LoggedEvent};
pub use mistakes::{Mistake, NaiveParse, mistakes};
