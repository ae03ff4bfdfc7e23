//! What the page can call: any request, and what only a desktop has. The page never names a file to write, since only
//! a dialog does.

use std::path::{Path, PathBuf};

use blockstop_app::error::{AppError, ErrorKind};
use blockstop_app::export::Export;
use blockstop_app::request::dispatch;
use blockstop_engine::error::Error;
use blockstop_engine::window::Theme;
use blockstop_recording::untrusted::is_safe_link;
use blockstop_wire::Json;
use tauri::ipc::{Invoke, Response};
use tauri::{State, WebviewWindow, command};
use tauri_plugin_dialog::DialogExt;
use tokio::task::block_in_place;

use crate::shell::Shell;
use crate::window::frame_theme;

/// A presenter's page is enlarged as far as leaves it this width and height, whatever the screen has.
const PRESENTED_SIZE: (f64, f64) = (1120.0, 660.0);

pub fn handler() -> impl Fn(Invoke) -> bool {
    tauri::generate_handler![request, launch_files, pick_files, pick_folder, save, open_link, present, set_theme]
}

#[command]
async fn request(shell: State<'_, Shell>, request: Json) -> Result<Response, AppError> {
    Ok(Response::new(dispatch(shell.client().await?, &request).await?.text().to_owned()))
}

/// The files that this start was given, which are handed over once.
#[command]
async fn launch_files(shell: State<'_, Shell>) -> Result<Vec<PathBuf>, AppError> {
    Ok(std::mem::take(&mut *shell.files.lock().await))
}

#[command]
async fn pick_files(window: WebviewWindow, title: String) -> Result<Vec<PathBuf>, AppError> {
    let dialog = window.dialog().file().set_parent(&window).set_title(title);
    let picked = block_in_place(|| dialog.blocking_pick_files());
    picked.into_iter().flatten().map(|file| file.into_path().map_err(refused)).collect()
}

#[command]
async fn pick_folder(window: WebviewWindow) -> Result<Option<PathBuf>, AppError> {
    let dialog = window.dialog().file().set_parent(&window).set_title("Pick the folder that the tools work in");
    block_in_place(|| dialog.blocking_pick_folder()).map(|folder| folder.into_path().map_err(refused)).transpose()
}

/// Asks where to save, and replaces that file only once all of it is written. Says whether the user went on.
#[command]
async fn save(shell: State<'_, Shell>, window: WebviewWindow, export: Export) -> Result<bool, AppError> {
    let client = shell.client().await?;
    let dialog = window.dialog().file().set_parent(&window).set_file_name(client.export_name(&export)?);
    block_in_place(|| {
        let Some(picked) = dialog.blocking_save_file() else { return Ok(false) };
        let path = picked.into_path().map_err(refused)?;
        let folder = path.parent().unwrap_or(Path::new("."));
        let mut file = tempfile::NamedTempFile::new_in(folder).map_err(Error::Export)?;
        client.export(&export, file.as_file_mut())?;
        file.persist(&path).map_err(|failed| Error::Export(failed.error))?;
        Ok(true)
    })
}

#[command]
async fn open_link(link: String) -> Result<(), AppError> {
    if !is_safe_link(&link) {
        return Err(refused("Only web and mail links are opened."));
    }
    open::that_detached(link).map_err(refused)
}

#[command]
async fn present(window: WebviewWindow, on: bool) -> Result<(), AppError> {
    set_presenting(&window, on).map_err(refused)
}

#[command]
async fn set_theme(window: WebviewWindow, theme: Theme) -> Result<(), AppError> {
    window.set_theme(frame_theme(theme)).map_err(refused)
}

fn set_presenting(window: &WebviewWindow, on: bool) -> tauri::Result<()> {
    let size = window.current_monitor()?.map(|screen| screen.size().to_logical::<f64>(screen.scale_factor()));
    let zoom = size.map(|size| (size.width / PRESENTED_SIZE.0).min(size.height / PRESENTED_SIZE.1).max(1.0));
    window.set_fullscreen(on)?;
    if on { window.hide_menu() } else { window.show_menu() }?;
    window.set_zoom(zoom.filter(|_| on).unwrap_or(1.0))
}

fn refused(why: impl ToString) -> AppError {
    AppError::new(ErrorKind::Invalid, why)
}
