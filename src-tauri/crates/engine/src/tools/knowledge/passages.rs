//! Cuts a document into passages that can be read alone: each lies within one section, a part of a table has its header,
//! and a part of a code block its fences. Their text is the document's own, with its line breaks.

use std::ops::Range;
use std::path::Path;

/// In bytes: what short blocks are gathered up to and long ones are cut down to, and the longest that stays whole.
const USUAL: usize = 600;
const LONGEST: usize = 900;
/// A longer line is prose, whatever its marks say.
const LONGEST_HEADING: usize = 160;

#[derive(Clone, Copy, PartialEq)]
pub enum Format<'a> {
    Markdown,
    Text,
    /// Rows under a header line.
    Rows,
    /// Any other file, by its extension.
    Code(&'a str),
}

impl<'a> Format<'a> {
    pub fn of(doc_id: &'a str) -> Self {
        let extension = Path::new(doc_id).extension().and_then(|extension| extension.to_str()).unwrap_or_default();
        match extension.to_ascii_lowercase().as_str() {
            "md" | "markdown" | "mdx" => Self::Markdown,
            "" | "txt" => Self::Text,
            "csv" | "tsv" => Self::Rows,
            _ => Self::Code(extension),
        }
    }
}

pub struct Passage<'a> {
    /// Those that it stands under, the outermost first.
    pub headings: Vec<&'a str>,
    /// How many of them an earlier passage stands under too.
    pub inherited: usize,
    pub text: String,
}

impl Passage<'_> {
    pub fn has_table(&self) -> bool {
        self.text.lines().any(is_table_rule)
    }
}

/// The heading that a document opens with.
pub fn title_of<'a>(passages: &[Passage<'a>]) -> Option<&'a str> {
    passages.first()?.headings.first().copied()
}

#[derive(Clone, Copy, PartialEq)]
enum BlockKind<'a> {
    Heading { level: usize, title: &'a str },
    Prose,
    Lines,
}

/// What its span has before and after its body is repeated around each part of it.
struct Block<'a> {
    kind: BlockKind<'a>,
    span: Range<usize>,
    body: Range<usize>,
}

pub fn passages<'a>(text: &'a str, format: Format) -> Vec<Passage<'a>> {
    let blocks = BlockReader { text, format, at: 0 }.collect::<Vec<_>>();
    let (mut passages, mut inherited) = (Vec::new(), 0);
    let mut headings: Vec<(usize, &str)> = Vec::new();
    let mut sections = blocks.chunk_by(|_, next| next.level().is_none()).peekable();
    while let Some(mut section) = sections.next() {
        if let [Block { kind: BlockKind::Heading { level, title }, .. }, rest @ ..] = section {
            headings.retain(|(outer, _)| outer < level);
            inherited = inherited.min(headings.len());
            headings.push((*level, title));
            // A heading with nothing under it is all that its section has to show.
            let has_subsection = sections.peek().is_some_and(|next| next[0].level() > Some(*level));
            if !rest.is_empty() || has_subsection {
                section = rest;
            }
        }
        for text in gathered(text, section) {
            passages.push(Passage { headings: headings.iter().map(|(_, title)| *title).collect(), inherited, text });
            inherited = headings.len();
        }
    }
    passages
}

/// Short blocks go together, and a line that leads into a list, a table or code stays with its start.
fn gathered(text: &str, blocks: &[Block]) -> Vec<String> {
    let mut texts: Vec<String> = Vec::new();
    // Where the last block ended, if it was whole.
    let mut gap_start = None;
    for block in blocks {
        let mut parts = block.parts(text).into_iter().peekable();
        let is_whole = parts.len() == 1;
        if let Some((last, gap_start)) = texts.last_mut().zip(gap_start) {
            let gap = &text[gap_start..block.span.start];
            let leads_in = last.len() <= USUAL && last.trim_end().ends_with([':', '：']);
            if let Some(part) = parts.next_if(|part| leads_in || last.len() + gap.len() + part.len() <= USUAL) {
                last.extend([gap, &part]);
            }
        }
        texts.extend(parts);
        gap_start = is_whole.then_some(block.span.end);
    }
    texts.iter_mut().for_each(|text| text.truncate(text.trim_end().len()));
    texts
}

