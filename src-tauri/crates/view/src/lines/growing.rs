//! A text that is laid out once, with how much of it stood at each moment. A page that has no Rust behind it can then
//! show any moment at any width by cutting it short, and nothing is said twice.

use blockstop_wire::reply::Call;
use blockstop_wire::snapshot::Snapshot;
use serde::Serialize;
use ts_rs::TS;

use super::diff::Diff;
use super::page::{Line, Page, Style, Viewport};
use super::pages;
use super::text::Text;
use super::tree::Tree;
use super::wrap::{self, LineLayout};
use crate::patch::Patch;

/// From a small phone to a wide pane.
const WIDTHS: [usize; 6] = [34, 41, 52, 66, 82, WIDEST];
const WIDEST: usize = 104;
/// Of the brackets that are still to come, the innermost are drawn.
const MOST_TRAILER_LINES: usize = 8;

/// Lengths are in UTF-16 units, as JavaScript counts.
#[derive(Debug, Default, Serialize, TS)]
pub struct GrowingText {
    /// The characters of all its lines, end to end.
    pub text: String,
    /// Each run of a style, and its length.
    pub styles: Vec<(Style, usize)>,
    /// The narrowest first.
    pub layouts: Vec<Layout>,
    /// From a moment on: how much of the text there is, and which tail follows it.
    pub growth: Vec<(u32, usize, usize)>,
    pub tails: Vec<Tail>,
}

#[derive(Debug, Serialize, TS)]
pub struct Layout {
    pub columns: usize,
    /// Each line's length and indent.
    pub lines: Vec<(usize, usize)>,
}

#[derive(Debug, PartialEq, Serialize, TS)]
pub struct Tail {
    /// The value being written ends on the last line.
    pub open: bool,
    pub lines: Vec<Line>,
}

type Pager<'a> = &'a dyn Fn(&mut LineLayout, &Viewport) -> Page;

/// Follows the layout of a text while that grows, and looks at its end alone.
#[derive(Default)]
struct Measure {
    layout: LineLayout,
    /// Where each line starts.
    starts: Vec<usize>,
}

impl GrowingText {
    /// Its fragments as they arrived. It is whole from the moment `judged` on.
    pub fn raw_input(call: &Call, judged: u32) -> Self {
        let mut drawn = Self::whole(&|layout, viewport| pages::raw_input(call, layout, viewport));
        let mut measure = Measure::default();
        for (moment, so_far) in prefixes(call, judged) {
            drawn.note(moment, &mut measure, &|layout, viewport| wrap::page(&Text::exact(so_far), layout, viewport));
        }
        drawn.note(judged, &mut Measure::default(), &|layout, viewport| pages::raw_input(call, layout, viewport));
        drawn
    }

    /// A tree, or a freeform call's text or patch. Where a gateway's quirk was undone at the verdict, a second one
    /// takes over then.
    pub fn snapshots(call: &Call, judged: u32) -> Vec<Self> {
        let is_patch = call.is_freeform() && Patch::of(call).is_some();
        let so_far = |text: &str, snapshot: &Snapshot, layout: &mut LineLayout, viewport: &Viewport| {
            if is_patch {
                wrap::page(&Diff { growing: true, ..Diff::of_text(text) }, layout, viewport)
            } else if call.is_freeform() {
                wrap::page(&Text::prose(text), layout, viewport)
            } else {
                wrap::page(&Tree { text, snapshot, growing: true, whole: false, folded: &[] }, layout, viewport)
            }
        };
        let mut drawn = Self::whole(&|layout, viewport| so_far(call.raw.as_str(), &call.snapshot, layout, viewport));
        let (mut measure, mut snapshot) = (Measure::default(), Snapshot::default());
        for (moment, text) in prefixes(call, judged) {
            if !call.is_freeform() {
                snapshot.advance(text);
            }
            drawn.note(moment, &mut measure, &|layout, viewport| so_far(text, &snapshot, layout, viewport));
        }
        let last: Pager = &|layout, viewport| match is_patch {
            true => pages::patch(call, layout, viewport),
            false => pages::snapshot(call, layout, viewport),
        };
        let mut all = vec![drawn];
        if call.quirk.is_some() {
            all.push(Self::whole(last));
        }
        if let Some(drawn) = all.last_mut() {
            drawn.note(judged, &mut Measure::default(), last);
        }
        all
    }

    /// A text that comes all at once.
    pub fn prose(text: &str) -> Self {
        let pager: Pager = &|layout, viewport| wrap::page(&Text::prose(text), layout, viewport);
        let mut drawn = Self::whole(pager);
        drawn.note(0, &mut Measure::default(), pager);
        drawn
    }

    fn whole(pager: Pager) -> Self {
        let mut drawn = Self::default();
        for columns in WIDTHS {
            let (mut lines, is_first) = (Vec::new(), drawn.layouts.is_empty());
            each_line(pager, &mut LineLayout::default(), columns, 0, |line| {
                lines.push((length_of(&line), line.indent));
                if is_first {
                    drawn.append(&line);
                }
            });
            if drawn.layouts.last().is_some_and(|narrower| narrower.lines == lines) {
                continue;
            }
            drawn.layouts.push(Layout { columns, lines });
        }
        drawn
    }

    fn append(&mut self, line: &Line) {
        for span in &line.spans {
            self.text += &span.1;
            let length = span.1.encode_utf16().count();
            match self.styles.last_mut() {
                Some((style, run)) if *style == span.0 => *run += length,
                _ => self.styles.push((span.0, length)),
            }
        }
    }

    fn note(&mut self, moment: u32, measure: &mut Measure, pager: Pager) {
        let from = measure.starts.len().saturating_sub(1);
        let mut length = measure.starts.drain(from..).next().unwrap_or(0);
        let mut open = false;
        let mut lines = each_line(pager, &mut measure.layout, WIDEST, from, |line| {
            measure.starts.push(length);
            length += length_of(&line);
            open = line.open;
        });
        lines.iter_mut().flat_map(|line| &mut line.spans).for_each(|span| span.2 = 0);
        let tail = Tail { open, lines };
        let known = self.tails.iter().rposition(|known| *known == tail).unwrap_or(self.tails.len());
        if known == self.tails.len() {
            self.tails.push(tail);
        }
        self.growth.push((moment, length, known));
    }
}

/// The raw text after each fragment, with the moment from which it stood so.
fn prefixes(call: &Call, judged: u32) -> impl Iterator<Item = (u32, &str)> {
    let arrived = call.fragments.iter().map(|fragment| (fragment.place.event + 1, fragment.end as usize));
    arrived
        .take_while(move |(moment, _)| *moment < judged)
        .filter_map(|(at, end)| Some((at, call.raw.as_str().get(..end)?)))
}

/// Visits the text's own lines from the number `from` on, and returns the first of those that are drawn after them.
fn each_line(
    pager: Pager,
    layout: &mut LineLayout,
    columns: usize,
    mut from: usize,
    mut visit: impl FnMut(Line),
) -> Vec<Line> {
    let viewport = |from, count| Viewport { columns, from: Some(from), count, ..Viewport::default() };
    let total = pager(layout, &viewport(0, 0)).total;
    let own = layout.lines.len();
    while from < own {
        let lines = pager(layout, &viewport(from, own - from)).lines;
        from += lines.len().max(1);
        lines.into_iter().for_each(&mut visit);
    }
    if total <= own { Vec::new() } else { pager(layout, &viewport(own, MOST_TRAILER_LINES.min(total - own))).lines }
}

fn length_of(line: &Line) -> usize {
    line.spans.iter().map(|span| span.1.encode_utf16().count()).sum()
}
