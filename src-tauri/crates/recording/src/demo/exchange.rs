//! One exchange of a demo: what a presenter can read in it, and a copy with its replacements made and all else taken out.

use std::collections::{BTreeMap, BTreeSet};

use blockstop_wire::Json;
use blockstop_wire::finding::{Code, ExchangeFinding};
use blockstop_wire::reply::{BlockBody, Reply};

use super::replace::{Replacements, other_strings, stays};
use crate::call_run::{CallOutcome, CallRun, CallStage};
use crate::exchange::Exchange;
use crate::playback::Playback;
use crate::recording::{CloseReason, Recording, RequestHead, ResponseHead};

/// One exchange of the run.
#[derive(Clone)]
pub struct DemoExchange {
    /// The user's message before it.
    pub prompt: Option<String>,
    pub recording: Recording,
    pub runs: BTreeMap<usize, CallRun>,
    /// By the name of their beat.
    pub captions: BTreeMap<String, String>,
    /// The names of the beats at which playing does not halt.
    pub hidden: BTreeSet<String>,
}

/// A text that a presenter can read.
pub struct ReadablePart {
    pub label: String,
    pub text: String,
    pub is_json: bool,
}

impl ReadablePart {
    pub fn plain(label: &str, text: &str) -> Self {
        Self { label: label.into(), text: text.into(), is_json: false }
    }

    pub fn json(label: &str, text: &str) -> Self {
        Self { is_json: true, ..Self::plain(label, text) }
    }

    /// How often each text to replace stands in it.
    pub fn count<'a>(&self, replacements: &'a Replacements) -> Vec<(&'a str, usize)> {
        replacements.count(&self.text, usize::from(self.is_json))
    }
}

impl DemoExchange {
    pub fn new(prompt: Option<String>, recording: Recording, runs: BTreeMap<usize, CallRun>) -> Self {
        Self { prompt, recording, runs, captions: BTreeMap::new(), hidden: BTreeSet::new() }
    }

    pub fn decoded(&self) -> Exchange {
        Exchange::new(self.recording.clone(), None, BTreeMap::new())
    }

    pub fn parts(&self) -> Vec<ReadablePart> {
        self.parts_of(self.decoded().reply())
    }

    fn parts_of(&self, reply: &Reply) -> Vec<ReadablePart> {
        let plain = ReadablePart::plain;
        let mut parts: Vec<_> = self.prompt.iter().map(|text| plain("Prompt", text)).collect();

        for (position, block) in reply.blocks.iter().enumerate() {
            parts.extend(match &block.body {
                BlockBody::Text(text) => Some(plain("Text", text.as_str())),
                BlockBody::Thinking { text, .. } => Some(plain("Thinking", text.as_str())),
                BlockBody::Call(call) => Some(ReadablePart::json(call.label(), call.raw.as_str())),
                BlockBody::Opaque { .. } => None,
            });
            if matches!(block.body, BlockBody::Opaque { .. }) || block.fields.contains_key("citations") {
                parts.push(ReadablePart::json("Block", Json::of(&block.fields).text()));
            }
            parts
                .extend(self.runs.get(&position).and_then(CallRun::result).map(|result| plain("Result", &result.text)));
        }
        if !self.recording.is_success() {
            parts.push(plain("Error", &String::from_utf8_lossy(&self.recording.body)));
        } else {
            parts.push(ReadablePart::json("Other strings", &other_strings(&self.recording.body)));
        }
        parts
    }

    /// Its status and how it ended, without its request, its headers or any address.
    pub fn empty_recording(&self) -> Recording {
        let old = &self.recording;
        let close = match old.close.clone() {
            Some(CloseReason::Broken { .. }) => CloseReason::Broken { cause: "end of file".into() },
            Some(CloseReason::Unreachable { .. }) => CloseReason::Unreachable { cause: "no connection".into() },
            other => other.unwrap_or(CloseReason::Interrupted),
        };
        let head = old.head.as_ref().map(|head| {
            ResponseHead::new(
                head.status,
                head.error_header().map(|header| (header.name, header.kind)).into_iter(),
                head.micros,
            )
        });
        Recording::bare(head, close)
    }

    /// Each has a result, with the replacements made and no image.
    pub fn cleaned_runs(&self, replacements: &Replacements) -> BTreeMap<usize, CallRun> {
        let mut runs = self.runs.clone();
        for run in runs.values_mut() {
            run.abandon();
            if let CallStage::Done { result, .. } = &mut run.stage {
                result.text = replacements.in_excerpts(&result.text);
                result.images = Vec::new();
            }
        }
        runs
    }

    /// A demo has no request to check its calls against again, so the checks that failed are kept as findings.
    pub fn remark_failed_checks(&mut self) {
        let mut decoded = None;
        for (&block, run) in &self.runs {
            let (code, fault) = match run.outcome() {
                Some(CallOutcome::SchemaMismatch) => (Code::SchemaMismatch, "does not fit its schema"),
                Some(CallOutcome::NoSuchTool) => (Code::UnknownTool, "names no tool that was offered"),
                _ => continue,
            };
            let blocks = &decoded.get_or_insert_with(|| self.decoded()).reply().blocks;
            let Some(call) = blocks.get(block).and_then(|block| block.call()) else { continue };
            self.recording.remarks.push(ExchangeFinding::new(code, format!("The call to {} {fault}.", call.label())));
        }
    }

    /// With the replacements made, and without all that a demo does not need.
    pub fn cleaned(&self, replacements: &Replacements) -> Result<Self, String> {
        let (old, before) = (&self.recording, self.decoded());
        let mut recording = self.empty_recording();
        let last = old.chunks.last().map_or(0, |last| last.micros);
        if old.is_success() {
            let body =
                Playback::of(Recording { sent: RequestHead::default(), ..old.clone() }).map_or_default(Playback::body);
            let times = before.pipeline.log().iter().map(|logged| logged.micros).chain(std::iter::repeat(last));
            replacements.in_stream(&body)?.iter().zip(times).for_each(|(event, micros)| recording.push(event, micros));
        } else {
            recording.push(replacements.in_text(&String::from_utf8_lossy(&old.body)).as_bytes(), last);
        }

        let runs = self.cleaned_runs(replacements);
        let prompt = self.prompt.as_ref().map(|text| replacements.in_excerpts(text));
        let cleaned = Self::new(prompt, recording, runs);

        // The result is decoded again and held against what was meant, so that no slip above can leak or mislead.
        let after = cleaned.decoded();
        let parts = cleaned.parts_of(after.reply());
        let mut left = parts.iter().flat_map(|part| part.count(replacements));
        if let Some((sought, _)) = left.find(|(_, count)| *count > 0) {
            return Err(stays(sought));
        }
        let verdicts = |reply: &Reply| -> Vec<_> {
            reply.calls().map(|(_, call)| call.verdict.as_ref().map(|verdict| verdict.name())).collect()
        };
        if verdicts(before.reply()) != verdicts(after.reply()) {
            return Err("a call's verdict would change, because of a replacement or because its stream is damaged. Change the one, or leave this request out.".into());
        }
        Ok(cleaned)
    }
}
