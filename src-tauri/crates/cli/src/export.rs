//! `blockstop export`.

use std::io::{self, IsTerminal, Write};
use std::str::FromStr;

use blockstop_engine::export::Format;
use blockstop_engine::untrusted::printable;
use blockstop_engine::{ConversationId, Engine};
use blockstop_wire::Dialect;

use crate::{Exit, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The conversation, as `blockstop chat` names it
    #[arg(conflicts_with = "last")]
    id: Option<i64>,
    /// The latest conversation, which is the default
    #[arg(long)]
    last: bool,
    /// markdown, html or json; or a dialect, for the request body that would be sent next
    #[arg(long, default_value = "markdown")]
    format: Target,
}

#[derive(Clone, Copy)]
enum Target {
    Document(Format),
    Request(Dialect),
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Ok(match name {
            "markdown" => Self::Document(Format::Markdown),
            "html" => Self::Document(Format::Html),
            "json" => Self::Document(Format::Json),
            _ => Self::Request(
                name.parse().map_err(|dialects| format!("give markdown, html, json or a dialect; {dialects}"))?,
            ),
        })
    }
}

pub fn run(args: &Args) -> Outcome {
    let engine = Engine::open_default()?;
    let id = match args.id {
        Some(id) => ConversationId(id),
        None => engine.latest_conversation()?.ok_or("There is no conversation to export yet.")?.id,
    };
    let text = match args.format {
        Target::Document(format) => engine.export(id, format)?,
        Target::Request(dialect) => engine.next_body(id, Some(dialect))?,
    };
    writeln!(io::stdout(), "{}", if io::stdout().is_terminal() { printable(&text) } else { text })?;
    Ok(Exit::Well)
}
