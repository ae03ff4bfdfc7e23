//! `blockstop chat`: turns its options into one turn of the engine.

use std::path::PathBuf;
use std::sync::Arc;

use blockstop_engine::Engine;
use blockstop_engine::error::Error;
use blockstop_engine::id::ConversationId;
use blockstop_engine::saved::options::{ChatOptions, Permission};
use blockstop_engine::turns::input::{TurnOptions, UserInput};
use blockstop_wire::abilities::Effort;
use blockstop_wire::request::ToolChoice;

use crate::connection::{ConnectionArgs, first_options};
use crate::exit::{Exit, Outcome};
use crate::listen::FaultArgs;
use crate::progress::TurnPrinter;
use crate::servers;
use crate::terminal::tell;

#[derive(clap::Args)]
pub struct Args {
    /// The message to send
    prompt: String,
    /// A set-up that was saved in the window. Other options change what it sets
    #[arg(long, value_name = "NAME")]
    setup: Option<String>,
    #[command(flatten)]
    connection: ConnectionArgs,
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
    #[arg(long, value_name = "TOOL")]
    allow: Vec<String>,
    /// An mcpServers file, whose servers are started for this turn. The model sees their tools as SERVER__TOOL
    #[arg(long, value_name = "FILE")]
    mcp_config: Option<PathBuf>,
    /// An image, a PDF or a text file to send with the message
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// The conversation's system prompt
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    /// How hard the model thinks: low, medium, high, xhigh or max
    #[arg(long, value_name = "LEVEL", value_parser = effort)]
    effort: Option<Effort>,
    /// From 0 up, for a model that takes one
    #[arg(long, value_name = "N")]
    temperature: Option<f64>,
    /// auto, any or a tool's name, for the turn's first request
    #[arg(long, value_name = "CHOICE", value_parser = choice)]
    tool_choice: Option<ToolChoice>,
    /// Ask for at most one call in each reply
    #[arg(long)]
    no_parallel: bool,
    /// Automatic retries of a failed request
    #[arg(long, value_name = "N", default_value_t = TurnOptions::default().retries)]
    retries: u32,
    /// Add to the latest conversation, with its connection and folder unless others are given
    #[arg(long = "continue")]
    resume: bool,
    #[command(flatten)]
    faults: FaultArgs,
}

fn choice(name: &str) -> Result<ToolChoice, String> {
    Ok(match name {
        "auto" => ToolChoice::Auto,
        "any" => ToolChoice::Any,
        name => ToolChoice::Tool(name.into()),
    })
}

fn effort(name: &str) -> Result<Effort, String> {
    serde_json::from_value(name.into()).map_err(|_| "give low, medium, high, xhigh or max".into())
}

pub fn run(args: &Args) -> Outcome {
    // With more workers, each chunk that passes from the socket to the turn would wake one of them for nothing.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let outcome = runtime.block_on(async {
        let engine = Engine::open_default();
        let quitting = engine.as_ref().ok().cloned();
        let started = async {
            let engine = engine?;
            start(&engine, args).await.map(|id| (engine, id))
        };
        let outcome = match started.await {
            Ok((engine, id)) => TurnPrinter::follow(&engine, id).await,
            Err(error) => {
                tell(&format!("blockstop: {error}"));
                if !args.prompt.trim().is_empty() {
                    tell(&format!("This prompt was neither sent nor saved:\n{}", args.prompt));
                }
                let failed = matches!(error, Error::Busy | Error::Database(_) | Error::Network(_) | Error::Keychain(_));
                Ok(if failed { Exit::Failed } else { Exit::Unusable })
            }
        };
        if let Some(engine) = quitting {
            engine.quit().await;
        }
        outcome
    });
    // A question that was never answered is still waiting on standard input.
    runtime.shutdown_background();
    outcome
}

async fn start(engine: &Arc<Engine>, args: &Args) -> Result<ConversationId, Error> {
    engine.turns.injector.arm(args.faults.faults());
    let latest = if args.resume {
        Some(engine.conversations.latest()?.ok_or(Error::NotFound("conversation to continue"))?)
    } else {
        None
    };
    let mut options = match (&args.setup, &latest) {
        (Some(name), _) => setup_options(engine, name)?,
        (None, Some(latest)) => latest.options.clone(),
        (None, None) => first_options(engine)?,
    };
    let explicit_url = args.connection.apply(engine, &mut options, args.model.as_deref(), args.max_tokens).await?;
    options.folder = args.folder.clone().or(options.folder);
    options.parallel &= !args.no_parallel;
    options.choice = args.tool_choice.clone().unwrap_or(options.choice);
    options.system = args.system.clone().unwrap_or(options.system);
    options.effort = args.effort.or(options.effort);
    if let Some(temperature) = args.temperature {
        options.temperature = Some(checked_temperature(engine, &options, temperature)?);
    }
    servers::start(engine, args.mcp_config.as_deref(), &mut options).await?;
    let catalog = engine.tools.catalog(&options)?;
    let forced = if let Some(ToolChoice::Tool(name)) = &args.tool_choice { Some(name) } else { None };
    for name in args.allow.iter().chain(forced) {
        let is_a_servers = options.servers.iter().any(|server| name.starts_with(&format!("{server}__")));
        match catalog.iter().find(|tool| tool.spec.name == *name) {
            Some(tool) if tool.permission == Permission::Off => {
                options
                    .permissions
                    .insert(name.clone(), if tool.changes { Permission::Ask } else { Permission::Allow });
            }
            None if is_a_servers => tell(&format!("blockstop: There is no tool named {name}.")),
            None => {
                let names: Vec<_> = catalog.iter().map(|tool| tool.spec.name.as_str()).collect();
                return Err(Error::Setting(format!(
                    "There is no tool named {name}; the tools are: {}.",
                    names.join(", ")
                )));
            }
            Some(_) => {}
        }
    }

    let id = latest.map_or_else(|| engine.conversations.create(&options), |latest| Ok(latest.id))?;
    let turn_options = TurnOptions {
        retries: args.retries,
        chat_options: Some(options),
        approved: args.allow.clone(),
        explicit_url,
        files: Some(args.attach.clone()),
        ..TurnOptions::default()
    };
    engine.turns.send(id, &UserInput { text: args.prompt.clone(), ..UserInput::default() }, turn_options).await?;
    Ok(id)
}

fn setup_options(engine: &Engine, name: &str) -> Result<ChatOptions, Error> {
    if let Some(setup) = engine.setups.named(name)? {
        return Ok(setup.options);
    }
    let names: Vec<_> = engine.setups.list()?.into_iter().map(|setup| setup.name).collect();
    let advice = match names.join(", ") {
        names if names.is_empty() => "save one in the window first".to_owned(),
        names => format!("the set-ups are: {names}"),
    };
    Err(Error::Setting(format!("There is no set-up named {name}; {advice}.")))
}

fn checked_temperature(engine: &Engine, options: &ChatOptions, temperature: f64) -> Result<f64, Error> {
    let connection = engine.connections.of(options)?;
    let problem = match options.highest_temperature(&connection, &engine.connections.abilities(&connection)?) {
        Some(highest) if (0.0..=highest).contains(&temperature) => return Ok(temperature),
        Some(highest) => format!("takes a temperature from 0 to {highest}"),
        None if options.effort.is_some() => "takes no temperature in this API, with this thinking effort".into(),
        None => "takes no temperature in this API".into(),
    };
    Err(Error::Setting(format!("{} {problem}.", connection.model)))
}
