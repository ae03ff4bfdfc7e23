//! One exchange of a run: what its request added, and its reply with the result that each call got.

use blockstop_recording::exchange::SharedExchange;
use blockstop_recording::summary::{CallState, ExchangeSummary};
use blockstop_recording::thread::added::AddedMessages;
use blockstop_recording::thread::result::ResultExcerpt;
use blockstop_recording::units::{duration, tokens};
use blockstop_wire::call_id::is_made_up;
use blockstop_wire::finding::Severity;
use blockstop_wire::reply::Reply;
use blockstop_wire::words::{count, excerpt, list};
use serde::Serialize;
use ts_rs::TS;

use crate::call_card::{CallCard, MISMATCH, first_lines};
use crate::moment::ExchangeAt;
use crate::status::{Status, Tone};
use crate::transcript::edits::{TextFormat, update_entries};
use crate::transcript::entry::{Entry, EntryItem};
use crate::transcript::live::live_entries;

/// Past these, the rest of a reply is left to the table, which shows one at a time.
const TEXT_BYTES: usize = 8000;
const MOST_ENTRIES: usize = 40;
const MOST_FINDINGS: usize = 3;

#[derive(Clone, Debug, Serialize, TS)]
pub struct RunPrompt {
    /// What else opens the thread, such as `System prompt, 11 tools and 2 reminders`.
    pub context: Option<String>,
    pub texts: Vec<String>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct RunReply {
    /// Such as `Request 5`.
    pub name: String,
    /// Such as `0.4 s · 21.3k in · 61 out`.
    pub figures: String,
    pub streaming: bool,
    pub entries: Vec<Entry>,
    pub is_cut_short: bool,
    /// Its warnings and errors.
    pub findings: Vec<RunFinding>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct RunFinding {
    pub tone: Tone,
    pub code: &'static str,
    pub message: String,
    pub about_request: bool,
    pub block: Option<usize>,
}

/// The request that went on from a reply.
pub struct Answer<'a> {
    pub summary: &'a ExchangeSummary,
    pub results: &'a [ResultExcerpt],
}

impl RunPrompt {
    /// `None` if the request added only results.
    pub fn of(added: AddedMessages) -> Option<Self> {
        let some = |number: usize, noun| (number > 0).then(|| count(number, noun));
        let opens_thread = added.has_system || added.tools > 0;
        let parts = [
            added.has_system.then(|| "system prompt".to_owned()),
            some(added.tools, "tool"),
            some(added.reminders, "reminder").filter(|_| opens_thread),
            some(added.earlier_messages, "earlier message"),
            some(added.files, "file"),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        let context = (!parts.is_empty()).then(|| capitalised(&list(&parts)));
        (context.is_some() || !added.prompts.is_empty()).then_some(Self { context, texts: added.prompts })
    }
}

impl RunReply {
    /// The findings of `shared` are read only if its summary has any above a note.
    pub fn of(shared: &SharedExchange, summary: &ExchangeSummary, answer: Option<Answer>) -> Self {
        let exchange = shared.lock();
        let reply = exchange.reply();
        let mut fresh = live_entries(ExchangeAt::now(shared.id, &exchange));
        let mut is_cut_short = fresh.len() > MOST_ENTRIES;
        fresh.truncate(MOST_ENTRIES);
        for entry in &mut fresh {
            match &mut entry.item {
                EntryItem::Text { text, .. } | EntryItem::Thinking { text, .. } if text.len() > TEXT_BYTES => {
                    text.truncate(text.floor_char_boundary(TEXT_BYTES));
                    text.push('…');
                    is_cut_short = true;
                }
                EntryItem::Call(card) => add_outcome(card, reply, summary, answer.as_ref()),
                _ => {}
            }
        }
        let mut entries = Vec::new();
        update_entries(&mut entries, 0, fresh, TextFormat::Markdown);
        let mut findings: Vec<_> =
            reply.findings.iter().filter(|found| summary.odd && found.severity > Severity::Note).collect();
        findings.sort_by_key(|found| std::cmp::Reverse(found.severity));
        let findings = findings.into_iter().take(MOST_FINDINGS).map(|found| RunFinding {
            tone: if found.severity == Severity::Error { Tone::Bad } else { Tone::Live },
            code: found.code.name(),
            message: excerpt(&found.message, 400),
            about_request: found.code.is_about_request(),
            block: found.block.filter(|block| reply.blocks.get(*block).is_some_and(|block| block.call().is_some())),
        });
        Self {
            name: capitalised(if summary.is_non_model { &summary.model } else { &summary.source }),
            figures: figures(summary, entries.is_empty()),
            streaming: summary.ending.is_none(),
            entries,
            is_cut_short,
            findings: findings.collect(),
        }
    }
}

/// Puts what the client made of a call in place of its verdict, unless that is a fault.
fn add_outcome(card: &mut CallCard, reply: &Reply, summary: &ExchangeSummary, answer: Option<&Answer>) {
    let position = reply.calls().position(|(block, _)| block == card.block);
    if position.and_then(|at| summary.calls.get(at)).is_some_and(|(_, state)| *state == CallState::Mismatched) {
        card.status = Status::new(Tone::Bad, MISMATCH);
    }
    let Some((answer, result)) =
        answer.and_then(|answer| Some((answer, result_of(card.block, reply, answer.results)?)))
    else {
        return;
    };
    card.result = Some(first_lines(result, result.unfinished()));
    if card.status.tone != Tone::Good {
        return;
    }
    if let Some(why) = result.unfinished() {
        card.status = Status::new(Tone::Quiet, why.name());
        return;
    }
    // The wire shows only when all results came back.
    let shared_time = pause(summary, answer.summary).map(|micros| match answer.results.len() {
        1 => duration(micros),
        calls => format!("{} for {calls}", duration(micros)),
    });
    card.status = match (result.failed, result.micros.map(duration).or(shared_time)) {
        (true, Some(took)) => Status::new(Tone::Bad, format!("failed · {took}")),
        (true, None) => Status::new(Tone::Bad, "failed"),
        (false, took) => Status::new(Tone::Good, took.unwrap_or_else(|| "answered".into())),
    };
}

/// By its call's id or, where ids are missing or repeat, by its place.
fn result_of<'a>(block: usize, reply: &Reply, results: &'a [ResultExcerpt]) -> Option<&'a ResultExcerpt> {
    let calls: Vec<_> = reply.client_calls().collect();
    let position = calls.iter().position(|(other, _)| *other == block)?;
    let id = &calls[position].1.id;
    let repeats = calls[..position].iter().filter(|(_, earlier)| earlier.id == *id).count();
    let is_known = |result: &ResultExcerpt| calls.iter().any(|(_, call)| call.id == result.id && !is_made_up(&call.id));
    if results.iter().any(is_known) {
        return results.iter().filter(|result| result.id == *id).nth(repeats);
    }
    results.get(position).filter(|_| results.len() == calls.len())
}

