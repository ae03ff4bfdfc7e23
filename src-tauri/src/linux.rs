//! Defaults for WebKitGTK and for the C library. A variable that the user has set is left alone.

use std::path::Path;

const PLAIN_RENDERER: &str = "WEBKIT_DISABLE_DMABUF_RENDERER";

/// JavaScriptCore sizes its heap by the machine's memory and keeps several compiled forms of hot code. The page is
/// small and only draws, so it can do with less: docs/performance.md has the gain and the price.
const LEAN: [(&str, &str); 3] =
    [("JSC_forceMiniVMMode", "1"), ("JSC_largeHeapSize", "8000000"), ("JSC_useDFGJIT", "0")];

/// Must be the first thing that `main` does.
#[allow(unsafe_code)]
pub fn configure() {
    let plain = needs_plain_renderer(|path| Path::new(path).exists()).then_some((PLAIN_RENDERER, "1"));
    for (name, value) in LEAN.into_iter().chain(plain) {
        if std::env::var_os(name).is_none() {
            // SAFETY: there is no other thread to race with yet.
            unsafe { std::env::set_var(name, value) };
        }
    }
    // Otherwise each thread that has ever run a command keeps megabytes of freed memory for itself.
    // SAFETY: it only sets a number.
    #[cfg(target_env = "gnu")]
    let _ = unsafe { libc::mallopt(libc::M_ARENA_MAX, 2) };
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
    fn nvidias_driver_and_no_gpu_get_the_plain_renderer() {
        assert!(needs_plain_renderer(|_| true));
        assert!(needs_plain_renderer(|_| false));
        assert!(!needs_plain_renderer(|path| path == "/dev/dri"));
    }
}
