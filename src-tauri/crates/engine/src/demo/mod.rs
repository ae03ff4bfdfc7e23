//! Demos: runs of an agent that are kept in a file and played to a room, and the scripted agent of a first start.
//!
//! A demo is only prompts, streams and results. Nothing in this folder but the agent's server reaches a tool or a
//! socket, which is why a file from anyone is safe to play.

mod agent;
mod clean;
mod library;
mod reel;
mod replace;
mod save;
mod script;
mod server;
mod show;
mod speak;

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::Path;

use blockstop_wire::asked::Asked;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub(crate) use agent::suggestions;
pub use library::{DemoFile, DemoRow};
pub use save::{Draft, Preview};
pub(crate) use server::{LABEL, Server, connection};
pub use show::{Cue, Show, ShowView};

use crate::attempt::{Attempt, Run};
use crate::bundle::{Header, Record, write_line};
use crate::import::bundle::{Reader, damaged};
use crate::import::{ImportError, Kind, recognise};
use crate::recording::Recording;
use crate::{AttemptId, Result};

/// A demo is held in memory whole.
const FILE_BYTES: u64 = 256 << 20;

const SCRIPT_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub struct Demo {
    pub cover: Cover,
    takes: Vec<Take>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Cover {
    pub title: String,
    pub about: String,
    /// Its streams were written from a script, not recorded from a model.
    pub scripted: bool,
}

/// One attempt of the run.
#[derive(Clone)]
struct Take {
    /// The user's message before it.
    prompt: Option<String>,
    recording: Recording,
    runs: BTreeMap<usize, Run>,
    /// By the name of their beat.
    captions: BTreeMap<String, String>,
}

impl Take {
    fn decoded(&self) -> Attempt {
        Attempt::new(AttemptId(0), 0, self.recording.clone(), Asked::default(), BTreeMap::new())
    }
}

impl Demo {
    pub fn bundled() -> impl Iterator<Item = Result<Self, ImportError>> {
        script::BUNDLED.into_iter().map(|script| Self::read(script.as_bytes()))
    }

    pub fn open(path: &Path) -> Result<Self, ImportError> {
        let file = std::fs::File::open(path)?;
        if file.metadata()?.len() > FILE_BYTES {
            return Err(ImportError::NoDemo("it is larger than the limit of 256 MiB".into()));
        }
        Self::read(file)
    }

    /// A `.blockstop` file, or a script.
    pub fn read(source: impl Read) -> Result<Self, ImportError> {
        let (kind, text) = recognise(source.take(FILE_BYTES))?;
        if kind != Kind::Bundle {
            let mut script = String::new();
            if text.take(SCRIPT_BYTES + 1).read_to_string(&mut script)? as u64 > SCRIPT_BYTES {
                return Err(ImportError::NoDemo("as a script, it is larger than the limit of 1 MiB".into()));
            }
            return script::Script::read(&script).and_then(|script| script.performed()).map_err(ImportError::NoDemo);
        }
        let mut file = Reader::open(text)?;
        let cover = file.header.demo.take().ok_or_else(|| {
            ImportError::NoDemo("it holds plain recordings; import it, and save that capture as a demo".into())
        })?;
        let recordings = 0..file.header.recordings;
        let take = |at| {
            let mut record = file.record(at)?;
            let (prompt, captions) = (record.prompt.take(), std::mem::take(&mut record.captions));
            let (recording, _, runs) = record.unpack().map_err(|why| damaged(at, &why))?;
            Ok(Take { prompt, recording, runs, captions })
        };
        let takes = recordings.map(take).collect::<Result<Vec<_>, ImportError>>()?;
        file.end()?;
        if takes.is_empty() {
            return Err(ImportError::NoDemo("it has no reply".into()));
        }
        Ok(Self { cover, takes })
    }

    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        write_line(out, &Header { demo: Some(self.cover.clone()), ..Header::of(self.takes.len()) })?;
        (1..).zip(self.takes.iter().cloned()).try_for_each(|(number, Take { prompt, recording, runs, captions })| {
            let record = Record::of(format!("reply {number}"), recording, String::new(), runs);
            write_line(out, &Record { prompt, captions, ..record })
        })
    }
}
