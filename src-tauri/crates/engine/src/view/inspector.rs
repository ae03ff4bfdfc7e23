//! One attempt as the inspector shows it: each call's steps and figures, and the findings.

use blockstop_wire::finding::{Code, Finding};
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::{Block, Call, Mistake};
use blockstop_wire::words::count;
use serde::Serialize;
use ts_rs::TS;

use super::card::{duration, size};
use super::{CallCard, Entry, Status, Tone, transcript};
use crate::attempt::{Attempt, Outcome, Run, Stage};
use crate::recording::Headers;
use crate::{AttemptId, Engine, Error, Result};

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct AttemptView {
    pub id: AttemptId,
    pub streaming: bool,
    pub calls: Vec<CallView>,
    pub findings: Vec<Finding>,
    /// Such as `HTTP 200 · 48 events · 6.1 KB · 3.4 s · tool_use`.
    pub summary: String,
    pub url: String,
    pub request_headers: Headers,
    pub response_headers: Headers,
}

#[derive(Debug, Serialize, TS)]
pub struct CallView {
    pub card: CallCard,
    /// Its input is still arriving.
    pub open: bool,
    /// The block of the first of the calls whose fragments were interleaved with this one's.
    pub group: usize,
    pub steps: [Step; 6],
    /// Such as `21 fragments · 187 B · 1.9 s`.
    pub figures: String,
    /// The path of the value being written.
    pub path: String,
    /// What the raw text is, as JSON.
    pub json: Status,
    /// Why the input cannot be run.
    pub fault: Option<String>,
    pub result: Option<Status>,
    /// Known once it has its verdict.
    pub mistakes: Option<[Mistake; 3]>,
}

#[derive(Debug, Serialize, TS)]
pub struct Step {
    pub name: &'static str,
    pub state: StepState,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    Ahead,
    Active,
    Passed,
    Failed,
}

impl Engine {
    pub fn inspect(&self, id: AttemptId) -> Result<AttemptView> {
        let attempt = self.attempt(id)?;
        let attempt = attempt.lock();
        let (recording, reply) = (&attempt.recording, attempt.reply());
        let events = attempt.pipeline.log().len();
        let timed = recording
            .chunks
            .last()
            .filter(|_| recording.is_timed())
            .map(|last| format!(" in {}", duration(last.micros)));
        let summary = [
            recording.head.as_ref().map(|head| format!("HTTP {}", head.status)),
            recording.is_success().then(|| count(events, "event")),
            Some(size(recording.body.len()) + &timed.unwrap_or_default()),
            reply.stop.as_ref().map(|stop| stop.word.clone()),
        ];
        let calls = reply.calls().zip(reply.call_groups()).zip(reply.mistakes());
        let calls =
            calls.map(|(((position, call), group), mistakes)| call_view(&attempt, position, call, group, mistakes));
        Ok(AttemptView {
            id,
            streaming: recording.close.is_none(),
            calls: calls.collect(),
            findings: reply.findings.clone(),
            summary: summary.into_iter().flatten().collect::<Vec<_>>().join(" · "),
            url: recording.sent.url.clone(),
            request_headers: recording.sent.headers.clone(),
            response_headers: recording.head.as_ref().map(|head| head.headers.clone()).unwrap_or_default(),
        })
    }

    /// A recording's reply as the chat would draw it, and a line about where it came from.
    pub fn reply_of(&self, id: AttemptId) -> Result<(String, Vec<Entry>)> {
        let attempt = self.attempt(id)?;
        let attempt = attempt.lock();
        let facts = [attempt.pipeline.dialect().map(|dialect| dialect.api().title), attempt.reply().model.as_deref()];
        Ok((facts.into_iter().flatten().collect::<Vec<_>>().join(" · "), transcript::live(&attempt)))
    }

    /// The exact text that a call would run with.
    pub fn call_input(&self, id: AttemptId, block: usize) -> Result<String> {
        let attempt = self.attempt(id)?;
        let attempt = attempt.lock();
        let verdict = attempt.reply().blocks.get(block).and_then(Block::call).and_then(|call| call.verdict.as_ref());
        Ok(verdict.and_then(Verdict::input).ok_or(Error::NotFound("valid call"))?.json().text().to_owned())
    }
}

