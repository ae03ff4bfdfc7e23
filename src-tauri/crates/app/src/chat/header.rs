//! Everything about the open conversation except its messages.

use blockstop_engine::Engine;
use blockstop_engine::demo_agent::replies::suggestions;
use blockstop_engine::demo_agent::server::DEMO_LABEL;
use blockstop_engine::error::Result;
use blockstop_engine::id::ConversationId;
use blockstop_engine::saved::connection::{Connection, Route};
use blockstop_engine::saved::conversation::Conversation;
use blockstop_engine::saved::options::{ChatOptions, Permission};
use blockstop_engine::tools::builtin::Builtin;
use blockstop_engine::tools::tool::{Tool, ToolKind};
use blockstop_recording::branch::{BranchSlice, StoredExchange};
use blockstop_recording::id::{ExchangeId, MessageId};
use blockstop_recording::notice::NoticeKind;
use blockstop_view::context_use::ContextUse;
use blockstop_view::spending::{Spending, SpendingView};
use blockstop_view::status::{Status, Tone};
use blockstop_wire::abilities::Abilities;
use blockstop_wire::media::Attachment;
use serde::Serialize;
use ts_rs::TS;

use super::setups::{SetupRow, setup_rows};
use crate::servers::server_status;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ChatHeader {
    pub id: ConversationId,
    pub title: String,
    pub pinned: bool,
    pub options: ChatOptions,
    /// The model in use, and what it can do.
    pub model: String,
    pub abilities: Abilities,
    /// `None` if the model takes no temperature.
    pub highest_temperature: Option<f64>,
    /// The one that is sent.
    pub temperature: Option<f64>,
    pub setups: Vec<SetupRow>,
    /// The connection's own, which the options may override.
    pub usual_model: String,
    pub usual_max_tokens: Option<u32>,
    pub attached: Vec<Attachment>,
    /// The first and the last message shown, where there are more beyond it.
    pub earlier: Option<MessageId>,
    pub later: Option<MessageId>,
    pub servers: Vec<ServerRow>,
    /// The connections to choose from. The conversation's own is among them.
    pub routes: Vec<RouteChoice>,
    pub tools: Vec<ToolChoiceRow>,
    pub can_force_tools: bool,
    /// Those of the messages shown, oldest first, and how many there are in all.
    pub exchanges: Vec<ExchangeRow>,
    pub exchange_count: usize,
    /// Of the exchange that made the last reply shown.
    pub tokens: Option<TokenCounts>,
    pub context_use: Option<ContextUse>,
    /// Of all its requests, on every branch.
    pub spending: Option<SpendingView>,
    pub suggestions: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct RouteChoice {
    pub route: Route,
    pub label: String,
    /// What the connection is called, and its own model.
    pub service: String,
    pub model: String,
    pub chosen: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ToolChoiceRow {
    pub name: String,
    /// As its server calls it.
    pub short_name: String,
    pub server: Option<String>,
    pub summary: String,
    /// What the model is told.
    pub description: String,
    pub permission: Permission,
    pub lacks_folder: bool,
    pub offered: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ServerRow {
    pub name: String,
    pub picked: bool,
    pub status: Status,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ExchangeRow {
    pub id: ExchangeId,
    pub number: usize,
    pub tone: Tone,
    pub summary: String,
    pub has_calls: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct TokenCounts {
    pub input: u64,
    /// The part of the input that was read from the cache.
    pub cached: u64,
    pub output: u64,
}

pub fn chat_header(
    engine: &Engine,
    conversation: &Conversation,
    slice: &BranchSlice,
    spending: &Spending,
) -> Result<ChatHeader> {
    let options = &conversation.options;
    let usual = engine.connections.get(&options.route)?;
    let connection = options.applied_to(usual.clone());
    let mut routes = vec![(Route::Demo, engine.connections.get(&Route::Demo)?)];
    routes.extend(engine.connections.list()?.into_iter().map(|(id, saved)| (Route::Saved(id), saved)));
    if routes.iter().all(|(route, _)| *route != options.route) {
        routes.push((options.route.clone(), usual.clone()));
    }
    let route = |(route, own): (Route, Connection)| {
        let chosen = route == options.route;
        let label = match route {
            Route::Demo => DEMO_LABEL.to_owned(),
            _ if chosen => connection.label(),
            _ => own.label(),
        };
        RouteChoice { chosen, label, service: own.service().to_owned(), model: own.model, route }
    };
    let tool = |tool: Tool| ToolChoiceRow {
        offered: tool.is_offered(),
        short_name: match &tool.kind {
            ToolKind::Remote(_, name) => name.clone(),
            _ => tool.spec.name.clone(),
        },
        server: tool.server().map(str::to_owned),
        name: tool.spec.name,
        summary: tool.summary,
        description: tool.spec.description,
        permission: tool.permission,
        lacks_folder: tool.lacks_folder,
    };
    let tools: Vec<_> = engine.tools.catalog(options)?.into_iter().map(tool).collect();
    let can_write = tools.iter().any(|tool| tool.offered && tool.name == Builtin::WriteFile.name());
    let server =
        |(name, state)| ServerRow { picked: options.servers.contains(&name), name, status: server_status(&state) };
    let answered = slice
        .messages
        .iter()
        .rev()
        .filter_map(|stored| slice.exchanges.iter().find(|exchange| Some(exchange.id) == stored.exchange));
    let mut usages = answered.filter_map(|exchange| exchange.usage);
    let called = |exchange: &StoredExchange| slice.runs.get(&exchange.id).is_some_and(|runs| !runs.is_empty());
    let tokens = usages.find_map(|usage| {
        Some(TokenCounts { input: usage.total_input()?, cached: usage.cache_read.unwrap_or(0), output: usage.output? })
    });
    let abilities = engine.connections.abilities(&connection)?;
    let context_use =
        tokens.as_ref().map(|used| ContextUse::new(used.input, used.cached, used.output, abilities.context));
    Ok(ChatHeader {
        id: conversation.id,
        title: conversation.title.clone(),
        pinned: conversation.pinned,
        options: options.clone(),
        model: connection.model.clone(),
        highest_temperature: options.highest_temperature(&connection, &abilities),
        temperature: options.temperature_for(&connection, &abilities),
        setups: setup_rows(engine, options)?,
        abilities,
        usual_model: usual.model,
        usual_max_tokens: usual.max_tokens,
        attached: conversation.attached.clone(),
        earlier: slice.messages.first().filter(|_| !slice.at_start).map(|first| first.id),
        later: slice.messages.last().filter(|_| !slice.at_end).map(|last| last.id),
        servers: engine.servers.states().into_iter().map(server).collect(),
        routes: routes.into_iter().map(route).collect(),
        tools,
        can_force_tools: (connection.dialect.api().rules.can_force_tools)(&connection.model),
        exchanges: slice.exchanges.iter().map(|exchange| row(exchange, called(exchange))).collect(),
        exchange_count: slice.latest.as_ref().map_or(0, |latest| latest.number),
        tokens,
        context_use,
        spending: spending.view(),
        suggestions: if options.route == Route::Demo { suggestions(can_write) } else { Vec::new() },
    })
}

fn row(exchange: &StoredExchange, has_calls: bool) -> ExchangeRow {
    let (tone, summary) = match exchange.notice.as_ref().filter(|notice| notice.kind != NoticeKind::Halted) {
        Some(notice) => {
            (if notice.kind == NoticeKind::Stopped { Tone::Quiet } else { Tone::Bad }, notice.title.clone())
        }
        None if exchange.usage.is_none() => (Tone::Live, format!("Request {} is streaming", exchange.number)),
        None => {
            (Tone::Good, format!("Request {} {}", exchange.number, if has_calls { "called tools" } else { "answered" }))
        }
    };
    ExchangeRow { id: exchange.id, number: exchange.number, tone, summary, has_calls }
}
