//! Fits stored history to a destination without touching what is stored.
//!
//! Whatever went in, what comes out pairs every call with exactly one result, right after it, under
//! an id that is unique and legal; and holds no blank text, no foreign or outdated reasoning and no
//! abandoned server call. A dialect's encoder only has to spell it.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Content, Message, Origin, Part, ToolResult};
use crate::json::{Fields, Json};
use crate::request::{Extra, Prompt, ToolSpec};

/// The longest tool name, and the longest id, that every provider accepts.
const NAME_BYTES: usize = 64;
const ID_BYTES: usize = 40;

pub struct Adapted<'a> {
    /// Alternating, starting with the user.
    pub messages: Vec<Said<'a>>,
    /// The prompt's tools. If it has none but the history has calls, these are stand-ins that must
    /// not be called, because providers reject calls to tools that a request does not define.
    pub tools: Cow<'a, [ToolSpec]>,
    /// What a reply to this request is bound to.
    pub origin: Origin,
}

pub struct Said<'a> {
    pub by_user: bool,
    pub entries: Vec<Entry<'a>>,
}

/// `fields` are present only when the destination is their origin.
#[derive(Serialize)]
pub enum Entry<'a> {
    Text { text: &'a str, fields: Option<&'a Fields> },
    Thinking { text: &'a str, signature: Option<&'a str>, fields: &'a Fields },
    Call { id: String, name: String, server: bool, input: &'a Json, fields: Option<&'a Fields> },
    Opaque { fields: &'a Fields, reasoning: bool },
    Result { id: String, result: Cow<'a, ToolResult> },
}

impl Entry<'_> {
    pub fn is_reasoning(&self) -> bool {
        matches!(self, Self::Thinking { .. } | Self::Opaque { reasoning: true, .. })
    }
}

impl Said<'_> {
    /// Without any reasoning at the end, which is rejected when nothing follows it.
    pub(crate) fn followed(&self) -> &[Entry<'_>] {
        &self.entries[..self.entries.iter().rposition(|entry| !entry.is_reasoning()).map_or(0, |last| last + 1)]
    }
}

impl Adapted<'_> {
    /// The messages as `{role, content}`, with each entry spelt as one block.
    pub(crate) fn by_role(&self, block: impl Fn(&Entry) -> Fields) -> Vec<Fields> {
        let message = |said: &Said| {
            let content: Vec<_> = said.followed().iter().map(&block).collect();
            crate::fields! { "role": if said.by_user { "user" } else { "assistant" }, "content": content }
        };
        self.messages.iter().map(message).collect()
    }
}

pub fn adapt<'a>(prompt: &Prompt<'a>) -> Adapted<'a> {
    let mut out = Builder { messages: Vec::new(), digest: Sha256::new(), ids: HashSet::new() };
    out.digest.update(Json::of(&(prompt.host, prompt.system, prompt.tools, prompt.extra_body)).text());
    let history = prompt.history;
    for (position, message) in history.iter().enumerate() {
        match message {
            Message::User { text } if text.trim().is_empty() => {}
            Message::User { text } => out.push(true, Entry::Text { text, fields: None }),
            Message::Assistant { origin, parts, .. } => out.reply(prompt, origin, parts, history, position),
            Message::Result { .. } => {}
        }
    }
    let origin = Origin { dialect: prompt.dialect, host: prompt.host.to_owned(), prefix: out.prefix() };
    let tools = if prompt.tools.is_empty() { stand_ins(&out.messages).into() } else { prompt.tools.into() };
    Adapted { messages: out.messages, tools, origin }
}

fn stand_ins(messages: &[Said]) -> Vec<ToolSpec> {
    let names = messages.iter().flat_map(|said| &said.entries).filter_map(|entry| match entry {
        Entry::Call { name, server: false, .. } => Some(name),
        _ => None,
    });
    let stand_in = |name: &String| ToolSpec {
        name: name.clone(),
        description: "No longer available.".into(),
        schema: Json::of(&crate::fields! { "type": "object" }),
    };
    names.collect::<BTreeSet<_>>().into_iter().map(stand_in).collect()
}

