//! Finds each top-level JSON object in JSON Lines, an array, or a single pretty-printed body.
//!
//! It only counts brackets, so that a dump of any size is read once and one broken line costs one
//! event. Whether an object is well formed is for the dialect's parser to say.

use super::{Broken, Container, Frame, check_size};

#[derive(Default)]
pub struct Values {
    object: Vec<u8>,
    start: usize,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Values {
    /// Returns how many bytes it used: fewer than given if something other than JSON follows.
    pub fn push(&mut self, bytes: &[u8], offset: usize, emit: &mut impl FnMut(&Frame)) -> Result<usize, Broken> {
        let mut from = 0;
        for (at, &byte) in bytes.iter().enumerate() {
            if self.depth == 0 {
                match byte {
                    b'{' => (from, self.start) = (at, offset + at),
                    b'[' | b']' | b',' | b' ' | b'\t' | b'\r' | b'\n' => continue,
                    _ => return Ok(at),
                }
            }
            if self.ends_with(byte) {
                check_size(offset + at + 1 - self.start)?;
                self.object.extend_from_slice(&bytes[from..=at]);
                Frame::of(&self.object, None, self.start..offset + at + 1, Container::Json, &mut *emit);
                self.object.clear();
            }
        }
        if self.depth > 0 {
            check_size(offset + bytes.len() - self.start)?;
            self.object.extend_from_slice(&bytes[from..]);
        }
        Ok(bytes.len())
    }

    fn ends_with(&mut self, byte: u8) -> bool {
        match (self.in_string, byte) {
            // No string spans lines, so this line was truncated.
            (true, b'\n') => (self.depth, self.in_string, self.escaped) = (0, false, false),
            (true, _) if self.escaped => self.escaped = false,
            (true, b'\\') => self.escaped = true,
            (_, b'"') => self.in_string = !self.in_string,
            (false, b'{') => self.depth += 1,
            (false, b'}') => self.depth -= 1,
            _ => {}
        }
        self.depth == 0
    }

    pub fn unfinished(&self) -> Option<usize> {
        (self.depth > 0).then_some(self.start)
    }
}
