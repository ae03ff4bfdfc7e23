//! The one window, which only ever shows Blockstop's own page.

use std::path::Path;
use std::sync::Arc;

use blockstop_engine::Engine;
use blockstop_engine::window::Theme;
use tauri::plugin::TauriPlugin;
use tauri::{App, Emitter, Manager, WebviewUrl, WebviewWindowBuilder, Wry};
use tauri_plugin_window_state::StateFlags;

/// Keeps the window's size and place in the data folder.
pub fn remembering(home: &Path) -> TauriPlugin<Wry> {
    let kept = StateFlags::SIZE | StateFlags::POSITION | StateFlags::MAXIMIZED;
    tauri_plugin_window_state::Builder::new()
        .with_filename(home.join("webview/window.json").to_string_lossy())
        .with_state_flags(kept)
        .build()
}

/// For the title bar, the menus and the system's dialogs. `None` follows the system.
pub fn frame_theme(theme: Theme) -> Option<tauri::Theme> {
    match theme {
        Theme::System => None,
        Theme::Light => Some(tauri::Theme::Light),
        Theme::Dark => Some(tauri::Theme::Dark),
    }
}

pub fn open(app: &App, engine: Option<Arc<Engine>>) -> tauri::Result<()> {
    crate::menu::install(app.handle())?;
    // The webview insists on a folder.
    let webview_data = engine.as_ref().map_or_else(std::env::temp_dir, |engine| engine.home.join("webview"));
    let appearance = engine.as_ref().and_then(|engine| engine.window.appearance().ok()).unwrap_or_default();
    let window = WebviewWindowBuilder::new(app, "main", WebviewUrl::default())
        .data_directory(webview_data)
        .title("Blockstop")
        .theme(frame_theme(appearance.theme))
        .inner_size(1440.0, 900.0)
        .min_inner_size(900.0, 600.0)
        .prevent_overflow()
        // The page draws its own context menu, whose Paste reads the clipboard.
        .initialization_script_for_all_frames("addEventListener('contextmenu', (event) => event.preventDefault())")
        .enable_clipboard_access()
        .on_navigation(|url| url.scheme() == "tauri" || url.host_str() == Some("tauri.localhost") || tauri::is_dev())
        .build()?;
    let on_open = move |files| {
        let _ = window.unminimize().and_then(|()| window.set_focus()).and_then(|()| window.emit("open", files));
    };
    if let Some(engine) = engine {
        tauri::async_runtime::spawn(engine.external_writes.clone().follow());
        app.manage(engine.window.follow_second_starts(on_open).ok());
    }
    Ok(())
}
