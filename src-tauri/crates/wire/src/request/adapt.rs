//! Fits stored history to a destination without touching what is stored.
//!
//! Whatever went in, what comes out pairs every call with exactly one result, right after it, under
//! an id that is unique and legal; and holds no blank text, no foreign or outdated reasoning and no
//! abandoned server call. A dialect's encoder only has to encode it.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

use sha2::{Digest, Sha256};

use super::adapted::{Adapted, AdaptedBlock, AdaptedMessage};
use super::files::Files;
use super::rules::RequestRules;
use super::spec::{RequestSpec, ToolSpec};
use super::tools;
use crate::adaptation::Feature;
use crate::history::{Content, DialectName, Message, Origin, Part, ToolResult};
use crate::input::as_object;
use crate::json::Json;
use crate::media::Attachment;

/// The longest tool name, and the longest id, that every provider accepts.
const NAME_BYTES: usize = 64;
const ID_BYTES: usize = 40;

pub fn adapt<'a>(spec: &RequestSpec<'a>, dialect: DialectName, rules: &'a RequestRules) -> Adapted<'a> {
    let offered = tools::offered(spec);
    let known_model = match (rules.model_behind)(spec.model) {
        Some(supposed) if !spec.is_without(Feature::ClaudeProfile) => supposed,
        _ => spec.model,
    };
    let mut out = Builder {
        rules,
        known_model,
        spec: *spec,
        destination: Origin { host: spec.host.into(), model: spec.model.into(), ..Origin::unbound(dialect) },
        messages: Vec::new(),
        digest: Sha256::new(),
        ids: HashSet::new(),
        files: Files::of(spec, rules.media),
    };
    out.digest.update(Json::of(&(spec.host, spec.system, &offered, spec.extra_body)).text());
    for (position, message) in spec.history.iter().enumerate() {
        match message {
            Message::User { text, attachments } => out.user_message(text, attachments),
            Message::Assistant { origin, parts, .. } => out.reply(origin, parts, &spec.history[position + 1..]),
            Message::Result { .. } => {}
        }
    }
    Adapted {
        origin: Origin { prefix: out.prefix(), ..out.destination },
        known_model,
        can_force_tools: (rules.can_force_tools)(known_model),
        offers_tools: !offered.is_empty(),
        tools: if offered.is_empty() { placeholder_tools(&out.messages) } else { offered },
        messages: out.messages,
        files: out.files.sent,
        left_out: out.files.left_out,
    }
}

fn placeholder_tools(messages: &[AdaptedMessage]) -> Vec<ToolSpec> {
    let names = messages.iter().flat_map(|message| &message.entries).filter_map(|entry| match entry {
        AdaptedBlock::Call { name, server: false, .. } => Some(name),
        _ => None,
    });
    let placeholder = |name: &String| ToolSpec {
        name: name.clone(),
        description: "No longer available.".into(),
        schema: Json::of(&crate::fields! { "type": "object", "properties": Json::empty_object() }),
    };
    names.collect::<BTreeSet<_>>().into_iter().map(placeholder).collect()
}

struct Builder<'a> {
    spec: RequestSpec<'a>,
    rules: &'a RequestRules,
    known_model: &'a str,
    destination: Origin,
    messages: Vec<AdaptedMessage<'a>>,
    digest: Sha256,
    ids: HashSet<String>,
    files: Files<'a>,
}

/// What follows a reply: its results, and then the images that they cannot hold.
#[derive(Default)]
struct ReplyResults<'a> {
    results: Vec<AdaptedBlock<'a>>,
    images: Vec<AdaptedBlock<'a>>,
}

fn plain<'a>(text: impl Into<Cow<'a, str>>) -> AdaptedBlock<'a> {
    AdaptedBlock::Text { text: text.into(), fields: None }
}

impl<'a> Builder<'a> {
    fn user_message(&mut self, text: &'a str, attachments: &'a [Attachment]) {
        for about in attachments {
            let entry = match self.spec.contents.get(&about.digest).filter(|_| about.is_text()) {
                Some(text) => plain(format!("<file name={}>\n{text}\n</file>", Json::of(&about.name).text())),
                None => self.files.take(about).map_or_else(plain, AdaptedBlock::File),
            };
            self.push(true, entry);
        }
        // Converse rejects a document that comes with no text.
        let text = if text.trim().is_empty() && !attachments.is_empty() { "(no text)" } else { text };
        if !text.trim().is_empty() {
            self.push(true, plain(text));
        }
    }

