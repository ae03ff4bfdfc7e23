//! The frames of one chunk, found but not yet read, so that finding and reading can be done on different threads.

use std::ops::Range;

use super::{Broken, Container, Frame, Framer, Progress};

pub struct Batch {
    pub chunk: Vec<u8>,
    /// The names and the data, end to end.
    text: String,
    frames: Vec<Held>,
    outcome: (Result<(), Broken>, Progress),
}

struct Held {
    name: Option<Range<usize>>,
    data: Range<usize>,
    span: Range<usize>,
    damaged: bool,
    container: Container,
}

impl Framer {
    pub fn batch(&mut self, chunk: Vec<u8>) -> Batch {
        let (mut text, mut frames) = (String::with_capacity(chunk.len()), Vec::with_capacity(chunk.len() / 64));
        let mut hold = |more: &str| {
            text.push_str(more);
            text.len() - more.len()..text.len()
        };
        let framed = self.push(&chunk, &mut |&Frame { name, data, ref span, damaged, container }| {
            frames.push(Held { name: name.map(&mut hold), data: hold(data), span: span.clone(), damaged, container });
        });
        Batch { chunk, text, frames, outcome: (framed, self.progress()) }
    }
}

impl Batch {
    /// Does what the framer would have done.
    pub(crate) fn replay(&self, emit: &mut dyn FnMut(&Frame)) -> (Result<(), Broken>, Progress) {
        for &Held { ref name, ref data, ref span, damaged, container } in &self.frames {
            let (name, data) = (name.clone().map(|name| &self.text[name]), &self.text[data.clone()]);
            emit(&Frame { name, data, span: span.clone(), damaged, container });
        }
        self.outcome
    }
}
