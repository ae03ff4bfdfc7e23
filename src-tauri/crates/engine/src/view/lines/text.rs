//! Lays out plain text, and a call's raw text with its fragment boundaries.

use blockstop_wire::input::Verdict;
use blockstop_wire::reply::Call;

use super::wrap::{Cursor, Flow, Pen, Style, plain};

pub struct Text<'a> {
    text: &'a str,
    by_word: bool,
    call: Option<&'a Call>,
}

impl<'a> Text<'a> {
    pub fn prose(text: &'a str) -> Self {
        Self { text, by_word: true, call: None }
    }

    pub fn exact(text: &'a str) -> Self {
        Self { text, by_word: false, call: None }
    }

    pub fn fragments(call: &'a Call) -> Self {
        Self { text: call.raw.as_str(), by_word: false, call: Some(call) }
    }
}

impl Flow for Text<'_> {
    fn first(&self) -> Option<Cursor> {
        (!self.text.is_empty()).then(Cursor::default)
    }

    /// A cursor's `row` counts the fragments with text that start before it, so that shading
    /// alternates even across empty ones.
    fn line(&self, start: Cursor, pen: &mut Pen) -> Option<Cursor> {
        let from = start.at as usize;
        let chars = plain(self.text, from, self.text.len());
        let Some(call) = self.call else {
            let next = pen.fill(chars, self.by_word, |_| Style::Plain).filter(|next| *next < self.text.len())?;
            return Some(Cursor { row: 0, at: next as u32 });
        };
        let error_at = call.verdict.as_ref().map_or(call.snapshot.error().map(|error| error.at), Verdict::error_at);
        let (mut row, mut end) =
            (start.row, call.fragment_span(call.fragment_at(from.saturating_sub(1))).end * usize::from(from > 0));
        let mut advance = |at: usize| {
            if at >= end && end < self.text.len() {
                let position = call.fragment_at(at);
                (row, end) =
                    (row + 1, call.fragments.get(position).map_or(self.text.len(), |fragment| fragment.end as usize));
            }
            (row, end)
        };
        let next = pen.fill(chars, false, |at| match advance(at) {
            _ if Some(at) == error_at => Style::Bad,
            (_, end) if end == self.text.len() && call.verdict.is_none() => Style::Newest,
            (row, _) if row % 2 == 1 => Style::Odd,
            _ => Style::Plain,
        })?;
        Some(Cursor { row: advance(next - 1).0, at: next as u32 })
    }
}
