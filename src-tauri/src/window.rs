//! The one window, which only ever shows Blockstop's own page.

use tauri::{App, Manager, WebviewUrl, WebviewWindowBuilder};

use crate::state::Shell;

pub fn open(app: &App) -> tauri::Result<()> {
    // The webview insists on a folder. If ours cannot be used, the window must still open to say so.
    let shell = app.state::<Shell>();
    let engine = tauri::async_runtime::block_on(shell.engine());
    let webview_data = engine.map_or_else(|_| std::env::temp_dir(), |engine| engine.home().join("webview"));
    WebviewWindowBuilder::new(app, "main", WebviewUrl::default())
        .data_directory(webview_data)
        .title("Blockstop")
        .inner_size(1440.0, 900.0)
        .min_inner_size(900.0, 600.0)
        .prevent_overflow()
        .on_navigation(|url| url.scheme() == "tauri" || url.host_str() == Some("tauri.localhost") || tauri::is_dev())
        .build()
        .map(drop)
}

/// WebKitGTK's DMA-BUF renderer draws nothing on NVIDIA's drivers, and with no GPU at all it emulates one
/// at a fraction of the frame rate.
#[allow(unsafe_code)]
pub fn choose_renderer() {
    const SWITCH: &str = "WEBKIT_DISABLE_DMABUF_RENDERER";
    let exists = |path| std::path::Path::new(path).exists();
    if cfg!(target_os = "linux")
        && (exists("/sys/module/nvidia") || !exists("/dev/dri"))
        && std::env::var_os(SWITCH).is_none()
    {
        // SAFETY: this is the first thing that `main` does, so there is no other thread to race with.
        unsafe { std::env::set_var(SWITCH, "1") };
    }
}
