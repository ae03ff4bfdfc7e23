//! Reads saved responses through the same pipeline as live ones. It runs nothing and contacts nothing.
//!
//! Each response is handed over as soon as it is whole, so memory follows the largest one, not the file.

pub(crate) mod bundle;
mod exchanges;
mod files;
mod har;
mod stream;

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::LazyLock;

use blockstop_wire::pipeline::Decoded;
use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::bytes::Regex;

pub use files::Files;

use crate::attempt::{Attempt, Run};
use crate::capture::Summary;
use crate::recording::Recording;

const FILE_BYTES: u64 = 2 << 30;

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("it cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("it is larger than the limit of 2 GiB")]
    TooLarge,
    #[error("it is not a model's response; it looks like {0}")]
    NoStream(String),
    #[error("it is a HAR file that is damaged or cut short, so the rest of it was not read: {0}")]
    DamagedHar(String),
    #[error("it is a HAR file that has no body for {0} from a model; export it with content")]
    HarWithoutBodies(String),
    #[error("it is a .blockstop file that is damaged or cut short: {0}")]
    DamagedBundle(String),
    #[error("it is a .blockstop file of version {0}, and this Blockstop reads up to {known}; update Blockstop to open it", known = crate::bundle::VERSION)]
    NewerBundle(u32),
    #[error("it is an exported conversation that cannot be read: {0}")]
    DamagedConversation(String),
    #[error("it is no demo: {0}")]
    NoDemo(String),
}

pub struct Imported {
    pub decoded: Decoded,
    /// Its position in a HAR or `.blockstop` file, from 0.
    pub entry: Option<usize>,
    /// Its source is empty unless the file names it.
    summary: Summary,
    /// The entries whose calls its request sent back, each with whether it got one wrong.
    pub(crate) follows: Vec<(usize, bool)>,
    pub(crate) kept: Option<Kept>,
}

/// What the store takes, without credentials.
pub(crate) struct Kept {
    pub recording: Recording,
    /// The request's body, if the file had it.
    pub request: String,
    pub runs: BTreeMap<usize, Run>,
}

impl Kept {
    fn of(recording: Recording, request: String) -> Self {
        Self { recording, request, runs: BTreeMap::new() }
    }
}

impl Imported {
    fn of(attempt: Attempt, request: String, keep: Keep) -> Self {
        let summary = attempt.summary("");
        let Attempt { pipeline, recording, runs, .. } = attempt;

        let kept = (keep == Keep::Recordings).then_some(Kept { recording, request, runs });
        Self { decoded: pipeline.into_last(), entry: None, summary, follows: Vec::new(), kept }
    }

    pub fn summary_in(&self, file: &str) -> Summary {
        let source = match (self.summary.source.as_str(), self.entry) {
            ("", Some(entry)) => format!("entry {entry} of {file}"),
            ("", None) => file.to_owned(),
            (name, _) => name.to_owned(),
        };
        Summary { source, ..self.summary.clone() }
    }
}

/// Whether each response's bytes are wanted, as well as what they decode to.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Replies,
    Recordings,
}

/// Takes a response, and says whether to go on.
pub type Found<'a> = &'a mut dyn FnMut(Imported) -> bool;

pub fn read(source: impl Read, keep: Keep, found: Found) -> Result<(), ImportError> {
    let mut source = source.take(FILE_BYTES + 1);
    let read = match recognise(&mut source)? {
        (Kind::Har, text) => har::read(text, keep, found),
        (Kind::Bundle, text) => bundle::read(text, keep, found),
        (Kind::Conversation, _) => {
            Err(ImportError::NoStream("an exported conversation, which the window imports".into()))
        }
        (Kind::Stream, text) => stream::read(text, keep, found),
    };
    if source.limit() == 0 { Err(ImportError::TooLarge) } else { read }
}

#[derive(PartialEq)]
pub(crate) enum Kind {
    Har,
    Bundle,
    Conversation,
    Stream,
}

/// What a file is, and its text. A document's text starts at its brace, past any prompt or headers on top.
pub(crate) fn recognise(source: impl Read) -> io::Result<(Kind, impl Read)> {
    static DOCUMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let scalars = r#"(?:"[^"]*"\s*:\s*(?:"[^"]*"|[\w.]+)\s*,\s*)*"#;
        Regex::new(&format!(r#"(?-u)^\{{\s*{scalars}(?:("log"\s*:\s*\{{)|"format"\s*:\s*"blockstop(-conversation)?")"#))
            .ok()
    });
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    let mut start = Vec::new();
    text.by_ref().take(4096).read_to_end(&mut start)?;
    let lines = start.split_inclusive(|byte| matches!(byte, b'\n' | b'\r'));
    let top: usize = lines.take_while(|line| !line.trim_ascii_start().starts_with(b"{")).map(<[u8]>::len).sum();
    let rest = start[top..].trim_ascii_start();
    // Compiling the pattern would be most of the time that a short stream takes.
    let may_be = [&b"\"log\""[..], b"\"blockstop"].iter().any(|word| memchr::memmem::find(rest, word).is_some());
    let kind = match may_be.then(|| DOCUMENT.as_ref()?.captures(rest)).flatten() {
        Some(found) if found.get(1).is_some() => Kind::Har,
        Some(found) if found.get(2).is_some() => Kind::Conversation,
        Some(_) => Kind::Bundle,
        None => Kind::Stream,
    };
    start.drain(..if kind == Kind::Stream { 0 } else { top });
    Ok((kind, io::Cursor::new(start).chain(text)))
}
