//! Calls with no markup of their own: bare JSON, and the syntax of a function call.

use super::candidate::{Candidate, MOST_CANDIDATES, Shape, bracket_end, leading_name};
use crate::snapshot::{Row, RowKind, Snapshot};

const NAME_KEYS: [&str; 8] =
    ["name", "tool", "tool_name", "toolName", "function", "function_name", "recipient_name", "action"];
const ARGUMENT_KEYS: [&str; 8] =
    ["arguments", "args", "parameters", "params", "input", "tool_input", "tool_args", "action_input"];
/// What a call may be wrapped in, and what else it may hold.
const WRAPPER_KEYS: [&str; 7] =
    ["tool_calls", "tool_call", "tool_uses", "function", "function_call", "functionCall", "toolUse"];
const OTHER_KEYS: [&str; 5] = ["type", "id", "index", "tool_call_id", "call_id"];

/// Each JSON value in the text that has the members of a call.
pub fn json_candidates(text: &str) -> Vec<Candidate<'_>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(start) = memchr::memchr2(b'{', b'[', &text.as_bytes()[at..]).map(|found| at + found)
        && found.len() < MOST_CANDIDATES
    {
        at = start + 1;
        let rest = &text[start..];
        if !rest
            .trim_prefix("[")
            .trim_start()
            .strip_prefix('{')
            .is_some_and(|inside| inside.trim_start().starts_with('"'))
        {
            continue;
        }
        let snapshot = Snapshot::of(rest);
        // What lies inside other JSON is that JSON's data.
        at = start + snapshot.error().map_or(rest.len(), |error| error.at);
        if let Some((name, shape)) = call_in(rest, &snapshot) {
            found.push(Candidate::new(text, start, bracket_end(text, start), Some(name), "as bare JSON", shape));
        }
    }
    found
}

/// The name in JSON that is known to be a call, also if it is broken or in Python's quotes.
pub fn name_in_json(json: &str) -> Option<&str> {
    let after = |key: &str| Some(json.split_once(key)?.1.trim_start().strip_prefix(':')?.trim_start());
    let loosely = || Some(leading_name(after("\"name\"").or_else(|| after("'name'"))?.strip_prefix(['"', '\''])?));
    call_in(json, &Snapshot::of(json)).map(|(name, _)| name).or_else(loosely).filter(|name| !name.is_empty())
}

fn call_in<'a>(json: &'a str, snapshot: &Snapshot) -> Option<(&'a str, Shape)> {
    let rows = snapshot.rows();
    let key = |row: &Row| json[row.key()].trim_matches('"');
    let members = |parent: usize| {
        let depth = rows[parent].depth;
        let inside = rows.iter().enumerate().skip(parent + 1).take_while(move |(_, row)| row.depth > depth);
        inside.filter(move |(_, row)| {
            row.depth == depth + 1 && !matches!(row.kind, RowKind::ObjectEnd | RowKind::ArrayEnd)
        })
    };
    let (mut parent, mut is_wrapped) = (0, false);
    while let Some((inner, row)) = members(parent)
        .find(|(_, row)| row.is_container() && (row.key().is_empty() || WRAPPER_KEYS.contains(&key(row))))
    {
        is_wrapped |= !row.key().is_empty();
        parent = inner;
    }
    let (_, named) = members(parent).find(|(_, row)| row.kind == RowKind::String && NAME_KEYS.contains(&key(row)))?;
    let name = json[named.value()].trim_matches('"').trim_prefix("functions.");
    if name.is_empty() || leading_name(name) != name {
        return None;
    }
    let is_input = |row: &Row| match row.kind {
        RowKind::Object | RowKind::Pending => true,
        RowKind::String => json[row.value()].starts_with("\"{"),
        _ => false,
    };
    let names_tool = !matches!(key(named), "name" | "action");
    let Some((arguments, row)) = members(parent).find(|(_, row)| ARGUMENT_KEYS.contains(&key(row)) && is_input(row))
    else {
        let is_cut = !snapshot.is_complete() && snapshot.error().is_none();
        return (names_tool || is_wrapped || is_cut).then_some((name, Shape::Possible));
    };
    // With a schema for its parameters it is a tool's definition.
    if key(row) == "parameters" && members(arguments).any(|(_, row)| key(row) == "properties") {
        return None;
    }
    let known = [&NAME_KEYS[..], &ARGUMENT_KEYS, &OTHER_KEYS];
    let has_nothing_else = members(parent).all(|(_, row)| known.iter().any(|keys| keys.contains(&key(row))));
    let is_typed = members(parent).any(|(_, row)| matches!(&json[row.value()], "\"function\"" | "\"tool_use\""));
    let says_call = is_wrapped || is_typed || names_tool || key(row) == "arguments" || looks_like_function(name);
    let is_likely = has_nothing_else && says_call && key(named) != "action";
    Some((name, if is_likely { Shape::Likely } else { Shape::Possible }))
}

/// Such as `get_weather` or `getWeather`, but not `Alice` or `resnet_50`.
fn looks_like_function(name: &str) -> bool {
    name.starts_with(|char: char| char.is_ascii_lowercase())
        && name.contains(|char: char| char == '_' || char.is_ascii_uppercase())
        && !name.contains(|char: char| char.is_ascii_digit())
}

/// Each line that starts like `[name(key=…)]`, `name(key=…)`, `name{"key"…}` or `<name>`. `is_offered` is asked before
/// one counts that ordinary code has many of.
pub fn line_candidates(text: &str, is_offered: impl Fn(&str) -> bool) -> Vec<Candidate<'_>> {
    let starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1));
    let found = starts.filter_map(|line| {
        let rest = text[line..].trim_start_matches(' ');
        let start = text.len() - rest.len();
        let named = rest.strip_prefix(['[', '<']).unwrap_or(rest).trim_prefix("functions.");
        let name = Some(leading_name(named)).filter(|name| !name.is_empty())?;
        let after = &named[name.len()..];
        let after_name = text.len() - after.len();
        let (form, shape, end) = if rest.starts_with('<') {
            after.strip_prefix('>').filter(|inside| inside.trim_start().starts_with(['<', '{']) && is_offered(name))?;
            let closer = format!("</{name}>");
            ("as an XML element", Shape::Possible, after.find(&closer).map(|at| after_name + at + closer.len()))
        } else if rest.starts_with('[') && has_named_arguments(after) {
            // A list of reprs, such as `[Point(x=1)]`, has the same form.
            let shape = if looks_like_function(name) || is_offered(name) { Shape::Likely } else { Shape::Possible };
            ("as a Python list of calls, as Llama writes them", shape, bracket_end(text, start))
        } else if after.starts_with("{\"") && looks_like_function(name) {
            ("as a name and bare JSON", Shape::Likely, bracket_end(text, after_name))
        } else if (has_named_arguments(after) || after.trim_start_matches(['(', ' ', '\n']).starts_with("{\""))
            && is_offered(name)
        {
            ("as a line of code", Shape::Possible, bracket_end(text, after_name))
        } else {
            return None;
        };
        Some(Candidate::new(text, start, end, Some(name), form, shape))
    });
    found.take(MOST_CANDIDATES).collect()
}

fn has_named_arguments(text: &str) -> bool {
    text.strip_prefix('(').map(str::trim_start).is_some_and(|inside| {
        let key = leading_name(inside);
        inside.starts_with(')') || !key.is_empty() && inside[key.len()..].trim_start().starts_with('=')
    })
}
