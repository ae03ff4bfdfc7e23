//! Whether a result tells the model of a success. Where the API has no flag for that, its text is held against what
//! the same tool answered to healthy calls.

use std::sync::LazyLock;

use blockstop_recording::thread::result::ResultExcerpt;
use blockstop_wire::followup::ReturnedResult;
use regex::Regex;

static ERROR_WORDS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let english =
        "error|exception|fail|invalid|malformed|pars(e|ing)|truncat|incomplete|cut off|could ?n.?t|cannot|unable";
    let others = "erreur|erro\\b|fehler|ungültig|inválid|ошибк|エラー|失敗|不正|错误|錯誤|失败|无效|오류|실패";
    Regex::new(&format!("(?i){english}|{others}")).ok()
});

/// These turn up in ordinary results too, so they can excuse a result and never condemn one.
static REFUSAL_WORDS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let whole = "cut|bad|again|half|lost|json|must|need(s|ed)?|wrong|sorry|valid";
    let starts = "missing|requir|retry|re-?send|re-?issue|repeat|skip|cancel|abort|interrupt|broke|reject|refus|denied\
        |discard|ignor|drop|corrupt|unfinish|unread|unexpect|unterminat|partial|expecting|stopped|ended\
        |not (run|execut|call)";
    Regex::new(&format!(r"(?i)\b({whole})\b|\b({starts})")).ok()
});

/// A tool that has been run on an empty input and has found nothing says these too.
static NEGATIONS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i)\b(no|not|never|empty|limit)\b|n['’]t\b").ok());

/// The texts of the tool's results that were no errors.
#[derive(Clone, Default)]
pub struct UsualResults {
    pub for_input: Option<String>,
    pub for_empty_input: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum ResultKind {
    Success,
    Error,
    /// Its text is an error, in an API whose flag says that it is none.
    UnflaggedError,
    /// It is like nothing that the tool has said, and has no word of complaint that we know.
    Unclear,
}

impl UsualResults {
    /// For the result of a call that was broken. `is_flag_heard` is false if the agent has sent the call to a tool of
    /// its own making, whose very result is the complaint. `has_empty_input` if the call came back with `{}`.
    pub fn kind_of(&self, result: &ReturnedResult, is_flag_heard: bool, has_empty_input: bool) -> ResultKind {
        let text = result.text.trim();
        let reads_as_error = ResultExcerpt::new("", text, None).failed;
        match result.is_error {
            Some(true) => return ResultKind::Error,
            Some(false) if is_flag_heard && reads_as_error => return ResultKind::UnflaggedError,
            Some(false) if is_flag_heard => return ResultKind::Success,
            _ if reads_as_error => return ResultKind::Error,
            _ => {}
        }
        let complains = |text: &str| has(&ERROR_WORDS, text) || has(&REFUSAL_WORDS, text);
        let beside = |usual: &Option<String>| usual.as_deref().and_then(|usual| difference(text, usual));
        let own_part = beside(&self.for_input);
        match own_part {
            _ if complains(own_part.unwrap_or(text)) => ResultKind::Error,
            _ if self.for_empty_input.as_deref() == Some(text) => ResultKind::Success,
            _ if has(&NEGATIONS, own_part.unwrap_or(text)) => ResultKind::Error,
            Some(_) => ResultKind::Success,
            None if beside(&self.for_empty_input).is_some() => ResultKind::Success,
            // Had the tool been run on that input, it would have answered as it did before.
            None if has_empty_input && self.for_empty_input.is_some() => ResultKind::Unclear,
            None if text.is_ascii() => ResultKind::Success,
            None => ResultKind::Unclear,
        }
    }

    /// Whether the result of a healthy call is an error, though the same input has had a success.
    pub fn is_new_error(&self, result: &ReturnedResult) -> bool {
        let Some(usual) = &self.for_input else { return false };
        let has_new_words = || has(&ERROR_WORDS, &result.text) && !has(&ERROR_WORDS, usual);
        is_error(result) || result.is_error.is_none() && has_new_words()
    }
}

pub fn is_error(result: &ReturnedResult) -> bool {
    ResultExcerpt::new("", &result.text, result.is_error).failed
}

fn has(words: &Option<Regex>, text: &str) -> bool {
    words.as_ref().is_some_and(|words| words.is_match(text))
}

/// What stands between the start and the end that `text` shares with `usual`, if those are most of the shorter one.
fn difference<'a>(text: &'a str, usual: &str) -> Option<&'a str> {
    let shared = |(one, other): (char, char)| (one == other).then(|| one.len_utf8());
    let start: usize = text.chars().zip(usual.chars()).map_while(shared).sum();
    let end: usize = text[start..].chars().rev().zip(usual[start..].chars().rev()).map_while(shared).sum();
    (2 * (start + end) > text.len().min(usual.len())).then(|| &text[start..text.len() - end])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(usual: &str, text: &str) -> ResultKind {
        let usual = UsualResults { for_input: Some(usual.into()), for_empty_input: Some("何もない".into()) };
        usual.kind_of(&ReturnedResult { text: text.into(), is_error: None }, true, false)
    }

    #[test]
    fn with_no_flag_a_result_is_a_success_if_it_is_like_the_tools_own_or_does_not_complain() {
        for (usual, text) in [
            ("log.txt: 3 errors", "log.txt: 3 errors"),
            ("Nothing is wrong in not-so-long.txt", "Nothing is wrong in not"),
            ("東京の天気は晴れ", "東の天気は晴れ"),
            ("sunny", "42"),
            ("sunny", ""),
            ("晴れ", "何もない"),
        ] {
            assert_eq!(kind(usual, text), ResultKind::Success, "{text}");
        }
        for text in [
            r#"{"status":"error"}"#,
            r#"{"INVALID_JSON": "{\"a"}"#,
            "The arguments were cut short; call it again.",
            "Not run.",
            "入力が不正です",
        ] {
            assert_eq!(kind(r#"{"status":"ok"}"#, text), ResultKind::Error, "{text}");
        }
        assert_eq!(kind("sunny", "もう一度どうぞ"), ResultKind::Unclear);
    }

    #[test]
    fn the_tools_answer_to_an_empty_input_tells_whether_it_was_run_on_one() {
        let kind = |for_empty: &str, text: &str, is_error| {
            let usual = UsualResults { for_input: Some("3 hits".into()), for_empty_input: Some(for_empty.into()) };
            usual.kind_of(&ReturnedResult { text: text.into(), is_error }, true, true)
        };
        assert_eq!(kind("No results", "No results", None), ResultKind::Success);
        assert_eq!(kind("Took 12 ms for all", "Took 9 ms for all", None), ResultKind::Success);
        assert_eq!(kind("Not run", "Not run", None), ResultKind::Error);
        assert_eq!(kind("path is required", "path is required", None), ResultKind::Error);
        assert_eq!(kind("No results", "Ongeldige invoer", None), ResultKind::Unclear);
        assert_eq!(kind("No results", "Error: bad JSON", Some(false)), ResultKind::UnflaggedError);
    }
}
