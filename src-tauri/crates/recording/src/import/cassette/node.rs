//! One interaction as a tree. An alias shares its anchor's node, so a tree is never larger than its file.

use std::borrow::Cow;
use std::rc::Rc;

use blockstop_wire::Json;

use super::scalar::Scalar;
use crate::origin::FilePlace;

pub struct Node {
    pub value: Value,
    pub place: FilePlace,
    /// The byte of the file at which its last scalar ends.
    pub end: u32,
    /// About how many bytes it would take with its aliases written out.
    pub weight: usize,
    /// How many collections deep it goes, aliases included.
    pub depth: usize,
    /// It is how PyYAML wrote an object of some class.
    pub is_python_object: bool,
}

pub enum Value {
    Scalar(Scalar),
    List(Vec<Rc<Node>>),
    /// In the file's order.
    Map(Vec<(String, Rc<Node>)>),
}

/// Whose idea of a number a file follows.
#[derive(Clone, Copy, PartialEq)]
pub enum Numbers {
    Json,
    /// It takes `12e34` for a string, and so writes that string with no quotes.
    PyYaml,
}

impl Node {
    /// `None` also if the member is null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let (_, node) = self.members().iter().find(|(name, _)| name == key)?;
        Some(&**node).filter(|node| !node.scalar().is_some_and(Scalar::is_null))
    }

    pub fn has(&self, key: &str) -> bool {
        self.members().iter().any(|(name, _)| name == key)
    }

    pub fn members(&self) -> &[(String, Rc<Self>)] {
        if let Value::Map(members) = &self.value { members } else { &[] }
    }

    pub fn items(&self) -> &[Rc<Self>] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub fn scalar(&self) -> Option<&Scalar> {
        if let Value::Scalar(scalar) = &self.value { Some(scalar) } else { None }
    }

    pub fn text(&self) -> Option<Cow<'_, str>> {
        self.scalar().map(Scalar::to_text)
    }

    pub fn text_of(&self, key: &str) -> Option<Cow<'_, str>> {
        self.get(key)?.text()
    }

    /// Keys keep their order, and numbers their text.
    pub fn write_json(&self, numbers: Numbers, out: &mut String) {
        match &self.value {
            Value::Scalar(scalar) => match scalar.text.as_str() {
                _ if scalar.is_null() => out.push_str("null"),
                "true" | "True" | "TRUE" if scalar.is_plain() => out.push_str("true"),
                "false" | "False" | "FALSE" if scalar.is_plain() => out.push_str("false"),
                text if scalar.is_plain() && numbers.include(text) => out.push_str(text),
                _ => out.push_str(Json::of(&scalar.to_text()).text()),
            },
            Value::List(items) => {
                out.push('[');
                for (at, item) in items.iter().enumerate() {
                    out.push_str(if at > 0 { "," } else { "" });
                    item.write_json(numbers, out);
                }
                out.push(']');
            }
            Value::Map(members) => {
                out.push('{');
                for (at, (key, value)) in members.iter().enumerate() {
                    out.extend([if at > 0 { "," } else { "" }, Json::of(key).text(), ":"]);
                    value.write_json(numbers, out);
                }
                out.push('}');
            }
        }
    }
}

impl Numbers {
    fn include(self, text: &str) -> bool {
        let is_json = text.starts_with(|first: char| first == '-' || first.is_ascii_digit())
            && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
        let suits_pyyaml = |(digits, power): (&str, &str)| digits.contains('.') && power.starts_with(['+', '-']);
        is_json && (self == Self::Json || text.split_once(['e', 'E']).is_none_or(suits_pyyaml))
    }
}
