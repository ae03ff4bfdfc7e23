//! The resumable JSON parser behind a snapshot. It reads each byte once, and finds the exact byte
//! at which a text stops being the beginning of valid JSON.

use super::row::{Row, RowKind};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub at: usize,
    pub problem: &'static str,
}

impl SyntaxError {
    pub const TRAILING: &str = "more text follows the complete value";
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum State {
    #[default]
    Value,
    ValueOrEnd,
    Key,
    KeyOrEnd,
    Colon,
    CommaOrEnd,
    String {
        is_key: bool,
        escape: Escape,
    },
    Number(Digits),
    /// The letters still to come.
    Literal(&'static [u8]),
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Escape {
    None,
    Backslash,
    Hex {
        digits: u8,
        unit: u16,
        low_half: bool,
    },
    /// After the high half of a surrogate pair, the rest of the `\u` that must follow.
    LowHalf(&'static [u8]),
}

/// What a number's last character was.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Digits {
    Minus,
    Zero,
    Whole,
    Point,
    Fraction,
    E,
    ExponentSign,
    Exponent,
}

type Step<T> = Result<T, &'static str>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parser {
    pub rows: Vec<Row>,
    /// Outermost first.
    pub open: Vec<OpenContainer>,
    pub error: Option<SyntaxError>,
    state: State,
    /// How much of the raw text has been read.
    read: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OpenContainer {
    pub row: usize,
    pub children: usize,
}

impl Parser {
    pub fn advance(&mut self, raw: &str) {
        let bytes = raw.as_bytes();
        while self.read < bytes.len() && self.error.is_none() {
            if let State::String { escape: Escape::None, .. } = self.state {
                let rest = &bytes[self.read..];
                let plain = rest.iter().position(|&byte| matches!(byte, b'"' | b'\\' | ..b' '));
                self.read += plain.unwrap_or(rest.len());
                self.grow(self.read);
                if plain.is_none() {
                    return;
                }
            }
            match self.step(bytes[self.read]) {
                Ok(state) => (self.state, self.read) = (state, self.read + 1),
                Err(problem) => self.error = Some(SyntaxError { at: self.read, problem }),
            }
        }
    }

    pub fn is_complete(&self) -> bool {
        let whole_number = matches!(self.state, State::Number(digits) if digits.may_end());
        self.error.is_none() && (self.state == State::Done || whole_number && self.open.is_empty())
    }

    pub fn is_inside_row(&self) -> bool {
        matches!(self.state, State::String { .. } | State::Number(_) | State::Literal(_))
            || self.rows.last().is_some_and(|row| row.kind == RowKind::Pending)
    }

    pub fn is_inside_key(&self) -> bool {
        matches!(self.state, State::String { is_key: true, .. })
    }

    fn step(&mut self, byte: u8) -> Step<State> {
        let in_object = self.open.last().is_some_and(|open| self.rows[open.row].kind == RowKind::Object);
        let next = match (self.state, byte) {
            (State::String { is_key, escape: Escape::None }, b'"') => {
                if is_key {
                    State::Colon
                } else {
                    self.after_value()
                }
            }
            (State::String { is_key, escape }, _) => State::String { is_key, escape: escape.step(byte)? },
            (State::Number(digits), _) => match digits.step(byte) {
                Some(digits) => State::Number(digits),
                None if digits.may_end() => {
                    self.state = self.after_value();
                    return self.step(byte);
                }
                None => return Err("a digit was expected"),
            },
            (State::Literal([letter]), _) if *letter == byte => self.after_value(),
            (State::Literal([letter, rest @ ..]), _) if *letter == byte => State::Literal(rest),
            (State::Literal(_), _) => return Err("a bare word is not true, false or null"),
            (state, b' ' | b'\t' | b'\n' | b'\r') => return Ok(state),
            (State::Done, _) => return Err(SyntaxError::TRAILING),
            (State::Colon, b':') => return Ok(State::Value),
            (State::Colon, _) => return Err("a colon was expected"),
            (State::CommaOrEnd, b',') => return Ok(if in_object { State::Key } else { State::Value }),
            (State::CommaOrEnd | State::KeyOrEnd, b'}') if in_object => self.close(RowKind::ObjectEnd),
            (State::CommaOrEnd | State::ValueOrEnd, b']') if !in_object => self.close(RowKind::ArrayEnd),
            (State::CommaOrEnd, _) => return Err("a comma or a closing bracket was expected"),
            (State::Key | State::KeyOrEnd, b'"') => {
                self.add_row(RowKind::Pending);
                self.state = State::String { is_key: true, escape: Escape::None };
                self.state
            }
            (State::Key | State::KeyOrEnd, b'\'') => {
                return Err("a key is in single quotes, where JSON needs double quotes");
            }
            (State::Key, b'}') => return Err("a comma comes before the closing bracket"),
            (State::Value, b']') if !in_object && !self.open.is_empty() => {
                return Err("a comma comes before the closing bracket");
            }
            (State::Key | State::KeyOrEnd, _) => return Err("a key in double quotes was expected"),
            (State::Value | State::ValueOrEnd, _) => self.begin_value(byte, in_object)?,
        };
        self.grow(self.read + 1);
        Ok(next)
    }

    fn begin_value(&mut self, byte: u8, in_object: bool) -> Step<State> {
        let (kind, state) = match byte {
            b'{' | b'[' if self.open.len() == limits::INPUT_DEPTH => return Err("it is nested more than 100 deep"),
            b'{' => (RowKind::Object, State::KeyOrEnd),
            b'[' => (RowKind::Array, State::ValueOrEnd),
            b'"' => (RowKind::String, State::String { is_key: false, escape: Escape::None }),
            b'-' => (RowKind::Number, State::Number(Digits::Minus)),
            b'0' => (RowKind::Number, State::Number(Digits::Zero)),
            b'1'..=b'9' => (RowKind::Number, State::Number(Digits::Whole)),
            b't' => (RowKind::Literal, State::Literal(b"rue")),
            b'f' => (RowKind::Literal, State::Literal(b"alse")),
            b'n' => (RowKind::Literal, State::Literal(b"ull")),
            b'\'' => return Err("a string is in single quotes, where JSON needs double quotes"),
            _ => return Err("a value was expected"),
        };
        match self.rows.last_mut() {
            Some(row) if in_object => (row.kind, row.value_start) = (kind, self.read as u32),
            _ => self.add_row(kind),
        }
        if let Some(parent) = self.open.last_mut() {
            parent.children += 1;
        }
        if matches!(kind, RowKind::Object | RowKind::Array) {
            self.open.push(OpenContainer { row: self.rows.len() - 1, children: 0 });
        }
        Ok(state)
    }

    fn close(&mut self, kind: RowKind) -> State {
        self.open.pop();
        self.add_row(kind);
        self.after_value()
    }

    fn after_value(&self) -> State {
        if self.open.is_empty() { State::Done } else { State::CommaOrEnd }
    }

    fn add_row(&mut self, kind: RowKind) {
        let at = self.read as u32;
        self.rows.push(Row { depth: self.open.len() as u8, kind, start: at, key_end: at, value_start: at, end: at });
    }

    /// Extends the last row's key or value, whichever is being read, to `end`.
    fn grow(&mut self, end: usize) {
        let in_key = self.is_inside_key();
        if let Some(row) = self.rows.last_mut() {
            row.end = end as u32;
            if in_key {
                row.key_end = row.end;
                row.value_start = row.end;
            }
        }
    }
}

impl Escape {
    fn step(self, byte: u8) -> Step<Self> {
        const HALF_PAIR: &str = "half of a surrogate pair stands alone";
        Ok(match (self, byte) {
            (Self::None, b'\\') => Self::Backslash,
            (Self::None, _) => return Err("a string holds a raw line break or control character"),
            (Self::Backslash, b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't') => Self::None,
            (Self::Backslash, b'u') => Self::Hex { digits: 0, unit: 0, low_half: false },
            (Self::Backslash, _) => return Err("a backslash starts no known escape"),
            (Self::LowHalf([b'u']), b'u') => Self::Hex { digits: 0, unit: 0, low_half: true },
            (Self::LowHalf([b'\\', rest @ ..]), b'\\') => Self::LowHalf(rest),
            (Self::LowHalf(_), _) => return Err(HALF_PAIR),
            (Self::Hex { digits, unit, low_half }, _) => {
                let digit = char::from(byte).to_digit(16).ok_or("a hex digit was expected")?;
                match (digits + 1, unit << 4 | digit as u16) {
                    (1, unit) if low_half && unit != 0xD => return Err(HALF_PAIR),
                    (2, unit) if low_half != matches!(unit, 0xDC..=0xDF) => return Err(HALF_PAIR),
                    (4, 0xD800..=0xDBFF) => Self::LowHalf(b"\\u"),
                    (4, _) => Self::None,
                    (digits, unit) => Self::Hex { digits, unit, low_half },
                }
            }
        })
    }
}

impl Digits {
    fn step(self, byte: u8) -> Option<Self> {
        Some(match (self, byte) {
            (Self::Minus, b'0') => Self::Zero,
            (Self::Minus | Self::Whole, b'0'..=b'9') => Self::Whole,
            (Self::Zero | Self::Whole, b'.') => Self::Point,
            (Self::Point | Self::Fraction, b'0'..=b'9') => Self::Fraction,
            (Self::Zero | Self::Whole | Self::Fraction, b'e' | b'E') => Self::E,
            (Self::E, b'+' | b'-') => Self::ExponentSign,
            (Self::E | Self::ExponentSign | Self::Exponent, b'0'..=b'9') => Self::Exponent,
            _ => return None,
        })
    }

    fn may_end(self) -> bool {
        matches!(self, Self::Zero | Self::Whole | Self::Fraction | Self::Exponent)
    }
}
