//! A text that other Markdown can follow, in whichever program draws it.

use comrak::Arena;
use comrak::nodes::NodeValue;

use super::formulas::{self, Found};
use super::grammar::{ends_line, options, starts_line};
use super::mask::{Masked, Meaning, Piece};

/// HTML is escaped, as the window shows it as text, and so is the start of a formula that never ends. An image
/// becomes a link, so that nothing is loaded, and a link that could run something becomes text. An open fence is closed.
pub fn self_contained(text: &str) -> String {
    let mut text = escaped(text);
    if let Some(fence) = open_fence(&text) {
        if !text.ends_with('\n') {
            text.push('\n');
        }
        text += &fence;
    }
    text
}

/// Whether an opening lies in code, where an escape would show, is found by hiding each and seeing where it turns up.
fn escaped(text: &str) -> String {
    let masked = Masked::with(text, opening);
    if masked.text == text {
        return masked.text;
    }
    let arena = Arena::new();
    let mut escaped = String::new();
    let mut copied = 0;
    for node in comrak::parse_document(&arena, &masked.text, &options()).descendants() {
        let NodeValue::Text(prose) = &node.data().value else { continue };
        for piece in masked.pieces(prose) {
            if let Piece::Placeholder { source, meaning } = piece
                && let Some(span) = text.substr_range(source).filter(|span| span.start >= copied)
            {
                escaped += &text[copied..span.start];
                escaped += &match (meaning, source) {
                    (Meaning::Formula { tex, .. }, _) => {
                        let is_set_apart = starts_line(&text[..span.start]) && ends_line(&text[span.end..]);
                        spaced(&evenly_fenced(source, tex, is_set_apart))
                    }
                    (_, "<" | "!" | "]") => format!(r"\{source}"),
                    (_, "$$") => r"\$\$".into(),
                    (_, r"\[") => r"\\[".into(),
                    _ => source.into(),
                };
                copied = span.end;
            }
        }
    }
    escaped + &text[copied..]
}

fn opening(before: &str, rest: &str) -> Option<(usize, Meaning)> {
    if let Some(name) = rest.strip_prefix('<') {
        return is_tag(name).then_some((1, Meaning::Literal));
    }
    let target = rest.strip_prefix("](").or_else(|| rest.strip_prefix("]:"));
    if rest.starts_with("![") || target.is_some_and(is_script) {
        return Some((1, Meaning::Literal));
    }
    if let Some(Found::Formula { length, tex, display }) = formulas::at_start(before, rest) {
        return Some((length, Meaning::Formula { tex, display }));
    }
    let opens_block = rest.starts_with("$$") || rest.strip_prefix(r"\[").is_some_and(ends_line);
    (opens_block && starts_line(before)).then_some((2, Meaning::Literal))
}

fn is_script(target: &str) -> bool {
    let target = target.trim_start().trim_prefix('<');
    let starts_with = |scheme: &str| target.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    ["javascript:", "vbscript:", "data:"].into_iter().any(starts_with)
}

/// Whether what follows a `<` makes it HTML, as opposed to a comparison or an address.
fn is_tag(name: &str) -> bool {
    let after = name.trim_start_matches(|char: char| char.is_ascii_alphanumeric() || char == '-');
    let is_element = name.starts_with(|char: char| char.is_ascii_alphabetic())
        && after.chars().next().is_none_or(|char| char.is_whitespace() || matches!(char, '/' | '>'));
    is_element || name.starts_with(['/', '!', '?'])
}

/// A delimiter that has a line to itself is a fence to many programs, which then look for another like it.
fn evenly_fenced(source: &str, tex: &str, is_set_apart: bool) -> String {
    let (open, close) = if source.starts_with('$') { ("$$", "$$") } else { (r"\[", r"\]") };
    match source.strip_circumfix(open, close) {
        Some(inside)
            if inside.contains(['\n', '\r']) && !(is_set_apart && ends_line(inside) && starts_line(inside)) =>
        {
            format!("{open}{}{close}", tex.split_whitespace().collect::<Vec<_>>().join(" "))
        }
        _ => source.to_owned(),
    }
}

/// A space means nothing in TeX, and keeps a program that knows no formulas from seeing a tag in one.
fn spaced(formula: &str) -> String {
    let mut spaced = String::new();
    for (at, char) in formula.char_indices() {
        spaced.push(char);
        if char == '<' && is_tag(&formula[at + 1..]) {
            spaced.push(' ');
        }
    }
    spaced
}

/// One inside a list or a quotation ends with that.
fn open_fence(text: &str) -> Option<String> {
    let arena = Arena::new();
    match &comrak::parse_document(&arena, text, &options()).last_child()?.data().value {
        NodeValue::CodeBlock(code) if code.fenced && !code.closed => {
            Some(char::from(code.fence_char).to_string().repeat(code.fence_length))
        }
        _ => None,
    }
}
