//! A body in each of the ways in which recorders save one, and where its bytes stand in the file.

use super::node::{Node, Numbers, Value};
use super::scalar::{Scalar, ScalarTag, decode_base64};
use crate::origin::FilePlace;

#[derive(Clone, Copy)]
pub struct SavedBody<'a> {
    pub node: &'a Node,
    spelling: Spelling,
}

#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    Text,
    Base64,
    Hex,
    /// JSON that was parsed, and written as YAML.
    Tree(Numbers),
    /// A list of the pieces in which it was sent.
    Pieces,
}

impl<'a> SavedBody<'a> {
    /// Of a request or a response.
    pub fn of(message: &'a Node) -> Option<Self> {
        let member = |key, spelling| message.get(key).map(|node| Self { node, spelling });
        let is_base64 = message.text_of("body_encoding").is_some_and(|encoding| encoding == "base64");
        // Where httpmock's `json_body` is a string, that string is the JSON.
        let json_body = message.get("json_body").map(|node| match node.value {
            Value::Scalar(_) => Self::within(node),
            _ => Self { node, spelling: Spelling::Tree(Numbers::Json) },
        });
        member("parsed_body", Spelling::Tree(Numbers::PyYaml))
            .or(json_body)
            .or_else(|| member("body", Spelling::Base64).filter(|_| is_base64))
            .or_else(|| message.get("body").or_else(|| message.get("content")).map(Self::within))
            .or_else(|| member("body_base64", Spelling::Base64))
    }

    /// Unwraps whatever a recorder has put around the body itself.
    fn within(node: &'a Node) -> Self {
        let spelled = |node, spelling| Self { node, spelling };
        let members = node.members().iter().map(|(key, node)| (key.as_str(), &**node));
        let member = |wanted: &str| members.clone().find(|(key, _)| *key == wanted).map(|(_, node)| node);
        match &node.value {
            Value::Scalar(Scalar { tag: ScalarTag::Binary, .. }) => spelled(node, Spelling::Base64),
            Value::Scalar(_) => spelled(node, Spelling::Text),
            // A `BytesIO`, a `bytearray` or an iterator, whose content is the first thing that it was made from.
            _ if node.is_python_object => {
                let made_from = member("args").or_else(|| member("state")).unwrap_or(node);
                made_from.items().first().map_or(spelled(node, Spelling::Pieces), |content| Self::within(content))
            }
            Value::List(_) => spelled(node, Spelling::Pieces),
            _ if let Some(inner) = member("base64_string") => spelled(inner, Spelling::Base64),
            _ if let Some(inner) = member("string") => Self::within(inner),
            _ => match (node.text_of("type").as_deref(), member("content")) {
                (Some("json"), Some(content)) => spelled(content, Spelling::Tree(Numbers::Json)),
                (Some("text"), Some(content)) => spelled(content, Spelling::Text),
                (Some("binary"), Some(content)) => spelled(content, Spelling::Hex),
                _ if members.clone().all(|(key, _)| matches!(key, "type" | "encoding")) => {
                    spelled(node, Spelling::Pieces)
                }
                _ => spelled(node, Spelling::Tree(Numbers::PyYaml)),
            },
        }
    }

    pub fn is_tree(self) -> bool {
        matches!(self.spelling, Spelling::Tree(_))
    }

    /// An error follows "because".
    pub fn bytes(self) -> Result<Vec<u8>, &'static str> {
        let text = self.node.scalar().filter(|scalar| !scalar.is_null()).map_or("", |scalar| &scalar.text);
        match self.spelling {
            Spelling::Text => Ok(text.into()),
            Spelling::Base64 => decode_base64(text).ok_or("its base64 is damaged"),
            Spelling::Hex => hex::decode(text).map_err(|_| "its hexadecimal is damaged"),
            Spelling::Tree(numbers) => {
                let mut json = String::new();
                self.node.write_json(numbers, &mut json);
                Ok(json.into())
            }
            Spelling::Pieces => {
                let pieces = self.node.items().iter().map(|piece| Self::within(piece).bytes());
                Ok(pieces.collect::<Result<Vec<_>, _>>()?.concat())
            }
        }
    }

    /// The places of the events that start at these offsets of [`Self::bytes`], which rise.
    pub fn places(self, offsets: &[usize]) -> Vec<FilePlace> {
        let (start, offsets) = (self.node.place, offsets.iter().copied());
        match (self.node.scalar(), self.spelling) {
            (Some(scalar), Spelling::Text) => {
                let (mut passed, mut rank) = (0, 0);
                let ranks = offsets.map(|offset| {
                    let bytes = scalar.text.as_bytes().get(passed..offset).unwrap_or_default();
                    passed += bytes.len();
                    rank += bytes.iter().filter(|byte| !byte.is_ascii_whitespace() && **byte & 0xc0 != 0x80).count();
                    rank
                });
                scalar.places(start, ranks)
            }
            (Some(scalar), Spelling::Base64) => scalar.places(start, offsets.map(|offset| offset * 4 / 3)),
            (Some(scalar), Spelling::Hex) => scalar.places(start, offsets.map(|offset| offset * 2)),
            // Each item of a list is an event.
            (None, Spelling::Tree(_)) if let Some(last) = self.node.items().last() => {
                (0..offsets.len()).map(|at| self.node.items().get(at).unwrap_or(last).place).collect()
            }
            _ => offsets.map(|_| start).collect(),
        }
    }
}
