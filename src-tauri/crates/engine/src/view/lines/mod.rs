//! Pages of lines. The window asks for the lines it can see, at its width in columns, so drawing costs
//! the same for a 30 MB input as for a short one.
//!
//! A layout is the list of places where lines start. It is extended as its text grows, never redone.

mod events;
mod text;
mod tree;
mod wrap;

use std::collections::VecDeque;

use blockstop_wire::Json;
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::Call;
use blockstop_wire::snapshot::Snapshot;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::attempt::{Attempt, Run};
use crate::{AttemptId, ConversationId, Engine, Result};
use text::Text;
use tree::Tree;
use wrap::{Cursor, Flow, Line};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, TS)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum Source {
    Snapshot {
        attempt: AttemptId,
        block: usize,
    },
    Raw {
        attempt: AttemptId,
        block: usize,
    },
    Result {
        attempt: AttemptId,
        block: usize,
    },
    /// The provider's own fields of a block.
    Block {
        attempt: AttemptId,
        block: usize,
    },
    Events {
        attempt: AttemptId,
    },
    /// One event's bytes; past the last event, whatever is left of the body.
    Event {
        attempt: AttemptId,
        event: usize,
    },
    Request {
        attempt: AttemptId,
    },
    /// The request that would be sent next.
    History {
        conversation: ConversationId,
    },
}

#[derive(Debug, Deserialize, TS)]
#[ts(export)]
pub struct PageRequest {
    pub source: Source,
    pub columns: usize,
    /// `None` asks for the last lines.
    pub from: Option<usize>,
    pub count: usize,
}

#[derive(Debug, Default, Serialize, TS)]
#[ts(export)]
pub struct Page {
    pub total: usize,
    pub from: usize,
    pub lines: Vec<Line>,
}

/// The layouts that were last used.
#[derive(Default)]
pub(crate) struct Layouts(VecDeque<Layout>);

struct Layout {
    source: Source,
    columns: usize,
    /// Changes when the source's text does something other than grow.
    version: u64,
    starts: Vec<Cursor>,
    /// The text of a source that has to be built or fetched first.
    document: Option<(Snapshot, String)>,
}

impl Layouts {
    const KEPT: usize = 32;

    fn get(&mut self, request: &PageRequest, version: u64) -> &mut Layout {
        let (source, columns) = (request.source, request.columns);
        let known = self.0.iter().position(|layout| (layout.source, layout.columns) == (source, columns));
        let known = known.and_then(|at| self.0.remove(at)).filter(|layout| layout.version == version);
        let layout = known.unwrap_or(Layout { source, columns, version, starts: Vec::new(), document: None });
        // A document may be as large as a conversation, so only a couple are kept.
        let mut documents = 0;
        self.0.retain(|other| {
            documents += usize::from(other.document.is_some());
            other.document.is_none() || documents <= 2
        });
        self.0.truncate(Self::KEPT);
        self.0.push_front(layout);
        &mut self.0[0]
    }
}

impl PageRequest {
    /// The lines asked for, out of `total`.
    fn page(&self, total: usize, line: impl FnMut(usize) -> Line) -> Page {
        let count = self.count.min(500);
        let from = self.from.unwrap_or(total).min(total.saturating_sub(count));
        Page { total, from, lines: (from..total.min(from + count)).map(line).collect() }
    }
}

impl Engine {
    pub fn page(&self, request: &PageRequest) -> Result<Page> {
        match request.source {
            Source::Snapshot { attempt, block } | Source::Raw { attempt, block } => self.with(attempt, |attempt| {
                let call = attempt.reply().blocks.get(block).and_then(|block| block.call());
                call.map(|call| self.call_page(request, call)).unwrap_or_default()
            }),
            Source::Result { attempt, block } => self.with(attempt, |attempt| {
                let text = attempt.runs.get(&block).and_then(Run::result).map_or("", |result| &result.text);
                self.flow_page(request, text.len() as u64, &Text::prose(text))
            }),
            Source::Events { attempt } => self.with(attempt, |attempt| events::page(attempt, request)),
            Source::Event { attempt, event } => self.with(attempt, |attempt| {
                let text = events::text(attempt, event);
                self.flow_page(request, text.len() as u64, &Text::exact(&text))
            }),
            Source::Block { .. } | Source::Request { .. } | Source::History { .. } => self.document_page(request),
        }
    }

    /// The whole text behind a source, for copying.
    pub fn source_text(&self, source: Source) -> Result<String> {
        let text = match source {
            Source::History { conversation } => return self.next_body(conversation, None),
            Source::Request { attempt } => return self.store.request_body(attempt),
            Source::Events { attempt } => return self.with(attempt, events::all_text),
            Source::Event { attempt, event } => {
                return self.with(attempt, |attempt| events::text(attempt, event));
            }
            Source::Snapshot { attempt, block } | Source::Raw { attempt, block } => {
                self.with(attempt, |attempt| Some(attempt.reply().blocks.get(block)?.call()?.raw.as_str().to_owned()))
            }
            Source::Result { attempt, block } => {
                self.with(attempt, |attempt| Some(attempt.runs.get(&block)?.result()?.text.clone()))
            }
            Source::Block { attempt, block } => self
                .with(attempt, |attempt| Some(Json::of(&attempt.reply().blocks.get(block)?.fields).text().to_owned())),
        };
        Ok(text?.unwrap_or_default())
    }

    fn with<T>(&self, id: AttemptId, read: impl FnOnce(&Attempt) -> T) -> Result<T> {
        Ok(read(&self.attempt(id)?.lock()))
    }

    fn call_page(&self, request: &PageRequest, call: &Call) -> Page {
        if matches!(request.source, Source::Raw { .. }) {
            return self.flow_page(request, 0, &Text::fragments(call));
        }
        let (text, snapshot) = call.meant();
        let whole = matches!(call.verdict, Some(Verdict::Valid(_)));
        self.flow_page(
            request,
            call.habit.is_some().into(),
            &Tree { text, snapshot, growing: call.verdict.is_none(), whole },
        )
    }

    fn flow_page(&self, request: &PageRequest, version: u64, flow: &impl Flow) -> Page {
        wrap::page(flow, &mut self.layouts.lock().get(request, version).starts, request)
    }

    fn document_page(&self, request: &PageRequest) -> Result<Page> {
        let version = if matches!(request.source, Source::Request { .. }) { 0 } else { self.store.revision() };
        // Built without the layouts' lock, which is taken after an attempt's and never before.
        let known = self.layouts.lock().get(request, version).document.take();
        let (snapshot, text) =
            known.map_or_else(|| self.source_text(request.source).map(|text| (Snapshot::of(&text), text)), Ok)?;
        let mut layouts = self.layouts.lock();
        let layout = layouts.get(request, version);
        let page = wrap::page(
            &Tree { text: &text, snapshot: &snapshot, growing: false, whole: true },
            &mut layout.starts,
            request,
        );
        layout.document = Some((snapshot, text));
        Ok(page)
    }
}
