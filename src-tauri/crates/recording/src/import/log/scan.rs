//! Finds the literals in a log's lines. One may span lines, each with the log's prefix, and others' lines in between.

use blockstop_wire::limits::EVENT_BYTES;

use super::literal::{Brackets, Extent, LiteralKind, Surroundings, find_start, starts_with_key};
use crate::origin::{FilePlace, Mark};

/// How much of the text in front of a literal is looked at.
const PREFIX_BYTES: usize = 256;

pub struct Literal<'a> {
    pub kind: LiteralKind,
    /// Its lines, without their prefixes.
    pub text: &'a [u8],
    pub is_whole: bool,
    /// What stands in front of it on its line.
    pub prefix: &'a [u8],
    /// Where each of its lines stands. Their offsets count from `skipped` bytes before `text`.
    marks: &'a [Mark],
    skipped: usize,
}

pub type OnLiteral<'a> = &'a mut dyn FnMut(&Literal);

impl Literal<'_> {
    pub fn place(&self) -> FilePlace {
        let offset = self.skipped as u32;
        let passed = self.marks.partition_point(|mark| mark.offset <= offset);
        self.marks[..passed].last().map_or_default(|mark| mark.place.advanced(offset - mark.offset))
    }

    /// The literals one level further in.
    pub fn each_inner(&self, found: OnLiteral) {
        let mut from = match self.kind {
            LiteralKind::Fields => 0,
            _ => self.text.iter().position(|byte| matches!(byte, b'{' | b'(')).map_or(self.text.len(), |at| at + 1),
        };
        let mut prefix = self.prefix.to_vec();
        while let Some((start, kind)) = find_start(self.text, from, Surroundings::Literal) {
            let (end, is_whole) = match Brackets::new(kind).advance(&self.text[start..]) {
                Extent::Closed(length) => (start + length, true),
                Extent::Broken(length) => (start + length, false),
                Extent::Open => (self.text.len(), false),
            };
            let text = &self.text[start..end];
            let is_key = kind == LiteralKind::Quoted && self.text[end..].trim_ascii_start().starts_with(b":");
            let between = if is_key { text } else { &self.text[from..start] };
            if has_letters(between) {
                prefix.truncate(self.prefix.len());
                prefix.extend(tail(between));
            }
            if !is_key {
                let skipped = self.skipped + start;
                found(&Literal { kind, text, is_whole, prefix: &prefix, marks: self.marks, skipped });
            }
            from = end;
        }
    }
}

#[derive(Default)]
pub struct Scanner {
    open: Option<OpenLiteral>,
}

struct OpenLiteral {
    kind: LiteralKind,
    brackets: Brackets,
    text: Vec<u8>,
    prefix: Vec<u8>,
    marks: Vec<Mark>,
    /// Its last piece ended in mid-line.
    is_mid_line: bool,
    is_indented: bool,
}

impl Scanner {
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// `text` has no line break. Unless it `ends_line`, the next piece may go on from it, as network chunks do.
    pub fn push(&mut self, text: &[u8], place: FilePlace, ends_line: bool, found: OnLiteral) {
        let mut from = 0;
        if let Some(mut open) = self.open.take() {
            match open.resumes_at(text) {
                Some(start) => {
                    if !open.is_mid_line {
                        open.text.push(b'\n');
                    }
                    open.marks.push(Mark { offset: open.text.len() as u32, place: place.advanced(start as u32) });
                    let extent = open.brackets.advance(&text[start..]);
                    let Some(used) = self.extend(open, &text[start..], extent, ends_line, found) else { return };
                    from = start + used;
                }
                None if find_start(text, 0, Surroundings::Line).is_none() => return self.open = Some(open),
                None => open.hand_over(false, found),
            }
        }
        let mut prefix: &[u8] = &[];
        while let Some((start, kind)) = find_start(text, from, Surroundings::Line) {
            // The items of a list share the prefix of its line.
            if from == 0 || has_letters(&text[from..start]) {
                prefix = tail(&text[from..start]);
            }
            let (rest, mut brackets) = (&text[start..], Brackets::new(kind));
            let marks = [Mark { offset: 0, place: place.advanced(start as u32) }];
            from = match brackets.advance(rest) {
                Extent::Closed(end) => {
                    found(&Literal { kind, text: &rest[..end], is_whole: true, prefix, marks: &marks, skipped: 0 });
                    start + end
                }
                _ if kind == LiteralKind::Quoted => start + 2,
                extent => {
                    let open = OpenLiteral {
                        kind,
                        brackets,
                        text: Vec::new(),
                        prefix: prefix.to_vec(),
                        marks: marks.into(),
                        is_mid_line: false,
                        is_indented: false,
                    };
                    let Some(used) = self.extend(open, rest, extent, ends_line, found) else { return };
                    start + used
                }
            };
        }
    }

