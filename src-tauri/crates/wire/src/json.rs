//! JSON carried as its original text, so that long numbers and key order survive.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexMap;
use serde::de::{self, Deserializer, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// One well-formed JSON value.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json(Box<RawValue>);

/// An object's members in their original order.
pub type Fields = IndexMap<String, Json>;

impl Json {
    /// Serialises one of our own types. None of them has a map with other than string keys,
    /// which is the only way for this to fail.
    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        Self(serde_json::value::to_raw_value(value).unwrap_or_default())
    }

    pub fn parse(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    pub fn empty_object() -> Self {
        Self::of(&Fields::new())
    }

    pub fn text(&self) -> &str {
        self.0.get()
    }

    /// The value as a `T`, if it is one.
    pub fn read<'a, T: Deserialize<'a>>(&'a self) -> Option<T> {
        serde_json::from_str(self.text()).ok()
    }

    /// The same value on one line. A raw line break in well-formed JSON is always white space.
    pub fn on_one_line(&self) -> Cow<'_, Self> {
        if memchr::memchr2(b'\n', b'\r', self.text().as_bytes()).is_none() {
            return Cow::Borrowed(self);
        }
        Self::parse(&self.text().replace(['\n', '\r'], " ")).map_or(Cow::Borrowed(self), Cow::Owned)
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl From<&RawValue> for Json {
    fn from(raw: &RawValue) -> Self {
        Self(raw.to_owned())
    }
}

/// Whether a text is one well-formed JSON value.
pub fn is_json(text: &str) -> bool {
    serde_json::from_str::<de::IgnoredAny>(text).is_ok()
}

/// Builds [`Fields`] like `json!`, but embeds each [`Json`] as its text instead of re-parsing it.
#[macro_export]
macro_rules! fields {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::json::Fields::from_iter([$(($key.to_owned(), $crate::Json::of(&$value))),*])
    };
}

/// Reads a member as a `T`. One that is absent, null or of another type counts as missing, because
/// metadata must never fail a turn.
pub fn member<'a, T: Deserialize<'a>>(fields: &'a Fields, key: &str) -> Option<T> {
    fields.get(key)?.read::<Option<T>>()?
}

/// Like [`member`], but removes it.
pub fn take<T: de::DeserializeOwned>(fields: &mut Fields, key: &str) -> Option<T> {
    fields.shift_remove(key)?.read::<Option<T>>()?
}

/// The members of `raw`; none if it is absent or no object.
pub fn members(raw: Option<&RawValue>) -> Fields {
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
}

/// `raw` as a piece of text, if it is a string.
pub fn piece(raw: &RawValue) -> Option<TextPiece<'_>> {
    if raw.get().starts_with('"') { serde_json::from_str(raw.get()).ok() } else { None }
}

/// An object without its members that are null, which SDKs leave out when they send it back. Anything else is unchanged.
pub(crate) fn without_nulls(json: &str) -> String {
    let Ok(mut fields) = serde_json::from_str::<Fields>(json) else { return json.to_owned() };
    fields.retain(|_, value| value.text() != "null");
    Json::of(&fields).text().to_owned()
}

/// Adds `extra` to `fields`: objects are merged, lists are joined, null removes, and all else replaces.
pub fn merge(fields: &mut Fields, extra: &Fields) {
    for (key, value) in extra {
        let objects = member::<Fields>(fields, key).zip(value.read::<Fields>());
        let lists = member::<Vec<Json>>(fields, key).zip(value.read::<Vec<Json>>());
        let merged = match (objects, lists) {
            (Some((mut ours, theirs)), _) => {
                merge(&mut ours, &theirs);
                Json::of(&ours)
            }
            (_, Some((ours, theirs))) => Json::of(&[ours, theirs].concat()),
            _ => value.clone(),
        };
        if merged.text() == "null" {
            fields.shift_remove(key);
        } else {
            fields.insert(key.clone(), merged);
        }
    }
}

/// A JSON string that may begin or end with half a surrogate pair, held as WTF-8.
#[derive(Clone, Debug, Default)]
pub struct TextPiece<'a>(pub Cow<'a, [u8]>);

impl TextPiece<'_> {
    /// Half a pair is shown as U+FFFD.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }

    pub fn into_owned(self) -> TextPiece<'static> {
        TextPiece(self.0.into_owned().into())
    }
}

impl From<String> for TextPiece<'_> {
    fn from(text: String) -> Self {
        Self(Cow::Owned(text.into_bytes()))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for TextPiece<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl<'de> Visitor<'de> for Bytes {
            type Value = Cow<'de, [u8]>;
            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a string")
            }
            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Cow::Borrowed(bytes))
            }
            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Cow::Owned(bytes.to_vec()))
            }
        }
        deserializer.deserialize_bytes(Bytes).map(TextPiece)
    }
}
