//! Takes each event out of its `chunk`, and hands it to the decoder for the model's family.

use crate::dialect::anthropic::decode::MessagesDecoder;
use crate::dialect::api::{Decode, Emit};
use crate::dialect::{anthropic, bedrock, bedrock_converse, openai_chat, unknown_frames};
use crate::event::{Event, FrameLabel};
use crate::frame::{Container, Frame};
use crate::json::{Fields, member};

struct Chunks {
    dumped: bool,
    family: Family,
}

enum Family {
    /// No chunk has shown it yet.
    Unknown,
    Claude(MessagesDecoder),
    Other(Box<dyn Decode>),
}

/// Stands in for the decoder of a format that has none.
#[derive(Default)]
struct Undecoded {
    is_said: bool,
}

/// A family whose own format is not decoded, with members that its events or whole bodies have all at once.
const FORMATS: [(&str, &[&str]); 5] = [
    ("Amazon Titan's", &["outputText"]),
    ("Amazon Titan's", &["results", "inputTextTokenCount"]),
    ("Llama's", &["generation", "generation_token_count"]),
    ("AI21's", &["completions", "prompt"]),
    ("Claude's older", &["completion", "stop_reason"]),
];

fn format_of(fields: &Fields) -> Option<&'static str> {
    let outputs = member::<Vec<Fields>>(fields, "outputs").unwrap_or_default();
    if outputs.first().is_some_and(|output| output.contains_key("text") && output.contains_key("stop_reason")) {
        return Some("Mistral's");
    }
    FORMATS.iter().find(|(_, keys)| keys.iter().all(|key| fields.contains_key(*key))).map(|(name, _)| *name)
}

pub fn recognise(frame: &Frame, fields: &Fields) -> Option<Box<dyn Decode>> {
    let dumped = frame.container != Container::Binary;
    let family = match bedrock::named(frame) {
        Some(("chunk", payload)) => with_event(frame, payload, |event| Family::of(event, dumped)),
        Some((name, _)) if !dumped && (bedrock::is_exception(name) || name == "error") => None,
        _ if frame.container == Container::Json && format_of(fields).is_some() => {
            return Some(Box::new(Undecoded::default()));
        }
        _ => return None,
    };
    Some(Box::new(Chunks { dumped, family: family.unwrap_or(Family::Unknown) }))
}

fn with_event<T>(frame: &Frame, payload: &str, read: impl FnOnce(&Frame) -> T) -> Option<T> {
    Some(Frame::of(&bedrock::unwrap_chunk(payload)?, None, frame.span.clone(), frame.container, read))
}

impl Family {
    fn of(event: &Frame, dumped: bool) -> Self {
        let fields = event.fields();
        let choices = member::<Vec<Fields>>(&fields, "choices");
        if fields.is_empty() || event.damaged {
            Self::Unknown
        } else if let Some(nova) = bedrock_converse::decode::for_nova(event, dumped) {
            Self::Other(nova)
        } else if choices.is_some_and(|choices| choices.iter().all(|choice| choice.contains_key("delta"))) {
            Self::Other(openai_chat::decode::without_done())
        } else if fields.contains_key("type") && format_of(&fields).is_none() {
            Self::Claude(MessagesDecoder::default())
        } else {
            Self::Other(Box::new(Undecoded::default()))
        }
    }

    fn decode(&mut self, event: &Frame, dumped: bool, emit: Emit) -> FrameLabel {
        if matches!(self, Self::Unknown) {
            *self = Self::of(event, dumped);
        }
        unknown_frames::note_damage(event, emit);
        match self {
            Self::Unknown => MessagesDecoder::default().decode(event, emit),
            Self::Claude(decoder) => decoder.decode(event, emit),
            Self::Other(decoder) => decoder.decode(event, emit),
        }
    }
}

impl Decode for Chunks {
    /// Outside their binary frames, Claude's events count as Anthropic's.
    fn counts_as(&self) -> Option<&'static str> {
        (self.dumped && !matches!(self.family, Family::Other(_))).then_some(anthropic::API.name)
    }

    fn decode(&mut self, frame: &Frame, emit: Emit) -> FrameLabel {
        match bedrock::named(frame) {
            Some(("chunk", payload)) => {
                with_event(frame, payload, |event| self.family.decode(event, self.dumped, emit))
                    .unwrap_or_else(|| unknown_frames::lost("its chunk is not base64", emit))
            }
            Some((name, payload)) if bedrock::is_exception(name) => bedrock::exception(name, payload, emit),
            Some((name, _)) => unknown_frames::unknown(name, frame, emit),
            None => unknown_frames::lost("it is no chunk", emit),
        }
    }

    fn starts_at(&self, frame: &Frame) -> bool {
        let starts = |event: &Frame| match &self.family {
            Family::Other(decoder) => decoder.starts_at(event),
            Family::Unknown | Family::Claude(_) => MessagesDecoder::default().starts_at(event),
        };
        bedrock::named(frame).and_then(|(_, payload)| with_event(frame, payload, starts)) == Some(true)
    }

    fn needs_no_terminator(&self) -> bool {
        matches!(&self.family, Family::Other(decoder) if decoder.needs_no_terminator())
    }
}

impl Decode for Undecoded {
    fn decode(&mut self, frame: &Frame, emit: Emit) -> FrameLabel {
        if std::mem::replace(&mut self.is_said, true) {
            emit(Event::Progress);
        } else {
            let whose = format_of(&frame.fields()).unwrap_or("its model's own");
            emit(unknown_frames::not_decoded(&format!("in {whose} format"), frame.data));
        }
        FrameLabel::event("not decoded")
    }

    fn starts_at(&self, _: &Frame) -> bool {
        false
    }
}
