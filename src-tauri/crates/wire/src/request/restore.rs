//! Turns the messages of a recorded request into history, from which a request in any dialect can be made.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use foldhash::HashMap;
use sha2::{Digest, Sha256};

use super::sent::{FileSource, Role, SentAttachment, SentBlock, SentContent, SentMessage};
use crate::history::{Content, Message, Origin, Part, ToolResult};
use crate::json::Json;
use crate::media::{Attachment, Contents};

#[derive(Debug, Default)]
pub struct RestoredHistory {
    pub messages: Vec<Message>,
    pub contents: Contents,
    /// The position of the request's message for each block that history cannot hold: a result with no call before it,
    /// a file that is only referred to, or a block of an unknown kind from the user.
    pub left_out: Vec<usize>,
}

/// Each reply gets `origin`. System messages are no part of history, and an input that is no JSON object or string becomes `{}`.
pub fn restore_history(messages: &[SentMessage], origin: &Origin) -> RestoredHistory {
    let mut restorer = Restorer::default();
    for (position, message) in messages.iter().enumerate().filter(|(_, message)| message.role != Role::System) {
        for block in &message.blocks {
            match message.role {
                Role::Assistant => restorer.assistant_block(position, block, origin),
                _ => restorer.user_block(position, block),
            }
        }
    }
    restorer.end_user_turn();
    restorer.history
}

#[derive(Default)]
struct Restorer<'a> {
    history: RestoredHistory,
    /// Held back, since history keeps a reply's results right after it, wherever the request had them.
    user_messages: Vec<Message>,
    /// The files that wait for the text that they came with.
    files: Vec<Attachment>,
    /// The local key of each call of the latest reply, by id.
    calls: HashMap<&'a str, usize>,
}

impl<'a> Restorer<'a> {
    fn assistant_block(&mut self, position: usize, sent: &'a SentBlock, origin: &Origin) {
        let Some(content) = reply_content(&sent.content) else { return self.history.left_out.push(position) };
        self.end_user_turn();
        // Some APIs give each block of a reply a message of its own.
        if !matches!(self.history.messages.last(), Some(Message::Assistant { .. })) {
            self.history.messages.push(Message::Assistant { origin: origin.clone(), parts: Vec::new(), paused: false });
            self.calls = HashMap::default();
        }
        if let Some(Message::Assistant { parts, .. }) = self.history.messages.last_mut() {
            if let SentContent::Call { id: Some(id), .. } = &sent.content {
                self.calls.insert(id, parts.len());
            }
            parts.push(Part { block: parts.len(), content, fields: sent.fields.clone() });
        }
    }

    fn user_block(&mut self, position: usize, sent: &SentBlock) {
        match &sent.content {
            SentContent::Text(text) => {
                let attachments = std::mem::take(&mut self.files);
                self.user_messages.push(Message::User { text: text.to_string(), attachments });
            }
            SentContent::File(file) => {
                let attachment = self.attachment(position, file);
                self.files.extend(attachment);
            }
            SentContent::Result { id: Some(id), parts, is_error } if let Some(&block) = self.calls.get(id.as_str()) => {
                let result = self.result(position, parts, *is_error == Some(true));
                self.history.messages.push(Message::Result { block, result });
            }
            _ => self.history.left_out.push(position),
        }
    }

    fn result(&mut self, position: usize, parts: &[SentBlock], is_error: bool) -> ToolResult {
        let (mut lines, mut images) = (Vec::new(), Vec::new());
        for part in parts {
            match &part.content {
                SentContent::File(file) => images.extend(self.attachment(position, file)),
                _ => lines.push(part.text().unwrap_or(part.raw.get())),
            }
        }
        ToolResult { text: lines.join("\n"), is_error, images }
    }

    fn attachment(&mut self, position: usize, file: &SentAttachment) -> Option<Attachment> {
        if let FileSource::Inline { media_type, base64 } = &file.source
            && let Ok(bytes) = BASE64_STANDARD.decode(base64.as_bytes())
        {
            let attachment = Attachment {
                name: file.name.clone().unwrap_or_else(|| media_type.replace('/', ".")),
                media_type: media_type.clone(),
                digest: hex::encode(Sha256::digest(&bytes)),
                bytes: bytes.len(),
                side: 0,
            };
            let content = if attachment.is_text() { String::from_utf8_lossy(&bytes) } else { base64.as_ref().into() };
            self.history.contents.insert(attachment.digest.clone(), content.into());
            return Some(attachment);
        }
        self.history.left_out.push(position);
        None
    }

    /// Files that no text followed go with the text before them, if there is one.
    fn end_user_turn(&mut self) {
        let files = std::mem::take(&mut self.files);
        match self.user_messages.last_mut() {
            Some(Message::User { attachments, .. }) => attachments.extend(files),
            _ if files.is_empty() => {}
            _ => self.user_messages.push(Message::User { text: String::new(), attachments: files }),
        }
        self.history.messages.append(&mut self.user_messages);
    }
}

fn reply_content(sent: &SentContent) -> Option<Content> {
    Some(match sent {
        SentContent::Text(text) => Content::Text(text.to_string()),
        SentContent::Thinking { text, signature } => {
            Content::Thinking { text: text.to_string(), signature: signature.clone() }
        }
        SentContent::Call { id, name, server, input } => {
            let input = Json::parse(input).ok().filter(|input| input.text().starts_with(['{', '"']));
            let input = input.unwrap_or_else(Json::empty_object);
            Content::Call { id: id.clone().unwrap_or_default(), name: name.clone(), server: *server, input }
        }
        SentContent::Opaque { label, answers, reasoning } => {
            Content::Opaque { label: label.clone(), answers: answers.clone(), reasoning: *reasoning }
        }
        SentContent::Result { .. } | SentContent::File(_) => return None,
    })
}
