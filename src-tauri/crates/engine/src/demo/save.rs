//! Makes a demo of a conversation or a capture. It keeps prompts, streams and results, and nothing of any request.

use std::collections::BTreeMap;
use std::path::PathBuf;

use blockstop_wire::followup::SentBack;
use blockstop_wire::history::{Content, Message, ToolResult};
use blockstop_wire::reply::Body;
use blockstop_wire::words::excerpt;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::replace::{Replacements, stays};
use super::script::{Call, Reply, Voice};
use super::{Cover, Demo, Take};
use crate::attempt::{Run, Stage};
use crate::capture::Recordings;
use crate::listen::Played;
use crate::recording::{Close, Head, Recording, Sent};
use crate::view::size;
use crate::{AttemptId, ConversationId, Engine, Error, Result};

/// How much of one text the preview shows.
const PREVIEW_BYTES: usize = 100_000;

/// What the presenter has chosen.
#[derive(Debug, Deserialize, TS)]
#[ts(export)]
pub struct Draft {
    pub of: Recordings,
    pub title: String,
    pub replacements: Vec<(String, String)>,
    /// The positions of the attempts to leave out.
    pub left_out: Vec<usize>,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct Preview {
    /// For each attempt, all that can be read in it: what each text is, and the text.
    pub attempts: Vec<Vec<(String, String)>>,
    /// How often each text was found.
    pub found: BTreeMap<String, usize>,
    /// Why it cannot be saved as it is.
    pub problem: Option<String>,
}

/// A text that a presenter can read in a take: what it is, the text, and whether it is JSON.
type Part = (String, String, bool);

impl Engine {
    pub fn preview_demo(&self, draft: &Draft) -> Result<Preview> {
        let takes = self.gather(draft.of)?.takes;
        let (replacements, mut problem) = match Replacements::new(&draft.replacements) {
            Ok(replacements) => (Some(replacements), None),
            Err(why) => (None, Some(why)),
        };
        let (mut attempts, mut found) = (Vec::new(), BTreeMap::new());
        for (position, take) in takes.iter().enumerate() {
            let mut parts = take.parts();
            if let Some(replacements) = replacements.as_ref().filter(|_| !draft.left_out.contains(&position)) {
                for (sought, count) in
                    parts.iter().flat_map(|(_, text, is_json)| replacements.count(text, usize::from(*is_json)))
                {
                    *found.entry(sought.to_owned()).or_default() += count;
                }
                match take.cleaned(replacements) {
                    Ok(cleaned) => parts = cleaned.parts(),
                    Err(why) => problem = problem.or(Some(format!("Attempt {}: {why}", position + 1))),
                }
            }
            attempts.push(parts.into_iter().map(|(what, text, _)| (what, shortened(text))).collect());
        }
        Ok(Preview { attempts, found, problem })
    }

    pub fn make_demo(&self, draft: &Draft) -> Result<Demo> {
        let Demo { cover, takes } = self.gather(draft.of)?;
        let replacements = Replacements::new(&draft.replacements).map_err(Error::Setting)?;
        let kept = takes.iter().enumerate().filter(|(position, _)| !draft.left_out.contains(position));
        let cleaned = kept.map(|(position, take)| {
            take.cleaned(&replacements).map_err(|why| Error::Setting(format!("Attempt {}: {why}", position + 1)))
        });
        let takes: Vec<_> = cleaned.collect::<Result<_>>()?;
        takes.first().ok_or(Error::NotFound("reply to make a demo of"))?;
        let title = Some(draft.title.trim()).filter(|title| !title.is_empty()).unwrap_or("Demo");
        Ok(Demo { cover: Cover { title: excerpt(&replacements.in_text(title), 200), ..cover }, takes })
    }

    /// Puts it among the user's own demos.
    pub fn save_demo(&self, draft: &Draft) -> Result<PathBuf> {
        self.keep_demo(&self.make_demo(draft)?, None)
    }

    fn gather(&self, of: Recordings) -> Result<Demo> {
        let takes = match of {
            Recordings::Conversation(id) => self.takes_of_chat(id)?,
            Recordings::Capture(_) | Recordings::One(_) => self.takes_of_capture(&self.store.recording_ids(of)?)?,
        };
        let scripted = takes.iter().any(|take| take.decoded().reply().model.as_deref() == Some(super::speak::MODEL));
        Ok(Demo { cover: Cover { scripted, ..Cover::default() }, takes })
    }

