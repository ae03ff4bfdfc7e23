//! How a variant differs from the recorded request, part by part.

use blockstop_wire::json::Fields;
use blockstop_wire::resend::{RequestChanges, RequestParts};
use blockstop_wire::words::count;
use serde::Serialize;
use ts_rs::TS;

use crate::diff::{changed_lines, indented};
use crate::lines::page::Style;

const MOST_LINES: usize = 60;
const LINE_BYTES: usize = 2000;
/// A longer line is compared sentence by sentence.
const PARAGRAPH_BYTES: usize = 200;

#[derive(Clone, Debug, Serialize, TS)]
pub struct Difference {
    /// Such as `tools › Edit › description`.
    pub place: String,
    pub lines: Vec<(Style, String)>,
}

pub struct Compared<'a> {
    pub parts: &'a RequestParts,
    pub body_before: &'a str,
    pub body_after: &'a str,
    /// The provider's tools that the variant leaves out.
    pub left_out: &'a [String],
}

pub fn differences(changes: &RequestChanges, compared: &Compared) -> Vec<Difference> {
    let (parts, mut found) = (compared.parts, Vec::new());
    let mut add = |place: String, before: &str, after: &str| found.extend(Difference::of(place, before, after));
    if let Some(model) = &changes.model {
        add("model".into(), &parts.model, model);
    }
    if let Some(system) = &changes.system {
        add("system prompt".into(), &parts.system.join("\n"), &system.join("\n"));
    }
    for change in &changes.tools {
        let Some(tool) = parts.tools.iter().find(|tool| tool.name == change.name) else { continue };
        if let Some(description) = &change.description {
            add(format!("tools › {} › description", tool.name), &tool.description, description);
        }
        if let Some((after, before)) = change.schema.as_ref().zip(tool.schema.as_ref()) {
            add(format!("tools › {} › schema", tool.name), &indented(before), &indented(after.text()));
        }
    }
    if !changes.patch.is_empty() {
        let bodies = [compared.body_before, compared.body_after];
        let bodies = bodies.map(|body| serde_json::from_str::<Fields>(body).unwrap_or_default());
        for key in changes.patch.keys() {
            let [before, after] = bodies.each_ref().map(|body| body.get(key).map_or_default(|it| indented(it.text())));
            add(key.clone(), &before, &after);
        }
    }
    add("the provider's tools".into(), &compared.left_out.join("\n"), "");
    found
}

impl Difference {
    fn of(place: String, before: &str, after: &str) -> Option<Self> {
        let [before, after] = [before, after].map(sentences);
        let mut lines = Vec::new();
        for (at, hunk) in changed_lines(&before, &after, 1).into_iter().enumerate() {
            if at > 0 {
                lines.push((Style::Dim, "…".to_owned()));
            }
            lines.extend(hunk.into_iter().map(|(sign, line)| {
                let start = &line[..line.floor_char_boundary(LINE_BYTES)];
                let style = match sign {
                    '+' => Style::Added,
                    '-' => Style::Removed,
                    _ => Style::Dim,
                };
                (style, format!("{sign} {start}{}", if start.len() < line.len() { "…" } else { "" }))
            }));
        }
        if lines.len() > MOST_LINES {
            let more = count(lines.len() - MOST_LINES, "more line");
            lines.splice(MOST_LINES.., [(Style::Dim, format!("… {more}"))]);
        }
        (!lines.is_empty()).then_some(Self { place, lines })
    }
}

fn sentences(text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    for line in text.lines() {
        if line.len() > PARAGRAPH_BYTES {
            pieces.extend(line.split_inclusive(". ").flat_map(|part| part.split_inclusive('。')));
        } else {
            pieces.push(line);
        }
    }
    pieces
}
