//! The form in which a request wants its reply, for whatever stands in for a provider.

use crate::dialect::{Dialect, InputTransport, Ping, ReplyWriter};
use crate::event::Event;
use crate::frame::{Container, write};
use crate::read_request::SentRequest;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AnswerForm {
    /// That of the path.
    pub dialect: Dialect,
    /// That of the events, which differs only for another model family's inside InvokeModel.
    events: Dialect,
    pub is_streamed: bool,
    /// A client that has not asked for token counts may not expect the event that holds them.
    pub counts_tokens: bool,
}

impl AnswerForm {
    pub fn of(path: &str, request: &SentRequest) -> Self {
        let dialect = Dialect::for_path(path).unwrap_or(request.dialect);
        let events = if dialect == Dialect::BedrockInvoke { request.dialect } else { dialect };
        let is_streamed = (dialect.api().replies.is_streamed)(path, &request.members);
        let counts_tokens = !is_streamed || (events.api().replies.counts_tokens)(&request.members);
        Self { dialect, events, is_streamed, counts_tokens }
    }

    pub fn content_type(self) -> &'static str {
        match self.dialect.api().container {
            _ if !self.is_streamed => Container::Json.content_type(),
            Container::Json => write::JSON_LINES,
            container => container.content_type(),
        }
    }

    pub fn inputs(self) -> InputTransport {
        self.events.api().replies.inputs
    }

    pub fn writer(self) -> ReplyWriter {
        self.events.reply_writer_within(self.dialect)
    }

    /// The body for a request that does not stream. An input that such a body has no way to carry becomes `{}`.
    pub fn whole(self, events: &[Event]) -> Vec<u8> {
        (self.events.api().replies.whole)(events).text().into()
    }

    /// `None` in an API that has no pings.
    pub fn ping(self) -> Option<Vec<u8>> {
        match self.events.api().replies.ping? {
            Ping::Event(event) => Some((self.dialect.api().framed)(event)),
            Ping::SseComment => (self.dialect.api().container == Container::Sse).then(|| write::sse_comment("ping")),
        }
    }

    /// The frame that says that the provider is overloaded.
    pub fn overloaded(self) -> Vec<u8> {
        let api = self.dialect.api();
        (api.framed)(api.overloaded)
    }
}
