//! Puts a placeholder where a formula, a bare link, a footnote's number or a lone tilde stands, so that `comrak`
//! reads nothing into it. One that turns out to lie in code or in an address is put back as it was written.

use std::cell::{Cell, LazyCell};
use std::ops::Range;

use blockstop_recording::redact::keys::MASK_END;
use blockstop_recording::untrusted::is_safe_link;
use comrak::Arena;
use comrak::nodes::NodeValue;

use super::bare_links;
use super::formulas::{self, Found};
use super::grammar::{line_starts, options, run_length, starts_line};

/// A placeholder is a number between two of these. It is punctuation, as most of what it stands for begins and ends
/// with, so emphasis beside it is read in the same way.
const MARK: char = '\u{2e00}';

pub enum Meaning {
    Literal,
    Formula { tex: String, display: bool },
    Link { url: String },
    FootnoteNumber,
}

pub enum Piece<'a> {
    Text(&'a str),
    Placeholder { source: &'a str, meaning: &'a Meaning },
}

pub struct Masked<'a> {
    pub text: String,
    /// It is open, and ends inside a block of code or of HTML.
    pub ends_verbatim: bool,
    source: &'a str,
    hidden: Vec<(&'a str, Meaning)>,
    /// For each line of `text`, where it starts in the source.
    lines: Vec<usize>,
    /// How many more bytes may be put back. Character references can spell a placeholder any number of times.
    allowance: Cell<usize>,
}

impl<'a> Masked<'a> {
    /// While `open`, a display formula whose end has not come yet stays as it is typed.
    pub fn of(source: &'a str, open: bool) -> Self {
        let verbatim = LazyCell::new(|| verbatim_blocks(source));
        let is_verbatim = |at: usize| {
            verbatim.get(verbatim.partition_point(|block| block.end <= at)).is_some_and(|block| block.contains(&at))
        };
        let masked = Self::with(source, |before, rest| {
            let (length, meaning) = recognise(before, rest, open)?;
            // Lines that were hidden in code would be put back with the indentation of the list around it.
            let spans_lines = rest[..length].contains(['\n', '\r']);
            if spans_lines && is_verbatim(before.len()) { None } else { Some((length, meaning)) }
        });
        Self { ends_verbatim: open && is_verbatim(source.len().saturating_sub(1)), ..masked }
    }

    /// `find` is given the text before and from each place where something may start, and says how much to hide.
    pub fn with(source: &'a str, find: impl Fn(&str, &str) -> Option<(usize, Meaning)>) -> Self {
        let mut text = String::with_capacity(source.len());
        let mut hidden = Vec::new();
        let mut lines = vec![0];
        let (mut copied, mut at, mut tilde) = (0, 0, None);
        let mut copy = |text: &mut String, span: Range<usize>| {
            lines.extend(line_starts(&source[span.clone()]).skip(1).map(|start| span.start + start));
            text.push_str(&source[span]);
        };
        while let Some(skipped) = source[at..].find(['$', '\\', '~', '*', '[', ']', '!', '<', 'h', 'H', 'f', 'w', MARK])
        {
            at += skipped;
            let (before, rest) = source.split_at(at);
            let found =
                if rest.starts_with(MARK) { Some((MARK.len_utf8(), Meaning::Literal)) } else { find(before, rest) };
            let Some((length, meaning)) = found else {
                at += match rest.as_bytes() {
                    [b'\\', escaped, ..] if escaped.is_ascii_punctuation() => 2,
                    [mark @ (b'$' | b'~' | b'*'), ..] => run_length(rest, char::from(*mark)),
                    _ => 1,
                };
                continue;
            };
            // Tildes share a number, so that a link's label with one still matches its definition.
            let number = if &rest[..length] == "~" { *tilde.get_or_insert(hidden.len()) } else { hidden.len() };
            hidden.push((&rest[..length], meaning));
            copy(&mut text, copied..at);
            text += &format!("{MARK}{number}{MARK}");
            at += length;
            copied = at;
        }
        copy(&mut text, copied..source.len());
        Self { text, ends_verbatim: false, source, hidden, lines, allowance: Cell::new(4 * source.len() + 100_000) }
    }