    /// With no `id`, the result is told in words.
    fn answer(
        &mut self,
        id: Option<String>,
        name: &str,
        result: Option<&'a ToolResult>,
        answers: &mut ReplyResults<'a>,
    ) {
        let mut shown = result.map_or(Cow::Owned(ToolResult::not_run()), Cow::Borrowed);
        let mut images = Vec::new();
        for about in result.iter().flat_map(|result| &result.images) {
            match self.files.take(about) {
                Ok(image) => images.push(image),
                Err(words) => shown.to_mut().text += &format!("\n{words}"),
            }
        }
        let holds_images = id.is_some() && (self.rules.takes_images_in_results)(self.known_model);
        if !holds_images && !images.is_empty() {
            answers.images.push(plain(format!("The result of {name} has these images:")));
            answers.images.extend(images.drain(..).map(AdaptedBlock::File));
        }
        answers.results.push(match id {
            Some(id) => AdaptedBlock::Result { id, result: shown, images },
            None => plain(format!("[The result of {name}: {}]", shown.text_with_error_prefix())),
        });
    }

    fn reply(&mut self, origin: &Origin, parts: &'a [Part], later: &'a [Message]) {
        let spec = self.spec;
        let native = self.can_read(origin);
        if native {
            self.files.note_answered();
        }
        let reasoning_holds = native && !spec.is_without(Feature::Reasoning) && origin.prefix == self.prefix();
        let results: HashMap<_, _> = Message::results(later).collect();
        let mut entries = Vec::new();
        let mut answers = ReplyResults::default();
        for part in parts {
            let fields = &part.fields;
            let entry = match &part.content {
                Content::Text(text) if text.trim().is_empty() => continue,
                Content::Text(text) => AdaptedBlock::Text { text: text.into(), fields: native.then_some(fields) },
                Content::Thinking { text, signature } if reasoning_holds => {
                    AdaptedBlock::Thinking { text, signature: signature.as_deref(), fields }
                }
                // A model that has no tools rejects calls in its history too.
                Content::Call { name, server: false, input, .. } if spec.is_without(Feature::Tools) => {
                    self.answer(None, name, results.get(&part.block).copied(), &mut answers);
                    plain(format!("[Called {name} with {}]", input.text()))
                }
                Content::Call { id, name, server: false, input } => {
                    let id = self.unique_id(id);
                    self.answer(Some(id.clone()), name, results.get(&part.block).copied(), &mut answers);
                    AdaptedBlock::Call {
                        id,
                        name: sanitize_name(name, "unnamed"),
                        server: false,
                        input: as_object(input),
                        fields: native.then_some(fields),
                    }
                }
                Content::Call { id, name, input, .. }
                    if native && is_answerable(id, parts, later) && self.ids.insert(id.clone()) =>
                {
                    AdaptedBlock::Call {
                        id: id.clone(),
                        name: name.clone(),
                        server: true,
                        input: as_object(input),
                        fields: Some(fields),
                    }
                }
                Content::Opaque { answers: Some(id), .. } if !self.ids.contains(id) => continue,
                Content::Opaque { reasoning, .. } if native && (reasoning_holds || !reasoning) => {
                    AdaptedBlock::Opaque { fields, reasoning: *reasoning }
                }
                Content::Thinking { .. } | Content::Call { .. } | Content::Opaque { .. } => continue,
            };
            if (self.rules.can_replay)(&entry) {
                entries.push(entry);
            }
        }
        if !entries.iter().all(AdaptedBlock::is_reasoning) {
            entries.into_iter().for_each(|entry| self.push(false, entry));
        }
        answers.results.into_iter().chain(answers.images).for_each(|answer| self.push(true, answer));
    }

    /// Whether the destination can read a reply's reasoning and own fields. One host may serve many vendors' models.
    fn can_read(&self, origin: &Origin) -> bool {
        let ours = &self.destination;
        let is_same_model = origin.model == ours.model || origin.model.is_empty();
        origin.dialect == ours.dialect
            && origin.host == ours.host
            && (is_same_model || (self.rules.share_reasoning)(&origin.model, &ours.model))
    }

    fn push(&mut self, by_user: bool, entry: AdaptedBlock<'a>) {
        self.digest.update(Json::of(&(by_user, &entry)).text());
        match self.messages.last_mut() {
            Some(last) if last.by_user == by_user => last.entries.push(entry),
            _ => self.messages.push(AdaptedMessage { by_user, entries: vec![entry] }),
        }
    }

    fn prefix(&self) -> String {
        hex::encode(self.digest.clone().finalize())
    }

    /// Depends only on what came before, so an id stays the same in every later request.
    fn unique_id(&mut self, id: &str) -> String {
        let mut unique = format!("{:.ID_BYTES$}", sanitize_name(id, "call"));
        let mut serial = self.ids.len();
        while !self.ids.insert(unique.clone()) {
            serial += 1;
            unique = format!("{:.30}_{serial}", sanitize_name(id, "call"));
        }
        unique
    }
}

/// Whether a server call got its result in this turn, or may still get it in the next reply.
fn is_answerable(id: &str, parts: &[Part], later: &[Message]) -> bool {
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

/// Within what every provider accepts as a name or an id.
pub fn sanitize_name(name: &str, if_empty: &str) -> String {
    let name = if name.is_empty() { if_empty } else { name };
    name.chars()
        .take(NAME_BYTES)
        .map(|char| if char.is_ascii_alphanumeric() || char == '-' { char } else { '_' })
        .collect()
}
