//! What one request of a resend came to. It is stored as it serialises, so that comparing variants decodes nothing.

use blockstop_wire::event::StopKind;
use blockstop_wire::finding::{Code, Finding, Severity};
use blockstop_wire::input::{Verdict, readable};
use blockstop_wire::reply::Reply;
use blockstop_wire::words::{excerpt, without_cut_word};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::variant::VariantId;
use crate::exchange::Exchange;
use crate::failure::{ExchangeFailure, Provider, explain_failure};
use crate::recording::CloseReason;

const EXCERPT_CHARS: usize = 240;
const MOST_CALLS: usize = 20;
/// Warnings after which a client has no reply that it can use.
const SPOILING: [Code; 8] = [
    Code::CallAsText,
    Code::UnknownTool,
    Code::MarkupLeaked,
    Code::EncodedTwice,
    Code::Runaway,
    Code::InputRepeated,
    Code::Refusal,
    Code::AbnormalStop,
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub variant: VariantId,
    /// The name and the base URL of the connection that it went to.
    pub service: String,
    pub base_url: String,
    pub outcome: Outcome,
    /// Its warnings and errors, each code once and the gravest first.
    pub findings: Vec<(Code, String)>,
    /// Its calls, or with none its text.
    pub outputs: Vec<Output>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Open,
    Valid,
    /// It is healthy, but has no call where the recorded reply had one.
    NoCall,
    Broken,
    /// It is healthy, but lacks the call that its tool choice demands.
    CallMissing,
    /// The server refused the request, or was not reached.
    NoReply {
        cause: String,
        retryable: bool,
    },
    /// It was sent again after a wait.
    RateLimited,
    Stopped,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    /// `None` for text.
    pub call: Option<OutputCall>,
    pub excerpt: String,
    /// The same for two that differ only in spacing or in the order of their keys.
    pub digest: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OutputCall {
    pub name: String,
    pub block: usize,
    pub is_broken: bool,
}

/// Whether a reply should have a call.
pub enum CallExpected {
    No,
    AsRecorded,
    /// With the tool, if it must be that one.
    Demanded(Option<String>),
}

impl Outcome {
    /// Whether the model answered, so that it counts towards a rate.
    pub fn is_reply(&self) -> bool {
        matches!(self, Self::Valid | Self::NoCall | Self::Broken | Self::CallMissing)
    }

    pub fn is_broken(&self) -> bool {
        matches!(self, Self::Broken | Self::CallMissing)
    }
}

impl Trial {
    pub fn open(variant: VariantId, service: &str, base_url: &str) -> Self {
        let (service, base_url) = (service.into(), base_url.into());
        Self { variant, service, base_url, outcome: Outcome::Open, findings: Vec::new(), outputs: Vec::new() }
    }

    /// For an exchange that has closed.
    pub fn ended(self, exchange: &Exchange, model: &str, expected: &CallExpected) -> Self {
        let reply = exchange.reply();
        let failure = explain_failure(exchange, 1, Provider { service: &self.service, model });
        let has_begun = !reply.blocks.is_empty()
            || reply.stop.is_some()
            || reply.findings.iter().any(|finding| finding.code == Code::MalformedCall);
        let has_call =
            |wanted: Option<&str>| reply.calls().any(|(_, call)| wanted.is_none_or(|name| name == call.name));
        let is_empty = !reply.has_text() && !has_call(None);
        let outcome = match (failure, expected) {
            (Some(_), _) if exchange.recording.close == Some(CloseReason::Stopped) => Outcome::Stopped,
            (Some(failure), _) if failure.is_rate_limit && failure.retryable => Outcome::RateLimited,
            (Some(ExchangeFailure { cause, retryable, .. }), _) if !has_begun => Outcome::NoReply { cause, retryable },
            (Some(_), _) if is_empty => Outcome::Broken,
            _ if reply.findings.iter().any(spoils) => Outcome::Broken,
            _ if reply.stop_kind() == Some(StopKind::Calls) && !has_call(None) => Outcome::Broken,
            (_, CallExpected::Demanded(name)) if !has_call(name.as_deref()) => Outcome::CallMissing,
            (_, CallExpected::AsRecorded) if !has_call(None) => Outcome::NoCall,
            _ => Outcome::Valid,
        };
        if !outcome.is_reply() {
            return Self { outcome, ..self };
        }
        Self { outcome, findings: findings_of(reply), outputs: outputs_of(reply), ..self }
    }
}

fn spoils(finding: &Finding) -> bool {
    let is_grave = finding.severity == Severity::Error && !finding.code.is_about_request();
    is_grave || finding.severity == Severity::Warning && SPOILING.contains(&finding.code)
}

fn findings_of(reply: &Reply) -> Vec<(Code, String)> {
    let mut odd: Vec<_> = reply.findings.iter().filter(|finding| finding.severity > Severity::Note).collect();
    odd.sort_by_key(|finding| !spoils(finding));
    let mut findings: Vec<(Code, String)> = Vec::new();
    for finding in odd {
        if findings.iter().all(|(code, _)| *code != finding.code) {
            findings.push((finding.code, short(&finding.message)));
        }
    }
    findings
}

fn outputs_of(reply: &Reply) -> Vec<Output> {
    let calls = reply.client_calls().take(MOST_CALLS).map(|(block, call)| {
        let input = call.verdict.as_ref().and_then(Verdict::input).map(|input| input.json());
        let is_broken = reply.findings.iter().any(|finding| finding.block == Some(block) && spoils(finding));
        let sorted = input.and_then(|input| input.read::<Value>()).map(|mut value| {
            value.sort_all_objects();
            value.to_string()
        });
        Output {
            excerpt: short(&input.map_or(call.raw.as_str().into(), readable)),
            digest: digest(sorted.as_deref().unwrap_or(call.raw.as_str())),
            call: Some(OutputCall { name: excerpt(call.label(), 80), block, is_broken }),
        }
    });
    let calls: Vec<_> = calls.collect();
    if !calls.is_empty() {
        return calls;
    }
    let text = reply.text();
    vec![Output { call: None, excerpt: short(&text), digest: digest(text.trim()) }]
}

fn short(text: &str) -> String {
    without_cut_word(excerpt(text, EXCERPT_CHARS))
}

fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..8])
}
