//! A conversation as JSON, with all its branches, which imports again.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Read;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use blockstop_recording::id::MessageId;
use blockstop_recording::import::error::ImportError;
use blockstop_wire::history::{Content, Message};
use blockstop_wire::media::Attachment;
use blockstop_wire::words::excerpt;
use serde::{Deserialize, Serialize};

use crate::attachment::identify;
use crate::error::Result;
use crate::id::ConversationId;
use crate::saved::options::ChatOptions;
use crate::store::Store;

const VERSION: u32 = 1;
const MOST_BYTES: u64 = 512 << 20;

#[derive(Serialize, Deserialize)]
pub struct ConversationFile {
    format: String,
    version: u32,
    title: String,
    #[serde(default)]
    system: String,
    /// The current branch.
    messages: Vec<Message>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    branches: Vec<BranchMessage>,
    /// Each attachment's base64, by its digest.
    #[serde(default)]
    files: BTreeMap<String, String>,
}

/// A message that is not on the current branch. All messages are numbered from 0 in the order in which they were
/// written, and those of the current branch have the numbers that these leave free.
#[derive(Serialize, Deserialize)]
struct BranchMessage {
    number: usize,
    parent: Option<usize>,
    message: Message,
}

pub fn export_json(store: &Store, id: ConversationId) -> Result<ConversationFile> {
    let conversation = store.conversations.get(id)?;
    let all = store.messages.with_parents(id)?;
    let current: HashSet<_> = store.messages.tree(id)?.branch(conversation.head).iter().map(|node| node.id).collect();
    let numbers: HashMap<MessageId, usize> = all.iter().map(|(stored, _)| stored.id).zip(0..).collect();
    let mut messages = Vec::new();
    let mut branches = Vec::new();
    let mut files = BTreeMap::new();
    for (number, (stored, parent)) in all.into_iter().enumerate() {
        for file in stored.message.attachments() {
            if !files.contains_key(&file.digest) {
                files.insert(file.digest.clone(), BASE64_STANDARD.encode(store.blobs.get(&file.digest)?));
            }
        }
        if current.contains(&stored.id) {
            messages.push(stored.message);
        } else {
            let parent = parent.and_then(|parent| numbers.get(&parent).copied());
            branches.push(BranchMessage { number, parent, message: stored.message });
        }
    }
    Ok(ConversationFile {
        format: "blockstop-conversation".into(),
        version: VERSION,
        title: conversation.title,
        system: conversation.options.system,
        messages,
        branches,
        files,
    })
}

/// It brings its messages, its files and its system prompt, and no connection, tool or permission.
pub fn import_json(
    store: &Store,
    inherited: ChatOptions,
    source: impl Read,
) -> Result<Result<ConversationId, ImportError>> {
    let CheckedDocument { title, system, tree, files } = match read(source) {
        Ok(read) => read,
        Err(why) => return Ok(Err(ImportError::DamagedConversation(excerpt(&why, 200)))),
    };
    let options = ChatOptions { system, ..inherited };
    let title = Some(excerpt(&title, 200)).filter(|title| !title.is_empty()).unwrap_or("Imported chat".into());
    store.messages.add_conversation(&title, &options, &tree.messages, tree.head, &files).map(Ok)
}

struct CheckedDocument {
    title: String,
    system: String,
    tree: NumberedMessages,
    files: Vec<(Attachment, Vec<u8>)>,
}

struct NumberedMessages {
    /// Each with its parent's number.
    messages: Vec<(Message, Option<usize>)>,
    head: usize,
}

fn read(source: impl Read) -> Result<CheckedDocument, String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let mut text = String::new();
    source.take(MOST_BYTES).read_to_string(&mut text).map_err(|why| why.to_string())?;
    let Versioned { version } = serde_json::from_str(&text).map_err(|why| why.to_string())?;
    if version > VERSION {
        return Err(format!("it is of version {version}, and this Blockstop reads up to {VERSION}"));
    }
    let document: ConversationFile = serde_json::from_str(&text).map_err(|why| why.to_string())?;
    let mut tree = numbered(document.messages, document.branches)?;
    let (mut files, mut identified) = (Vec::new(), HashMap::<_, Attachment>::new());
    for (message, _) in &mut tree.messages {
        let attachments = match message {
            Message::User { attachments, .. } => attachments,
            Message::Result { result, .. } => &mut result.images,
            Message::Assistant { parts, .. } => {
                let mut blocks = HashSet::new();
                let is_input = |content: &Content| !matches!(content, Content::Call { input, .. } if !input.text().starts_with(['{', '"']));
                parts
                    .iter()
                    .all(|part| blocks.insert(part.block) && is_input(&part.content))
                    .ok_or("a reply's blocks repeat, or an input is no object or text")?;
                continue;
            }
        };
        for attachment in attachments {
            // Each edit of a message repeats its files.
            let key = (attachment.digest.clone(), attachment.name.clone());
            if let Some(known) = identified.get(&key) {
                attachment.clone_from(known);
                continue;
            }
            let bytes = document.files.get(&attachment.digest).and_then(|file| BASE64_STANDARD.decode(file).ok());
            let file = identify(&attachment.name, bytes.ok_or(format!("it lacks the file {}", attachment.name))?)?;
            attachment.clone_from(&file.0);
            identified.insert(key, file.0.clone());
            files.push(file);
        }
    }
    Ok(CheckedDocument { title: document.title, system: document.system, tree, files })
}

fn numbered(current: Vec<Message>, mut branches: Vec<BranchMessage>) -> Result<NumberedMessages, &'static str> {
    const NO_PROMPT: &str = "it does not start with a message of the user's";
    const NO_TREE: &str = "the numbers of its branches' messages do not make a tree";
    branches.sort_by_key(|other| other.number);
    let total = current.len() + branches.len();
    let mut current = current.into_iter();
    let mut branches = branches.into_iter().peekable();
    let (mut messages, mut head) = (Vec::new(), None);
    for number in 0..total {
        let (message, parent) = match branches.next_if(|other| other.number == number) {
            Some(other) => (other.message, other.parent),
            None => (current.next().ok_or(NO_TREE)?, head.replace(number)),
        };
        match parent {
            Some(parent) if parent >= number => return Err(NO_TREE),
            None if !matches!(message, Message::User { .. }) => return Err(NO_PROMPT),
            _ => messages.push((message, parent)),
        }
    }
    Ok(NumberedMessages { messages, head: head.ok_or(NO_PROMPT)? })
}
