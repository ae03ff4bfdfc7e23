//! All that one window or one browser tab has open.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::sync::Arc;

use blockstop_engine::Engine;
use blockstop_engine::error::{Error, Result};
use serde::Serialize;
use ts_rs::TS;

use crate::capture_rows::CaptureRows;
use crate::capture_run::CaptureRun;
use crate::capture_table::CaptureTable;
use crate::chat::finder::Finder;
use crate::chat::open::OpenChat;
use crate::chat::watcher::Patch;
use crate::demo::OpenDemo;
use crate::export::Export;
use crate::import::Import;
use crate::inspector::Inspector;
use crate::inspector::source::{InspectRequest, InspectResponse};
use crate::resend::OpenResend;
use crate::servers::SignIns;

pub struct Client {
    pub engine: Arc<Engine>,
    pub chat: OpenChat,
    pub finder: Finder,
    pub demo: Arc<OpenDemo>,
    pub inspector: Inspector,
    pub table: CaptureTable,
    pub run: CaptureRun,
    pub resend: OpenResend,
    pub import: Import,
    pub sign_ins: SignIns,
}

/// A patch, with what the inspector sees at that moment. That saves it a round trip, and the window a paint.
#[derive(Debug, Serialize, TS)]
pub struct Update {
    pub patch: Patch,
    pub inspected: Option<InspectResponse>,
}

impl Client {
    pub fn new(engine: Arc<Engine>) -> Self {
        let demo = Arc::new(OpenDemo::new(engine.demos.clone()));
        let rows = Arc::new(CaptureRows::new(engine.captures.clone()));
        Self {
            chat: OpenChat::new(engine.clone()),
            finder: Finder::new(engine.clone()),
            inspector: Inspector::new(engine.clone(), demo.clone()),
            table: CaptureTable::new(rows.clone()),
            resend: OpenResend::new(engine.clone(), rows.clone()),
            run: CaptureRun::new(engine.clone(), rows),
            import: Import::default(),
            sign_ins: SignIns::default(),
            demo,
            engine,
        }
    }

    /// `None` once that watcher has been replaced.
    pub async fn next_update(&self, serial: u32, inspect: Option<InspectRequest>) -> Result<Option<Update>> {
        let Some(patch) = self.chat.next_patch(serial).await? else { return Ok(None) };
        Ok(Some(Update { patch, inspected: inspect.and_then(|request| self.inspector.inspect(request).ok()) }))
    }

    pub fn export_name(&self, export: &Export) -> Result<String> {
        export.file_name(&self.engine, &self.demo)
    }

    pub fn export(&self, export: &Export, file: &mut File) -> Result<()> {
        let mut out = BufWriter::new(file);
        export.write(&self.engine, &self.demo, &mut out)?;
        out.flush().map_err(Error::Export)
    }
}
