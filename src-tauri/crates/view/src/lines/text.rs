//! Lays out plain text, and a call's raw text with its fragment boundaries.

use blockstop_wire::input::Verdict;
use blockstop_wire::reply::{Block, Call};

use super::page::Style;
use super::wrap::{Cursor, LineSource, LineWriter, plain};

pub struct Text<'a> {
    text: &'a str,
    kind: Kind<'a>,
}

#[derive(Clone, Copy)]
enum Kind<'a> {
    Prose,
    Exact,
    Fragments(&'a Call),
    /// Text or thinking, and whether it is still arriving.
    Pieces(&'a Block, bool),
}

impl<'a> Text<'a> {
    pub fn prose(text: &'a str) -> Self {
        Self { text, kind: Kind::Prose }
    }

    pub fn exact(text: &'a str) -> Self {
        Self { text, kind: Kind::Exact }
    }

    pub fn fragments(call: &'a Call) -> Self {
        Self { text: call.raw.as_str(), kind: Kind::Fragments(call) }
    }

    pub fn pieces(block: &'a Block, growing: bool) -> Self {
        Self { text: block.prose().unwrap_or_default(), kind: Kind::Pieces(block, growing) }
    }
}

impl LineSource for Text<'_> {
    fn length(&self) -> usize {
        self.text.len()
    }

    fn first(&self) -> Option<Cursor> {
        (!self.text.is_empty()).then(Cursor::default)
    }

    /// A cursor's `row` counts the fragments with text that start before it, so that shading
    /// alternates even across empty ones.
    fn line(&self, start: Cursor, writer: &mut LineWriter) -> Option<Cursor> {
        let from = start.at as usize;
        let chars = plain(self.text, from, self.text.len());
        let call = match self.kind {
            Kind::Fragments(call) => call,
            Kind::Prose | Kind::Exact | Kind::Pieces(..) => {
                let style = |at| match self.kind {
                    Kind::Pieces(block, true) if block.piece_at(at) + 1 >= block.piece_ends.len() => Style::Newest,
                    Kind::Pieces(block, _) if block.piece_at(at) % 2 == 0 => Style::Odd,
                    _ => Style::Plain,
                };
                let next = writer
                    .fill(chars, !matches!(self.kind, Kind::Exact), style)
                    .filter(|next| *next < self.text.len())?;
                return Some(Cursor { row: 0, at: next as u32 });
            }
        };
        let error_at = call.verdict.as_ref().map_or(call.snapshot.error().map(|error| error.at), Verdict::error_at);
        let mut row = start.row;
        let mut end = call.fragment_span(call.fragment_at(from.saturating_sub(1))).end * usize::from(from > 0);
        let mut advance = |at: usize| {
            if at >= end && end < self.text.len() {
                let position = call.fragment_at(at);
                row += 1;
                end = call.fragments.get(position).map_or(self.text.len(), |fragment| fragment.end as usize);
            }
            (row, end)
        };
        let next = writer.fill(chars, false, |at| match advance(at) {
            _ if Some(at) == error_at => Style::Bad,
            (_, end) if end == self.text.len() && call.verdict.is_none() => Style::Newest,
            (row, _) if row % 2 == 1 => Style::Odd,
            _ => Style::Plain,
        })?;
        Some(Cursor { row: advance(next - 1).0, at: next as u32 })
    }
}
