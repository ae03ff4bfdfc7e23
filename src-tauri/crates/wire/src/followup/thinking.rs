//! Signed thinking, as it came in a reply and as a request sends it back. Only digests are kept.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use crate::reply::{BlockBody, Reply};
use crate::request::SentContent;

/// One thinking block. One that the provider has sealed has neither text nor signature to show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ThinkingDigest {
    signature: Option<u64>,
    text: Option<u64>,
}

impl ThinkingDigest {
    fn new(text: &str, signature: Option<&str>) -> Self {
        let digest = |text: &str| FixedState::default().hash_one(text);
        Self { text: Some(digest(text)), signature: signature.filter(|signature| !signature.is_empty()).map(digest) }
    }

    pub fn of_sent(content: &SentContent) -> Option<Self> {
        match content {
            SentContent::Thinking { text, signature } => Some(Self::new(text, signature.as_deref())),
            SentContent::Opaque { reasoning: true, .. } => Some(Self::default()),
            _ => None,
        }
    }

    /// None, unless all of the reply's thinking arrived whole and signed.
    pub fn of_reply(reply: &Reply) -> Vec<Self> {
        let mut digests = Vec::new();
        for block in reply.blocks.iter().filter(|block| !block.void) {
            match &block.body {
                BlockBody::Thinking { text, signature } => {
                    let digest = Self::new(text.as_str(), signature.as_deref());
                    if digest.signature.is_none() || block.closed.is_none() || text.damaged_at().is_some() {
                        return Vec::new();
                    }
                    digests.push(digest);
                }
                BlockBody::Opaque { reasoning: true, .. } => digests.push(Self::default()),
                _ => {}
            }
        }
        digests
    }
}

/// How thinking was changed, to follow "sends back the reply". `sent` may start with that of a reply that was paused.
pub(super) fn change(came: &[ThinkingDigest], sent: &[ThinkingDigest]) -> Option<&'static str> {
    let mut rest = sent.iter();
    if came.iter().all(|block| rest.any(|other| other == block)) {
        return None;
    }
    let sorted = |blocks: &[ThinkingDigest]| {
        let mut blocks = blocks.to_vec();
        blocks.sort_unstable();
        blocks
    };
    let altered = came.iter().zip(&sent[sent.len().saturating_sub(came.len())..]).find(|(came, sent)| came != sent);
    Some(match altered {
        _ if sent.is_empty() => "without its thinking",
        _ if sent.len() < came.len() => "without some of its thinking blocks",
        _ if sorted(came) == sorted(sent) => "with its thinking blocks in another order",
        Some((came, sent)) if came.text != sent.text => "with the text of a thinking block changed",
        Some((_, sent)) if sent.signature.is_none() => "without the signature of a thinking block",
        _ => "with the signature of a thinking block changed",
    })
}
