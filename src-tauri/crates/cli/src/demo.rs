//! `blockstop demo`.

use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use blockstop_engine::Engine;
use blockstop_engine::demos::draft::DemoDraft;
use blockstop_engine::demos::maker::DemoMaker;
use blockstop_recording::demo::beat::BeatKind;
use blockstop_recording::demo::file::Demo;
use blockstop_recording::untrusted::{PrintableJson, printable};
use blockstop_view::demo_player::DemoPlayer;
use blockstop_wire::words::quote;

use crate::exit::{Exit, Outcome};
use crate::export::ExportSelection;
use crate::share::in_pairs;

#[derive(clap::Subcommand)]
pub enum Args {
    /// Play a demo without a window, and print a line about it
    Check {
        /// A .blockstop demo or a script; with none, every bundled demo
        file: Option<PathBuf>,
    },
    /// Print a conversation or a capture as a .blockstop demo
    Save(SaveArgs),
}

#[derive(clap::Args)]
pub struct SaveArgs {
    #[command(flatten)]
    which: ExportSelection,
    /// What the demo is called
    #[arg(long, default_value = "Demo")]
    title: String,
    /// Replace a text throughout, whatever its case
    #[arg(long, num_args = 2, value_names = ["TEXT", "WITH"])]
    replace: Vec<String>,
    /// Take only this thread of a capture, as --list numbers it
    #[arg(long, value_name = "N")]
    thread: Option<usize>,
    /// Start at this request
    #[arg(long, value_name = "N")]
    from: Option<usize>,
    /// End with this request
    #[arg(long, value_name = "N")]
    to: Option<usize>,
    /// Play through these beats without a halt: all of a kind, such as thinking, or one, such as 4:input-2
    #[arg(long, value_name = "BEAT", value_delimiter = ',')]
    hide: Vec<String>,
    /// Print the threads, requests and beats to choose from, in place of the demo
    #[arg(long)]
    list: bool,
}

pub fn run(args: &Args) -> Outcome {
    let mut out = BufWriter::new(io::stdout().lock());
    match args {
        Args::Check { file } => {
            let demos: Vec<_> = match file {
                Some(file) => vec![Demo::open(file).map_err(|why| format!("{}: {why}", file.display()))?],
                None => Demo::bundled().collect::<Result<_, _>>()?,
            };
            demos.into_iter().try_for_each(|demo| writeln!(out, "{}", printable(&DemoPlayer::new(demo).rehearse())))?;
        }
        Args::Save(args) => save(args, &mut out)?,
    }
    out.flush()?;
    Ok(Exit::Well)
}

fn save(args: &SaveArgs, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let engine = Engine::open_default()?;
    let maker = &engine.demo_maker;
    let draft = DemoDraft {
        replacements: in_pairs(&args.replace),
        thread: args.thread,
        from: args.from,
        to: args.to,
        hidden: args.hide.iter().cloned().collect(),
        ..DemoDraft::new(args.which.among(&engine)?, &args.title)
    };
    if args.list {
        return list(maker, &draft, out);
    }
    let ids: Vec<_> = draft.hidden.iter().filter(|name| name.parse::<BeatKind>().is_err()).collect();
    if !ids.is_empty() {
        let requests = maker.outline(&draft)?.requests;
        let is_known = |id: &str| requests.iter().flat_map(|request| &request.beats).any(|beat| beat.id == id);
        if let Some(id) = ids.into_iter().find(|id| !is_known(id)) {
            return Err(format!("There is no beat {}. --list names those there are.", quote(id, 40)).into());
        }
    }
    let mut json = PrintableJson::buffered(out);
    maker.make(&draft)?.write(&mut json)?;
    Ok(json.flush()?)
}

fn list(maker: &DemoMaker, draft: &DemoDraft, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    for (number, thread) in (1..).zip(maker.threads(draft.of)?) {
        if draft.thread.is_none_or(|chosen| chosen == number) {
            writeln!(out, "Thread {number}  {} · {}", printable(&thread.title), thread.detail)?;
        }
    }
    for request in maker.outline(draft)?.requests.iter().filter(|request| draft.is_in_range(request.number)) {
        let beats: Vec<_> = request.beats.iter().map(|beat| beat.id.as_str()).collect();
        writeln!(out, "Request {}  {}\n  {}", request.number, printable(&request.summary), beats.join(" "))?;
    }
    Ok(())
}
