//! What an SDK's objects look like when printed, read back into JSON. Nothing is evaluated.
//!
//! A print is nearly a literal of its language. The few tokens that are not get rewritten, and the language's own
//! parser does the rest.

mod gaps;
mod node;
mod python;
mod surrogates;

use serde_json::Value;

use super::literal::{LiteralKind, starts_with_key};
use crate::origin::Form;

pub struct Print {
    pub json: String,
    pub form: Form,
    /// What the printer left out of the reply or the request, such as `[Object] at choices[0].delta`.
    pub gap: Option<String>,
}

pub fn read(text: &str, kind: LiteralKind) -> Option<Print> {
    let hidden = surrogates::hide(text);
    let first_key = text.trim_prefix('{').trim_ascii_start();
    let as_python = || Some((python::to_json(&hidden, kind)?, Form::PythonPrint));
    let as_node = || Some((node::to_json(&hidden)?, Form::NodePrint));
    let (json, form) = match kind {
        LiteralKind::Object if starts_with_key(first_key.as_bytes(), b":") => as_node(),
        LiteralKind::Object if first_key.starts_with('\'') => as_python().or_else(as_node),
        // It was meant as JSON, and no other language may mend it.
        LiteralKind::Object => None,
        _ => as_python(),
    }?;
    let json = if hidden == text { json } else { surrogates::restore(&json) };
    let (json, gap) = gaps::take(json);
    Some(Print { json, form, gap })
}

/// What a quoted string holds, in whichever of the languages it was written.
pub fn unquote(text: &str) -> Option<Vec<u8>> {
    let as_json = || serde_json::from_str::<String>(text).ok();
    let as_node = || serde_json::from_str::<Value>(&node::to_json(text)?).ok()?.as_str().map(str::to_owned);
    as_json().map(String::into_bytes).or_else(|| python::string(text)).or_else(|| as_node().map(String::into_bytes))
}