/// Microseconds from the end of a response to the next request.
fn pause(earlier: &ExchangeSummary, later: &ExchangeSummary) -> Option<u64> {
    let apart = u64::try_from(later.started_at.checked_sub(earlier.started_at)?).ok()?.checked_mul(1000)?;
    (earlier.started_at > 0 && earlier.micros > 0).then(|| apart.saturating_sub(earlier.micros))
}

fn figures(summary: &ExchangeSummary, says_nothing: bool) -> String {
    let usage = summary.usage;
    let cached = usage.cache_read.zip(usage.total_input()).filter(|(read, _)| *read > 0);
    let parts = [
        summary.ending.clone().filter(|_| says_nothing),
        (summary.micros > 0).then(|| duration(summary.micros)),
        usage.total_input().map(|input| format!("{} in", tokens(input))),
        cached.map(|(read, input)| format!("{}% cached", percent(read, input))),
        usage.output.map(|output| format!("{} out", tokens(output))),
        summary.cost.map(|cost| cost.to_string()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// Rounded down, so that 100 means all.
pub(super) fn percent(part: u64, whole: u64) -> u64 {
    (u128::from(part) * 100 / u128::from(whole.max(1))) as u64
}

/// A file's name keeps its case.
fn capitalised(text: &str) -> String {
    match text.split_once(' ') {
        Some((word, _)) if word.bytes().all(|byte| byte.is_ascii_lowercase()) && !word.is_empty() => {
            text[..1].to_ascii_uppercase() + &text[1..]
        }
        _ => text.to_owned(),
    }
}
