//! An exchange in memory: its recording, the reply decoded from it, and what became of each call.
//! A live one and one replayed from the store are the same type, so one inspector shows both.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use blockstop_wire::any_dialect::is_non_model_path;
use blockstop_wire::dialect::bedrock;
use blockstop_wire::finding::{Code, ExchangeFinding, Finding, Severity};
use blockstop_wire::read_request::SentRequest;
use blockstop_wire::reply::{Call, Reply};
use blockstop_wire::request::RequestInfo;
use blockstop_wire::request_check::{ProviderAnswer, RequestCheck};
use blockstop_wire::rewind::ReplySeeker;
use blockstop_wire::words::{is_page, sentence};
use blockstop_wire::{Dialect, Pipeline};
use parking_lot::Mutex;
use url::Url;

use crate::arrival::Arrival;
use crate::call_run::CallRun;
use crate::diagnosis::against_request;
use crate::headers::readable;
use crate::id::ExchangeId;
use crate::recording::{CloseReason, Recording, ResponseHead};
use crate::redact::keys::KnownKeys;
use crate::redact::stream::Redactor;
use crate::saved_form::allow_for_form;

const ERROR_BODY_BYTES: usize = 1 << 20;

pub struct Exchange {
    pub recording: Recording,
    pub pipeline: Pipeline,
    /// `None` if the request's body is not known, or is no request to a model.
    pub request: Option<RequestInfo>,
    /// Where the inspector last looked.
    pub seeker: ReplySeeker,
    /// By block position. A call has one from its verdict on.
    pub runs: BTreeMap<usize, CallRun>,
    /// The request's faults, until there is an answer to judge them by.
    check: Option<RequestCheck>,
    redactor: Redactor,
    /// How much of the body has had its keys masked. Only that is decoded, shown or stored.
    cleared: usize,
    /// The first chunk that is not all cleared.
    next_chunk: usize,
}

/// Another program's request: what its reply is checked against, and its own faults.
#[derive(Default)]
pub struct CheckedRequest {
    pub info: Option<RequestInfo>,
    pub check: Option<RequestCheck>,
}

impl CheckedRequest {
    pub fn of(sent: Option<SentRequest>) -> Self {
        sent.map_or_default(|sent| Self { check: Some(RequestCheck::of(&sent)), info: Some(sent.settings.into()) })
    }
}

/// An exchange with an id, which one task may still be writing while views read it.
#[derive(Clone)]
pub struct SharedExchange {
    pub id: ExchangeId,
    /// Its place among its chat's exchanges, from 1. One in a capture has none.
    pub number: Option<usize>,
    exchange: Arc<Mutex<Exchange>>,
}

impl SharedExchange {
    pub fn new(id: ExchangeId, number: Option<usize>, exchange: Exchange) -> Self {
        Self { id, number, exchange: Arc::new(Mutex::new(exchange)) }
    }
}

impl Deref for SharedExchange {
    type Target = Mutex<Exchange>;

    fn deref(&self) -> &Self::Target {
        &self.exchange
    }
}

impl Exchange {
    /// Decodes as much as the recording holds, which must have been masked.
    pub fn new(recording: Recording, request: Option<RequestInfo>, runs: BTreeMap<usize, CallRun>) -> Self {
        let pipeline = Pipeline::rewindable();
        let length = recording.body.len();
        let mut exchange = Self {
            recording,
            pipeline,
            request,
            runs,
            seeker: Default::default(),
            check: None,
            redactor: Default::default(),
            cleared: Default::default(),
            next_chunk: Default::default(),
        };
        exchange.decode_to(length);
        if let Some(close) = exchange.recording.close.take() {
            exchange.close(close);
        }
        exchange
    }

    /// One whose response is still to come, and has `keys` masked as it does.
    pub fn live(mut recording: Recording, request: Option<RequestInfo>, keys: Arc<KnownKeys>) -> Self {
        recording.mask_heads(&keys);
        Self { redactor: Redactor::new(keys), ..Self::new(recording, request, BTreeMap::new()) }
    }

    /// Adds the findings about its request, now or when it closes.
    pub fn checked(mut self, check: Option<RequestCheck>) -> Self {
        self.check = check;
        if self.recording.close.is_some() {
            self.judge_request();
        }
        self
    }

