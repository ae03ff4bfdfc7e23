//! An import that a client has asked for, and how far it has come.

use std::path::PathBuf;

use blockstop_engine::demos::library::DemoFile;
use blockstop_engine::error::Result;
use blockstop_engine::id::{CaptureId, ConversationId};
use blockstop_engine::importer::{ImportReport, ImportSource, Importer, is_importable};
use blockstop_view::demo_player::DemoView;
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use crate::demo::OpenDemo;

#[derive(Debug, Default, Serialize, TS)]
#[ts(export)]
pub struct ImportOutcome {
    /// `None` if nothing was found.
    pub opens: Option<Imported>,
    /// A sentence for each file that was not read, or not to its end.
    pub problems: Vec<String>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Imported {
    Capture(CaptureId),
    /// The last exported conversation among the files.
    Conversation(ConversationId),
    /// It is playing, and is not stored.
    Demo(Box<DemoView>),
}

/// What becomes of the files that were dropped on a chat.
#[derive(Debug, PartialEq, Serialize, TS)]
pub struct SortedDrop {
    pub import: Vec<PathBuf>,
    pub attach: Vec<PathBuf>,
}

pub fn sort_drop(paths: Vec<PathBuf>) -> SortedDrop {
    let (import, attach) = paths.into_iter().partition(|path| is_importable(path));
    SortedDrop { import, attach }
}

#[derive(Default)]
pub struct Import {
    /// The share that is done, while one runs.
    progress: Mutex<Option<f64>>,
}

impl Import {
    pub fn run(&self, importer: &Importer, open_demo: &OpenDemo, source: ImportSource) -> Result<ImportOutcome> {
        *self.progress.lock() = Some(0.0);
        let report = importer.import(source, &|share| *self.progress.lock() = Some(share));
        *self.progress.lock() = None;
        let ImportReport { capture, conversation, demo, problems } = report?;
        let opens = match (capture, conversation, demo) {
            (Some(capture), ..) => Some(Imported::Capture(capture)),
            (_, Some(conversation), _) => Some(Imported::Conversation(conversation)),
            (.., Some(path)) => open_demo.play(Some(DemoFile::Path(path)))?.map(|view| Imported::Demo(Box::new(view))),
            _ => None,
        };
        Ok(ImportOutcome { opens, problems })
    }

    pub fn progress(&self) -> Option<f64> {
        *self.progress.lock()
    }
}
