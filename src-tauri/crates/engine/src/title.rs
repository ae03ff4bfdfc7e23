//! The title that a user gives to a conversation or a capture.

use blockstop_wire::words::excerpt;

use crate::error::{Error, Result};

const MOST_CHARS: usize = 200;

pub fn checked_title(typed: &str) -> Result<String> {
    if typed.trim().is_empty() {
        return Err(Error::Setting("The title is empty.".into()));
    }
    Ok(excerpt(typed, MOST_CHARS))
}
