//! Breaks styled characters into lines of a given width.

use serde::Serialize;
use ts_rs::TS;
use unicode_width::UnicodeWidthChar;

use super::{Page, PageRequest};
use crate::untrusted::is_invisible;

#[derive(Debug, Default, PartialEq, Serialize, TS)]
pub struct Line {
    pub indent: usize,
    pub spans: Vec<(Style, String)>,
    /// The value being written ends on this line.
    pub open: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    Plain,
    Key,
    String,
    Number,
    Literal,
    Dim,
    /// Not in the text: a bracket that is still to come, or the sign for a line break.
    Ghost,
    /// A character that would be invisible, spelt as an escape.
    Escape,
    Bad,
    /// Every other fragment.
    Odd,
    Newest,
}

/// Where a line starts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cursor {
    pub row: u32,
    pub at: u32,
}

/// Something that can be read out line by line.
pub trait Flow {
    fn first(&self) -> Option<Cursor>;

    /// Writes the line that starts at `start`, and returns where the next one does.
    fn line(&self, start: Cursor, pen: &mut Pen) -> Option<Cursor>;

    /// Lines to draw after the last.
    fn trailer(&self) -> Vec<Line> {
        Vec::new()
    }
}

pub fn page(flow: &impl Flow, starts: &mut Vec<Cursor>, request: &PageRequest) -> Page {
    let mut pen = Pen { columns: request.columns.clamp(16, 1000), ..Pen::default() };
    // Only the last line can have changed.
    let mut next = starts.pop().or_else(|| flow.first());
    while let Some(start) = next {
        starts.push(start);
        next = flow.line(start, pen.reset());
    }
    let mut trailer = flow.trailer();
    request.page(starts.len() + trailer.len(), |at| match starts.get(at) {
        Some(start) => {
            flow.line(*start, pen.reset());
            pen.line()
        }
        None => std::mem::take(&mut trailer[at - starts.len()]),
    })
}

/// Writes one line.
#[derive(Default)]
pub struct Pen {
    columns: usize,
    used: usize,
    indent: usize,
    cells: Vec<(Style, char)>,
    pub open: bool,
}

impl Pen {
    fn reset(&mut self) -> &mut Self {
        self.cells.clear();
        (self.used, self.indent, self.open) = (0, 0, false);
        self
    }

    pub fn indent(&mut self, columns: usize) {
        self.indent = columns.min(self.columns / 2);
        self.used = self.indent;
    }

    /// Punctuation, which never wraps. The window leaves a few columns spare for it.
    pub fn put(&mut self, style: Style, text: &str) {
        self.cells.extend(text.chars().map(|char| (style, char)));
        self.used += text.chars().count();
    }

    /// Writes characters, each given with its offsets, until the line is full or one of them breaks
    /// it. Returns the offset at which the next line starts, or `None` if they all fitted.
    pub fn fill(
        &mut self,
        chars: impl Iterator<Item = (usize, char, usize)>,
        by_word: bool,
        mut style: impl FnMut(usize) -> Style,
    ) -> Option<usize> {
        let mut after_space = None;
        for (start, char, end) in chars {
            if char == '\n' {
                self.put(Style::Ghost, "↵");
                return Some(end);
            }
            // An approval shows exactly what runs, so nothing in it may be hidden.
            let escape = is_invisible(char).then(|| char.escape_default().to_string());
            let width = escape.as_ref().map_or(char.width().unwrap_or(1), String::len);
            if self.used + width > self.columns + usize::from(by_word && char == ' ') && !self.cells.is_empty() {
                let (cells, next) = after_space.unwrap_or((self.cells.len(), start));
                self.cells.truncate(cells);
                return Some(next);
            }
            match (escape, style(start)) {
                (Some(escape), Style::Bad) => self.put(Style::Bad, &escape),
                (Some(escape), _) => self.put(Style::Escape, &escape),
                (None, style) => {
                    self.cells.push((style, char));
                    self.used += width.max(usize::from(self.cells.len() > 2 * self.columns));
                }
            }
            if by_word && char == ' ' && self.used > self.columns / 2 {
                after_space = Some((self.cells.len(), end));
            }
        }
        None
    }

    fn line(&self) -> Line {
        let runs = self.cells.chunk_by(|(a, _), (b, _)| a == b);
        let spans = runs.map(|run| (run[0].0, run.iter().map(|(_, char)| char).collect()));
        Line { indent: self.indent, spans: spans.collect(), open: self.open }
    }
}

/// The characters of `text[from..to]`, as [`Pen::fill`] takes them.
pub fn plain(text: &str, from: usize, to: usize) -> impl Iterator<Item = (usize, char, usize)> {
    let chars = text.get(from..to).unwrap_or_default().char_indices();
    chars.map(move |(at, char)| (from + at, char, from + at + char.len_utf8()))
}
