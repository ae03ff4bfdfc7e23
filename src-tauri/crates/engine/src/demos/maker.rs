//! Makes a demo of a conversation or a capture. It keeps prompts, streams and results, and nothing of any request.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use blockstop_recording::bundle::DemoInfo;
use blockstop_recording::demo::exchange::DemoExchange;
use blockstop_recording::demo::file::Demo;
use blockstop_recording::demo::perform::perform_reply;
use blockstop_recording::demo::replace::Replacements;
use blockstop_recording::demo::script::{ScriptCall, ScriptReply};
use blockstop_recording::demo_model::DEMO_MODEL;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::thread::observed::observed_runs;
use blockstop_recording::units::size;
use blockstop_wire::Dialect;
use blockstop_wire::event::StopKind;
use blockstop_wire::followup::ReturnedCalls;
use blockstop_wire::history::{Content, Message, ToolResult};
use blockstop_wire::input::as_object;
use blockstop_wire::words::excerpt;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::error::{Error, Result};
use crate::id::ConversationId;
use crate::saved::capture::RecordingSet;
use crate::store::Store;

/// How much of one text the preview shows.
const PREVIEW_BYTES: usize = 100_000;

/// What the presenter has chosen.
#[derive(Debug, Deserialize, TS)]
#[ts(export)]
pub struct DemoDraft {
    pub of: RecordingSet,
    pub title: String,
    pub replacements: Vec<(String, String)>,
    /// The keys of the exchanges to keep, so that one which came after the preview is not saved unseen. `None` is all.
    pub kept: Option<Vec<String>>,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct DemoPreview {
    /// Each exchange's key, and all that can be read in it if it is kept: what each text is, and the text.
    pub exchanges: Vec<(String, Vec<(String, String)>)>,
    /// How often each text was found.
    pub found: BTreeMap<String, usize>,
    /// Why it cannot be saved as it is.
    pub problem: Option<String>,
}

pub struct DemoMaker {
    store: Arc<Store>,
}

impl DemoMaker {
    pub fn new(store: Arc<Store>) -> Self {
        Self { store }
    }

    pub fn preview(&self, draft: &DemoDraft) -> Result<DemoPreview> {
        let (replacements, mut problem) = match Replacements::new(&draft.replacements) {
            Ok(replacements) => (Some(replacements), None),
            Err(why) => (None, Some(why)),
        };
        let (mut exchanges, mut found) = (Vec::new(), BTreeMap::new());
        for (number, (key, recorded)) in (1..).zip(self.chosen(draft)?) {
            let mut parts = recorded.as_ref().map_or_default(DemoExchange::parts);
            if let Some((recorded, replacements)) = recorded.zip(replacements.as_ref()) {
                for (sought, count) in parts.iter().flat_map(|part| part.count(replacements)) {
                    *found.entry(sought.to_owned()).or_default() += count;
                }
                match recorded.cleaned(replacements) {
                    Ok(cleaned) => parts = cleaned.parts(),
                    Err(why) => problem = problem.or(Some(format!("Request {number}: {why}"))),
                }
            }
            exchanges.push((key, parts.into_iter().map(|part| (part.label, shortened(part.text))).collect()));
        }
        Ok(DemoPreview { exchanges, found, problem })
    }

    pub fn make(&self, draft: &DemoDraft) -> Result<Demo> {
        let replacements = Replacements::new(&draft.replacements).map_err(Error::Setting)?;
        let cleaned = (1..).zip(self.chosen(draft)?).filter_map(|(number, (_, recorded))| {
            Some(recorded?.cleaned(&replacements).map_err(|why| Error::Setting(format!("Request {number}: {why}"))))
        });
        let exchanges: Vec<_> = cleaned.collect::<Result<_>>()?;
        exchanges.first().ok_or(Error::NotFound("reply to make a demo of"))?;
        let title = Some(draft.title.trim()).filter(|title| !title.is_empty()).unwrap_or("Demo");
        let scripted = exchanges.iter().any(|recorded| recorded.decoded().reply().model.as_deref() == Some(DEMO_MODEL));
        Ok(Demo {
            info: DemoInfo { title: excerpt(&replacements.in_text(title), 200), about: String::new(), scripted },
            exchanges,
        })
    }

    /// Every exchange's key, with its exchange if it is kept. The prompt of a failure that is left out passes to its retry.
    fn chosen(&self, draft: &DemoDraft) -> Result<Vec<(String, Option<DemoExchange>)>> {
        let exchanges = match draft.of {
            RecordingSet::Conversation(id) => self.of_chat(id)?,
            of => self.of_capture(&self.store.recordings.ids(of)?)?,
        };
        let kept = draft.kept.as_ref().map(HashSet::<&String>::from_iter);
        let mut unanswered = None;
        let chosen = exchanges.into_iter().map(|(key, mut recorded)| {
            recorded.prompt = recorded.prompt.take().or(unanswered.take());
            if kept.as_ref().is_none_or(|kept| kept.contains(&key)) {
                return (key, Some(recorded));
            }
            unanswered = recorded
                .prompt
                .clone()
                .filter(|_| !recorded.decoded().reply().stop_kind().is_some_and(StopKind::is_whole));
            (key, None)
        });
        Ok(chosen.collect())
    }

