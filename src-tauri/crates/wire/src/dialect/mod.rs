//! The list of dialects. Each has a folder of the same shape, and is named nowhere else.

mod anthropic;

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::event::{Event, ProviderError};
use crate::frame::Frame;
use crate::history::Entry;
use crate::request::{Extra, Prompt, Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Dialect {
    Anthropic,
}

/// The service that a dialect comes from.
pub struct Vendor {
    pub name: &'static str,
    pub base_url: &'static str,
    pub key_variable: &'static str,
    pub model: &'static str,
}

impl Dialect {
    pub const ALL: [Self; 1] = [Self::Anthropic];

    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
        }
    }

    pub fn vendor(self) -> &'static Vendor {
        match self {
            Self::Anthropic => &anthropic::VENDOR,
        }
    }

    pub fn encode(prompt: &Prompt) -> Request {
        match prompt.dialect {
            Self::Anthropic => anthropic::encode(prompt),
        }
    }

    /// The headers that carry a key to `host`.
    pub fn key_headers(self, key: &str, host: &str) -> Vec<(&'static str, String)> {
        match self {
            Self::Anthropic => anthropic::key_headers(key, host),
        }
    }

    /// Reads the body of an HTTP error.
    pub fn read_error(self, body: &str) -> Option<ProviderError> {
        match self {
            Self::Anthropic => anthropic::read_error(body),
        }
    }

    /// Which of the extras that were sent a rejection blames.
    pub fn blamed_extra(self, message: &str, sent: &[Extra]) -> Option<Extra> {
        match self {
            Self::Anthropic => anthropic::blamed_extra(message, sent),
        }
    }

    /// Whether this model can be made to call a tool.
    pub fn can_force_tools(self, model: &str) -> bool {
        match self {
            Self::Anthropic => anthropic::can_force_tools(model),
        }
    }

    pub(crate) fn can_replay(self, entry: &Entry) -> bool {
        match self {
            Self::Anthropic => anthropic::can_replay(entry),
        }
    }
}

impl FromStr for Dialect {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|dialect| dialect.name() == name);
        known.ok_or_else(|| format!("the dialects are: {}", Self::ALL.map(Self::name).join(", ")))
    }
}

/// Turns one response's frames into events.
pub(crate) enum Decoder {
    Anthropic,
}

impl Decoder {
    pub fn recognising(frame: &Frame) -> Option<Self> {
        anthropic::recognises(frame).then_some(Self::Anthropic)
    }

    pub fn dialect(&self) -> Dialect {
        match self {
            Self::Anthropic => Dialect::Anthropic,
        }
    }

    /// Whether a response begins with this frame.
    pub fn starts_at(&self, frame: &Frame) -> bool {
        match self {
            Self::Anthropic => anthropic::starts_at(frame),
        }
    }

    /// Returns what the frame was, for the list of events.
    pub fn decode(&mut self, frame: &Frame, emit: &mut dyn FnMut(Event)) -> &'static str {
        match self {
            Self::Anthropic => anthropic::decode(frame, emit),
        }
    }
}
