//! Decodes a JSON string that may be unfinished, from any character in it.

use std::ops::Range;

/// Yields each whole character with its offset in the raw text. It ends at the closing quote, or
/// before an escape that has not fully arrived.
#[derive(Clone)]
pub struct Characters<'a> {
    rest: &'a str,
    offset: usize,
}

impl<'a> Characters<'a> {
    /// `span` starts at the opening quote.
    pub fn of(raw: &'a str, span: Range<usize>) -> Self {
        Self::resume(raw, (span.start + 1).min(span.end)..span.end)
    }

    /// `span` starts at an offset that an earlier pass yielded.
    pub fn resume(raw: &'a str, span: Range<usize>) -> Self {
        Self { offset: span.start, rest: raw.get(span).unwrap_or_default() }
    }

    /// Where the next character starts.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Whether the closing quote comes next.
    pub fn is_at_quote(&self) -> bool {
        self.rest.starts_with('"')
    }

    fn escape(&self) -> Option<(char, usize)> {
        let unit = |at: usize| u16::from_str_radix(self.rest.get(at..at + 4)?, 16).ok();
        let char = match *self.rest.as_bytes().get(1)? {
            b'u' => {
                let char = char::decode_utf16([unit(2), unit(8)].into_iter().map_while(|unit| unit)).next()?.ok()?;
                return Some((char, 6 * char.len_utf16()));
            }
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            other => char::from(other),
        };
        Some((char, 2))
    }
}

impl Iterator for Characters<'_> {
    type Item = (usize, char);

    fn next(&mut self) -> Option<Self::Item> {
        let (char, length) = match self.rest.chars().next()? {
            '"' => return None,
            '\\' => self.escape()?,
            char => (char, char.len_utf8()),
        };
        let at = self.offset;
        self.rest = self.rest.get(length..)?;
        self.offset += length;
        Some((at, char))
    }
}
