//! What `console.log` and `util.inspect` print, which is JSON5 but for a few tokens.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::gaps::marker;

const STRING: &str = r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`(?:[^`\\]|\\.)*`"#;

/// A string comes first, so that nothing in one is taken for a token.
static TOKEN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let pattern = format!(
        r"(?x-u)
        (?<strings>(?u:{STRING})(?:\s*\+\s*(?u:{STRING}))*) (?<cut>\.\.\.\ \d+\ more\ characters?)?
        | (?<label>(?:\[Object:\ null\ prototype\]|<ref\ \*\d+>|\b[A-Z]\w*(?:\(\d+\))?)\ )+ (?<opener>[\[\{{])
        | (?<gap>\[(?:[A-Z]\w*)\]|\.\.\.\ \d+\ more\ items?)
        | (?<symbol>\[?Symbol\([\w.\ ]*\)\]?)
        | \[(?:Function|AsyncFunction|Circular|Getter|class)(?u:[^\]]*)\] | <(?u:[^<>]*)> | \bundefined\b
        | (?<date>\d{{4}}-\d\d-\d\dT[\d:.]+Z)"
    );
    Regex::new(&pattern).ok()
});
static ONE_STRING: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(STRING).ok());

pub fn to_json(text: &str) -> Option<String> {
    let one_string = ONE_STRING.as_ref()?;
    let json5 = TOKEN.as_ref()?.replace_all(text, |token: &Captures| match token {
        _ if let Some(strings) = token.name("strings") => {
            let pieces: String = one_string.find_iter(strings.as_str()).map(|piece| requote(piece.as_str())).collect();
            format!("\"{pieces}{}\"", token.name("cut").map_or_default(|cut| marker(cut.as_str())))
        }
        _ if let Some(opener) = token.name("opener") => opener.as_str().to_owned(),
        _ if let Some(gap) = token.name("gap") => format!("\"{}\"", marker(gap.as_str())),
        _ if let Some(bare) = token.name("symbol").or(token.name("date")) => format!("\"{}\"", bare.as_str()),
        _ => "null".to_owned(),
    });
    Some(json5::from_str::<Value>(&json5).ok()?.to_string())
}

/// What is between a string's quotes, fit to stand between double ones. Node picks the quote that it does not hold.
fn requote(string: &str) -> String {
    let inside = &string[1..string.len() - 1];
    if string.starts_with('"') { inside.to_owned() } else { inside.replace('"', "\\\"") }
}
