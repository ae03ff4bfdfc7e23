//! A server may split a surrogate pair over two fragments. Neither parser keeps half a pair, so each half passes
//! through them as a character of the last private-use plane.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// From `U+D800` to `U+10F800`.
const SHIFT: u32 = 0x10_2000;

pub fn hide(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"\\\\|\\u([dD][89a-fA-F][[:xdigit:]]{2})").ok());
    let has_half = text.contains("\\ud") || text.contains("\\uD");
    let Some(escape) = has_half.then(|| ESCAPE.as_ref()).flatten() else { return text.into() };
    escape.replace_all(text, |found: &Captures| {
        let half = found.get(1).and_then(|digits| u32::from_str_radix(digits.as_str(), 16).ok());
        half.and_then(|half| char::from_u32(half + SHIFT)).map_or(found[0].to_owned(), String::from)
    })
}

pub fn restore(json: &str) -> String {
    let spelled = json.chars().map(|char| match u32::from(char).checked_sub(SHIFT) {
        Some(half @ 0xD800..) => format!("\\u{half:04x}"),
        _ => char.to_string(),
    });
    spelled.collect()
}
