//! Tools, messages, blocks and settings as one kind of thing, so that they are compared and drawn alike.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use blockstop_recording::units::size;
use blockstop_wire::read_request::SentRequest;
use blockstop_wire::request::{
    CacheMarker, Digest, FileSource, Role, SentAttachment, SentBlock, SentContent, SentMessage, SentTool, TextPart,
    cache_marker, split_reminders, unread_members,
};
use blockstop_wire::unfinished::Unfinished;
use blockstop_wire::words::excerpt;

use super::texts::{call_input, indented};

pub struct Part<'a> {
    pub kind: PartKind,
    /// Only parts with the same label can be versions of each other.
    pub label: String,
    pub text: Cow<'a, str>,
    pub inner: Vec<Part<'a>>,
    /// Such as its size.
    pub note: String,
    pub digest: Digest,
    /// Where it lies in the request's body. Empty for one that has no place of its own.
    pub span: Range<usize>,
    pub cache_marker: Option<CacheMarker>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PartKind {
    Tool,
    /// A message, or a block of the system prompt.
    Message,
    Text,
    /// A call, a result or a file.
    Action,
    FailedResult,
    /// Thinking, context, a schema, or a block that is not understood.
    Aside,
    Setting,
}

impl<'a> Part<'a> {
    fn new(kind: PartKind, label: impl Into<String>, text: impl Into<Cow<'a, str>>) -> Self {
        let (label, text) = (label.into(), text.into());
        let digest = Digest::of((&label, &text));
        Self { kind, note: size(text.len()), digest, label, text, inner: Vec::new(), span: 0..0, cache_marker: None }
    }
}

/// Reads the parts of one request.
pub struct PartReader<'a> {
    request: &'a SentRequest<'a>,
    /// The tool that each call's id stands for.
    called: HashMap<&'a str, &'a str>,
}

impl<'a> PartReader<'a> {
    pub fn of(request: &'a SentRequest<'a>) -> Self {
        Self { request, called: HashMap::new() }
    }