    /// Takes in what came off the network, and says how the connection ended if that ends it.
    pub fn receive(&mut self, arrival: Arrival, micros: u64) -> Option<CloseReason> {
        match arrival {
            Arrival::Head { status, headers } => {
                self.recording.head = Some(ResponseHead::new(status, readable(&headers), micros));
                self.recording.mask_heads(self.redactor.keys());
            }
            Arrival::Injected(what) => {
                let message = format!("Blockstop injected {what}.");
                self.recording.remarks.push(ExchangeFinding::new(Code::FaultInjected, message));
            }
            Arrival::Chunk(bytes) => self.take_chunk(&bytes, micros),
            Arrival::Failed { cause, connected: true } => return Some(CloseReason::Broken { cause }),
            Arrival::Failed { cause, connected: false } => return Some(CloseReason::Unreachable { cause }),
        }
        let long_error = !self.recording.is_success() && self.recording.body.len() > ERROR_BODY_BYTES;
        (self.reply().error.is_some() || self.pipeline.has_given_up() || long_error).then_some(CloseReason::HungUp)
    }

    pub fn take_chunk(&mut self, bytes: &[u8], micros: u64) {
        self.recording.push(bytes, micros);
        let clear = self.redactor.push(&mut self.recording.body);
        self.decode_to(clear);
    }

    pub fn cleared(&self) -> usize {
        self.cleared
    }

    /// Bytes that were held back keep the time at which they arrived.
    fn decode_to(&mut self, clear: usize) {
        while let Some(chunk) = self.recording.chunks.get(self.next_chunk).filter(|_| self.cleared < clear) {
            let end = (chunk.end as usize).clamp(self.cleared, clear);
            if self.recording.is_success() {
                self.pipeline.push(&self.recording.body[self.cleared..end], chunk.micros);
            }
            self.next_chunk += usize::from(chunk.end as usize <= clear);
            self.cleared = end;
        }
    }

    /// Decides every verdict, and makes the findings.
    pub fn close(&mut self, mut close: CloseReason) {
        // It may quote a WebSocket's close frame.
        if let CloseReason::Broken { cause } = &mut close {
            *cause = self.redactor.keys().mask(std::mem::take(cause));
        }
        if self.recording.close.replace(close).is_some() {
            return;
        }
        self.redactor.finish(&mut self.recording.body);
        self.decode_to(self.recording.body.len());
        if self.is_unjudged() {
            self.pipeline.leave_unjudged();
        } else {
            self.judge();
        }
        let remarks = self.recording.remarks.iter().filter(|remark| remark.code != Code::RequestInvalid);
        self.pipeline.add_findings(remarks.map(Finding::from).collect());
        allow_for_form(self.recording.origin.as_ref().map(|origin| origin.form), &mut self.pipeline);
        self.judge_request();
    }

    /// Adds a finding to one that has closed, unless its recording came with one of that kind.
    pub fn remark_once(&mut self, finding: ExchangeFinding) {
        if self.recording.remarks.iter().all(|remark| remark.code != finding.code) {
            self.pipeline.add_findings(vec![Finding::from(&finding)]);
            self.recording.remarks.push(finding);
        }
    }

    fn judge_request(&mut self) {
        // What a printer left out of a request would look like a fault in it.
        let is_whole = self.recording.remarks.iter().all(|remark| remark.code != Code::PrintedInPart);
        let Some(check) = self.check.take().filter(|_| is_whole && !self.is_non_model_request()) else { return };
        let (recording, reply) = (&self.recording, self.reply());
        let has_begun = !reply.blocks.is_empty() || reply.stop.is_some();
        let accepted = match &recording.head {
            _ if recording.close == Some(CloseReason::NotSaved) => false,
            Some(head) => head.is_success(),
            None => has_begun || reply.error.is_none() && !recording.body.is_empty(),
        };
        // A gateway may answer 200 at once, and pass a refusal on inside the stream.
        let status = recording.head.as_ref().filter(|head| !head.is_success()).map_or(400, |head| head.status);
        let error = reply.error.as_ref().filter(|_| !has_begun).map(|error| (status, error.message.as_str()));
        let host = Url::parse(&recording.sent.url).ok().map(|url| url.origin().ascii_serialization());
        let findings = check.findings(ProviderAnswer { host: host.as_deref(), accepted, error }, &recording.remarks);
        self.pipeline.add_findings(findings);
    }

