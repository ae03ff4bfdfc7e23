//! Sharing: what the user has chosen to show, what that would hold, and the file.

use std::io::Write;

use blockstop_engine::Engine;
use blockstop_engine::demos::maker::{DemoPreview, ListedExchange, keep_only, shortened};
use blockstop_engine::error::{Error, Result};
use blockstop_engine::saved::capture::RecordingSet;
use blockstop_recording::bundle::DemoInfo;
use blockstop_recording::call_run::CallRun;
use blockstop_recording::demo::file::Demo;
use blockstop_recording::demo::replace::Replacements;
use blockstop_recording::demo_model::DEMO_MODEL;
use blockstop_recording::share::exchange::{Shareable, ShareableExchange, ShareableMaker};
use blockstop_recording::share::setup::SetupChoice;
use blockstop_recording::units::size;
use blockstop_view::document::{capture, html, markdown};
use blockstop_view::player::file::PlayerData;
use blockstop_wire::words::{count, excerpt};
use serde::Deserialize;
use ts_rs::TS;

use crate::demo::OpenDemo;

/// A browser holds all of a player in memory.
const PLAYER_REQUESTS: usize = 1000;
const PLAYER_BYTES: usize = 64_000_000;
const TITLE_CHARS: usize = 200;

#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ShareSource {
    Recordings(RecordingSet),
    /// The one that is playing.
    Demo,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ShareFormat {
    #[default]
    Player,
    Markdown,
    Html,
}

impl ShareSource {
    pub fn open<'a>(self, engine: &'a Engine, demo: &OpenDemo, draft: &'a ShareDraft) -> Result<Sharing<'a>> {
        match self {
            Self::Recordings(which) => Sharing::of_recordings(engine, which, draft),
            Self::Demo => Sharing::of_demo(engine, demo.demo()?, draft),
        }
    }
}

/// What the user has chosen.
#[derive(Clone, Debug, Default, Deserialize, TS)]
pub struct ShareDraft {
    pub format: ShareFormat,
    pub title: String,
    pub replacements: Vec<(String, String)>,
    /// The keys of the exchanges to keep, so that one which came after the preview is not shared unseen. `None` is all.
    pub kept: Option<Vec<String>>,
    pub setup: SetupChoice,
}

/// The exchanges to choose from, as they were recorded.
pub struct Sharing<'a> {
    draft: &'a ShareDraft,
    engine: &'a Engine,
    info: DemoInfo,
    exchanges: Vec<ListedExchange>,
}

impl<'a> Sharing<'a> {
    pub fn of_recordings(engine: &'a Engine, which: RecordingSet, draft: &'a ShareDraft) -> Result<Self> {
        // Listing decodes every stream. A chat's other branches are not shared, and must not be counted.
        let is_all = draft.kept.is_none() && !matches!(which, RecordingSet::Conversation(_));
        if draft.format == ShareFormat::Player && is_all {
            let mut load = PlayerLoad::default();
            engine.exchanges.each_size(which, |bytes| load.add(bytes))?;
        }
        Self::new(engine, draft, DemoInfo::default(), engine.demo_maker.list(which)?)
    }

    pub fn of_demo(engine: &'a Engine, demo: Demo, draft: &'a ShareDraft) -> Result<Self> {
        let listed = (1..).zip(demo.exchanges).map(|(number, it)| ListedExchange::new(format!("reply {number}"), it));
        Self::new(engine, draft, demo.info, listed.collect())
    }

    fn new(engine: &'a Engine, draft: &'a ShareDraft, info: DemoInfo, mut all: Vec<ListedExchange>) -> Result<Self> {
        keep_only(&mut all, draft.kept.as_deref());
        let mut load = PlayerLoad::default();
        for listed in all.iter().filter(|listed| listed.is_kept && draft.format == ShareFormat::Player) {
            let recorded = &listed.recorded;
            let results = recorded.runs.values().filter_map(CallRun::result).map(|result| result.text.len());
            load.add(recorded.recording.body.len() + results.sum::<usize>())?;
        }
        Ok(Self { draft, engine, info, exchanges: all })
    }

