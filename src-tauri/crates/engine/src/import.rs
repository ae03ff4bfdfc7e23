//! Reads a saved stream through the same pipeline as a live one. It runs nothing and stores nothing.

use std::io::{self, Read};

use blockstop_wire::Pipeline;
use blockstop_wire::pipeline::Decoded;
use encoding_rs_io::DecodeReaderBytesBuilder;

pub const FILE_BYTES: u64 = 2 << 30;

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("it cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("it is larger than the limit of 2 GiB")]
    TooLarge,
    #[error("it is not a model's response; it looks like {0}")]
    NoStream(String),
}

/// Hands over each response as soon as it is whole, so that memory follows the largest one.
pub fn read(source: impl Read, mut found: impl FnMut(Decoded)) -> Result<(), ImportError> {
    let mut source = source.take(FILE_BYTES + 1);
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(&mut source);
    let mut pipeline = Pipeline::splitting();
    let mut buffer = vec![0; 64 << 10];
    while pipeline.reply().refused.is_none() {
        match text.read(&mut buffer)? {
            0 => break,
            length => pipeline.push(&buffer[..length], 0),
        }
        pipeline.take_earlier().into_iter().for_each(&mut found);
    }
    if source.limit() == 0 {
        return Err(ImportError::TooLarge);
    }
    pipeline.into_last().map(found).map_err(ImportError::NoStream)
}
