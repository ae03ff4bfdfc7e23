//! `blockstop resend`: turns its options into one batch of a new resend, and prints each reply as it ends.

use std::io;
use std::path::PathBuf;
use std::pin::pin;

use blockstop_app::resend::variant_cards;
use blockstop_engine::Engine;
use blockstop_engine::blocking::blocking;
use blockstop_engine::error::Error;
use blockstop_engine::id::CaptureId;
use blockstop_engine::resends::plan::{Order, Ready, check_count};
use blockstop_recording::id::ExchangeId;
use blockstop_recording::import::imported::{Imported, Keep};
use blockstop_recording::resend::file::read_original;
use blockstop_recording::resend::original::Original;
use blockstop_recording::resend::trial::{Outcome as TrialOutcome, Trial};
use blockstop_recording::resend::variant::{Variant, VariantId, read_extra_fields};
use blockstop_recording::summary::ExchangeSummary;
use blockstop_wire::resend::{RequestChanges, ToolChange};
use tokio::sync::mpsc::unbounded_channel;

use crate::connection::{ConnectionArgs, first_options};
use crate::exit::{Exit, Outcome};
use crate::report;
use crate::terminal::{interrupted, tell};

const BETA_HEADER: &str = "anthropic-beta";

type Failure = Box<dyn std::error::Error>;

#[derive(clap::Args)]
#[command(
    after_help = "No tool is run. Exit status: 0 no reply was broken; 1 one was, or a request got none; 2 wrong usage or unreadable input."
)]
pub struct Args {
    /// A file with the request: HAR, .blockstop, a cassette, a log, or its body alone; - is standard input
    #[arg(required_unless_present = "recording")]
    file: Option<PathBuf>,
    /// Which of the file's exchanges, counted from 0 as `inspect` does
    #[arg(long, value_name = "N", conflicts_with = "recording")]
    entry: Option<usize>,
    /// A stored recording, as `blockstop tap` names it, in place of a file
    #[arg(long, value_name = "ID", conflicts_with = "file")]
    recording: Option<i64>,
    /// How often to send it, for each model
    #[arg(long, value_name = "N", default_value_t = 1)]
    times: u32,
    /// Another model than the recorded one. Give several to compare them
    #[arg(long, value_name = "ID")]
    model: Vec<String>,
    /// A JSON object to merge into the body: objects are merged, lists are joined, and null removes
    #[arg(long, value_name = "JSON")]
    patch: Option<String>,
    /// A system prompt in place of the recorded one
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    /// Another description for one of the request's tools
    #[arg(long, value_name = "TOOL=TEXT", value_parser = description)]
    description: Vec<ToolChange>,
    /// That header, in place of the recorded one. A log, a curl command or a body alone is read without its headers
    #[arg(long, value_name = "BETAS")]
    anthropic_beta: Option<String>,
    /// Take out the tools that the provider runs itself, such as web fetch, code execution and mcp_servers
    #[arg(long, conflicts_with = "allow_provider_tools")]
    without_provider_tools: bool,
    /// Let the provider run those tools, for every request
    #[arg(long)]
    allow_provider_tools: bool,
    /// Print inspect's line of JSON for each reply
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "Where it goes")]
    connection: ConnectionArgs,
}

fn description(typed: &str) -> Result<ToolChange, String> {
    let (name, text) = typed.split_once('=').ok_or("give a tool's name, =, and its description")?;
    Ok(ToolChange { name: name.trim().into(), description: Some(text.into()), schema: None })
}

pub fn run(args: &Args) -> Outcome {
    if !args.connection.is_given() {
        return Err(
            "Say where the request goes, with --connection, or with --api and --base-url. It is never sent to \
                    the host that a recording names."
                .into(),
        );
    }
    check_count(args.model.len().max(1), args.times)?;
    tokio::runtime::Runtime::new()?.block_on(async {
        let engine = Engine::open_default()?;
        let outcome = resend(&engine, args).await;
        engine.quit().await;
        outcome
    })
}

impl Args {
    fn variants(&self, original: &Original) -> Result<Vec<(VariantId, Variant)>, Failure> {
        let patch = read_extra_fields(self.patch.as_deref().unwrap_or_default());
        let changes = RequestChanges {
            model: None,
            system: self.system.as_ref().map(|text| original.request().parts().system_replaced(text)),
            tools: self.description.clone(),
            patch: patch.map_err(|why| format!("The fields of --patch cannot be used: {why}."))?,
            without_provider_tools: self.without_provider_tools,
        };
        let mut models: Vec<_> = self.model.iter().map(|model| Some(model.trim().to_owned())).collect();
        if models.contains(&Some(String::new())) {
            return Err("--model is empty. Give a model's id.".into());
        } else if models.is_empty() {
            models.push(None);
        } else if changes.patch.contains_key("model") {
            return Err("Both --model and --patch name a model. Give only one.".into());
        }
        let variant = |model| Variant { name: String::new(), changes: RequestChanges { model, ..changes.clone() } };
        Ok((1..).map(VariantId).zip(models.into_iter().map(variant)).collect())
    }

