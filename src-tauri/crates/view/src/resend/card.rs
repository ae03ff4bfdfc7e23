//! One variant's replies from one connection: how many broke, how, and what they held.

use std::cmp::Reverse;

use blockstop_recording::id::ExchangeId;
use blockstop_recording::resend::trial::{Outcome, Output, Trial};
use blockstop_recording::resend::variant::VariantId;
use blockstop_recording::summary::ExchangeSummary;
use blockstop_recording::units::duration;
use blockstop_wire::words::count;
use indexmap::IndexMap;
use serde::Serialize;
use ts_rs::TS;

use super::rate::Rate;
use crate::spending::{Spending, SpendingView};
use crate::status::{Status, Tone};

const MOST_TILES: usize = 200;
const MOST_OUTPUTS: usize = 30;

#[derive(Clone, Copy)]
pub struct TrialRow<'a> {
    pub id: ExchangeId,
    pub summary: &'a ExchangeSummary,
    pub trial: &'a Trial,
}

/// What is known of a variant besides its replies.
pub struct VariantFacts {
    pub id: VariantId,
    pub label: String,
    pub model: String,
    /// How many of its requests have yet to start.
    pub unsent: u32,
    /// Its last batch did not send them all, since they got no reply.
    pub is_given_up: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct VariantCard {
    pub key: String,
    pub variant: VariantId,
    pub label: String,
    /// Its model and connection.
    pub about: String,
    pub broken: usize,
    /// Those that count towards its rate.
    pub replies: usize,
    /// Such as `Likely 18% to 57%`.
    pub likely: Option<String>,
    pub comparison: Option<Status>,
    /// The median time of a reply.
    pub time: Option<String>,
    pub spending: Option<SpendingView>,
    /// The latest.
    pub tiles: Vec<ReplyTile>,
    pub unsent: u32,
    /// The most frequent first.
    pub findings: Vec<FindingGroup>,
    /// What else happened.
    pub notes: Vec<String>,
    /// The most frequent first.
    pub outputs: Vec<OutputGroup>,
    /// How many more kinds of output there are.
    pub other_outputs: usize,
}

#[derive(Debug, Serialize, TS)]
pub struct ReplyTile {
    pub exchange: ExchangeId,
    pub status: Status,
    pub has_calls: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct FindingGroup {
    /// A finding's code, or what the replies lacked.
    pub name: String,
    pub count: usize,
    pub tone: Tone,
    /// The most frequent wording, and a reply that has it.
    pub message: String,
    pub exchange: ExchangeId,
}

#[derive(Debug, Serialize, TS)]
pub struct OutputGroup {
    /// `None` for a reply with no call.
    pub tool: Option<String>,
    pub excerpt: String,
    pub count: usize,
    pub tone: Tone,
    /// The first that has it.
    pub exchange: ExchangeId,
    pub block: Option<usize>,
}

impl VariantCard {
    /// Replies from different connections are never counted together. `rows` are in the order of their sending.
    pub fn all(variants: &[VariantFacts], rows: &[TrialRow]) -> Vec<Self> {
        let mut cards = Vec::new();
        for facts in variants {
            let own: Vec<_> = rows.iter().filter(|row| row.trial.variant == facts.id).copied().collect();
            let latest = own.last().map(|row| row.trial.base_url.as_str());
            if latest.is_none() {
                cards.push(Self::of(facts, &[], true));
            }
            for (url, rows) in grouped(own.iter().map(|row| (row.trial.base_url.as_str(), *row))) {
                // A connection that never answered is forgotten once another has been tried.
                if Some(url) == latest || rows.iter().any(|row| row.trial.outcome.is_reply()) {
                    cards.push(Self::of(facts, &rows, Some(url) == latest));
                }
            }
        }
        if let Some((first, others)) = cards.split_first_mut() {
            for card in others {
                card.comparison = card.rate().zip(first.rate()).map(|(rate, first)| rate.beside(first));
            }
        }
        cards
    }

    fn of(facts: &VariantFacts, rows: &[TrialRow], is_latest: bool) -> Self {
        let (service, url) =
            rows.last().map_or_default(|row| (row.trial.service.as_str(), row.trial.base_url.as_str()));
        let replies: Vec<_> = rows.iter().filter(|row| row.trial.outcome.is_reply()).copied().collect();
        let mut times: Vec<_> = replies.iter().map(|row| row.summary.micros).collect();
        times.sort_unstable();
        let shown: Vec<_> = rows.iter().filter(|row| row.trial.outcome != Outcome::RateLimited).collect();
        let billed = shown.iter().filter(|row| !matches!(row.trial.outcome, Outcome::Open | Outcome::NoReply { .. }));
        let mut notes = Vec::new();
        if shown.len() < rows.len() {
            notes.push(format!("Not counted: {}.", count(rows.len() - shown.len(), "rate limit")));
        }
        if facts.is_given_up && is_latest {
            notes.push("The rest were not sent, since it kept getting no reply.".into());
        }
        let mut outputs = outputs_of(&replies);
        let other_outputs = outputs.len().saturating_sub(MOST_OUTPUTS);
        outputs.truncate(MOST_OUTPUTS);
        let about: Vec<_> = [facts.model.as_str(), service].into_iter().filter(|part| !part.is_empty()).collect();
        let card = Self {
            key: format!("{} {url}", facts.id.0),
            variant: facts.id,
            label: facts.label.clone(),
            about: about.join(" · "),
            broken: replies.iter().filter(|row| row.trial.outcome.is_broken()).count(),
            replies: replies.len(),
            likely: None,
            comparison: None,
            time: times.get(times.len() / 2).map(|above| duration(above.midpoint(times[(times.len() - 1) / 2]))),
            spending: Spending::of(billed.map(|row| (row.summary.usage, row.summary.cost))).view(),
            tiles: shown[shown.len().saturating_sub(MOST_TILES)..].iter().map(|row| ReplyTile::of(row)).collect(),
            unsent: if is_latest { facts.unsent } else { 0 },
            findings: findings_of(rows),
            notes,
            outputs,
            other_outputs,
        };
        Self { likely: card.rate().map(Rate::likely), ..card }
    }

