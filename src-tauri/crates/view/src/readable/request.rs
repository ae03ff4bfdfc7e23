//! The sections of a request: their sizes, their changes in a few words, and the places to go to in them.

use std::ops::Range;
use std::time::Instant;

use blockstop_recording::units::size;
use blockstop_wire::read_request::SentRequest;
use blockstop_wire::request_check::span_of;
use blockstop_wire::words::{count, excerpt};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::align::{self, Aligned, Change};
use super::parts::{Part, PartReader};
use super::rows::{Row, RowBody, rows_of};
use crate::diff::PATIENCE;

const MOST_PLACES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RequestSection {
    Tools,
    System,
    Messages,
    Settings,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct RequestOutline {
    /// There are none if the body is no request to a model.
    pub sections: Vec<SectionView>,
    /// Such as `request 7`, if one came before it.
    pub earlier: Option<String>,
    /// Where each run of changes begins.
    pub changes: Vec<RequestPlace>,
    /// The place of the path that was asked for.
    pub found: Option<RequestPlace>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct SectionView {
    pub section: RequestSection,
    pub title: &'static str,
    pub count: Option<usize>,
    pub size: String,
    /// Its part of the body, from 0 to 1.
    pub share: f64,
    /// Such as `1 removed, 2 moved`, or empty.
    pub changes: String,
    /// It differs by more than the messages that every next request adds.
    pub is_rewritten: bool,
    /// What to show in place of the bar.
    pub summary: Option<String>,
    pub is_empty: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
pub struct RequestPlace {
    pub section: RequestSection,
    /// As in [`Row::at`].
    pub at: u32,
}

#[derive(Default)]
pub struct ReadableRequest {
    sections: Vec<(SectionView, Vec<Row>)>,
}

impl ReadableRequest {
    pub fn new(request: &SentRequest, earlier: Option<&SentRequest>) -> Self {
        use RequestSection::{Messages, Settings, System, Tools};
        // What the provider has stored is still there, though the request does not repeat it.
        let is_continued = request.has_stored_history;
        let now = sections_of(request, true);
        let before = earlier.map(|earlier| sections_of(earlier, !is_continued));
        let deadline = Instant::now() + PATIENCE;
        let sections = [Tools, System, Messages, Settings].map(|section| {
            let parts = &now[section as usize];
            let aligned = match (section, before.as_ref().map(|before| &before[section as usize])) {
                (_, None) => Aligned::all(parts, Change::Same),
                (Messages, _) if is_continued => Aligned::all(parts, Change::Added),
                (Tools, _) if is_continued && parts.is_empty() && request.settings.has_unlisted_tools => Vec::new(),
                (Tools, Some(before)) => align::by_name(before, parts, Change::Moved, deadline),
                (Settings, Some(before)) => align::by_name(before, parts, Change::Same, deadline),
                (System | Messages, Some(before)) => align::by_content(before, parts, deadline),
            };
            let rows = rows_of(&aligned, deadline);
            (section_view(section, request, parts, &rows), rows)
        });
        Self { sections: sections.into() }
    }

    pub fn rows(&self, section: RequestSection) -> &[Row] {
        self.sections.get(section as usize).map_or(&[], |(_, rows)| rows)
    }

    pub fn outline(&self, earlier: Option<&str>, found: Option<RequestPlace>) -> RequestOutline {
        let changes = self.sections.iter().flat_map(|(view, rows)| changes_in(view.section, rows));
        RequestOutline {
            sections: self.sections.iter().map(|(view, _)| view.clone()).collect(),
            // An import's name goes on with that of its file.
            earlier: earlier.map(|name| excerpt(name.split_once(" of ").map_or(name, |(short, _)| short), 20)),
            changes: changes.take(MOST_PLACES).collect(),
            found,
        }
    }

    /// Where a path such as `messages[2]` leads. A whole section's leads to its first change, if it has one.
    pub fn place_of(&self, body: &str, path: &str) -> Option<RequestPlace> {
        let holds = |outer: &Range<usize>, inner: &Range<usize>| {
            !inner.is_empty() && outer.start <= inner.start && inner.end <= outer.end
        };
        let wanted = span_of(body, path).unwrap_or_default();
        let rows = || self.sections.iter().flat_map(|(view, rows)| rows.iter().map(|row| (view.section, row)));
        let around = rows().filter(|(_, row)| holds(&row.span, &wanted)).min_by_key(|(_, row)| row.span.len());
        let inside = || rows().find(|(_, row)| holds(&wanted, &row.span));
        let place = around.or_else(inside).map(|(section, row)| RequestPlace { section, at: row.at });
        // Not every API has a member of that name.
        let whole = self.sections.iter().find(|(view, _)| view.title.eq_ignore_ascii_case(path));
        let in_whole = whole.and_then(|(view, rows)| {
            let start = rows.first().map(|row| RequestPlace { section: view.section, at: row.at });
            changes_in(view.section, rows).next().or(start)
        });
        in_whole.or(place)
    }
}

/// In the order of [`RequestSection`].
fn sections_of<'a>(request: &'a SentRequest, with_system_messages: bool) -> [Vec<Part<'a>>; 4] {
    let mut reader = PartReader::of(request);
    let (mut system, (prompts, messages)) = (reader.system_blocks(), reader.messages());
    if with_system_messages {
        system.extend(prompts);
    }
    [reader.tools(), system, messages, reader.settings()]
}

fn changes_in(section: RequestSection, rows: &[Row]) -> impl Iterator<Item = RequestPlace> {
    let (mut position, mut was_change) = (0, false);
    std::iter::from_fn(move || {
        loop {
            let row = rows.get(position)?;
            let end = match &row.body {
                RowBody::Heading(heading) => heading.end,
                RowBody::Text(_) | RowBody::CacheMarker(_) => position + 1,
            };
            let holds_changes = rows[position + 1..end].iter().any(|inner| inner.change != Change::Same);
            let is_change = row.change != Change::Same && !holds_changes;
            position = if holds_changes { position + 1 } else { end };
            let begins = is_change && !was_change;
            was_change = is_change || was_change && matches!(row.body, RowBody::CacheMarker(_));
            if begins {
                return Some(RequestPlace { section, at: row.at });
            }
        }
    })
}

fn section_view(section: RequestSection, request: &SentRequest, parts: &[Part], rows: &[Row]) -> SectionView {
    let bytes: usize = parts.iter().map(|part| part.span.len()).sum();
    let (title, count, summary) = match section {
        RequestSection::Tools => ("Tools", Some(parts.len()), None),
        RequestSection::System => ("System", None, None),
        RequestSection::Messages => {
            let stored = request.has_stored_history.then(|| "after those that the provider has stored".into());
            ("Messages", Some(parts.len()), stored)
        }
        RequestSection::Settings => ("Settings", None, Some(settings_line(request, parts))),
    };
    let is_usual =
        |row: &Row| row.change == Change::Same || section == RequestSection::Messages && row.change == Change::Added;
    SectionView {
        section,
        title,
        count,
        size: if parts.is_empty() { "none".into() } else { size(bytes) },
        share: bytes as f64 / request.body.len().max(1) as f64,
        changes: changes_line(section, rows),
        is_rewritten: !rows.iter().all(is_usual),
        summary,
        is_empty: rows.is_empty(),
    }
}

fn settings_line(request: &SentRequest, settings: &[Part]) -> String {
    let short =
        settings.iter().filter(|part| part.text.len() < 60 && !matches!(part.label.as_str(), "model" | "stream"));
    let spelt = short.take(8).map(|part| format!("{}: {}", excerpt(&part.label, 40), excerpt(&part.text, 60)));
    let model = request.settings.model.as_deref().map(|model| excerpt(model, 80));
    model.into_iter().chain(spelt).collect::<Vec<_>>().join(" · ")
}

fn changes_line(section: RequestSection, rows: &[Row]) -> String {
    let changes = [Change::Added, Change::Changed, Change::Moved, Change::Removed];
    let spelt = |change: Change| {
        let marked = || rows.iter().filter(|row| row.change == change);
        let word = change_word(section, change);
        let whole = marked().filter(|row| row.depth == 0).count();
        let lines = marked().map(|row| if let RowBody::Text(text) = &row.body { text.split('\n').count() } else { 0 });
        match (section, whole, lines.sum()) {
            (RequestSection::System, _, _) if change == Change::Changed => None,
            (RequestSection::System, 0, lines @ 1..) => Some(format!("{} {word}", count(lines, "line"))),
            (_, 0, _) => None,
            (RequestSection::System, ..) => Some(format!("{} {word}", count(whole, "block"))),
            _ => Some(format!("{whole} {word}")),
        }
    };
    changes.into_iter().filter_map(spelt).collect::<Vec<_>>().join(", ")
}

pub fn change_word(section: RequestSection, change: Change) -> &'static str {
    match (change, section) {
        (Change::Same, _) => "",
        (Change::Added, RequestSection::Messages) => "new",
        (Change::Added, _) => "added",
        (Change::Changed, _) => "changed",
        (Change::Moved, _) => "moved",
        (Change::Removed, RequestSection::Messages) => "dropped",
        (Change::Removed, _) => "removed",
    }
}
