//! `blockstop chat`: turns its options into one turn of the engine.

use std::path::PathBuf;
use std::sync::Arc;

use blockstop_engine::connection::{Connection, DEFAULT_MAX_TOKENS, Route, default_url, parse_base_url};
use blockstop_engine::conversation::Options;
use blockstop_engine::tools::{Builtin, Permission};
use blockstop_engine::turn::{Policy, Prompt};
use blockstop_engine::{ConversationId, Engine, Error};
use blockstop_wire::Dialect;
use blockstop_wire::request::ToolChoice;
use url::Url;

use crate::listen::FaultArgs;
use crate::progress::Progress;
use crate::{Exit, Outcome, tell};

#[derive(clap::Args)]
pub struct Args {
    /// The message to send
    prompt: String,
    /// A connection from the window's settings, by name
    #[arg(long, value_name = "NAME")]
    connection: Option<String>,
    /// anthropic (the default), bedrock-invoke, bedrock-converse, openai-chat or openai-responses
    #[arg(long, value_name = "DIALECT")]
    api: Option<Dialect>,
    /// The server, as the vendor's SDK takes it. The key in the environment is sent to it
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The model
    #[arg(long, value_name = "ID")]
    model: Option<String>,
    /// The most tokens that one reply may have
    #[arg(long, value_name = "N")]
    max_tokens: Option<u32>,
    /// The folder that the built-in tools work in
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Approve this tool, turning it on if it is off. With no terminal, any other that asks is denied
    #[arg(long, value_name = "TOOL", value_parser = tool)]
    allow: Vec<Builtin>,
    /// auto, any or a tool's name, for the turn's first request
    #[arg(long, value_name = "CHOICE", value_parser = choice)]
    tool_choice: Option<ToolChoice>,
    /// Ask for at most one call in each reply
    #[arg(long)]
    no_parallel: bool,
    /// Automatic retries of a failed request
    #[arg(long, value_name = "N", default_value_t = Policy::default().retries)]
    retries: u32,
    /// Add to the latest conversation, with its connection and folder unless others are given
    #[arg(long = "continue")]
    resume: bool,
    #[command(flatten)]
    faults: FaultArgs,
}

fn tool(name: &str) -> Result<Builtin, String> {
    Builtin::named(name).ok_or_else(|| format!("the tools are: {}", Builtin::ALL.map(Builtin::name).join(", ")))
}

fn choice(name: &str) -> Result<ToolChoice, String> {
    Ok(match name {
        "auto" => ToolChoice::Auto,
        "any" => ToolChoice::Any,
        name => ToolChoice::Tool(tool(name)?.name().into()),
    })
}

pub fn run(args: Args) -> Outcome {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        match start(&args).await {
            Ok((engine, id)) => Progress::follow(&engine, id).await,
            Err(error) => {
                tell(&format!("blockstop: {error}"));
                if !args.prompt.trim().is_empty() {
                    tell(&format!("This prompt was neither sent nor saved:\n{}", args.prompt));
                }
                let failed = matches!(error, Error::Busy | Error::Database(_) | Error::Network(_) | Error::Keychain(_));
                Ok(if failed { Exit::Failed } else { Exit::Unusable })
            }
        }
    });
    // A question that was never answered is still waiting on standard input.
    runtime.shutdown_background();
    outcome
}

async fn start(args: &Args) -> Result<(Arc<Engine>, ConversationId), Error> {
    let engine = Engine::open_default()?;
    engine.arm(None, args.faults.faults())?;
    let latest = if args.resume {
        Some(engine.latest_conversation()?.ok_or(Error::NotFound("conversation to continue"))?)
    } else {
        None
    };
    let mut options = match &latest {
        Some(latest) => latest.options.clone(),
        None => Options {
            route: engine.connections()?.first().map_or(Route::Demo, |(id, _)| Route::Saved(*id)),
            ..Options::default()
        },
    };
    if let Some(name) = &args.connection {
        let saved = engine.connections()?.into_iter().find(|(_, saved)| saved.service().eq_ignore_ascii_case(name));
        options.route = Route::Saved(saved.ok_or(Error::NotFound("saved connection"))?.0);
    }
    let mut explicit_url = None;
    if args.api.is_some() || args.base_url.is_some() || args.model.is_some() || args.max_tokens.is_some() {
        let (connection, url) = named(&engine, args, &options.route).await?;
        (options.route, explicit_url) = (Route::Named(connection), url);
    }
    options.folder = args.folder.clone().or(options.folder);
    options.parallel &= !args.no_parallel;
    options.choice = args.tool_choice.clone().unwrap_or(options.choice);
    let forced = Builtin::ALL.into_iter().filter(|tool| options.choice == ToolChoice::Tool(tool.name().into()));
    for tool in forced.chain(args.allow.iter().copied()).collect::<Vec<_>>() {
        if options.permission(tool) == Permission::Off {
            options
                .permissions
                .insert(tool.name().into(), if tool.changes() { Permission::Ask } else { Permission::Allow });
        }
    }

    let id = latest.map_or_else(|| engine.create_conversation(&options), |latest| Ok(latest.id))?;
    let approved = args.allow.iter().map(|tool| tool.name().to_owned()).collect();
    let policy = Policy { retries: args.retries, options: Some(options), approved, explicit_url, ..Policy::default() };
    engine.send(id, &Prompt { text: args.prompt.clone(), ..Prompt::default() }, policy).await?;
    Ok((engine, id))
}

/// The connection that the options name, and its URL if the user named that too. What the options leave
/// out comes from the connection in use, or else from the vendor.
async fn named(engine: &Engine, args: &Args, current: &Route) -> Result<(Connection, Option<Url>), Error> {
    let in_use = Some(engine.connection(current)?).filter(|_| *current != Route::Demo);
    let dialect = args.api.or(in_use.as_ref().map(|in_use| in_use.dialect)).unwrap_or(Dialect::Anthropic);
    let in_use = in_use.filter(|in_use| in_use.dialect == dialect);
    let (url, explicit) = match (&args.base_url, &in_use) {
        (Some(url), _) => (url.clone(), true),
        (None, Some(in_use)) => (in_use.base_url.to_string(), false),
        (None, None) => default_url(dialect).await,
    };
    let url = parse_base_url(&url)?;
    let model =
        args.model.as_deref().or(in_use.as_ref().map(|in_use| in_use.model.as_str())).unwrap_or(dialect.vendor().model);
    let max_tokens = args.max_tokens.or(in_use.as_ref().map(|in_use| in_use.max_tokens)).unwrap_or(DEFAULT_MAX_TOKENS);
    let mut connection = Connection::new(dialect, &url, model, max_tokens)?;
    if let Some(same) = in_use.filter(|in_use| in_use.base_url == connection.base_url) {
        connection = Connection { model: connection.model, max_tokens, ..same };
    }
    Ok((connection, explicit.then_some(url)))
}
