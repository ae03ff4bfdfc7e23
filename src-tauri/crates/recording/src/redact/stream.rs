//! Masks a body in place as it grows. Nothing else may read further than it has cleared: an event that ends in the
//! beginning of a key is held back until the next fragment shows whether the rest follows.

use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use blockstop_wire::{frame, limits};

use super::keys::KnownKeys;
use super::strings::Strings;

/// For how many events the rest of a key is waited for, and for how many keys' beginnings at once.
const PATIENCE: usize = 256;
const MOST_PARTIALS: usize = 64;
/// A key that the response breaks off in is masked from this length on. Less is only its kind, such as `sk-ant-api03-`.
const TELLING_BYTES: usize = 16;

#[derive(Default)]
pub struct Redactor {
    keys: Arc<KnownKeys>,
    /// Which bytes begin a key.
    firsts: Vec<bool>,
    /// Where the first event that has not been read starts, and how far its end has been looked for.
    read: usize,
    searched: usize,
    /// At `searched`, in a body of JSON.
    quoting: Quoting,
    events: usize,
    strings: Strings,
    partials: Vec<Partial>,
    /// Those that are to be masked.
    found: Vec<Partial>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Quoting {
    #[default]
    Outside,
    InString,
    AfterBackslash,
}

impl Quoting {
    fn after(self, byte: &u8) -> Self {
        match (self, byte) {
            (_, b'\n' | b'\r') | (Self::InString, b'"') => Self::Outside,
            (Self::InString, b'\\') => Self::AfterBackslash,
            (Self::Outside, b'"') | (Self::AfterBackslash, _) => Self::InString,
            _ => self,
        }
    }
}

/// The beginning of a key, at the end of a text's fragments so far.
#[derive(Clone)]
struct Partial {
    /// Its place among the keys.
    key: usize,
    matched: usize,
    pieces: Vec<HeldString>,
    member: u64,
    indices: u64,
    /// How many events had been read at its last piece.
    seen: usize,
}

#[derive(Clone)]
struct HeldString {
    /// A line or a binary frame of the body.
    event: Range<usize>,
    /// In what [`open`] gives of that.
    bytes: Range<usize>,
}

impl Redactor {
    pub fn new(keys: Arc<KnownKeys>) -> Self {
        let mut firsts = vec![false; 256];
        keys.0.iter().flat_map(|key| key.bytes().first()).for_each(|first| firsts[usize::from(*first)] = true);
        Self { keys, firsts, ..Self::default() }
    }

    pub fn keys(&self) -> &KnownKeys {
        &self.keys
    }

    /// `body` is the one given before, and more. Returns how much of it is clear, and will not change again.
    pub fn push(&mut self, body: &mut [u8]) -> usize {
        if self.keys.is_empty() {
            return body.len();
        }
        while let Some(end) = self.next_end(body) {
            self.read_event(body, end);
        }
        let telling = self.partials.iter().filter(|partial| partial.matched > self.keys.0[partial.key].shown);
        // The pieces that are shown anyway may have been cleared already.
        let held = telling.filter_map(|partial| {
            let mut matched = 0;
            partial.pieces.iter().find(|piece| {
                matched += piece.bytes.len();
                matched > self.keys.0[partial.key].shown
            })
        });
        held.map(|piece| piece.event.start).min().unwrap_or(self.read)
    }

    /// The body has ended, and all of it is clear afterwards.
    pub fn finish(&mut self, body: &mut [u8]) {
        if self.push(body) == body.len() {
            return;
        }
        self.read_event(body, body.len());
        self.found.extend(self.partials.drain(..).filter(|partial| partial.matched >= TELLING_BYTES));
        self.mask_found(body);
    }

