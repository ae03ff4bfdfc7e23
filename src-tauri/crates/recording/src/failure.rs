//! Explains why an exchange gave no whole reply, and whether a retry can help.

use blockstop_wire::diagnosis::BAD_CHECKSUM;
use blockstop_wire::dialect::{Rejection, is_overflow, is_throttle, read_error};
use blockstop_wire::event::{ProviderError, StopKind};
use blockstop_wire::finding::Code;
use blockstop_wire::reply::Reply;
use blockstop_wire::words::{count, excerpt, is_page, sentence};

use crate::exchange::Exchange;
use crate::notice::{Notice, NoticeKind, QUOTED};
use crate::recording::{CloseReason, ResponseHead};

pub struct ExchangeFailure {
    pub notice: Notice,
    /// Whether sending the same request again can help.
    pub retryable: bool,
    pub is_rate_limit: bool,
    /// The server's words, if it answered with nothing but an error.
    pub rejection: Option<Rejection>,
    /// What went wrong, without what that did to the conversation.
    pub cause: String,
}

/// Whom a request went to.
#[derive(Clone, Copy)]
pub struct Provider<'a> {
    pub service: &'a str,
    pub model: &'a str,
}

struct Cause {
    kind: NoticeKind,
    /// Follows "Request 2" in the title.
    happened: &'static str,
    detail: String,
    retryable: bool,
}

impl Cause {
    fn lasting(kind: NoticeKind, happened: &'static str, detail: String) -> Self {
        Self { kind, happened, detail, retryable: false }
    }

    fn retryable(kind: NoticeKind, happened: &'static str, detail: String) -> Self {
        Self { kind, happened, detail, retryable: true }
    }
}

/// Explains an exchange that has closed, unless its reply is whole.
pub fn explain_failure(exchange: &Exchange, number: usize, provider: Provider) -> Option<ExchangeFailure> {
    let (recording, reply) = (&exchange.recording, exchange.reply());
    let error = reply.error.as_ref().filter(|_| reply.blocks.is_empty());
    let mut rejection = error.map(|error| Rejection { status: 400, message: error.message.clone() });
    let Cause { kind, happened, detail: cause, retryable } = match &recording.head {
        // Its words may include the model's, which say nothing about what the server takes.
        _ if let Some(detail) = find(reply, Code::MalformedCall) => {
            rejection = None;
            let kind = if reply.error.is_some() { NoticeKind::Failed } else { NoticeKind::Declined };
            Cause { kind, happened: "got a malformed call", detail, retryable: reply.error.is_some() }
        }
        Some(head) if !recording.is_success() => {
            let body = String::from_utf8_lossy(&recording.body);
            let error = read_error(&body, head.error_kind());
            let message = error.as_ref().map_or(&*body, |error| &error.message);
            rejection = (!is_page(message)).then(|| Rejection { status: head.status, message: message.to_owned() });
            http_error(head, error, &body, &recording.sent.url, provider)
        }
        _ => match (reply.stop_kind(), &recording.close) {
            (Some(stop), Some(CloseReason::Interrupted)) if stop.is_whole() => lost(exchange, provider),
            (Some(stop), _) => stopped_short(stop, reply)?,
            (None, _) => lost(exchange, provider),
        },
    };
    let has_text = reply.has_text();
    let detail = [cause.clone(), position(reply), effect(kind, reply, has_text).into()];
    let detail = detail.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ");
    let retryable = retryable
        && !matches!(recording.close, Some(CloseReason::Cut | CloseReason::Stopped | CloseReason::Interrupted));
    let title = format!("Request {number} {happened}");
    // OpenAI answers 429 to a request that is larger than the limit itself, and no wait helps that.
    let is_too_large = reply.error.as_ref().is_some_and(|error| error.message.starts_with("Request too large"));
    let is_limited = recording.head.as_ref().is_some_and(|head| head.status == 429)
        || reply.error.as_ref().is_some_and(names_rate_limit);
    let is_rate_limit = is_limited && !is_too_large;
    Some(ExchangeFailure {
        notice: Notice { kind, title, detail, has_text },
        retryable,
        is_rate_limit,
        rejection,
        cause,
    })
}

fn names_rate_limit(error: &ProviderError) -> bool {
    is_throttle(&format!("{} {}", error.kind, error.message)) || error.kind.contains("rate_limit")
}

