//! Tells the kinds of file apart by their start.

use std::io::{self, Read};
use std::sync::LazyLock;

use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::bytes::Regex;

use super::cassette;
use super::transcript::{self, Agent};

const START_BYTES: usize = 4096;
/// How far blank lines and comments may push the start down.
const TOP_BYTES: usize = 1 << 20;

#[derive(PartialEq)]
pub enum FileKind {
    Har,
    /// Its text is the whole file, in which it begins at `start`.
    Cassette {
        start: usize,
    },
    Transcript(Agent),
    Bundle,
    Conversation,
    Stream,
}

/// What a file is, and its text. A document's text starts at its brace, past any prompt or headers on top.
///
/// The text is boxed so that each reader is compiled once, whatever the source.
pub fn recognise<'a>(source: impl Read + 'a) -> io::Result<(FileKind, Box<dyn Read + 'a>)> {
    static DOCUMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let scalars = r#"(?:"[^"]*"\s*:\s*(?:"[^"]*"|[\w.]+)\s*,\s*)*"#;
        Regex::new(&format!(r#"(?-u)^\{{\s*{scalars}(?:("log"\s*:\s*\{{)|"format"\s*:\s*"blockstop(-conversation)?")"#))
            .ok()
    });
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    let mut start = read_start(&mut text)?;
    let lines = start.split_inclusive(|byte| matches!(byte, b'\n' | b'\r'));
    let top: usize = lines.take_while(|line| !line.trim_ascii_start().starts_with(b"{")).map(<[u8]>::len).sum();
    let rest = start[top..].trim_ascii_start();
    // Compiling the pattern would be most of the time that a short stream takes.
    let may_be = [&b"\"log\""[..], b"\"blockstop"].iter().any(|word| memchr::memmem::find(rest, word).is_some());
    let kind = match may_be.then(|| DOCUMENT.as_ref()?.captures(rest)).flatten() {
        Some(found) if found.get(1).is_some() => FileKind::Har,
        Some(found) if found.get(2).is_some() => FileKind::Conversation,
        Some(_) => FileKind::Bundle,
        None if let Some(start) = cassette::find_start(&start) => FileKind::Cassette { start },
        None if let Some(agent) = transcript::agent_of(&start) => FileKind::Transcript(agent),
        None => FileKind::Stream,
    };
    start.drain(
        ..if matches!(kind, FileKind::Stream | FileKind::Cassette { .. } | FileKind::Transcript(_)) { 0 } else { top },
    );
    Ok((kind, Box::new(io::Cursor::new(start).chain(text))))
}

fn read_start(text: &mut impl Read) -> io::Result<Vec<u8>> {
    let (mut start, mut wanted) = (Vec::new(), START_BYTES);
    while text.take(wanted as u64).read_to_end(&mut start)? == wanted && start.len() < TOP_BYTES {
        let lines = start.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
        if lines.filter(|line| !line.starts_with(b"#")).map(<[u8]>::len).sum::<usize>() >= START_BYTES / 4 {
            break;
        }
        wanted = start.len();
    }
    Ok(start)
}
