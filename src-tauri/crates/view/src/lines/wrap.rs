//! Breaks styled characters into lines of a given width.

use blockstop_recording::untrusted::is_invisible;
use unicode_width::UnicodeWidthChar;

use super::page::{Line, Mark, Page, Span, Style, Viewport};

/// Where a line starts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cursor {
    pub row: u32,
    pub at: u32,
}

/// Something that can be read out line by line.
pub trait LineSource {
    /// How long its text is.
    fn length(&self) -> usize;

    fn first(&self) -> Option<Cursor>;

    /// Writes the line that starts at `start`, and returns where the next one does.
    fn line(&self, start: Cursor, writer: &mut LineWriter) -> Option<Cursor>;

    /// Lines to draw after the last.
    fn trailer(&self) -> Vec<Line> {
        Vec::new()
    }
}

/// Where the lines start in the longest text that a source has been seen with.
#[derive(Default)]
pub struct LineLayout {
    pub lines: Vec<Cursor>,
    pub length: usize,
    version: u64,
}

impl LineLayout {
    /// A version changes when the text does something other than grow, and the layout then starts over.
    pub fn of_version(&mut self, version: u64) -> &mut Self {
        if self.version != version {
            *self = Self { version, ..Self::default() };
        }
        self
    }
}

pub fn page(source: &impl LineSource, starts: &mut LineLayout, viewport: &Viewport) -> Page {
    let mut writer =
        LineWriter { columns: viewport.columns.clamp(16, 1000), mark: viewport.mark, ..LineWriter::default() };
    // In a text that has grown, only the last line can have changed. In a shorter one, the last word may not have
    // wrapped yet, which changes the line before it too.
    let is_shorter = source.length() < starts.length;
    let sound = match is_shorter {
        true => starts.lines.partition_point(|start| (start.at as usize) < source.length()).saturating_sub(2),
        false => starts.lines.len().saturating_sub(1),
    };
    let first = starts.lines.get(sound).copied().filter(|_| sound > 0).or_else(|| source.first());
    let tail: Vec<_> = std::iter::successors(first, |start| source.line(*start, writer.reset(*start))).collect();
    let head = &starts.lines[..sound];
    let mut trailer = source.trailer();
    let laid_out = head.len() + tail.len();
    let mut page =
        viewport.page(laid_out + trailer.len(), |at| match head.get(at).or_else(|| tail.get(at - head.len())) {
            Some(start) => {
                source.line(*start, writer.reset(*start));
                writer.line()
            }
            None => std::mem::take(&mut trailer[at - laid_out]),
        });
    let before = |starts: &[Cursor], mark: Mark| starts.partition_point(|start| start.at <= mark.0);
    page.marked = viewport.mark.and_then(|mark| (before(head, mark) + before(&tail, mark)).checked_sub(1));
    if !is_shorter {
        starts.lines.splice(sound.., tail);
        starts.length = source.length();
    }
    page
}

/// Writes one line.
#[derive(Default)]
pub struct LineWriter {
    columns: usize,
    used: usize,
    indent: usize,
    mark: Option<Mark>,
    /// Each with the offset that it stands for.
    cells: Vec<(Style, char, u32)>,
    /// The offset that punctuation stands for.
    pub at: usize,
    pub open: bool,
    pub folded: Option<bool>,
}

impl LineWriter {
    pub fn columns(&self) -> usize {
        self.columns
    }

    fn reset(&mut self, start: Cursor) -> &mut Self {
        self.cells.clear();
        self.used = 0;
        self.indent = 0;
        self.open = false;
        self.folded = None;
        self.at = start.at as usize;
        self
    }

    pub fn indent(&mut self, columns: usize) {
        self.indent = columns.min(self.columns / 2);
        self.used = self.indent;
    }

    /// Punctuation, which never wraps. The window leaves a few columns spare for it.
    pub fn put(&mut self, style: Style, text: &str) {
        self.cells.extend(text.chars().map(|char| (style, char, self.at as u32)));
        self.used += text.chars().count();
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn pad_to(&mut self, column: usize) {
        self.put(Style::Plain, &" ".repeat(column.saturating_sub(self.used)));
    }

    /// As much of a text as fits before `column`, all standing for one offset.
    pub fn put_within(&mut self, style: Style, text: &str, column: usize) {
        let (at, columns) = (self.at, std::mem::replace(&mut self.columns, column.saturating_sub(1)));
        if self.fill(text.chars().map(|char| (at, char, at)), false, |_| style).is_some() {
            self.put(style, "…");
        }
        self.columns = columns;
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
            self.at = start;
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
                    self.cells.push((style, char, start as u32));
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
        let marked = |at: u32| self.mark.is_some_and(|mark| mark.holds(at));
        let runs = self.cells.chunk_by(|a, b| a.0 == b.0 && marked(a.2) == marked(b.2));
        let spans = runs.map(|run| Span(run[0].0, run.iter().map(|cell| cell.1).collect(), run[0].2, marked(run[0].2)));
        Line { indent: self.indent, spans: spans.collect(), open: self.open, folded: self.folded }
    }
}

/// The characters of `text[from..to]`, as [`LineWriter::fill`] takes them.
pub fn plain(text: &str, from: usize, to: usize) -> impl Iterator<Item = (usize, char, usize)> {
    let chars = text.get(from..to).unwrap_or_default().char_indices();
    chars.map(move |(at, char)| (from + at, char, from + at + char.len_utf8()))
}
