//! Builds a cassette's interactions from the YAML parser's events, and hands each over as soon as it is whole.
//!
//! What aliases would expand to is added up and never made, so a file that grows without bound is refused at once.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::rc::Rc;

use granit_parser::{BufferedInput, ErrorKind, Event, Parser, ScalarKind, ScanError, Span, Tag};

use super::node::{Node, Value};
use super::scalar::{Scalar, ScalarTag};
use super::source::{Source, SourceEnd, Window, after};
use crate::import::error::ImportError;
use crate::origin::FilePlace;

const MOST_DEPTH: usize = 200;
/// What a node weighs besides its text.
const NODE_BYTES: usize = 128;
/// What may be held at once: one interaction, or the anchors of one document.
const HELD_BYTES: usize = 512 << 20;
/// Aliases may add this much to a file, and so many times its own length.
const ALIAS_BYTES: usize = 64 << 20;
const ALIAS_RATIO: usize = 32;
/// A scalar that is shorter holds no more than one event.
const SHORT_BYTES: usize = 32;

pub struct Item {
    pub node: Rc<Node>,
    /// It stands in Ruby's `http_interactions`.
    pub is_ruby: bool,
    pub follows: Follows,
    /// The last line that has been read.
    pub last_line: u32,
}

/// What comes after an interaction.
#[derive(Clone, Copy, PartialEq)]
pub enum Follows {
    More,
    /// The end of its line, and then of the file.
    LineEnd,
    Nothing,
    /// Something that could not be read, so the interaction may lack its end.
    Damage,
}

/// `take` says whether to go on.
pub fn read_interactions(text: impl Read, start: usize, take: &mut dyn FnMut(Item) -> bool) -> Result<(), ImportError> {
    let (source, window) = Source::open(text, start)?;
    let mut reader = Reader {
        parser: Parser::new_from_iter(source),
        window,
        take,
        anchors: HashMap::new(),
        anchored_bytes: 0,
        item_bytes: 0,
        alias_bytes: 0,
        stop: None,
    };
    reader.documents();
    match (reader.window.take().end, reader.stop) {
        (Some(SourceEnd::Failed(error)), _) => Err(error.into()),
        (_, Some(Stop::Refused(error) | Stop::Damaged(error))) => Err(error),
        (_, Some(Stop::Enough) | None) => Ok(()),
    }
}

enum Stop {
    Enough,
    /// What came before it still counts.
    Damaged(ImportError),
    Refused(ImportError),
}

struct Reader<'a, R: Read> {
    parser: Parser<'static, BufferedInput<Source<R>>>,
    window: Rc<RefCell<Window>>,
    take: &'a mut dyn FnMut(Item) -> bool,
    anchors: HashMap<usize, Rc<Node>>,
    anchored_bytes: usize,
    /// The weight of the interaction so far.
    item_bytes: usize,
    /// What all aliases so far have added.
    alias_bytes: usize,
    /// Once it is set there are no more events, so each open collection ends with what it has.
    stop: Option<Stop>,
}

