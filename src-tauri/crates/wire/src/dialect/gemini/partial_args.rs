//! Turns `partialArgs`, which are values at paths, into the text of an input that grows at its end.
//!
//! Values come in the order of that text. Should one not, nothing more is written until the call ends, and the input
//! is then written again from the start.

use indexmap::IndexMap;

use super::chunk::PartialArg;
use super::json_path::{self, Step};
use crate::json::Json;
use crate::words::{count, excerpt};

/// Each value and container costs far more memory than the path that makes it. No model writes nearly as many.
const MAX_NODES: usize = 250_000;

#[derive(Default)]
pub struct PartialInput {
    members: Members,
    nodes: usize,
    /// The place of the latest value that was written. The containers around it are still open in the text.
    written: Vec<Step>,
    is_in_string: bool,
    is_out_of_order: bool,
    /// How many strings have said that more of them is to come.
    unfinished_strings: usize,
}

type Members = IndexMap<Step, Node>;

enum Node {
    /// An object or an array, as its steps tell.
    Container(Members),
    /// Still escaped, so that the halves of a surrogate pair join as they are.
    String {
        text: String,
        continues: bool,
    },
    Literal(String),
}

pub enum InputEnd {
    /// What completes the text so far.
    Rest(String),
    /// All of the input, in place of the text so far.
    Rewritten(String),
}

impl PartialInput {
    /// Returns the text that the argument adds, or why it cannot be read.
    pub fn add(&mut self, argument: &PartialArg) -> Result<String, String> {
        let spelt = argument.json_path.as_deref().unwrap_or_default();
        let fault = |what: &str| format!("the jsonPath \"{}\" {what}", excerpt(spelt, 80));
        let path = json_path::parse(spelt).ok_or_else(|| fault("names no place in an input"))?;
        if self.nodes > MAX_NODES {
            return Err(format!("its partialArgs give one input more than {}", count(MAX_NODES, "value")));
        }
        let continues = argument.will_continue == Some(true);
        let value = argument.string_value.or(argument.number_value).or(argument.bool_value).map(|raw| raw.get());
        let piece = value.and_then(|value| value.strip_prefix('"')?.strip_suffix('"'));
        let (members, last) = self.place(&path).ok_or_else(|| fault("does not fit the values before it"))?;
        match members.get_mut(last) {
            Some(Node::String { text, continues: was_unfinished }) if piece.is_some() || value.is_none() => {
                let piece = piece.unwrap_or_default();
                *text += piece;
                let was_unfinished = std::mem::replace(was_unfinished, continues);
                self.unfinished_strings =
                    self.unfinished_strings + usize::from(continues) - usize::from(was_unfinished);
                self.is_out_of_order |= path != self.written && !piece.is_empty();
                Ok(if self.is_out_of_order { "" } else { piece }.to_owned())
            }
            Some(Node::Literal(text)) if value.is_none_or(|value| value == text) => Ok(String::new()),
            Some(_) => Err(fault("is given a second value")),
            None if value.is_none() && continues => Ok(String::new()),
            None => {
                let literal = value.unwrap_or("null");
                let node = match piece {
                    Some(piece) => Node::String { text: piece.to_owned(), continues },
                    None => Node::Literal(literal.to_owned()),
                };
                members.insert(last.clone(), node);
                self.unfinished_strings += usize::from(continues && piece.is_some());
                if self.is_out_of_order {
                    return Ok(String::new());
                }
                let text = self.move_to(path) + literal.trim_suffix('"');
                self.is_in_string = piece.is_some();
                Ok(text)
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn is_inside_value(&self) -> bool {
        self.unfinished_strings > 0
    }

    pub fn end(self) -> Result<InputEnd, String> {
        if !self.is_out_of_order {
            return Ok(InputEnd::Rest(self.close_to(0)));
        }
        let mut text = String::new();
        write(self.members, &mut text)?;
        Ok(InputEnd::Rewritten(text))
    }

    /// The container that a path ends in, which is made if need be, and the last step. `None` if a step takes an
    /// object for an array, or a plain value for either.
    fn place<'p>(&mut self, path: &'p [Step]) -> Option<(&mut Members, &'p Step)> {
        let (last, _) = path.split_last()?;
        let mut members = &mut self.members;
        let mut has_left_open_text = false;
        for (depth, step) in path.iter().enumerate() {
            if members.first().is_some_and(|(first, _)| brackets(first) != brackets(step)) {
                return None;
            }
            match members.get_index_of(step) {
                Some(position) => has_left_open_text |= position + 1 < members.len(),
                None => {
                    self.nodes += 1;
                    let skips = matches!(step, Step::Index(index) if *index != members.len());
                    self.is_out_of_order |= has_left_open_text || skips;
                }
            }
            if depth + 1 < path.len() {
                let Node::Container(inner) = members.entry(step.clone()).or_insert(Node::Container(Members::new()))
                else {
                    return None;
                };
                members = inner;
            }
        }
        Some((members, last))
    }

    /// The text between the latest value and one at `path`.
    fn move_to(&mut self, path: Vec<Step>) -> String {
        let shared = self.written.iter().zip(&path).take_while(|(old, new)| old == new).count();
        let mut text = self.close_to(shared + 1);
        for (depth, step) in path.iter().enumerate().skip(shared) {
            text.push(if depth == shared && !self.written.is_empty() { ',' } else { brackets(step).0 });
            write_key(step, &mut text);
        }
        self.written = path;
        text
    }

    /// The text that leaves `depth` containers open.
    fn close_to(&self, depth: usize) -> String {
        let mut text = String::from(if self.is_in_string { "\"" } else { "" });
        text.extend(self.written.iter().skip(depth).rev().map(|step| brackets(step).1));
        text
    }
}

/// Those of the container that the step is taken in.
fn brackets(step: &Step) -> (char, char) {
    match step {
        Step::Key(_) => ('{', '}'),
        Step::Index(_) => ('[', ']'),
    }
}

fn write_key(step: &Step, text: &mut String) {
    if let Step::Key(key) = step {
        *text += Json::of(key).text();
        text.push(':');
    }
}

fn write(mut members: Members, text: &mut String) -> Result<(), String> {
    let (open, close) = members.first().map_or(('{', '}'), |(step, _)| brackets(step));
    if open == '[' {
        members.sort_unstable_keys();
    }
    text.push(open);
    for (position, (step, node)) in members.into_iter().enumerate() {
        if matches!(step, Step::Index(index) if index != position) {
            return Err(format!("no partialArgs gave item {position} of an array that has later ones"));
        }
        if position > 0 {
            text.push(',');
        }
        write_key(&step, text);
        match node {
            Node::Container(inner) => write(inner, text)?,
            Node::String { text: inside, .. } => text.extend(["\"", &inside, "\""]),
            Node::Literal(literal) => *text += &literal,
        }
    }
    text.push(close);
    Ok(())
}