    fn stored(&self, id: ExchangeId, prompt: Option<String>) -> Result<(String, DemoExchange)> {
        let recording = self.store.recordings.get(id)?;
        let runs = self.store.exchanges.runs_of(id)?;
        Ok((format!("request {id}"), DemoExchange { prompt, recording, runs, captions: BTreeMap::new() }))
    }

    /// The current branch, with the failed exchanges on the way to each reply.
    fn of_chat(&self, id: ConversationId) -> Result<Vec<(String, DemoExchange)>> {
        let branch = self.store.messages.branch(self.store.conversations.get(id)?.head)?;
        let (mut exchanges, mut said) = (Vec::new(), Vec::new());
        let prompt = |said: &mut Vec<String>| Some(std::mem::take(said).join("\n\n")).filter(|text| !text.is_empty());
        for (position, stored) in branch.iter().enumerate() {
            match &stored.message {
                Message::User { text, attachments } => {
                    said.extend(attachments.iter().map(|file| format!("[{}]", file.name)).chain([text.clone()]));
                }
                Message::Assistant { .. } if stored.exchange.is_none() => {
                    let later = branch[position + 1..].iter().map(|later| &later.message);
                    let reply = ScriptReply {
                        prompt: prompt(&mut said),
                        ..as_script(&stored.message, Message::results(later))
                    };
                    exchanges.push((format!("message {}", stored.id), perform_reply(&reply, Dialect::Anthropic)));
                }
                Message::Assistant { .. } | Message::Result { .. } => {}
            }
            let answer = branch.get(position + 1).and_then(|next| next.exchange);
            for exchange in self.store.exchanges.after(&[stored.id])? {
                let failed = exchange.notice.is_some_and(|notice| !notice.kind.keeps_reply());
                if Some(exchange.id) == answer || failed && answer.is_none_or(|answer| exchange.id < answer) {
                    exchanges.push(self.stored(exchange.id, prompt(&mut said))?);
                }
            }
        }
        Ok(exchanges)
    }

    /// Prompts and results are what the tapped program sent.
    fn of_capture(&self, ids: &[ExchangeId]) -> Result<Vec<(String, DemoExchange)>> {
        let (mut exchanges, mut asked) = (Vec::new(), None);
        for id in ids {
            let loaded = self.store.exchanges.load(*id)?;
            let exchange = loaded.lock();
            if exchange.is_non_model_request() || exchange.recording.close.is_none() {
                continue;
            }
            let path = exchange.recording.sent.path();
            let prompt = ReturnedCalls::read(&path, &self.store.request_bodies.get(*id)?).prompt;
            let is_retry = std::mem::replace(&mut asked, prompt.clone()) == prompt;
            let (key, mut recorded) = self.stored(*id, prompt.filter(|_| !is_retry).map(|prompt| prompt.text))?;
            let follower = self
                .store
                .recordings
                .follower_of(*id)?
                .map(|follower| self.store.request_bodies.get(follower))
                .transpose()?;
            for (block, run) in observed_runs(&exchange, &follower.unwrap_or_default()) {
                recorded.runs.entry(block).or_insert(run);
            }
            exchanges.push((key, recorded));
        }
        Ok(exchanges)
    }
}

/// A reply that came in an import has no recording, so it is spoken anew.
fn as_script<'a>(message: &Message, results: impl Iterator<Item = (usize, &'a ToolResult)>) -> ScriptReply {
    let (mut reply, results) = (ScriptReply::default(), results.collect::<BTreeMap<_, _>>());
    let Message::Assistant { parts, .. } = message else { return reply };
    for part in parts {
        match &part.content {
            Content::Text(text) => reply.say += text,
            Content::Thinking { text, .. } => reply.think += text,
            Content::Call { name, input, server: false, .. } => {
                let text =
                    |is_error| results.get(&part.block).filter(|it| it.is_error == is_error).map(|it| it.text.clone());
                reply.calls.push(ScriptCall {
                    result: text(false),
                    error: text(true),
                    ..ScriptCall::new(name, as_object(input).text().into())
                });
            }
            Content::Call { .. } | Content::Opaque { .. } => {}
        }
    }
    reply
}

fn shortened(mut text: String) -> String {
    if text.len() > PREVIEW_BYTES {
        let rest = text.split_off(text.floor_char_boundary(PREVIEW_BYTES));
        text += &format!("\n… and {} more, which is saved and searched too.", size(rest.len()));
    }
    text
}
