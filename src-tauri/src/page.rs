//! Gives Tauri the files of the page.

use std::borrow::Cow;

use blockstop_page::PageFile;
use tauri::utils::assets::{AssetKey, AssetsIter, CspHash};
use tauri::{Assets, Wry};

pub struct PageAssets;

impl Assets<Wry> for PageAssets {
    fn get(&self, key: &AssetKey) -> Option<Cow<'_, [u8]>> {
        Some(PageFile::get(key.as_ref().trim_prefix('/'))?.bytes.into())
    }

    fn iter(&self) -> Box<AssetsIter<'_>> {
        Box::new(PageFile::names().filter_map(|name| PageFile::get(&name).map(|file| (name, file.bytes.into()))))
    }

    /// The page has no inline script or style sheet.
    fn csp_hashes(&self, _: &AssetKey) -> Box<dyn Iterator<Item = CspHash<'_>> + '_> {
        Box::new(std::iter::empty())
    }
}
