//! The folder that the tools work in. Every file is opened through `cap-std`, so neither `..` nor a
//! link leads outside it.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use blockstop_recording::redact::secrets::Secrets;
use blockstop_wire::words::{count, excerpt};
use cap_std::fs::{Dir, Metadata};
use cap_std::time::SystemTime;
use cap_tempfile::TempFile;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use ignore::{DirEntry, WalkBuilder};
use parking_lot::Mutex;

use crate::error::Result;

/// The largest file that an approval is compared with.
const DIFF_BYTES: usize = 8 << 20;
/// Listing a folder and reading its ignore files costs more than reading a file, so calls that come together share that.
const LISTING_LIFE: Duration = Duration::from_millis(100);

/// Why a built-in tool gave no answer.
pub enum ToolError {
    Failed(String),
    /// The path is hidden or git-ignored, and the call was not approved.
    Private,
}

impl From<String> for ToolError {
    fn from(why: String) -> Self {
        Self::Failed(why)
    }
}

/// The file that a write would replace.
#[derive(Clone, Debug, PartialEq)]
pub struct WriteTarget {
    /// Relative to the folder, with every link followed.
    pub path: PathBuf,
    pub content: FileContent,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FileContent {
    /// Empty if there is no file.
    Text(Arc<str>),
    /// It is binary, or too large to show.
    Unshown { bytes: u64, modified: Option<SystemTime> },
}

pub struct Folder {
    root: PathBuf,
    dir: Dir,
    secrets: Arc<Secrets>,
    /// What was public in each folder when it was last listed.
    listings: Mutex<HashMap<PathBuf, (Instant, HashSet<PathBuf>)>>,
}

impl Folder {
    pub fn open(root: &Path, secrets: Arc<Secrets>) -> io::Result<Self> {
        let dir = Dir::open_ambient_dir(root, cap_std::ambient_authority())?;
        Ok(Self { root: root.to_owned(), dir, secrets, listings: Mutex::default() })
    }

    /// What is neither hidden nor git-ignored, relative to the folder, as far as `wanted` leads.
    /// This is the one definition of what may be read without asking. Links are not followed.
    pub fn public(
        &self,
        wanted: impl Fn(&Path) -> bool + Send + Sync + 'static,
    ) -> impl Iterator<Item = (PathBuf, DirEntry)> {
        // Outside a repository its own ignore files still count, but those of its parents do not.
        let in_repository = self.root.ancestors().any(|folder| folder.join(".git").exists());
        let root = self.root.clone();
        let mut walk = WalkBuilder::new(&self.root);
        walk.ignore(false).require_git(in_repository).parents(in_repository).filter_entry(move |entry| {
            // An ignore file can let a hidden file back in, which must not make it public.
            !entry.file_name().as_encoded_bytes().starts_with(b".")
                && entry.path().strip_prefix(&root).is_ok_and(&wanted)
        });
        walk.build().flatten().filter_map(|entry| Some((entry.path().strip_prefix(&self.root).ok()?.to_owned(), entry)))
    }

    /// Judges a link by what it points to.
    pub fn check_access(&self, path: &str, approved: bool) -> Result<PathBuf, ToolError> {
        let real = self.real(self.relative(path)).map_err(|error| explain(path, &error))?;
        if approved || self.is_public(&real) { Ok(real) } else { Err(ToolError::Private) }
    }

    fn is_public(&self, real: &Path) -> bool {
        let parent = real.parent().unwrap_or(real);
        let mut listings = self.listings.lock();
        listings.retain(|_, (listed, _)| listed.elapsed() < LISTING_LIFE);
        if listings.get(parent).is_some_and(|(_, public)| public.contains(real)) {
            return true;
        }
        let public = self.public_in(parent);
        let is_public = public.contains(real);
        listings.insert(parent.to_owned(), (Instant::now(), public));
        is_public
    }

    /// With the folders that lead to it.
    fn public_in(&self, folder: &Path) -> HashSet<PathBuf> {
        let folder = folder.to_owned();
        let near = self.public(move |entry| folder.starts_with(entry) || entry.parent() == Some(&folder));
        near.map(|(entry, _)| entry).collect()
    }

    /// At most `most` bytes of a file, in the encoding that its byte-order mark names, else UTF-8. Keys are masked
    /// here, before a search can cut one in two.
    pub fn read_text(&self, path: &str, most: usize) -> Result<String, String> {
        let read = || {
            // Opening a pipe would wait for ever.
            if !self.dir.metadata(self.relative(path))?.is_file() {
                return Err(io::Error::other("it is not a file"));
            }
            let mut bytes = Vec::new();
            self.dir.open(self.relative(path))?.take(most as u64).read_to_end(&mut bytes)?;
            let (text, _, lossy) = UTF_8.decode(&bytes);
            // Stopping at `most` may have split the last character.
            let text = text.strip_suffix(char::REPLACEMENT_CHARACTER).filter(|_| bytes.len() == most).unwrap_or(&text);
            if text.contains('\0') || lossy && text.contains(char::REPLACEMENT_CHARACTER) {
                return Err(io::Error::other("it is binary, or text in an encoding other than UTF-8"));
            }
            Ok(self.secrets.mask(text.to_owned()))
        };
        read().map_err(|error| explain(path, &error))
    }

    /// Where a path leads if that is not where it seems to. It need not exist yet, but it must stay in the folder.
    pub fn behind_links(&self, path: &str) -> Result<Option<PathBuf>, String> {
        let real = self.resolve(path).map_err(|error| explain(path, &error))?;
        Ok((real != plain(self.relative(path))).then_some(real))
    }

