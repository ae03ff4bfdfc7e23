//! Reads JSON in place, one level at a time, so that what is not asked for is skipped and never copied.
//!
//! A member that is absent, null or of another type counts as missing, since other people's requests hold anything.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::json::{Fields, Json, TextPiece};
use crate::words::into_text;

/// No API's own object comes near this. Members past it are skipped, which bounds what a hostile body costs.
const MAX_MEMBERS: usize = 1024;

/// The text of one well-formed value. Unlike serde_json's `RawValue`, it costs a single pass to find.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RawJson<'a>(&'a str);

impl<'a> RawJson<'a> {
    pub fn get(self) -> &'a str {
        self.0
    }

    pub fn to_json(self) -> Option<Json> {
        Json::parse(self.0).ok()
    }

    /// Takes the value that `rest` starts with off it, and the white space around it.
    fn take(rest: &mut &'a str) -> Option<Self> {
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        let (value, after) = rest.split_at_checked(values.byte_offset())?;
        *rest = after.trim_ascii_start();
        Some(Self(value.trim_ascii_start()))
    }

    /// The same inside a value that has been checked, where finding its end is enough, and several times faster.
    fn take_checked(rest: &mut &'a str) -> Option<Self> {
        let text = rest.trim_ascii_start();
        let (value, after) = text.split_at_checked(value_end(text.as_bytes())?)?;
        *rest = after.trim_ascii_start();
        Some(Self(value))
    }
}

/// `json` is the rest of a well-formed list or object. `None` at its closing bracket.
fn value_end(json: &[u8]) -> Option<usize> {
    match json.first()? {
        b']' | b'}' => return None,
        b'"' | b'[' | b'{' => {}
        _ => return json.iter().position(|byte| b",]} \t\r\n".contains(byte)),
    }
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        match json.get(at)? {
            b'"' => {
                let inside = &json[at + 1..];
                let backslashes = |end: usize| inside[..end].iter().rev().take_while(|byte| **byte == b'\\').count();
                at += 1 + memchr::memchr_iter(b'"', inside).find(|end| backslashes(*end) % 2 == 0)?;
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
        if depth == 0 {
            return Some(at);
        }
    }
}

/// An object's members, as slices of its text.
#[derive(Default)]
pub(crate) struct Object<'a>(Vec<(Cow<'a, str>, RawJson<'a>)>);

impl<'a> Object<'a> {
    /// `None` unless all of `json` is one well-formed object.
    pub fn parse(json: &'a str) -> Option<Self> {
        Self::split(json, RawJson::take)
    }

    fn split(json: &'a str, take: fn(&mut &'a str) -> Option<RawJson<'a>>) -> Option<Self> {
        let mut rest = json.trim_ascii().strip_prefix('{')?.trim_ascii_start();
        let mut members = Vec::new();
        while rest != "}" {
            if !members.is_empty() {
                rest = rest.strip_prefix(',')?;
            }
            let key = text(take(&mut rest)?)?;
            rest = rest.strip_prefix(':')?;
            let value = take(&mut rest)?;
            if members.len() < MAX_MEMBERS {
                members.push((key, value));
            }
        }
        Some(Self(members))
    }

    /// It has no members if `raw` is no object.
    pub fn of(raw: RawJson<'a>) -> Self {
        Self::split(raw.get(), RawJson::take_checked).unwrap_or_default()
    }

    pub fn raw(&self, key: &str) -> Option<RawJson<'a>> {
        let (_, value) = self.0.iter().rfind(|(name, _)| name == key)?;
        Some(*value).filter(|value| value.get() != "null")
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, RawJson<'a>)> {
        self.0.iter().map(|(key, value)| (key.as_ref(), *value))
    }

    /// The objects in all of its lists.
    pub fn listed_objects(&self) -> impl Iterator<Item = Self> {
        self.0.iter().filter_map(|(_, value)| Items::of(*value)).flatten().map(Self::of)
    }

    pub fn has(&self, key: &str) -> bool {
        self.raw(key).is_some()
    }

    pub fn read<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?.get()).ok()
    }

    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        text(self.raw(key)?)
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.text(key).map(Cow::into_owned)
    }

    pub fn is(&self, key: &str, value: &str) -> bool {
        self.text(key).is_some_and(|text| text == value)
    }

    pub fn object(&self, key: &str) -> Option<Self> {
        Self::split(self.raw(key)?.get(), RawJson::take_checked)
    }

    pub fn list(&self, key: &str) -> Option<Items<'a>> {
        Items::of(self.raw(key)?)
    }

    /// The items of a list; none if the member is no list.
    pub fn items(&self, key: &str) -> Items<'a> {
        self.list(key).unwrap_or_default()
    }

    pub fn objects(&self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.items(key).map(Self::of)
    }

    /// The value of an object that has one member.
    pub fn only_member(&self) -> Option<RawJson<'a>> {
        if let [(_, value)] = self.0[..] { Some(value) } else { None }
    }

    pub fn first_key(&self) -> Option<String> {
        self.0.first().map(|(name, _)| name.to_string())
    }

    /// Copies the members whose keys pass.
    pub fn fields(&self, keep: impl Fn(&str) -> bool) -> Fields {
        let kept = self.0.iter().filter(|(name, _)| keep(name));
        kept.filter_map(|(name, value)| Some((name.to_string(), value.to_json()?))).collect()
    }

    pub fn fields_except(&self, keys: &[&str]) -> Fields {
        self.fields(|key| !keys.contains(&key))
    }
}

