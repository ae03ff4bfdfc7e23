//! What kind of file an attachment is, and whether any API could take it.

use std::io::Read;
use std::path::Path;

use blockstop_wire::media::{Attachment, PDF, TEXT};
use blockstop_wire::words::excerpt;
use imagesize::ImageType;
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};

/// No API takes a larger file.
const FILE_BYTES: usize = 32_000_000;
/// About 500,000 tokens.
const TEXT_BYTES: usize = 2_000_000;
const PDF_START: &[u8] = b"%PDF-";

/// Goes by a file's content, never by its name.
pub fn identify(name: &str, bytes: Vec<u8>) -> Result<(Attachment, Vec<u8>), &'static str> {
    let image = imagesize::image_type(&bytes).ok().and_then(|kind| match kind {
        ImageType::Png => Some("image/png"),
        ImageType::Jpeg => Some("image/jpeg"),
        ImageType::Gif => Some("image/gif"),
        ImageType::Webp => Some("image/webp"),
        _ => None,
    });
    let (media_type, side, bytes) = match image {
        _ if bytes.is_empty() => return Err("it is empty"),
        _ if bytes.len() > FILE_BYTES => return Err("it is larger than 32 MB"),
        Some(kind) => (
            kind,
            imagesize::blob_size(&bytes).map(|size| size.width.max(size.height)).map_err(|_| "the image is damaged")?,
            bytes,
        ),
        None if bytes.starts_with(PDF_START) => (PDF, 0, bytes),
        None => match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, lossy) if lossy || text.contains('\0') => {
                return Err("it is neither a PNG, JPEG, GIF or WebP image, nor a PDF, nor UTF-8 text");
            }
            (text, ..) if text.len() > TEXT_BYTES => return Err("it is more than 2 MB of text"),
            (text, ..) => (TEXT, 0, text.into_owned().into_bytes()),
        },
    };
    let digest = hex::encode(Sha256::digest(&bytes));
    Ok((
        Attachment { name: excerpt(name, 200), media_type: media_type.into(), digest, bytes: bytes.len(), side },
        bytes,
    ))
}

pub fn is_image_or_pdf(bytes: &[u8]) -> bool {
    imagesize::image_type(bytes).is_ok() || bytes.starts_with(PDF_START)
}

pub fn read_file(path: &Path) -> Result<(Attachment, Vec<u8>)> {
    let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
    let mut bytes = Vec::new();
    let read = match path.metadata() {
        Ok(found) if !found.is_file() => Err(std::io::Error::other("it is not a file")),
        _ => std::fs::File::open(path).and_then(|file| file.take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes)),
    };
    let identified =
        read.map_err(|cause| cause.to_string()).and_then(|_| identify(&name, bytes).map_err(str::to_owned));
    identified.map_err(|why| Error::Attachment { name: name.into(), why })
}
