//! What is wrong with a script, on which line, and the likely fix.

use blockstop_wire::words::{excerpt, sentence};
use serde::de::DeserializeOwned;
use toml::Spanned;

use super::beat::BeatKind;
use super::script::{Script, ScriptCall, ScriptReply};

/// What people write, and the words that a script may have for it.
const OTHER_WORDS: [(&[&str], &[&str]); 11] = [
    (&["tool", "function"], &["name", "call"]),
    (&["tools", "tool_call", "tool_calls", "tool_use"], &["call"]),
    (&["args", "arguments", "params", "parameters", "fragments"], &["input"]),
    (&["output", "returns", "response"], &["result", "say", "reply"]),
    (&["say", "text", "content", "answer", "assistant"], &["say", "text"]),
    (&["reasoning", "thought"], &["think", "thinking"]),
    (&["user", "question", "ask", "message"], &["prompt", "reply"]),
    (&["description", "summary"], &["about"]),
    (&["dialect", "provider"], &["api"]),
    (&["usage"], &["tokens"]),
    (&["max_tokens", "max-tokens", "length"], &["out-of-tokens"]),
];

pub struct ScriptError {
    /// The byte at which it lies, if it lies anywhere.
    at: Option<usize>,
    what: String,
    fix: Option<String>,
}

impl ScriptError {
    pub fn no_reply() -> Self {
        Self { at: None, what: "it has no reply".into(), fix: Some("Start one with a line `[[reply]]`.".into()) }
    }

    /// `toml` tells its faults apart only by their wording.
    pub fn of_toml(fault: &toml::de::Error, script: &str) -> Self {
        let (message, at) = (fault.message(), script.floor_char_boundary(fault.span().map_or(0, |span| span.start)));
        let line_start = script[..at].rfind('\n').map_or(0, |end| end + 1);
        let line = script[line_start..].lines().next().unwrap_or_default().trim();
        let (what, fix) = match quoted_names(message).as_slice() {
            ["reply"] if message.starts_with("missing field") => return Self::no_reply(),
            [key] if message.starts_with("missing field") => (message, Some(missing(key))),
            [name, known @ ..] if message.starts_with("unknown ") => match unknown(name, known, line) {
                Some(fix) => (message.split(", expected").next().unwrap_or(message), Some(fix)),
                None => (message, None),
            },
            _ if line.starts_with('[') => (message, Some(of_header(line, message))),
            _ => (message, Some(of_pair(line, message))),
        };
        Self { at: Some(at), what: excerpt(what, 300), fix }
    }

    pub fn no_beat(name: &Spanned<String>, number: usize, reply: &ScriptReply, beats: &[&str]) -> Self {
        let (kind, nth) = name.get_ref().split_once('-').unwrap_or((name.get_ref(), ""));
        let needs = match kind.parse() {
            Ok(BeatKind::Input | BeatKind::Stop | BeatKind::Result) if reply.calls.is_empty() => {
                Some("a `[[reply.call]]` in this reply")
            }
            Ok(_) if nth == "1" || nth == "0" => None,
            Ok(BeatKind::Input | BeatKind::Stop | BeatKind::Result)
                if nth.parse().is_ok_and(|nth: usize| nth > reply.calls.len()) =>
            {
                Some("another `[[reply.call]]`")
            }
            Ok(BeatKind::Result) => Some("a `result` or an `error` in its call, and a reply that ends normally"),
            _ if !nth.is_empty() => None,
            Ok(BeatKind::Prompt) => Some("a `prompt`"),
            Ok(BeatKind::Thinking) => Some("a `think`"),
            Ok(BeatKind::Text) => Some("a `say`"),
            Ok(BeatKind::Stop) => Some("a reply that is not dropped"),
            Ok(BeatKind::Finding) => Some("a whole reply with a warning that is not about a call"),
            Ok(BeatKind::End | BeatKind::History) => Some("`ends = \"dropped\"` or `ends = \"out-of-tokens\"`"),
            Ok(BeatKind::Block | BeatKind::Input) | Err(_) => None,
        };
        let known = if beats.is_empty() { "it has none".into() } else { format!("its beats are {}", beats.join(", ")) };
        Self {
            at: Some(name.span().start),
            what: format!("reply {number} has no beat \"{}\"; {known}", excerpt(name.get_ref(), 40)),
            fix: needs.map(|needs| format!("That beat needs {needs}.")).or_else(|| nearest(name.get_ref(), beats)),
        }
    }

    pub fn explained(&self, script: &str) -> String {
        let line = |at: usize| 1 + script.bytes().take(at).filter(|byte| *byte == b'\n').count();
        let place = self.at.map_or_default(|at| format!("line {}: ", line(at)));
        match &self.fix {
            Some(fix) => format!("as a script, {place}{} {fix}", sentence(&self.what)),
            None => format!("as a script, {place}{}", sentence(&self.what)),
        }
    }
}

fn quoted_names(message: &str) -> Vec<&str> {
    message.split('`').skip(1).step_by(2).collect()
}

