//! What a request adds to its thread, cut short. It is stored as it serialises, so that showing a run reads no request.

use blockstop_wire::read_request::SentRequest;
use blockstop_wire::request::{Role, SentBlock, SentContent, SentMessage, without_reminders};
use blockstop_wire::words::without_cut_word;
use serde::{Deserialize, Serialize};

use super::result::ResultExcerpt;

const PROMPT_BYTES: usize = 4000;
const MOST_PROMPTS: usize = 8;
const MOST_RESULTS: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AddedMessages {
    /// Known only at the start of a thread.
    pub has_system: bool,
    pub tools: usize,
    /// The messages that a thread had before its first recorded request.
    pub earlier_messages: usize,
    pub reminders: usize,
    pub files: usize,
    pub prompts: Vec<String>,
    pub results: Vec<ResultExcerpt>,
}

impl AddedMessages {
    /// The messages from position `from` on. Also gives the position of each result's message.
    pub(super) fn after(request: &SentRequest, from: usize) -> (Self, Vec<usize>) {
        let (mut added, mut positions) = (Self::default(), Vec::new());
        for (position, message) in request.history.messages.iter().enumerate().skip(from) {
            added.add_user_blocks(message);
            for block in &message.blocks {
                if let SentContent::Result { id, parts, is_error } = &block.content {
                    let text = match parts.as_slice() {
                        [only] if let Some(text) = only.text() => text.into(),
                        parts => std::borrow::Cow::Owned(readable(parts)),
                    };
                    added.add_result(ResultExcerpt::new(id.as_deref().unwrap_or_default(), &text, *is_error));
                    positions.push(position);
                }
            }
        }
        (added, positions)
    }

    /// For a request that starts a thread. Of a history that it brings along, only the last prompt is kept.
    pub(super) fn opening(request: &SentRequest) -> Self {
        let messages = &request.history.messages;
        let end = messages.iter().rposition(is_prompt).map_or(0, |last| last + 1);
        let is_answer = |message: &SentMessage| message.role != Role::System && message.user_text().is_none();
        let start = messages[..end].iter().rposition(is_answer).map_or(0, |last| last + 1);
        let others = messages[..start].iter().chain(&messages[end..]);
        let mut added = Self {
            has_system: !request.history.system.is_empty() || messages.iter().any(|one| one.role == Role::System),
            tools: request.settings.tools.as_ref().map_or(0, Vec::len),
            earlier_messages: others.filter(|message| message.role != Role::System).count(),
            ..Self::default()
        };
        messages[start..end].iter().for_each(|message| added.add_user_blocks(message));
        added
    }

    pub fn add_prompt(&mut self, text: &str) {
        let (text, reminders) = without_reminders(text);
        self.reminders += reminders;
        let text = text.trim();
        if text.is_empty() {
            return;
        }
        if self.prompts.len() == MOST_PROMPTS {
            self.prompts.remove(0);
            self.earlier_messages += 1;
        }
        let kept = &text[..text.floor_char_boundary(PROMPT_BYTES)];
        self.prompts.push(if kept.len() < text.len() { without_cut_word(format!("{kept}…")) } else { kept.into() });
    }

    pub fn add_result(&mut self, result: ResultExcerpt) {
        if self.results.len() < MOST_RESULTS {
            self.results.push(result);
        }
    }

    fn add_user_blocks(&mut self, message: &SentMessage) {
        if message.role != Role::User {
            return;
        }
        self.files += message.blocks.iter().filter(|block| matches!(block.content, SentContent::File(_))).count();
        self.add_prompt(&message.blocks.iter().filter_map(SentBlock::text).collect::<Vec<_>>().join("\n"));
    }
}

fn is_prompt(message: &SentMessage) -> bool {
    let is_said = |block: &SentBlock| match &block.content {
        SentContent::Text(text) => !without_reminders(text).0.trim().is_empty(),
        content => matches!(content, SentContent::File(_)),
    };
    message.user_text().is_some() && message.blocks.iter().any(is_said)
}

/// The parts of a result, with a word in place of each file.
fn readable(parts: &[SentBlock]) -> String {
    let said = parts.iter().map(|part| match &part.content {
        SentContent::Text(text) => text,
        SentContent::File(_) => "[file]",
        _ => part.raw.get(),
    });
    said.collect::<Vec<_>>().join("\n")
}
