//! Makes a demo of a conversation or a capture. It keeps prompts, streams and results, and nothing of any request.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use blockstop_recording::bundle::DemoInfo;
use blockstop_recording::call_run::{CallRun, CallStage};
use blockstop_recording::demo::exchange::DemoExchange;
use blockstop_recording::demo::file::Demo;
use blockstop_recording::demo::perform::perform_reply;
use blockstop_recording::demo::replace::Replacements;
use blockstop_recording::demo::script::{ScriptCall, ScriptReply};
use blockstop_recording::demo_model::DEMO_MODEL;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::thread::link::Link;
use blockstop_recording::thread::observed::observed_runs;
use blockstop_recording::thread::result::ResultExcerpt;
use blockstop_recording::units::size;
use blockstop_wire::Dialect;
use blockstop_wire::event::StopKind;
use blockstop_wire::followup::UserPrompt;
use blockstop_wire::history::{Content, Message, ToolResult};
use blockstop_wire::input::as_object;
use blockstop_wire::read_request::read_request;
use blockstop_wire::request::{Role, without_reminders};
use blockstop_wire::words::excerpt;
use serde::Serialize;
use ts_rs::TS;

use super::draft::{DemoDraft, DemoOutline};
use super::threads::{DemoThread, threads};
use crate::error::{Error, Result};
use crate::id::{CaptureId, ConversationId};
use crate::saved::capture::{Captured, RecordingSet};
use crate::store::Store;

/// How much of one text the preview shows.
const PREVIEW_BYTES: usize = 100_000;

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

/// An exchange that the user may keep or leave out.
pub struct ListedExchange {
    pub key: String,
    /// `None` unless it is in the store.
    pub id: Option<ExchangeId>,
    /// What sets it apart in its run, or its variant in a resend.
    pub note: Option<String>,
    pub recorded: DemoExchange,
    pub is_kept: bool,
}

impl ListedExchange {
    pub fn new(key: String, recorded: DemoExchange) -> Self {
        Self { key, id: None, note: None, recorded, is_kept: true }
    }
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
        for (number, ListedExchange { key, recorded, is_kept, .. }) in self.chosen(draft)? {
            let recorded = is_kept.then_some(recorded);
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
        let mut exchanges = Vec::new();
        for (number, listed) in self.chosen(draft)?.into_iter().filter(|(_, listed)| listed.is_kept) {
            let cleaned = listed.recorded.cleaned(&replacements);
            let mut cleaned = cleaned.map_err(|why| Error::Setting(format!("Request {number}: {why}")))?;
            cleaned.remark_failed_checks();
            draft.hide_beats(number, &mut cleaned);
            exchanges.push(cleaned);
        }
        exchanges.first().ok_or(Error::NotFound("reply to make a demo of"))?;
        let title = Some(draft.title.trim()).filter(|title| !title.is_empty()).unwrap_or("Demo");
        let scripted = exchanges.iter().any(|recorded| recorded.decoded().reply().model.as_deref() == Some(DEMO_MODEL));
        Ok(Demo {
            info: DemoInfo { title: excerpt(&replacements.in_text(title), 200), about: String::new(), scripted },
            exchanges,
        })
    }

    pub fn threads(&self, of: RecordingSet) -> Result<Vec<DemoThread>> {
        threads(&self.store, of)
    }

    /// The draft's whole thread, since its range is chosen from this.
    pub fn outline(&self, draft: &DemoDraft) -> Result<DemoOutline> {
        let exchanges = self.thread(draft)?.into_iter();
        Ok(DemoOutline::of(exchanges.map(|(number, listed)| (listed.key, number, listed.recorded))))
    }

    /// The exchanges in the draft's range, each with its number.
    fn chosen(&self, draft: &DemoDraft) -> Result<Vec<(usize, ListedExchange)>> {
        let (numbers, mut exchanges): (Vec<_>, Vec<_>) = self.thread(draft)?.into_iter().unzip();
        let in_range = numbers.iter().copied().filter(|number| draft.is_in_range(*number));
        let mut chosen = exchanges.split_off(numbers.partition_point(|number| Some(*number) < draft.from));
        if !numbers.is_empty() && in_range.clone().next().is_none() {
            let [from, to] = [draft.from.unwrap_or(1), draft.to.or(numbers.last().copied()).unwrap_or(1)];
            return Err(Error::Setting(format!("There is no request from {from} to {to}.")));
        }
        keep_only(&mut chosen, draft.kept.as_deref());
        Ok(in_range.zip(chosen).collect())
    }

