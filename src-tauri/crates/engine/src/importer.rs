//! Stores saved responses as a capture.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use blockstop_recording::demo::file::Demo;
use blockstop_recording::import::error::ImportError;
use blockstop_recording::import::files::{ImportFiles, read_responses};
use blockstop_recording::import::imported::{Imported, Keep, OnImported};
use blockstop_recording::import::likeness::is_recording;
use blockstop_recording::import::recognise::{FileKind, recognise};
use blockstop_wire::words::count;
use serde::Deserialize;
use ts_rs::TS;

use crate::attachment::is_image_or_pdf;
use crate::changes::Changes;
use crate::conversations::Conversations;
use crate::error::Result;
use crate::id::{CaptureId, ConversationId};
use crate::store::Store;

/// How far into a file [`is_importable`] looks for a response.
const SEARCHED_BYTES: u64 = 32 << 20;
/// The page counts a capture's rows anew whenever it hears of a change, which holds the store.
const ANNOUNCE_EVERY: Duration = Duration::from_secs(1);

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum ImportSource {
    Paths(Vec<PathBuf>),
    Text(String),
}

#[derive(Debug, Default)]
pub struct ImportReport {
    /// `None` if no response was found.
    pub capture: Option<CaptureId>,
    /// The last exported conversation among the files.
    pub conversation: Option<ConversationId>,
    /// A demo, which is played and not stored.
    pub demo: Option<PathBuf>,
    /// A sentence for each file that was not read, or not to its end.
    pub problems: Vec<String>,
}

pub struct Importer {
    store: Arc<Store>,
    conversations: Arc<Conversations>,
    changes: Changes,
}

/// An import that is under way.
struct Import {
    report: ImportReport,
    announced: Instant,
}

/// Whether it is a folder, or a file that holds a recording, a conversation or a demo, whatever it is called.
pub fn is_importable(path: &Path) -> bool {
    if !path.is_file() {
        return path.is_dir();
    }
    let mut start = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(SEARCHED_BYTES).read_to_end(&mut start));
    let extension = path.extension().map_or_default(|ending| ending.to_string_lossy().to_lowercase());
    read.is_ok() && !is_image_or_pdf(&start) && (is_script(path, &start) || is_recording(&start, &extension))
}

/// Also one with a mistake, which playing it will name.
fn is_script(path: &Path, text: &[u8]) -> bool {
    is_toml(path) && text.split(|byte| *byte == b'\n').any(|line| line.trim_ascii_start().starts_with(b"[[reply]]"))
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "toml")
}

impl Importer {
    pub(crate) fn new(store: Arc<Store>, conversations: Arc<Conversations>, changes: Changes) -> Self {
        Self { store, conversations, changes }
    }

    /// Makes one capture of all the responses found. It blocks, and tells `progress` the share that is done.
    pub fn import(&self, source: ImportSource, progress: &dyn Fn(f64)) -> Result<ImportReport> {
        let mut import = Import { report: ImportReport::default(), announced: Instant::now() };
        let added = self.add_source(source, progress, &mut import);
        self.changes.announce_captures();
        added.map(|()| import.report)
    }

    fn add_source(&self, source: ImportSource, progress: &dyn Fn(f64), import: &mut Import) -> Result<()> {
        let file_name = |path: &PathBuf| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
        let paths = match source {
            ImportSource::Paths(paths) => paths,
            ImportSource::Text(text) => {
                let name = "Pasted text";
                if self.add_conversation(name, text.as_bytes(), &mut import.report)? {
                    return Ok(());
                }
                // Selecting text rarely takes in the blank line that ends its last event.
                let text = format!("{text}{}", if text.trim_end().ends_with(['}', ']']) { "\n\n" } else { "" });
                return self.add(name, name, import, |found| read_responses(text.as_bytes(), Keep::Recordings, found));
            }
        };
        let is_demo = |path: &PathBuf| path.is_file() && (is_toml(path) || matches!(Demo::info_of(path), Ok(Some(_))));
        if let [path] = paths.as_slice()
            && is_demo(path)
        {
            import.report.demo = Some(path.clone());
            return Ok(());
        }
        let others = if paths.len() > 1 { format!(" and {}", count(paths.len() - 1, "other")) } else { String::new() };
        let name = paths.first().map_or_default(file_name) + &others;
        let (files, done) = (ImportFiles::list(&paths), Cell::new(0));
        let advanced = |bytes: u64| {
            let percent = |done: u64| done * 100 / files.bytes.max(1);
            if percent(done.replace(done.get() + bytes)) != percent(done.get()) {
                progress(percent(done.get()) as f64 / 100.0);
            }
        };
        for file in files.files {
            if let Ok(opened) = std::fs::File::open(&file.path)
                && file.path.is_file()
                && self.add_conversation(&file_name(&file.path), opened, &mut import.report)?
            {
                continue;
            }
            self.add(&name, &file_name(&file.path), import, |found| {
                ImportFiles::read(file, Keep::Recordings, &advanced, found)
            })?;
        }
        Ok(())
    }

    /// Returns whether it was an exported conversation.
    fn add_conversation(&self, file: &str, source: impl Read, report: &mut ImportReport) -> Result<bool> {
        let Ok((FileKind::Conversation, text)) = recognise(source) else { return Ok(false) };
        match self.conversations.import_json(text)? {
            Ok(id) => report.conversation = Some(id),
            Err(error) => report.problems.push(format!("{file}: {error}.")),
        }
        Ok(true)
    }

    fn add(
        &self,
        name: &str,
        file: &str,
        import: &mut Import,
        read: impl FnOnce(OnImported) -> Result<(), ImportError>,
    ) -> Result<()> {
        let (decoded, to_store) = mpsc::sync_channel(0);
        // Storing takes about as long as decoding, so each has a thread.
        let (read, stored) = std::thread::scope(|threads| {
            let storing = threads.spawn(|| self.store_all(name, file, import, to_store));
            let read = read(&mut move |imported| decoded.send(imported).is_ok());
            (read, storing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        import.report.problems.extend(read.err().map(|error| format!("{file}: {error}.")));
        stored
    }

    fn store_all(&self, name: &str, file: &str, import: &mut Import, decoded: mpsc::Receiver<Imported>) -> Result<()> {
        let Import { report: ImportReport { capture, .. }, announced } = import;
        let mut stored = HashMap::new();
        for imported in decoded {
            let summary = imported.summary_in(file);
            let Some(kept) = imported.kept else { continue };
            let step = imported.step.renamed(|entry| stored.get(&entry).copied());
            let (added_to, id) = self.store.captures.add_imported(*capture, name, &summary, kept, &step)?;
            *capture = Some(added_to);
            stored.insert(imported.entry.unwrap_or(stored.len()), id);
            if announced.elapsed() >= ANNOUNCE_EVERY {
                self.changes.announce_captures();
                *announced = Instant::now();
            }
        }
        Ok(())
    }
}
