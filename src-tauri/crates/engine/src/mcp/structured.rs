//! What a result's structured content adds to its text, so that the model is told each thing once.
//!
//! A value is left out only if the text is seen to hold it. When in doubt, both are sent.

use std::collections::{HashMap, HashSet};

use blockstop_wire::difference::first_difference;
use serde_json::{Map, Value};

/// The most bytes that the search for values may read.
const SEARCH_BYTES: usize = 256 << 20;
/// The names that SDKs give a value that has none.
const WRAPPERS: [&str; 4] = ["result", "value", "content", "output"];

/// `parts` are the result's `content`, and `text` is what the model gets of them. `None` if it adds nothing.
pub fn added_to(text: &str, parts: &[Value], structured: &Value) -> Option<Value> {
    let copies = copies_of(parts);
    let is_copy = |value: &Value| match value {
        _ if copies.contains(value) => !value.is_number() && !value.is_boolean(),
        Value::Array(items) => !items.is_empty() && items.iter().all(|item| copies.contains(item)),
        _ => false,
    };
    if is_copy(structured) || first_difference(text, &structured.to_string()).is_none() {
        return None;
    }
    let Value::Object(members) = structured else {
        return (!says_all(text, &leaves(WRAPPERS[0], structured)) || has_flag(structured)).then(|| structured.clone());
    };
    let mut added: Vec<_> = members.iter().filter(|(_, value)| !is_copy(value)).collect();
    // The text may be just the one value, such as `true`.
    if members.len() == 1 && added.iter().all(|(_, value)| copies.contains(*value)) {
        return None;
    }
    let keys: Vec<Value> = added.iter().flat_map(|(name, value)| telling_keys(name, value)).map(Value::from).collect();
    let values: Vec<_> = added.iter().flat_map(|(name, value)| leaves(name, value)).collect();
    if says_all(text, &values) && says_all(text, &keys.iter().map(|key| ("", key)).collect::<Vec<_>>()) {
        added.retain(|(_, value)| has_flag(value));
    }
    let added: Map<_, _> = added.into_iter().map(|(name, value)| (name.clone(), value.clone())).collect();
    (!added.is_empty() || parts.is_empty()).then_some(added.into())
}

/// Each part as structured content may repeat it: whole, as its text or its base64, or as the JSON that its text is.
fn copies_of(parts: &[Value]) -> HashSet<Value> {
    let mut copies = HashSet::new();
    for part in parts {
        let body = part.get("resource").unwrap_or(part);
        copies.extend(["text", "data", "blob"].iter().filter_map(|key| body.get(key)).cloned());
        copies.extend(body["text"].as_str().and_then(|text| serde_json::from_str(text).ok()));
        copies.insert(part.clone());
    }
    copies
}

/// Its scalars, and its lists and objects that are empty, each with the name of the member that holds it.
fn leaves<'a>(name: &'a str, value: &'a Value) -> Vec<(&'a str, &'a Value)> {
    let (mut found, mut waiting) = (Vec::new(), vec![(name, value)]);
    while let Some((name, value)) = waiting.pop() {
        match value {
            Value::Array(items) if !items.is_empty() => waiting.extend(items.iter().map(|item| (name, item))),
            Value::Object(members) if !members.is_empty() => {
                waiting.extend(members.iter().map(|(name, member)| (name.as_str(), member)));
            }
            leaf => found.push((name, leaf)),
        }
    }
    found
}

