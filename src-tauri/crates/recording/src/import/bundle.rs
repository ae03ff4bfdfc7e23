//! `.blockstop` files, read one recording at a time.

use std::io::{BufReader, Read};

use blockstop_wire::words::{count, excerpt};

use super::error::ImportError;
use super::exchanges::ExchangeReader;
use super::imported::{Keep, OnImported, SavedExchange};
use crate::bundle::{BundleHeader, BundleRecord, VERSION};
use serde::Deserialize;

pub fn read(source: impl Read, keep: Keep, found: OnImported) -> Result<(), ImportError> {
    let mut exchanges = ExchangeReader::judged_already(keep);
    let mut file = BundleReader::open(source)?;
    for at in 0..file.header.recordings {
        let record = file.record(at)?;
        let name = excerpt(&record.name, 120);
        let (recording, request, runs) = record.unpack().map_err(|why| damaged(at, &why))?;
        let mut imported = exchanges.read(at, &name, SavedExchange { recording, request, runs });
        imported.summary.source = name;
        if !found(imported) {
            return Ok(());
        }
    }
    file.end()
}

pub struct BundleReader<R: Read> {
    json: serde_json::Deserializer<serde_json::de::IoRead<BufReader<R>>>,
    pub header: BundleHeader,
}

impl<R: Read> BundleReader<R> {
    pub fn open(source: R) -> Result<Self, ImportError> {
        let mut json = serde_json::Deserializer::from_reader(BufReader::with_capacity(64 << 10, source));
        let header = BundleHeader::deserialize(&mut json)
            .map_err(|why| ImportError::DamagedBundle(format!("its header: {why}")))?;
        if header.version > VERSION {
            return Err(ImportError::NewerBundle(header.version));
        }
        Ok(Self { json, header })
    }

    pub fn record(&mut self, at: usize) -> Result<BundleRecord, ImportError> {
        BundleRecord::deserialize(&mut self.json).map_err(|why| match why {
            _ if why.is_io() => ImportError::Unreadable(why.into()),
            _ if why.is_eof() => ImportError::DamagedBundle(format!(
                "it ends after {at} of {}",
                count(self.header.recordings, "recording")
            )),
            _ => damaged(at, &why.to_string()),
        })
    }

    pub fn end(mut self) -> Result<(), ImportError> {
        self.json
            .end()
            .map_err(|_| ImportError::DamagedBundle("more follows the recordings that its header counts".into()))
    }
}

pub fn damaged(at: usize, why: &str) -> ImportError {
    ImportError::DamagedBundle(format!("recording {}: {}", at + 1, excerpt(why, 200)))
}
