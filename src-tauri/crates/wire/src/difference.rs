//! Whether two JSON texts say the same. Spacing, escapes, key order and the spelling of a number do not count,
//! but every one of its digits does.

use serde_json::Value;

use crate::defaults::Defaults;
use crate::json::{Fields, Json};
use crate::limits;

/// The JSON pointer of the first place where they differ. Text that is not JSON equals only itself.
pub fn first_difference(ours: &str, theirs: &str) -> Option<String> {
    compare(ours, theirs, &Defaults::default())
}

/// Like [`first_difference`], but a member that `theirs` adds is none if it has the default that `schema` gives it.
pub fn first_change(ours: &str, theirs: &str, schema: &Value) -> Option<String> {
    compare(ours, theirs, &Defaults::of(schema))
}

fn compare(ours: &str, theirs: &str, defaults: &Defaults) -> Option<String> {
    match (Json::parse(ours), Json::parse(theirs)) {
        _ if ours.trim_ascii() == theirs.trim_ascii() => None,
        (Ok(ours), Ok(theirs)) => differ(&ours, &theirs, defaults, 0),
        _ => Some(String::new()),
    }
}

fn differ(ours: &Json, theirs: &Json, defaults: &Defaults, depth: usize) -> Option<String> {
    let inside = |name: &dyn std::fmt::Display, ours: Option<&Json>, theirs: Option<&Json>, defaults: &Defaults| {
        let rest =
            ours.zip(theirs).map_or(Some(String::new()), |(ours, theirs)| differ(ours, theirs, defaults, depth + 1))?;
        Some(format!("/{name}{rest}"))
    };
    if ours == theirs {
        return None;
    }
    if depth > limits::INPUT_DEPTH {
        return Some(String::new());
    }
    if let (Some(ours), Some(theirs)) = (ours.read::<Fields>(), theirs.read::<Fields>()) {
        let is_default = |key: &str, value: &Json| {
            defaults.member(key).values().any(|default| first_difference(&default.to_string(), value.text()).is_none())
        };
        let added = theirs.iter().filter(|(key, value)| !ours.contains_key(*key) && !is_default(key, value));
        let added = added.map(|(key, _)| key);
        return ours
            .keys()
            .chain(added)
            .find_map(|key| inside(key, ours.get(key), theirs.get(key), &defaults.member(key)));
    }
    if let (Some(ours), Some(theirs)) = (ours.read::<Vec<Json>>(), theirs.read::<Vec<Json>>()) {
        let defaults = defaults.items();
        return (0..ours.len().max(theirs.len())).find_map(|at| inside(&at, ours.get(at), theirs.get(at), &defaults));
    }
    let same_string = ours.read::<String>().is_some_and(|ours| Some(ours) == theirs.read());
    let same_number = number(ours.text()).is_some_and(|ours| Some(ours) == number(theirs.text()));
    (!same_string && !same_number).then(String::new)
}

/// Its sign, its digits without the zeros around them, and the power of ten that they are multiplied by.
fn number(text: &str) -> Option<(bool, String, i64)> {
    let unsigned =
        Some(text.trim_start_matches('-')).filter(|rest| rest.starts_with(|char: char| char.is_ascii_digit()))?;
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let significant = digits.trim_end_matches('0');
    let power = exponent.parse::<i64>().ok()?.checked_add(whole.len() as i64 - significant.len() as i64)?;
    Some(match significant.trim_start_matches('0') {
        "" => (false, String::new(), 0),
        digits => (text.starts_with('-'), digits.to_owned(), power),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_default_that_is_added_is_no_change_but_any_other_value_is() {
        let schema = serde_json::json!({
            "properties": {"all": {"default": false}, "edits": {"items": {"anyOf": [{"$ref": "#/$defs/edit"}]}}},
            "$defs": {"edit": {"allOf": [{"$ref": "#/$defs/edit"}], "properties": {"times": {"default": 1}}}},
        });
        let change = |theirs: &str| first_change(r#"{"edits": [{}]}"#, theirs, &schema);
        assert_eq!(change(r#"{"all": false, "edits": [{"times": 1.0}]}"#), None);
        assert_eq!(change(r#"{"all": true, "edits": [{}]}"#).as_deref(), Some("/all"));
        assert_eq!(change(r#"{"edits": [{"all": false}]}"#).as_deref(), Some("/edits/0/all"));
        assert_eq!(first_change(r#"{"all": true}"#, r#"{"all": false}"#, &schema).as_deref(), Some("/all"));
    }

    #[test]
    fn spelling_does_not_count_but_every_digit_does() {
        let ours = r#"{"a": [1.50, "é", 1e3, -0], "id": 1234567890123456789}"#;
        assert_eq!(first_difference(ours, r#"{"id":1234567890123456789,"a":[15e-1,"\u00e9",1000.0,0]}"#), None);
        for (from, to, place) in
            [("789", "788", "/id"), ("1.50", "-1.5", "/a/0"), (", -0", "", "/a/3"), ("}", ",\"b\":0}", "/b")]
        {
            assert_eq!(first_difference(ours, &ours.replace(from, to)).as_deref(), Some(place));
        }
    }
}
