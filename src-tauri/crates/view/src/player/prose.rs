//! A reply's text at each moment. It is read as Markdown once, when it is whole, and the player cuts that short.

use blockstop_wire::reply::{Block, BlockBody};
use serde::Serialize;
use ts_rs::TS;

use super::track::Track;
use crate::markdown::{Formatted, MarkdownBlock, MarkdownNode};

/// How much markup may stand between two characters that are drawn.
const MARKUP_BYTES: usize = 2000;

/// Lengths are in UTF-16 units, as JavaScript counts.
#[derive(Debug, Serialize, TS)]
pub struct GrowingMarkdown {
    /// Each with the length of the text that is drawn of it.
    pub blocks: Vec<(MarkdownBlock, usize)>,
    pub length: Track<usize>,
}

impl GrowingMarkdown {
    /// `text` is that of the `sources`, with the numbers of their citations.
    pub(super) fn new(text: &str, sources: &[Block]) -> Self {
        let mut formatted = Formatted::default();
        formatted.advance(text, false);
        let (mut drawn, mut blocks) = (String::new(), Vec::new());
        for block in formatted.all() {
            let start = drawn.len();
            add_drawn_text(&block.node, &mut drawn);
            blocks.push((block.clone(), drawn[start..].encode_utf16().count()));
        }
        Self { blocks, length: growth(&drawn, sources) }
    }
}

/// How much of `drawn` had arrived at each moment, found by following its characters through their source.
pub(super) fn growth(drawn: &str, sources: &[Block]) -> Track<usize> {
    let (mut source, mut arrivals) = (String::new(), Vec::new());
    for block in sources {
        let (BlockBody::Text(text) | BlockBody::Thinking { text, .. }) = &block.body else { continue };
        let ends = block.piece_ends.iter().map(|end| source.len() + *end as usize);
        arrivals.extend(block.arrivals.iter().map(|event| event + 1).zip(ends));
        source += text.as_str();
    }
    let (mut track, mut chars) = (Track::default(), drawn.chars().peekable());
    let (mut length, mut at, mut moment) = (0, 0, 0);
    for (arrived, end) in arrivals {
        while let Some(&char) = chars.peek() {
            let ahead = &source[at..source.floor_char_boundary(at + MARKUP_BYTES)];
            match if char.is_whitespace() { None } else { ahead.find(char) } {
                Some(skipped) if at + skipped >= end => break,
                Some(skipped) => at += skipped + char.len_utf8(),
                None => {}
            }
            length += char.len_utf16();
            chars.next();
        }
        moment = arrived.max(moment);
        track.note(moment, length);
    }
    track.note(moment, drawn.encode_utf16().count());
    track
}

/// In the order in which `ui/src/player/clip.ts` counts it.
fn add_drawn_text(node: &MarkdownNode, drawn: &mut String) {
    let mut all = |nodes: &[MarkdownNode]| nodes.iter().for_each(|node| add_drawn_text(node, drawn));
    match node {
        MarkdownNode::Element { children, .. }
        | MarkdownNode::Link { children, .. }
        | MarkdownNode::Footnote { children, .. } => all(children),
        MarkdownNode::List { items, .. } => items.iter().for_each(|item| all(item)),
        MarkdownNode::Table { rows, .. } => rows.iter().flatten().for_each(|cell| all(cell)),
        MarkdownNode::Text(text)
        | MarkdownNode::Code { text, .. }
        | MarkdownNode::Html { text }
        | MarkdownNode::Maths { source: text, .. } => drawn.push_str(text),
        MarkdownNode::Break | MarkdownNode::Rule => {}
    }
}