/// `serde` lists a table's keys when it meets one that is not among them.
fn has_key<Table: DeserializeOwned>(key: &str) -> bool {
    toml::from_str::<Table>("_ = 0").is_err_and(|fault| quoted_names(fault.message()).contains(&key))
}

fn nearest(name: &str, known: &[&str]) -> Option<String> {
    let name = excerpt(name, 40).to_lowercase();
    let mut meant = OTHER_WORDS.iter().filter(|(written, _)| written.contains(&name.as_str())).flat_map(|it| it.1);
    let likeness = known.iter().rev().map(|known| (strsim::jaro_winkler(&name, known), known));
    let similar = likeness.filter(|(likeness, _)| *likeness > 0.8).max_by(|a, b| a.0.total_cmp(&b.0));
    meant.find(|word| known.contains(word)).or(similar.map(|it| it.1)).map(|word| format!("Did you mean `{word}`?"))
}

fn missing(key: &str) -> String {
    match key {
        "title" => "Start the script with `title = \"…\"`.".into(),
        "input" => "Give the call an input, such as `input = '{}'`.".into(),
        _ => format!("Add `{key} = \"…\"` under this line."),
    }
}

/// A key that another table has was put under the wrong header.
fn unknown(name: &str, known: &[&str], line: &str) -> Option<String> {
    let fix = match (known.first().copied(), line.starts_with('[')) {
        (Some("title"), true) if has_key::<ScriptReply>(name) => {
            format!("Write `{}`.", excerpt(line, 40).replacen(name, &format!("reply.{name}"), 1))
        }
        (Some("title"), _) if has_key::<ScriptReply>(name) => "Put a line `[[reply]]` above it.".into(),
        (Some("name"), _) if has_key::<ScriptReply>(name) => {
            "It belongs to the reply, so move it above `[[reply.call]]`, or start a new `[[reply]]`.".into()
        }
        _ if let Some(fix) = nearest(name, known) => fix,
        _ if has_key::<Script>(name) => "Move it above the first `[[reply]]`.".into(),
        _ if has_key::<ScriptCall>(name) => "Put a line `[[reply.call]]` above it.".into(),
        _ => return None,
    };
    Some(fix)
}

fn of_header(line: &str, message: &str) -> String {
    match line.trim_matches(['[', ']', ' ']) {
        "reply.captions" if message == "duplicate key" => {
            "Put all of a reply's captions under one `[reply.captions]`, or start a new `[[reply]]`.".into()
        }
        "reply.captions" | "reply.call"
            if line.ends_with(']') && message.ends_with("a sequence") && line != "[reply.call]" =>
        {
            "Put a line `[[reply]]` above it.".into()
        }
        "reply.captions" => "Write `[reply.captions]`, with single brackets.".into(),
        name @ ("reply" | "reply.call") => format!("Write `[[{name}]]`, with double brackets."),
        _ => "The headers are `[[reply]]`, `[[reply.call]]` and `[reply.captions]`.".into(),
    }
}

fn of_pair(line: &str, message: &str) -> String {
    let is_key = |key: &str| key.len() < 40 && key.chars().all(|char| char.is_alphanumeric() || "._-".contains(char));
    let pair = |mark| line.split_once(mark).map(|(key, value)| (key.trim(), value.trim())).filter(|it| is_key(it.0));
    let Some((key, value)) = pair('=') else {
        return match pair(':') {
            Some((key, _)) if has_key::<Script>(key) || has_key::<ScriptReply>(key) || has_key::<ScriptCall>(key) => {
                format!("Write `{key} = \"…\"`, with an equals sign.")
            }
            _ => "A text of several lines starts and ends with `'''`.".into(),
        };
    };
    let fix = match (key, value.chars().next()) {
        _ if message == "duplicate key" => "Remove one, or start a new `[[reply]]` or `[[reply.call]]` above it.",
        ("approval", _) => "Write `approval = true`, without quotes.",
        ("captions", _) => "Name the beat, as in `captions.stop = \"…\"`.",
        ("hide", _) => "Write a list of beats, as in `hide = [\"text\"]`.",
        _ if key.split('.').next() == Some("tokens") => {
            "Write whole numbers, as in `tokens = { input = 40, cache_read = 9000 }`."
        }
        ("input", Some('[')) => "Write the fragments as in `input = ['{\"a', '\": 1}']`.",
        (_, Some('{' | '[')) => return format!("JSON goes in single quotes, as in `{key} = '{{\"a\": 1}}'`."),
        _ if message.contains("multi-line") => "Close the text with the three quotes that open it.",
        (_, Some(quote @ ('"' | '\''))) if value.matches(quote).count() == 1 => {
            "Close the quote. A text of several lines starts and ends with `'''`."
        }
        (_, Some('"')) => "Put the text in single quotes, in which `\"` and `\\` stand for themselves.",
        (_, Some('\'')) => "A text that holds `'` starts and ends with `'''`.",
        _ => return format!("Put the value in straight quotes, as in `{key} = \"…\"`."),
    };
    fix.into()
}
