//! The files that some paths stand for, read one after another with a running count of bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{FILE_BYTES, Found, ImportError, Keep};

pub struct Files {
    /// Each with why it cannot be read, if that is known already.
    pub paths: Vec<(PathBuf, Option<io::Error>)>,
    pub bytes: u64,
}

impl Files {
    /// A folder means its files at any depth, by name, without the hidden ones. `-` is standard input.
    pub fn list(given: &[PathBuf]) -> Self {
        let mut paths = Vec::new();
        for path in given {
            if path == Path::new("-") || !path.is_dir() {
                paths.push((path.clone(), None));
                continue;
            }
            let before = paths.len();
            let walk = WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
            for entry in walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
                match entry {
                    Ok(entry) => paths.extend(entry.file_type().is_file().then(|| (entry.into_path(), None))),
                    Err(error) => paths.push((error.path().unwrap_or(path).to_owned(), Some(error.into()))),
                }
            }
            paths.extend(
                (paths.len() == before).then(|| (path.clone(), Some(io::Error::other("the folder has no files")))),
            );
        }
        Self { bytes: paths.iter().filter_map(|(path, _)| Some(path.metadata().ok()?.len())).sum(), paths }
    }

    /// `advanced` is told of each further stretch of bytes.
    pub fn read(
        (path, fault): (PathBuf, Option<io::Error>),
        keep: Keep,
        advanced: &dyn Fn(u64),
        found: Found,
    ) -> Result<(), ImportError> {
        fault.map_or(Ok(()), Err)?;
        if path == Path::new("-") {
            return super::read(io::stdin().lock(), keep, found);
        }
        let file = File::open(path)?;
        if file.metadata()?.len() > FILE_BYTES {
            return Err(ImportError::TooLarge);
        }
        super::read(Counted { file, advanced }, keep, found)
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
