//! What stands around something shaped like a call, which tells a call that was meant from one that is only shown.

use std::ops::Range;

/// How much of the prose on either side is read, in bytes.
const NEARBY: usize = 300;
/// The longest tag or special token that counts as part of a call's wrapping.
const TAG_BYTES: usize = 60;

/// The beginnings of words with which a model presents an example or talks about markup.
const EXPLAINING: &str = "example|e.g.|for instance|such as|like this|like so|look like|looks like|as follows|format|\
                          syntax|template|markup|wrap|tags|token|parser|how |例如|示例|格式|ejemplo|exemple|beispiel";
/// Those that may also come before a call that is meant.
const SUGGESTING: &str = "would|could|might|show|sample|emit|output|produce|write|you can|you should|you need|your ";
/// Those with which it says that it is about to act, and those that make that act a demonstration.
const ANNOUNCING: &str = "let me|let's|i'll|i will|i need to|i'm going to|i am going to|we need to|让我|我来";
const DEMONSTRATING: &str = "show you how|show you what|illustrat|demonstrat|explain|an example|for example|would look";

pub struct Surroundings<'a> {
    /// The prose on either side, without the call's wrapping or its code fence.
    before: &'a str,
    after: &'a str,
    /// Where the call starts with its wrapping.
    pub start: usize,
    /// Where it ends, which is within its code fence.
    pub end: usize,
    pub quoting: Quoting,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    None,
    /// It is the first thing in a code fence, as some models write their calls.
    Fenced,
    /// It is inline code, in quotation marks, in a block quote, or amid other code.
    Quoted,
}

pub struct Fence {
    /// With the lines that open and close it.
    outer: Range<usize>,
    inner: Range<usize>,
}

/// The code fences of a Markdown text, in order. One that never closes runs to the end.
pub fn fences(text: &str) -> Vec<Fence> {
    let (mut fences, mut open, mut at) = (Vec::<Fence>::new(), None, 0);
    for line in text.split_inclusive('\n') {
        let trimmed = line.trim();
        let info = trimmed.trim_start_matches(['`', '~']);
        let marks = &trimmed[..trimmed.len() - info.len()];
        match (open, fences.last_mut()) {
            (Some(opening), Some(fence)) if info.is_empty() && marks.starts_with(opening) => {
                (fence.inner.end, fence.outer.end, open) = (at, at + line.len(), None);
            }
            (None, _) if marks.len() >= 3 && !info.contains('`') => {
                fences.push(Fence { outer: at..text.len(), inner: at + line.len()..text.len() });
                open = Some(marks);
            }
            _ => {}
        }
        at += line.len();
    }
    fences
}

impl<'a> Surroundings<'a> {
    pub fn of(text: &'a str, span: &Range<usize>, fences: &[Fence]) -> Self {
        let fence = fences[..fences.partition_point(|fence| fence.inner.start <= span.start)].last();
        if let Some(Fence { outer, inner }) = fence.filter(|fence| fence.inner.contains(&span.start)) {
            let lead = without_openers(&text[inner.start..span.start]);
            let quoting = if lead.trim().is_empty() { Quoting::Fenced } else { Quoting::Quoted };
            let (before, after) = (&text[..outer.start], &text[outer.end..]);
            return Self { before, after, start: inner.start + lead.len(), end: span.end.min(inner.end), quoting };
        }
        let before = without_openers(&text[..span.start]);
        let line = &before[before.rfind('\n').map_or(0, |at| at + 1)..];
        let is_quoted = line.matches('`').count() % 2 == 1
            || line.ends_with(['`', '“', '‘', '「'])
            || line.strip_suffix(['"', '\'']).is_some_and(|rest| rest.is_empty() || rest.ends_with([' ', '(']))
            || line.trim_start().starts_with('>');
        let (quoting, end) = if is_quoted {
            // A tag that is only mentioned never closes, and must not hide a call further down.
            (Quoting::Quoted, text[span.clone()].find(['`', '\n']).map_or(span.end, |at| span.start + at))
        } else {
            (Quoting::None, span.end)
        };
        Self { before, after: without_closers(&text[end..]), start: before.len(), end, quoting }
    }

