//! `blockstop demo`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use blockstop_engine::Engine;
use blockstop_engine::demos::maker::DemoDraft;
use blockstop_recording::demo::file::Demo;
use blockstop_recording::untrusted::{PrintableJson, printable};
use blockstop_view::demo_player::DemoPlayer;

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
    Save {
        #[command(flatten)]
        which: ExportSelection,
        /// What the demo is called
        #[arg(long, default_value = "Demo")]
        title: String,
        /// Replace a text throughout, whatever its case
        #[arg(long, num_args = 2, value_names = ["TEXT", "WITH"])]
        replace: Vec<String>,
    },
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
        Args::Save { which, title, replace } => {
            let engine = Engine::open_default()?;
            let replacements = in_pairs(replace);
            let draft = DemoDraft { of: which.among(&engine)?, title: title.clone(), replacements, kept: None };
            let mut json = PrintableJson::buffered(&mut out);
            engine.demo_maker.make(&draft)?.write(&mut json)?;
            json.flush()?;
        }
    }
    out.flush()?;
    Ok(Exit::Well)
}
