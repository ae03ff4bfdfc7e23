//! The one HTML file: the built player, with a title and its data in their places.

use std::io::{self, Write};

use blockstop_recording::share::exchange::Shareable;
use serde::Serialize;
use ts_rs::TS;

use super::request::PlayerRequest;
use crate::document::html::escaped;

/// `ui/player.html` has these two, in this order.
const TITLE_PLACE: &str = "%TITLE%";
const DATA_PLACE: &str = "%DATA%";

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct PlayerData {
    pub title: String,
    pub about: String,
    pub scripted: bool,
    pub requests: Vec<PlayerRequest>,
}

impl PlayerData {
    pub fn new(Shareable { title, about, scripted, exchanges, .. }: Shareable) -> Self {
        Self { title, about, scripted, requests: exchanges.into_iter().map(PlayerRequest::new).collect() }
    }

    pub fn write(&self, template: &str, out: &mut dyn Write) -> io::Result<()> {
        let parts =
            template.split_once(TITLE_PLACE).and_then(|(head, rest)| Some((head, rest.split_once(DATA_PLACE)?)));
        let (head, (middle, rest)) =
            parts.ok_or_else(|| io::Error::other("the player was built without its places"))?;
        // With no `<` in it, nothing in the data can end its element or open a comment.
        let data = serde_json::to_string(self)?.replace('<', "\\u003c");
        write!(out, "{head}{}{middle}{data}{rest}", escaped(&self.title))
    }
}