    fn take(&self, id: AttemptId, prompt: Option<String>) -> Result<Take> {
        Ok(Take {
            prompt,
            recording: self.store.recording(id)?,
            runs: self.store.runs_of(id)?,
            captions: BTreeMap::new(),
        })
    }

    /// The current branch, with the failed attempts on the way to each reply.
    fn takes_of_chat(&self, id: ConversationId) -> Result<Vec<Take>> {
        let branch = self.store.branch(self.store.conversation(id)?.head)?;
        let (mut takes, mut said) = (Vec::new(), Vec::new());
        let prompt = |said: &mut Vec<String>| Some(std::mem::take(said).join("\n\n")).filter(|text| !text.is_empty());
        for (position, stored) in branch.iter().enumerate() {
            match &stored.message {
                Message::User { text, attachments } => {
                    said.extend(attachments.iter().map(|file| format!("[{}]", file.name)).chain([text.clone()]));
                }
                Message::Assistant { .. } if stored.attempt.is_none() => {
                    let later = branch[position + 1..].iter().map(|later| &later.message);
                    let reply =
                        Reply { prompt: prompt(&mut said), ..as_script(&stored.message, Message::results(later)) };
                    takes.push(reply.performed(Voice::Anthropic));
                }
                Message::Assistant { .. } | Message::Result { .. } => {}
            }
            let answer = branch.get(position + 1).and_then(|next| next.attempt);
            for attempt in self.store.attempts_after(&[stored.id])? {
                let failed = attempt.notice.is_some_and(|notice| notice.kind != crate::notice::Kind::Halted);
                if Some(attempt.id) == answer || failed && answer.is_none_or(|answer| attempt.id < answer) {
                    takes.push(self.take(attempt.id, prompt(&mut said))?);
                }
            }
        }
        Ok(takes)
    }

    /// Prompts and results are what the tapped program sent.
    fn takes_of_capture(&self, ids: &[AttemptId]) -> Result<Vec<Take>> {
        let (mut takes, mut asked) = (Vec::new(), None);
        for id in ids {
            let attempt = self.store.replay(*id)?;
            if attempt.is_aside() || attempt.recording.close.is_none() {
                continue;
            }
            let prompt = SentBack::read(&self.store.request_body(*id)?).prompt;
            let is_retry = std::mem::replace(&mut asked, prompt.clone()) == prompt;
            let mut take = self.take(*id, prompt.filter(|_| !is_retry).map(|(_, text)| text))?;
            let follower =
                self.store.follower_of(*id)?.map(|follower| self.store.request_body(follower)).transpose()?;
            let sent_back = SentBack::read(&follower.unwrap_or_default());
            for (block, call) in attempt.reply().client_calls() {
                if let Some(answer) = sent_back.latest(&call.id).and_then(|returned| returned.result.as_ref()) {
                    let result = ToolResult { is_error: answer.is_error == Some(true), ..ToolResult::ok(&answer.text) };
                    take.runs.entry(block).or_insert(Run::answered(result));
                }
            }
            takes.push(take);
        }
        Ok(takes)
    }
}

/// A reply that came in an import has no recording, so it is spoken anew.
fn as_script<'a>(message: &Message, results: impl Iterator<Item = (usize, &'a ToolResult)>) -> Reply {
    let (mut reply, results) = (Reply::default(), results.collect::<BTreeMap<_, _>>());
    let Message::Assistant { parts, .. } = message else { return reply };
    for part in parts {
        match &part.content {
            Content::Text(text) => reply.say += text,
            Content::Thinking { text, .. } => reply.think += text,
            Content::Call { name, input, server: false, .. } => {
                let text =
                    |is_error| results.get(&part.block).filter(|it| it.is_error == is_error).map(|it| it.text.clone());
                reply.calls.push(Call {
                    result: text(false),
                    error: text(true),
                    ..Call::new(name, input.text().into())
                });
            }
            Content::Call { .. } | Content::Opaque { .. } => {}
        }
    }
    reply
}

