//! Takes each Anthropic event out of its `chunk`.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

use crate::dialect::anthropic::decode::Messages;
use crate::dialect::{Decode, Dialect, Emit, bedrock, stray};
use crate::frame::{Container, Frame};
use crate::json::Fields;

/// Outside their binary frames, the same events count as Anthropic's.
struct Chunks(Dialect);

pub fn recognise(frame: &Frame, _: &Fields) -> Option<Box<dyn Decode>> {
    let dialect = if frame.container == Container::Binary { Dialect::BedrockInvoke } else { Dialect::Anthropic };
    let (name, _) = bedrock::named(frame)?;
    (name == "chunk" || (bedrock::is_exception(name) || name == "error") && dialect == Dialect::BedrockInvoke)
        .then(|| Box::new(Chunks(dialect)) as _)
}

/// The event in a chunk's payload. A dump made with an SDK has it decoded already.
pub fn unwrapped(payload: &str) -> Option<Vec<u8>> {
    #[derive(Deserialize)]
    struct Chunk<'a> {
        #[serde(borrow)]
        bytes: Cow<'a, str>,
    }
    let Chunk { bytes } = serde_json::from_str(payload).ok()?;
    if bytes.starts_with('{') {
        Some(bytes.into_owned().into_bytes())
    } else {
        BASE64_STANDARD.decode(bytes.as_ref()).ok()
    }
}

fn with_event<T>(frame: &Frame, payload: &str, read: impl FnOnce(&Frame) -> T) -> Option<T> {
    Some(Frame::of(&unwrapped(payload)?, None, frame.span.clone(), frame.container, read))
}

impl Decode for Chunks {
    fn dialect(&self) -> Dialect {
        self.0
    }

    fn decode(&mut self, frame: &Frame, emit: Emit) -> &'static str {
        match bedrock::named(frame) {
            Some(("chunk", payload)) => with_event(frame, payload, |event| {
                stray::note_damage(event, emit);
                Messages.decode(event, emit)
            })
            .unwrap_or_else(|| stray::lost("its chunk is not base64", emit)),
            Some((name, payload)) if bedrock::is_exception(name) => bedrock::exception(name, payload, emit),
            Some((name, _)) => stray::unknown(name, frame, emit),
            None => stray::lost("it is no chunk", emit),
        }
    }

    fn starts_at(&self, frame: &Frame) -> bool {
        bedrock::named(frame).and_then(|(_, payload)| with_event(frame, payload, |event| Messages.starts_at(event)))
            == Some(true)
    }
}
