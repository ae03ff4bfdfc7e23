//! What the searches of conversations and of captures share: how many hits they give, and how one is quoted.

use blockstop_wire::words::excerpt;

use crate::search_terms::fold_case;

pub const MOST_HITS: u32 = 40;
pub const MOST_TITLES: u32 = 8;
/// Characters before a hit, and from it on.
const CONTEXT: (usize, usize) = (30, 140);

/// What stands before the match, the match, and what follows.
pub type Snippet = (String, String, String);

pub fn snippet(text: &str, query: &str) -> Snippet {
    // Folding changes lengths, so each folded byte remembers where its character was.
    let (mut plain, mut offsets) = (String::new(), Vec::new());
    for (at, char) in text.char_indices() {
        if char.is_ascii() {
            plain.push(char.to_ascii_lowercase())
        } else {
            plain += &fold_case(char.encode_utf8(&mut [0; 4]))
        }
        offsets.resize(plain.len(), at);
    }
    offsets.push(text.len());
    let query = fold_case(query);
    let mut words = [query.trim()]
        .into_iter()
        .chain(query.split(|char: char| !char.is_alphanumeric()))
        .filter(|word| !word.is_empty());
    let (start, end) =
        words.find_map(|word| plain.find(word).map(|at| (offsets[at], offsets[at + word.len()]))).unwrap_or((0, 0));
    let from = text[..start].char_indices().rev().nth(CONTEXT.0).map_or(0, |(at, _)| at);
    let gap = |side: Option<char>| if side.is_some_and(char::is_whitespace) { " " } else { "" };
    let before = format!(
        "{}{}{}",
        if from > 0 { "…" } else { "" },
        excerpt(&text[from..start], usize::MAX),
        gap(text[..start].chars().next_back())
    );
    (
        before,
        excerpt(&text[start..end], CONTEXT.1),
        gap(text[end..].chars().next()).to_owned() + &excerpt(&text[end..], CONTEXT.1),
    )
}
