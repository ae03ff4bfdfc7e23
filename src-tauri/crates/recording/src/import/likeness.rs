//! Whether a file that nobody has called a recording is one.
//!
//! An import makes the most of what it is given, and would find a request in a program's source or in a list of people
//! with roles. So this asks for more.

use memchr::memmem;

use super::error::ImportError;
use super::files::read_responses;
use super::imported::{Imported, Keep};
use super::recognise::{FileKind, recognise};

/// `start` is the file, or as much of it as is worth searching.
pub fn is_recording(start: &[u8]) -> bool {
    let Ok((kind, _)) = recognise(start) else { return false };
    let is_json = matches!(start.trim_prefix("\u{feff}".as_bytes()).trim_ascii_start(), [b'{' | b'[', ..]);
    let has_any = |words: &[&str]| words.iter().any(|word| memmem::find(start, word.as_bytes()).is_some());
    let has_messages = has_any(&["role"]) && has_any(&["content", "parts"]);
    let is_evidence = |imported: &Imported| {
        let reply = &imported.decoded.reply;
        match kind {
            FileKind::Stream if imported.lacks_response => is_json && has_messages,
            // Any program may write an error.
            FileKind::Stream if reply.error.is_some() => !reply.blocks.is_empty() || has_messages,
            _ => true,
        }
    };
    let mut found = false;
    let read = read_responses(start, Keep::Replies, &mut |imported| {
        found |= is_evidence(&imported);
        !found
    });
    found
        || match (kind, read) {
            (FileKind::Bundle | FileKind::Conversation, _) => is_json,
            (FileKind::Har, Err(ImportError::DamagedHar(_) | ImportError::HarWithoutBodies(_))) => is_json,
            _ => false,
        }
}
