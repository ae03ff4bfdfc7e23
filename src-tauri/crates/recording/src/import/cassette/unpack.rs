//! Undoes a body's compression. The bytes decide, since a header may name an encoding that the recorder has undone,
//! and a filter may have dropped the header of one that it has not.

use std::io;

use blockstop_wire::frame::has_prelude;
use blockstop_wire::limits;

use crate::decompress::Decompressor;

/// A file's bodies may unpack to this much, and to so many times their own length.
const SPARE_BYTES: usize = 64 << 20;
const RATIO: usize = 200;
/// A proxy may have compressed what was compressed already.
const MOST_LAYERS: usize = 3;

pub struct Unpacker {
    /// How much more the file may unpack to.
    allowance: usize,
}

enum Failure {
    TooLarge,
    Damaged,
}

impl Default for Unpacker {
    fn default() -> Self {
        Self { allowance: SPARE_BYTES }
    }
}

impl Unpacker {
    /// `None` if it is not compressed. `claimed` is its `content-encoding`, and an error follows "because".
    pub fn unpack(&mut self, body: &[u8], claimed: &str) -> Result<Option<Vec<u8>>, &'static str> {
        self.allowance = self.allowance.saturating_add(body.len().saturating_mul(RATIO));
        let mut plain: Option<Vec<u8>> = None;
        for _ in 0..MOST_LAYERS {
            match self.unpack_layer(plain.as_deref().unwrap_or(body), claimed)? {
                Some(inner) => plain = Some(inner),
                None => break,
            }
        }
        Ok(plain)
    }

    fn unpack_layer(&mut self, body: &[u8], claimed: &str) -> Result<Option<Vec<u8>>, &'static str> {
        let (encoding, is_certain) = match body {
            [0x1f, 0x8b, ..] => ("gzip", true),
            [0x1f, 0xef, 0xbf, 0xbd, ..] => return Err("its gzip bytes were saved as text, which destroyed them"),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => ("zstd", true),
            _ if has_prelude(body) || starts_as_text(body) => return Ok(None),
            [method @ (0x08..=0x78), flags, ..]
                if method & 15 == 8 && u16::from_be_bytes([*method, *flags]) % 31 == 0 =>
            {
                ("deflate", false)
            }
            // These two have no signature.
            _ if claimed.contains("deflate") => ("deflate-raw", false),
            _ => ("br", false),
        };
        match self.decompress(body, encoding) {
            Ok(plain) => Ok(Some(plain)),
            Err(Failure::TooLarge) => Err("it unpacks to far more than its own size"),
            Err(Failure::Damaged) if is_certain => Err("its compressed bytes are damaged"),
            Err(Failure::Damaged) => Ok(None),
        }
    }

    /// A body that breaks off gives what it holds, as it did to the client.
    fn decompress(&mut self, body: &[u8], encoding: &str) -> Result<Vec<u8>, Failure> {
        let (mut plain, most) = (Vec::new(), self.allowance.min(limits::RESPONSE_BYTES));
        let done = Decompressor::named(encoding.as_bytes()).and_then(|mut decompressor| {
            decompressor.push(body.to_vec().into(), |part| {
                plain.extend_from_slice(&part);
                if plain.len() > most { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
            })
        });
        self.allowance = self.allowance.saturating_sub(plain.len());
        match done {
            Err(_) if plain.len() > most => Err(Failure::TooLarge),
            Ok(()) if !plain.is_empty() || encoding == "gzip" => Ok(plain),
            _ => Err(Failure::Damaged),
        }
    }
}

/// Text may be damaged further on, and is then still no brotli.
fn starts_as_text(body: &[u8]) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    body.iter().take(16).all(is_plain) || str::from_utf8(body).is_ok()
}
