//! Picks a model's events and the requests to it out of a log's literals, wherever they are wrapped.

use std::borrow::Cow;
use std::sync::LazyLock;

use blockstop_wire::event::FrameKind;
use blockstop_wire::probe::{ProbedEvent, probe};
use regex::bytes::Regex;
use serde::de::IgnoredAny;

use super::literal::{LiteralKind, follows_curl_option};
use super::print::{self, Print};
use super::scan::{Literal, Scanner};
use super::shapes::{LoggedJson, as_chunk, is_log_record, is_request};
use crate::origin::{FilePlace, Form};

/// How far events are looked for inside other literals, and inside strings inside strings.
const WRAPPER_DEPTH: usize = 6;
const QUOTING_DEPTH: usize = 3;

/// Each dialect's events have one of these in front of their first nested object.
const EVENT_WORDS: &str = "choices|chatcmpl|chat\\.completion|candidates|prompt_?[fF]eedback|created_at|\
    content_block|message_(?:start|delta|stop)|stop_reason|response\\.[a-z_]|\
    contentBlock|message(?:Start|Stop)|stopReason";
const OTHER_WORDS: &str = "messages|contents|input|error|Exception|[mM]etadata|ping|bytes|done|finish_reason|tool_calls|\
    \\[DONE\\]|\\{\\\\n";
static ABOUT_EVENT: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(EVENT_WORDS).ok());
/// Most of a log is about something else, and is passed over unparsed.
static WORTH_PARSING: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!("{EVENT_WORDS}|{OTHER_WORDS}")).ok());

pub struct LogEntry<'a> {
    pub content: EntryContent<'a>,
    /// What stands in front of it on its line.
    pub prefix: &'a [u8],
    pub place: FilePlace,
}

