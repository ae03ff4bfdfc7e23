//! `blockstop export`.

use std::error::Error;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::str::FromStr;

use blockstop_app::export::{ExportFormat, conversation_document};
use blockstop_app::share::ShareFormat;
use blockstop_engine::Engine;
use blockstop_engine::id::{CaptureId, ConversationId};
use blockstop_engine::saved::capture::RecordingSet;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::untrusted::{PrintableJson, printable};
use blockstop_wire::Dialect;

use crate::exit::{Exit, Outcome};
use crate::share::{self, SharingArgs};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    which: ExportSelection,
    /// A demo to make a player of: its file, or the number of a bundled one
    #[arg(long, value_name = "FILE", conflicts_with_all = ["id", "last", "capture", "recording"])]
    demo: Option<PathBuf>,
    /// markdown (the default for a conversation) or html; player, for one HTML file that plays it; blockstop (the
    /// default for the others) or har, for the recordings; raw, for the last response's body; and for a conversation,
    /// json, or a dialect for the request body that would be sent next
    #[arg(long)]
    format: Option<Target>,
    #[command(flatten)]
    sharing: SharingArgs,
}

#[derive(clap::Args)]
pub struct ExportSelection {
    /// The conversation, as `blockstop list` numbers it
    #[arg(conflicts_with = "last")]
    id: Option<i64>,
    /// The latest conversation, which is the default
    #[arg(long)]
    last: bool,
    /// A capture, as `blockstop list` numbers it; with no ID, the latest
    #[arg(long, value_name = "ID", conflicts_with_all = ["id", "last", "recording"])]
    capture: Option<Option<i64>>,
    /// One recording, as `blockstop tap` names it
    #[arg(long, value_name = "ID", conflicts_with_all = ["id", "last"])]
    recording: Option<i64>,
}

impl ExportSelection {
    pub fn among(&self, engine: &Engine) -> Result<RecordingSet, Box<dyn Error>> {
        Ok(match (self.recording, self.capture, self.id) {
            (Some(id), ..) => RecordingSet::One(ExchangeId::Stored(id)),
            (_, Some(Some(id)), _) => RecordingSet::Capture(CaptureId(id)),
            (_, Some(None), _) => {
                RecordingSet::Capture(engine.captures.list()?.first().ok_or("There is no capture to export yet.")?.id)
            }
            (.., Some(id)) => RecordingSet::Conversation(ConversationId(id)),
            _ => RecordingSet::Conversation(
                engine.conversations.latest()?.ok_or("There is no conversation to export yet.")?.id,
            ),
        })
    }
}

#[derive(Clone, Copy)]
enum Target {
    Document(ExportFormat),
    Request(Dialect),
    Player,
    Recordings,
    Har,
    Raw,
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Ok(match name {
            "markdown" => Self::Document(ExportFormat::Markdown),
            "html" => Self::Document(ExportFormat::Html),
            "json" => Self::Document(ExportFormat::Json),
            "player" => Self::Player,
            "har" => Self::Har,
            "blockstop" => Self::Recordings,
            "raw" => Self::Raw,
            _ => Self::Request(name.parse().map_err(|dialects| {
                format!("give markdown, html, json, player, blockstop, har, raw or a dialect; {dialects}")
            })?),
        })
    }
}

pub fn run(args: &Args) -> Outcome {
    let engine = Engine::open_default()?;
    if let Some(demo) = &args.demo {
        if !matches!(args.format, None | Some(Target::Player)) {
            return Err("A demo is exported only as a player.".into());
        }
        return share::demo(&engine, demo, &args.sharing);
    }
    let which = args.which.among(&engine)?;
    let mut out = BufWriter::new(io::stdout().lock());
    let target = args.format.unwrap_or(match which {
        RecordingSet::Conversation(_) => Target::Document(ExportFormat::Markdown),
        _ => Target::Recordings,
    });
    if let Some(format) = share_format(which, target) {
        return share::recordings(&engine, which, format, &args.sharing);
    }
    if args.sharing.is_given() {
        return Err("--title, --replace, --with-system-prompt and --with-tools are for a player, and for recordings as markdown or html.".into());
    }
    let is_json =
        matches!(target, Target::Document(ExportFormat::Json) | Target::Request(_) | Target::Recordings | Target::Har);
    if is_json {
        let mut json = PrintableJson::buffered(&mut out);
        write(&engine, which, target, &mut json)?;
        json.flush()?;
    } else if io::stdout().is_terminal() {
        let mut bytes = Vec::new();
        write(&engine, which, target, &mut bytes)?;
        out.write_all(printable(&String::from_utf8_lossy(&bytes)).as_bytes())?;
    } else {
        write(&engine, which, target, &mut out)?;
    }
    out.flush()?;
    Ok(Exit::Well)
}

fn share_format(which: RecordingSet, target: Target) -> Option<ShareFormat> {
    match (which, target) {
        (_, Target::Player) => Some(ShareFormat::Player),
        (RecordingSet::Conversation(_), _) => None,
        (_, Target::Document(ExportFormat::Markdown)) => Some(ShareFormat::Markdown),
        (_, Target::Document(ExportFormat::Html)) => Some(ShareFormat::Html),
        _ => None,
    }
}

fn write(engine: &Engine, which: RecordingSet, target: Target, out: &mut dyn Write) -> Result<(), Box<dyn Error>> {
    match (which, target) {
        (RecordingSet::Conversation(id), Target::Document(format)) => {
            writeln!(out, "{}", conversation_document(&engine.conversations, id, format)?)?
        }
        (RecordingSet::Conversation(id), Target::Request(dialect)) => {
            writeln!(out, "{}", engine.requests.next_body(id, Some(dialect))?)?
        }
        (_, Target::Recordings) => engine.exchanges.export_recordings(which, out)?,
        (_, Target::Har) => engine.exchanges.export_har(which, out)?,
        (_, Target::Raw) => engine.exchanges.export_body(which, out)?,
        _ => {
            return Err("Recordings are exported as blockstop, har, raw, player, markdown or html. The other formats are for a conversation.".into());
        }
    }
    Ok(())
}
