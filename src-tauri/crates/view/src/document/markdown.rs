//! A Markdown document. Nothing that one section leaves open reaches into the next.

use blockstop_recording::units::size;
use blockstop_recording::untrusted::{fenced, printable};
use blockstop_wire::words::excerpt;

use super::sections::Section;
use crate::markdown::self_contained;

pub fn document(title: &str, sections: &[Section]) -> String {
    let title = self_contained(&format!("# {}", title.replace(['\r', '\n'], " ")));
    let sections = sections.iter().map(|section| match section {
        Section::Heading(name) => format!("## {}", escaped(name)),
        Section::Typed(text) => {
            let lines: Vec<_> =
                text.lines().flat_map(|line| line.split('\r')).map(|line| format!("> {line}")).collect();
            self_contained(&lines.join("\n"))
        }
        Section::Markdown(text) => self_contained(text),
        Section::File(file) => format!("Attached: {} ({})", plain(&file.name), size(file.bytes)),
        Section::Note(text) => escaped(text),
        Section::Code { caption, text } => format!("{}:\n\n{}", plain(caption), fenced("", text)),
    });
    std::iter::once(title).chain(sections).collect::<Vec<_>>().join("\n\n")
}

/// On one line, with nothing in it that is markup.
pub(super) fn escaped(text: &str) -> String {
    let (mut line, mut before) = (String::new(), None::<char>);
    for char in printable(&excerpt(text, usize::MAX)).chars() {
        let is_markup = match char {
            // Inside a word, as in most names of tools, it stands for itself.
            '_' => !before.is_some_and(char::is_alphanumeric),
            '#' | '>' | '-' | '+' => before.is_none(),
            _ => "\\`*[<&~$".contains(char),
        };
        if is_markup {
            line.push('\\');
        }
        line.push(char);
        before = Some(char);
    }
    line
}

fn plain(name: &str) -> String {
    name.replace(['<', '[', '\n', '\r'], " ")
}
