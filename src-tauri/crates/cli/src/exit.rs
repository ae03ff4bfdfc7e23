//! How a command ends.

pub const EXIT_STATUS: &str =
    "Exit status: 0 all well; 1 the stream or the turn failed; 2 wrong usage or unreadable input.";

/// The exit status. Of several, the worst stands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Well,
    Failed,
    Unusable,
    /// That of a program that was run.
    Of(i32),
}

impl Exit {
    pub fn status(self) -> i32 {
        match self {
            Self::Well => 0,
            Self::Failed => 1,
            Self::Unusable => 2,
            Self::Of(status) => status,
        }
    }
}

/// Why a command could not do its work.
pub type Outcome = Result<Exit, Box<dyn std::error::Error>>;
