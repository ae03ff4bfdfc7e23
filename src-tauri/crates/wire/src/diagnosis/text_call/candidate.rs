//! A stretch of text that is shaped like a call. Whether it was meant as one is decided later.

use std::ops::Range;

/// Of each kind, only so many in one text are looked at, since each may cost a pass over the rest.
pub const MOST_CANDIDATES: usize = 32;

pub struct Candidate<'a> {
    /// For a call that never closes, it runs to the end of the text.
    pub span: Range<usize>,
    pub is_closed: bool,
    pub name: Option<&'a str>,
    /// Follows "written in the text".
    pub form: &'static str,
    pub shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// A family's markup, which no ordinary text has.
    Markup,
    /// The same without the tag that opens it.
    OpenerMissing,
    /// The same without its special tokens.
    TokensStripped,
    /// JSON or code that few things but a call look like.
    Likely,
    /// JSON or code that is a call only if it names an offered tool.
    Possible,
}

impl<'a> Candidate<'a> {
    pub fn new(
        text: &str,
        start: usize,
        end: Option<usize>,
        name: Option<&'a str>,
        form: &'static str,
        shape: Shape,
    ) -> Self {
        Self { span: start..end.unwrap_or(text.len()), is_closed: end.is_some(), name, form, shape }
    }

    /// Whether it has no markup, and so is also what an ordinary answer may hold.
    pub fn is_plain(&self) -> bool {
        matches!(self.shape, Shape::Likely | Shape::Possible)
    }
}

/// The tool's name that a text starts with, which may be empty.
pub fn leading_name(text: &str) -> &str {
    let end = text.find(|char: char| !char.is_ascii_alphanumeric() && !matches!(char, '_' | '-' | '.'));
    &text[..end.unwrap_or(text.len())]
}

/// Where the bracket at `start` closes. Strings are skipped, in JSON's quotes or Python's.
pub fn bracket_end(text: &str, start: usize) -> Option<usize> {
    let (mut depth, mut quote, mut escaped, mut previous) = (0usize, None, false, b' ');
    for (at, byte) in text.bytes().enumerate().skip(start) {
        match (quote, byte) {
            (Some(_), _) if escaped => escaped = false,
            (Some(_), b'\\') => escaped = true,
            (Some(open), _) => quote = Some(open).filter(|open| *open != byte),
            // After a letter it is an apostrophe.
            (None, b'"' | b'\'') if !previous.is_ascii_alphabetic() => quote = Some(byte),
            (None, b'{' | b'[' | b'(') => depth += 1,
            (None, b'}' | b']' | b')') if depth <= 1 => return Some(at + 1),
            (None, b'}' | b']' | b')') => depth -= 1,
            (None, _) => {}
        }
        previous = byte;
    }
    None
}
