//! Finds the exchange or the text that the inspector asks about, and hands it to a view.

mod cache;
mod readable;
pub mod source;

use std::sync::Arc;

use blockstop_engine::Engine;
use blockstop_engine::error::{Error, Result};
use blockstop_engine::tools::diffs::FileDiff;
use blockstop_engine::tools::folder::FileContent;
use blockstop_recording::exchange::SharedExchange;
use blockstop_recording::id::ExchangeId;
use blockstop_view::curl::curl_command;
use blockstop_view::diff::{NO_EARLIER_REQUEST, NO_WAITING_WRITE, file_changes, outline, request_changes};
use blockstop_view::document::bug_report::bug_report;
use blockstop_view::highlight::{Highlight, Selection, highlight};
use blockstop_view::inspector::{ExchangeView, inspect};
use blockstop_view::lines::page::Page;
use blockstop_view::lines::pages::{self, Document};
use blockstop_view::lines::values::{FoundValue, ValueLookup, find_value, value_text};
use blockstop_view::lines::{self, events};
use blockstop_view::moment::{ExchangeAt, Seek, Until};
use blockstop_view::patch::Patch;
use blockstop_view::readable::request::RequestOutline;
use blockstop_view::readable::rows::all_text;
use blockstop_view::timeline::{Timeline, timeline};
use blockstop_view::trail::{Follower, TrailStep, trail};
use blockstop_view::transcript::entry::Entry;
use blockstop_wire::Json;
use blockstop_wire::snapshot::Snapshot;
use parking_lot::Mutex;

use crate::demo::OpenDemo;
use cache::PageCache;
use readable::ReadableRequests;
use source::{InspectRequest, InspectResponse, PageRequest, TextSource};

pub struct Inspector {
    engine: Arc<Engine>,
    demo: Arc<OpenDemo>,
    cache: PageCache,
    readable: ReadableRequests,
    /// The entries of the last view.
    drawn: Mutex<Vec<Entry>>,
}

impl Inspector {
    pub fn new(engine: Arc<Engine>, demo: Arc<OpenDemo>) -> Self {
        Self {
            readable: ReadableRequests::new(engine.clone()),
            engine,
            demo,
            cache: PageCache::default(),
            drawn: Mutex::default(),
        }
    }

    pub fn view(&self, id: ExchangeId, seek: Seek) -> Result<ExchangeView> {
        let exchange = self.exchange(id)?;
        self.engine.exchanges.add_observed_results(&exchange)?;
        Ok(inspect(&exchange, seek, &mut self.drawn.lock()))
    }

    pub fn inspect(&self, request: InspectRequest) -> Result<InspectResponse> {
        let view = self.view(request.exchange, request.seek)?;
        let pages = request.pages.into_iter().map(|page| self.page(&PageRequest { until: view.moment.until, ..page }));
        Ok(InspectResponse { pages: pages.collect::<Result<_>>()?, view })
    }

    pub fn timeline(&self, id: ExchangeId, columns: u32) -> Result<Timeline> {
        Ok(timeline(&self.exchange(id)?, columns))
    }

    pub fn highlight(&self, id: ExchangeId, until: Until, selection: Selection) -> Result<Highlight> {
        Ok(highlight(&self.exchange(id)?, until, selection))
    }

    pub fn trail(&self, id: ExchangeId, block: usize) -> Result<Vec<TrailStep>> {
        let exchanges = &self.engine.exchanges;
        let follower = match exchanges.follower_of(id)? {
            Some(id) => Some(Follower { id, name: exchanges.name_of(id)?, request_body: exchanges.request_body(id)? }),
            None => None,
        };
        trail(&self.exchange(id)?, block, follower).ok_or(Error::NotFound("call"))
    }

    pub fn request_outline(&self, id: ExchangeId, path: &str) -> Result<RequestOutline> {
        self.readable.outline(id, path)
    }

    pub fn curl(&self, id: ExchangeId) -> Result<String> {
        let body = self.engine.exchanges.request_body(id)?;
        self.at(id, None, |now| curl_command(&now.exchange.recording.sent, now.exchange.pipeline.dialect(), &body))
    }

    pub fn bug_report(&self, id: ExchangeId, finding: usize) -> Result<String> {
        let body = id.row().map(|_| self.engine.exchanges.request_body(id)).transpose()?.unwrap_or_default();
        self.at(id, None, |now| bug_report(now.exchange, finding, &body))?.ok_or(Error::NotFound("finding"))
    }

    pub fn page(&self, request: &PageRequest) -> Result<Page> {
        let PageRequest { source, until, ref viewport } = *request;
        let layout = || self.cache.layout(request);
        match source {
            TextSource::Snapshot { exchange, block } => self.at(exchange, until, |moment| {
                moment.call(block).map_or_default(|call| pages::snapshot(call, &mut layout(), viewport))
            }),
            TextSource::Raw { exchange, block } => self.at(exchange, until, |moment| {
                moment.call(block).map_or_default(|call| pages::raw_input(call, &mut layout(), viewport))
            }),
            TextSource::Patch { exchange, block } => self.at(exchange, until, |moment| {
                moment.call(block).map_or_default(|call| pages::patch(call, &mut layout(), viewport))
            }),
            TextSource::Text { exchange, block } => {
                self.at(exchange, until, |moment| pages::text(moment, block, &mut layout(), viewport))
            }
            TextSource::Events { exchange } => {
                self.at(exchange, until, |moment| events::page(moment, &mut layout(), viewport))
            }
            TextSource::Result { exchange, block } => {
                self.at(exchange, None, |now| pages::result(now.exchange, block, &mut layout(), viewport))
            }
            TextSource::Bytes { exchange, event } => {
                self.at(exchange, None, |now| pages::event_bytes(now.exchange, event, &mut layout(), viewport))
            }
            TextSource::Frame { exchange, event } => {
                self.at(exchange, None, |now| pages::frame(now.exchange, event, &mut layout(), viewport))
            }
            TextSource::Sent { exchange, section } => {
                let read = self.readable.get(exchange)?;
                Ok(lines::request::page(
                    &read.request,
                    section,
                    &read.tool_use,
                    layout().of_version(read.version()),
                    viewport,
                ))
            }
            TextSource::Changes { .. } | TextSource::Diff { .. } => {
                let version = self.version(source);
                Ok(self.document(source, version)?.diff_page(layout().of_version(version), viewport))
            }
            TextSource::Block { .. }
            | TextSource::Request { .. }
            | TextSource::History { .. }
            | TextSource::Replayed { .. } => {
                let version = self.version(source);
                Ok(self.document(source, version)?.page(layout().of_version(version), viewport))
            }
        }
    }

