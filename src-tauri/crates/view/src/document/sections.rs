//! The pieces that every readable document is made of.

use std::collections::HashMap;

use blockstop_wire::Json;
use blockstop_wire::finding::Severity;
use blockstop_wire::history::{Content, Message, ToolResult};
use blockstop_wire::input::readable;
use blockstop_wire::media::Attachment;

use crate::status::result_caption;

/// A piece of a readable document.
pub enum Section<'a> {
    /// In Blockstop's own words.
    Heading(String),
    /// One line of plain text.
    Note(String),
    /// What the user typed, which is not Markdown.
    Typed(&'a str),
    Markdown(String),
    File(&'a Attachment),
    Code {
        caption: String,
        text: String,
    },
}

impl Section<'_> {
    pub fn result(result: &ToolResult) -> Self {
        let caption = match result.unfinished() {
            Some(why) => result_caption(why),
            None if result.is_error => "Error result".into(),
            None => "Result".into(),
        };
        Self::Code { caption, text: result.text.clone() }
    }
}

pub fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Note => "Note",
        Severity::Warning => "Warning",
        Severity::Error => "Error",
    }
}

/// A conversation's. Failed exchanges are evidence, not history, and stay out.
pub fn sections<'a>(system: &'a str, history: &'a [Message]) -> Vec<Section<'a>> {
    let mut sections = Vec::new();
    if !system.trim().is_empty() {
        sections.extend([Section::Heading("System prompt".into()), Section::Typed(system)]);
    }
    for (position, message) in history.iter().enumerate() {
        let parts = match message {
            Message::User { text, attachments } => {
                sections.push(Section::Heading("You".into()));
                sections.extend(attachments.iter().map(Section::File).chain([Section::Typed(text)]));
                continue;
            }
            Message::Result { .. } => continue,
            Message::Assistant { parts, .. } => parts,
        };
        if matches!(sections.last(), Some(Section::Typed(_))) {
            sections.push(Section::Heading("Assistant".into()));
        }
        let results: HashMap<usize, &ToolResult> = Message::results(&history[position + 1..]).collect();
        let code = |caption: String, text: &str| Section::Code { caption, text: text.to_owned() };
        for (at, part) in parts.iter().enumerate() {
            match (&part.content, sections.last_mut()) {
                (Content::Text(text), Some(Section::Markdown(before))) if at > 0 => before.push_str(text),
                (Content::Text(text), _) => sections.push(Section::Markdown(text.clone())),
                (Content::Thinking { text, .. }, _) if text.trim().is_empty() => {}
                (Content::Thinking { text, .. }, _) => sections.push(code("Thinking".into(), text)),
                (Content::Opaque { label, .. }, _) => {
                    sections.push(code(format!("Block {label}"), Json::of(&part.fields).text()))
                }
                (Content::Call { name, input, .. }, _) => {
                    sections.push(code(format!("Call {name}"), &readable(input)));
                    let result = results.get(&part.block);
                    sections.extend(result.copied().map(Section::result));
                    sections.extend(result.into_iter().flat_map(|result| &result.images).map(Section::File));
                }
            }
        }
    }
    sections
}
