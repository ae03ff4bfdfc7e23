//! Captures: listing, searching, renaming, pinning and deleting them, and closing those whose tap or resend has ended.

pub mod budget;
mod linker;
pub mod notice;
pub mod search;

use std::collections::HashMap;
use std::sync::Arc;

use blockstop_recording::id::ExchangeId;
use blockstop_recording::recording::CloseReason;
use blockstop_recording::resend::trial::{Outcome, Trial};
use blockstop_recording::summary::ExchangeSummary;
use blockstop_recording::thread::added::AddedMessages;
use parking_lot::Mutex;

use crate::changes::Changes;
use crate::error::{Error, Result};
use crate::exchanges::Exchanges;
use crate::hidden::Hidden;
use crate::id::CaptureId;
use crate::saved::capture::{Capture, Captured};
use crate::store::Store;
use crate::store::batch::FlushPosition;
use crate::store::locks::{Lock, LockTarget};
use crate::title::checked_title;
use linker::Linker;
use notice::TapNotice;
use search::CaptureHits;

pub struct Captures {
    store: Arc<Store>,
    changes: Changes,
    exchanges: Arc<Exchanges>,
    /// The last notice of each of this process's taps.
    notices: Mutex<HashMap<CaptureId, TapNotice>>,
    linker: Linker,
    pub hidden: Hidden<CaptureId>,
}

impl Captures {
    pub(crate) fn new(store: Arc<Store>, changes: Changes, exchanges: Arc<Exchanges>) -> Self {
        let linker = Linker::new(store.clone());
        Self { store, linker, changes, exchanges, notices: Default::default(), hidden: Default::default() }
    }

    /// Latest first.
    pub fn list(&self) -> Result<Vec<Capture>> {
        let mut captures = self.store.captures.all()?;
        captures.retain(|capture| !self.hidden.contains(&capture.id));
        for capture in &mut captures {
            if capture.removed > 0 {
                capture.notices.push(TapNotice::Removed(capture.removed).to_string());
            }
            match self.notices.lock().get(&capture.id) {
                None | Some(TapNotice::Removed(_)) => {}
                Some(notice) if capture.running => capture.notices.push(notice.to_string()),
                Some(_) => {}
            }
        }
        Ok(captures)
    }

    pub fn search(&self, text: &str, pages: u32) -> Result<CaptureHits> {
        search::search(&self.store, &self.list()?, text, pages)
    }

    pub fn rename(&self, id: CaptureId, name: &str) -> Result<()> {
        self.store.captures.rename(id, &checked_title(name)?)
    }

    /// How many of its exchanges the disk budget has removed.
    pub fn removed_from(&self, id: CaptureId) -> Result<u32> {
        self.store.captures.removed_from(id)
    }

    pub fn changed_since(&self, id: CaptureId, revision: i64) -> Result<Vec<Captured>> {
        let rows = self.store.captures.changed_since(id, revision)?;
        if rows.iter().any(|row| row.link.is_none()) {
            self.linker.start(id);
        }
        Ok(rows)
    }

    /// What an exchange's request added to its thread.
    pub fn added_by(&self, id: ExchangeId) -> Result<AddedMessages> {
        self.store.captures.added_by(id)
    }

    /// A pinned recording is never removed to keep the disk budget.
    pub fn pin(&self, id: ExchangeId, pinned: bool) -> Result<()> {
        self.store.captures.pin(id, pinned)
    }

    /// Fails while a tap or a resend records into it.
    pub(crate) fn lock(&self, id: CaptureId) -> Result<Lock> {
        self.store.locks.try_lock(LockTarget::Capture(id))?.ok_or(Error::Recording)
    }

    pub(crate) fn delete(&self, id: CaptureId) -> Result<()> {
        let _lock = self.lock(id)?;
        self.exchanges.forget_recent();
        self.store.removal.delete_capture(id)
    }

    /// Returns whether it differs from the tap's last.
    pub(crate) fn note(&self, id: CaptureId, notice: &TapNotice) -> bool {
        let is_new = self.notices.lock().insert(id, notice.clone()).as_ref() != Some(notice);
        if is_new {
            tracing::warn!(capture = id.0, notice = <&str>::from(notice), "a tap has a notice");
            self.changes.announce_captures();
        }
        is_new
    }

    pub(crate) fn recover_abandoned(&self) -> Result<()> {
        for id in self.store.captures.running()? {
            if let Some(lock) = self.store.locks.try_lock(LockTarget::Capture(id))? {
                self.close(id, &lock)?;
            }
        }
        Ok(())
    }

    /// Ends what a tap or a resend left open, whether it was stopped or died.
    pub(crate) fn close(&self, id: CaptureId, _held: &Lock) -> Result<()> {
        for (open, summary, trial) in self.store.captures.unfinished(id)? {
            let loaded = self.store.exchanges.load(open)?;
            let mut exchange = loaded.lock();
            exchange.close(CloseReason::Interrupted);
            let mut flushed = FlushPosition::all_of(&exchange.recording);
            self.store.recordings.flush(open, &exchange, &mut flushed)?;
            let summary = ExchangeSummary::priced(&summary.source, &exchange);
            match trial {
                None => self.store.captures.set_summary(open, &summary)?,
                Some(trial) => {
                    let summary = ExchangeSummary { broken: false, ..summary };
                    self.store.captures.end_trial(open, &summary, &Trial { outcome: Outcome::Stopped, ..trial })?;
                }
            }
        }
        self.store.captures.mark_ended(id)
    }
}
