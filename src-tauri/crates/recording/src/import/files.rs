//! The files that some paths stand for, read one after another with a running count of bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::error::ImportError;
use super::imported::{Keep, OnImported};
use super::recognise::{FileKind, recognise};
use super::{bundle, cassette, har, text, transcript};

pub const FILE_BYTES: u64 = 2 << 30;

pub struct ImportFiles {
    pub files: Vec<ImportFile>,
    pub bytes: u64,
}

pub struct ImportFile {
    pub path: PathBuf,
    /// Why it cannot be read, if that is known already.
    error: Option<io::Error>,
}

impl From<PathBuf> for ImportFile {
    fn from(path: PathBuf) -> Self {
        Self { path, error: None }
    }
}

impl ImportFiles {
    /// A folder means its files at any depth, by name, without the hidden ones. `-` is standard input.
    pub fn list(given: &[PathBuf]) -> Self {
        let mut files: Vec<ImportFile> = Vec::new();
        for path in given {
            if path == Path::new("-") || !path.is_dir() {
                files.push(path.clone().into());
                continue;
            }
            let before = files.len();
            let walk = WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
            for entry in walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
                match entry {
                    Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path().into()),
                    Ok(_) => {}
                    Err(error) => files
                        .push(ImportFile { path: error.path().unwrap_or(path).to_owned(), error: Some(error.into()) }),
                }
            }
            if files.len() == before {
                files.push(ImportFile { path: path.clone(), error: Some(io::Error::other("the folder has no files")) });
            }
        }
        Self { bytes: files.iter().filter_map(|file| Some(file.path.metadata().ok()?.len())).sum(), files }
    }

    /// `advanced` is told of each further stretch of bytes.
    pub fn read(
        ImportFile { path, error }: ImportFile,
        keep: Keep,
        advanced: &dyn Fn(u64),
        found: OnImported,
    ) -> Result<(), ImportError> {
        if let Some(error) = error {
            return Err(error.into());
        }
        if path == Path::new("-") {
            return read_responses(io::stdin().lock(), keep, found);
        }
        let file = File::open(path)?;
        if file.metadata()?.len() > FILE_BYTES {
            return Err(ImportError::TooLarge);
        }
        read_responses(Counted { file, advanced }, keep, found)
    }
}

struct Counted<'a> {
    file: File,
    advanced: &'a dyn Fn(u64),
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).inspect(|length| (self.advanced)(*length as u64))
    }
}

pub fn read_responses(source: impl Read, keep: Keep, found: OnImported) -> Result<(), ImportError> {
    let mut source = source.take(FILE_BYTES + 1);
    let read = match recognise(&mut source)? {
        (FileKind::Har, text) => har::read(text, keep, found),
        (FileKind::Cassette { start }, text) => cassette::read(text, start, keep, found),
        (FileKind::Transcript(agent), text) => transcript::read(agent, text, keep, found),
        (FileKind::Bundle, text) => bundle::read(text, keep, found),
        (FileKind::Conversation, _) => {
            Err(ImportError::NoStream("an exported conversation, which the window imports".into()))
        }
        (FileKind::Stream, text) => text::read(text, keep, found),
    };
    if source.limit() == 0 { Err(ImportError::TooLarge) } else { read }
}
