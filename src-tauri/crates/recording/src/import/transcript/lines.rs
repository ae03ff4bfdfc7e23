//! A file's objects, one at a time, each with its place.

use std::io::{self, BufRead, BufReader, Read};

use blockstop_wire::json::Fields;
use blockstop_wire::limits;

use crate::origin::FilePlace;

pub enum Line {
    Object(Fields),
    /// It may have held part of a reply, and is damaged or too long.
    Unreadable,
    /// The file ends inside it.
    Cut,
}

pub struct Lines<R> {
    source: BufReader<R>,
    text: Vec<u8>,
    next: FilePlace,
}

impl<R: Read> Lines<R> {
    pub fn new(source: R) -> Self {
        Self {
            source: BufReader::with_capacity(64 << 10, source),
            text: Vec::new(),
            next: FilePlace { line: 1, byte: 0 },
        }
    }

    /// Passes over what is no object, such as a prompt or a blank line.
    pub fn read(&mut self) -> io::Result<Option<(FilePlace, Line)>> {
        loop {
            let place = self.next;
            self.text.clear();
            if !self.take_line()? {
                return Ok(None);
            }
            if self.text.trim_ascii_end() == b"{" {
                self.take_indented()?;
            }
            if !self.text.trim_ascii_start().starts_with(b"{") {
                continue;
            }
            let text = String::from_utf8_lossy(&self.text);
            if let Ok(object) = serde_json::from_str(&text) {
                return Ok(Some((place, Line::Object(object))));
            }
            let may_be_reply = ["\"assistant\"", "_call\"", "\"stream_event\""].iter().any(|word| text.contains(word));
            if self.text.len() < limits::EVENT_BYTES && self.source.fill_buf()?.trim_ascii().is_empty() {
                return Ok(Some((place, Line::Cut)));
            } else if may_be_reply {
                return Ok(Some((place, Line::Unreadable)));
            }
        }
    }

    /// The rest of an object that was spread over lines, as `jq` prints it.
    fn take_indented(&mut self) -> io::Result<()> {
        while let Some(&first) = self.source.fill_buf()?.first().filter(|first| **first != b'{') {
            self.take_line()?;
            if first == b'}' {
                break;
            }
        }
        Ok(())
    }

    /// Adds a line to the text, as far as the limit. Returns whether there was one.
    fn take_line(&mut self) -> io::Result<bool> {
        let room = limits::EVENT_BYTES.saturating_sub(self.text.len());
        let mut length = self.source.by_ref().take(room as u64).read_until(b'\n', &mut self.text)?;
        if length == room && (room == 0 || !self.text.ends_with(b"\n")) {
            length += self.source.skip_until(b'\n')?;
        }
        self.next.line = self.next.line.saturating_add(1);
        self.next.byte = self.next.byte.saturating_add(length as u32);
        Ok(length > 0)
    }
}
