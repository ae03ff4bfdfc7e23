//! One exchange as a stranger may see it. Only what is decoded from it is ever passed on, and never its bytes, its
//! headers or its address.

use std::collections::{BTreeMap, HashSet};

use blockstop_wire::Json;
use blockstop_wire::any_dialect::cited_sources;
use blockstop_wire::finding::{Code, Severity};
use blockstop_wire::read_request::read_request;
use blockstop_wire::reply::BlockBody;
use blockstop_wire::request::RequestInfo;

use super::filter::{FindingFilter, without_accounts};
use super::setup::{SetupChoice, SetupPart, WithheldPhrases, chosen_parts};
use crate::call_run::CallRun;
use crate::demo::exchange::{DemoExchange, ReadablePart};
use crate::demo::replace::Replacements;
use crate::demo::steps::{Caption, StepPlayer};
use crate::exchange::{CheckedRequest, Exchange};
use crate::failure::{Provider, explain_failure};
use crate::notice::Notice;
use crate::origin::FileOrigin;
use crate::recording::{Recording, RequestHead};

/// All that one file shows.
pub struct Shareable {
    pub title: String,
    pub about: String,
    /// Its streams were written from a script, not recorded from a model.
    pub scripted: bool,
    pub exchanges: Vec<ShareableExchange>,
    /// How often each text to replace was met. This is for the user, and goes into no file.
    pub found: BTreeMap<String, usize>,
}

pub struct ShareableExchange {
    pub number: usize,
    /// What sets it apart in its run, such as `subagent`, or its variant in a resend.
    pub note: Option<String>,
    pub prompt: Option<String>,
    /// The parts that were asked for, and that no request before it had.
    pub setup: Vec<SetupPart>,
    pub exchange: Exchange,
    /// Its API and its model.
    pub about: String,
    /// Why it gave no whole reply.
    pub failure: Option<Notice>,
    pub captions: Vec<Caption>,
}

/// Makes the exchanges of one file, in their order.
#[derive(Default)]
pub struct ShareableMaker {
    pub replacements: Replacements,
    /// How often each text to replace has been met.
    pub found: BTreeMap<String, usize>,
    choice: SetupChoice,
    /// Each part of a setup is given once.
    given: HashSet<SetupPart>,
}

impl ShareableMaker {
    pub fn new(replacements: Replacements, choice: SetupChoice) -> Self {
        Self { replacements, choice, ..Self::default() }
    }

    pub fn make(
        &mut self,
        number: usize,
        recorded: &DemoExchange,
        request_body: &str,
    ) -> Result<ShareableExchange, String> {
        let (replacements, choice) = (&self.replacements, self.choice);
        let path = recorded.recording.sent.path();
        let request = read_request(&path, request_body);
        let mut setup = request.as_ref().map_or_default(|request| chosen_parts(request, choice));
        setup.retain(|part| self.given.insert(part.clone()));
        if !replacements.is_empty() {
            let of_setup = setup.iter().map(|part| ReadablePart::plain(&part.label, &part.text));
            for (sought, count) in of_setup.chain(recorded.parts()).flat_map(|part| part.count(replacements)) {
                *self.found.entry(sought.to_owned()).or_default() += count;
            }
        }
        for SetupPart { label, text } in &mut setup {
            (*label, *text) = (replacements.in_text(label), replacements.in_text(text));
        }

        let CheckedRequest { info, check } = CheckedRequest::of(request);
        let info = info.map(|info| renamed(info, replacements));
        let runs = recorded.cleaned_runs(replacements);
        let mut exchange = Exchange::new(stream(recorded, replacements)?, info, runs).checked(check);
        if !replacements.is_empty() {
            restore_findings(&mut exchange, &recorded.decoded());
        }
        // Few exchanges have a finding, and a prompt is long.
        let quoted = (!exchange.reply().findings.is_empty()).then(|| read_request(&path, request_body)).flatten();
        let withheld = quoted.map_or_default(|request| WithheldPhrases::of(&request, exchange.reply(), choice));
        let filter = FindingFilter { choice, withheld };
        let reworded = exchange.reply().findings.iter().map(|finding| filter.message(&exchange, finding));
        for (message, finding) in reworded.collect::<Vec<_>>().iter().zip(exchange.pipeline.findings_mut()) {
            finding.message = replacements.in_excerpts(message);
            finding.request_path = finding.request_path.as_deref().map(|path| replacements.in_text(path));
        }
        exchange.recording.sent = RequestHead::default();

        let about = [exchange.pipeline.dialect().map(|dialect| dialect.api().title), exchange.reply().model.as_deref()];
        let about = without_accounts(&about.into_iter().flatten().collect::<Vec<_>>().join(" · "));
        let mut captions = Vec::new();
        if !recorded.captions.is_empty() {
            captions = StepPlayer::new(recorded.clone(), number).captions();
            captions.iter_mut().for_each(|caption| caption.text = replacements.in_text(&caption.text));
        }
        let prompt = recorded.prompt.as_deref().map(|text| replacements.in_excerpts(text));
        let failure = failure(&exchange, number);
        Ok(ShareableExchange { number, note: None, prompt, setup, exchange, about, failure, captions })
    }
}

