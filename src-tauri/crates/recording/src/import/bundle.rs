//! `.blockstop` files, read one recording at a time.

use std::io::Read;

use blockstop_wire::words::{count, excerpt};

use super::error::ImportError;
use super::exchanges::ExchangeReader;
use super::imported::{Keep, OnImported, SavedExchange};
use super::json_reader::{JsonError, JsonReader};
use crate::bundle::{BundleHeader, BundleRecord, EarlierRequests, VERSION};

pub fn read(source: Box<dyn Read + '_>, keep: Keep, found: OnImported) -> Result<(), ImportError> {
    let mut exchanges = ExchangeReader::judged_already(keep);
    let mut file = BundleReader::open(source)?;
    for at in 0..file.header.recordings {
        let (record, request) = file.record(at)?;
        let name = excerpt(&record.name, 120);
        let (recording, runs) = record.unpack().map_err(|why| damaged(at, &why))?;
        let mut imported = exchanges.read(at, &name, SavedExchange { recording, request, runs });
        imported.summary.source = name;
        if !found(imported) {
            return Ok(());
        }
    }
    file.end()
}

pub struct BundleReader<'a> {
    json: JsonReader<'a>,
    pub header: BundleHeader,
    /// `None` in version 1, which repeats nothing.
    earlier: Option<EarlierRequests>,
}

impl<'a> BundleReader<'a> {
    pub fn open(source: Box<dyn Read + 'a>) -> Result<Self, ImportError> {
        let mut json = JsonReader::new(source);
        let header: BundleHeader =
            json.value().map_err(|why| ImportError::DamagedBundle(format!("its header: {why}")))?;
        if header.version > VERSION {
            return Err(ImportError::NewerBundle(header.version));
        }
        Ok(Self { json, earlier: (header.version > 1).then(EarlierRequests::default), header })
    }

    /// The next one, with its request's body.
    pub fn record(&mut self, at: usize) -> Result<(BundleRecord, String), ImportError> {
        let mut record: BundleRecord = self.json.value().map_err(|why| match why {
            JsonError::Unreadable(why) => ImportError::Unreadable(why),
            JsonError::Ended => ImportError::DamagedBundle(format!(
                "it ends after {at} of {}",
                count(self.header.recordings, "recording")
            )),
            JsonError::Wrong { .. } => damaged(at, &why.to_string()),
        })?;
        let text = std::mem::take(&mut record.request_body);
        let request = match &mut self.earlier {
            Some(earlier) => earlier.read(text, &record.forget),
            None => EarlierRequests::default().join(text),
        };
        Ok((record, request.map_err(|why| damaged(at, &why.to_string()))?))
    }

    pub fn end(mut self) -> Result<(), ImportError> {
        let more = || ImportError::DamagedBundle("more follows the recordings that its header counts".into());
        self.json.peek()?.is_none().ok_or_else(more)
    }
}

pub fn damaged(at: usize, why: &str) -> ImportError {
    ImportError::DamagedBundle(format!("recording {}: {}", at + 1, excerpt(why, 200)))
}
