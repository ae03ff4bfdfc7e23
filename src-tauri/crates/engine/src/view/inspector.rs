//! One attempt as the inspector shows it: each call's steps and figures, and the findings.

use blockstop_wire::finding::Finding;
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::{Block, Call};
use blockstop_wire::words::count;
use serde::Serialize;
use ts_rs::TS;

use super::card::{duration, size};
use super::{CallCard, Status, Tone};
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
    pub events: usize,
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
        let summary = [
            Some(recording.head.as_ref().map_or("No response".into(), |head| format!("HTTP {}", head.status))),
            recording.is_success().then(|| count(events, "event")),
            recording.chunks.last().map(|last| format!("{} in {}", size(recording.body.len()), duration(last.micros))),
            reply.stop.as_ref().map(|stop| stop.word.clone()),
        ];
        let (mut group, mut busy_until) = (0, 0);
        let calls = reply.calls().map(|(position, call)| {
            let block = &reply.blocks[position];
            if block.opened.place.event >= busy_until {
                group = position;
            }
            busy_until = busy_until.max(block.closed.map_or(u32::MAX, |closed| closed.place.event));
            call_view(&attempt, position, call, group)
        });
        Ok(AttemptView {
            id,
            streaming: recording.close.is_none(),
            calls: calls.collect(),
            findings: reply.findings.clone(),
            events,
            summary: summary.into_iter().flatten().collect::<Vec<_>>().join(" · "),
            url: recording.sent.url.clone(),
            request_headers: recording.sent.headers.clone(),
            response_headers: recording.head.as_ref().map(|head| head.headers.clone()).unwrap_or_default(),
        })
    }

    /// The exact text that a call would run with.
    pub fn call_input(&self, id: AttemptId, block: usize) -> Result<String> {
        let attempt = self.attempt(id)?;
        let attempt = attempt.lock();
        let verdict = attempt.reply().blocks.get(block).and_then(Block::call).and_then(|call| call.verdict.as_ref());
        Ok(verdict.and_then(Verdict::input).ok_or(Error::NotFound("valid call"))?.json().text().to_owned())
    }
}

fn call_view(attempt: &Attempt, position: usize, call: &Call, group: usize) -> CallView {
    let (block, run) = (&attempt.reply().blocks[position], attempt.runs.get(&position));
    let (text, snapshot) = call.meant();
    let last = call.fragments.last().map_or(0, |last| attempt.recording.micros_at(last.place.byte));
    let took = block.closed.map_or(last, |closed| closed.micros).saturating_sub(block.opened.micros);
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
        card: CallCard::live(attempt.id, position, call, run),
        open: block.closed.is_none() && call.verdict.is_none(),
        group,
        steps: steps(block, call, run),
        figures: format!(
            "{} · {} · {}",
            count(call.fragments.len(), "fragment"),
            size(call.raw.as_str().len()),
            duration(took)
        ),
        path: snapshot.open_path(text),
        json,
        fault: call.fault().map(|fault| format!("The input {fault}.")),
        result,
    }
}

fn steps(block: &Block, call: &Call, run: Option<&Run>) -> [Step; 6] {
    use StepState::{Active, Ahead, Failed, Passed};
    const NAMES: [&str; 6] = ["Streaming", "Block stop", "Parsed", "Schema", "Approved", "Result"];
    let (reached, state) = match (&call.verdict, run.map(|run| &run.stage)) {
        (None, _) if block.closed.is_none() => (0, Active),
        (None, _) => (2, Active),
        (Some(Verdict::Cut(_)), _) if block.closed.is_none() => (0, Failed),
        (Some(Verdict::Cut(_) | Verdict::Invalid(_)), _) => (2, Failed),
        (_, None) => (2, Passed),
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
    std::array::from_fn(|at| Step {
        name: NAMES[at],
        state: [Passed, state, Ahead][(at.cmp(&reached) as i8 + 1) as usize],
    })
}
