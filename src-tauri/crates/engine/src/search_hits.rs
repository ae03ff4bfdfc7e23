//! What the searches of conversations and of captures share: how many hits they give, and how one is quoted.

use blockstop_wire::words::excerpt;

use crate::error::Result;
use crate::search_terms::fold_case;

const HITS_IN_PAGE: u32 = 40;
const TITLES_IN_PAGE: u32 = 8;
/// Characters before a hit, and from it on.
const CONTEXT: (usize, usize) = (30, 140);

/// What stands before the match, the match, and what follows.
pub type Snippet = (String, String, String);

/// How many hits a search gives, and whether it has had to leave any out.
pub struct HitLimit {
    pages: u32,
    pub is_reached: bool,
}

impl HitLimit {
    pub fn of_pages(pages: u32) -> Self {
        Self { pages, is_reached: false }
    }

    /// `find` is told how many to give at most.
    pub fn titles<T>(&mut self, find: impl FnOnce(u32) -> Result<Vec<T>>) -> Result<Vec<T>> {
        self.take(TITLES_IN_PAGE, find)
    }

    pub fn contents<T>(&mut self, find: impl FnOnce(u32) -> Result<Vec<T>>) -> Result<Vec<T>> {
        self.take(HITS_IN_PAGE, find)
    }

    fn take<T>(&mut self, in_page: u32, find: impl FnOnce(u32) -> Result<Vec<T>>) -> Result<Vec<T>> {
        let most = in_page.saturating_mul(self.pages);
        let mut found = find(most.saturating_add(1))?;
        self.is_reached |= found.len() > most as usize;
        found.truncate(most as usize);
        Ok(found)
    }
}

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
