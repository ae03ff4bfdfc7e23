//! The places where a printer left something out. Each is carried through the parser as a marked string.

use serde_json::Value;

/// A noncharacter, which text has no use for.
const MARK: char = '\u{fdd0}';
/// Nothing under a key with one of these in it is part of a reply or a history.
const INCIDENTAL: [&str; 11] =
    ["usage", "logprobs", "filter", "safety", "metadata", "header", "http", "details", "metrics", "timings", "format"];

/// Stands for a gap inside a string of either language. `said` is the printer's own words for it.
pub fn marker(said: &str) -> String {
    format!("{MARK}{}{MARK}", said.replace(['"', '\'', '\\', '\n'], ""))
}

/// The JSON without its markers, and the first gap that matters. One that does not is taken out.
pub fn take(json: String) -> (String, Option<String>) {
    let Some(mut value) = json.contains(MARK).then(|| serde_json::from_str(&json).ok()).flatten() else {
        let gap = json.split(MARK).nth(1).map(str::to_owned);
        return (if gap.is_some() { json.replace(MARK, "") } else { json }, gap);
    };
    let mut first = None;
    visit(&mut value, "", &mut first);
    (value.to_string().replace(MARK, ""), first)
}

fn visit(value: &mut Value, path: &str, first: &mut Option<String>) {
    match value {
        Value::String(text) if let Some(said) = text.split(MARK).nth(1) => {
            first.get_or_insert_with(|| format!("{said} at {}", path.trim_prefix('.')));
        }
        Value::Array(items) => {
            items.iter_mut().enumerate().for_each(|(at, item)| visit(item, &format!("{path}[{at}]"), first));
        }
        Value::Object(members) => {
            for (key, member) in members {
                if is_incidental(path, key) {
                    erase(member);
                } else {
                    visit(member, &format!("{path}.{key}"), first);
                }
            }
        }
        _ => {}
    }
}

fn is_incidental(path: &str, key: &str) -> bool {
    let is_input = path.split('.').skip(2).any(|key| matches!(key, "input" | "args" | "arguments"));
    // Responses echo the request's settings.
    let is_echo = path == ".response" && matches!(key, "tools" | "text" | "reasoning" | "tool_choice");
    let key = key.to_ascii_lowercase();
    is_echo || !is_input && INCIDENTAL.iter().any(|word| key.contains(word))
}

fn erase(value: &mut Value) {
    match value {
        Value::String(text) if text.contains(MARK) => *value = Value::Null,
        Value::Array(items) => items.iter_mut().for_each(erase),
        Value::Object(members) => members.values_mut().for_each(erase),
        _ => {}
    }
}
