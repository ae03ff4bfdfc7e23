//! The body of a request to one of our own ports.

use std::io;

use blockstop_recording::decompress::Decompressor;
use blockstop_wire::words::into_text;
use futures_util::StreamExt;
use http::HeaderMap;
use http_body_util::BodyExt;
use hyper::body::Incoming;

/// The largest that is read or recorded.
pub const REQUEST_BYTES: usize = 64 << 20;
pub const TOO_LARGE: &str = "it is larger than the limit";

/// `None` if it broke off, is too large or cannot be decompressed. It is read to its end even so, since closing a
/// socket with a request still unread would reset it, and lose bytes of the answer.
pub async fn read(headers: &HeaderMap, body: Incoming) -> Option<String> {
    let whole = body.into_data_stream().fold(Some(Vec::new()), async |kept, chunk| {
        let (mut kept, chunk) = (kept?, chunk.ok()?);
        kept.extend_from_slice(&chunk);
        Some(kept).filter(|kept| kept.len() <= REQUEST_BYTES)
    });
    plain_body(headers, whole.await?).ok().map(into_text)
}

/// Without its `content-encoding`.
pub fn plain_body(headers: &HeaderMap, body: Vec<u8>) -> io::Result<Vec<u8>> {
    let mut plain = Vec::new();
    Decompressor::of(headers)?.push(body.into(), |part| {
        if plain.len() + part.len() > REQUEST_BYTES {
            return Err(io::Error::other(TOO_LARGE));
        }
        if plain.is_empty() {
            plain = part.into();
        } else {
            plain.extend_from_slice(&part);
        }
        Ok(())
    })?;
    Ok(plain)
}
