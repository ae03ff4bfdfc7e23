//! The recorded request that a resend starts from. It holds nothing of where that request went.

use blockstop_wire::Dialect;
use blockstop_wire::dialect::responses_chain::with_history;
use blockstop_wire::dialect::responses_socket::as_post_body;
use blockstop_wire::event::Usage;
use blockstop_wire::finding::Code;
use blockstop_wire::resend::{ChangeError, RecordedRequest};
use blockstop_wire::words::excerpt;
use serde::{Deserialize, Serialize};

use crate::exchange::Exchange;
use crate::headers::Headers;
use crate::import::error::ImportError;
use crate::import::imported::SavedExchange;

/// But for its body, it is stored as it serialises.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Original {
    /// Such as `request 5 of claude · Fix calc.py`.
    pub source: String,
    /// The tool that its reply called, a broken call's first.
    pub called: Option<String>,
    /// Empty if it is not known.
    pub path: String,
    /// Those that say how its body is to be read.
    pub headers: Headers,
    pub usage: Usage,
    #[serde(skip)]
    pub body: String,
}

/// Each completes "It cannot be resent:".
#[derive(Debug, thiserror::Error)]
pub enum ResendError {
    #[error("it holds only a response; record its request with blockstop tap, or save both in a HAR file")]
    NoRequest,
    #[error("it asks a model for no reply")]
    NoReplyAsked,
    #[error("the log that it comes from prints it only in part")]
    InPart,
    #[error("it went over a WebSocket, and goes on from a response that was not recorded with it")]
    LacksHistory,
    #[error("it has no entry {0}; blockstop inspect --json shows each one's number")]
    NoEntry(usize),
    #[error("it holds {requests} requests, so pick one with --entry; {hint}")]
    Several { requests: usize, hint: String },
    #[error(transparent)]
    Change(#[from] ChangeError),
    #[error(transparent)]
    File(#[from] ImportError),
}

impl Original {
    /// `earlier` are the exchanges before it, the latest first. They are read only for a request that leans on them.
    pub fn of(
        source: String,
        exchange: &Exchange,
        body: String,
        earlier: impl Iterator<Item = SavedExchange>,
    ) -> Result<Self, ResendError> {
        let (recording, reply) = (&exchange.recording, exchange.reply());
        match &exchange.request {
            _ if exchange.is_non_model_request() => return Err(ResendError::NoReplyAsked),
            None if body.is_empty() => return Err(ResendError::NoRequest),
            None => return Err(ChangeError::Unreadable.into()),
            Some(request) if request.is_warm_up => return Err(ResendError::NoReplyAsked),
            Some(_) if recording.remarks.iter().any(|remark| remark.code == Code::PrintedInPart) => {
                return Err(ResendError::InPart);
            }
            Some(_) => {}
        }
        let body = if recording.sent.is_for_websocket() {
            let body = as_post_body(&body).ok_or(ChangeError::Unreadable)?;
            with_history(&body, earlier.map(|saved| (saved.request, saved.recording.body)))
                .ok_or(ResendError::LacksHistory)?
        } else {
            body
        };
        let is_faulted = |block| reply.findings.iter().any(|finding| finding.block == Some(block));
        let called = reply.client_calls().min_by_key(|(block, _)| !is_faulted(*block));
        let path = recording.sent.path();
        let is_kept = |name: &str| Dialect::ALL.iter().any(|it| it.api().resend.kept_headers.contains(&name));
        let mut headers = recording.sent.headers.clone();
        headers.retain(|(name, value)| is_kept(name) && http::HeaderValue::from_str(value).is_ok());
        let called = called.map(|(_, call)| excerpt(call.label(), 60));
        Ok(Self { source, called, path, headers, usage: reply.usage, body })
    }

    pub fn request(&self) -> RecordedRequest<'_> {
        RecordedRequest { path: &self.path, body: &self.body }
    }

    /// What its capture is called at first.
    pub fn title(&self) -> String {
        format!("Resend of {}", self.called.as_ref().unwrap_or(&self.source))
    }
}
