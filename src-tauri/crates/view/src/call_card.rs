//! A call in one line: its name, a glimpse of its input, and its state.

use blockstop_recording::call_run::{CallOutcome, CallRun, CallStage, Question, Wants};
use blockstop_recording::form::Form;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::thread::result::ResultExcerpt;
use blockstop_recording::units::{duration, size};
use blockstop_wire::finding::Code;
use blockstop_wire::input::Verdict;
use blockstop_wire::media::Attachment;
use blockstop_wire::reply::{Call, Ending};
use blockstop_wire::snapshot::{Characters, Row, RowKind, Snapshot};
use blockstop_wire::unfinished::Unfinished;
use blockstop_wire::words::excerpt;
use serde::Serialize;
use ts_rs::TS;

use crate::moment::ExchangeAt;
use crate::patch::{APPLY_PATCH, Patch};
use crate::status::{Status, Tone};

const GLIMPSE_CHARS: usize = 100;
const RESULT_LINES: usize = 3;
pub(crate) const MISMATCH: &str = "fails its schema";

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct CallCard {
    pub exchange: ExchangeId,
    pub block: usize,
    pub name: String,
    pub glimpse: String,
    /// How many bytes the input has so far, if it holds a patch.
    pub patch_bytes: Option<usize>,
    /// Its input is still arriving.
    pub growing: bool,
    pub status: Status,
    /// What it waits for from the user, if anything.
    pub asks: Option<Question>,
    /// What its server asks the user.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub form: Option<Box<Form>>,
    pub running: bool,
    /// It is running on an MCP server.
    pub can_cancel: bool,
    /// Its server has said how far it has come, and the status shows that.
    #[serde(skip)]
    #[ts(skip)]
    pub has_progress: bool,
    /// Those in its result.
    pub images: Vec<Attachment>,
    /// The first lines of its result.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub result: Option<Status>,
}

impl CallCard {
    pub fn at(moment: ExchangeAt, block: usize, call: &Call) -> Self {
        let (text, run) = (call.effective_input().0, moment.run(block).filter(|_| can_have_result(moment, block)));
        let run = run.as_deref();
        let status = call_status(moment, block, call);
        let asks = run.and_then(|run| match &run.stage {
            CallStage::Asking(question) => Some(question.clone()),
            _ => None,
        });
        let patch = Patch::of(call);
        let glimpse = match &patch {
            Some(patch) => patch.glimpse(),
            None if call.is_freeform() => excerpt(start_of(text), GLIMPSE_CHARS),
            None => glimpse(&call.name, text),
        };
        let patch_bytes = patch.map(|patch| patch.input.len());
        let growing = call.verdict.is_none();
        Self { glimpse, patch_bytes, growing, status, asks, ..Self::of_run(moment.id, block, call.label(), run) }
    }

    /// `input` is JSON, as history holds it.
    pub fn stored(exchange: ExchangeId, block: usize, name: &str, input: &str, run: Option<&CallRun>) -> Self {
        // An operation may name its file only after its diff.
        let snapshot = Snapshot::of(if name == APPLY_PATCH { input } else { start_of(input) });
        let patch = Patch::in_json(name, input, &snapshot);
        let glimpse = patch.as_ref().map_or_else(|| glimpse(name, input), Patch::glimpse);
        Self { glimpse, patch_bytes: patch.map(|_| input.len()), ..Self::of_run(exchange, block, name, run) }
    }

    fn of_run(exchange: ExchangeId, block: usize, name: &str, run: Option<&CallRun>) -> Self {
        let status = run.map_or_else(server_call_status, run_status);
        let images = run.and_then(CallRun::result).map_or_default(|result| result.images.clone());
        let result = run.and_then(result_lines);
        let running = run.is_some_and(|run| run.stage == CallStage::Running);
        let has_progress = run.is_some_and(|run| run.progress.is_some());
        Self {
            exchange,
            block,
            name: name.to_owned(),
            glimpse: String::new(),
            patch_bytes: None,
            growing: false,
            status,
            asks: None,
            form: run.and_then(CallRun::open_form).cloned().map(Box::new),
            running,
            can_cancel: running && name.contains("__"),
            has_progress,
            images,
            result,
        }
    }
}

/// No model is ever told of a call whose stream ended inside it.
pub(crate) fn can_have_result(moment: ExchangeAt, block: usize) -> bool {
    moment.reply.ending() != Ending::Dropped
        || moment.reply.blocks.get(block).is_some_and(|block| block.closed.is_some())
}

pub(crate) fn call_status(moment: ExchangeAt, block: usize, call: &Call) -> Status {
    let mismatch =
        || moment.reply.findings.iter().any(|found| found.block == Some(block) && found.code == Code::SchemaMismatch);
    match (&call.verdict, moment.run(block)) {
        _ if moment.reply.is_stopped_in(call) => Status::new(Tone::Quiet, "stopped · not run"),
        (_, Some(run)) => run_status(&run),
        (None, _) => Status::new(Tone::Live, format!("writing input · {}", size(call.effective_input().0.len()))),
        (Some(Verdict::Valid(_)), None) if call.server => server_call_status(),
        (Some(Verdict::Valid(_)), None) if mismatch() => Status::new(Tone::Bad, MISMATCH),
        (Some(Verdict::Valid(_)), None) => Status::new(Tone::Good, "valid"),
        (Some(verdict), None) => Status::new(Tone::Bad, verdict.name()),
    }
}