    /// Where the line with this number, from 1, starts in the source.
    pub fn line_start(&self, line: usize) -> usize {
        self.lines.get(line.saturating_sub(1)).copied().unwrap_or(self.source.len())
    }

    pub fn pieces<'b>(&'b self, mut text: &'b str) -> impl Iterator<Item = Piece<'b>> {
        std::iter::from_fn(move || {
            if let Some((number, rest)) = text.strip_prefix(MARK).and_then(|rest| rest.split_once(MARK))
                && let Some((source, meaning)) = self.hidden.get(number.parse().unwrap_or(usize::MAX))
                && let Some(left) = self.allowance.get().checked_sub(source.len())
            {
                self.allowance.set(left);
                text = rest;
                return Some(Piece::Placeholder { source, meaning });
            }
            let first = text.chars().next()?.len_utf8();
            let (plain, rest) = text.split_at(text[first..].find(MARK).map_or(text.len(), |at| first + at));
            text = rest;
            Some(Piece::Text(plain))
        })
    }

    pub fn restored(&self, text: &str) -> String {
        self.pieces(text).map(|(Piece::Text(source) | Piece::Placeholder { source, .. })| source).collect()
    }
}

/// The lines of each block of code or of HTML.
fn verbatim_blocks(source: &str) -> Vec<Range<usize>> {
    let lines: Vec<_> = line_starts(source).collect();
    let start_of = |line: usize| lines.get(line.saturating_sub(1)).copied().unwrap_or(source.len());
    let arena = Arena::new();
    let mut blocks = Vec::new();
    for node in comrak::parse_document(&arena, source, &options()).descendants() {
        let node = node.data();
        if matches!(node.value, NodeValue::CodeBlock(_) | NodeValue::HtmlBlock(_)) {
            blocks.push(start_of(node.sourcepos.start.line)..start_of(node.sourcepos.end.line + 1));
        }
    }
    blocks
}

fn recognise(before: &str, rest: &str, open: bool) -> Option<(usize, Meaning)> {
    let is_digit = |char: char| char.is_ascii_digit();
    match rest.as_bytes().first()? {
        b'$' | b'\\' => match formulas::at_start(before, rest)? {
            Found::Formula { length, tex, display } => Some((length, Meaning::Formula { tex, display })),
            Found::Unclosed => open.then_some((rest.len(), Meaning::Literal)),
        },
        b'~' => {
            let length = run_length(rest, '~');
            let is_range = before.ends_with(is_digit) && rest[length..].starts_with(is_digit);
            (length == 1 || is_range).then_some((length, Meaning::Literal))
        }
        // The stars of two masked keys would be read as emphasis.
        b'*' => {
            let stars = run_length(rest, '*');
            let end = stars.checked_sub(run_length(MASK_END, '*'))?;
            rest[end..].starts_with(MASK_END).then_some((stars, Meaning::Literal))
        }
        // Its definition comes later in the stream, if at all.
        b'[' => {
            let number = rest.strip_prefix("[^")?;
            let after = number.trim_start_matches(is_digit).strip_prefix(']').filter(|_| !number.starts_with(']'))?;
            let is_other = after.starts_with('(') || after.starts_with(':') && starts_line(before);
            (!is_other).then_some((rest.len() - after.len(), Meaning::FootnoteNumber))
        }
        b'w' if before.ends_with(|char: char| char.is_ascii_digit() || "@./-".contains(char)) => None,
        _ if before.ends_with(|char: char| char.is_ascii_alphabetic() || char == '<') || before.ends_with("](") => None,
        _ => {
            let address = bare_links::at_start(rest)?;
            let url = bare_links::url_of(address);
            let is_link = is_safe_link(&url) && !address.eq_ignore_ascii_case("www.");
            Some((address.len(), if is_link { Meaning::Link { url } } else { Meaning::Literal }))
        }
    }
}
