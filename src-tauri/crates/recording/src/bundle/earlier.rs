//! The requests of a file that later ones may repeat. The writer and the reader keep the same ones, under the same
//! limits, so whatever is written can be read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The most that is kept at once, and that one request repeats.
pub const KEPT_BYTES: usize = 256 << 20;
/// Beyond [`KEPT_BYTES`], a file repeats at most this many bytes for each that it writes out.
const REPEATS_A_BYTE: usize = 1000;

#[derive(Clone, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "a request_body must be a string, or a list of strings and [recording, start, end, length]"
)]
pub enum RequestText {
    Whole(String),
    Parts(Vec<RequestPart>),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum RequestPart {
    New(String),
    /// A recording's position in the file, and where the bytes start and end in its request. Last is that
    /// request's length, which gives it away if someone has edited or removed it.
    Repeated(usize, usize, usize, usize),
}

#[derive(Debug, thiserror::Error)]
pub enum RepeatError {
    #[error("its request repeats a part that no earlier request has, so one was edited or removed")]
    Missing,
    #[error("its requests repeat more than the limit allows")]
    TooMuch,
}

#[derive(Default)]
pub struct EarlierRequests {
    /// By their recordings' positions.
    kept: BTreeMap<usize, String>,
    kept_bytes: usize,
    count: usize,
    written_bytes: usize,
    repeated_bytes: usize,
}

impl Default for RequestText {
    fn default() -> Self {
        Self::Whole(String::new())
    }
}

impl RequestText {
    pub(super) fn repeated_bytes(&self) -> usize {
        let Self::Parts(parts) = self else { return 0 };
        parts.iter().fold(0, |sum: usize, part| match part {
            RequestPart::New(_) => sum,
            RequestPart::Repeated(_, start, end, _) => sum.saturating_add(end.saturating_sub(*start)),
        })
    }
}

impl EarlierRequests {
    /// The next recording's request.
    pub fn read(&mut self, text: RequestText, forget: &[usize]) -> Result<String, RepeatError> {
        let repeated = text.repeated_bytes();
        let request = self.join(text)?;
        for &position in forget {
            self.forget(position);
        }
        if self.kept_bytes > KEPT_BYTES {
            return Err(RepeatError::TooMuch);
        }
        self.keep(request.clone(), repeated);
        Ok(request)
    }

    pub fn join(&self, text: RequestText) -> Result<String, RepeatError> {
        if !self.allows(&text) {
            return Err(RepeatError::TooMuch);
        }
        let parts = match text {
            RequestText::Whole(request) => return Ok(request),
            RequestText::Parts(parts) => parts,
        };
        let texts = parts.iter().map(|part| match *part {
            RequestPart::New(ref text) => Some(text.as_str()),
            RequestPart::Repeated(position, start, end, length) => {
                self.get(position).filter(|request| request.len() == length)?.get(start..end)
            }
        });
        Ok(texts.collect::<Option<Vec<_>>>().ok_or(RepeatError::Missing)?.concat())
    }

    pub(super) fn allows(&self, text: &RequestText) -> bool {
        let repeated = text.repeated_bytes();
        repeated <= KEPT_BYTES && self.repeated_bytes + repeated <= KEPT_BYTES + REPEATS_A_BYTE * self.written_bytes
    }

    pub(super) fn get(&self, position: usize) -> Option<&str> {
        self.kept.get(&position).map(String::as_str)
    }

    pub(super) fn next_position(&self) -> usize {
        self.count
    }

    /// The oldest, if more than `bytes` are kept.
    pub(super) fn oldest_beyond(&self, bytes: usize) -> Option<usize> {
        self.kept.keys().next().copied().filter(|_| self.kept_bytes > bytes)
    }

    pub(super) fn keep(&mut self, request: String, repeated: usize) {
        self.written_bytes += request.len() - repeated;
        self.repeated_bytes += repeated;
        self.kept_bytes += request.len();
        self.kept.insert(self.count, request);
        self.count += 1;
    }

    /// Returns whether it was kept.
    pub(super) fn forget(&mut self, position: usize) -> bool {
        self.kept.remove(&position).inspect(|request| self.kept_bytes -= request.len()).is_some()
    }
}
