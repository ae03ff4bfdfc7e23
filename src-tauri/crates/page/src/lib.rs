//! The built UI: the one page that the desktop window and `blockstop web` show, and the player.

pub use rust_embed::EmbeddedFile;

#[derive(rust_embed::Embed)]
#[folder = "../../../ui/dist"]
pub struct PageFiles;

/// The player, which is one HTML file with places for its title and its data.
pub const PLAYER: &str = include_str!("../../../../ui/dist-player/player.html");
