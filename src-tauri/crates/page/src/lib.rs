//! The built UI: the one page that the desktop window and `blockstop web` show, and the player.

/// The player, which is one HTML file with places for its title and its data.
pub const PLAYER: &str = include_str!("../../../../ui/dist-player/player.html");

/// Each is compressed, by `ui/pack.ts`.
#[derive(rust_embed::Embed)]
#[folder = "../../../ui/dist-packed"]
struct PackedFiles;

pub struct PageFile {
    pub media_type: String,
    pub bytes: Vec<u8>,
}

impl PageFile {
    pub fn get(name: &str) -> Option<Self> {
        let packed = PackedFiles::get(name)?;
        Some(Self { media_type: packed.metadata.mimetype().into(), bytes: zstd::decode_all(&*packed.data).ok()? })
    }

    pub fn names() -> impl Iterator<Item = std::borrow::Cow<'static, str>> {
        PackedFiles::iter()
    }
}
