//! A demo, as it is read from a `.blockstop` file or a script, and written again.

use std::io::{self, Read, Write};
use std::path::Path;

use super::exchange::DemoExchange;
use super::perform::perform_script;
use super::script::{BUNDLED, Script};
use super::script_error::ScriptError;
use crate::bundle::{BundleHeader, BundleRecord, BundleWriter, DemoInfo};
use crate::import::bundle::{BundleReader, damaged};
use crate::import::error::ImportError;
use crate::import::recognise::{FileKind, recognise};

/// A demo is held in memory whole.
const FILE_BYTES: u64 = 256 << 20;
const SCRIPT_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub struct Demo {
    pub info: DemoInfo,
    pub exchanges: Vec<DemoExchange>,
}

impl Demo {
    pub fn bundled() -> impl Iterator<Item = Result<Self, ImportError>> {
        BUNDLED.into_iter().map(|script| Self::read(script.as_bytes()))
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
        if kind != FileKind::Bundle {
            let mut script = String::new();
            if text.take(SCRIPT_BYTES + 1).read_to_string(&mut script)? as u64 > SCRIPT_BYTES {
                return Err(ImportError::NoDemo("as a script, it is larger than the limit of 1 MiB".into()));
            }
            if script.trim_start().starts_with('{') {
                return Err(ImportError::NoDemo(
                    "it is JSON, but does not start with a whole .blockstop header".into(),
                ));
            }
            return Self::of_script(&script).map_err(|error| ImportError::NoDemo(error.explained(&script)));
        }
        let mut file = BundleReader::open(text)?;
        let info = file.header.demo.take().ok_or_else(|| {
            ImportError::NoDemo("it holds plain recordings; import it, and save that capture as a demo".into())
        })?;
        let recordings = 0..file.header.recordings;
        let recorded = |at| {
            let (mut record, _) = file.record(at)?;
            let prompt = record.prompt.take();
            let captions = std::mem::take(&mut record.captions);
            let hidden = std::mem::take(&mut record.hidden);
            let (recording, runs) = record.unpack().map_err(|why| damaged(at, &why))?;
            Ok(DemoExchange { prompt, recording, runs, captions, hidden })
        };
        let exchanges = recordings.map(recorded).collect::<Result<Vec<_>, ImportError>>()?;
        file.end()?;
        if exchanges.is_empty() {
            return Err(ImportError::NoDemo("it has no reply".into()));
        }
        Ok(Self { info, exchanges })
    }

    fn of_script(text: &str) -> Result<Self, ScriptError> {
        let script = Script::read(text).map_err(|fault| ScriptError::of_toml(&fault, text))?;
        let exchanges = perform_script(&script)?;
        Ok(Self { info: DemoInfo { title: script.title, about: script.about, scripted: true }, exchanges })
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let header = BundleHeader { demo: Some(self.info.clone()), ..BundleHeader::of(self.exchanges.len()) };
        let mut file = BundleWriter::begin(out, &header)?;
        (1..).zip(self.exchanges.iter().cloned()).try_for_each(
            |(number, DemoExchange { prompt, recording, runs, captions, hidden })| {
                let record = BundleRecord::of(format!("reply {number}"), recording, runs);
                file.add(BundleRecord { prompt, captions, hidden, ..record }, String::new())
            },
        )
    }

    /// From its first line alone. `None` if it is a file of another kind.
    pub fn info_of(path: &Path) -> Result<Option<DemoInfo>, ImportError> {
        match recognise(std::fs::File::open(path)?)? {
            (FileKind::Bundle, text) => Ok(BundleReader::open(text)?.header.demo),
            _ => Ok(None),
        }
    }
}