impl Take {
    fn parts(&self) -> Vec<Part> {
        let attempt = self.decoded();
        let reply = attempt.reply();
        let plain = |what: &str, text: &str| (what.to_owned(), text.to_owned(), false);
        let mut parts: Vec<_> = self.prompt.iter().map(|text| plain("Prompt", text)).collect();
        parts.extend(reply.model.iter().map(|model| plain("Model", model)));
        for (position, block) in reply.blocks.iter().enumerate() {
            parts.extend(match &block.body {
                Body::Text(text) => Some(plain("Text", text.as_str())),
                Body::Thinking { text, .. } => Some(plain("Thinking", text.as_str())),
                Body::Call(call) => Some((call.label().to_owned(), call.raw.as_str().to_owned(), true)),
                Body::Opaque { .. } => None,
            });
            if matches!(block.body, Body::Opaque { .. }) || block.fields.contains_key("citations") {
                parts.push(("Block".into(), blockstop_wire::Json::of(&block.fields).text().to_owned(), true));
            }
            parts.extend(self.runs.get(&position).and_then(Run::result).map(|result| plain("Result", &result.text)));
        }
        if !self.recording.is_success() {
            parts.push(plain("Error", &String::from_utf8_lossy(&self.recording.body)));
        } else if let Some(error) = &reply.error {
            parts.push(plain("Error", &error.message));
        }
        parts
    }

    /// With the replacements made, and without all that a demo does not need.
    fn cleaned(&self, replacements: &Replacements) -> Result<Self, String> {
        let (old, before) = (&self.recording, self.decoded());
        let close = match old.close.clone() {
            Some(Close::Broken { .. }) => Close::Broken { cause: "end of file".into() },
            Some(Close::Unreachable { .. }) => Close::Unreachable { cause: "no connection".into() },
            other => other.unwrap_or(Close::Interrupted),
        };
        let head = old.head.as_ref().map(|head| {
            Head::new(head.status, head.error_kind().map(|kind| ("x-amzn-errortype", kind)).into_iter(), head.micros)
        });
        let mut recording = Recording { started_at: 0, head, close: Some(close), ..Recording::new(Sent::default()) };
        let last = old.chunks.last().map_or(0, |last| last.micros);
        if old.is_success() {
            let body =
                Played::of(Recording { sent: Sent::default(), ..old.clone() }).map(Played::body).unwrap_or_default();
            let times = before.pipeline.log().iter().map(|logged| logged.micros).chain(std::iter::repeat(last));
            replacements.in_stream(&body)?.iter().zip(times).for_each(|(event, micros)| recording.push(event, micros));
        } else {
            recording.push(replacements.in_text(&String::from_utf8_lossy(&old.body)).as_bytes(), last);
        }

        let mut runs = self.runs.clone();
        for run in runs.values_mut() {
            run.abandon();
            if let Stage::Done { result, .. } = &mut run.stage {
                (result.text, result.images) = (replacements.in_text(&result.text), Vec::new());
            }
        }
        let prompt = self.prompt.as_ref().map(|text| replacements.in_text(text));
        let cleaned = Self { prompt, recording, runs, captions: BTreeMap::new() };

        // The result is decoded again and held against what was meant, so that no slip above can leak or mislead.
        let parts = cleaned.parts();
        let mut left = parts.iter().flat_map(|(_, text, is_json)| replacements.count(text, usize::from(*is_json)));
        if let Some((sought, _)) = left.find(|(_, count)| *count > 0) {
            return Err(stays(sought));
        }
        let verdicts = |reply: &blockstop_wire::reply::Reply| -> Vec<_> {
            reply.calls().map(|(_, call)| call.verdict.as_ref().map(|verdict| verdict.name())).collect()
        };
        if verdicts(before.reply()) != verdicts(cleaned.decoded().reply()) {
            return Err("a call's verdict would change, because of a replacement or because its stream is damaged. Change the one, or leave this attempt out.".into());
        }
        Ok(cleaned)
    }
}

fn shortened(mut text: String) -> String {
    if text.len() > PREVIEW_BYTES {
        let rest = text.split_off(text.floor_char_boundary(PREVIEW_BYTES));
        text += &format!("\n… and {} more, which is saved and searched too.", size(rest.len()));
    }
    text
}
