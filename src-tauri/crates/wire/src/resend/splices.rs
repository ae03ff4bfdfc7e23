//! Edits to a JSON text, each at a value that was read from it.

use std::ops::Range;

use crate::json::Json;
use crate::object::RawJson;

pub(super) struct Splices<'a> {
    text: &'a str,
    edits: Vec<(Range<usize>, Edit)>,
}

enum Edit {
    Replace(String),
    /// With its key, if it has one, and a comma.
    Remove,
}

impl<'a> Splices<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text, edits: Vec::new() }
    }

    pub fn replace(&mut self, value: RawJson, with: &Json) {
        self.add(value.get(), Edit::Replace(with.text().to_owned()));
    }

    /// Puts a member first in an object that has others.
    pub fn add_member(&mut self, object: RawJson, key: &str, value: &Json) {
        let member = format!("{{{}:{},", Json::of(key).text(), value.text());
        self.add(&object.get()[..1], Edit::Replace(member));
    }

    /// Takes an item out of its list, or a member out of its object.
    pub fn remove(&mut self, value: RawJson) {
        self.add(value.get(), Edit::Remove);
    }

    fn add(&mut self, part: &str, edit: Edit) {
        if let Some(span) = self.text.substr_range(part) {
            self.edits.push((span.into(), edit));
        }
    }

    /// An edit inside a value that another one replaces or removes is passed over.
    pub fn applied(mut self) -> String {
        self.edits.sort_by_key(|(span, _)| span.start);
        let (mut out, mut at) = (String::with_capacity(self.text.len()), 0);
        for (span, edit) in self.edits {
            let Some(between) = self.text.get(at..span.start) else { continue };
            out += between;
            at = span.end;
            match edit {
                Edit::Replace(text) => out += &text,
                Edit::Remove => {
                    let before = without_key(&out);
                    let rest = self.text[at..].trim_ascii_start();
                    if !before.ends_with(',') {
                        at = self.text.len() - rest.trim_prefix(',').len();
                    }
                    out.truncate(before.trim_suffix(',').len());
                }
            }
        }
        out + &self.text[at..]
    }
}

/// The text before a value, up to the bracket or comma in front of it. The keys that are removed hold no quote.
fn without_key(before: &str) -> &str {
    let before = before.trim_ascii_end();
    let key = before.strip_suffix(':').and_then(|rest| rest.trim_ascii_end().strip_suffix('"')?.rsplit_once('"'));
    key.map_or(before, |(rest, _)| rest.trim_ascii_end())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object::Object;

    #[test]
    fn any_choice_of_items_and_members_can_be_removed() {
        let text = "{ \"a\" : [ 0 , [1], {\"x\": 2} ] ,\r\n \"b\": 1e400, \"c\": \"3\" }";
        let object = Object::parse(text).unwrap();
        let values: Vec<_> = object.items("a").chain(object.members().map(|(_, value)| value)).collect();
        for chosen in 0..1 << values.len() {
            let is_chosen = |at: usize| chosen >> at & 1 == 1;
            let mut splices = Splices::of(text);
            values.iter().enumerate().filter(|(at, _)| is_chosen(*at)).for_each(|(_, value)| splices.remove(*value));
            let after = splices.applied();
            let after = Object::parse(&after).unwrap_or_else(|| panic!("{after}"));
            let kept: Vec<_> = (0..3).filter(|at| !is_chosen(*at) && !is_chosen(3)).map(|at| values[at]).collect();
            assert_eq!(after.items("a").collect::<Vec<_>>(), kept);
            assert_eq!(["a", "b", "c"].map(|key| !after.has(key)), [3, 4, 5].map(is_chosen));
        }
    }
}
