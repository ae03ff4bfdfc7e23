//! Results that stand in for a tool's own, because the call was denied, never run or stopped.
//!
//! An API has only its error flag for these, so in history and in a request only their words tell them from a failure.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unfinished {
    Denied,
    NotRun,
    /// By the user, after it had started.
    Stopped,
}

pub const DENIED_BY_USER: &str = "The user denied this call, so it was not run.";
pub const DENIED_BY_SETTINGS: &str = "The user's settings deny this tool, so it was not run.";
pub const DENIED_UNATTENDED: &str = "This call needs the user, who cannot be asked, so it was denied and not run.";
pub const CANCELLED: &str = "The user cancelled this call after it had started.";
pub const TURN_STOPPED: &str = "Outcome unknown: the user stopped the turn after this call had started.";
pub const TURN_ENDED: &str = "Not run: the turn ended before this call started.";
pub const NOT_RUN: &str = "The call was not run.";

/// How such results start: ours, then Claude Code's, then Codex's.
const STARTS: [(&str, Unfinished); 14] = [
    (DENIED_BY_USER, Unfinished::Denied),
    (DENIED_BY_SETTINGS, Unfinished::Denied),
    (DENIED_UNATTENDED, Unfinished::Denied),
    (CANCELLED, Unfinished::Stopped),
    (TURN_STOPPED, Unfinished::Stopped),
    (TURN_ENDED, Unfinished::NotRun),
    (NOT_RUN, Unfinished::NotRun),
    ("No tool named \"", Unfinished::NotRun),
    ("The user doesn't want to proceed with this tool use", Unfinished::Denied),
    ("The user doesn't want to take this action", Unfinished::Denied),
    ("[Request interrupted by user", Unfinished::Stopped),
    ("exec command rejected by user", Unfinished::Denied),
    ("patch rejected by user", Unfinished::Denied),
    ("aborted by user", Unfinished::Stopped),
];

impl Unfinished {
    /// `is_error` is `None` in an API that cannot say. A success is the tool's own, whatever it reads like.
    pub fn of(text: &str, is_error: Option<bool>) -> Option<Self> {
        if is_error == Some(false) {
            return None;
        }
        let text = text.trim_start().trim_prefix("Error: ");
        match STARTS.iter().find(|(start, _)| text.starts_with(start)) {
            Some((_, kind)) => Some(*kind),
            // Our answer to a broken call starts with what is wrong with it.
            None => (text.starts_with("The input ") && text.contains(NOT_RUN)).then_some(Self::NotRun),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Denied => "denied",
            Self::NotRun => "not run",
            Self::Stopped => "stopped",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_error_that_starts_with_known_words_is_unfinished() {
        assert_eq!(Unfinished::of(TURN_STOPPED, Some(true)), Some(Unfinished::Stopped));
        assert_eq!(
            Unfinished::of(&format!("Error: {DENIED_BY_USER} Their reason: no"), None),
            Some(Unfinished::Denied)
        );
        assert_eq!(Unfinished::of("patch rejected by user", None), Some(Unfinished::Denied));
        assert_eq!(Unfinished::of(DENIED_BY_USER, Some(false)), None);
        assert_eq!(Unfinished::of("grep: aborted by user", Some(true)), None);
    }
}
