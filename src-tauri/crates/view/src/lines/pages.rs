//! A page of each kind of text that the inspector shows.

use blockstop_recording::call_run::CallRun;
use blockstop_recording::exchange::Exchange;
use blockstop_wire::frame::Container;
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::Call;
use blockstop_wire::snapshot::Snapshot;

use super::bytes::Bytes;
use super::diff::Diff;
use super::events;
use super::page::{Page, Viewport};
use super::text::Text;
use super::tree::Tree;
use super::wrap::{self, LineLayout};
use crate::moment::ExchangeAt;
use crate::patch::Patch;

/// A text that has to be built or fetched first, such as a request's body.
pub struct Document {
    pub text: String,
    pub snapshot: Snapshot,
}

impl Document {
    pub fn new(text: String) -> Self {
        Self { snapshot: Snapshot::of(&text), text }
    }

    /// As a tree, if it is JSON.
    pub fn page(&self, layout: &mut LineLayout, viewport: &Viewport) -> Page {
        let Self { text, snapshot } = self;
        if snapshot.error().is_some() || text.is_empty() {
            return wrap::page(&Text::exact(text), layout, viewport);
        }
        let tree = Tree { text, snapshot, growing: false, whole: true, folded: &viewport.filter.folded };
        wrap::page(&tree, layout, viewport)
    }

    pub fn diff_page(&self, layout: &mut LineLayout, viewport: &Viewport) -> Page {
        wrap::page(&Diff::of_text(&self.text), layout, viewport)
    }
}

pub fn raw_input(call: &Call, layout: &mut LineLayout, viewport: &Viewport) -> Page {
    wrap::page(&Text::fragments(call), layout, viewport)
}

/// A block of text or thinking, with its fragments shaded.
pub fn text(moment: ExchangeAt, block: usize, layout: &mut LineLayout, viewport: &Viewport) -> Page {
    let Some(block) = moment.reply.blocks.get(block) else { return Page::default() };
    wrap::page(&Text::pieces(block, block.closed.is_none() && moment.is_open()), layout, viewport)
}

/// It has no lines if the call holds no patch.
pub fn patch(call: &Call, layout: &mut LineLayout, viewport: &Viewport) -> Page {
    let Some(patch) = Patch::of(call) else { return Page::default() };
    let version = patch.start.map_or(0, |start| start as u64 + 1);
    wrap::page(&Diff { patch, growing: call.verdict.is_none() }, layout.of_version(version), viewport)
}

/// A tree, or a freeform call's text.
pub fn snapshot(call: &Call, layout: &mut LineLayout, viewport: &Viewport) -> Page {
    if call.is_freeform() {
        return wrap::page(&Text::prose(call.raw.as_str()), layout, viewport);
    }
    let (text, snapshot) = call.effective_input();
    let folded = &viewport.filter.folded;
    let whole = matches!(call.verdict, Some(Verdict::Valid(_)));
    let tree = Tree { text, snapshot, growing: call.verdict.is_none(), whole, folded };
    wrap::page(&tree, layout.of_version(call.quirk.is_some().into()), viewport)
}

pub fn result(exchange: &Exchange, block: usize, layout: &mut LineLayout, viewport: &Viewport) -> Page {
    let text = exchange.runs.get(&block).and_then(CallRun::result).map_or("", |result| &result.text);
    wrap::page(&Text::prose(text), layout.of_version(text.len() as u64), viewport)
}

/// One event's exact bytes; past the last event, whatever is left of the body.
pub fn event_bytes(exchange: &Exchange, event: usize, layout: &mut LineLayout, viewport: &Viewport) -> Page {
    let hex = exchange.pipeline.container() == Some(Container::Binary);
    let bytes = Bytes { recording: &exchange.recording, span: events::extent(exchange, event), hex };
    Page { note: bytes.note(), ..wrap::page(&bytes, layout.of_version(bytes.span.len() as u64), viewport) }
}

/// What a binary frame holds.
pub fn frame(exchange: &Exchange, event: usize, layout: &mut LineLayout, viewport: &Viewport) -> Page {
    let text = events::text(exchange, event);
    wrap::page(&Text::exact(&text), layout.of_version(text.len() as u64), viewport)
}