    /// What writing to a path would replace, or why that would be refused.
    pub fn target(&self, path: &str) -> Result<WriteTarget, String> {
        let (real, old) = self.writable(path).map_err(|error| unwritten(path, &error))?;
        let content = match old {
            None => FileContent::Text("".into()),
            Some(old)
                if old.len() < DIFF_BYTES as u64
                    && let Ok(text) = self.read_text(path, DIFF_BYTES) =>
            {
                FileContent::Text(text.into())
            }
            Some(old) => FileContent::Unshown { bytes: old.len(), modified: old.modified().ok() },
        };
        Ok(WriteTarget { path: real, content })
    }

    /// Once approved, it shows hidden and ignored entries too.
    pub fn list(&self, path: &str, approved: bool) -> Result<String, ToolError> {
        let real = self.check_access(path, approved)?;
        let public = self.public_in(&real);
        let entries = self.dir.read_dir(Path::new(".").join(&real)).map_err(|error| explain(path, &error))?;
        let (shown, private): (Vec<_>, Vec<_>) =
            entries.flatten().partition(|entry| approved || public.contains(&real.join(entry.file_name())));
        let mut lines: Vec<_> = shown.iter().map(describe).collect();
        lines.sort();
        lines.extend(
            (!private.is_empty())
                .then(|| format!("({} hidden or git-ignored, not shown)", count(private.len(), "item"))),
        );
        Ok(if lines.is_empty() { "The folder is empty.".into() } else { lines.join("\n") })
    }

    /// The file is whole or untouched, whenever the program stops. It keeps its mode, its encoding and its byte-order
    /// mark. Returns its new size.
    pub fn write(&self, path: &str, content: &str) -> Result<usize, String> {
        // It may be an ignore file.
        self.listings.lock().clear();
        let write = || {
            let (real, old) = self.writable(path)?;
            let parent = Path::new(".").join(real.parent().unwrap_or(Path::new("")));
            self.dir.create_dir_all(&parent)?;
            let parent = self.dir.open_dir(&parent)?;
            let (mut file, mut start) = (TempFile::new(&parent)?, Vec::new());
            if let Some(old) = old {
                file.as_file().set_permissions(old.permissions())?;
                self.dir.open(&real)?.take(3).read_to_end(&mut start)?;
            }
            let bytes = encoded(content, Encoding::for_bom(&start).map(|(encoding, _)| encoding));
            file.write_all(&bytes)?;
            file.as_file().sync_all()?;
            file.replace(real.file_name().unwrap_or_default()).map(|()| bytes.len())
        };
        write().map_err(|error| unwritten(path, &error))
    }

    /// Where a path leads, and the file that is there, if one may be written in its place.
    fn writable(&self, path: &str) -> io::Result<(PathBuf, Option<Metadata>)> {
        let real = self.resolve(path)?;
        if real.is_empty() || path.ends_with('/') {
            return Err(io::Error::other("it names no file"));
        }
        match self.dir.metadata(&real) {
            Ok(old) if !old.is_file() => Err(io::Error::other("it is not a file")),
            Ok(old) if old.permissions().readonly() => Err(io::Error::other("it is read-only")),
            Ok(old) => Ok((real, Some(old))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok((real, None)),
            Err(error) => Err(error),
        }
    }

    /// Follows the links in as much of a path as exists.
    fn resolve(&self, path: &str) -> io::Result<PathBuf> {
        let (mut known, mut missing) = (self.relative(path), Vec::new());
        loop {
            let error = match self.real(known) {
                Ok(real) => return Ok(real.components().chain(missing.into_iter().rev()).collect()),
                Err(error) if error.kind() == io::ErrorKind::NotFound => error,
                Err(error) => return Err(error),
            };
            if self.dir.symlink_metadata(known).is_ok() {
                return Err(io::Error::other("it leads through a link to something that does not exist"));
            }
            let mut parts = known.components();
            let Some(name @ Component::Normal(_)) = parts.next_back() else { return Err(error) };
            missing.push(name);
            known = parts.as_path();
        }
    }

    fn real(&self, path: &Path) -> io::Result<PathBuf> {
        self.dir.canonicalize(Path::new(".").join(path)).map(|real| plain(&real))
    }

    /// Models often repeat an absolute path that lies inside the folder.
    fn relative<'a>(&self, path: &'a str) -> &'a Path {
        let path = Path::new(path).strip_prefix(&self.root).unwrap_or(Path::new(path));
        if path.is_empty() { Path::new(".") } else { path }
    }
}

fn plain(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

/// In the encoding that a file's byte-order mark named, and with that mark.
fn encoded(content: &str, marked: Option<&Encoding>) -> Vec<u8> {
    let Some(encoding) = marked else { return content.into() };
    let text = format!("\u{feff}{}", content.trim_prefix('\u{feff}'));
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.into()
    }
}

fn unwritten(path: &str, error: &io::Error) -> String {
    format!("{} Nothing was written.", explain(path, error))
}

fn describe(entry: &cap_std::fs::DirEntry) -> String {
    let name = entry.file_name().to_string_lossy().into_owned();
    match entry.metadata() {
        Ok(found) if found.is_dir() => format!("{name}/"),
        Ok(found) if found.is_file() => format!("{name} ({})", count(found.len() as usize, "byte")),
        _ => name,
    }
}

fn explain(path: &str, error: &io::Error) -> String {
    let cause = match error.kind() {
        io::ErrorKind::NotFound => "it does not exist".into(),
        // This is how `cap-std` refuses an escape; the system's own refusals have a code.
        io::ErrorKind::PermissionDenied if error.raw_os_error().is_none() => {
            "it leads outside the user's folder".into()
        }
        _ => error.to_string(),
    };
    format!("The path \"{}\" cannot be used: {cause}.", excerpt(path, 200))
}