/// `None` until it has a result, and for one that is only images.
pub(crate) fn result_lines(run: &CallRun) -> Option<Status> {
    let result = run.result().filter(|result| !result.text.is_empty() || result.images.is_empty())?;
    Some(first_lines(&ResultExcerpt::new("", &result.text, Some(result.is_error)), run.unfinished()))
}

pub(crate) fn first_lines(result: &ResultExcerpt, unfinished: Option<Unfinished>) -> Status {
    let lines: Vec<_> = result.lines().collect();
    let text = match lines.as_slice() {
        [] => "(empty)".to_owned(),
        // Indented JSON would spend its lines on brackets.
        ["{" | "[", ..] => lines.join(" "),
        _ if lines.len() > RESULT_LINES => format!("{} …", lines[..RESULT_LINES].join("\n")),
        _ => lines.join("\n"),
    };
    Status::new(if result.failed && unfinished.is_none() { Tone::Bad } else { Tone::Quiet }, text)
}

fn server_call_status() -> Status {
    Status::new(Tone::Quiet, "run by the provider")
}

fn run_status(run: &CallRun) -> Status {
    let took = run.finished.zip(run.started).map(|(to, from)| format!(" · {}", duration(to.saturating_sub(from))));
    let took = took.unwrap_or_default();
    match &run.stage {
        CallStage::Asking(Question { wants: Wants::Answer, .. }) => Status::new(Tone::Asking, "needs an answer"),
        CallStage::Asking(_) => Status::new(Tone::Asking, "needs approval"),
        CallStage::Waiting if run.approved => Status::new(Tone::Live, "approved · waits its turn"),
        CallStage::Waiting => Status::new(Tone::Live, "waits its turn"),
        CallStage::Running if run.is_asking() => Status::new(Tone::Asking, "needs an answer"),
        CallStage::Running => Status::new(
            Tone::Live,
            run.progress.as_ref().map_or("running".into(), |progress| format!("running · {progress}")),
        ),
        CallStage::Done { outcome, result } => match outcome {
            CallOutcome::Ran if run.early => Status::new(Tone::Good, format!("ran at block stop{took}")),
            CallOutcome::Ran => Status::new(Tone::Good, format!("ran{took}")),
            CallOutcome::Failed if let Some(why) = run.unfinished() => Status::new(Tone::Quiet, why.name()),
            CallOutcome::Failed => Status::new(Tone::Bad, format!("failed{took}")),
            CallOutcome::Cut => Status::new(Tone::Bad, "cut · not run"),
            CallOutcome::Invalid => Status::new(Tone::Bad, "invalid · not run"),
            CallOutcome::NoSuchTool => Status::new(Tone::Bad, "no such tool"),
            // A tapped client may have run it all the same.
            CallOutcome::SchemaMismatch if !result.is_error => Status::new(Tone::Bad, MISMATCH),
            CallOutcome::SchemaMismatch => Status::new(Tone::Bad, "fails its schema · not run"),
            CallOutcome::Denied => Status::new(Tone::Quiet, Unfinished::Denied.name()),
            CallOutcome::NotRun => Status::new(Tone::Quiet, Unfinished::NotRun.name()),
            CallOutcome::Unknown if run.unfinished().is_some() => Status::new(Tone::Quiet, "stopped · outcome unknown"),
            CallOutcome::Unknown => Status::new(Tone::Bad, "outcome unknown"),
        },
    }
}

fn start_of(input: &str) -> &str {
    &input[..input.floor_char_boundary(400)]
}

/// A shell's commands, a freeform call's text, or else the input's first member, such as `path: "tokyo.md"`.
fn glimpse(name: &str, input: &str) -> String {
    let start = start_of(input);
    let snapshot = Snapshot::of(start);
    let decoded = |row: &Row| Characters::of(start, row.value()).map(|(_, char)| char).collect::<String>();
    if let Some(text) = snapshot.rows().first().filter(|root| root.kind == RowKind::String) {
        return excerpt(&decoded(text), GLIMPSE_CHARS);
    }
    // One lists whole commands, and the other the words of one.
    for (key, separator) in [("\"commands\"", "; "), ("\"command\"", " ")] {
        let mut rows = snapshot.rows().iter().skip_while(|row| start[row.key()] != *key);
        if matches!(name, "shell" | "local_shell") && rows.next().is_some_and(|list| list.kind == RowKind::Array) {
            let strings: Vec<_> = rows.take_while(|row| row.kind == RowKind::String).map(decoded).collect();
            return excerpt(&strings.join(separator), GLIMPSE_CHARS);
        }
    }
    let Some(row) = snapshot.rows().get(1).copied().filter(|row| !row.key().is_empty()) else {
        return String::new();
    };
    let key: String = Characters::of(start, row.key()).map(|(_, char)| char).collect();
    let mut chars = Characters::of(start, row.value());
    let value = match row.kind {
        RowKind::Pending => return key,
        RowKind::Object => "{…}".to_owned(),
        RowKind::Array => "[…]".to_owned(),
        RowKind::String => {
            let text: String = chars.by_ref().map(|(_, char)| char).collect();
            format!("\"{text}{}", if chars.is_at_quote() { "\"" } else { "" })
        }
        _ => start[row.value()].to_owned(),
    };
    excerpt(&format!("{key}: {value}"), GLIMPSE_CHARS)
}
