//! A Tauri window with nothing of Blockstop's in it, which shows the page at the URL in `PAGE`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let page = tauri::WebviewUrl::CustomProtocol(std::env::var("PAGE")?.parse()?);
    let app = tauri::Builder::default().setup(|app| {
        tauri::WebviewWindowBuilder::new(app, "empty", page).inner_size(1440.0, 900.0).build()?;
        Ok(())
    });
    Ok(app.run(tauri::generate_context!())?)
}
