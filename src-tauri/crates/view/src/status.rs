//! A state in a few words, with the tone that it is drawn in.

use blockstop_wire::unfinished::Unfinished;
use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Status {
    pub tone: Tone,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Live,
    Asking,
    Good,
    Bad,
    Quiet,
}

impl Status {
    pub fn new(tone: Tone, text: impl Into<String>) -> Self {
        Self { tone, text: text.into() }
    }
}

/// What to call the result of a call that its tool did not finish.
pub(crate) fn result_caption(why: Unfinished) -> String {
    format!("Result ({})", why.name())
}
