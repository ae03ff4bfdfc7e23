//! The rows of a run, as they are drawn.

use blockstop_recording::id::ExchangeId;
use blockstop_recording::summary::ExchangeSummary;
use blockstop_recording::thread::tree::{AsideKind, Extent};
use blockstop_wire::words::count;
use serde::Serialize;
use ts_rs::TS;

use super::exchange::{RunPrompt, RunReply};
use crate::status::{Status, Tone};

#[derive(Clone, Debug, Serialize, TS)]
pub struct RunRow {
    pub key: String,
    /// How many asides it lies in.
    pub depth: usize,
    pub item: RunItem,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum RunItem {
    Thread {
        title: String,
        detail: String,
    },
    Aside {
        title: &'static str,
        detail: String,
        /// What in it needs attention.
        status: Option<Status>,
        open: bool,
    },
    Exchange {
        id: ExchangeId,
        /// Changes whenever the rest may have.
        version: String,
        prompt: Option<RunPrompt>,
        reply: Option<RunReply>,
    },
}

impl RunItem {
    pub fn thread(number: usize, extent: Extent, first: &ExchangeSummary) -> Self {
        Self::Thread { title: format!("Thread {number}"), detail: detail(&first.model, extent) }
    }

    pub fn aside(kind: AsideKind, extent: Extent, first: &ExchangeSummary, open: bool) -> Self {
        let title = match kind {
            AsideKind::Subagent => "Subagent",
            AsideKind::Side if extent.requests == 1 => "Side request",
            AsideKind::Side => "Side requests",
            AsideKind::Branch => "Branch",
            AsideKind::Retried => "Failed and retried",
            AsideKind::Compaction => "Compaction",
            AsideKind::NonModel => "Not to a model",
        };
        let lead = match kind {
            AsideKind::Retried => first.ending.as_deref().unwrap_or_default(),
            AsideKind::Compaction => "a summary replaces the history",
            _ => &first.model,
        };
        let status = match extent {
            Extent { broken: broken @ 1.., .. } => Some(Status::new(Tone::Bad, format!("{broken} broken"))),
            Extent { streaming: 1.., .. } => Some(Status::new(Tone::Live, "streaming")),
            Extent { odd: odd @ 1.., .. } => Some(Status::new(Tone::Live, format!("{odd} with a warning"))),
            _ => None,
        };
        Self::Aside { title, detail: detail(lead, extent), status, open }
    }
}

fn detail(lead: &str, extent: Extent) -> String {
    let calls = (extent.calls > 0).then(|| count(extent.calls, "call"));
    let parts = [Some(count(extent.requests, "request")), calls, Some(lead.to_owned()).filter(|lead| !lead.is_empty())];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