fn http_error(head: &ResponseHead, error: Option<ProviderError>, body: &str, url: &str, provider: Provider) -> Cause {
    let (status, service) = (head.status, provider.service);
    let said = match &error {
        Some(error) => format!(": {}", sentence(&excerpt(&error.message, QUOTED))),
        None if body.trim().is_empty() => ".".into(),
        None if is_page(body) => " with an HTML page.".into(),
        None => format!(": {}", sentence(&excerpt(body, 200))),
    };
    let about_model = error.as_ref().is_some_and(|error| error.message.to_lowercase().contains("model"));
    let throttled = error.as_ref().is_some_and(names_rate_limit);
    let (kind, happened, advice) = match status {
        400 if throttled => (NoticeKind::Failed, "hit a rate limit", String::new()),
        400 | 413 | 422 if is_overflow(body) => {
            (NoticeKind::ContextLimit, "did not fit the context window", String::new())
        }
        300..=399 => {
            let to = head.header("location").unwrap_or("an unnamed address");
            (
                NoticeKind::Misconfigured,
                "was redirected",
                format!(" It points to {to}; if you trust that address, use it as the base URL."),
            )
        }
        401 => (NoticeKind::Misconfigured, "was not authorised", " Check the API key.".into()),
        403 => (NoticeKind::Misconfigured, "was forbidden", " Check the credentials, and what they may use.".into()),
        400 | 404
            if about_model && (status == 404 || said.contains(provider.model) || said.contains("model identifier")) =>
        {
            (
                NoticeKind::Misconfigured,
                "was rejected for its model",
                format!(" Check the model id, {}.", provider.model),
            )
        }
        404 | 405 if url.contains("/v1/v1/") || url.contains("/messages/v1/") || url.contains("/completions/chat/") => {
            (NoticeKind::Misconfigured, "found no API", format!(" It went to {url}; the base URL has too long a path."))
        }
        404 | 405 => (NoticeKind::Misconfigured, "found no API", format!(" It went to {url}; check the base URL.")),
        402 => (NoticeKind::Failed, "met a billing problem", String::new()),
        413 => (NoticeKind::ContextLimit, "was too large", String::new()),
        429 => (NoticeKind::Failed, "hit a rate limit", String::new()),
        500.. => (NoticeKind::Failed, "met a server error", String::new()),
        _ => (NoticeKind::Failed, "was rejected", String::new()),
    };
    let retryable = match head.header("x-should-retry") {
        Some("true") => true,
        Some("false") => false,
        _ => {
            (matches!(status, 408 | 409 | 429 | 500..) || status == 400 && throttled)
                && error.and_then(|error| error.retryable) != Some(false)
        }
    };
    Cause { kind, happened, detail: format!("{service} answered HTTP {status}{said}{advice}"), retryable }
}

fn stopped_short(stop: StopKind, reply: &Reply) -> Option<Cause> {
    let (kind, happened, code) = match stop {
        StopKind::Answered | StopKind::Calls | StopKind::Paused => return None,
        StopKind::TokenLimit | StopKind::ContextLimit if let Some(what) = find(reply, Code::Runaway) => {
            let detail = format!("{what} {}", Code::Runaway.advice());
            return Some(Cause::lasting(NoticeKind::Runaway, "fell into a loop", detail));
        }
        StopKind::TokenLimit => (NoticeKind::TokenLimit, "ran out of output tokens", Code::TokenLimit),
        StopKind::ContextLimit => (NoticeKind::ContextLimit, "filled the context window", Code::ContextLimit),
        StopKind::Refused => (NoticeKind::Declined, "was declined", Code::Refusal),
        StopKind::Other => (NoticeKind::Declined, "stopped abnormally", Code::AbnormalStop),
    };
    Some(Cause::lasting(kind, happened, found(reply, code)))
}