    /// Returns how much of `piece` the literal took, if it ended there.
    fn extend(
        &mut self,
        mut open: OpenLiteral,
        piece: &[u8],
        extent: Extent,
        ends_line: bool,
        found: OnLiteral,
    ) -> Option<usize> {
        let is_cut = ends_line && open.brackets.is_in_string() && !open.brackets.is_in_long_string();
        let (used, is_whole) = match extent {
            Extent::Closed(end) => (end, true),
            Extent::Broken(end) => (end, false),
            Extent::Open if is_cut || open.text.len() + piece.len() > EVENT_BYTES => (piece.len(), false),
            Extent::Open => {
                open.text.extend_from_slice(piece);
                self.open = Some(OpenLiteral { is_mid_line: !ends_line, ..open });
                return None;
            }
        };
        open.text.extend_from_slice(&piece[..used]);
        open.hand_over(is_whole, found);
        Some(used)
    }

    pub fn finish(&mut self, found: OnLiteral) {
        if let Some(open) = self.open.take() {
            open.hand_over(false, found);
        }
    }
}

impl OpenLiteral {
    fn hand_over(&self, is_whole: bool, found: OnLiteral) {
        let Self { kind, text, prefix, marks, .. } = self;
        found(&Literal { kind: *kind, text, is_whole, prefix, marks, skipped: 0 });
    }

    /// Where it goes on in this line, if it does.
    fn resumes_at(&mut self, line: &[u8]) -> Option<usize> {
        let (start, has_whole_prefix) = shared_prefix(&self.prefix, line);
        let rest = &line[start..];
        if self.is_mid_line {
            let starts_again = has_whole_prefix && self.text.get(..8).is_some_and(|start| rest.starts_with(start));
            return (!starts_again).then_some(0);
        }
        if self.brackets.is_in_long_string() {
            return Some(if has_whole_prefix { start } else { 0 });
        }
        // A paste may have lost its indentation, but not in the middle of a value.
        let is_flush = !self.is_indented && (self.marks.len() > 1 || self.text.trim_ascii().len() == 1);
        let resumes = match rest {
            [] | [b'}' | b']' | b')', ..] => true,
            [b' ' | b'\t', ..] => {
                self.is_indented = true;
                true
            }
            [b'"' | b'\'' | b'{' | b'[', ..] => is_flush,
            _ => is_flush && starts_with_key(rest, b": "),
        };
        resumes.then_some(start)
    }
}

/// How much of `line` is the prefix again, with any number for any other, and whether all of it is.
fn shared_prefix(prefix: &[u8], line: &[u8]) -> (usize, bool) {
    let digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (mut ours, mut theirs) = (0, 0);
    while ours < prefix.len() {
        match (digits(&prefix[ours..]), digits(&line[theirs..])) {
            (0, 0) if line.get(theirs) == prefix.get(ours) => (ours, theirs) = (ours + 1, theirs + 1),
            // Spaces alone are the value's own indentation.
            (0, _) | (_, 0) => return (if line[..theirs].trim_ascii().is_empty() { 0 } else { theirs }, false),
            (here, there) => (ours, theirs) = (ours + here, theirs + there),
        }
    }
    (theirs, true)
}

fn has_letters(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_alphabetic)
}

fn tail(text: &[u8]) -> &[u8] {
    &text[text.len().saturating_sub(PREFIX_BYTES)..]
}
