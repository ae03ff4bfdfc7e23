//! The input that the user gives for the tool, and the places at which a stream can split or cut it.

use std::ops::Range;
use std::path::Path;

use blockstop_recording::import::printed_object;
use blockstop_wire::Json;
use blockstop_wire::input::{Input, Verdict};
use blockstop_wire::snapshot::{Row, RowKind, Snapshot};
use blockstop_wire::words::excerpt;

/// SDKs parse all of an input again at each fragment.
const MOST_SPLITS: usize = 24;

pub struct TestInput {
    pub value: Input,
    rows: Vec<Row>,
}

impl TestInput {
    /// JSON, an object as Python or JavaScript writes it, or the name of a file that holds one, with or without `@`.
    pub fn read(given: &str) -> Result<Self, String> {
        let file = given.strip_prefix('@').or(Some(given).filter(|given| Path::new(given).is_file()));
        let Some(file) = file else { return Self::parse(given) };
        let bytes = std::fs::read(file).map_err(|error| format!("{file} cannot be read: {error}"))?;
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Self::parse(&text),
            (_, _, true) => Err(format!("{file} is not UTF-8 or UTF-16 text")),
        }
    }

    fn parse(given: &str) -> Result<Self, String> {
        // Windows' shell passes single quotes on.
        let given = given.trim_start_matches('\u{feff}').trim();
        let given = given.strip_circumfix('\'', '\'').unwrap_or(given);
        let printed = Json::parse(given).is_err().then(|| printed_object(given)).flatten();
        let text = printed.as_deref().unwrap_or(given);
        let problem = match Verdict::of(text) {
            Verdict::Valid(value) => return Ok(Self { rows: Snapshot::of(value.json().text()).rows().into(), value }),
            Verdict::Cut(_) => "it ends before its JSON is whole".into(),
            Verdict::Invalid(flaw) => format!("at byte {}, {}", flaw.at, flaw.problem),
        };
        let hint = if text.contains(['“', '”']) {
            "Use straight quotation marks"
        } else if text.starts_with('{') && (!text.contains('"') || text.starts_with("{\\\"")) {
            "If your shell changes the quotation marks, put the JSON in a file and give @FILE"
        } else {
            "Give one JSON object, or @FILE"
        };
        Err(format!("{problem}: {}. {hint}", excerpt(text, 80)))
    }

    pub fn text(&self) -> &str {
        self.value.json().text()
    }

    /// The text, split inside each key and after it.
    pub fn split_in_keys(&self) -> Vec<String> {
        let keys = self.rows.iter().map(Row::key).filter(|key| !key.is_empty());
        let places = keys.flat_map(|key| [self.middle_of_string(key.clone()).unwrap_or(key.start), key.end]);
        self.split_at([1].into_iter().chain(places))
    }

    /// After each backslash, and inside each `\u`'s digits. `None` if it has no escape.
    pub fn split_in_escapes(&self) -> Option<Vec<String>> {
        let inside = |escape: Range<usize>| (escape.start + 1..escape.end).step_by(3);
        Some(self.split_at(escapes(self.text()).flat_map(inside))).filter(|pieces| pieces.len() > 1)
    }

    /// `None` if it has no number of two characters or more.
    pub fn split_in_numbers(&self) -> Option<Vec<String>> {
        let numbers = self.rows.iter().filter(|row| row.kind == RowKind::Number).map(Row::value);
        Some(self.split_at(numbers.flat_map(|number| number.skip(1)))).filter(|pieces| pieces.len() > 1)
    }

    /// The text with a character of several bytes in it, and that character. An escape of one is spelt out.
    pub fn with_wide_character(&self) -> Option<(String, char)> {
        let wide = |text: &str| text.chars().find(|char| !char.is_ascii());
        if let Some(char) = wide(self.text()) {
            return Some((self.text().to_owned(), char));
        }
        self.rows.iter().filter(|row| row.kind == RowKind::String).find_map(|row| {
            let string: String = serde_json::from_str(&self.text()[row.value()]).ok()?;
            let mut text = self.text().to_owned();
            text.replace_range(row.value(), Json::of(&string).text());
            Some((text, wide(&string)?))
        })
    }

    /// It ends inside the last value that can be cut, so that a repair still has the members before that one, and
    /// yields an input that a tool would take.
    pub fn beginning(&self) -> &str {
        let inside = self.rows.iter().rev().find_map(|row| match row.kind {
            RowKind::String => self.middle_of_string(row.value()),
            RowKind::Number => {
                let is_after_digit = |at: &usize| self.text().as_bytes()[at - 1].is_ascii_digit();
                row.value().skip(1).rev().find(is_after_digit)
            }
            _ => None,
        });
        &self.text()[..inside.unwrap_or(self.text().len() - 1)]
    }

    /// No JSON, nor the beginning of any. All that a repair can make of it is a beginning of the input.
    pub fn spoilt(&self) -> String {
        let beginning = self.beginning();
        let is_in_string = |row: &Row| row.kind == RowKind::String && row.value().contains(&(beginning.len() - 1));
        let is_open = self.rows.iter().any(|row| is_in_string(row) && row.value().end > beginning.len());
        format!("{beginning}{},,}}", if is_open { "\"" } else { "" })
    }

    /// Between two of its characters, and outside any escape or pair of escapes. `string` has its quotes.
    fn middle_of_string(&self, string: Range<usize>) -> Option<usize> {
        let start = string.start + 1;
        let inside = self.text().get(start..string.end - 1)?;
        let mut middle = inside.floor_char_boundary(inside.len() / 2);
        let spans: Vec<_> = escapes(inside).take_while(|escape| escape.start <= middle).collect();
        for escape in spans.iter().rev() {
            if escape.contains(&middle) || escape.end == middle && is_first_of_pair(&inside[escape.clone()]) {
                middle = escape.start;
            }
        }
        (middle > 0).then_some(start + middle)
    }

    fn split_at(&self, places: impl Iterator<Item = usize>) -> Vec<String> {
        let mut from = 0;
        let ends = places.take(MOST_SPLITS).chain([self.text().len()]);
        let pieces = ends.map(|end| self.text()[std::mem::replace(&mut from, end)..end].to_owned());
        pieces.filter(|piece| !piece.is_empty()).collect()
    }
}