type Located = (Event<'static>, Span);

impl<R: Read> Reader<'_, R> {
    fn documents(&mut self) {
        while let Some(event) = self.next() {
            match event.0 {
                Event::DocumentStart { .. } => (self.anchors, self.anchored_bytes) = Default::default(),
                Event::MappingStart { .. } => self.root(),
                Event::SequenceStart { .. } => self.list(false),
                _ => {}
            }
        }
    }

    /// A document either holds a list of interactions, or is one.
    fn root(&mut self) {
        let (place, mut members) = (self.window.borrow().place(), Vec::new());
        let mut has_ended = false;
        self.item_bytes = 0;
        while let Some(key) = self.key(1) {
            match self.next() {
                Some((Event::SequenceStart { .. }, _))
                    if matches!(key.as_str(), "interactions" | "http_interactions") =>
                {
                    self.list(key == "http_interactions");
                    has_ended = self.stop.is_none();
                }
                event => members.extend(self.value(event, 1).map(|value| (key, value))),
            }
        }
        let node = self.finish(Value::Map(members), place, None, 0);
        let is_signed = node.has("version") || node.has("recorded_with");
        if node.has("when") || node.has("request") {
            self.hand_over(node, false);
        } else if has_ended && is_signed && matches!(self.stop, Some(Stop::Damaged(_))) {
            // What follows the list and the recorder's last line, such as a reporter's own words, is no cassette.
            self.stop = Some(Stop::Enough);
        }
    }

    fn list(&mut self, is_ruby: bool) {
        self.item_bytes = 0;
        while let Some(node) = self.next().and_then(|event| self.node(event, 2)) {
            self.hand_over(node, is_ruby);
            self.item_bytes = 0;
        }
    }

    fn hand_over(&mut self, node: Rc<Node>, is_ruby: bool) {
        let window = self.window.borrow();
        let follows = match &self.stop {
            Some(Stop::Refused(_) | Stop::Enough) => return,
            Some(Stop::Damaged(_)) => Follows::Damage,
            None if !window.is_at_end() => Follows::More,
            None if window.ends_with_line() => Follows::LineEnd,
            None => Follows::Nothing,
        };
        if !(self.take)(Item { node, is_ruby, follows, last_line: window.last_line() }) {
            self.stop = Some(Stop::Enough);
        }
    }

    fn next(&mut self) -> Option<Located> {
        if self.stop.is_some() {
            return None;
        }
        let event = self.parser.next()?;
        if matches!(self.window.borrow().end, Some(SourceEnd::ScalarTooLong)) {
            return self.refuse("a value is larger than the limit of 256 MiB");
        }
        match event {
            Ok(event) => Some(event),
            Err(error) if *error.kind() == ErrorKind::RecursionLimitExceeded => self.refuse_depth(),
            Err(error) => {
                self.stop = Some(Stop::Damaged(self.explain(&error)));
                None
            }
        }
    }

    fn explain(&self, error: &ScanError) -> ImportError {
        let window = self.window.borrow();
        let line = window.first_line().saturating_add(error.marker().line() as u32).saturating_sub(1);
        let is_open =
            matches!(error.kind(), ErrorKind::UnclosedQuotedScalar | ErrorKind::UnclosedFlowCollection { .. });
        let is_in_escape = window.rest().rfind('\\').is_some_and(|at| window.rest().len() - at <= 12);
        if window.end.is_some() && (is_open || is_in_escape || line >= window.last_line()) {
            ImportError::CutCassette(window.last_line())
        } else {
            ImportError::DamagedCassette { line, why: error.info() }
        }
    }

    fn refuse<T>(&mut self, why: &'static str) -> Option<T> {
        self.stop = Some(Stop::Refused(ImportError::UnboundedYaml { line: self.window.borrow().place().line, why }));
        None
    }

    fn refuse_depth<T>(&mut self) -> Option<T> {
        self.refuse("it nests deeper than the limit of 200")
    }

    /// `None` at the end of the map.
    fn key(&mut self, depth: usize) -> Option<String> {
        let event = self.next()?;
        Some(self.node(event, depth)?.text().unwrap_or_default().into_owned())
    }

    fn value(&mut self, event: Option<Located>, depth: usize) -> Option<Rc<Node>> {
        match event {
            Some(event) => self.node(event, depth),
            None => self.unclosed_scalar(),
        }
    }

    /// `None` at the end of a collection. `depth` is how many are open around it.
    fn node(&mut self, (event, span): Located, depth: usize) -> Option<Rc<Node>> {
        if !event.is_node() {
            return None;
        }
        let place = self.place_of(&span);
        let node = match &event {
            _ if depth > MOST_DEPTH => return self.refuse_depth(),
            Event::Alias { anchor_id, .. } => return self.alias(*anchor_id, depth),
            Event::SequenceStart { .. } => {
                let items = std::iter::from_fn(|| self.next().and_then(|event| self.node(event, depth + 1))).collect();
                Value::List(items)
            }
            Event::MappingStart { .. } => Value::Map(self.members(depth + 1)),
            _ => {
                let (anchor, scalar) = (event.anchor_id(), self.scalar(event, &span)?);
                let node = self.finish(Value::Scalar(scalar), place, None, anchor.unwrap_or(0));
                return Some(node);
            }
        };
        Some(self.finish(node, place, event.tag(), event.anchor_id().unwrap_or(0)))
    }

    fn place_of(&self, span: &Span) -> FilePlace {
        let mut window = self.window.borrow_mut();
        window.advance(span.start.index());
        window.place()
    }

    fn members(&mut self, depth: usize) -> Vec<(String, Rc<Node>)> {
        let (mut members, mut merged) = (Vec::new(), Vec::new());
        while let Some(key) = self.key(depth) {
            let event = self.next();
            match self.value(event, depth) {
                Some(value) if key == "<<" && value.scalar().is_none() => merged.push(value),
                value => members.extend(value.map(|value| (key, value))),
            }
        }
        if !merged.is_empty() {
            let mut keys: HashSet<_> = members.iter().map(|(key, _)| key.clone()).collect();
            let maps = merged.iter().flat_map(|node| node.items().iter().chain([node]));
            members.extend(maps.flat_map(|map| map.members()).filter(|(key, _)| keys.insert(key.clone())).cloned());
        }
        members
    }

    fn scalar(&self, event: Event, span: &Span) -> Option<Scalar> {
        let Event::Scalar { value, style, tag, .. } = event else { return None };
        let mut window = self.window.borrow_mut();
        let written = Some(window.advance(span.end.index())).filter(|text| text.len() >= SHORT_BYTES).map(Box::from);
        let is_closed = matches!(style.kind(), ScalarKind::SingleQuoted | ScalarKind::DoubleQuoted);
        // Ruby writes `!binary`, with one mark.
        let tag = match tag.as_ref().map(|tag| tag.suffix().rsplit([':', '/']).next()) {
            Some(Some("binary" | "bytes")) => ScalarTag::Binary,
            Some(Some("str" | "unicode" | "string")) => ScalarTag::String,
            _ => ScalarTag::Implied,
        };
        Some(Scalar { text: window.restore(value), style: style.kind(), tag, written, is_closed })
    }

    /// The quoted value that the file ends in, which the parser reads only once it is closed.
    fn unclosed_scalar(&mut self) -> Option<Rc<Node>> {
        let Some(Stop::Damaged(ImportError::CutCassette(_))) = self.stop else { return None };
        let window = self.window.clone();
        let window = window.borrow();
        let written = window.rest().trim_start().strip_prefix(':')?.trim_start();
        let quote = written.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
        // It may end inside an escape, the longest of which is a surrogate pair.
        let backslashes = written.rmatch_indices('\\').take(2).map(|(at, _)| at).filter(|at| written.len() - at <= 12);
        let (text, style) = [written.len()].into_iter().chain(backslashes).find_map(|end| {
            let closed = format!("{}{quote}", &written[..end]);
            let (event, _) = Parser::new_from_str(&closed).nth(2)?.ok()?;
            event.scalar().map(|(text, style)| (text.to_owned(), style.kind()))
        })?;
        let place = after(window.place(), &window.rest().as_bytes()[..window.rest().len() - written.len()]);
        let scalar = Scalar { text, style, tag: ScalarTag::Implied, written: Some(written.into()), is_closed: false };
        drop(window);
        Some(self.finish(Value::Scalar(scalar), place, None, 0))
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Option<Rc<Node>> {
        let Some(node) = self.anchors.get(&anchor).cloned() else {
            return self.refuse("an alias stands inside its own anchor");
        };
        self.alias_bytes += node.weight;
        self.item_bytes += node.weight;
        let read = self.window.borrow().place().byte as usize;
        if self.alias_bytes > ALIAS_BYTES + ALIAS_RATIO * read || self.item_bytes > HELD_BYTES {
            return self.refuse("its aliases expand to far more than its own size");
        }
        if depth + node.depth > MOST_DEPTH { self.refuse_depth() } else { Some(node) }
    }

    /// `anchor` is the parser's id, which is 0 for none.
    fn finish(&mut self, value: Value, place: FilePlace, tag: Option<&Tag>, anchor: usize) -> Rc<Node> {
        let (mut weight, mut depth) = (NODE_BYTES, 0);
        let mut add = |key: &str, child: &Node| {
            weight += key.len() + child.weight;
            depth = depth.max(child.depth + 1);
        };
        match &value {
            Value::Scalar(scalar) => {
                weight += scalar.text.len();
                self.item_bytes += scalar.text.len();
            }
            Value::List(items) => items.iter().for_each(|item| add("", item)),
            Value::Map(members) => members.iter().for_each(|(key, value)| add(key, value)),
        }
        let is_python_object = tag.is_some_and(|tag| tag.suffix().starts_with("python/object"));
        let end = self.window.borrow().place().byte;
        let node = Rc::new(Node { value, place, end, weight, depth, is_python_object });
        self.item_bytes += NODE_BYTES;
        if anchor != 0 {
            self.anchored_bytes += weight;
            self.anchors.insert(anchor, node.clone());
        }
        if self.item_bytes.max(self.anchored_bytes) > HELD_BYTES {
            self.refuse::<()>("one interaction, or all its anchors, would take more than the limit of 512 MiB");
        }
        node
    }
}
