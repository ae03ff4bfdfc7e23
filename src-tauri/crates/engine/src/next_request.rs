//! The request that a conversation would send next. Turns, the History tab, exports and Test all use this one.

use std::sync::Arc;

use blockstop_recording::branch::StoredMessage;
use blockstop_recording::id::MessageId;
use blockstop_wire::Dialect;
use blockstop_wire::adaptation::Adaptation;
use blockstop_wire::history::Message;
use blockstop_wire::request::{EncodedRequest, RequestSpec, ToolChoice, ToolSpec};

use crate::connections::Connections;
use crate::error::Result;
use crate::id::ConversationId;
use crate::saved::connection::Connection;
use crate::saved::conversation::Conversation;
use crate::saved::options::ChatOptions;
use crate::store::Store;
use crate::tools::Tools;

/// What the model still sees of a branch.
pub(crate) fn remembered(branch: &[StoredMessage], from: Option<MessageId>) -> &[StoredMessage] {
    &branch[branch.iter().position(|stored| Some(stored.id) == from).unwrap_or(0)..]
}

pub struct RequestEncoder {
    store: Arc<Store>,
    connections: Arc<Connections>,
    tools: Arc<Tools>,
}

impl RequestEncoder {
    pub(crate) fn new(store: Arc<Store>, connections: Arc<Connections>, tools: Arc<Tools>) -> Self {
        Self { store, connections, tools }
    }

    /// The body of [`Self::next`] for the conversation's own options, in `dialect` if one is given.
    pub fn next_body(&self, id: ConversationId, dialect: Option<Dialect>) -> Result<String> {
        let options = self.store.conversations.get(id)?.options;
        let mut connection = self.connections.of(&options)?;
        if let Some(dialect) = dialect.filter(|dialect| *dialect != connection.dialect) {
            connection.dialect = dialect;
            connection.extra_body = String::new();
        }
        let tools = self.tools.specs(&options)?;
        Ok(self.next(id, &options, &connection, &tools, [])?.body)
    }

    /// `trying` are adaptations that have not been learned yet.
    pub(crate) fn next<'a>(
        &self,
        id: ConversationId,
        options: &ChatOptions,
        connection: &Connection,
        tools: &[ToolSpec],
        trying: impl IntoIterator<Item = &'a Adaptation>,
    ) -> Result<EncodedRequest> {
        let conversation = self.store.conversations.get(id)?;
        let learned = conversation.learned.about(connection);
        let connection = Connection { max_tokens: learned.limit(connection), ..connection.clone() };
        let lessons = learned.lessons.into_iter().map(|lesson| lesson.adaptation);
        let adaptations: Vec<_> = lessons.chain(trying.into_iter().cloned()).collect();
        self.encode(&self.history(&conversation)?, options, &connection, tools, &adaptations)
    }

    pub(crate) fn encode(
        &self,
        history: &[Message],
        options: &ChatOptions,
        connection: &Connection,
        tools: &[ToolSpec],
        adaptations: &[Adaptation],
    ) -> Result<EncodedRequest> {
        let abilities = self.connections.abilities(connection)?;
        let starts_turn = matches!(history.last(), None | Some(Message::User { .. }));
        Ok(connection.dialect.encode(&RequestSpec {
            host: &connection.host(),
            model: &connection.model,
            max_tokens: connection.max_tokens,
            max_output: abilities.max_output,
            system: Some(options.system.as_str()).filter(|system| !system.trim().is_empty()),
            effort: options.effort_for(&abilities),
            temperature: options.temperature_for(connection, &abilities),
            tools,
            choice: if starts_turn { &options.choice } else { &ToolChoice::Auto },
            parallel: options.parallel,
            history,
            contents: &self.store.blobs.contents(history)?,
            extra_body: &connection.extra_fields(),
            adaptations,
        }))
    }

    /// What the model still sees of the current branch.
    fn history(&self, conversation: &Conversation) -> Result<Vec<Message>> {
        let mut branch = self.store.messages.branch(conversation.head)?;
        let forgotten = branch.len() - remembered(&branch, conversation.remembers_from).len();
        let with_model = |mut stored: StoredMessage| {
            // In formats 1 and 2, only a reply's exchange names its model.
            if let (Message::Assistant { origin, .. }, Some(exchange)) = (&mut stored.message, stored.exchange)
                && origin.model.is_empty()
            {
                origin.model = self.store.exchanges.connection_of(exchange)?.model;
            }
            Ok(stored.message)
        };
        branch.drain(forgotten..).map(with_model).collect()
    }
}
