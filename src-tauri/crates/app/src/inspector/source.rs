//! Which text the inspector asks for.

use blockstop_engine::id::ConversationId;
use blockstop_recording::id::ExchangeId;
use blockstop_view::inspector::ExchangeView;
use blockstop_view::lines::page::{Page, Viewport};
use blockstop_view::moment::{Seek, Until};
use blockstop_view::readable::request::RequestSection;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, TS)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum TextSource {
    Snapshot {
        exchange: ExchangeId,
        block: usize,
    },
    Raw {
        exchange: ExchangeId,
        block: usize,
    },
    /// The patch in a call's input, as a diff.
    Patch {
        exchange: ExchangeId,
        block: usize,
    },
    Result {
        exchange: ExchangeId,
        block: usize,
    },
    /// A block of text or thinking.
    Text {
        exchange: ExchangeId,
        block: usize,
    },
    /// The provider's own fields of a block.
    Block {
        exchange: ExchangeId,
        block: usize,
    },
    Events {
        exchange: ExchangeId,
    },
    /// One event's exact bytes; past the last event, whatever is left of the body.
    Bytes {
        exchange: ExchangeId,
        event: usize,
    },
    /// What a binary frame holds.
    Frame {
        exchange: ExchangeId,
        event: usize,
    },
    Request {
        exchange: ExchangeId,
    },
    /// A section of a request, as it reads.
    Sent {
        exchange: ExchangeId,
        section: RequestSection,
    },
    /// How a request differs from the one before it.
    Changes {
        exchange: ExchangeId,
    },
    /// What a call to `write_file` that is waiting would change.
    Diff {
        exchange: ExchangeId,
        block: usize,
    },
    /// The request that would be sent next.
    History {
        conversation: ConversationId,
    },
    /// The same for the demo that is playing, at the moment that its view names.
    Replayed {
        moment: u32,
    },
}

#[derive(Debug, Deserialize, TS)]
pub struct PageRequest {
    pub source: TextSource,
    pub until: Until,
    #[serde(flatten)]
    pub viewport: Viewport,
}

impl PageRequest {
    /// The first `count` lines of a source as it is now.
    pub fn of(source: TextSource, columns: usize, count: usize) -> Self {
        Self { source, until: None, viewport: Viewport { columns, from: Some(0), count, ..Viewport::default() } }
    }
}

/// An exchange's view and the lines that go with it are asked for at once, so that they are painted in one frame.
#[derive(Debug, Deserialize, TS)]
#[ts(export)]
pub struct InspectRequest {
    pub exchange: ExchangeId,
    pub seek: Seek,
    /// Each is answered for the moment that is sought, whatever it says itself.
    pub pages: Vec<PageRequest>,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct InspectResponse {
    pub view: ExchangeView,
    pub pages: Vec<Page>,
}
