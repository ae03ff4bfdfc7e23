//! Splits a Responses socket into exchanges. Each is queued as the POST and the event stream that it would have been
//! over HTTP, under the handshake's headers, so nothing after the queue has to know about sockets.

use std::collections::VecDeque;

use blockstop_recording::arrival::Arrival;
use blockstop_recording::recording::CloseReason;
use blockstop_wire::dialect::responses_socket::{Envelope, MessageKind, starts_like_request};
use blockstop_wire::frame::{Container, write};
use http::{HeaderMap, HeaderValue, Method, header};
use url::Url;

use super::messages::Message;
use crate::listeners::tap::backlog::BacklogShare;
use crate::listeners::tap::queue::{CopiedEvent, ExchangeCopier, Queue};

/// Past this many requests without an answer, more are left out.
const MOST_OPEN: usize = 4096;
const UNREADABLE: &str = "the WebSocket's frames could not be read";

pub struct Handshake {
    pub url: Url,
    pub sent: HeaderMap,
    pub answered: HeaderMap,
}

pub struct ResponsesSocket {
    queue: Queue,
    handshake: Handshake,
    /// In the order in which they were asked for.
    open: VecDeque<OpenResponse>,
    /// The input that the server may go on with unasked.
    steer: Option<(String, Option<BacklogShare>)>,
    /// The response that an error has just ended. Its last event may still follow.
    failed: Option<String>,
    is_over: bool,
}

struct OpenResponse {
    copier: ExchangeCopier,
    lane: Lane,
    id: Option<String>,
    progress: Progress,
}

enum Lane {
    Known(Option<String>),
    /// Its request was left out.
    Unknown,
}

#[derive(PartialEq)]
enum Progress {
    Waiting,
    Streaming,
    /// A message was left out that may have been its last event.
    LeftOut,
}

impl ResponsesSocket {
    pub fn new(queue: Queue, handshake: Handshake) -> Self {
        Self { queue, handshake, open: VecDeque::new(), steer: None, failed: None, is_over: false }
    }

    pub fn client_sent(&mut self, message: Message) {
        match message {
            Message::Whole(bytes, share) => {
                let text = String::from_utf8_lossy_owned(bytes);
                let Envelope { kind, lane, .. } = Envelope::of(&text);
                match kind {
                    MessageKind::Request => self.begin(Ok(&text), Lane::Known(lane)),
                    MessageKind::Steer => self.steer = Some((text, share)),
                    _ => {}
                }
            }
            Message::LeftOut { start, why } if starts_like_request(&start) => self.begin(Err(why), Lane::Unknown),
            Message::LeftOut { .. } => {}
            Message::Close(_) => self.end_all(&CloseReason::ClientLeft),
            Message::Unreadable => self.give_up(),
        }
    }

    pub fn server_sent(&mut self, message: Message) {
        match message {
            Message::Whole(bytes, _share) => self.take_event(&String::from_utf8_lossy_owned(bytes)),
            Message::LeftOut { why, .. } => self.leave_out_current(why),
            Message::Close(payload) => self.end_all(&CloseReason::Broken { cause: describe_close(&payload) }),
            Message::Unreadable => self.give_up(),
        }
    }

    /// Nothing is recorded afterwards.
    pub fn end_all(&mut self, close: &CloseReason) {
        self.is_over = true;
        self.open.drain(..).for_each(|open| open.copier.end_with(CopiedEvent::End(close.clone())));
    }

    fn give_up(&mut self) {
        self.is_over = true;
        self.open.drain(..).for_each(|open| open.copier.end_with(CopiedEvent::LeftOut(UNREADABLE)));
    }

    fn begin(&mut self, body: Result<&str, &'static str>, lane: Lane) {
        if self.is_over {
            return;
        }
        if self.open.len() >= MOST_OPEN {
            return self.queue.miss();
        }
        let copier = self.queue.open(&Method::POST, &self.handshake.url, &self.handshake.sent);
        match body {
            Ok(body) => copier.upload(body.as_bytes(), body.len()),
            Err(why) => copier.leave_out_body(why),
        }
        copier.begin();
        self.open.push_back(OpenResponse { copier, lane, id: None, progress: Progress::Waiting });
    }