fn call_view(attempt: &Attempt, position: usize, call: &Call, group: usize, mistakes: [Mistake; 3]) -> CallView {
    let mismatch =
        attempt.reply().findings.iter().find(|found| {
            found.block == Some(position) && matches!(found.code, Code::SchemaMismatch | Code::UnknownTool)
        });
    let (block, run) = (&attempt.reply().blocks[position], attempt.runs.get(&position));
    let (text, snapshot) = call.meant();
    let last = call.fragments.last().map_or(0, |last| attempt.recording.micros_at(last.place.byte));
    let took = block.closed.map_or(last, |closed| closed.micros).saturating_sub(block.opened.micros);
    let took = if attempt.recording.is_timed() { format!(" · {}", duration(took)) } else { String::new() };
    let json = match (&call.verdict, snapshot.error()) {
        (Some(Verdict::Valid(_)), _) => {
            Status::new(Tone::Good, if text.trim().is_empty() { "empty, so {}" } else { "valid JSON" })
        }
        (Some(Verdict::Invalid(flaw)), _) => Status::new(Tone::Bad, format!("invalid at byte {}", flaw.at)),
        (Some(Verdict::Cut(_)), _) => Status::new(Tone::Bad, format!("cut at byte {}", text.len())),
        (None, Some(error)) => Status::new(Tone::Bad, format!("not JSON from byte {}", error.at)),
        (None, None) if snapshot.is_complete() => Status::new(Tone::Quiet, "whole, but the block has not stopped"),
        (None, None) => Status::new(Tone::Quiet, "not valid JSON yet"),
    };
    let result = run.and_then(Run::result).map(|result| {
        let (tone, kind) = if result.is_error { (Tone::Bad, "error · ") } else { (Tone::Quiet, "") };
        Status::new(tone, format!("{kind}{}", size(result.text.len())))
    });
    CallView {
        card: CallCard::live(attempt, position, call),
        open: block.closed.is_none() && call.verdict.is_none(),
        group,
        steps: steps(block, call, run, attempt.has_schema_for(call).then_some(mismatch.is_none())),
        figures: format!("{} · {}{took}", count(call.fragments.len(), "fragment"), size(call.raw.as_str().len())),
        path: snapshot.open_path(text),
        json,
        fault: call.fault().map(|fault| format!("The input {fault}.")).or(mismatch.map(|found| found.message.clone())),
        mistakes: call.verdict.is_some().then_some(mistakes),
        result,
    }
}

/// `fits` is whether it fits its request's schema, for a call that was not ours to run.
fn steps(block: &Block, call: &Call, run: Option<&Run>, fits: Option<bool>) -> [Step; 6] {
    use StepState::{Active, Ahead, Failed, Passed};
    const NAMES: [&str; 6] = ["Streaming", "Block stop", "Parsed", "Schema", "Approved", "Result"];
    let (reached, state) = match (&call.verdict, run.map(|run| &run.stage)) {
        (None, _) if block.closed.is_none() => (0, Active),
        (None, _) => (2, Active),
        (Some(Verdict::Cut(_)), _) if block.closed.is_none() => (0, Failed),
        (Some(Verdict::Cut(_) | Verdict::Invalid(_)), _) => (2, Failed),
        (_, None) => fits.map_or((2, Passed), |fits| (3, if fits { Passed } else { Failed })),
        (_, Some(Stage::Asking { .. })) => (4, Active),
        (_, Some(Stage::Waiting | Stage::Running)) => (5, Active),
        (_, Some(Stage::Done { outcome, .. })) => match outcome {
            Outcome::Ran => (5, Passed),
            Outcome::Failed | Outcome::Unknown => (5, Failed),
            Outcome::Denied => (4, Failed),
            Outcome::NotRun if run.is_some_and(|run| run.approved) => (4, Passed),
            Outcome::NotRun => (3, Passed),
            Outcome::NoSuchTool | Outcome::SchemaMismatch | Outcome::Cut | Outcome::Invalid => (3, Failed),
        },
    };
    // "Approved" beside a call that is still asking would say the opposite of what is so.
    let name = |at: usize| if (at, reached, state) == (4, 4, Active) { "Awaiting approval" } else { NAMES[at] };
    std::array::from_fn(|at| Step {
        name: name(at),
        state: [Passed, state, Ahead][(at.cmp(&reached) as i8 + 1) as usize],
    })
}
