//! What `blockstop export` writes for someone who has no Blockstop, and what it tells the user of that first.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use blockstop_app::export::name_of;
use blockstop_app::share::{ShareDraft, ShareFormat, Sharing};
use blockstop_engine::Engine;
use blockstop_engine::demos::library::DemoFile;
use blockstop_engine::saved::capture::RecordingSet;
use blockstop_recording::share::exchange::{Shareable, ShareableExchange};
use blockstop_recording::share::setup::SetupChoice;
use blockstop_recording::units::size;
use blockstop_recording::untrusted::printable;
use blockstop_wire::words::{count, quote};

use crate::exit::{Exit, Outcome};
use crate::terminal::tell;

#[derive(clap::Args)]
#[command(next_help_heading = "For a player, and for recordings as markdown or html")]
pub struct SharingArgs {
    /// What the file calls it, in place of its own name
    #[arg(long)]
    title: Option<String>,
    /// Replace a text throughout, whatever its case
    #[arg(long, num_args = 2, value_names = ["TEXT", "WITH"])]
    replace: Vec<String>,
    /// Include the system prompt
    #[arg(long)]
    with_system_prompt: bool,
    /// Include the tool definitions
    #[arg(long)]
    with_tools: bool,
}

impl SharingArgs {
    pub fn is_given(&self) -> bool {
        self.title.is_some() || !self.replace.is_empty() || self.with_system_prompt || self.with_tools
    }

    fn draft(&self, format: ShareFormat, own_title: String) -> ShareDraft {
        let setup = SetupChoice { system_prompt: self.with_system_prompt, tools: self.with_tools };
        let title = self.title.clone().unwrap_or(own_title);
        ShareDraft { format, title, replacements: in_pairs(&self.replace), kept: None, setup }
    }
}

/// The values of all `--replace` options.
pub fn in_pairs(words: &[String]) -> Vec<(String, String)> {
    words.as_chunks().0.iter().cloned().map(|[text, with]| (text, with)).collect()
}

pub fn recordings(engine: &Engine, which: RecordingSet, format: ShareFormat, args: &SharingArgs) -> Outcome {
    let draft = args.draft(format, name_of(engine, which)?);
    print(&Sharing::of_recordings(engine, which, &draft)?, &draft)
}

pub fn demo(engine: &Engine, file: &Path, args: &SharingArgs) -> Outcome {
    let number = file.to_str().and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
    let (demo, _) = engine.demos.open(number.map_or_else(|| DemoFile::Path(file.into()), DemoFile::Bundled))?;
    let draft = args.draft(ShareFormat::Player, demo.info.title.clone());
    print(&Sharing::of_demo(engine, demo, &draft)?, &draft)
}

fn print(sharing: &Sharing, draft: &ShareDraft) -> Outcome {
    let is_terminal = io::stdout().is_terminal();
    if is_terminal && draft.format == ShareFormat::Player {
        return Err("A player is a file for a browser. Send it to one, as in: > player.html".into());
    }
    let shareable = sharing.shareable()?;
    let (contents, found) = (contents(&shareable), shareable.found.clone());
    let mut file = Vec::new();
    draft.format.write(shareable, &mut file)?;

    tell(&format!("This file of {} holds {contents}.", size(file.len())));
    let SetupChoice { system_prompt, tools } = draft.setup;
    tell(match (system_prompt, tools) {
        (true, true) => "It includes the system prompt and the tool definitions.",
        (true, false) => "It includes the system prompt, but no tool definitions (--with-tools).",
        (false, true) => "It includes the tool definitions, but no system prompt (--with-system-prompt).",
        (false, false) => "It has no system prompt (--with-system-prompt) and no tool definitions (--with-tools).",
    });
    if draft.replacements.is_empty() {
        tell("Prompts, inputs and results stand as they were, with any names and paths in them (--replace TEXT WITH).");
    } else {
        for (text, times) in found {
            tell(&format!("{} was found {}.", quote(&text, 80), count(times, "time")));
        }
    }

    if is_terminal {
        file = printable(&String::from_utf8_lossy(&file)).into();
    }
    io::stdout().write_all(&file)?;
    io::stdout().flush()?;
    Ok(Exit::Well)
}

fn contents(shareable: &Shareable) -> String {
    let total = |noun, of: fn(&ShareableExchange) -> usize| count(shareable.exchanges.iter().map(of).sum(), noun);
    format!(
        "{}: {}, {}, {}, {} and {}",
        quote(&shareable.title, 80),
        total("request", |_| 1),
        total("prompt", |shown| shown.prompt.iter().count()),
        total("call", |shown| shown.exchange.reply().calls().count()),
        total("result", |shown| shown.exchange.runs.len()),
        total("finding", |shown| shown.exchange.reply().findings.len()),
    )
}