impl ShareableExchange {
    /// Every text in it that is not Blockstop's own.
    pub fn parts(&self) -> Vec<ReadablePart> {
        let (reply, plain) = (self.exchange.reply(), ReadablePart::plain);
        let mut parts: Vec<_> = self.setup.iter().map(|part| plain(&part.label, &part.text)).collect();
        parts.extend(self.prompt.iter().map(|text| plain("Prompt", text)));
        parts.extend(self.note.iter().map(|text| plain("Label", text)));
        if !self.about.is_empty() {
            parts.push(plain("Model", &self.about));
        }
        for (position, block) in reply.blocks.iter().enumerate() {
            parts.push(match &block.body {
                BlockBody::Opaque { label, .. } => plain("Kind of block", label),
                BlockBody::Text(text) => plain("Text", text.as_str()),
                BlockBody::Thinking { text, .. } => plain("Thinking", text.as_str()),
                BlockBody::Call(call) => ReadablePart::json(call.label(), call.raw.as_str()),
            });
            for source in cited_sources(&block.fields) {
                let said: Vec<_> = [source.title, source.url, source.quote].into_iter().flatten().collect();
                parts.push(plain("Source", &said.join("\n")));
            }
            let result = self.exchange.runs.get(&position).and_then(CallRun::result);
            parts.extend(result.map(|result| plain("Result", &result.text)));
        }
        parts.extend(reply.findings.iter().map(|finding| plain(finding.code.name(), &finding.message)));
        parts.extend(self.captions.iter().map(|caption| plain("Caption", &caption.text)));
        parts
    }
}

/// Framing a stream again mends what was wrong with its framing, so one with nothing to replace stays as it arrived.
fn stream(recorded: &DemoExchange, replacements: &Replacements) -> Result<Recording, String> {
    let old = &recorded.recording;
    let bare = DemoExchange { prompt: None, runs: Default::default(), ..recorded.clone() };
    let is_touched = || {
        // Citations can split a name between two blocks of text.
        let mut texts = bare.parts().into_iter().map(|part| part.text).chain([bare.decoded().reply().text()]);
        texts.any(|text| replacements.touch(&text))
    };
    let recording = if !replacements.is_empty() && is_touched() {
        bare.cleaned(replacements)?.recording
    } else {
        Recording { body: bare.recording.body, chunks: bare.recording.chunks, ..recorded.empty_recording() }
    };
    let origin = old.origin.as_ref().map(|origin| FileOrigin::unmarked(origin.form));
    Ok(Recording { sent: old.sent.clone(), remarks: old.remarks.clone(), origin, ..recording })
}

/// A stream that was framed again has lost its damage, but what was found in it still holds.
fn restore_findings(exchange: &mut Exchange, before: &Exchange) {
    let last = exchange.pipeline.log().len().saturating_sub(1) as u32;
    let is_damage = |code| matches!(code, Code::DamagedText | Code::UnreadableEvent);
    let is_lost = |code| is_damage(code) && exchange.reply().findings.iter().all(|finding| finding.code != code);
    let mut lost: Vec<_> = before.reply().findings.iter().filter(|finding| is_lost(finding.code)).cloned().collect();
    lost.iter_mut().for_each(|finding| finding.place.event = finding.place.event.min(last));
    exchange.pipeline.add_findings(lost);
}

/// A call in which a name was replaced still has to fit its tool.
fn renamed(mut request: RequestInfo, replacements: &Replacements) -> RequestInfo {
    for tool in request.tools.iter_mut().flatten().filter(|_| !replacements.is_empty()) {
        tool.name = replacements.in_text(&tool.name);
        let schema = tool.schema.take();
        tool.schema = schema.map(|schema| Json::parse(&replacements.in_text(schema.text())).unwrap_or(schema));
    }
    request
}

/// The chat's own words are advice to its user, so the gravest finding speaks in their place.
fn failure(exchange: &Exchange, number: usize) -> Option<Notice> {
    let provider = Provider { service: "The provider", model: "" };
    let notice = explain_failure(exchange, number, provider).filter(|_| !exchange.is_unjudged())?.notice;
    let findings = exchange.reply().findings.iter().filter(|finding| finding.severity > Severity::Note);
    let gravest = findings.rev().max_by_key(|finding| (finding.code.has_place(), finding.severity));
    Some(Notice { detail: gravest.map_or_default(|finding| finding.message.clone()), ..notice })
}
