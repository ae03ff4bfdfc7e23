//! Lays out a diff, in which each line's first character says what it is.

use super::page::Style;
use super::wrap::{Cursor, LineSource, LineWriter};
use crate::patch::Patch;

/// A cursor's `row` is 0 at the start of a line, one more than the place here of the style of a line that it
/// continues, or [`HEADING`].
const STYLES: [Style; 5] = [Style::Added, Style::Removed, Style::Key, Style::Heading, Style::Dim];
const HEADING: u32 = u32::MAX;
const CONTINUED_INDENT: usize = 6;

/// The lines that open and close a patch, which say nothing of any file.
const FRAME: [&str; 2] = ["*** Begin ", "*** End "];

pub struct Diff<'a> {
    pub patch: Patch<'a>,
    /// More of it may come.
    pub growing: bool,
}

impl<'a> Diff<'a> {
    pub fn of_text(text: &'a str) -> Self {
        Self { patch: Patch { input: text, start: Some(0), is_quoted: false, heading: None }, growing: false }
    }

    fn line_at(&self, at: usize) -> Option<Cursor> {
        self.patch.chars(at).next().map(|_| Cursor { row: 0, at: at as u32 })
    }

    fn style_at(&self, at: usize) -> Style {
        let mut start = self.patch.chars(at).map(|(_, char, _)| char);
        match start.next() {
            Some('+') => Style::Added,
            Some('-') => Style::Removed,
            Some('@') => Style::Key,
            Some('*') => {
                let start: String = ['*'].into_iter().chain(start.take(9)).collect();
                let is_frame = FRAME.iter().any(|frame| start.starts_with(frame) || frame.starts_with(&start));
                if start.starts_with("*** ") && !is_frame { Style::Heading } else { Style::Dim }
            }
            _ => Style::Dim,
        }
    }
}

impl LineSource for Diff<'_> {
    fn length(&self) -> usize {
        self.patch.input.len()
    }

    fn first(&self) -> Option<Cursor> {
        match self.patch.heading {
            Some(_) => Some(Cursor { row: HEADING, at: 0 }),
            None => self.line_at(self.patch.start?),
        }
    }

    fn line(&self, start: Cursor, writer: &mut LineWriter) -> Option<Cursor> {
        if let Some(heading) = self.patch.heading.as_ref().filter(|_| start.row == HEADING) {
            if writer.fill(heading.chars().map(|char| (0, char, 0)), false, |_| Style::Heading).is_some() {
                writer.put(Style::Heading, "…");
            }
            return self.line_at(self.patch.start?);
        }
        let from = start.at as usize;
        let continued = (start.row as usize).checked_sub(1).and_then(|at| STYLES.get(at).copied());
        let style = continued.unwrap_or_else(|| self.style_at(from));
        writer.indent(continued.map_or(0, |_| CONTINUED_INDENT));
        let mut end = from;
        let chars = self.patch.chars(from).take_while(|&(_, char, next)| {
            end = next;
            char != '\n'
        });
        let next = match writer.fill(chars, true, |_| style) {
            Some(at) => {
                Some(Cursor { row: STYLES.iter().position(|known| *known == style)? as u32 + 1, at: at as u32 })
            }
            None => self.line_at(end),
        };
        writer.open = next.is_none() && self.growing;
        next
    }
}
