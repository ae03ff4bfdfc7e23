//! A conversation's options, kept under a name.

use super::options::ChatOptions;
use crate::id::SetupId;

#[derive(Clone, Debug)]
pub struct SavedSetup {
    pub id: SetupId,
    pub name: String,
    pub options: ChatOptions,
}
