//! A file that is no document: a stream as it came, or else a log.
//!
//! A stream is read by the rules of its container, so that its faults stay faults. The log reader forgives more, and
//! gets the file only if it finds more in its start.

use std::io::{Cursor, Read};

use blockstop_wire::Pipeline;
use blockstop_wire::event::FrameKind;
use blockstop_wire::frame::Container;
use blockstop_wire::json::Fields;

use super::error::ImportError;
use super::imported::{Keep, OnImported};
use super::{log, stream};
use crate::redact::stream::Redactor;

const START_BYTES: usize = 64 << 10;

pub fn read(mut source: impl Read, keep: Keep, found: OnImported) -> Result<(), ImportError> {
    let mut start = Vec::new();
    source.by_ref().take(START_BYTES as u64).read_to_end(&mut start)?;
    if let Some(top) = history_start(&start) {
        let key = if memchr::memmem::find(&start, b"\"parts\"").is_some() { "contents" } else { "messages" };
        start.splice(top..top, format!("{{\"{key}\":").into_bytes());
        let request = start.as_slice().chain(source).chain(&b"\n}"[..]);
        let is_read = log::read(request, keep, found)?;
        return is_read.ok_or(ImportError::NoStream("a list of messages that is cut short or damaged".into()));
    }
    let whole = Cursor::new(&start).chain(source);
    if !is_log(&start) {
        return stream::read(whole, keep, found);
    }
    if log::read(whole, keep, found)? {
        return Ok(());
    }
    // The stream reader says what else the file looks like, and quotes it.
    Redactor::new(log::survey(&start).secrets.known()).finish(&mut start);
    stream::read(start.as_slice(), keep, found)
}

/// Where the list begins, past any prompt on top, if the file is only a request's messages.
fn history_start(start: &[u8]) -> Option<usize> {
    let item = memchr::memchr(b'{', start)?;
    let above = start[..item].trim_ascii_end().strip_suffix(b"[")?;
    let is_first_on_line = above.rsplit(|byte| *byte == b'\n').next()?.trim_ascii().is_empty();
    let first = serde_json::Deserializer::from_slice(&start[item..]).into_iter::<Fields>().next()?.ok()?;
    (is_first_on_line && first.contains_key("role") && !first.contains_key("stop_reason")).then_some(above.len())
}

fn is_log(start: &[u8]) -> bool {
    let mut plain = Pipeline::default();
    plain.push(start, 0);
    let is_all = start.len() < START_BYTES;
    match plain.container() {
        Some(Container::Binary) => return false,
        _ if plain.looks_like().is_some() => return true,
        // Its first value is a long one, and may be a request.
        Some(Container::Json) if plain.dialect().is_none() && !is_all => return true,
        _ => {}
    }
    let kinds = plain.log().iter().map(|event| event.kind);
    let known = kinds.filter(|kind| !matches!(kind, FrameKind::Unknown | FrameKind::Unreadable)).count();
    let starts_plainly = ["data:", "event:", "{", "["].iter().any(|word| start.starts_with(word.as_bytes()));
    let has_ellipsis = || ["...", "…"].iter().any(|dots| memchr::memmem::find(start, dots.as_bytes()).is_some());
    let is_unfinished = plain.is_inside_event();
    // A dump has neither the records of a structured log, nor unknown events that name no type.
    let has_other_lines = plain.container() != Some(Container::Sse)
        && plain.log().iter().any(|event| {
            let json = || {
                String::from_utf8_lossy(
                    start.get(event.span.start as usize..event.span.end as usize).unwrap_or_default(),
                )
            };
            match event.kind {
                FrameKind::Unknown => !json().contains("\"type\""),
                FrameKind::Error => log::is_log_record(&json()),
                _ => false,
            }
        });
    let is_clean = known > 0 && known == plain.log().len() && starts_plainly && !(is_all && is_unfinished);
    if has_other_lines || is_clean && !has_ellipsis() {
        return has_other_lines;
    }
    let survey = log::survey(start);
    let may_echo_key = plain.reply().error.is_some() && !survey.secrets.known().is_empty();
    survey.entries > known + usize::from(is_unfinished) || survey.has_omission || may_echo_key
}
