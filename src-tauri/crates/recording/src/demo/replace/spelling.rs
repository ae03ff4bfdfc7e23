//! Patterns for all the ways in which a text can be written and still be read as the same: wrapped, spaced, partly
//! emphasised, or with characters in it that cannot be seen.

use std::borrow::Cow;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use unicode_normalization::UnicodeNormalization;
use unicode_width::UnicodeWidthChar;

pub const MARKS: [char; 4] = ['*', '_', '~', '`'];
/// What takes no room when it is drawn.
const UNSEEN: &str = r"[*_~`\p{Default_Ignorable_Code_Point}]|</?(?:b|i|u|em|strong|wbr)>";
/// A line break, with the hyphen or backslash before it and the marks of a quotation or a comment after it.
const WRAP: &str = r"[-\\]?[\r\n][\s>#/]*";
const SPACE: &str = r"[\s\u{200b}]|&nbsp;|&#160;|&#32;|%20|<br ?/?>";
/// A text that breaks off counts as holding what is sought from this many of its first characters.
const TELLING_START: usize = 3;
/// How far into what is sought such a break is looked for.
const LONGEST_START: usize = 66;

pub fn whole(sought: &str) -> String {
    characters(sought).concat()
}

/// Matches the start of `sought` at the end of a text, and else nothing.
pub fn begun(sought: &str) -> String {
    let characters = characters(sought);
    let all_but_last = &characters[..characters.len().saturating_sub(1).min(LONGEST_START)];
    let Some((telling, further)) = all_but_last.split_at_checked(TELLING_START) else { return r"[^\s\S]".into() };
    let end = format!("(?:{UNSEEN}|{WRAP}|{SPACE})*$");
    let further: String = further.iter().map(|character| format!("(?:{character}|{end})")).collect();
    format!("{}{further}{end}", telling.concat())
}

/// A pattern for each character, with whatever may stand between it and the one before.
fn characters(sought: &str) -> Vec<String> {
    let is_wide = |char: char| char.width() == Some(2);
    let mut patterns = Vec::new();
    let (mut before, mut spaced) = (None, false);
    let inside = sought.trim();
    for char in inside.nfc() {
        if char.is_whitespace() {
            spaced = true;
            continue;
        }
        let gap = match before {
            None => String::new(),
            // Chinese, Japanese and Korean names are written both with and without a space.
            Some(before) if is_wide(before) && is_wide(char) => format!("(?:{UNSEEN}|{WRAP}|{SPACE})*"),
            Some(_) if spaced => format!("(?:{UNSEEN})*(?:{WRAP}|{SPACE})(?:{UNSEEN}|{WRAP}|{SPACE})*"),
            Some(_) => format!("(?:{UNSEEN}|{WRAP})*"),
        };
        let composed = char.to_string();
        let decomposed = char.nfd().collect::<String>();
        let mut spellings = vec![regex::escape(&composed)];
        if composed != decomposed {
            spellings.push(regex::escape(&decomposed));
        }
        // As it stands in a URL.
        if !char.is_ascii_alphanumeric() {
            spellings.push(utf8_percent_encode(&composed, NON_ALPHANUMERIC).to_string());
        }
        patterns.push(format!("{gap}(?:{})", spellings.join("|")));
        before = Some(char);
        spaced = false;
    }
    if sought.starts_with(char::is_whitespace) {
        patterns.insert(0, r"\s".into());
    }
    if !inside.is_empty() && sought.ends_with(char::is_whitespace) {
        patterns.push(r"\s".into());
    }
    patterns
}

/// What takes the place of `found`. A mark in it whose partner lies outside stays, so that emphasis still closes.
pub fn with_marks<'a>(with: &'a str, sought: &str, found: &str, after_mark: bool) -> Cow<'a, str> {
    let is_mark = |char: char| MARKS.contains(&char) && !sought.contains(char);
    let mut unpaired: Vec<(&str, bool)> = Vec::new();
    for run in found.split(|char| !is_mark(char)).filter(|run| !run.is_empty()) {
        if unpaired.pop_if(|(open, closes)| !*closes && open.chars().rev().eq(run.chars())).is_some() {
            continue;
        }
        let Some(span) = found.substr_range(run) else { continue };
        let closes = !found[..span.start].ends_with(char::is_whitespace)
            && (found[span.end..].starts_with(char::is_whitespace) || after_mark && unpaired.is_empty());
        unpaired.push((run, closes));
    }
    if unpaired.is_empty() {
        return with.into();
    }
    let runs = |closing: bool| -> String {
        unpaired.iter().filter(|(_, closes)| *closes == closing).map(|(run, _)| *run).collect()
    };
    let (opening, closing) = (runs(false), runs(true));
    if opening == closing {
        // One emphasis ends and the next begins, so they become one.
        return with.into();
    }
    format!("{opening}{with}{closing}").into()
}
