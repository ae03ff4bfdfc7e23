//! Ids for the calls of APIs that need none. They can be told from a provider's, so that none is sent as one or looked
//! for in a client's request.

use std::fmt::Display;

const PREFIX: &str = "no-id-";

pub(crate) fn made_up(serial: impl Display) -> String {
    format!("{PREFIX}{serial}")
}

pub fn is_made_up(id: &str) -> bool {
    id.starts_with(PREFIX)
}