    fn rate(&self) -> Option<Rate> {
        (self.replies > 0).then_some(Rate { broken: self.broken, replies: self.replies })
    }
}

impl ReplyTile {
    fn of(row: &TrialRow) -> Self {
        let status = outcome_status(row.trial);
        let text = format!("{}: {}", row.summary.source, status.text);
        Self { exchange: row.id, status: Status { text, ..status }, has_calls: !row.summary.calls.is_empty() }
    }
}

pub fn outcome_status(trial: &Trial) -> Status {
    match &trial.outcome {
        Outcome::Open => Status::new(Tone::Live, "streaming"),
        Outcome::Valid => Status::new(Tone::Good, "valid"),
        Outcome::Broken => Status::new(Tone::Bad, trial.findings.first().map_or("broken", |(code, _)| code.name())),
        Outcome::CallMissing => Status::new(Tone::Bad, "no call"),
        Outcome::NoCall => Status::new(Tone::Quiet, "no call"),
        Outcome::NoReply { .. } => Status::new(Tone::Quiet, "no reply"),
        Outcome::RateLimited => Status::new(Tone::Quiet, "rate limit"),
        Outcome::Stopped => Status::new(Tone::Quiet, "stopped"),
    }
}

/// In the order in which the keys first occur.
fn grouped<K: std::hash::Hash + Eq, V>(pairs: impl Iterator<Item = (K, V)>) -> IndexMap<K, Vec<V>> {
    let mut groups = IndexMap::<K, Vec<V>>::new();
    pairs.for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}

fn findings_of(rows: &[TrialRow]) -> Vec<FindingGroup> {
    let mut found = Vec::new();
    for row in rows {
        let lack = match &row.trial.outcome {
            Outcome::CallMissing => {
                Some(("no call", "It lacks the call that its tool choice demands, so it counts as broken."))
            }
            Outcome::NoCall => Some(("no call", "The recorded reply had one. This does not count as broken.")),
            Outcome::NoReply { cause, .. } => Some(("no reply", cause.as_str())),
            _ => None,
        };
        let findings = row.trial.findings.iter().map(|(code, message)| (code.name(), message.as_str()));
        found.extend(findings.chain(lack).map(|(name, message)| (name, (message, row))));
    }
    let groups = grouped(found.into_iter()).into_iter().filter_map(|(name, found)| {
        let is_bad = found.iter().all(|(_, row)| row.trial.outcome.is_broken());
        let count = found.len();
        let (message, rows) = grouped(found.into_iter()).into_iter().min_by_key(|(_, rows)| Reverse(rows.len()))?;
        let tone = if is_bad { Tone::Bad } else { Tone::Live };
        Some(FindingGroup { name: name.into(), count, tone, message: message.into(), exchange: rows.first()?.id })
    });
    let mut groups: Vec<_> = groups.collect();
    groups.sort_by_key(|group| (group.tone != Tone::Bad, Reverse(group.count)));
    groups
}

fn outputs_of(replies: &[TrialRow]) -> Vec<OutputGroup> {
    let outputs = replies.iter().flat_map(|row| row.trial.outputs.iter().map(move |output| (output, row)));
    let keyed = outputs.map(|(output, row)| {
        let call = output.call.as_ref().map(|call| (&call.name, call.is_broken));
        ((call, &output.digest), (output, row))
    });
    let groups = grouped(keyed).into_values().filter_map(|same| {
        let (Output { call, excerpt, .. }, row) = same.first()?;
        let tone = match call {
            Some(call) if call.is_broken => Tone::Bad,
            Some(_) => Tone::Good,
            None => outcome_status(row.trial).tone,
        };
        let (tool, block) = call.as_ref().map(|call| (call.name.clone(), call.block)).unzip();
        Some(OutputGroup { tool, excerpt: excerpt.clone(), count: same.len(), tone, exchange: row.id, block })
    });
    let mut groups: Vec<_> = groups.collect();
    groups.sort_by_key(|group| Reverse(group.count));
    groups
}
