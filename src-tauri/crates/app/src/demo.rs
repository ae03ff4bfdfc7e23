//! The demo that a client is playing.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use blockstop_engine::demos::library::{DemoFile, DemoLibrary};
use blockstop_engine::error::{Error, Result};
use blockstop_recording::demo::file::Demo;
use blockstop_recording::exchange::{Exchange, SharedExchange};
use blockstop_recording::id::ExchangeId;
use blockstop_recording::recording::Recording;
use blockstop_view::demo_player::{DemoCommand, DemoPlayer, DemoView};
use parking_lot::Mutex;

pub struct OpenDemo {
    library: Arc<DemoLibrary>,
    playing: Mutex<Option<Playing>>,
}

struct Playing {
    player: DemoPlayer,
    /// Its file, if that is one of the user's own.
    path: Option<PathBuf>,
}

impl OpenDemo {
    pub fn new(library: Arc<DemoLibrary>) -> Self {
        Self { library, playing: Mutex::default() }
    }

    /// `None` ends the one that is playing.
    pub fn play(&self, file: Option<DemoFile>) -> Result<Option<DemoView>> {
        let opened = file.map(|file| self.library.open(file)).transpose()?;
        let mut playing = self.playing.lock();
        *playing = opened.map(|(demo, path)| Playing { player: DemoPlayer::new(demo), path });
        Ok(playing.as_mut().map(|playing| playing.player.view()))
    }

    pub fn command(&self, command: DemoCommand) -> Result<DemoView> {
        self.with(|Playing { player, .. }| {
            player.command(command);
            Ok(player.view())
        })
    }

    /// A demo that is not yet one of the user's own is copied among them first, so no other file is ever changed.
    pub fn caption(&self, text: &str) -> Result<DemoView> {
        self.with(|Playing { player, path }| {
            if player.caption(text) {
                if path.is_none() {
                    player.demo.info.about = "With your captions.".into();
                }
                *path = Some(self.library.keep(&player.demo, path.as_deref())?);
            }
            Ok(player.view())
        })
    }

    pub fn title(&self) -> Result<String> {
        self.with(|playing| Ok(playing.player.demo.info.title.clone()))
    }

    pub fn demo(&self) -> Result<Demo> {
        self.with(|playing| Ok(playing.player.demo.clone()))
    }

    pub fn export(&self, out: &mut dyn Write) -> Result<()> {
        self.with(|playing| playing.player.demo.write(out).map_err(Error::Export))
    }

    /// The messages that would be sent next, or nothing if no demo is playing.
    pub fn history(&self) -> String {
        self.playing.lock().as_ref().map_or_default(|playing| playing.player.history())
    }

    /// A view may still ask for one that a cut or a reset has done away with, and gets an empty one.
    pub fn exchange(&self, id: ExchangeId) -> SharedExchange {
        let found = self.playing.lock().as_ref().and_then(|playing| playing.player.exchange(id));
        found.unwrap_or_else(|| {
            let empty = Exchange::new(Recording::new(Default::default()), Default::default(), Default::default());
            SharedExchange::new(id, None, empty)
        })
    }

    fn with<T>(&self, work: impl FnOnce(&mut Playing) -> Result<T>) -> Result<T> {
        work(self.playing.lock().as_mut().ok_or(Error::NotFound("demo playing"))?)
    }
}
