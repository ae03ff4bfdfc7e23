//! The desktop shell: one window over the engine. It holds no logic of its own.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod commands;
mod state;
mod window;

use std::process::ExitCode;

use tauri::{Manager, RunEvent};

fn main() -> ExitCode {
    window::choose_renderer();
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .manage(state::Shell::default())
        .invoke_handler(commands::handler())
        .setup(|app| Ok(window::open(app)?))
        .build(tauri::generate_context!());
    match app {
        Ok(app) => app.run(|app, event| {
            if let RunEvent::Exit = event {
                tauri::async_runtime::block_on(app.state::<state::Shell>().quit());
            }
        }),
        Err(error) => {
            eprintln!("Blockstop could not open its window: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
