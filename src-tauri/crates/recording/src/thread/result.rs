//! A result that a client sent back, in a few words. It is stored as it serialises.

use std::sync::LazyLock;

use blockstop_wire::request::without_reminders;
use blockstop_wire::unfinished::Unfinished;
use blockstop_wire::words::{excerpt, without_cut_word};
use regex::Regex;
use serde::{Deserialize, Serialize};

const SHOWN_CHARS: usize = 300;
const READ_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResultExcerpt {
    /// Its call's id, or empty in an API that needs none.
    pub id: String,
    pub text: String,
    pub failed: bool,
    /// How long the call took, where a transcript says so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub micros: Option<u64>,
}

/// How a result starts that tells of an error, for the APIs that have no flag for one.
static ERROR_START: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let starts = [
        r"(?i:error)(:| executing | calling | while | running )",
        r"An error occurred while ",
        r"([A-Z][A-Za-z]+Error|[A-Za-z]*Exception)[:(]",
        r"(?i:exit code):? [1-9]",
        r"Traceback \(most recent call last\)",
        r#"\{\s*"error"\s*:\s*("[^"]|\{\s*"|true)"#,
        r#"\{\s*"(success|ok)"\s*:\s*false"#,
        r#"\{.*[{,]\s*"exit_code"\s*:\s*[1-9]"#,
    ];
    Regex::new(&format!(r"^\s*({})", starts.join("|"))).ok()
});

impl ResultExcerpt {
    /// `is_error` is `None` in an API that cannot say.
    pub fn new(id: &str, text: &str, is_error: Option<bool>) -> Self {
        let (text, _) = without_reminders(&text[..text.floor_char_boundary(READ_BYTES)]);
        let (exit_code, said) = without_preamble(text.trim_start());
        let failed = is_error.unwrap_or_else(|| match exit_code {
            Some(code) => code != 0,
            None => {
                Unfinished::of(said, None).is_some() || ERROR_START.as_ref().is_some_and(|start| start.is_match(said))
            }
        });
        let said = said.trim().lines().take(SHOWN_CHARS).collect::<Vec<_>>().join(" ↵ ");
        let text = match exit_code.filter(|code| *code != 0) {
            Some(code) => excerpt(&format!("Exit code {code}: {said}"), SHOWN_CHARS),
            None => excerpt(&said, SHOWN_CHARS),
        };
        Self { id: id.to_owned(), text: without_cut_word(text), failed, micros: None }
    }

    pub fn unfinished(&self) -> Option<Unfinished> {
        Unfinished::of(&self.text, Some(self.failed))
    }

    /// Those that are not blank.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.split('↵').map(str::trim).filter(|line| !line.is_empty())
    }
}

/// Leaves out what Claude Code and Codex put around a tool's own words, but for a command's exit code.
fn without_preamble(text: &str) -> (Option<i32>, &str) {
    if let Some(inner) = text.strip_prefix("<tool_use_error>") {
        return (None, inner.trim_end().trim_suffix("</tool_use_error>"));
    }
    if text.starts_with("[Subagent hand-back]") {
        let report = text.split_once('\n').map_or(text, |(_, report)| report);
        return (None, report.split_once("\nagentId:").map_or(report, |(report, _)| report));
    }
    let has_header = ["Chunk ID:", "Exit code:", "Wall time:"].iter().any(|start| text.starts_with(start));
    let Some((header, output)) = text.split_once("\nOutput:\n").filter(|_| has_header) else { return (None, text) };
    let code = |line: &str| line.trim_prefix("Exit code: ").trim_prefix("Process exited with code ").parse().ok();
    (header.lines().find_map(code), output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_decides_and_without_one_only_a_plain_error_counts() {
        let failed = |text, flag| ResultExcerpt::new("", text, flag).failed;
        for text in [
            "Error: no file",
            " KeyError('a')",
            r#"{"error": "no"}"#,
            "Exception: a",
            r#"{"success":false}"#,
            r#"{"output":"","metadata":{"exit_code":1}}"#,
            "Exit code: 2\nOutput:\nno",
        ] {
            assert!(failed(text, None) && !failed(text, Some(false)), "{text}");
        }
        for text in
            ["Errors: 0", "error.log", r#"{"error": null}"#, r#"{"error": ""}"#, "Exit code: 0\nOutput:\nError: a"]
        {
            assert!(!failed(text, None) && failed(text, Some(true)), "{text}");
        }
    }

    #[test]
    fn an_excerpt_starts_at_the_tools_own_words() {
        let result = "Chunk ID: 7\nProcess exited with code 1\nOutput:\nno such\nfile";
        assert_eq!(ResultExcerpt::new("", result, None).text, "Exit code 1: no such ↵ file");
    }
}