    pub fn tools(&self) -> Vec<Part<'a>> {
        let tool = |tool: &'a SentTool| {
            let schema = match tool.schema {
                Some(schema) => Part::new(PartKind::Aside, "schema", indented(schema.get())),
                None => Part::new(PartKind::Aside, "definition", indented(tool.raw.get())),
            };
            Part {
                inner: vec![schema],
                note: size(tool.raw.get().len()),
                digest: Digest::of_tool(tool),
                span: self.span(tool.raw.get()),
                cache_marker: cache_marker(self.request.body, tool.raw),
                ..Part::new(PartKind::Tool, &tool.name, tool.description.as_deref().unwrap_or_default())
            }
        };
        self.offered().iter().map(tool).collect()
    }

    /// The part of the system prompt that the API keeps apart from the messages.
    pub fn system_blocks(&self) -> Vec<Part<'a>> {
        let block = |block: &'a SentBlock| Part {
            span: self.span(block.raw.get()),
            cache_marker: cache_marker(self.request.body, block.raw),
            ..Part::new(PartKind::Message, "system", block.text().unwrap_or(block.raw.get()))
        };
        self.request.history.system.iter().map(block).collect()
    }

    /// The system messages that the history starts with, and then the others.
    pub fn messages(&mut self) -> (Vec<Part<'a>>, Vec<Part<'a>>) {
        let sent = &self.request.history.messages;
        let is_prompt = |message: &&SentMessage| message.role == Role::System && !self.request.has_stored_history;
        let prompts = sent.iter().take_while(is_prompt).count();
        let mut messages = Vec::with_capacity(sent.len());
        for (position, message) in sent.iter().enumerate() {
            messages.push(self.message(position, message, position < prompts));
        }
        (messages.drain(..prompts).collect(), messages)
    }

    pub fn settings(&self) -> Vec<Part<'a>> {
        let SentRequest { body, history, settings, .. } = self.request;
        let members = unread_members(body, history, self.offered());
        let has_model = members.iter().any(|(path, _)| matches!(path.as_str(), "model" | "modelId"));
        let in_path = settings.model.as_ref().filter(|_| !has_model);
        let in_path = in_path.map(|model| Part::new(PartKind::Setting, "model", format!("{model:?}")));
        let setting = |(path, value): (String, &'a str)| {
            let mut part = Part { span: self.span(value), ..Part::new(PartKind::Setting, path, indented(value)) };
            // It differs in each request, as the messages do.
            if part.label == "previous_response_id" {
                part.digest = Digest::default();
            }
            part
        };
        in_path.into_iter().chain(members.into_iter().map(setting)).collect()
    }

    fn offered(&self) -> &'a [SentTool<'a>] {
        self.request.settings.tools.as_deref().unwrap_or_default()
    }

    fn span(&self, raw: &str) -> Range<usize> {
        self.request.body.substr_range(raw).map_or(0..0, Range::from)
    }

    fn message(&mut self, position: usize, message: &'a SentMessage, is_prompt: bool) -> Part<'a> {
        let role = match message.role {
            Role::System => "system",
            Role::User => "user",
            Role::Assistant => "assistant",
            Role::Tool => "tool",
            Role::Unknown => "no known role",
        };
        let mut part = Part {
            note: format!("#{position} · {}", size(message.raw.get().len())),
            digest: Digest::of_message(message),
            span: self.span(message.raw.get()),
            cache_marker: cache_marker(self.request.body, message.raw),
            ..Part::new(PartKind::Message, role, "")
        };
        for block in &message.blocks {
            let mut parts = match block.text() {
                Some(text) if is_prompt => vec![Part::new(PartKind::Text, "", text)],
                _ => self.block(block),
            };
            if block.raw != message.raw
                && let Some(last) = parts.last_mut()
            {
                last.span = self.span(block.raw.get());
                last.cache_marker = cache_marker(self.request.body, block.raw).or(last.cache_marker.take());
            }
            part.inner.append(&mut parts);
        }
        part
    }

    fn block(&mut self, block: &'a SentBlock) -> Vec<Part<'a>> {
        vec![match &block.content {
            SentContent::Text(text) => return split_context(text),
            SentContent::Thinking { text, signature } => {
                let label = if signature.is_some() { "signed thinking" } else { "thinking" };
                Part { digest: Digest::of((text, signature)), ..Part::new(PartKind::Aside, label, &**text) }
            }
            SentContent::Call { id, name, input, .. } => {
                self.called.extend(id.as_deref().map(|id| (id, name.as_str())));
                Part {
                    inner: id.iter().map(|id| id_of_call(id)).collect(),
                    digest: Digest::of((id, name, input)),
                    ..Part::new(PartKind::Action, format!("call {name}"), call_input(input))
                }
            }
            SentContent::Result { id, parts, is_error } => self.result(id.as_deref(), parts, *is_error),
            SentContent::File(attachment) => file(attachment),
            SentContent::Opaque { label, .. } => {
                let label = if label.is_empty() { "unknown block" } else { label };
                Part::new(PartKind::Aside, label, indented(block.raw.get()))
            }
        }]
    }

    fn result(&mut self, id: Option<&str>, parts: &'a [SentBlock], is_error: Option<bool>) -> Part<'a> {
        let label = match id {
            Some(id) => format!("result of {}", self.called.get(id).copied().unwrap_or(id)),
            None => "result".into(),
        };
        let bytes = size(parts.iter().map(|part| part.text().unwrap_or(part.raw.get()).len()).sum());
        let has_failed = is_error == Some(true);
        let (kind, note) = match parts.first().and_then(|part| Unfinished::of(part.text()?, is_error)) {
            Some(why) => (PartKind::Action, format!("{} · {bytes}", why.name())),
            None if has_failed => (PartKind::FailedResult, format!("failed · {bytes}")),
            None => (PartKind::Action, bytes),
        };
        let mut inner = Vec::new();
        for part in parts {
            match &part.content {
                // Unfolding the result is enough to see all of its text.
                SentContent::Text(text) => inner.push(Part::new(PartKind::Text, "", &**text)),
                _ => inner.append(&mut self.block(part)),
            }
        }
        let digest = Digest::of((id, has_failed, inner.iter().map(|part| part.digest).collect::<Vec<_>>()));
        let cache_marker = parts.iter().find_map(|part| cache_marker(self.request.body, part.raw));
        Part { note, digest, inner, cache_marker, ..Part::new(kind, label, "") }
    }
}

fn id_of_call<'a>(id: &str) -> Part<'a> {
    Part { note: String::new(), ..Part::new(PartKind::Aside, format!("id {id}"), "") }
}

fn file<'a>(SentAttachment { name, source }: &SentAttachment) -> Part<'a> {
    let (what, content, note) = match source {
        FileSource::Inline { media_type, base64 } => {
            (media_type, &**base64, size(base64.trim_end_matches('=').len() * 3 / 4))
        }
        FileSource::Reference(reference) => (reference, reference.as_str(), "not in the request".into()),
    };
    let label = format!("file {}", excerpt(name.as_ref().unwrap_or(what), 200));
    Part { note, digest: Digest::of(content), ..Part::new(PartKind::Action, label, "") }
}

/// Sets an agent's context apart from what its user wrote.
fn split_context(text: &str) -> Vec<Part<'_>> {
    let parts = split_reminders(text);
    let is_whole = parts.len() == 1;
    let part = |part| match part {
        TextPart::Reminder(context) => Some(Part::new(PartKind::Aside, "context", context.trim())),
        TextPart::Written(_) if is_whole => Some(Part::new(PartKind::Text, "text", text)),
        TextPart::Written(written) if written.trim().is_empty() => None,
        TextPart::Written(written) => Some(Part::new(PartKind::Text, "text", written.trim_matches('\n'))),
    };
    parts.into_iter().filter_map(part).collect()
}