/// The keys that may be data themselves, such as a path or a user's name: those that are no plain identifier, and those
/// of an object inside another. The keys of a list's items are taken for the names of fields.
fn telling_keys<'a>(name: &'a str, value: &'a Value) -> Vec<&'a str> {
    let is_identifier = |key: &str| key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    let mut found: Vec<_> = Some(name).into_iter().filter(|name| !is_identifier(name)).collect();
    let mut waiting = vec![(value, !WRAPPERS.contains(&name))];
    while let Some((value, is_inside)) = waiting.pop() {
        match value {
            Value::Array(items) => waiting.extend(items.iter().map(|item| (item, false))),
            Value::Object(members) => {
                found.extend(members.keys().map(String::as_str).filter(|key| is_inside || !is_identifier(key)));
                waiting.extend(members.values().map(|member| (member, true)));
            }
            _ => {}
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// As a text would spell it. `None` for what it could say in any words: yes, no or nothing.
fn spelling(leaf: &Value) -> Option<String> {
    match leaf {
        Value::String(text) if !text.trim().is_empty() => Some(text.trim().to_lowercase()),
        Value::Number(number) if number.is_f64() => number.as_f64().map(|number| number.to_string()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn has_flag(value: &Value) -> bool {
    leaves("", value).iter().any(|(_, leaf)| spelling(leaf).is_none())
}

/// Whether the text has each of these strings and numbers, as often as they occur.
fn says_all(text: &str, leaves: &[(&str, &Value)]) -> bool {
    // Numbers alone may be in the text by chance, or with nothing that says what they count.
    let needs_names = !leaves.iter().any(|(_, leaf)| leaf.is_string());
    let mut wanted = HashMap::<String, usize>::new();
    for (name, leaf) in leaves {
        let Some(spelt) = spelling(leaf) else { continue };
        *wanted.entry(spelt).or_default() += 1;
        // A single digit is in almost any text, if only as the number of an item in a list.
        let is_digit = leaf.as_i64().is_some_and(|number| (0..10).contains(&number));
        if (needs_names || is_digit) && !WRAPPERS.contains(name) {
            wanted.entry(name.to_lowercase()).or_insert(1);
        }
    }
    if wanted.len().saturating_mul(text.len()) > SEARCH_BYTES {
        return false;
    }
    let text = text.to_lowercase();
    wanted.iter().all(|(spelt, times)| {
        let mut found = text.match_indices(spelt).filter(|(at, _)| stands_alone(&text, *at, spelt));
        found.nth(times - 1).is_some()
    })
}

/// Whether `found`, at this place, is not just a part of a longer word or number. A unit may follow a number.
fn stands_alone(text: &str, at: usize, found: &str) -> bool {
    let (before, after) = (&text.as_bytes()[..at], &text.as_bytes()[at + found.len()..]);
    let starts_inside = match (before, found.as_bytes()) {
        ([.., b'0'..=b'9', b'.' | b','] | [.., b' ', b'-'] | [b'-'], [b'0'..=b'9', ..]) => true,
        ([.., last], [first, ..]) => last.is_ascii_alphanumeric() && first.is_ascii_alphanumeric(),
        _ => false,
    };
    let ends_inside = match (found.as_bytes(), after) {
        ([.., b'0'..=b'9'], [b'.', b'0', rest @ ..]) if !rest.first().is_some_and(u8::is_ascii_digit) => false,
        ([.., b'0'..=b'9'], [b'0'..=b'9', ..] | [b'.' | b',', b'0'..=b'9', ..]) => true,
        ([.., b'a'..=b'z'], [next, ..]) => next.is_ascii_alphanumeric(),
        _ => false,
    };
    !starts_inside && !ends_inside
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn added(texts: &[&str], structured: &Value) -> Option<Value> {
        let parts: Vec<_> = texts.iter().map(|text| json!({ "type": "text", "text": text })).collect();
        added_to(&texts.join("\n"), &parts, structured)
    }

    #[test]
    fn what_the_text_says_in_other_words_is_not_repeated() {
        for (texts, structured) in [
            (&["a \"b\"\nc"][..], json!({ "content": "a \"b\"\nc" })),
            (&[""], json!({ "content": "" })),
            (&["{\n \"b\": true, \"a\": null }"], json!({ "a": null, "b": true })),
            (&["{\"ok\": true}", "{\"ok\": false}"], json!({ "result": [{ "ok": true }, { "ok": false }] })),
            (&["{\"t\": 22.0, \"ok\": true}"], json!({ "t": 22, "ok": true })),
            (&["Width 4, height 3"], json!({ "size": { "width": 4, "height": 3 } })),
            (&["true"], json!({ "result": true })),
            (&["The sum of 1 and 2 is 3."], json!({ "result": 3 })),
            (&["Sunny in Tokyo, 22.0°C, wind 5km/h"], json!({ "at": "Tokyo", "t": 22.0, "sky": "sunny", "wind": 5 })),
            (&["東京は22度です"], json!({ "city": "東京", "degrees": 22 })),
            (&["1. Ada (36)\n2. Bo (36)"], json!({ "all": [{ "n": "Ada", "age": 36 }, { "n": "Bo", "age": 36 }] })),
        ] {
            assert_eq!(added(texts, &structured), None, "{texts:?}");
        }
    }

    #[test]
    fn structured_content_is_whole_if_the_text_lacks_one_of_its_values() {
        for (texts, structured) in [
            (&["Created the issue Crash"][..], json!({ "title": "Crash", "id": 18 })),
            (&["1. Fix\n2. Drop"], json!({ "tasks": [{ "id": 2, "title": "Fix" }, { "id": 1, "title": "Drop" }] })),
            (&["Ran 1 step of build"], json!({ "target": "build", "exitCode": 1 })),
            (&["Owners: Ada, Bo"], json!({ "owners": { "web": "Ada", "core": "Bo" } })),
            (&["Ada"], json!({ "owners": [{ "src/a.rs": "Ada" }] })),
            (&["3 results"], json!({ "total": 3, "page": 3 })),
            (&["1 test passed"], json!({ "exitCode": 1 })),
            (&["3 and 5"], json!({ "visits": { "tokyo": 3, "osaka": 5 } })),
            (&["Oslo: -5"], json!({ "city": "Oslo", "t": 5 })),
            (&["Oslo: 5.5 and 15"], json!({ "city": "Oslo", "t": 5 })),
            (&["It is broken"], json!({ "state": "ok" })),
            (&["Done"], json!({ "changed": false, "errors": [] })),
            (&[], json!({})),
        ] {
            assert_eq!(added(texts, &structured), Some(structured), "{texts:?}");
        }
    }

    #[test]
    fn only_the_rest_follows_a_copy_of_the_text_or_values_that_it_says() {
        let rest = json!({ "more": true });
        assert_eq!(added(&["A long file"], &json!({ "body": "A long file", "size": 9 })), Some(json!({ "size": 9 })));
        assert_eq!(added(&["Oslo: 15"], &json!({ "city": "Oslo", "t": 15, "more": true })), Some(rest));
        let image = [json!({ "type": "image", "data": "AAAA", "mimeType": "image/png" })];
        assert_eq!(added_to("", &image, &json!({ "content": image })), None);
    }
}
