//! Captures: named lists of recordings that came from somewhere other than a conversation.

use std::cell::Cell;
use std::path::PathBuf;

use blockstop_wire::finding::Severity;
use blockstop_wire::words::count;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::import::{self, Files, Found, ImportError, Imported, Keep};
use crate::{AttemptId, CaptureId, Engine, Error, Result};

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum Material {
    Paths(Vec<PathBuf>),
    Text(String),
}

#[derive(Debug, Default, Serialize, TS)]
#[ts(export)]
pub struct ImportOutcome {
    /// `None` if no response was found.
    pub capture: Option<CaptureId>,
    /// A sentence for each file that was not read, or not to its end.
    pub problems: Vec<String>,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct Capture {
    pub id: CaptureId,
    pub name: String,
    pub responses: u32,
    pub broken: u32,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct Captured {
    pub id: AttemptId,
    pub summary: Summary,
}

/// One response in a line. It is stored, so that listing a capture decodes nothing.
#[derive(Debug, Serialize, Deserialize, TS)]
pub struct Summary {
    /// Its file, and its entry in that.
    pub source: String,
    pub tools: Vec<String>,
    /// The code of its gravest finding, or else its stop reason.
    pub outcome: String,
    pub broken: bool,
    pub odd: bool,
}

impl Summary {
    fn of(file: &str, imported: &Imported) -> Self {
        let reply = &imported.decoded.reply;
        let gravest = reply
            .findings
            .iter()
            .rev()
            .max_by_key(|finding| finding.severity)
            .filter(|finding| finding.severity > Severity::Note);
        let stop = reply.stop.as_ref().map_or("finished", |stop| &stop.word);
        Self {
            source: imported.entry.map_or(file.to_owned(), |entry| format!("entry {entry} of {file}")),
            tools: reply.calls().take(8).map(|(_, call)| call.label().to_owned()).collect(),
            outcome: gravest.map_or(stop, |finding| finding.code.name()).to_owned(),
            broken: reply.has_errors(),
            odd: gravest.is_some(),
        }
    }
}

impl Engine {
    /// Makes one capture of all the responses found. It blocks, and tells `progress` the share that is done.
    pub fn import(&self, material: Material, progress: &dyn Fn(f64)) -> Result<ImportOutcome> {
        let file_name = |path: &PathBuf| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
        let mut outcome = ImportOutcome::default();
        let paths = match material {
            Material::Paths(paths) => paths,
            Material::Text(text) => {
                let name = "Pasted text";
                // Selecting text rarely takes in the blank line that ends its last event.
                let text = format!("{text}{}", if text.trim_end().ends_with(['}', ']']) { "\n\n" } else { "" });
                self.add(name, name, &mut outcome, |found| import::read(text.as_bytes(), Keep::Recordings, found))?;
                return Ok(outcome);
            }
        };
        let others = if paths.len() > 1 { format!(" and {}", count(paths.len() - 1, "other")) } else { String::new() };
        let name = paths.first().map(file_name).unwrap_or_default() + &others;
        let (files, done) = (Files::list(&paths), Cell::new(0));
        let advanced = |bytes: u64| {
            let percent = |done: u64| done * 100 / files.bytes.max(1);
            if percent(done.replace(done.get() + bytes)) != percent(done.get()) {
                progress(percent(done.get()) as f64 / 100.0);
            }
        };
        for file in files.paths {
            self.add(&name, &file_name(&file.0), &mut outcome, |found| {
                Files::read(file, Keep::Recordings, &advanced, found)
            })?;
        }
        Ok(outcome)
    }

    fn add(
        &self,
        name: &str,
        file: &str,
        outcome: &mut ImportOutcome,
        read: impl FnOnce(Found) -> Result<(), ImportError>,
    ) -> Result<()> {
        let mut failure: Option<Error> = None;
        let read = read(&mut |imported| {
            let summary = Summary::of(file, &imported);
            let Some((recording, request)) = imported.kept else { return true };
            match self.store.add_captured(outcome.capture, name, &summary, recording, &request) {
                Ok(capture) => outcome.capture = Some(capture),
                Err(error) => failure = Some(error),
            }
            failure.is_none()
        });
        outcome.problems.extend(read.err().map(|error| format!("{file}: {error}.")));
        failure.map_or(Ok(()), Err)
    }

    /// Latest first.
    pub fn captures(&self) -> Result<Vec<Capture>> {
        self.store.captures()
    }

    pub fn captured(&self, id: CaptureId) -> Result<Vec<Captured>> {
        self.store.captured(id)
    }

    pub fn delete_capture(&self, id: CaptureId) -> Result<()> {
        self.store.delete_capture(id)
    }
}
