//! Files that go with a message or a result, and how large each API lets them be.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::words::count;

/// Its bytes are kept apart from history, under their digest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Attachment {
    pub name: String,
    /// `image/png`, `image/jpeg`, `image/gif`, `image/webp`, [`PDF`] or [`TEXT`].
    pub media_type: String,
    pub digest: String,
    pub bytes: usize,
    /// An image's longer side, in pixels.
    #[serde(default)]
    pub side: usize,
}

pub const PDF: &str = "application/pdf";
pub const TEXT: &str = "text/plain";

/// By digest: a text file's text, and any other's base64.
pub type Contents = HashMap<String, Arc<str>>;

/// Sizes are those of the files, before base64.
#[derive(Clone, Copy)]
pub struct MediaLimits {
    pub image_bytes: usize,
    pub image_side: usize,
    pub pdf_bytes: usize,
    /// Of one message.
    pub images: usize,
    pub pdfs: usize,
    /// Of one request.
    pub total_bytes: usize,
}

impl Attachment {
    pub fn is_image(&self) -> bool {
        self.media_type.starts_with("image/")
    }

    pub fn is_text(&self) -> bool {
        self.media_type == TEXT
    }

    pub fn data_url(&self, base64: &str) -> String {
        format!("data:{};base64,{base64}", self.media_type)
    }
}

impl MediaLimits {
    /// Why these cannot go in one message, to follow "takes".
    pub fn refusal(&self, files: &[Attachment]) -> Option<String> {
        let images = files.iter().filter(|file| file.is_image());
        let pdfs = files.iter().filter(|file| file.media_type == PDF);
        Some(if let Some(file) = images.clone().find(|file| file.bytes > self.image_bytes) {
            format!("images of up to {}, and {} has {}", megabytes(self.image_bytes), file.name, megabytes(file.bytes))
        } else if let Some(file) = images.clone().find(|file| file.side > self.image_side) {
            format!("images of up to {} a side, and {} has {}", count(self.image_side, "pixel"), file.name, file.side)
        } else if let Some(file) = pdfs.clone().find(|_| self.pdfs == 0) {
            format!("no PDFs, and {} is one", file.name)
        } else if let Some(file) = pdfs.clone().find(|file| file.bytes > self.pdf_bytes) {
            format!("PDFs of up to {}, and {} has {}", megabytes(self.pdf_bytes), file.name, megabytes(file.bytes))
        } else if images.count() > self.images {
            format!("up to {} in a message", count(self.images, "image"))
        } else if pdfs.count() > self.pdfs {
            format!("up to {} in a message", count(self.pdfs, "PDF"))
        } else if files.iter().map(|file| file.bytes).sum::<usize>() > self.total_bytes {
            self.total()
        } else {
            return None;
        })
    }

    pub(crate) fn total(&self) -> String {
        format!("up to {} of files in a request", megabytes(self.total_bytes))
    }
}

fn megabytes(bytes: usize) -> String {
    format!("{} MB", (bytes / 10_000) as f64 / 100.0)
}
