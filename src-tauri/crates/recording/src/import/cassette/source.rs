//! Feeds a file to the YAML parser, and keeps the text that the parser has been given but has not yet reported on.
//!
//! The parser counts characters, so each character of the file is fed as exactly one.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, Read};
use std::rc::Rc;

use crate::origin::FilePlace;

/// A line that is longer than this is read in parts.
const PART_BYTES: usize = 64 << 10;
/// The longest stretch with no event, which is to say the longest scalar.
const SCALAR_BYTES: usize = 256 << 20;
/// JSON may hold control characters that YAML forbids. They pass the parser as private characters from here up.
const STAND_INS: u32 = 0x10_fd00;

#[derive(Default)]
pub struct Window {
    text: String,
    /// How much of `text` lies before the cursor.
    passed: usize,
    /// How many characters the parser was fed before the cursor.
    index: usize,
    /// Where the cursor is.
    place: FilePlace,
    /// The line on which the parser starts.
    first_line: u32,
    /// The number of the line that is being read, and of the last one that was not blank.
    line: u32,
    last_line: u32,
    ends_with_line: bool,
    has_stand_ins: bool,
    pub end: Option<SourceEnd>,
}

pub enum SourceEnd {
    File,
    Failed(io::Error),
    ScalarTooLong,
}

impl Window {
    pub fn place(&self) -> FilePlace {
        self.place
    }

    pub fn first_line(&self) -> u32 {
        self.first_line
    }

    pub fn last_line(&self) -> u32 {
        self.last_line
    }

    /// Whether the last thing that was read is the end of a line.
    pub fn ends_with_line(&self) -> bool {
        self.ends_with_line
    }

    /// Whether no key or value follows the cursor, though the signs that open one may.
    pub fn is_at_end(&self) -> bool {
        let is_empty = |line: &str| {
            line.trim_start().starts_with('#')
                || is_beside_cassette(line.trim_end())
                || line.split_whitespace().all(|word| word.starts_with([':', '|', '>', '!']) || word == "...")
        };
        self.end.is_some() && self.rest().lines().all(is_empty)
    }

    pub fn rest(&self) -> &str {
        &self.text[self.passed..]
    }

    /// Moves the cursor on to one of the parser's positions, and returns the text that it passed.
    pub fn advance(&mut self, index: usize) -> &str {
        if self.passed > PART_BYTES && self.passed > self.text.len() / 2 {
            self.text.drain(..std::mem::take(&mut self.passed));
        }
        let (rest, chars) = (&self.text[self.passed..], index.saturating_sub(self.index));
        let passed = &rest[..rest.char_indices().nth(chars).map_or(rest.len(), |(at, _)| at)];
        self.place = after(self.place, passed.as_bytes());
        self.passed += passed.len();
        self.index += chars;
        passed
    }

    /// A scalar's value with the characters that the file has.
    pub fn restore(&self, value: Cow<str>) -> String {
        let original = |fed: char| (fed as u32).checked_sub(STAND_INS).and_then(char::from_u32);
        if self.has_stand_ins {
            value.chars().map(|fed| original(fed).filter(|char| is_forbidden(*char)).unwrap_or(fed)).collect()
        } else {
            value.into_owned()
        }
    }
}

/// The place that follows `text`, which starts at `place`.
pub fn after(place: FilePlace, text: &[u8]) -> FilePlace {
    let lines = memchr::memchr_iter(b'\n', text).count();
    FilePlace { line: place.line.saturating_add(lines as u32), byte: place.byte.saturating_add(text.len() as u32) }
}

fn is_forbidden(char: char) -> bool {
    char.is_control() && !matches!(char, '\t' | '\n' | '\r' | '\u{85}')
}

pub struct Source<R> {
    reader: BufReader<R>,
    window: Rc<RefCell<Window>>,
    /// What the parser is fed of the current line, and how much of it has gone.
    line: String,
    fed: usize,
    /// By how many spaces the whole cassette is indented, as it is in a block of Markdown.
    indent: Option<usize>,
}

impl<R: Read> Source<R> {
    /// The first `start` bytes are passed over.
    pub fn open(text: R, start: usize) -> io::Result<(Self, Rc<RefCell<Window>>)> {
        let mut reader = BufReader::with_capacity(PART_BYTES, text);
        let mut top = vec![0; start];
        reader.read_exact(&mut top)?;
        let place = after(FilePlace { line: 1, byte: 0 }, &top);
        let window =
            Rc::new(RefCell::new(Window { place, first_line: place.line, line: place.line, ..Window::default() }));
        Ok((Self { reader, window: window.clone(), line: String::new(), fed: 0, indent: None }, window))
    }

    fn read_line(&mut self) -> Result<(), SourceEnd> {
        let starts_line = self.line.is_empty() || self.line.ends_with('\n');
        let line = String::from_utf8_lossy_owned(self.read_part().map_err(SourceEnd::Failed)?);
        let mut window = self.window.borrow_mut();
        if line.is_empty() {
            return Err(SourceEnd::File);
        }
        if window.rest().len() > SCALAR_BYTES {
            return Err(SourceEnd::ScalarTooLong);
        }
        window.text.push_str(&line);
        if !line.trim_start().is_empty() {
            window.last_line = window.line;
        }
        window.ends_with_line = line.ends_with('\n');
        window.line += u32::from(window.ends_with_line);
        (self.line, self.fed) = (line, 0);
        if self.line.contains(is_forbidden) {
            window.has_stand_ins = true;
            let stand_in = |char: char| char::from_u32(STAND_INS + char as u32).filter(|_| is_forbidden(char));
            self.line = self.line.chars().map(|char| stand_in(char).unwrap_or(char)).collect();
        }
        if starts_line {
            let spaces = self.line.len() - self.line.trim_start_matches(' ').len();
            let (indent, rest) = (*self.indent.get_or_insert(spaces), self.line[spaces..].trim_end());
            if spaces == indent && rest == "---" {
                self.line.replace_range(..spaces + 3, &format!("---{:spaces$}", ""));
            } else if spaces == 0 && is_beside_cassette(rest) {
                self.line.replace_range(..self.line.ceil_char_boundary(1), "#");
            }
        }
        Ok(())
    }

    /// To the end of the line or, in a long one, of a character.
    fn read_part(&mut self) -> io::Result<Vec<u8>> {
        let mut part = Vec::new();
        self.reader.by_ref().take(PART_BYTES as u64).read_until(b'\n', &mut part)?;
        while (PART_BYTES..PART_BYTES + 3).contains(&part.len())
            && let Some(&byte @ 0x80..0xc0) = self.reader.fill_buf()?.first()
        {
            part.push(byte);
            self.reader.consume(1);
        }
        Ok(part)
    }
}

/// Whether a line is a fence of Markdown or a shell's prompt, as a copy often has below the cassette.
fn is_beside_cassette(line: &str) -> bool {
    let is_yaml = line.starts_with(['-', '{', '}', '"', '\'']) || line.contains(": ");
    line.starts_with("```") || !is_yaml && (line.starts_with('$') || line.ends_with(['$', '%', '>', '#', '❯']))
}

impl<R: Read> Iterator for Source<R> {
    type Item = char;

    fn next(&mut self) -> Option<char> {
        if self.fed == self.line.len()
            && let Err(end) = self.read_line()
        {
            self.window.borrow_mut().end.get_or_insert(end);
            return None;
        }
        self.line[self.fed..].chars().next().inspect(|char| self.fed += char.len_utf8())
    }
}
