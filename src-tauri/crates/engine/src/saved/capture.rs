//! Captures: named lists of recordings that came from a tap, an import or a resend.

use blockstop_recording::id::ExchangeId;
use blockstop_recording::resend::trial::Trial;
use blockstop_recording::summary::ExchangeSummary;
use blockstop_recording::thread::link::Link;
use blockstop_recording::thread::tree::RunEntry;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::id::{CaptureId, ConversationId};

#[derive(Debug, Serialize, TS)]
pub struct Capture {
    pub id: CaptureId,
    pub name: String,
    /// Milliseconds since 1970.
    pub created_at: i64,
    pub responses: u32,
    /// How many of them were to a model.
    pub requests: u32,
    pub broken: u32,
    /// Where its tap forwarded to, if it came from one.
    pub upstream: Option<String>,
    pub is_resend: bool,
    /// A tap or a resend is recording into it, in this program or another.
    pub running: bool,
    /// How many of its exchanges the disk budget has removed.
    #[serde(skip)]
    #[ts(skip)]
    pub removed: usize,
    /// What the disk budget has done to it, or what else went wrong.
    pub notices: Vec<String>,
}

/// One recording of a capture.
pub struct Captured {
    pub id: ExchangeId,
    /// Its capture's revision when it last changed.
    pub revision: i64,
    pub pinned: bool,
    pub summary: ExchangeSummary,
    /// `None` until the threads of a capture in an older format have been found.
    pub link: Option<Link<ExchangeId>>,
    /// `None` unless its capture is a resend.
    pub trial: Option<Trial>,
}

impl Captured {
    pub fn entry(&self) -> RunEntry<'_> {
        RunEntry { id: self.id, link: self.link.unwrap_or_default(), summary: &self.summary }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum RecordingSet {
    One(ExchangeId),
    Capture(CaptureId),
    /// Its exchanges, from all branches.
    Conversation(ConversationId),
}
