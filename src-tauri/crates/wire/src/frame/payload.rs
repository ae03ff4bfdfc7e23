//! What every container yields: one event's payload, or the reason why there are no more.

use std::borrow::Cow;
use std::ops::Range;

use crate::json::{Fields, Json, member};
use crate::limits;

/// One event's payload.
#[derive(Debug)]
pub struct Frame<'a> {
    /// The name that the container gave it, if any.
    pub name: Option<&'a str>,
    pub data: &'a str,
    /// Where it lies in the body.
    pub span: Range<usize>,
    /// It held bytes that are not UTF-8, which `data` shows as U+FFFD.
    pub damaged: bool,
    pub container: Container,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Container {
    Sse,
    /// A dump of events, or one whole body.
    Json,
    Binary,
}

impl Container {
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Sse => "text/event-stream",
            Self::Json => "application/json",
            Self::Binary => "application/vnd.amazon.eventstream",
        }
    }
}

impl Frame<'_> {
    /// Hands `read` the frame that holds these bytes.
    pub(crate) fn of<T>(
        bytes: &[u8],
        name: Option<&str>,
        span: Range<usize>,
        container: Container,
        read: impl FnOnce(&Frame) -> T,
    ) -> T {
        let (data, damaged) = as_text(bytes);
        read(&Frame { name, data: &data, span, damaged, container })
    }

    /// One event of a dump, on its own.
    pub(crate) fn dumped(json: &str) -> Frame<'_> {
        Frame { name: None, data: json, span: 0..json.len(), damaged: false, container: Container::Json }
    }

    /// Its members; none if it is no JSON object.
    pub(crate) fn fields(&self) -> Fields {
        serde_json::from_str(self.data).unwrap_or_default()
    }

    /// What it says it is, even if the rest of it is not as expected.
    pub(crate) fn kind(&self) -> Option<String> {
        let fields = self.fields();
        let error = member::<Json>(&fields, "error").map(|_| "error");
        let whole_error = member::<String>(&fields, "object").filter(|object| object == "error");
        whole_error.or(member(&fields, "type")).or(self.name.or(error).map(str::to_owned))
    }
}

/// With whether anything had to be replaced. Checking first is the faster way for valid text.
pub fn as_text(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    simdutf8::basic::from_utf8(bytes)
        .map_or_else(|_| (String::from_utf8_lossy(bytes), true), |text| (text.into(), false))
}

/// Why no more frames can be read.
#[derive(Clone, Copy, Debug)]
pub enum FramingError {
    /// An event grew past [`limits::EVENT_BYTES`].
    TooLarge,
    Checksum,
}

pub fn check_size(bytes: usize) -> Result<(), FramingError> {
    if bytes > limits::EVENT_BYTES { Err(FramingError::TooLarge) } else { Ok(()) }
}
