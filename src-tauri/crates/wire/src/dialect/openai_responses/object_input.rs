//! Writes the JSON of a patch's `operation` or a shell's `action` around the pieces of its diff or its commands, so
//! that the input grows like any other.
//!
//! A piece goes in as it was spelt in its event, so one that ends in half a surrogate pair still joins the next.

use serde_json::value::RawValue;

use crate::json::{Fields, Json};

/// Each method returns the text to add.
pub struct ObjectInput {
    /// The members that the opening item had settled, which go first.
    known: Fields,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unbegun,
    InDiff,
    InCommand { index: u64, has_text: bool },
}

impl ObjectInput {
    pub fn new(mut opening: Fields) -> Self {
        opening
            .retain(|key, value| matches!(key.as_str(), "type" | "path") && !matches!(value.text(), "null" | "\"\""));
        Self { known: opening, state: State::Unbegun }
    }

    pub fn is_begun(&self) -> bool {
        self.state != State::Unbegun
    }

    pub fn diff(&mut self, piece: &str) -> String {
        let start = if self.is_begun() { String::new() } else { self.start("\"diff\":\"") };
        self.state = State::InDiff;
        start + piece
    }

    pub fn command(&mut self, index: u64, piece: &str) -> String {
        let (start, had_text) = match self.state {
            State::InCommand { index: open, has_text } if open == index => (String::new(), has_text),
            State::Unbegun => (self.start("\"commands\":[\""), false),
            _ => ("\",\"".to_owned(), false),
        };
        self.state = State::InCommand { index, has_text: had_text || !piece.is_empty() };
        start + piece
    }

    /// A command is repeated whole at its end, which stands only if no piece of it came.
    pub fn whole_command(&mut self, index: u64, command: &str) -> String {
        match self.state {
            State::InCommand { index: open, has_text } if open > index || open == index && has_text => String::new(),
            _ => self.command(index, command),
        }
    }

    /// Closes what streamed, and adds the members that only the final item has.
    pub fn end(&self, last: &Fields) -> String {
        let (streamed, close) = match self.state {
            State::Unbegun => return String::new(),
            State::InDiff => ("diff", "\""),
            State::InCommand { .. } => ("commands", "\"]"),
        };
        let rest = last.iter().filter(|(key, _)| *key != streamed && !self.known.contains_key(*key));
        let rest: String = rest.map(|(key, value)| format!(",{}", member_text(key, value))).collect();
        format!("{close}{rest}}}")
    }

    fn start(&self, opening: &str) -> String {
        let known: String = self.known.iter().map(|(key, value)| member_text(key, value) + ",").collect();
        format!("{{{known}{opening}")
    }
}

fn member_text(key: &str, value: &Json) -> String {
    format!("{}:{}", Json::of(key).text(), value.text())
}

/// What stands between the quotes of a string.
pub fn spelling(string: Option<&RawValue>) -> Option<&str> {
    string?.get().strip_prefix('"')?.strip_suffix('"')
}
