//! The reply so far, and how it ended.

use serde::Serialize;

use super::block::{Block, BlockBody};
use super::call::Call;
use crate::event::{ProviderError, Stop, StopKind, Terminator, Usage};
use crate::finding::{Code, Finding, Severity};
use crate::input::{CutReason, Verdict};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub id: Option<String>,
    pub model: Option<String>,
    /// In the order they opened. A block's position here is its local key.
    pub blocks: Vec<Block>,
    pub usage: Usage,
    pub stop: Option<Stop>,
    pub terminator: Option<Terminator>,
    pub error: Option<ProviderError>,
    /// Why reading was given up, if a size limit was passed.
    pub refused: Option<String>,
    /// A frame failed its checksum, so the stream ends there.
    pub corrupt: bool,
    /// The user ended it before its stop reason, so what it lacks is nobody's fault.
    pub was_stopped: bool,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Finished,
    Dropped,
    Error,
}

impl Reply {
    pub fn ending(&self) -> Ending {
        if self.error.is_some() {
            Ending::Error
        } else if self.refused.is_none() && (self.stop.is_some() || self.terminator.is_some()) {
            Ending::Finished
        } else {
            Ending::Dropped
        }
    }

    /// Whether its events are in a format that no decoder reads, so that nothing is known of how it ended.
    pub fn is_undecoded(&self) -> bool {
        self.error.is_none() && self.findings.iter().any(|finding| finding.code == Code::NotDecoded)
    }

    /// How a finished reply stopped.
    pub fn stop_kind(&self) -> Option<StopKind> {
        let implied = if self.terminator == Some(Terminator::Done) { StopKind::Answered } else { StopKind::Other };
        (self.ending() == Ending::Finished).then(|| self.stop.as_ref().map_or(implied, |stop| stop.kind))
    }

    /// The text of all text blocks, with no separators.
    pub fn text(&self) -> String {
        self.texts().map(|(_, text)| text).collect()
    }

    /// Each text block that stands, with its position.
    pub fn texts(&self) -> impl Iterator<Item = (usize, &str)> {
        self.blocks.iter().enumerate().filter_map(|(position, block)| match &block.body {
            BlockBody::Text(text) if !block.void => Some((position, text.as_str())),
            _ => None,
        })
    }

    /// Whether it says anything but white space.
    pub fn has_text(&self) -> bool {
        self.texts().any(|(_, text)| !text.trim().is_empty())
    }

    /// Each call, void ones too, with the position of its block.
    pub fn calls(&self) -> impl DoubleEndedIterator<Item = (usize, &Call)> {
        self.blocks.iter().enumerate().filter_map(|(position, block)| Some((position, block.call()?)))
    }

    /// The calls that are ours to answer.
    pub fn client_calls(&self) -> impl DoubleEndedIterator<Item = (usize, &Call)> {
        (0..self.blocks.len()).filter_map(|position| Some((position, self.client_call(position)?)))
    }

    pub fn client_call(&self, position: usize) -> Option<&Call> {
        self.blocks.get(position).filter(|block| !block.void)?.call().filter(|call| !call.server)
    }

    /// For each call, the position of the first block among the calls that were open together with it.
    pub fn call_groups(&self) -> Vec<usize> {
        let (mut group, mut busy_until) = (0, 0);
        let groups = self.calls().map(|(position, _)| {
            let block = &self.blocks[position];
            if block.opened.place.event >= busy_until {
                group = position;
            }
            busy_until = busy_until.max(block.closed.map_or(u32::MAX, |closed| closed.place.event + 1));
            group
        });
        groups.collect()
    }

    /// Whether this call is cut only because the user stopped the reply.
    pub fn is_stopped_in(&self, call: &Call) -> bool {
        self.was_stopped
            && match call.verdict {
                Some(Verdict::Cut(CutReason::NeverClosed)) => true,
                // Only what would have followed could have shown that an empty input was whole.
                Some(Verdict::Cut(CutReason::Unfinished)) => call.raw.as_str().is_empty(),
                _ => false,
            }
    }

    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Error)
    }
}
