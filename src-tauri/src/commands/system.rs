//! The system's own dialogs and browser. The page never names a file to write: only a dialog does.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use blockstop_engine::Error;
use blockstop_engine::untrusted::is_safe_link;
use tauri::{WebviewWindow, command};
use tauri_plugin_dialog::DialogExt;

use super::{Answer, App, Problem};
use crate::menu::{ITEMS, Item};

#[command]
pub async fn pick_folder(window: WebviewWindow) -> Answer<Option<PathBuf>> {
    let dialog = window.dialog().file().set_parent(&window).set_title("Pick the folder that the tools work in");
    let picked = tokio::task::spawn_blocking(|| dialog.blocking_pick_folder()).await?;
    Ok(picked.map(|folder| folder.into_path()).transpose()?)
}

#[command]
pub async fn pick_files(window: WebviewWindow, title: String) -> Answer<Vec<PathBuf>> {
    let dialog = window.dialog().file().set_parent(&window).set_title(title);
    let picked = tokio::task::spawn_blocking(|| dialog.blocking_pick_files()).await?;
    Ok(picked.into_iter().flatten().map(|file| file.into_path()).collect::<Result<_, _>>()?)
}

/// The menus' commands, and the files that this start was given, which are handed over once.
#[command]
pub async fn start(app: App<'_>) -> Answer<(&'static [Item], Vec<PathBuf>)> {
    Ok((ITEMS, std::mem::take(&mut *app.files.lock().await)))
}

#[command]
pub async fn open_link(link: String) -> Answer<()> {
    if !is_safe_link(&link) {
        return Err(Problem("Only web and mail links are opened.".into()));
    }
    Ok(open::that_detached(link)?)
}

/// Asks where to save, and replaces that file only once all of it is written.
pub async fn save(
    window: &WebviewWindow,
    name: &str,
    write: impl FnOnce(&mut dyn Write) -> blockstop_engine::Result<()>,
) -> Answer<()> {
    let name = name.replace(|char: char| !char.is_alphanumeric() && !" ._-".contains(char), "");
    let dialog = window.dialog().file().set_parent(window).set_file_name(name);
    let Some(picked) = tokio::task::spawn_blocking(|| dialog.blocking_save_file()).await? else { return Ok(()) };
    let path = picked.into_path()?;
    Ok(tokio::task::block_in_place(|| {
        let mut file =
            tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new("."))).map_err(Error::Export)?;
        let mut out = BufWriter::new(file.as_file_mut());
        write(&mut out)?;
        out.flush().map_err(Error::Export)?;
        drop(out);
        file.persist(&path).map(drop).map_err(|failed| Error::Export(failed.error))
    })?)
}
