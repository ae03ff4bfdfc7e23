//! Where on a branch a turn goes on from, and where the model's memory of it starts.

use blockstop_recording::branch::StoredExchange;
use blockstop_recording::id::MessageId;
use blockstop_wire::Json;
use blockstop_wire::history::Message;

use crate::error::{Error, Result};
use crate::next_request::remembered;
use crate::saved::conversation::Conversation;
use crate::store::Store;

/// Where a retry goes on from: never from a finished answer.
pub fn resume_point(
    store: &Store,
    conversation: &Conversation,
    latest: Option<&StoredExchange>,
) -> Result<Option<MessageId>> {
    let Some(last) = conversation.head.map(|head| store.messages.get(head)).transpose()? else { return Ok(None) };
    let noticed = latest
        .filter(|latest| Some(latest.id) == last.exchange)
        .and_then(|latest| Some((latest, latest.notice.as_ref()?)));
    Ok(match (&last.message, noticed) {
        // Text that was kept stays on its branch, and the new reply becomes its sibling.
        (Message::Assistant { .. }, Some((latest, notice))) if !notice.kind.keeps_reply() => Some(latest.parent),
        (Message::Assistant { paused: false, .. }, _) => None,
        _ => Some(last.id),
    })
}

/// The first of the user's messages in the newer half of what the model sees.
pub fn halfway(store: &Store, conversation: &Conversation) -> Result<MessageId> {
    let branch = store.messages.branch(conversation.head)?;
    let seen = remembered(&branch, conversation.remembers_from);
    let size = |message: &Message| {
        Json::of(message).text().len()
            + message.attachments().iter().map(|file| file.bytes / if file.is_text() { 1 } else { 50 }).sum::<usize>()
    };
    let mut before = seen
        .iter()
        .scan(0, |sum, stored| Some((stored, std::mem::replace(sum, *sum + size(&stored.message)))))
        .collect::<Vec<_>>();
    let half = before.last().map_or(0, |(last, sum)| sum + size(&last.message)) / 2;
    before.retain(|(stored, sum)| *sum > 0 && matches!(stored.message, Message::User { .. }));
    let (from, _) = before.iter().find(|(_, sum)| *sum >= half).or(before.last()).ok_or(Error::Setting(
        "Only this turn is left, so nothing more can be left out. Shorten the message, or start a new chat.".into(),
    ))?;
    Ok(from.id)
}
