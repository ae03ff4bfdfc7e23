//! The desktop shell: one window over the engine. It holds no logic of its own.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod commands;
#[cfg(target_os = "linux")]
mod linux;
mod menu;
mod state;
mod window;

use std::process::ExitCode;

use tauri::async_runtime::block_on;
use tauri::{Manager, RunEvent};

fn main() -> ExitCode {
    #[cfg(target_os = "linux")]
    linux::configure();
    let mut shell = state::Shell::default();
    *shell.files.get_mut() = std::env::args_os().skip(1).filter_map(|file| std::path::absolute(file).ok()).collect();
    // If the data folder cannot be used, the window must still open to say so.
    let engine = block_on(shell.engine()).ok().cloned();
    let claim = engine.as_ref().map(|engine| engine.claim_window(shell.files.get_mut()));
    if let Some(Ok(None)) = claim {
        return ExitCode::SUCCESS;
    }
    let mut builder = tauri::Builder::default().plugin(tauri_plugin_dialog::init());
    if let Some(engine) = &engine {
        builder = builder.plugin(window::remembering(engine.home()));
    }
    let app = builder
        .manage(shell)
        .invoke_handler(commands::handler())
        .setup(|app| Ok(window::open(app, engine)?))
        .build(tauri::generate_context!());
    match app {
        Ok(app) => app.run(|app, event| {
            if let RunEvent::Exit = event {
                block_on(app.state::<state::Shell>().quit());
            }
        }),
        Err(error) => {
            eprintln!("Blockstop could not open its window: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