    /// A request in which the replacements cannot be made is shown as it is.
    pub fn preview(&self) -> Result<DemoPreview> {
        let (replacements, mut problem) = match Replacements::new(&self.draft.replacements) {
            Ok(replacements) => (replacements, None),
            Err(why) => (Replacements::default(), Some(why)),
        };
        let (mut exchanges, mut maker) = (Vec::new(), ShareableMaker::new(replacements, self.draft.setup));
        for (number, listed) in (1..).zip(&self.exchanges) {
            let mut parts = Vec::new();
            if listed.is_kept {
                let shown = self.exchange(number, listed, &mut maker).or_else(|why| {
                    problem.get_or_insert(why.to_string());
                    self.exchange(number, listed, &mut ShareableMaker::default())
                });
                parts.extend(shown?.parts().into_iter().map(|part| (part.label, shortened(part.text))));
            }
            exchanges.push((listed.key.clone(), parts));
        }
        Ok(DemoPreview { exchanges, found: maker.found, problem })
    }

    pub fn shareable(&self) -> Result<Shareable> {
        let replacements = Replacements::new(&self.draft.replacements).map_err(Error::Setting)?;
        let mut maker = ShareableMaker::new(replacements, self.draft.setup);
        let kept = (1..).zip(&self.exchanges).filter(|(_, listed)| listed.is_kept);
        let exchanges: Vec<_> =
            kept.map(|(number, listed)| self.exchange(number, listed, &mut maker)).collect::<Result<_>>()?;
        exchanges.first().ok_or(Error::NotFound("reply to share"))?;
        let is_scripted = |shown: &ShareableExchange| shown.exchange.reply().model.as_deref() == Some(DEMO_MODEL);
        Ok(Shareable {
            title: self.draft.shown_title(),
            about: maker.replacements.in_text(&self.info.about),
            scripted: self.info.scripted || exchanges.iter().any(is_scripted),
            exchanges,
            found: maker.found,
        })
    }

    fn exchange(
        &self,
        number: usize,
        listed: &ListedExchange,
        maker: &mut ShareableMaker,
    ) -> Result<ShareableExchange> {
        let body = listed.id.map(|id| self.engine.exchanges.request_body(id)).transpose()?.unwrap_or_default();
        let shown = maker.make(number, &listed.recorded, &body);
        let shown = shown.map_err(|why| Error::Setting(format!("Request {number}: {why}")))?;
        Ok(ShareableExchange { note: listed.note.as_deref().map(|note| maker.replacements.in_excerpts(note)), ..shown })
    }
}

impl ShareDraft {
    /// With the replacements made. A title is often the start of a prompt, and may end inside a name.
    pub fn shown_title(&self) -> String {
        let title = Some(self.title.trim()).filter(|title| !title.is_empty()).unwrap_or("Recording");
        excerpt(&Replacements::new(&self.replacements).unwrap_or_default().in_excerpts(title), TITLE_CHARS)
    }
}

impl ShareFormat {
    pub fn write(self, shareable: Shareable, out: &mut dyn Write) -> Result<()> {
        let sections = || capture::sections(&shareable.exchanges);
        let written = match self {
            Self::Markdown => writeln!(out, "{}", markdown::document(&shareable.title, &sections())),
            Self::Html => write!(out, "{}", html::page(&shareable.title, &sections(), &Default::default())),
            Self::Player => PlayerData::new(shareable).write(blockstop_page::PLAYER, out),
        };
        written.map_err(Error::Export)
    }
}

/// What a player has been given so far.
#[derive(Default)]
struct PlayerLoad {
    requests: usize,
    bytes: usize,
}

impl PlayerLoad {
    fn add(&mut self, bytes: usize) -> Result<()> {
        self.requests += 1;
        self.bytes += bytes;
        if self.requests <= PLAYER_REQUESTS && self.bytes <= PLAYER_BYTES {
            return Ok(());
        }
        Err(Error::Setting(format!(
            "This is too much for a player, which holds up to {} and {} of streams and results. Share one recording of it, or export it in another format.",
            count(PLAYER_REQUESTS, "request"),
            size(PLAYER_BYTES)
        )))
    }
}