impl Block<'_> {
    fn level(&self) -> Option<usize> {
        if let BlockKind::Heading { level, .. } = self.kind { Some(level) } else { None }
    }

    fn parts(&self, text: &str) -> Vec<String> {
        let (mut before, mut after) = (&text[self.span.start..self.body.start], &text[self.body.end..self.span.end]);
        let mut rest = &text[self.body.clone()];
        if before.len() + after.len() > LONGEST {
            (before, rest, after) = ("", &text[self.span.clone()], "");
        }
        let mut parts = Vec::new();
        while rest.len() > LONGEST {
            let (part, later) = rest.split_at(self.cut(rest));
            let line_end = if part.ends_with('\n') { "" } else { "\n" };
            parts.push([before, part, line_end, after].concat());
            rest = later;
        }
        parts.push([before, rest, after].concat());
        parts
    }

    /// Where the first part of a long text ends.
    fn cut(&self, text: &str) -> usize {
        let line_end = |at: usize| text[..at].ends_with('\n');
        let item_start = |at: usize| line_end(at) && starts_item(&text[at..]);
        let sentence_end = |at: usize| {
            [". ", ".\n", ".\r\n", "? ", "! ", "。", "！", "？"].iter().any(|end| text[..at].ends_with(end))
        };
        let word_end = |at: usize| text[..at].ends_with([' ', ',', '、']);
        let best_first: &[&dyn Fn(usize) -> bool] = match self.kind {
            BlockKind::Lines => &[&line_end, &sentence_end, &word_end],
            _ => &[&item_start, &sentence_end, &line_end, &word_end],
        };
        let places = || (USUAL / 4..USUAL).rev().chain(USUAL..LONGEST).filter(|at| text.is_char_boundary(*at));
        let found = best_first.iter().find_map(|fits| places().find(|at| fits(*at)));
        found.unwrap_or_else(|| text.floor_char_boundary(USUAL))
    }
}

struct BlockReader<'a, 'f> {
    text: &'a str,
    format: Format<'f>,
    at: usize,
}

impl<'a> Iterator for BlockReader<'a, '_> {
    type Item = Block<'a>;

    fn next(&mut self) -> Option<Block<'a>> {
        self.skip_lines(|line| line.trim().is_empty());
        let start = self.at;
        let first = self.take_line()?;
        let (kind, body) = match self.format {
            Format::Markdown => self.markdown(first),
            Format::Rows => (BlockKind::Lines, self.skip_lines(|_| true)),
            Format::Text | Format::Code(_) => {
                (BlockKind::Lines, start..self.skip_lines(|line| !line.trim().is_empty()).end)
            }
        };
        Some(Block { kind, span: start..self.at, body })
    }
}

impl<'a> BlockReader<'a, '_> {
    fn lines(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.text[self.at..].split_inclusive('\n')
    }

    fn take_line(&mut self) -> Option<&'a str> {
        self.lines().next().inspect(|line| self.at += line.len())
    }

    fn skip_lines(&mut self, skips: impl Fn(&str) -> bool) -> Range<usize> {
        let start = self.at;
        self.at += self.lines().take_while(|line| skips(line)).map(str::len).sum::<usize>();
        start..self.at
    }

    /// Reads the rest of the block that starts with the line `first`. Returns its kind and its body.
    fn markdown(&mut self, first: &'a str) -> (BlockKind<'a>, Range<usize>) {
        let (start, second) = (self.at - first.len(), self.lines().next().unwrap_or_default());
        if let Some(opening) = fence(first) {
            let body = self.skip_lines(|line| !closes(opening, line));
            self.take_line();
            return (BlockKind::Lines, body);
        }
        if let Some((level, title)) = heading(first) {
            return (BlockKind::Heading { level, title }, start..self.at);
        }
        if let Some(level) = underline(second).filter(|_| !starts_item(first) && first.len() <= LONGEST_HEADING) {
            self.take_line();
            return (BlockKind::Heading { level, title: first.trim() }, start..self.at);
        }
        if is_table_rule(second) {
            self.take_line();
            return (BlockKind::Lines, self.skip_lines(|line| line.contains('|')));
        }
        while let Some(line) = self.lines().next() {
            let starts_table = self.lines().nth(1).is_some_and(is_table_rule);
            if line.trim().is_empty() || fence(line).is_some() || heading(line).is_some() || starts_table {
                break;
            }
            self.at += line.len();
        }
        (BlockKind::Prose, start..self.at)
    }
}

