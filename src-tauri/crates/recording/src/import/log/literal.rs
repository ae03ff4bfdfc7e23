//! Where a literal starts and ends in free text: JSON, a Python repr, a Node.js object or a quoted string.
//!
//! Only quotes and brackets are counted here. Whether the literal is well formed is for its language's parser to say.

/// No event nests this deep, and the parsers recurse.
const MAX_DEPTH: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LiteralKind {
    /// `{...}`
    Object,
    /// `Name(key=...)`
    Repr,
    /// `key=... key=...`, which is how a Pydantic model prints.
    Fields,
    /// A string that may hold more of the log.
    Quoted,
    /// `[DONE]`
    Done,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Surroundings {
    /// Prose, where a quote may be an apostrophe.
    Line,
    /// Another literal, where each quote opens a string.
    Literal,
}

/// The next literal that starts at or after `from`.
pub fn find_start(text: &[u8], from: usize, around: Surroundings) -> Option<(usize, LiteralKind)> {
    let word_start = |end: usize| end - text[from..end].iter().rev().take_while(|byte| is_word(**byte)).count();
    (from..text.len()).find_map(|at| {
        let after = &text[at + 1..];
        match text[at] {
            b'{' if opens_object(after) => Some((at, LiteralKind::Object)),
            b'[' if after.starts_with(b"DONE]") => Some((at, LiteralKind::Done)),
            b'(' => {
                let (name, after) = (&text[word_start(at)..at], after.trim_ascii_start());
                let is_class = name.first().is_some_and(u8::is_ascii_uppercase) || name == b"namespace";
                (is_class && (after.is_empty() || starts_with_key(after, b"=")))
                    .then(|| (at - name.len(), LiteralKind::Repr))
            }
            b'=' if around == Surroundings::Line => {
                let start = word_start(at);
                let is_key = text[start].is_ascii_lowercase() && text[..start].last().is_none_or(|byte| *byte == b' ');
                (is_key && opens_python_value(after)).then_some((start, LiteralKind::Fields))
            }
            b'"' | b'\'' | b'`' => {
                let start = if &text[word_start(at)..at] == b"b" { at - 1 } else { at };
                (around == Surroundings::Literal || start < at || holds_escaped_json(&text[..at], &text[at..]))
                    .then_some((start, LiteralKind::Quoted))
            }
            _ => None,
        }
    })
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn starts_with_key(text: &[u8], separator: &[u8]) -> bool {
    let length = text.iter().take_while(|byte| is_word(**byte)).count();
    length > 0 && !text[0].is_ascii_digit() && text[length..].starts_with(separator)
}

fn opens_object(after: &[u8]) -> bool {
    let after = after.trim_ascii_start();
    matches!(after, [] | [b'"' | b'\'', ..]) || starts_with_key(after, b":")
}

fn opens_python_value(value: &[u8]) -> bool {
    matches!(value, [b'\'', ..] | [b'[', b'A'..=b'Z' | b'\n' | b']', ..] | b"[")
        || value.starts_with(b"None ")
        || starts_with_key(value, b"(")
}

/// Whether the quote that `text` starts with opens a string in which JSON is escaped, and does not merely stand in
/// front of it.
fn holds_escaped_json(before: &[u8], text: &[u8]) -> bool {
    if before.ends_with(b"\\") || text[0] == b'\'' && follows_curl_option(before) {
        return false;
    }
    let Extent::Closed(end) = Brackets::new(LiteralKind::Quoted).advance(text) else { return false };
    let inside = &text[1..end - 1];
    let has = |part: &str| memchr::memmem::find(inside, part.as_bytes()).is_some();
    match text[0] {
        b'"' => has("{\\\""),
        // A repr doubles each backslash, so it never leaves one alone in front of a quote.
        _ => {
            let mut pieces = inside.split(|byte| *byte == b'"').rev().skip(1);
            let has_bare_escape =
                pieces.any(|piece| piece.iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1);
            has("{\"") && (has("\\\\") || has("\\'") || has("}\\n") || has("}\\r")) && !has_bare_escape
        }
    }
}

/// What follows is quoted for a shell.
pub fn follows_curl_option(before: &[u8]) -> bool {
    let option = before.trim_suffix(b"'").trim_ascii_end().rsplit(u8::is_ascii_whitespace).next().unwrap_or_default();
    option == b"-d" || option == b"--json" || option.starts_with(b"--data")
}

pub enum Extent {
    /// It ends before this offset.
    Closed(usize),
    Open,
    /// It cannot go on past this offset.
    Broken(usize),
}

/// Follows one literal through as many pieces of text as it takes.
pub struct Brackets {
    kind: LiteralKind,
    depth: usize,
    /// The quotes that will end the string that is open.
    quote: Option<&'static [u8]>,
    escaped: bool,
}

impl Brackets {
    pub fn new(kind: LiteralKind) -> Self {
        Self { kind, depth: 0, quote: None, escaped: false }
    }

    pub fn is_in_string(&self) -> bool {
        self.quote.is_some()
    }

    /// Whether the string that is open may span lines.
    pub fn is_in_long_string(&self) -> bool {
        self.quote.is_some_and(|quote| quote.len() == 3)
    }

    pub fn advance(&mut self, text: &[u8]) -> Extent {
        if self.kind == LiteralKind::Done {
            return Extent::Closed("[DONE]".len());
        }
        let is_fields = self.kind == LiteralKind::Fields;
        let mut at = usize::from(!text.is_empty() && std::mem::take(&mut self.escaped));
        while at < text.len() {
            if let Some(quote) = self.quote {
                let Some(skipped) = memchr::memchr3(quote[0], b'\\', b'\n', &text[at..]) else { break };
                at += skipped;
                match text[at] {
                    b'\\' => (self.escaped, at) = (at + 1 == text.len(), at + 2),
                    b'\n' if quote.len() == 1 => return Extent::Broken(at),
                    _ if text[at..].starts_with(quote) => (self.quote, at) = (None, at + quote.len()),
                    _ => at += 1,
                }
                if self.quote.is_none() && self.kind == LiteralKind::Quoted {
                    return Extent::Closed(at);
                }
                continue;
            }
            match text[at] {
                b'"' if self.kind != LiteralKind::Quoted && text[at..].starts_with(b"\"\"\"") => {
                    self.quote = Some(b"\"\"\"");
                    at += 2;
                }
                b'"' => self.quote = Some(b"\""),
                b'\'' => self.quote = Some(b"'"),
                b'`' => self.quote = Some(b"`"),
                b'{' | b'[' | b'(' if self.depth == MAX_DEPTH => return Extent::Broken(text.len()),
                b'{' | b'[' | b'(' => self.depth += 1,
                b'}' | b']' | b')' if self.depth == 0 => return Extent::Closed(at),
                b'}' | b']' | b')' if self.depth == 1 && !is_fields => return Extent::Closed(at + 1),
                b'}' | b']' | b')' => self.depth -= 1,
                // An enum prints as `<Reason.STOP: 'STOP'>`, whose space ends nothing.
                b' ' if text[..at].ends_with(b":") => {}
                b' ' if is_fields && self.depth == 0 && !starts_with_key(&text[at + 1..], b"=") => {
                    return Extent::Closed(at);
                }
                _ => {}
            }
            at += 1;
        }
        if is_fields && self.depth == 0 && self.quote.is_none() { Extent::Closed(text.len()) } else { Extent::Open }
    }
}