    /// Whether it has no response to judge, or none of a model's.
    pub fn is_unjudged(&self) -> bool {
        self.recording.close.as_ref().is_some_and(CloseReason::lacks_response) || self.is_non_model_request()
    }

    /// Whether the exchange was about something other than a reply, such as a list of models or a count of tokens.
    pub fn is_non_model_request(&self) -> bool {
        let sent = &self.recording.sent;
        // An importer keeps only what it has found to be a model's, which may be in an API that no dialect knows.
        if self.recording.origin.is_some() || self.recording.close == Some(CloseReason::NotDecoded) {
            return false;
        }
        let says_nothing = self.reply().blocks.is_empty() && self.reply().stop.is_none();
        let is_to_model =
            || self.request.is_some() || sent.method == "POST" && Dialect::for_path(&sent.path()).is_some();
        !sent.url.is_empty() && says_nothing && (!is_to_model() || is_non_model_path(&sent.path()))
    }

    fn judge(&mut self) {
        let is_page = self.pipeline.dialect().is_none() && is_page(&self.recording.body);
        match self.recording.head.as_ref().filter(|head| !head.is_success() || is_page) {
            Some(head) => {
                let start = &self.recording.body[..self.recording.body.len().min(ERROR_BODY_BYTES)];
                self.pipeline.fail(head.status, &String::from_utf8_lossy(start), head.error_kind())
            }
            None if self.is_unknown_invoke_body() => {
                let message = "The response is in its model's own format, which is not decoded.".into();
                self.pipeline.leave_unjudged();
                self.pipeline.add_findings(vec![Finding::from(&ExchangeFinding::new(Code::NotDecoded, message))]);
            }
            None => self.pipeline.finish_for(self.request.as_ref()),
        }
        let is_admitted = |block| self.runs.get(&block).is_some_and(|run| run.outcome().is_none());
        if let Some(request) = &self.request {
            let expected =
                self.pipeline.findings_mut().iter_mut().filter(|found| request.expected.contains(&found.code));
            expected.for_each(|found| found.severity = Severity::Note);
            self.pipeline.add_findings(against_request(self.reply(), request, is_admitted));
        }
        match &self.recording.close {
            Some(CloseReason::ClientLeft) => self.pipeline.explain_drop("It was the client that hung up."),
            Some(CloseReason::Stopped) => self.pipeline.mark_stopped(),
            Some(CloseReason::Unreachable { cause }) => {
                let server = Url::parse(&self.recording.sent.url).map(|url| url.origin().ascii_serialization());
                let message = format!("{} could not be reached ({cause}).", server.as_deref().unwrap_or("The server"));
                for found in
                    self.pipeline.findings_mut().iter_mut().filter(|found| found.code == Code::ConnectionDropped)
                {
                    found.message.clone_from(&message);
                    found.advice = "Check the network and the base URL.";
                }
            }
            Some(CloseReason::Broken { cause }) if self.recording.sent.is_for_websocket() => {
                self.pipeline.explain_drop(&sentence(&format!("Then {cause}")));
            }
            _ => {}
        }
    }

    /// Whether all of a body from InvokeModel has arrived, and no decoder knows it.
    fn is_unknown_invoke_body(&self) -> bool {
        let is_unknown = self.pipeline.dialect().is_none() && !self.pipeline.log().is_empty();
        is_unknown && self.recording.sent.path().ends_with(bedrock::INVOKE)
    }

    /// Whether the call could be checked against the request.
    pub fn has_schema_for(&self, call: &Call) -> bool {
        let has_tools = self.request.as_ref().is_some_and(|request| request.tools.is_some());
        !call.server && has_tools && self.recording.close.is_some()
    }

    pub fn reply(&self) -> &Reply {
        self.pipeline.reply()
    }

    /// Where an event lies on a timeline: in microseconds if there is timing, else in events.
    /// One past the last lies where the body ended.
    pub fn along(&self, event: u32) -> u64 {
        match self.pipeline.log().get(event as usize) {
            _ if !self.recording.is_timed() => u64::from(event).saturating_add(1).min(self.pipeline.log().len() as u64),
            Some(logged) => logged.micros,
            None => self.recording.chunks.last().map_or(0, |last| last.micros),
        }
    }
}
