//! One response in a line, and many in a few. The window's table and `blockstop inspect` count alike.

use std::collections::HashMap;

use blockstop_wire::event::Usage;
use blockstop_wire::finding::{Code, Severity};
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::{Ending, Reply};
use blockstop_wire::words::{count, excerpt};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::cost::{Cost, estimate};
use crate::exchange::Exchange;
use crate::recording::CloseReason;

/// It is stored, so that listing a capture decodes nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
pub struct ExchangeSummary {
    /// Such as `request 4` or `entry 3 of agent.har`.
    pub source: String,
    /// Milliseconds since 1970, or 0 if that is not known.
    pub started_at: i64,
    /// The model or, for an exchange that is no model's reply, its method and path.
    pub model: String,
    pub calls: Vec<(String, CallState)>,
    pub bytes: usize,
    /// The stop reason, `dropped`, `error` or an HTTP status. `None` while it streams.
    pub ending: Option<String>,
    /// Each code once, the gravest first.
    #[ts(type = "string[]")]
    pub findings: Vec<Code>,
    /// It has an error or an invalid call, or shows the client mishandling a call.
    pub broken: bool,
    /// It has a warning or worse.
    pub odd: bool,
    /// It asks for no reply, like a list of models.
    #[serde(default)]
    pub is_non_model: bool,
    /// From the request to the end of the response, or 0 if that is not known.
    #[serde(default)]
    pub micros: u64,
    #[serde(default)]
    #[ts(skip)]
    pub usage: Usage,
    #[serde(default)]
    #[ts(skip)]
    pub cost: Option<Cost>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CallState {
    Open,
    Valid,
    Cut,
    Invalid,
    /// Valid JSON that fails its schema.
    Mismatched,
}

impl CallState {
    pub fn is_broken(self) -> bool {
        !matches!(self, Self::Open | Self::Valid)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Valid => "valid",
            Self::Cut => "cut",
            Self::Invalid => "invalid",
            Self::Mismatched => "mismatched",
        }
    }
}

impl ExchangeSummary {
    /// Of a reply that has ended.
    pub fn of_reply(source: &str, reply: &Reply, bytes: usize) -> Self {
        let mut findings: Vec<_> = reply.findings.iter().collect();
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let mut codes = Vec::new();
        for finding in &findings {
            if !codes.contains(&finding.code) {
                codes.push(finding.code);
            }
        }
        let mismatched: Vec<_> =
            findings.iter().filter(|found| found.code == Code::SchemaMismatch).map(|found| found.block).collect();
        let calls = reply.calls().map(|(block, call)| {
            let state = match call.verdict {
                None => CallState::Open,
                Some(_) if reply.is_stopped_in(call) => CallState::Open,
                Some(Verdict::Valid(_)) if mismatched.contains(&Some(block)) => CallState::Mismatched,
                Some(Verdict::Valid(_)) => CallState::Valid,
                Some(Verdict::Cut(_)) => CallState::Cut,
                Some(Verdict::Invalid(_)) => CallState::Invalid,
            };
            (excerpt(call.label(), 80), state)
        });
        let ending = match reply.ending() {
            _ if codes.contains(&Code::NotDecoded) => "not decoded",
            Ending::Dropped if codes.contains(&Code::PrintedInPart) => "not shown",
            Ending::Finished => reply.stop.as_ref().map_or("finished", |stop| &stop.word),
            Ending::Dropped if reply.is_undecoded() => "not decoded",
            Ending::Dropped if reply.was_stopped => "stopped",
            Ending::Dropped => "dropped",
            Ending::Error => "error",
        };
        Self {
            source: source.to_owned(),
            model: excerpt(reply.model.as_deref().unwrap_or_default(), 80),
            calls: calls.collect(),
            bytes,
            ending: Some(excerpt(ending, 40)),
            broken: reply.has_errors() || codes.iter().any(|code| code.blames_client() || *code == Code::InputRepeated),
            odd: reply.was_stopped || findings.first().is_some_and(|gravest| gravest.severity > Severity::Note),
            findings: codes,
            usage: reply.usage,
            ..Self::default()
        }
    }

