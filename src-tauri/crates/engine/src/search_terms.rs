//! Splits text into search terms. Japanese, Chinese and Korean are not split by spaces, so their runs
//! become overlapping pairs of characters, which is what lets a two-character word be found.

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

const MOST_TERMS: usize = 256;

pub fn is_unspaced(char: char) -> bool {
    matches!(char, '々' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// Full-width letters and half-width kana become their usual forms.
pub fn fold_case(text: &str) -> String {
    match text {
        _ if text.is_ascii() => text.to_ascii_lowercase(),
        _ if is_nfkc_quick(text.chars()) == IsNormalized::Yes => text.chars().flat_map(char::to_lowercase).collect(),
        _ => text.nfkc().flat_map(char::to_lowercase).collect(),
    }
}

/// Writes a line for each word or unspaced run, with spaces between its terms. A run's last character also stands alone
/// in a document, so that every character starts some term.
fn write_runs(text: &str, in_document: bool, out: &mut String) {
    // The last character of the run being read, and whether it is the only one.
    let mut run: Option<(char, bool)> = None;
    for char in fold_case(text).chars().chain([' ']) {
        let is_letter = char.is_alphanumeric();
        let ended = run.take_if(|(last, _)| !is_letter || is_unspaced(*last) != is_unspaced(char));
        if let Some((last, is_alone)) = ended {
            if is_unspaced(last) && (is_alone || in_document) {
                out.push(last);
            }
            out.push('\n');
        }
        match run {
            _ if !is_letter => continue,
            _ if !is_unspaced(char) => out.push(char),
            Some((last, _)) => out.extend([last, char, ' ']),
            None => {}
        }
        run = Some((char, run.is_none()));
    }
}

fn runs_of_query(text: &str) -> String {
    let mut runs = String::new();
    write_runs(text, false, &mut runs);
    runs
}

/// An expression that matches documents with every word. The last word may be only begun, from its third letter on: before
/// that, it would stand for thousands.
pub fn all_of(text: &str) -> Option<String> {
    let runs = runs_of_query(text);
    let runs: Vec<_> = runs.lines().map(str::trim_end).collect();
    let phrases = runs.iter().enumerate().take(MOST_TERMS).map(|(at, phrase)| {
        let length = phrase.chars().count();
        let is_begun = if phrase.starts_with(is_unspaced) { length == 1 } else { at + 1 == runs.len() && length > 2 };
        format!("\"{phrase}\"{}", if is_begun { "*" } else { "" })
    });
    Some(phrases.collect::<Vec<_>>().join(" ")).filter(|expression| !expression.is_empty())
}

/// Text as the index takes it. Its tokenizer splits ASCII just as we would.
pub fn indexable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(found) = rest.bytes().position(|byte| !byte.is_ascii()) {
        let is_gap = |byte: u8| byte.is_ascii() && !byte.is_ascii_alphanumeric();
        let start = rest[..found].bytes().rposition(is_gap).map_or(0, |gap| gap + 1);
        let end = rest[found..].bytes().position(is_gap).map_or(rest.len(), |length| found + length);
        out.push_str(&rest[..start]);
        write_runs(&rest[start..end], true, &mut out);
        rest = &rest[end..];
    }
    out + rest
}

/// An expression that matches these words in this order. It holds only letters and digits, so nothing typed becomes syntax.
pub fn phrase(text: &str) -> String {
    let runs = runs_of_query(text);
    let terms: Vec<_> = runs.split_whitespace().take(MOST_TERMS).collect();
    let ends_alone = terms.last().is_some_and(|last| last.chars().count() == 1 && last.chars().all(is_unspaced));
    format!("\"{}\"{}", terms.join(" "), if ends_alone { "*" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unspaced_runs_become_pairs_and_other_words_stay_whole() {
        let indexed = indexable("See 東京都x, Ｆull cafe\u{301}—京 now");
        assert_eq!(indexed.split_whitespace().collect::<Vec<_>>().join(" "), "See 東京 京都 都 x , full café 京 now");
        assert_eq!(all_of("東京都 京 Café").unwrap(), r#""東京 京都" "京"* "café"*"#);
    }
}