/// The marks with which a line opens a block of code.
fn fence(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (marks, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (marks.len() >= 3 && !rest.contains('`')).then_some(marks)
}

fn closes(opening: &str, line: &str) -> bool {
    fence(line).is_some_and(|marks| marks.starts_with(opening) && marks == line.trim())
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    ((1..=6).contains(&level) && title.starts_with([' ', '\t']) && title.len() <= LONGEST_HEADING)
        .then(|| (level, title.trim()))
}

/// The level of the heading that this line underlines.
fn underline(line: &str) -> Option<usize> {
    let line = line.trim_end();
    let is_all = |mark| line.len() >= 3 && line.bytes().all(|byte| byte == mark);
    (*b"=-").into_iter().position(is_all).map(|at| at + 1)
}

fn is_table_rule(line: &str) -> bool {
    line.trim().bytes().all(|byte| b"|-: ".contains(&byte)) && line.contains('|') && line.contains('-')
}

fn starts_item(line: &str) -> bool {
    let after_number = line.trim_start_matches(|char: char| char.is_ascii_digit());
    let marks: &[&str] = if after_number.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "+ "] };
    marks.iter().any(|mark| after_number.starts_with(mark))
}

/// Markdown in which each paragraph that was wrapped to fit an editor is one line again. Short lines were broken on purpose.
pub fn unwrapped(markdown: &str) -> String {
    const WRAPPED_BYTES: usize = 60;
    let (mut out, mut copied) = (String::new(), 0);
    let blocks = BlockReader { text: markdown, format: Format::Markdown, at: 0 };
    for Block { span, .. } in blocks.filter(|block| block.kind == BlockKind::Prose) {
        out += &markdown[copied..span.start];
        copied = span.end;
        let mut is_wrapped = false;
        for line in markdown[span].split_inclusive('\n') {
            let words = line.trim_start();
            if is_wrapped && !starts_item(words) && !words.starts_with(['>', '|']) {
                out.truncate(out.trim_end().len());
                out.extend([" ", words]);
            } else {
                out += line;
            }
            let end = line.trim_end_matches(['\r', '\n']);
            is_wrapped = end.len() >= WRAPPED_BYTES && !end.ends_with("  ") && !end.ends_with(['\\', '。']);
        }
    }
    out + &markdown[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(text: &str, doc_id: &str) -> Vec<String> {
        passages(text, Format::of(doc_id)).into_iter().map(|passage| passage.text).collect()
    }

    #[test]
    fn each_part_of_a_table_or_of_code_has_its_frame_and_no_line_is_lost() {
        for (doc_id, before, line, after) in [
            ("a.md", "| Key | Does |\n| --- | --- |\n", "| 東京 | Goes. Back |\n", ""),
            ("a.md", "````sh\r\n", "# no heading\r\n", "````"),
            ("a.md", "", "- An item. It wraps\n  here\n", ""),
            ("a.CSV", "id,name\n", "1,Ann\n", ""),
        ] {
            let parts = texts(&format!("{before}{}{after}", line.repeat(300)), doc_id);
            let lines = |part: &String| part.matches(line.trim_end()).count();
            assert!(parts.len() > 2 && parts.iter().map(lines).sum::<usize>() == 300, "{line}");
            for part in &parts {
                assert_eq!(part, format!("{before}{}{after}", line.repeat(lines(part))).trim_end());
            }
        }
    }

    #[test]
    fn a_line_too_long_for_a_heading_is_prose_and_none_of_it_is_lost() {
        let long = format!("{}wombat", "word ".repeat(40));
        for text in [format!("# {long}\nBody"), format!("{long}\n---\nBody")] {
            assert!(texts(&text, "a.md").concat().contains(&long), "{text}");
        }
    }

    #[test]
    fn a_passage_knows_its_headings_and_never_crosses_one() {
        let found = passages("Top\n===\n## A\none\n\ntwo\n### B\n## C\nthree", Format::Markdown);
        let found: Vec<_> = found.iter().map(|it| (it.headings.join("/"), it.inherited, it.text.as_str())).collect();
        assert_eq!(
            found,
            [("Top/A".into(), 0, "one\n\ntwo"), ("Top/A/B".into(), 2, "### B"), ("Top/C".into(), 1, "three")]
        );
        assert_eq!(texts("# a comment\nx = 1", "a.py"), ["# a comment\nx = 1"]);
    }

    #[test]
    fn one_endless_line_is_cut_between_characters() {
        let line = "語".repeat(2000);
        let parts = texts(&line, "a.md");
        assert!(parts.iter().all(|part| part.len() <= LONGEST));
        assert_eq!(parts.concat(), line);
    }

    #[test]
    fn only_wrapped_prose_is_joined() {
        let long = "word ".repeat(15) + "end";
        let kept = format!("\n- item\nshort\nlines\n\n```\n{long}\ncode\n```");
        assert_eq!(unwrapped(&format!("{long}\n  {long}{kept}")), format!("{long} {long}{kept}"));
    }
}