    /// The exchanges of the draft's thread. A range that starts inside a turn still opens with that turn's prompt.
    fn thread(&self, draft: &DemoDraft) -> Result<Vec<(usize, ListedExchange)>> {
        let mut exchanges = self.numbered(draft)?;
        let start = exchanges.partition_point(|(number, _)| Some(*number) < draft.from);
        let links = match draft.of {
            RecordingSet::Capture(capture) => links_of(&self.store.captures.changed_since(capture, -1)?),
            _ => HashMap::new(),
        };
        // Where threads are mixed, the request before in the list may be a subagent's.
        let before = |at: &usize| match exchanges.get(*at)?.1.id.and_then(|id| links.get(&id)) {
            None | Some(Link::Unknown | Link::Starts { .. }) => at.checked_sub(1),
            Some(Link::Subagent(_)) => None,
            Some(link) => exchanges[..*at].iter().rposition(|(_, listed)| listed.id == link.earlier()),
        };
        let prompt =
            std::iter::successors(Some(start), before).find_map(|at| exchanges.get(at)?.1.recorded.prompt.clone());
        if let Some((_, first)) = exchanges.get_mut(start) {
            first.recorded.prompt = prompt;
        }
        Ok(exchanges)
    }

    /// In a capture, each has the number of its place among all.
    fn numbered(&self, draft: &DemoDraft) -> Result<Vec<(usize, ListedExchange)>> {
        let RecordingSet::Capture(capture) = draft.of else {
            return match draft.thread {
                Some(_) => Err(Error::Setting("Only a capture has threads to choose from.".into())),
                None => Ok((1..).zip(self.list(draft.of)?).collect()),
            };
        };
        let all = self.store.recordings.ids(draft.of)?;
        let ids = match draft.thread {
            Some(number) => {
                let thread = (1..).zip(self.threads(draft.of)?).find(|(nth, _)| *nth == number);
                thread.ok_or(Error::NotFound("thread of that number"))?.1.ids
            }
            None => all.clone(),
        };
        let number = |listed: &ListedExchange| 1 + all.partition_point(|id| Some(*id) < listed.id);
        Ok(self.part_of_capture(capture, &ids)?.into_iter().map(|listed| (number(&listed), listed)).collect())
    }

    pub fn list(&self, of: RecordingSet) -> Result<Vec<ListedExchange>> {
        match of {
            RecordingSet::Conversation(id) => self.of_chat(id),
            RecordingSet::One(id) => self.of_capture(&[id], &HashMap::new()),
            RecordingSet::Capture(id) => self.part_of_capture(id, &self.store.recordings.ids(of)?),
        }
    }

    fn part_of_capture(&self, capture: CaptureId, ids: &[ExchangeId]) -> Result<Vec<ListedExchange>> {
        let rows = self.store.captures.changed_since(capture, -1)?;
        let mut exchanges = self.of_capture(ids, &links_of(&rows))?;
        let variants: HashMap<_, _> = self.store.resends.variants(capture)?.into_iter().collect();
        let trials = rows.iter().filter_map(|row| Some((row.id, variants.get(&row.trial.as_ref()?.variant)?)));
        let trials: HashMap<_, _> = trials.collect();
        for listed in &mut exchanges {
            if let Some(variant) = listed.id.and_then(|id| trials.get(&id)) {
                listed.note = Some(variant.label());
            }
        }
        Ok(exchanges)
    }

    fn stored(&self, id: ExchangeId, prompt: Option<String>) -> Result<ListedExchange> {
        let recording = self.store.recordings.get(id)?;
        let runs = self.store.exchanges.runs_of(id)?;
        let recorded = DemoExchange::new(prompt, recording, runs);
        Ok(ListedExchange { id: Some(id), ..ListedExchange::new(format!("request {id}"), recorded) })
    }

