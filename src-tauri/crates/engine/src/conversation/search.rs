//! Full-text search over titles, messages and tool inputs, on every branch.

use std::ops::Range;

use blockstop_wire::history::{Content, Message};
use blockstop_wire::snapshot::{Kind, Snapshot};
use blockstop_wire::words::excerpt;
use serde::Serialize;
use ts_rs::TS;

use crate::terms::{self, folded};
use crate::{ConversationId, Engine, MessageId, Result};

const MOST_HITS: u32 = 40;
const MOST_TITLES: u32 = 8;
/// Characters before a hit, and from it on.
const CONTEXT: (usize, usize) = (30, 140);

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct Hit {
    pub conversation: ConversationId,
    pub title: String,
    /// `None` if it was the title that matched.
    pub message: Option<MessageId>,
    /// What stands before the match, the match, and what follows.
    pub snippet: (String, String, String),
}

/// What a message can be found by. Inputs are decoded, so that an escape hides nothing.
pub(crate) fn searchable(message: &Message) -> String {
    let pieces: Vec<String> = match message {
        Message::User { text, attachments } => {
            [text.clone()].into_iter().chain(attachments.iter().map(|file| file.name.clone())).collect()
        }
        Message::Assistant { parts, .. } => parts.iter().filter_map(|part| part_text(&part.content)).collect(),
        Message::Result { .. } => Vec::new(),
    };
    pieces.join("\n")
}

fn part_text(content: &Content) -> Option<String> {
    let (name, raw) = match content {
        Content::Text(text) => return Some(text.clone()),
        Content::Call { name, input, .. } => (name, input.text()),
        Content::Thinking { .. } | Content::Opaque { .. } => return None,
    };
    let decoded =
        |span: Range<usize>| serde_json::from_str::<String>(&raw[span.clone()]).unwrap_or_else(|_| raw[span].into());
    let words = Snapshot::of(raw).rows().iter().fold(name.clone(), |mut words, row| {
        let value = match row.kind {
            Kind::String => decoded(row.value()),
            Kind::Number | Kind::Literal => raw[row.value()].to_owned(),
            _ => String::new(),
        };
        let key = if row.key().is_empty() { String::new() } else { decoded(row.key()) };
        words.extend([" ", &key, " ", &value]);
        words
    });
    Some(words)
}

impl Engine {
    /// Titles first, then messages with every word, newest first.
    pub fn search(&self, text: &str) -> Result<Vec<Hit>> {
        let Some(expression) = terms::all_of(text) else { return Ok(Vec::new()) };
        let titled = self.store.titled(text.trim(), MOST_TITLES)?.into_iter();
        let titled =
            titled.map(|(conversation, title)| Hit { conversation, title, message: None, snippet: Default::default() });
        let found =
            self.store.matching(&expression, MOST_HITS)?.into_iter().map(|(conversation, title, id, message)| Hit {
                conversation,
                title,
                message: Some(id),
                snippet: snippet(&searchable(&message), text),
            });
        Ok(titled.chain(found).collect())
    }
}

fn snippet(text: &str, query: &str) -> (String, String, String) {
    // Folding changes lengths, so each folded byte remembers where its character was.
    let (mut plain, mut offsets) = (String::new(), Vec::new());
    for (at, char) in text.char_indices() {
        if char.is_ascii() {
            plain.push(char.to_ascii_lowercase())
        } else {
            plain += &folded(char.encode_utf8(&mut [0; 4]))
        }
        offsets.resize(plain.len(), at);
    }
    offsets.push(text.len());
    let query = folded(query);
    let mut words = [query.trim()]
        .into_iter()
        .chain(query.split(|char: char| !char.is_alphanumeric()))
        .filter(|word| !word.is_empty());
    let (start, end) =
        words.find_map(|word| plain.find(word).map(|at| (offsets[at], offsets[at + word.len()]))).unwrap_or((0, 0));
    let from = text[..start].char_indices().rev().nth(CONTEXT.0).map_or(0, |(at, _)| at);
    let gap = |side: Option<char>| if side.is_some_and(char::is_whitespace) { " " } else { "" };
    let before = format!(
        "{}{}{}",
        if from > 0 { "…" } else { "" },
        excerpt(&text[from..start], usize::MAX),
        gap(text[..start].chars().next_back())
    );
    (
        before,
        excerpt(&text[start..end], CONTEXT.1),
        gap(text[end..].chars().next()).to_owned() + &excerpt(&text[end..], CONTEXT.1),
    )
}