pub enum EntryContent<'a> {
    Event(LoggedJson<'a>, &'a ProbedEvent),
    /// It is no known event, but follows `data:` as one does.
    Data {
        text: &'a [u8],
        is_json: bool,
    },
    Request(LoggedJson<'a>),
    Done,
    /// It starts like an event, and cannot be read.
    Unreadable(&'a [u8]),
    /// A line such as `...`, where the author of a report has taken events out.
    Omission,
}

pub type OnEntry<'a> = &'a mut dyn FnMut(LogEntry);

#[derive(Default)]
pub struct EntryReader {
    scanner: Scanner,
    sorter: Sorter,
}

#[derive(Default)]
struct Sorter {
    quoting: usize,
    quoted: Option<Box<QuotedText>>,
    /// How the last event began, as far as decides what it is.
    last: Option<(Vec<u8>, ProbedEvent)>,
}

/// Reads the text that a log's strings hold.
#[derive(Default)]
struct QuotedText {
    reader: EntryReader,
    /// The last word in front of the last string, and that string's place.
    key: Vec<u8>,
    place: FilePlace,
    /// The start of a line, held until it is known what it stands in front of.
    line_start: Vec<u8>,
}

impl EntryReader {
    /// Whether a literal has begun and not ended.
    pub fn is_open(&self) -> bool {
        self.scanner.is_open()
    }

    pub fn push(&mut self, text: &[u8], place: FilePlace, ends_line: bool, found: OnEntry) {
        if is_omission(text) && !self.scanner.is_open() {
            return found(LogEntry { content: EntryContent::Omission, prefix: &[], place });
        }
        self.scanner.push(text, place, ends_line, &mut |literal| self.sorter.sort(literal, 0, found));
    }

    pub fn finish(&mut self, found: OnEntry) {
        self.scanner.finish(&mut |literal| self.sorter.sort(literal, 0, found));
        if let Some(quoted) = &mut self.sorter.quoted {
            quoted.finish(found);
        }
    }
}

impl Sorter {
    fn sort(&mut self, literal: &Literal, depth: usize, found: OnEntry) {
        let mut give =
            |content: EntryContent| found(LogEntry { content, prefix: literal.prefix, place: literal.place() });
        let follows_data = literal.prefix.trim_ascii_end().ends_with(b"data:");
        match literal.kind {
            LiteralKind::Done => return give(EntryContent::Done),
            LiteralKind::Quoted => return self.unquote(literal, found),
            _ if !follows_data && !self.is_in_quoted_literal() && !matches(&WORTH_PARSING, literal.text) => return,
            _ => {}
        }
        let text = text_of(literal);
        let is_json = literal.is_whole && serde_json::from_str::<IgnoredAny>(&text).is_ok();
        let print = (literal.is_whole && !is_json).then(|| print::read(&text, literal.kind)).flatten();
        let logged = match &print {
            Some(Print { json, form, gap }) => {
                let class =
                    literal.text.split(|byte| *byte == b'(').next().filter(|_| literal.kind == LiteralKind::Repr);
                Some(LoggedJson { json, form: *form, class: class.unwrap_or_default(), gap: gap.as_deref() })
            }
            None => is_json.then_some(LoggedJson { json: &text, form: Form::Log, class: &[], gap: None }),
        };
        match logged {
            Some(logged) if let Some(event) = self.probe(logged) => return give(EntryContent::Event(logged, event)),
            Some(logged)
                if depth == 0
                    && self.last.is_none()
                    && let Some(part) = as_chunk(logged) =>
            {
                let logged = LoggedJson { json: &part.chunk, gap: logged.gap.or(part.gap), ..logged };
                if let Some(event) = probe(logged.json) {
                    give(EntryContent::Event(logged, &event));
                    if part.is_last {
                        give(EntryContent::Done);
                    }
                    return;
                }
            }
            Some(logged) if is_request(logged) => return give(EntryContent::Request(logged)),
            // A dialect may not know its own event while a gap stands in for one of its objects.
            Some(logged)
                if logged.gap.is_some()
                    && let json = logged.json.replace("\"[Object]\"", "null").replace("\"[Array]\"", "null")
                    && let Some(event) = self.probe(LoggedJson { json: &json, ..logged }) =>
            {
                return give(EntryContent::Event(LoggedJson { json: &json, ..logged }, event));
            }
            None if starts_like_event(literal) => return give(EntryContent::Unreadable(literal.text)),
            _ if follows_data && depth == 0 && print.is_none() => {
                give(EntryContent::Data { text: literal.text, is_json });
            }
            _ => {}
        }
        if depth < WRAPPER_DEPTH {
            literal.each_inner(&mut |inner| self.sort(inner, depth + 1, found));
        }
    }

    /// Most events begin just like the one before, which spares probing them.
    fn probe(&mut self, LoggedJson { json, gap, .. }: LoggedJson) -> Option<&ProbedEvent> {
        if self.last.as_ref().is_none_or(|(start, _)| start.is_empty() || !json.as_bytes().starts_with(start)) {
            let event = probe(json).filter(|event| match event.kind {
                FrameKind::Unknown => false,
                FrameKind::Unreadable => gap.is_some(),
                FrameKind::Error => !is_log_record(json),
                FrameKind::Event | FrameKind::Ping | FrameKind::WholeReply => true,
            })?;
            self.last = Some((telling_start(json, &event).to_vec(), event));
        }
        self.last.as_ref().map(|(_, event)| event)
    }

    fn is_in_quoted_literal(&self) -> bool {
        self.quoted.as_ref().is_some_and(|quoted| quoted.reader.scanner.is_open())
    }

    /// The strings under one key are one text, since a network chunk may end anywhere.
    fn unquote(&mut self, literal: &Literal, found: OnEntry) {
        let mut words = literal.prefix.rsplit(|byte| !byte.is_ascii_alphabetic());
        let key = words.find(|word| !word.is_empty()).unwrap_or_default();
        let is_bytes = literal.text.starts_with(b"b");
        let is_open = self.is_in_quoted_literal();
        let goes_on = (is_open || is_bytes) && self.quoted.as_ref().is_some_and(|quoted| quoted.key == key);
        let may_start = || !is_open && (is_bytes || memchr::memchr3(b'{', b'(', b'[', literal.text).is_some());
        let is_wanted = goes_on || may_start() || matches(&ABOUT_EVENT, literal.text) && literal.text.contains(&b'{');
        let is_wanted = is_wanted && self.quoting < QUOTING_DEPTH;
        let Some(text) = is_wanted.then(|| print::unquote(&text_of(literal))).flatten() else { return };
        let quoted = self.quoted.get_or_insert_default();
        quoted.reader.sorter.quoting = self.quoting + 1;
        if !goes_on {
            quoted.finish(found);
            key.clone_into(&mut quoted.key);
        }
        quoted.push(&text, literal.place(), &mut |entry| {
            found(LogEntry {
                content: entry.content,
                prefix: &[literal.prefix, b"'", entry.prefix].concat(),
                place: entry.place,
            });
        });
    }
}

impl QuotedText {
    fn push(&mut self, text: &[u8], place: FilePlace, found: OnEntry) {
        for piece in text.split_inclusive(|byte| *byte == b'\n') {
            let ends_line = piece.ends_with(b"\n");
            self.line_start.extend(piece.trim_suffix(b"\n").trim_suffix(b"\r"));
            self.place = place;
            if ends_line || self.reader.scanner.is_open() || piece.contains(&b'{') || self.line_start.len() > 256 {
                self.reader.push(&std::mem::take(&mut self.line_start), place, ends_line, found);
            }
        }
    }

    fn finish(&mut self, found: OnEntry) {
        self.push(b"\n", self.place, found);
        self.reader.finish(found);
    }
}

fn text_of<'a>(literal: &Literal<'a>) -> Cow<'a, str> {
    let text = String::from_utf8_lossy(literal.text);
    if follows_curl_option(literal.prefix) { text.replace(r"'\''", "'").into() } else { text }
}

fn matches(words: &Option<Regex>, text: &[u8]) -> bool {
    words.as_ref().is_some_and(|words| words.is_match(text))
}

/// The start that makes another event one in the middle of the same response. It is empty if there is none.
fn telling_start<'a>(json: &'a str, event: &ProbedEvent) -> &'a [u8] {
    let head = json.match_indices('{').nth(1).map_or("", |(nested, _)| &json[..nested]);
    let names_response = event.id.as_ref().is_none_or(|id| head.contains(id.as_str()));
    let is_telling = event.kind == FrameKind::Event && !event.opens && names_response && head.len() > 24;
    if is_telling { head.as_bytes() } else { &[] }
}

fn starts_like_event(Literal { kind, text, .. }: &Literal) -> bool {
    let own_brackets = usize::from(*kind != LiteralKind::Fields);
    let nested = memchr::memchr2_iter(b'{', b'(', text).nth(own_brackets).unwrap_or(text.len());
    matches(&ABOUT_EVENT, &text[..nested.min(512)])
}

fn is_omission(line: &[u8]) -> bool {
    let is_decoration = |byte: &&u8| b" \t[(</#".contains(byte);
    let rest = &line[line.iter().take_while(is_decoration).count()..];
    let is_ellipsis = rest.starts_with(b"...") || rest.starts_with("…".as_bytes()) || rest.starts_with(b"snip");
    is_ellipsis && line.len() < 120 && !line.contains(&b'{')
}