    pub fn has_prose_before(&self) -> bool {
        !self.lead().is_empty()
    }

    /// Another call does not count.
    pub fn has_prose_after(&self) -> bool {
        let after = self.after.trim_start();
        !after.is_empty() && !after.starts_with(['<', '{', '[']) && !after.starts_with("```")
    }

    /// Whether a sentence runs up to it and on after it.
    pub fn is_inside_sentence(&self) -> bool {
        let runs_up = self.before.ends_with(' ') && !self.lead().ends_with(['.', '!', '?']) && self.has_prose_before();
        runs_up && self.has_prose_after() && !self.after.trim_start_matches(' ').starts_with(['\n', '\r'])
    }

    /// Whether the model said that it was about to act.
    pub fn is_announced(&self) -> bool {
        let sentence = self.last_sentence();
        has_any(&sentence, ANNOUNCING) && !has_any(&sentence, DEMONSTRATING)
    }

    /// Whether the words before it could be those before an example.
    pub fn may_be_example(&self) -> bool {
        let sentence = self.last_sentence();
        !self.is_announced() && (has_any(&sentence, EXPLAINING) || has_any(&sentence, SUGGESTING))
    }

    /// Whether they present it as one.
    pub fn is_example(&self) -> bool {
        let leads_on = !self.lead().ends_with(['.', '!', '?', '。']);
        leads_on && !self.is_announced() && has_any(&self.last_sentence(), EXPLAINING)
    }

    /// Whether prose goes on about it. After a colon, that holds in any language.
    pub fn is_discussed(&self) -> bool {
        let after = self.after[..self.after.floor_char_boundary(NEARBY)].to_lowercase();
        let is_topic = self.lead().ends_with([':', '：']) || has_any(&after, EXPLAINING) || self.may_be_example();
        self.has_prose_after() && !self.is_announced() && is_topic
    }

    /// The end of the prose before it, without reasoning that the server left in the text.
    fn lead(&self) -> &str {
        let before = self.before.trim_end();
        let near = &before[before.ceil_char_boundary(before.len().saturating_sub(NEARBY))..];
        near.rsplit("</think>").next().unwrap_or(near).trim_start()
    }

    fn last_sentence(&self) -> String {
        let lead = self.lead();
        let start =
            [". ", "! ", "? ", "。", "\n"].iter().filter_map(|end| lead.trim_end_matches('。').rfind(end)).max();
        lead[start.unwrap_or(0)..].to_lowercase().replace('’', "'")
    }
}

fn has_any(text: &str, words: &str) -> bool {
    let starts_word = |(at, _): (usize, &str)| !text[..at].ends_with(|char: char| char.is_ascii_alphabetic());
    words.split('|').any(|word| text.match_indices(word).any(starts_word))
}

fn is_tag_name(inside: &str) -> bool {
    inside.len() <= TAG_BYTES && !inside.contains([' ', '\n', '<', '>'])
}

/// Without the opening tags and special tokens at its end.
fn without_openers(mut text: &str) -> &str {
    while let Some((rest, inside)) = text.trim_end().strip_suffix('>').and_then(|text| text.rsplit_once('<'))
        && is_tag_name(inside)
        && !inside.starts_with('/')
    {
        text = rest;
    }
    text
}

/// Without the closing brackets, tags and special tokens at its start.
fn without_closers(mut text: &str) -> &str {
    loop {
        let rest = text.trim_start();
        let tag =
            rest.strip_prefix('<').and_then(|rest| rest.split_once('>')).filter(|(inside, _)| is_tag_name(inside));
        let closer = ["```", "[END_TOOL_REQUEST]", "]<]minimax[>[", "<|close|>tools", ")", "]", "}", ";"]
            .iter()
            .find_map(|closer| rest.strip_prefix(closer));
        match closer.or(tag.map(|(_, rest)| rest)) {
            Some(rest)
                if tag.is_none_or(|(inside, _)| inside.contains(['/', '|', '｜']) || inside.starts_with("end")) =>
            {
                text = rest
            }
            _ => return text,
        }
    }
}
