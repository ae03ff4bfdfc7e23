//! Lays out a section of a readable request. A heading is one line: its label, what it holds, and a note on the right.

use blockstop_recording::tool_use::{CallCounts, ToolUse};
use unicode_width::UnicodeWidthStr;

use super::page::{Page, Style, Viewport};
use super::wrap::{self, Cursor, LineLayout, LineSource, LineWriter};
use crate::readable::request::{ReadableRequest, RequestSection, change_word};
use crate::readable::rows::{Change, Heading, PartKind, Row, RowBody};

/// Longer names of tools and settings push their own line out, and no other.
const ALIGNED_LABEL_COLUMNS: usize = 24;

/// `viewport.filter.folded` holds the headings that the user has turned the other way from how they start.
pub fn page(
    request: &ReadableRequest,
    section: RequestSection,
    tool_use: &ToolUse,
    layout: &mut LineLayout,
    viewport: &Viewport,
) -> Page {
    let rows = request.rows(section);
    let label_columns = rows.iter().filter_map(|row| match &row.body {
        RowBody::Heading(heading) if is_listed(heading) => Some(heading.label.width()),
        _ => None,
    });
    let source = Section {
        section,
        rows,
        tool_use,
        toggled: &viewport.filter.folded,
        label_columns: label_columns.filter(|&columns| columns <= ALIGNED_LABEL_COLUMNS).max().unwrap_or(0),
        has_signs: rows.iter().any(|row| row.change != Change::Same),
    };
    wrap::page(&source, layout, viewport)
}

struct Section<'a> {
    section: RequestSection,
    rows: &'a [Row],
    tool_use: &'a ToolUse,
    toggled: &'a [u32],
    label_columns: usize,
    has_signs: bool,
}

fn is_listed(heading: &Heading) -> bool {
    matches!(heading.kind, PartKind::Tool | PartKind::Setting)
}

impl Section<'_> {
    fn start_of(&self, position: usize) -> Option<Cursor> {
        Some(Cursor { row: position as u32, at: self.rows.get(position)?.at })
    }

    /// The first span gives a line its tint, and the sign says the same without colour.
    fn sign(&self, row: &Row, unchanged: Style, is_continued: bool, writer: &mut LineWriter) -> Style {
        let (style, sign) = match row.change {
            Change::Same => (unchanged, "  "),
            Change::Added => (Style::Added, "+ "),
            Change::Changed | Change::Moved => (Style::Changed, "~ "),
            Change::Removed => (Style::Removed, "- "),
        };
        writer.indent(2 * row.depth);
        if self.has_signs {
            writer.put(style, if is_continued { "  " } else { sign });
        }
        style
    }

    fn heading(&self, row: &Row, heading: &Heading, writer: &mut LineWriter) {
        let style = match heading.kind {
            PartKind::Message => Style::Heading,
            PartKind::Tool | PartKind::Action | PartKind::Setting => Style::Key,
            PartKind::FailedResult => Style::Failed,
            PartKind::Text | PartKind::Aside => Style::Dim,
        };
        let (usage, usage_style) = match (heading.kind, self.tool_use.of(&heading.label)) {
            (PartKind::Setting, _) => (String::new(), Style::Dim),
            (PartKind::Tool, Some(CallCounts { calls, broken: 0 })) => (format!("called {calls}×"), Style::Plain),
            (PartKind::Tool, Some(CallCounts { calls, broken })) => {
                (format!("called {calls}×, {broken} broken"), Style::Failed)
            }
            (PartKind::FailedResult, _) => (heading.note.clone(), Style::Failed),
            _ => (heading.note.clone(), Style::Dim),
        };
        let change = change_word(self.section, row.change);
        let change = if change.is_empty() || usage.is_empty() { change.into() } else { format!("{change} · ") };
        let note_starts = writer.columns().saturating_sub(change.width() + usage.width()).max(writer.columns() / 2);

        let change_style = self.sign(row, style, false, writer);
        let label_starts = writer.used();
        writer.put_within(style, &heading.label, note_starts - 1);
        writer.folded = heading.starts_folded.map(|folded| folded != self.toggled.contains(&row.at));
        let preview_starts = writer.used().max(label_starts + self.label_columns * usize::from(is_listed(heading))) + 2;
        if writer.folded != Some(false) && preview_starts + 4 < note_starts {
            writer.pad_to(preview_starts);
            let style = if heading.kind == PartKind::Setting { Style::Plain } else { Style::Dim };
            writer.put_within(style, &heading.preview, note_starts - 2);
        }
        writer.pad_to(note_starts);
        writer.put(change_style, &change);
        writer.put(usage_style, &usage);
    }

    /// Returns where in `text` its next line starts.
    fn text(&self, row: &Row, text: &str, from: usize, writer: &mut LineWriter) -> Option<usize> {
        let is_continued = text.get(..from).is_some_and(|before| !before.is_empty() && !before.ends_with('\n'));
        let style = self.sign(row, Style::Plain, is_continued, writer);
        let (start, mut line_end) = (row.at as usize, None);
        let chars = wrap::plain(text, from, text.len()).take_while(|&(_, char, end)| {
            line_end = (char == '\n').then_some(end);
            line_end.is_none()
        });
        let chars = chars.filter(|&(_, char, end)| char != '\r' || !text[end..].starts_with('\n'));
        let wrapped = writer.fill(chars.map(|(at, char, end)| (start + at, char, start + end)), true, |_| style);
        // An empty line needs a span too, for the keyboard to stand on.
        writer.put(style, " ");
        wrapped.map(|at| at - start).or(line_end)
    }
}

impl LineSource for Section<'_> {
    fn length(&self) -> usize {
        self.rows.last().map_or(0, |last| last.end_at() as usize)
    }

    fn first(&self) -> Option<Cursor> {
        self.start_of(0)
    }

    fn line(&self, start: Cursor, writer: &mut LineWriter) -> Option<Cursor> {
        let position = start.row as usize;
        let row = self.rows.get(position)?;
        match &row.body {
            RowBody::Heading(heading) => {
                self.heading(row, heading, writer);
                if writer.folded == Some(true) {
                    return self.start_of(heading.end);
                }
            }
            RowBody::Text(text) => {
                if let Some(next) = self.text(row, text, start.at.saturating_sub(row.at) as usize, writer) {
                    return Some(Cursor { row: start.row, at: row.at.saturating_add(next as u32) });
                }
            }
            RowBody::CacheMarker(text) => {
                self.sign(row, Style::Literal, false, writer);
                writer.put_within(Style::Literal, &format!("── {text} ──"), writer.columns());
            }
        }
        self.start_of(position + 1)
    }
}
