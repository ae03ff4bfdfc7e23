//! The rows of the capture that was last shown. Only those that have changed are read again.

use std::collections::BTreeMap;
use std::sync::Arc;

use blockstop_engine::captures::Captures;
use blockstop_engine::error::Result;
use blockstop_engine::id::CaptureId;
use blockstop_engine::saved::capture::Captured;
use blockstop_recording::id::ExchangeId;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

pub struct CaptureRows {
    captures: Arc<Captures>,
    known: Mutex<KnownRows>,
}

#[derive(Default)]
struct KnownRows {
    /// The capture, and how many of its rows had been removed.
    of: Option<(CaptureId, u32)>,
    revision: i64,
    rows: BTreeMap<ExchangeId, Captured>,
}

impl CaptureRows {
    pub fn new(captures: Arc<Captures>) -> Self {
        Self { captures, known: Mutex::default() }
    }

    pub fn of(&self, capture: CaptureId) -> Result<MappedMutexGuard<'_, BTreeMap<ExchangeId, Captured>>> {
        let mut known = self.known.lock();
        let of = Some((capture, self.captures.removed_from(capture)?));
        if known.of != of {
            *known = KnownRows { of, ..KnownRows::default() };
        }
        for row in self.captures.changed_since(capture, known.revision)? {
            known.revision = known.revision.max(row.revision);
            known.rows.insert(row.id, row);
        }
        Ok(MutexGuard::map(known, |known| &mut known.rows))
    }
}
