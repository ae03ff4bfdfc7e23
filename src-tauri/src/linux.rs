//! Defaults for WebKitGTK and for the C library. A variable that the user has set is left alone.

use std::path::Path;

const PLAIN_RENDERER: &str = "WEBKIT_DISABLE_DMABUF_RENDERER";

/// Must be the first thing that `main` does.
#[allow(unsafe_code)]
pub fn configure() {
    if needs_plain_renderer(|path| Path::new(path).exists()) && std::env::var_os(PLAIN_RENDERER).is_none() {
        // SAFETY: there is no other thread to race with yet.
        unsafe { std::env::set_var(PLAIN_RENDERER, "1") };
    }
    // Otherwise each thread that has ever run a command keeps megabytes of freed memory for itself.
    // SAFETY: it only sets a number.
    #[cfg(target_env = "gnu")]
    let _ = unsafe { libc::mallopt(libc::M_ARENA_MAX, 2) };
}

/// Tauri panics where there is none, and only GTK can tell whether one that is named can be used.
pub fn has_display() -> bool {
    gtk::init().is_ok()
}

/// The DMA-BUF renderer draws nothing on NVIDIA's drivers, and with no GPU at all it emulates one at a fraction of the
/// frame rate.
fn needs_plain_renderer(exists: impl Fn(&str) -> bool) -> bool {
    exists("/sys/module/nvidia") || !exists("/dev/dri")
}

#[cfg(test)]
mod tests {
    use super::needs_plain_renderer;

    #[test]
    fn only_nvidias_driver_and_no_gpu_get_the_plain_renderer() {
        assert!(needs_plain_renderer(|_| true));
        assert!(needs_plain_renderer(|_| false));
        assert!(!needs_plain_renderer(|path| path == "/dev/dri"));
    }
}
