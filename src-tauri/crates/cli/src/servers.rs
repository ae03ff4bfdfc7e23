//! Starts a turn's MCP servers, and says on the terminal what runs and what came of it.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use blockstop_app::servers::server_views;
use blockstop_engine::Engine;
use blockstop_engine::error::Result;
use blockstop_engine::mcp::config::{Config, read_config_file};
use blockstop_engine::saved::options::ChatOptions;
use blockstop_view::status::Tone;

use crate::terminal::tell;

/// Longer than the window waits, since a server that misses this turn gets no other.
const PATIENCE: Duration = Duration::from_secs(15);

/// A server that cannot be used, fails or is too slow is named, and the turn goes on without it.
pub async fn start(engine: &Arc<Engine>, config: Option<&Path>, options: &mut ChatOptions) -> Result<()> {
    let Config { forms, left_out } = config.map(read_config_file).transpose()?.unwrap_or_default();
    left_out.iter().for_each(|why| tell(&format!("blockstop: {why}")));
    for form in forms {
        options.servers.insert(form.name.trim().to_owned());
        engine.servers.add_unsaved(form);
    }
    let picked = async || {
        server_views(&engine.servers).await.into_iter().filter(|view| options.servers.contains(&view.form.name))
    };
    picked().await.for_each(|view| tell(&format!("Server {}: {}", view.form.name, view.form.target)));
    engine.servers.start_within(options, PATIENCE).await;
    for view in picked().await.filter(|view| view.signed_out && io::stderr().is_terminal()) {
        let name = &view.form.name;
        let Some(sign_in) = engine.servers.begin_sign_in(name, None).await? else { continue };
        tell(&format!("To sign in to {name}, open {}", sign_in.page()));
        engine.servers.finish_sign_in(name, sign_in).await?;
        engine.servers.start_within(options, PATIENCE).await;
    }
    for view in picked().await.filter(|view| view.status.tone != Tone::Good) {
        tell(&format!("blockstop: The server {} is not available. {}", view.form.name, view.status.text));
    }
    Ok(())
}
