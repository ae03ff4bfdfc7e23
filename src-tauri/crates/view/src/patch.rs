//! Finds the patch in a call's input, whole or still growing: text that starts with `*** Begin Patch`, or the `diff`
//! of an operation on one file. Nothing is copied, so a place in the patch is a place in the input.

use blockstop_wire::reply::Call;
use blockstop_wire::snapshot::{Characters, Row, RowKind, Snapshot};
use blockstop_wire::words::excerpt;

const BEGIN: &str = "*** Begin Patch";
/// The tool whose input is an operation.
pub const APPLY_PATCH: &str = "apply_patch";
/// A patch is looked for among this many of an input's first values.
const FIRST_ROWS: usize = 8;
/// How far into a patch its first file is looked for.
const HEAD_CHARS: usize = 400;

pub struct Patch<'a> {
    pub input: &'a str,
    /// Where its text starts in the input. An operation that deletes its file has none.
    pub start: Option<usize>,
    /// Its text is a string in JSON, with escapes.
    pub is_quoted: bool,
    /// What an operation does to which file, in the words of a patch's own headings.
    pub heading: Option<String>,
}

impl<'a> Patch<'a> {
    pub fn of(call: &'a Call) -> Option<Self> {
        let input = call.raw.as_str();
        if call.is_freeform() {
            let patch = Self { input, start: Some(0), is_quoted: false, heading: None };
            return patch.begins().then_some(patch);
        }
        Self::in_json(&call.name, input, &call.snapshot)
    }

    /// `snapshot` may be of the input's start alone.
    pub fn in_json(tool: &str, input: &'a str, snapshot: &Snapshot) -> Option<Self> {
        let strings = || snapshot.rows().iter().take(FIRST_ROWS).filter(|row| row.kind == RowKind::String);
        let inside = |row: &Row| row.value().start + 1;
        let mut texts = strings().map(|row| Self { input, start: Some(inside(row)), is_quoted: true, heading: None });
        if let Some(patch) = texts.find(Self::begins) {
            return Some(patch);
        }
        let member = |key: &str| strings().find(|row| row.depth == 1 && input[row.key()].trim_matches('"') == key);
        let text = |key| {
            Some(Characters::of(input, member(key)?.value()).take(HEAD_CHARS).map(|(_, char)| char).collect::<String>())
        };
        let verb = match text("type").filter(|_| tool == APPLY_PATCH)?.as_str() {
            "create_file" => "Add",
            "update_file" => "Update",
            "delete_file" => "Delete",
            _ => return None,
        };
        let heading = format!("*** {verb} File: {}", text("path").unwrap_or_default());
        Some(Self { input, start: member("diff").map(inside), is_quoted: true, heading: Some(heading) })
    }

    /// Each character from this place in the input on, with where it starts and ends there.
    pub fn chars(&self, from: usize) -> impl Iterator<Item = (usize, char, usize)> + use<'a> {
        let (input, is_quoted, mut at) = (self.input, self.is_quoted, from);
        std::iter::from_fn(move || {
            let start = at;
            let char = if is_quoted {
                let mut chars = Characters::resume(input, start..input.len());
                let (_, char) = chars.next()?;
                at = chars.offset();
                char
            } else {
                let char = input.get(start..)?.chars().next()?;
                at += char.len_utf8();
                char
            };
            Some((start, char, at))
        })
    }

    fn body(&self) -> impl Iterator<Item = char> {
        self.start.into_iter().flat_map(|start| self.chars(start)).map(|(_, char, _)| char)
    }

    fn head(&self) -> impl Iterator<Item = char> {
        self.body().take(HEAD_CHARS)
    }

    /// All of it so far, for copying.
    pub fn text(&self) -> String {
        self.heading.iter().flat_map(|heading| heading.chars().chain(['\n'])).chain(self.body()).collect()
    }

    fn begins(&self) -> bool {
        self.head().skip_while(|char| char.is_whitespace()).take(BEGIN.len()).eq(BEGIN.chars())
    }

    /// What it does to its first file, such as `update src/tide.rs`.
    pub fn glimpse(&self) -> String {
        let head = self.heading.clone().unwrap_or_else(|| self.head().collect());
        let first = head.lines().find_map(|line| line.strip_prefix("*** ")?.split_once(" File: "));
        first.map_or_default(|(verb, path)| excerpt(&format!("{} {path}", verb.to_lowercase()), 100))
    }
}
