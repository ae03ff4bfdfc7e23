//! Undoes a body's `content-encoding` chunk by chunk, so that the copy can be read and searched for keys.

use std::io::{self, Write};
use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderMap, header};
use parking_lot::Mutex;

pub struct Decompressor {
    /// `None` for a body that is not compressed.
    decoder: Option<Box<dyn Write + Send>>,
    output: Output,
}

/// With how many more bytes it will take, since a small body can unpack to any size.
#[derive(Clone)]
struct Output(Arc<Mutex<(Vec<u8>, usize)>>);

impl Decompressor {
    pub fn of(headers: &HeaderMap, most: usize) -> io::Result<Self> {
        let output = Output(Arc::new(Mutex::new((Vec::new(), most))));
        let encoding = headers.get(header::CONTENT_ENCODING).map(|name| name.as_bytes().to_ascii_lowercase());
        let decoder: Option<Box<dyn Write + Send>> = match encoding.unwrap_or_default().trim_ascii() {
            b"" | b"identity" => None,
            b"gzip" | b"x-gzip" => Some(Box::new(flate2::write::MultiGzDecoder::new(output.clone()))),
            b"deflate" => Some(Box::new(flate2::write::ZlibDecoder::new(output.clone()))),
            b"br" => Some(Box::new(brotli_decompressor::DecompressorWriter::new(output.clone(), 16 << 10))),
            b"zstd" => Some(Box::new(zstd::stream::write::Decoder::new(output.clone())?)),
            other => {
                return Err(io::Error::other(format!("its encoding, {}, is not a known one", other.escape_ascii())));
            }
        };
        Ok(Self { decoder, output })
    }

    pub fn push(&mut self, bytes: Bytes) -> io::Result<Bytes> {
        let Some(decoder) = &mut self.decoder else { return self.output.take_room(bytes.len()).map(|()| bytes) };
        decoder.write_all(&bytes)?;
        decoder.flush()?;
        Ok(std::mem::take(&mut self.output.0.lock().0).into())
    }
}

impl Output {
    fn take_room(&self, bytes: usize) -> io::Result<()> {
        let room = &mut self.0.lock().1;
        *room = room.checked_sub(bytes).ok_or_else(|| io::Error::other("it is larger than the limit"))?;
        Ok(())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.take_room(bytes.len())?;
        self.0.lock().0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