    /// The current branch, with the failed exchanges on the way to each reply.
    fn of_chat(&self, id: ConversationId) -> Result<Vec<ListedExchange>> {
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
                    let performed = perform_reply(&reply, Dialect::Anthropic);
                    exchanges.push(ListedExchange::new(format!("message {}", stored.id), performed));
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

    /// Prompts and results are what the tapped program sent, without the reminders that it hid in them.
    fn of_capture(
        &self,
        ids: &[ExchangeId],
        links: &HashMap<ExchangeId, Link<ExchangeId>>,
    ) -> Result<Vec<ListedExchange>> {
        let (mut exchanges, mut asked, mut subagents) = (Vec::new(), None, HashSet::new());
        let mut calls = HashMap::new();
        for id in ids {
            let loaded = self.store.exchanges.load(*id)?;
            let exchange = loaded.lock();
            if exchange.is_non_model_request() || exchange.recording.close.is_none() {
                continue;
            }
            let body = self.store.request_bodies.get(*id)?;
            let mut prompt = newest_prompt(&exchange.recording.sent.path(), &body);
            // An agent's transcript has no requests, and only the start of each prompt and result.
            if body.is_empty() {
                let added = self.store.captures.added_by(*id)?;
                let text = added.prompts.join("\n\n");
                prompt = (!text.is_empty()).then_some(UserPrompt { position: exchanges.len(), text });
                add_results(&mut exchanges, &calls, added.results);
                calls.extend(exchange.reply().calls().map(|(block, call)| (call.id.clone(), (exchanges.len(), block))));
            }
            let link = links.get(id).copied().unwrap_or_default();
            let is_retry = std::mem::replace(&mut asked, prompt.clone()) == prompt;
            let mut listed = self.stored(*id, prompt.filter(|_| !is_retry).map(|prompt| prompt.text))?;
            if matches!(link, Link::Subagent(_)) || link.earlier().is_some_and(|earlier| subagents.contains(&earlier)) {
                subagents.insert(*id);
                listed.note = Some("subagent".into());
            } else if matches!(link, Link::Retries(_)) {
                listed.note = Some("retry".into());
            } else if exchange.request.as_ref().is_some_and(|request| request.is_warm_up) {
                listed.note = Some("warm-up".into());
            }
            let follower = self
                .store
                .recordings
                .follower_of(*id)?
                .map(|follower| self.store.request_bodies.get(follower))
                .transpose()?;
            for (block, mut run) in observed_runs(&exchange, &follower.unwrap_or_default()) {
                if let CallStage::Done { result, .. } = &mut run.stage {
                    result.text = without_reminders(&result.text).0.into_owned();
                }
                listed.recorded.runs.entry(block).or_insert(run);
            }
            exchanges.push(listed);
        }
        Ok(exchanges)
    }
}

/// `None` keeps all. The prompt of a failure that is left out passes to its retry.
pub fn keep_only(exchanges: &mut [ListedExchange], kept: Option<&[String]>) {
    let kept = kept.map(HashSet::<&String>::from_iter);
    let mut unanswered = None;
    for ListedExchange { key, recorded, is_kept, .. } in exchanges {
        recorded.prompt = recorded.prompt.take().or(unanswered.take());
        *is_kept = kept.as_ref().is_none_or(|kept| kept.contains(key));
        if !*is_kept && !recorded.decoded().reply().stop_kind().is_some_and(StopKind::is_whole) {
            unanswered.clone_from(&recorded.prompt);
        }
    }
}

/// `calls` has the position of each call's exchange, and of its block, by its id.
fn add_results(exchanges: &mut [ListedExchange], calls: &HashMap<String, (usize, usize)>, results: Vec<ResultExcerpt>) {
    for ResultExcerpt { id, text, failed, .. } in results {
        let Some((position, block)) = calls.get(&id) else { continue };
        let run = CallRun::answered(ToolResult { is_error: failed, ..ToolResult::ok(&text) });
        exchanges[*position].recorded.runs.entry(*block).or_insert(run);
    }
}

/// The user's message that a request ends with. An agent may put system messages after it.
fn newest_prompt(path: &str, body: &str) -> Option<UserPrompt> {
    let messages = read_request(path, body)?.history.messages;
    let position = messages.iter().rposition(|message| message.role != Role::System)?;
    let text = without_reminders(&messages[position].user_text()?).0.trim().to_owned();
    (!text.is_empty()).then_some(UserPrompt { position, text })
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

/// As much of a text as a preview shows.
pub fn shortened(mut text: String) -> String {
    if text.len() > PREVIEW_BYTES {
        let rest = text.split_off(text.floor_char_boundary(PREVIEW_BYTES));
        text += &format!("\n… and {} more, which is saved and searched too.", size(rest.len()));
    }
    text
}

fn links_of(rows: &[Captured]) -> HashMap<ExchangeId, Link<ExchangeId>> {
    rows.iter().filter_map(|row| Some((row.id, row.link?))).collect()
}
