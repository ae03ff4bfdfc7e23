//! Tells whether a request holds an earlier reply: by the id of a call, or else by its text.

use std::collections::HashMap;

use blockstop_wire::call_id::is_made_up;
use blockstop_wire::reply::Reply;
use blockstop_wire::request::{Digest, Role, SentContent, SentMessage};

/// A shorter id or text may well recur in another conversation.
const UNIQUE_ID_BYTES: usize = 12;
const UNIQUE_TEXT_BYTES: usize = 40;

/// What a reply is known again by.
#[derive(Clone, Copy)]
pub struct ReplyMark {
    digest: Digest,
    pub is_unique: bool,
}

impl ReplyMark {
    /// `None` for a reply that says nothing.
    pub fn of(reply: &Reply) -> Option<Self> {
        let call = reply.client_calls().next().map(|(_, call)| call);
        if let Some(call) = call.filter(|call| !call.id.is_empty() && !is_made_up(&call.id)) {
            return Some(Self { digest: by_id(&call.id), is_unique: call.id.len() >= UNIQUE_ID_BYTES });
        }
        let text = reply.text();
        let digest = by_text(&text, call.map(|call| call.name.as_str()));
        (call.is_some() || reply.has_text()).then_some(Self { digest, is_unique: text.len() >= UNIQUE_TEXT_BYTES })
    }
}

/// The model's turns in a request, each as the position of its first message.
pub struct ModelTurns(HashMap<Digest, Vec<usize>>);

impl ModelTurns {
    pub fn of(messages: &[SentMessage]) -> Self {
        let mut turns: HashMap<_, Vec<_>> = HashMap::new();
        let mut start = 0;
        for turn in messages.chunk_by(|one, next| one.role == Role::Assistant && next.role == Role::Assistant) {
            let (mut text, mut first_call) = (String::new(), None);
            for block in turn.iter().filter(|message| message.role == Role::Assistant).flat_map(|one| &one.blocks) {
                match &block.content {
                    SentContent::Text(said) => text.push_str(said),
                    SentContent::Call { id, name, server: false, .. } => {
                        first_call.get_or_insert(name.as_str());
                        if let Some(id) = id {
                            turns.entry(by_id(id)).or_default().push(start);
                        }
                    }
                    _ => {}
                }
            }
            if first_call.is_some() || !text.is_empty() {
                turns.entry(by_text(&text, first_call)).or_default().push(start);
            }
            start += turn.len();
        }
        Self(turns)
    }

    /// The turns that may be this reply, in their order.
    pub fn holding(&self, mark: ReplyMark) -> &[usize] {
        self.0.get(&mark.digest).map_or(&[], Vec::as_slice)
    }
}

fn by_id(id: &str) -> Digest {
    Digest::of(id)
}

fn by_text(text: &str, first_call: Option<&str>) -> Digest {
    Digest::of((text.trim(), first_call))
}
