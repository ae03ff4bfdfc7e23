//! One response that was found in a file.

use std::collections::BTreeMap;

use blockstop_wire::finding::{Code, Finding};
use blockstop_wire::pipeline::DecodedResponse;
use blockstop_wire::reply::Ending;

use crate::call_run::CallRun;
use crate::exchange::Exchange;
use crate::origin::{FileOrigin, FilePlace};
use crate::recording::Recording;
use crate::summary::ExchangeSummary;
use crate::thread::link::ThreadStep;

pub struct Imported {
    pub decoded: DecodedResponse,
    /// Its position in a HAR or `.blockstop` file, from 0.
    pub entry: Option<usize>,
    /// Its source is empty unless the file names it.
    pub summary: ExchangeSummary,
    /// It names earlier responses by their entry or, in a file that has none, by their position.
    pub step: ThreadStep<usize>,
    /// `None` for a `.blockstop` file.
    pub origin: Option<FileOrigin>,
    /// It is a request alone or to no model, or its response was not decoded.
    pub lacks_response: bool,
    pub kept: Option<SavedExchange>,
}

/// What the store takes, without credentials.
pub struct SavedExchange {
    pub recording: Recording,
    /// The request's body, if the file had it.
    pub request: String,
    pub runs: BTreeMap<usize, CallRun>,
}

impl SavedExchange {
    pub fn of(recording: Recording, request: String) -> Self {
        Self { recording, request, runs: BTreeMap::new() }
    }
}

impl Imported {
    pub fn of(exchange: Exchange, request: String, keep: Keep) -> Self {
        let summary = match keep {
            Keep::Replies => ExchangeSummary::of("", &exchange),
            Keep::Recordings => ExchangeSummary::priced("", &exchange),
        };
        let lacks_response = exchange.is_unjudged();
        let Exchange { pipeline, recording, runs, .. } = exchange;
        let origin = recording.origin.clone();
        let kept = (keep == Keep::Recordings).then_some(SavedExchange { recording, request, runs });
        Self {
            decoded: pipeline.into_last(),
            entry: None,
            summary,
            step: ThreadStep::default(),
            origin,
            lacks_response,
            kept,
        }
    }

    /// A response of `bytes` that came with no request.
    pub fn bare(decoded: DecodedResponse, bytes: usize, origin: FileOrigin) -> Self {
        let summary = ExchangeSummary::of_reply("", &decoded.reply, bytes);
        let origin = Some(origin);
        Self { decoded, entry: None, summary, step: ThreadStep::default(), origin, lacks_response: false, kept: None }
    }

    /// `None` if the file does not show how the response ended.
    pub fn ending(&self) -> Option<Ending> {
        let reply = &self.decoded.reply;
        let is_unseen = reply.ending() == Ending::Dropped && self.summary.findings.contains(&Code::PrintedInPart);
        (!self.lacks_response && !reply.is_undecoded() && !is_unseen).then(|| reply.ending())
    }

    /// The line of the file at which it starts.
    pub fn line(&self) -> Option<u32> {
        Some(self.origin.as_ref()?.place(0)?.line)
    }

    /// Where the event that a finding points at stands in the file, if that is not simply its place in the body.
    pub fn place_of(&self, finding: &Finding) -> Option<FilePlace> {
        self.origin.as_ref().filter(|_| finding.code.has_place())?.place(finding.place.byte)
    }

    pub fn summary_in(&self, file: &str) -> ExchangeSummary {
        let source = match (self.summary.source.as_str(), self.entry) {
            ("", _) if let Some(line) = self.line() => format!("line {line} of {file}"),
            ("", Some(entry)) => format!("entry {entry} of {file}"),
            ("", None) => file.to_owned(),
            (name, _) => name.to_owned(),
        };
        ExchangeSummary { source, ..self.summary.clone() }
    }
}

/// Whether each response's bytes are wanted, as well as what they decode to.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Replies,
    Recordings,
}

/// Takes a response, and says whether to go on.
pub type OnImported<'a> = &'a mut dyn FnMut(Imported) -> bool;
