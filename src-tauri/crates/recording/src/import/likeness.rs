//! Whether a file that nobody has called a recording is one.
//!
//! An import makes the most of what it is given, and would find a request in a program's source or in a list of people
//! with roles. So this asks for more.

use memchr::memmem;

use super::error::ImportError;
use super::files::read_responses;
use super::imported::{Imported, Keep};
use super::recognise::{FileKind, recognise};

/// A note that quotes a stream has fewer events than this.
const EVENTS_OF_A_LOG: usize = 4;
/// The endings of files in which events are examples or a test's data, unless they hold little else.
const WRITTEN_BY_HAND: &[&str] = &[
    "md", "mdx", "rst", "rs", "py", "js", "mjs", "jsx", "ts", "tsx", "go", "java", "kt", "swift", "rb", "cs", "c",
    "cpp", "sh",
];

/// `start` is the file, or as much of it as is worth searching.
pub fn is_recording(start: &[u8], extension: &str) -> bool {
    let Ok((kind, _)) = recognise(start) else { return false };
    let is_json = matches!(start.trim_prefix("\u{feff}".as_bytes()).trim_ascii_start(), [b'{' | b'[', ..]);
    let has_any = |words: &[&str]| words.iter().any(|word| memmem::find(start, word.as_bytes()).is_some());
    let has_messages = has_any(&["role"]) && has_any(&["content", "parts"]);
    let is_only_events = is_json || is_mostly_events(start);
    let is_evidence = |imported: &Imported| {
        let reply = &imported.decoded.reply;
        match kind {
            FileKind::Stream if imported.lacks_response => is_json && has_messages,
            FileKind::Stream if !is_only_events && WRITTEN_BY_HAND.contains(&extension) => false,
            FileKind::Stream
                if !is_only_events && reply.stop.is_none() && imported.decoded.events < EVENTS_OF_A_LOG =>
            {
                false
            }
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

/// Amazon's binary frames begin with a zero byte.
fn is_mostly_events(text: &[u8]) -> bool {
    let lines = text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let (events, others): (Vec<_>, Vec<_>) =
        lines.partition(|line| line.starts_with(b"data:") || line.starts_with(b"event:"));
    text.starts_with(&[0]) || events.len() > others.len()
}
