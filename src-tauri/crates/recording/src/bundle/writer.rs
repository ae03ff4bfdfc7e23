//! Writes a `.blockstop` file, one recording at a time.

use std::io::{self, Write};

use serde::Serialize;

use super::header::BundleHeader;
use super::record::BundleRecord;
use super::repeats::RepeatFinder;

pub struct BundleWriter<'a> {
    out: &'a mut dyn Write,
    repeats: RepeatFinder,
}

impl<'a> BundleWriter<'a> {
    pub fn begin(out: &'a mut dyn Write, header: &BundleHeader) -> io::Result<Self> {
        write_line(out, header)?;
        Ok(Self { out, repeats: RepeatFinder::default() })
    }

    pub fn add(&mut self, record: BundleRecord, request: String) -> io::Result<()> {
        let (request_body, forget) = self.repeats.next(request);
        write_line(self.out, &BundleRecord { request_body, forget, ..record })
    }
}

fn write_line(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}
