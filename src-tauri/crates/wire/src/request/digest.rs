//! Whether two requests hold the same message or tool. Where a cache marker stands does not count, since clients move
//! it with every request, and nor does whether a text is spelt as a string or as a block.
//!
//! A digest is only compared within one run of the program, and is never stored.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;

use super::sent::{FileSource, SentBlock, SentContent, SentMessage, SentTool};
use crate::object::Object;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Digest(u64);

impl Digest {
    pub fn of(value: impl Hash) -> Self {
        Self(FixedState::default().hash_one(value))
    }

    pub fn of_message(message: &SentMessage) -> Self {
        let mut hasher = FixedState::default().build_hasher();
        std::mem::discriminant(&message.role).hash(&mut hasher);
        hash_blocks(&message.blocks, &mut hasher);
        Self(hasher.finish())
    }

    pub fn of_tool(tool: &SentTool) -> Self {
        // A tool that the provider runs has options in place of a schema.
        let definition = Object::of(tool.raw);
        let options = definition.members().filter(|(key, _)| tool.schema.is_none() && *key != "cache_control");
        let options: Vec<_> = options.map(|(key, value)| (key, value.get())).collect();
        Self::of((&tool.name, &tool.description, tool.schema.map(|schema| schema.get()), options))
    }
}

fn hash_blocks(blocks: &[SentBlock], hasher: &mut impl Hasher) {
    for block in blocks {
        std::mem::discriminant(&block.content).hash(hasher);
        match &block.content {
            SentContent::Text(text) => text.hash(hasher),
            SentContent::Thinking { text, signature } => (text, signature).hash(hasher),
            SentContent::Call { id, name, input, .. } => (id, name, input).hash(hasher),
            SentContent::Result { id, parts, is_error } => {
                (id, *is_error == Some(true)).hash(hasher);
                hash_blocks(parts, hasher);
            }
            SentContent::File(file) => match &file.source {
                FileSource::Inline { base64, .. } => base64.hash(hasher),
                FileSource::Reference(reference) => reference.hash(hasher),
            },
            SentContent::Opaque { label, answers, .. } => (label, answers).hash(hasher),
        }
    }
}
