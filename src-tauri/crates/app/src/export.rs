//! What can be saved as a file, and what that file is called. A transport decides where it goes.

use std::io::Write;

use blockstop_engine::Engine;
use blockstop_engine::conversations::Conversations;
use blockstop_engine::error::{Error, Result};
use blockstop_engine::id::ConversationId;
use blockstop_engine::saved::capture::RecordingSet;
use blockstop_view::document::sections::sections;
use blockstop_view::document::{html, markdown};
use serde::Deserialize;
use ts_rs::TS;

use crate::demo::OpenDemo;
use crate::share::{ShareDraft, ShareFormat, ShareSource};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum ExportFormat {
    Markdown,
    Html,
    Json,
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum Export {
    Conversation {
        id: ConversationId,
        format: ExportFormat,
    },
    Recordings(RecordingSet),
    /// The last response's body alone.
    Body(RecordingSet),
    /// The one that is playing.
    Demo,
    Har(RecordingSet),
    /// For someone who has no Blockstop.
    Share {
        of: ShareSource,
        draft: ShareDraft,
    },
}

/// File systems count bytes, and take 255.
const NAME_BYTES: usize = 180;

impl Export {
    pub fn write(&self, engine: &Engine, demo: &OpenDemo, out: &mut dyn Write) -> Result<()> {
        match *self {
            Self::Conversation { id, format } => out
                .write_all(conversation_document(&engine.conversations, id, format)?.as_bytes())
                .map_err(Error::Export),
            Self::Recordings(which) => engine.exchanges.export_recordings(which, out),
            Self::Body(which) => engine.exchanges.export_body(which, out),
            Self::Demo => demo.export(out),
            Self::Har(which) => engine.exchanges.export_har(which, out),
            Self::Share { of, ref draft } => draft.format.write(of.open(engine, demo, draft)?.shareable()?, out),
        }
    }

    pub fn file_name(&self, engine: &Engine, demo: &OpenDemo) -> Result<String> {
        let (stem, ending) = match *self {
            Self::Conversation { id, format } => {
                let ending = match format {
                    ExportFormat::Markdown => "md",
                    ExportFormat::Html => "html",
                    ExportFormat::Json => "json",
                };
                (engine.conversations.get(id)?.title, ending)
            }
            Self::Recordings(which) => (name_of(engine, which)?, "blockstop"),
            Self::Body(which) => (name_of(engine, which)?, "sse"),
            Self::Demo => (demo.title()?, "blockstop"),
            Self::Har(which) => (name_of(engine, which)?.trim_suffix(".har").to_owned(), "har"),
            Self::Share { ref draft, .. } => {
                (draft.shown_title(), if draft.format == ShareFormat::Markdown { "md" } else { "html" })
            }
        };
        let stem = stem.replace(|char: char| !char.is_alphanumeric() && !" ._-".contains(char), "");
        let stem = stem[..stem.floor_char_boundary(NAME_BYTES)].trim_matches([' ', '.']);
        Ok(format!("{}.{ending}", if stem.is_empty() { "Blockstop" } else { stem }))
    }
}

pub fn conversation_document(
    conversations: &Conversations,
    id: ConversationId,
    format: ExportFormat,
) -> Result<String> {
    if format == ExportFormat::Json {
        return conversations.export_json(id);
    }
    let conversation = conversations.get(id)?;
    let messages = conversations.messages(&conversation)?;
    let sections = sections(&conversation.options.system, &messages);
    Ok(match format {
        ExportFormat::Html => html::page(&conversation.title, &sections, &conversations.contents(&messages)?),
        _ => markdown::document(&conversation.title, &sections),
    })
}

pub fn name_of(engine: &Engine, which: RecordingSet) -> Result<String> {
    match which {
        RecordingSet::One(id) => engine.exchanges.name_of(id),
        RecordingSet::Conversation(id) => Ok(engine.conversations.get(id)?.title),
        RecordingSet::Capture(id) => {
            let capture = engine.captures.list()?.into_iter().find(|capture| capture.id == id);
            Ok(capture.ok_or(Error::NotFound("capture"))?.name)
        }
    }
}
