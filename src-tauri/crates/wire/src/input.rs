//! The verdict on a call's text. `serde_json` is the only way to an [`Input`], and nothing is repaired.

use std::borrow::Cow;

use std::fmt;

use foldhash::HashSet;
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::finding::Code;
use crate::json::{Json, member};
use crate::snapshot::{RowKind, Snapshot, SyntaxError};

/// A whole input: one JSON object with no duplicate key, as the text that arrived, or a freeform call's text as a
/// JSON string.
#[derive(Clone, Debug, PartialEq)]
pub struct Input(Json);

impl Input {
    pub(crate) fn empty() -> Self {
        Self(Json::empty_object())
    }

    pub(crate) fn freeform(text: &str) -> Self {
        Self(Json::of(text))
    }

    pub fn json(&self) -> &Json {
        &self.0
    }

    pub fn is_freeform(&self) -> bool {
        self.0.text().starts_with('"')
    }
}

/// An input from history for whatever takes only objects. A freeform call's text goes in the member `input`.
pub fn as_object(input: &Json) -> Cow<'_, Json> {
    if input.text().starts_with('"') {
        Cow::Owned(Json::of(&crate::fields! { "input": input }))
    } else {
        Cow::Borrowed(input)
    }
}

/// An input from history for a person: its JSON, or a freeform call's text.
pub fn readable(input: &Json) -> Cow<'_, str> {
    input.read().map_or(Cow::Borrowed(input.text()), Cow::Owned::<str>)
}

/// The text that [`as_object`] wrapped. A call that was not valid has none.
pub(crate) fn wrapped_text(object: &Json) -> String {
    object.read().and_then(|fields| member(&fields, "input")).unwrap_or_default()
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Valid(Input),
    Cut(CutReason),
    Invalid(InputError),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CutReason {
    NeverClosed,
    MarkedIncomplete,
    /// The block closed on the mere beginning of valid JSON.
    Unfinished,
    /// The generation restarted.
    Abandoned,
}

#[derive(Clone, Debug, PartialEq)]
pub struct InputError {
    pub code: Code,
    /// The byte at which the text went wrong.
    pub at: usize,
    /// Never quotes the input, so it can go back to the model.
    pub problem: &'static str,
}

impl Verdict {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Valid(_) => "valid",
            Self::Cut(_) => "cut",
            Self::Invalid(_) => "invalid",
        }
    }

    pub fn input(&self) -> Option<&Input> {
        match self {
            Self::Valid(input) => Some(input),
            _ => None,
        }
    }

    pub fn error_at(&self) -> Option<usize> {
        match self {
            Self::Invalid(flaw) => Some(flaw.at),
            _ => None,
        }
    }

    /// Judges a text that came from no stream.
    pub fn of(raw: &str) -> Self {
        Self::on(raw, &Snapshot::of(raw))
    }

    /// Judges the text of a block that has closed. `snapshot` only locates faults.
    pub(crate) fn on(raw: &str, snapshot: &Snapshot) -> Self {
        let invalid = |code, at, problem| Self::Invalid(InputError { code, at, problem });
        if let Some(SyntaxError { at, problem }) = snapshot.error() {
            if problem == SyntaxError::TRAILING && raw[at..].starts_with('{') {
                return invalid(Code::CallsMerged, at, "a second object follows the first");
            }
            return invalid(Code::InvalidJson, at, problem);
        }
        if !snapshot.is_complete() {
            return Self::Cut(CutReason::Unfinished);
        }
        let rows = snapshot.rows();
        if let Some(root) = rows.first().filter(|root| root.kind != RowKind::Object) {
            return invalid(Code::InvalidJson, root.span().start, "it is not a JSON object");
        }
        match serde_json::from_str::<UniqueKeys>(raw).and_then(|_| Json::parse(raw)) {
            Ok(json) => Self::Valid(Input(json)),
            Err(error) => {
                let line: usize = raw.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
                let row = rows[..rows.partition_point(|row| row.span().start < line + error.column())].last();
                if error.is_data() {
                    invalid(Code::DuplicateKey, row.map_or(0, |row| row.key().start), "a key is used twice")
                } else {
                    invalid(Code::InvalidJson, row.map_or(0, |row| row.value().start), "a number is out of range")
                }
            }
        }
    }
}

/// Deserialises from any JSON in which no object has the same key twice.
struct UniqueKeys;

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let mut seen = HashSet::default();
        while let Some(Key(key)) = map.next_key()? {
            if !seen.insert(key) {
                return Err(de::Error::custom("duplicate key"));
            }
            map.next_value::<Self>()?;
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_str<E>(self, _: &str) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }
}
