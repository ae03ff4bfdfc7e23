//! Replaces text wherever it stands in a stream: split across fragments, escaped in JSON, or inside a binary frame.
//!
//! The strings that go by one key are joined across events and searched as one text, and each event
//! keeps its place, so the stream still splits where it did.

mod spelling;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use blockstop_wire::any_dialect::{KeyRole, key_role, unwrap_event};
use blockstop_wire::event::{InputForm, StopKind};
use blockstop_wire::frame::{Container, Framer, write};
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::{BlockBody, Reply};
use blockstop_wire::snapshot::{Characters, RowKind, Snapshot};
use blockstop_wire::{Dialect, Pipeline};
use regex::Regex;

/// How much of what stands before the start of a text tells that place from others.
const CONTEXT_BYTES: usize = 24;
/// An input in a request in a result is three layers of escapes deep.
const DEEPEST: usize = 4;

#[derive(Default)]
pub struct Replacements(Vec<Rule>);

struct Rule {
    sought: String,
    whole: Regex,
    /// Matches the start of it at the end of a text, and else nothing.
    begun: Regex,
    with: String,
}

type Edits<'a> = Vec<(Range<usize>, Cow<'a, str>)>;

struct Event {
    name: Option<String>,
    data: String,
    container: Container,
    /// The dialect whose envelope it came in.
    wrapped_by: Option<Dialect>,
}

impl Replacements {
    /// Case is ignored, and a pair that seeks nothing is left out.
    pub fn new(pairs: &[(String, String)]) -> Result<Self, String> {
        let rule = |(sought, with): &(String, String)| {
            if with.contains(|char: char| matches!(char, '"' | '\\') || char.is_control()) {
                return Err(format!(
                    "\"{sought}\" cannot be replaced with a quote, a backslash or a line break, which would break the JSON around it."
                ));
            }
            let pattern = |pattern: String| {
                Regex::new(&format!("(?i){pattern}")).map_err(|_| "A text to replace is too long.".to_owned())
            };
            Ok(Rule {
                sought: sought.clone(),
                whole: pattern(spelling::whole(sought))?,
                begun: pattern(spelling::begun(sought))?,
                with: with.clone(),
            })
        };
        let rules: Vec<_> =
            pairs.iter().filter(|(sought, _)| !sought.is_empty()).map(rule).collect::<Result<_, _>>()?;
        match rules.iter().find(|rule| rules.iter().any(|other| rule.whole.is_match(&other.with))) {
            Some(rule) => Err(format!("A replacement holds \"{}\" itself.", rule.sought)),
            None => Ok(Self(rules)),
        }
    }

    pub fn in_text(&self, text: &str) -> String {
        applied(text, &self.edits(text, 0, &[]))
    }