    /// Where the next event ends, once all of it is there. One that is past the limit is not waited for.
    fn next_end(&mut self, body: &[u8]) -> Option<usize> {
        let rest = &body[self.read..];
        if is_binary(body)
            && let Ok(length) = frame::length(rest)
        {
            return length.filter(|length| *length <= rest.len()).map(|length| self.read + length);
        }
        let from = self.searched.max(self.read);
        let end = memchr::memchr2(b'\n', b'\r', &body[from..]).map(|at| from + at + 1);
        self.searched = end.unwrap_or(body.len());
        // A reply that is one JSON body needs no line break, and bytes that are no frame end a binary stream.
        let is_json = body.starts_with(b"{");
        if is_json {
            self.quoting = body[from..self.searched].iter().fold(self.quoting, Quoting::after);
        }
        let is_last =
            is_json && rest.ends_with(b"}") && self.quoting == Quoting::Outside || is_binary(body) && !rest.is_empty();
        end.or((is_last || rest.len() > limits::EVENT_BYTES).then_some(body.len()))
    }

    fn read_event(&mut self, body: &mut [u8], end: usize) {
        let event = std::mem::replace(&mut self.read, end)..end;
        if event.len() <= 2 {
            return;
        }
        self.events += 1;
        let mut strings = std::mem::take(&mut self.strings);
        open(body, event.clone(), |text| {
            self.keys.mask_bytes(text);
            strings.read(text);
            for (member, bytes) in &strings.values {
                self.read_string(
                    text,
                    HeldString { event: event.clone(), bytes: bytes.clone() },
                    *member,
                    strings.indices,
                );
            }
        });
        self.strings = strings;
        self.partials.retain(|partial| partial.seen + PATIENCE > self.events);
        self.mask_found(body);
    }

    fn read_string(&mut self, text: &[u8], whole: HeldString, member: u64, indices: u64) {
        let (value, seen) = (&text[whole.bytes.clone()], self.events);
        let mut grown = Vec::new();
        // Servers are careless with indices, so any fragment may go on with a key, but only one of its own text ends it.
        self.partials.retain(|partial| {
            let rest = &self.keys.0[partial.key].bytes()[partial.matched..];
            let length = rest.len().min(value.len());
            if partial.member == member && rest[..length] == value[..length] {
                let mut next = Partial { matched: partial.matched + length, indices, seen, ..partial.clone() };
                next.pieces.push(HeldString { bytes: whole.bytes.start..whole.bytes.start + length, ..whole.clone() });
                if length == rest.len() { self.found.push(next) } else { grown.push(next) }
            }
            partial.member != member || partial.indices != indices
        });
        self.partials.append(&mut grown);
        let longest = self.keys.0.first().map_or(0, |key| key.bytes().len());
        for start in
            (value.len().saturating_sub(longest)..value.len()).filter(|at| self.firsts[usize::from(value[*at])])
        {
            let begun = self.keys.0.iter().enumerate().filter(|(_, key)| key.bytes().starts_with(&value[start..]));
            for (key, _) in begun {
                let pieces = vec![HeldString { bytes: whole.bytes.start + start..whole.bytes.end, ..whole.clone() }];
                self.partials.push(Partial { key, matched: value.len() - start, pieces, member, indices, seen });
            }
        }
        if self.partials.len() > 2 * MOST_PARTIALS {
            self.partials.sort_by_key(|partial| std::cmp::Reverse((partial.matched, partial.seen)));
            self.partials.truncate(MOST_PARTIALS);
        }
    }

