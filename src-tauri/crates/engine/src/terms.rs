//! Splits text into search terms. Japanese, Chinese and Korean are not split by spaces, so their runs
//! become overlapping pairs of characters, which is what lets a two-character word be found.

use unicode_normalization::UnicodeNormalization;

fn is_unspaced(char: char) -> bool {
    matches!(char, '々' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// Full-width letters and half-width kana become their usual forms.
pub fn folded(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.nfkc().flat_map(char::to_lowercase).collect() }
}

/// The terms of each word or unspaced run. A run's last character also stands alone in a document, so that every
/// character starts some term.
fn runs(text: &str, in_document: bool) -> Vec<Vec<String>> {
    let chars: Vec<char> = folded(text).chars().collect();
    let words = chars.split(|char| !char.is_alphanumeric());
    let runs = words.flat_map(|word| word.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b))).map(|run| match run {
        [first, .., last] if is_unspaced(*first) => {
            run.windows(2).map(String::from_iter).chain(in_document.then(|| last.to_string())).collect()
        }
        _ => vec![String::from_iter(run)],
    });
    runs.collect()
}

fn terms(text: &str, in_document: bool) -> Vec<String> {
    runs(text, in_document).concat()
}

/// An expression that matches documents with every word. The last word may be only begun, from its third letter on: before
/// that, it would stand for thousands.
pub fn all_of(text: &str) -> Option<String> {
    let runs = runs(text, false);
    let phrases = runs.iter().enumerate().take(Query::MOST_TERMS).map(|(at, run)| {
        let phrase = run.join(" ");
        let length = phrase.chars().count();
        let is_begun = if phrase.starts_with(is_unspaced) { length == 1 } else { at + 1 == runs.len() && length > 2 };
        format!("\"{phrase}\"{}", if is_begun { "*" } else { "" })
    });
    Some(phrases.collect::<Vec<_>>().join(" ")).filter(|expression| !expression.is_empty())
}

/// Text as the index takes it. Its tokenizer splits ASCII just as we would.
pub fn indexable(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { terms(text, true).join(" ") }
}

pub struct Query {
    pub terms: Vec<String>,
}

impl Query {
    const MOST_TERMS: usize = 256;

    pub fn new(text: &str) -> Self {
        let mut seen = std::collections::HashSet::new();
        Self {
            terms: terms(text, false)
                .into_iter()
                .filter(|term| seen.insert(term.clone()))
                .take(Self::MOST_TERMS)
                .collect(),
        }
    }

    /// Matches any term. Terms hold only letters and digits, so nothing typed becomes query syntax.
    pub fn expression(&self) -> String {
        let quoted = self.terms.iter().map(|term| {
            let lone = term.chars().count() == 1 && term.chars().all(is_unspaced);
            format!("\"{term}\"{}", if lone { "*" } else { "" })
        });
        quoted.collect::<Vec<_>>().join(" OR ")
    }
}
