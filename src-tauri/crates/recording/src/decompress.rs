//! Undoes a body's `content-encoding` chunk by chunk, so that the copy can be read and searched for keys.

use std::io::{self, Write};
use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderMap, header};
use parking_lot::Mutex;

/// A few bytes can unpack to any size, so they go in a little at a time and come out in parts.
const INPUT_BYTES: usize = 64;
const PART_BYTES: usize = 1 << 20;

pub struct Decompressor {
    /// `None` for a body that is not compressed.
    decoder: Option<Box<dyn Write + Send>>,
    output: Output,
}

#[derive(Clone, Default)]
struct Output(Arc<Mutex<Vec<u8>>>);

impl Decompressor {
    pub fn of(headers: &HeaderMap) -> io::Result<Self> {
        Self::named(headers.get(header::CONTENT_ENCODING).map_or_default(|name| name.as_bytes()))
    }

    pub fn named(encoding: &[u8]) -> io::Result<Self> {
        let output = Output::default();
        let decoder: Option<Box<dyn Write + Send>> = match encoding.to_ascii_lowercase().trim_ascii() {
            b"" | b"identity" => None,
            b"gzip" | b"x-gzip" => Some(Box::new(flate2::write::MultiGzDecoder::new(output.clone()))),
            b"deflate" => Some(Box::new(flate2::write::ZlibDecoder::new(output.clone()))),
            b"deflate-raw" => Some(Box::new(flate2::write::DeflateDecoder::new(output.clone()))),
            b"br" => Some(Box::new(brotli_decompressor::DecompressorWriter::new(output.clone(), 16 << 10))),
            b"zstd" => Some(Box::new(zstd::stream::write::Decoder::new(output.clone())?)),
            other => {
                return Err(io::Error::other(format!("its encoding, {}, is not a known one", other.escape_ascii())));
            }
        };
        Ok(Self { decoder, output })
    }

    /// An error from `take` ends it.
    pub fn push(&mut self, bytes: Bytes, mut take: impl FnMut(Bytes) -> io::Result<()>) -> io::Result<()> {
        let Some(decoder) = &mut self.decoder else { return take(bytes) };
        for input in bytes.chunks(INPUT_BYTES) {
            decoder.write_all(input)?;
            if self.output.0.lock().len() >= PART_BYTES {
                self.output.hand_over(&mut take)?;
            }
        }
        decoder.flush()?;
        self.output.hand_over(&mut take)
    }
}

impl Output {
    fn hand_over(&self, take: &mut impl FnMut(Bytes) -> io::Result<()>) -> io::Result<()> {
        let mut plain = Bytes::from(std::mem::take(&mut *self.0.lock()));
        while plain.len() > PART_BYTES {
            take(plain.split_to(PART_BYTES))?;
        }
        take(plain)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