/// A string's text. Half a surrogate pair, which a client leaves when it truncates, is read as U+FFFD.
pub(crate) fn text(raw: RawJson<'_>) -> Option<Cow<'_, str>> {
    let inside = raw.get().strip_prefix('"')?.strip_suffix('"')?;
    if memchr::memchr(b'\\', inside.as_bytes()).is_none() {
        return Some(inside.into());
    }
    let TextPiece(bytes) = serde_json::from_str(raw.get()).ok()?;
    Some(into_text(bytes.into_owned()).into())
}

/// A list's items, each found only when it is asked for.
#[derive(Default)]
pub(crate) struct Items<'a> {
    rest: &'a str,
}

impl<'a> Items<'a> {
    pub fn of(raw: RawJson<'a>) -> Option<Self> {
        raw.get().strip_prefix('[').map(|rest| Self { rest })
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = RawJson<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = RawJson::take_checked(&mut self.rest)?;
        self.rest = self.rest.trim_prefix(',');
        Some(item)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_keep_their_text_whatever_their_type_and_spacing() {
        let object = Object::parse(r#"{"a": [ 1.50 ,"],",[2] , {"b":null},true], "e": [ ], "n": null}"#).unwrap();
        let items: Vec<_> = object.items("a").map(RawJson::get).collect();
        assert_eq!(items, ["1.50", r#""],""#, "[2]", r#"{"b":null}"#, "true"]);
        assert_eq!(object.items("e").count(), 0);
        assert!(!object.has("n"));
    }

    #[test]
    fn a_checked_value_ends_where_serde_json_ends_it() {
        let values =
            [r#""""#, r#""\\""#, r#""\\\"]""#, r#""\"\\\\""#, "-1e5", "null", "[]", r#"{"}\"":[{"\\":"["}, 1]}"#];
        for (value, after) in values.into_iter().flat_map(|value| ["]", "\n}", r#","a"]"#].map(|after| (value, after)))
        {
            let text = format!(" {value}{after}");
            let (mut ours, mut theirs) = (text.as_str(), text.as_str());
            assert_eq!((RawJson::take_checked(&mut ours), ours), (RawJson::take(&mut theirs), theirs));
            assert_eq!(ours, after.trim());
        }
    }

    #[test]
    fn only_one_well_formed_object_is_read() {
        for text in
            ["", "{", "{,}", "{1:2}", r#"{"a"}"#, r#"{"a":1,}"#, r#"{"a":1 "b":2}"#, r#"{"a":1}}"#, r#"{"a":[}"#]
        {
            assert!(Object::parse(text).is_none(), "{text}");
        }
        assert!(Object::parse(" { } ").is_some());
    }

    #[test]
    fn half_a_surrogate_pair_costs_only_itself() {
        let object = Object::parse(r#"{"text": "a\ud83d", "\ud83d": 1}"#).unwrap();
        assert!(object.text("text").unwrap().starts_with("a\u{fffd}"));
    }
}