fn lost(exchange: &Exchange, provider: Provider) -> Cause {
    let recording = &exchange.recording;
    let reply = exchange.reply();
    let service = provider.service;
    if let Some(error) = reply.error.as_ref().filter(|_| exchange.pipeline.dialect().is_some()) {
        if is_overflow(&format!("{} {}", error.kind, error.message)) {
            return Cause::lasting(
                NoticeKind::ContextLimit,
                "did not fit the context window",
                found(reply, Code::ProviderError),
            );
        }
        let retryable = error.retryable.unwrap_or_else(|| is_throttle(&error.message));
        return Cause {
            kind: NoticeKind::Failed,
            happened: "met a provider error",
            detail: found(reply, Code::ProviderError),
            retryable,
        };
    }
    if let Some(why) = &reply.refused {
        return Cause::lasting(NoticeKind::Failed, "was too large", why.clone());
    }
    let content_type = recording.head.as_ref().and_then(|head| head.header("content-type"));
    let promised_stream =
        content_type.is_some_and(|kind| kind.contains("event-stream") || kind.contains("eventstream"));
    // The first few bytes of a real stream look like nothing, or like plain text.
    let other =
        exchange.pipeline.looks_like().filter(|_| !promised_stream || recording.body.len() > "\u{feff}event:".len());
    let (happened, cause) = match (recording.close.as_ref().unwrap_or(&CloseReason::Interrupted), other) {
        (CloseReason::Stopped, _) => return Cause::lasting(NoticeKind::Stopped, "was stopped", String::new()),
        (CloseReason::Ended | CloseReason::HungUp, Some(other)) if !recording.body.starts_with(b":") => {
            let cause = format!("{} answered with {other}, not a stream. Check the base URL.", recording.sent.url);
            return Cause::lasting(NoticeKind::Misconfigured, "got no stream", cause);
        }
        (CloseReason::Unreachable { cause }, _) => {
            let cause = format!("{service} could not be reached ({cause}). Check the network and the base URL.");
            return Cause::retryable(NoticeKind::Misconfigured, "could not connect", cause);
        }
        (CloseReason::Broken { cause }, _) => ("lost its connection", broke(cause)),
        (CloseReason::HungUp, _) if reply.corrupt => ("was damaged on the way", BAD_CHECKSUM.into()),
        (
            CloseReason::Ended
            | CloseReason::HungUp
            | CloseReason::ClientLeft
            | CloseReason::NotSaved
            | CloseReason::NotDecoded,
            _,
        ) => ("lost its connection", "The stream ended before its stop reason.".into()),
        (CloseReason::Stalled { seconds, pings }, _) => {
            let what = if *pings { "Only pings" } else { "Nothing" };
            ("stalled", format!("{what} arrived for {}.", count(*seconds as usize, "second")))
        }
        (CloseReason::Cut, _) => ("lost its connection", "You cut it.".into()),
        (CloseReason::Interrupted, _) => {
            ("was interrupted", "Blockstop stopped running before the reply was saved.".into())
        }
    };
    Cause::retryable(NoticeKind::Failed, happened, cause)
}

/// The layers above the last cause of a broken body only repeat that it broke.
fn broke(chain: &str) -> String {
    match chain.rsplit(": ").next().unwrap_or(chain) {
        root if root.contains("EOF") || root.contains("end of file") => "The other side closed it early.".into(),
        root => sentence(&format!("It broke: {root}")),
    }
}

fn find(reply: &Reply, code: Code) -> Option<String> {
    reply.findings.iter().find(|finding| finding.code == code).map(|finding| finding.message.clone())
}

fn found(reply: &Reply, code: Code) -> String {
    find(reply, code).unwrap_or_default()
}

fn half_call(reply: &Reply) -> Option<&blockstop_wire::reply::Call> {
    let mut cut =
        reply.client_calls().filter(|(_, call)| call.verdict.as_ref().is_none_or(|verdict| verdict.input().is_none()));
    cut.next_back().map(|(_, call)| call)
}

fn position(reply: &Reply) -> String {
    let stopped = half_call(reply)
        .map(|call| format!("It stopped {} into {}.", count(call.raw.as_str().len(), "byte"), call.label()));
    stopped.unwrap_or_default()
}

fn effect(kind: NoticeKind, reply: &Reply, has_text: bool) -> &'static str {
    let has_calls = reply.client_calls().next().is_some();
    match (kind.keeps_text() && has_text, has_calls) {
        _ if reply.blocks.is_empty() => "Your message is saved.",
        (true, true) => "No file was changed, and only the text was kept.",
        (true, false) => "The text so far was kept.",
        (false, true) if half_call(reply).is_some() => {
            "No file was changed, and the half input is not part of this conversation."
        }
        (false, true) => "No file was changed, and none of the reply is part of this conversation.",
        (false, false) => "None of the reply is part of this conversation.",
    }
}
