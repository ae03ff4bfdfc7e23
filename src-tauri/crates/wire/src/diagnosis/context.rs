//! All that a diagnosis may draw on, and the way from a byte of a block to the event that brought it.

use crate::event::StopKind;
use crate::finding::Place;
use crate::input::{CutReason, Verdict};
use crate::reply::{Call, LoggedEvent, Reply};
use crate::request::{OfferedTool, RequestInfo};

pub struct Context<'a> {
    pub reply: &'a Reply,
    pub request: Option<&'a RequestInfo>,
    pub log: &'a [LoggedEvent],
    /// Where the stop reason or the error arrived.
    pub stopped: Place,
    /// Where the body ended.
    pub end: Place,
    /// The size of a last event that never ended.
    pub unfinished: Option<usize>,
}

impl Context<'_> {
    /// Those that the request is known to offer.
    pub fn tools(&self) -> &[OfferedTool] {
        self.request.and_then(|request| request.tools.as_deref()).unwrap_or_default()
    }

    pub fn tool(&self, name: &str) -> Option<&OfferedTool> {
        self.tools().iter().find(|tool| tool.name == name)
    }

    /// In lower case, and empty if neither side names one.
    fn model(&self) -> String {
        self.reply.model.as_deref().or_else(|| self.request?.model.as_deref()).map_or_default(str::to_lowercase)
    }

    /// Whether only its vendor serves the model, so that no user chose its tool parser or its chat template.
    pub fn is_vendors_model(&self) -> bool {
        let model = self.model();
        let name = model.rsplit('/').next().unwrap_or_default();
        // Open models that were tuned on a vendor's replies carry its name after their own.
        name.contains("anthropic.claude")
            || ["claude", "gemini", "gpt-", "o3", "o4"].iter().any(|start| name.starts_with(start))
                && !name.contains("oss")
    }

    pub fn ended_normally(&self) -> bool {
        self.reply.stop_kind().is_some_and(StopKind::is_whole)
    }

    /// Whether a call's block closed in mid-JSON although the stop reason says that all is well.
    pub fn is_cut_unannounced(&self, call: &Call) -> bool {
        self.ended_normally() && call.verdict == Some(Verdict::Cut(CutReason::Unfinished)) && !call.final_differs
    }

    /// The request's output limit, if the count of tokens shows that it was reached whatever the stop reason says.
    pub fn hidden_limit(&self) -> Option<u64> {
        let (used, limit) = self.reply.usage.output.zip(self.request?.max_tokens).filter(|_| self.ended_normally())?;
        // The provider's own tools may take the count past the limit without any harm, and so may reasoning.
        let is_cut = || self.reply.client_calls().next_back().is_some_and(|(_, call)| self.is_cut_unannounced(call));
        let reached = used == limit || used > limit && is_cut();
        (reached && !self.reply.calls().any(|(_, call)| call.server)).then_some(limit)
    }

    /// Where a block stopped, or else where the body did.
    pub fn closed(&self, position: usize) -> Place {
        self.reply.blocks[position].closed.map_or(self.end, |closed| closed.place)
    }

    /// The event that brought this byte of a block's text or raw input.
    pub fn place_of(&self, position: usize, byte: usize) -> Place {
        let block = &self.reply.blocks[position];
        let place = match block.call() {
            Some(call) => call.fragments.get(call.fragment_at(byte)).map(|fragment| fragment.place),
            None => {
                let event = block.arrivals.get(block.piece_at(byte));
                event.and_then(|event| Some(self.log.get(*event as usize)?.moment(*event).place))
            }
        };
        place.unwrap_or_else(|| self.closed(position))
    }
}
