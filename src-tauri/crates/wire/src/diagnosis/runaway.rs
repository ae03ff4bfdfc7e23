//! Finds a text, reasoning or input that ends in a long repetition.

use super::context::Context;
use crate::event::StopKind;
use crate::finding::{Code, Finding};
use crate::reply::BlockBody;
use crate::words::{count, quote};

/// The repeated unit is sought in so many of the last bytes.
const WINDOW: usize = 32 << 10;

/// What counts as long.
#[derive(Clone, Copy)]
struct Threshold {
    blank_bytes: usize,
    bytes: usize,
    /// For a unit shorter than [`PARAGRAPH`].
    repeats: usize,
    unit_bytes: usize,
}

/// A model that stops by itself may have been asked to repeat something, or to pad its text, so it takes more to
/// call that a loop.
const ENDED_BY_MODEL: Threshold = Threshold { blank_bytes: 400, bytes: 1500, repeats: 20, unit_bytes: 6 };
const CUT_OFF: Threshold = Threshold { blank_bytes: 100, bytes: 300, repeats: 8, unit_bytes: 1 };
/// A unit this long needs only half as many repeats.
const PARAGRAPH: usize = 100;

struct Repetition {
    start: usize,
    /// Such as "960 tabs".
    what: String,
}

pub fn find(context: &Context, position: usize) -> Option<Finding> {
    let reply = context.reply;
    let block = Some(&reply.blocks[position]).filter(|block| !block.void)?;
    let is_last = position + 1 == reply.blocks.len();
    let text = match &block.body {
        BlockBody::Text(text) | BlockBody::Thinking { text, .. } => text.as_str(),
        BlockBody::Call(call) => call.raw.as_str(),
        BlockBody::Opaque { .. } => return None,
    };
    if text.len() < CUT_OFF.blank_bytes {
        return None;
    }
    let at_limit = is_last
        && (matches!(reply.stop_kind(), Some(StopKind::TokenLimit | StopKind::ContextLimit))
            || context.hidden_limit().is_some());
    let is_broken =
        block.call().is_some_and(|call| call.verdict.as_ref().is_none_or(|verdict| verdict.input().is_none()));
    let is_cut_off = at_limit || is_broken || is_last && !context.ended_normally();
    let threshold = if is_cut_off { CUT_OFF } else { ENDED_BY_MODEL };
    // Some servers close the JSON of an input that the limit cut.
    let unclosed = || (at_limit && block.call().is_some()).then(|| text.trim_end_matches(['"', '}', ']']));
    let Repetition { start, what } = repetition(text, threshold).or_else(|| repetition(unclosed()?, threshold))?;

    let subject = match &block.body {
        BlockBody::Call(call) => format!("input of {}", call.label()),
        BlockBody::Thinking { .. } => "reasoning".into(),
        _ => "text".into(),
    };
    let lead = &text[text.ceil_char_boundary(start.saturating_sub(30))..start];
    let after = if lead.trim().is_empty() { String::new() } else { format!(" after {}", quote(lead, 30)) };
    let cost = if at_limit { ", which used up the limit" } else { "" };
    let message = format!("The model fell into a loop: from byte {start}, the {subject} has {what}{after}{cost}.");
    Some(Finding::new(Code::Runaway, message, context.place_of(position, start), Some(position)))
}

fn repetition(text: &str, threshold: Threshold) -> Option<Repetition> {
    let trimmed = || Some(text.trim_end()).filter(|trimmed| trimmed.len() < text.len());
    blank_end(text, threshold).or_else(|| periodic_end(text, threshold)).or_else(|| periodic_end(trimmed()?, threshold))
}

/// White space in any mixture, also as the escapes of a JSON string.
fn blank_end(text: &str, threshold: Threshold) -> Option<Repetition> {
    let mut rest = text.trim_suffix("\\").trim_end();
    while let Some(shorter) = ["\\n", "\\t", "\\r"].iter().find_map(|escape| rest.strip_suffix(escape)) {
        rest = shorter.trim_end();
    }
    let blank = Some(&text[rest.len()..]).filter(|blank| blank.len() >= threshold.blank_bytes)?;
    let length = blank.chars().filter(|char| *char != '\\').count();
    let kinds = [(" ", "space"), ("\t\\t", "tab"), ("\n\\n", "line break")];
    let what = match kinds.iter().find(|(spellings, _)| blank.chars().all(|char| spellings.contains(char))) {
        Some((_, noun)) => count(length, noun),
        None => format!("{} of white space", count(length, "character")),
    };
    Some(Repetition { start: rest.len(), what })
}

fn periodic_end(text: &str, threshold: Threshold) -> Option<Repetition> {
    let bytes = Some(text.as_bytes()).filter(|bytes| bytes.len() >= threshold.bytes)?;
    let period = period(&bytes[bytes.len().saturating_sub(WINDOW)..], threshold)?;
    let matching = bytes.iter().rev().zip(bytes.iter().rev().skip(period)).take_while(|(a, b)| a == b).count();
    let start = text.ceil_char_boundary(bytes.len() - matching - period);
    let unit = &text[start..text.ceil_char_boundary(start + period)];
    let what = format!("{} {} over", quote(unit, 60), count((bytes.len() - start) / period, "time"));
    Some(Repetition { start, what })
}

/// The shortest unit that repeats for long enough at the end. Read backwards that end is a prefix, and the failure
/// function of Knuth, Morris and Pratt gives each prefix's period in one pass.
fn period(tail: &[u8], threshold: Threshold) -> Option<usize> {
    let back = |at: usize| tail[tail.len() - 1 - at];
    let mut borders = vec![0];
    for at in 1..tail.len() {
        let mut border = borders[at - 1];
        while border > 0 && back(at) != back(border) {
            border = borders[border - 1];
        }
        border += usize::from(back(at) == back(border));
        borders.push(border);
        let (length, period) = (at + 1, at + 1 - border);
        let repeats = if period < PARAGRAPH { threshold.repeats } else { threshold.repeats / 2 };
        if length >= threshold.bytes && length >= period * repeats {
            return (period >= threshold.unit_bytes).then_some(period);
        }
        // A period never shrinks as the prefix grows.
        if period * (threshold.repeats / 2) > tail.len() {
            break;
        }
    }
    None
}