/// In well-formed JSON, each backslash that is not itself escaped starts one.
fn escapes(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + text.get(from..)?.find('\\')?;
        from = start + if text[start..].starts_with("\\u") { 6 } else { 2 };
        Some(start..from)
    })
}

fn is_first_of_pair(escape: &str) -> bool {
    u16::from_str_radix(escape.trim_prefix("\\u"), 16).is_ok_and(|unit| (0xd800..0xdc00).contains(&unit))
}

#[cfg(test)]
mod tests {
    use blockstop_wire::difference::first_difference;

    use super::*;

    fn input(text: &str) -> TestInput {
        TestInput::read(text).unwrap()
    }

    #[test]
    fn an_input_is_read_as_people_type_and_save_it() {
        let wanted = r#"{"path": "é", "all": true}"#;
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("input.json");
        let saved = format!("\u{feff}{}\r\n", wanted.replace(", ", ",\r\n  "));
        std::fs::write(&file, saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
        let file = file.to_str().unwrap();
        let forms = ["{'path': 'é', 'all': True}", "{path: 'é', all: true,}", &format!("'{wanted}'"), &saved];
        for given in forms.into_iter().chain([file, &format!("@{file}")]) {
            assert_eq!(first_difference(input(given).text(), wanted), None, "{given}");
        }
        for (given, said) in [
            ("{path:a.txt}", "your shell"),
            ("{“path”: 1}", "straight"),
            ("[1]", "not a JSON object"),
            (r#"{"a": 1, "a": 2}"#, "twice"),
            ("", "before its JSON is whole"),
            ("@missing.json", "cannot be read"),
        ] {
            let refusal = TestInput::read(given).err().unwrap();
            assert!(refusal.contains(said), "{refusal}");
        }
    }

    #[test]
    fn a_split_falls_inside_what_it_is_named_after_or_has_no_place() {
        let rich = input(r#"{"ab":"\\\u00e9","n":-12}"#);
        assert_eq!(rich.split_in_keys(), ["{", "\"a", "b\"", r#":"\\\u00e9","#, "\"n\"", ":-12}"]);
        assert_eq!(rich.split_in_escapes().unwrap(), [r#"{"ab":"\"#, r"\\", "u00", r#"e9","n":-12}"#]);
        assert_eq!(rich.split_in_numbers().unwrap()[1..], ["1", "2}"]);
        assert_eq!(rich.with_wide_character().unwrap(), (r#"{"ab":"\\é","n":-12}"#.into(), 'é'));
        let plain = input(r#"{"path": "12", "n": 1}"#);
        assert_eq!((plain.split_in_escapes(), plain.split_in_numbers()), (None, None));
        assert_eq!(plain.with_wide_character(), None);
    }

    #[test]
    fn a_beginning_is_cut_and_a_spoilt_input_is_invalid() {
        for (text, beginning) in [
            ("{}", "{"),
            (r#"{"":"a"}"#, r#"{"":"a""#),
            (r#"{"a":"東京都庁","b":true}"#, r#"{"a":"東京"#),
            (r#"{"a":"xy","b":[1.25]}"#, r#"{"a":"xy","b":[1.2"#),
            (r#"{"a":"x\ud83d\ude00"}"#, r#"{"a":"x"#),
        ] {
            let input = input(text);
            assert_eq!(input.beginning(), beginning);
            assert!(matches!(Verdict::of(beginning), Verdict::Cut(_)), "{text}");
            assert_eq!(
                Verdict::of(&input.spoilt()).error_at(),
                Some(input.spoilt().len() - if text == "{}" { 3 } else { 2 })
            );
        }
    }
}
