//! Reads saved responses through the same pipeline as live ones. It runs nothing and contacts nothing.
//!
//! Each response is handed over as soon as it is whole, so memory follows the largest one, not the file.

mod files;
mod har;
mod stream;

use std::io::{self, Read};

use blockstop_wire::pipeline::Decoded;
use encoding_rs_io::DecodeReaderBytesBuilder;

pub use files::Files;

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
}

pub struct Imported {
    pub decoded: Decoded,
    /// Its position in a HAR file, from 0.
    pub entry: Option<usize>,
    /// The recording without credentials, and the request's body if the file had it.
    pub(crate) kept: Option<(Recording, String)>,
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
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&mut source);
    let mut start = Vec::new();
    text.by_ref().take(256).read_to_end(&mut start)?;
    let all = start.as_slice().chain(text);
    let read = if har::starts(&start) { har::read(all, keep, found) } else { stream::read(all, keep, found) };
    if source.limit() == 0 { Err(ImportError::TooLarge) } else { read }
}
