//! Answering a prompt again with another model, and showing two of its answers side by side.
//!
//! Both regenerating and picking an answer change the conversation's model, so that Retry and the next message go there too.

use blockstop_engine::Engine;
use blockstop_engine::error::Result;
use blockstop_engine::id::ConversationId;
use blockstop_engine::saved::connection::Route;
use blockstop_engine::saved::conversation::Conversation;
use blockstop_engine::saved::options::ChatOptions;
use blockstop_engine::turns::input::TurnOptions;
use blockstop_recording::branch::MessageWindow;
use blockstop_recording::id::MessageId;
use blockstop_view::transcript::edits::{EntryEdit, TextFormat, update_entries};
use blockstop_view::transcript::entry::{Entry, EntryItem, Footer};
use blockstop_view::transcript::stored::stored_entries;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Deserialize, TS)]
pub struct ModelChoice {
    pub route: Route,
    /// `None` is the connection's own.
    pub model: Option<String>,
}

/// An answer that is not on the current branch.
#[derive(Debug, Serialize, TS)]
pub struct OtherAnswer {
    /// Its first message.
    pub reply: MessageId,
    pub footer: Option<Footer>,
    /// All that could be shown in its place, itself included. Oldest first.
    pub choices: Vec<MessageId>,
    /// These make its entries, from none.
    pub edits: Vec<EntryEdit>,
}

impl ModelChoice {
    fn applied_to(self, mut options: ChatOptions) -> ChatOptions {
        if options.route != self.route {
            options.set_route(self.route);
        }
        ChatOptions { model: self.model, ..options }
    }
}

/// With no `choice`, the conversation's own model answers.
pub async fn regenerate(
    engine: &Engine,
    id: ConversationId,
    prompt: MessageId,
    choice: Option<ModelChoice>,
) -> Result<()> {
    let options = engine.conversations.get(id)?.options;
    let chat_options = choice.map(|choice| choice.applied_to(options));
    engine.turns.regenerate(id, prompt, TurnOptions { chat_options, ..TurnOptions::default() }).await
}

/// Makes that answer's branch the current one, and its model the conversation's if its connection is still there.
pub async fn go_on_from(engine: &Engine, id: ConversationId, reply: MessageId) -> Result<()> {
    engine.turns.switch_to(id, reply).await?;
    let Some(used) = engine.conversations.connection_of(reply)? else { return Ok(()) };
    let options = engine.conversations.get(id)?.options;
    let route = if engine.connections.get(&options.route)?.is_same_service(&used) {
        Some(options.route.clone())
    } else {
        engine.connections.route_to(&used)?
    };
    let Some(route) = route else { return Ok(()) };
    let usual = engine.connections.get(&route)?;
    // The limit that was chosen for that connection ended when the conversation left it.
    let max_tokens = if route == options.route {
        options.max_tokens
    } else {
        used.max_tokens.filter(|most| Some(*most) != usual.max_tokens)
    };
    let model = Some(used.model).filter(|model| *model != usual.model);
    engine.turns.set_options(id, &ChatOptions { route, model, max_tokens, ..options })
}

/// The answer to `prompt` that starts with `wanted`, or else its latest other one. `None` if it has no other, or is no
/// longer on the current branch itself.
pub fn other_answer(
    engine: &Engine,
    id: ConversationId,
    prompt: MessageId,
    wanted: Option<MessageId>,
) -> Result<Option<OtherAnswer>> {
    let conversation = engine.conversations.get(id)?;
    let tree = engine.conversations.tree(id)?;
    let branch = tree.branch(conversation.head);
    let Some(at) = branch.iter().position(|node| node.id == prompt) else { return Ok(None) };
    let current = branch.get(at + 1).map(|node| node.id);
    let choices: Vec<_> = tree.replies(prompt).filter(|reply| Some(*reply) != current).collect();
    let Some(reply) = wanted.filter(|wanted| choices.contains(wanted)).or(choices.last().copied()) else {
        return Ok(None);
    };
    let other = Conversation { head: Some(tree.latest_under(reply)), ..conversation };
    let slice =
        engine.conversations.slice(&other, &mut MessageWindow { from: Some(reply), to: Some(reply) }, Vec::new())?;
    let mut entries: Vec<Entry> = stored_entries(&slice, false)
        .into_iter()
        .skip_while(|entry| entry.message != Some(reply))
        .take_while(|entry| !matches!(entry.item, EntryItem::User { .. } | EntryItem::Forgotten))
        .collect();
    let footer = entries.last_mut().and_then(|last| last.footer.take());
    for entry in &mut entries {
        // A notice's buttons act on the current branch, and only its messages are places to scroll to.
        entry.message = None;
        if let EntryItem::Notice(card) = &mut entry.item {
            card.actions.clear();
        }
    }
    let edits = update_entries(&mut Vec::new(), 0, entries, TextFormat::Markdown);
    Ok(Some(OtherAnswer { reply, footer, choices, edits }))
}
