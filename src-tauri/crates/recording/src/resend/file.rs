//! Finds the request to resend in a file.

use std::path::Path;

use blockstop_wire::read_request::read_request_info;

use super::original::{Original, ResendError};
use crate::exchange::Exchange;
use crate::import::error::ImportError;
use crate::import::files::ImportFiles;
use crate::import::imported::{Keep, SavedExchange};

const ENTRIES_NAMED: usize = 10;

/// With no `entry`, the file must hold one request to a model.
pub fn read_original(path: &Path, entry: Option<usize>) -> Result<Original, ResendError> {
    let file = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
    let (mut position, mut found, mut earlier) = (0, None, Vec::new());
    let (mut requests, mut broken) = (Vec::new(), Vec::new());
    let read = ImportFiles::read(path.to_owned().into(), Keep::Recordings, &|_| (), &mut |mut imported| {
        let number = imported.entry.unwrap_or(position);
        position += 1;
        let Some(saved) = imported.kept.take() else { return true };
        let is_to_model = !saved.request.is_empty() && !imported.summary.is_non_model;
        if is_to_model {
            requests.push(number);
            if imported.summary.broken {
                broken.push(number);
            }
        }
        if entry.map_or(is_to_model, |wanted| wanted == number) {
            let source =
                if position > 1 || entry.is_some() { format!("entry {number} of {file}") } else { file.to_string() };
            found = Some((source, saved));
            return entry.is_none();
        }
        if saved.recording.sent.is_for_websocket() {
            earlier.push(saved);
        }
        true
    });
    match read {
        Ok(()) | Err(ImportError::HarWithoutBodies(_)) => {}
        Err(error) => return Err(error.into()),
    }
    if entry.is_none() && requests.len() > 1 {
        let hint = match broken.is_empty() {
            true => format!("they are {}", listed(&requests)),
            false => format!("the broken ones are {}", listed(&broken)),
        };
        return Err(ResendError::Several { requests: requests.len(), hint });
    }
    let (source, SavedExchange { recording, request: body, runs }) =
        found.ok_or(entry.map_or(ResendError::NoRequest, ResendError::NoEntry))?;
    let request = read_request_info(&recording.sent.path(), &body);
    Original::of(source, &Exchange::new(recording, request, runs), body, earlier.into_iter().rev())
}

fn listed(entries: &[usize]) -> String {
    let named: Vec<_> = entries.iter().take(ENTRIES_NAMED).map(usize::to_string).collect();
    named.join(", ") + if entries.len() > ENTRIES_NAMED { ", …" } else { "" }
}
