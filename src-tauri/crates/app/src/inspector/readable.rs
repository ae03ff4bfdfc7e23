//! Keeps the readable form of the request that was last looked at, since its sections are asked for one at a time.

use std::sync::Arc;

use blockstop_engine::Engine;
use blockstop_engine::error::Result;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::tool_use::ToolUse;
use blockstop_view::readable::request::{ReadableRequest, RequestOutline};
use blockstop_wire::read_request::read_request;
use parking_lot::Mutex;

pub struct ReadableRequests {
    engine: Arc<Engine>,
    last: Mutex<Option<Arc<ReadRequest>>>,
}

pub struct ReadRequest {
    exchange: ExchangeId,
    earlier: Option<ExchangeId>,
    pub request: Arc<ReadableRequest>,
    pub tool_use: ToolUse,
}

impl ReadRequest {
    /// Changes when its lines may break elsewhere.
    pub fn version(&self) -> u64 {
        self.earlier.map_or(0, |earlier| i64::from(earlier) as u64)
    }
}

impl ReadableRequests {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self { engine, last: Mutex::default() }
    }

    /// Also counts the calls again, and looks again for the request before it. `path` may be empty.
    pub fn outline(&self, id: ExchangeId, path: &str) -> Result<RequestOutline> {
        let (exchanges, read) = (&self.engine.exchanges, self.refresh(id)?);
        let found = if path.is_empty() { None } else { read.request.place_of(&exchanges.request_body(id)?, path) };
        let earlier = read.earlier.map(|earlier| exchanges.name_of(earlier)).transpose()?;
        Ok(read.request.outline(earlier.as_deref(), found))
    }

    pub fn get(&self, id: ExchangeId) -> Result<Arc<ReadRequest>> {
        self.known(id).map_or_else(|| self.refresh(id), Ok)
    }

    fn known(&self, id: ExchangeId) -> Option<Arc<ReadRequest>> {
        self.last.lock().clone().filter(|last| last.exchange == id)
    }

    fn refresh(&self, id: ExchangeId) -> Result<Arc<ReadRequest>> {
        let exchanges = &self.engine.exchanges;
        let earlier = exchanges.previous_of(id)?;
        let request = match self.known(id).filter(|known| known.earlier == earlier) {
            Some(known) => known.request.clone(),
            None => Arc::new(self.read(id, earlier)?),
        };
        let read = Arc::new(ReadRequest { exchange: id, earlier, request, tool_use: exchanges.tool_use_around(id)? });
        *self.last.lock() = Some(read.clone());
        Ok(read)
    }

    fn read(&self, id: ExchangeId, earlier: Option<ExchangeId>) -> Result<ReadableRequest> {
        let exchanges = &self.engine.exchanges;
        let sent = |id| -> Result<_> { Ok((exchanges.request_head(id)?.path(), exchanges.request_body(id)?)) };
        let ((path, body), earlier) = (sent(id)?, earlier.map(sent).transpose()?);
        let earlier = earlier.as_ref().and_then(|(path, body)| read_request(path, body));
        Ok(read_request(&path, &body).map_or_default(|request| ReadableRequest::new(&request, earlier.as_ref())))
    }
}
