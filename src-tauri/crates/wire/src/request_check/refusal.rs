//! Reads a provider's refusal for the rule, the place and the ids that it names.

use std::collections::{HashMap, HashSet};
use std::sync::{LazyLock, Mutex};

use regex::bytes::{Regex, RegexBuilder};

use super::rule_text::wordings;
use crate::request::Rule;

/// Validators go on to repeat the request, which names every id in it.
const READ_BYTES: usize = 1000;
/// A shorter id or name could be any word.
const SHORTEST_WORD: usize = 6;

pub(super) struct Refusal<'a> {
    text: &'a str,
    words: HashSet<&'a str>,
}

impl<'a> Refusal<'a> {
    pub fn of(text: &'a str) -> Self {
        let text = &text[..text.floor_char_boundary(READ_BYTES)];
        let own = text.split("'input':").next().unwrap_or(text);
        let words = own.split(|char: char| !char.is_alphanumeric() && !"_-.:|".contains(char));
        Self { text, words: words.map(|word| word.trim_matches(['.', ':'])).collect() }
    }

    pub fn cites(&self, rule: Rule) -> bool {
        wordings(rule).iter().any(|wording| self.says(wording))
    }

    pub fn names(&self, word: &str) -> bool {
        word.len() >= SHORTEST_WORD && self.words.contains(word)
    }

    /// Whether it speaks of content blocks, as the Messages API and Converse do.
    pub fn speaks_of_blocks(&self) -> bool {
        self.says(r"\btool_use\b|tool_use_id|tool_result|toolUse|toolResult|content\ ?block|`thinking`|\.thinking\b")
    }

    /// The first place that it names, as `messages[3].content[0]`, in whichever way it spells it.
    pub fn path(&self) -> Option<String> {
        const PATH: &str = r#"\b(messages|input|contents|system|(?:toolConfig[./])?tools)
            ((?: (?:\.?\[|[./]|',\ )\d{1,9}\]? (?:\.member)? (?: (?:[./]|,\ ')[a-z_]+ )? )+)"#;
        const INDEX: &str = r"message\ (?:at\ )?index\ (\d{1,9})";
        let text = self.text.as_bytes();
        let Some(found) = compiled(PATH)?.captures(text) else {
            let found = compiled(INDEX)?.captures(text)?;
            return Some(format!("messages[{}]", String::from_utf8_lossy(&found[1])));
        };
        let steps = String::from_utf8_lossy(&found[2]);
        let steps: Vec<_> = steps.split(|char: char| !char.is_alphanumeric() && char != '_').collect();
        // AWS's validator counts from 1, and says so by calling each item a member.
        let first = usize::from(steps.contains(&"member"));
        let mut path = String::from_utf8_lossy(&found[1]).replace('/', ".");
        let mut settled = path.len();
        for step in steps.into_iter().filter(|step| !["", "member"].contains(step)) {
            if let Ok(position) = step.parse::<usize>() {
                path += &format!("[{}]", position.checked_sub(first)?);
                settled = path.len();
            } else {
                path += &format!(".{step}");
            }
        }
        // What follows the last position is often a name from the provider's own model of a request.
        path.truncate(settled);
        Some(path)
    }

    fn says(&self, pattern: &'static str) -> bool {
        compiled(pattern).is_some_and(|pattern| pattern.is_match(self.text.as_bytes()))
    }
}

/// Each pattern is compiled when it is first needed, since most runs see no refusal and a few see thousands.
fn compiled(pattern: &'static str) -> Option<Regex> {
    static COMPILED: LazyLock<Mutex<HashMap<&str, Option<Regex>>>> = LazyLock::new(Mutex::default);
    let compile =
        || RegexBuilder::new(pattern).unicode(false).case_insensitive(true).ignore_whitespace(true).build().ok();
    COMPILED.lock().ok()?.entry(pattern).or_insert_with(compile).clone()
}
