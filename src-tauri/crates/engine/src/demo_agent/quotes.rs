//! How the demo agent quotes what its tools returned, as Markdown in which the text keeps its form.

use blockstop_recording::untrusted::fenced;
use blockstop_wire::words::quote;

use crate::tools::knowledge::SearchResult;
use crate::tools::knowledge::passages::{Format, passages, unwrapped};

const MOST_SECTIONS: usize = 8;

pub fn of_passage(SearchResult { doc_id, title, section, snippet, missing_words }: &SearchResult) -> String {
    let source = match section {
        Some(section) => format!("**{title} › {section}** (`{doc_id}`)"),
        None if title == doc_id => format!("`{doc_id}`"),
        None => format!("**{title}** (`{doc_id}`)"),
    };
    let missing: Vec<_> = missing_words.iter().map(|word| quote(word, 40)).collect();
    let opening = match missing.as_slice() {
        [] => format!("From {source}"),
        _ => format!("No passage has every word. The nearest lacks {}, and is from {source}", missing.join(", ")),
    };
    let passage = match Format::of(doc_id) {
        Format::Markdown => set_off(&unwrapped(snippet)),
        Format::Text => set_off(snippet),
        Format::Rows => fenced("", snippet),
        Format::Code(extension) => fenced(extension, snippet),
    };
    format!("{opening}:\n\n{passage}")
}

/// `None` unless it has sections.
pub fn of_document(doc_id: &str, text: &str) -> Option<String> {
    let passages = passages(text, Format::of(doc_id));
    let mut sections: Vec<_> = passages.iter().filter_map(|passage| passage.headings.get(1).copied()).collect();
    sections.dedup();
    if sections.len() > MOST_SECTIONS {
        sections.splice(MOST_SECTIONS.., ["…"]);
    }
    (!sections.is_empty()).then(|| format!("`{doc_id}` has these sections: {}", sections.join(" · ")))
}

/// Its start, if it is long.
pub fn of_result(tool: &str, result: &str) -> String {
    let format = if result.starts_with(['{', '[']) { Format::Code("json") } else { Format::Text };
    let passages = passages(result, format);
    let start = passages.first().map_or("", |passage| &passage.text);
    let more = if passages.len() > 1 { " begins" } else { "" };
    let shown = if format == Format::Text { set_off(start) } else { fenced("json", start) };
    format!("The result of `{tool}`{more}:\n\n{shown}")
}

fn set_off(text: &str) -> String {
    let lines = text.lines().map(|line| if line.is_empty() { ">".into() } else { format!("> {line}") });
    lines.collect::<Vec<_>>().join("\n")
}