    /// The whole text behind a source, for copying.
    pub fn source_text(&self, source: TextSource, until: Until) -> Result<String> {
        // A run's card offers to copy a result before the inspector has looked for it.
        if let TextSource::Result { exchange, .. } = source {
            self.engine.exchanges.add_observed_results(&self.exchange(exchange)?)?;
        }
        let text = match source {
            TextSource::History { conversation } => return self.engine.requests.next_body(conversation, None),
            TextSource::Replayed { .. } => return Ok(self.demo.history()),
            TextSource::Request { exchange } => return self.engine.exchanges.request_body(exchange),
            TextSource::Sent { exchange, section } => {
                return Ok(all_text(self.readable.get(exchange)?.request.rows(section)));
            }
            TextSource::Diff { exchange, block } => return Ok(self.write_diff(exchange, block)),
            TextSource::Changes { exchange } => return self.request_diff(exchange),
            TextSource::Events { exchange } => return self.at(exchange, until, events::all_text),
            TextSource::Bytes { exchange, event } | TextSource::Frame { exchange, event } => {
                return self.at(exchange, None, |moment| events::text(moment.exchange, event));
            }
            TextSource::Snapshot { exchange, block } | TextSource::Raw { exchange, block } => {
                self.at(exchange, until, |moment| Some(moment.call(block)?.raw.as_str().to_owned()))
            }
            TextSource::Patch { exchange, block } => {
                self.at(exchange, until, |moment| Some(Patch::of(moment.call(block)?)?.text()))
            }
            TextSource::Result { exchange, block } => {
                self.at(exchange, None, |moment| Some(moment.run(block)?.result()?.text.clone()))
            }
            TextSource::Text { exchange, block } => {
                self.at(exchange, until, |moment| Some(moment.reply.blocks.get(block)?.prose()?.to_owned()))
            }
            TextSource::Block { exchange, block } => self
                .at(exchange, None, |moment| Some(Json::of(&moment.reply.blocks.get(block)?.fields).text().to_owned())),
        };
        Ok(text?.unwrap_or_default())
    }

    pub fn find_value(&self, source: TextSource, until: Until, lookup: &ValueLookup) -> Result<Option<FoundValue>> {
        self.tree(source, until, |text, snapshot| find_value(text, snapshot, lookup))
    }

    pub fn value_text(&self, source: TextSource, until: Until, at: usize) -> Result<String> {
        Ok(self.tree(source, until, |text, snapshot| value_text(text, snapshot, at))?.unwrap_or_default())
    }

    fn exchange(&self, id: ExchangeId) -> Result<SharedExchange> {
        match id {
            ExchangeId::Stored(_) => self.engine.exchanges.get(id),
            ExchangeId::Demo(_) => Ok(self.demo.exchange(id)),
        }
    }

    fn at<T>(&self, id: ExchangeId, until: Until, read: impl FnOnce(ExchangeAt) -> T) -> Result<T> {
        Ok(read(ExchangeAt::seek(id, &mut self.exchange(id)?.lock(), until)))
    }

    fn tree<T>(
        &self,
        source: TextSource,
        until: Until,
        read: impl FnOnce(&str, &Snapshot) -> Option<T>,
    ) -> Result<Option<T>> {
        if let TextSource::Snapshot { exchange, block } = source {
            return self.at(exchange, until, |moment| {
                moment.call(block).map(|call| call.effective_input()).and_then(|(text, snapshot)| read(text, snapshot))
            });
        }
        self.document(source, self.version(source)).map(|document| read(&document.text, &document.snapshot))
    }

    fn document(&self, source: TextSource, version: u64) -> Result<Arc<Document>> {
        self.cache.document(source, version, || self.source_text(source, None))
    }

    /// Changes whenever the source's text may have.
    fn version(&self, source: TextSource) -> u64 {
        match source {
            TextSource::Request { .. } | TextSource::Changes { .. } => 0,
            _ => self.engine.changes.revision(),
        }
    }

    fn request_diff(&self, id: ExchangeId) -> Result<String> {
        let exchanges = &self.engine.exchanges;
        let Some(previous) = exchanges.previous_of(id)? else { return Ok(NO_EARLIER_REQUEST.into()) };
        let outline_of = |id| Ok::<_, Error>(outline(&exchanges.request_head(id)?, &exchanges.request_body(id)?));
        Ok(request_changes(&exchanges.name_of(previous)?, &outline_of(previous)?, &outline_of(id)?))
    }

    fn write_diff(&self, id: ExchangeId, block: usize) -> String {
        let Some(FileDiff { before, after }) = self.engine.turns.waiting_write(id, block) else {
            return NO_WAITING_WRITE.into();
        };
        match &before.content {
            FileContent::Text(present) => file_changes(&before.path, Some(present), &after),
            FileContent::Unshown { .. } => file_changes(&before.path, None, &after),
        }
    }
}