struct Builder<'a> {
    messages: Vec<Said<'a>>,
    digest: Sha256,
    ids: HashSet<String>,
}

impl<'a> Builder<'a> {
    fn reply(&mut self, prompt: &Prompt, origin: &Origin, parts: &'a [Part], history: &'a [Message], position: usize) {
        let native = origin.dialect == prompt.dialect && origin.host == prompt.host;
        let reasoning_holds = native && !prompt.without.contains(&Extra::Reasoning) && origin.prefix == self.prefix();
        let later = &history[position + 1..];
        let results: HashMap<_, _> = Message::results(later).collect();
        let (mut entries, mut answers) = (Vec::new(), Vec::new());
        for part in parts {
            let fields = &part.fields;
            let entry = match &part.content {
                Content::Text(text) if text.trim().is_empty() => continue,
                Content::Text(text) => Entry::Text { text, fields: native.then_some(fields) },
                Content::Thinking { text, signature } if reasoning_holds => {
                    Entry::Thinking { text, signature: signature.as_deref(), fields }
                }
                Content::Call { id, name, server: false, input } => {
                    let id = self.unique_id(id);
                    let result = results
                        .get(&part.block)
                        .map_or(Cow::Owned(ToolResult::not_run()), |found| Cow::Borrowed(*found));
                    answers.push(Entry::Result { id: id.clone(), result });
                    Entry::Call {
                        id,
                        name: legal(name, "unnamed"),
                        server: false,
                        input,
                        fields: native.then_some(fields),
                    }
                }
                Content::Call { id, name, input, .. }
                    if native && stands(id, parts, later) && self.ids.insert(id.clone()) =>
                {
                    Entry::Call { id: id.clone(), name: name.clone(), server: true, input, fields: Some(fields) }
                }
                Content::Opaque { answers: Some(id), .. } if !self.ids.contains(id) => continue,
                Content::Opaque { reasoning, .. } if native && (reasoning_holds || !reasoning) => {
                    Entry::Opaque { fields, reasoning: *reasoning }
                }
                Content::Thinking { .. } | Content::Call { .. } | Content::Opaque { .. } => continue,
            };
            entries.extend(Some(entry).filter(prompt.dialect.api().can_replay));
        }
        if !entries.iter().all(Entry::is_reasoning) {
            entries.into_iter().for_each(|entry| self.push(false, entry));
        }
        answers.into_iter().for_each(|answer| self.push(true, answer));
    }

    fn push(&mut self, by_user: bool, entry: Entry<'a>) {
        self.digest.update(Json::of(&(by_user, &entry)).text());
        match self.messages.last_mut() {
            Some(last) if last.by_user == by_user => last.entries.push(entry),
            _ => self.messages.push(Said { by_user, entries: vec![entry] }),
        }
    }

    fn prefix(&self) -> String {
        format!("{:x}", self.digest.clone().finalize())
    }

    /// Depends only on what came before, so an id stays the same in every later request.
    fn unique_id(&mut self, id: &str) -> String {
        let mut unique = format!("{:.ID_BYTES$}", legal(id, "call"));
        let mut serial = self.ids.len();
        while !self.ids.insert(unique.clone()) {
            serial += 1;
            unique = format!("{:.30}_{serial}", legal(id, "call"));
        }
        unique
    }
}

/// Whether a server call got its result in this turn, or may still get it in the next reply.
fn stands(id: &str, parts: &[Part], later: &[Message]) -> bool {
    let answered = |parts: &[Part]| {
        parts.iter().any(|part| matches!(&part.content, Content::Opaque { answers: Some(call), .. } if call == id))
    };
    let next_reply = later.iter().find(|message| !matches!(message, Message::Result { .. }));
    answered(parts)
        || match next_reply {
            Some(Message::Assistant { parts, .. }) => answered(parts),
            Some(_) => false,
            None => true,
        }
}

fn legal(name: &str, if_empty: &str) -> String {
    let name = if name.is_empty() { if_empty } else { name };
    name.chars()
        .take(NAME_BYTES)
        .map(|char| if char.is_ascii_alphanumeric() || char == '-' { char } else { '_' })
        .collect()
}
