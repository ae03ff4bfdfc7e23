//! Finds text in a chat as it is drawn: without Markdown's marks, in any case, and with any white space for a space.

use blockstop_recording::branch::BranchSlice;
use blockstop_recording::id::MessageId;
use blockstop_wire::history::{Content, Message};
use blockstop_wire::input_text::input_text;
use serde::Serialize;
use ts_rs::TS;

use super::entry::{Entry, EntryItem};
use super::stored::stored_entries;
use crate::call_card::CallCard;
use crate::markdown::{self, MarkdownNode};

/// Between two blocks, so that no match runs from one into the next.
const BLOCK_END: char = '\0';

#[derive(Debug, PartialEq, Serialize, TS)]
pub struct FindHit {
    pub message: MessageId,
    /// That of the entry.
    pub key: String,
    pub count: usize,
}

pub struct FindIndex(Vec<IndexedEntry>);

struct IndexedEntry {
    message: MessageId,
    key: String,
    text: String,
    /// Its card shows only a part of its text, so it is one hit however often it matches.
    is_call: bool,
}

impl FindIndex {
    pub fn of(slice: &BranchSlice) -> Self {
        let indexed = |Entry { key, message, item, .. }| {
            let (message, mut text) = (message?, String::new());
            match &item {
                EntryItem::User { text: typed, .. } => text.push_str(typed),
                EntryItem::Text { text: written, .. } => write_nodes(&markdown::read(written), &mut text),
                EntryItem::Call(card) => text = call_text(slice, message, card)?,
                _ => return None,
            }
            Some(IndexedEntry { message, key, text: folded(&text), is_call: matches!(item, EntryItem::Call(_)) })
        };
        Self(stored_entries(slice, true).into_iter().filter_map(indexed).collect())
    }

    pub fn find(&self, text: &str) -> Vec<FindHit> {
        let wanted = folded(text);
        let hit = |entry: &IndexedEntry| {
            let count = entry.text.matches(&wanted).take(if entry.is_call { 1 } else { usize::MAX }).count();
            (count > 0).then(|| FindHit { message: entry.message, key: entry.key.clone(), count })
        };
        if wanted.is_empty() { Vec::new() } else { self.0.iter().filter_map(hit).collect() }
    }
}

fn folded(text: &str) -> String {
    // Lower case has two forms of sigma, and which one depends on what follows.
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase().replace('ς', "σ")
}

/// Its name, its input and its result.
fn call_text(slice: &BranchSlice, message: MessageId, card: &CallCard) -> Option<String> {
    let at = slice.messages.binary_search_by_key(&message, |stored| stored.id).ok()?;
    let Message::Assistant { parts, .. } = &slice.messages[at].message else { return None };
    let Content::Call { input, .. } = &parts.iter().find(|part| part.block == card.block)?.content else { return None };
    let result = slice.runs.get(&card.exchange).and_then(|runs| runs.get(&card.block)?.result());
    Some(format!(
        "{}{BLOCK_END}{}{BLOCK_END}{}",
        card.name,
        input_text(input.text()),
        result.map_or("", |result| &result.text)
    ))
}

fn write_nodes(nodes: &[MarkdownNode], out: &mut String) {
    for node in nodes {
        match node {
            MarkdownNode::Text(text) => out.push_str(text),
            MarkdownNode::Break => out.push(' '),
            MarkdownNode::Element { tag: "em" | "strong" | "del" | "code" | "sup", children }
            | MarkdownNode::Link { children, .. } => write_nodes(children, out),
            MarkdownNode::Element { children, .. } | MarkdownNode::Footnote { children, .. } => {
                write_block(children, out)
            }
            MarkdownNode::List { items, .. } => items.iter().for_each(|item| write_block(item, out)),
            MarkdownNode::Table { rows, .. } => rows.iter().flatten().for_each(|cell| write_block(cell, out)),
            MarkdownNode::Code { text, .. } | MarkdownNode::Html { text } => {
                out.push(BLOCK_END);
                out.push_str(text);
                out.push(BLOCK_END);
            }
            MarkdownNode::Rule | MarkdownNode::Maths { .. } => out.push(BLOCK_END),
        }
    }
}

fn write_block(nodes: &[MarkdownNode], out: &mut String) {
    out.push(BLOCK_END);
    write_nodes(nodes, out);
    out.push(BLOCK_END);
}