    pub fn of(source: &str, exchange: &Exchange) -> Self {
        let recording = &exchange.recording;
        let mut summary = Self {
            started_at: recording.started_at,
            is_non_model: exchange.is_non_model_request(),
            micros: recording.chunks.last().map_or(0, |last| last.micros),
            ..Self::of_reply(source, exchange.reply(), recording.body.len())
        };
        if summary.is_non_model {
            summary.model = excerpt(&format!("{} {}", recording.sent.method, recording.sent.path()), 80);
        } else if summary.model.is_empty() {
            let model = exchange.request.as_ref().and_then(|request| request.model.clone());
            summary.model = excerpt(&model.or_else(|| recording.sent.model_in_path()).unwrap_or_default(), 80);
        }
        if let Some(head) = recording.head.as_ref().filter(|head| !head.is_success() || summary.is_non_model) {
            summary.ending = Some(format!("HTTP {}", head.status));
            summary.odd |= !summary.is_non_model;
        }
        if exchange.request.as_ref().is_some_and(|request| request.is_warm_up) && !summary.odd {
            summary.ending = Some("warm-up".into());
        }
        if recording.close == Some(CloseReason::NotSaved) {
            summary.ending = Some("no reply".into());
        }
        Self { ending: summary.ending.filter(|_| recording.close.is_some()), ..summary }
    }

    /// With its cost, which takes the catalogue of prices.
    pub fn priced(source: &str, exchange: &Exchange) -> Self {
        Self { cost: estimate(exchange, &exchange.reply().usage), ..Self::of(source, exchange) }
    }
}

#[derive(Debug, Default)]
pub struct CaptureTally {
    pub responses: usize,
    pub broken: usize,
    /// In how many responses each occurs.
    findings: HashMap<Code, usize>,
    /// How many calls each tool has in each state.
    tools: HashMap<String, [usize; 5]>,
}

#[derive(Debug, Serialize, TS)]
pub struct TallyGroup {
    pub name: String,
    /// Responses for a finding, and calls for a tool.
    pub count: usize,
    pub bad: bool,
    /// Such as `2 responses`, or `14 calls: 1 cut`.
    pub text: String,
}

impl CaptureTally {
    pub fn add(&mut self, summary: &ExchangeSummary) {
        self.responses += 1;
        self.broken += usize::from(summary.broken);
        summary.findings.iter().for_each(|code| *self.findings.entry(*code).or_default() += 1);
        for (name, state) in &summary.calls {
            self.tools.entry(name.clone()).or_default()[*state as usize] += 1;
        }
    }

    pub fn by_finding(&self) -> Vec<TallyGroup> {
        sorted(self.findings.iter().map(|(code, &responses)| TallyGroup {
            name: code.name().into(),
            count: responses,
            bad: code.severity() == Severity::Error || code.blames_client(),
            text: count(responses, "response"),
        }))
    }

    pub fn by_tool(&self) -> Vec<TallyGroup> {
        sorted(self.tools.iter().map(|(name, states)| {
            let broken = [CallState::Cut, CallState::Invalid, CallState::Mismatched]
                .map(|state| (states[state as usize], state));
            let broken: Vec<_> = broken
                .iter()
                .filter(|(calls, _)| *calls > 0)
                .map(|(calls, state)| format!("{calls} {}", state.name()))
                .collect();
            let (calls, bad) = (states.iter().sum(), !broken.is_empty());
            let text = format!("{}{}{}", count(calls, "call"), if bad { ": " } else { "" }, broken.join(", "));
            TallyGroup { name: name.clone(), count: calls, bad, text }
        }))
    }
}

fn sorted(groups: impl Iterator<Item = TallyGroup>) -> Vec<TallyGroup> {
    let mut groups: Vec<_> = groups.collect();
    groups.sort_by(|a, b| (b.bad, b.count, &a.name).cmp(&(a.bad, a.count, &b.name)));
    groups
}
