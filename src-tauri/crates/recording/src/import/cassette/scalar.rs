//! A YAML scalar, and the way back from a byte of its value to a place in the file.

use std::borrow::Cow;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use granit_parser::ScalarKind;

use super::source::after;
use crate::origin::FilePlace;

pub struct Scalar {
    pub text: String,
    pub style: ScalarKind,
    pub tag: ScalarTag,
    /// As the file spells it, if that takes more than a few words.
    pub written: Option<Box<str>>,
    /// Whether a closing quote shows that nothing is missing from its end.
    pub is_closed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ScalarTag {
    /// Its type follows from its text.
    Implied,
    String,
    /// Its text is base64.
    Binary,
}

impl Scalar {
    pub fn is_null(&self) -> bool {
        self.is_plain() && matches!(self.text.as_str(), "" | "~" | "null" | "Null" | "NULL")
    }

    pub fn is_plain(&self) -> bool {
        self.style == ScalarKind::Plain && self.tag == ScalarTag::Implied
    }

    /// Python writes bytes as binary even where they are text, as in botocore's headers.
    pub fn to_text(&self) -> Cow<'_, str> {
        match self.tag {
            ScalarTag::Binary if let Some(bytes) = decode_base64(&self.text) => {
                String::from_utf8_lossy_owned(bytes).into()
            }
            _ => self.text.as_str().into(),
        }
    }

    /// The places of some characters of the text, in rising order. Each is given by how many come before it that are
    /// not blank, since those are what every style of scalar leaves one for one.
    pub fn places(&self, start: FilePlace, ranks: impl Iterator<Item = usize>) -> Vec<FilePlace> {
        let written = self.written.as_deref().unwrap_or_default();
        let is_quoted = matches!(self.style, ScalarKind::SingleQuoted | ScalarKind::DoubleQuoted);
        let (mut next, mut passed) = (usize::from(is_quoted), 0);
        let (mut place, mut at) = (start, 0);
        let places = ranks.map(|rank| {
            let from = at;
            while passed <= rank
                && let Some((length, is_blank)) = written.get(next..).and_then(|rest| self.spelling(rest))
            {
                if !is_blank {
                    (at, passed) = (next, passed + 1);
                }
                next += length;
            }
            place = after(place, &written.as_bytes()[from..at]);
            place
        });
        places.collect()
    }

    /// The length of what spells the next character, and whether that character is blank or no character at all.
    fn spelling(&self, rest: &str) -> Option<(usize, bool)> {
        let first = rest.chars().next()?;
        let escape = |digits: usize| {
            let code = u32::from_str_radix(rest.get(2..2 + digits)?, 16).ok()?;
            let is_first_half = (0xd800..0xdc00).contains(&code);
            Some((2 + digits, is_first_half || char::from_u32(code).is_some_and(|char| char.is_ascii_whitespace())))
        };
        match (self.style, rest.as_bytes()) {
            (ScalarKind::SingleQuoted, [b'\'', b'\'', ..]) => Some((2, false)),
            (ScalarKind::SingleQuoted, [b'\'', ..]) | (ScalarKind::DoubleQuoted, [b'"', ..]) => None,
            (ScalarKind::DoubleQuoted, [b'\\', b'x', ..]) => escape(2),
            (ScalarKind::DoubleQuoted, [b'\\', b'u', ..]) => escape(4),
            (ScalarKind::DoubleQuoted, [b'\\', b'U', ..]) => escape(8),
            (ScalarKind::DoubleQuoted, [b'\\', letter, ..]) => {
                Some((2, letter.is_ascii_whitespace() || b"nrtf".contains(letter)))
            }
            _ => Some((first.len_utf8(), first.is_ascii_whitespace())),
        }
    }
}

/// It may be spread over lines, and may break off anywhere.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true);
    let mut digits: Vec<u8> = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    if digits.len() % 4 == 1 {
        digits.pop();
    }
    GeneralPurpose::new(&STANDARD, LENIENT).decode(digits).ok()
}
