//! The text that a message or an exchange can be found by.

use blockstop_wire::history::{Content, Message};
use blockstop_wire::input_text::input_text;
use blockstop_wire::reply::{Block, BlockBody, Reply};
use blockstop_wire::request::{Role, SentBlock, SentContent, SentMessage};

/// How much of one exchange can be found.
const EXCHANGE_BYTES: usize = 64 << 10;

/// What a message can be found by. Inputs are decoded, so that an escape hides nothing.
pub fn searchable(message: &Message) -> String {
    let pieces: Vec<String> = match message {
        Message::User { text, attachments } => {
            [text.clone()].into_iter().chain(attachments.iter().map(|file| file.name.clone())).collect()
        }
        Message::Assistant { parts, .. } => parts.iter().filter_map(|part| part_text(&part.content)).collect(),
        Message::Result { .. } => Vec::new(),
    };
    pieces.join("\n")
}

/// What is new in an exchange: the prompts and results since the model last spoke, and its reply. `with_history` adds
/// the rest of its request, for one whose earlier messages no other exchange has.
pub fn searchable_exchange(messages: &[SentMessage], reply: &Reply, with_history: bool) -> String {
    let is_models = |message: &SentMessage| message.role == Role::Assistant;
    // A request may end with the start of the reply that it wants.
    let asked = messages.iter().rposition(|message| !is_models(message)).unwrap_or(0);
    let (history, new) = messages.split_at(messages[..asked].iter().rposition(is_models).map_or(0, |last| last + 1));
    let mut text = within(EXCHANGE_BYTES, sent_texts(new).chain(reply.blocks.iter().filter_map(block_text)).collect());
    if with_history {
        text += &within(EXCHANGE_BYTES - text.len(), sent_texts(history).collect());
    }
    text
}

/// A line for each piece. The longest are cut first, so that a large file does not crowd out the prompt beside it.
fn within(mut room: usize, mut pieces: Vec<String>) -> String {
    let mut by_length: Vec<_> = pieces.iter_mut().filter(|piece| !piece.is_empty()).collect();
    by_length.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
    while let Some(piece) = by_length.pop() {
        let share = room / (by_length.len() + 1);
        piece.truncate(piece.floor_char_boundary(share.saturating_sub(1)));
        if !piece.is_empty() {
            piece.push('\n');
        }
        room -= piece.len();
    }
    pieces.concat()
}

fn sent_texts<'a>(messages: &'a [SentMessage]) -> impl Iterator<Item = String> + 'a {
    let spoken = messages.iter().filter(|message| message.role != Role::System);
    spoken.flat_map(|message| &message.blocks).filter_map(sent_text)
}

fn sent_text(block: &SentBlock) -> Option<String> {
    match &block.content {
        SentContent::Text(text) => Some(text.to_string()),
        SentContent::Call { name, input, .. } => Some(call_text(name, input)),
        SentContent::Result { parts, .. } => Some(parts.iter().filter_map(result_text).collect::<Vec<_>>().join("\n")),
        SentContent::File(file) => file.name.clone(),
        SentContent::Thinking { .. } | SentContent::Opaque { .. } => None,
    }
}

/// Some APIs take any JSON as a result.
fn result_text(part: &SentBlock) -> Option<String> {
    match part.content {
        SentContent::Opaque { .. } => Some(call_text("", part.raw.get())),
        _ => sent_text(part),
    }
}

fn block_text(block: &Block) -> Option<String> {
    match &block.body {
        BlockBody::Text(text) => Some(text.as_str().to_owned()),
        BlockBody::Call(call) if call.verdict.as_ref().is_some_and(|verdict| verdict.input().is_some()) => {
            Some(call_text(&call.name, &call.as_returned()))
        }
        BlockBody::Call(call) => Some(format!("{} {}", call.name, call.raw.as_str())),
        BlockBody::Thinking { .. } | BlockBody::Opaque { .. } => None,
    }
}

fn part_text(content: &Content) -> Option<String> {
    match content {
        Content::Text(text) => Some(text.clone()),
        Content::Call { name, input, .. } => Some(call_text(name, input.text())),
        Content::Thinking { .. } | Content::Opaque { .. } => None,
    }
}

fn call_text(name: &str, raw: &str) -> String {
    name.to_owned() + &input_text(raw)
}