    /// For a text that holds excerpts, each of which may break off inside what is sought.
    pub fn in_excerpts(&self, text: &str) -> String {
        let finished = |piece: &str| {
            let stump = |cut| self.0.iter().find_map(|rule| Some((rule.begun.find(cut)?.start(), &rule.with)));
            let stump = piece.strip_suffix('…').and_then(stump);
            stump.map_or_else(|| piece.to_owned(), |(start, with)| format!("{}{with}…", &piece[..start]))
        };
        self.in_text(text).split_inclusive('…').map(finished).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a text that is sought stands in `text`, or `text` breaks off inside one.
    pub fn touch(&self, text: &str) -> bool {
        self.0.iter().flat_map(|rule| [&rule.whole, &rule.begun]).any(|sought| !find(sought, text, 0).is_empty())
    }

    /// How often the text of each rule stands in `text`, under this many layers of escapes or more.
    pub fn count(&self, text: &str, layers: usize) -> Vec<(&str, usize)> {
        self.0.iter().map(|rule| (rule.sought.as_str(), find(&rule.whole, text, layers).len())).collect()
    }

    /// The first text that is spelt out in `text` just as it was given.
    fn spelt_in(&self, text: &str) -> Option<&str> {
        self.0.iter().map(|rule| rule.sought.as_str()).find(|sought| text.contains(sought))
    }

    fn edits<'a>(&'a self, text: &str, layers: usize, stumps: &[(Regex, &'a Rule)]) -> Edits<'a> {
        let whole = self.0.iter().map(|rule| (&rule.whole, rule));
        let mut edits = Edits::new();
        for (pattern, rule) in whole.chain(stumps.iter().map(|(pattern, rule)| (pattern, *rule))) {
            for Occurrence { span, text, after_mark } in find(pattern, text, layers) {
                edits.push((span, spelling::with_marks(&rule.with, &rule.sought, &text, after_mark)));
            }
        }
        without_overlaps(edits)
    }

    /// For each block that breaks off inside a text, a pattern for that stump wherever the stream repeats the block.
    fn stumps(&self, reply: &Reply) -> Vec<(Regex, &Rule)> {
        let is_whole = reply.stop_kind().is_some_and(StopKind::is_whole);
        let texts = reply.blocks.iter().enumerate().filter_map(|(position, block)| match &block.body {
            BlockBody::Call(call) if call.is_freeform() => {
                call.verdict.as_ref().and_then(Verdict::input).is_none().then(|| call.raw.as_str().to_owned())
            }
            BlockBody::Call(call) => (!call.snapshot.is_complete()).then(|| unescaped(call.raw.as_str()).0),
            _ if !block.void && (is_whole || position + 1 < reply.blocks.len()) => None,
            BlockBody::Text(text) | BlockBody::Thinking { text, .. } => Some(text.as_str().to_owned()),
            BlockBody::Opaque { .. } => None,
        });
        let stump = |text: String| {
            let (found, rule) = self.0.iter().find_map(|rule| Some((rule.begun.find(&text)?, rule)))?;
            let before = &text[text.floor_char_boundary(found.start().saturating_sub(CONTEXT_BYTES))..found.start()];
            Some((Regex::new(&format!("{}({})", regex::escape(before), regex::escape(found.as_str()))).ok()?, rule))
        };
        texts.filter_map(stump).collect()
    }

    /// Each event of a body, framed again. Comments and a last event that never ended are left out.
    pub fn in_stream(&self, body: &[u8]) -> Result<Vec<Vec<u8>>, String> {
        let mut pipeline = Pipeline::default();
        pipeline.push(body, 0);
        let mut writers: HashMap<usize, Vec<usize>> = HashMap::new();
        for (position, _) in pipeline.reply().calls() {
            let arrivals = pipeline.reply().blocks[position].arrivals.iter();
            arrivals.for_each(|event| writers.entry(*event as usize).or_default().push(position));
        }

        let events = events_of(body);
        let mut edits: Vec<Edits> = vec![Vec::new(); events.len()];
        // By key and call: the strings as they are written, end to end, and where each lies in its event.
        let mut channels: HashMap<(&str, Option<usize>), (String, Vec<_>)> = HashMap::new();
        for (number, Event { data, .. }) in events.iter().enumerate() {
            let snapshot = Snapshot::of(data);
            let mut calls = writers.get(&number).into_iter().flatten().copied();
            let (mut unseen_until, mut input_until) = (0, 0);
            for (position, row) in snapshot.rows().iter().enumerate() {
                let key = data[row.key()].trim_matches('"');
                let value = row.value();
                let (role, is_own) = (key_role(key), value.start >= input_until);
                match row.kind {
                    _ if value.start < unseen_until => {}
                    RowKind::String | RowKind::Object | RowKind::Array
                        if is_own && role == Some(KeyRole::Hidden) && value.len() != 2 =>
                    {
                        unseen_until = snapshot.end_of(position);
                        let with = if row.is_container() { "null" } else { "\"removed\"" };
                        edits[number].push((value.start..unseen_until, with.into()));
                    }
                    RowKind::Object if is_own && role == Some(KeyRole::Input) => {
                        input_until = snapshot.end_of(position)
                    }
                    RowKind::String if value.len() > 1 && !(is_own && role == Some(KeyRole::Format)) => {
                        let call = if matches!(role, Some(KeyRole::Input | KeyRole::ProseOrInput)) {
                            calls.next()
                        } else {
                            None
                        };
                        let inside = value.start + 1..data.floor_char_boundary(value.end - 1);
                        let (joined, pieces) = channels.entry((key, call)).or_default();
                        *joined += &data[inside.clone()];
                        pieces.push((number, inside));
                    }
                    _ => {}
                }
            }
        }

        let stumps = self.stumps(pipeline.reply());
        let has_freeform = pipeline.reply().calls().any(|(_, call)| call.is_freeform());
        for ((key, call), (joined, pieces)) in &channels {
            // JSON inside a string is escaped twice, and a patch, a command or free text only once.
            let holds_json = match call.and_then(|position| pipeline.reply().blocks[position].call()) {
                Some(call) => call.form == InputForm::Json,
                None => key_role(key) == Some(KeyRole::Input) && !(has_freeform && *key == "input"),
            };
            let found = self.edits(joined, 1 + usize::from(holds_json), &stumps);
            let (mut found, mut start) = (found.as_slice(), 0);
            for (number, inside) in pieces {
                let end = start + inside.len();
                found = &found[found.partition_point(|(span, _)| span.end <= start)..];
                for (span, with) in found.iter().take_while(|(span, _)| span.start < end) {
                    let within = span.start.max(start) - start + inside.start..span.end.min(end) - start + inside.start;
                    edits[*number].push((within, if span.start >= start { with.clone() } else { "".into() }));
                }
                start = end;
            }
        }

        let framed = events.iter().zip(edits).map(|(event, edits)| {
            let data = applied(&event.data, &without_overlaps(edits));
            self.spelt_in(&data).map_or_else(|| Ok(event.framed(&data)), |sought| Err(stays(sought)))
        });
        framed.collect()
    }
}

/// Each string in a stream that is neither a word of its format nor a block's text or input, once.
pub fn other_strings(body: &[u8]) -> String {
    let (mut seen, mut listed) = (HashSet::new(), String::new());
    for Event { data, .. } in events_of(body) {
        let (snapshot, mut input_until) = (Snapshot::of(&data), 0);
        for (position, row) in snapshot.rows().iter().enumerate() {
            let key = data[row.key()].trim_matches('"');
            if row.value().start < input_until {
                continue;
            }
            if row.kind == RowKind::Object && key_role(key) == Some(KeyRole::Input) {
                input_until = snapshot.end_of(position);
            }
            if row.kind != RowKind::String || row.value().len() <= 2 {
                continue;
            }
            let value = &data[row.value()];
            if matches!(key_role(key), None | Some(KeyRole::Hidden)) && seen.insert(value.to_owned()) {
                listed.extend([value, " "]);
            }
        }
    }
    listed
}

/// One event's data, without signatures and all that it echoes of its request.
pub fn without_hidden_values(data: &str) -> String {
    let cleaned = Replacements::default().in_stream(&write::sse(None, data)).unwrap_or_default().concat();
    events_of(&cleaned).pop().map_or_default(|event| event.data)
}

pub fn stays(sought: &str) -> String {
    format!(
        "\"{sought}\" is also a key, a number or a word of the stream's own format, so it cannot be replaced everywhere. Give a longer text, or leave that reply out."
    )
}

impl Event {
    fn framed(&self, data: &str) -> Vec<u8> {
        match self.container {
            _ if let Some(dialect) = self.wrapped_by => (dialect.api().framed)(data),
            Container::Sse => write::sse(self.name.as_deref(), data),
            Container::Binary => write::binary(self.name.as_deref().unwrap_or_default(), data),
            Container::Json => format!("{data}\n").into(),
        }
    }
}

fn events_of(body: &[u8]) -> Vec<Event> {
    let mut events = Vec::new();
    // What comes after a fault in the framing was never read, and is not kept either.
    let _ = Framer::default().push(body, &mut |frame| {
        let (data, wrapped_by) = match unwrap_event(frame.name, frame.data) {
            Some(inner) => (inner.event, Some(inner.dialect)),
            None => (frame.data.to_owned(), None),
        };
        events.push(Event { name: frame.name.map(str::to_owned), data, container: frame.container, wrapped_by });
    });
    events
}

struct Occurrence {
    span: Range<usize>,
    /// What stands there, with its escapes undone.
    text: String,
    /// An emphasis mark comes just before it.
    after_mark: bool,
}

/// Where the pattern, or its group if it has one, matches once `layers` or more layers of escapes are undone.
fn find(pattern: &Regex, text: &str, layers: usize) -> Vec<Occurrence> {
    let mut layer = text.to_owned();
    let mut offsets = None::<Vec<usize>>;
    let mut found: Vec<Occurrence> = Vec::new();
    for depth in 0..=DEEPEST {
        let is_last = !layer.contains('\\');
        let original = |at: usize| offsets.as_ref().map_or(at, |offsets| offsets[at]);
        if depth >= layers || is_last {
            // A deeper reading of the same place could take a backslash with it.
            let is_new = |Occurrence { span, .. }: &Occurrence| {
                let next = found.get(found.partition_point(|old| old.span.end <= span.start));
                next.is_none_or(|old| old.span.start >= span.end)
            };
            let hits: Vec<_> = pattern
                .captures_iter(&layer)
                .filter_map(|hit| hit.get(1).or(hit.get(0)))
                .map(|hit| Occurrence {
                    span: original(hit.start())..original(hit.end()),
                    text: hit.as_str().to_owned(),
                    after_mark: layer[..hit.start()].ends_with(spelling::MARKS),
                })
                .filter(is_new)
                .collect();
            found.extend(hits);
            found.sort_by_key(|hit| hit.span.start);
        }
        if is_last {
            break;
        }
        let (next, places) = unescaped(&layer);
        layer = next;
        offsets = Some(places.into_iter().map(original).collect());
    }
    found
}

/// With every layer of JSON's escapes undone.
pub fn without_escapes(text: &str) -> Cow<'_, str> {
    (0..DEEPEST).fold(text.into(), |text, _| if text.contains('\\') { unescaped(&text).0.into() } else { text })
}

/// With the offset that each of its bytes, and its end, came from.
fn unescaped(text: &str) -> (String, Vec<usize>) {
    let mut plain = String::new();
    let mut offsets = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let mut rest = Characters::resume(text, at..text.len());
        // A quote, or an escape that is none, stands for itself.
        let (char, end) =
            rest.next().map_or((char::from(text.as_bytes()[at]), at + 1), |(_, char)| (char, rest.offset()));
        plain.push(char);
        offsets.resize(plain.len(), at);
        at = end;
    }
    offsets.push(text.len());
    (plain, offsets)
}

/// In order. Of two that overlap, the earlier or else the longer stands.
fn without_overlaps(mut edits: Edits) -> Edits {
    edits.sort_by_key(|(span, _)| (span.start, Reverse(span.end)));
    edits.dedup_by(|later, earlier| later.0.start < earlier.0.end);
    edits
}

fn applied(text: &str, edits: &Edits) -> String {
    let (mut out, mut from) = (String::new(), 0);
    for (span, with) in edits {
        out.extend([&text[from..span.start], with.as_ref()]);
        from = span.end;
    }
    out + &text[from..]
}
