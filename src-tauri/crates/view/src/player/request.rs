//! One request of a player: its part of the chat, its calls, its timeline and its findings.

use blockstop_recording::exchange::SharedExchange;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::share::exchange::ShareableExchange;
use blockstop_recording::share::setup::SetupPart;
use blockstop_wire::reply::{Block, BlockBody};
use serde::Serialize;
use ts_rs::TS;

use super::call::{PlayerCall, calls};
use super::prose::{GrowingMarkdown, growth};
use super::track::Track;
use crate::citations::Citation;
use crate::inspector::{FindingView, inspect};
use crate::moment::Seek;
use crate::timeline::{Timeline, timeline};
use crate::transcript::entry::{EntryItem, NoticeCard, block_entry, joined, notice_entry};

/// The timeline's ticks are placed among this many.
const TIMELINE_COLUMNS: u32 = 400;

#[derive(Debug, Serialize, TS)]
pub struct PlayerRequest {
    /// Such as `Request 3 · subagent`.
    pub label: String,
    /// Its API and its model.
    pub about: String,
    /// Such as `HTTP 200 · 48 events · 6.1 KB in 3.4 s · tool_use`.
    pub summary: String,
    pub prompt: Option<String>,
    pub setup: Vec<SetupPart>,
    /// Where each event lies on the timeline.
    pub along: Vec<u64>,
    pub entries: Vec<PlayerEntry>,
    pub calls: Vec<PlayerCall>,
    /// Why it gave no whole reply.
    pub failure: Option<NoticeCard>,
    pub findings: Vec<FindingView>,
    pub timeline: Timeline,
    pub timeline_columns: u32,
    /// Each with the moment that it leads up to.
    pub captions: Vec<(u32, String)>,
}

#[derive(Debug, Serialize, TS)]
pub struct PlayerEntry {
    /// The moment at which it appears.
    pub from: u32,
    /// A restart or a takeover set it aside.
    pub void: bool,
    pub item: PlayerItem,
}

#[derive(Debug, Serialize, TS)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum PlayerItem {
    Text { markdown: GrowingMarkdown, citations: Vec<Citation> },
    Thinking { text: String, length: Track<usize> },
    Call { block: usize },
    Opaque { label: String },
}

impl PlayerRequest {
    pub fn new(shareable: ShareableExchange) -> Self {
        let ShareableExchange { number, note, prompt, setup, exchange, about, failure, captions } = shareable;
        let id = ExchangeId::Demo(number as u32);
        let shared = SharedExchange::new(id, Some(number), exchange);
        let (view, timeline) = (inspect(&shared, Seek::Now, &mut Vec::new()), timeline(&shared, TIMELINE_COLUMNS));
        let exchange = &mut *shared.lock();
        let events = view.moment.events;
        let failure = failure.and_then(|notice| match notice_entry(None, &notice, Vec::new(), None).item {
            EntryItem::Notice(card) => Some(card),
            _ => None,
        });
        let captions =
            captions.into_iter().map(|caption| (caption.events.map_or(events + 1, |n| n as u32), caption.text));
        Self {
            label: note.map_or(format!("Request {number}"), |note| format!("Request {number} · {note}")),
            about,
            summary: view.summary,
            prompt,
            setup,
            along: (0..events).map(|event| exchange.along(event)).collect(),
            entries: entries(id, &exchange.reply().blocks),
            calls: calls(id, exchange, view.calls),
            failure,
            findings: view.findings,
            timeline,
            timeline_columns: TIMELINE_COLUMNS,
            captions: captions.collect(),
        }
    }
}

fn entries(id: ExchangeId, blocks: &[Block]) -> Vec<PlayerEntry> {
    let is_text = |block: &Block| matches!(block.body, BlockBody::Text(_));
    let (mut entries, mut position) = (Vec::new(), 0);
    for run in blocks.chunk_by(|one, next| is_text(one) && is_text(next) && one.void == next.void) {
        let item = match &run[0].body {
            BlockBody::Text(_) => text(id, run),
            BlockBody::Thinking { text, .. } => {
                Some(PlayerItem::Thinking { text: text.as_str().to_owned(), length: growth(text.as_str(), run) })
            }
            BlockBody::Call(_) => Some(PlayerItem::Call { block: position }),
            BlockBody::Opaque { label, .. } => Some(PlayerItem::Opaque { label: label.clone() }),
        };
        entries.extend(item.map(|item| PlayerEntry { from: run[0].opened.place.event + 1, void: run[0].void, item }));
        position += run.len();
    }
    entries
}

fn text(id: ExchangeId, run: &[Block]) -> Option<PlayerItem> {
    let entries = run.iter().filter_map(|block| match &block.body {
        BlockBody::Text(text) => Some(block_entry(id, 0, EntryItem::text(text.as_str(), &block.fields, false))),
        _ => None,
    });
    let EntryItem::Text { text, citations, .. } = joined(entries).pop()?.item else { return None };
    Some(PlayerItem::Text { markdown: GrowingMarkdown::new(&text, run), citations })
}
