//! Reads a transcript to its end, and hands over each response as soon as it is whole.

use std::io::Read;

use super::claude_code::ClaudeCode;
use super::codex::Codex;
use super::lines::{Line, Lines};
use super::rebuilt::Rebuild;
use super::signs::Agent;
use crate::import::error::ImportError;
use crate::import::imported::{Keep, OnImported};
use crate::origin::Form;

pub fn read(agent: Agent, source: impl Read, keep: Keep, found: OnImported) -> Result<(), ImportError> {
    let (form, rebuilder): (_, &mut dyn Rebuild) = match agent {
        Agent::ClaudeCode => (Form::ClaudeCodeTranscript, &mut ClaudeCode::default()),
        Agent::Codex => (Form::CodexTranscript, &mut Codex::default()),
    };
    let mut lines = Lines::new(source);
    let mut done = Vec::new();
    let mut unread = Vec::new();
    let (mut is_cut, mut has_ended, mut has_replies) = (false, false, false);
    while !has_ended {
        match lines.read()? {
            Some((place, Line::Object(line))) => rebuilder.take(&line, place, &mut done),
            Some((place, Line::Unreadable)) => unread.push(place.line),
            Some((_, Line::Cut)) => is_cut = true,
            None => {
                rebuilder.finish(is_cut, &mut done);
                has_ended = true;
            }
        }
        if let Some(nearest) = rebuilder.latest().or(done.last_mut()) {
            for line in unread.drain(..) {
                nearest.falls_short(format!("Line {line} is damaged or too long, so what it held was not read."));
            }
        }
        for response in done.drain(..) {
            has_replies = true;
            if !found(response.into_imported(form, keep)) {
                return Ok(());
            }
        }
    }
    if has_replies {
        return Ok(());
    }
    Err(ImportError::NoStream(format!("{} with no whole line of a model's reply", form.name())))
}