    fn mask_found(&mut self, body: &mut [u8]) {
        for partial in self.found.drain(..) {
            let (mask, mut at) = (self.keys.0[partial.key].mask(), 0);
            for HeldString { event, bytes } in partial.pieces {
                let part = &mask[at..at + bytes.len()];
                at += bytes.len();
                open(body, event, |text| {
                    if let Some(piece) = text.get_mut(bytes.clone()) {
                        piece.copy_from_slice(part);
                    }
                });
            }
        }
    }
}

/// Binary frames start with the high byte of a length within the limit.
fn is_binary(body: &[u8]) -> bool {
    matches!(body, [0 | 1, ..])
}

/// Lets `change` alter an event's text, and seals a binary frame again.
fn open(body: &mut [u8], event: Range<usize>, mut change: impl FnMut(&mut [u8])) {
    let is_binary = is_binary(body);
    let event = &mut body[event];
    if is_binary && frame::rewrite(event, |payload| unwrap(payload, &mut change)) > 0 {
        return;
    }
    // A dump of InvokeModel's events may still have each in its chunk.
    if is_binary || event.starts_with(b"{") { unwrap(event, &mut change) } else { change(event) }
}

/// InvokeModel wraps each event in base64.
fn unwrap(event: &mut [u8], change: &mut impl FnMut(&mut [u8])) {
    const BEGINS: &[u8] = b"\"eyJ";
    let member = memchr::memmem::find(event, b"\"bytes\":").filter(|at| *at < 256);
    let start = member.and_then(|at| {
        event[at..].windows(BEGINS.len()).take(12).position(|bytes| bytes == BEGINS).map(|found| at + found + 1)
    });
    let Some(start) = start else { return change(event) };
    let length = memchr::memchr(b'"', &event[start..]).unwrap_or(event.len() - start) / 4 * 4;
    let encoded = &mut event[start..start + length];
    let Ok(mut inner) = BASE64_STANDARD.decode(&encoded) else { return change(event) };
    change(&mut inner);
    // The length is unchanged, so it fits.
    let _ = BASE64_STANDARD.encode_slice(inner, encoded);
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "sk-abc-0123456789xyz";

    fn event(index: usize, fragment: &str) -> String {
        format!("data: {{\"index\": {index}, \"type\": \"deltas\", \"text\": \"{fragment}\"}}\n\n")
    }

    /// The body as it was when each byte was cleared, having arrived one at a time.
    fn cleared(body: &str) -> String {
        let mut keys = KnownKeys::default();
        keys.add(KEY);
        let mut redactor = Redactor::new(keys.into());
        let mut grown = Vec::new();
        let mut seen = Vec::new();
        for byte in body.bytes() {
            grown.push(byte);
            let clear = redactor.push(&mut grown);
            seen.extend_from_slice(&grown[seen.len()..clear]);
        }
        redactor.finish(&mut grown);
        seen.extend_from_slice(&grown[seen.len()..]);
        assert_eq!(seen, grown);
        String::from_utf8(seen).unwrap()
    }

    #[test]
    fn a_key_is_masked_in_fragments_of_any_size_among_those_of_another_text() {
        let stream = |text: &str, size| -> String {
            let fragments = text.as_bytes().chunks(size).map(|fragment| str::from_utf8(fragment).unwrap());
            fragments.flat_map(|fragment| [event(0, fragment), event(1, "asks")]).collect()
        };
        for size in 1..30 {
            let [plain, masked] =
                [KEY, "sk-************!KEY!"].map(|key| stream(&format!("sk-a ssk-{key}{key}."), size));
            assert_eq!(cleared(&plain), masked, "{size}");
        }
    }

    #[test]
    fn a_brace_in_a_string_does_not_end_a_line_of_json() {
        let lines = |key: &str| format!("{{\"text\": \"\\\"}} {}\"}}\n{{\"text\": \"{}\"}}\n", &key[..9], &key[9..]);
        assert_eq!(cleared(&lines(KEY)), lines("sk-************!KEY!"));
    }

    #[test]
    fn the_beginning_of_a_key_is_left_unless_the_response_breaks_off_deep_inside_it() {
        let ordinary = [event(0, "sk-abc-"), event(0, " is a prefix: sk-abc-")].concat();
        assert_eq!(cleared(&ordinary), ordinary);
        let cut = [event(0, "sk-abc-012"), r#"data: {"index": 0, "text": "3456789"#.into()].concat();
        assert!(cleared(&cut).contains("\"sk-*******\"") && cleared(&cut).ends_with("\"*****!K"));
    }
}
