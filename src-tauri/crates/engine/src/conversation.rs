//! Conversations, their options, and the request that each would send next.

use std::collections::BTreeMap;
use std::path::PathBuf;

use blockstop_wire::Dialect;
use blockstop_wire::history::Message;
use blockstop_wire::request::{Extra, Prompt, Request, ToolChoice};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::connection::{Connection, Route};
use crate::tools::{self, Permission};
use crate::{ConversationId, Engine, Error, MessageId, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(export)]
pub struct Options {
    pub route: Route,
    /// The folder that the built-in tools work in.
    pub folder: Option<PathBuf>,
    /// Where it differs from the tool's default.
    pub permissions: BTreeMap<String, Permission>,
    pub parallel: bool,
    /// Applies to a turn's first request.
    pub choice: ToolChoice,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            route: Route::Demo,
            folder: None,
            permissions: BTreeMap::new(),
            parallel: true,
            choice: ToolChoice::Auto,
        }
    }
}

/// What a conversation has learnt about one model on one host.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Learnt {
    about: String,
    pub rejected: Vec<Extra>,
    /// The output limit that a retry raised it to.
    pub raised: u32,
}

impl Learnt {
    pub fn limit(&self, connection: &Connection) -> u32 {
        self.raised.max(connection.max_tokens)
    }
}

#[derive(Clone, Debug)]
pub struct Conversation {
    pub id: ConversationId,
    pub title: String,
    pub options: Options,
    pub draft: String,
    /// The last message of the current branch.
    pub(crate) head: Option<MessageId>,
    /// A turn began and has not recorded its end.
    pub(crate) in_turn: bool,
    pub(crate) learnt: Learnt,
}

impl Conversation {
    pub(crate) fn learnt_about(&self, connection: &Connection) -> Learnt {
        let about = format!("{} {} {}", connection.dialect.name(), connection.base_url, connection.model);
        if self.learnt.about == about { self.learnt.clone() } else { Learnt { about, ..Learnt::default() } }
    }
}

impl Engine {
    pub fn conversation(&self, id: ConversationId) -> Result<Conversation> {
        self.store.conversation(id)
    }

    /// The conversation that a message was last added to.
    pub fn latest_conversation(&self) -> Result<Option<Conversation>> {
        self.store.titles(1)?.first().map(|(id, _)| self.store.conversation(*id)).transpose()
    }

    pub fn create_conversation(&self, options: &Options) -> Result<ConversationId> {
        self.store.create_conversation(&checked(options)?, false)
    }

    /// The window's empty chat. A fresh one takes the connection and folder of the one that is open,
    /// but not its permissions.
    pub fn blank_conversation(&self) -> Result<ConversationId> {
        if let Some(blank) = self.store.blank_conversation()? {
            return Ok(blank);
        }
        let open = self.store.selected()?.map(|id| self.store.conversation(id)).transpose()?;
        let Options { route, folder, .. } = open.map(|open| open.options).unwrap_or_default();
        self.store.create_conversation(&Options { route, folder, ..Options::default() }, true)
    }

    /// Makes `wanted` the conversation that the window opens with; with `None`, says which that is.
    pub fn select(&self, wanted: Option<ConversationId>) -> Result<ConversationId> {
        let selected = self.store.selected()?;
        let id = wanted.or(selected).map_or_else(|| self.blank_conversation(), Ok)?;
        if Some(id) != selected {
            self.store.select(id)?;
        }
        Ok(id)
    }

    /// A turn that is running keeps the options that it started with.
    pub fn set_options(&self, id: ConversationId, options: &Options) -> Result<()> {
        let unchanged = self.store.conversation(id)?.options.folder == options.folder;
        self.store.set_options(id, &if unchanged { options.clone() } else { checked(options)? })
    }

    pub fn set_draft(&self, id: ConversationId, draft: &str) -> Result<()> {
        self.store.set_draft(id, draft)
    }

    /// The request that the conversation would send now. Turns, the History tab and exports all use this.
    pub(crate) fn next_request(
        &self,
        id: ConversationId,
        options: &Options,
        connection: &Connection,
    ) -> Result<Request> {
        let conversation = self.store.conversation(id)?;
        let history: Vec<_> = self.store.branch(conversation.head)?.into_iter().map(|stored| stored.message).collect();
        let learnt = conversation.learnt_about(connection);
        let tools = tools::specs(options);
        let offered = !matches!(&options.choice, ToolChoice::Tool(name) if tools.iter().all(|tool| tool.name != *name));
        let starts_turn = matches!(history.last(), None | Some(Message::User { .. }));
        Ok(Dialect::encode(&Prompt {
            dialect: connection.dialect,
            host: &connection.host(),
            model: &connection.model,
            max_tokens: learnt.limit(connection),
            system: None,
            tools: &tools,
            choice: if offered && starts_turn { &options.choice } else { &ToolChoice::Auto },
            parallel: options.parallel,
            history: &history,
            extra_body: &connection.extra_fields(),
            without: &learnt.rejected,
        }))
    }

    /// The body of [`Self::next_request`] for the conversation's own options, in `dialect` if one is given.
    pub fn next_body(&self, id: ConversationId, dialect: Option<Dialect>) -> Result<String> {
        let options = self.store.conversation(id)?.options;
        let mut connection = self.connection(&options.route)?;
        if let Some(dialect) = dialect.filter(|dialect| *dialect != connection.dialect) {
            (connection.dialect, connection.extra_body) = (dialect, String::new());
        }
        Ok(self.next_request(id, &options, &connection)?.body)
    }
}

/// With its folder made absolute, so that it means the same from any working directory.
pub(crate) fn checked(options: &Options) -> Result<Options> {
    let folder = options.folder.as_ref().map(|path| {
        let resolved = path.read_dir().and_then(|_| path.canonicalize());
        let storable = resolved.and_then(|path| match path.to_str() {
            Some(_) => Ok(path),
            None => Err(std::io::Error::other("its path is not UTF-8")),
        });
        storable.map_err(|cause| Error::ToolFolder { path: path.clone(), cause })
    });
    Ok(Options { folder: folder.transpose()?, ..options.clone() })
}
