//! Reads a query into the words that matter, and the expressions that find them.

use std::ops::Range;

use crate::search_terms::{fold_case, is_unspaced, phrase};

/// Which of them a passage has is kept as the bits of one number.
const MOST_TERMS: usize = u64::BITS as usize;

/// They count only inside a phrase, or in a query that has no other word.
const STOP_WORDS: &str = "a about am an and any are as at be been but by can could d did do does doesn don for from had \
    has have how i if in into is isn it its ll m me my of on or our please re s should so t than that the their them then \
    there these they this those to us ve was we were what when where which who why will with would you your";
/// They may be a question's form or its subject, as in "how does it work" and "work hours", so they count only in a pair.
const WEAK_WORDS: &str = "after explain get happen happens many mean means much tell use way work works";
/// Stop words in Japanese, where a run of one or two hiragana counts as a particle too.
const JAPANESE_STOP_WORDS: [&str; 10] =
    ["について", "ください", "教えて", "でしょうか", "ですか", "ますか", "どのように", "どうやって", "とは何", "は何"];

pub struct Query {
    /// What a passage should have all of.
    pub terms: Vec<Term>,
    /// Expressions for each two words that matter and follow each other.
    pub pairs: Vec<String>,
    /// An expression for all from the first of several terms to the last.
    pub whole: Option<String>,
}

pub struct Term {
    pub expression: String,
    /// The word or the quoted phrase that it is, or is a piece of.
    pub word: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Script {
    Spaced,
    Hiragana,
    Katakana,
    /// Chinese characters, and Korean.
    OtherUnspaced,
}

struct Word {
    span: Range<usize>,
    script: Script,
}

impl Query {
    /// `None` if it has no word.
    pub fn new(text: &str) -> Option<Self> {
        let text = fold_case(text);
        let blanked = |text: String, stop: &str| text.replace(stop, &" ".repeat(stop.len()));
        let mut words = words_of(&JAPANESE_STOP_WORDS.into_iter().fold(text.clone(), blanked));
        words.retain(|word| !word.is_stop_word(&text));
        if words.is_empty() {
            words = words_of(&text);
        }
        words.truncate(MOST_TERMS);

        let quoted = text.split(['"', '“', '”', '「', '」']).skip(1).step_by(2).filter(|it| words_of(it).len() > 1);
        let mut terms: Vec<_> = quoted.map(|it| Term { expression: phrase(it), word: it.into() }).collect();
        terms.truncate(MOST_TERMS / 2);
        let is_weak = |word: &Word| WEAK_WORDS.split(' ').any(|weak| weak == &text[word.span.clone()]);
        let are_all_weak = words.iter().all(is_weak);
        let required: Vec<_> = words.iter().filter(|word| are_all_weak || !is_weak(word)).collect();
        for term in required.iter().flat_map(|word| word.terms(&text)) {
            if terms.len() < MOST_TERMS && terms.iter().all(|known| known.expression != term.expression) {
                terms.push(term);
            }
        }
        let spanning = |first: &Word, last: &Word| phrase(&text[first.span.start..last.span.end]);
        let pairs = words.array_windows().map(|[first, second]| spanning(first, second)).collect();
        let whole = spanning(required.first()?, required.last()?);
        Some(Self { whole: (terms.len() > 1).then_some(whole), terms, pairs })
    }
}

impl Word {
    fn is_stop_word(&self, text: &str) -> bool {
        let word = &text[self.span.clone()];
        match self.script {
            Script::Spaced => STOP_WORDS.split(' ').any(|stop| stop == word),
            Script::Hiragana => word.chars().count() <= 2,
            Script::Katakana | Script::OtherUnspaced => false,
        }
    }

    /// An unspaced run may be several words, so each stretch of it that could be one is a term.
    fn terms(&self, text: &str) -> Vec<Term> {
        let word = &text[self.span.clone()];
        let chars: Vec<_> = word.chars().take(MOST_TERMS).collect();
        let length = match self.script {
            Script::Spaced => return vec![Term { expression: phrase(word), word: word.into() }],
            Script::Hiragana | Script::Katakana => 3,
            Script::OtherUnspaced => 2,
        };
        let pieces = chars.windows(length.min(chars.len())).map(String::from_iter);
        pieces.map(|piece| Term { expression: phrase(&piece), word: String::from_iter(&chars) }).collect()
    }
}

/// Japanese words end where the script changes.
fn words_of(text: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    for (at, char) in text.char_indices().filter(|(_, char)| char.is_alphanumeric()) {
        let script = match char {
            '\u{3040}'..='\u{309f}' => Script::Hiragana,
            '\u{30a0}'..='\u{30ff}' => Script::Katakana,
            _ if is_unspaced(char) => Script::OtherUnspaced,
            _ => Script::Spaced,
        };
        let end = at + char.len_utf8();
        match words.last_mut().filter(|last| last.span.end == at && last.script == script) {
            Some(last) => last.span.end = end,
            None => words.push(Word { span: at..end, script }),
        }
    }
    words
}