    fn original(&self, engine: &Engine) -> Result<Original, Failure> {
        let Some(file) = &self.file else {
            return Ok(engine.resends.read_original(ExchangeId::Stored(self.recording.unwrap_or_default()))?);
        };
        Ok(read_original(file, self.entry).map_err(|why| format!("{} cannot be resent: {why}.", file.display()))?)
    }

    async fn prepare(
        &self,
        engine: &Engine,
        original: &Original,
        variants: &[(VariantId, Variant)],
    ) -> Result<Ready, Failure> {
        let mut options = first_options(engine)?;
        let explicit = self.connection.apply(engine, &mut options, None, None).await?;
        let order = Order {
            route: options.route,
            variants: variants.iter().map(|(id, _)| *id).collect(),
            times: self.times,
            allows_provider_tools: self.allow_provider_tools,
        };
        let ready = engine.resends.prepare(original, variants, &order, explicit.as_ref()).await;
        ready.map_err(|error| match &error {
            Error::OtherApi { recorded, .. } => format!("{error} Name a server with --api {}.", recorded.name()).into(),
            Error::ProviderTools(_) => {
                format!("{error} Add --without-provider-tools, or --allow-provider-tools to have them run each time.")
                    .into()
            }
            _ => error.into(),
        })
    }
}

async fn resend(engine: &Engine, args: &Args) -> Outcome {
    let mut original = blocking(|| args.original(engine))?;
    if let Some(betas) = &args.anthropic_beta {
        original.headers.retain(|(name, _)| name != BETA_HEADER);
        original.headers.push((BETA_HEADER.into(), betas.trim().into()));
    }
    let variants = &args.variants(&original)?;
    let ready = args.prepare(engine, &original, variants).await?;
    let models = ready.models();
    let mut interrupted = pin!(interrupted()?);
    let capture = engine.resends.create(&original, variants.iter().map(|(_, variant)| variant))?;
    let (ended, mut trials) = unbounded_channel();
    engine.resends.start(
        capture,
        ready,
        Box::new(move |id, summary, trial| drop(ended.send((id, summary.clone(), trial.clone())))),
    )?;

    let mut printer = ReplyPrinter { engine, args, variants, capture, printed: 0 };
    let (mut exit, mut is_stopped) = (Exit::Well, false);
    loop {
        tokio::select! {
            () = &mut interrupted, if !is_stopped => {
                (is_stopped, exit) = (true, Exit::Failed);
                engine.resends.stop(|_| true).await;
                tell("Stopped.");
            }
            next = trials.recv() => {
                let Some((id, summary, trial)) = next else { break };
                if trial.outcome.is_broken() || matches!(trial.outcome, TrialOutcome::NoReply { .. }) {
                    exit = Exit::Failed;
                }
                blocking(|| printer.print(id, &summary, &trial))?;
            }
        }
    }

    let progress = engine.resends.progress(capture).unwrap_or_default();
    let mut rows = engine.captures.changed_since(capture, 0)?;
    rows.sort_unstable_by_key(|row| row.id);
    let named = variants.iter().zip(models).map(|((id, variant), model)| (*id, variant, model));
    let cards = variant_cards(named, rows.iter(), &progress);
    if args.json {
        report::resend::write_cards(&mut anstream::stderr().lock(), &cards)?;
    } else {
        report::resend::write_cards(&mut anstream::stdout().lock(), &cards)?;
    }
    tell(&format!("The replies are kept as capture {capture}, which the window shows side by side."));
    if let Some(problem) = progress.problem {
        tell(&format!("blockstop: {problem}"));
        exit = Exit::Failed;
    }
    Ok(exit)
}

struct ReplyPrinter<'a> {
    engine: &'a Engine,
    args: &'a Args,
    variants: &'a [(VariantId, Variant)],
    capture: CaptureId,
    printed: usize,
}

impl ReplyPrinter<'_> {
    fn print(&mut self, id: ExchangeId, summary: &ExchangeSummary, trial: &Trial) -> Result<(), Failure> {
        match trial.outcome {
            TrialOutcome::Stopped => {}
            TrialOutcome::RateLimited => {
                let until = self.engine.resends.progress(self.capture).map_or(0, |progress| progress.waits_until);
                let seconds = (until - blockstop_recording::clock::now()).max(0) as f64 / 1000.0;
                tell(&format!("{} met a rate limit. Waiting {:.0} s.", summary.source, seconds.ceil()));
            }
            _ if self.args.json => {
                let variant = self.variants.iter().find(|(id, _)| *id == trial.variant);
                let imported = Imported::of(self.engine.exchanges.decode(id)?, String::new(), Keep::Replies);
                let imported = Imported { entry: Some(self.printed), ..imported };
                report::write_json(io::stdout().lock(), &variant.map_or_default(|(_, it)| it.label()), &imported)?;
                self.printed += 1;
            }
            _ => report::resend::write_trial(&mut anstream::stdout().lock(), id, summary, trial)?,
        }
        Ok(())
    }
}