    fn take_event(&mut self, text: &str) {
        let event = Envelope::of(text);
        if event.kind == MessageKind::LastEvent && event.response_id.is_some() && event.response_id == self.failed {
            return;
        }
        if event.kind == MessageKind::FirstEvent {
            self.make_way_for(&event);
        }
        let Some(at) = self.owner_of(&event) else { return };
        let open = &mut self.open[at];
        if open.progress == Progress::Waiting && event.kind == MessageKind::Other {
            return;
        }
        open.copy(&event, text, &self.handshake.answered);
        if matches!(event.kind, MessageKind::LastEvent | MessageKind::Error(_))
            && let Some(ended) = self.open.remove(at)
        {
            ended.copier.end_with(CopiedEvent::End(CloseReason::Ended));
            if event.kind != MessageKind::LastEvent {
                self.failed = ended.id;
            }
        }
    }

    /// Sees to it that a response which begins has an exchange of its own.
    fn make_way_for(&mut self, first: &Envelope) {
        if let Some(at) = self.owner_of(first).filter(|at| self.open[*at].progress == Progress::LeftOut) {
            self.open.remove(at);
        }
        if self.owner_of(first).is_none() {
            let steer = self.steer.take();
            let body = steer.as_ref().map(|(text, _)| text.as_str()).ok_or("it was not seen on the WebSocket");
            self.begin(body, Lane::Known(first.lane.clone()));
        }
    }

    fn owner_of(&self, event: &Envelope) -> Option<usize> {
        let in_lane = self.open.iter().position(|open| match &open.lane {
            Lane::Known(lane) => *lane == event.lane,
            Lane::Unknown => true,
        });
        // A server that knows no lanes answers all requests in turn.
        in_lane.or((event.lane.is_none() && !self.open.is_empty()).then_some(0))
    }

    /// The message may have belonged to any response that is under way, or else to the next.
    fn leave_out_current(&mut self, why: &'static str) {
        let has_begun = self.open.iter().any(|open| open.progress != Progress::Waiting);
        for (at, open) in self.open.iter_mut().enumerate() {
            if open.progress == Progress::Streaming || !has_begun && at == 0 {
                open.copier.end_with(CopiedEvent::LeftOut(why));
                open.progress = Progress::LeftOut;
            }
        }
    }
}

impl OpenResponse {
    fn copy(&mut self, event: &Envelope, text: &str, headers: &HeaderMap) {
        let refusal = match (&self.progress, event.kind) {
            (Progress::Waiting, MessageKind::Error(status)) => status,
            _ => None,
        };
        if self.progress == Progress::Waiting {
            let (mut headers, container) =
                (headers.clone(), if refusal.is_some() { Container::Json } else { Container::Sse });
            headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(container.content_type()));
            self.copier.download(&Arrival::Head { status: refusal.unwrap_or(200), headers });
            (self.progress, self.lane) = (Progress::Streaming, Lane::Known(event.lane.clone()));
        }
        self.id = self.id.take().or_else(|| event.response_id.clone());
        let chunk = match event.kind {
            _ if refusal.is_some() => text.as_bytes().to_vec(),
            MessageKind::Other => write::sse_comment(text),
            _ => write::sse(event.name.as_deref(), text),
        };
        self.copier.download(&Arrival::Chunk(chunk.into()));
    }
}

fn describe_close(payload: &[u8]) -> String {
    let Some((code, reason)) = payload.split_first_chunk() else { return "the server closed the WebSocket".into() };
    let said = if reason.is_empty() { String::new() } else { format!(" ({})", String::from_utf8_lossy(reason)) };
    format!("the server closed the WebSocket with code {}{said}", u16::from_be_bytes(*code))
}
